"""Whether a heavy row could lie where only light ones were drawn.

An audit that followed this model has no heavy alert. One that followed another model has a few, and may have drawn
none of them. What gives it away is that light rows lie among the heavy ones.
"""

from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.grid import Grid
from cutline.counts.table import CountTable


def lacks_heavy_rows(table: CountTable) -> bool:
    """Whether one cell of a class holds only its lightest rows, and the other holds rows of several weights."""
    cases, weight, square = (table[name].reshape(2, 2) for name in ("cases", "weight", "square"))
    only_lightest = weight <= 1.000001 * table.weight_range(1)[0] * cases
    mixed = cases * ratio(square, weight, 0) > (1 + 1e-9) * weight
    return bool((only_lightest & mixed[::-1]).any())


def grid_with_strays(grid: Grid) -> Grid:
    if not grid.table.weighted:
        return grid
    strays = _strays(grid.table.each(lambda cells: np.diff(cells[:2])), ~grid.splittable)
    return replace(grid, table=grid.table.with_strays(strays))


def matrix_with_strays(table: CountTable) -> CountTable:
    """For a model without scores."""
    if not table.weighted:
        return table
    return table.with_strays(_strays(table.each(lambda cells: cells.reshape(2, 2).T), np.ones(2, bool)))


def _strays(blocks: CountTable, tied: Array) -> Array:
    """Over the lightest weight, from each class's sums in ranges of scores. A `tied` range holds a single score."""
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
    return np.minimum(times, among_heavier)
