"""From batches of many classes to the cells of their matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.columns import ColumnRows, ColumnSample
from cutline.counts.contingency import GROUP, ContingencyTable, count_cells, joined
from cutline.counts.sample import group_members
from cutline.engines.columns import column_sample
from cutline.engines.store import Batches
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import class_places, identities, select_rows, value_places, weigh
from cutline.inputs.probabilities import softmax
from cutline.inputs.request import WEIGHT, Key
from cutline.inputs.schema import Schema


@dataclass(frozen=True)
class ClassSample:
    """Of models that give only predicted labels."""

    cells: ContingencyTable

    def groups(self) -> dict[int, "ClassSample"]:
        order, members = group_members(self.cells.keys[GROUP])
        return {code: ClassSample(self.cells.take(np.sort(order[own]))) for code, own in members.items()}


def class_sample(batches: Batches, schema: Schema) -> tuple[ClassSample | ColumnSample, int]:
    """And how many rows were dropped for a missing value."""
    if schema.tables:
        return column_sample(batches, schema, partial(_with_probabilities, schema))
    cells, dropped = batches.fold(partial(_count, schema), lambda a, b: (joined(a[0], b[0]), a[1] + b[1]))
    return ClassSample(cells), dropped


def _rows(batch: Batch, schema: Schema, codes: Callable[[Key], Array]) -> tuple[ContingencyTable, Array | None, int]:
    """The rows that count, which those are unless all do, and how many have a missing value."""
    group = schema.grouping.codes(batch)
    keys = ({} if group is None else {GROUP: group}) | {key: codes(key) for key in schema.places} | identities(batch)
    heaviest = batch.numbers[WEIGHT].values.astype(float) if WEIGHT in batch.numbers else None
    rows = ContingencyTable(keys, weigh(batch), heaviest)
    kept, dropped = select_rows(batch, schema)
    return rows if kept is None else rows.take(kept), kept, dropped


def _count(schema: Schema, batch: Batch) -> tuple[ContingencyTable, int]:
    """Counts the values as they are, and only then looks up the classes, once for each cell."""
    rows, _, dropped = _rows(batch, schema, lambda key: batch.labels[key].codes)
    spans = [
        len(batch.labels[key].values) if key in schema.places else int(codes.max(initial=0)) + 1
        for key, codes in rows.keys.items()
    ]
    cells = count_cells(rows, spans)
    classes = {key: value_places(batch, schema, key)[cells.keys[key]] for key in schema.places}
    return cells.pooled(cells.keys | classes), dropped


def case_cells(batch: Batch, schema: Schema) -> tuple[ContingencyTable, Array | None, int]:
    """As `_rows`, by class, and with sums that are not the caller's arrays."""
    rows, kept, dropped = _rows(batch, schema, partial(class_places, batch, schema))
    sums = {"cases": np.ones(len(rows))} | {name: terms.copy() for name, terms in rows.sums.items()}
    return ContingencyTable(rows.keys, sums, rows.heaviest), kept, dropped


def _with_probabilities(schema: Schema, batch: Batch) -> tuple[ColumnRows, int]:
    rows, kept, dropped = case_cells(batch, schema)
    probabilities, likeliest = {}, {}
    for name, columns in schema.tables.items():
        table = np.stack([batch.numbers[key].values for key in columns])
        table = table if kept is None else table.compress(kept, axis=1)
        likeliest[Key("prediction", name)] = table.argmax(axis=0)
        probabilities[name] = softmax(table) if schema.logits else table
    return ColumnRows(replace(rows, keys=rows.keys | likeliest), probabilities), dropped
