"""The figures under a report's headline: what happens, what it costs, and how sure that is."""

import math
from collections.abc import Callable, Mapping

from cutline.analysis.binary import BinaryModel, DecidedModel
from cutline.analysis.outlines import shares
from cutline.basics.wording import figure, listed, percent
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
        "tp": f"{positives} caught",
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
    cards = [sure] if math.isnan(model.value(accuracy)) else [_outcomes(model), cost(model, rival), sure]
    return [card for card in cards if card.lines]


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
