"""The evidence in a column of probabilities for each class: top-k accuracy, log loss and the one-vs-rest AUC."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cutline.basics.arrays import Array, ratio, steady, sums_by
from cutline.counts.class_scores import ClassScores
from cutline.counts.contingency import ContingencyTable
from cutline.counts.in_memory import MemoryScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import cluster_codes
from cutline.inference.base import Inference
from cutline.inference.class_matrix import absent_class, share_of
from cutline.inference.clusters import as_one_case, measured_from, too_few
from cutline.inference.design import INDEPENDENT
from cutline.inference.differences import Difference
from cutline.inference.distributions import fay_feuer, special, t_score
from cutline.inference.matrix import MatrixInference
from cutline.inference.paired import PairedDecisions, PairedScores
from cutline.inference.scenario import Scenario
from cutline.inference.variance import row_variances, totals_of
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, TRUTH
from cutline.inputs.rows import Rows, where
from cutline.metrics.multiclass import ClassMetric, log_loss
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.metrics.threshold import sensitivity

# Probabilities that were rounded to two decimals may miss a sum of 1 by this much.
_SUM_TOLERANCE = 0.02


class _Mean(NamedTuple):
    value: float
    # How a unit of weight in each row moves the value.
    influence: Array
    # The most that one more case could add to the loss, and how many cases the variance rests on.
    largest: float
    cases: float


class ClassScoreInference(Inference):
    def __init__(
        self, rows: ContingencyTable, probabilities: Array, population: Population, scenario: Scenario
    ) -> None:
        """`rows` has an entry for each row, and `probabilities` a row for each class."""
        self.given, self.probabilities, self.population, self.scenario = rows, probabilities, population, scenario
        self._means: dict[Metric, _Mean] = {}
        self._variances: dict[Metric, tuple[float, float]] = {}
        self._shares: dict[int, MatrixInference] = {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.given, self.probabilities, self.population, scenario)

    @cached_property
    def rows(self) -> ContingencyTable:
        """Priors count as sampling weights here."""
        return self.given.restated(self.population.priors)

    @cached_property
    def _of_truth(self) -> Array:
        return self.probabilities[self.given.keys[TRUTH], np.arange(len(self.given))]

    @cached_property
    def improper(self) -> str:
        """Why the columns are not probabilities, if they are not."""
        if self.probabilities.min() < 0 or self.probabilities.max() > 1:
            return "some scores lie outside [0, 1], so they are not probabilities"
        off = np.abs(self.probabilities.sum(axis=0, dtype=float) - 1).max()
        return "the scores of some rows do not add up to 1" if off > _SUM_TOLERANCE + 1e-9 else ""

    @cached_property
    def _places(self) -> Array:
        """How many classes rank before the true one. Of equal scores the later class does, as in scikit-learn."""
        before, truth = np.zeros(len(self.given), np.int32), self.given.keys[TRUTH]
        for label, scores in enumerate(self.probabilities):
            before += (scores > self._of_truth) | ((scores == self._of_truth) & (truth < label))
        return before

    def _top(self, k: int) -> MatrixInference:
        if k not in self._shares:
            self._shares[k] = share_of(self.rows, self._places < k, self.scenario)
        return self._shares[k]

    @cached_property
    def _class_sizes(self) -> Array:
        mass, square = (self.rows.by_class(name, len(self.population)) for name in ("weight", "square"))
        return mass * ratio(mass, square, 0)

    @cached_property
    def _sizes(self) -> Array:
        """For the methods of two classes, to which all rows are of one."""
        mass, square = (steady(np.sum, self.rows[name]) for name in ("weight", "square"))
        return np.array([mass * (mass / square), 0.0])

    def _log_loss(self) -> _Mean:
        weight = self.rows["weight"]
        total = steady(np.sum, weight)
        with np.errstate(divide="ignore", invalid="ignore"):
            losses = 0.0 - np.log(self._of_truth.astype(float))
            value = float(steady(np.sum, losses * weight) / total)
            # One more confident mistake: as bad as the worst seen, and never less than a loss of 1.
            largest = max(1.0, float(losses.max())) * self.rows.maxima[0, 0] / total
            return _Mean(value, (losses - value) / total, largest, self._sizes[0])

    def _class_auc(self, label: int) -> tuple[float, Array]:
        positive, scores = self.rows.keys[TRUTH] == label, self.probabilities[label]
        plain = not self.rows.weighted and self.rows["cases"].max() == 1
        sums = {} if plain else self.rows.sums
        classes = [(mask, where(mask, scores)) for mask in (positive, ~positive)]
        sides = [
            ClassScores.of(own, {name: where(mask, terms) for name, terms in sums.items()}) for mask, own in classes
        ]
        ranking = MemoryScores(sides[0], sides[1], self.rows.maxima)
        value, influence = roc_auc.formula(ranking, (1.0, 1.0)), np.empty(len(scores))
        assert roc_auc.influence is not None
        placements = roc_auc.influence(ScorePartition(sides[0], sides[1]), totals_of(ranking, Scenario(), value))
        for (mask, own), side, placed in zip(classes, sides, placements[:2], strict=True):
            influence[mask] = placed[side.scores.searchsorted(own)]
        # A small class's placements lie closer to their own mean than to the true one.
        influence[positive] *= math.sqrt(self._class_sizes[label] / max(self._class_sizes[label] - 1, 0.5))
        return value, influence

    def _average_auc(self, how: str | None) -> _Mean:
        mass = self.rows.by_class("weight", len(self.population))
        shares = (mass > 0) / np.count_nonzero(mass) if how == "macro" else mass / mass.sum()
        values, influence = np.zeros(len(mass)), np.zeros(len(self.rows))
        for label in np.flatnonzero(mass).tolist():
            values[label], own = self._class_auc(label)
            influence += shares[label] * own
        value = min(1.0, math.fsum(shares * values))
        if how == "weighted" and self.population.priors is None:
            influence += (values[self.rows.keys[TRUTH]] - value) / mass.sum()
        per_case = ratio(shares * self.rows.class_maxima(len(mass)), mass, 0)
        return _Mean(value, influence, float(per_case.max()), 1 / float(ratio(shares**2, self._class_sizes, 0).sum()))

    def _mean(self, metric: Metric) -> _Mean:
        assert isinstance(metric, ClassMetric)
        if metric not in self._means:
            self._means[metric] = self._log_loss() if metric is log_loss else self._average_auc(metric.average)
        return self._means[metric]

    def value(self, metric: Metric) -> float:
        assert isinstance(metric, ClassMetric)
        if self.reason(metric):
            return math.nan
        return float(self._top(metric.top).value(sensitivity)) if metric.top else self._mean(metric).value

    @cached_property
    def _absent(self) -> str:
        return absent_class(self.given, self.population)

    def reason(self, metric: Metric) -> str:
        assert isinstance(metric, ClassMetric)
        if self._absent or metric is log_loss:
            return self._absent or self.improper
        return "there is only one class" if metric.like is roc_auc and np.count_nonzero(self._class_sizes) < 2 else ""

    def method(self, metric: Metric) -> str:
        return ("clopper-pearson" if metric.among else "gamma") + ", clustered" * (CLUSTER in self.given.keys)

    def size(self, metric: Metric) -> tuple[float, str]:
        return float(self.given["cases"].sum()), "rows"

    def _variance_and_effect(self, influence: Array) -> tuple[float, float]:
        """For independent rows, and how much the clusters inflate it."""
        rows = self.rows
        variance = float(row_variances([influence, np.empty(0)], rows.as_rows(), self.scenario, self._sizes)[0])
        if CLUSTER not in rows.keys:
            return variance, 1.0
        cluster, clusters = cluster_codes(rows.keys[CLUSTER])
        mass, totals = (sums_by(cluster, clusters, terms) for terms in (rows["weight"], rows["weight"] * influence))
        effect = measured_from(totals, variance, clusters)
        if too_few(mass, totals) or not math.isfinite(effect):
            effect = as_one_case(mass, float(steady(np.sum, rows["square"])))
        return variance, effect

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        assert isinstance(metric, ClassMetric)
        if metric.top:
            return float(self._top(metric.top).raw_bound(sensitivity, alpha, side, proof, growth))
        if math.isinf((mean := self._mean(metric)).value):
            return mean.value
        if metric not in self._variances:
            self._variances[metric] = self._variance_and_effect(mean.influence)
        variance, effect = self._variances[metric]
        effect /= growth
        # The variance is itself an estimate, so the level is that of Student's deviate.
        level = max(float(special().ndtr(-t_score(alpha, mean.cases / effect - 1))), 1e-15)
        loss, towards = (mean.value, side) if metric is log_loss else (1 - mean.value, -side)
        limit = float(fay_feuer(loss, variance * effect, mean.largest * effect, level, towards))
        return limit if metric is log_loss else 1 - limit

    def minus(self, other: "ClassScoreInference", metric: ClassMetric) -> Difference:
        """Paired with another model's probabilities for the same rows."""
        value, rows = self.value(metric) - other.value(metric), self.rows.as_rows()
        if metric.top:
            right = [own._places < metric.top for own in (self, other)]
            return PairedDecisions(sensitivity, rows, right, self.scenario, self.rows.maxima)
        influence = self._mean(metric).influence - other._mean(metric).influence
        effect = self._variance_and_effect(influence)[1]
        # As a mean over independent rows, whose variance rests on as many cases as the classes are worth together.
        as_mean, sizes = replace(metric, kind="probability"), np.array([self._mean(metric).cases / effect, 0.0])
        influences = [influence * math.sqrt(effect), np.empty(0)]
        variances = row_variances(influences, rows, self.scenario, sizes)
        steps = np.array([self._mean(metric).largest * effect, 0.0])
        return PairedScores(as_mean, value, variances, INDEPENDENT, sizes, steps)

    def class_rows(self, label: int) -> Rows:
        """One class against the rest, with its column as the scores."""
        return replace(self.rows.as_rows(self.rows.keys[TRUTH] == label), scores={"": self.probabilities[label]})
