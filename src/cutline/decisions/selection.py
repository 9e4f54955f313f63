"""What picking a threshold on the sample does to its value, found by picking again in bootstrap replicates."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.sample import Sample
from cutline.counts.table import COST_SUMS, CountTable, end_to_end, trivial_rules
from cutline.decisions.choosing import Chooser
from cutline.decisions.cost_curves import Leeway, leeway
from cutline.decisions.gate import margin
from cutline.decisions.search import WORST, at_points
from cutline.inference import bootstrap
from cutline.inference.differences import Difference
from cutline.inference.distributions import HIGH, LOW, t_score, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost


class Selection:
    """What follows from a choice: its values on new data, and how much room there is around it."""

    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.scenario, self.goal = chooser, chooser.scenario, chooser.goal
        self.effect = np.max([effect.factors for effect in chooser.effects.values()], axis=0)
        self.by_cost = self.scenario.costs_vary and expected_cost in self.goal.metrics

    @cached_property
    def grid(self) -> Grid:
        """The coarse blocks, made finer around the pick."""
        pick = self.chooser.pick
        grid = self.chooser.scored.blocks.including(np.concatenate([pick.cut, pick.below]))
        point = int(np.count_nonzero(grid.scores >= pick.cut[0])) if len(pick.cut) else 0
        return grid.refined(np.flatnonzero(grid.splittable & (np.abs(np.arange(len(grid) - 1) - point) <= 4)), 4)

    def picks(self, replicates: CountTable) -> Array:
        """The point that the goal picks in each replicate.

        Proving anew would be slow, so each condition is held to the sample value that it took to prove it.
        """
        margins = [np.zeros(replicates["cases"].shape[1:])] if not self.goal.conditions else []
        for proof in self.chooser.proofs:
            condition, at_pick = proof.condition, replace(self.chooser.table, clusters=None)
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

    @cached_property
    def _replicates(self) -> tuple[CountTable, Array]:
        replicates = bootstrap.redrawn(self.grid.table, self.scenario.random(), self.effect, self.by_cost)
        picks = self.picks(replicates)
        return at_picks(replicates, picks), picks

    def optimism(self, metric: Metric) -> float:
        picked, picks = self._replicates
        return bootstrap.optimism(
            self.scenario.value(metric, picked), self.scenario.value(metric, self.grid.table)[picks]
        )

    def expected(self, metric: Metric) -> Estimate:
        """On new data. The interval keeps the sample's own, and stretches to the side that optimism points to."""
        if self.chooser.status == "failed":
            return Estimate.undefined("no threshold meets the goal", self.scenario.confidence_level)
        seen = MatrixInference(self.chooser.table, self.scenario).interval(metric)
        if seen.reason is not None or math.isinf(seen.value):
            return seen
        shift = self.optimism(metric)
        if metric is self.goal.objective:
            shift = self.goal.sign * max(self.goal.sign * shift, 0.0)
        value, low, high = (
            min(max(end - shift, metric.range[0]), metric.range[1]) for end in (seen.value, seen.low, seen.high)
        )
        return replace(
            seen, value=value, low=min(low, seen.low), high=max(high, seen.high), method=f"{seen.method}, less optimism"
        )

    @cached_property
    def about_as_good(self) -> tuple[float, float] | None:
        """The lowest and highest threshold that meet the conditions, within a standard error of the best objective."""
        if self.chooser.status != "met":
            return None
        error = 0.0
        if self.goal.objective is not None:
            seen = MatrixInference(self.chooser.table, self.scenario).interval(self.goal.objective)
            error = abs((seen.low if self.goal.sign > 0 else seen.high) - seen.value) / z_score(self.scenario.alpha / 2)
        return self.chooser.about_as_good(error if error < math.inf else 0.0)

    @cached_property
    def leeway(self) -> Leeway | None:
        """After a cost goal: how far the cost ratio or the prevalence can be off before this costs 10% too much."""
        chooser, ranking = self.chooser, self.chooser.scored.ranking
        if self.goal.objective is not expected_cost or self.goal.sign > 0 or chooser.status != "met":
            return None
        rivals = end_to_end([chooser.search.grid.table, hull(ranking)[1]])
        rivals = rivals.take(chooser.allowed(at_points(rivals)))
        return leeway(chooser.table, rivals, *trivial_rules(ranking.totals, ranking.maxima), self.scenario)


def _first_best(values: Array) -> Array:
    """In each row. Rounding must not decide a tie."""
    top = values.max(axis=1, keepdims=True)
    return (values >= top - 1e-12 * np.where(np.abs(top) < 1e300, np.abs(top), 0)).argmax(axis=1)


def at_picks(replicates: CountTable, picks: Array) -> CountTable:
    return replicates.each(lambda cells: cells[:, np.arange(len(picks)), picks])


class SelectedDifference(Difference):
    """Between two models at their own chosen thresholds: a paired bootstrap in which both choose again.

    It is never narrower than the difference at fixed thresholds, which alone knows about errors not yet seen.
    """

    method = "paired bootstrap, choosing again"

    def __init__(self, metric: Metric, sample: Sample, both: tuple[Selection, Selection], fixed: Difference) -> None:
        self.value, self._fixed = fixed.value, fixed
        scenario = both[0].scenario
        cuts = {one.chooser.scored.model: one.grid.scores[::-1] for one in both}
        joint = sample.joint(cuts)
        mass, square = (joint.sums.get(name, joint.sums["cases"]) for name in ("weight", "square"))
        effect = np.maximum(both[0].effect, both[1].effect)
        times = bootstrap.multipliers(
            mass * ratio(mass, square, 0) / np.where(joint.positive, *effect), scenario.random()
        )
        values = []
        for one in both:
            gap = (
                len(one.grid.scores)
                - 1
                - cuts[one.chooser.scored.model].searchsorted(joint.scores[one.chooser.scored.model])
            )
            replicates = _sweeps(joint.sums, (~joint.positive) * len(one.grid.scores) + gap, times, one.grid)
            values.append(scenario.value(metric, at_picks(replicates, one.picks(replicates))))
        with np.errstate(invalid="ignore"):
            differences = values[0] - values[1]
        differences = differences[np.isfinite(differences)]
        self._error = float(np.sqrt(np.mean((differences - self.value) ** 2))) if len(differences) > 20 else math.inf
        self._freedom = float((both[0].chooser.table.kish_sizes / effect).min()) - 1

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        own = self.value + side * float(t_score(alpha, self._freedom)) * self._error
        return {LOW: min, HIGH: max}[side](own, self._fixed.bound(alpha, side, proof))

    def p_value(self) -> float:
        return max(super().p_value(), self._fixed.p_value())


def _sweeps(sums: dict[str, Array], block: Array, times: Array, grid: Grid) -> CountTable:
    """The tally along `grid` in each replicate, from pooled rows that lie in `block` and are drawn `times`."""
    gaps, replicates = len(grid.scores), len(times)
    slots = (np.arange(replicates)[:, None] * 2 * gaps + block).ravel()

    def drawn(name: str) -> Array:
        totals = np.bincount(slots, (times * sums.get(name, 0.0)).ravel(), replicates * 2 * gaps)
        return totals.reshape(replicates, 2, gaps).swapaxes(0, 1)

    cells = {}
    for name in grid.table.sums.keys() & {"cases", "weight", "loss", "gain"}:
        if_flagged = drawn(f"flagged_{name}" if name in COST_SUMS else name)
        cells[name] = bootstrap.accumulated(if_flagged, drawn(f"passed_{name}") if name in COST_SUMS else if_flagged)
    return CountTable(cells, grid.table.maxima)
