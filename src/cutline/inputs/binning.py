"""Ranges with round edges for a column of measurements, which do not depend on how its rows are ordered or parted."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from itertools import count, pairwise

import numpy as np

from cutline.basics.arrays import Array, scrambled
from cutline.inputs.labels import Label, understood
from cutline.inputs.numbers import as_numbers
from cutline.inputs.vectors import Categorical

MOST_VALUES = 20
_RANGES = 5
# How far an edge may lie from its quantile, to be rounder.
_LEEWAY = 0.07
_SAMPLED = 2048
# Where `fine_edges` aims, and how far off it may be.
_FINE = np.array([0.005, 0.0125, *np.arange(1, 40) / 40, 0.9875, 0.995])
_EACH_ALONE = 100
_FINE_LEEWAY = np.minimum(0.012, np.minimum(_FINE, 1 - _FINE) / 3)


@dataclass(frozen=True)
class ValueSample:
    """The distinct values with the least hashes: a bottom-k sketch, which is the same however it was merged."""

    values: Array
    fractions: bool
    numeric: bool = True

    @classmethod
    def of(cls, values: Array) -> "ValueSample":
        distinct = np.unique(values[np.isfinite(values)] + 0.0)
        return cls(_least_hashes(distinct), bool((distinct != np.floor(distinct)).any()))

    def join(self, other: "ValueSample") -> "ValueSample":
        values = _least_hashes(np.union1d(self.values, other.values))
        return ValueSample(values, self.fractions or other.fractions, self.numeric and other.numeric)


def _least_hashes(distinct: Array) -> Array:
    if len(distinct) <= _SAMPLED:
        return distinct
    return np.sort(distinct[scrambled(distinct).argpartition(_SAMPLED)[:_SAMPLED]])


def has_fractions(labels: Collection[Label]) -> bool:
    """Whether all are numbers, and some are not whole."""
    others = [label for label in labels if not isinstance(understood(label), int)]
    try:
        values = as_numbers(Categorical(np.arange(len(others)), others), "").values
    except ValueError:
        return False
    return bool((values != np.floor(values)).any())


def round_edges(ascending: Array) -> list[float]:
    """Near the quantiles of the distinct values, so that one very common value does not take all ranges."""
    edges = []
    for share in np.arange(1, _RANGES) / _RANGES:
        places = [round((share + step) * (len(ascending) - 1)) for step in (-_LEEWAY, 0, _LEEWAY)]
        edges.append(_roundest(*(Decimal(str(ascending[place])) for place in places)))
    return sorted(set(edges))


def fine_edges(ascending: Array, reached: Array | None) -> list[float]:
    """Each of few values, or else about forty round ones. `reached` are the running frequencies, if there are any."""
    if not len(ascending):
        return []
    fresh = ascending[1:] != ascending[:-1]
    if np.count_nonzero(fresh) < _EACH_ALONE:
        return list(ascending[1:][fresh].tolist())
    ranks = (_FINE + np.outer([-1, 0, 1], _FINE_LEEWAY)) * (len(ascending) if reached is None else reached[-1])
    places = ranks.astype(np.intp) if reached is None else reached.searchsorted(ranks, "right")
    windows = set(map(tuple, ascending[places].T.tolist()))
    # A common value gets a range to itself.
    for common in {low for low, _, high in windows if low == high}:
        first, stop = ascending.searchsorted(common), ascending.searchsorted(common, "right")
        steps = [ascending[place - 1 : place + 1].tolist() for place in (first, stop) if 0 < place < len(ascending)]
        windows |= {(low, high, high) for low, high in steps}
    edges = sorted({_roundest(*(Decimal(str(end)) for end in window)) for window in windows if window[0] < window[2]})
    return list(dict(zip(ascending.searchsorted(edges).tolist(), edges, strict=True)).values())


def _roundest(low: Decimal, aim: Decimal, high: Decimal) -> float:
    """The number above `low` and up to `high` that is a multiple of the largest step, and of those nearest `aim`."""
    exponents = count(max(abs(low), abs(high)).adjusted() + 1, -1)
    steps = (Decimal(digit).scaleb(exponent) for exponent in exponents for digit in (5, 1))
    while True:
        step = next(steps)
        below = math.floor(aim / step) * step
        if inside := [edge for edge in (below, below + step) if low < edge <= high]:
            return float(min(inside, key=lambda edge: abs(edge - aim)))


def range_names(edges: list[float]) -> list[str]:
    shown = [f"{edge:,}".removesuffix(".0") for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(shown)]
    return [f"under {shown[0]}", *between, f"{shown[-1]} and over"]
