"""Limits for an average over many labels.

A row's influences on all its labels are added up before they are squared, so the labels may depend on each other in any
way. Each label's small bias does not shrink with their number as the variance does, so it is allowed for as well.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from cutline.basics.arrays import Array, ratio, steady_sum
from cutline.counts.columns import ColumnRows, ColumnSample, RowValues, combined
from cutline.counts.contingency import ContingencyTable
from cutline.inference.base import Inference
from cutline.inference.class_limits import Limits, cumulants_of
from cutline.inference.class_matrix import method_under, size_of
from cutline.inference.design import DesignEffect
from cutline.inference.differences import Difference
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.metrics.multilabel import LabelMetric
from cutline.metrics.record import Metric

_AS_SAMPLED = Population((), False)


class Linearized(NamedTuple):
    """An average, and how the rows move it. Each pair is for the low side and for the high one."""

    # The value if the labels that the sample says nothing of were at their worst, and at their best.
    centres: Sequence[float]
    # For each unit of a row's weight, up to a constant.
    influence: RowValues
    # How far one unseen row could move it.
    pulls: Array
    # By how much it probably exceeds the population's.
    bias: float = 0.0


def mean_of(cells: ContingencyTable, values: Array) -> float:
    return float(steady_sum(values * cells["weight"]) / steady_sum(cells["weight"]))


def _scaled(values: RowValues, factor: float, rows: ColumnRows) -> Array:
    return values(rows) * factor


class LabelAverages(Inference):
    def __init__(self, sample: ColumnSample, model: str, scenario: Scenario) -> None:
        self.sample, self.model, self.scenario = sample, model, scenario
        self._values: dict[Metric, float] = {}
        self._linearized: dict[Metric, Linearized] = {}
        self._limits: dict[Metric, Limits] = {}

    @abstractmethod
    def _of_labels(self, metric: LabelMetric) -> float: ...

    @abstractmethod
    def _linearize(self, metric: LabelMetric) -> Linearized: ...

    @abstractmethod
    def _of_rows(self, metric: LabelMetric) -> RowValues | None:
        """Each row's own value, if the metric is the mean of those."""

    def under(self, scenario: Scenario) -> Self:
        """No prevalence can be stated for many labels, so there is no other."""
        return self

    def value(self, metric: Metric) -> float:
        assert isinstance(metric, LabelMetric)
        if metric not in self._values:
            values = self._of_rows(metric)
            value = self._of_labels(metric) if values is None else mean_of(*self.sample.evaluated(values))
            self._values[metric] = float(metric.clipped(value))
        return self._values[metric]

    def method(self, metric: Metric) -> str:
        return method_under(self.sample.cells, "jackknife")

    def size(self, metric: Metric) -> tuple[float, str]:
        return size_of(self.sample.cells)

    def linearized(self, metric: Metric) -> Linearized:
        assert isinstance(metric, LabelMetric)
        if metric not in self._linearized:
            values = self._of_rows(metric)
            self._linearized[metric] = self._linearize(metric) if values is None else self._row_mean(metric, values)
        return self._linearized[metric]

    def _row_mean(self, metric: LabelMetric, values: RowValues) -> Linearized:
        cells, value = self.sample.cells, self.value(metric)
        cases, weight, square = (float(steady_sum(cells[name])) for name in ("cases", "weight", "square"))
        # The weight that gives a sum its skew, were the weights lognormal.
        heavy = min((square / weight) ** 2 * cases / weight, cells.maxima[0, 0])
        ends = np.array(metric.range)
        if not np.isfinite(ends).all():
            seen = self.sample.evaluated(values)[1]
            ends = np.where(np.isfinite(ends), ends, [seen.min(), seen.max()])
        pulls = np.abs(ends - value) * heavy / (weight + heavy)
        return Linearized((value, value), partial(_scaled, values, 1 / weight), pulls)

    def together(self, pulls: Array) -> Array:
        """From each label's pull on either side: that of a row with one label, and with those that come with it."""
        return (np.nan_to_num(pulls, posinf=1e300) @ self.sample.companions.T).max(axis=1)

    def _limits_from(self, value: float, linear: Linearized, method: str) -> Limits:
        with np.errstate(invalid="ignore", over="ignore"):
            cells, influence = self.sample.evaluated(linear.influence)
            cumulants = cumulants_of(cells, influence - mean_of(cells, influence), _AS_SAMPLED)
        # Rows that come in clusters are as few, for the bias too.
        bias = linear.bias * max(float(cumulants.effect.measured[0]), 1)
        cumulants = cumulants._replace(freedom=max(float(ratio(*_kish_terms(cells), 0)) - 1, 1))
        return Limits(value, method, linear.centres, linear.pulls.tolist(), cumulants, (max(bias, 0), max(-bias, 0)))

    def limits(self, metric: Metric) -> Limits:
        if metric not in self._limits:
            self._limits[metric] = self._limits_from(self.value(metric), self.linearized(metric), self.method(metric))
        return self._limits[metric]

    def effect(self, metric: Metric) -> DesignEffect:
        return self.limits(metric).cumulants.effect

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        value = self.value(metric)
        return self.limits(metric).bound(alpha, side, proof, growth) if math.isfinite(value) else side * math.inf

    def minus(self, other: "LabelAverages", metric: Metric) -> Difference | None:
        """Paired with another model on the same rows. None if the metric has no influence to pair by."""
        first, second = self.linearized(metric), other.linearized(metric)
        both = Linearized(
            (first.centres[0] - second.centres[1], first.centres[1] - second.centres[0]),
            combined(first.influence, second.influence, -1),
            first.pulls + second.pulls[::-1],
            first.bias - second.bias,
        )
        limits = self._limits_from(self.value(metric) - other.value(metric), both, "paired-jackknife")
        # Scores differ in every row, so their test is Student's. Only a proof allows for an unseen row.
        smooth = metric.kind != "threshold" and limits.cumulants.variance > 0
        return replace(limits, span=metric.span, unseen_in_test=(0.0, 0.0) if smooth else None)


def _kish_terms(cells: ContingencyTable) -> tuple[float, float]:
    weight = float(steady_sum(cells["weight"]))
    return weight, float(steady_sum(cells["square"])) / weight
