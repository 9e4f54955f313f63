"""A few hundred of a model's thresholds, each real and with exact counts: few enough to draw, at any size."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.model_scores import ModelScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable, end_to_end, side_by_side
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.results import curves
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation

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

    def __init__(self, model: Evaluation | Confusion, threshold: float | None, also: Sequence[float] = ()) -> None:
        self.model, self.scenario = model, model._setting
        if isinstance(model, Confusion):
            stops = [model._baseline.nothing, model._evidence.table, model._baseline.everything]
            self.counts = end_to_end([_as_stop(tally) for tally in stops])
            self.thresholds, self.marked = [None, model.threshold, None], 1
            return
        thresholds, self.counts = _thinned(model._scores.scored)
        self.thresholds = list(thresholds)
        for other in also:
            self._insert(model, other)
        self.marked = None if threshold is None else self._insert(model, threshold)

    def _insert(self, model: Evaluation, threshold: float) -> int:
        """Its stop, which takes the place of one with the same counts."""
        tally = _as_stop(model.at(threshold)._evidence.table)
        flagged = self.counts.flagged_cases
        stop = int(flagged.searchsorted(tally.flagged_cases[0]))
        rest = stop + int(flagged[stop] == tally.flagged_cases[0])
        self.counts = end_to_end([self.counts.take(slice(stop)), tally, self.counts.take(slice(rest, None))])
        self.thresholds[stop:rest] = [threshold]
        return stop

    @property
    def scored(self) -> bool:
        return isinstance(self.model, Evaluation)

    @property
    def both_classes(self) -> bool:
        return bool(self.model._baseline.nothing.by_class("cases").all())

    @cached_property
    def matrix(self) -> Confusion:
        """At the marked stop, or else at the middle one."""
        if isinstance(self.model, Confusion):
            return self.model
        threshold = self.thresholds[len(self.thresholds) // 2 if self.marked is None else self.marked]
        assert threshold is not None
        return self.model.at(threshold)

    def limits(self, metric: Metric, setting: Scenario) -> tuple[Array, Array]:
        """At every stop. Clusters are allowed for as they are at `matrix`."""
        effect = self.matrix._evidence.under(setting).effect(metric)
        evidence = MatrixInference(self.counts, setting, {metric: effect})
        return evidence.bound(metric, setting.alpha / 2, LOW), evidence.bound(metric, setting.alpha / 2, HIGH)

    def table(self, *metrics: str, intervals: bool = False) -> pl.DataFrame:
        """As `Evaluation.curve`, with a row for each stop."""
        named = {name: lookup(name) for name in metrics}
        table = curves.frame(_column(self.thresholds), self.counts, self.scenario, named)
        for name, metric in named.items() if intervals else ():
            low, high = self.limits(metric, self.scenario)
            table = table.with_columns(pl.Series(f"{name}_low", low), pl.Series(f"{name}_high", high))
        return table.with_columns(marked=pl.int_range(pl.len()).eq_missing(self.marked))


def _as_stop(tally: CountTable) -> CountTable:
    return CountTable(side_by_side([tally]).sums, tally.maxima)


def _column(thresholds: list[float | None]) -> pl.Series:
    if all(threshold is None or float(threshold) == threshold for threshold in thresholds):
        return pl.Series(
            [None if threshold is None else float(threshold) for threshold in thresholds], dtype=pl.Float64
        )
    # Integers that a float would round stay integers, and so cannot stand beside an infinity.
    whole: list[Any] = [threshold if isinstance(threshold, int) else None for threshold in thresholds]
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
