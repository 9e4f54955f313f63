"""A model's sorted scores, held in ranges. An engine supplies the ranges; all else is written here, once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.basics.lazy import lazy
from cutline.counts.bins import Bins
from cutline.counts.class_scores import ClassScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable, end_to_end, trivial_rules
from cutline.inputs.rows import Sums

Out = TypeVar("Out")


class SortedScores(ABC):
    # Each class's sums over all its rows.
    totals: tuple[Sums, Sums]
    # As in `CountTable`.
    maxima: Array
    # Ascending, in the scores' type: the lowest score that each part after the first may hold.
    edges: Array
    lowest: Value
    highest: Value
    # Whether a table with a row for every distinct score can be held.
    fits_in_memory: bool
    # The scores that these are the sigmoids of, if any. They keep the digits that a probability near 1 loses.
    logits: "SortedScores | None" = None

    @abstractmethod
    def map(self, kernel: Callable[[ScorePartition], Out], only: Collection[int] | None = None) -> list[Out]:
        """`kernel` on each part, or on those numbered in `only`, from the lowest scores to the highest.

        A kernel may be pickled and run elsewhere, so it holds small values only and never the ranking.
        """

    def map_sides(self, kernel: Callable[[ClassScores, bool], Out]) -> list[Out]:
        """`kernel` on pieces of each class, and whether it is the positive one. Plain rows may come unsorted."""
        both = self.map(lambda part: (kernel(part.positives, True), kernel(part.negatives, False)))
        return [out for pair in both for out in pair]

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return self.edges.dtype

    def total(self, name: str) -> tuple[float, float]:
        positives, negatives = self.totals
        return positives[name if name in positives else "cases"], negatives[name if name in negatives else "cases"]

    @lazy
    def nothing_flagged(self) -> CountTable:
        return trivial_rules(self.totals, self.maxima)[0]

    @lazy
    def bins(self) -> Bins:
        """For scores that are probabilities."""
        return Bins.fine(self)

    def part_of(self, scores: Array) -> Array:
        return self.edges.searchsorted(scores, "right")

    def table(self, cuts: Array) -> CountTable:
        """At each of `cuts`, which are of the scores' type and at least one."""
        home, maxima = self.part_of(cuts), self.maxima
        found = self.map(lambda part: part.table(cuts[home == part.index], maxima), set(home.tolist()))
        if len(found) == 1:
            return found[0]
        return end_to_end(found).take(np.argsort(np.argsort(home, kind="stable")))
