"""Design effects of many classes."""

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.inference.design import ENOUGH_CLUSTERS, ENOUGH_ERRORS
from cutline.inference.design import INDEPENDENT as INDEPENDENT
from cutline.inference.design import DesignEffect as DesignEffect
from cutline.inference.distributions import t_score, z_score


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
