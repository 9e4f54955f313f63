"""The logistic regression of the truth on the scores' log-odds: the calibration slope and intercept."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.counts.bins import Bins
from cutline.counts.class_scores import ClassScores
from cutline.inference.distributions import HIGH, LOW, special, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.scores import ScoreInference
from cutline.metrics.probability import brier

_NEWTON_STEPS = 100
# A fit of the bins is good to four digits where the log-odds that inform it have at least this variance.
_WIDE_AGAINST_BINS = 0.1
_NO_LINE = "no finite line fits: the scores are constant, or part the classes perfectly"


class _Likelihood(NamedTuple):
    log: float
    gradient: Array
    information: Array


class _Points(NamedTuple):
    """Cases of the classes that `sign` marks with 1 and -1, whose weights are shares of the population."""

    log_odds: Array
    sign: Value
    weight: Value

    def misses(self, line: Array) -> Array:
        """The chance that `line` gives to the other class."""
        return special().expit(-self.sign * (line[0] + line[1] * self.log_odds))

    def likelihood(self, line: Array) -> _Likelihood:
        log = special().log_expit(self.sign * (line[0] + line[1] * self.log_odds))
        misses = -np.expm1(log)
        residuals = self.sign * misses * self.weight
        gradient = np.array([residuals.sum(), (residuals * self.log_odds).sum()])
        information = _products(misses * (1 - misses) * self.weight, self.log_odds)
        return _Likelihood(float((log * self.weight).sum()), gradient, information)


def logistic_line(scores: ScoreInference, with_slope: bool) -> Estimate:
    """The slope, or else the intercept with the slope held at 1. Scores of exactly 0 or 1 are left out."""
    return line_from(Bins.fine(scores.ranking), scores, with_slope, exact=True)


def line_from(bins: Bins, scores: ScoreInference, with_slope: bool, exact: bool) -> Estimate:
    """Unless it must be `exact` to the last digits, the fit is that of the fine `bins`, and reads no row."""
    scenario = scores.scenario
    central = _fit(bins, scores, with_slope, exact)
    extremes = [
        central if extreme is scenario else _fit(bins, scores.under(extreme), with_slope, exact)
        for extreme in scenario.extremes(brier, scenario.alpha / 2)
    ]
    if central is None or None in extremes:
        return Estimate.undefined(_NO_LINE, scenario.confidence_level)
    ends = [fit[0] + side * fit[1] for fit in extremes if fit for side in (LOW, HIGH)]
    return Estimate(central[0], min(ends), max(ends), "logistic", confidence_level=scenario.confidence_level)


def _fit(bins: Bins, scores: ScoreInference, with_slope: bool, exact: bool) -> tuple[float, float] | None:
    """The coefficient, and how far its interval reaches."""
    inside = (bins.means > 0) & (bins.means < 1)
    lowest, highest = (
        bins.lowest.min(axis=1, where=inside, initial=1),
        bins.highest.max(axis=1, where=inside, initial=0),
    )
    overlap = (lowest < highest[::-1]).all()
    if not inside.any(axis=1).all() or (with_slope and not overlap):
        return None
    side, multipliers = np.nonzero(inside)[0], np.array(scores.multipliers)
    points = _Points(special().logit(bins.means[inside]), 1 - 2 * side, bins.weight[inside] * multipliers[side])
    free = slice(0, 1 + with_slope)
    start = np.array([0.0, 0.0 if with_slope else 1.0])
    fit = _newton(points.likelihood, start, free)
    coarse = fit is None or (with_slope and _variance_of_log_odds(fit[1]) < _WIDE_AGAINST_BINS)
    if exact or coarse:
        fit = _newton(partial(_of_rows, scores), start if fit is None or coarse else fit[0], free)
    if fit is None:
        return None
    line, information = fit
    direction = np.linalg.inv(information[free, free])[-1]
    misses, square = points.misses(line), bins.square[inside] * multipliers[side] ** 2
    # The sandwich allows for a wrong model and for weights; the model's own variance, for few errors.
    variance = max(
        direction @ _products(terms * square, points.log_odds)[free, free] @ direction
        for terms in (misses**2, misses * (1 - misses))
    )
    variance *= scores.effect(brier).factors.max()
    return float(line[int(with_slope)]), z_score(scores.scenario.alpha / 2) * math.sqrt(max(variance, 0))


def _newton(likelihood: Callable[[Array], _Likelihood], line: Array, free: slice) -> tuple[Array, Array] | None:
    """The best line and its information, by Newton's method with halved steps."""
    now = likelihood(line)
    for _ in range(_NEWTON_STEPS):
        information = now.information[free, free]
        if not np.isfinite(information).all() or np.linalg.det(information) <= 1e-12 * information.diagonal().prod():
            return None
        step = np.zeros(2)
        step[free] = np.linalg.solve(information, now.gradient[free])
        # The error after a step is about the square of the step.
        if np.abs(step).max() < 1e-5:
            return line + step, now.information
        while (tried := likelihood(line + step)).log < now.log - 1e-12 * abs(now.log):
            step /= 2
        line, now = line + step, tried
    return None


def _of_rows(scores: ScoreInference, line: Array) -> _Likelihood:
    multipliers = scores.multipliers

    def kernel(side: ClassScores, positive: bool) -> _Likelihood:
        inside = (side.scores > 0) & (side.scores < 1)
        weight = np.broadcast_to(side.terms("weight"), inside.shape)[inside] * multipliers[not positive]
        return _Points(special().logit(side.scores[inside].astype(float)), 2 * positive - 1, weight).likelihood(line)

    pieces = scores.ranking.map_sides(kernel)
    return _Likelihood(*(np.sum(terms, axis=0) for terms in zip(*pieces, strict=True)))


def _variance_of_log_odds(information: Array) -> float:
    return float(np.linalg.det(information / information[0, 0]))


def _products(terms: Array, log_odds: Array) -> Array:
    cross = terms * log_odds
    return np.array([[terms.sum(), cross.sum()], [cross.sum(), (cross * log_odds).sum()]])
