"""The metrics of a column of probabilities for each class, with what each row adds to them."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio, steady
from cutline.basics.lazy import lazy
from cutline.counts.class_scores import ClassScores
from cutline.counts.contingency import ContingencyTable
from cutline.counts.in_memory import MemoryScores
from cutline.counts.partition import ScorePartition
from cutline.inputs.request import TRUTH
from cutline.inputs.rows import where
from cutline.metrics.influence import Totals
from cutline.metrics.ranking import roc_auc


class RowMean(NamedTuple):
    value: float
    # How a unit of weight in each row moves the value.
    influence: Array
    # How far endlessly heavy cases of each class could lower the value, and raise it; and the weight that they join.
    room: tuple[Array | float, Array | float]
    base: Array | float
    # The value if the classes that have no rows were at their worst, and at their best.
    centres: tuple[float, float]
    # How many cases its variance rests on.
    cases: float
    # For a share of the rows, which ones count.
    marked: Array | None = None

    def pulls(self, weights: Array) -> Array:
        """How far one more case of each class could lower the value, over how far it could raise it."""
        return np.array([room * ratio(weights, self.base + weights, 0) for room in self.room])


@dataclass
class ClassProbabilities:
    # With an entry for each case.
    rows: ContingencyTable
    # With a row for each class.
    columns: Array

    @lazy
    def of_truth(self) -> Array:
        return self.columns[self.rows.keys[TRUTH], np.arange(len(self.rows))]

    @lazy
    def ranks(self) -> Array:
        """How many classes rank before the true one. Of equal scores the later class does, as in scikit-learn."""
        before, truth = np.zeros(len(self.rows), np.int32), self.rows.keys[TRUTH]
        for label, scores in enumerate(self.columns):
            before += (scores > self.of_truth) | ((scores == self.of_truth) & (truth < label))
        return before

    @lazy
    def mass(self) -> Array:
        return self.rows.by_class("weight", len(self.columns))

    @lazy
    def sizes(self) -> Array:
        """How many equally weighted cases each class is worth."""
        return self.mass * ratio(self.mass, self.rows.by_class("square", len(self.columns)), 0)


def top_k_share(k: int, given: ClassProbabilities) -> RowMean:
    marked, total = given.ranks < k, float(given.mass.sum())
    value = min(1.0, float(steady(np.sum, given.rows["weight"] * marked)) / total)
    return RowMean(value, (marked - value) / total, (value, 1 - value), total, (value, value), math.inf, marked)


def mean_log_loss(given: ClassProbabilities) -> RowMean:
    total = float(given.mass.sum())
    with np.errstate(divide="ignore", invalid="ignore"):
        losses = 0.0 - np.log(given.of_truth.astype(float))
        value = float(steady(np.sum, losses * given.rows["weight"]) / total)
        influence = (losses - value) / total
    # One more confident mistake is as bad as the worst seen, and never less than a loss of 1.
    room = (value, max(1.0, float(losses.max())))
    cases = total * (total / steady(np.sum, given.rows["square"]))
    return RowMean(value, influence, room, total, (value, value), cases)


def mean_auc(how: Literal["macro", "weighted"], given: ClassProbabilities) -> RowMean:
    mass, truth, seen = given.mass, given.rows.keys[TRUTH], given.mass > 0
    shares = seen / np.count_nonzero(seen) if how == "macro" else mass / mass.sum()
    values, influence = np.zeros(len(mass)), np.zeros(len(truth))
    for label in np.flatnonzero(seen).tolist():
        values[label], own = _class_auc(given, label)
        influence += shares[label] * own
    value = min(1.0, math.fsum(shares * values))
    # A class's own distance from the mean counts where its weight varies, or where one row shows no other spread.
    apart = (how == "weighted") | (given.sizes < 1.5)
    influence += ratio(apart * shares * (values - value), mass, 0)[truth]
    known = float(seen.mean()) if how == "macro" else 1.0
    room = (known * shares * values, known * shares * (1 - values))
    cases = 1 / float(ratio(shares**2, given.sizes, 0).sum())
    centres = (known * value, known * value + 1 - known)
    return RowMean(value, known * influence, room, mass, centres, cases)


def _class_auc(given: ClassProbabilities, label: int) -> tuple[float, Array]:
    """One class's column against the rest, and each row's influence on it."""
    rows, scores = given.rows, given.columns[label]
    positive = rows.keys[TRUTH] == label
    sums = rows.sums if rows.weighted or rows["cases"].max() > 1 else {}
    classes = [(mask, where(mask, scores)) for mask in (positive, ~positive)]
    sides = [ClassScores.of(own, {name: where(mask, terms) for name, terms in sums.items()}) for mask, own in classes]
    ranking = MemoryScores(sides[0], sides[1], rows.maxima)
    value, influence = roc_auc.formula(ranking, (1.0, 1.0)), np.empty(len(scores))
    assert roc_auc.influence is not None
    whole = Totals(value, ranking.total("weight"), (1.0, 1.0), (0.0, 0.0))
    placements = roc_auc.influence(ScorePartition(sides[0], sides[1]), whole)
    for (mask, own), side, placed in zip(classes, sides, placements[:2], strict=True):
        influence[mask] = placed[side.scores.searchsorted(own)]
    # A small class's placements lie closer to their own mean than to the true one.
    influence[positive] *= math.sqrt(given.sizes[label] / max(given.sizes[label] - 1, 0.5))
    return value, influence
