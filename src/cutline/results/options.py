"""The keyword options of the calls that take rows, and what they make of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.options import on_command_line, option, spelled
from cutline.basics.typed import number
from cutline.basics.wording import nearest, quoted
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import CELLS, Costs
from cutline.inputs.frames import columns_of, is_frame
from cutline.inputs.request import Request


class Options(TypedDict, total=False):
    """The keyword options that every call on rows takes. `evaluate` describes them."""

    data: Any
    sheet: str | None
    encoding: str | None
    pos_label: Any
    one_vs_rest: bool
    labels: Sequence[Any] | None
    label_map: Mapping[Any, Any] | None
    unmatched: str
    drop_missing: bool
    missing: Any
    sample_weight: Any
    frequency: Any
    cluster: Any
    strata: Any
    logits: bool | None
    prevalence: float | Estimate | None
    priors: Any
    costs: Any
    confidence_level: float
    random_state: int


_OF_SETTING = ("prevalence", "costs", "confidence_level", "random_state")
_KNOWN = Options.__optional_keys__


def request_of(truth: Any, options: Options, **models: Any) -> Request:
    of_rows = {name: value for name, value in options.items() if name not in (*_OF_SETTING, "priors")}
    return Request(truth=truth, **models, **of_rows)  # type: ignore[arg-type]


def setting_of(options: Options) -> Scenario:
    if not options.keys() <= _KNOWN:
        unknown = min(options.keys() - _KNOWN)
        raise TypeError(f"There is no option {quoted(unknown)}.{nearest(unknown, _KNOWN)}")
    if options.get("priors") is not None:
        raise InputError(f"Priors are for many classes. With a positive class, state its {option('prevalence')}.")
    given = {name: value for name, value in options.items() if name in _OF_SETTING}
    return Scenario.of(**given) if given else Scenario()


def binary_option(options: Options) -> str | None:
    """One that only makes sense with a positive class, if any is given."""
    stated = {name: options.get(name) is not None for name in ("pos_label", "prevalence")}
    stated |= {"one_vs_rest": bool(options.get("one_vs_rest")), "costs": _are_binary(options.get("costs"))}
    return next((name for name, given in stated.items() if given), None)


def _are_binary(costs: Any) -> bool:
    return isinstance(costs, Costs) or (isinstance(costs, dict) and set(costs) <= set(CELLS))


def asks_for_many(options: Options) -> bool:
    costs: Any = options.get("costs")
    rows = list(costs.values()) if isinstance(costs, Mapping) else [costs]
    is_matrix = all(np.iterable(row) and not isinstance(row, str) for row in rows) and not _are_binary(costs)
    return is_matrix or options.get("priors") is not None


def class_setting(options: Options) -> Scenario:
    """For many classes, whose priors and costs are not part of it."""
    if name := binary_option(options):
        instead = {"prevalence": option("priors"), "costs": spelled("a matrix of costs", "--cost-matrix")}
        fix = f"Give {instead[name]}" if name in instead else "Leave it out: each class is shown against the rest"
        what = "cl.Costs" if name == "costs" and not on_command_line.get() else option(name)
        raise InputError(f"{what} is for two classes, and this is an evaluation of many. {fix}.")
    return setting_of({**options, "priors": None, "costs": None})


def reversed_scores(lower_is_positive: Any, scores: Mapping[str, Any]) -> frozenset[str]:
    given = lower_is_positive
    if not isinstance(given, Iterable):
        if given and not scores:
            raise InputError(
                f"{option('lower_is_positive')} is for scores, and these are predicted labels. "
                "If they are scores, pass predicted=False."
            )
        return frozenset(scores if given else ())
    given = [name for name, lower in given.items() if lower] if isinstance(given, Mapping) else given
    names = frozenset([given] if isinstance(given, str) else map(str, given))
    if unknown := sorted(names - scores.keys()):
        raise InputError(
            f"{spelled('lower_is_positive', '--lower-is-positive-for')} names {quoted(unknown[0])}, "
            f"which is not a model with scores.{nearest(unknown[0], scores)}"
        )
    return names


def by_name(columns: Any, what: str) -> dict[str, Any]:
    if is_frame(columns):
        columns = columns_of(columns)
    if isinstance(columns, Mapping):
        by_name([str(name) for name in columns], what)
        return {str(name): column for name, column in columns.items()}
    if not isinstance(columns, list | tuple) or not all(isinstance(name, str) for name in columns):
        raise InputError(
            f"Name each {what}, as in {{'old': ..., 'new': ...}}, or pass data= and a list of its columns."
        )
    if len(set(columns)) < len(columns):
        raise InputError(
            f"Each {what} may be named once, but {quoted(max(columns, key=columns.count))} is there twice."
        )
    return {name: name for name in columns}


def groupings(by: Any, with_data: bool) -> dict[str, Any]:
    if (
        isinstance(by, list | tuple)
        and by
        and all(hasattr(c, "__len__") and not isinstance(c, str | bytes | tuple) for c in by)
    ):
        return {f"group {place}": column for place, column in enumerate(by, 1)}
    if isinstance(by, Mapping) or is_frame(by) or (with_data and isinstance(by, list | tuple)):
        if not (named := by_name(by, "column")):
            raise InputError("by= needs at least one column.")
        return named
    return {by if isinstance(by, str) else "": by}


def check_already_decided(threshold: Any) -> None:
    """Predicted labels take no threshold. One that parts 0 from 1 would change nothing, so it may stand."""
    if threshold is not None and not 0 < number(threshold, "The threshold") <= 1:
        raise InputError(
            f"A threshold of {threshold} is for scores, and these are predicted labels. "
            "If they are scores, pass predicted=False."
        )
