"""Array types, and sums that do not depend on the order of their terms."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A number, an array of numbers, or a symbol in the report: anything with plain arithmetic.
Value: TypeAlias = Any


def steady(add: Callable[[Array], Value], terms: Array) -> Value:
    """Apply the summing function `add` so that any order of `terms` gives the same bits.

    Each term is cut into two pieces on grids so coarse that no sum of pieces is ever rounded
    (the pre-rounding of Demmel and Nguyen).
    """
    reach = 2.0 * len(terms) * max(float(terms.max(initial=0)), -float(terms.min(initial=0)))
    if not 0 < reach < math.inf:
        return add(terms)
    coarse = 2.0 ** math.ceil(math.log2(reach))
    fine = coarse * 2.0 ** (math.ceil(math.log2(len(terms))) - 51)
    high = terms + coarse
    high -= coarse
    low = terms - high
    low += fine
    low -= fine
    return add(high) + add(low)


def sums_by(codes: Array, size: int, terms: Array | None = None) -> Array:
    """The sum of `terms`, or the number of rows, for each code below `size`."""
    if terms is None:
        return np.bincount(codes, minlength=size).astype(float)
    return steady(lambda piece: np.bincount(codes, piece, size), terms)


def ratio(top: Value, bottom: Value, otherwise: float = math.nan) -> Value:
    """`top / bottom`, or `otherwise` where `bottom` is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), otherwise, np.divide(top, bottom))[()]
