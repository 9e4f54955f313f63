"""What the readers of all formats have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cutline.files.paths import Nesting, Route, Step
from cutline.files.sources import Source
from cutline.files.wanted import Wanted, folded


@dataclass(frozen=True)
class Piece:
    """Some consecutive rows of one file."""

    cells: dict[int, pl.Series]  # by place in the header
    lines: NDArray[np.int64] | range
    objects: pl.Series | None = None  # each row's JSON, where that is kept


@dataclass
class ColumnRequest:
    """What to read. The caller may change `types` and `decimal_comma` between pieces."""

    places: Sequence[int]
    numbers: Collection[int] = ()
    # Columns that so far held plain numbers. A reader may parse those itself, or hand over their text.
    types: dict[int, pl.DataType] = field(default_factory=dict)
    decimal_comma: set[int] = field(default_factory=set)
    at_once: bool = False


class Reader(ABC):
    """One file whose header has been found."""

    source: Source
    header: list[str]
    header_is_complete = True
    # Of what `verbatim` gives.
    has_types = keeps_objects = False

    # The wanted paths follow the stored columns in the header. Places below 0 lie beyond the end of a list.
    paths: Mapping[int, tuple[str, Route]] = {}

    @property
    def stored_header(self) -> list[str]:
        return self.header[: len(self.header) - sum(place >= 0 for place in self.paths)]

    def _find_paths(self, columns: list[str], wanted: Wanted, inside: Callable[[Route], list[Step]]) -> None:
        found = Nesting.of([*wanted.names, *wanted.patterns], columns, inside)
        stored = set(columns)
        routes = {name: route for name, route in found.routes.items() if name not in stored}
        # These are only there for the error that follows.
        routes |= {name: Route(name) for name in found.near if name not in routes}
        self.header = [*columns, *routes]
        self.paths = dict(enumerate(routes.items(), len(columns)))
        self.paths |= {~place: own for place, own in enumerate(found.beyond.items())}

    def route(self, place: int) -> Route:
        return self.paths[place][1] if place in self.paths else Route(self.header[place])

    @abstractmethod
    def pieces(self, request: ColumnRequest) -> Iterator[Piece]: ...

    def verbatim(self) -> Iterator[Piece]:
        """All columns, as they are stored."""
        return self.pieces(ColumnRequest(range(len(self.header))))

    def estimated_rows(self) -> int:
        return self.source.estimated_lines()

    def shares(self, rows: int) -> Iterator["Reader"]:
        """Readers that together give this one's rows, and that work in any folder. Text cannot be parted."""
        yield self._anywhere()

    def _anywhere(self) -> Self:
        reader = copy.copy(self)
        reader.source = replace(self.source, path=self.source.path.absolute())
        return reader

    def stored_type(self, place: int) -> pl.DataType:
        return pl.String()

    def where(self, line: int) -> str:
        return f"line {line} of {self.source.name}"

    def where_header(self) -> str:
        return self.source.name


def can_repeat(header: Sequence[str]) -> bool:
    """In a lone column named 'spam', another 'spam' is a label and not the header again."""
    return sum(bool(name.strip()) for name in header) > 1


def holds_data(cells: Mapping[int, pl.Series], header: Sequence[str]) -> NDArray[np.bool_]:
    """False for the rows that are empty, or repeat the header, in all of these columns of text."""
    empty, repeated = pl.Series([True]), pl.Series([can_repeat(header)])
    for place, column in cells.items():
        trimmed = column.str.strip_chars().fill_null("")
        name = header[place] if place < len(header) else ""
        empty = (trimmed == "") & empty
        repeated = trimmed.str.to_lowercase().is_in([name.strip().lower(), folded(name)]) & repeated
        if not (empty | repeated).any():
            break
    return (~(empty | repeated)).to_numpy()
