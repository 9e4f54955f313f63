"""What a model's scores say about the metrics that need no threshold."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.model_scores import ModelScores
from cutline.inference.base import Inference
from cutline.inference.calibration_line import LineEstimator, left_out
from cutline.inference.design import INDEPENDENT, DesignEffect
from cutline.inference.differences import Correlated, Difference, Unpaired, UnpairedDeLong
from cutline.inference.distributions import HIGH, LOW, normal_p, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.estimators import ESTIMATORS, Estimator
from cutline.inference.linearised import correlation
from cutline.inference.matrix import EMPTY
from cutline.inference.operating_point import LevelEstimator, TopEstimator
from cutline.inference.paired import PairedScores
from cutline.inference.scenario import Scenario
from cutline.inference.variance import heavy_case, row_effect, row_variances
from cutline.inputs.rows import Rows
from cutline.metrics.influence import Pair
from cutline.metrics.intervals import AtLevel, AtTop, Line
from cutline.metrics.ranking import gini, roc_auc
from cutline.metrics.record import Metric

# With fewer cases of a class, DeLong's variance is too poorly known for a test of separate test sets.
_FEW_CASES = 30
_ESTIMATORS = ESTIMATORS | {Line: LineEstimator, AtLevel: LevelEstimator, AtTop: TopEstimator}


class ScoreInference(Inference):
    def __init__(self, scored: ModelScores, scenario: Scenario) -> None:
        self.scored, self.ranking, self.scenario = scored, scored.ranking, scenario
        self._estimators: dict[Metric, Estimator] = {}
        self._others: dict[float | None, Self] = {}

    def estimator(self, metric: Metric) -> Estimator:
        if metric not in self._estimators:
            assert metric.interval is not None
            self._estimators[metric] = _ESTIMATORS[type(metric.interval)](metric, self.scored, self.scenario)
        return self._estimators[metric]

    def under(self, scenario: Scenario) -> Self:
        return self._others.setdefault(scenario.prevalence, type(self)(self.scored, scenario))

    @property
    def multipliers(self) -> Pair:
        return self.scenario.multipliers(*self.ranking.total("weight"))

    @property
    def sizes(self) -> Array:
        return self.ranking.nothing_flagged.kish_sizes

    def value(self, metric: Metric) -> float:
        return math.nan if self.reason(metric) else self.estimator(metric).value

    def reason(self, metric: Metric) -> str:
        if metric.kind == "probability" and not self.scored.within_unit_range:
            if self.scored.scale.lower_is_positive:
                return "lower scores mean positive, so they are not its probability"
            return "some scores lie outside [0, 1], so they are not probabilities"
        if metric.undefined and (reason := metric.undefined(self.ranking)):
            return reason
        if metric.kind == "ranking" or self.scenario.fixes_classes:
            for name, cases in zip(("positives", "negatives"), self.ranking.total("cases"), strict=True):
                if not cases:
                    return EMPTY[name]
        if lacking := self.scenario.lacks(metric):
            return f"no {lacking} were given"
        return self.estimator(metric).reason

    def size(self, metric: Metric) -> tuple[float, str]:
        clusters = self.scored.clusters
        return (clusters, "clusters") if clusters else (sum(self.ranking.total("cases")), "rows")

    def method(self, metric: Metric) -> str:
        assert metric.interval is not None
        if self.scored.rows is None:
            return metric.interval.name
        return f"{metric.interval.name}, {'clustered' if self.scored.clusters else 'stratified'}"

    def effect(self, metric: Metric) -> DesignEffect:
        return INDEPENDENT if self.reason(metric) else self.estimator(metric).effect

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        estimator = self.estimator(metric)
        if self.reason(metric):
            return math.nan
        certain = math.isinf(estimator.value) and not isinstance(metric.interval, AtLevel)
        return estimator.value if certain else estimator.limit(alpha, side, growth)

    def interval(self, metric: Metric) -> Estimate:
        estimate = super().interval(metric)
        if "delong" in self.scenario.methods and metric in (roc_auc, gini) and estimate.reason is None:
            reach = z_score(self.scenario.alpha / 2) * math.sqrt(self.variance(metric))
            low, high = (float(metric.clipped(estimate.value + side * reach)) for side in (LOW, HIGH))
            return replace(estimate, low=low, high=high, method="delong" + "".join(estimate.method.partition(",")[1:]))
        if isinstance(metric.interval, Line) and estimate.reason is None:
            return replace(estimate, findings=left_out(self.ranking.bins))
        if metric.deviate is None or estimate.reason is not None:
            return estimate
        effect = float(self.effect(metric).factors @ self.sizes[::-1] / self.sizes.sum())
        return replace(estimate, p_value=normal_p(metric.deviate(self.ranking, estimate.value, effect)))

    def threshold_of(self, metric: Metric) -> float | None:
        """In this sample, for a metric that settles its own."""
        if not isinstance(metric.interval, AtLevel) or self.reason(metric):
            return None
        estimator, scale = self.estimator(metric), self.scored.scale
        assert isinstance(estimator, LevelEstimator)
        return scale.typed(cut[0]) if len(cut := estimator.last_flagged) else scale.beyond

    def variance(self, metric: Metric) -> float:
        """Of a metric with an influence, under the design. For the AUC it is DeLong's."""
        return float(self.estimator(metric).variances @ self.effect(metric).factors)

    def separate_difference(self, other: "ScoreInference", metric: Metric) -> Difference:
        """Less the value of a model on other rows."""
        sizes = [own.sizes / np.maximum(own.effect(metric).factors, 1) for own in (self, other)]
        if metric in (roc_auc, gini) and np.min(sizes) >= _FEW_CASES:
            variances = np.array([own.variance(metric) for own in (self, other)])
            if variances.all():
                return UnpairedDeLong(metric, self, other, variances, np.sum(sizes, axis=1))
        return Unpaired(metric, self, other)

    def paired_difference(self, other: "ScoreInference", metric: Metric, rows: Rows) -> Difference:
        """Less another model's value. `rows` are those that both scored, as they are or pooled by block."""
        unpaired = Unpaired(metric, self, other)
        first, second = self.estimator(metric), other.estimator(metric)
        if not math.isfinite(unpaired.value):
            return unpaired
        if metric.influence is None:
            together = correlation(first.slopes(rows), second.slopes(rows), rows)
            step = max(float(own.steps(np.ones(2)).max()) for own in (first, second))
            return Correlated(metric, self, other, together, step)
        influences = [a - b for a, b in zip(first.influences(rows), second.influences(rows), strict=True)]
        return PairedScores(
            metric,
            unpaired.value,
            row_variances(influences, rows, first.population, self.sizes),
            row_effect(influences, rows, first.population),
            self.sizes,
            np.maximum(first.steps(np.ones(2)), second.steps(np.ones(2))),
            # The quarter is empirical: it brings the false alarms of the test down to its level.
            math.hypot(
                max(first.flattery, second.flattery) / 4, heavy_case(influences, rows, self.ranking, first.unseen)
            ),
        )
