"""Any container of one column, as a NumPy array or a Polars series."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
import polars as pl
from narwhals import dependencies as libraries

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.threads import check_not_forked
from cutline.basics.wording import quoted
from cutline.inputs.arrow import as_series, without_extension
from cutline.inputs.frames import columns_of, is_frame, is_pandas
from cutline.inputs.labels import Label
from cutline.inputs.tensors import is_batches, is_tensor, unbatched


@dataclass
class Categorical:
    """A column of few distinct values: row i holds `values[codes[i]]`. None is a missing value."""

    codes: Array
    values: list[Label]

    def __len__(self) -> int:
        return len(self.codes)


Vector: TypeAlias = Array | pl.Series | Categorical
Column = TypeVar("Column", Array, Vector)
# The types that NumPy has too.
_PLAIN = {pl.Boolean, pl.Float16, pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64}
_PLAIN |= {pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}


def as_vector(column: Any, title: str) -> Vector:
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "bfiuU" and column.dtype.isnative:
        return column
    if is_tensor(column) or is_batches(column):
        return _from_numpy(unbatched(column), title)
    if isinstance(column, Categorical):
        return column
    if isinstance(column, pl.Series):
        return _from_polars(column, title)
    if isinstance(column, str):
        raise InputError(f"{title} is the text {quoted(column)}. To name a column, also pass data=.")
    if type(column) is list:
        return _from_list(column, title)
    if is_pandas(column) and column.ndim == 1:
        return _from_pandas(column, title)
    pandas = libraries.get_pandas()
    if pandas and isinstance(column, pandas.MultiIndex):
        column = column.to_frame()
    if pandas and isinstance(column, pandas.Index | pandas.api.extensions.ExtensionArray):
        # NumPy would turn whole numbers beside a missing one into floats.
        return _from_pandas(pandas.Series(column), title)
    if is_frame(column):
        if len(columns := list(columns_of(column).values())) == 1:
            return as_vector(columns[0], title)
    elif hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return _from_polars(as_series(column), title)
    if hasattr(column, "__array__"):
        return _from_numpy(np.asarray(column), title)
    if isinstance(column, Mapping | Set | bytes) or not isinstance(column, Iterable):
        kind = type(column).__name__
        raise InputError(f"{title} must be a list, an array, a column or a column's name as text, but is {kind}.")
    return as_vector(list(column), title)


def _from_numpy(array: Array, title: str) -> Vector:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array.reshape(-1) if np.ma.isMaskedArray(array) else np.asarray(array)[:, 0]
    if array.ndim != 1:
        hint = " Pass the column of the positive class, such as proba[:, 1]; or of two logits, z[:, 1] - z[:, 0]."
        hint *= array.ndim == 2
        raise InputError(f"{title} must be one column, but has the shape {array.shape}.{hint}")
    if np.ma.isMaskedArray(array):
        return pl.Series(np.ma.getdata(array)).clone().scatter(np.flatnonzero(np.ma.getmaskarray(array)), None)
    if array.dtype.kind == "O" and len(array) and type(array[0]) is str:
        with suppress(TypeError, ValueError):  # Not all are text.
            if (series := pl.Series(array)).dtype == pl.String:
                return series
    if array.dtype.kind in "OT":
        return _from_list(array.tolist(), title)
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        is_date = array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in "YMWD"
        return array.astype(f"{array.dtype.kind}8[{'D' if is_date else 'us'}]")
    if array.dtype.kind == "S":
        return np.strings.decode(array, "utf-8", "backslashreplace")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_polars(series: pl.Series, title: str) -> Vector:
    series = without_extension(series)
    if type(series.dtype) in _PLAIN and not series.has_nulls():
        return series.to_numpy()
    if series.dtype.is_nested() or series.dtype == pl.Object:
        return _from_objects(series.to_list(), title)
    return series


def _from_pandas(series: Any, title: str) -> Vector:
    if isinstance(series.dtype, np.dtype):
        return _from_numpy(series.to_numpy(), title)
    if series.dtype.name == "category":
        if series.dtype.categories.dtype.kind == "f":
            return _from_numpy(series.to_numpy(), title)
        codes, values = series.array.codes, series.dtype.categories.tolist()
        if codes.min(initial=0) >= 0:
            return Categorical(codes, values)
        return Categorical(np.where(codes < 0, len(values), codes), [*values, None])
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return _from_polars(as_series(libraries.get_pyarrow().array(series)), title)
    if hasattr(series.dtype, "numpy_dtype"):
        filled = series.to_numpy(series.dtype.numpy_dtype, na_value=0)
        return _from_numpy(np.ma.array(filled, mask=series.isna()) if series.hasnans else filled, title)
    return _from_list(series.to_numpy(object, na_value=None).tolist(), title)


def _from_list(items: list[object], title: str) -> Vector:
    if items and type(items[0]) in (bool, int, float, str):
        # Polars refuses mixed types, which are sorted out one by one.
        with suppress(TypeError, OverflowError, ValueError):
            return _from_polars(pl.Series(items), title)
    return _from_objects(items, title)


def _from_objects(items: list[object], title: str) -> Vector:
    kinds = set(map(type, items))
    if len(kinds) == 1 and isinstance(items[0], np.generic):
        return _from_numpy(np.array(items), title)
    if any(issubclass(kind, list | tuple | np.ndarray | dict | set) for kind in kinds):
        try:
            nested = np.array(items)
        except ValueError:
            nested = np.empty(0)
        if nested.ndim < 2:
            raise InputError(
                f"{title} must hold one value in each row, but holds lists or records. With data=, name the part that "
                "you mean, such as 'gold.label' or 'probs[1]'."
            )
        return _from_numpy(nested, title)
    return np.fromiter(items, object, len(items))


def widened(vector: Column) -> Column:
    """Short floats as the 64-bit ones of their shortest digits, which a text file would hold."""
    short = (pl.Float16, pl.Float32) if isinstance(vector, pl.Series) else (np.float16, np.float32)
    if isinstance(vector, Categorical) or vector.dtype not in short:
        return vector
    from cutline.files import dtypes

    check_not_forked()
    return dtypes.widened(pl.Series(vector)).to_numpy()


def check_alignment(columns: Sequence[tuple[str, Any]]) -> None:
    """Rows are paired by position, so pandas indexes that disagree mean a mix-up."""
    indexed = [(title, column.index) for title, column in columns if is_pandas(column)]
    for title, index in indexed[1:]:
        first_title, first = indexed[0]
        if len(index) != len(first) or index.equals(first):
            continue
        # A fresh 0..n-1 index on other rows, as pd.Series(predictions) has, says nothing about order.
        fresh = any(one.equals(type(one)(range(len(one)))) for one in (index, first) if one.dtype.kind == "i")
        if not fresh or index.isin(first).all():
            raise InputError(
                f"{first_title} and {title} are pandas objects whose indexes differ, so their rows may not "
                "line up. Align them with .loc[...] or .reindex(...), or pass .to_numpy() to pair by position."
            )
