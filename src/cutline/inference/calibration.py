"""Whether probabilities mean what they say: the isotonic reliability curve, its band, and the logistic line."""

import math
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable
from cutline.inference.distributions import HIGH, LOW, special, z_score
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.scores import ScoreInference
from cutline.metrics.probability import brier
from cutline.metrics.threshold import precision

_BAND_BLOCKS = 24
_NEWTON_STEPS = 50


def reliability(scores: ScoreInference) -> dict[str, Array]:
    """The CORP curve, a row for each range of scores in ascending order. Its flat pieces are the hull's edges."""
    corners, at_corners = hull(scores.ranking)
    blocks = scores.scored.blocks
    cuts = blocks.evenly_spaced(_BAND_BLOCKS)
    grid = Grid.ends(scores.ranking).including(np.concatenate([corners, blocks.scores[cuts]]))

    def masses(table: CountTable) -> Array:
        return np.diff(table["weight"][:2], axis=1) * np.array(scores.multipliers)[:, None]

    edges = masses(at_corners)
    observed = (edges[0] / edges.sum(axis=0))[(-corners.astype(float)).searchsorted(-grid.scores.astype(float))]
    low, high = _band(scores, blocks.table.take(np.concatenate([[0], cuts + 1])))
    block = (-blocks.scores[cuts].astype(float)).searchsorted(-grid.scores.astype(float))
    columns = {
        "probability_from": grid.scores.astype(float),
        "probability_to": np.concatenate([grid.scores[:1], grid.scores[:-1]]).astype(float),
        "observed": observed,
        "low": np.minimum(low[block], observed),
        "high": np.maximum(high[block], observed),
        "share": masses(grid.table).sum(axis=0),
    }
    return {name: values[::-1] for name, values in columns.items()}


def _band(scores: ScoreInference, sweep: CountTable) -> tuple[Array, Array]:
    """For each block, limits that hold for all at once if the true curve never falls (Dimitriadis et al., 2023).

    The chance at a score is at least the share of positives in any run of blocks below it, and at most that in
    any run above it.
    """
    blocks = sweep["cases"].shape[1] - 1
    first, stop = np.triu_indices(blocks + 1, 1)

    def as_flagged(cells: Array) -> Array:
        inside = np.maximum(cells[:2, stop] - cells[:2, first], 0)
        return np.concatenate([inside, np.maximum(cells[:2, -1:] - inside, 0)])

    runs = MatrixInference(
        sweep.each(as_flagged), replace(scores.scenario, costs=None), {precision: scores.effect(brier)}
    )
    low, high = (runs.bound(precision, scores.scenario.alpha / (2 * len(first)), side) for side in (LOW, HIGH))
    block = np.arange(blocks)[:, None]
    # A block of one score is not blurred, so it also speaks for itself.
    single = blocks == len(scores.scored.blocks.scores) and not scores.scored.blocks.splittable.any()
    below, above = first >= block + (not single), stop <= block + single
    return np.fmax.reduce(np.where(below, low, 0), axis=1), np.fmin.reduce(np.where(above, high, 1), axis=1)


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
    """The slope of the truth on the scores' log-odds, or else the intercept with the slope held at 1."""
    scenario = scores.scenario
    fits = [_fit(scores.under(extreme), with_slope) for extreme in scenario.extremes(brier, scenario.alpha / 2)]
    central = fits[0] if len(fits) == 1 else _fit(scores, with_slope)
    if central is None or None in fits:
        reason = "no finite line fits: the scores are constant, or part the classes perfectly"
        return Estimate.undefined(reason, scenario.confidence_level)
    z = z_score(scenario.alpha / 2) * math.sqrt(scores.effect(brier).factors.max())
    ends = [fit[0] + side * z * fit[1] for fit in fits if fit for side in (LOW, HIGH)]
    return Estimate(central[0], min(ends), max(ends), "logistic", confidence_level=scenario.confidence_level)


def _fit(scores: ScoreInference, with_slope: bool) -> tuple[float, float] | None:
    """Newton's method with halved steps; gives the coefficient and its standard error."""
    free = slice(0, 1 + with_slope)
    line = np.array([0.0, 0.0 if with_slope else 1.0])
    now = _likelihood(scores, line)
    for _ in range(_NEWTON_STEPS):
        information = now[2][free, free]
        if not np.isfinite(information).all() or np.linalg.det(information) <= 1e-12 * information.diagonal().prod():
            return None
        inverse = np.linalg.inv(information)
        step = np.zeros(2)
        step[free] = inverse @ now[1][free]
        if np.abs(step).max() < 1e-7:
            # The sandwich allows for a wrong model and for weights; the model's own variance, for few errors.
            variance = max((inverse @ meat[free, free] @ inverse)[-1, -1] for meat in now[3:])
            return float((line + step)[int(with_slope)]), math.sqrt(variance)
        while (tried := _likelihood(scores, line + step))[0] < now[0] - 1e-12:
            step /= 2
        line, now = line + step, tried
    return None


def _likelihood(scores: ScoreInference, line: Array) -> list[Array]:
    """The log-likelihood, its gradient and information, and the gradient's variance as seen and as modelled."""
    multipliers = scores.multipliers

    def kernel(part: ScorePartition) -> list[Array]:
        sums = []
        for side, share, sign in zip(part.sides, multipliers, (1, -1), strict=True):
            # Scores of exactly 0 or 1 have no log-odds.
            side = side.slice(int(side.scores.searchsorted(0, "right")), int(side.scores.searchsorted(1)))
            x = special().logit(side.scores.astype(float))
            agreement = sign * (line[0] + line[1] * x)
            miss = special().expit(-agreement)
            weight, square = side.terms("weight") * share, side.terms("square") * share**2
            pull, curvature = sign * miss * weight, miss * (1 - miss)
            products = [_products(terms, x) for terms in (curvature * weight, miss * miss * square, curvature * square)]
            sums.append(
                [(special().log_expit(agreement) * weight).sum(), np.array([pull.sum(), (pull * x).sum()]), *products]
            )
        return [first + second for first, second in zip(*sums, strict=True)]

    return [np.sum(terms, axis=0) for terms in zip(*scores.ranking.map(kernel), strict=True)]


def _products(terms: Array, x: Array) -> Array:
    cross = terms * x
    return np.array([[terms.sum(), cross.sum()], [cross.sum(), (cross * x).sum()]])
