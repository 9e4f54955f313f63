"""What a fitted estimator says of some rows, and what is said of a goal that those rows cannot prove."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import listed, nearest, quoted
from cutline.inputs.costs import RowCost, are_binary, as_costs
from cutline.inputs.frames import columns_of, is_frame
from cutline.inputs.labels import Matcher, is_default_pair, understood
from cutline.results.choice import Choice

# Where a fitted meta-estimator keeps the one whose decision function it hands on.
_WRAPPED = ("best_estimator_", "final_estimator_", "estimator_")


class UnprovenWarning(UserWarning):
    """There were too few rows to prove a goal's conditions, so the threshold closest to proof is used.

    >>> import warnings
    >>> from cutline.sklearn import UnprovenWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", UnprovenWarning)  # Any fit in here must prove its goal.
    """


def cost_columns(costs: object, X: ArrayLike, value: str | None = None) -> dict[str, Array]:
    """The columns of `X` that the costs or the value name."""
    stated = as_costs(costs) if are_binary(costs) else None
    names = [cost.column for cost in (stated.cells if stated else ()) if isinstance(cost, RowCost)]
    columns = columns_of(X) if is_frame(X) else {}
    names.append(value)
    for name in names:
        if isinstance(name, str) and name not in columns:
            hint = nearest(name, map(str, columns)) if columns else " Pass X as a pandas or Polars frame."
            by = "value= names" if name is value else "The costs name"
            raise InputError(f"{by} the column {quoted(name)}, which X does not have.{hint}")
    return {name: np.asarray(columns[name]) for name in names if isinstance(name, str)}


def explained(choice: Choice) -> str:
    """The first paragraph of its page."""
    return " ".join(str(choice).partition("\n\n")[0].split())


def warn_if_unproven(choice: Choice) -> None:
    if choice.status == "unproven":
        warnings.warn(explained(choice), UnprovenWarning, stacklevel=3)


def has_default_positive(classes: Sequence[Hashable]) -> bool:
    return is_default_pair({understood(label) for label in classes})


def place_of(pos_label: Hashable, classes: Sequence[Hashable]) -> int:
    """Among an estimator's `classes`."""
    found = Matcher(classes).find(pos_label.item() if isinstance(pos_label, np.generic) else pos_label)
    if found is None:
        known = listed([quoted(label) for label in classes])
        raise InputError(f"pos_label must be one of the estimator's classes, {known}, but is {quoted(pos_label)}.")
    return classes.index(found)


def responses(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """A column for each class, where higher is likelier: the probabilities, or else the decision function."""
    if hasattr(estimator, "predict_proba"):
        scores = np.asarray(estimator.predict_proba(X), float)
    elif hasattr(estimator, "decision_function"):
        _refuse_pairs(estimator)
        scores = np.asarray(estimator.decision_function(X), float)
    else:
        name = type(estimator).__name__
        raise InputError(f"{name} gives no scores: it has no predict_proba and no decision_function.")
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    if scores.shape[1] != len(estimator.classes_):
        raise InputError(
            f"{type(estimator).__name__} gives {scores.shape[1]} scores for {len(estimator.classes_)} classes, "
            "but one for each class is needed. Its decision function may score pairs of classes ('ovo')."
        )
    return scores


def _refuse_pairs(estimator: BaseEstimator) -> None:
    """Three classes have three pairs, so the number of columns does not give them away."""
    inner: BaseEstimator | None = estimator
    while inner is not None and len(estimator.classes_) > 2:
        if getattr(inner, "decision_function_shape", None) == "ovo":
            raise InputError(
                "With decision_function_shape='ovo', the scores are for pairs of classes and not for classes. "
                "Use decision_function_shape='ovr'."
            )
        if hasattr(inner, "steps"):
            inner = inner.steps[-1][1]
        else:
            inner = next((getattr(inner, name) for name in _WRAPPED if hasattr(inner, name)), None)
