"""A table as a file: CSV for a spreadsheet, or Markdown rounded for a paper."""

from collections.abc import Iterable

import polars as pl

from cutline.basics.wording import figure, p_text
from cutline.render.markdown import escaped, table_lines

# A rounded threshold would flag other rows.
_EXACT = ("threshold", "review_from", "target")
_CSV_DIGITS = 7
_TEXT = (pl.String, pl.Categorical, pl.Enum)
_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_PLAIN_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"
# Also such as -0,5 or +49 (30) 123, which can call nothing.
_TYPED_NUMBER = r"^\s*[+-]?(?:[0-9\s.,%'’()/:\-\p{Sc}]*(?:[0-9][eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


def markdown_file(tables: Iterable[pl.DataFrame], interval: str) -> bytes:
    return "\n".join(as_markdown(table, interval) for table in tables).encode()


def csv_file(table: pl.DataFrame) -> bytes:
    floats = [column for column in table if column.dtype == pl.Float64 and column.name not in _EXACT]
    return as_csv(table.with_columns(pl.Series(own.name, map(_shortened, own), pl.Float64) for own in floats))


def _shortened(value: float | None) -> float | None:
    if value is None:
        return None
    return float(f"{value:.{_CSV_DIGITS}g}") if abs(value) < 10**_CSV_DIGITS else round(value, 0)


def as_csv(table: pl.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Undefined values are empty."""
    cells = [defused(column.cast(pl.String)) if column.dtype in _TEXT else column for column in table.fill_nan(None)]
    names = defused(pl.Series(table.columns))
    return pl.DataFrame(dict(zip(names, cells, strict=True))).write_csv(separator=separator).encode()


def defused(text: pl.Series, *, numbers_as_typed: bool = False) -> pl.Series:
    harmless = _TYPED_NUMBER if numbers_as_typed else _PLAIN_NUMBER
    risky = text.str.contains(_FORMULA_START) & ~text.str.contains(harmless)
    return ("'" + text).zip_with(risky.fill_null(False), text)


def as_markdown(table: pl.DataFrame, interval: str) -> str:
    """Each interval shares a cell with its value, and counts read n/N, as in journals. Empty columns are left out."""
    columns: dict[str, list[str]] = {}
    prefixes = {name: f"{name}_" for name in table.columns} | {"value": ""}
    prefixes = {name: own for name, own in prefixes.items() if {name, f"{own}low", f"{own}high"} <= set(table.columns)}
    parts = {prefix + part for prefix in prefixes.values() for part in ("low", "high")}
    # Beside what is expected of new data, the counts are those of the sample.
    counted = {name: own for name, own in prefixes.items() if own} | {"sample" if "sample" in table else "value": ""}
    for name in table.columns:
        if name in counted and f"{(prefix := counted[name])}numerator" in table:
            counts = table.select(f"{prefix}numerator", f"{prefix}denominator").rows()
            columns[f"{name} n/N" if prefix else "n/N"] = [f"{n:,}/{whole:,}" if whole else "" for n, whole in counts]
        if name in prefixes:
            triples = table.select(name, f"{prefixes[name]}low", f"{prefixes[name]}high").rows()
            columns[f"{name} ({interval})"] = [_estimate(*own) for own in triples]
        elif name in ("p_value", "p_adjusted"):
            columns[name] = ["" if p is None else p_text(p)[2:].removeprefix("= ") for p in table[name].fill_nan(None)]
        elif name not in parts and not name.endswith(("numerator", "denominator")) and table[name].count():
            columns[name] = [_cell(value, exact=name in _EXACT) for value in table[name]]
    return table_lines([list(map(escaped, columns)), ["---"] * len(columns), *zip(*columns.values(), strict=True)])


def _estimate(value: float, low: float, high: float) -> str:
    return _rounded(value)[0] if low != low else "{} ({} to {})".format(*_rounded(value, low, high))


def _rounded(*values: float) -> list[str]:
    """Three decimals for all, or four if all lie close to 0 or 1. None is rounded to those: 0.999989 reads >0.999."""
    if not 5e-4 <= max(map(abs, values)) < 10:
        return list(map(figure, values))
    decimals = 3 if any(min(abs(value), abs(1 - value)) >= 0.005 or value > 1 for value in values) else 4
    decimals = 3 if all(value in (0, 1) for value in values) else decimals

    def shown(value: float) -> str:
        near, unit = round(value, decimals) + 0.0, 10.0**-decimals
        if near in (0, 1) and 1e-14 < value < 1 - 1e-14:
            return f">{1 - unit:.{decimals}f}" if near else f"<{unit:.{decimals}f}"
        return f"{near:.{decimals}f}" if value == value else figure(value)

    return list(map(shown, values))


def _cell(value: object, exact: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.10g}" if exact else _rounded(value)[0]
    return escaped(value) if isinstance(value, str) else str(value)
