"""What follows from a chosen threshold: its values on new data, the room around it, and its lead over another."""

import math

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.sample import Sample
from cutline.counts.table import COST_SUMS, MEASURES, CountTable, end_to_end, trivial_rules
from cutline.decisions.choosing import Chooser
from cutline.decisions.cost_curves import Leeway, leeway
from cutline.decisions.equivalence import Equivalence
from cutline.decisions.optimism import SelectionBootstrap, less_optimism
from cutline.inference import bootstrap
from cutline.inference.differences import Difference
from cutline.inference.distributions import t_score
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost


class Selection:
    def __init__(self, chooser: Chooser) -> None:
        self.chooser, self.bootstrap = chooser, SelectionBootstrap(chooser)

    @lazy
    def expected_table(self) -> CountTable:
        return self.chooser.table if self.chooser.trivial_rule else self.bootstrap.expected_table()

    def expected_value(self, metric: Metric) -> float:
        """On new data. All metrics come from one matrix, so they agree with each other."""
        low, high = metric.range
        return float(np.clip(self.chooser.scenario.value(metric, self.expected_table), low, high))

    def expected(self, metric: Metric) -> Estimate:
        if self.chooser.status == "failed":
            return Estimate.undefined("no threshold meets the goal", self.chooser.scenario.confidence_level)
        seen = self.chooser.inference.interval(metric)
        if seen.reason is not None or self.chooser.trivial_rule or self.chooser.inference.rests_on_guesses(metric):
            return seen
        return less_optimism(metric, seen, self.expected_value(metric))

    @lazy
    def about_as_good(self) -> tuple[float, float] | None:
        """Every threshold from the first to the second keeps the conditions, and gives up little of the objective."""
        return Equivalence(self.chooser).thresholds() if self.chooser.status == "met" else None

    @lazy
    def leeway(self) -> Leeway | None:
        """After a cost goal: how far the cost ratio or the prevalence can be off before this is the wrong threshold."""
        chooser, ranking = self.chooser, self.chooser.scored.ranking
        if chooser.goal.objective is not expected_cost or chooser.goal.sign > 0 or chooser.status != "met":
            return None
        tables = [chooser.table.each(lambda cells: cells[:, None]), self.bootstrap.grid.table, hull(ranking)[1]]
        trivial = trivial_rules(ranking.totals, ranking.maxima)
        return leeway(end_to_end(tables), chooser.proofs, *trivial, chooser.scenario)


class SelectedDifference(Difference):
    """Between two models at their own chosen thresholds: a paired bootstrap in which both choose again.

    Its bounds lie around the difference to expect on new data, as a model with more thresholds is flattered more.
    They are never nearer to it than those at fixed thresholds, which alone know about errors not yet seen,
    and they always hold the sample's own `value`.
    """

    method = "paired bootstrap, choosing again"

    def __init__(self, metric: Metric, sample: Sample, both: tuple[Selection, Selection], fixed: Difference) -> None:
        self.value, self.span, self._fixed = fixed.value, metric.span, fixed
        self._is_objective = metric is both[0].chooser.goal.objective
        expected = both[0].expected_value(metric) - both[1].expected_value(metric)
        self._centre = expected if math.isfinite(expected) else fixed.value
        effect = np.maximum(both[0].chooser.effect, both[1].chooser.effect)
        differences = _replicated_differences(metric, sample, [one.bootstrap for one in both], effect)
        # Around the sample's value: where one case decides a threshold, the replicates all stray to one side.
        self._error = math.sqrt(np.mean((differences - self.value) ** 2)) if len(differences) > 20 else math.inf
        self._freedom = float((both[0].chooser.table.kish_sizes / effect).min()) - 1

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        at_fixed = side * (self._fixed.bound(alpha, side, proof) - self.value)
        reach = max(at_fixed, float(t_score(alpha, self._freedom)) * self._error)
        # Only the objective is sure to be flattered, so any other metric keeps its bound at fixed thresholds too.
        kept = 0.0 if self._is_objective else at_fixed
        return self.clipped(side * max(side * self._centre + reach, side * self.value + kept))


def _replicated_differences(metric: Metric, sample: Sample, both: list[SelectionBootstrap], effect: Array) -> Array:
    """Those that are finite."""
    scenario = both[0].scenario
    joint = sample.joint({one.chooser.scored.model: one.grid.scores[::-1] for one in both})
    mass, square = (joint.sums.get(name, joint.sums["cases"]) for name in ("weight", "square"))
    times = bootstrap.multipliers(mass * ratio(mass, square, 0) / np.where(joint.positive, *effect), scenario.random())
    values = []
    for one in both:
        cuts = one.grid.scores[::-1]
        gap = len(cuts) - 1 - cuts.searchsorted(joint.scores[one.chooser.scored.model])
        replicates = _sweeps(joint.sums, (~joint.positive) * len(cuts) + gap, times, one.grid)
        values.append(scenario.value(metric, replicates)[np.arange(len(times)), one.picks(replicates)])
    with np.errstate(invalid="ignore"):
        differences = values[0] - values[1]
    return differences[np.isfinite(differences)]


def _sweeps(sums: dict[str, Array], block: Array, times: Array, grid: Grid) -> CountTable:
    """The counts along `grid` in each replicate, from pooled rows that lie in `block` and are drawn `times`."""
    gaps, replicates = len(grid.scores), len(times)
    slots = (np.arange(replicates)[:, None] * 2 * gaps + block).ravel()

    def drawn(name: str) -> Array:
        totals = np.bincount(slots, (times * sums.get(name, 0.0)).ravel(), replicates * 2 * gaps)
        return totals.reshape(replicates, 2, gaps).swapaxes(0, 1)

    cells = {}
    for name in grid.table.sums.keys() & {"cases", *MEASURES}:
        if_flagged = drawn(f"flagged_{name}" if name in COST_SUMS else name)
        cells[name] = bootstrap.accumulated(if_flagged, drawn(f"passed_{name}") if name in COST_SUMS else if_flagged)
    return CountTable(cells, grid.table.maxima)
