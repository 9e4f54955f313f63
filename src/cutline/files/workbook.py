"""Excel workbooks."""

from collections.abc import Iterator
from typing import Literal
from zipfile import BadZipFile

import fastexcel
import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import all_quoted, nearest, quoted
from cutline.files.failures import damaged, is_panic
from cutline.files.layout import HEADER_ROWS
from cutline.files.reader import ColumnRequest, Piece, Reader, holds_data
from cutline.files.sources import Source
from cutline.files.sparse import without_gaps
from cutline.files.wanted import Wanted, folded, header_index

_POINTED = r"^(-?[0-9]+)\.([0-9]+)(?:e\+?(-?[0-9]+))?$"
_SHOWS_A_MARK = r"[0-9],[0-9]|[0-9]\.[0-9]{3}\.[0-9]"


class WorkbookReader(Reader):
    def __init__(self, source: Source, wanted: Wanted, sheet: str | None) -> None:
        self.source = source
        try:
            self._load(wanted, sheet)
        except BaseException as error:
            if isinstance(error, fastexcel.FastExcelError | BadZipFile | RuntimeError) or is_panic(error):
                raise damaged(source.name, error, "a zip archive that is no workbook, ") from error
            raise

    def _load(self, wanted: Wanted, sheet: str | None) -> None:
        source = self.source
        content, self._row_numbers = without_gaps(source.path.read_bytes(), source.name)
        # Given bytes, the library goes by their content and not by the file's extension.
        book = fastexcel.read_excel(content)
        sheets = book.sheet_names if sheet is None else [self._sheet_named(book.sheet_names, sheet)]
        texts = {name: _cells(book, name, "string") for name in sheets}
        tops = {name: text.head(HEADER_ROWS).fill_null("").rows() for name, text in texts.items()}
        found = {name: at for name, rows in tops.items() if (at := header_index(rows, wanted)) is not None}
        if len(found) > 1:
            raise InputError(
                f"The sheets {all_quoted(found)} in {source.name} all hold the named "
                f"columns. Choose one with {option('sheet')}, or for unlabelled scores save the sheet as its own file."
            )
        if not found:
            raise wanted.not_found(tops.values(), f"sheet {all_quoted(sheets, 20, 'or')} in {source.name}")
        [(self._sheet, self._header_index)] = found.items()
        self.header = list(tops[self._sheet][self._header_index])
        text = texts[self._sheet]
        # A cell to the right of the table, such as a note, does not make a row.
        width = max(place for place, name in enumerate(self.header) if name.strip()) + 1
        rows = np.flatnonzero(holds_data(dict(enumerate(text[:, :width])), self.header))
        self._rows = rows[rows > self._header_index]
        self._text, self._floats = text[self._rows], _cells(book, self._sheet, "float")[self._rows]
        # Text becomes null as a boolean, which tells it from a stored number. That matters only beside other marks.
        has_marks = any(column.str.contains(_SHOWS_A_MARK).any() for column in self._text)
        self._stored = _cells(book, self._sheet, "boolean")[self._rows] if has_marks else None

    def _sheet_named(self, names: list[str], sheet: str) -> str:
        for name in sorted(names, key=lambda name: name != sheet):
            if folded(name) == folded(sheet):
                return name
        raise InputError(
            f"There is no sheet {quoted(sheet)} in {self.source.name}.{nearest(sheet, names)} "
            f"Its sheets are {all_quoted(names, 20)}."
        )

    def estimated_rows(self) -> int:
        return len(self._text)

    def where(self, line: int) -> str:
        return f"row {self._row_numbers[line - 1]} of sheet {quoted(self._sheet)} in {self.source.name}"

    def where_header(self) -> str:
        return f"the header on {self.where(self._header_index + 1)}"

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        cells = {p: _in_full(self._text.to_series(p), self._floats.to_series(p)) for p in request.places}
        if self._stored is not None:
            for place in cells.keys() & request.numbers:
                is_stored = self._stored.to_series(place).is_not_null()
                cells[place] = _without_a_point(cells[place]).zip_with(is_stored, cells[place])
        yield Piece(cells, self._rows + 1)


def _cells(book: fastexcel.ExcelReader, sheet: str, kind: Literal["string", "float", "boolean"]) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()


def _in_full(text: pl.Series, floats: pl.Series) -> pl.Series:
    """The library rounds a number when it turns it into text, so such cells come from the floats."""
    rounded = (text.cast(pl.Float64, strict=False) != floats).fill_null(False)
    return floats.cast(pl.String).zip_with(rounded, text).replace("", None)


def _without_a_point(numbers: pl.Series) -> pl.Series:
    """1.169 as 1169e-3, which is the same under either decimal mark and says nothing about the text beside it."""
    whole, fraction, exponent = numbers.str.extract_groups(_POINTED).struct.unnest()
    shifted = exponent.cast(pl.Int64, strict=False).fill_null(0) - fraction.str.len_bytes()
    return (whole + fraction + "e" + shifted.cast(pl.String)).fill_null(numbers)
