"""One metric of one model's scores: its value, its variance under the design, and its limits."""

import math
from dataclasses import dataclass, field

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.grid import Grid
from cutline.counts.model_scores import ModelScores
from cutline.inference import bootstrap
from cutline.inference.calibration_noise import TenthNoise
from cutline.inference.design import INDEPENDENT, DesignEffect, allowing_for
from cutline.inference.distributions import HIGH, LOW, bounded_limit, fay_feuer
from cutline.inference.linearised import Slopes
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.variance import class_spread, row_effect, row_influences, totals_of
from cutline.inference.weights import unseen_weights
from cutline.inputs.rows import Rows
from cutline.metrics.influence import Pair, Totals
from cutline.metrics.intervals import Beta, BinBounds, Gamma, WidestGap
from cutline.metrics.record import METRICS, Metric

# Beyond memory, a paired variance comes from the joint counts of about this many blocks of each model.
_JOINT_BLOCKS = 256


@dataclass
class Estimator:
    """One metric of one model's scores. Each kind of interval has a subclass."""

    metric: Metric
    scored: ModelScores
    scenario: Scenario
    _paired: tuple[Rows, list[Array]] | None = field(default=None, repr=False)

    def limit(self, alpha: float, side: int, growth: float) -> float:
        raise NotImplementedError

    @property
    def reason(self) -> str:
        """Why it has no value, beyond what its kind of metric needs; or ""."""
        return ""

    @property
    def block_edges(self) -> Array:
        """Ascending from the lowest score. Rows between two of them may be pooled for a paired test."""
        return Grid.even(self.scored.ranking, _JOINT_BLOCKS).scores[::-1]

    def slopes(self, rows: Rows) -> Slopes:
        """For a metric without an `influence`: how it moves with each row's sums."""
        raise NotImplementedError

    def steps(self, times: Array) -> Array:
        """How far one unseen case of each class could move the value, if it came so many `times` over."""
        return self.unseen * times * self.multipliers

    @property
    def flattery(self) -> float:
        """How far the value probably lies above the population's."""
        return 0.0

    @lazy
    def multipliers(self) -> Pair:
        return self.scenario.multipliers(*self.scored.ranking.total("weight"))

    @lazy
    def value(self) -> float:
        return float(self.metric.clipped(self.metric.formula(self.scored.ranking, self.multipliers)))

    @property
    def population(self) -> Scenario:
        return self.scenario if self.metric.moves_with_prevalence else Scenario()

    @lazy
    def totals(self) -> Totals:
        totals = totals_of(self.scored.ranking, self.population, self.value)
        return totals._replace(anchor=self.metric.anchor(self.scored.ranking)) if self.metric.anchor else totals

    @lazy
    def _spread(self) -> tuple[Array, Array]:
        return class_spread(self.metric, self.scored.ranking, self.population, self.totals)

    @property
    def variances(self) -> Array:
        return self._spread[0]

    def influences(self, rows: Rows) -> list[Array]:
        """Kept for the next pair, which has the same rows unless they were pooled for this one."""
        if self._paired is None or self._paired[0] is not rows:
            self._paired = rows, row_influences(self.metric, rows, self.scored.model, self.totals)
        return self._paired[1]

    @lazy
    def effect(self) -> DesignEffect:
        if (rows := self.scored.rows) is None or math.isinf(self.value):
            return INDEPENDENT
        if self.metric.varies_like:
            return Estimator(self.metric.varies_like, self.scored, self.scenario).effect
        return row_effect(row_influences(self.metric, rows, self.scored.model, self.totals), rows, self.population)

    @lazy
    def unseen(self) -> Array:
        """The weight of one unseen case of each class."""
        table, _ = self.scenario.as_weights(self.scored.ranking.nothing_flagged)
        restated = 1.0 if self.scenario.fixes_classes else table["weight"].sum() * np.array(self.multipliers)
        return unseen_weights(table, skewed=False)[2:] / restated


class _BetaEstimator(Estimator):
    @property
    def _interval(self) -> Beta:
        assert isinstance(self.metric.interval, Beta)
        return self.metric.interval

    @property
    def _span(self) -> float:
        low, high = self.metric.range
        return (self._interval.highest(self.scored.ranking) if self._interval.highest else high) - low

    def steps(self, times: Array) -> Array:
        return self._span * self.unseen * times * self._interval.leverage / self.totals.mass

    @lazy
    def flattery(self) -> float:
        """Where each negative stands for many positives, a top of the ranking often holds none by chance."""
        ranking, with_alarms = self.scored.ranking, self._interval.with_alarms
        if with_alarms is None:
            return 0.0
        positive, negative = self.unseen * self.multipliers
        alarms = (negative / positive - 1) / 2 * float(ratio(*(ranking.total(n)[0] for n in ("square", "weight"))))
        return self.value - with_alarms(ranking, self.multipliers, alarms) if negative > 1.000001 * positive else 0.0

    def _under_design(self, alpha: float, growth: float) -> tuple[Array, Array]:
        """As `DesignEffect.at`. One row of an unseen clump lies at the wrong end, and the rest err like those seen."""
        if (effect := self.effect) is INDEPENDENT:
            return effect.at(alpha, growth)
        shortfall = self.metric.range[0] + self._span - self.value
        # So many errors of one size would give this shortfall and this variance.
        errors = ratio(shortfall**2, self.variances, 0)
        factors, times = effect._replace(errors=np.maximum(effect.errors, errors)).at(alpha, growth)
        # If their sizes are exponential, the one that gives their sum its skew is half as large again.
        size = np.minimum(ratio(1.5 * shortfall, errors * self.steps(np.ones(2)), 1), 1)
        return factors, 1 / growth + (times - 1 / growth) * allowing_for(1, size, errors)

    def limit(self, alpha: float, side: int, growth: float) -> float:
        factors, times = self._under_design(alpha, growth)
        lowest, span = self.metric.range[0], self._span
        centre = self.value - self.flattery / math.sqrt(growth) if side == LOW else self.value
        variance, odds = self.variances @ factors / span**2, self.steps(times).max() / span
        if side == LOW and self._interval.with_alarms:
            # One false alarm on top lowers the precision at the i-th positive by up to 1/i.
            positive, negative = self.unseen * self.multipliers
            odds *= max(1, self.value * math.log1p(1 / odds) * min(1, negative / positive))
        return lowest + span * float(bounded_limit((centre - lowest) / span, variance, odds, alpha, side))


class _GammaEstimator(Estimator):
    def steps(self, times: Array) -> Array:
        """One more confident mistake, which loses as much as the worst of its class.

        A whole cluster or a heavy row loses at least 1. A single light row is put at the most extreme score of either
        class.
        """
        ranking, shares = self.scored.ranking, self.unseen * self.multipliers
        extreme = self._losses(np.array([float(ranking.lowest), 1 - float(ranking.highest)]))
        seen = self._spread[1] / self.multipliers + self.value
        single = np.maximum(shares * seen, shares.min() * extreme)
        return np.maximum(shares * times, single)

    def _losses(self, chances: Array) -> Array:
        """Of a positive and of a negative that were given these chances of their own class."""
        assert isinstance(self.metric.interval, Gamma)
        loss, chances = self.metric.interval.loss, np.maximum(chances, np.finfo(float).eps)
        return np.concatenate([loss(chances[:1], True), loss(1 - chances[1:], False)])

    def limit(self, alpha: float, side: int, growth: float) -> float:
        factors, times = self.effect.at(alpha, growth)
        largest = self.steps(times * growth).max() / growth if side == HIGH else 0.0
        return float(fay_feuer(self.value, self.variances @ factors, largest, alpha, side))


class _WidestGapEstimator(Estimator):
    @property
    def _gap(self) -> Metric:
        assert isinstance(self.metric.interval, WidestGap)
        return METRICS[self.metric.interval.of]

    @lazy
    def _best_block(self) -> tuple[MatrixInference, float]:
        """The matrix where the gap is widest, and how much picking it flatters that gap."""
        sweep, scenario = self.scored.blocks.table, self.scenario
        gaps = scenario.value(self._gap, sweep)
        again = scenario.value(self._gap, bootstrap.redrawn(sweep, scenario.random(), self.effect.factors))
        picks = np.fmax(np.abs(again), 0).round(12).argmax(axis=1)
        picked = again[np.arange(len(picks)), picks]
        optimism = bootstrap.optimism(np.abs(picked), np.sign(picked) * gaps[picks])
        best = sweep.take(np.abs(gaps).round(12).argmax())
        return MatrixInference(best, scenario, {self._gap: self.effect}), max(optimism, 0.0)

    def limit(self, alpha: float, side: int, growth: float) -> float:
        best, optimism = self._best_block
        gap = float(best.value(self._gap))
        reach = abs(float(best.bound(self._gap, alpha, side if gap >= 0 else -side, growth=growth)) - gap)
        return self.value + (reach if side == HIGH else -reach - optimism / math.sqrt(growth))


class _BinEstimator(Estimator):
    @lazy
    def _noise(self) -> TenthNoise:
        return TenthNoise.of(self.scored, self.scenario)

    @lazy
    def effect(self) -> DesignEffect:
        return self._noise.together

    def limit(self, alpha: float, side: int, growth: float) -> float:
        return self.value + side * self._noise.reach(float(self.steps(np.ones(2)).max()), alpha, side, growth)


ESTIMATORS = {Beta: _BetaEstimator, Gamma: _GammaEstimator, WidestGap: _WidestGapEstimator, BinBounds: _BinEstimator}
