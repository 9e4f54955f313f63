"""Which threshold is cheapest when the costs or the prevalence are unknown, or may be off."""

from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import FN, FP, TN, TP, CountTable
from cutline.inference.scenario import Scenario

# How much dearer than the best a threshold may become before it counts as wrong.
TOLERANCE = 0.1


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


_ENDS = {"from": slice(None, -1), "to": slice(1, None)}


def net_benefit(tp_share: Value, fp_share: Value, risk: Value) -> Value:
    """True positives for each case, less the false ones at the exchange rate that acting at `risk` implies."""
    return tp_share - fp_share * risk / (1 - risk)


@dataclass(frozen=True)
class Leeway:
    """The cost ratios and the prevalences within which a threshold costs at most 10% more than the best."""

    cost_ratio: tuple[float, float]
    prevalence: tuple[float, float]
    # The cost of a miss over that of a false alarm, as stated.
    stated_ratio: float


def leeway(
    chosen: CountTable, rivals: CountTable, nothing: CountTable, everything: CountTable, scenario: Scenario
) -> Leeway | None:
    """On avoidable costs, since a part that no decision changes would hide any mistake.

    None if an error costs nothing, or if the threshold is too dear already.
    """
    miss, alarm = error_costs(scenario, nothing, everything)
    mass = nothing.by_class("weight")
    if not (miss > 0 and alarm > 0 and mass.all()):
        return None

    def avoidable(table: CountTable) -> tuple[Value, Value]:
        spent, all_caught, none_flagged = (scenario.counts(t).spent for t in (table, everything, nothing))
        assert spent is not None and all_caught is not None and none_flagged is not None
        return spent[0] - all_caught[0], spent[1] - none_flagged[1]

    # With the misses' part multiplied by m, each rival asks that slope * m <= room.
    (own_misses, own_alarms), (misses, alarms) = avoidable(chosen), avoidable(rivals)
    slope, room = own_misses - (1 + TOLERANCE) * misses, (1 + TOLERANCE) * alarms - own_alarms
    if (slope > room + 1e-9 * (own_misses + own_alarms)).any():
        return None
    bounds = ratio(room, slope)
    low = min(1.0, max(0.0, float(bounds[slope < 0].max(initial=0))))
    high = max(1.0, float(bounds[slope > 0].min(initial=np.inf)))
    prevalence = scenario.prevalence or float(mass[0] / mass.sum())
    odds = prevalence / (1 - prevalence)
    least, most = (1 - 1 / (1 + odds * factor) for factor in (low, high))
    return Leeway((low * miss / alarm, high * miss / alarm), (least, most), miss / alarm)
