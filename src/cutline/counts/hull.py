"""The ROC convex hull: the only thresholds that can be cheapest, whatever the costs and the prevalence."""

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.partition import ScorePartition, Steps
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.table import CountTable


def corners_of(fp: Array, tp: Array) -> Array:
    """Which points of a rising path are corners of its upper hull. Its ends always are."""
    return _corners(np.diff(fp), np.diff(tp)) if len(fp) else np.empty(0, np.intp)


def _corners(run: Array, rise: Array) -> Array:
    from scipy.optimize import isotonic_regression

    moves = np.flatnonzero(run + rise > 0)
    moved = np.concatenate([[0], moves + 1])
    if len(moved) < 3:
        return moved
    rise, length = rise[moves], (run + rise)[moves]
    # Pooling steps until their slopes only fall is the isotonic regression of the share of positives.
    fit = isotonic_regression(rise / length, weights=length, increasing=False)
    slopes = fit.x[fit.blocks[:-1]]
    bends = np.concatenate([[True], slopes[:-1] - slopes[1:] > 1e-14, [True]])
    return moved[fit.blocks[bends]]


def _steps(flagged: Array, passed: Array) -> Array:
    """The weight between thresholds, from the smaller of the two running sums: a vast one would swallow it."""
    return np.where(flagged[1:] <= passed[:-1], np.diff(flagged), -np.diff(passed))


def _candidates(part: ScorePartition) -> Array:
    steps = Steps(part)
    if not len(steps.scores):
        return steps.scores
    run = _steps(steps.fp[::-1], part.negatives.under("weight", steps.first_tied)[::-1])
    return steps.scores[::-1][_corners(run, np.broadcast_to(steps.mass, steps.scores.shape)[-2::-1])]


def hull(ranking: SortedScores) -> tuple[Array, CountTable]:
    """The corners from flagging nothing to flagging everything: the score of each but the first, and the counts."""
    grid = Grid.ends(ranking).including(np.concatenate(ranking.map(_candidates)))
    tp, fp, fn, tn = grid.table["weight"]
    corners = _corners(_steps(fp, tn), _steps(tp, fn))
    return grid.scores[corners[1:] - 1], grid.table.take(corners)
