"""A few hundred of a model's thresholds, each real and with exact counts: few enough to draw, at any size."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cutline.analysis import curves
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.model_scores import ModelScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable, end_to_end, side_by_side
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric

_POINTS = 128


class Sweep:
    """The stops run from flagging nothing to flagging everything, and include the hull's corners.

    A matrix without scores has three: itself, between those two.
    """

    # None where no threshold gives the stop's matrix.
    thresholds: list[float | None]
    counts: CountTable
    # The stop that the result is about, if there is one.
    marked: int | None

    def __init__(self, model: BinaryModel, also: Sequence[float] = ()) -> None:
        self.model, self.scenario = model, model.scenario
        if isinstance(model, ScoredModel):
            self.thresholds, self.counts = _thinned(model.scored)
            for other in also:
                self._insert(model.scored, other)
            self.marked = None if model.threshold is None else self._insert(model.scored, model.threshold)
        else:
            stops = [model.baseline.nothing, self.decided.table, model.baseline.everything]
            self.counts = end_to_end([_as_stop(stop) for stop in stops])
            self.thresholds, self.marked = [None, model.threshold, None], 1

    def _insert(self, scored: ModelScores, threshold: float) -> int:
        """Its stop, which takes the place of one with the same counts."""
        counts = _as_stop(scored.table(scored.scale.cut(threshold)))
        flagged = self.counts.flagged_cases
        stop = int(flagged.searchsorted(counts.flagged_cases[0]))
        rest = stop + int(flagged[stop] == counts.flagged_cases[0])
        self.counts = end_to_end([self.counts.take(slice(stop)), counts, self.counts.take(slice(rest, None))])
        self.thresholds[stop:rest] = [threshold]
        return stop

    @property
    def scored(self) -> bool:
        return isinstance(self.model, ScoredModel)

    @lazy
    def decided(self) -> DecidedModel:
        """At the marked stop, or else at the middle one."""
        decided = self.model.decided or self.model.at(self.thresholds[len(self.thresholds) // 2] or 0).decided
        assert decided is not None
        return decided

    def limits(self, metric: Metric) -> tuple[Array, Array]:
        """At every stop. Clusters are allowed for as they are at the marked one."""
        scenario, effect = self.scenario, self.decided.matrix.effect(metric)
        inference = MatrixInference(replace(self.counts, maxima=self.decided.table.maxima), scenario, {metric: effect})
        low, high = (np.array(inference.bound(metric, scenario.alpha / 2, side)) for side in (LOW, HIGH))
        for stop, trivial in self._trivial.items():
            exact = trivial.interval(metric)
            low[stop], high[stop] = exact.low, exact.high
        return low, high

    @lazy
    def _trivial(self) -> dict[int, BinaryModel]:
        """The stops that stand for flagging nothing or everything, whose rates are certain."""
        first = self.thresholds[0]
        stops = {} if first is None else {0: self.model.at(first)}
        stops |= {} if self.marked is None else {self.marked: self.model}
        return {stop: model for stop, model in stops.items() if model.rule is not None and model.rule.trivial}

    def table(self, *metrics: str, intervals: bool = False) -> pl.DataFrame:
        """As `Evaluation.curve`, with a row for each stop."""
        named = {name: lookup(name) for name in metrics}
        table = curves.frame(_column(self.thresholds), self.counts, self.scenario, named)
        for name, metric in named.items() if intervals else ():
            low, high = self.limits(metric)
            table = table.with_columns(pl.Series(f"{name}_low", low), pl.Series(f"{name}_high", high))
        return table.with_columns(marked=pl.int_range(pl.len()).eq_missing(self.marked))


def _as_stop(counts: CountTable) -> CountTable:
    return CountTable(side_by_side([counts]).sums, counts.maxima)


def _column(thresholds: list[float | None]) -> pl.Series:
    if all(threshold is None or float(threshold) == threshold for threshold in thresholds):
        return pl.Series(
            [None if threshold is None else float(threshold) for threshold in thresholds], dtype=pl.Float64
        )
    # Integers that a float would round stay integers, and so cannot stand beside an infinity.
    whole = [threshold if isinstance(threshold, int) else None for threshold in thresholds]
    return pl.Series(whole, dtype=pl.Int128)


def _thinned(scored: ModelScores) -> tuple[list[float | None], CountTable]:
    ranking, scale = scored.ranking, scored.scale
    grid = Grid.even(ranking, _POINTS)
    if all(ranking.total("cases")):
        grid = grid.including(hull(ranking)[0])
    cuts, lowest = grid.scores[:-1], ranking.lowest

    def next_lower(part: ScorePartition) -> Array:
        found = np.full_like(cuts, lowest)
        for side in part.sides:
            if len(side.scores):
                places = side.scores.searchsorted(cuts)
                found = np.where(places > 0, np.maximum(found, side.scores[places - 1]), found)
        return found

    # As for a chosen threshold, each is the shortest decimal that gives its matrix.
    shortest = map(scale.between, cuts, np.max(ranking.map(next_lower), axis=0))
    return [None if ranking.highest == math.inf else scale.beyond, *shortest, scale.typed(lowest)], grid.table
