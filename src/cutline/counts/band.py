"""The counts of a review band: two matrices of the same rows, and the rows between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import COST_SUMS, FN, FP, TN, TP, CountTable
from cutline.inputs.rows import Sums


@dataclass(frozen=True)
class BandTable:
    # At the threshold; and at `review_from`, where the reviewed rows count as flagged.
    upper: CountTable
    lower: CountTable

    @lazy
    def reviewed(self) -> CountTable:
        """With the reviewed rows, and no others, as the flagged ones."""
        return self._throughout(_reviewed)

    @lazy
    def passed(self) -> CountTable:
        """Likewise with the passed rows."""
        return self._throughout(lambda _, lower: lower.each(lambda cells: cells[[FN, TN, TP, FP]]).sums)

    def priced(self, prices: Array | None, review: float) -> CountTable:
        """The matrix once the reviewers have put their rows right, with the reviews in its sums of costs.

        `prices` are those of tp, fp, fn and tn, unless they differ by row and so are in the tables already.
        """
        table = self._throughout(lambda upper, lower: _priced(upper, lower, prices, review))
        maxima = table.maxima.copy()
        if prices is None:
            maxima[1:3] += np.maximum(review * np.array([[1], [-1]]), 0)
        else:
            outcomes = np.stack([prices[:2], prices[2:], prices[[TP, TN]] + review])
            maxima[1:3] = np.maximum(np.stack([outcomes.max(axis=0), -outcomes.min(axis=0)]), 0)
        return replace(table, maxima=maxima)

    def _throughout(self, join: Callable[[CountTable, CountTable], Sums]) -> CountTable:
        upper, lower = self.upper, self.lower
        clusters, strata = (
            CountTable(join(first, second), upper.maxima) if first and second else None
            for first, second in ((upper.clusters, lower.clusters), (upper.strata, lower.strata))
        )
        return CountTable(join(upper, lower), upper.maxima, clusters, upper.cluster_strata, strata)


def _between(upper: CountTable, lower: CountTable, name: str) -> Array:
    """Each class's sum over its reviewed rows. Of a cost, that of the right decision."""
    sums = np.stack([lower[name][TP] - upper[name][TP], upper[name][TN] - lower[name][TN]])
    return np.where(lower["cases"][:2] > upper["cases"][:2], np.maximum(sums, 0), 0)


def _reviewed(upper: CountTable, lower: CountTable) -> Sums:
    names = upper.sums.keys() - set(COST_SUMS)
    return {name: np.concatenate([_between(upper, lower, name), upper[name][:2] + lower[name][2:]]) for name in names}


def _priced(upper: CountTable, lower: CountTable, prices: Array | None, review: float) -> Sums:
    def decided(name: str) -> Array:
        return np.concatenate([upper[name][:2], lower[name][2:]])

    def joined(of_decided: Array, of_reviewed: Array) -> Array:
        positives, negatives = of_reviewed
        return np.stack([of_decided[TP] + positives, of_decided[FP], of_decided[FN], of_decided[TN] + negatives])

    weight, square = (_between(upper, lower, name) for name in ("weight", "square"))
    if prices is None:
        costs = {name: decided(name) for name in COST_SUMS}
        spent = _between(upper, lower, "loss") - _between(upper, lower, "gain")
        squares = _between(upper, lower, "loss2") + _between(upper, lower, "gain2")
    else:
        each = prices.reshape(4, *[1] * (weight.ndim - 1))
        costs = _by_sign(each * decided("weight"), each**2 * decided("square"))
        spent, squares = each[[TP, TN]] * weight, each[[TP, TN]] ** 2 * square
    squares = squares + review * square * (2 * ratio(spent, weight, 0) + review)
    of_reviewed = _by_sign(spent + review * weight, np.maximum(squares, 0))
    sums = {name: joined(decided(name), _between(upper, lower, name)) for name in upper.sums.keys() - set(COST_SUMS)}
    return sums | {name: joined(costs[name], of_reviewed[name]) for name in COST_SUMS}


def _by_sign(spent: Array, squares: Array) -> Sums:
    losses = {"loss": np.maximum(spent, 0), "loss2": squares * (spent >= 0)}
    return losses | {"gain": np.maximum(-spent, 0), "gain2": squares * (spent < 0)}
