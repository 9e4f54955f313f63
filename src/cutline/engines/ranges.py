"""A distribution sort. Rows go to blocks of bounded size: a range of one group's scores, or several small groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array, Value
from cutline.counts.class_scores import ClassScores
from cutline.counts.partition import ScorePartition
from cutline.counts.sample import split_groups
from cutline.counts.sorting import sorting_order
from cutline.counts.table import class_maxima
from cutline.inputs.rows import Rows, Sums, where

_MARKS_PER_RANGE = 256
# A score that is repeated this often is worth holding once, with its count.
_LONG_TIE = 32

# The part of each group code.
ScoreBlock: TypeAlias = dict[int, ScorePartition]


class Run(NamedTuple):
    """Sorted rows, with the maxima that they had before any pooling."""

    part: ScorePartition
    maxima: Array

    @classmethod
    def of(cls, rows: Rows) -> "Run":
        [scores] = rows.scores.values()
        sides, maxima = [], []
        for mask in (rows.positive, ~rows.positive):
            sums = {name: where(mask, terms) for name, terms in rows.sums.items()}
            sides.append(ClassScores.of(where(mask, scores), sums))
            maxima.append(class_maxima(sums))
        return cls(ScorePartition(sides[0], sides[1]), np.array(maxima).T)

    @property
    def entries(self) -> int:
        return sum(len(side.scores) for side in self.part.sides)


class PartitionStats(NamedTuple):
    """What the driver knows of a part."""

    totals: tuple[Sums, Sums]
    maxima: Array
    lowest: Value
    highest: Value
    entries: int

    @classmethod
    def of(cls, run: Run) -> "PartitionStats":
        filled = [side.scores for side in run.part.sides if len(side.scores)]
        totals = run.part.positives.totals(), run.part.negatives.totals()
        return cls(totals, run.maxima, min(own[0] for own in filled), max(own[-1] for own in filled), run.entries)


def mark_spacing(range_rows: int) -> int:
    return max(1, range_rows // _MARKS_PER_RANGE)


@dataclass(frozen=True)
class BlockLayout:
    range_rows: int
    blocks: int
    # The key of each group's first block.
    first: dict[int, int]
    # For each group that has blocks of its own, by the first one's key: the lowest score of each later one.
    edges: dict[int, Array]
    # The group of each such block.
    owner: dict[int, int]

    @classmethod
    def of(cls, groups: Mapping[int, int], marks: pl.DataFrame | None, range_rows: int) -> "BlockLayout":
        """From each group's rows, and the marks of a `BatchStats`."""
        layout, blocks = cls(range_rows, 0, {}, {}, {}), 0
        marked = {} if marks is None else marks.partition_by("group", as_dict=True)
        # The smallest groups share blocks only with each other, as those blocks are brought to the driver.
        for few in (True, False):
            room = 0
            for code, rows in sorted(groups.items()):
                if (rows <= limits.CURVE_POINTS_BEYOND_MEMORY) != few:
                    continue
                if rows > range_rows or len(groups) == 1:
                    edges = _edges(marked[(code,)], range_rows) if (code,) in marked else np.empty(0)
                    layout.first[code], layout.edges[blocks] = blocks, edges
                    layout.owner.update(dict.fromkeys(range(blocks, blocks + len(edges) + 1), code))
                    blocks, room = blocks + len(edges) + 1, 0
                    continue
                if rows > room:
                    blocks, room = blocks + 1, range_rows
                layout.first[code], room = blocks - 1, room - rows
        return replace(layout, blocks=blocks)

    def split(self, rows: Rows) -> Iterator[tuple[int, Run | Rows]]:
        """The pieces of one batch, which holds one model's scores, with the keys of their blocks."""
        for first, own in self._by_first_block(rows):
            if first not in self.edges:
                yield first, own
                continue
            run = Run.of(own)
            positives, negatives = (_cut(side, self.edges[first]) for side in run.part.sides)
            for key, sides in enumerate(zip(positives, negatives, strict=True), first):
                if (piece := Run(ScorePartition(*sides), run.maxima)).entries:
                    yield key, piece

    def _by_first_block(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        if not len(rows):
            return
        if rows.group is None:
            yield 0, rows
            return
        order, keys = sorting_order(pl.Series(rows.group).replace_strict(self.first, return_dtype=pl.Int64).to_numpy())
        ordered = rows.take(order)
        for key, (start, stop) in enumerate(pairwise(keys.searchsorted(np.arange(self.blocks + 1)).tolist())):
            if start < stop:
                yield key, ordered.take(slice(start, stop))

    def merge(self, key: int, pieces: Iterator[Any]) -> tuple[ScoreBlock, dict[int, PartitionStats]]:
        """A block and the summaries of its parts. Both are empty if its range turned out too crowded to hold."""
        if key not in self.owner:
            runs = {code: Run.of(rows) for code, rows in split_groups(stacked(list(pieces))).items()}
        else:
            run = self._merged(pieces)
            runs = {} if run is None else {self.owner[key]: run}
        block = {code: run.part for code, run in runs.items()}
        return block, {code: PartitionStats.of(run) for code, run in runs.items()}

    def _merged(self, pieces: Iterable[Run]) -> Run | None:
        held, entries = [], 0
        for piece in pieces:
            held.append(piece)
            entries += piece.entries
            if entries > 3 * self.range_rows:
                # The marks bound a range's distinct scores, but not how many batches repeat them.
                run = _together(held)
                held = [Run(ScorePartition(run.part.positives.pooled(), run.part.negatives.pooled()), run.maxima)]
                if (entries := held[0].entries) > 2 * self.range_rows:
                    return None
        return _together(held)


def _edges(marks: pl.DataFrame, range_rows: int) -> Array:
    counted = marks.group_by("score").agg(pl.sum("rows")).sort("score")
    rows = counted["rows"].to_numpy()
    ranges_below = (rows.cumsum() - rows) * mark_spacing(range_rows) // range_rows
    return counted["score"].to_numpy()[np.flatnonzero(np.diff(ranges_below)) + 1]


def _cut(side: ClassScores, edges: Array) -> Iterator[ClassScores]:
    for start, stop in pairwise([0, *side.scores.searchsorted(edges).tolist(), len(side.scores)]):
        yield _compact(side.slice(start, stop))


def _compact(side: ClassScores) -> ClassScores:
    return side.pooled() if (side.scores[_LONG_TIE:] == side.scores[:-_LONG_TIE]).any() else side


def _together(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]

    def one_class(sides: Sequence[ClassScores]) -> ClassScores:
        names = dict.fromkeys(name for side in sides for name in side.sums)
        sums = {n: np.concatenate([np.broadcast_to(s.terms(n), s.scores.shape) for s in sides]) for n in names}
        return _compact(ClassScores.of(np.concatenate([side.scores for side in sides]), sums))

    positives, negatives = map(one_class, zip(*(run.part.sides for run in runs), strict=True))
    return Run(ScorePartition(positives, negatives), np.max([run.maxima for run in runs], axis=0))


def stacked(pieces: Sequence[Rows]) -> Rows:
    """The rows of several batches. A cost that one of them leaves out is 0 there."""
    names = dict.fromkeys(name for rows in pieces for name in rows.sums)
    groups = [rows.group for rows in pieces if rows.group is not None]
    strata = [rows.stratum for rows in pieces if rows.stratum is not None]
    return Rows(
        np.concatenate([rows.positive for rows in pieces]),
        {model: np.concatenate([rows.scores[model] for rows in pieces]) for model in pieces[0].scores},
        {name: np.concatenate([rows.sums.get(name, np.zeros(len(rows))) for rows in pieces]) for name in names},
        group=np.concatenate(groups) if groups else None,
        stratum=np.concatenate(strata) if strata else None,
    )
