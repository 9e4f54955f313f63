"""Sorted scores that are held in memory."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.basics.lazy import lazy
from cutline.basics.threads import in_chunks, in_parallel
from cutline.counts.class_scores import ClassScores, neighbours
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import Out, SortedScores
from cutline.counts.table import UNIT_MAXIMA, class_maxima
from cutline.inputs.rows import Rows, split, where

_ENTRIES_PER_PART = 2**17
_WORTH_PUTTING_OFF = 20_000


class MemoryScores(SortedScores):
    fits_in_memory = True

    def __init__(self, positives: ClassScores, negatives: ClassScores, maxima: Array) -> None:
        self._sides = (positives, negatives)
        self._entries = len(positives.scores) + len(negatives.scores)
        self.maxima = maxima
        self.totals = (positives.totals(), negatives.totals())
        high, low = positives.scores, negatives.scores
        high, low = high if len(high) else low, low if len(low) else high
        self.lowest, self.highest = min(high[0], low[0]), max(high[-1], low[-1])
        # Parts that fit the processor's cache, and that threads can share.
        self.edges = (high if len(high) > len(low) else low)[_ENTRIES_PER_PART::_ENTRIES_PER_PART]
        if len(self.edges):
            self.edges = np.unique(self.edges)

    @staticmethod
    def of(rows: Rows, model: str) -> SortedScores:
        scores = rows.scores[model]
        scores = scores.view(np.uint8) if scores.dtype.kind == "b" else scores
        if not rows.sums:
            classes = _by_class(rows.positive, scores)
            if len(scores) >= _WORTH_PUTTING_OFF and all(map(len, classes)):
                return _SortedOnDemand(*classes)
            return MemoryScores(ClassScores.of(classes[0], {}), ClassScores.of(classes[1], {}), UNIT_MAXIMA)
        # Without frequencies, squaring the sorted weights is cheaper than sorting their squares.
        carried = {name: terms for name, terms in rows.sums.items() if name != "square" or "cases" in rows.sums}

        def one_class(mask: Array) -> tuple[ClassScores, list[float]]:
            sums = {name: where(mask, terms) for name, terms in carried.items()}
            return ClassScores.of(where(mask, scores), sums), class_maxima(sums)

        (high, high_maxima), (low, low_maxima) = in_parallel(one_class, [rows.positive, ~rows.positive], len(scores))
        return MemoryScores(high, low, np.array([high_maxima, low_maxima]).T)

    @lazy
    def _parts(self) -> list[ScorePartition]:
        if not len(self.edges):
            return [ScorePartition(*self._sides)]
        positives, negatives = (self._ranges(side) for side in self._sides)
        return [
            ScorePartition(high, low, index) for index, (high, low) in enumerate(zip(positives, negatives, strict=True))
        ]

    def _ranges(self, side: ClassScores) -> list[ClassScores]:
        bounds = [0, *side.scores.searchsorted(self.edges).tolist(), len(side.scores)]
        ranges = [side.slice(start, stop) for start, stop in pairwise(bounds)]
        around = neighbours([piece.totals() for piece in ranges])
        return [replace(piece, below=below, above=above) for piece, (below, above) in zip(ranges, around, strict=True)]

    def map(self, kernel: Callable[[ScorePartition], Out], only: Collection[int] | None = None) -> list[Out]:
        if only is None:
            return in_parallel(kernel, self._parts, self._entries)
        return [kernel(self._parts[index]) for index in sorted(only)]


def _by_class(positive: Array, scores: Array) -> list[Array]:
    """Many go into NumPy's memory, which returns to the system once they are sorted. Polars keeps its own."""
    if len(scores) <= _ENTRIES_PER_PART:
        return split(positive, scores)
    counts = in_chunks(lambda part: np.count_nonzero(positive[part]), len(scores), _ENTRIES_PER_PART)
    classes = [np.empty(size, scores.dtype) for size in (sum(counts), len(scores) - sum(counts))]
    before = np.cumsum([0, *counts])

    def gather(part: slice) -> None:
        positives = before[part.start // _ENTRIES_PER_PART]
        starts = (positives, part.start - positives)
        for own, start, piece in zip(classes, starts, split(positive[part], scores[part]), strict=True):
            own[start : start + len(piece)] = piece

    in_chunks(gather, len(scores), _ENTRIES_PER_PART)
    return classes


class _SortedOnDemand(SortedScores):
    """Each class's scores, sorted only once something needs their order. A mean loss never does."""

    fits_in_memory = True

    def __init__(self, positives: Array, negatives: Array) -> None:
        # Nothing here is changed in place, so threads can share it.
        self._classes = [ClassScores(positives, {}), ClassScores(negatives, {})]
        self.totals = ({"cases": float(len(positives))}, {"cases": float(len(negatives))})
        self.maxima = UNIT_MAXIMA

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return self._classes[0].scores.dtype

    @lazy
    def _sorted(self) -> MemoryScores:
        self._classes = in_parallel(ClassScores.in_order, self._classes, sum(self.total("cases")))
        return MemoryScores(self._classes[0], self._classes[1], self.maxima)

    @lazy
    def edges(self) -> Array:
        return self._sorted.edges

    @lazy
    def lowest(self) -> Value:
        return min(own.scores.min() for own in self._classes)

    @lazy
    def highest(self) -> Value:
        return max(own.scores.max() for own in self._classes)

    def map(self, kernel: Callable[[ScorePartition], Out], only: Collection[int] | None = None) -> list[Out]:
        return self._sorted.map(kernel, only)

    def map_sides(self, kernel: Callable[[ClassScores, bool], Out]) -> list[Out]:
        def of_class(own: ClassScores, positive: bool) -> list[Out]:
            return in_chunks(lambda part: kernel(own.slice(part.start, part.stop), positive), len(own.scores), 2**15)

        positives, negatives = self._classes
        return of_class(positives, True) + of_class(negatives, False)
