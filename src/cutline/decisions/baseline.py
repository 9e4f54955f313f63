"""The two classifiers that need no model: flagging nothing, and flagging everything."""

import math
from dataclasses import dataclass

from cutline.counts.table import CountTable
from cutline.inference.differences import Difference
from cutline.inference.distributions import binomial_at_least
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, expected_cost


@dataclass(frozen=True)
class Baseline:
    nothing: CountTable
    everything: CountTable
    scenario: Scenario

    def values(self, metric: Metric) -> tuple[float, float]:
        return float(self.scenario.value(metric, self.nothing)), float(self.scenario.value(metric, self.everything))

    @property
    def accuracy(self) -> float:
        """Of always answering with the commoner class."""
        return max(self.values(accuracy))

    @property
    def cost(self) -> float:
        """Of the cheaper of the two."""
        return min(self.values(expected_cost))

    @property
    def cheaper_rule(self) -> str:
        nothing, everything = self.values(expected_cost)
        return "flagging everything" if everything < nothing else "flagging nothing"

    def saved(self, cost: float) -> float:
        """The share of the cheaper rule's cost that `cost` saves. Undefined unless that rule costs something."""
        return 1 - cost / self.cost if self.cost > 0 else math.nan

    def accuracy_p(self, inference: MatrixInference) -> float:
        """One-sided, against being no more accurate than the commoner class."""
        value = float(inference.value(accuracy))
        if math.isnan(value):
            return math.nan
        if inference.is_pooled(accuracy):
            cases = inference.size(accuracy)[0] / inference.effect(accuracy).factors[0]
            return float(binomial_at_least(value * cases, cases, self.accuracy))
        tail = _Lead(inference, self.accuracy).p_value() / 2
        return tail if value > self.accuracy else 1 - tail


class _Lead(Difference):
    """Of the accuracy over a fixed value."""

    def __init__(self, inference: MatrixInference, over: float) -> None:
        self._evidence, self._over = inference, over
        self.value = float(inference.value(accuracy)) - over

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return float(self._evidence.bound(accuracy, alpha, side, proof=True)) - self._over
