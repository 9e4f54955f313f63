"""Workbooks with cells far apart. The library fills the rectangle around them, and aborts if that is too large."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import product
from string import ascii_letters, ascii_uppercase, digits

import polars as pl

from cutline.basics.errors import InputError

_HARMLESS_CELLS = 2**23
_MOST_CELLS_PER_FILLED = 20
_ADDRESS = r"""\sr=["'][A-Za-z]{1,3}[0-9]{1,9}"""
_CELL = re.compile(rb"(<(?:\w+:)?c\s[^<>]*?\br=[\"'])([A-Za-z]{1,3})([0-9]+)")


def without_gaps(book: bytes, name: str) -> tuple[bytes, Sequence[int]]:
    """The workbook, with its unused rows and columns taken out if they are many, and each row's former number."""
    parts = {}
    if book.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(book)) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
    sheets = {part: xml for part, xml in parts.items() if b"sheetData>" in xml}
    if not any(map(_is_sparse, sheets.values())):
        return book, range(1, 2**32)
    rows = sorted({int(cell[3]) for xml in sheets.values() for cell in _CELL.finditer(xml)})
    for part, xml in sheets.items():
        parts[part] = _renumbered(xml, rows)
        if _is_sparse(parts[part]):
            raise InputError(
                f"The cells of {name} are scattered too widely to read. Save the table as a file of its own."
            )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return packed.getvalue(), rows


def _is_sparse(xml: bytes) -> bool:
    addresses = pl.Series([xml.decode("latin-1")]).str.extract_all(_ADDRESS)[0].str.slice(4)
    columns = addresses.str.strip_chars_end(digits).unique()
    width = max((_column_number(letters.encode()) for letters in columns), default=0)
    height = addresses.str.strip_chars_start(ascii_letters).cast(pl.Int64).to_numpy().max(initial=0)
    return width * height > max(_HARMLESS_CELLS, _MOST_CELLS_PER_FILLED * len(addresses))


def _renumbered(xml: bytes, rows: list[int]) -> bytes:
    columns = sorted({cell[2] for cell in _CELL.finditer(xml)}, key=_column_number)
    letters = (bytes(word) for size in (1, 2, 3) for word in product(ascii_uppercase.encode(), repeat=size))
    new_column = dict(zip(columns, letters, strict=False))
    new_row = {row: b"%d" % number for number, row in enumerate(rows, 1)}
    return _CELL.sub(lambda cell: cell[1] + new_column[cell[2]] + new_row[int(cell[3])], xml)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))
