"""Other people's frames. narwhals tells them apart, and imports none of their libraries."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
from narwhals import dependencies as libraries

from cutline.basics.errors import InputError
from cutline.basics.options import pattern_hint
from cutline.basics.wording import all_quoted, nearest, quoted


def is_frame(given: object) -> bool:
    """Whether it is a data frame in memory."""
    return hasattr(type(given), "columns") and (_is_arrow_table(given) or libraries.is_into_dataframe(given))


def _is_arrow_table(given: object) -> bool:
    arrow = libraries.get_pyarrow()
    return arrow is not None and isinstance(given, arrow.Table | arrow.RecordBatch)


def is_batch_reader(given: object) -> bool:
    arrow = libraries.get_pyarrow()
    return arrow is not None and isinstance(given, arrow.RecordBatchReader)


def is_pandas(given: object) -> bool:
    if not hasattr(type(given), "iloc"):
        return False
    return libraries.is_pandas_like_series(given) or libraries.is_pandas_like_dataframe(given)


def is_spark(given: object) -> bool:
    return libraries.is_pyspark_dataframe(given) or libraries.is_pyspark_connect_dataframe(given)


def column_names(frame: Any) -> list[Hashable]:
    if isinstance(frame, Mapping):
        return list(frame)
    # These may repeat a name, which narwhals refuses even if nobody asks for that column.
    if _is_arrow_table(frame) or is_batch_reader(frame):
        return list(frame.schema.names)
    if libraries.is_pandas_like_dataframe(frame) or libraries.is_duckdb_relation(frame) or is_spark(frame):
        return list(frame.columns)
    try:
        return list(nw.from_native(frame).collect_schema())
    except (TypeError, AttributeError):
        raise InputError(f"data must be a data frame, a lazy frame or a path, but is {type(frame).__name__}.") from None


def check_column(name: Hashable, names: Sequence[Hashable]) -> None:
    if names.count(name) > 1:
        raise InputError(f"The data has the column {quoted(name)} twice. Rename one of them.", value=name)
    if name not in names:
        hint = nearest(str(name), map(str, names)) or f" It has {all_quoted(names)}."
        raise InputError(f"The data has no column {quoted(name)}.{pattern_hint(str(name))}{hint}", value=name)


def column_of(frame: Any, name: Hashable) -> object:
    check_column(name, column_names(frame))
    return frame[name]


def columns_of(frame: Any) -> dict[Hashable, object]:
    names = column_names(frame)
    if len(set(names)) < len(names):
        check_column(max(names, key=names.count), names)
    return {name: frame[name] for name in names}
