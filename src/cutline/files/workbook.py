"""Excel workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import listed, nearest, quoted
from cutline.files.layout import HEADER_ROWS
from cutline.files.reader import ColumnRequest, Piece, Reader, holds_data
from cutline.files.sources import Source, damaged
from cutline.files.wanted import Wanted, folded, header_index


class WorkbookReader(Reader):
    def __init__(self, source: Source, wanted: Wanted, sheet: str | None) -> None:
        self.source = source
        with self._excel_errors():
            # Given bytes, the library goes by their content and not by the file's extension.
            self._book = fastexcel.read_excel(source.path.read_bytes())
        sheets = self._book.sheet_names if sheet is None else [self._sheet_named(sheet)]
        texts = {name: self._load(name, "string") for name in sheets}
        tops = {name: text.head(HEADER_ROWS).fill_null("").rows() for name, text in texts.items()}
        found = {name: at for name, rows in tops.items() if (at := header_index(rows, wanted)) is not None}
        if len(found) > 1:
            raise InputError(
                f"The sheets {listed([quoted(name) for name in found])} in {source.name} all hold the named "
                f"columns. Choose one with {option('sheet')}, or for unlabelled scores save the sheet as its own file."
            )
        if not found:
            names = listed([quoted(name) for name in sheets], 20, "or")
            raise wanted.not_found(tops.values(), f"sheet {names} in {source.name}")
        [(self._sheet, self._header_index)] = found.items()
        self.header = list(tops[self._sheet][self._header_index])
        self._text = texts[self._sheet].slice(self._header_index + 1)

    @contextmanager
    def _excel_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # Each Rust library has a panic class of its own, which cannot be imported.
            if isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException":
                raise damaged(self.source.name, error, "a zip archive that is no workbook, ") from error
            raise

    def _sheet_named(self, sheet: str) -> str:
        names = self._book.sheet_names
        for name in sorted(names, key=lambda name: name != sheet):
            if folded(name) == folded(sheet):
                return name
        raise InputError(
            f"There is no sheet {quoted(sheet)} in {self.source.name}.{nearest(sheet, names)} "
            f"Its sheets are {listed([quoted(name) for name in names], 20)}."
        )

    def _load(self, sheet: str, kind: Literal["string", "float"]) -> pl.DataFrame:
        with self._excel_errors():
            return self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()

    def estimated_rows(self) -> int:
        return len(self._text)

    def where(self, line: int) -> str:
        return f"row {line} of sheet {quoted(self._sheet)} in {self.source.name}"

    def where_header(self) -> str:
        return f"the header on {self.where(self._header_index + 1)}"

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        rows = np.flatnonzero(holds_data(dict(enumerate(self._text)), self.header))
        floats = self._load(self._sheet, "float").slice(self._header_index + 1)
        cells = {
            place: _in_full(self._text.to_series(place), floats.to_series(place), place in request.numbers)[rows]
            for place in request.places
        }
        yield Piece(cells, rows + self._header_index + 2)


def _in_full(text: pl.Series, floats: pl.Series, as_numbers: bool) -> pl.Series:
    """The library rounds a number when it turns it into text, so such cells come from the floats."""
    rounded = (text.cast(pl.Float64, strict=False) != floats).fill_null(False)
    full = floats.cast(pl.String).zip_with(rounded, text).replace("", None)
    if as_numbers and not full.str.contains(",").any():
        # The point of a stored number is a decimal point, and with an exponent it reads as nothing else.
        return full.str.replace(r"^(-?[0-9]+\.[0-9]+)$", "${1}e0")
    return full
