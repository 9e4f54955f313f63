"""How much picking a threshold on the sample flatters it, found by picking again in bootstrap replicates."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio, steady
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.model_scores import ModelScores, flagged_rows
from cutline.counts.search import WORST
from cutline.counts.table import MEASURES, CountTable
from cutline.decisions.choosing import Chooser, Pick
from cutline.decisions.gate import margin
from cutline.decisions.goals import Goal
from cutline.inference import bootstrap
from cutline.inference.design import Design
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, fpr, sensitivity


class SelectionBootstrap:
    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.scenario, self.goal = chooser, chooser.scenario, chooser.goal

    @lazy
    def grid(self) -> Grid:
        """The coarse blocks, made finer around the pick."""
        return finer_around(self.chooser.scored.blocks, [self.chooser.pick])

    def picks(self, replicates: CountTable) -> Array:
        """The point that the goal picks in each replicate.

        Proving anew would be slow, so each condition is held to the sample value that it took to prove it.
        """
        margins = [np.zeros(replicates["cases"].shape[1:])] if not self.goal.conditions else []
        for proof in self.chooser.proofs:
            condition, at_pick = proof.condition, self.chooser.table
            level = proof.level_at(float(at_pick.flagged_cases))
            with np.errstate(invalid="ignore"):
                value = margin(condition, self.scenario.value(condition.metric, at_pick))
                room = np.nan_to_num(value - max(float(proof.margins(at_pick, level)), 0), posinf=0)
                margins.append(margin(condition, self.scenario.value(condition.metric, replicates)) - room)
        closeness = np.fmax(np.min(margins, axis=0), WORST)
        closeness[:, 0] = closeness[:, 0] if self.chooser.search.may_flag_nothing else -np.inf
        if self.goal.objective is None:
            return _first_best(closeness)
        allowed = closeness >= np.minimum(closeness.max(axis=1, keepdims=True), 0) - 1e-12
        return _first_best(np.where(allowed, np.fmax(self.chooser.objective(replicates), WORST), -np.inf))

    def expected_table(self) -> CountTable:
        """The matrix to expect on new data. It serves for values only, and is never better at the objective."""
        point = self.chooser.pick.point_in(self.grid)
        replicates = redrawn_for(self.goal, self.chooser.scored, self.scenario, self.grid, [point])
        optimism = optimism_of(self.grid.table, replicates, self.picks(replicates), point)
        seen, optimism = self.chooser.table, within_intervals(optimism, self.chooser.inference)
        if self.goal.objective is not None:
            for own in (np.array([1, 0, 1, 0]), np.array([0, 1, 0, 1])):
                # An objective that gains from one class's correction shows noise, not optimism.
                if self.chooser.objective(corrected(seen, optimism * own)) > self.chooser.objective(seen):
                    optimism = optimism * (1 - own)
        return corrected(seen, optimism)


def finer_around(blocks: Grid, picks: Sequence[Pick]) -> Grid:
    grid = blocks.including(np.concatenate([scores for pick in picks for scores in (pick.cut, pick.below)]))
    distances = np.abs(np.arange(len(grid) - 1) - np.array([[pick.point_in(grid)] for pick in picks]))
    return grid.refined(np.flatnonzero(grid.splittable & (distances.min(axis=0) <= 4)), 4)


def redrawn_for(goal: Goal, scored: ModelScores, scenario: Scenario, grid: Grid, points: Sequence[int]) -> CountTable:
    """Replicates along the grid, in which the goal has picked those `points`."""
    amounts = ["loss", "gain"] if scenario.costs_vary and expected_cost in goal.metrics else []
    amounts = amounts or ["value"] * any(metric.valued for metric in goal.metrics)
    effect = max(_effect_around(point, grid, scored) for point in points)
    return bootstrap.redrawn(grid.table, scenario.random(), np.full(2, effect), amounts)


def _effect_around(point: int, grid: Grid, scored: ModelScores) -> float:
    """The design effect of the rows that rival picks differ on. Clusters that shift a whole curve add no luck."""
    if (rows := scored.clustered_rows) is None:
        return 1.0
    # Rivals lie within about a standard error of the rarer class's rate.
    flagged = grid.table["cases"][np.argmin(scored.ranking.total("cases"))]
    near = np.flatnonzero(np.abs(flagged - flagged[point]) <= math.sqrt(flagged[-1]) / 2)
    fewest, most = (flagged_rows(rows, scored.model, grid.scores[:end][-1:]) for end in near[[0, -1]])
    if not (between := most & ~fewest).any():
        return 1.0
    # Around that threshold, what the positives gain the negatives lose.
    design, classes = Design.of(rows), (between & rows.positive, between & ~rows.positive)
    gain, loss = (ratio(own, steady(np.sum, design.weight * own), 0) for own in classes)
    return max(float(design.effect(gain - loss).measured[0]), 1.0)


def optimism_of(sweep: CountTable, replicates: CountTable, picks: Array, own_pick: int) -> Array:
    """Of each of `_shares`, from the point that each replicate picks."""

    def luck(points: Array) -> Array:
        drawn = replicates.each(lambda cells: cells[:, np.arange(len(points)), points])
        return (_shares(drawn) - _shares(sweep.take(points))).reshape(-1, len(points))

    # Luck at a fixed threshold averages to 0, so taking it away removes only the noise of the draws.
    cells = zip(luck(picks), luck(np.full_like(picks, own_pick)), strict=True)
    return np.reshape([bootstrap.optimism(*pair) for pair in cells], (len(MEASURES), 4))


def within_intervals(optimism: Array, at_pick: MatrixInference) -> Array:
    """Replicates may pick where rows are far heavier, as below an audit's alerts. That luck is not the pick's."""
    factors = []
    for rate, luck in zip((sensitivity, fpr), optimism[0], strict=False):
        own = at_pick.interval(rate)
        room = own.value - own.low if luck > 0 else own.high - own.value
        factors.append(room / abs(luck) if room < abs(luck) else 1.0)
    return optimism * np.tile(factors, 2)


def less_optimism(metric: Metric, seen: Estimate, value: float) -> Estimate:
    """The interval keeps the sample's own, and stretches to the side where the `value` to expect lies."""
    if metric.range != (0, math.inf):
        moved = [end + value - seen.value for end in (seen.low, seen.high)]
    else:
        # The error of a ratio is a factor.
        moved = [end * value / seen.value for end in (seen.low, seen.high) if 0 < seen.value < math.inf]
    ends = np.clip([seen.low, seen.high, value, *moved], *metric.range).tolist()
    return replace(seen, value=value, low=min(ends), high=max(ends), method=f"{seen.method}, less optimism")


def _class_weights(table: CountTable) -> Array:
    """Of the class that each cell belongs to."""
    return np.concatenate([table.by_class("weight")] * 2)


def _shares(table: CountTable) -> Array:
    """Each measure of each cell, for one unit of its class's weight."""
    return ratio(np.array([table[name] for name in MEASURES]), _class_weights(table))


def corrected(table: CountTable, optimism: Array) -> CountTable:
    shares = np.nan_to_num(_shares(table))
    # A cell shrinks by a factor, so that one which was seen is never emptied.
    factors = ratio(shares, shares + np.maximum(optimism, 0), 1)
    cells = np.array([table[name] for name in MEASURES]) * factors - np.minimum(optimism, 0) * _class_weights(table)
    moved = CountTable(table.sums | dict(zip(MEASURES, cells, strict=True)), table.maxima)
    weights = moved["weight"] * ratio(_class_weights(table), _class_weights(moved), 0)
    return replace(moved, sums=moved.sums | {"weight": weights})


def _first_best(values: Array) -> Array:
    """In each row. Rounding must not decide a tie."""
    top = values.max(axis=1, keepdims=True)
    return (values >= top - 1e-12 * np.where(np.abs(top) < 1e300, np.abs(top), 0)).argmax(axis=1)
