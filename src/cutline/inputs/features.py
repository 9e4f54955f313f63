"""A column that describes the rows, as a small code for each row: numbers in ranges, and text in categories."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.inputs.binning import fine_edges
from cutline.inputs.coding import as_categorical, recode
from cutline.inputs.groups import levels_of
from cutline.inputs.labels import Label, in_order, understood
from cutline.inputs.numbers import as_numbers, holds_text, without_codes
from cutline.inputs.vectors import Categorical, Vector, as_vector, widened

_MOST_LEVELS, _MOST_DISTINCT = 200, 20_000
# A rarer category could be neither found nor confirmed.
_FEWEST_OF_A_LEVEL = 10
_GLANCE = 1_000
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Feature:
    """The last of its `size` codes is for a missing value."""

    name: str
    codes: Array
    size: int


@dataclass(frozen=True, eq=False)
class RangedFeature(Feature):
    # Where each range after the first starts.
    edges: list[float]
    # By their codes, the ranges that hold a single value.
    only: dict[int, float]
    # Whether the numbers count days.
    dates: bool

    def shown(self, number: float) -> float | date:
        if self.dates:
            return _EPOCH + timedelta(number)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


@dataclass(frozen=True, eq=False)
class CategoricalFeature(Feature):
    # The code after theirs is for all the rarer ones.
    levels: list[Label]


def feature_of(
    name: str, column: object, kept: Array | slice, cases: Array | None, missing: Collection[Label], categorical: bool
) -> Feature | None:
    """Of the `kept` rows, which stand for so many `cases`. None for ids, free text, lists and the like."""
    with suppress(InputError, pl.exceptions.PolarsError):
        vector = widened(as_vector(column, name))
        if not categorical and (measured := _measurements(vector, missing)):
            return _ranged(name, measured[0][kept], cases, measured[1])
        coded = as_categorical(vector, name, _MOST_DISTINCT)
        return _categorical(name, Categorical(coded.codes[kept], coded.values), cases, missing)
    return None


def _measurements(vector: Vector, missing: Collection[Label]) -> tuple[Array, bool] | None:
    """Floats with NaN where one is missing, and whether they count days."""
    if isinstance(vector, Categorical) or str(vector.dtype) in ("bool", "Boolean"):
        return None
    if holds_text(vector) and _days(vector[:_GLANCE], missing) is not None:
        return None if (days := _days(vector, missing)) is None else (days, True)
    try:
        # Words usually show at once.
        as_numbers(without_codes(vector[:_GLANCE], missing), "")
        numbers = as_numbers(without_codes(vector, missing), "")
    except InputError:
        return None
    values = numbers.values.astype(float)
    if numbers.missing is not None:
        values[numbers.missing] = np.nan
    for code in map(understood, missing):
        if isinstance(code, int | float):
            values[values == code] = np.nan
    return values, False


def _days(vector: Array | pl.Series, missing: Collection[Label]) -> Array | None:
    """Of dates, times, and text that starts with an ISO date."""
    objects = isinstance(vector, np.ndarray) and vector.dtype.kind == "O"
    series = pl.Series(list(vector) if objects else vector, strict=False)
    if series.dtype == pl.String:
        text = series.replace(["", *(word for word in missing if isinstance(word, str))], None)
        series = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
        if series.null_count() > text.null_count() or not series.count():
            return None
    if series.dtype not in (pl.Date, pl.Datetime):
        return None
    return series.dt.date().to_physical().cast(pl.Float64).to_numpy()


def _ranged(name: str, values: Array, cases: Array | None, dates: bool) -> RangedFeature:
    finite = np.isfinite(values)
    if cases is None:
        ascending, reached = np.sort(values[finite]), None
    else:
        order = values[finite].argsort()
        ascending, reached = values[finite][order], cases[finite][order].cumsum()
    edges = fine_edges(ascending, reached)
    codes = np.zeros(len(values), np.uint8)
    for edge in edges:
        codes += (values >= edge).view(np.uint8)
    codes[np.isnan(values)] = len(edges) + 1
    only = {}
    if len(ascending) and not np.isinf(values).any():
        starts = ascending.searchsorted([-np.inf, *edges, np.inf])
        ends = zip(ascending[starts[:-1]].tolist(), ascending[starts[1:] - 1].tolist(), strict=True)
        only = {code: first for code, (first, last) in enumerate(ends) if first == last}
    return RangedFeature(name, codes, len(edges) + 2, edges, only, dates)


def _categorical(name: str, coded: Categorical, cases: Array | None, missing: Collection[Label]) -> Feature | None:
    level_of = levels_of(coded.values, missing, from_file=True)
    totals = dict.fromkeys(in_order(set(level_of.values()) - {None}), 0)
    for value, count in zip(coded.values, np.bincount(coded.codes, cases, len(coded.values)), strict=True):
        if level_of[value] is not None:
            totals[level_of[value]] += count
    common = sorted((level for level in totals if totals[level] >= _FEWEST_OF_A_LEVEL), key=lambda own: -totals[own])
    if not common and totals:
        return None
    levels = common[:_MOST_LEVELS]
    code_of = {level: code for code, level in enumerate(levels)} | {None: len(levels) + 1}
    codes = np.array([code_of.get(level_of[value], len(levels)) for value in coded.values], np.uint8)
    return CategoricalFeature(name, recode(coded, codes), len(levels) + 2, levels)
