"""A look at the first rows of a source that is no file, for the lengths of its lists and the keys of its records."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import polars as pl
from narwhals.dependencies import is_duckdb_relation

from cutline.inputs.frames import column_names, column_of, is_spark
from cutline.inputs.nested import as_nested, paths_in
from cutline.inputs.sources import is_one_shot

_ROWS = 1000


def names_with_paths(data: object, patterns: Sequence[str]) -> list[Hashable]:
    present = column_names(data)
    return [*present, *(path for path in paths_in(patterns, present, partial(_first, data))[0] if path not in present)]


def holds_lists(data: object, name: str) -> bool:
    present, first = column_names(data), partial(_first, data)
    column = as_nested(first(name)) if name in present else paths_in([name], present, first)[0].get(name)
    return column is not None and column.dtype == pl.List and bool((column.list.len() > 1).any())


def _first(data: Any, name: str) -> object:
    """Nothing is read of a column whose type is plain."""
    if isinstance(data, pl.LazyFrame):
        own = data.select(pl.nth(column_names(data).index(name)))
        return own.drop_nulls().head(_ROWS).collect().to_series() if own.collect_schema()[name].is_nested() else None
    if is_duckdb_relation(data):
        place = data.columns.index(name)
        nested = data.types[place].id in ("list", "array", "struct", "map")
        return data.project(f"#{place + 1}").limit(_ROWS).pl().to_series() if nested else None
    if is_spark(data):
        from cutline.engines.spark_input import first_values

        return first_values(data, name, _ROWS)
    return None if is_one_shot(data) else column_of(data, name)
