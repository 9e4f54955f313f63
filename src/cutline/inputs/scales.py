"""Scores that are not plain numbers: ordered levels, and markers such as <0.01 among measured values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError, NotANumberError
from cutline.basics.finding import Finding
from cutline.basics.wording import counted, listed
from cutline.inputs.frames import is_pandas
from cutline.inputs.labels import Label, as_float
from cutline.inputs.numbers import Numbers, as_numbers
from cutline.inputs.vectors import Categorical, Vector

# The rows under each sign and limit.
Markers = Counter[tuple[str, float]]


def ordered_levels(column: Any) -> tuple[list[Label], Numbers] | None:
    """The levels, and each row's position among them. Levels that are ascending numbers are their own scores."""
    if isinstance(column, pl.Series) and isinstance(column.dtype, pl.Enum):
        levels, codes = column.dtype.categories.to_list(), column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    elif (is_pandas(column) or hasattr(column, "codes")) and getattr(getattr(column, "dtype", None), "ordered", False):
        coded = getattr(column, "array", column)
        levels, codes = coded.categories.tolist(), coded.codes.astype(np.int64)
    elif getattr(getattr(column, "type", None), "ordered", False):
        coded = column.combine_chunks() if hasattr(column, "chunks") else column
        levels, codes = coded.dictionary.to_pylist(), coded.indices.cast("int64").fill_null(-1).to_numpy()
    else:
        return None
    numbers = [number for number in map(as_float, levels) if number is not None]
    if len(numbers) == len(levels) and numbers == sorted(numbers):
        return None
    return levels, Numbers(codes, codes < 0 if codes.min(initial=0) < 0 else None)


def with_markers(vector: Vector, title: str) -> tuple[Numbers, Markers]:
    """A marker is the next float beyond its limit."""
    try:
        return as_numbers(vector, title), Counter()
    except NotANumberError as error:
        if not isinstance(error.value, str):
            raise
        from cutline.files.markers import split_markers

        limits, signs = split_markers(_as_text(vector))
        if not (signs != "").any():
            raise
    numbers = as_numbers(limits, title)
    values, markers = numbers.values.astype(float), Markers()
    for sign in "<>":
        rows = (signs == sign).to_numpy()
        own, counts = np.unique(values[rows], return_counts=True)
        markers.update({(sign, limit): count for limit, count in zip(own.tolist(), counts.tolist(), strict=True)})
        values[rows] = np.nextafter(values[rows], -np.inf if sign == "<" else np.inf)
    return Numbers(values, numbers.missing), markers


def _as_text(vector: Vector) -> pl.Series:
    if isinstance(vector, pl.Series):
        return vector.cast(pl.String)
    cells = vector.values if isinstance(vector, Categorical) else vector.tolist()
    text = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return text.gather(vector.codes) if isinstance(vector, Categorical) else text


def beyond_limits(markers: Markers, numbers: Numbers) -> Array:
    """How many values lie below the highest lower limit, and how many above the lowest upper one."""
    low = max((limit for sign, limit in markers if sign == "<"), default=-np.inf)
    high = min((limit for sign, limit in markers if sign == ">"), default=np.inf)
    return np.array([np.count_nonzero(numbers.present() < low), np.count_nonzero(numbers.present() > high)])


def judge_markers(markers: Markers, beyond: Sequence[int], title: str, model: str) -> Finding:
    def spelt(signs: str) -> str:
        shown = [(f"{sign}{limit:.15g}", rows) for (sign, limit), rows in sorted(markers.items()) if sign in signs]
        return listed([f"{marker} ({counted(rows, 'row')})" for marker, rows in shown], 4)

    for sign, rows in zip("<>", beyond, strict=True):
        if others := rows - sum(count for (own, _), count in markers.items() if own == sign):
            raise InputError(
                f"{title} holds {spelt(sign)}, but also {counted(others, 'other value')} beyond that limit, so their "
                "order is not known. Write all values beyond the limit as one marker, which ties them.",
                column=title,
            )
    message = (
        f"{title} holds {spelt('<>')}. Each is read as just beyond its limit, so equal ones are tied, and a threshold "
        "beyond a limit cannot be judged."
    )
    return Finding("scores-beyond-limit", message, model or None)
