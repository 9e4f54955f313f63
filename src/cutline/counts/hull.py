"""The ROC convex hull: the only thresholds that can be cheapest, whatever the costs and the prevalence."""

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.partition import ScorePartition, Steps
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.table import CountTable


def corners_of(fp: Array, tp: Array) -> Array:
    """Which points of a rising path are corners of its upper hull. Its ends always are."""
    from scipy.optimize import isotonic_regression

    moved = np.flatnonzero(np.diff(fp + tp, prepend=-np.inf) > 0)
    if len(moved) < 3:
        return moved
    rise, length = np.diff(tp[moved]), np.diff((fp + tp)[moved])
    # Pooling steps until their slopes only fall is the isotonic regression of the share of positives.
    fit = isotonic_regression(rise / length, weights=length, increasing=False)
    slopes = fit.x[fit.blocks[:-1]]
    bends = np.concatenate([[True], slopes[:-1] - slopes[1:] > 1e-14, [True]])
    return moved[fit.blocks[bends]]


def _candidates(part: ScorePartition) -> Array:
    steps = Steps(part)
    return steps.scores[::-1][corners_of(steps.fp[::-1], steps.tp[::-1])]


def hull(ranking: SortedScores) -> tuple[Array, CountTable]:
    """The corners from flagging nothing to flagging everything: the score of each but the first, and the counts."""
    grid = Grid.ends(ranking).including(np.concatenate(ranking.map(_candidates)))
    corners = corners_of(grid.table["weight"][1], grid.table["weight"][0])
    return grid.scores[corners[1:] - 1], grid.table.take(corners)
