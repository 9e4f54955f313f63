"""The keyword options of the calls that take rows, and what they make of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from cutline.analysis.building import Assumptions
from cutline.analysis.column_order import with_checked_order
from cutline.analysis.labelling import with_agreement
from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.wording import nearest, quoted
from cutline.engines.dataset import Dataset, MulticlassDataset, read
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import are_binary
from cutline.inputs.frames import columns_of, is_frame
from cutline.inputs.label_tables import holds_many_labels
from cutline.inputs.multilabel import MultilabelRequest
from cutline.inputs.population import Population
from cutline.inputs.probabilities import holds_probabilities
from cutline.inputs.request import Request, Task
from cutline.inputs.shapes import as_given, one_hot_labels, refuse_tokens
from cutline.inputs.tensors import gathered


class Options(TypedDict, total=False):
    """The keyword options that every call on rows takes. `evaluate` describes them."""

    data: object
    join: object
    on: str | Sequence[str] | None
    sheet: str | None
    encoding: str | None
    pos_label: object
    one_vs_rest: bool
    labels: Iterable[object] | None
    label_map: Mapping[Any, object] | Callable[[Any], object] | None
    unmatched: str
    drop_missing: bool
    missing: object
    logits: bool | None
    multilabel: bool
    sample_weight: object
    frequency: object
    value: object
    cluster: object
    strata: object
    partly_labelled: bool
    judge: object
    prevalence: float | Estimate | None
    priors: object
    costs: object
    confidence_level: float
    random_state: int


OF_POPULATION = ("prevalence", "priors", "costs", "confidence_level", "random_state")
_AS_SAMPLED = Scenario()
_KNOWN = Options.__optional_keys__


def request_of(truth: object, options: Options, task: Task | None, **roles: Any) -> tuple[Request, Scenario]:
    """`roles` are the fields of a `Request` that name the models and the groups."""
    if not options.keys() <= _KNOWN:
        unknown = min(options.keys() - _KNOWN)
        raise TypeError(f"There is no option {quoted(unknown)}.{nearest(unknown, _KNOWN)}")
    options, truth = options.copy(), gathered(truth)
    roles["models"] = {name: gathered(model) for name, model in roles["models"].items()}
    for model in roles["models"].values():
        refuse_tokens(model)
    if options.pop("multilabel", task is None and holds_many_labels(truth)):
        if task not in (None, "multilabel"):
            raise InputError("For many labels, call cl.multilabel.")
        task = "multilabel"
    if task != "multilabel":
        truth, roles["models"] = as_given(
            truth, roles["models"], task == "binary" or roles.get("predicted") is False, options.get("logits")
        )
    task = task or _task_of(options, roles["models"].values(), roles.get("predicted"))
    if task == "multiclass" and options.get("labels") is None and (classes := one_hot_labels(truth)):
        options = {**options, "labels": classes}
    scenario = scenario_of(options, task)
    if options.get("value") is not None:
        scenario = replace(scenario, valued=True)
    of_rows: dict[str, Any] = {name: given for name, given in options.items() if name not in OF_POPULATION}
    kind = MultilabelRequest if task == "multilabel" else Request
    return kind(truth=truth, task=task, costs=scenario.costs, settles_scores=True, **roles, **of_rows), scenario


def refuse(options: Options, names: Iterable[str], call: str) -> None:
    given: Mapping[str, object] = options
    if unused := [name for name in names if given.get(name) is not None and given[name] is not False]:
        raise InputError(f"{option(unused[0])} does not go with {call}. Leave it out.")


def read_rows(truth: object, options: Options, task: Task | None = None, **roles: Any) -> tuple[Dataset, Assumptions]:
    request, scenario = request_of(truth, options, task, **roles)
    dataset = with_agreement(read(request), scenario)
    if not isinstance(dataset, MulticlassDataset):
        return dataset, Assumptions(scenario)
    dataset = with_checked_order(dataset, request)
    population = Population(dataset.schema.labels, dataset.schema.ordered)
    return dataset, Assumptions(scenario, population.stated(options.get("priors"), options.get("costs")))


def _task_of(options: Options, models: Iterable[object], predicted: bool | None) -> Task | None:
    """As far as the options tell. Otherwise the values do."""
    if predicted is False:
        return "binary"
    tables = predicted is None and any(holds_probabilities(own, options.get("data") is not None) for own in models)
    of_two = options.get("pos_label") is not None or options.get("prevalence") is not None
    if tables and of_two and all(getattr(own, "shape", (0, 0))[1:] in ((), (2,)) for own in models):
        return "binary"
    if tables or options.get("priors") is not None or _is_matrix(options.get("costs")):
        return "multiclass"
    return None if options.get("prevalence") is None else "binary"


def _is_matrix(costs: object) -> bool:
    rows = list(costs.values()) if isinstance(costs, Mapping) else [costs]
    return not are_binary(costs) and all(np.iterable(row) and not isinstance(row, str) for row in rows)


def scenario_of(options: Options, task: Task | None) -> Scenario:
    if options.keys().isdisjoint(OF_POPULATION):
        return _AS_SAMPLED
    level, seed = options.get("confidence_level", 0.95), options.get("random_state", 0)
    if task == "multilabel":
        refuse(options, ("prevalence", "priors"), "many labels, which each have their own")
    if task != "multiclass":
        if options.get("priors") is not None:
            raise InputError(f"Priors are for many classes. With a positive class, state its {option('prevalence')}.")
        return Scenario.of(options.get("prevalence"), options.get("costs"), level, seed)
    of_two = "is for two classes, and this is an evaluation of many."
    if options.get("prevalence") is not None:
        raise InputError(f"{option('prevalence')} {of_two} Give {option('priors')}.")
    if are_binary(options.get("costs")):
        raise InputError(
            f"{spelled('cl.Costs', '--cost')} {of_two} Give {spelled('a matrix of costs', '--cost-matrix')}."
        )
    return Scenario.of(None, None, level, seed)


def by_name(columns: object, what: str) -> dict[str, object]:
    named = columns_of(columns) if isinstance(columns, Mapping) or is_frame(columns) else None
    names = columns if named is None else [str(name) for name in named]
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(
            f"Name each {what}, as in {{'old': ..., 'new': ...}}, or pass data= and a list of its columns."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Each {what} may be named once, but {quoted(max(names, key=names.count))} is there twice.")
    return dict(zip(names, names if named is None else named.values(), strict=True))


def groupings(by: object, with_data: bool) -> dict[str, object]:
    listed = by if isinstance(by, list | tuple) else ()
    if listed and all(isinstance(own, Sized) and not isinstance(own, str | tuple | bytes) for own in listed):
        return {f"group {place}": column for place, column in enumerate(listed, 1)}
    if isinstance(by, Mapping) or is_frame(by) or (with_data and isinstance(by, list | tuple)):
        if not (named := by_name(by, "column")):
            raise InputError("by= needs at least one column.")
        return named
    return {by if isinstance(by, str) else "": by}
