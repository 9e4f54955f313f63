"""How many labels each range of scores should get, and how wide the intervals should then come out.

Guesses at where the positives lie only steer the draw. Every row keeps most of the chance that a uniform draw would
give it, so a wrong guess costs some width and never validity.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import UNIT_MAXIMA, CountTable
from cutline.decisions.gate import margin
from cutline.decisions.goals import Goal
from cutline.inference.distributions import special
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.rates import slopes
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.metrics.threshold import precision, sensitivity, specificity

# The least chance of a row, as a share of its chance in a uniform draw. No variance grows by more than its inverse.
_FLOOR = 0.62
# For scores that are not probabilities: an AUC of 0.95, and this share of positives unless something suggests another.
SEPARATION, _USUAL_PREVALENCE = 2.326, 0.02
# A proof is of little use if it flags more than so many times the rows that the goal itself needs.
_MOST_FLAGGED = 5
_MAIN = (sensitivity, precision)


@dataclass(frozen=True)
class ScoreBands:
    """Narrow ranges of score from the likeliest positives down, for each answer of a judge on the first axis."""

    rows: Array
    # The mean score of each, where the scores can be probabilities.
    stated: Array | None
    # How many of the bands the threshold flags, if there is one.
    flagged: int | None


@dataclass(frozen=True)
class Allocation:
    bands: ScoreBands
    size: int
    goal: Goal | None
    # The user's guess at the share of positives.
    prevalence: float | None

    @lazy
    def _rows(self) -> Array:
        return self.bands.rows.sum(axis=0)

    @lazy
    def assumed_prevalence(self) -> float:
        if self.prevalence is not None:
            return self.prevalence
        share = self._rows[: self.bands.flagged].sum() / self._rows.sum()
        return _USUAL_PREVALENCE if self.bands.flagged is None else float(np.clip(share, 0.002, 0.5))

    @property
    def trusts_scores(self) -> bool:
        """Whether the forecast takes the scores as probabilities."""
        return self.bands.stated is not None and self.prevalence is None

    @lazy
    def _guesses(self) -> list[Array]:
        """At each band's share of positives: from its score, and from its rank among two normal classes."""
        deviates, share = np.linspace(9, -7, 800), self.assumed_prevalence
        positives = share * special().ndtr(SEPARATION - deviates)
        above = positives + (1 - share) * special().ndtr(-deviates)
        ends = np.concatenate([[0], self._rows.cumsum() / self._rows.sum()])
        by_rank = ratio(np.diff(np.interp(ends, above, positives)), np.diff(ends), 0)
        return [self.bands.stated, by_rank] if self.trusts_scores and self.bands.stated is not None else [by_rank]

    def _sweep(self, chances: Array) -> Array:
        """The four cells, with each number of bands flagged."""
        classes = np.pad(self._rows * np.array([chances, 1 - chances]), ((0, 0), (1, 0))).cumsum(axis=1)
        return np.concatenate([classes, classes[:, -1:] - classes])

    @lazy
    def metrics(self) -> list[Metric]:
        asked = [] if self.goal is None else self.goal.metrics
        of_counts = (own for own in asked if own.kind == "threshold" and not (own.priced or own.valued))
        return list(dict.fromkeys(of_counts)) or list(_MAIN)

    def _flagging(self, chances: Array, times: float) -> int:
        """The bands that hold about so many times as many rows as there are positives."""
        return min(int(self._rows.cumsum().searchsorted(times * self._rows @ chances)) + 1, len(self._rows) - 1)

    def likely_cut(self, chances: Array) -> int:
        """How many bands the threshold, or the one for the goal, will flag."""
        if self.bands.flagged is not None:
            return self.bands.flagged
        goal, table = self.goal, CountTable.of_cases(self._sweep(chances))
        if goal is None or any(metric not in self.metrics for metric in goal.metrics):
            return self._flagging(chances, 1)
        value = partial(Scenario().value, table=table)
        room = np.min([np.zeros(len(chances) + 1), *(margin(own, value(own.metric)) for own in goal.conditions)], 0)
        ranked = goal.for_ranking()
        assert ranked.objective is not None
        keys = np.nan_to_num([ranked.sign * value(ranked.objective), room], nan=-np.inf)
        return int(np.lexsort(keys[:, 1:])[-1]) + 1

    def _aims(self, chances: Array) -> list[tuple[int, Metric]]:
        """Unless the threshold is given it may lie anywhere, so the whole curve gets its share."""
        aims = [(self.likely_cut(chances), metric) for metric in self.metrics]
        if self.bands.flagged is not None:
            return aims
        curve = [(self._flagging(chances, times), metric) for times in (0.3, 1, 3) for metric in _MAIN]
        return curve if self.goal is None else curve + aims * max(len(curve) // len(aims), 1)

    def _spread(self, chances: Array, cut: int, metric: Metric) -> Array:
        """Neyman's: how far one label of each cell could move the metric, beside its error in a uniform draw."""
        rows = self.bands.rows
        # A judge's answer that goes with high scores makes a positive likelier.
        lift = ratio(ratio(rows @ chances, rows.sum(axis=1), 0), self._rows @ chances / self._rows.sum(), 1)[:, None]
        own = np.clip(ratio(lift * chances, lift * chances + 1 - chances, 0), 0, 0.9)
        formula = partial(_value, metric)
        tp, fp, fn, tn = np.nan_to_num(slopes(formula, self._sweep(chances.clip(1e-9, 0.99))[:, cut]))
        spread = np.sqrt(own * (1 - own)) * np.where(np.arange(len(chances)) < cut, abs(tp - fp), abs(fn - tn))
        return ratio(spread, np.sqrt((spread**2 * rows).sum()), 0)

    @lazy
    def _wanted(self) -> Array:
        """The labels for each cell, in fractions."""
        rows = self.bands.rows
        spreads = [self._spread(chances, *aim) for chances in self._guesses for aim in self._aims(chances)]
        need = np.sqrt(np.mean(np.square(spreads), axis=0)) * rows
        return _filled(need + 1e-9 * rows / rows.sum(), _FLOOR * self.size * rows / rows.sum(), rows, self.size)

    @lazy
    def strata(self) -> Array:
        """Of each cell. Neighbours whose chances are alike share one, but never across the threshold."""
        strata, count = np.zeros(self.bands.rows.shape, np.intp), 0
        for rows, wanted, own in zip(self.bands.rows, self._wanted, strata, strict=True):
            for side in np.split(np.arange(len(rows)), [] if self.bands.flagged is None else [self.bands.flagged]):
                if rows[side].any():
                    own[side] = count + _runs(rows[side], wanted[side], self.size)
                    count = own[side[-1]] + 1
        return strata

    def _by_stratum(self, terms: Array) -> Array:
        return np.bincount(self.strata.ravel(), terms.ravel())

    @lazy
    def rows(self) -> Array:
        """Of each stratum."""
        return self._by_stratum(self.bands.rows).astype(np.int64)

    @lazy
    def labels(self) -> Array:
        """Of each stratum. Two are the fewest that show a variance."""
        exact = _filled(self._by_stratum(self._wanted), np.minimum(self.rows, 2), self.rows, self.size)
        whole = np.floor(exact + 1e-9).astype(np.int64)
        whole[np.argsort(whole - exact, kind="stable")[: self.size - whole.sum()]] += 1
        return whole

    def _table(self, cut: int) -> CountTable:
        """What the labels should come to, with so many bands flagged."""
        chances = self._guesses[0]
        flagged = np.arange(len(chances)) < cut
        shares = [own * side for side in (flagged, ~flagged) for own in (chances, 1 - chances)]
        mass = np.array([self._by_stratum(self.bands.rows * share) for share in shares])
        weights = self.rows / self.labels
        maxima = UNIT_MAXIMA * np.array([[weights.max()], [0], [0], [weights.min()]])
        parts = CountTable({"cases": mass / weights, "weight": mass, "square": mass * weights}, maxima)
        return replace(parts.each(lambda cells: cells.sum(axis=1)), strata=parts)

    def forecast(self, scenario: Scenario) -> tuple[float, dict[str, Sequence[Estimate]]]:
        """The share that will be flagged, and each metric's likely interval there: by this draw, and at random."""
        drawn = self._table(cut := self.likely_cut(self._guesses[0]))
        uniform = CountTable.of_cases(drawn["weight"] * self.size / self.rows.sum())
        both = [MatrixInference(table, scenario) for table in (drawn, uniform)]
        metrics = dict.fromkeys([*self.metrics, *_MAIN, specificity])
        return float(self._rows[:cut].sum() / self._rows.sum()), {
            metric.name: [inference.interval(metric) for inference in both] for metric in metrics
        }

    def likely_proof(self, scenario: Scenario) -> bool | None:
        """Whether a useful threshold should prove the goal's conditions. None without any that can be forecast."""
        conditions = [own for own in (self.goal.conditions if self.goal else ()) if own.metric in self.metrics]
        if not conditions:
            return None
        flagged = self._rows.cumsum()
        useful = np.flatnonzero(flagged[:-1] <= _MOST_FLAGGED * flagged[self.likely_cut(self._guesses[0]) - 1]) + 1
        each = (MatrixInference(self._table(int(cut)), scenario) for cut in useful)
        return any(
            all(margin(own, at.bound(own.metric, scenario.alpha, -own.sign, proof=True)) >= 0 for own in conditions)
            for at in each
        )


def _value(metric: Metric, cells: Array) -> Array:
    return Scenario().value(metric, CountTable.of_cases(cells))


def _filled(shape: Array, least: Array, most: Array, total: int) -> Array:
    """In proportion to `shape` wherever that lies between the limits, and adding up to `total`."""
    low, high = -60.0, 120.0
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(2**middle * shape, least, most).sum() < total else (low, middle)
    return np.clip(2**high * shape, least, most)


def _runs(rows: Array, wanted: Array, size: int) -> Array:
    """Numbers bands in order, starting anew where the chance has changed or a sixth of the labels is reached."""
    runs, fewest = np.zeros(len(rows), np.intp), max(10, size / 50)
    start = int(np.flatnonzero(rows)[0])
    for band in np.flatnonzero(rows)[1:]:
        held = wanted[start:band].sum()
        change = wanted[band] / rows[band] / (held / rows[start:band].sum())
        if min(held, wanted[band:].sum()) >= fewest and (not 0.7 < change < 1.4 or held >= size / 6):
            runs[band:] += 1
            start = band
    return runs
