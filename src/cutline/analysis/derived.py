"""Inferences that rest on no rows of their own, so that gates can treat them like any other."""

import math
from dataclasses import dataclass
from typing import Self

from cutline.inference.base import Inference
from cutline.inference.differences import Difference
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric


@dataclass
class Undefined(Inference):
    why: str
    scenario: Scenario
    # As `Inference.size` gives it.
    cases: tuple[float, str]

    def value(self, metric: Metric) -> float:
        return math.nan

    def reason(self, metric: Metric) -> str:
        return self.why

    def method(self, metric: Metric) -> str:
        return "none"

    def size(self, metric: Metric) -> tuple[float, str]:
        return self.cases

    def under(self, scenario: Scenario) -> Self:
        return self

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        return math.nan


@dataclass
class Lead(Undefined):
    """One model's value less another's. With a `sign` of -1, `difference` is that of the other way round."""

    difference: Difference
    sign: int
    # What follows the name of the method, such as ", clustered".
    design: str = ""

    def value(self, metric: Metric) -> float:
        return self.sign * self.difference.value + 0.0

    def bound(self, metric: Metric, alpha: float, side: int, *, proof: bool = False, growth: float = 1) -> float:
        value, (low, high) = self.value(metric), metric.range
        reach = max(side * (self.sign * self.difference.bound(alpha, self.sign * side, proof) - value), 0)
        # The distance to the bound shrinks with the root of the rows.
        return min(max(value + side * reach / math.sqrt(growth), low - high), high - low)

    def interval(self, metric: Metric) -> Estimate:
        test = self.difference.estimate(self.scenario.confidence_level)
        low, high = (self.bound(metric, self.scenario.alpha / 2, side) for side in (-1, 1))
        level, method = test.confidence_level, test.method.removesuffix(self.design) + self.design
        return Estimate(self.value(metric), low, high, method, confidence_level=level, p_value=test.p_value)
