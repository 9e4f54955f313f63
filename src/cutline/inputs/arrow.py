"""Arrow's types that Polars cannot take or compare, as types that it can."""

import json
import re
from typing import Any

import numpy as np
import polars as pl
from narwhals.dependencies import get_pyarrow

_OFFSET = re.compile(r"(?!Etc/).*[+-][0-9]")
# pandas counts these periods as NumPy counts its units.
_UNITS = {"Y-DEC": "Y", "M": "M", "D": "D", "h": "h", "min": "m", "s": "s"}


def as_series(column: Any) -> pl.Series:
    """From anything that speaks one of Arrow's protocols."""
    series = _converted(column)
    # A stream of record batches comes as records, which may have a single field.
    return series.struct[0] if isinstance(series.dtype, pl.Struct) and len(series.dtype.fields) == 1 else series


def _converted(column: Any) -> pl.Series:
    arrow = get_pyarrow()
    if arrow is not None and isinstance(column, arrow.Array | arrow.ChunkedArray):
        if arrow.types.is_timestamp(column.type) and _OFFSET.match(column.type.tz or ""):
            column = column.cast(arrow.timestamp(column.type.unit, "UTC"))
        elif arrow.types.is_interval(column.type):
            return pl.Series([None if span is None else str(span) for span in column.to_pylist()], dtype=pl.String)
    return pl.Series(column)


def as_frame(batch: Any) -> pl.DataFrame:
    """From a PyArrow record batch."""
    return pl.DataFrame(dict(zip(batch.column_names, map(_converted, batch.columns), strict=True)))


def without_extension(series: pl.Series) -> pl.Series:
    """The stored values, or the names of the periods or intervals that pandas stores so."""
    if not isinstance(series.dtype, pl.BaseExtension):
        return series
    stored, kind, facts = series.ext.storage(), series.dtype.ext_name(), series.dtype.ext_metadata()
    if kind == "pandas.interval":
        closed = json.loads(facts or "")["closed"]
        shape = ("[" if closed in ("left", "both") else "(") + "{}, {}" + ("]" if closed in ("right", "both") else ")")
        return stored.struct.unnest().select(pl.format(shape, "left", "right")).to_series()
    if kind == "pandas.period":
        frequency, periods = json.loads(facts or "")["freq"], stored.drop_nulls().unique()
        names = pl.Series([_period_name(period, frequency) for period in periods], dtype=pl.String)
        return stored.replace_strict(periods, names, default=None)
    return stored


def _period_name(period: int, frequency: str) -> str:
    if frequency.startswith("Q"):
        return f"{1970 + period // 4}Q{period % 4 + 1}"
    if frequency in _UNITS:
        return str(np.array(period).astype(f"datetime64[{_UNITS[frequency]}]"))
    return f"{frequency} {period}"
