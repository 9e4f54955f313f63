"""Cells such as <0.01 and >90, which say only that a value lies beyond what could be measured."""

import polars as pl

_MARKER = r"^\s*(?:([<＜≤⩽])|([>＞≥⩾]))=?\s*([+\-−]?[.,]?[0-9].*)$"


def split_markers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The cells with each marker's limit in its place, and each cell's sign: "<", ">" or ""."""
    below, above, limit = cells.str.extract_groups(_MARKER).struct.unnest()
    sign = pl.when(below.is_not_null()).then(pl.lit("<")).when(above.is_not_null()).then(pl.lit(">"))
    return limit.fill_null(cells), pl.select(sign.otherwise(pl.lit(""))).to_series()
