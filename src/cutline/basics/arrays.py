"""Array types, and sums and hashes that do not depend on the order of the rows."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutline.basics.threads import in_chunks

Array: TypeAlias = NDArray[Any]
# A number, an array of numbers, or a symbol in the report: anything with plain arithmetic.
Value: TypeAlias = Any

_CHUNK = 2**15
_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9)


def steady(add: Callable[[Array], Value], terms: Array) -> Value:
    """Apply the summing function `add` so that any order of `terms` gives the same bits."""
    high, low = exact_pieces(terms, _largest(terms), len(terms))
    return add(high) + add(low)


def steady_in_chunks(add: Callable[[Array, slice], Value], terms: Array) -> Value:
    """The same for many terms and few sums. `add` is given some consecutive terms, and where they lie."""
    largest = _largest(terms)

    def both(part: slice) -> list[Value]:
        return [add(piece, part) for piece in exact_pieces(terms[part], largest, len(terms))]

    return np.sum(in_chunks(both, len(terms), _CHUNK), axis=0).sum(axis=0)


def steady_sum(terms: Array) -> Value:
    """In chunks that stay in the processor's cache, if there are many."""
    return steady_in_chunks(lambda piece, _: piece.sum(), terms) if few_sums(1, len(terms)) else steady(np.sum, terms)


def _largest(terms: Array) -> float:
    return max(float(terms.max(initial=0)), -float(terms.min(initial=0)))


def exact_pieces(terms: Array, largest: float, count: int) -> tuple[Array, Array]:
    """Each term as two pieces, on grids so coarse that no sum of `count` pieces is ever rounded.

    This is the pre-rounding of Demmel and Nguyen. No term may be larger than `largest`.
    """
    if not 0 < (reach := 2.0 * count * largest) < math.inf:
        return terms, np.zeros_like(terms)
    coarse = 2.0 ** math.ceil(math.log2(reach))
    fine = coarse * 2.0 ** (math.ceil(math.log2(count)) - 51)
    high = terms + coarse
    high -= coarse
    low = terms - high
    low += fine
    low -= fine
    return high, low


def few_sums(sums: int, terms: int) -> bool:
    """Whether `steady_in_chunks` pays."""
    return sums <= _CHUNK // 4 and terms > _CHUNK


def sums_by(codes: Array, size: int, terms: Array | None = None) -> Array:
    """The sum of `terms`, or the number of rows, for each code below `size`."""
    if not few_sums(size, len(codes)):
        add = partial(np.bincount, codes, minlength=size)
        return add().astype(float) if terms is None else steady(add, terms)
    if terms is None:
        return np.sum(in_chunks(lambda part: np.bincount(codes[part], None, size), len(codes)), axis=0, dtype=float)
    return steady_in_chunks(lambda piece, part: np.bincount(codes[part], piece, size), terms)


def ratio(top: Value, bottom: Value, otherwise: float = math.nan) -> Value:
    """`top / bottom`, or `otherwise` where `bottom` is 0."""
    if isinstance(top, float) and isinstance(bottom, float):
        return np.float64(float(top) / float(bottom) if bottom else otherwise)
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = np.divide(top, bottom)
    if np.count_nonzero(bottom) == np.size(bottom):
        return quotient
    return np.where(np.equal(bottom, 0), otherwise, quotient)[()]


def scrambled(values: Array, seed: int = 0) -> Array:
    """A hash of each number's bits, the same on every machine."""
    mixed = np.add(values.view(f"u{values.itemsize}"), np.uint64(seed * _MIXERS[0] % 2**64), dtype=np.uint64)
    for mixer in _MIXERS:
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(mixer)
    return mixed


def reverse_order(scores: Value) -> Value:
    """Its own inverse. Unlike negation, `~` cannot overflow an integer."""
    return -scores if scores.dtype.kind == "f" else ~scores
