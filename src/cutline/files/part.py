"""One file of a table: the reader that it needs, and its cells under the caller's names, with numbers parsed."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from functools import cache

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.delimited import DelimitedReader
from cutline.files.failures import reading
from cutline.files.jsonarrays import is_array
from cutline.files.jsonlines import JSON_START, JsonLinesReader
from cutline.files.markers import split_markers
from cutline.files.numbers import BadNumberError, NumberColumn
from cutline.files.parquet import ParquetReader
from cutline.files.paths import not_plain
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import Source
from cutline.files.text import text_blocks, utf8_chunks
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
        parquet = ParquetReader(source, required)
        # Without rows, it does not show how long its lists are.
        only_paths = all("[" in name for name in required.absent_from(parquet.header) or [""])
        return None if only_paths and not parquet.estimated_rows() else parquet
    if start.startswith(_WORKBOOK_STARTS):
        from cutline.files.workbook import WorkbookReader

        return WorkbookReader(source, required, sheet)
    if start.startswith(_OTHER_COMPRESSION):
        raise InputError(f"{source.name} is compressed, and only gzip is read. Unpack it first.")
    with closing(utf8_chunks(source)) as chunks:
        if is_array(next(chunks, b"")):
            array = JsonLinesReader(source, required, is_array=True)
            return array if array.header else None
    head = b""
    with closing(text_blocks(source)) as blocks:
        for block in blocks:
            head += block
            if head.count(b"\n") > 2 and not head.isspace():
                break
    if not head.strip():
        return None
    if JSON_START.match(head):
        return JsonLinesReader(source, required, is_array=False)
    return DelimitedReader(source, head, required)


class FilePart:
    def __init__(self, reader: Reader, wanted: Wanted) -> None:
        self.reader = reader
        self.name = reader.source.name
        own = set(map(folded, reader.header))
        from_folders = {key: value for key, value in reader.source.partition.items() if folded(key) not in own}
        self.header = [*reader.header, *from_folders]
        self._constants = dict(enumerate(from_folders.values(), len(reader.header)))
        self.places = wanted.positions(self.header, reader.where_header())
        self._outputs = {place for name, place in self.places.items() if name in wanted.outputs}

    def stored_type(self, name: str) -> pl.DataType:
        place = self.places[name]
        if place in self._constants:
            return pl.Null() if self._constants[place] is None else pl.String()
        kind = self.reader.stored_type(place)
        if kind.is_nested() and not (
            place in self._outputs and isinstance(kind, pl.List) and not kind.inner.is_nested()
        ):
            first = (
                next(iter(kind.to_schema()), None) if isinstance(kind, pl.Struct) else 0 if kind == pl.List else None
            )
            raise not_plain(name, f"in {self.name}", first)
        return kind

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
        stored += [place for place in self.reader.paths if place < 0]
        return ColumnRequest(stored, set(numbers), at_once=at_once)

    def columns(self, numbers: Collection[str], *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        parsers = {place: NumberColumn() for name, place in self.places.items() if name in numbers}
        request = self._request(parsers, at_once=at_once)
        survey = cache(lambda: self._survey(parsers))
        for piece in self.pieces(request):
            self._check_lengths(piece)
            for place, parser in parsers.items():
                try:
                    read = _as_output if place in self._outputs else _as_numbers
                    piece.cells[place] = read(piece.cells[place], parser, survey)
                except BadNumberError as error:
                    cell, line = piece.cells[place][error.row], int(piece.lines[error.row])
                    cell = cell.to_list() if isinstance(cell, pl.Series) else cell
                    raise InputError(
                        f"Column {quoted(self.header[place].strip())} must hold numbers, but "
                        f"{quoted(str(cell))} on {self.reader.where(line)} {error.complaint}"
                    ) from None
            request.types = {p: kind for p in request.places if p in parsers and (kind := parsers[p].plain_type)}
            request.decimal_comma = {place for place, parser in parsers.items() if parser.mark == ","}
            yield {name: piece.cells[place] for name, place in self.places.items()}

    def _check_lengths(self, piece: Piece) -> None:
        for place, (name, route) in self.reader.paths.items():
            if place < 0 and len(longer := piece.cells[place].is_not_null().arg_true()):
                raise InputError(
                    f"The lists in {quoted(name)} must be equally long, but the first have {route.steps[-1]} values "
                    f"and {self.reader.where(int(piece.lines[longer[0]]))} has more."
                )

    def _survey(self, parsers: dict[int, NumberColumn]) -> bool:
        """Look through the whole file for cells that settle how 1,234 is meant."""
        for piece in self.pieces(self._request(parsers)):
            for place, parser in parsers.items():
                if piece.cells[place].dtype != pl.List:
                    parser.observe(piece.cells[place].cast(pl.String))
        return any(parser.mark == "," for parser in parsers.values())


def _as_output(cells: pl.Series, parser: NumberColumn, survey: Callable[[], bool]) -> pl.Series:
    if cells.dtype == pl.List(pl.String):
        numbers = cells.cast(pl.List(pl.Float64), strict=False)
        if len(bad := (numbers.list.drop_nulls().list.len() < cells.list.drop_nulls().list.len()).arg_true()):
            raise BadNumberError(bad[0], "is no list of numbers.")
        return numbers
    if cells.dtype in (pl.List, pl.Enum):
        return cells
    try:
        return _as_numbers(cells, parser, survey)
    except BadNumberError:
        if cells.dtype not in (pl.String, pl.Categorical):
            raise
        limits, signs = split_markers(cells.cast(pl.String))
        if not (signs != "").any():
            raise
        return signs + parser.parse(limits, survey).cast(pl.String)


def _as_numbers(cells: pl.Series, parser: NumberColumn, survey: Callable[[], bool]) -> pl.Series:
    if cells.dtype.is_decimal():
        # By way of the digits, a decimal becomes the same float as in a text file.
        return NumberColumn(mark=".").parse(cells.cast(pl.String), survey)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype == pl.Duration:
        raise BadNumberError(0, "is a duration. Save it as a number of seconds or days.")
    return parser.parse(cells.cast(pl.String), survey)
