"""A matrix of many classes as a formula sees it: sums over its cells, over its classes, and over chance pairings.

Each sum also takes one more case in, or one out, for many cells at once and at a constant cost for each. So a formula
that is written once gives the value, the jackknife and the worst unseen case.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.counts.contingency import class_counts
from cutline.inputs.population import Population
from cutline.metrics.counts import Counts

# A change of less than this share of a count would drown in rounding.
LEAST_STEP = 1e-7


class MatrixCells(NamedTuple):
    truth: Array
    predicted: Array
    weight: Array


@dataclass(frozen=True)
class Margins:
    cells: MatrixCells
    # Each class against the rest, and last of all "no class", which is only ever predicted.
    counts: Counts
    population: Population
    # Weights to add to cells, one at a time. Every sum then has a value for each.
    change: MatrixCells | None = None
    # What a class that the sample says nothing of counts as in an average. None gives scikit-learn's averages.
    unknown: float | None = None

    @classmethod
    def of(cls, cells: MatrixCells, population: Population) -> Self:
        return cls(cells, Counts(*class_counts(*cells, len(population) + 1)), population)

    def changed(self, change: MatrixCells) -> Self:
        return replace(self, change=change)

    def assuming(self, unknown: float) -> Self:
        return replace(self, unknown=unknown)

    @property
    def total(self) -> Value:
        return self.over_cells(lambda truth, predicted: 1.0)

    def over_cells(self, term: Callable[[Array, Array], Value]) -> Value:
        """The sum of a term of each case's true and predicted class."""
        whole = (self.cells.weight * term(*self.cells[:2])).sum()
        return whole if self.change is None else _plus(whole, self.change.weight * term(*self.change[:2]))

    def by_chance(self, distance: Callable[[Array, Array], Array]) -> Value:
        """The sum over all pairs of one case's truth and another's prediction, of a `distance` of their places."""
        actual, predicted = self.counts.positives, self.counts.flagged
        distances = distance(np.arange(1 - len(actual), len(actual)), np.zeros(1, int)).astype(float)
        to_predicted = np.convolve(distances, predicted, "valid")
        whole = (actual * to_predicted).sum()
        if self.change is None:
            return whole
        truth, said, step = self.change
        to_actual = np.convolve(distances, actual, "valid")
        return _plus(whole, step * (to_predicted[truth] + to_actual[said] + step * distance(truth, said)))

    def over_classes(self, terms: Callable[[Counts], list[Array]], with_no_class: bool = False) -> Array:
        """The sum of each of the `terms` of every class's counts against the rest."""
        counts, places = self.counts, np.arange(len(self.counts.tp))
        included = (places < len(self.population)) | with_no_class

        def at(place: Array, **steps: Value) -> Array:
            moved = (_plus(getattr(counts, cell)[place], steps.get(cell, 0.0)) for cell in ("tp", "fp", "fn", "tn"))
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.where(included[place], terms(Counts(*moved)), 0.0)

        each = at(places)
        if self.change is None:
            return each.sum(axis=1)
        truth, said, step = self.change
        right = truth == said
        # To every other class the case is one more true negative, which is taken to act in proportion to its weight.
        least = np.abs(step[step != 0]).min(initial=self.cells.weight.sum())
        usual = np.copysign(np.maximum(least, LEAST_STEP * counts.tn), step[0])
        usual = np.where(counts.tn + usual < 0, -usual, usual)
        slopes = (at(places, tn=usual) - each) / usual
        of_truth = at(truth, tp=step * right, fn=step * ~right) - each[:, truth] - step * slopes[:, truth]
        of_said = np.where(right, 0, at(said, fp=step) - each[:, said] - step * slopes[:, said])
        return _plus(each.sum(axis=1)[:, None], of_truth + of_said + step * slopes.sum(axis=1)[:, None])


def _plus(whole: Value, step: Value) -> Value:
    """Exactly 0 where the step takes all away but for rounding."""
    moved = whole + step
    return np.where(np.abs(moved) < 1e-12 * np.abs(whole), 0.0, moved)
