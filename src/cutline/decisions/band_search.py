"""An exact search over every pair of thresholds, which never lists the pairs.

Most quantities belong to one end of the band. The review rate is a difference of the ends' flag rates, so it leaves
each threshold a range of partners; and the cost is a sum of a part for each end, so the cheapest partner is a range
minimum. As for one threshold, a gap of the grid is opened only while it could hold a better answer.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.search import WORST, Look, Merit, Quantity, Search, at_points, in_gaps
from cutline.counts.table import CountTable
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate

UPPER, LOWER = 0, 1
_GAPS_AT_ONCE = 4096


class AtEnd(NamedTuple):
    end: int
    merit: Merit


# Something of a band that is better when higher: the cost, or the review rate, is negated.
Aim = AtEnd | Literal["less cost", "less review", "more review"]


class Limit(NamedTuple):
    aim: Aim
    floor: float


class Best(NamedTuple):
    value: float
    # What rounding may have changed it by.
    slack: float
    # The places of the threshold and of `review_from`.
    pair: tuple[int, int]


class _RangeMinimum:
    """A sparse table: row k has the minimum of the 2**k values from each place on."""

    def __init__(self, values: Array) -> None:
        self._rows = np.full((max(len(values), 1).bit_length(), len(values) + 1), np.inf)
        self._rows[0, :-1] = values
        for k, (shorter, longer) in enumerate(zip(self._rows, self._rows[1:], strict=False)):
            np.minimum(shorter[: -(2**k)], shorter[2**k :], out=longer[: -(2**k)])

    def within(self, start: Array, stop: Array) -> Array:
        """Of ranges that are not empty."""
        row = np.frexp(stop - start)[1] - 1
        return np.minimum(self._rows[row, start], self._rows[row, stop - (1 << row)])

    def first_at_most(self, start: Array, ceiling: Array) -> Array:
        """From each start on, where there is such a value."""
        for k in reversed(range(len(self._rows))):
            runs = self._rows[k, start]
            start = np.where((runs > ceiling) & (start + 2**k < self._rows.shape[1]), start + 2**k, start)
        return start


class _Matches(NamedTuple):
    """The places that one end can take within the limits. For each: its nearest partner, and its least cost."""

    places: Array
    nearest: Array
    costs: Array


class Parts:
    """What each end brings to the review rate and to the cost, as merits."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        # The flag rate's negative, and itself.
        self.flag_rates = [partial(self._flag_rate, sign) for sign in (-1, 1)]
        self.savings = [partial(self._saving, end) for end in (UPPER, LOWER)]

    def _flag_rate(self, sign: int, look: Look) -> Array:
        # A bootstrap replicate may lack a class.
        return np.nan_to_num(look(partial(signed, self._scenario, flag_rate, sign)))

    def _saving(self, end: int, look: Look) -> Array:
        """The threshold settles what the negatives cost, and `review_from` the positives."""
        scenario = self._scenario
        assert scenario.costs is not None
        review = scenario.costs.review

        def on_decisions(table: CountTable) -> Array:
            counts = scenario.counts(table)
            assert counts.spent is not None
            return -ratio(counts.spent[1 - end], counts.total)

        def on_reviews(table: CountTable) -> Array:
            return review * signed(scenario, flag_rate, 1 if end == UPPER else -1, table)

        if scenario.costs_vary:
            # A gap's cheapest amounts need not lie at the corner with the fewest reviews.
            return look(on_decisions) + look(on_reviews)
        return look(lambda table: on_decisions(table) + on_reviews(table))


class Pairs:
    """The bands whose ends lie among some places, in order from flagging fewest. A place is a point or a gap."""

    def __init__(self, measure: Callable[[Merit], Array], parts: Parts) -> None:
        """`measure` gives the most that a merit can be in each place."""
        self._measure, self._parts = measure, parts
        self._measured: dict[Merit, Array] = {}

    def measured(self, merit: Merit) -> Array:
        if merit not in self._measured:
            self._measured[merit] = self._measure(merit)
        return self._measured[merit]

    @lazy
    def _flag_rates(self) -> Array:
        """The least and the most in each place."""
        negated, most = map(self.measured, self._parts.flag_rates)
        return np.maximum.accumulate([-negated, most], axis=1)

    @lazy
    def _costs(self) -> list[Array]:
        return [-self.measured(saving) for saving in self._parts.savings]

    def _allowed(self, end: int, limits: Sequence[Limit]) -> Array:
        allowed = np.ones(self._flag_rates.shape[1], bool)
        for aim, floor in limits:
            if isinstance(aim, AtEnd) and aim.end == end:
                allowed &= self.measured(aim.merit) >= floor
        return np.flatnonzero(allowed)

    def matches(self, end: int, limits: Sequence[Limit]) -> _Matches:
        def floor_of(name: str) -> float:
            return max((floor for aim, floor in limits if aim == name), default=-np.inf)

        # Seen from `review_from`, all runs the other way.
        way = 1 if end == UPPER else -1
        least, most = way * self._flag_rates[::way]
        own, others = self._allowed(end, limits), self._allowed(1 - end, limits)[::way]
        widest, narrowest = -floor_of("less review"), floor_of("more review")
        start = np.maximum((way * others).searchsorted(way * own), most[others].searchsorted(least[own] + narrowest))
        stop = least[others].searchsorted(most[own] + widest, "right")
        fit = (start < stop) & (widest >= max(narrowest, 0))
        own, start, stop = own[fit], start[fit], stop[fit]
        if not any(aim == "less cost" for aim, _ in limits):
            return _Matches(own, others[start], np.zeros(len(own)))
        partners, costs = _RangeMinimum(self._costs[1 - end][others]), self._costs[end][own]
        cheapest, budget = partners.within(start, stop), -floor_of("less cost") - costs
        fit = cheapest <= budget
        return _Matches(own[fit], others[partners.first_at_most(start[fit], budget[fit])], (costs + cheapest)[fit])

    def best(self, aim: Aim, limits: Sequence[Limit]) -> Best | None:
        """For places that are points. The pair is the best one only once the value is among the limits."""
        end = aim.end if isinstance(aim, AtEnd) else UPPER
        found = self.matches(end, [*limits, Limit(aim, -np.inf)] if aim == "less cost" else limits)
        if not len(found.places):
            return None
        if isinstance(aim, AtEnd):
            values, scale = self.measured(aim.merit)[found.places], 1.0
        elif aim == "less cost":
            values, scale = -found.costs, float(np.abs(self._costs).max())
        else:
            values, scale = self._flag_rates[0, found.places] - self._flag_rates[0, found.nearest], 1.0
        top = int(values.argmax())
        upper, lower = sorted((int(found.places[top]), int(found.nearest[top])))
        return Best(float(values[top]), 4e-15 * scale, (upper, lower))


def signed(scenario: Scenario, metric: Metric, sign: int, table: CountTable) -> Array:
    return sign * scenario.value(metric, table)


def by_value(quantity: Quantity) -> Merit:
    """An undefined value is the worst there is."""
    return partial(_or_worst, quantity)


def _or_worst(quantity: Quantity, look: Look) -> Array:
    return np.fmax(look(quantity), WORST)


class _GridPairs:
    def __init__(self, grid: Grid, parts: Parts) -> None:
        self.grid, self.gaps = grid, np.flatnonzero(grid.splittable)
        self.of_points, self.with_gaps = Pairs(self._at_points, parts), Pairs(self._everywhere, parts)
        # Each gap follows its point.
        self.gap_places = self.gaps + np.arange(1, len(self.gaps) + 1)

    def _at_points(self, merit: Merit) -> Array:
        return merit(at_points(self.grid.table))

    @lazy
    def _corners(self) -> CountTable:
        return self.grid.corners(self.gaps)

    def _everywhere(self, merit: Merit) -> Array:
        return np.insert(self.of_points.measured(merit), self.gaps + 1, merit(in_gaps(self._corners)))

    def gaps_within(self, limits: Sequence[Limit]) -> Array:
        """Those that may hold an end of a band."""
        if not len(self.gaps) or not len(upper := self.with_gaps.matches(UPPER, limits).places):
            return self.gaps[:0]
        return self.gaps[np.isin(self.gap_places, np.append(upper, self.with_gaps.matches(LOWER, limits).places))]


class BandSearch:
    def __init__(self, search: Search, scenario: Scenario) -> None:
        self.search, self._parts = search, Parts(scenario)
        self._latest = _GridPairs(search.grid, self._parts)

    @property
    def _pairs(self) -> _GridPairs:
        if self._latest.grid is not self.search.grid:
            self._latest = _GridPairs(self.search.grid, self._parts)
        return self._latest

    def _open(self, gaps: Array) -> None:
        # Spread evenly, since a better answer anywhere may close all the others.
        at_once = max(_GAPS_AT_ONCE, len(self.search.grid) // 8)
        self.search.open(gaps[:: math.ceil(len(gaps) / at_once)])

    def feasible(self, limits: Sequence[Limit]) -> bool:
        while not len(self._pairs.of_points.matches(UPPER, limits).places):
            if not len(gaps := self._pairs.gaps_within(limits)):
                return False
            self._open(gaps)
        return True

    def best(self, aims: Sequence[Aim], limits: Sequence[Limit]) -> tuple[int, int] | None:
        """The two points of the grid. Each aim settles the ties of those before it, and the last is of one end."""
        for aim in aims:
            if (found := self._best_at(aim, limits)) is None:
                return None
            limits = [*limits, Limit(aim, found.value - found.slack)]
        assert found is not None
        return found.pair

    def _best_at(self, aim: Aim, limits: Sequence[Limit]) -> Best | None:
        while True:
            found = self._pairs.of_points.best(aim, limits)
            better = [] if found is None else [Limit(aim, np.nextafter(found.value + found.slack, np.inf))]
            if not len(gaps := self._pairs.gaps_within([*limits, *better])):
                return found
            self._open(gaps)
