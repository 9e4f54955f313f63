"""What the counts of a review band say about a metric. Each is a metric of one matrix."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from cutline.basics.arrays import Value
from cutline.basics.lazy import lazy
from cutline.counts.band import BandTable
from cutline.inference.base import Inference
from cutline.inference.design import DesignEffect
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import Costs
from cutline.metrics.band import AT_REVIEW_FROM, AT_THRESHOLD, check_band_metrics
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate, review_rate

# Any costs that differ by row, which are then read from the table's sums.
_IN_THE_TABLE = Costs(fp="amount")


class BandInference(Inference):
    def __init__(
        self, table: BandTable, scenario: Scenario, closed: bool, effects: Mapping[Metric, DesignEffect] | None = None
    ) -> None:
        """A `closed` band has one threshold twice, so it is certain to review nothing."""
        self.table, self.scenario, self.closed, self._effects = table, scenario, closed, effects or {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.table, scenario, self.closed, self._effects)

    @lazy
    def upper(self) -> MatrixInference:
        return MatrixInference(self.table.upper, self.scenario, self._effects)

    @lazy
    def lower(self) -> MatrixInference:
        return MatrixInference(self.table.lower, self.scenario, self._effects)

    @lazy
    def reviewed(self) -> MatrixInference:
        effects = {flag_rate: self._effects[review_rate]} if review_rate in self._effects else None
        return MatrixInference(self.table.reviewed, self.scenario, effects)

    @lazy
    def passed(self) -> MatrixInference:
        """With the passed rows as the flagged ones."""
        return MatrixInference(self.table.passed, self.scenario)

    @lazy
    def _priced(self) -> MatrixInference:
        costs = self.scenario.costs
        if costs is None:
            return self.upper
        prices = None if costs.vary_by_row else np.stack([1.0 * cost for cost in costs.cells])
        table = self.table.priced(prices, costs.review)
        return MatrixInference(table, replace(self.scenario, costs=_IN_THE_TABLE), self._effects)

    def of(self, metric: Metric) -> Inference:
        """The matrix itself for a metric of one threshold, so that groups can pool theirs."""
        matrix = self._part(metric)[0]
        return matrix if metric in (*AT_THRESHOLD, *AT_REVIEW_FROM) else self

    def _part(self, metric: Metric) -> tuple[MatrixInference, Metric]:
        check_band_metrics([metric])
        if metric is review_rate and not self.closed:
            return self.reviewed, flag_rate
        if metric.priced:
            return self._priced, metric
        return self.upper if metric in AT_THRESHOLD else self.lower, metric

    def effect(self, metric: Metric) -> DesignEffect:
        matrix, own = self._part(metric)
        return matrix.effect(own)

    def value(self, metric: Metric) -> Value:
        matrix, own = self._part(metric)
        return matrix.value(own)

    def reason(self, metric: Metric) -> str:
        matrix, own = self._part(metric)
        return matrix.reason(own)

    def method(self, metric: Metric) -> str:
        matrix, own = self._part(metric)
        return matrix.method(own)

    def rests_on_guesses(self, metric: Metric) -> bool:
        matrix, own = self._part(metric)
        return matrix.rests_on_guesses(own)

    def size(self, metric: Metric) -> tuple[float, str]:
        matrix, own = self._part(metric)
        return matrix.size(own)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        matrix, own = self._part(metric)
        return matrix.raw_bound(own, alpha, side, proof, growth)
