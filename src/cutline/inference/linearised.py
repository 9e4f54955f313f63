"""An estimate as a linear function of some sums over the rows, which tells how two estimates vary together."""

import math
from functools import partial
from itertools import product
from typing import TypeAlias

import numpy as np

from cutline.basics.arrays import Array, Value, ratio, steady_sum
from cutline.counts.table import COST_SUMS, MEASURES, CountTable
from cutline.inference.design import Design
from cutline.inference.rates import slopes
from cutline.inference.scenario import Scenario
from cutline.inputs.rows import Rows, Sums
from cutline.metrics.record import Metric

# By the name of a sum: how the estimate moves with it, for each cell or for each row.
Slopes: TypeAlias = dict[str, Value]


def cell_slopes(metric: Metric, table: CountTable, scenario: Scenario) -> Slopes:
    def formula(name: str, cells: Array) -> Array:
        others = table.each(lambda own: np.broadcast_to(own[:, None], cells.shape))
        return scenario.value(metric, CountTable(others.sums | {name: cells}, table.maxima))

    names = [name for name in MEASURES if name == "weight" or name in table.sums]
    return {name: slopes(partial(formula, name), table[name]) for name in names}


def less(first: Slopes, second: Slopes, times: float = 1) -> Slopes:
    return {name: first.get(name, 0.0) - times * second.get(name, 0.0) for name in first | second}


def row_slopes(of_cells: Slopes, rows: Rows, flagged: Array) -> Slopes:
    cell = 2 * ~flagged + ~rows.positive
    found: Slopes = {}
    for name, own in of_cells.items():
        if name in COST_SUMS:
            found |= {f"flagged_{name}": own[cell] * flagged, f"passed_{name}": own[cell] * ~flagged}
        else:
            found[name] = own[cell]
    return found


def correlation(first: Slopes, second: Slopes, entries: Rows | CountTable) -> float:
    """0 where either estimate does not vary."""
    if isinstance(entries, Rows):
        design = Design.of(entries)
    else:
        design = Design(entries["cases"], entries["weight"], entries["square"])
    sums = entries.sums | {"cases": design.cases, "weight": design.weight, "cases2": design.cases}
    sums["weight2"] = design.square
    own, other = (_variance(slopes, sums, design) for slopes in (first, second))
    if not 0 < own * other < math.inf:
        return 0.0
    scale = math.sqrt(own / other)
    return max(1 - _variance(less(first, second, scale), sums, design) / (2 * own), -1.0)


def _variance(slopes: Slopes, sums: Sums, design: Design) -> float:
    names, weight = [name for name in slopes if name in sums], sums["weight"]
    influence = ratio(sum(slopes[name] * sums[name] for name in names), weight, 0)
    if design.cluster is not None:
        return design.variance(influence).value

    def products(a: str, b: str) -> Array:
        """Summed over an entry's rows. Two amounts are taken as unrelated within an entry."""
        if a == b:
            return sums[f"{a}2"]
        if "cases" in (a, b):
            return sums[b if a == "cases" else a]
        return ratio(sums[a], weight, 0) * ratio(sums[b], weight, 0) * sums["weight2"]

    squares: Value = sum(slopes[a] * slopes[b] * products(a, b) for a, b in product(names, names))
    independent = float(steady_sum(squares))
    if design.stratum is None:
        return max(independent, 0.0)
    return max(independent, 0.0) * float(design.effect(influence, independent=independent).measured[0])
