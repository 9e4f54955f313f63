"""How many cases prove a condition on a proportion, by the exact binomial test."""

import math

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.decisions.goals import Condition
from cutline.inference.distributions import binomial_at_least, z_score

_MOST_ERRORS = 1e8


def error_rate_of(condition: Condition, rate: float) -> float:
    """The share of cases that count against the condition, when its metric is `rate`."""
    return 1 - rate if condition.sign > 0 else rate


def least_cases(condition: Condition, alpha: float) -> int | None:
    """If none counts against it. No sample can prove that nothing ever does."""
    allowed = error_rate_of(condition, condition.target)
    if allowed <= 0:
        return None
    return 1 if allowed >= 1 else max(1, math.ceil(math.log(alpha) / math.log1p(-allowed) - 1e-9))


def at_most(errors: Array, cases: Array, rate: float) -> Array:
    return 1 - binomial_at_least(errors + 1, cases, rate)


def cases_with_errors(condition: Condition, errors: Array, alpha: float) -> Array:
    """The least number of cases that proves it, for each number of errors among them."""
    allowed = error_rate_of(condition, condition.target)
    low = errors.astype(float)
    high = np.ceil((errors + 10 * np.sqrt(errors) + 40) / allowed)
    while (high - low > np.maximum(1, high * 1e-15)).any():
        middle = np.ceil((low + high) / 2)
        proves = at_most(errors, middle, allowed) <= alpha
        low, high = np.where(proves, low, middle), np.where(proves, middle, high)
    return high


def cases_for_power(condition: Condition, expected: float, power: float, alpha: float) -> tuple[int, int]:
    """From which size on the chance of proof stays at `power` or above, and the errors allowed there.

    The chance saws up and down with the size, and is lowest just before one more error is allowed.
    """
    allowed, likely = (error_rate_of(condition, rate) for rate in (condition.target, expected))
    spread = z_score(alpha) * math.sqrt(allowed * (1 - allowed)) + z_score(1 - power) * math.sqrt(likely * (1 - likely))
    roughly = (max(spread, 0) / (allowed - likely)) ** 2 * allowed
    if roughly > _MOST_ERRORS:
        raise InputError(
            f"An expected {expected} is too close to the target of {condition} for any sample to prove it."
        )
    window = 30 * math.sqrt(roughly) + 100
    errors = np.arange(max(0, int(roughly - window)), int(roughly + window))
    sizes = cases_with_errors(condition, errors, alpha)
    short = np.flatnonzero(at_most(errors[:-1], sizes[1:] - 1, likely) < power)
    first = short[-1] + 1 if len(short) else 0
    return int(sizes[first]), int(errors[first])
