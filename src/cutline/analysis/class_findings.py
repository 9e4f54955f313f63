"""When a result for many classes deserves a word of caution."""

from collections.abc import Collection, Iterator

import numpy as np

from cutline.analysis import findings
from cutline.analysis.findings import FEW, IMBALANCED
from cutline.basics.arrays import Array
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import counted, listed, quoted
from cutline.counts.table import CountTable
from cutline.inference.class_matrix import ClassInference
from cutline.inference.distributions import HIGH, LOW
from cutline.metrics.multiclass import ClassMetric, accuracy, error_rate, expected_cost, kappa
from cutline.metrics.record import Metric


def of_classes(matrix: ClassInference, each: CountTable, asked: Collection[Metric]) -> Iterator[Finding]:
    def named(which: Array) -> str:
        return listed([quoted(matrix.population.labels[place]) for place in np.flatnonzero(which)], 5)

    rows, flagged = each.by_class("cases")[0], each.flagged_cases
    of_each = [metric for metric in asked if not isinstance(metric, ClassMetric) or metric.average]
    lacking = [("Precision", (rows > 0) & (flagged == 0), "never predicted")]
    lacking += [("Recall", (rows == 0) & (flagged > 0), "predicted, but never the truth")]
    for name, which, why in lacking:
        if which.any() and any(metric.kind == "threshold" for metric in of_each):
            message = f"{name} is undefined for {named(which)} ({why}), and counts as 0 in the averages."
            yield Finding("undefined-in-average", message)
    unseen = (rows == 0) & (flagged == 0)
    if unseen.any() and any(not isinstance(own, ClassMetric) or own.average == "macro" for own in of_each):
        message = (
            f"No row is of {named(unseen)}, so the bounds of averages over the classes allow for any value there. "
            f"If a class cannot occur, leave it out of {option('labels')}."
        )
        yield Finding("class-without-rows", message)
    few = (rows > 0) & (each.kish_sizes[0] < FEW - 1e-9)
    if few.any() and (of_each or matrix.population.priors is not None or rows.sum() < FEW):
        yield Finding("few-cases", f"With under {FEW} rows of {named(few)}, go by the intervals, not the values.")
    yield from findings.of_clusters([matrix.effect])


def of_baseline(matrix: ClassInference, asked: Collection[Metric]) -> Iterator[Finding]:
    if all(metric.kind != "threshold" for metric in asked) or np.isnan(matrix.value(kappa)):
        return
    baseline, alpha = matrix.baseline, matrix.scenario.alpha
    about_accuracy = accuracy in asked or error_rate in asked
    if about_accuracy and IMBALANCED <= baseline.accuracy < 1:
        yield findings.accuracy_misleads(quoted(baseline.commonest), baseline.accuracy)
    if expected_cost in asked:
        if not matrix.bound(expected_cost, alpha / 2, HIGH) < baseline.cost:
            rule = f"always saying {quoted(baseline.cheapest)}"
            yield findings.cost_no_better(matrix.value(expected_cost), rule, baseline.cost)
    elif not matrix.bound(accuracy, alpha, LOW) > baseline.accuracy:
        if matrix.bound(kappa, alpha, LOW) <= 0:
            yield findings.GUESSING
        elif about_accuracy and baseline.accuracy < IMBALANCED:
            yield findings.accuracy_no_better(quoted(baseline.commonest), baseline.accuracy)


def of_ties(rows: float) -> Iterator[Finding]:
    if rows:
        message = f"In {counted(rows, 'row')} several classes are the likeliest, and the first of them is predicted."
        yield Finding("tied-probabilities", message)
