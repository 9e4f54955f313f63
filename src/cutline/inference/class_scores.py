"""What a column of probabilities for each class says about top-k accuracy, log loss and the one-vs-rest AUC."""

import math
from dataclasses import replace
from functools import partial
from operator import add, and_
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.columns import ColumnRows, ColumnSample, RowValues, combined
from cutline.counts.model_scores import ModelScores
from cutline.inference.base import Inference
from cutline.inference.class_limits import Cumulants, Limits, UnseenWeights, cumulants_of, hidden_bias
from cutline.inference.class_matrix import absent_class, method_under, share_of, size_of
from cutline.inference.differences import Difference
from cutline.inference.matrix import MatrixInference
from cutline.inference.paired import PairedDecisions
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.population import Population
from cutline.inputs.request import TRUTH, Key
from cutline.inputs.rows import Rows
from cutline.metrics.class_probabilities import ClassProbabilities, RowMean
from cutline.metrics.record import Metric
from cutline.metrics.threshold import sensitivity

# Probabilities that were rounded to two decimals may miss a sum of 1 by this much.
_SUM_TOLERANCE = 0.02


class ClassScoreInference(Inference):
    def __init__(self, sample: ColumnSample, model: str, population: Population, scenario: Scenario) -> None:
        self._unstated, self.model, self.population, self.scenario = sample, model, population, scenario
        self.given = sample.cells
        self._means: dict[Metric, RowMean] = {}
        self._limits: dict[Metric, Limits | MatrixInference] = {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self._unstated, self.model, self.population, scenario)

    @lazy
    def sample(self) -> ColumnSample:
        """Priors count as sampling weights here."""
        if (priors := self.population.priors) is None:
            return self._unstated
        mass = self.given.by_class("weight", len(priors))
        return self._unstated.reweighted(ratio(priors * mass.sum(), mass, 0))

    @lazy
    def columns(self) -> ClassProbabilities:
        return ClassProbabilities(self.sample, self.model, len(self.population))

    @lazy
    def top_label(self) -> ScoreInference:
        """Right answers against wrong ones, scored by the top probability."""
        sample = self.sample.of_two_classes(partial(_by_top_label, self.model))
        return ScoreInference(ModelScores.of(sample, self.model, False), self.scenario)

    @lazy
    def within_unit_range(self) -> bool:
        return self._unstated.fold(partial(_within_unit_range, self.model), and_)

    @lazy
    def improper(self) -> str:
        """Why the columns are not probabilities, if they are not."""
        if not self.within_unit_range:
            return "some scores lie outside [0, 1], so they are not probabilities"
        off = self._unstated.fold(partial(_furthest_from_one, self.model), max)
        return "the scores of some rows do not add up to 1" if off > _SUM_TOLERANCE + 1e-9 else ""

    @lazy
    def tied_rows(self) -> float:
        """Those in which several classes are the likeliest."""
        return self._unstated.fold(partial(_tied_rows, self.model), add)

    @lazy
    def _absent(self) -> str:
        return absent_class(self.given, self.population)

    def mean(self, metric: Metric) -> RowMean:
        if metric not in self._means:
            self._means[metric] = metric.formula(self.columns)
        return self._means[metric]

    def value(self, metric: Metric) -> float:
        return math.nan if self.reason(metric) else self.mean(metric).value

    def reason(self, metric: Metric) -> str:
        if self._absent or metric.among:
            return self._absent
        if metric.kind == "probability":
            return self.improper
        return "there is only one class" if np.count_nonzero(self.columns.mass) < 2 else ""

    def _binomial(self, metric: Metric) -> RowValues | None:
        """The rows that count, if the metric is their share of equal cases."""
        return self.mean(metric).marked if self.population.priors is None and self.given.equally_weighted else None

    def method(self, metric: Metric) -> str:
        return method_under(self.given, "gamma" if self._binomial(metric) is None else "clopper-pearson")

    def size(self, metric: Metric) -> tuple[float, str]:
        return size_of(self.given)

    @lazy
    def unseen(self) -> Array:
        """The weight of one unseen case of each class, over how much of that is beyond the usual weight."""
        weights = UnseenWeights(self.given, Key("prediction", self.model), self.population)
        return np.array([weights.by_class, weights.beyond_usual(np.arange(len(self.population)), weights.by_class)])

    def _cumulants(self, influence: RowValues, cases: float) -> Cumulants:
        return cumulants_of(*self.sample.evaluated(influence), self.population)._replace(freedom=cases - 1)

    def _limits_of(self, metric: Metric) -> Limits | MatrixInference:
        if (marked := self._binomial(metric)) is not None:
            cells, marks = self.sample.evaluated(marked)
            return share_of(cells, marks > 0.5, self.scenario)
        mean = self.mean(metric)
        weights, excess = self.unseen
        biases = list(map(hidden_bias, mean.pulls(excess / 2), mean.pulls(excess)))
        unseen, cumulants = mean.pulls(weights).max(axis=1).tolist(), self._cumulants(mean.influence, mean.cases)
        return Limits(mean.value, "gamma", mean.centres, unseen, cumulants, biases)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        if math.isinf(self.value(metric)):
            return self.value(metric)
        if metric not in self._limits:
            self._limits[metric] = self._limits_of(metric)
        if isinstance(limits := self._limits[metric], Limits):
            return limits.bound(alpha, side, proof, growth)
        return float(limits.raw_bound(sensitivity, alpha, side, proof, growth))

    def minus(self, other: "ClassScoreInference", metric: Metric) -> Difference:
        """Paired with another model's probabilities for the same rows."""
        first, second = self.mean(metric), other.mean(metric)
        if (marked := self._binomial(metric)) is not None and second.marked is not None:
            cells, both = self.sample.evaluated(combined(marked, second.marked, 2))
            right = [both.round() % 2 == 1, both > 1.5]
            return PairedDecisions(sensitivity, cells.as_rows(), right, self.scenario, cells.maxima)

        def pulls(weights: Array) -> Array:
            return first.pulls(weights) + second.pulls(weights)[::-1]

        weights, excess = np.maximum(self.unseen, other.unseen)
        value, biases = first.value - second.value, list(map(hidden_bias, pulls(excess / 2), pulls(excess)))
        centres = first.centres[0] - second.centres[1], first.centres[1] - second.centres[0]
        unseen = pulls(weights).max(axis=1).tolist()
        cumulants = self._cumulants(combined(first.influence, second.influence, -1), first.cases)
        limits = Limits(value, "paired-jackknife", centres, unseen, cumulants, biases, span=metric.span)
        if first.marked is not None or not cumulants.variance:
            return limits
        # A paired t-test, which allows for an unseen case only as far as it could outweigh the usual ones.
        return replace(limits, unseen_in_test=pulls(excess).max(axis=1).tolist())


def _within_unit_range(model: str, rows: ColumnRows) -> bool:
    return bool(rows.scores[model].min(initial=0) >= 0 and rows.scores[model].max(initial=1) <= 1)


def _furthest_from_one(model: str, rows: ColumnRows) -> float:
    return float(np.abs(rows.scores[model].sum(axis=0, dtype=float) - 1).max(initial=0))


def _tied_rows(model: str, rows: ColumnRows) -> float:
    scores = rows.scores[model]
    return float(rows.cells["cases"][(scores == scores.max(axis=0)).sum(axis=0) > 1].sum())


def _by_top_label(model: str, rows: ColumnRows) -> Rows:
    right = rows.cells.keys[TRUTH] == rows.cells.keys[Key("prediction", model)]
    return replace(rows.cells.as_rows(right), scores={model: rows.scores[model].max(axis=0)})
