"""From a scan of many labels to its schema, and from its batches to their rows."""

from dataclasses import replace
from functools import partial
from operator import and_

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import spelled
from cutline.counts.columns import ColumnRows
from cutline.engines.multiclass import case_cells
from cutline.engines.settling import sigmoid
from cutline.engines.store import Batches
from cutline.inputs.batch import Batch
from cutline.inputs.groups import read_groups
from cutline.inputs.labels import Label
from cutline.inputs.metadata import Metadata
from cutline.inputs.multilabel import MultilabelRequest, holds_decisions, indicator, resolve_labels
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import TRUTH, Key, ModelKind
from cutline.inputs.schema import Schema


def resolve_multilabel(
    request: MultilabelRequest, found: ColumnProfile, batches: Batches
) -> tuple[Batches, Schema, Metadata]:
    encoding = resolve_labels(found, request)
    grouping, batches = read_groups(found, request, batches.fold), batches.mapped(encoding)
    tables = {model: encoding.keys(model) for model in request.models}
    kinds: dict[str, ModelKind] = {}
    for model, keys in tables.items():
        may_decide = request.predicted is not False or request.label_tables[model].listed
        decided = may_decide and batches.fold(partial(holds_decisions, keys), and_)
        if request.predicted and not decided:
            how = spelled("leave out predicted=True", "use --score")
            raise InputError(f"Decisions for many labels are 0 or 1, and some are not. For scores, {how}.")
        kinds[model] = "indicators" if decided else "probabilities"
    places: dict[Key, dict[Label, int]] = {TRUTH: {False: 0, True: 1}}
    schema = Schema(
        "multilabel",
        kinds,
        logits=request.logits,
        labels=encoding.labels,
        places=places,
        tables=tables,
        grouping=grouping,
    )
    findings = (*encoding.findings, *grouping.findings(request))
    return batches, schema, Metadata(findings=findings, paths=found.origin.paths)


def label_rows(schema: Schema, batch: Batch) -> tuple[ColumnRows, int]:
    """The rows that count, and how many were dropped for a missing value."""
    cells, kept, dropped = case_cells(batch, schema)

    def matrix(keys: list[Key], decided: bool) -> Array:
        stacked = np.stack([batch.numbers[key].values for key in keys])
        stacked = stacked if kept is None else stacked.compress(kept, axis=1)
        return stacked.astype(bool, copy=False) if decided else stacked

    scores = {model: matrix(keys, schema.kinds[model] == "indicators") for model, keys in schema.tables.items()}
    return ColumnRows(cells, scores, matrix(list(map(indicator, range(len(schema.labels)))), True)), dropped


def with_sigmoids(rows: ColumnRows) -> ColumnRows:
    return replace(rows, scores={model: sigmoid(logits) for model, logits in rows.scores.items()})
