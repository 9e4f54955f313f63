"""The pages of one binary classifier."""

import math
from collections.abc import Mapping

import polars as pl

from cutline.basics.options import option, spelled
from cutline.basics.wording import figure, p_text, percent
from cutline.inference.estimate import Estimate
from cutline.metrics.names import lookup
from cutline.results.calibration import Calibration
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.views.blocks import Page, Table, Text
from cutline.views.pages.common import (
    RANGE_TITLES,
    cell,
    cost_line,
    finding_blocks,
    interval_title,
    matrix_table,
    ranges,
    reading,
    rows_line,
    rule,
    undefined_notes,
)

_MAIN = ("accuracy", "sensitivity", "specificity", "precision", "f1")
_MAIN_OF_SCORES = ("roc_auc", "average_precision")


def _main(model: Confusion | Evaluation) -> tuple[str, ...]:
    return (*_MAIN, "mcc" if model._setting.costs is None else "expected_cost")


def confusion_page(matrix: Confusion, everything: bool) -> Page:
    estimates = matrix._estimates(*() if everything else _main(matrix))
    at = "" if matrix.threshold is None else f" The threshold is {matrix.threshold}."
    return [
        Text(reading(matrix), "lead"),
        Text(rows_line(matrix) + at),
        matrix_table(matrix),
        _metrics_table(matrix, estimates),
        *_cost(matrix, everything),
        *(_accuracy_test(matrix) if everything else []),
        *finding_blocks(matrix.findings),
        *undefined_notes(estimates),
    ]


def evaluation_page(evaluation: Evaluation, everything: bool) -> Page:
    matrix = evaluation._shown
    main = (*_MAIN_OF_SCORES, "ks") if matrix is None else (*_main(evaluation), *_MAIN_OF_SCORES)
    estimates = evaluation._estimates(*() if everything else main)
    page: Page
    if matrix is None or matrix.threshold is None:
        choose = spelled(".choose(goal)", "`cutline choose`")
        pointer = (
            f"Without a threshold, only the ranking is judged. Give {option('threshold')}, or let {choose} find one."
        )
        page = [
            Text(_ranking_sentence(evaluation), "lead"),
            Text(rows_line(evaluation)),
            _metrics_table(evaluation, estimates),
            Text(pointer),
        ]
    else:
        assumed = " (threshold assumed)" * (evaluation._given_threshold is None)
        page = [
            Text(reading(matrix), "lead"),
            Text(f"Flagged: {rule(evaluation, matrix.threshold)}{assumed}. {rows_line(evaluation)}"),
            matrix_table(matrix),
            _metrics_table(evaluation, estimates),
            *_cost(matrix, everything),
            *(_accuracy_test(matrix) if everything else []),
        ]
    if everything and (p_value := estimates["mann_whitney_u"].p_value) is not None:
        page.append(Text(f"Mann-Whitney test that the two classes score alike: {p_text(p_value)}."))
    page += [*finding_blocks(evaluation.findings), *undefined_notes(estimates)]
    if everything and not math.isnan(evaluation.roc_auc):
        page += _when_costs_are_unknown(evaluation)
        page += [] if evaluation.calibration().reason else _calibration_details(evaluation.calibration())
    return page


def _cost(matrix: Confusion, everything: bool) -> Page:
    """A finding already compares a cost that does not beat the baseline."""
    said = not everything and any(finding.code == "no-better-than-baseline" for finding in matrix.findings)
    return [] if said and not matrix.savings > 0 else cost_line(matrix)


def _ranking_sentence(evaluation: Evaluation) -> str:
    positive, negative = evaluation._about.classes.names
    if math.isnan(evaluation.roc_auc):
        return "With one class only, the scores cannot be judged by their ranking."
    return f"A random {positive} row ranks before a random {negative} row {percent(evaluation.roc_auc)} of the time."


def _metrics_table(model: Confusion | Evaluation, estimates: Mapping[str, Estimate]) -> Table:
    by_chance = {"roc_auc": 0.5, "average_precision": model.prevalence, "ks": 0.0}
    decided = any(lookup(name).kind == "threshold" for name in estimates)
    rows = []
    for name, estimate in estimates.items():
        metric = lookup(name)
        trivial = model._baseline.values(metric) if metric.kind == "threshold" else [by_chance.get(name)] * 2
        shown = ["" if value is None else cell(value) for value in trivial][: 1 + decided]
        rows.append([name, cell(estimate.value), estimate.span, *shown])
    baselines = ["flag nothing", "flag all"] if decided else ["by chance"]
    return Table(["", "value", interval_title(model._setting.confidence_level), *baselines], rows)


def _accuracy_test(matrix: Confusion) -> Page:
    baseline = matrix._baseline
    if math.isnan(p_value := baseline.accuracy_p(matrix._evidence)):
        return []
    return [Text(f"Accuracy above the majority class's {figure(baseline.accuracy)}: {p_text(p_value)}, one-sided.")]


def _when_costs_are_unknown(evaluation: Evaluation) -> Page:
    curve = evaluation.cost_curve()
    # Of a long hull, the corners that cover the widest ranges.
    widest = (
        curve.with_row_index()
        .top_k(12, by=pl.col("probability_cost_to") - pl.col("probability_cost_from"))
        .sort("index")
    )
    rows = [
        [str(row["threshold"]) if row["rule"] == "model" else row["rule"], *ranges(row)]
        for row in widest.iter_rows(named=True)
    ]
    part = f" (the {len(widest)} widest of {len(curve)} ranges)" * (len(widest) < len(curve))
    return [
        Text(f"The cheapest threshold, by costs and by prevalence{part}", "lead"),
        Table(["threshold", *RANGE_TITLES], rows),
    ]


def calibration_page(calibration: Calibration, everything: bool) -> Page:
    if calibration.reason:
        return [Text(f"Calibration is undefined, as {calibration.reason}.", "lead")]
    return [*_calibration_details(calibration), *finding_blocks(calibration.findings)]


def _calibration_details(calibration: Calibration) -> Page:
    estimates, parts = calibration._estimates(), calibration.decomposition
    ideal = {"ece": "0", "slope": "1", "intercept": "0"}
    rows = [[name, cell(estimate.value), estimate.span, ideal.get(name, "")] for name, estimate in estimates.items()]
    verdict = (
        "The scores cannot be taken at face value"
        if calibration.findings
        else "No miscalibration that matters is proven"
    )
    return [
        Text(f"{verdict}: over ten bins, the probabilities are off by {figure(calibration.ece)}.", "lead"),
        Table(["", "value", interval_title(estimates["brier"].confidence_level), "if calibrated"], rows),
        Text(
            f"The Brier score is {figure(parts['uncertainty'])} for uncertainty, "
            f"less {figure(parts['discrimination'])} "
            f"for discrimination, plus {figure(parts['miscalibration'])} for miscalibration."
        ),
        *undefined_notes(estimates),
    ]
