"""Output files appear whole or not at all, and never replace an input."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted


def check_output(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    target = Path(path).expanduser()
    name = quoted(str(path), 200)
    if os.path.isdir(target):  # Unlike Path.is_dir, this takes any name without raising.
        raise InputError(f"The output {name} is a folder. Name a file.")
    if not os.path.isdir(target.parent):
        raise InputError(f"The folder for the output {name} does not exist. Create it first.")
    if os.path.exists(target) and any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"The output {name} is also an input, which would be lost. Name another file.")
    return target


def save(path: str | os.PathLike[str], content: bytes, inputs: Iterable[Path] = ()) -> Path:
    with writing(path, inputs) as file:
        file.write(content)
    return Path(path).expanduser()


@contextmanager
def writing(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once all is written."""
    target = check_output(path, inputs)
    try:
        # A device or a pipe must be written to, not replaced.
        special = target.exists() and not stat.S_ISREG(target.stat().st_mode)
        with target.open("wb") if special else _draft_of(target.resolve()) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Could not write {quoted(str(path), 200)}: {error.strerror or error}.") from None


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".cutline-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
