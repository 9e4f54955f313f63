"""What users state class by class: a matrix of counts, the classes' priors, and a matrix of costs."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import check_cases, number, share
from cutline.basics.wording import all_quoted, listed, nearest, quoted
from cutline.inputs.classes import check_listed_once
from cutline.inputs.frames import is_frame, is_pandas
from cutline.inputs.labels import Label, Matcher, as_labels
from cutline.inputs.multiclass import checked_labels

# Shares as people round them, such as three of 0.333.
_ROUNDING = 0.011


@dataclass(frozen=True, eq=False)
class Population:
    """The classes, and the mix and the costs that results are stated for."""

    labels: tuple[Label, ...]
    ordered: bool
    # None for the sample's own.
    priors: Array | None = None
    # The truth is in rows. The last column, for a prediction of no class, has each row's dearest cost.
    costs: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def stated(self, priors: object, costs: object) -> "Population":
        return replace(self, priors=as_priors(priors, self.labels), costs=as_cost_matrix(costs, self.labels))


def as_priors(given: object, labels: Sequence[Label]) -> Array | None:
    if given is None:
        return None
    shares = _in_order(given, labels, "The priors", None)
    priors = np.array([share(v, f"The prior of {quoted(label)}") for label, v in zip(labels, shares, strict=True)])
    if abs(priors.sum() - 1) > _ROUNDING:
        raise InputError(f"The priors are shares that add up to 1, but these add up to {priors.sum():.6g}.")
    return priors / priors.sum()


def as_cost_matrix(given: object, labels: Sequence[Label]) -> Array | None:
    if given is None:
        return None
    costs = _square(given, labels, "The costs", complete=True)
    if not (np.abs(costs) <= 1e100).all():
        raise InputError(f"Costs are finite numbers below 1e100, but one is {costs[~(np.abs(costs) <= 1e100)][0]}.")
    return np.column_stack([costs, costs.max(axis=1)])


def typed_matrix(given: Any, labels: Any) -> tuple[Array, Population]:
    """Without `labels`, the classes are those that the matrix names, or else 0, 1, 2 and so on."""
    if isinstance(given, str) or not isinstance(given, Sized) or not getattr(given, "ndim", 1):
        raise InputError(f"A matrix is a list of rows of counts, such as [[8, 2], [1, 9]], but is {quoted(given)}.")
    listed_by_user = labels is not None
    labels = as_labels(labels if listed_by_user else _labels_of(given) or range(len(given)))
    check_listed_once(labels := checked_labels(labels))
    ordered = listed_by_user or not any(isinstance(label, str) for label in labels)
    counts = _square(given, labels, "The counts", complete=False)
    if (broken := ~((counts >= 0) & (counts <= 1e15) & (counts == np.floor(counts)))).any():
        truth, predicted = np.argwhere(broken)[0]
        raise InputError(
            f"Counts are whole numbers from 0 to 1e15, but that of actual {quoted(labels[truth])} and "
            f"predicted {quoted(labels[predicted])} is {counts[truth, predicted]:g}."
        )
    if not counts.any():
        raise InputError("There are no rows to evaluate: every count is 0.")
    check_cases(counts.sum(), "The counts")
    return counts, Population(tuple(labels), ordered)


def _labels_of(matrix: object) -> list[Label] | None:
    """Those that a matrix carries itself, as a dictionary of dictionaries or a pandas cross-table does."""
    rows = _by_label(matrix)
    if not isinstance(rows, Mapping):
        return None
    return list(dict.fromkeys([*rows, *(key for row in rows.values() if isinstance(row, Mapping) for key in row)]))


def _by_label(given: Any) -> Any:
    """A pandas object as a dictionary, unless its index only numbers the rows."""
    if not is_pandas(given):
        return np.asarray(given) if is_frame(given) else given
    if type(given.index).__name__ == "RangeIndex":
        return given.to_numpy()
    return given.to_dict() if given.ndim == 1 else {label: row.to_dict() for label, row in given.iterrows()}


def _square(given: object, labels: Sequence[Label], what: str, complete: bool) -> Array:
    """Unless it must be `complete`, what a dictionary leaves out is 0. On the diagonal it always is."""
    if isinstance(given, np.ndarray) and given.dtype.kind in "iuf" and given.shape == (len(labels),) * 2:
        return np.array(given, float)
    rows = _in_order(given, labels, f"{what}, as a matrix with the truth in rows,", None if complete else {})
    table = []
    for label, row in zip(labels, rows, strict=True):
        where = f"{what} for actual {quoted(label)}"
        if isinstance(row, Mapping) and Matcher(row).find(label) is None:
            row = {label: 0, **row}
        cells = _in_order(row, labels, where, None if complete else 0)
        table.append([cell if type(cell) is float else number(cell, f"Each of t{where[1:]}") for cell in cells])
    return np.array(table, float)


def _in_order(given: Any, labels: Sequence[Label], what: str, absent: object) -> list[Any]:
    """One entry for each label, from a dictionary by label or a sequence in the labels' order."""
    given = _by_label(given)
    if isinstance(given, Mapping):
        matcher, entries = Matcher(labels), {}
        for name, entry in given.items():
            if (label := matcher.find(name)) is None or label in entries:
                hint = nearest(str(name), map(str, labels)) or f" To add a class, list all with {option('labels')}."
                problem = f", which is not a class.{hint}" if label is None else " twice."
                raise InputError(f"{what} name {quoted(name)}{problem}")
            entries[label] = entry
        if absent is None and (lacking := [quoted(label) for label in labels if label not in entries]):
            raise InputError(f"{what} need an entry for each class, but lack {listed(lacking)}.")
        return [entries.get(label, absent) for label in labels]
    many = isinstance(given, Iterable) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0
    if not many or len(given := list(given)) != len(labels):
        got = f"have {len(given):,}" if many else f"are {quoted(given)}"
        raise InputError(
            f"{what} need an entry for each of the {len(labels):,} classes, in the order of {option('labels')} "
            f"({all_quoted(labels)}), but {got}."
        )
    return list(given)
