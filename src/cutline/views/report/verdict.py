"""The report's opening, in plain words: what to do, what then happens, what it costs, and how sure that is."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cutline.basics.wording import figure, listed, percent, quoted
from cutline.inference.estimate import Estimate
from cutline.metrics.threshold import error_rate, expected_cost
from cutline.results.check import Check
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.outlines import shares
from cutline.results.slices import Slices
from cutline.views.blocks import Text
from cutline.views.pages import comparison, groups, page_of
from cutline.views.pages.common import effect, per_thousand
from cutline.views.pages.decisions import choice_lead
from cutline.views.report.focus import Focus

PRICED = {"fp": "A false alarm", "fn": "A miss", "tp": "A right flag", "tn": "A right pass"}
_START = "No goal, threshold or costs were given, so this is a starting point and not a recommendation"
_BASES = {
    "goal": ("Recommended", ""),
    "given": ("Threshold as given", ""),
    "cheapest": ("Recommended", "No other threshold is cheaper on these rows, at the stated costs and prevalence."),
    "assumed": ("Starting point", f"{_START}: 0.5 is only the custom for probabilities."),
    "balanced": ("Starting point", f"{_START}: it gives the best sum of sensitivity and specificity."),
    "lowest": ("Starting point", f"{_START}: with one class only, no threshold can be chosen."),
    "decided": ("Decisions as given", ""),
}


@dataclass(frozen=True)
class Card:
    title: str
    # A figure, and the words that follow it.
    lines: Sequence[tuple[str, str]]
    note: str
    # The share of each line, where the lines make up a whole.
    parts: Sequence[float] = ()
    upshot: str = ""


@dataclass(frozen=True)
class Verdict:
    badge: str
    # "met", "unproven", "failed" or "plain".
    tone: str
    headline: str
    reasons: Sequence[str]
    cards: Sequence[Card]


def outcome_names(matrix: Confusion) -> dict[str, str]:
    positives, negatives = matrix._about.classes.plurals
    return {
        "tp": f"{positives} caught",
        "fn": f"{positives} missed",
        "fp": f"{negatives} flagged by mistake",
        "tn": f"{negatives} left alone",
    }


def verdict_of(focus: Focus) -> Verdict:
    (badge, why), choice = _BASES[focus.basis], focus.choice
    tone, reasons = "met" if badge == "Recommended" else "plain", [why]
    if choice is not None and focus.basis == "goal":
        reasons = [f"The goal: {choice.goal}."]
        if choice.conditions:
            badge, tone = f"Goal {choice.status}", choice.status
            reasons.append(_proof(focus))
    elif focus.basis == "cheapest" and not _idle(focus.matrix):
        reasons.insert(0, f"This threshold {effect(focus.matrix)}.")
        if any(finding.code == "no-better-than-baseline" for finding in focus.model.findings):
            badge, tone = "Cheapest here, but not proven to pay", "unproven"
    cards = [card for card in (_outcomes(focus), _cost(focus), _certainty(focus)) if card.lines]
    return Verdict(badge, tone, _headline(focus), [reason for reason in reasons if reason], cards)


def in_context(verdict: Verdict, check: Check | None, models: Comparison | None, slices: Slices | None) -> Verdict:
    """One classifier's verdict, with those on the requirement, its rivals and its groups."""
    before = [] if models is None else [comparison.verdict(models)]
    reasons = [*before, *verdict.reasons, *([] if slices is None else [groups.verdict(slices)])]
    if check is None:
        return replace(verdict, reasons=reasons)
    return replace(verdict, badge=f"Requirement {check.status}", tone=check.status, reasons=[lead_of(check), *reasons])


def lead_of(result: Any) -> str:
    lead = page_of(result, False)[0]
    assert isinstance(lead, Text)
    return lead.text


def _proof(focus: Focus) -> str:
    choice = focus.choice
    assert choice is not None
    if choice.status != "met":
        # The badge gives the status already.
        lead = choice_lead(choice).partition(": ")[2]
        return f"The condition {lead}" if choice.status == "unproven" else lead[0].upper() + lead[1:]
    level = percent(focus.model._setting.confidence_level)
    proof = f"The data prove the goal's conditions at {level} confidence."
    unproven = "The goal holds on this sample, but nothing is proven for new data."
    return f"This threshold {effect(focus.matrix)}. {proof if choice.guarantee else unproven}"


def _idle(matrix: Confusion) -> bool:
    return matrix.tp + matrix.fp == 0


def _headline(focus: Focus) -> str:
    matrix, model, compared = focus.matrix, focus.model, focus.comparison
    name = "" if compared is None else quoted(compared.ranking[0])
    if not isinstance(model, Evaluation):
        return f"{name or 'This classifier'} {effect(matrix) or 'has no cases to be judged on'}."
    reach = f"{model.threshold} or {'less' if model._scores.scored.scale.lower_is_positive else 'more'}"
    if focus.failed:
        return "No threshold meets the goal."
    if focus.choice is not None and focus.choice.status == "unproven":
        return f"The goal is not proven. The safest threshold{f' for {name}' * bool(name)} is {model.threshold}."
    if focus.basis not in ("goal", "cheapest"):
        return f"Flagging {f'{name} ' * bool(name)}scores of {reach} {effect(matrix)}."
    if _idle(matrix):
        return "Flag nothing: no threshold does better."
    if matrix.fn + matrix.tn == 0:
        return "Flag every case: no threshold does better."
    verb = "Flag" if compared is None else f"Use {name}, and flag" if compared.winner else f"With {name}, flag"
    return f"{verb} a case as {model._about.classes.names[0]} when its score is {reach}."


def _outcomes(focus: Focus) -> Card:
    matrix = focus.matrix
    names, setting = outcome_names(matrix), matrix._setting
    if math.isnan(matrix.accuracy):
        return Card("", [], "")
    counts = shares(setting.counts(matrix._evidence.table, priced=False))
    parts = [float(getattr(counts, cell)) for cell in names]
    source = "as stated" if setting.prevalence else "as in the test set"
    source = "as estimated" if setting.prevalence_estimate else source
    note = f"Where {percent(matrix.prevalence)} of cases are {matrix._about.classes.plurals[0]}, {source}."
    note += f" At {matrix.threshold}, the threshold that comes closest." * focus.failed
    return Card("Of every 1,000 cases", list(zip(map(per_thousand, parts), names.values(), strict=True)), note, parts)


def _cost(focus: Focus) -> Card:
    matrix, baseline = focus.matrix, focus.matrix._baseline
    rules = ("with this classifier", "doing nothing", "flagging everything")
    if math.isnan(matrix.accuracy):
        return Card("", [], "")
    if baseline.scenario.costs is None:
        errors = map(per_thousand, (matrix.error_rate, *baseline.values(error_rate)))
        note = "No costs were given, so every mistake counts the same."
        return Card("Mistakes in 1,000 cases", list(zip(errors, rules, strict=True)), note)
    costs, saved = map(figure, (matrix.expected_cost, *baseline.values(expected_cost))), matrix.savings
    stated = baseline.scenario.costs.to_dict()
    prices = listed([f"{words.lower()} costs {stated[cell]}" for cell, words in PRICED.items() if stated[cell] != 0])
    rule, upshot = baseline.cheaper_rule.replace("flagging nothing", rules[1]), ""
    if not math.isnan(saved) and saved:
        upshot = f"{percent(abs(saved))} {'less' if saved > 0 else 'more'} than {rule}"
    note = f"Where {prices or 'nothing costs anything'}."
    return Card("Cost per case", list(zip(costs, rules, strict=True)), note, upshot=upshot)


def _certainty(focus: Focus) -> Card:
    positives, negatives = focus.matrix._about.classes.plurals
    asked = {
        "sensitivity": f"of {positives} caught",
        "fpr": f"of {negatives} flagged",
        "precision": f"of flags are {positives}",
        "expected_cost": "cost per case",
    }
    defined = {metric: words for metric, words in asked.items() if not math.isnan(focus.matrix[metric])}
    picked = focus.choice is not None and not focus.failed
    allowance = ", allowing for the threshold having been picked on these rows" * picked
    return certainty(defined, focus.expect, focus.model._setting.confidence_level, allowance)


def certainty(asked: Mapping[str, str], expect: Callable[[str], Estimate], level: float, allowance: str = "") -> Card:
    """`asked` has the words for each metric. All but the cost are shares."""
    lines = []
    for metric, words in asked.items():
        estimate, share = expect(metric), metric != expected_cost.name
        low, high = map(percent if share else figure, (estimate.low, estimate.high))
        if low == high:
            # Very many rows need more digits.
            low, high = (f"{100 * end:.4g}%" if share else f"{end:.5g}" for end in (estimate.low, estimate.high))
        lines += [(f"{low} to {high}", words)] * (estimate.reason is None)
    return Card("How sure that is", lines, f"What to expect on new cases, at {percent(level)} confidence{allowance}.")
