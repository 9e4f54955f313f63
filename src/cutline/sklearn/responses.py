"""What a fitted estimator says of some rows, and what is said of a goal that those rows cannot prove."""

import warnings
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import listed, quoted
from cutline.inputs.labels import Matcher
from cutline.results.choice import Choice


class UnprovenWarning(UserWarning):
    """There were too few rows to prove a goal's conditions, so the threshold closest to proof is used.

    >>> import warnings
    >>> from cutline.sklearn import UnprovenWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", UnprovenWarning)  # Any fit in here must prove its goal.
    """


def explained(choice: Choice) -> str:
    """The first paragraph of its page."""
    return " ".join(str(choice).partition("\n\n")[0].split())


def warn_if_unproven(choice: Choice) -> None:
    if choice.status == "unproven":
        warnings.warn(explained(choice), UnprovenWarning, stacklevel=3)


def place_of(pos_label: Any, classes: Any) -> int:
    """Among an estimator's `classes`."""
    labels = np.asarray(classes).tolist()
    found = Matcher(labels).find(pos_label.item() if isinstance(pos_label, np.generic) else pos_label)
    if found is None:
        known = listed([quoted(label) for label in labels])
        raise InputError(f"pos_label must be one of the estimator's classes, {known}, but is {quoted(pos_label)}.")
    return int(labels.index(found))


def responses(estimator: Any, rows: Any) -> Array:
    """A column for each class, where higher is likelier: the probabilities, or else the decision function."""
    for method in ("predict_proba", "decision_function"):
        if hasattr(estimator, method):
            scores = np.asarray(getattr(estimator, method)(rows), float)
            return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
    raise InputError(f"{type(estimator).__name__} gives no scores: it has no predict_proba and no decision_function.")
