"""The figures under a report's headline: what happens, what it costs, and how sure that is."""

import math
from collections.abc import Callable, Mapping

from cutline.analysis.binary import BinaryModel, DecidedModel
from cutline.analysis.labelling import worth_in_labels
from cutline.analysis.outlines import shares
from cutline.basics.wording import amount, figure, listed, percent
from cutline.decisions.baseline import Rival
from cutline.decisions.rule import DecisionRule
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, error_rate, expected_cost, fpr, precision, sensitivity
from cutline.render.summary import Card
from cutline.summaries.phrases import per_thousand

PRICED = {"fp": "A false alarm", "fn": "A miss", "tp": "A right flag", "tn": "A right pass"}
_RULES = ("with this classifier", "doing nothing", "flagging everything")
Expect = Callable[[Metric], Estimate]


def reach(rule: DecisionRule) -> str:
    return f"{rule.threshold} or {'less' if rule.lower_is_positive else 'more'}"


def outcome_names(model: BinaryModel) -> dict[str, str]:
    positives, negatives = model.classes.plurals
    return {
        "tp": f"{positives} {'flagged outright' if model.reviews else 'caught'}",
        "fn": f"{positives} missed",
        "fp": f"{negatives} flagged by mistake",
        "tn": f"{negatives} left alone",
    }


def of_two_classes(model: DecidedModel, expect: Expect, rival: Rival) -> list[Card]:
    positives, negatives = model.classes.plurals
    asked = {sensitivity: f"of {positives} caught", fpr: f"of {negatives} flagged"}
    asked |= {precision: f"of flags are {positives}", expected_cost: "cost per case"}
    defined = {metric: words for metric, words in asked.items() if not math.isnan(model.value(metric))}
    sure = certainty(defined, expect, model.scenario.confidence_level)
    unknown = model.has_guesses or math.isnan(model.value(accuracy))
    cards = [sure] if unknown else [_outcomes(model), cost(model, rival), sure]
    return [card for card in cards if card.lines]


def of_labels(model: BinaryModel) -> list[Card]:
    """Where only some rows have a label, or they were drawn in strata."""
    labelling, judge = model.metadata.labelling, model.metadata.judge
    if labelling is None and not model.metadata.stratified:
        return []
    lines = [(amount(model.rows), f"labelled, of {labelling.rows:,}" if labelling else "labelled, drawn in strata")]
    lines += [(f"{count:,}", f"at random for {name}") for name, count in worth_in_labels(model).items()]
    note = "So many labels at random would be as precise." if lines[1:] else ""
    if judge is not None and not math.isnan(judge.value):
        agrees = judge.metric == "agreement"
        lines.append(
            (percent(judge.value), "agreement of the judge") if agrees else (figure(judge.value), "AUC of the judge")
        )
    return [Card("What the labels are worth", lines, note)]


def _outcomes(model: DecidedModel) -> Card:
    names, scenario = outcome_names(model), model.scenario
    counts = shares(scenario.counts(model.table, priced=False))
    parts = [float(getattr(counts, cell)) for cell in names]
    source = "as stated" if scenario.prevalence else "as in the test set"
    source = "as estimated" if scenario.prevalence_estimate else source
    note = f"Where {percent(model.prevalence)} of cases are {model.classes.plurals[0]}, {source}."
    return Card("Of every 1,000 cases", list(zip(map(per_thousand, parts), names.values(), strict=True)), note, parts)


def cost(model: DecidedModel, rival: Rival) -> Card:
    baseline, costs = model.baseline, model.scenario.costs
    if costs is None:
        errors = map(per_thousand, (model.value(error_rate), *baseline.values(error_rate)))
        note = "No costs were given, so every mistake counts the same."
        return Card("Mistakes in 1,000 cases", list(zip(errors, _RULES, strict=True)), note)
    values, stated = map(figure, (model.value(expected_cost), *baseline.values(expected_cost))), costs.to_dict()
    priced = PRICED | {"review": "A review"}
    prices = listed([f"{words.lower()} costs {stated[cell]}" for cell, words in priced.items() if stated.get(cell)])
    rule, saved, upshot = rival.rule.replace("flagging nothing", _RULES[1]), rival.saved(model.value(expected_cost)), ""
    if not math.isnan(saved) and saved:
        upshot = f"{percent(abs(saved))} {'less' if saved > 0 else 'more'} than {rule}, on these rows"
    note = f"Where {prices or 'nothing costs anything'}."
    return Card("Cost per case", list(zip(values, _RULES, strict=True)), note, upshot=upshot)


def certainty(asked: Mapping[Metric, str], expect: Expect, level: float) -> Card:
    """`asked` has the words for each metric. All but the cost are shares."""
    lines, picked = [], False
    for metric, words in asked.items():
        estimate = expect(metric)
        picked |= "optimism" in estimate.method
        low, high = map(figure if metric.priced else percent, (estimate.low, estimate.high))
        if estimate.low == estimate.high:
            lines.append((f"exactly {low}", words))
        elif estimate.reason is None:
            if low == high:
                # Very many rows need more digits.
                ends = (estimate.low, estimate.high)
                low, high = (f"{end:.5g}" if metric.priced else f"{100 * end:.4g}%" for end in ends)
            lines.append((f"{low} to {high}", words))
    allowance = ", allowing for the threshold having been picked on these rows" if picked else ""
    return Card("How sure that is", lines, f"What to expect on new cases, at {percent(level)} confidence{allowance}.")
