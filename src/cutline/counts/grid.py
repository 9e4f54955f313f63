"""Some of a ranking's thresholds with their exact counts, to be refined where an answer may lie."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.sorting import spans
from cutline.counts.table import COST_SUMS, CountTable, end_to_end


@dataclass(frozen=True)
class Grid:
    """Point 0 flags nothing; point i flags from `scores[i - 1]` up. Gap i lies between points i and i + 1."""

    ranking: SortedScores
    # Descending, from the highest score to the lowest.
    scores: Array
    table: CountTable
    # Each class's cases with a higher score than each of `scores`.
    above: Array

    @classmethod
    def ends(cls, ranking: SortedScores) -> "Grid":
        nothing = ranking.nothing_flagged.each(lambda cells: cells[:, None])
        empty = cls(ranking, ranking.edges[:0], nothing, np.empty((2, 0)))
        return empty.including(np.array([ranking.lowest, ranking.highest], ranking.edges.dtype))

    @classmethod
    def even(cls, ranking: SortedScores, points: int) -> "Grid":
        """About `points` thresholds spread over each class's ranks, and more towards both ends."""
        ends = cls.ends(ranking)
        grid = ends.refined(np.flatnonzero(ends.splittable), points)
        while len(gaps := grid.coarse_gaps(points)):
            grid = grid.refined(gaps, 8)
        return grid

    def coarse_gaps(self, points: int) -> Array:
        """Gaps that hide too much of a class, or much of what is left of it at either end."""
        cases = self.table["cases"]
        hidden = np.diff(cases[:2], axis=1)
        to_the_end = np.minimum(cases[:2, :-1], cases[2:, 1:])
        allowed = np.minimum(4 * self.table.by_class("cases")[:, :1] / points, to_the_end * 32 / points**0.75)
        return np.flatnonzero(self.splittable & (hidden > np.maximum(allowed, 1)).any(axis=0))

    def __len__(self) -> int:
        return len(self.scores) + 1

    @lazy
    def splittable(self) -> Array:
        """For each gap, whether it holds other scores."""
        return self.above.sum(axis=0) > self.table.flagged_cases[:-1]

    def evenly_spaced(self, points: int) -> Array:
        """The places in `scores` of about that many thresholds, with as much of both classes between each two."""
        flagged = self.table["weight"][:2, 1:]
        blend = ratio(flagged, flagged[:, -1:], 0).sum(axis=0)
        return np.unique(blend.searchsorted(np.linspace(0, blend[-1], points + 1)[1:]).clip(max=len(blend) - 1))

    def refined(self, gaps: Array, pieces: int) -> "Grid":
        """With up to `pieces` more thresholds of each class in each of the splittable `gaps`."""
        if not len(gaps):
            return self
        # By rank, so that the grid is the same however the scores are held.
        ranks = []
        for start, stop in zip(self.table["cases"][:2, gaps], self.above[:, gaps], strict=True):
            taken = np.minimum(stop - start, pieces).astype(np.intp)
            gap = np.repeat(np.arange(len(gaps)), taken)
            ranks.append(start[gap] + np.floor((spans(0 * taken, taken) + 0.5) * (stop - start)[gap] / taken[gap]))
        first, last = self.ranking.part_of(self.scores[gaps]), self.ranking.part_of(self.scores[gaps - 1])
        return self._with(lambda part: part.scores_at(ranks), set(spans(first, last + 1).tolist()))

    def including(self, scores: Array) -> "Grid":
        """With these scores, which occur, among its thresholds."""
        scores = np.unique(scores)
        home = self.ranking.part_of(scores)
        return self._with(lambda part: scores[home == part.index], set(home.tolist())) if len(scores) else self

    def _with(self, pick: Callable[[ScorePartition], Array], parts: Collection[int]) -> "Grid":
        maxima = self.ranking.maxima

        def count(part: ScorePartition) -> tuple[Array, CountTable, Array]:
            cuts = pick(part)
            return cuts, part.table(cuts, maxima), part.cases_above(cuts)

        cuts, tables, above = zip(*self.ranking.map(count, parts), strict=True)
        scores, order = np.unique(np.concatenate([self.scores, *cuts]), return_index=True)
        order = order[::-1]
        table = end_to_end([self.table, *tables]).take(np.concatenate([[0], order + 1]))
        return Grid(self.ranking, scores[::-1], table, np.concatenate([self.above, *above], axis=1)[:, order])

    def corners(self, gaps: Array) -> CountTable:
        """The four extremes that the counts inside each gap lie between, on a middle axis.

        Every metric moves one way with each class's flagged share, so its extremes in a gap are among these.
        """
        positives_at, negatives_at = gaps + np.array([[[1], [0], [0], [1]], [[0], [1], [0], [1]]])
        points = np.array([positives_at, negatives_at, positives_at, negatives_at])
        corners = self.table.each(lambda cells: cells[np.arange(4)[:, None, None], points])
        sums = dict(corners.sums)
        for name in sums.keys() & set(COST_SUMS):
            # A row's own cost may favour either decision, so the cheapest and dearest corner are made so.
            ends = sums[name][:, 2:]
            least, most = ends.min(axis=1), ends.max(axis=1)
            sums[name][:, 0], sums[name][:, 1] = (least, most) if name.startswith("loss") else (most, least)
        return replace(corners, sums=sums)
