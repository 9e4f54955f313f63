"""Design effects: how many rows of a cluster are worth one independent row."""

from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import FN, FP, CountTable
from cutline.inference.amounts import cost_variance
from cutline.inference.distributions import t_score, z_score
from cutline.inference.rates import slopes
from cutline.inference.scenario import Scenario
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric

# An estimated design effect needs this many clusters, and this many that hold an error.
ENOUGH_CLUSTERS, ENOUGH_ERRORS = 30, 10


class DesignEffect(NamedTuple):
    """By how much clustering inflates the variance that each class brings."""

    factors: Array
    # Whether the clusters were too few to tell, so that each counts as one case.
    cautious: bool = False


INDEPENDENT = DesignEffect(np.ones(2))


def as_one_case(mass: Array, square: float) -> float:
    """The design effect if the rows of each cluster, which weigh `mass` together, always went the same way."""
    return max(1.0, float(ratio((mass**2).sum(), square, 1)))


def measured(clustered: float, independent: float, clusters: Value) -> float:
    """The ratio of the variances, enlarged as a t quantile would be, since it is itself an estimate."""
    inflation = float(t_score(0.025, clusters - 1) / z_score(0.025)) ** 2
    return max(1.0, inflation * clustered / independent) if 0 < independent < np.inf else np.inf


def measured_from(influences: Array, independent: float, clusters: Value) -> float:
    """From each cluster's pull on an estimate. Where a few make most of the variance, they count as few."""
    if len(influences) < 2 or not np.isfinite(influences).all():
        return np.inf
    squares = (influences - influences.mean()) ** 2
    unevenness = float((ratio(squares, squares.sum(), 0) ** 2).sum()) - 1 / len(influences)
    # Satterthwaite's degrees of freedom.
    effective = min(clusters, 1 + 2 / max(unevenness, 1e-12))
    return measured(float(squares.sum()) * len(influences) / (len(influences) - 1), independent, effective)


def too_few(mass: Array, errors: Array) -> bool:
    return bool(np.count_nonzero(mass) < ENOUGH_CLUSTERS or np.count_nonzero(errors) < ENOUGH_ERRORS)


def design_effect(metric: Metric, table: CountTable, scenario: Scenario, pooled: bool) -> DesignEffect:
    """`pooled` says that the metric is taken as one proportion of rows of both classes."""
    if table.clusters is None:
        return INDEPENDENT
    cells, squares = table.clusters["weight"], table["square"]
    if pooled or metric.among in ("positives", "negatives"):
        assert metric.among is not None
        mass = getattr(Counts(*cells), metric.among)
        with np.errstate(invalid="ignore"):
            shares = np.nan_to_num(metric.formula(Counts(*cells)))[mass > 0]
        sets = [(mass, getattr(Counts(*squares), metric.among), min(shares, 1 - shares, key=np.count_nonzero))] * 2
    else:
        sets = list(zip(table.clusters.by_class("weight"), table.by_class("square"), cells[[FN, FP]], strict=True))
    estimate = _jackknife_effect(
        metric, table, scenario, min(np.count_nonzero(mass) or len(mass) for mass, _, _ in sets)
    )
    thin = [too_few(mass, errors) or not np.isfinite(estimate) for mass, _, errors in sets]
    factors = [
        as_one_case(mass, square) if few else estimate for (mass, square, _), few in zip(sets, thin, strict=True)
    ]
    return DesignEffect(
        np.array(factors), any(few and factor > 1 + 1e-9 for few, factor in zip(thin, factors, strict=True))
    )


def _jackknife_effect(metric: Metric, table: CountTable, scenario: Scenario, clusters: Value) -> float:
    assert table.clusters is not None
    without = CountTable(
        {name: cells[:, None] - table.clusters[name] for name, cells in table.sums.items()}, table.maxima
    )
    with np.errstate(invalid="ignore"):
        values = scenario.value(metric, without)
        if metric.priced and scenario.costs_vary:
            independent = float(cost_variance(table, scenario))
        else:
            independent = float((slopes(metric, table, scenario) ** 2 * table["square"]).sum())
    return measured_from(values * (1 - 1 / len(values)), independent, clusters)
