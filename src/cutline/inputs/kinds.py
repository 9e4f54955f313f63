"""Whether a model's column holds scores or predicted labels, for calls that take either."""

from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.inputs.batch import check_column, column_names
from cutline.inputs.coding import as_categorical
from cutline.inputs.labels import is_missing, looks_missing
from cutline.inputs.sources import glance
from cutline.inputs.vectors import Categorical, Vector, as_vector


def holds_decisions(column: Any, truth: Any, data: Any) -> bool:
    """Text and booleans are labels. So are integers, if the truth has every one of them."""
    data = glance(data, column, truth)
    vector = _vector(column, data)
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "f":
        return False
    try:
        values = _values(vector)
    except InputError:
        return False
    if all(isinstance(value, int) and not isinstance(value, bool) for value in values):
        return values <= _values(_vector(truth, data))
    return any(isinstance(value, str | bool) for value in values)


def _vector(column: Any, data: Any) -> Vector:
    if data is not None and isinstance(column, str):
        check_column(column, column_names(data))
        column = data[column]
    return as_vector(column, "A model's column")


def _values(vector: Vector) -> set[Any]:
    coded: Categorical = as_categorical(vector, "The truth", limits.CLASSES)
    return {value for value in coded.values if not is_missing(value) and not looks_missing(value)}
