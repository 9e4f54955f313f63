"""From what the user typed (files, folders, globs, pipes) to files that can be read more than once."""

import glob
import gzip
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, printable, quoted
from cutline.files.failures import reading
from cutline.files.lakes import LiveFile, live_files

_GZIP = b"\x1f\x8b"
_SAMPLE_BYTES = 2**20
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_SIDE_FILE = re.compile(
    r"(\.|~\$).*|_[^=]*|thumbs\.db|desktop\.ini|readme(?!.*\.(csv|tsv|jsonl|parquet|xlsx|gz)$)[^=]*"
    r"|.*\.(crc|md|html|pdf|png|svg)",
    re.IGNORECASE,
)
_SIDE_FOLDER = re.compile(r"[._][^=]*")

_Tables = Callable[[Path], dict[Path, LiveFile] | None]


@dataclass(frozen=True)
class Source:
    name: str  # as messages show it
    path: Path
    is_copy: bool = False
    partition: dict[str, str | None] = field(default_factory=dict)  # from key=value folders
    encoding: str | None = None  # of text, if the user named it
    kept_rows: pl.Series | None = None  # False for those that a Delta table has deleted

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The file's bytes, unpacked if they are gzipped."""
        with self.path.open("rb") as file:
            yield _unpacked(file)

    def estimated_lines(self, ends: Sequence[bytes] = (b"\n", b"\r")) -> int:
        """From the commonest of the `ends` in the first megabyte on disk."""
        lines = 0
        with self.path.open("rb") as file:
            stream = _unpacked(file)
            while file.tell() < _SAMPLE_BYTES and (sample := stream.read(_SAMPLE_BYTES)):
                lines += max(map(sample.count, ends))
            return lines * self.path.stat().st_size // max(file.tell(), 1)


def _unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file


def find_sources(typed: Sequence[str | os.PathLike[str]], cleanup: ExitStack) -> list[Source]:
    """Every file that is meant, in order. Closing `cleanup` removes the copies made of pipes."""
    if not typed:
        raise InputError("No file was given. Name a file, a folder or a glob, or - for standard input.")
    sources: dict[str, Source] = {}
    tables = cache(live_files)
    for text in map(os.fsdecode, typed):
        with reading(_shown(text)):
            for source in _expand(text, tables, cleanup):
                identity = text if source.is_copy else os.path.realpath(source.path)
                if identity in sources:
                    raise InputError(f"{source.name} is named twice, so its rows would count twice. Name it once.")
                sources[identity] = source
    return list(sources.values())


def _shown(path: object) -> str:
    return printable(path, 240)


def _expand(text: str, tables: _Tables, cleanup: ExitStack) -> list[Source]:
    if text == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- stands for standard input, but nothing is piped in. Pipe or name a file.")
        return [_copy(sys.stdin.buffer, "standard input", cleanup)]
    if not text or "\0" in text:
        raise InputError(f"There is no file {quoted(text)}.")
    text = os.path.expanduser(text)
    path = Path(text)
    if path.is_file():
        if (source := _if_live(path, path, tables)) is None:
            raise InputError(
                f"{_shown(path)} is no live file of the Delta table that it lies in. Name the table's folder."
            )
        return [source]
    if path.is_dir():
        matches = [path]
    elif path.exists():
        with path.open("rb") as pipe:
            return [_copy(pipe, _shown(path), cleanup)]
    else:
        matches = sorted(map(Path, glob.glob(text, recursive=True)))
        if not matches:
            neighbours = glob.glob("*", root_dir=path.parent, include_hidden=True)
            raise InputError(f"There is no file {quoted(text, 240)}.{nearest(path.name, neighbours)}")
        matches = [match for match in matches if not _is_aside(match, path)] or matches
    files = dict.fromkeys(file for match in matches for file in _files_under(match))
    sources = [source for file in files if (source := _if_live(file, path, tables))]
    if not sources:
        raise InputError(f"There are no data files in {quoted(text, 240)}.")
    return sources


def _if_live(file: Path, typed: Path, tables: _Tables) -> Source | None:
    """Within a table that has a log, the log decides, by whichever way the file was reached."""
    # A file of another kind that the user names merely lies there.
    if file != typed or file.suffix == ".parquet" or file.name.startswith("part-"):
        real = file.parent.resolve() / file.name
        for folder in real.parents:
            if (live := tables(folder)) is not None:
                if real not in live:
                    return None
                return Source(_shown(file), file, partition=live[real].constants, kept_rows=live[real].kept_rows)
    return Source(_shown(file), file, partition=_partition(file, typed))


def _is_side(path: Path) -> bool:
    return bool((_SIDE_FOLDER if path.is_dir() else _SIDE_FILE).fullmatch(path.name))


def _is_aside(match: Path, typed: Path) -> bool:
    return any(_is_side(path) for path in (match, *match.parents) if path.name not in typed.parts)


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for child in sorted(path.iterdir()) if not _is_side(child) for file in _files_under(child)]


def _partition(file: Path, typed: Path) -> dict[str, str | None]:
    """From the folders that the user did not spell out."""
    pairs = [part.split("=", 1) for part in file.parent.parts if "=" in part[1:] and part not in typed.parts]
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _copy(pipe: BinaryIO, name: str, cleanup: ExitStack) -> Source:
    descriptor, path = tempfile.mkstemp(prefix="cutline-")
    cleanup.callback(Path(path).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return Source(name, Path(path), is_copy=True)
