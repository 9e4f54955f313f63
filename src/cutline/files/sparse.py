"""Workbooks with cells far apart. The library fills the rectangle around them, and aborts if that is too large."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import product
from string import ascii_uppercase

from cutline.basics.errors import InputError

_HARMLESS_CELLS = 2**23
_ADDRESS = re.compile(rb" r=[\"'][A-Za-z]*([0-9]{1,9})")
_WIDE_COLUMN = re.compile(rb" r=[\"']([A-Za-z]{2,3})[0-9]")
_ROW_NUMBER = re.compile(rb"(<(?:\w+:)?row\b[^<>]*?) r=[\"'][0-9]+[\"']")
_CELL = re.compile(rb"(<(?:\w+:)?c\s[^<>]*?\br=[\"'])([A-Za-z]{1,3})([0-9]+)")


def without_gaps(book: bytes, name: str) -> tuple[bytes, Sequence[int]]:
    """The workbook, with its unused rows and columns taken out if they are many, and each row's former number."""
    numbers: Sequence[int] = range(1, 2**32)
    if not book.startswith(b"PK"):
        return book, numbers
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    sheets = {part: xml for part, xml in parts.items() if b"sheetData>" in xml}
    if any(map(_is_sparse, sheets.values())):
        numbers = sorted({int(cell[3]) for xml in sheets.values() for cell in _CELL.finditer(xml)})
        parts |= {part: _renumbered(xml, numbers) for part, xml in sheets.items()}
        if any(_is_sparse(parts[part]) for part in sheets):
            raise InputError(f"The cells of {name} are scattered too widely. Save the table as a file of its own.")
    # Left unpacked, so that the library need not unpack it again for each reading.
    unpacked = io.BytesIO()
    with zipfile.ZipFile(unpacked, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return unpacked.getvalue(), numbers


def _is_sparse(xml: bytes) -> bool:
    """Whether the rectangle has more cells than the sheet has bytes. Rows are stored in order."""
    last = _ADDRESS.match(xml, xml.rfind(b" r=", 0, xml.rfind(b"sheetData>")))
    height = int(last[1]) if last else 0
    width = max(map(_column_number, {b"Z", *_WIDE_COLUMN.findall(xml)}))
    return width * height > max(_HARMLESS_CELLS, len(xml))


def _renumbered(xml: bytes, rows: Sequence[int]) -> bytes:
    columns = sorted({cell[2] for cell in _CELL.finditer(xml)}, key=_column_number)
    letters = (bytes(word) for size in (1, 2, 3) for word in product(ascii_uppercase.encode(), repeat=size))
    new_column = dict(zip(columns, letters, strict=False))
    new_row = {row: b"%d" % number for number, row in enumerate(rows, 1)}
    cells = _CELL.sub(lambda cell: cell[1] + new_column[cell[2]] + new_row[int(cell[3])], xml)
    return _ROW_NUMBER.sub(rb"\1", cells)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))
