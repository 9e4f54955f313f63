"""Several files as one table."""

import copy
import os
import sys
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import listed, printable, quoted
from cutline.files.dtypes import as_label_type, joined, label_type, widened
from cutline.files.failures import reading
from cutline.files.numbers import Content, content_of, stored_content
from cutline.files.part import FilePart, open_reader
from cutline.files.sources import Source, find_sources
from cutline.files.text import codec_named
from cutline.files.wanted import Wanted, folded

BATCH_ROWS = 1_000_000
_BATCH_CELLS = 2**22
_GLANCE_ROWS = 1000


def open_files(
    sources: Sequence[str | os.PathLike[str]], wanted: Wanted, *, sheet: str | None = None, encoding: str | None = None
) -> "FileTable":
    """Find the files and their headers, and check that they hold the wanted columns."""
    with ExitStack() as cleanup:
        table = FileTable(sources_in(sources, encoding, cleanup), wanted, sheet)
        # Copies of pipes now last as long as the table does.
        weakref.finalize(table, cleanup.pop_all().close)
    return table


def sources_in(paths: Sequence[str | os.PathLike[str]], encoding: str | None, cleanup: ExitStack) -> list[Source]:
    """Copies of pipes last as long as `cleanup`."""
    codec = None if encoding is None else codec_named(encoding)
    return [replace(source, encoding=codec) for source in find_sources(paths, cleanup)]


class FileTable:
    """The wanted columns of some files, read on demand and as often as needed.

    `columns` has all the names in the header, wanted or not.
    """

    def __init__(self, sources: Sequence[Source], wanted: Wanted, sheet: str | None) -> None:
        self.sources, self.wanted, self.sheet = sources, wanted, sheet
        self.paths = tuple(source.path for source in sources if not source.is_copy)
        self.from_pipe = len(self.paths) < len(sources)
        self._may_be_empty = False
        # The table that keeps the copies of pipes.
        self._opened: FileTable | None = None
        self._names = listed([source.name for source in sources], 3, "or")
        self._parts: list[FilePart] = []
        for source in sources:
            with reading(source.name):
                if reader := open_reader(source, wanted, sheet):
                    self._parts.append(FilePart(reader, wanted))
        if not self._parts:
            raise self.no_rows()
        first = self._parts[0]
        for part in self._parts[1:]:
            align(part, first)
        self.columns = [name.strip() for name in first.header if name.strip()]
        # Whether there can be no other columns.
        self.complete = all(part.reader.header_is_complete for part in self._parts)
        self._numbers = {*wanted.numbers, *wanted.by_pattern(first.header)}
        self._either = set(wanted.either) - self._numbers
        self._rest = set(first.places) - self._numbers - set(wanted.names)
        # For each wanted column its types, each with a file that has it.
        self._stored = {name: {part.stored_type(name): part.name for part in self._parts} for name in first.places}

    def reopened(self, wanted: Wanted) -> "FileTable":
        """Other columns of the same files."""
        table = FileTable(self.sources, wanted, self.sheet)
        table._opened = self
        return table

    def holds_lists(self, name: str) -> bool:
        return any(kind == pl.List for kind in self._stored.get(name, ()))

    def estimated_rows(self) -> int:
        """A rough count that reads little."""
        total = 0
        for part in self._parts:
            with reading(part.name):
                total += part.reader.estimated_rows()
        return total

    def read(self) -> pl.DataFrame:
        """All rows of all files, in order."""
        if self._undecided and all(self._glance[name] & Content.NUMBERS for name in self._undecided):
            # What starts with numbers seldom goes on with words, and one reading shows whether it does.
            with suppress(InputError):
                return _stacked(list(self._pieces(self._glance, at_once=True)))
        return _stacked(list(self._pieces(self._contents, at_once=True)))

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows of `read`, a million or two at a time, or fewer of many columns."""
        held: list[dict[str, pl.Series]] = []
        rows = 0
        for piece in self._pieces(self._contents, at_once=False):
            held.append(piece)
            rows += len(next(iter(piece.values())))
            if rows >= BATCH_ROWS or rows * len(piece) >= _BATCH_CELLS:
                yield _stacked(held)
                held, rows = [], 0
        if held:
            yield _stacked(held)

    def shares(self, rows: int) -> Iterator["FileTable"]:
        """Tables for other processes to read, in order: one for each file or, if its format allows, for each `rows`."""
        self._contents  # noqa: B018  Settled on all the files, before they are parted.
        for part in self._parts:
            with reading(part.name):
                readers = list(part.reader.shares(rows))
            for reader in readers:
                own = copy.copy(part)
                own.reader = reader
                share: FileTable = copy.copy(self)
                share._parts, share._may_be_empty = [own], True
                yield share

    def locate(self, row: int) -> str:
        """Where a row of `read`, counted from 0, stands in its file. This reads the files again."""
        left = int(row)
        for part in self._parts:
            for piece in part.pieces():
                if left < len(piece.lines):
                    return part.reader.where(int(piece.lines[left]))
                left -= len(piece.lines)
        return f"row {row + 1} of {self._names}"

    @lazy
    def _glance(self) -> dict[str, Content]:
        return self._look_at(self._either | self._rest, _GLANCE_ROWS)

    @lazy
    def _undecided(self) -> set[str]:
        """A word settles that a column is text. Fractions settle that a model's column holds scores."""
        scores = {name for name in self._either if Content.FRACTIONS in self._glance[name]}
        return {name for name, content in self._glance.items() if Content.WORDS not in content} - scores

    @lazy
    def _contents(self) -> dict[str, Content]:
        return self._glance | self._look_at(self._undecided, sys.maxsize)

    def _look_at(self, names: Collection[str], rows: int) -> dict[str, Content]:
        """What these columns hold in the first rows. Types that files state need no reading."""
        found = {name: stored_content(self._stored[name]) for name in names}
        texts = [name for name in names if Content.TEXT in found[name]]
        pieces = ((part, piece) for part in self._parts for piece in part.pieces())
        while rows > 0 and (unsettled := [name for name in texts if Content.WORDS not in found[name]]):
            if (coming := next(pieces, None)) is None:
                break
            part, piece = coming
            for name in unsettled:
                found[name] |= content_of(piece.cells[part.places[name]].head(rows))
            rows -= len(piece.lines)
        return {name: content & ~Content.TEXT for name, content in found.items()}

    def _pieces(self, contents: Mapping[str, Content], *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        numbers = self._numbers | {name for name, content in contents.items() if Content.WORDS not in content}
        empty = True
        for part in self._parts:
            for piece in part.columns(numbers, at_once=at_once):
                for name, column in piece.items():
                    if name not in numbers:
                        piece[name] = self._as_labels(name, column)
                    elif name in self._either and contents[name] == Content.BOOLEANS:
                        piece[name] = column.cast(pl.Boolean)
                    elif len(self._stored[name]) > 1:
                        piece[name] = widened(column)
                empty = False
                yield piece
        if empty and not self._may_be_empty:
            raise self.no_rows()

    def _as_labels(self, name: str, column: pl.Series) -> pl.Series:
        stored = {kind: file for kind, file in self._stored[name].items() if kind != pl.Null}
        if len(stored) > 1:
            column = _in_one_type(name, column, stored)
        elif stored:
            column = column.cast(next(iter(stored)))
        return column.cast(pl.String).str.strip_chars().replace("", None) if name in self._rest else column

    def no_rows(self) -> InputError:
        return InputError(f"There are no data rows in {self._names}. A file needs a header and rows below it.")


def _in_one_type(name: str, column: pl.Series, stored: Mapping[pl.DataType, str]) -> pl.Series:
    if (common := label_type(stored)) is not None:
        with suppress(pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
            return as_label_type(column, common)
    types = listed([f"{printable(kind, 80)} in {file}" for kind, file in stored.items()])
    raise InputError(f"The values of column {quoted(name)} cannot be compared: it is {types}. Save them in one type.")


def align(part: FilePart, first: FilePart) -> None:
    """Give a file's columns the names and order that they have in the first file, if they are the same."""
    complete = part.reader.header_is_complete and first.reader.header_is_complete
    for one, other in ((first, part), (part, first)):
        lacking = _lacking(one.places, other.places)
        if complete:
            lacking = lacking or _lacking(one.reader.stored_header, other.header)
        if lacking:
            raise InputError(
                f"Files that are read together need the same columns, but {one.name} has {listed(lacking)} "
                f"and {other.name} does not. Give them the same columns, or leave one of them out."
            )
    places = {folded(name): place for name, place in part.places.items()}
    part.places = {name: part.places.get(name, places[folded(name)]) for name in first.places}


def _lacking(names: Iterable[str], others: Iterable[str]) -> list[str]:
    present = {"", *map(folded, others)}
    return [quoted(name.strip()) for name in names if folded(name) not in present]


def _stacked(pieces: list[dict[str, pl.Series]]) -> pl.DataFrame:
    return pl.DataFrame({name: joined([piece[name] for piece in pieces]) for name in pieces[0]})
