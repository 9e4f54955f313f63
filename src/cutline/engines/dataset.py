"""The one way in: from a request to validated rows that can be counted and grouped, on any engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from operator import add, and_
from typing import Generic, Self, TypeVar

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.counts.columns import ColumnSample
from cutline.counts.sample import MemorySample, Sample
from cutline.engines.columns import column_sample
from cutline.engines.multiclass import ClassSample, class_sample
from cutline.engines.multilabel import label_rows, resolve_multilabel, with_sigmoids
from cutline.engines.partly_labelled import one_class_labelled, with_unlabelled
from cutline.engines.ranges import stacked
from cutline.engines.scan import Scan, in_memory, scan
from cutline.engines.settling import apart_from_abstentions, doubt_logits, settle_scores, with_sigmoid
from cutline.engines.store import Batches, MemoryBatches
from cutline.inputs import missing as gaps
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import binary_rows, select_rows
from cutline.inputs.groups import read_groups
from cutline.inputs.judge import Judge, all_values, as_judged, judge_values
from cutline.inputs.kinds import decide_kinds
from cutline.inputs.labels import Label
from cutline.inputs.metadata import Metadata
from cutline.inputs.multilabel import MultilabelRequest
from cutline.inputs.profile import ColumnProfile, Locate, Origin, count_labels, counted_rows
from cutline.inputs.request import TRUTH, Key, Request, Task
from cutline.inputs.rows import Rows
from cutline.inputs.schema import Schema, resolve_schema

Own = TypeVar("Own", bound="Dataset", covariant=True)


@dataclass(frozen=True, eq=False)
class Dataset(ABC):
    schema: Schema
    metadata: Metadata
    sample: Sample | ClassSample | ColumnSample
    # None unless rows were dropped for a missing value.
    missing: "MissingRows[Self] | None" = None
    # The labelled rows with their judge as the model, named for what it measures: see `as_judged`.
    judged: "BinaryDataset | None" = None
    # Where abstentions were left out: all the rows, with those as the flagged ones.
    abstained: Sample | None = None
    # For logits of two classes: the same rows with their sigmoids.
    probabilities: Sample | None = None

    @classmethod
    def of(cls, batches: Batches, schema: Schema, metadata: Metadata) -> Self:
        sample, rows, dropped = cls.count(batches, schema)
        if not rows:
            raise InputError("No rows are left to evaluate: each has a missing value, or a weight or frequency of 0.")
        dataset = cls(schema, replace(metadata, dropped=dropped) if dropped else metadata, sample)
        if schema.logits and schema.task == "binary":
            chances = BinaryDataset.count(batches.mapped(partial(with_sigmoid, schema)), schema)[0]
            return replace(dataset, probabilities=chances)
        return dataset

    @classmethod
    def of_answered(cls, batches: Batches, schema: Schema, metadata: Metadata) -> Self:
        """Abstentions are missing answers, but are not told as dropped."""
        answered, flagged = apart_from_abstentions(schema)
        whole = BinaryDataset.of(batches, flagged, replace(metadata, abstaining=True))
        sample, rows, left_out = cls.count(batches, answered)
        if not rows:
            raise InputError(
                f"No row was answered. Count such answers as mistakes with {option('unmatched', 'wrong')}."
            )
        dataset = cls(answered, whole.metadata, sample, abstained=whole.owned().sample)
        return replace(dataset, missing=MissingRows(batches, dataset)) if left_out else dataset

    @staticmethod
    @abstractmethod
    def count(batches: Batches, schema: Schema) -> tuple[Sample | ClassSample | ColumnSample, int, int]:
        """The sample, its size, and how many rows were dropped."""

    def owned(self) -> Self:
        """One that later changes to the caller's arrays cannot reach."""
        return self

    def groups(self) -> dict[Label, Self]:
        """In order. They share the classes, and what was found or dropped is told of the whole alone."""
        metadata = replace(self.metadata, dropped=0, findings=(), stratified=False, labelling=None, judge=None)
        abstained, chances = ({} if own is None else own.groups() for own in (self.abstained, self.probabilities))
        return {
            self.schema.grouping.group(code): type(self)(
                self.schema, metadata, own, abstained=abstained.get(code), probabilities=chances.get(code)
            )
            for code, own in self.sample.groups().items()
        }


class BinaryDataset(Dataset):
    sample: Sample

    @staticmethod
    def count(batches: Batches, schema: Schema) -> tuple[Sample, int, int]:
        return sample_of(batches, schema, partial(binary_rows, schema))

    def owned(self) -> Self:
        rows, chances = self.sample.rows, self.probabilities.rows if self.probabilities else None
        if rows is None:
            return self
        return replace(
            self, sample=MemorySample(rows.copy()), probabilities=MemorySample(chances.copy()) if chances else None
        )


class MulticlassDataset(Dataset):
    sample: ClassSample | ColumnSample

    @staticmethod
    def count(batches: Batches, schema: Schema) -> tuple[ClassSample | ColumnSample, int, int]:
        sample, dropped = class_sample(batches, schema)
        return sample, len(sample.cells), dropped


class MultilabelDataset(Dataset):
    sample: ColumnSample

    @staticmethod
    def count(batches: Batches, schema: Schema) -> tuple[ColumnSample, int, int]:
        sample, dropped = column_sample(batches, schema, partial(label_rows, schema))
        return sample, len(sample.cells), dropped

    @lazy
    def chances(self) -> ColumnSample:
        """On the scale that the metrics of probabilities need."""
        return self.sample.mapped(with_sigmoids) if self.schema.logits else self.sample

    def of_two_classes(self, pick: Callable[[ColumnSample], Sample]) -> BinaryDataset:
        """One label's rows, or all labels' as one. What was found is told of the whole alone."""
        schema = replace(self.schema, task="binary", labels=(False, True), tables={})
        chances = pick(self.chances) if schema.logits else None
        return BinaryDataset(schema, replace(self.metadata, findings=()), pick(self.sample), probabilities=chances)


class MissingRows(Generic[Own]):
    """The rows that were dropped for a missing value, to test whether a verdict depends on them."""

    def __init__(self, batches: Batches, dataset: Own) -> None:
        self._batches = deepcopy(batches) if isinstance(batches, MemoryBatches) else batches
        self._type, self._schema, self._metadata = type(dataset), dataset.schema, dataset.metadata
        self._abstained = dataset.abstained
        counts = batches.fold(partial(gaps.count_gaps, dataset.schema), add)
        self.unlabelled = counts[None]
        # The rows that have a truth but no answer, for each model with some.
        self.unanswered = {model: counts[model] for model in dataset.schema.kinds if counts[model]}
        # The classes with rows that lack only an amount, a weight or the like, most such rows first.
        self.incomplete = [place for place, _ in counts.most_common() if isinstance(place, int)]

    def unanswered_only(self, model: str, beside: str) -> int:
        """The rows that `model` left unanswered, and `beside` did not."""
        if model not in self.unanswered:
            return 0
        others = self._batches.mapped(partial(gaps.answered_with, self._schema, beside, model))
        return self.unanswered[model] - others.fold(partial(gaps.count_gaps, self._schema), add)[model]

    def worst_case(self, model: str, beside: str | None = None) -> Own:
        """With `model`'s missing answers counted against it, and against `beside` where it has none either."""
        models = [name for name in self._schema.kinds if name in (model, beside)]
        schema, others = gaps.narrowed(self._schema, models)
        batches = self._batches.mapped(lambda batch: batch.without(others))
        if beside in self.unanswered:
            batches = batches.mapped(partial(gaps.answered_with, schema, model, beside))
        for name in (name for name in models if name == model or name in self.unanswered):
            keys = schema.keys(name)
            if schema.kinds[name] == "labels":
                batches = batches.mapped(partial(gaps.as_places, schema, keys[0]))
                places: dict[Label, int] = {place: place for place in range(len(schema.labels) + 1)}
                schema = replace(schema, places=schema.places | {keys[0]: places})
            else:
                may_be_probabilities = name not in schema.reversed and not schema.logits
                unit_range = may_be_probabilities and batches.fold(partial(gaps.within_unit_range, keys), and_)
                batches = batches.mapped(partial(gaps.with_worst_scores, schema, name, unit_range))
        findings = tuple(finding for finding in self._metadata.findings if finding.model in (None, *models))
        worst = self._type.of(batches, schema, replace(self._metadata, dropped=0, findings=findings))
        return replace(worst, abstained=self._abstained)

    def missingness(self, model: str, among: gaps.Among = "rows") -> BinaryDataset:
        """Rows that `model` answered, with its answers as scores and "lacks a value" as the positive class."""
        whole = self._schema
        places: dict[Key, dict[Label, int]] = {TRUTH: {False: 0, True: 1}}
        schema = Schema("binary", {model: "scores"}, whole.reversed & {model}, places=places, grouping=whole.grouping)
        batches = self._batches.mapped(partial(gaps.by_missingness, whole, model, among))
        return BinaryDataset.of(batches, schema, Metadata(paths=self._metadata.paths))


_DATASETS: dict[Task, type[Dataset]] = {
    "binary": BinaryDataset,
    "multiclass": MulticlassDataset,
    "multilabel": MultilabelDataset,
}


def read(request: Request) -> Dataset:
    """A dataset in memory may still share the caller's arrays."""
    scanned = scan(request)
    try:
        batches, schema, metadata = resolve_scan(scanned)
        judge = _judge(batches, schema, request)
        if judge is not None:
            metadata = replace(metadata, findings=(*metadata.findings, *judge.findings()))
        if request.strata is not None:
            metadata = replace(metadata, stratified=True, strata_weighted=request.sample_weight is not None)
        if request.keeps_unlabelled and schema.task != "multilabel" and _lacks_labels(scanned.profile, schema):
            locate = scanned.profile.origin.locate
            metadata = replace(metadata, findings=(*metadata.findings, *one_class_labelled(scanned.profile, schema)))
            batches, schema, metadata = with_unlabelled(batches, schema, metadata, judge, locate)
        kind = _DATASETS[schema.task]
        dataset = (kind.of_answered if request.unmatched == "abstain" else kind.of)(batches, schema, metadata)
        if judge is not None:
            dataset = replace(dataset, judged=_judged(batches, schema, judge))
        if dataset.missing or dataset.metadata.dropped:
            return replace(dataset, missing=dataset.missing or MissingRows(batches, dataset))
    except BaseException:
        scanned.batches.close()
        raise
    if schema.task == "multiclass" and not schema.tables and dataset.abstained is None:
        batches.close()
    return dataset


def _lacks_labels(found: ColumnProfile, schema: Schema) -> bool:
    return any(key == TRUTH and value not in schema.places[TRUTH] for key, value in found.gaps)


def _judge(batches: Batches, schema: Schema, request: Request) -> Judge | None:
    if request.judge is None:
        return None
    values = batches.fold(judge_values, all_values)
    return Judge.of(values, schema, request)


def _judged(batches: Batches, schema: Schema, judge: Judge) -> BinaryDataset | None:
    if judge.places is None and schema.task != "binary":
        return None
    name = "roc_auc" if judge.places is None else "agreement"
    own = Schema("binary", {name: "scores"}, places={TRUTH: {False: 0, True: 1}})
    sample, rows, _ = BinaryDataset.count(batches.mapped(partial(as_judged, schema, judge, name)), own)
    return BinaryDataset(own, Metadata(), sample) if rows else None


def read_classes(request: Request, frame: pl.DataFrame, locate: Locate) -> tuple[Rows, Array, Metadata]:
    """The two classes in a frame that was read from files, and the positions of the rows that have one."""
    batches, schema, metadata = resolve_scan(in_memory(replace(request, task="binary"), frame, Origin(True, locate)))
    assert isinstance(batches, MemoryBatches)
    rows, dropped = binary_rows(schema, batches.batch)
    kept = select_rows(batches.batch, schema)[0]
    return rows, np.arange(len(frame)) if kept is None else np.flatnonzero(kept), replace(metadata, dropped=dropped)


def resolve_scan(scanned: Scan) -> tuple[Batches, Schema, Metadata]:
    request, found, batches = scanned
    if isinstance(request, MultilabelRequest):
        batches, schema, metadata = resolve_multilabel(request, found, batches)
        return batches, schema, doubt_logits(batches, schema, metadata, found.rows)
    kinds = decide_kinds(found, request)
    if request.undecided:
        unused = {Key("prediction" if kind == "scores" else "score", name) for name, kind in kinds.items()}
        found.ruled_out |= unused
        batches = batches.mapped(lambda batch: batch.without(unused))
        if any((Key("score", name), None) in found.gaps for name, kind in kinds.items() if kind == "scores"):
            # Only now is it known that these rows lack a number, and so name no class.
            ruled_out, excused = found.ruled_out, [TRUTH] if request.partly_labelled else []
            labels = batches.fold(
                lambda batch: count_labels(batch.without(ruled_out), counted_rows(batch, excused)),
                lambda first, second: {key: first[key] + second[key] for key in first},
            )
            found.recount(labels)
    schema, metadata = resolve_schema(found, request, kinds, read_groups(found, request, batches.fold))
    batches, metadata = settle_scores(batches, schema, metadata, found, request)
    return batches, schema, doubt_logits(batches, schema, metadata, found.rows)


def sample_of(
    batches: Batches, schema: Schema, rows_of: Callable[[Batch], tuple[Rows, int]]
) -> tuple[Sample, int, int]:
    """The sample, how many rows it has, and how many `rows_of` dropped."""
    if isinstance(batches, MemoryBatches):
        rows, dropped = rows_of(batches.batch)
        return MemorySample(rows), len(rows), dropped
    if batches.few:
        rows, dropped = batches.fold(rows_of, lambda a, b: (stacked([a[0], b[0]]), a[1] + b[1]))
        return MemorySample(rows), len(rows), dropped
    from cutline.engines.stored import StoredSample

    sample = StoredSample(batches, schema, rows_of)
    return sample, sample.stats.groups.total(), sample.stats.dropped
