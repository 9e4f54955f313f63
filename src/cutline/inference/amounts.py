"""Limits for a cost or a value that differs by row, where a few large amounts can carry most of the total."""

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import FN, TP, CountTable
from cutline.inference.design import allowing_for
from cutline.inference.distributions import fay_feuer
from cutline.inference.scenario import Scenario


def _multipliers(table: CountTable, scenario: Scenario) -> Array:
    with np.errstate(divide="ignore"):
        return np.array(scenario.multipliers(*table.by_class("weight")))


def _mean_cost(table: CountTable, scenario: Scenario) -> Value:
    """What each class's costs vary around. A stated prevalence leaves only the spread within the class."""
    spent, mass = table.by_class("loss") - table.by_class("gain"), table.by_class("weight")
    return ratio(spent, mass) if scenario.fixes_classes else ratio(spent.sum(axis=0), mass.sum(axis=0))


def cost_influence(table: CountTable, parts: CountTable, scenario: Scenario) -> Array:
    """For each cell of each of the table's `parts`, that of its rows on average."""
    mean, shares = (np.resize(own, (4, 1)) for own in (_mean_cost(table, scenario), _multipliers(table, scenario)))
    with np.errstate(invalid="ignore"):
        return shares * (ratio(parts["loss"] - parts["gain"], parts["weight"], 0) - mean)


def _unevenness(table: CountTable, terms: str, squares: str) -> Array:
    """The squared coefficient of variation in each cell."""
    return np.maximum(ratio(ratio(table[squares], table[terms], 0) * table["cases"], table[terms], 0) - 1, 0)


def _weight_of_largest(table: CountTable, kind: str, unseen: Array) -> Array:
    """Where weighted amounts vary less than the weights do, rows were drawn by amount, and a large one is light."""
    if not table.weighted:
        return unseen
    own = table.each(lambda cells: (cells * (table[kind] > 0)).reshape(2, 2, *cells.shape[1:]).sum(axis=0))
    # The thousandth keeps rounding from deciding, where neither varies.
    variation = (_unevenness(own, kind, kind + "2") + 1e-3) / (_unevenness(own, "weight", "square") + 1e-3)
    lighter = np.minimum(ratio(table.weight_range(unseen.ndim)[0], unseen, 1), 1) ** np.maximum(1 - variation, 0)
    return allowing_for(unseen, unseen * lighter, own["weight"] * ratio(own["weight"], own["square"], 0))


def cost_variance(table: CountTable, scenario: Scenario) -> Value:
    """Of the mean cost, for independent rows."""
    mean = _mean_cost(table, scenario)
    cross = (table["loss"] - table["gain"]) * ratio(table["square"], table["weight"], 0)
    if table.weighted:
        # By Cauchy and Schwarz. It binds where rows were drawn in proportion to their amounts.
        most = ratio(table["loss"] * table["weight"], table["cases"], 0)
        most *= 1 + np.sqrt(_unevenness(table, "loss", "loss2") * _unevenness(table, "weight", "square"))
        cross = np.minimum(cross, most)
    squares = table.by_class("loss2") + table.by_class("gain2")
    spread = squares - 2 * mean * (cross[:2] + cross[2:]) + mean**2 * table.by_class("square")
    return (_multipliers(table, scenario) ** 2 * np.maximum(spread, 0)).sum(axis=0)


def cost_limit(table: CountTable, scenario: Scenario, effect: Array, unseen: Array, alpha: float, side: int) -> Value:
    """Losses and gains each get a gamma limit, and their distances from the estimate are joined.

    For each class, `effect` is the factor on its variance and `unseen` the weight of one more of its largest amount.
    """
    with np.errstate(invalid="ignore"):
        shares = _multipliers(table, scenario)
        means = {kind: (shares * table.by_class(kind)).sum(axis=0) for kind in ("loss", "gain")}
        squares = {kind: shares**2 * table.by_class(kind + "2") for kind in means}
        # The sum of squares is the variance only where costs are rare, so it is scaled to the true one.
        scale = ratio(cost_variance(table, scenario), (squares["loss"] + squares["gain"]).sum(axis=0), 0)
        reach = 0.0
        for kind, towards in (("loss", side), ("gain", -side)):
            variance = scale * (squares[kind] * effect).sum(axis=0)
            largest = (shares * table.maximum(kind) * _weight_of_largest(table, kind, unseen)).max(axis=0)
            reach += (fay_feuer(means[kind], variance, largest, alpha, towards) - means[kind]) ** 2
        return means["loss"] - means["gain"] + side * np.sqrt(reach)


def value_influence(table: CountTable, parts: CountTable) -> tuple[Array, float]:
    """On the share of the value caught: as `cost_influence`, and the variance for independent rows."""
    caught, missed = table["value"][[TP, FN]]
    slopes = ratio(np.array([missed, 0, -caught, 0]), (caught + missed) ** 2, 0)
    return (slopes[:, None] * ratio(parts["value"], parts["weight"], 0)).ravel(), float(slopes**2 @ table["value2"])


def large_value(table: CountTable) -> Value:
    """That of one unseen positive: the value that gives the total its skew. Equal values give that very one."""
    cubes, squares, square, weight = (table.by_class(name)[0] for name in ("value3", "value2", "square", "weight"))
    return ratio(ratio(cubes, squares, 0), ratio(square, weight, 1))
