"""Whole rows of any source, by their positions."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.engines.scan import Scan
from cutline.inputs.frames import column_names, columns_of, is_pandas, is_spark
from cutline.inputs.labels import is_missing
from cutline.inputs.sources import as_lazy, lazy_frames


def fetch(scanned: Scan, positions: Array) -> pl.DataFrame:
    """In the order of `positions`, with all their columns."""
    order = np.argsort(positions)
    return _ascending(scanned, positions[order])[np.argsort(order)]


def check_free(rows: pl.DataFrame, added: Collection[str], adder: str) -> None:
    if taken := [name for name in rows.columns if name.strip().casefold() in added]:
        raise InputError(f"{adder} adds the column {quoted(taken[0])}, but the data already has it. Rename that one.")


def _ascending(scanned: Scan, positions: Array) -> pl.DataFrame:
    request, frames = scanned.request, scanned.profile.origin.whole_rows
    data: Any = request.data
    if frames is not None:
        return pl.DataFrame([_typed(column) for column in _picked(frames(), positions)])
    if data is None:
        columns = {"truth": request.truth, "score": request.models[""], "judge": request.judge}
        return _of_columns({name: own for name, own in columns.items() if own is not None}, positions)
    if is_spark(data):
        from cutline.engines.spark_input import rows_at

        return rows_at(data, scanned.batches.sizes, positions)
    if (lazy := as_lazy(data)) is not None:
        with closing(lazy_frames(lazy, list(map(str, column_names(lazy))))) as pieces:
            return _picked(pieces, positions)
    if isinstance(data, Mapping) or is_pandas(data):
        return _of_columns(columns_of(data), positions)
    return nw.from_native(data, eager_only=True)[positions].to_polars()


def _picked(frames: Iterable[pl.DataFrame], positions: Array) -> pl.DataFrame:
    picked, start = [], 0
    for frame in frames:
        first, stop = positions.searchsorted([start, start + len(frame)])
        # Text keeps all of its frame's buffers alive unless it is copied.
        picked.append(pl.read_ipc(frame[positions[first:stop] - start].write_ipc(None).getvalue()))
        start += len(frame)
    return pl.concat(picked, how="diagonal_relaxed")


def _typed(column: pl.Series) -> pl.Series:
    """Text becomes numbers only if that changes no cell, so that an id such as 007 stays."""
    for kind in (pl.Int64, pl.Float64) if column.dtype == pl.String and column.count() else ():
        numbers = column.cast(kind, strict=False)
        if numbers.cast(pl.String).eq_missing(column).all():
            return numbers
    return column


def _of_columns(columns: Mapping[Any, Any], positions: Array) -> pl.DataFrame:
    def picked(column: Any) -> pl.Series:
        if isinstance(column, pl.Series) or (hasattr(column, "__arrow_c_stream__") and not is_pandas(column)):
            return pl.Series(column)[positions]
        values = np.asarray(column, object if isinstance(column, list | tuple) else None)[positions]
        if values.dtype.kind != "O":
            return pl.Series(values)
        return pl.Series([None if is_missing(value) else value for value in values], strict=False)

    return pl.DataFrame({str(name): picked(column) for name, column in columns.items()})
