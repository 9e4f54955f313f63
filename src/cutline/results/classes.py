"""Each of many classes against the rest."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.contingency import PREDICTED, one_vs_rest
from cutline.counts.model_scores import ModelScores
from cutline.counts.sample import MemorySample
from cutline.counts.table import FN, FP, TN, TP, CountTable, count_rows
from cutline.inference.class_matrix import ClassInference
from cutline.inference.class_scores import ClassScoreInference
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.binary import Classes
from cutline.inputs.costs import CELLS
from cutline.inputs.request import CLUSTER, TRUTH
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.results.base import Metadata, whole
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.summary import summary, threshold_metrics


class _Restated(Confusion):
    """Under priors the rest has another mix, which weights stand for. The cells stay the test set's counts."""

    def _cases(self, cell: int) -> float:
        return whole(self._evidence.table["cases"][cell])

    tp = property(lambda self: self._cases(TP))
    fp = property(lambda self: self._cases(FP))
    fn = property(lambda self: self._cases(FN))
    tn = property(lambda self: self._cases(TN))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | _cells_of(self)


def _cells_of(matrix: Confusion) -> dict[str, Any]:
    return {"confusion": {cell: getattr(matrix, cell) for cell in CELLS}}


class EachClass:
    def __init__(self, evidence: ClassInference, scores: ClassScoreInference | None, about: Metadata) -> None:
        self._population, self._setting, self._scores, self._about = (
            evidence.population,
            evidence.scenario,
            scores,
            about,
        )
        self._given = evidence.cells
        self._cells = evidence.cells.restated(self._population.priors)
        self._matrices: dict[int, Confusion] = {}
        self._evaluations: dict[int, Evaluation] = {}
        self._known: dict[Metric, tuple[Array, Array, Array]] = {}

    def __len__(self) -> int:
        return len(self._population)

    @cached_property
    def table(self) -> CountTable:
        tally = one_vs_rest(self._cells, len(self))
        if self._population.priors is None:
            return tally
        # Each side keeps the test set's size, as the prior is applied as a prevalence.
        scale = ratio(one_vs_rest(self._given, len(self)).by_class("weight"), tally.by_class("weight"), 1)
        both = np.concatenate([scale, scale])
        sums = tally.sums | {"weight": tally["weight"] * both, "square": tally["square"] * both**2}
        return CountTable(sums, tally.maxima * scale)

    def _setting_of(self, place: Any) -> Scenario:
        priors = self._population.priors
        return self._setting if priors is None else replace(self._setting, prevalence=priors[place])

    def _about_class(self, place: int) -> Metadata:
        return replace(self._about, classes=Classes(self._population.labels[place], None), findings=())

    def confusion(self, place: int) -> Confusion:
        if place not in self._matrices:
            tally, cells = self.table.take(place), self._cells
            if CLUSTER in cells.keys:
                clustered = count_rows(cells.as_rows(cells.keys[TRUTH] == place), cells.keys[PREDICTED] == place)
                assert clustered.clusters is not None
                scale = ratio(tally["weight"], clustered["weight"], 1)[:, None]
                powers = {"cases": 0, "weight": 1, "square": 2}
                sums = {name: own * scale ** powers[name] for name, own in clustered.clusters.sums.items()}
                tally = replace(tally, clusters=CountTable(sums, tally.maxima))
            kind = Confusion if self._population.priors is None else _Restated
            self._matrices[place] = kind._of(tally, self._setting_of(place), self._about_class(place))
        return self._matrices[place]

    def evaluation(self, place: int) -> Evaluation:
        assert self._scores is not None
        if place not in self._evaluations:
            scored = ModelScores.of(MemorySample(self._scores.class_rows(place)), "", False)
            self._evaluations[place] = Evaluation(scored, self._setting_of(place), self._about_class(place))
        return self._evaluations[place]

    def _one(self, metric: Metric, place: int) -> Confusion | Evaluation:
        return self.confusion(place) if metric.kind == "threshold" else self.evaluation(place)

    @cached_property
    def _all_at_once(self) -> MatrixInference:
        return MatrixInference(self.table, self._setting_of(slice(None)))

    def values(self, metric: Metric) -> Array:
        """Of a metric of counts."""
        return self._all_at_once.value(metric)

    def intervals(self, metric: Metric) -> tuple[Array, Array, Array]:
        """Every class's value, low and high."""
        if metric not in self._known:
            alpha = self._setting.alpha / 2
            if metric.kind == "threshold" and CLUSTER not in self._cells.keys:
                low, high = (self._all_at_once.bound(metric, alpha, side) for side in (LOW, HIGH))
                self._known[metric] = self.values(metric), low, high
            else:
                each = [self._one(metric, place).interval(metric.name) for place in range(len(self))]
                values, low, high = np.array([(one.value, one.low, one.high) for one in each]).T
                self._known[metric] = values, low, high
        return self._known[metric]

    def _estimate(self, metric: Metric, place: int) -> Estimate:
        evidence, level = self._one(metric, place)._evidence_for(metric), self._setting.confidence_level
        value, low, high = (float(column[place]) for column in self.intervals(metric))
        if np.isnan(value):
            return Estimate.undefined(evidence.reason(metric), level)
        return Estimate(value, low, high, evidence.method(metric), confidence_level=level)

    def to_dict(self, place: int) -> dict[str, Any]:
        """As the class's `Confusion` gives it, from the intervals that were worked out for all classes at once."""
        matrix, metrics = self.confusion(place), threshold_metrics(self._setting) + [roc_auc] * bool(self._scores)
        estimates = {metric.name: self._estimate(metric, place) for metric in metrics}
        facts = summary(matrix._about, matrix._baseline, None, matrix._evidence, estimates, matrix.findings)
        return facts | _cells_of(matrix)
