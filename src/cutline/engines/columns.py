"""From batches with a column of scores for each class or label to a sample of them, in memory or beyond."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.counts.columns import ColumnRows, ColumnSample, MemoryColumns, Out, RowValues
from cutline.counts.contingency import GROUP, ContingencyTable, joined
from cutline.counts.sample import Sample
from cutline.engines.store import Batches, MemoryBatches, StoredBatches
from cutline.inputs.batch import Batch
from cutline.inputs.groups import check_groups
from cutline.inputs.request import TRUTH, Key
from cutline.inputs.rows import Rows
from cutline.inputs.schema import Schema

# The rows of a batch that count, and how many it dropped.
RowsOf = Callable[[Batch], tuple[ColumnRows, int]]
_VALUE = Key("score")
# Values are pooled if their floats agree but for these bits, which leaves three digits.
_ROUNDED_BITS = np.uint64(42)


def column_sample(batches: Batches, schema: Schema, rows_of: RowsOf) -> tuple[ColumnSample, int]:
    """And how many rows were dropped for a missing value."""
    if isinstance(batches, MemoryBatches):
        rows, dropped = rows_of(batches.batch)
        return MemoryColumns(rows), dropped
    cells, dropped = batches.fold(partial(_cells, rows_of), lambda a, b: (joined(a[0], b[0]), a[1] + b[1]))
    return StoredColumns(batches, schema, partial(_counted, rows_of), cells), dropped


def _cells(rows_of: RowsOf, batch: Batch) -> tuple[ContingencyTable, int]:
    rows, dropped = rows_of(batch)
    return rows.cells.pooled(), dropped


def _counted(rows_of: RowsOf, batch: Batch) -> ColumnRows:
    return rows_of(batch)[0]


class StoredColumns(ColumnSample):
    """Its columns are sorted as groups are: all in one pass."""

    def __init__(
        self, batches: StoredBatches, schema: Schema, rows_of: Callable[[Batch], ColumnRows], cells: ContingencyTable
    ) -> None:
        self._batches, self._schema, self._rows_of, self.cells = batches, schema, rows_of, cells

    def fold(self, count: Callable[[ColumnRows], Out], add: Callable[[Out, Out], Out]) -> Out:
        rows_of = self._rows_of
        return self._batches.fold(lambda batch: count(rows_of(batch)), add)

    def of_two_classes(self, rows_of: Callable[[ColumnRows], Rows]) -> Sample:
        from cutline.engines.stored import StoredSample

        own = self._rows_of
        # Every model that it holds has a column of numbers.
        schema = replace(self._schema, kinds=dict.fromkeys(self._schema.tables, "scores"))
        return StoredSample(self._batches, schema, lambda batch: (rows_of(own(batch)), 0))

    @lazy
    def _columns(self) -> dict[int, Sample]:
        return self.of_two_classes(partial(ColumnRows.stacked, grouped=True)).groups()

    def column(self, place: int) -> Sample:
        return self._columns[place]

    def mapped(self, change: Callable[[ColumnRows], ColumnRows]) -> ColumnSample:
        own, cells = self._rows_of, self.fold(lambda rows: change(rows).cells.pooled(), joined)
        return StoredColumns(self._batches, self._schema, lambda batch: change(own(batch)), cells)

    def evaluated(self, values: RowValues) -> tuple[ContingencyTable, Array]:
        cells = self.fold(partial(_by_value, values), joined)
        sums = dict(cells.sums)
        return replace(cells, sums=sums), sums.pop("value") / cells["weight"]

    def groups(self) -> dict[int, ColumnSample]:
        check_groups(len(codes := np.unique(self.cells.keys[GROUP]).tolist()))
        return {code: self._group(code) for code in codes}

    def _group(self, code: int) -> ColumnSample:
        cells = self.cells.take(self.cells.keys[GROUP] == code)
        return StoredColumns(self._batches, self._schema, partial(_of_group, self._rows_of, code), cells)


def _of_group(rows_of: Callable[[Batch], ColumnRows], code: int, batch: Batch) -> ColumnRows:
    rows = rows_of(batch)
    return rows.take(np.flatnonzero(rows.cells.keys[GROUP] == code))


def _by_value(values: RowValues, rows: ColumnRows) -> ContingencyTable:
    own, cells = np.asarray(values(rows), float), rows.cells
    keys = {TRUTH: cells.keys[TRUTH], _VALUE: (own.view(np.uint64) >> _ROUNDED_BITS).view(np.int64)}
    return ContingencyTable(keys, cells.sums | {"value": own * cells["weight"]}, cells.heaviest).pooled()
