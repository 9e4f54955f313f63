"""Whether a heavy row could lie where only light ones were drawn.

An audit that is judged at its own threshold has no heavy alert. One that followed another model, or is judged a little
lower, has a few, and may have drawn none of them. What gives it away is that light rows lie among the heavy ones, or
that the flagged rows stop short of the threshold. Each class's stray weight is in units of its lightest.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.grid import Grid
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.table import CountTable

# How many of the lowest flagged scores give their usual spacing.
_NEAREST = 20
# Chance leaves a gap of so many spacings once in a hundred times.
_BY_CHANCE = 5


def grid_with_strays(grid: Grid) -> Grid:
    if not grid.table.weighted:
        return grid
    return replace(grid, table=grid.table.with_strays(_strays(_blocks(grid), ~grid.splittable)))


def matrix_with_strays(table: CountTable) -> CountTable:
    """For a model without scores."""
    if not table.weighted:
        return table
    return table.with_strays(_strays(table.each(lambda cells: cells.reshape(2, 2).T), np.ones(2, bool)))


def cut_with_strays(table: CountTable, cut: Array, ranking: SortedScores, grid: Callable[[], Grid]) -> CountTable:
    """The `grid` costs passes over the rows, so it is only asked where it can matter."""
    if not table.weighted:
        return table
    cases, weight, square = (table[name].reshape(2, 2) for name in ("cases", "weight", "square"))
    lightest, heaviest = table.weight_range(1)
    only_light = (weight <= 1.000001 * lightest * cases) & (lightest < heaviest)
    mixed = cases * ratio(square, weight, 0) > (1 + 1e-9) * weight
    undrawn = _undrawn(ranking, cut[0], cases[0]) if len(cut) and only_light[0].any() else 0.0
    if not undrawn and not (only_light & mixed[::-1]).any():
        return table.with_strays(np.zeros(2))
    return table.with_strays(_strays(_blocks(grid()), ~grid().splittable, undrawn))


def _blocks(grid: Grid) -> CountTable:
    return grid.table.each(lambda cells: np.diff(cells[:2]))


def _undrawn(ranking: SortedScores, cut: float, flagged: Array) -> float:
    """How many more rows would lie between the cut and the lowest flagged one, were they drawn like those above."""
    ranks = [np.arange(max(own - _NEAREST, 0), own) for own in flagged]
    scores = np.unique(np.concatenate(ranking.map(lambda part: part.scores_at(ranks))))[:_NEAREST].astype(float)
    if len(scores) < 2 or not np.isfinite(scores).all() or scores[0] == scores[-1]:
        return 0.0
    spacing = (scores[-1] - scores[0]) / (len(scores) - 1)
    return max(float((scores[0] - cut) / spacing) - _BY_CHANCE, 0) * _NEAREST / len(scores)


def _strays(blocks: CountTable, tied: Array, undrawn: float = 0.0) -> Array:
    """From each class's sums in ranges of scores. A `tied` range holds a single score."""
    cases, weight, square = (blocks[name] for name in ("cases", "weight", "square"))
    lightest, heaviest = blocks.weight_range(2)
    noise = 1e-9 * weight.sum(axis=1, keepdims=True)
    beyond = weight - lightest * cases
    heavier = beyond > noise
    # Sums tell how many of the lightest rows a range holds only if its other rows are of the heaviest.
    countable = np.abs((lightest + heaviest) * weight - square - lightest * heaviest * cases) <= noise * heaviest
    light = countable * (cases - ratio(beyond, heaviest - lightest, 0))
    earlier, later = heavier.cumsum(axis=1) - heavier, heavier[:, ::-1].cumsum(axis=1)[:, ::-1] - heavier
    among_heavier = (light * ((earlier * later > 0) | (heavier & tied))).sum(axis=1)
    outermost = heavier & (earlier * later == 0)
    times = np.where(outermost, ratio(square - lightest * weight, lightest * beyond), np.inf).min(axis=1)
    # Two models disagree about as often one way as the other, so a few rows out of place allow for only a few.
    return np.where(heavier.any(axis=1), np.minimum(times, among_heavier + undrawn), 0)
