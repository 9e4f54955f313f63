"""CSV, TSV and their kin."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import counted, quoted
from cutline.files.layout import find_layout
from cutline.files.reader import ColumnRequest, Piece, Reader, can_repeat, holds_data
from cutline.files.records import is_blank, is_comment, lines_of, records
from cutline.files.regular import regular_rows
from cutline.files.sources import Source
from cutline.files.text import text_blocks
from cutline.files.wanted import Wanted, folded


class _Block(NamedTuple):
    text: bytes
    first_line: int
    lines: Array


class DelimitedReader(Reader):
    def __init__(self, source: Source, head: bytes, wanted: Wanted) -> None:
        self.source = source
        self._layout = find_layout(head.decode(), wanted, source.name)
        self.header = self._layout.header
        # Separators at the end of a line add cells without a name.
        self._named_width = max(place for place, name in enumerate(self.header) if name.strip()) + 1
        self._width = max(self._named_width, len(self._layout.first_row))

    def where_header(self) -> str:
        return f"the header on {self.where(self._layout.header_line)}"

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        for part in _one_ahead(self._checked_blocks(request)):
            yield part if isinstance(part, Piece) else self._parse(part, request)

    def _checked_blocks(self, request: ColumnRequest) -> Generator[_Block | Piece, None, None]:
        """Regular blocks as they are, and the others split into cells."""
        line, rest = 1, b""
        for block in chain(text_blocks(self.source), [b""]):
            while line <= self._layout.lines_before_rows and block:
                block, line = block[block.index(b"\n") + 1 :], line + 1
            text = rest + block
            if not text:
                continue
            if rows := regular_rows(text, self._layout.separator, self._width):
                yield _Block(text[: rows.size], line, rows.starts + line)
                rest, line = text[rows.size :], line + rows.line_count
            else:
                more_follows = bool(block) and len(rest) <= limits.LINE_BYTES
                piece, rest, line = self._split(text, line, request, more_follows=more_follows)
                yield piece
        if rest:
            yield self._split(rest, line, request)[0]

    def _parse(self, block: _Block, request: ColumnRequest) -> Piece:
        unnamed = range(len(self.header), self._width)
        places = sorted({*request.places, *unnamed})
        floats = {place for place, kind in request.types.items() if kind.is_float()}
        # Polars has one decimal mark for all columns, and with commas it still accepts points.
        comma = bool(floats) and floats <= request.decimal_comma and b"." not in block.text
        typed = {p: kind for p, kind in request.types.items() if comma or p not in floats & request.decimal_comma}
        for types in (typed, {}) if typed else ({},):
            with suppress(pl.exceptions.ComputeError):
                cells = self._polars_cells(block.text, places, types, comma)
                if self._needs_no_second_look(cells, unnamed):
                    return Piece(cells, block.lines)
        return self._split(block.text, block.first_line, request)[0]

    def _polars_cells(
        self, text: bytes, places: list[int], types: dict[int, pl.DataType], decimal_comma: bool
    ) -> dict[int, pl.Series]:
        # Under a header of ours, Polars cannot take the first bytes for those of a compressed file.
        names = [str(place) for place in range(self._width)]
        frame = pl.read_csv(
            self._layout.separator.join(names).encode() + b"\n" + text,
            separator=self._layout.separator,
            schema={name: types.get(place, pl.String()) for place, name in enumerate(names)},
            columns=[names[place] for place in places],
            decimal_comma=decimal_comma,
        )
        cells = {int(column.name): column for column in frame}
        if b'"' in text:
            # Polars keeps "" as text, but it is an empty cell like any other.
            for place in cells.keys() - types.keys():
                if (empty := cells[place] == "").any():
                    cells[place] = cells[place].set(empty, None)
        return cells

    def _needs_no_second_look(self, cells: dict[int, pl.Series], unnamed: range) -> bool:
        """No row has text beyond the header, and none may be empty or a repeated header."""
        if any(cells[place].count() for place in unnamed):
            return False
        if any(column.dtype != pl.String and not column.has_nulls() for column in cells.values()):
            return True
        texts = {place: column.cast(pl.String) for place, column in cells.items()}
        place, first = next(iter(texts.items()))
        return bool(holds_data({place: first.unique()}, self.header).all() or holds_data(texts, self.header).all())

    def _split(
        self, block: bytes, line: int, request: ColumnRequest, *, more_follows: bool = False
    ) -> tuple[Piece, bytes, int]:
        """The block's rows, what is left for the next block, and the line on which that starts."""
        lines, done = lines_of(block.decode()), 0
        names = can_repeat(self.header) and [folded(name) for name in self.header if name.strip()]
        last_name = self.header[self._named_width - 1].strip().lower().rpartition("\n")[2]
        rows, starts = [], []
        for cells, start, done in records(lines, self._layout.separator, more_follows=more_follows):
            is_header = last_name in lines[done - 1].lower() and names == [folded(c) for c in cells if c.strip()]
            if not (is_header or is_blank(cells) or is_comment(cells, self._width)):
                if len(cells) != self._named_width:
                    self._check_width(cells, line + start, "".join(lines[start:done]))
                rows.append(cells)
                starts.append(start)
        columns = {p: pl.Series([row[p] or None for row in rows], dtype=pl.String) for p in request.places}
        return Piece(columns, np.array(starts, np.int64) + line), "".join(lines[done:]).encode(), line + done

    def _check_width(self, cells: list[str], line: int, text: str) -> None:
        named = self._named_width
        if len(cells) < named:
            name = next(name for name in self.header[len(cells) :] if name.strip())
            fault = f"ends before column {quoted(name.strip())}"
            fix = "Complete the row or, if it is a note, delete it or start it with '# '."
        elif len(cells) > len(self.header) and (not is_blank(cells[named:]) or self._looks_shifted(cells)):
            fault = f"has {counted(len(cells), 'cell')} where the header has {named}"
            fix = f"Put quotes around any value that holds {quoted(self._layout.separator)}."
        else:
            return
        if text.count('"') % 2:
            fix = "Close the quote that is left open in it."
        raise InputError(
            f"Every row needs one cell per column, but {self.where(line)} {fault}: {quoted(text.strip(), 100)}. {fix}"
        )

    def _looks_shifted(self, cells: list[str]) -> bool:
        """Where the last column tends to be empty, a shifted row looks like one with a trailing separator."""
        last = self._named_width - 1
        usually_empty = is_blank(self._layout.first_row[last:])
        return len(cells) > self._width and usually_empty and bool(cells[last].strip())


def _one_ahead(items: Generator[_Block | Piece, None, None]) -> Iterator[_Block | Piece]:
    """Reads and checks the next block while Polars parses this one."""
    with closing(items), ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
