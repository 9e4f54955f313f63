"""Parquet files."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import printable, quoted
from cutline.files.reader import Piece, Reader, Request
from cutline.files.sources import Source

PIECE_ROWS = 2**20


class ParquetReader(Reader):
    def __init__(self, source: Source) -> None:
        self.source = source
        # An absolute path cannot be taken for a URL.
        self._scan = pl.scan_parquet(source.path.absolute(), glob=False, hive_partitioning=False)
        schema = self._scan.collect_schema()
        self.header, self._types = schema.names(), schema.dtypes()

    @cached_property
    def _rows(self) -> int:
        return self._scan.select(pl.len()).collect().item()

    def estimated_rows(self) -> int:
        return self._rows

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

    def pieces(self, request: Request) -> Iterator[Piece]:
        scan = self._scan.select(pl.nth(place).cast(self.stored_type(place)) for place in request.places)
        step = max(self._rows, 1) if request.at_once else PIECE_ROWS
        for start in range(0, self._rows, step):
            frame = scan.slice(start, step).collect()
            yield Piece(dict(zip(request.places, frame, strict=True)), range(start + 1, start + len(frame) + 1))
