"""A column of scores, weights or costs, as an array in its own numeric type."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from numbers import Integral, Real

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError, NotANumberError
from cutline.basics.threads import check_not_forked
from cutline.inputs.labels import Label, is_missing, looks_missing, tidy
from cutline.inputs.vectors import Categorical, Vector


@dataclass(frozen=True)
class Numbers:
    values: Array
    missing: Array | None = None

    def take(self, codes: Array) -> "Numbers":
        missing = None if self.missing is None else self.missing[codes]
        return Numbers(self.values[codes], missing if missing is not None and missing.any() else None)

    def present(self) -> Array:
        return self.values if self.missing is None else self.values[~self.missing]

    def starts_with_fractions(self) -> bool:
        head = self.values[:256]
        return head.dtype.kind == "f" and bool((head > np.floor(head)).any())


def as_numbers(vector: Vector, title: str) -> Numbers:
    if isinstance(vector, Categorical):
        return _from_categorical(vector, title)
    if isinstance(vector, pl.Series):
        return _from_series(vector, title)
    if vector.dtype.kind in "OU":
        return _from_items(vector.tolist(), title)
    if vector.dtype.kind not in "biuf":
        raise InputError(f"{title} must hold real numbers, but its type is {vector.dtype}.")
    # `argmax` stops at the first NaN.
    if vector.dtype.kind == "f" and len(vector) and math.isnan(vector[vector.argmax()]):
        return Numbers(vector, np.isnan(vector))
    return Numbers(vector.view(np.uint8) if vector.dtype.kind == "b" else vector)


def _from_categorical(coded: Categorical, title: str) -> Numbers:
    try:
        return _from_items(coded.values, title).take(coded.codes)
    except NotANumberError as error:
        if (rows := coded.codes == error.row).any():
            error.row = int(rows.argmax())
            raise
    # No row holds that value, and there may be more like it.
    used, codes = np.unique(coded.codes, return_inverse=True)
    return _from_categorical(Categorical(codes, [coded.values[code] for code in used]), title)


def _from_text(cells: pl.Series, title: str) -> Numbers:
    """By the rules for a file's cells."""
    from cutline.files.numbers import BadNumberError, NumberColumn

    check_not_forked()
    parser = NumberColumn()

    def observe_all() -> bool:
        parser.observe(cells)
        return parser.mark == ","

    try:
        return _from_series(parser.parse(cells, observe_all), title)
    except BadNumberError as error:
        raise NotANumberError(error.complaint, column=title, row=error.row, value=cells[error.row]) from None


def _from_series(series: pl.Series, title: str) -> Numbers:
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _from_text(series.cast(pl.String), title)
    if series.dtype.is_decimal():
        floats = series.cast(pl.String).cast(pl.Float64)
        _check_decimals(series.n_unique(), floats.n_unique(), title)
        series = floats
    if series.dtype == pl.Int128 or not (series.dtype.is_numeric() or series.dtype == pl.Boolean):
        return _from_items(series.to_list(), title)
    present = as_numbers(series.fill_null(strategy="zero").to_numpy(), title)
    if not series.has_nulls():
        return present
    nulls = series.is_null().to_numpy()
    return Numbers(present.values, nulls if present.missing is None else nulls | present.missing)


def _from_items(items: list[Label], title: str) -> Numbers:
    if {type(item) for item in items if not is_missing(item)} == {str}:
        cells = [item if isinstance(item, str) else None for item in items]
        return _from_text(pl.Series(cells, dtype=pl.String), title)
    numbers = [_one(item, row, title) for row, item in enumerate(items)]
    missing = np.array([value is None for value in numbers], bool)
    filled = [0 if value is None else value for value in numbers]
    present = list(compress(items, ~missing))
    kinds = set(map(type, present))
    values = np.array(filled, np.float32 if kinds == {np.float32} else _holding_type(filled, title))
    if Decimal in kinds:
        _check_decimals(len(set(present)), len(set(numbers) - {None}), title)
    return Numbers(values, missing if missing.any() else None)


def _check_decimals(distinct: int, as_floats: int, title: str) -> None:
    if as_floats < distinct:
        raise InputError(f"{title} holds decimals too close to tell apart as floats. Scale them to integers.")


def _holding_type(numbers: list[int | float], title: str) -> type[np.generic]:
    if all(isinstance(value, int) for value in numbers):
        low, high = min(numbers, default=0), max(numbers, default=0)
        if low >= -(2**63) and high < 2**63:
            return np.int64
        if low >= 0 and high < 2**64:
            return np.uint64
    inexact = next((v for v in numbers if isinstance(v, int) and (abs(v) > 1e308 or float(v) != v)), None)
    if inexact is not None:
        raise InputError(f"{title} must fit one 64-bit type without rounding, but holds {Decimal(inexact):.6e}.")
    return np.float64


def _one(item: Label, row: int, title: str) -> int | float | None:
    if is_missing(item) or looks_missing(item):
        return None
    if isinstance(item, Integral | np.bool_):
        return int(item)
    if isinstance(item, Real | Decimal):
        return float(item)
    if isinstance(item, str):
        for kind in (int, float):
            with suppress(ValueError):
                return kind(item)
    raise NotANumberError("is not a number.", column=title, row=row, value=item)


def holds_text(vector: Vector) -> bool:
    """Whether it holds anything but the numbers of a numeric type."""
    if isinstance(vector, pl.Series):
        return not vector.dtype.is_numeric()
    return isinstance(vector, Categorical) or vector.dtype.kind not in "iufc"


def without_codes(vector: Vector, missing: Collection[Label]) -> Vector:
    """With nothing in place of the words that are said to mean missing."""
    words = [word.strip() for word in missing if isinstance(word, str)]
    if not words or not holds_text(vector):
        return vector
    if isinstance(vector, Categorical):
        return Categorical(vector.codes, [None if tidy(value) in words else value for value in vector.values])
    text = pl.Series(vector.tolist() if isinstance(vector, np.ndarray) else vector, strict=False).cast(pl.String)
    return text.set(text.str.strip_chars().is_in(words), None)
