"""Limits for the gap between the highest group and the lowest, from those of every pair of groups."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.inference.base import Inference
from cutline.inference.differences import joined_limit
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.gaps import GroupGaps
from cutline.inference.scenario import Scenario
from cutline.metrics.disparity import Disparity
from cutline.metrics.record import Metric


class DisparityInference(Inference):
    """The groups are close only if every pair is, so each pair may use the whole alpha to show it.

    Any one pair can show that they are far apart, so for that the pairs share it.
    """

    def __init__(self, disparity: Disparity, each: Mapping[str, Inference], scenario: Scenario) -> None:
        self.scenario, self._disparity, self._each = scenario, disparity, each
        self._groups = GroupGaps(disparity.of, list(each.values()))
        self._limits: dict[tuple[float, int], float] = {}

    def value(self, metric: Metric) -> float:
        with np.errstate(invalid="ignore"):
            return float(metric.formula(self._groups.values))

    def reason(self, metric: Metric) -> str:
        return f"{self._disparity.of.name} is {'infinite in some' if self._groups.values.any() else '0 in every'} group"

    def method(self, metric: Metric) -> str:
        return "pairwise-mover"

    def size(self, metric: Metric) -> tuple[float, str]:
        sizes = [own.size(self._disparity.of) for own in self._each.values()]
        return sum(size for size, _ in sizes), sizes[0][1]

    def rests_on_guesses(self, metric: Metric) -> bool:
        return any(own.rests_on_guesses(self._disparity.of) for own in self._each.values())

    def under(self, scenario: Scenario) -> Self:
        """Each group's limits already allow for an uncertain prevalence."""
        return self

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        if (alpha, side) not in self._limits:
            self._limits[alpha, side] = self._limit(alpha, side)
        value = self.value(metric)
        return value + (self._limits[alpha, side] - value) / (1 if self.rests_on_guesses(metric) else math.sqrt(growth))

    def _limit(self, alpha: float, side: int) -> float:
        disparity, values = self._disparity, self._groups.values
        level = alpha / (len(values) * (len(values) - 1)) if side == disparity.better else alpha
        own, other = (self._groups.limits(level, towards) for towards in (side, -side))
        # What is only guessed may be wrong in both groups at once.
        in_full, pairs = self.rests_on_guesses(disparity), []
        for group in range(len(values)):
            both, limits = (values[group], np.delete(values, group)), (own[group], np.delete(other, group))
            if disparity.is_ratio:
                pairs.append(_ratio_limit(limits if in_full else both, limits, side).min())
            else:
                pairs.append(joined_limit(limits if in_full else both, limits, side).max())
        return float(min(pairs) if disparity.is_ratio else max(pairs))


def _ratio_limit(values: tuple[Array, Array], limits: tuple[Array, Array], side: int) -> Array:
    """Of the first value over the second (Donner and Zou's MOVER-R), in a form that allows either to be 0."""
    if side == HIGH:
        return ratio(1.0, _ratio_limit(values[::-1], limits[::-1], LOW), math.inf)
    with np.errstate(invalid="ignore"):
        first, second = (limit * (2 * value - limit) for value, limit in zip(values, limits, strict=True))
        product = values[0] * values[1]
        return np.nan_to_num(ratio(first, product + np.sqrt(np.maximum(product**2 - first * second, 0)), 0))
