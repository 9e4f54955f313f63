"""Samples whose rows are in a store, and their sorted scores."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count
from operator import add

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.counts.class_scores import neighbours
from cutline.counts.partition import ScorePartition
from cutline.counts.sample import Sample, pooled_by_block
from cutline.counts.sorted_scores import Out, SortedScores
from cutline.counts.table import CountTable
from cutline.engines import sizes
from cutline.engines.batch_stats import BatchStats, sum_of
from cutline.engines.ranges import BlockLayout, PartitionStats, ScoreBlock, mark_spacing, stacked
from cutline.engines.store import Store, StoredBatches
from cutline.inputs.batch import Batch
from cutline.inputs.rows import Rows, Sums
from cutline.inputs.schema import Schema

_JOINTS_REMEMBERED = 4


class StoredSample(Sample):
    def __init__(self, batches: StoredBatches, schema: Schema, rows_of: Callable[[Batch], tuple[Rows, int]]) -> None:
        """`rows_of` gives the rows of a batch that count, and how many it dropped."""
        step = batches.step
        self._batches = batches.store
        self._stores: list[Store[Batch] | Store[ScoreBlock]] = [batches.store]
        self._rows_of: Callable[[Batch], tuple[Rows, int]] = lambda batch: rows_of(step(batch))
        self._range_rows = batches.range_rows
        self._predicted = [name for name, kind in schema.kinds.items() if kind == "labels"]
        self.models = list(schema.kinds)
        self._joints: dict[tuple[object, ...], Rows] = {}
        self.stats = self._stats(0)

    def _stats(self, draw: int) -> BatchStats:
        rows_of, predicted, spacing = self._rows_of, self._predicted, mark_spacing(self._range_rows)
        return self._batches.fold(lambda batch: BatchStats.of(*rows_of(batch), predicted, spacing, draw), add)

    def ranking(self, model: str) -> SortedScores:
        return self.rankings(model, by_group=False)[0]

    def rankings(self, model: str, by_group: bool) -> dict[int, SortedScores]:
        """By group code, all from one sort."""
        try:
            return self._rankings(model, by_group)
        except BaseException:
            # The call has failed, but its traceback may live on. Only slices rank again after their call is over.
            if "group_rankings" not in vars(self):
                for store in self._stores:
                    store.close()
            raise

    def _rankings(self, model: str, by_group: bool) -> dict[int, SortedScores]:
        groups = self.stats.groups if by_group else {0: self.stats.groups.total()}
        for draw in count():
            marks = (self._stats(draw) if draw else self.stats).marks.get(model)
            if marks is not None and not by_group:
                marks = marks.with_columns(group=pl.lit(0))
            blocks, summaries = self._sorted(model, BlockLayout.of(groups, marks, self._range_rows), by_group)
            if all(summaries.values()):
                break
            # By rare chance too few marks fell into some range, so others are drawn.
            blocks.close()

        parts: dict[int, dict[int, PartitionStats]] = {code: {} for code in groups}
        at_hand: set[int] = set()
        for key, block in summaries.items():
            for code, summary in block.items():
                parts[code][key] = summary
            small = all(summary.entries <= limits.CURVE_POINTS_BEYOND_MEMORY for summary in block.values())
            if len(block) > 1 and (not blocks.remote or (small and len(groups) > sizes.GROUPS_WORTH_JOBS)):
                at_hand.update(block)
        return {code: StoredScores(blocks, code, own, code in at_hand) for code, own in parts.items()}

    def _sorted(
        self, model: str, layout: BlockLayout, by_group: bool
    ) -> tuple[Store[ScoreBlock], dict[int, dict[int, PartitionStats]]]:
        rows_of = self._rows_of

        def of_model(batch: Batch) -> Rows:
            rows = rows_of(batch)[0]
            scores = rows.scores[model]
            scores = scores.view(np.uint8) if scores.dtype.kind == "b" else scores
            return replace(rows, scores={model: scores}, group=rows.group if by_group else None)

        summaries: dict[int, dict[int, PartitionStats]] = {}
        blocks = self._batches.regroup(
            lambda batch: layout.split(of_model(batch)), layout.merge, layout.blocks, summaries.__setitem__
        )
        self._stores.append(blocks)
        return blocks, summaries

    def table(self, model: str) -> CountTable:
        return self.stats.tables[model]

    def totals(self) -> tuple[Sums, Sums]:
        return self.stats.totals if self._predicted else self.ranking(self.models[0]).totals

    def joint(self, cuts: dict[str, Array], group: int | None = None) -> Rows:
        rows_of = self._rows_of

        def pool(batch: Batch) -> Rows:
            rows = rows_of(batch)[0]
            return pooled_by_block(rows if group is None else rows.take(np.asarray(rows.group) == group), cuts)

        # Each is a pass over the rows, and a comparison asks for the same one for metric after metric.
        asked = (group, *((model, edges.tobytes()) for model, edges in cuts.items()))
        if (known := self._joints.get(asked)) is None:
            known = self._batches.fold(pool, lambda *both: pooled_by_block(stacked(both), cuts))
            self._joints = dict([*self._joints.items(), (asked, known)][-_JOINTS_REMEMBERED:])
        return known

    def groups(self) -> dict[int, Sample]:
        return {code: _Group(self, code) for code in sorted(self.stats.groups)}

    @lazy
    def group_rankings(self) -> dict[str, dict[int, SortedScores]]:
        return {model: self.rankings(model, by_group=True) for model in self.models}


class _Group(Sample):
    def __init__(self, whole: StoredSample, code: int) -> None:
        self._whole, self._code = whole, code

    def ranking(self, model: str) -> SortedScores:
        return self._whole.group_rankings[model][self._code]

    def table(self, model: str) -> CountTable:
        """Predicted labels rank as the scores 0 and 1."""
        return self.ranking(model).table(np.ones(1, np.uint8)).take(0)

    def totals(self) -> tuple[Sums, Sums]:
        return self.ranking(self._whole.models[0]).totals

    def joint(self, cuts: dict[str, Array]) -> Rows:
        return self._whole.joint(cuts, self._code)

    def groups(self) -> dict[int, Sample]:
        return {self._code: self}


class StoredScores(SortedScores):
    fits_in_memory = False

    def __init__(
        self, blocks: Store[ScoreBlock], code: int, parts: Mapping[int, PartitionStats], at_hand: bool
    ) -> None:
        """`parts` are those of the group `code`, by their blocks' keys. Kernels run here if they are `at_hand`."""
        self._blocks, self._code, self._keys, self._at_hand = blocks, code, list(parts), at_hand
        summaries = list(parts.values())
        positives, negatives = zip(*(summary.totals for summary in summaries), strict=True)
        self.totals = sum_of(positives), sum_of(negatives)
        self._around = list(zip(neighbours(positives), neighbours(negatives), strict=True))
        self.maxima = np.max([summary.maxima for summary in summaries], axis=0)
        self.lowest, self.highest = summaries[0].lowest, summaries[-1].highest
        self.edges = np.array([summary.lowest for summary in summaries])[1:]

    def map(self, kernel: Callable[[ScorePartition], Out], only: Collection[int] | None = None) -> list[Out]:
        code, wanted = self._code, range(len(self._keys)) if only is None else sorted(only)
        places = {self._keys[index]: (index, self._around[index]) for index in wanted}

        def work(key: int, block: ScoreBlock) -> Out:
            index, around = places[key]
            positives, negatives = (
                replace(side, below=below, above=above)
                for side, (below, above) in zip(block[code].sides, around, strict=True)
            )
            return kernel(ScorePartition(positives, negatives, index))

        if self._at_hand:
            return [work(key, self._blocks.fetch(key)) for key in places]
        return self._blocks.map(work, list(places))
