"""Parquet files."""

import os
import re
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import numpy as np
import polars as pl

from cutline.files.paths import Route, follow, steps_inside
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import Source
from cutline.files.wanted import Wanted

PIECE_ROWS = 2**20
_PIECE_CELLS = 2**23
_SAMPLE_ROWS = 1000
_SWITCHES = ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT")
_OFFSET = re.compile(r"^(?!Etc/).*[+-][0-9]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_switching = threading.Lock()


@contextmanager
def _any_type() -> Iterator[None]:
    """Without these switches, Polars panics at a file that has an interval or a zone such as +05:30, used or not."""
    with _switching:
        added = [name for name in _SWITCHES if name not in os.environ]
        os.environ.update(dict.fromkeys(added, "1"))
        pl.Config.reload_env_vars()
        try:
            yield
        finally:
            for name in added:
                del os.environ[name]
            pl.Config.reload_env_vars()


class ParquetReader(Reader):
    has_types = True

    def __init__(self, source: Source, wanted: Wanted) -> None:
        self.source = source
        with self._scan() as scan, _any_type():
            schema = scan.collect_schema()
            self._span = range(scan.select(pl.len()).collect().item())
        self._types = schema.dtypes()
        self._places = {name: place for place, name in enumerate(schema.names())}
        self._has_odd_types = any(kind.is_nested() or _has_offset(kind) for kind in self._types)
        self._find_paths(schema.names(), wanted, lambda route: steps_inside(self._sample(route)))

    def _sample(self, route: Route) -> pl.Series:
        """The first values at the end of a route."""
        place = self._places[route.column]
        if not self._types[place].is_nested():
            return pl.Series()
        with self._scan() as scan, _any_type():
            column = scan.select(pl.nth(place)).drop_nulls().head(_SAMPLE_ROWS).collect().to_series()
        return follow(column, route.steps)

    @contextmanager
    def _scan(self) -> Iterator[pl.LazyFrame]:
        """Of the open file, as Polars takes a name for a URL or a glob, and refuses one that is not UTF-8."""
        with self.source.path.open("rb") as file:
            yield pl.scan_parquet(file)

    def estimated_rows(self) -> int:
        return len(self._span)

    def shares(self, rows: int) -> Iterator[Reader]:
        for start in range(0, len(self._span), rows):
            share: ParquetReader = self._anywhere()
            share._span = self._span[start : start + rows]
            yield share

    def stored_type(self, place: int) -> pl.DataType:
        route = self.route(place)
        kind = self._types[self._places[route.column]]
        kind = self._sample(route).dtype if kind.is_nested() else kind
        if isinstance(kind, pl.Datetime) and _has_offset(kind):
            return pl.Datetime(kind.time_unit, "UTC")
        return pl.String() if kind == pl.Binary else kind

    def where(self, line: int) -> str:
        return f"row {line} of {self.source.name}"

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        return self._pieces(request, self._plain)

    def verbatim(self) -> Iterator[Piece]:
        return self._pieces(ColumnRequest(range(len(self._types))), self._in_known_zone)

    def _pieces(self, request: ColumnRequest, convert: Callable[[pl.Series, int], pl.Series]) -> Iterator[Piece]:
        stored = {place: self._places[self.route(place).column] for place in request.places}
        read = sorted(set(stored.values()))
        piece_rows = min(PIECE_ROWS, _PIECE_CELLS // len(request.places))
        step = max(len(self._span) if request.at_once else piece_rows, 1)
        for start in self._span[::step]:
            rows = range(start, min(start + step, self._span.stop))
            with self._scan() as scan, _any_type() if self._has_odd_types else nullcontext():
                frame = scan.select(pl.nth(read)).slice(start, len(rows)).collect()
                columns = dict(zip(read, frame, strict=True))
                cells = {place: convert(columns[own], place) for place, own in stored.items()}
            if self.source.kept_rows is None:
                yield Piece(cells, range(start + 1, rows.stop + 1))
            else:
                # The mask may end at the last deleted row.
                kept = self.source.kept_rows.slice(start, len(rows))
                live = kept.extend_constant(True, len(rows) - len(kept)).arg_true().to_numpy().astype(np.int64)
                yield Piece({place: column[live] for place, column in cells.items()}, live + start + 1)

    def _in_known_zone(self, column: pl.Series, place: int) -> pl.Series:
        return column.cast(self.stored_type(place)) if _has_offset(column.dtype) else column

    def _plain(self, column: pl.Series, place: int) -> pl.Series:
        column = follow(column, self.route(place).steps)
        if column.dtype != pl.Binary:
            return self._in_known_zone(column, place)
        values = column.drop_nulls().unique()
        return column.replace_strict(values, pl.Series(map(_spelled, values), dtype=pl.String), default=None)


def _has_offset(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Datetime) and _OFFSET.search(kind.time_zone or "") is not None


def _spelled(value: bytes) -> str:
    """Old writers store text as bytes. Other bytes are ids."""
    with suppress(UnicodeDecodeError):
        if not _CONTROL.search(value):
            return value.decode()
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"
