"""One file of a table: the reader that it needs, and its cells under the caller's names, with numbers parsed."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from functools import cache

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.delimited import DelimitedReader
from cutline.files.failures import reading
from cutline.files.jsonlines import JSON_START, JsonLinesReader
from cutline.files.numbers import BadNumberError, NumberColumn
from cutline.files.parquet import ParquetReader
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import Source
from cutline.files.text import text_blocks
from cutline.files.wanted import Wanted, folded

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_COMPRESSION = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")


def open_reader(source: Source, wanted: Wanted, sheet: str | None) -> Reader | None:
    """Its first bytes tell which, whatever its name. None for an empty file."""
    with source.path.open("rb") as file:
        start = file.read(8)
    # The names of the folders may stand in for columns.
    required = wanted.without(source.partition)
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        return ParquetReader(source)
    if start.startswith(_WORKBOOK_STARTS):
        from cutline.files.workbook import WorkbookReader

        return WorkbookReader(source, required, sheet)
    if start.startswith(_OTHER_COMPRESSION):
        raise InputError(f"{source.name} is compressed, and only gzip is read. Unpack it first.")
    head = b""
    with closing(text_blocks(source)) as blocks:
        for block in blocks:
            head += block
            if head.count(b"\n") > 2 and not head.isspace():
                break
    if not head.strip():
        return None
    return JsonLinesReader(source, required) if JSON_START.match(head) else DelimitedReader(source, head, required)


class FilePart:
    def __init__(self, reader: Reader, wanted: Wanted) -> None:
        self.reader = reader
        self.name = reader.source.name
        own = set(map(folded, reader.header))
        from_folders = {key: value for key, value in reader.source.partition.items() if folded(key) not in own}
        self.header = [*reader.header, *from_folders]
        self._constants = dict(enumerate(from_folders.values(), len(reader.header)))
        self.places = wanted.positions(self.header, reader.where_header())

    def stored_type(self, name: str) -> pl.DataType:
        place = self.places[name]
        if place not in self._constants:
            return self.reader.stored_type(place)
        return pl.Null() if self._constants[place] is None else pl.String()

    def pieces(self, request: ColumnRequest | None = None) -> Iterator[Piece]:
        """By default the wanted cells as they are written."""
        return self._completed(self.reader.pieces(request or self._request()), self.places.values())

    def verbatim(self) -> Iterator[Piece]:
        return self._completed(self.reader.verbatim(), self._constants)

    def _completed(self, pieces: Iterator[Piece], places: Collection[int]) -> Iterator[Piece]:
        with reading(self.name):
            for piece in pieces:
                if rows := len(piece.lines):
                    for place in self._constants.keys() & places:
                        piece.cells[place] = pl.repeat(self._constants[place], rows, dtype=pl.String, eager=True)
                    yield piece

    def _request(self, numbers: Iterable[int] = (), *, at_once: bool = False) -> ColumnRequest:
        stored = sorted(set(self.places.values()) - set(self._constants)) or [0]
        return ColumnRequest(stored, set(numbers), at_once=at_once)

    def columns(self, numbers: Collection[str], *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        parsers = {place: NumberColumn() for name, place in self.places.items() if name in numbers}
        request = self._request(parsers, at_once=at_once)
        survey = cache(lambda: self._survey(parsers))
        for piece in self.pieces(request):
            for place, parser in parsers.items():
                try:
                    piece.cells[place] = _as_numbers(piece.cells[place], parser, survey)
                except BadNumberError as error:
                    cell, line = piece.cells[place][error.row], int(piece.lines[error.row])
                    raise InputError(
                        f"Column {quoted(self.header[place].strip())} must hold numbers, but "
                        f"{quoted(str(cell))} on {self.reader.where(line)} {error.complaint}"
                    ) from None
            request.types = {p: kind for p in request.places if p in parsers and (kind := parsers[p].plain_type)}
            request.decimal_comma = {place for place, parser in parsers.items() if parser.mark == ","}
            yield {name: piece.cells[place] for name, place in self.places.items()}

    def _survey(self, parsers: dict[int, NumberColumn]) -> bool:
        """Look through the whole file for cells that settle how 1,234 is meant."""
        for piece in self.pieces(self._request(parsers)):
            for place, parser in parsers.items():
                parser.observe(piece.cells[place].cast(pl.String))
        return any(parser.mark == "," for parser in parsers.values())


def _as_numbers(cells: pl.Series, parser: NumberColumn, survey: Callable[[], bool]) -> pl.Series:
    if cells.dtype.is_decimal():
        # By way of the digits, a decimal becomes the same float as in a text file.
        return NumberColumn(mark=".").parse(cells.cast(pl.String), survey)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype == pl.Duration:
        raise BadNumberError(0, "is a duration. Save it as a number of seconds or days.")
    return parser.parse(cells.cast(pl.String), survey)
