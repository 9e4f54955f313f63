"""How much picking a threshold on the sample flatters it, found by picking again in bootstrap replicates."""

from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.table import CountTable
from cutline.decisions.choosing import Chooser
from cutline.decisions.gate import margin
from cutline.decisions.search import WORST
from cutline.inference import bootstrap
from cutline.metrics.threshold import expected_cost, fpr, sensitivity

# The sums that a metric's value is made of.
_MEASURES = ("weight", "loss", "gain")


class SelectionBootstrap:
    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.scenario, self.goal = chooser, chooser.scenario, chooser.goal

    @lazy
    def grid(self) -> Grid:
        """The coarse blocks, made finer around the pick."""
        pick = self.chooser.pick
        grid = self.chooser.scored.blocks.including(np.concatenate([pick.cut, pick.below]))
        near = np.abs(np.arange(len(grid) - 1) - pick.point_in(grid)) <= 4
        return grid.refined(np.flatnonzero(grid.splittable & near), 4)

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
        seen, optimism = self.chooser.table, self._within_intervals(self._optimism())
        if self.goal.objective is not None:
            for own in (np.array([1, 0, 1, 0]), np.array([0, 1, 0, 1])):
                # An objective that gains from one class's correction shows noise, not optimism.
                if self.chooser.objective(_corrected(seen, optimism * own)) > self.chooser.objective(seen):
                    optimism = optimism * (1 - own)
        return _corrected(seen, optimism)

    def _within_intervals(self, optimism: Array) -> Array:
        """Replicates may pick where rows are far heavier, as below an audit's alerts. That luck is not the pick's."""
        factors = []
        for rate, luck in zip((sensitivity, fpr), optimism[0], strict=False):
            own = self.chooser.inference.interval(rate)
            room = own.value - own.low if luck > 0 else own.high - own.value
            factors.append(room / abs(luck) if room < abs(luck) else 1.0)
        return optimism * np.tile(factors, 2)

    def _optimism(self) -> Array:
        """Of each of `_shares`."""
        by_cost = self.scenario.costs_vary and expected_cost in self.goal.metrics
        effect = np.max([own.local for own in self.chooser.effects.values()], axis=0)
        replicates = bootstrap.redrawn(self.grid.table, self.scenario.random(), effect, by_cost)
        picks = self.picks(replicates)

        def luck(points: Array) -> Array:
            drawn = replicates.each(lambda cells: cells[:, np.arange(len(points)), points])
            return (_shares(drawn) - _shares(self.grid.table.take(points))).reshape(-1, len(points))

        # Luck at a fixed threshold averages to 0, so taking it away removes only the noise of the draws.
        fixed = np.full_like(picks, self.chooser.pick.point_in(self.grid))
        cells = zip(luck(picks), luck(fixed), strict=True)
        return np.reshape([bootstrap.optimism(*pair) for pair in cells], (len(_MEASURES), 4))


def _class_weights(table: CountTable) -> Array:
    """Of the class that each cell belongs to."""
    return np.concatenate([table.by_class("weight")] * 2)


def _shares(table: CountTable) -> Array:
    """Each measure of each cell, for one unit of its class's weight."""
    return ratio(np.array([table[name] for name in _MEASURES]), _class_weights(table))


def _corrected(table: CountTable, optimism: Array) -> CountTable:
    shares = np.nan_to_num(_shares(table))
    # A cell shrinks by a factor, so that one which was seen is never emptied.
    factors = ratio(shares, shares + np.maximum(optimism, 0), 1)
    cells = np.array([table[name] for name in _MEASURES]) * factors - np.minimum(optimism, 0) * _class_weights(table)
    moved = CountTable(table.sums | dict(zip(_MEASURES, cells, strict=True)), table.maxima)
    weights = moved["weight"] * ratio(_class_weights(table), _class_weights(moved), 0)
    return replace(moved, sums=moved.sums | {"weight": weights})


def _first_best(values: Array) -> Array:
    """In each row. Rounding must not decide a tie."""
    top = values.max(axis=1, keepdims=True)
    return (values >= top - 1e-12 * np.where(np.abs(top) < 1e300, np.abs(top), 0)).argmax(axis=1)
