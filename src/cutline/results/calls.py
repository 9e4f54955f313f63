"""One call's rows, validated as a problem of two classes or of many, and the results that they can give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import number
from cutline.counts.contingency import GROUP, PREDICTED
from cutline.counts.in_memory import MemoryScores
from cutline.counts.model_scores import ModelScores
from cutline.counts.sample import MemorySample, Sample
from cutline.counts.thresholds import ScoreScale
from cutline.engines.multiclass import ClassSample, class_sample, scan_classes
from cutline.engines.prepare import prepare, scan
from cutline.engines.scan import Scan
from cutline.inference.scenario import Scenario
from cutline.inputs.groups import check_groups
from cutline.inputs.kinds import holds_decisions
from cutline.inputs.multiclass import has_many_classes, resolve_classes
from cutline.inputs.plain import plain_rows
from cutline.inputs.population import Population
from cutline.inputs.probabilities import Probabilities, holds_probabilities
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key, Request
from cutline.inputs.sources import names_files
from cutline.results.base import Metadata
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.multiclass_sets import ClassComparison, ClassPairing, ClassSlices
from cutline.results.options import (
    Options,
    asks_for_many,
    binary_option,
    check_already_decided,
    class_setting,
    request_of,
    reversed_scores,
    setting_of,
)
from cutline.results.pairing import Pairing
from cutline.results.slices import Slices

Columns = Mapping[str, Any]

_USUAL = Scenario()


def plain_evaluation(truth: Any, scores: Any, options: Options) -> Evaluation | None:
    """By the short way in, if the call allows it."""
    if not options.keys() <= {"pos_label", "sample_weight"}:
        return None
    if (plain := plain_rows(truth, scores, options.get("pos_label"), options.get("sample_weight"))) is None:
        return None
    ranking = MemoryScores.of(plain[0], "")
    return Evaluation(ModelScores(ranking, ScoreScale(ranking.dtype), ""), _USUAL, Metadata(plain[1]))


class BinaryCall:
    def __init__(self, scanned: Scan, request: Request, setting: Scenario) -> None:
        self.request, self.scenario = request, setting
        _check_logits(request, {})
        self.prepared = prepared = prepare(scanned, request)
        self.about = Metadata(prepared.encoding.classes, prepared.dropped, prepared.encoding.findings, prepared.paths)

    @classmethod
    def of(
        cls, truth: Any, scores: Columns, predictions: Columns, options: Options, lower: Any = False
    ) -> "BinaryCall":
        return cls(*_scanned(truth, scores, predictions, options, lower, {}))

    def _own_sample(self) -> Sample:
        """One that later changes to the caller's arrays cannot reach."""
        sample = self.prepared.sample
        return sample if sample.rows is None else MemorySample(sample.rows.copy())

    def _model(self, sample: Sample, name: str, threshold: float | None = None, about: Metadata | None = None) -> Any:
        if name in self.request.predictions:
            check_already_decided(threshold)
            return Confusion._from_sample(sample, name, self.scenario, about or self.about)
        scored = ModelScores.of(sample, name, name in self.request.reversed_scores)
        given = None if threshold is None else number(threshold, "The threshold")
        return Evaluation(scored, self.scenario, about or self.about, given)

    def one(self, threshold: float | None = None) -> Any:
        return self._model(self.prepared.sample, "", threshold)

    def comparison(self, names: Sequence[str]) -> Comparison:
        sample = self._own_sample()
        return Comparison({name: self._model(sample, name) for name in names}, Pairing(sample))

    def slices(self, threshold: float | None) -> Slices:
        sample, group = self._own_sample(), self.prepared.encoding.grouping.group
        of_a_group = replace(self.about, dropped=0, findings=())
        groups = {group(code): self._model(own, "", threshold, of_a_group) for code, own in sample.groups().items()}
        return Slices(groups, lambda: self._model(sample, "", threshold), _title(self.request.by))


class ClassCall:
    def __init__(self, scanned: Scan, request: Request, tables: Mapping[str, Probabilities], options: Options) -> None:
        self.request, self.scenario = request, class_setting(options)
        try:
            _check_logits(request, tables)
            self.encoding = reading = resolve_classes(
                scanned.profile, request, tables, scanned.from_file, scanned.locate
            )
            population = Population(tuple(reading.labels), reading.ordered)
            self.population = population.stated(options.get("priors"), options.get("costs"))
            self.sample, dropped = class_sample(scanned, request, reading)
        finally:
            scanned.close()
        self.about = Metadata(dropped=dropped, findings=reading.findings, paths=scanned.paths)

    @classmethod
    def of(cls, truth: Any, columns: Columns, options: Options, by: Columns | None = None) -> "ClassCall":
        class_setting(options)
        data = options.get("data")
        tables = {name: own for name, own in columns.items() if holds_probabilities(own, data is not None)}
        predictions = {name: own for name, own in columns.items() if name not in tables}
        request = request_of(truth, options, predictions=predictions, by=by or {})
        return cls(*scan_classes(request, tables, data, options.get("sheet")), options)

    def _model(self, sample: ClassSample, name: str, about: Metadata | None = None) -> Multiclass:
        keys = sample.cells.keys
        own = {key: keys[key] for key in (TRUTH, CLUSTER, STRATUM) if key in keys} | {
            PREDICTED: keys[Key("prediction", name)]
        }
        cells, probabilities = replace(sample.cells, keys=own), sample.probabilities.get(name)
        return Multiclass._of(cells, probabilities, self.population, self.scenario, about or self.about)

    def one(self, threshold: float | None = None) -> Multiclass:
        _refuse_threshold(threshold)
        return self._model(self.sample, "")

    def comparison(self, names: Sequence[str]) -> Comparison:
        return ClassComparison(
            {name: self._model(self.sample, name) for name in names}, ClassPairing(self.sample.cells)
        )

    def slices(self, threshold: float | None) -> Slices:
        order = self.sample.cells.keys[GROUP].argsort(kind="stable")
        codes, starts = np.unique(self.sample.cells.keys[GROUP][order], return_index=True)
        check_groups(len(codes))
        of_a_group, overall = replace(self.about, dropped=0, findings=()), self.one(threshold)
        groups = {
            self.encoding.grouping.group(code): self._model(self.sample.take(own), "", of_a_group)
            for code, own in zip(codes.tolist(), np.split(order, starts[1:]), strict=True)
        }
        return ClassSlices(groups, lambda: overall, _title(self.request.by))


def _check_logits(request: Request, tables: Mapping[str, Probabilities]) -> None:
    if request.logits is not None and not tables:
        raise InputError(f"{option('logits')} is for a table with a column for each class, and no model is one.")


def _refuse_threshold(threshold: float | None) -> None:
    if threshold is not None:
        raise InputError("A threshold is for the scores of two classes, and this is an evaluation of many.")


def _title(by: Columns) -> str:
    return " / ".join(name or "group" for name in by)


def _scanned(
    truth: Any, scores: Columns, predictions: Columns, options: Options, lower: Any, by: Columns
) -> tuple[Scan, Request, Scenario]:
    setting = setting_of(options)
    models = {"scores": scores, "predictions": predictions, "reversed_scores": reversed_scores(lower, scores)}
    request = request_of(truth, options, by=by, costs=setting.costs, **models)
    return scan(request, options.get("data"), options.get("sheet")), request, setting


def either_call(
    truth: Any,
    columns: Columns,
    predicted: bool | None,
    options: Options,
    lower: Any = False,
    by: Columns | None = None,
    named_pair_too: bool = False,
) -> BinaryCall | ClassCall:
    """For columns that may be scores, predicted labels of two classes or of many, or tables of probabilities."""
    data = options.get("data")
    tables = predicted is None and any(holds_probabilities(own, data is not None) for own in columns.values())
    if tables or (predicted is not False and asks_for_many(options)):
        if lower is not False and lower is not None and np.size(lower):
            raise InputError(f"{option('lower_is_positive')} is for two classes. With many, higher is always likelier.")
        return ClassCall.of(truth, columns, options, by)
    if predicted is None and names_files(data):
        try:
            return either_call(truth, columns, False, options, lower, by)
        except InputError as as_scores:
            try:
                return either_call(truth, columns, True, options, lower, by)
            except InputError:
                raise as_scores from None
    decided = {
        n: c for n, c in columns.items() if (holds_decisions(c, truth, data) if predicted is None else predicted)
    }
    scores = {name: column for name, column in columns.items() if name not in decided}
    scanned, request, setting = _scanned(truth, scores, decided, options, lower, by or {})
    if not scores and not binary_option(options) and has_many_classes(scanned.profile, request, named_pair_too):
        return ClassCall(scanned, request, {}, options)
    return BinaryCall(scanned, request, setting)
