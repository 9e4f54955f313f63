"""A metric at the threshold where another reaches a level, with limits that allow for estimating that threshold.

The errors of the two metrics lie within an ellipse. Each point of it moves the threshold, by a limit of the other
metric, and then the metric itself, by a limit of its own. The furthest of them is the limit (a profile interval).
That needs no density of the scores, and follows the jumps that ties make.
"""

import math

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.lazy import lazy
from cutline.basics.wording import amount
from cutline.counts.grid import Grid
from cutline.counts.model_scores import flagged_rows
from cutline.counts.search import Look, Search
from cutline.counts.table import CountTable
from cutline.inference.design import DesignEffect
from cutline.inference.distributions import HIGH, LOW, special, z_score
from cutline.inference.estimators import Estimator
from cutline.inference.linearised import Slopes, cell_slopes, correlation, less, row_slopes
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.rows import Rows
from cutline.metrics.intervals import AtLevel
from cutline.metrics.record import Metric

_ANGLES = np.linspace(-np.pi / 2, np.pi / 2, 9)
# The grid has at least so many thresholds within this many standard errors of the level.
_POINTS, _DEVIATE = 48, 2.0


class LevelEstimator(Estimator):
    @property
    def _point(self) -> AtLevel:
        assert isinstance(self.metric.interval, AtLevel)
        return self.metric.interval

    def _of_other(self, table: CountTable, effects: DesignEffect | None = None) -> MatrixInference:
        return MatrixInference(table, self.scenario, effects and {self._point.other: effects})

    def _holds(self, values: Value) -> Value:
        """Rounding cannot fail it."""
        return self._point.sign * (values - self._point.level) >= -1e-13 * max(abs(self._point.level), 1)

    @lazy
    def _pick(self) -> tuple[Array, Array] | None:
        """The lowest score that is flagged and the highest that is not, each as an array of one or of none."""
        point, search = self._point, Search(self.scored.blocks, True)

        def furthest(look: Look) -> Array:
            best = point.sign * look(lambda table: point.sign * self._of_other(table).value(point.other))
            flagged = look(lambda table: table.flagged_cases * (1 if point.most else -1))
            return np.where(self._holds(best), flagged, -np.inf)

        if (found := search.best(furthest)) is None:
            return None
        below = search.next_lower_score(found[0])
        return search.grid.scores[: found[0]][-1:], below

    @property
    def _cut(self) -> Array:
        assert self._pick is not None
        return self._pick[0]

    @property
    def last_flagged(self) -> Array:
        """The held score down to which this sample is flagged, as an array of one or of none."""
        return self._cut

    def _with_pick(self, grid: Grid) -> Grid:
        assert self._pick is not None
        return grid.including(np.concatenate(self._pick))

    @lazy
    def _table(self) -> CountTable:
        """At the sample's own threshold, without clusters."""
        return self.scored.ranking.table(self._cut).take(0) if len(self._cut) else self.scored.ranking.nothing_flagged

    @property
    def reason(self) -> str:
        point = self._point
        if self._pick is None:
            way = "least" if point.sign > 0 else "most"
            return f"{point.other.name} is at {way} {point.level:g} at no threshold"
        return MatrixInference(self._table, self.scenario).reason(point.of) if math.isnan(self.value) else ""

    @lazy
    def value(self) -> float:
        return float(MatrixInference(self._table, self.scenario).value(self._point.of))

    @lazy
    def _effects(self) -> tuple[DesignEffect, DesignEffect]:
        """Of the metric and of the other. Those at the sample's threshold serve for its neighbours."""
        table = self._table if self.scored.rows is None else self.scored.table(self._cut)
        own, other = MatrixInference(table, self.scenario), self._of_other(table)
        return own.effect(self._point.of), other.effect(self._point.other)

    @property
    def effect(self) -> DesignEffect:
        return self._effects[0].covering(self._effects[1])

    def _place(self, grid: Grid, deviate: float) -> float:
        """The point of the grid, were the other metric so many standard errors higher in the population."""
        other = self._of_other(grid.table, self._effects[1])
        held = np.flatnonzero(self._holds(_moved(other, self._point.other, deviate, HIGH if deviate > 0 else LOW)))
        return held.max(initial=0) if self._point.most else held.min(initial=len(grid) - 1)

    @lazy
    def _grid(self) -> Grid:
        grid = self._with_pick(self.scored.blocks)
        while True:
            first, last = sorted(int(self._place(grid, side * _DEVIATE)) for side in (LOW, HIGH))
            gaps = np.arange(max(first - 1, 0), min(last + 2, len(grid) - 1))
            if last - first >= _POINTS or not grid.splittable[gaps].any():
                return grid
            grid = grid.refined(gaps[grid.splittable[gaps]], max(2, 2 * _POINTS // len(gaps)))

    @lazy
    def _tables(self) -> dict[float, CountTable]:
        return {0.0: self._table}

    def _at(self, deviate: float) -> MatrixInference:
        if deviate not in self._tables:
            self._tables[deviate] = _between(self._grid, self._place(self._grid, deviate))
        table = CountTable(self._tables[deviate].sums, self._grid.table.maxima)
        return MatrixInference(table, self.scenario, {self._point.of: self._effects[0]})

    def _other_slopes(self) -> Slopes:
        return cell_slopes(self._point.other, self._table, self.scenario)

    @lazy
    def _slopes(self) -> tuple[Slopes, Slopes]:
        return cell_slopes(self._point.of, self._table, self.scenario), self._other_slopes()

    @lazy
    def _correlation(self) -> float:
        if (rows := self.scored.rows) is None:
            return correlation(*self._slopes, self._table)
        own, other = (row_slopes(own, rows, flagged_rows(rows, self.scored.model, self._cut)) for own in self._slopes)
        return correlation(own, other, rows)

    @lazy
    def _coarseness(self) -> float:
        """1 where half of the rows in doubt are one tie. At such a jump the two errors add up, and share alpha."""
        first, last = sorted(int(self._place(self._grid, side * (_DEVIATE + 0.5))) for side in (LOW, HIGH))
        flagged = self._grid.table.flagged_cases[first : last + 1]
        ties = flagged[1:] - self._grid.above.sum(axis=0)[first:last]
        return min(2 * float(ratio(ties.max(initial=1) - 1, flagged[-1] - flagged[0], 0)), 1.0)

    @lazy
    def _limits(self) -> dict[tuple[float, int], float]:
        return {}

    def _furthest(self, z: float, side: int) -> float:
        together, limits = self._correlation, [side * self.value]
        for angle in _ANGLES:
            # A jump may lie anywhere between two angles.
            near = angle + self._coarseness * (_ANGLES[1] - _ANGLES[0]) * np.array([-0.5, 0, 0.5])
            own = z * (side * together * np.sin(near) + math.sqrt(1 - together**2) * np.cos(near)).max()
            limits.append(side * _moved(self._at(z * math.sin(angle)), self._point.of, side * own, side))
        return float(self.metric.clipped(side * np.where(np.isnan(limits), np.inf, limits).max()))

    def limit(self, alpha: float, side: int, growth: float) -> float:
        if (alpha, side) not in self._limits:
            self._limits[alpha, side] = self._furthest(z_score(alpha / (1 + self._coarseness)), side)
        furthest = self._limits[alpha, side]
        if growth == 1 or math.isinf(self.value):
            return furthest
        return self.value + (furthest - self.value) / math.sqrt(growth)

    @property
    def block_edges(self) -> Array:
        return np.unique(np.append(self._cut, np.array(self.scored.ranking.lowest, self._cut.dtype)))

    @lazy
    def _net_slopes(self) -> Slopes:
        """An error in the other metric moves the threshold along the curve, whose slope is that of a chord."""
        ends = [self._at(side * _DEVIATE) for side in (LOW, HIGH)]
        own = [float(end.value(self._point.of)) for end in ends]
        other = [float(self._of_other(end.table).value(self._point.other)) for end in ends]
        chord = float(ratio(own[1] - own[0], other[1] - other[0], 0))
        return less(*self._slopes, chord if math.isfinite(chord) else 0.0)

    def slopes(self, rows: Rows) -> Slopes:
        return row_slopes(self._net_slopes, rows, flagged_rows(rows, self.scored.model, self._cut))

    def steps(self, times: Array) -> Array:
        """Where the case changes its decision."""
        table, moves = self._table, np.zeros(2)
        for name, slopes in self._net_slopes.items():
            squares = table.by_class({"weight": "square", "cases": "cases"}.get(name, f"{name}2"))
            moves += (slopes[:2] - slopes[2:]) * ratio(squares, table.by_class(name), 0)
        return np.abs(moves) * times


class TopEstimator(LevelEstimator):
    """The other metric is the share of the test set's rows that is flagged, whatever their weights."""

    # A tie counts in proportion, so it makes no jump.
    _coarseness = 0.0

    def _of_other(self, table: CountTable, effects: DesignEffect | None = None) -> MatrixInference:
        return MatrixInference(table.unweighted(), Scenario(), effects and {self._point.other: effects})

    @property
    def _rows(self) -> float:
        return sum(self.scored.ranking.total("cases"))

    def _holds(self, values: Value) -> Value:
        return values * self._rows <= self._point.level + 0.5

    @property
    def reason(self) -> str:
        return f"there are only {amount(self._rows)} rows" if self._rows < self._point.level else super().reason

    @property
    def last_flagged(self) -> Array:
        assert self._pick is not None
        whole = self.scored.ranking.table(self._cut).flagged_cases.sum() if len(self._cut) else 0
        return self._pick[int(whole < self._point.level)]

    @lazy
    def _table(self) -> CountTable:
        grid = self._with_pick(self.scored.blocks)
        return _between(grid, _place_of(grid, self._point.level))

    def _place(self, grid: Grid, deviate: float) -> float:
        other = self._of_other(self._table, self._effects[1])
        share = _moved(other, self._point.other, -deviate, LOW if deviate > 0 else HIGH)
        return _place_of(grid, float(share) * self._rows)

    def _other_slopes(self) -> Slopes:
        return {"cases": cell_slopes(self._point.other, self._table.unweighted(), Scenario())["weight"]}


def _moved(matrix: MatrixInference, metric: Metric, deviate: float, side: int) -> Value:
    """The metric so many standard errors higher, after one more case that pushes it towards `side`."""

    def limit(size: float, towards: int) -> Value:
        return matrix.raw_bound(metric, float(special().ndtr(-size)), towards, False, 1)

    if deviate * side >= 0:
        moved = limit(abs(deviate), side)
    else:
        with np.errstate(invalid="ignore"):
            moved = limit(abs(deviate), -side) + limit(0, side) - limit(0, -side)
    return np.where(np.isnan(matrix.value(metric)), np.nan, moved)


def _place_of(grid: Grid, flagged: float) -> float:
    return float(np.interp(flagged, grid.table.flagged_cases, np.arange(len(grid))))


def _between(grid: Grid, place: float) -> CountTable:
    """The rows between two thresholds count in proportion."""
    return grid.table.each(lambda cells: np.array([np.interp(place, np.arange(len(grid)), own) for own in cells]))
