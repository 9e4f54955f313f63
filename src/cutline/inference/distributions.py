"""Quantiles and tail areas. SciPy is imported on first use, since values alone do not need it."""

from statistics import NormalDist
from types import ModuleType

import numpy as np

from cutline.basics.arrays import Value, ratio

# The side of an estimate on which a limit lies.
LOW, HIGH = -1, 1
# A sum and its variance.
Moments = tuple[Value, Value]


def special() -> ModuleType:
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


def gamma_quantile(mean: Value, variance: Value, probability: Value) -> Value:
    scale = ratio(variance, mean, 0)
    shape = np.maximum(ratio(mean, scale, 1), 1e-9)
    return np.where(scale > 0, special().gammaincinv(shape, probability) * scale, mean)


# The three limits below are one idea. Clopper and Pearson's limit is a quantile after one more error has been added;
# so add one more worst case, as heavy as the design allows, and match a distribution to the mean and the variance.


def fay_feuer(mean: Value, variance: Value, largest: Value, alpha: Value, side: int) -> Value:
    """For a sum of amounts from 0 up. The upper limit allows for one more of the `largest`."""
    if side == HIGH:
        return gamma_quantile(mean + largest, variance + largest**2, 1 - alpha)
    return gamma_quantile(mean, variance, alpha)


def share_limit(hits: Moments, others: Moments, unseen: Value, alpha: Value, side: int) -> Value:
    """For the hits' share of two sums of weights. With equal weights it is Clopper and Pearson's."""
    if side == LOW:
        others = others[0] + unseen, others[1] + unseen**2
    else:
        hits = hits[0] + unseen, hits[1] + unseen**2
    scales = [ratio(variance, mean, 1) for mean, variance in (hits, others)]
    shapes = ratio(hits[0], scales[0], 0), ratio(others[0], scales[1], 0)
    quantile = beta_quantile(*shapes, alpha if side == LOW else 1 - alpha)
    return ratio(scales[0] * quantile, scales[0] * quantile + scales[1] * (1 - quantile))


def bounded_limit(mean: Value, variance: Value, unseen: Value, alpha: Value, side: int) -> Value:
    """For a mean of values from 0 to 1. `unseen` is one more case's weight, over that of all the cases seen."""
    if side == HIGH:
        return 1 - bounded_limit(1 - mean, variance, unseen, alpha, LOW)
    share, mean = unseen / (1 + unseen), mean / (1 + unseen)
    variance = variance / (1 + unseen) ** 2 + mean**2 * share * unseen / (1 + share)
    size = ratio(mean * (1 - mean), variance, 0) - 1
    return beta_quantile(mean * size, (1 - mean) * size, alpha)
