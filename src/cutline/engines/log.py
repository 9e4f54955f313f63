"""Rows that have a time, and may lack a truth. Each lies in a cell: one period of one group."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import add, or_
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array, scrambled
from cutline.basics.errors import InputError
from cutline.engines.scan import scan
from cutline.engines.store import Batches
from cutline.inputs.batch import Batch
from cutline.inputs.coding import recode
from cutline.inputs.encoding import binary_rows
from cutline.inputs.groups import Grouping, RangeGroups, read_groups
from cutline.inputs.labels import Label, looks_missing
from cutline.inputs.metadata import Metadata
from cutline.inputs.periods import Periods, read_periods
from cutline.inputs.profile import ColumnProfile, check_values, counted_rows
from cutline.inputs.request import TIME, TRUTH, Key, Request
from cutline.inputs.rows import Rows
from cutline.inputs.schema import Schema, resolve_schema
from cutline.inputs.vectors import Categorical

Out = TypeVar("Out")
_DISTINCT_SCORES = 2**12


class Entries(NamedTuple):
    """The rows of a batch. Their `group` is their cell, and those without a label count as negative."""

    rows: Rows
    # As they came, whichever end means positive.
    scores: Array
    # Each row's place among the log's groups, or 0 for all.
    group: Array | int
    # None if all rows have a label.
    unlabelled: Array | None

    @property
    def cell(self) -> Array:
        assert self.rows.group is not None
        return self.rows.group

    @property
    def weight(self) -> Array | None:
        """With its frequency. None if every row counts once."""
        return self.rows.sums.get("weight", self.rows.sums.get("cases"))


@dataclass(frozen=True)
class Layout:
    """What turns a batch into entries. It may be sent to other machines."""

    schema: Schema
    grouping: Grouping
    # The grouping's codes that occur, in ascending order.
    codes: Array
    periods: Mapping[Label, int]

    def entries(self, batch: Batch) -> Entries:
        truth = batch.labels.get(TRUTH) or Categorical(np.zeros(batch.rows, np.uint8), [None])
        known = self.schema.places[TRUTH]
        blank = np.array([value not in known for value in truth.values])
        places = {TRUTH: {value: known.get(value, 0) for value in truth.values}}
        rows, _ = binary_rows(replace(self.schema, places=places), Batch(batch.rows, {TRUTH: truth}, batch.numbers))
        times, groups = batch.labels[TIME], len(self.codes)
        cell = recode(times, np.array([self.periods.get(value, 0) * groups for value in times.values], np.int32))
        group: Array | int = 0
        if (codes := self.grouping.codes(batch)) is not None:
            group = self.codes.searchsorted(codes).astype(np.int32)
            cell += group
        unlabelled = recode(truth, blank) if blank.any() else None
        return Entries(replace(rows, group=cell), batch.numbers[Key("score")].values, group, unlabelled)


@dataclass(frozen=True)
class Log:
    batches: Batches
    layout: Layout
    metadata: Metadata
    periods: Periods
    # Without `by` there is one, which is None.
    groups: list[Label]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.periods), len(self.groups)

    @property
    def grouped(self) -> bool:
        return bool(self.layout.grouping.columns)

    def fold(self, count: Callable[[Entries], Out], join: Callable[[Out, Out], Out]) -> Out:
        layout = self.layout
        return self.batches.fold(lambda batch: count(layout.entries(batch)), join)

    def some_scores(self, among: Callable[[Entries], Array]) -> Array:
        """A few thousand distinct ones in order, with the two ends. They do not depend on the batches."""
        return self.fold(lambda entries: _few(entries.scores[among(entries)].astype(float)), _few)


def _few(*scores: Array) -> Array:
    distinct = np.unique(np.concatenate(scores)) + 0.0
    if len(distinct) <= _DISTINCT_SCORES:
        return distinct
    picked = scrambled(distinct).argpartition(_DISTINCT_SCORES)[:_DISTINCT_SCORES]
    return distinct[np.union1d(picked, [0, len(distinct) - 1])]


def read_log(request: Request, ranges: Mapping[Key, RangeGroups]) -> Log:
    """`ranges` are for the columns of groups that were cut before. The caller closes the log's batches."""
    request, found, batches = scan(replace(request, partly_labelled=True, settles_scores=False))
    try:
        check_values(found, request, {})
        grouping = Grouping(read_groups(found, request, batches.fold).columns | dict(ranges))
        schema, metadata = _classes(found, request)
        dropped = batches.fold(lambda batch: int(np.count_nonzero(_lacking(batch))), add) if found.gaps else 0
        batches = batches.mapped(_complete)
        times = {value: rows for value, rows in found.labels[TIME].items() if value is not None}
        if not times:
            raise InputError("No rows are left to watch: each has a missing value, or a weight or frequency of 0.")
        periods = read_periods(times, request.calendar, request.title(TIME))
        codes = np.array(sorted(batches.fold(partial(_group_codes, grouping), or_)) if request.by else [0])
        _check_cells(len(periods), len(codes))
    except BaseException:
        batches.close()
        raise
    groups: list[Label] = [grouping.group(code) for code in codes.tolist()] if request.by else [None]
    layout = Layout(schema, grouping, codes, periods.places)
    return Log(batches, layout, replace(metadata, dropped=dropped), periods, groups)


def _classes(found: ColumnProfile, request: Request) -> tuple[Schema, Metadata]:
    if all(map(looks_missing, found.present(TRUTH, request) & found.labels.get(TRUTH, {}).keys())):
        schema = Schema("binary", {"": "scores"}, request.reversed, places={TRUTH: {}})
        return schema, Metadata(paths=found.origin.paths)
    return resolve_schema(found, request, {"": "scores"}, Grouping())


def _lacking(batch: Batch) -> Array:
    """The rows that lack anything but their truth."""
    times = batch.labels[TIME]
    absent = [own.missing for key, own in batch.numbers.items() if own.missing is not None and key.role != "group"]
    return np.logical_or.reduce([recode(times, np.array([value is None for value in times.values])), *absent])


def _complete(batch: Batch) -> Batch:
    kept = counted_rows(batch, [TRUTH])
    if None in batch.labels[TIME].values:
        kept = ~_lacking(batch) & (True if kept is None else kept)
    return batch if kept is None else batch.take(kept)


def _group_codes(grouping: Grouping, batch: Batch) -> set[int]:
    return set(pl.Series(grouping.codes(batch)).unique())


def _check_cells(periods: int, groups: int) -> None:
    if periods * groups > limits.PERIODS_BY_GROUPS:
        raise InputError(
            f"There are {periods:,} periods of {groups:,} groups, and the limit for their product is "
            f"{limits.PERIODS_BY_GROUPS:,}. Use longer periods, or fewer groups."
        )
