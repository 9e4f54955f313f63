"""When a result for many classes deserves a word of caution."""

from collections.abc import Iterator

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.finding import Finding
from cutline.basics.wording import counted, figure, listed, percent, quoted
from cutline.inference.class_matrix import ClassInference
from cutline.inference.class_scores import ClassScoreInference
from cutline.inference.distributions import HIGH, LOW
from cutline.metrics.multiclass import accuracy, expected_cost, kappa
from cutline.metrics.threshold import precision, sensitivity
from cutline.results.classes import EachClass
from cutline.results.findings import FEW, IMBALANCED, of_clusters


def of_classes(evidence: ClassInference, each: EachClass) -> Iterator[Finding]:
    labels, tally = evidence.population.labels, each.table

    def named(which: Array) -> str:
        return listed([quoted(labels[place]) for place in np.flatnonzero(which)], 5)

    rows, flagged = tally.by_class("cases")[0], tally.flagged_cases
    for metric, which, why in (
        (precision, (rows > 0) & (flagged == 0), "never predicted"),
        (sensitivity, (rows == 0) & (flagged > 0), "predicted, but never the truth"),
    ):
        if which.any():
            name = "Recall" if metric is sensitivity else "Precision"
            message = f"{name} is undefined for {named(which)} ({why}), and counts as 0 in the averages."
            yield Finding("undefined-in-average", message)
    if (few := (rows > 0) & (tally.kish_sizes[0] < FEW - 1e-9)).any():
        message = f"With under {FEW} rows of {named(few)}, go by the intervals, not the values."
        yield Finding("few-cases", message)
    yield from of_clusters([evidence.effect])


def of_baseline(evidence: ClassInference) -> Iterator[Finding]:
    baseline, alpha = evidence.baseline, evidence.scenario.alpha
    if np.isnan(evidence.value(kappa)):
        return
    always = f"always saying {quoted(baseline.commonest)}"
    if IMBALANCED <= baseline.accuracy < 1:
        yield Finding("accuracy-misleads", f"Accuracy misleads here: {always} scores {percent(baseline.accuracy)}.")
    if evidence.population.costs is not None:
        if not evidence.bound(expected_cost, alpha, HIGH) < baseline.cost:
            rule = f"always saying {quoted(baseline.cheapest)} ({figure(baseline.cost)})"
            message = f"At {figure(evidence.value(expected_cost))} a case, this is not shown to beat {rule}."
            yield Finding("no-better-than-baseline", message)
    elif not evidence.bound(accuracy, alpha, LOW) > baseline.accuracy:
        if evidence.bound(kappa, alpha, LOW) <= 0:
            yield Finding("no-better-than-baseline", "These decisions are not shown to be better than guessing.")
        elif baseline.accuracy < IMBALANCED:
            message = f"Accuracy is not shown to beat the {percent(baseline.accuracy)} of {always}."
            yield Finding("no-better-than-baseline", message)


def of_probabilities(scores: ClassScoreInference) -> Iterator[Finding]:
    tied = (scores.probabilities == scores.probabilities.max(axis=0)).sum(axis=0) > 1
    if rows := float(scores.given["cases"][tied].sum()):
        message = f"In {counted(rows, 'row')} several classes are the likeliest, and the first of them is predicted."
        yield Finding("tied-probabilities", message)
