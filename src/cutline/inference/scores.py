"""The evidence in a model's scores, for the metrics that need no threshold."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.model_scores import ModelScores
from cutline.inference import bootstrap
from cutline.inference.base import Inference
from cutline.inference.clusters import INDEPENDENT, DesignEffect
from cutline.inference.differences import Difference, Unpaired
from cutline.inference.distributions import HIGH, LOW, fay_feuer, normal_p, special, t_score, wilson, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import EMPTY, MatrixInference
from cutline.inference.paired import PairedScores
from cutline.inference.scenario import Scenario
from cutline.inference.variance import Variance, cluster_effect, row_influences, totals_of, variance_of
from cutline.inputs.rows import Rows
from cutline.metrics.influence import Pair
from cutline.metrics.probability import bin_gaps, brier, ece, log_loss
from cutline.metrics.ranking import _mean_precision, average_precision, ks, mann_whitney_u, roc_auc
from cutline.metrics.record import Metric
from cutline.metrics.threshold import youden_j


class ScoreInference(Inference):
    def __init__(self, scored: ModelScores, scenario: Scenario) -> None:
        self.scored, self.ranking, self.scenario = scored, scored.ranking, scenario
        self._values: dict[Metric, float] = {}
        self._known: dict[tuple[str, Any], Any] = {}

    def _once(self, what: str, key: Any, compute: Callable[[], Any]) -> Any:
        if (what, key) not in self._known:
            self._known[what, key] = compute()
        return self._known[what, key]

    def under(self, scenario: Scenario) -> Self:
        return self._once("under", scenario.prevalence, lambda: type(self)(self.scored, scenario))

    @property
    def multipliers(self) -> Pair:
        return self.scenario.multipliers(*self.ranking.total("weight"))

    @cached_property
    def sizes(self) -> Array:
        return self.ranking.nothing_flagged.kish_sizes

    def value(self, metric: Metric) -> float:
        if metric not in self._values:
            self._values[metric] = math.nan if self.reason(metric) else metric.formula(self.ranking, self.multipliers)
        return self._values[metric]

    def reason(self, metric: Metric) -> str:
        if metric.kind == "probability" and not self.scored.within_unit_range:
            if self.scored.scale.lower_is_positive:
                return "lower scores mean positive, so they are not its probability"
            return "some scores lie outside [0, 1], so they are not probabilities"
        if metric is mann_whitney_u and "weight" in self.ranking.totals[0]:
            return "weighted rows have no count of pairs"
        positives, negatives = self.ranking.total("cases")
        if metric.kind == "ranking" or self.scenario.prevalence is not None:
            return EMPTY["positives"] if not positives else EMPTY["negatives"] if not negatives else ""
        return ""

    def size(self, metric: Metric) -> tuple[float, str]:
        return sum(self.ranking.total("cases")), "rows"

    def method(self, metric: Metric) -> str:
        return _METHODS[metric][0] + ("" if self.scored.clustered_rows is None else ", clustered")

    def spread(self, metric: Metric) -> Variance:
        scenario = self.scenario if metric.moves_with_prevalence else Scenario()
        return self._once("spread", metric, lambda: variance_of(metric, self.ranking, scenario, self.value(metric)))

    def effect(self, metric: Metric) -> DesignEffect:
        if (rows := self.scored.clustered_rows) is None:
            return INDEPENDENT
        # A metric without influences of its own borrows the effect of the nearest one that has them.
        like = metric if metric.influence else roc_auc if metric.kind == "ranking" else brier

        def estimate() -> DesignEffect:
            whole = totals_of(self.ranking, self.scenario, self.value(like))
            return cluster_effect(row_influences(like, rows, self.scored.model, whole), rows, self.scenario, self.sizes)

        return self._once("effect", like, estimate)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        if math.isinf(self.value(metric)):
            return self.value(metric)
        return _METHODS[metric][1](self, metric, self.effect(metric).factors / growth, alpha, side)

    def interval(self, metric: Metric) -> Estimate:
        estimate = super().interval(metric)
        if metric.deviate and estimate.reason is None:
            effect = float(self.effect(metric).factors.max())
            return replace(estimate, p_value=normal_p(metric.deviate(self.ranking, estimate.value, effect)))
        return estimate

    def delong_interval(self) -> Estimate:
        estimate = self.interval(roc_auc)
        if estimate.reason is not None:
            return estimate
        variance = float(self.spread(roc_auc).variances @ self.effect(roc_auc).factors)
        reach = z_score(self.scenario.alpha / 2) * math.sqrt(variance)
        return replace(
            estimate, low=max(0.0, estimate.value - reach), high=min(1.0, estimate.value + reach), method="delong"
        )

    def paired_difference(self, other: "ScoreInference", metric: Metric, rows: Rows) -> Difference:
        """Less another model's value. `rows` are those that both scored, as they are or pooled by block."""
        unpaired = Unpaired(metric, self, other)
        if metric.influence is None or not math.isfinite(unpaired.value):
            # Treating paired rows as separate only widens the interval.
            return unpaired
        scenario = self.scenario if metric.moves_with_prevalence else self.scenario.at(None)
        both = (self, other)
        first, second = (
            row_influences(metric, rows, own.scored.model, totals_of(own.ranking, scenario, own.value(metric)))
            for own in both
        )
        unseen = 0.0
        if metric is average_precision:
            unseen = max(own.value(metric) - own.precision_with_one_more_alarm() for own in both) / 4
        influences = [a - b for a, b in zip(first, second, strict=True)]
        return PairedScores(metric, unpaired.value, influences, rows, scenario, self.sizes, unseen)

    def precision_with_one_more_alarm(self) -> float:
        """Where each negative stands for many, a top of the ranking that happens to hold none flatters the model."""
        positive, negative = self.ranking.maxima[0] * self.multipliers
        unseen = max(0.0, negative - positive) / self.multipliers[0] / 2
        if unseen < 1e-9 * self.ranking.maxima[0, 0]:
            return self.value(average_precision)
        return self._once("one more", None, lambda: _mean_precision(self.ranking, self.multipliers, unseen))

    def ks_at_best_block(self) -> tuple[MatrixInference, float]:
        """The matrix where the classes' shares differ most, and how much picking it flatters that gap."""

        def pick() -> tuple[MatrixInference, float]:
            sweep, plain = self.scored.blocks.table, Scenario()
            gaps = plain.value(youden_j, sweep)
            again = plain.value(youden_j, bootstrap.redrawn(sweep, self.scenario.random(), self.effect(ks).factors))
            picks = np.nan_to_num(np.abs(again)).round(12).argmax(axis=1)
            picked = again[np.arange(len(picks)), picks]
            optimism = bootstrap.optimism(np.abs(picked), np.sign(picked) * gaps[picks])
            best = MatrixInference(sweep.take(np.abs(gaps).round(12).argmax()), plain, {youden_j: self.effect(ks)})
            return best, max(optimism, 0.0)

        return self._once("best block", None, pick)


def _auc_limit(scores: ScoreInference, metric: Metric, effect: Array, alpha: float, side: int) -> float:
    """A score interval with Newcombe's variance, enlarged to DeLong's where that is larger."""
    auc, (positives, negatives) = scores.value(roc_auc), np.maximum(scores.sizes / effect, 1)

    def per_unit(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return float((1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives))

    delong = float(scores.spread(roc_auc).variances @ effect)
    enlarged = max(1.0, delong / (auc * (1 - auc) * per_unit(auc))) if 0 < auc < 1 else 1.0
    limit, spread = auc, z_score(alpha) ** 2 * enlarged
    for _ in range(60):
        limit, before = wilson(auc, spread * per_unit(limit), side), limit
        if abs(limit - before) < 1e-15:
            break
    return limit * math.prod(scores.ranking.total("cases")) if metric is mann_whitney_u else limit


def _precision_limit(scores: ScoreInference, metric: Metric, effect: Array, alpha: float, side: int) -> float:
    """The further of the jackknife's limit on the logit scale, and Wilson's with the positives as cases."""
    value, positives = scores.value(metric), float(scores.sizes[0] / effect[0])
    centre = value if side == HIGH else scores.precision_with_one_more_alarm()
    limits = [wilson(centre, z_score(alpha) ** 2 / positives, side)]
    if 0 < value < 1:
        error = math.sqrt(float(scores.spread(metric).variances @ effect))
        reach = float(t_score(alpha, positives - 1)) * error / (value * (1 - value))
        limits.append(float(special().expit(special().logit(centre) + side * reach)))
    return min(limits) if side == LOW else max(limits)


def _ks_limit(scores: ScoreInference, metric: Metric, effect: Array, alpha: float, side: int) -> float:
    best, optimism = scores.ks_at_best_block()
    growth = float(scores.effect(ks).factors[0] / effect[0])
    gap = float(best.value(youden_j))
    reach = abs(float(best.bound(youden_j, alpha, side if gap >= 0 else -side, growth=growth)) - gap)
    return scores.value(ks) + (reach if side == HIGH else -reach - optimism / math.sqrt(growth))


def _loss_limit(scores: ScoreInference, metric: Metric, effect: Array, alpha: float, side: int) -> float:
    spread, value = scores.spread(metric), scores.value(metric)
    heaviest = scores.ranking.maxima[0] * effect
    # One more confident mistake: as bad as the worst seen, and never less than a loss of 1.
    largest = max(float((heaviest * scores.multipliers).max()), spread.largest * float(heaviest.min()))
    return float(fay_feuer(value, float(spread.variances @ effect), largest, alpha, side))


def _ece_limit(scores: ScoreInference, metric: Metric, effect: Array, alpha: float, side: int) -> float:
    """Noise in a bin can only add to the ECE on average, so the lower limit takes all of it away."""
    variances = scores._once("bins", None, lambda: bin_gaps(scores.ranking, scores.multipliers))[1] * effect.max()
    one_case = float((scores.ranking.maxima[0] * effect * scores.multipliers).max())
    reach = z_score(alpha) * math.sqrt(variances.sum() + one_case**2)
    noise = math.sqrt(2 / math.pi) * float(np.sqrt(variances).sum()) + math.sqrt(1 - 2 / math.pi) * reach
    return scores.value(ece) + (reach if side == HIGH else -max(reach, noise))


_METHODS: dict[Metric, tuple[str, Callable[[ScoreInference, Metric, Array, float, int], float]]] = {
    roc_auc: ("score", _auc_limit),
    mann_whitney_u: ("score", _auc_limit),
    average_precision: ("jackknife-logit", _precision_limit),
    ks: ("bootstrap-corrected", _ks_limit),
    brier: ("gamma", _loss_limit),
    log_loss: ("gamma", _loss_limit),
    ece: ("bin-bounds", _ece_limit),
}
