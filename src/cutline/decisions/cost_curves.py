"""Which threshold is cheapest when the costs or the prevalence are unknown, or may be off."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.search import at_points
from cutline.counts.table import FN, FP, TN, TP, CountTable
from cutline.decisions.gate import margin
from cutline.decisions.proofs import Proof
from cutline.inference.scenario import Scenario

# How much dearer than the best a threshold may become before it counts as wrong.
TOLERANCE = 0.1
# A cost ratio or odds that may be off by this factor may be anything.
_FURTHEST = 1e15
_ENDS = {"from": slice(None, -1), "to": slice(1, None)}


def error_costs(scenario: Scenario, nothing: CountTable, everything: CountTable) -> tuple[float, float]:
    """What a miss, and a false alarm, costs on average over the right decision. Both are 1 without costs."""
    if scenario.costs is None:
        return 1.0, 1.0
    if not scenario.costs_vary:
        tp, fp, fn, tn = scenario.costs.cells
        return fn - tp, fp - tn
    passed, flagged = (ratio(table["loss"] - table["gain"], table["weight"]) for table in (nothing, everything))
    return float(passed[FN] - flagged[TP]), float(flagged[FP] - passed[TN])


def cost_ranges(fpr: Array, tpr: Array, prevalence: float, cost_ratio: float) -> dict[str, Array]:
    """For the corners of a hull, where each is cheapest (Drummond and Holte).

    The probability cost is the share of all that is at stake which lies with the positives. It is restated as
    the ratio of a miss's cost to a false alarm's at `prevalence`, and as the prevalence at `cost_ratio`.
    """
    run, rise = np.diff(fpr), np.diff(tpr)
    switches = np.concatenate([[0.0], ratio(run, run + rise), [1.0]])
    odds = ratio(switches, 1 - switches, np.inf)
    scales = {
        "probability_cost": switches,
        "cost_ratio": odds * (1 - prevalence) / prevalence,
        "prevalence": ratio(switches, switches + (1 - switches) * cost_ratio) if cost_ratio > 0 else switches * np.nan,
    }
    ranges = {f"{name}_{end}": edges[part] for name, edges in scales.items() for end, part in _ENDS.items()}
    for end, part in _ENDS.items():
        ranges[f"normalized_cost_{end}"] = (1 - tpr) * switches[part] + fpr * (1 - switches[part])
    return ranges


def net_benefit(tp_share: Value, fp_share: Value, risk: Value) -> Value:
    """True positives for each case, less the false ones at the exchange rate that acting at `risk` implies."""
    return tp_share - fp_share * risk / (1 - risk)


@dataclass(frozen=True)
class Leeway:
    """The cost ratios and the prevalences at which a threshold keeps its conditions, within 10% of the least cost."""

    cost_ratio: tuple[float, float]
    prevalence: tuple[float, float]
    # The cost of a miss over that of a false alarm, as stated.
    stated_ratio: float


def leeway(
    thresholds: CountTable, proofs: Sequence[Proof], nothing: CountTable, everything: CountTable, scenario: Scenario
) -> Leeway | None:
    """Of the first of `thresholds`, against those of the others that keep the conditions too.

    It is on avoidable costs, since a part that no decision changes would hide any mistake. None if an error costs
    nothing, or if the threshold is too dear already.
    """
    miss, alarm = error_costs(scenario, nothing, everything)
    mass = nothing.by_class("weight")
    if not (miss > 0 and alarm > 0 and mass.all()):
        return None
    spent, all_caught, none_flagged = (scenario.counts(table).spent for table in (thresholds, everything, nothing))
    assert spent is not None and all_caught is not None and none_flagged is not None
    misses, alarms = spent[0] - all_caught[0], spent[1] - none_flagged[1]
    conditions = [_keeping(proof, thresholds, scenario) for proof in proofs]

    def acceptable(dearer: float, commoner: float) -> bool:
        """With the cost of a miss, and the odds of a positive, multiplied by these."""
        allowed = np.logical_and.reduce([np.ones(len(misses), bool), *(keeps(commoner) for keeps in conditions)])
        costs = dearer * commoner * misses + alarms
        return bool(allowed[0] and costs[0] <= (1 + TOLERANCE) * costs[allowed].min() + 1e-12 * abs(costs[0]))

    if not acceptable(1, 1):
        return None
    cheapest, dearest = _factors(lambda factor: acceptable(factor, 1))
    prevalence = scenario.prevalence or float(mass[0] / mass.sum())
    odds = prevalence / (1 - prevalence)
    least, most = (1 - 1 / (1 + odds * factor) for factor in _factors(lambda factor: acceptable(1, factor)))
    return Leeway((cheapest * miss / alarm, dearest * miss / alarm), (least, most), miss / alarm)


def _keeping(proof: Proof, thresholds: CountTable, scenario: Scenario) -> Callable[[float], Array]:
    """Which thresholds keep a condition once the odds of a positive are multiplied. The first is known to keep it now.

    A proof's bound is taken to move as far as the value does.
    """
    condition, holds = proof.condition, proof.holds(at_points(thresholds))
    holds[0] = True
    if not condition.metric.moves_with_prevalence:
        return lambda _: holds
    counts = scenario.counts(thresholds)
    margins = proof.margins(thresholds, proof.level_at(thresholds.flagged_cases[0]))
    spare = np.where(holds, np.fmax(margins, 0), np.minimum(margins, -1e-9))

    @cache
    def margin_at(factor: float) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return margin(condition, condition.metric.formula(counts.scaled(factor, 1)))

    return lambda factor: spare + (margin_at(factor) - margin_at(1)) >= 0


def _factors(acceptable: Callable[[float], bool]) -> tuple[float, float]:
    """The least and the greatest that are acceptable, as 1 is."""
    ends = []
    for bad, unlimited in ((1 / _FURTHEST, 0.0), (_FURTHEST, math.inf)):
        good = 1.0
        for _ in range(32):
            middle = math.sqrt(good * bad)
            good, bad = (middle, bad) if acceptable(middle) else (good, middle)
        ends.append(unlimited if bad in (1 / _FURTHEST, _FURTHEST) else good)
    return ends[0], ends[1]
