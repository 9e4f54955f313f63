"""A model's sorted scores, held in ranges. An engine supplies the ranges; all else is written here, once."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.basics.threads import in_chunks, in_parallel
from cutline.counts.part import Part
from cutline.counts.side import Side, neighbours
from cutline.counts.tally import UNIT_PEAKS, Tally, class_peaks, end_to_end, trivial_rules
from cutline.inputs.rows import Rows, Sums, where

Out = TypeVar("Out")

_ENTRIES_PER_PART = 2**17
_WORTH_PUTTING_OFF = 20_000
_FILTERED_AT_ONCE = 2**18


class Ranking(ABC):
    # Each class's sums over all its rows.
    totals: tuple[Sums, Sums]
    # As in `Tally`.
    peaks: Array
    # Ascending, in the scores' type: the lowest score that each part after the first may hold.
    edges: Array
    lowest: Any
    highest: Any
    # Whether a table with a row for every distinct score can be held.
    fits_in_memory: bool

    @abstractmethod
    def map(self, kernel: Callable[[Part], Out], only: Collection[int] | None = None) -> list[Out]:
        """`kernel` on each part, or on those numbered in `only`, from the lowest scores to the highest.

        A kernel may be pickled and run elsewhere, so it holds small values only and never the ranking.
        """

    def map_sides(self, kernel: Callable[[Side, bool], Out]) -> list[Out]:
        """`kernel` on pieces of each class, and whether it is the positive one. Plain rows may come unsorted."""
        both = self.map(lambda part: (kernel(part.positives, True), kernel(part.negatives, False)))
        return [out for pair in both for out in pair]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.edges.dtype

    def total(self, name: str) -> tuple[float, float]:
        positives, negatives = self.totals
        return positives[name if name in positives else "cases"], negatives[name if name in negatives else "cases"]

    @lazy
    def nothing_flagged(self) -> Tally:
        return trivial_rules(self.totals, self.peaks)[0]

    def part_of(self, scores: Array) -> Array:
        return self.edges.searchsorted(scores, "right")

    def tally(self, cuts: Array) -> Tally:
        """At each of `cuts`, which are of the scores' type and at least one."""
        home, peaks = self.part_of(cuts), self.peaks
        found = self.map(lambda part: part.tally(cuts[home == part.index], peaks), set(home.tolist()))
        if len(found) == 1:
            return found[0]
        return end_to_end(found).take(np.argsort(np.argsort(home, kind="stable")))


class MemoryRanking(Ranking):
    fits_in_memory = True

    def __init__(self, positives: Side, negatives: Side, peaks: Array) -> None:
        self._sides = (positives, negatives)
        self._entries = len(positives.scores) + len(negatives.scores)
        self.peaks = peaks
        self.totals = (positives.totals(), negatives.totals())
        high, low = positives.scores, negatives.scores
        high, low = high if len(high) else low, low if len(low) else high
        self.lowest, self.highest = min(high[0], low[0]), max(high[-1], low[-1])
        # Parts that fit the processor's cache, and that threads can share.
        self.edges = (high if len(high) > len(low) else low)[_ENTRIES_PER_PART::_ENTRIES_PER_PART]
        if len(self.edges):
            self.edges = np.unique(self.edges)

    @staticmethod
    def of(rows: Rows, model: str) -> Ranking:
        scores = rows.scores[model]
        scores = scores.view(np.uint8) if scores.dtype.kind == "b" else scores
        masks = [rows.positive, ~rows.positive]
        if not rows.sums:
            if len(scores) < _WORTH_PUTTING_OFF or not masks[0].any() or not masks[1].any():
                return MemoryRanking(
                    Side.of(where(masks[0], scores), {}), Side.of(where(masks[1], scores), {}), UNIT_PEAKS
                )
            return _NotYetSorted(*in_parallel(partial(_copied_out, scores), masks, len(scores)))
        # Without frequencies, squaring the sorted weights is cheaper than sorting their squares.
        carried = {name: terms for name, terms in rows.sums.items() if name != "square" or "cases" in rows.sums}

        def one_class(mask: Array) -> tuple[Side, list[float]]:
            sums = {name: where(mask, terms) for name, terms in carried.items()}
            return Side.of(where(mask, scores), sums), class_peaks(sums)

        (high, high_peaks), (low, low_peaks) = in_parallel(one_class, masks, len(scores))
        return MemoryRanking(high, low, np.array([high_peaks, low_peaks]).T)

    @lazy
    def _parts(self) -> list[Part]:
        if not len(self.edges):
            return [Part(*self._sides)]
        positives, negatives = (self._ranges(side) for side in self._sides)
        return [Part(high, low, index) for index, (high, low) in enumerate(zip(positives, negatives, strict=True))]

    def _ranges(self, side: Side) -> list[Side]:
        bounds = [0, *side.scores.searchsorted(self.edges).tolist(), len(side.scores)]
        ranges = [side.slice(start, stop) for start, stop in pairwise(bounds)]
        around = neighbours([piece.totals() for piece in ranges])
        return [replace(piece, below=below, above=above) for piece, (below, above) in zip(ranges, around, strict=True)]

    def map(self, kernel: Callable[[Part], Out], only: Collection[int] | None = None) -> list[Out]:
        if only is None:
            return in_parallel(kernel, self._parts, self._entries)
        return [kernel(self._parts[index]) for index in sorted(only)]


def _copied_out(values: Array, mask: Array) -> Array:
    """`values[mask]` as an array that may be sorted in place, made in pieces so that it is never held twice."""
    out, filled = np.empty(np.count_nonzero(mask), values.dtype), 0
    for start in range(0, len(values), _FILTERED_AT_ONCE):
        piece = where(mask[start : start + _FILTERED_AT_ONCE], values[start : start + _FILTERED_AT_ONCE])
        out[filled : filled + len(piece)] = piece
        filled += len(piece)
    return out


class _NotYetSorted(Ranking):
    """Each class's scores, sorted only once something needs their order. A mean loss never does."""

    fits_in_memory = True

    def __init__(self, positives: Array, negatives: Array) -> None:
        self._classes = [positives, negatives]
        # The sort is in place, so no other thread may read or sort the scores meanwhile.
        self._in_use = threading.Lock()
        self.totals = ({"cases": float(len(positives))}, {"cases": float(len(negatives))})
        self.peaks = UNIT_PEAKS

    def __reduce__(self) -> tuple[Any, ...]:
        with self._in_use:
            return type(self), tuple(scores.copy() for scores in self._classes)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._classes[0].dtype

    @lazy
    def _sorted(self) -> MemoryRanking:
        with self._in_use:
            sides = in_parallel(Side.of_plain, self._classes, sum(self.total("cases")))
            self._classes = [own if side.sums else side.scores for own, side in zip(self._classes, sides, strict=True)]
        return MemoryRanking(sides[0], sides[1], self.peaks)

    def __getattr__(self, name: str) -> Any:
        if name == "edges":
            return self._sorted.edges
        if name not in ("lowest", "highest"):
            raise AttributeError(name)
        end = np.min if name == "lowest" else np.max
        with self._in_use:
            return vars(self).setdefault(name, end([end(scores) for scores in self._classes]))

    def map(self, kernel: Callable[[Part], Out], only: Collection[int] | None = None) -> list[Out]:
        return self._sorted.map(kernel, only)

    def map_sides(self, kernel: Callable[[Side, bool], Out]) -> list[Out]:
        def of_class(scores: Array, positive: bool) -> list[Out]:
            return in_chunks(lambda part: kernel(Side(scores[part], {}), positive), len(scores), 2**15)

        with self._in_use:
            return of_class(self._classes[0], True) + of_class(self._classes[1], False)
