"""A metric's influence as a step function of the score, so that it can be looked up for rows anywhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.class_scores import ClassScores
from cutline.counts.columns import ColumnRows
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import SortedScores
from cutline.metrics.influence import Totals
from cutline.metrics.record import Metric

# Beside the even steps, this many narrow towards either end of each range of scores.
_TAIL_STEPS = 64


class InfluenceCurve(NamedTuple):
    """Of one class: the lowest score of each step, and the mean influence on it."""

    edges: Array
    values: Array

    def at(self, scores: Array) -> Array:
        return self.values.take(self.edges.searchsorted(scores, "right") - 1)

    def scaled(self, factor: float) -> "InfluenceCurve":
        return self._replace(values=self.values * factor)


# For the positives, and for the negatives.
Curves = tuple[InfluenceCurve, InfluenceCurve]


def influence_curves(metric: Metric, ranking: SortedScores, whole: Totals, steps: int = 128) -> Curves:
    influence = metric.influence
    assert influence is not None

    def kernel(part: ScorePartition) -> list[tuple[InfluenceCurve, float]]:
        *values, carried = influence(part, whole)
        return [
            (_stepwise(side, own, steps), carry) for side, own, carry in zip(part.sides, values, carried, strict=True)
        ]

    curves = []
    for parts in zip(*ranking.map(kernel), strict=True):
        shifts = np.cumsum([0.0, *(carry for _, carry in parts)])
        values = [curve.values + shift for (curve, _), shift in zip(parts, shifts, strict=False)]
        curves.append(InfluenceCurve(np.concatenate([curve.edges for curve, _ in parts]), np.concatenate(values)))
    return curves[0], curves[1]


def _stepwise(side: ClassScores, values: Array, steps: int) -> InfluenceCurve:
    if (count := len(side.scores)) == 0:
        return InfluenceCurve(side.scores, np.empty(0))
    tail = np.geomspace(1, count, _TAIL_STEPS).astype(np.intp)
    ranks = np.concatenate([np.arange(steps) * count // steps, tail - 1, count - tail])
    edges = np.unique(side.scores[ranks])
    starts, weights = side.scores.searchsorted(edges), np.broadcast_to(side.terms("weight"), count)
    return InfluenceCurve(edges, np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts))


def summed_influence(model: str, curves: Sequence[Curves | None], rows: ColumnRows) -> Array:
    """Each row's, over the columns that have curves."""
    total = np.zeros(len(rows))
    for place, (scores, both) in enumerate(zip(rows.scores[model], curves, strict=True)):
        if both is not None:
            own = both[1].at(scores) if len(both[1].edges) else np.zeros(len(rows))
            positives = np.flatnonzero(rows.positive(place))
            own[positives] = both[0].at(scores[positives])
            total += own
    return total
