"""The metrics of a column of probabilities for each class, with what each row adds to them."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio, steady
from cutline.basics.lazy import lazy
from cutline.counts.columns import ColumnRows, ColumnSample, RowValues
from cutline.inputs.request import TRUTH
from cutline.metrics.influence import Totals
from cutline.metrics.influence_curves import Curves, influence_curves, summed_influence
from cutline.metrics.ranking import roc_auc

# A class with no more rows than this has each one's own placement.
_STEPS = 2048


class RowMean(NamedTuple):
    value: float
    # How a unit of weight in each row moves the value.
    influence: RowValues
    # How far endlessly heavy cases of each class could lower the value, and raise it; and the weight that they join.
    room: tuple[Array | float, Array | float]
    base: Array | float
    # The value if the classes that have no rows were at their worst, and at their best.
    centres: tuple[float, float]
    # How many cases its variance rests on.
    cases: float
    # For a share of the rows: 1 for those that count, and 0 for the others.
    marked: RowValues | None = None

    def pulls(self, weights: Array) -> Array:
        """How far one more case of each class could lower the value, over how far it could raise it."""
        return np.array([room * ratio(weights, self.base + weights, 0) for room in self.room])


@dataclass
class ClassProbabilities:
    sample: ColumnSample
    model: str
    classes: int

    @lazy
    def mass(self) -> Array:
        return self.sample.cells.by_class("weight", self.classes)

    @lazy
    def sizes(self) -> Array:
        """How many equally weighted cases each class is worth."""
        return self.mass * ratio(self.mass, self.sample.cells.by_class("square", self.classes), 0)

    def mean(self, values: RowValues) -> tuple[float, float, RowValues]:
        """Their mean, the largest of them, and each row's influence on the mean."""
        (cells, each), total = self.sample.evaluated(values), float(self.mass.sum())
        with np.errstate(invalid="ignore"):
            mean = float(steady(np.sum, each * cells["weight"])) / total
        return mean, float(each.max()), partial(_deviations, values, mean, total)


def _deviations(values: RowValues, mean: float, total: float, rows: ColumnRows) -> Array:
    return (values(rows) - mean) / total


def _among_top(model: str, k: int, rows: ColumnRows) -> Array:
    return 1.0 * (rows.ranks_of_truth(model) < k)


def top_k_share(k: int, given: ClassProbabilities) -> RowMean:
    marked = partial(_among_top, given.model, k)
    value, _, influence = given.mean(marked)
    value = min(1.0, value)
    return RowMean(value, influence, (value, 1 - value), float(given.mass.sum()), (value, value), math.inf, marked)


def _losses(model: str, rows: ColumnRows) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return 0.0 - np.log(rows.of_truth(model).astype(float))


def mean_log_loss(given: ClassProbabilities) -> RowMean:
    total = float(given.mass.sum())
    value, worst, influence = given.mean(partial(_losses, given.model))
    cases = total * (total / steady(np.sum, given.sample.cells["square"]))
    # One more confident mistake is as bad as the worst seen, and never less than a loss of 1.
    return RowMean(value, influence, (value, max(1.0, worst)), total, (value, value), cases)


def mean_auc(how: Literal["macro", "weighted"], given: ClassProbabilities) -> RowMean:
    mass, seen = given.mass, given.mass > 0
    shares = seen / np.count_nonzero(seen) if how == "macro" else mass / mass.sum()
    known, values = float(seen.mean()) if how == "macro" else 1.0, np.zeros(len(mass))
    curves: list[Curves | None] = [None] * len(mass)
    for label in np.flatnonzero(seen).tolist():
        ranking = given.sample.column(label).ranking(given.model)
        values[label] = roc_auc.formula(ranking, (1.0, 1.0))
        whole = Totals(values[label], ranking.total("weight"), (1.0, 1.0), (0.0, 0.0))
        positives, negatives = influence_curves(roc_auc, ranking, whole, _STEPS)
        # A small class's placements lie closer to their own mean than to the true one.
        spread = math.sqrt(given.sizes[label] / max(given.sizes[label] - 1, 0.5))
        curves[label] = positives.scaled(known * shares[label] * spread), negatives.scaled(known * shares[label])
    value = min(1.0, math.fsum(shares * values))
    # A class's own distance from the mean counts where its weight varies, or where one row shows no other spread.
    apart = known * ratio(((how == "weighted") | (given.sizes < 1.5)) * shares * (values - value), mass, 0)
    room = (known * shares * values, known * shares * (1 - values))
    cases = 1 / float(ratio(shares**2, given.sizes, 0).sum())
    centres = (known * value, known * value + 1 - known)
    return RowMean(value, partial(_placements, given.model, curves, apart), room, mass, centres, cases)


def _placements(model: str, curves: list[Curves | None], by_class: Array, rows: ColumnRows) -> Array:
    return summed_influence(model, curves, rows) + by_class[rows.cells.keys[TRUTH]]
