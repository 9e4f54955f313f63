"""One file's share of a table: its reader's cells under the caller's names, with numbers parsed."""

from collections.abc import Callable, Collection, Iterator
from functools import cache

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.numbers import BadNumberError, NumberColumn
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import reading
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
        return pl.String() if place in self._constants else self.reader.stored_type(place)

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        with reading(self.name):
            for piece in self.reader.pieces(request):
                if rows := len(piece.lines):
                    for place, value in self._constants.items():
                        piece.cells[place] = pl.repeat(value, rows, dtype=pl.String, eager=True)
                    yield piece

    def request(self, numbers: Collection[str] = (), *, at_once: bool = False) -> ColumnRequest:
        stored = sorted(set(self.places.values()) - set(self._constants)) or [0]
        return ColumnRequest(stored, {self.places[name] for name in numbers}, at_once=at_once)

    def columns(self, numbers: Collection[str], *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        request = self.request(numbers, at_once=at_once)
        parsers = {self.places[name]: NumberColumn() for name in numbers}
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

    def numeric(self, names: Collection[str]) -> set[str]:
        """Those of these columns in which every filled cell is a number."""
        parsers = {self.places[name]: NumberColumn() for name in names}
        survey = cache(lambda: self._survey(parsers))
        for piece in self.pieces(self.request(names)):
            for place, parser in list(parsers.items()):
                try:
                    _as_numbers(piece.cells[place], parser, survey)
                except BadNumberError:
                    del parsers[place]
        return {name for name in names if self.places[name] in parsers}

    def _survey(self, parsers: dict[int, NumberColumn]) -> bool:
        """Look through the whole file for cells that settle how 1,234 is meant."""
        for piece in self.pieces(self.request()):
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
