"""What some rows say about a metric. Intervals, gates and comparisons are all written against this."""

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from cutline.basics.arrays import Value
from cutline.inference.distributions import HIGH, LOW, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric


class Inference(ABC):
    scenario: Scenario

    @abstractmethod
    def value(self, metric: Metric) -> Value:
        """NaN where it is undefined."""

    @abstractmethod
    def reason(self, metric: Metric) -> str:
        """Why the value is undefined."""

    @abstractmethod
    def method(self, metric: Metric) -> str:
        """The name of the interval's method."""

    @abstractmethod
    def size(self, metric: Metric) -> tuple[float, str]:
        """How many it rests on, and of what: "positives", "negatives", "flagged", "passed", "rows" or "clusters"."""

    @abstractmethod
    def under(self, scenario: Scenario) -> Self:
        """The same rows, for another population or other costs."""

    @abstractmethod
    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        """As `bound`, for a prevalence that is taken as known."""

    def rests_on_guesses(self, metric: Metric) -> bool:
        """Whether it depends on some kind of row that has no label."""
        return False

    def bound(self, metric: Metric, alpha: float, side: int, *, proof: bool = False, growth: float = 1) -> Value:
        """The one-sided limit that the population's value lies beyond with probability `alpha`.

        `proof` says that it decides a status. `growth` imagines that many times the `size`.
        """
        limit = value = self.value(metric)
        if np.isnan(value).all():
            return value
        outer = np.minimum if side == LOW else np.maximum
        for scenario in self.scenario.extremes(metric, alpha):
            raw = (self if scenario is self.scenario else self.under(scenario)).raw_bound(
                metric, alpha, side, proof, growth
            )
            limit = outer(limit, np.where(np.isnan(raw), side * math.inf, raw))
        return metric.clipped(limit)

    def interval(self, metric: Metric) -> Estimate:
        level, value = self.scenario.confidence_level, float(self.value(metric))
        if math.isnan(value):
            return Estimate.undefined(self.reason(metric), level)
        if "wilson" in self.scenario.methods and self.method(metric) == "clopper-pearson":
            return Estimate(value, *_wilson(value, self.size(metric)[0], level), "wilson", confidence_level=level)
        low, high = (float(self.bound(metric, self.scenario.alpha / 2, side)) for side in (LOW, HIGH))
        return Estimate(value, low, high, self.method(metric), confidence_level=level)


def _wilson(share: float, cases: float, level: float) -> tuple[float, float]:
    pull = z_score((1 - level) / 2) ** 2 / cases
    centre, reach = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    return min(max((centre - reach) / (1 + pull), 0.0), share), max(min((centre + reach) / (1 + pull), 1.0), share)
