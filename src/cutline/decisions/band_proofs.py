"""The bands for which a condition is proven, although every pair of thresholds was looked at."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.search import Look, Search
from cutline.counts.table import CountTable
from cutline.decisions.gate import margin
from cutline.decisions.goals import Condition
from cutline.decisions.proofs import Judge, Proof, prove, simultaneous_level
from cutline.inference.design import DesignEffect
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.threshold import flag_rate, fnr, pass_rate, specificity


def prove_at_end(condition: Condition, judge: Judge, alpha: float | None, search: Search) -> Proof:
    """As for one threshold. What moves one way is proven up to its furthest proof, which spares further bounds."""
    proof = prove(condition, judge, alpha, search)
    if alpha is None or not condition.metric.monotone:
        return proof
    falls = condition.metric in (specificity, fnr, pass_rate)
    way = condition.sign if falls else -condition.sign

    def furthest(look: Look) -> Array:
        return np.where(proof.holds(look), look(lambda table: way * table.flagged_cases), -np.inf)

    if (found := search.best(furthest)) is None:
        return replace(proof, stretches=[])
    return replace(proof, stretches=[(0, found[1], alpha) if way > 0 else (-found[1], math.inf, alpha)])


def joint_level(condition: Condition, alpha: float, grid: Grid, scenario: Scenario) -> float:
    """For a condition on the cost or the review rate, which depend on both thresholds."""
    nothing = grid.ranking.nothing_flagged
    rows = float(nothing["cases"].sum())
    if condition.metric.priced:
        return simultaneous_level(simultaneous_level(alpha, math.log(rows)), math.log(rows))
    share = max(condition.target, 1 / rows)
    # Any run of so many equal rows is as likely to be wide as any other, so the place of the band does not matter.
    # Weights, a stated prevalence and ties let a search find a band that is narrow by luck: a scan statistic.
    luck = 1.0
    if nothing.equally_weighted and scenario.prevalence is None:
        tied = float(np.median(grid.table.flagged_cases[1:] - grid.above.sum(axis=0)))
        luck = min((tied - 1) ** 2 / (share * rows), 1)
    return simultaneous_level(alpha, 2 * luck * (1 - share) / share)


def review_limit(
    condition: Condition, nothing: CountTable, scenario: Scenario, effect: DesignEffect, alpha: float, side: int
) -> float:
    """The sample's review rate whose bound on that `side` just meets the target, for a band of typical rows."""

    def keeps(shares: Array) -> Array:
        table = nothing.each(lambda cells: np.concatenate([cells[2:, None] * shares, cells[2:, None] * (1 - shares)]))
        bounds = MatrixInference(table, scenario, {flag_rate: effect}).bound(flag_rate, alpha, side, proof=True)
        return margin(condition, bounds) >= 0

    return _last_kept(keeps, *((0.0, 1.0) if condition.sign < 0 else (1.0, 0.0)))


def _last_kept(keeps: Callable[[Array], Array], safe: float, unsafe: float) -> float:
    for _ in range(6):
        tried = np.linspace(safe, unsafe, 17)
        kept = int(np.logical_and.accumulate(keeps(tried[1:])).sum())
        safe, unsafe = tried[kept], tried[min(kept + 1, 16)]
    return float(safe)
