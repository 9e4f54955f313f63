"""The logistic regression of the truth on the scores' log-odds: the calibration slope and intercept."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import amount, counted
from cutline.counts.bins import Bins
from cutline.counts.class_scores import ClassScores
from cutline.inference.calibration_noise import block_effect, modelled_square, weight_ratios
from cutline.inference.design import INDEPENDENT, Design, DesignEffect
from cutline.inference.distributions import special, z_score
from cutline.inference.estimators import Estimator
from cutline.inference.linearised import Slopes
from cutline.inference.matrix import CLASSES, EMPTY
from cutline.inputs.rows import Rows
from cutline.metrics.intervals import Line

_NEWTON_STEPS = 100
# A fit of the bins is good to four digits where the log-odds that inform it have at least this variance.
_WIDE_AGAINST_BINS = 0.1
LEFT_OUT = "certain-scores-left-out"
_NO_LINE = "no finite line fits: the scores are constant, or part the classes perfectly"


class _Points(NamedTuple):
    """Cases of one class, with their weights as shares of the population."""

    positive: bool
    log_odds: Array
    weight: Array
    square: Array

    @classmethod
    def of(cls, positive: bool, scores: Array, weight: Value, square: Value, multiplier: float) -> "_Points":
        """Scores of exactly 0 or 1 have no log-odds, so they are given no say."""
        inside = (scores > 0) & (scores < 1)
        log_odds = special().logit(np.where(inside, scores, 0.5).astype(float))
        return cls(positive, log_odds, inside * weight * multiplier, inside * square * multiplier**2)

    def log_chance(self, line: Array) -> Array:
        """Of their own class."""
        return special().log_expit((2 * self.positive - 1) * (line[0] + line[1] * self.log_odds))

    def likelihood(self, line: Array) -> Array:
        """Its logarithm, then its gradient, then the information as a row."""
        log, x = self.log_chance(line), self.log_odds
        miss = -np.expm1(log)
        missed, sign = miss * self.weight, 2 * self.positive - 1
        curvature = missed * (1 - miss)
        cross = curvature @ x
        gradient = sign * missed.sum(), sign * (missed @ x)
        return np.array([log @ self.weight, *gradient, curvature.sum(), cross, cross, (curvature * x) @ x])

    def influence(self, line: Array, direction: Array) -> Array:
        """Of a unit of weight, on the coefficient whose row of the inverse information is `direction`."""
        return (1 - 2 * self.positive) * np.expm1(self.log_chance(line)) * (direction[0] + direction[1] * self.log_odds)

    def spread(self, line: Array, direction: Array, ratios: Array) -> Array:
        """Its squared influences as seen and as modelled, and the sums that centre the first on the class's mean."""
        miss, along = -np.expm1(self.log_chance(line)), direction[0] + direction[1] * self.log_odds
        influence = (2 * self.positive - 1) * miss * along
        modelled = modelled_square(miss, ratios[int(not self.positive)]) * along**2
        squared = [self.square @ term for term in (influence**2, modelled, influence)]
        return np.array([*squared, self.square.sum(), self.weight @ influence, self.weight.sum()])


# Adds up a function of points, for the positives and for the negatives.
_Total = Callable[[Callable[[_Points], Array]], Array]


class _Fit(NamedTuple):
    line: Array
    # The coefficient's row of the inverse information.
    direction: Array
    variance: float
    effect: DesignEffect


class LineEstimator(Estimator):
    """The slope, or else the intercept with the slope held at 1."""

    @lazy
    def _fit(self) -> _Fit:
        assert isinstance(self.metric.interval, Line)
        fit = _fitted(self, self.metric.interval.with_slope, self.metric.interval.exact)
        return fit or _Fit(np.full(2, np.nan), np.zeros(2), math.nan, INDEPENDENT)

    @property
    def reason(self) -> str:
        absent = [name for name, cases in zip(CLASSES, self.scored.ranking.total("cases"), strict=True) if not cases]
        return EMPTY[absent[0]] if absent else _NO_LINE * math.isnan(self.value)

    @lazy
    def value(self) -> float:
        assert isinstance(self.metric.interval, Line)
        return float(self._fit.line[int(self.metric.interval.with_slope)])

    @property
    def effect(self) -> DesignEffect:
        return self._fit.effect

    def limit(self, alpha: float, side: int, growth: float) -> float:
        return self.value + side * z_score(alpha) * math.sqrt(self._fit.variance * self.effect.at(alpha, growth)[0][0])

    def steps(self, times: Array) -> Array:
        """A case's log-odds have no bound, so no allowance would do."""
        return np.zeros(2)

    def slopes(self, rows: Rows) -> Slopes:
        slopes, weights = np.empty(len(rows)), Design.of(rows).weight
        for positive, multiplier in zip((True, False), self.multipliers, strict=True):
            mask = rows.positive == positive
            points = _Points.of(positive, rows.scores[self.scored.model][mask], 1.0, 1.0, multiplier)
            own = points.influence(self._fit.line, self._fit.direction) * points.weight
            slopes[mask] = own - np.average(own, weights=weights[mask]) if self.scenario.fixes_classes else own
        return {"weight": slopes}


def left_out(bins: Bins) -> tuple[Finding, ...]:
    message = (
        f"The calibration slope and intercept leave out {amount(bins.certain)} of {counted(bins.cases.sum(), 'row')}, "
        "as a score of exactly 0 or 1 has no log-odds. If the scores were rounded, use them unrounded."
    )
    return (Finding(LEFT_OUT, message),) if bins.certain else ()


def _fitted(scores: Estimator, with_slope: bool, exact: bool) -> _Fit | None:
    bins, multipliers = scores.scored.ranking.bins, scores.multipliers
    inside = (bins.means > 0) & (bins.means < 1)
    lowest, highest = bins.lowest.min(1, where=inside, initial=1), bins.highest.max(1, where=inside, initial=0)
    if not inside.any(axis=1).all() or (with_slope and (lowest >= highest[::-1]).any()):
        return None
    classes = list(map(_Points.of, (True, False), bins.means, bins.weight, bins.square, multipliers))

    def over_bins(kernel: Callable[[_Points], Array]) -> Array:
        return np.array([kernel(points) for points in classes])

    over_rows, free = partial(_over_rows, scores), slice(0, 1 + with_slope)
    # The scores as they are make the best start, unless they are worse than none.
    starts = [np.array([0.0, slope]) for slope in ((1, 0) if with_slope else (1,))]
    start = max(starts, key=lambda line: sum(points.log_chance(line) @ points.weight for points in classes))
    fit = _newton(over_bins, start, free)
    coarse = fit is None or (with_slope and np.linalg.det(fit[1] / fit[1][0, 0]) < _WIDE_AGAINST_BINS)
    if exact or coarse:
        fit = _newton(over_rows, start if fit is None or coarse else fit[0], free)
    if fit is None:
        return None
    (line, information), direction = fit, np.zeros(2)
    direction[free] = np.linalg.inv(information[free, free])[-1]
    variance = _variance(scores, over_rows if coarse else over_bins, line, direction)
    if scores.scored.rows is None:
        return _Fit(line, direction, variance, INDEPENDENT)
    influences = over_bins(lambda points: points.influence(line, direction) * points.weight)
    return _Fit(line, direction, variance, _design_effect(scores, influences))


def _variance(scores: Estimator, total: _Total, line: Array, direction: Array) -> float:
    """The larger of the sandwich, which allows for a wrong model, and the model's own, which allows for few errors."""
    ratios = weight_ratios(scores.scored, scores.scenario)
    seen, modelled, cross, square, first, mass = total(lambda points: points.spread(line, direction, ratios)).T
    variance = max(seen.sum(), modelled.sum())
    if scores.scenario.fixes_classes:
        # The classes' shares are stated, so the spread between them does not count.
        mean, sizes = ratio(first, mass, 0), mass * ratio(mass, square, 0)
        between = (2 * mean * cross - mean**2 * square) * np.maximum(1 - ratio(4, sizes, 1), 0)
        variance *= max(1 - float(ratio(between.sum(), seen.sum(), 0)), 0)
    return variance


def _design_effect(scores: Estimator, influences: Array) -> DesignEffect:
    """From the influence of each class in each fine bin, times its weight there."""
    bins, scenario = scores.scored.ranking.bins, scores.scenario
    influence = ratio(np.add.reduceat(influences, bins.block_starts, axis=1), bins.blocks.weight, 0)
    if scenario.fixes_classes:
        influence -= (influences.sum(axis=1) / bins.weight.sum(axis=1))[:, None]
    return block_effect(scores.scored.by_unit, influence)


def _newton(total: _Total, line: Array, free: slice) -> tuple[Array, Array] | None:
    """The best line and its information, by Newton's method with halved steps."""

    def likelihood(at: Array) -> Array:
        return total(lambda points: points.likelihood(at)).sum(axis=0)

    now = likelihood(line)
    for _ in range(_NEWTON_STEPS):
        information = now[3:].reshape(2, 2)
        own = information[free, free]
        if not np.isfinite(own).all() or np.linalg.det(own) <= 1e-12 * own.diagonal().prod():
            return None
        step = np.zeros(2)
        step[free] = np.linalg.solve(own, now[1:3][free])
        if not np.isfinite(step).all():
            return None
        # The error after a step is about the square of the step.
        if np.abs(step).max() < 1e-5:
            return line + step, information
        while (tried := likelihood(line + step))[0] < now[0] - 1e-12 * abs(now[0]):
            step /= 2
        line, now = line + step, tried
    return None


def _over_rows(scores: Estimator, kernel: Callable[[_Points], Array]) -> Array:
    multipliers = scores.multipliers

    def of_side(side: ClassScores, positive: bool) -> Array:
        terms = side.terms("weight"), side.terms("square")
        return kernel(_Points.of(positive, side.scores, *terms, multipliers[not positive]))

    parts = scores.scored.ranking.map(lambda part: [of_side(part.positives, True), of_side(part.negatives, False)])
    return np.sum(parts, axis=0)
