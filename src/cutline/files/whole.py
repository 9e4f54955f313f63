"""Every cell of some files as it is stored, beside the wanted columns as they are understood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import distinct_names, listed
from cutline.files.dtypes import joined
from cutline.files.failures import reading
from cutline.files.part import FilePart, open_reader
from cutline.files.reader import Piece, Reader
from cutline.files.sources import Source
from cutline.files.table import align
from cutline.files.wanted import Wanted, folded


@dataclass(frozen=True)
class WholeRows:
    # With the columns of `WholeTable.names`.
    stored: pl.DataFrame
    wanted: dict[str, pl.Series]
    piece: Piece
    reader: Reader

    def where(self, row: int) -> str:
        return self.reader.where(int(self.piece.lines[row]))


class WholeTable:
    def __init__(self, sources: Sequence[Source], wanted: Wanted, sheet: str | None) -> None:
        self.paths = tuple(source.path for source in sources if not source.is_copy)
        self._numbers, self._parts = wanted.numbers, list[FilePart]()
        self._shown = listed([source.name for source in sources], 3, "or")
        for source in sources:
            with reading(source.name):
                if reader := open_reader(source, replace(wanted, rest=True), sheet):
                    self._parts.append(FilePart(reader, wanted))
        columns: dict[str, str] = {}
        for part in self._parts:
            align(part, self._parts[0])
            columns |= {key: part.header[place] for key, place in _places(part).items() if key not in columns}
        # As they are written; and told apart, for a frame.
        self.header = list(columns.values())
        self.names = dict(zip(columns, distinct_names(self.header), strict=True))
        self.keeps_objects = all(part.reader.keeps_objects for part in self._parts)
        self.typed = any(part.reader.has_types for part in self._parts)

    def stored(self) -> Iterator[pl.DataFrame]:
        return (self._frame(part, piece) for part in self._parts for piece in part.verbatim())

    def _frame(self, part: FilePart, piece: Piece) -> pl.DataFrame:
        places, absent = _places(part), pl.repeat(None, len(piece.lines), eager=True)
        cells = {name: piece.cells[places[key]] if key in places else absent for key, name in self.names.items()}
        return pl.DataFrame(cells)

    def __iter__(self) -> Iterator[WholeRows]:
        empty = True
        for part in self._parts:
            understood = _Queue(part.columns(self._numbers, at_once=False), part.name)
            for piece in part.verbatim():
                empty = False
                yield WholeRows(self._frame(part, piece), understood.take(len(piece.lines)), piece, part.reader)
        if empty:
            raise InputError(f"There are no data rows in {self._shown}. A file needs a header and rows below it.")


def _places(part: FilePart) -> dict[str, int]:
    """By the names that columns of several files are matched by. Separators at the end of a line make no column."""
    named = max(place for place, name in enumerate(part.reader.stored_header) if name.strip())
    kept = [place for place in range(len(part.header)) if not named < place < len(part.reader.header)]
    return dict(zip(distinct_names(folded(part.header[place]) for place in kept), kept, strict=True))


class _Queue:
    """Columns that come in pieces of one size, handed out in pieces of another."""

    def __init__(self, pieces: Iterator[dict[str, pl.Series]], name: str) -> None:
        self._pieces, self._name = pieces, name
        self._held: dict[str, pl.Series] = {}

    def take(self, rows: int) -> dict[str, pl.Series]:
        while min(map(len, self._held.values()), default=0) < rows:
            if (piece := next(self._pieces, None)) is None:
                raise InputError(f"{self._name} changed while it was read. Try again once it is complete.")
            self._held = {name: joined([self._held.get(name, own[:0]), own]) for name, own in piece.items()}
        taken = {name: column[:rows] for name, column in self._held.items()}
        self._held = {name: column[rows:] for name, column in self._held.items()}
        return taken
