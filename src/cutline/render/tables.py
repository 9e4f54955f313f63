"""A table as a file: CSV at full precision, or Markdown rounded for a paper."""

from pathlib import Path

import polars as pl

from cutline.basics.wording import figure
from cutline.render.markdown import escaped, table_lines

_TEXT = (pl.String, pl.Categorical, pl.Enum)
_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"
# Also such as -0,5 or +49 (30) 123, which can call nothing.
_TYPED_NUMBER = r"^\s*[+-]?(?:[0-9\s.,%'’()/:\-\p{Sc}]*(?:[0-9][eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


def table_file(table: pl.DataFrame, path: str) -> bytes:
    return as_csv(table) if Path(path).suffix.lower() == ".csv" else as_markdown(table).encode()


def as_csv(table: pl.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Undefined values are empty."""
    cells = [defused(column.cast(pl.String)) if column.dtype in _TEXT else column for column in table.fill_nan(None)]
    names = defused(pl.Series(table.columns))
    return pl.DataFrame(dict(zip(names, cells, strict=True))).write_csv(separator=separator).encode()


def defused(text: pl.Series, *, numbers_as_typed: bool = False) -> pl.Series:
    harmless = _TYPED_NUMBER if numbers_as_typed else _PLAIN_NUMBER
    risky = text.str.contains(_FORMULA_START) & ~text.str.contains(harmless)
    return ("'" + text).zip_with(risky.fill_null(False), text)


def as_markdown(table: pl.DataFrame) -> str:
    """Each interval shares a cell with its value, as journals print it. Empty columns are left out."""
    columns: dict[str, list[str]] = {}
    ends = {name: (f"{name}_low", f"{name}_high") for name in table.columns} | {"value": ("low", "high")}
    ends = {name: pair for name, pair in ends.items() if {name, *pair} <= set(table.columns)}
    for name in table.columns:
        if name in ends:
            triples = table.select(name, *ends[name]).rows()
            columns[f"{name} (interval)"] = [
                figure(value) + ("" if low != low else f" ({figure(low)} to {figure(high)})")
                for value, low, high in triples
            ]
        elif not any(name in pair for pair in ends.values()) and table[name].null_count() < len(table):
            columns[name] = [_cell(value, exact=name in ("threshold", "target")) for value in table[name]]
    return table_lines([list(map(escaped, columns)), ["---"] * len(columns), *zip(*columns.values(), strict=True)])


def _cell(value: object, exact: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return repr(value) if exact else figure(value)
    return escaped(value) if isinstance(value, str) else str(value)
