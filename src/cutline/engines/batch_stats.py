"""One pass over validated rows: how many there are, their matrices, and the scores that ranges are drawn from."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.basics.arrays import Array, scrambled
from cutline.basics.threads import in_chunks
from cutline.counts.sample import class_totals
from cutline.counts.table import CountTable, added, count_rows
from cutline.inputs.groups import check_groups
from cutline.inputs.rows import Rows, Sums


@dataclass(frozen=True)
class BatchStats:
    dropped: int
    # The rows of each group code. Without groups, all have the code 0.
    groups: Counter[int]
    # For each model with scores, some of them with their `group` and `rows`. One may be listed several times.
    marks: dict[str, pl.DataFrame]
    # For each model with predicted labels.
    tables: dict[str, CountTable]
    totals: tuple[Sums, Sums]

    @classmethod
    def of(cls, rows: Rows, dropped: int, predicted: Collection[str], spacing: int, draw: int = 0) -> "BatchStats":
        """One in `spacing` distinct scores becomes a mark. Each `draw` picks others."""
        groups = Counter({0: len(rows)})
        if rows.group is not None:
            groups = Counter(dict(pl.Series(rows.group).value_counts().iter_rows()))
        check_groups(len(groups))
        marks = {name: _marks(rows, name, spacing, draw) for name in rows.scores if name not in predicted}
        tables = {name: count_rows(rows, rows.scores[name]) for name in predicted}
        return cls(dropped, groups, marks, tables, class_totals(rows) if predicted else ({}, {}))

    def __add__(self, other: "BatchStats") -> "BatchStats":
        groups = self.groups + other.groups
        check_groups(len(groups))
        return BatchStats(
            self.dropped + other.dropped,
            groups,
            {name: own.vstack(other.marks[name]) for name, own in self.marks.items()},
            {name: added([own, other.tables[name]]) for name, own in self.tables.items()},
            (sum_of([self.totals[0], other.totals[0]]), sum_of([self.totals[1], other.totals[1]])),
        )


def sum_of(totals: Collection[Sums]) -> Sums:
    names = dict.fromkeys(name for sums in totals for name in sums)
    return {name: float(np.sum([sums.get(name, 0.0) for sums in totals])) for name in names}


def _marks(rows: Rows, model: str, spacing: int, draw: int) -> pl.DataFrame:
    """Picked by a hash of the score, so that the ranges do not depend on the rows' order or partitioning."""
    scores, highest = rows.scores[model], np.uint64((2**64 - 1) // spacing)

    def pick(part: slice) -> Array:
        return np.flatnonzero(scrambled(scores[part], draw + 1) <= highest) + part.start

    picked = np.concatenate([np.empty(0, np.intp), *in_chunks(pick, len(scores), 2**17)])
    group = np.zeros(len(picked), np.int64) if rows.group is None else rows.group[picked]
    marks = pl.DataFrame({"group": group, "score": scores[picked]})
    return marks.group_by("group", "score").agg(rows=pl.len().cast(pl.Int64))
