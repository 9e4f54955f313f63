"""Each class's sums in ranges of probability, from one pass. Calibration is judged on these instead of the rows."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.class_scores import ClassScores

if TYPE_CHECKING:
    from cutline.counts.sorted_scores import SortedScores

_BLOCKS = 20
_TENTHS = np.arange(1, 10) / 10
# Steps of 1/64 in log-odds around even odds, which widen towards the smallest and the largest float.
_LOG_ODDS = 4 * np.sinh(np.arange(-1500, 750) / 256)
_FINE_EDGES = np.concatenate([1 / (1 + np.exp(-_LOG_ODDS)), _TENTHS, [0.0, 1.0]])


@dataclass
class Bins:
    """The positives and the negatives are on the first axis, and the bins that hold rows ascend on the second."""

    cases: Array
    weight: Array
    square: Array
    # The sum of the scores, by weight.
    stated: Array
    # Infinite where a class has no row.
    lowest: Array
    highest: Array
    # The tenth of probability that each bin starts in.
    tenth: Array

    @classmethod
    def of(cls, ranking: "SortedScores", edges: Array) -> "Bins":
        """Each of the ascending `edges` starts a bin."""
        summed = partial(_summed, edges)
        parts = ranking.map(lambda part: [summed(side) for side in part.sides])
        sums = np.zeros((4, 2, len(edges) + 1))
        lowest, highest = np.full(sums.shape[1:], np.inf), np.full(sums.shape[1:], -np.inf)
        for part in parts:
            for side, (places, own, first, last) in enumerate(part):
                sums[:, side, places] += own
                lowest[side, places] = np.minimum(lowest[side, places], first)
                highest[side, places] = last
        filled = sums[0].any(axis=0)
        cases, weight, square, stated = sums[..., filled]
        tenth = _typed(_TENTHS, ranking).searchsorted(lowest.min(axis=0)[filled], "right")
        return cls(cases, weight, square, stated, lowest[:, filled], highest[:, filled], tenth)

    @classmethod
    def fine(cls, ranking: "SortedScores") -> "Bins":
        """No bin straddles a tenth, and scores of exactly 0 or 1 have their own."""
        edges = _typed(_FINE_EDGES, ranking)
        return cls.of(ranking, np.unique(np.maximum(edges, np.finfo(edges.dtype).smallest_subnormal)))

    def __len__(self) -> int:
        return self.cases.shape[1]

    def merged(self, starts: Array) -> "Bins":
        """Into one bin from each of `starts`."""
        cases, weight, square, stated = np.add.reduceat([self.cases, self.weight, self.square, self.stated], starts, 2)
        lowest, highest = np.minimum.reduceat(self.lowest, starts, 1), np.maximum.reduceat(self.highest, starts, 1)
        return Bins(cases, weight, square, stated, lowest, highest, self.tenth[starts])

    @lazy
    def tenth_starts(self) -> Array:
        return np.flatnonzero(np.diff(self.tenth, prepend=-1))

    @lazy
    def block_starts(self) -> Array:
        """A block holds about as much of the two classes as any other, and lies within one tenth."""
        blend = ratio(self.weight, self.weight.sum(axis=1, keepdims=True), 0).mean(axis=0)
        # Rounded, so that the last digits of a sum do not move a block's edge.
        even = np.floor((blend.cumsum() - blend / 2).round(9) * _BLOCKS)
        return np.flatnonzero(np.diff(even + self.tenth, prepend=-1))

    @lazy
    def blocks(self) -> "Bins":
        return self.merged(self.block_starts)

    def gaps(self, multipliers: tuple[float, float]) -> Array:
        """For each bin, the outcomes less the probabilities, as a share of the population."""
        return (self.weight[0] - self.stated[0]) * multipliers[0] - self.stated[1] * multipliers[1]

    @property
    def first(self) -> Array:
        """The lowest score of either class."""
        return self.lowest.min(axis=0)

    @property
    def last(self) -> Array:
        return self.highest.max(axis=0)

    @property
    def certain(self) -> float:
        """Of the fine bins: how many cases have a score of exactly 0 or 1."""
        return float(self.cases[(self.means <= 0) | (self.means >= 1)].sum())

    @lazy
    def means(self) -> Array:
        """Each class's mean score; 0 where it has no row."""
        return np.where(self.cases > 0, np.clip(ratio(self.stated, self.weight), self.lowest, self.highest), 0.0)


def _typed(edges: Array, ranking: "SortedScores") -> Array:
    """A score of 0.7 lies in the same bin in any precision."""
    return edges.astype(ranking.dtype if ranking.dtype.kind == "f" else float)


def _summed(edges: Array, side: ClassScores) -> tuple[Array, Array, Array, Array]:
    """The bins that hold these rows, their sums, and their first and last scores."""
    scores = side.scores
    if not len(scores):
        return np.empty(0, np.intp), np.empty((4, 0)), scores, scores
    first, last = edges.searchsorted(scores[[0, -1]], "right")
    bounds = np.concatenate([[0], scores.searchsorted(edges[first:last]), [len(scores)]])
    filled = np.flatnonzero(np.diff(bounds))
    starts, stops = bounds[filled], bounds[filled + 1]
    sums = [
        np.add.reduceat(terms, starts) if np.ndim(terms) else stops - starts
        for terms in map(side.terms, ("cases", "weight", "square"))
    ]
    stated = np.add.reduceat(scores * side.terms("weight") if side.sums else scores, starts, dtype=float)
    return first + filled, np.array([*sums, stated]), scores[starts], scores[stops - 1]
