"""From scanned rows of many classes to the cells of their matrix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.progress import announce
from cutline.counts.contingency import GROUP, ContingencyTable, count_cells, joined
from cutline.engines.prepare import scan
from cutline.engines.scan import MemoryScan, Scan
from cutline.inputs.batch import Batch, column_names, load
from cutline.inputs.coding import recode
from cutline.inputs.multiclass import ClassEncoding
from cutline.inputs.probabilities import Probabilities, by_pattern, softmax
from cutline.inputs.request import CLUSTER, STRATUM, WEIGHT, Key, Request
from cutline.inputs.rows import complete_rows, weigh
from cutline.inputs.sources import Loaded, column_list, is_lazy, is_spark, lazy_names, named_columns, names_files


@dataclass(frozen=True)
class ClassSample:
    """With probabilities, which have a row for each class, there is an entry for each case. Otherwise for each cell."""

    cells: ContingencyTable
    probabilities: dict[str, Array]

    def take(self, which: Array) -> "ClassSample":
        return ClassSample(self.cells.take(which), {name: p[:, which] for name, p in self.probabilities.items()})


def scan_classes(
    request: Request, models: Mapping[str, Any], data: Any, sheet: str | None
) -> tuple[Scan, Request, dict[str, Probabilities]]:
    """`request` with the columns of each model of probabilities, which may be a pattern such as 'p_*', scanned."""
    patterns = [model for model in models.values() if isinstance(model, str)]
    files, names = None, []
    if patterns and names_files(data) and getattr(data, "engine", "auto") in ("auto", "memory"):
        from cutline.files import Wanted, open_files

        wanted = Wanted(*named_columns(request), pattern=patterns[0], rest=len(patterns) > 1)
        files = open_files(data if isinstance(data, list | tuple) else [data], wanted, sheet=sheet)
        announce("Reading")
        data = files.read()
    elif models and (is_spark(data) or getattr(data, "engine", "auto") in ("stream", "spark")):
        raise _not_in_memory("probabilities")
    if patterns:
        names = [
            n for n in (lazy_names(data) if is_lazy(data) else column_names(data)) if n not in column_list(request)
        ]
    found = {
        name: Probabilities.of(by_pattern(model, names) if isinstance(model, str) else model, name)
        for name, model in models.items()
    }
    request = replace(request, scores={key: own for model in found.values() for key, own in model.columns.items()})
    if files is None:
        return scan(request, data, sheet), request, found
    return MemoryScan(request, Loaded(load(request, data), True, files.locate, files.paths)), request, found


def _not_in_memory(what: str) -> InputError:
    return InputError(
        f"Many classes with {what} need all rows in memory, and these are streamed or on Spark. "
        f"Evaluate the predicted labels alone, or {spelled('pass data= a frame in memory', 'add --engine memory')}."
    )


def class_sample(scanned: Scan, request: Request, encoding: ClassEncoding) -> tuple[ClassSample, int]:
    """And how many rows were dropped for a missing value."""
    if scanned.batch is None and (encoding.columns or request.cluster is not None):
        raise _not_in_memory("probabilities" if encoding.columns else option("cluster"))
    if encoding.columns:
        assert scanned.batch is not None
        sample, dropped = _with_probabilities(scanned.batch, encoding, request.logits)
    else:
        cells, dropped = scanned.fold(partial(_count, encoding), _add)
        sample = ClassSample(cells, {})
    if not len(sample.cells):
        raise InputError("No rows are left to evaluate: each has a missing value, or a weight or frequency of 0.")
    return sample, dropped


def _places(batch: Batch, encoding: ClassEncoding, key: Key) -> Array:
    return np.array([encoding.places[key].get(value, 0) for value in batch.labels[key].values], np.int64)


def _rows(
    batch: Batch, encoding: ClassEncoding, codes: Callable[[Key], Array]
) -> tuple[ContingencyTable, Array | None, int]:
    """The rows that count, which those are unless all do, and how many have a missing value."""
    group = encoding.grouping.codes(batch)
    keys = ({} if group is None else {GROUP: group}) | {key: codes(key) for key in encoding.places}
    keys |= {key: batch.numbers[key].values.astype(np.int64) for key in (CLUSTER, STRATUM) if key in batch.numbers}
    rows = ContingencyTable(
        keys, weigh(batch), batch.numbers[WEIGHT].values.astype(float) if WEIGHT in batch.numbers else None
    )
    kept = complete_rows(batch, encoding.places)
    dropped = 0 if kept is None else batch.rows - int(np.count_nonzero(kept))
    if rows.sums and not rows["weight"].all():
        kept = rows["weight"] > 0 if kept is None else kept & (rows["weight"] > 0)
    return (rows if kept is None else rows.take(kept)), kept, dropped


def _count(encoding: ClassEncoding, batch: Batch) -> tuple[ContingencyTable, int]:
    """Counts the values as they are, and only then looks up the classes, once for each cell."""
    rows, _, dropped = _rows(batch, encoding, lambda key: batch.labels[key].codes)
    spans = [
        len(batch.labels[key].values) if key in encoding.places else int(codes.max(initial=0)) + 1
        for key, codes in rows.keys.items()
    ]
    cells = count_cells(rows, spans)
    classes = {key: _places(batch, encoding, key)[cells.keys[key]] for key in encoding.places}
    return cells.pooled(cells.keys | classes), dropped


def _add(first: tuple[ContingencyTable, int], second: tuple[ContingencyTable, int]) -> tuple[ContingencyTable, int]:
    return joined(first[0], second[0]), first[1] + second[1]


def _with_probabilities(batch: Batch, encoding: ClassEncoding, logits: bool | None) -> tuple[ClassSample, int]:
    rows, kept, dropped = _rows(batch, encoding, lambda key: recode(batch.labels[key], _places(batch, encoding, key)))
    probabilities, likeliest = {}, {}
    for name, columns in encoding.columns.items():
        stacked = np.stack([batch.numbers[key].values for key in columns])
        probabilities[name] = stacked if kept is None else stacked.compress(kept, axis=1)
        likeliest[Key("prediction", name)] = probabilities[name].argmax(axis=0)
        if logits:
            probabilities[name] = softmax(probabilities[name])
    cells = ContingencyTable(rows.keys | likeliest, {"cases": np.ones(len(rows))} | rows.sums, rows.heaviest)
    return ClassSample(cells, probabilities), dropped
