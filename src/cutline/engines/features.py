"""Rows in memory, with the columns that describe them."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.threads import in_parallel
from cutline.basics.wording import all_quoted, counted, nearest, quoted
from cutline.counts.sample import MemorySample
from cutline.engines.dataset import BinaryDataset, resolve_scan
from cutline.engines.scan import scan_with_others
from cutline.engines.store import MemoryBatches
from cutline.files.wanted import folded
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import class_places, identities, select_rows, weigh
from cutline.inputs.features import Feature, feature_of
from cutline.inputs.request import CLUSTER, TRUTH, Request
from cutline.inputs.rows import Rows
from cutline.inputs.schema import Schema
from cutline.inputs.vectors import check_alignment


@dataclass(frozen=True, eq=False)
class DescribedRows:
    # Of many classes, every row is a positive, which is flagged where the model is right.
    dataset: BinaryDataset
    many_classes: bool
    # In the order of their names.
    features: list[Feature]
    # Where each row stands in the source.
    positions: Array

    @property
    def rows(self) -> Rows:
        assert self.dataset.sample.rows is not None
        return self.dataset.sample.rows

    @classmethod
    def of(
        cls, request: Request, features: Mapping[str, object] | None, ignore: Sequence[str], categorical: Sequence[str]
    ) -> Self:
        """Without `features`, they are all the other columns of the data."""
        scanned, columns = scan_with_others(request, features, ignore)
        batches, schema, metadata = resolve_scan(scanned)
        assert isinstance(batches, MemoryBatches)
        if schema.task == "multilabel":
            raise InputError("Segments are of one label at a time. Pass that label's truth and scores.")
        if request.unmatched == "abstain":
            raise InputError(f"Segments need every row to be right or wrong, so give {option('unmatched', 'wrong')}.")
        _check(columns, batches.batch.rows, request, categorical)
        mask, dropped = select_rows(batches.batch, schema)
        kept = slice(None) if mask is None else mask
        if schema.task == "binary":
            dataset = BinaryDataset.of(batches, schema, metadata)
        else:
            sample = MemorySample(_right_or_wrong(batches.batch, schema).take(kept))
            dataset = BinaryDataset(Schema("binary", {"": "labels"}), replace(metadata, dropped=dropped), sample)
        assert dataset.sample.rows is not None
        # Part of a stratum's rows has no fixed size, so only their weights are left to count.
        rows = replace(dataset.sample.rows, stratum=None)

        def coded(name: str) -> Feature | None:
            declared = folded(name) in map(folded, categorical)
            return feature_of(name, columns[name], kept, rows.sums.get("cases"), request.missing or (), declared)

        names = sorted(columns)
        each = dict(zip(names, in_parallel(coded, names, len(rows)), strict=True))
        findings = dataset.metadata.findings + _unusable([name for name in names if each[name] is None], len(names))
        dataset = replace(dataset, sample=MemorySample(rows), metadata=replace(dataset.metadata, findings=findings))
        usable = [feature for feature in each.values() if feature]
        return cls(dataset, schema.task != "binary", usable, np.arange(batches.batch.rows)[kept])


def _check(columns: Mapping[str, object], rows: int, request: Request, categorical: Sequence[str]) -> None:
    if not 1 <= len(columns) <= limits.FEATURES:
        raise InputError(
            f"Segments are searched in 1 to {limits.FEATURES:,} features, beside the truth and the model, but there "
            f"are {len(columns):,}. Name them with {spelled('features=', '--feature')}."
        )
    if unknown := [name for name in categorical if folded(name) not in map(folded, columns)]:
        raise InputError(
            f"{option('categorical')} names {quoted(unknown[0])}, which is not a feature.{nearest(unknown[0], columns)}"
        )
    for name, column in columns.items():
        if isinstance(column, str) or not isinstance(column, Sized):
            raise InputError(f"Feature {quoted(name)} must be a column of values. To name columns, also pass data=.")
        if len(column) != rows:
            raise InputError(
                f"Every column needs a value for each row, but {request.title(TRUTH)} has {counted(rows, 'row')} "
                f"and feature {quoted(name)} has {len(column):,}."
            )
    check_alignment([(request.title(TRUTH), request.truth), *((f"feature {quoted(n)}", c) for n, c in columns.items())])


def _unusable(names: Sequence[str], features: int) -> tuple[Finding, ...]:
    message = (
        f"Not searched, as it holds neither plain numbers, ISO dates nor categories that recur: {all_quoted(names)}. "
        f"If a word among numbers means missing, name it with {option('missing')}."
    )
    if len(names) == features:
        raise InputError(f"There is no feature to search. {message}")
    return (Finding("features-skipped", message),) if names else ()


def _right_or_wrong(batch: Batch, schema: Schema) -> Rows:
    keys = schema.keys("")
    if schema.tables:
        predicted = np.argmax([batch.numbers[key].values for key in keys], axis=0)
    else:
        predicted = class_places(batch, schema, keys[0])
    right = predicted == class_places(batch, schema, TRUTH)
    return Rows(np.ones(batch.rows, bool), {"": right}, weigh(batch), identities(batch).get(CLUSTER))
