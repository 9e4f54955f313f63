"""Any number of rows as one file, written a piece at a time."""

import codecs
import gzip
import io
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.saving import writing
from cutline.basics.wording import listed, quoted
from cutline.render.tables import defused

_SEPARATORS = {".csv": ",", ".tsv": "\t", "": ","}
JSON_LINES = (".jsonl", ".ndjson")
# Without leading zeros, which mark a code, and with no more digits than a number holds.
_WHOLE = r"^(?:0|-?[1-9][0-9]{0,17})$"
_DECIMAL = r"^-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?)$"


def format_of(path: str) -> str:
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in (*_SEPARATORS, *JSON_LINES, ".parquet") or path == "-" or name.endswith(".parquet.gz"):
        formats = listed([".csv", ".tsv", ".jsonl", ".parquet"], joiner="or")
        raise InputError(f"Rows are written as {formats}, but the file is named {quoted(path, 200)}.")
    return suffix


def opened(file: BinaryIO, path: str) -> BinaryIO:
    zipped = path.lower().endswith(".gz")
    return gzip.GzipFile("", "wb", 6, file, mtime=0) if zipped else file  # type: ignore[return-value]


def save_rows(rows: pl.DataFrame, path: str, inputs: Iterable[Path]) -> None:
    """For a person to open."""
    suffix = format_of(path)
    with writing(path, inputs) as raw, opened(raw, path) as file:
        written = io.BytesIO()
        write_rows([rows], rows.columns, written, suffix, typed=True)
        # Without the mark, Excel garbles whatever is not ASCII.
        mark = codecs.BOM_UTF8 if suffix in _SEPARATORS and not written.getvalue().isascii() else b""
        file.write(mark + written.getvalue())


def write_rows(pieces: Iterable[pl.DataFrame], header: Sequence[str], file: BinaryIO, suffix: str, typed: bool) -> int:
    """Unless the pieces are `typed`, their text is all that is known. Gives how many cells had to be defused."""
    if suffix in _SEPARATORS:
        return _write_delimited(pieces, header, file, _SEPARATORS[suffix])
    # A column's type is only known once all its pieces are.
    with tempfile.TemporaryDirectory(prefix="cutline-") as folder:
        scans = []
        for place, piece in enumerate(pieces):
            piece.write_ipc(spooled := Path(folder, f"{place}.arrow"), compression="lz4")
            scans.append(pl.scan_ipc(spooled))
        try:
            rows = pl.concat(scans, how="vertical_relaxed")
            rows = rows if typed else _with_numbers(rows)
            rows.sink_parquet(file) if suffix == ".parquet" else rows.sink_ndjson(file)
        except (pl.exceptions.SchemaError, pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"The files' columns cannot be written as one {suffix} file: {reason}.") from None
    return 0


def _with_numbers(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Columns of plain numbers become numbers."""
    columns = [pl.nth(place) for place in range(len(rows.collect_schema()))]
    whole, decimal = (
        rows.select(column.cast(pl.String).str.contains(pattern).min() for column in columns).collect(
            engine="streaming"
        )
        for pattern in (_WHOLE, _DECIMAL)
    )
    kinds = [
        pl.Int64 if a else pl.Float64 if b else pl.String for a, b in zip(whole.row(0), decimal.row(0), strict=True)
    ]
    return rows.select(column.cast(kind) for column, kind in zip(columns, kinds, strict=True))


def _write_delimited(pieces: Iterable[pl.DataFrame], header: Sequence[str], file: BinaryIO, separator: str) -> int:
    changed = 0

    def write(piece: pl.DataFrame) -> None:
        nonlocal changed
        columns = [_as_cells(column) for column in piece]
        safe = [defused(column, numbers_as_typed=True) if column.dtype == pl.String else column for column in columns]
        changed += sum(int((a != b).sum()) for a, b in zip(columns, safe, strict=True) if a is not b)
        frame = pl.DataFrame({str(place): column for place, column in enumerate(safe)})
        file.write(frame.write_csv(include_header=False, separator=separator).encode())

    write(pl.DataFrame({str(place): pl.Series([name or None], dtype=pl.String) for place, name in enumerate(header)}))
    for piece in pieces:
        write(piece)
    return changed


def _as_cells(column: pl.Series) -> pl.Series:
    """What a cell of text cannot hold as it is becomes JSON, hexadecimal or ISO 8601."""
    if column.dtype.is_nested():
        texts = [own if own is None else json.dumps(own, ensure_ascii=False, default=str) for own in column.to_list()]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
