"""From what the user typed (files, folders, globs, pipes) to files that can be read more than once."""

import glob
import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, printable, quoted

_GZIP = b"\x1f\x8b"
_SAMPLE_BYTES = 2**20
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_SIDE_FILE_STARTS = (".", "_", "~$", "readme", "thumbs.db", "desktop.ini")
_SIDE_FILE_ENDS = (".crc", ".md", ".html", ".pdf", ".png", ".svg")


@dataclass(frozen=True)
class Source:
    name: str  # as messages show it
    path: Path
    is_copy: bool = False
    partition: dict[str, str | None] = field(default_factory=dict)  # from key=value folders
    encoding: str | None = None  # of text, if the user named it

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The file's bytes, unpacked if they are gzipped."""
        with self.path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file

    def estimated_lines(self) -> int:
        with self.path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        used = len(sample)
        if sample.startswith(_GZIP):
            unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
            sample = unpacker.decompress(sample, 8 * _SAMPLE_BYTES)
            used -= len(unpacker.unconsumed_tail) + len(unpacker.unused_data)
        return max(sample.count(b"\n"), sample.count(b"\r")) * self.path.stat().st_size // max(used, 1)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what the system and the parsers raise about a file into an InputError that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {name}: {error.strerror.lower()}.") from error
        raise damaged(name, error) from error


def damaged(name: str, error: BaseException, or_else: str = "") -> InputError:
    reason = printable(str(error).partition("\n")[0], 160)
    return InputError(f"Cannot read {name}: it is {or_else}damaged or cut short ({reason}). Save it again.")


def find_sources(typed: Sequence[str | os.PathLike[str]], cleanup: ExitStack) -> list[Source]:
    """Every file that is meant, in order. Closing `cleanup` removes the copies made of pipes."""
    if not typed:
        raise InputError("No file was given. Name a file, a folder or a glob, or - for standard input.")
    sources: dict[str, Source] = {}
    for text in map(os.fsdecode, typed):
        with reading(_shown(text)):
            for source in _expand(text, cleanup):
                identity = text if source.is_copy else os.path.realpath(source.path)
                if identity in sources:
                    raise InputError(f"{source.name} is named twice, so its rows would count twice. Name it once.")
                sources[identity] = source
    return list(sources.values())


def _shown(path: object) -> str:
    return printable(path, 240)


def _expand(text: str, cleanup: ExitStack) -> list[Source]:
    if text == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- stands for standard input, but nothing is piped in. Pipe or name a file.")
        return [_copy(sys.stdin.buffer, "standard input", cleanup)]
    if not text or "\0" in text:
        raise InputError(f"There is no file {quoted(text)}.")
    text = os.path.expanduser(text)
    path = Path(text)
    if path.is_file():
        return [Source(_shown(path), path)]
    if path.is_dir():
        matches = [path]
    elif path.exists():
        with path.open("rb") as pipe:
            return [_copy(pipe, _shown(path), cleanup)]
    else:
        matches = sorted(map(Path, glob.glob(text, recursive=True)))
        if not matches:
            raise InputError(f"There is no file {quoted(text, 240)}.{nearest(path.name, _neighbours(path))}")
        matches = [match for match in matches if not any(map(_is_side_file, _untyped(match, path)))] or matches
    files = dict.fromkeys(file for match in matches for file in _files_under(match))
    if not files:
        raise InputError(f"There are no data files in {quoted(text, 240)}.")
    return [Source(_shown(file), file, partition=_partition(file, path)) for file in files]


def _neighbours(path: Path) -> list[str]:
    with suppress(OSError):
        return [other.name for other in path.parent.iterdir()]
    return []


def _is_side_file(name: str) -> bool:
    lower = name.lower()
    return ("=" not in name and lower.startswith(_SIDE_FILE_STARTS)) or lower.endswith(_SIDE_FILE_ENDS)


def _files_under(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not _is_side_file(child.name):
            yield from _files_under(child)


def _untyped(found: Path, typed: Path) -> list[str]:
    """The folders and the name in a path that the user did not spell out."""
    return [part for part in found.parts if part not in typed.parts]


def _partition(file: Path, typed: Path) -> dict[str, str | None]:
    pairs = [part.split("=", 1) for part in _untyped(file.parent, typed) if "=" in part[1:]]
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _copy(pipe: BinaryIO, name: str, cleanup: ExitStack) -> Source:
    descriptor, path = tempfile.mkstemp(prefix="cutline-")
    cleanup.callback(Path(path).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return Source(name, Path(path), is_copy=True)
