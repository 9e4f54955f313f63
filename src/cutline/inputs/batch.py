"""The requested columns of some rows, loaded but not yet judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import counted, listed, nearest, quoted
from cutline.inputs.coding import as_categorical, from_strings
from cutline.inputs.numbers import Numbers, as_identities, as_numbers
from cutline.inputs.request import IDENTITY_ROLES, LABEL_ROLES, Key, Request
from cutline.inputs.vectors import Categorical, Vector, as_vector, check_alignment

MOST_DISTINCT = {"truth": limits.CLASSES, "prediction": limits.DISTINCT_PREDICTIONS, "group": limits.GROUPS}


@dataclass(frozen=True)
class Batch:
    rows: int
    labels: dict[Key, Categorical]
    numbers: dict[Key, Numbers]

    def weightless(self) -> Array | None:
        """The rows whose weight or frequency is 0, if there are any. Their labels name no class."""
        zeros = [
            own.values == 0 if own.missing is None else (own.values == 0) & ~own.missing
            for key, own in self.numbers.items()
            if key.role in ("weight", "frequency") and not own.values.all()
        ]
        return np.logical_or.reduce(zeros) if zeros else None


def load(request: Request, frame: Any = None) -> Batch:
    """`frame` holds the columns that the request gives by name."""
    titles = request.titles()
    given = request.columns()
    if frame is not None:
        given = {key: _column(frame, column) if isinstance(column, str) else column for key, column in given.items()}
    check_alignment([(titles[key], column) for key, column in given.items()])
    vectors = {key: _vector(key, column, titles[key]) for key, column in given.items()}
    first = next(iter(vectors))
    rows = len(vectors[first])
    batch = Batch(rows, {}, {})
    for key, vector in vectors.items():
        if len(vector) != rows:
            raise InputError(
                f"Every column needs a value for each row, but {titles[first]} has {counted(rows, 'row')} "
                f"and {titles[key]} has {len(vector):,}."
            )
        if key.role in LABEL_ROLES:
            batch.labels[key] = as_categorical(vector, titles[key], MOST_DISTINCT[key.role])
        else:
            batch.numbers[key] = (
                as_identities(vector) if key.role in IDENTITY_ROLES else as_numbers(vector, titles[key])
            )
    return batch


def _vector(key: Key, column: Any, title: str) -> Vector:
    strings = from_strings(column, title, MOST_DISTINCT[key.role]) if key.role in LABEL_ROLES else None
    return as_vector(column, title) if strings is None else strings


def column_names(frame: Any) -> list[Any]:
    if isinstance(frame, Mapping):
        return list(frame)
    names = getattr(frame, "column_names", None) if hasattr(frame, "schema") else None
    names = getattr(frame, "columns", None) if names is None else names
    if names is None:
        raise InputError(f"data must be a data frame, a lazy frame or a path, but is {type(frame).__name__}.")
    return list(names)


def check_column(name: str, names: list[Any]) -> None:
    if names.count(name) > 1:
        raise InputError(f"The data has the column {quoted(name)} twice. Rename one of them.")
    if name not in names:
        hint = nearest(name, map(str, names)) or f" It has {listed([quoted(other) for other in names])}."
        raise InputError(f"The data has no column {quoted(name)}.{hint}")


def _column(frame: Any, name: str) -> Any:
    check_column(name, column_names(frame))
    return frame[name]
