"""Parquet files."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import printable, quoted
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import Source

PIECE_ROWS = 2**20
_PIECE_CELLS = 2**23


class ParquetReader(Reader):
    def __init__(self, source: Source) -> None:
        self.source = source
        # An absolute path cannot be taken for a URL.
        self._scan = pl.scan_parquet(source.path.absolute(), glob=False, hive_partitioning=False)
        schema = self._scan.collect_schema()
        self.header, self._types = schema.names(), schema.dtypes()

    @cached_property
    def _span(self) -> range:
        return range(self._scan.select(pl.len()).collect().item())

    def estimated_rows(self) -> int:
        return len(self._span)

    def shares(self, rows: int) -> list[Self]:
        shares = []
        for start in range(0, len(self._span), rows):
            shares.append(copy.copy(self))
            shares[-1]._span = self._span[start : start + rows]
        return shares

    def stored_type(self, place: int) -> pl.DataType:
        kind = self._types[place]
        if kind.is_nested():
            raise InputError(
                f"A column holds one value per row, but {quoted(self.header[place])} in {self.source.name} "
                f"has the type {printable(kind)}. Save the part that you mean as a column of its own."
            )
        return pl.String() if kind == pl.Binary else kind

    def where(self, line: int) -> str:
        return f"row {line} of {self.source.name}"

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        scan = self._scan.select(pl.nth(place).cast(self.stored_type(place)) for place in request.places)
        piece_rows = min(PIECE_ROWS, _PIECE_CELLS // len(request.places))
        step = max(len(self._span) if request.at_once else piece_rows, 1)
        for start in self._span[::step]:
            frame = scan.slice(start, min(step, self._span.stop - start)).collect()
            yield Piece(dict(zip(request.places, frame, strict=True)), range(start + 1, start + len(frame) + 1))
