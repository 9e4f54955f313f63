"""Whether probabilities mean what they say: the isotonic reliability curve, and its band."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.bins import Bins
from cutline.counts.hull import hull
from cutline.counts.table import CountTable
from cutline.inference.calibration_noise import block_effect, stacked
from cutline.inference.design import INDEPENDENT, DesignEffect
from cutline.inference.distributions import HIGH, LOW, share_limit
from cutline.inference.estimate import Estimate
from cutline.inference.scores import ScoreInference
from cutline.inference.weights import unseen_by_decision
from cutline.metrics.intervals import Line
from cutline.metrics.probability import brier, calibration_intercept, calibration_slope


class Ranges(NamedTuple):
    """Runs of neighbouring blocks of scores, with limits on their shares of positives that hold for all at once."""

    lowest: Array
    highest: Array
    cases: Array
    stated: Array
    observed: Array
    low: Array
    high: Array


def ranges_of(scores: ScoreInference, of_interest: Callable[[Ranges], Array] | None = None) -> Ranges:
    """Clusters only widen limits, so they need no measuring for ranges that are not `of_interest` even without."""
    blocks, multipliers = scores.ranking.bins.blocks, np.array(scores.multipliers)[:, None]
    first, last = _runs(len(blocks))
    inside = (first <= np.arange(len(blocks))[:, None]) & (np.arange(len(blocks))[:, None] <= last)
    mass, squares = multipliers * blocks.weight @ inside, multipliers**2 * blocks.square @ inside
    stated = (multipliers * blocks.stated).sum(axis=0) @ inside / mass.sum(axis=0)
    observed, alpha = mass[0] / mass.sum(axis=0), scores.scenario.alpha / (2 * len(first))
    heaviest = (_unseen(blocks, scores.ranking.maxima)[..., None] * inside).max(axis=1) * multipliers

    def under(effects: list[DesignEffect]) -> Ranges:
        factors, heavier = stacked(effects).at(alpha)
        positives, negatives = zip(mass, squares * factors, strict=True)
        hit, alarm = heaviest * heavier
        low, high = (share_limit(positives, negatives, case, alpha, side) for case, side in ((alarm, LOW), (hit, HIGH)))
        cases = blocks.cases.sum(axis=0) @ inside
        return Ranges(blocks.first[first], blocks.last[last], cases, stated, observed, low, high)

    effects = [INDEPENDENT] * len(first)
    ranges = under(effects)
    wanted = of_interest(ranges) if of_interest and scores.scored.clusters else np.ones(len(first), bool)
    if scores.scored.rows is None or not wanted.any():
        return ranges
    for run in np.flatnonzero(wanted):
        residuals = np.array([[1], [0]]) - observed[run]
        effects[run] = block_effect(scores.scored.by_unit, multipliers * residuals * inside[:, run], inside[:, run])
    return under(effects)


def _unseen(blocks: Bins, maxima: Array) -> Array:
    """The weight of one unseen case of each class in each block."""
    sums = {"cases": blocks.cases.T, "weight": blocks.weight.T, "square": blocks.square.T}
    return unseen_by_decision(CountTable(sums, maxima), blocks.highest[1].max() < blocks.lowest[0].min()).T


def _runs(blocks: int) -> Array:
    """The first and the last block of runs of 1, 2, 4 and so on, which overlap by half."""
    lengths = (2**power for power in range(blocks.bit_length() + 1))
    runs = {
        (max(min(start, blocks - length), 0), min(start + length, blocks) - 1)
        for length in lengths
        for start in range(0, blocks, max(length // 2, 1))
    }
    return np.array(sorted(runs)).T


def reliability(scores: ScoreInference) -> dict[str, Array]:
    """The CORP curve, a row for each range of scores in ascending order. Its flat pieces are the hull's edges.

    If the true curve never falls, the chance at a score is at least the share of positives in any range below it,
    and at most that in any range above it. That gives the band (Dimitriadis et al., 2023).
    """
    from scipy.optimize import isotonic_regression

    ranking = scores.ranking
    ranges = ranges_of(scores)
    edges = np.unique(np.concatenate([hull(ranking)[0], ranges.lowest, [ranking.highest]]).astype(ranking.dtype))
    pieces = Bins.of(ranking, edges)
    mass = np.array(scores.multipliers)[:, None] * pieces.weight
    share = mass.sum(axis=0)
    observed = isotonic_regression(mass[0] / share, weights=share).x
    low = np.fmax.reduce(np.where(ranges.highest <= pieces.first[:, None], ranges.low, 0), axis=1)
    high = np.fmin.reduce(np.where(ranges.lowest >= pieces.last[:, None], ranges.high, 1), axis=1)
    return {
        "probability_from": pieces.first,
        "probability_to": np.append(pieces.first[1:], pieces.last[-1]),
        "observed": observed,
        "low": np.minimum(low, observed),
        "high": np.maximum(high, observed),
        "share": share,
    }


def decomposition(scores: ScoreInference, curve: dict[str, Array]) -> dict[str, float]:
    """brier = miscalibration - discrimination + uncertainty."""
    recalibrated = float(curve["share"] @ (curve["observed"] * (1 - curve["observed"])))
    prevalence = float(curve["share"] @ curve["observed"])
    uncertainty = prevalence * (1 - prevalence)
    return {
        "miscalibration": max(0.0, scores.value(brier) - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def logistic_line(scores: ScoreInference, with_slope: bool) -> Estimate:
    """The slope, or else the intercept, to four digits: fine bins stand in for the rows."""
    rough = replace(calibration_slope if with_slope else calibration_intercept, interval=Line(with_slope, exact=False))
    return ScoreInference(scores.scored, scores.scenario).interval(rough)
