"""The two classifiers that need no model: flagging nothing, and flagging everything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import CountTable
from cutline.decisions.gate import margin
from cutline.decisions.goals import Condition
from cutline.inference.differences import Difference
from cutline.inference.distributions import HIGH, LOW, binomial_at_least
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, expected_cost, false_omission_rate

EXACT = "exact"


@dataclass(frozen=True)
class Rival:
    """A trivial rule that a classifier has to beat."""

    cost: float
    rule: str

    def saved(self, cost: float) -> float:
        """The share of its cost that `cost` saves. Undefined unless it costs something."""
        return 1 - cost / self.cost if self.cost > 0 else math.nan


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

    def rival(self, conditions: Sequence[Condition] = ()) -> Rival | None:
        """The cheaper of the rules that keep the conditions."""
        rivals = [
            Rival(self.values(expected_cost)[side], rule)
            for side, rule in enumerate(["flagging nothing", "flagging everything"])
            if all(margin(condition, self.values(condition.metric)[side]) >= 0 for condition in conditions)
        ]
        return min(rivals, key=lambda rival: rival.cost, default=None)

    @property
    def cheaper(self) -> Rival:
        rival = self.rival()
        assert rival is not None
        return rival

    def accuracy_p(self, inference: MatrixInference) -> float:
        """One-sided, against being no more accurate than the commoner class."""
        value = float(inference.value(accuracy))
        if math.isnan(value):
            return math.nan
        if inference.is_pooled(accuracy):
            cases = inference.table["cases"].sum() / inference.effect(accuracy).factors[0]
            return float(binomial_at_least(value * cases, cases, self.accuracy))
        tail = _Advantage(inference, self.accuracy).p_value() / 2
        return tail if value > self.accuracy else 1 - tail


class TrivialInference(MatrixInference):
    """For a rule that decides all rows alike. Its rates are certain; only the prevalence and the amounts are not."""

    def method(self, metric: Metric) -> str:
        if metric is expected_cost and self.scenario.costs_vary:
            return super().method(metric)
        if not metric.moves_with_prevalence or np.ptp(self._values_at(metric, np.array([0.25, 0.75]))) < 1e-15:
            return EXACT
        return self._prevalence.method(false_omission_rate)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        if metric is expected_cost and self.scenario.costs_vary:
            return self._own_amounts.raw_bound(metric, alpha, side, proof, growth)
        if self.method(metric) == EXACT:
            return self.value(metric)
        ends = np.array([self._prevalence.bound(false_omission_rate, alpha, end, growth=growth) for end in (LOW, HIGH)])
        return side * np.max(side * self._values_at(metric, ends.clip(1e-15, 1 - 1e-15)))

    def _values_at(self, metric: Metric, prevalences: Array) -> Array:
        classes = np.array([prevalences, 1 - prevalences])
        cells = [classes, 0 * classes] if self.table.flagged_cases else [0 * classes, classes]
        return self.scenario.value(metric, CountTable.of_cases(np.concatenate(cells)))

    @lazy
    def _prevalence(self) -> MatrixInference:
        """Of flagging nothing, whose false omission rate is the share of positives."""

        def passed(cells: Array) -> Array:
            return np.concatenate([0 * cells[:2], cells[:2] + cells[2:]])

        table = self.table
        clusters, strata = (parts and parts.each(passed) for parts in (table.clusters, table.strata))
        nothing = replace(table, sums=table.each(passed).sums, clusters=clusters, strata=strata)
        return MatrixInference(nothing, self.scenario.at(None))

    @lazy
    def _own_amounts(self) -> MatrixInference:
        """No unseen case costs what only the other decision can: none exceeds the root of its class's squares."""
        maxima, lightest = self.table.maxima.copy(), self.table.weight_range(1)[0]
        roots = np.sqrt(np.stack([self.table.by_class(name) for name in ("loss2", "gain2")]))
        maxima[1:3] = np.minimum(maxima[1:3], ratio(roots, np.abs(lightest), 0))
        return MatrixInference(replace(self.table, maxima=maxima), self.scenario)


class _Advantage(Difference):
    """Of the accuracy over a fixed value."""

    def __init__(self, inference: MatrixInference, over: float) -> None:
        self._inference, self._over = inference, over
        self.value = float(inference.value(accuracy)) - over

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return float(self._inference.bound(accuracy, alpha, side, proof=True)) - self._over
