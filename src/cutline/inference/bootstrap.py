"""A bootstrap of blocks of ranks rather than rows, so that its time does not grow with the data."""

from collections.abc import Sequence

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import CountTable

REPLICATES = 200
# Choosing again in each replicate finds only about two thirds of the optimism of a maximum.
_SHORTFALL = 1.5


def multipliers(sizes: Array, random: np.random.Generator, replicates: int = REPLICATES) -> Array:
    """For blocks that hold `sizes` cases, how many times over each is drawn, on a new next-to-last axis."""
    # Rounded, since the sampler takes another path for 10 than for 9.999999999999998.
    sizes = sizes[..., None, :].round(6)
    drawn = random.poisson(sizes, (*sizes.shape[:-2], replicates, sizes.shape[-1]))
    times = drawn / np.where(sizes == 0, 1, sizes)
    np.copyto(times, 1, where=sizes == 0)
    return times


def redrawn(sweep: CountTable, random: np.random.Generator, effect: Array, amounts: Sequence[str] = ()) -> CountTable:
    """Replicates, on a middle axis, of a table along a grid from flagging nothing to flagging everything."""
    blocks = sweep.each(lambda cells: np.abs(np.diff(cells, axis=1)))
    sizes = blocks["weight"][:2] * ratio(blocks["weight"][:2], blocks["square"][:2], 0)
    if amounts:
        # A block of unequal amounts varies as a smaller one of equal amounts does.
        amount, square = (sum(blocks.by_class(name + power) for name in amounts) for power in ("", "2"))
        sizes = np.fmin(sizes, amount * ratio(amount, square))
    times = multipliers(sizes / effect[:, None], random)
    # Replicates are read for their values alone, so they need no squares.
    plain = {name: cells for name, cells in blocks.sums.items() if name != "square" and name[-1] not in "23"}
    blocks = CountTable(plain, blocks.maxima)
    return blocks.each(lambda cells: accumulated(cells[:2, None] * times, cells[2:, None] * times))


def accumulated(if_flagged: Array, if_passed: Array) -> Array:
    """The cells at each point of a grid, from each class's sums in its gaps."""
    cells = np.zeros((4, *if_flagged.shape[1:-1], if_flagged.shape[-1] + 1))
    np.cumsum(if_flagged, axis=-1, out=cells[:2, ..., 1:])
    np.cumsum(if_passed[..., ::-1], axis=-1, out=cells[2:, ..., -2::-1])
    return cells


def optimism(in_replicates: Value, in_sample: Array) -> float:
    """How much higher a value is where it was picked: given each replicate's value and the sample's at its pick."""
    with np.errstate(invalid="ignore"):
        gaps = in_replicates - in_sample
    gaps = gaps[np.isfinite(gaps)]
    return _SHORTFALL * float(gaps.mean()) if len(gaps) else 0.0
