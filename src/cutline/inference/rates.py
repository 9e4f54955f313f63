"""Limits for any formula of some sums of weights, such as the cells of a confusion matrix.

Each sum is a gamma with its own mean and variance; for equal weights their shares are a Dirichlet. Instead of
drawing, this walks the normal deviate's distance in the direction that moves the formula most, and reads the formula
there (the first-order reliability method). That has no simulation noise, holds far out in the tails, and runs on many
thresholds at once.
"""

from collections.abc import Callable

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.inference.distributions import gamma_quantile, special, z_score

# Of sums that lie along the first axis.
Formula = Callable[[Array], Value]


def slopes(formula: Formula, sums: Array) -> Array:
    """How the formula moves with each of the sums. An empty one has no rows to be asked about, and gets 0."""
    nudges = np.diag(1e-5 * sums)
    with np.errstate(invalid="ignore"):
        moves = formula(sums[:, None] + nudges) - formula(sums[:, None] - nudges)
    return ratio(np.where(np.abs(moves) > 1e-15, moves, 0), 2e-5 * sums, 0)


def apportioned(sums: Array, variances: Array, independent: Array) -> Array:
    """The variances of the two parts of a share, with what clusters add going mostly to the smaller part.

    The share's variance stays the same, and so does each part's where all weights are equal.
    """
    added = ratio(ratio(variances - independent, sums, 0), sums, 0).sum(axis=0)
    shared = independent + np.maximum(added, 0) * ratio(sums[::-1], sums.sum(axis=0), 0) * sums**2
    return np.where(sums.all(axis=0), shared, variances)


def formula_limit(formula: Formula, sums: Array, variances: Array, unseen: Array, alpha: float, side: int) -> Value:
    """With one more case, of weight `unseen`, shared between the sums that push the formula towards `side`."""
    z, count = z_score(alpha), len(sums)
    trials = np.repeat((sums + unseen / 2)[:, None], 2 * count + 1, axis=1)
    each = np.arange(count)
    trials[each, each] = _rough_quantile(sums + unseen, variances + unseen**2, z)
    trials[each, each + count] = _rough_quantile(sums, variances, -z)
    with np.errstate(invalid="ignore"):
        tried = formula(trials)
        moves = np.fmin(np.fmax(side * (tried[:-1] - tried[-1]), 0), 1e150)
    upwards = moves[:count] > moves[count:]
    direction = _unit(np.where(upwards, moves[:count], -moves[count:]))
    added = _unit(np.maximum(direction, 0)) * unseen
    with np.errstate(invalid="ignore"):
        return formula(gamma_quantile(sums + added, variances + added * unseen, special().ndtr(z * direction)))


def _unit(vector: Array) -> Array:
    return ratio(vector, np.sqrt((vector**2).sum(axis=0)), 0)


def _rough_quantile(mean: Array, variance: Array, z: float) -> Array:
    """Of a gamma, from Wilson and Hilferty's cube. It only has to give a direction."""
    spread = ratio(np.sqrt(variance), 3 * mean, 0)
    return mean * np.maximum(1 - spread**2 + z * spread, 1e-2) ** 3
