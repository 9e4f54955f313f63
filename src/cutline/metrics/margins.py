"""A matrix of many classes as a formula sees it: its diagonal, its margins, and three sums over its cells."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.sorting import run_starts
from cutline.inputs.population import Population
from cutline.metrics.counts import Counts

STEPS, SQUARED_STEPS, SPENT = range(3)


@dataclass(frozen=True)
class Margins:
    """Classes are on the first axis and versions of the matrix, such as random draws, on the second."""

    hits: Array
    actual: Array
    # With one more entry, for predictions that name no class.
    predicted: Array
    # Over all cases: how many places apart truth and prediction are, the square of that, and the cost.
    sums: Array
    # What a class with an undefined value counts as in an average.
    undefined: float = 0.0

    @classmethod
    def empty(cls, classes: int, versions: int) -> "Margins":
        hits, actual, predicted, sums = (np.zeros((size, versions)) for size in (classes, classes, classes + 1, 3))
        return cls(hits, actual, predicted, sums)

    def copy(self, times: int = 1) -> "Margins":
        parts = (self.hits, self.actual, self.predicted, self.sums)
        hits, actual, predicted, sums = (part.repeat(times, axis=1) for part in parts)
        return Margins(hits, actual, predicted, sums)

    def hopeful(self) -> "Margins":
        """For an upper limit: a value that is undefined in the sample could be anything in the population."""
        return replace(self, undefined=1.0)

    def add(self, population: Population, truth: int, predicted: Array, mass: Array, sign: int = 1) -> None:
        """All cells of one true class, or with a `sign` of -1, take them out again."""
        order = predicted.argsort(kind="stable")
        predicted, mass = predicted[order], mass[order]
        if (starts := run_starts(predicted)) is not None:
            predicted, mass = predicted[starts], np.add.reduceat(mass, starts)
        mass *= sign if population.priors is None else sign * population.priors[truth] / mass.sum(axis=0)
        self.hits[truth] += mass[predicted == truth].sum(axis=0)
        self.actual[truth] += mass.sum(axis=0)
        self.predicted[predicted] += mass
        steps = np.abs(predicted - truth).astype(float)
        costs = np.zeros_like(steps) if population.costs is None else population.costs[truth, predicted]
        self.sums[:] += np.einsum("ij,jk->ik", np.array([steps, steps**2, costs]), mass)

    @property
    def total(self) -> Array:
        return self.actual.sum(axis=0)

    @property
    def occurs(self) -> Array:
        return self.actual + self.predicted[:-1] > 0

    def one_vs_rest(self) -> Counts:
        fp, fn = np.maximum(self.predicted[:-1] - self.hits, 0), np.maximum(self.actual - self.hits, 0)
        rest = self.total - self.actual
        # Subtracting weights can leave a trace in a cell that has no rows.
        return Counts(self.hits, fp, fn, np.where(rest - fp > 4e-16 * self.total, rest - fp, 0))
