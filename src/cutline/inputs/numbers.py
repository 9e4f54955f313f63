"""A column of scores, weights or costs, as an array in its own numeric type."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.inputs.labels import is_missing, looks_missing
from cutline.inputs.vectors import Categorical, Vector


@dataclass(frozen=True)
class Numbers:
    values: Array
    missing: Array | None = None

    def take(self, codes: Array) -> "Numbers":
        missing = None if self.missing is None else self.missing[codes]
        return Numbers(self.values[codes], missing if missing is not None and missing.any() else None)


def as_numbers(vector: Vector, title: str) -> Numbers:
    if isinstance(vector, Categorical):
        return _from_items(vector.values, title).take(vector.codes)
    if isinstance(vector, pl.Series):
        return _from_series(vector, title)
    if vector.dtype.kind in "OU":
        return _from_items(vector.tolist(), title)
    if vector.dtype.kind not in "biuf":
        raise InputError(f"{title} must hold real numbers, but its type is {vector.dtype}.")
    if vector.dtype.kind == "f" and np.isnan(vector.min(initial=0)):
        return Numbers(vector, np.isnan(vector))
    return Numbers(vector.view(np.uint8) if vector.dtype.kind == "b" else vector)


def _from_series(series: pl.Series, title: str) -> Numbers:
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


def _from_items(items: list[Any], title: str) -> Numbers:
    numbers = [_one(item, row, title) for row, item in enumerate(items)]
    missing = np.array([value is None for value in numbers], bool)
    filled = [0 if value is None else value for value in numbers]
    kinds = {type(item) for item, value in zip(items, numbers, strict=True) if value is not None}
    values = np.array(filled, np.float32 if kinds == {np.float32} else _holding_type(filled, title))
    if Decimal in kinds:
        exact = {item for item, value in zip(items, numbers, strict=True) if value is not None}
        _check_decimals(len(exact), len(set(numbers) - {None}), title)
    return Numbers(values, missing if missing.any() else None)


def _check_decimals(distinct: int, as_floats: int, title: str) -> None:
    if as_floats < distinct:
        raise InputError(f"{title} holds decimals too close to tell apart as floats. Scale them to integers.")


def _holding_type(numbers: list[int | float], title: str) -> Any:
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


def _one(item: Any, row: int, title: str) -> int | float | None:
    if is_missing(item) or looks_missing(item):
        return None
    if isinstance(item, Integral | np.bool_):
        return int(item)
    if isinstance(item, Real | Decimal):
        return float(item)
    if isinstance(item, str):
        for kind in (int, float):
            try:
                return kind(item)
            except ValueError:
                continue
    raise InputError(f"{title} must hold numbers, but row {row + 1:,} holds {quoted(item)}.")


def as_identities(vector: Vector) -> Numbers:
    """Codes from 0 for a column of many distinct values, such as patient ids, in the values' own order."""
    if isinstance(vector, Categorical):
        return as_identities(np.fromiter(vector.values, object)).take(vector.codes)
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "O":
        vector = pl.Series([None if is_missing(item) else str(item) for item in vector], dtype=pl.String)
    series = pl.Series(vector)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
        series = series.cast(pl.String).str.strip_chars().replace("", None)
    return _from_series(series.rank("dense") - 1, "")
