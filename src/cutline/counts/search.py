"""An exact search over every distinct score that counts only near the answer (branch and bound).

Between two thresholds of the grid the counts lie in a box, so a metric can be no better there than at the box's
corners. A gap is opened only while its corners could change the answer.
"""

from collections.abc import Callable

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.table import CountTable

Quantity = Callable[[CountTable], Array]
# A quantity at the thresholds in view; or, for gaps, the most that it can be inside each.
Look = Callable[[Quantity], Array]
# How good the thresholds are, from quantities that it must rise with. Minus infinity rules one out.
Merit = Callable[[Look], Array]

_PIECES = 12
_GAPS_AT_ONCE = 4096
# An undefined objective is the worst there is, but is still allowed.
WORST = -np.finfo(float).max


def at_points(table: CountTable) -> Look:
    return lambda quantity: quantity(table)


def in_gaps(corners: CountTable) -> Look:
    def most(quantity: Quantity) -> Array:
        values = quantity(corners)
        undefined = np.isnan(values)
        # Next to an undefined corner anything can happen.
        return np.where(undefined.any(axis=0) & ~undefined.all(axis=0), np.inf, values.max(axis=0))

    return most


class Search:
    def __init__(self, grid: Grid, may_flag_nothing: bool) -> None:
        self.grid, self.may_flag_nothing = grid, may_flag_nothing

    def open(self, gaps: Array) -> None:
        # Every round is a job on a cluster, so there it pays to take many thresholds at once.
        self.grid = self.grid.refined(gaps, _PIECES if self.grid.ranking.fits_in_memory else 8 * _PIECES)

    def best(self, merit: Merit, any_will_do: bool = False) -> tuple[int, float] | None:
        """The point of the grid with the highest merit, and that merit. None if all are ruled out."""
        # The merit of each point, and the most that it can be in the gap after it.
        values, reach = np.full((2, len(self.grid)), -np.inf)
        new = np.ones(len(self.grid), bool)
        while True:
            values[new] = merit(at_points(self.grid.table.take(new)))
            values[0] = values[0] if self.may_flag_nothing else -np.inf
            top = values.max()
            slack = 1e-13 * abs(top) + 1e-15 * np.abs(values[np.abs(values) < 1e300]).max(initial=0)
            slack = slack if abs(top) < 1e300 else 0.0
            first, point = self._among_equals(values >= top - slack)
            if top > -np.inf and any_will_do:
                return point, float(top)
            gaps = np.flatnonzero(self.grid.splittable)
            if len(changed := gaps[new[gaps] | new[gaps + 1]]):
                reach[changed] = merit(in_gaps(self.grid.corners(changed)))
            most = reach[gaps]
            could_tie = (most >= top - slack) & (most > -np.inf) & ((gaps < first) | (gaps == point))
            worth = (most > top + slack) | could_tie
            if not worth.any():
                return (point, float(top)) if top > -np.inf else None
            known = self.grid.scores
            self.open(gaps[worth][np.argsort(-most[worth], kind="stable")[:_GAPS_AT_ONCE]])
            new = np.concatenate([[False], np.isin(self.grid.scores, known, assume_unique=True, invert=True)])
            before = np.cumsum(~new) - 1
            values, reach = values[before], reach[before]

    def _among_equals(self, tied: Array) -> tuple[int, int]:
        """The one that flags fewest; and from it, the last that catches more without another false alarm."""
        first = int(tied.argmax())
        false_alarms = self.grid.table["cases"][1]
        return first, int(np.flatnonzero(tied & (false_alarms == false_alarms[first]))[-1])

    def next_lower_score(self, point: int) -> Array:
        """The score just below a point's, as an array of one or of none. The point keeps its number."""
        while point < len(self.grid.scores) and self.grid.splittable[point]:
            self.open(np.array([point]))
        return self.grid.scores[point : point + 1]


def flagging_between(look: Look, fewest: float, most: float) -> Array:
    """Whether the number of cases flagged can lie in that range."""
    return (look(lambda table: table.flagged_cases) >= fewest) & (look(lambda table: -table.flagged_cases) >= -most)
