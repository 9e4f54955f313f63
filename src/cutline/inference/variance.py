"""Variances of the metrics of scores, from each row's influence."""

import math

import numpy as np

from cutline.basics.arrays import Array, Value, ratio, steady_sum
from cutline.counts.class_scores import ClassScores
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.sorting import gather, sorting_order
from cutline.inference.design import INDEPENDENT, Design, DesignEffect
from cutline.inference.scenario import Scenario
from cutline.inputs.rows import Rows, where
from cutline.metrics.influence import Totals
from cutline.metrics.record import Metric


def totals_of(ranking: SortedScores, scenario: Scenario, value: float) -> Totals:
    mass, cases = ranking.total("weight"), ranking.total("cases")
    positive, negative = (
        maximum if total >= maximum * count * (1 - 1e-12) else 0.0
        for maximum, total, count in zip(ranking.maxima[0], mass, cases, strict=True)
    )
    return Totals(value, mass, scenario.multipliers(*mass), (positive, negative))


def _moments(values: Array, weight: Value, square: Value) -> list[float]:
    def total(terms: Array, factor: Value) -> float:
        return float((terms * factor).sum() if np.ndim(factor) else terms.sum() * factor)

    mass, squares = (float(own.sum() if np.ndim(own) else own * len(values)) for own in (weight, square))
    return [mass, total(values, weight), squares, total(values, square), total(values * values, square)]


def _variance(moments: Array, scenario: Scenario) -> Value:
    """A stated prevalence holds each class's share still, so only the spread within the class counts."""
    mass, first, square, cross, second = moments
    mean = ratio(first, mass, 0) if scenario.fixes_classes else 0.0
    size = mass * ratio(mass, square, 0)
    return np.maximum(second - 2 * mean * cross + mean**2 * square, 0) * np.where(size > 1.5, ratio(size, size - 1), 1)


def class_spread(metric: Metric, ranking: SortedScores, scenario: Scenario, whole: Totals) -> tuple[Array, Array]:
    """For each class: the variance that it brings if rows are independent, and its largest influence."""
    influence = metric.influence
    assert influence is not None

    def kernel(part: ScorePartition) -> list[list[float]]:
        *values, carried = influence(part, whole)
        return [
            [*_moments(own, side.terms("weight"), side.terms("square")), carry, own.max(initial=0)]
            for own, side, carry in zip(values, part.sides, carried, strict=True)
        ]

    mass, first, square, cross, second, carried, largest = np.array(ranking.map(kernel)).transpose(2, 0, 1)
    shift = carried.cumsum(axis=0) - carried
    shifted = [
        mass,
        first + shift * mass,
        square,
        cross + shift * square,
        second + shift * (2 * cross + shift * square),
    ]
    return _variance(np.sum(shifted, axis=1), scenario), largest.max(axis=0)


def row_influences(metric: Metric, rows: Rows, model: str, whole: Totals) -> list[Array]:
    """For the positives and for the negatives, in the order of their rows."""
    assert metric.influence is not None
    orders, sides = [], []
    for mask in (rows.positive, ~rows.positive):
        order, scores = sorting_order(where(mask, rows.scores[model]))
        names = rows.sums.keys() & {"cases", "weight"}
        orders.append(order)
        sides.append(ClassScores(scores, {name: gather(where(mask, rows.sums[name]), order) for name in names}))
    # Pooling makes the sums of fractional weights the same in any order of the rows.
    pooled = [side.pooled() if "weight" in side.sums else side for side in sides]
    influences = [np.empty(len(order)) for order in orders]
    for index, values in enumerate(metric.influence(ScorePartition(pooled[0], pooled[1]), whole)[:2]):
        if pooled[index] is not sides[index]:
            values = values[pooled[index].scores.searchsorted(sides[index].scores)]
        influences[index][orders[index]] = values
    return influences


def class_terms(rows: Rows, name: str) -> list[Value]:
    terms = rows.sums.get(name, rows.sums.get("cases"))
    return [1.0 if terms is None else where(mask, terms) for mask in (rows.positive, ~rows.positive)]


def _centred(influences: list[Array], rows: Rows, scenario: Scenario) -> list[Array]:
    if not scenario.fixes_classes:
        return influences
    weights = (np.broadcast_to(w, own.shape) for w, own in zip(class_terms(rows, "weight"), influences, strict=True))
    return [own - ratio(steady_sum(own * w), steady_sum(w), 0) for own, w in zip(influences, weights, strict=True)]


def row_variances(influences: list[Array], rows: Rows, scenario: Scenario, sizes: Array) -> Array:
    """What each class brings, for independent rows."""
    classes = zip(_centred(influences, rows, scenario), class_terms(rows, "square"), strict=True)
    squares = np.array([steady_sum(own * own * square) for own, square in classes])
    return squares * np.where(sizes > 1.5, ratio(sizes, sizes - 1), 1)


def heavy_case(influences: list[Array], rows: Rows, ranking: SortedScores, unseen: Array) -> float:
    """What one more case adds to a difference, as far as it is heavier than those seen, at a large influence.

    An audit of one model's alerts often lacks the heavy positives that only the other ranks well.
    """
    heavier = unseen - ratio(np.array(ranking.total("square")), np.array(ranking.total("weight")), 0)
    pulls = [0.0]
    for own, cases, excess, whole in zip(influences, class_terms(rows, "cases"), heavier, unseen, strict=True):
        if excess > 1e-9 * whole:
            squares = (own * excess) ** 2
            pulls.append(float(ratio(steady_sum(squares**2 * cases), steady_sum(squares * cases), 0)))
    return math.sqrt(max(pulls))


def row_effect(influences: list[Array], rows: Rows, scenario: Scenario) -> DesignEffect:
    """For the AUC of clusters, this gives Obuchowski's variance."""
    if rows.cluster is None and rows.stratum is None:
        return INDEPENDENT
    classes, influence = [rows.positive, ~rows.positive], np.empty(len(rows))
    for mask, own in zip(classes, _centred(influences, rows, scenario), strict=True):
        influence[np.flatnonzero(mask)] = own
    return Design.of(rows).effect(influence, classes)
