"""The two sorts that everything rests on."""

from functools import cache
from timeit import repeat

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.threads import in_chunks

_SMALL, _LARGE = 2_000, 500_000


def sorted_copy(values: Array) -> Array:
    return in_order(values.copy())


def in_order(values: Array) -> Array:
    """Sorted, in place where that is fastest, so `values` must be the caller's own."""
    if len(values) >= _SMALL:
        # Exports are often ordered by score.
        glance = values[:: len(values) // 16].tolist()
        for step in (1, -1):
            if glance[::step] == sorted(glance) and _ascending(values[::step]):
                return np.ascontiguousarray(values[::step])
        if _by_polars(values):
            return pl.Series(values).sort().to_numpy()
    values.sort()
    return values


def _by_polars(values: Array) -> bool:
    return len(values) >= _LARGE and values.dtype.char not in "eg" and _polars_sorts_faster(values.dtype)


def _ascending(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all())


@cache
def _polars_sorts_faster(dtype: np.dtype[np.generic]) -> bool:
    """NumPy's vectorised sort is twice as fast as Polars' on most processors, and four times slower on some."""
    trial = np.random.default_rng(0).integers(0, 2**15, 2**16).astype(dtype)
    polars, numpy = (min(repeat(sort, number=1, repeat=3)) for sort in (pl.Series(trial).sort, lambda: np.sort(trial)))
    return 1.5 * polars < numpy


def sorting_order(values: Array) -> tuple[Array, Array]:
    """An order that sorts `values`, and the sorted values.

    Sorting values is several times faster than `argsort`, so each row's number rides in the low bits of its
    key. The few rows that the shortened keys leave out of order are then sorted properly.
    """
    if len(values) < _SMALL or values.dtype.char == "g":
        order = np.argsort(values)
        return order, values[order]
    row_bits = (len(values) - 1).bit_length()
    low, high = _ordered_bits(np.array([values.min(), values.max()]))
    spare = np.uint64(max(0, int(high - low).bit_length() + row_bits - 64))
    packed = np.empty(len(values), np.uint64)

    def pack(part: slice) -> None:
        keys = (_ordered_bits(values[part]) - low) >> spare << np.uint64(row_bits)
        np.bitwise_or(keys, np.arange(part.start, part.stop, dtype=np.uint64), out=packed[part])

    in_chunks(pack, len(values))
    packed = in_order(packed)
    order, ordered = np.empty(len(values), np.int64), np.empty_like(values)

    def unpack(part: slice) -> None:
        np.bitwise_and(packed[part], np.uint64(2**row_bits - 1), out=order[part].view(np.uint64))
        values.take(order[part], out=ordered[part], mode="clip")

    in_chunks(unpack, len(values))
    if spare and len(descents := np.flatnonzero(ordered[1:] < ordered[:-1])):
        keys = np.unique(packed[descents] >> np.uint64(row_bits)) << np.uint64(row_bits)
        crowded = spans(packed.searchsorted(keys), packed.searchsorted(keys | np.uint64(2**row_bits - 1), "right"))
        mended = crowded[np.argsort(ordered[crowded])]
        order[crowded], ordered[crowded] = order[mended], ordered[mended]
    return order, ordered


def _ordered_bits(values: Array) -> Array:
    """Unsigned integers in the same order as `values`."""
    if values.dtype.kind in "ub":
        return values.astype(np.uint64)
    if values.dtype.kind == "i":
        return values.astype(np.int64).view(np.uint64) ^ np.uint64(2**63)
    bits = np.add(values, 0.0, dtype=float).view(np.int64)  # Adding 0 turns -0.0 into 0.0.
    return (bits ^ ((bits >> 63) | np.int64(-(2**63)))).view(np.uint64)


def count_below(ordered: Array, keys: Array) -> Array:
    """For ascending `keys`, how many of `ordered` lie below each."""
    if min(len(keys), len(ordered)) < _SMALL:
        return ordered.searchsorted(keys)
    # A merge with every 16th value finds each key's stretch, which is then halved for all keys at once.
    merged = np.concatenate([keys, ordered[15::16]]).argsort(kind="stable")
    below = 16 * ((merged < len(keys)).nonzero()[0] - np.arange(len(keys)))
    for step in (8, 4, 2, 1):
        below += step * (ordered[step - 1 :].take(below, mode="clip") < keys)
    return np.minimum(below, len(ordered), out=below)


def gather(values: Array, order: Array) -> Array:
    out = np.empty(len(order), values.dtype)
    in_chunks(lambda part: values.take(order[part], out=out[part], mode="clip"), len(order))
    return out


def spans(starts: Array, stops: Array) -> Array:
    """The ranges from each start to its stop, end to end."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)


def run_lengths(starts: Array, end: int) -> Array:
    lengths = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1] = end - starts[-1]
    return lengths


def run_starts(ordered: Array) -> Array | None:
    """Where each run of equal values begins, or None if all values differ."""
    repeats = ordered[1:] == ordered[:-1]
    if not np.count_nonzero(repeats):
        return None
    fresh = np.empty(len(ordered), bool)
    fresh[0] = True
    np.logical_not(repeats, out=fresh[1:])
    return fresh.nonzero()[0]
