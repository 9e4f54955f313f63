"""Quantiles and tail areas. SciPy is imported on first use, since values alone do not need it."""

from statistics import NormalDist
from typing import Any

import numpy as np

from cutline.basics.arrays import Value, ratio

# The side of an estimate on which a limit lies.
LOW, HIGH = -1, 1


def special() -> Any:
    import scipy.special

    return scipy.special


def z_score(alpha: float) -> float:
    """The normal deviate that is exceeded with probability `alpha`."""
    return -NormalDist().inv_cdf(alpha)


def t_score(alpha: float, freedom: Value) -> Value:
    return -special().stdtrit(np.maximum(freedom, 1), alpha)


def normal_p(z: float) -> float:
    """Two-sided."""
    return float(2 * special().ndtr(-abs(z)))


def beta_quantile(a: Value, b: Value, probability: Value) -> Value:
    """With all the mass at 0 when `a` is 0, and at 1 when `b` is."""
    quantile = special().betaincinv(np.maximum(a, 1e-9), np.maximum(b, 1e-9), probability)
    return np.where(a < 1e-9, 0.0, np.where(b < 1e-9, 1.0, quantile))


def clopper_pearson(share: Value, size: Value, alpha: Value, side: int) -> Value:
    hits, others = share * size, (1 - share) * size
    if side == LOW:
        return beta_quantile(hits, others + 1, alpha)
    return beta_quantile(hits + 1, others, 1 - alpha)


def binomial_at_least(hits: Value, size: Value, rate: Value) -> Value:
    return np.where(hits < 1e-9, 1.0, special().betainc(np.maximum(hits, 1e-9), size - hits + 1, rate))


def wilson(share: float, spread: float, side: int) -> float:
    """The limit θ with (share - θ)² = spread·θ(1 - θ)."""
    reach = (spread * share * (1 - share) + spread**2 / 4) ** 0.5
    return min(1.0, max(0.0, (share + spread / 2 + side * reach) / (1 + spread)))


def fay_feuer(mean: Value, variance: Value, largest: Value, alpha: Value, side: int) -> Value:
    """The gamma limit for a sum of amounts from 0 up. The upper one allows for one more of the `largest`."""
    if side == HIGH:
        mean, variance = mean + largest, variance + largest**2
    scale = ratio(variance, mean, 0)
    shape = np.maximum(ratio(mean, scale, 1), 1e-9)
    return np.where(scale > 0, special().gammaincinv(shape, alpha if side == LOW else 1 - alpha) * scale, mean)
