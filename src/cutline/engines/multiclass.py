"""From scanned rows of many classes to the cells of their matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.counts.cells import GROUP, Cells, count_cells, joined
from cutline.engines.scan import Scan
from cutline.inputs.batch import Batch
from cutline.inputs.coding import recode
from cutline.inputs.multiclass import ClassReading
from cutline.inputs.request import CLUSTER, WEIGHT, Key, Request
from cutline.inputs.rows import complete_rows, weigh


@dataclass(frozen=True)
class ClassSample:
    """With probabilities, which have a row for each class, there is an entry for each case. Otherwise for each cell."""

    cells: Cells
    probabilities: dict[str, Array]

    def take(self, which: Array) -> "ClassSample":
        return ClassSample(self.cells.take(which), {name: p[:, which] for name, p in self.probabilities.items()})


def class_sample(scanned: Scan, request: Request, reading: ClassReading) -> tuple[ClassSample, int]:
    """And how many rows were dropped for a missing value."""
    if scanned.batch is None and (reading.columns or request.cluster is not None):
        what = "probabilities" if reading.columns else option("cluster")
        raise InputError(
            f"Many classes with {what} need all rows in memory, and these are streamed or on Spark. "
            f"Evaluate predicted labels without {option('cluster')}, or load the rows first."
        )
    if reading.columns:
        assert scanned.batch is not None
        sample, dropped = _with_probabilities(scanned.batch, reading)
    else:
        cells, dropped = scanned.fold(partial(_count, reading), _add)
        sample = ClassSample(cells, {})
    if not len(sample.cells):
        raise InputError("No rows are left to evaluate: each has a missing value, or a weight or frequency of 0.")
    return sample, dropped


def _places(batch: Batch, reading: ClassReading, key: Key) -> Array:
    return np.array([reading.places[key].get(value, 0) for value in batch.labels[key].values], np.int64)


def _rows(batch: Batch, reading: ClassReading, codes: Callable[[Key], Array]) -> tuple[Cells, Array | None, int]:
    """The rows that count, which those are unless all do, and how many have a missing value."""
    group = reading.grouping.codes(batch)
    keys = ({} if group is None else {GROUP: group}) | {key: codes(key) for key in reading.places}
    keys |= {CLUSTER: batch.numbers[CLUSTER].values.astype(np.int64)} if CLUSTER in batch.numbers else {}
    rows = Cells(keys, weigh(batch), batch.numbers[WEIGHT].values.astype(float) if WEIGHT in batch.numbers else None)
    kept = complete_rows(batch, reading.places)
    dropped = 0 if kept is None else batch.rows - int(np.count_nonzero(kept))
    if rows.sums and not rows["weight"].all():
        kept = rows["weight"] > 0 if kept is None else kept & (rows["weight"] > 0)
    return (rows if kept is None else rows.take(kept)), kept, dropped


def _count(reading: ClassReading, batch: Batch) -> tuple[Cells, int]:
    """Counts the values as they are, and only then looks up the classes, once for each cell."""
    rows, _, dropped = _rows(batch, reading, lambda key: batch.labels[key].codes)
    spans = [
        len(batch.labels[key].values) if key in reading.places else int(codes.max(initial=0)) + 1
        for key, codes in rows.keys.items()
    ]
    cells = count_cells(rows, spans)
    classes = {key: _places(batch, reading, key)[cells.keys[key]] for key in reading.places}
    return cells.pooled(cells.keys | classes), dropped


def _add(first: tuple[Cells, int], second: tuple[Cells, int]) -> tuple[Cells, int]:
    return joined(first[0], second[0]), first[1] + second[1]


def _with_probabilities(batch: Batch, reading: ClassReading) -> tuple[ClassSample, int]:
    rows, kept, dropped = _rows(batch, reading, lambda key: recode(batch.labels[key], _places(batch, reading, key)))
    probabilities, likeliest = {}, {}
    for name, columns in reading.columns.items():
        stacked = np.stack([batch.numbers[key].values for key in columns])
        probabilities[name] = stacked if kept is None else stacked.compress(kept, axis=1)
        likeliest[Key("prediction", name)] = probabilities[name].argmax(axis=0)
    cells = Cells(rows.keys | likeliest, {"cases": np.ones(len(rows))} | rows.sums, rows.heaviest)
    return ClassSample(cells, probabilities), dropped
