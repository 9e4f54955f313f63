"""Whether probabilities mean what they say: the isotonic reliability curve, and its band."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.bins import Bins, tenth_starts
from cutline.counts.hull import hull
from cutline.counts.table import CountTable
from cutline.inference.calibration_line import logistic_line
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scores import ScoreInference
from cutline.metrics.probability import brier
from cutline.metrics.threshold import precision

__all__ = ["Ranges", "decomposition", "logistic_line", "ranges_of", "reliability"]

_BLOCKS = 20


class Ranges(NamedTuple):
    """Every run of neighbouring blocks of scores, with limits on its share of positives that hold for all at once."""

    lowest: Array
    highest: Array
    cases: Array
    stated: Array
    observed: Array
    low: Array
    high: Array


def ranges_of(bins: Bins, scores: ScoreInference) -> Ranges:
    """A block holds about as much of the two classes as any other, and lies within one tenth of probability."""
    blend = ratio(bins.weight, bins.weight.sum(axis=1, keepdims=True), 0).mean(axis=0)
    # Rounded, so that the last digits of a sum do not move a block's edge.
    even = np.unique(np.floor((blend.cumsum() - blend / 2).round(9) * _BLOCKS), return_index=True)[1]
    blocks = bins.merged(np.union1d(even, tenth_starts(bins, scores.ranking.dtype)))
    first, last = np.triu_indices(len(blocks))
    block = np.arange(len(blocks))[:, None]
    inside = (first <= block) & (block <= last)
    multipliers = np.array(scores.multipliers)
    mass = multipliers[:, None] * blocks.weight @ inside

    names = ("cases", "weight", "square") if "weight" in scores.ranking.totals[0] else ("cases",)
    sums = {name: np.concatenate([getattr(blocks, name) @ part for part in (inside, ~inside)]) for name in names}
    runs = MatrixInference(
        CountTable(sums, scores.ranking.maxima), replace(scores.scenario, costs=None), {precision: scores.effect(brier)}
    )
    low, high = (runs.bound(precision, scores.scenario.alpha / (2 * len(first)), side) for side in (LOW, HIGH))
    stated = multipliers @ blocks.stated @ inside / mass.sum(axis=0)
    cases = blocks.cases.sum(axis=0) @ inside
    return Ranges(blocks.first[first], blocks.last[last], cases, stated, mass[0] / mass.sum(axis=0), low, high)


def reliability(scores: ScoreInference) -> dict[str, Array]:
    """The CORP curve, a row for each range of scores in ascending order. Its flat pieces are the hull's edges.

    If the true curve never falls, the chance at a score is at least the share of positives in any range below it,
    and at most that in any range above it. That gives the band (Dimitriadis et al., 2023).
    """
    from scipy.optimize import isotonic_regression

    ranking = scores.ranking
    ranges = ranges_of(Bins.fine(ranking), scores)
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
