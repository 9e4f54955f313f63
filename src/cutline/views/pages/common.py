"""Sentences and tables that several pages share."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cutline.basics.finding import Finding
from cutline.basics.wording import amount, counted, figure, listed, percent
from cutline.inference.estimate import Estimate
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.summary import sample_prevalence
from cutline.views.blocks import Page, Table, Text

UNDEFINED = "–"
RANGE_TITLES = ("miss costs, in false alarms", "or prevalence")


def cell(value: float | None) -> str:
    return UNDEFINED if value is None or math.isnan(value) else figure(value)


def span(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{figure(low)} to {figure(high)}"


def interval_title(level: float) -> str:
    return f"{percent(level)} interval"


def per_thousand(share: float) -> str:
    """Never rounded to none or to all unless it is."""
    count = 1000 * share
    if share in (0, 1) or 9.5 <= count <= 999:
        return f"{count:,.0f}"
    return f"{count:.2g}" if count < 500 else f"{min(count, 999.9):.1f}"


def finding_blocks(findings: Iterable[Finding], most: int | None = None) -> Page:
    blocks: Page = [Text(finding.message, "finding") for finding in findings]
    if most is not None and len(blocks) > most + 1:
        return [*blocks[:most], Text(f"And {len(blocks) - most:,} more findings.", "finding")]
    return blocks


def reading(matrix: Confusion) -> str:
    """What the classifier does, in the user's own class names."""
    positives, negatives = matrix._about.classes.plurals
    shares = (
        (positives, matrix.sensitivity, "flagged"),
        (negatives, matrix.fpr, "flagged"),
        ("flagged", matrix.precision, positives),
    )
    clauses = [
        f"of 1,000 {of}, {per_thousand(share)} are {what}" for of, share, what in shares if not math.isnan(share)
    ]
    sentence = "; ".join(clauses) or "there are no cases"
    return f"{sentence[0].upper()}{sentence[1:]}."


def effect(matrix: Confusion) -> str:
    """Such as "catches 88% of spam and flags 5% of non-spam"."""
    positives, negatives = matrix._about.classes.plurals
    shares = (("catches", matrix.sensitivity, positives), ("flags", matrix.fpr, negatives))
    return listed([f"{verb} {percent(share)} of {of}" for verb, share, of in shares if not math.isnan(share)])


def rule(evaluation: Evaluation, threshold: float) -> str:
    return f"score {'<=' if evaluation._scores.scored.scale.lower_is_positive else '>='} {threshold}"


def rows_line(model: Confusion | Evaluation) -> str:
    baseline, about, setting = model._baseline, model._about, model._setting
    (positives, negatives), names = baseline.nothing.by_class("cases"), about.classes.names
    share = sample_prevalence(baseline)
    weighted = " by weight" * baseline.nothing.weighted
    line = f"{counted(positives + negatives, 'row')}: {amount(positives)} {names[0]}"
    line += ("" if math.isnan(share) else f" ({percent(share)}{weighted})") + f", {amount(negatives)} {names[1]}"
    line += f"; {about.dropped:,} more dropped for missing values." if about.dropped else "."
    if (estimate := setting.prevalence_estimate) is not None:
        stated = f"an estimated {percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)})"
        line += f" Counts are the test set's; metrics are for {stated} {names[0]}"
        line += ", assuming that only the class mix has changed."
    elif setting.prevalence is not None:
        line += f" Counts are the test set's; metrics are for a prevalence of {percent(setting.prevalence)}."
    return line


def matrix_table(matrix: Confusion) -> Table:
    positive, negative = matrix._about.classes.names
    corner = "(weighted)" if matrix._evidence.table.weighted else ""
    return Table(
        [corner, f"predicted {positive}", f"predicted {negative}"],
        [
            [f"actual {positive}", amount(matrix.tp), amount(matrix.fn)],
            [f"actual {negative}", amount(matrix.fp), amount(matrix.tn)],
        ],
    )


def cost_line(matrix: Confusion) -> Page:
    baseline = matrix._baseline
    if baseline.scenario.costs is None or math.isnan(matrix.expected_cost):
        return []
    cost, saved, against = matrix.expected_cost, matrix.savings, f"{baseline.cheaper_rule} ({figure(baseline.cost)})"
    # A share of a cost that is not above 0 would mean nothing.
    gap = figure(abs(baseline.cost - cost)) if math.isnan(saved) else percent(abs(saved))
    versus = "the same as" if cost == baseline.cost else f"{gap} {'less' if cost < baseline.cost else 'more'} than"
    benefit = ", a benefit" * (cost < 0)
    return [Text(f"With costs {baseline.scenario.costs}, a case costs {figure(cost)}{benefit}: {versus} {against}.")]


def undefined_notes(estimates: Mapping[str, Estimate]) -> Page:
    by_reason: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if estimate.reason is not None:
            by_reason.setdefault(estimate.reason, []).append(name)
    return [Text(f"Undefined: {listed(names, 5)}, as {reason}.", "aside") for reason, names in by_reason.items()]


def between(low: float, high: float, show: Callable[[float], str], most: float = math.inf) -> str:
    """A range within 0 to `most`, leaving out an end that is no limit."""
    if math.isnan(low):
        return UNDEFINED
    if low <= 0:
        return "any" if high >= most else f"up to {show(high)}"
    return f"from {show(low)}" if high >= most else f"{show(low)} to {show(high)}"


def times(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}"


def ranges(row: Mapping[str, Any]) -> list[str]:
    """Of a row of a cost curve, under RANGE_TITLES."""
    ratios = between(row["cost_ratio_from"], row["cost_ratio_to"], times)
    return [ratios, between(row["prevalence_from"], row["prevalence_to"], percent, 1)]
