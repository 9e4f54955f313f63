"""Which of a policy's groups a value belongs to. Values are matched by their text, which every engine can produce."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import counted, quoted
from cutline.inputs.labels import Label, as_float, bytes_as_text, is_missing, plain_name, tidy, understood

UNKNOWN = -1
_MISSING_NUMBERS = ("NaN", "nan", "NA", "N/A", "#N/A", "NULL", "null")
_SHORT_FLOATS = ("float16", "float32", "float", "halffloat")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+")


@dataclass(frozen=True)
class GroupColumn:
    """The levels of one column. With `edges`, they are its ranges in order, and then None."""

    levels: tuple[Label, ...]
    name: str = ""
    edges: tuple[float, ...] = ()
    # What else was said to mean missing.
    missing: tuple[str, ...] = ()

    @lazy
    def spellings(self) -> dict[str, int]:
        """The place among the levels of each known text. A missing value's text is empty."""
        places: dict[str, int] = {}
        for place, level in enumerate(self.levels):
            if (first := places.setdefault(text_of(level), place)) != place:
                twins = f"{quoted(self.levels[first])} and {quoted(level)}"
                raise InputError(f"The groups {twins} read alike, so a policy cannot tell them apart. Rename one.")
        for place, level in enumerate(self.levels):
            for spelling in self._other_spellings(level):
                places.setdefault(spelling, place)
        return places

    def _other_spellings(self, level: Label) -> list[str]:
        """As it comes out of a file, or of a column of another type."""
        if level is None:
            numeric = self.edges or not any(isinstance(other, str) for other in self.levels)
            return [*self.missing, *(_MISSING_NUMBERS if numeric else ())]
        meaning, text = understood(level), text_of(level)
        if isinstance(meaning, bool):
            word = str(meaning)
            return [word.lower(), word.upper(), word, *([] if isinstance(level, str) else [str(int(meaning))])]
        if isinstance(meaning, int):
            return [str(meaning), f"{meaning}.0"]
        return [repr(float(text))] if _DECIMAL.fullmatch(text) else []

    def place(self, value: Label) -> int:
        """Among the levels, or UNKNOWN."""
        text = text_of(value)
        if self.edges and text not in self.spellings:
            measured = as_float(value)
            return UNKNOWN if measured is None or math.isnan(measured) else bisect_right(self.edges, measured)
        if text not in self.spellings and _DECIMAL.fullmatch(text):
            text = text.rstrip("0").rstrip(".")
        return self.spellings.get(text, UNKNOWN)


def as_python(value: Label) -> Label:
    """A short float goes by its digits, so that 0.1 stays 0.1."""
    if isinstance(value, np.floating):
        return float(str(value))
    return value.item() if isinstance(value, np.generic) else value


def text_of(value: Label) -> str:
    value = as_python(value)
    if is_missing(value):
        return ""
    if isinstance(value, bytes):
        value = bytes_as_text([value])[value]
    return str(value).lower() if isinstance(value, bool) else plain_name(str(tidy(value)))


def as_groups(by: Any, width: int) -> list[Label]:
    """Each row's group: from one column, or from a frame, a mapping or a list of columns."""
    if isinstance(by, Mapping):
        columns = list(by.values())
    elif hasattr(by, "columns"):
        columns = [by[name] for name in getattr(by, "column_names", by.columns)]
    elif isinstance(by, list | tuple) and len(by) and np.iterable(by[0]) and not isinstance(by[0], str | bytes | tuple):
        columns = list(by)
    elif getattr(by, "ndim", 1) == 2:
        columns = list(by.T)
    else:
        return _as_list(by)
    values = [_as_list(column) for column in columns]
    if len(values) != width or len(set(map(len, values))) > 1:
        raise InputError(f"The policy's groups come from {counted(width, 'column')}, each with a value for every row.")
    return values[0] if width == 1 else list(zip(*values, strict=True))


def _as_list(column: Any) -> list[Label]:
    if isinstance(column, np.ndarray) and column.dtype == "datetime64[ns]":
        column = column.astype("datetime64[us]")
    kind = str(getattr(column, "dtype", getattr(column, "type", "")))
    if kind.lower().removesuffix("[pyarrow]") in _SHORT_FLOATS:
        column = np.asarray(column).astype(str).astype(float)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)
