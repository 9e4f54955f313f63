"""One file's share of a table: its reader's cells under the caller's names, with numbers parsed."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.failures import reading
from cutline.files.numbers import BadNumberError, NumberColumn
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.wanted import Wanted, folded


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

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        with reading(self.name):
            for piece in self.reader.pieces(request):
                if rows := len(piece.lines):
                    for place in self._constants.keys() & self.places.values():
                        piece.cells[place] = pl.repeat(self._constants[place], rows, dtype=pl.String, eager=True)
                    yield piece

    def request(self, numbers: Collection[str] = (), *, at_once: bool = False) -> ColumnRequest:
        stored = sorted(set(self.places.values()) - set(self._constants)) or [0]
        return ColumnRequest(stored, {self.places[name] for name in numbers}, at_once=at_once)

    def cells(self, names: Collection[str]) -> Iterator[dict[str, pl.Series]]:
        """These columns as they are written."""
        for piece in self.pieces(self.request()):
            yield {name: piece.cells[self.places[name]] for name in names}

    def columns(self, numbers: Collection[str], *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        request = self.request(numbers, at_once=at_once)
        parsers = {place: NumberColumn() for name, place in self.places.items() if name in numbers}
        survey = cache(lambda: self._survey(parsers))
        for piece in self.pieces(request):
            for place, parser in parsers.items():
                try:
                    piece.cells[place] = _as_numbers(piece.cells[place], parser, survey)
                except BadNumberError as error:
                    raise self._located(error, piece, place) from None
            request.types = {p: kind for p in request.places if p in parsers and (kind := parsers[p].plain_type)}
            request.decimal_comma = {place for place, parser in parsers.items() if parser.mark == ","}
            yield {name: piece.cells[place] for name, place in self.places.items()}

    def _survey(self, parsers: dict[int, NumberColumn]) -> bool:
        """Look through the whole file for cells that settle how 1,234 is meant."""
        for piece in self.pieces(replace(self.request(), numbers=set(parsers))):
            for place, parser in parsers.items():
                parser.observe(piece.cells[place].cast(pl.String))
        return any(parser.mark == "," for parser in parsers.values())

    def _located(self, error: BadNumberError, piece: Piece, place: int) -> InputError:
        row = int(error.row)
        return InputError(
            f"Column {quoted(self.header[place].strip())} must hold numbers, but "
            f"{quoted(str(piece.cells[place][row]))} on {self.reader.where(int(piece.lines[row]))} "
            f"{error.complaint}"
        )


def _as_numbers(cells: pl.Series, parser: NumberColumn, survey: Callable[[], bool]) -> pl.Series:
    if cells.dtype.is_decimal():
        # By way of the digits, a decimal becomes the same float as in a text file.
        return NumberColumn(mark=".").parse(cells.cast(pl.String), survey)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype == pl.Duration:
        raise BadNumberError(0, "is a duration. Save it as a number of seconds or days.")
    return parser.parse(cells.cast(pl.String), survey)
