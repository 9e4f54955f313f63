"""Variances of the metrics of scores, from each row's influence."""

from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value, ratio, steady, sums_by
from cutline.counts.part import Part
from cutline.counts.ranking import Ranking
from cutline.counts.side import Side
from cutline.counts.sorting import gather, sorting_order
from cutline.counts.tally import cluster_codes
from cutline.inputs.rows import Rows, where
from cutline.metrics.influence import Whole
from cutline.metrics.record import Metric
from cutline.uncertainty.clusters import Effect, as_one_case, measured_from, too_few
from cutline.uncertainty.setting import Setting


class Spread(NamedTuple):
    # What each class brings.
    variances: Array
    # The most that one unit of weight was seen to add.
    largest: float


def whole_of(ranking: Ranking, setting: Setting, value: float) -> Whole:
    mass, cases = ranking.total("weight"), ranking.total("cases")
    positive, negative = (
        peak if total >= peak * count * (1 - 1e-12) else 0.0
        for peak, total, count in zip(ranking.peaks[0], mass, cases, strict=True)
    )
    return Whole(value, mass, setting.multipliers(*mass), (positive, negative))


def _moments(values: Array, weight: Value, square: Value) -> list[float]:
    weighted = values * square
    ones = np.broadcast_to(1.0, values.shape)
    terms = (ones * weight, values * weight, ones * square, weighted, weighted * values)
    return [float(term.sum()) for term in terms]


def _variance(moments: Array, setting: Setting) -> Value:
    """A stated prevalence holds each class's share still, so only the spread within the class counts."""
    mass, first, square, cross, second = moments
    mean = 0.0 if setting.prevalence is None else ratio(first, mass, 0)
    size = mass * ratio(mass, square, 0)
    return np.maximum(second - 2 * mean * cross + mean**2 * square, 0) * np.where(size > 1.5, ratio(size, size - 1), 1)


def spread_of(metric: Metric, ranking: Ranking, setting: Setting, value: float) -> Spread:
    whole = whole_of(ranking, setting, value)

    def kernel(part: Part) -> list[list[float]]:
        assert metric.influence is not None
        *values, carried = metric.influence(part, whole)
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
    return Spread(_variance(np.sum(shifted, axis=1), setting), float(largest.max()))


def row_influences(metric: Metric, rows: Rows, model: str, whole: Whole) -> list[Array]:
    """For the positives and for the negatives, in the order of their rows."""
    assert metric.influence is not None
    orders, sides = [], []
    for mask in (rows.positive, ~rows.positive):
        order, scores = sorting_order(where(mask, rows.scores[model]))
        names = rows.sums.keys() & {"cases", "weight"}
        orders.append(order)
        sides.append(Side(scores, {name: gather(where(mask, rows.sums[name]), order) for name in names}))
    # Pooling makes the sums of fractional weights the same in any order of the rows.
    pooled = [side.pooled() if "weight" in side.sums else side for side in sides]
    influences = [np.empty(len(order)) for order in orders]
    for index, values in enumerate(metric.influence(Part(pooled[0], pooled[1]), whole)[:2]):
        if pooled[index] is not sides[index]:
            values = values[pooled[index].scores.searchsorted(sides[index].scores)]
        influences[index][orders[index]] = values
    return influences


def class_terms(rows: Rows, name: str) -> list[Value]:
    terms = rows.sums.get(name, rows.sums.get("cases"))
    return [1.0 if terms is None else where(mask, terms) for mask in (rows.positive, ~rows.positive)]


def _centred(influences: list[Array], rows: Rows, setting: Setting) -> list[Array]:
    if setting.prevalence is None:
        return influences
    weights = (np.broadcast_to(w, own.shape) for w, own in zip(class_terms(rows, "weight"), influences, strict=True))
    return [
        own - ratio(steady(np.sum, own * w), steady(np.sum, w), 0) for own, w in zip(influences, weights, strict=True)
    ]


def row_variances(influences: list[Array], rows: Rows, setting: Setting, sizes: Array) -> Array:
    """What each class brings, for independent rows."""
    classes = zip(_centred(influences, rows, setting), class_terms(rows, "square"), strict=True)
    squares = np.array([steady(np.sum, own * own * square) for own, square in classes])
    return squares * np.where(sizes > 1.5, ratio(sizes, sizes - 1), 1)


def cluster_effect(influences: list[Array], rows: Rows, setting: Setting, sizes: Array) -> Effect:
    """Obuchowski's clustered variance, over the one for independent rows."""
    assert rows.cluster is not None
    cluster, clusters = cluster_codes(rows.cluster)
    codes = [where(mask, cluster) for mask in (rows.positive, ~rows.positive)]
    weights = [np.broadcast_to(w, c.shape) for w, c in zip(class_terms(rows, "weight"), codes, strict=True)]
    centred = _centred(influences, rows, setting)
    pulls = [sums_by(code, clusters, own * w) for code, own, w in zip(codes, centred, weights, strict=True)]
    masses = [sums_by(code, clusters, w) for code, w in zip(codes, weights, strict=True)]
    independent = float(row_variances(influences, rows, setting, sizes).sum())
    estimate = measured_from(
        pulls[0] + pulls[1], independent, min(np.count_nonzero(mass) for mass in masses if mass.any())
    )
    factors, cautious = [], False
    for code, own, mass, size in zip(codes, centred, masses, sizes, strict=True):
        # Rows without an error all have the same influence.
        values, times = np.unique(own, return_counts=True)
        unusual = np.bincount(code[own != values[times.argmax()]]) if len(own) else mass
        thin = too_few(mass, unusual) or not np.isfinite(estimate)
        factors.append(as_one_case(mass, float(ratio(mass.sum() ** 2, size, 0))) if thin else estimate)
        cautious |= thin and factors[-1] > 1 + 1e-9
    return Effect(np.array(factors), cautious)
