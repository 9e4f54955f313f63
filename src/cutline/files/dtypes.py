"""One type for a column that files store in several, such that equal values stay equal."""

from collections.abc import Collection

import polars as pl

_COARSE_TO_FINE = ("ms", "us", "ns")


def label_type(stored: Collection[pl.DataType]) -> pl.DataType | None:
    """None if the values cannot be compared, as with times in a zone beside times in none."""
    if all(kind.is_float() for kind in stored):
        return pl.Float64()
    if all(kind.is_signed_integer() or kind == pl.Boolean for kind in stored):
        return pl.Int64()
    timed = [kind for kind in stored if isinstance(kind, pl.Datetime | pl.Duration)]
    if not timed:
        # As floats, large ids would run together.
        return pl.String()
    unit = max((kind.time_unit for kind in timed), key=_COARSE_TO_FINE.index)
    if all(kind == pl.Duration for kind in stored):
        return pl.Duration(unit)
    zones = {kind.time_zone for kind in timed if isinstance(kind, pl.Datetime)}
    if any(kind not in (pl.Datetime, pl.Date, pl.String) for kind in stored) or (None in zones and len(zones) > 1):
        return None
    return pl.Datetime(unit, zones.pop() if len(zones) == 1 else "UTC")


def as_label_type(column: pl.Series, kind: pl.DataType) -> pl.Series:
    if kind == pl.String:
        return _plain_text(column)
    if isinstance(kind, pl.Datetime) and column.dtype == pl.String:
        return column.str.strip_chars().str.to_datetime(time_unit=kind.time_unit, time_zone=kind.time_zone)
    if isinstance(kind, pl.Datetime) and column.dtype == pl.Date:
        return column.cast(pl.Datetime(kind.time_unit)).dt.replace_time_zone(kind.time_zone)
    return widened(column).cast(kind)


def widened(column: pl.Series) -> pl.Series:
    """A short float becomes the float64 of its shortest digits, so that 0.7 stays 0.7 and not 0.699999988."""
    if column.dtype == pl.Float16:
        # Polars prints these with the digits of a float32.
        values = column.unique().drop_nulls()
        return column.replace_strict(values, values.to_numpy().astype(str).astype(float), return_dtype=pl.Float64)
    return column.cast(pl.String).cast(pl.Float64) if column.dtype == pl.Float32 else column


def _plain_text(column: pl.Series) -> pl.Series:
    """7, 7.0 and '7.00' are all '7'."""
    if not column.dtype.is_float():
        return column.cast(pl.String).str.replace(r"^\s*(-?[0-9]+)\.0*\s*$", "${1}")
    floats = widened(column).fill_nan(None)
    whole = floats.cast(pl.Int128, strict=False)
    return whole.cast(pl.String).zip_with((whole == floats).fill_null(False), floats.cast(pl.String))


def joined(columns: list[pl.Series]) -> pl.Series:
    """One column from its pieces, in a type that holds the numbers of them all."""
    kinds = {column.dtype for column in columns if column.count()} or {columns[0].dtype}
    if len(kinds) == 1:
        [kind] = kinds
    elif any(kind == pl.List for kind in kinds):
        kind = pl.List(pl.Float64)
    elif any(kind in (pl.String, pl.Enum) for kind in kinds):
        # Some pieces hold markers, or levels in another order.
        kind = pl.String()
    elif any(kind.is_float() for kind in kinds):
        kind = pl.Float64()
    elif pl.UInt64() in kinds:
        kind = pl.Float64() if any((c.cast(pl.Float64) < 0).any() for c in columns) else pl.UInt64()
    else:
        kind = pl.Int64()
    return pl.concat([column.cast(kind) for column in columns], rechunk=False)


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.DataFrame({name: joined([frame[name] for frame in frames]) for name in frames[0].columns})
