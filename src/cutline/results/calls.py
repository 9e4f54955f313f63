"""One call's rows, validated as a problem of two classes or of many, and the results that they can give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.counts.contingency import PREDICTED
from cutline.counts.model_scores import ModelScores
from cutline.engines.dataset import BinaryDataset, MulticlassDataset, read
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.inputs.probabilities import holds_probabilities
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key, Task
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
    setting_of,
)
from cutline.results.pairing import Pairing
from cutline.results.slices import Slices

Columns = Mapping[str, Any]


class BinaryCall:
    def __init__(self, dataset: BinaryDataset, scenario: Scenario, by: Columns) -> None:
        self.dataset, self.scenario, self.by = dataset, scenario, by

    def _model(self, dataset: BinaryDataset, name: str, threshold: float | None = None) -> Any:
        if dataset.schema.kinds[name] == "labels":
            check_already_decided(threshold)
            return Confusion._from_sample(dataset.sample, name, self.scenario, dataset.metadata)
        scored = ModelScores.of(dataset.sample, name, name in dataset.schema.reversed)
        given = None if threshold is None else number(threshold, "The threshold")
        return Evaluation(scored, self.scenario, dataset.metadata, given)

    def one(self, threshold: float | None = None) -> Any:
        return self._model(self.dataset, "", threshold)

    def comparison(self, names: Sequence[str]) -> Comparison:
        dataset = self.dataset.owned()
        return Comparison({name: self._model(dataset, name) for name in names}, Pairing(dataset.sample))

    def slices(self, threshold: float | None) -> Slices:
        dataset = self.dataset.owned()
        groups = {group: self._model(own, "", threshold) for group, own in dataset.groups().items()}
        return Slices(groups, lambda: self._model(dataset, "", threshold), _title(self.by))


class ClassCall:
    def __init__(self, dataset: MulticlassDataset, options: Options, by: Columns) -> None:
        self.dataset, self.scenario, self.by = dataset, class_setting(options), by
        population = Population(dataset.schema.labels, dataset.schema.ordered)
        self.population = population.stated(options.get("priors"), options.get("costs"))

    def _model(self, dataset: MulticlassDataset, name: str) -> Multiclass:
        sample = dataset.sample
        keys = sample.cells.keys
        own = {key: keys[key] for key in (TRUTH, CLUSTER, STRATUM) if key in keys}
        cells = replace(sample.cells, keys=own | {PREDICTED: keys[Key("prediction", name)]})
        return Multiclass._of(cells, sample.probabilities.get(name), self.population, self.scenario, dataset.metadata)

    def one(self, threshold: float | None = None) -> Multiclass:
        _refuse_threshold(threshold)
        return self._model(self.dataset, "")

    def comparison(self, names: Sequence[str]) -> Comparison:
        models = {name: self._model(self.dataset, name) for name in names}
        return ClassComparison(models, ClassPairing(self.dataset.sample.cells))

    def slices(self, threshold: float | None) -> Slices:
        overall = self.one(threshold)
        groups = {group: self._model(own, "") for group, own in self.dataset.groups().items()}
        return ClassSlices(groups, lambda: overall, _title(self.by))


def _refuse_threshold(threshold: float | None) -> None:
    if threshold is not None:
        raise InputError("A threshold is for the scores of two classes, and this is an evaluation of many.")


def _title(by: Columns) -> str:
    return " / ".join(name or "group" for name in by)


def either_call(
    truth: Any,
    columns: Columns,
    predicted: bool | None,
    options: Options,
    lower: Any = False,
    by: Columns | None = None,
    named_pair_too: bool = False,
    task: Task | None = None,
) -> Any:
    """For columns that may be scores, predicted labels of two classes or of many, or tables of probabilities."""
    if task is None:
        with_data = options.get("data") is not None
        tables = predicted is None and any(holds_probabilities(own, with_data) for own in columns.values())
        if tables or (predicted is not False and asks_for_many(options)):
            task = "multiclass"
        elif binary_option(options):
            task = "binary"
    scenario = class_setting(options) if task == "multiclass" else setting_of(options)
    request = request_of(
        truth,
        options,
        models=columns,
        predicted=predicted,
        task=task,
        named_pair_is_multiclass=named_pair_too,
        by=by or {},
        lower_is_positive=lower,
        costs=scenario.costs,
    )
    dataset = read(request)
    if isinstance(dataset, BinaryDataset):
        return BinaryCall(dataset, scenario, by or {})
    return ClassCall(dataset, options, by or {})
