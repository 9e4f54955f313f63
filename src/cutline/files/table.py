"""Several files as one table."""

import copy
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import listed, quoted
from cutline.files.formats import open_reader
from cutline.files.part import FilePart
from cutline.files.sources import Source, find_sources, reading
from cutline.files.text import codec_named
from cutline.files.wanted import Wanted, folded

BATCH_ROWS = 1_000_000
_BATCH_CELLS = 2**22


def open_files(
    sources: Sequence[str | os.PathLike[str]], wanted: Wanted, *, sheet: str | None = None, encoding: str | None = None
) -> "FileTable":
    """Find the files and their headers, and check that they hold the wanted columns."""
    with ExitStack() as cleanup:
        codec = None if encoding is None else codec_named(encoding)
        found = [replace(source, encoding=codec) for source in find_sources(sources, cleanup)]
        table = FileTable(found, wanted, sheet)
        # Copies of pipes now last as long as the table does.
        weakref.finalize(table, cleanup.pop_all().close)
    return table


class FileTable:
    """The wanted columns of some files, read on demand and as often as needed."""

    def __init__(self, sources: Sequence[Source], wanted: Wanted, sheet: str | None) -> None:
        self.paths: tuple[Path, ...] = tuple(source.path for source in sources if not source.is_copy)
        self.from_pipe = len(self.paths) < len(sources)
        self._may_be_empty = False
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
            _align(part, first)
        self._columns = list(first.places)
        self._named_numbers = {*wanted.numbers, *wanted.by_pattern(first.header)}
        self._rest = set(self._columns) - self._named_numbers - set(wanted.labels)
        mixed = {name for name in self._columns if len({part.stored_type(name) for part in self._parts}) > 1}
        self._as_text = mixed - self._named_numbers

    def estimated_rows(self) -> int:
        """A rough count that reads little."""
        total = 0
        for part in self._parts:
            with reading(part.name):
                total += part.reader.estimated_rows()
        return total

    def read(self) -> pl.DataFrame:
        """All rows of all files, in order."""
        return _stacked(list(self._pieces(at_once=True)))

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows of `read`, a million or two at a time, or fewer of many columns."""
        held: list[dict[str, pl.Series]] = []
        rows = 0
        for piece in self._pieces(at_once=False):
            held.append(piece)
            rows += len(piece[self._columns[0]])
            if rows >= BATCH_ROWS or rows * len(self._columns) >= _BATCH_CELLS:
                yield _stacked(held)
                held, rows = [], 0
        if held:
            yield _stacked(held)

    def shares(self, rows: int) -> Iterator["FileTable"]:
        """Tables for other processes to read, in order: one for each file or, if its format allows, for each `rows`."""
        self._numbers  # noqa: B018  Settled on all the files, before they are parted.
        for part in self._parts:
            with reading(part.name):
                readers = part.reader.shares(rows)
            for reader in readers:
                share, own = copy.copy(self), copy.copy(part)
                own.reader, share._parts, share._may_be_empty = reader, [own], True
                yield share

    def locate(self, row: int) -> str:
        """Where a row of `read`, counted from 0, stands in its file. This reads the files again."""
        left = int(row)
        for part in self._parts:
            for piece in part.pieces(part.request()):
                if left < len(piece.lines):
                    return part.reader.where(int(piece.lines[left]))
                left -= len(piece.lines)
        return f"row {row + 1} of {self._names}"

    @cached_property
    def _numbers(self) -> list[str]:
        numeric = self._rest
        for part in self._parts:
            with reading(part.name):
                numeric = numeric and part.numeric(numeric)
        return [name for name in self._columns if name in self._named_numbers or name in numeric]

    def _pieces(self, *, at_once: bool) -> Iterator[dict[str, pl.Series]]:
        numbers, empty = self._numbers, True
        for part in self._parts:
            with reading(part.name):
                for piece in part.columns(numbers, at_once=at_once):
                    for name in (self._as_text | self._rest).difference(numbers):
                        text = piece[name].cast(pl.String)
                        piece[name] = text.str.strip_chars().replace("", None) if name in self._rest else text
                    empty = False
                    yield piece
        if empty and not self._may_be_empty:
            raise self.no_rows()

    def no_rows(self) -> InputError:
        return InputError(f"There are no data rows in {self._names}. A file needs a header and rows below it.")


def _align(part: FilePart, first: FilePart) -> None:
    """Give a file's columns the names and order that they have in the first file, if they are the same."""
    complete = part.reader.header_is_complete and first.reader.header_is_complete
    for one, other in ((first, part), (part, first)):
        lacking = _lacking(one.places, other.places)
        if complete:
            lacking = lacking or _lacking(one.reader.header, other.header)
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


def joined(columns: list[pl.Series]) -> pl.Series:
    """One column from its pieces, in a type that holds the numbers of them all."""
    kinds = {column.dtype for column in columns if column.count()} or {columns[0].dtype}
    if len(kinds) == 1:
        [kind] = kinds
    elif any(kind.is_float() for kind in kinds):
        kind = pl.Float64()
    elif pl.UInt64() in kinds:
        kind = pl.Float64() if any((c.cast(pl.Float64) < 0).any() for c in columns) else pl.UInt64()
    else:
        kind = pl.Int64()
    return pl.concat([column.cast(kind) for column in columns], rechunk=False)
