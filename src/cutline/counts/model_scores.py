"""One model's scores: sorted, on the user's scale, and with their rows where clusters or strata need them."""

from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.counts.block_sums import BlockSums, block_sums
from cutline.counts.grid import Grid
from cutline.counts.sample import Sample
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.strays import cut_with_strays, grid_with_strays
from cutline.counts.table import CountTable, cluster_codes, count_rows, row_maxima
from cutline.counts.thresholds import ScoreScale
from cutline.inputs.rows import Rows

_BLOCKS = 64


@dataclass
class ModelScores:
    ranking: SortedScores
    scale: ScoreScale
    model: str
    rows: Rows | None = None

    @classmethod
    def of(cls, sample: Sample, model: str, lower_is_positive: bool) -> "ModelScores":
        ranking, rows = sample.ranking(model), sample.rows
        needed = rows.copy() if rows is not None and (rows.cluster is not None or rows.stratum is not None) else None
        if needed is not None and needed.stratum is not None:
            ranking.maxima = row_maxima(needed)
        return cls(ranking, ScoreScale(ranking.dtype, lower_is_positive), model, needed)

    @property
    def clustered_rows(self) -> Rows | None:
        return None if self.rows is None or self.rows.cluster is None else self.rows

    @property
    def stratified(self) -> bool:
        return self.rows is not None and self.rows.stratum is not None

    @lazy
    def clusters(self) -> int:
        """How many there are, or 0."""
        return 0 if self.rows is None or self.rows.cluster is None else cluster_codes(self.rows.cluster)[1]

    @property
    def within_unit_range(self) -> bool:
        """Whether the scores can be read as probabilities of the positive class."""
        return not self.scale.lower_is_positive and bool(self.ranking.lowest >= 0 and self.ranking.highest <= 1)

    @lazy
    def blocks(self) -> Grid:
        """A coarse grid, whose gaps a bootstrap draws instead of rows."""
        return grid_with_strays(Grid.even(self.ranking, _BLOCKS))

    @lazy
    def by_unit(self) -> BlockSums | None:
        """For probabilities: the sums of each cluster or stratum in each of the bins' blocks."""
        return block_sums(self.rows, self.model, self.ranking.bins.blocks.first[1:])

    def table(self, cut: Array) -> CountTable:
        """At a cut from `ScoreScale.cut`."""
        if (rows := self.rows) is not None:
            table = count_rows(rows, flagged_rows(rows, self.model, cut))
        else:
            table = self.ranking.table(cut).take(0) if len(cut) else self.ranking.nothing_flagged
        return cut_with_strays(table, cut, self.ranking, lambda: self.blocks)


def flagged_rows(rows: Rows, model: str, cut: Array) -> Array:
    return rows.scores[model] >= cut[0] if len(cut) else np.zeros(len(rows), bool)
