"""Output files appear whole or not at all, and never replace an input."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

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
    target = check_output(path, inputs)
    try:
        if target.exists() and not stat.S_ISREG(target.stat().st_mode):
            # A device or a pipe must be written to, not replaced.
            target.write_bytes(content)
        else:
            _replace(target.resolve(), content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Could not write {quoted(str(path), 200)}: {error.strerror}.") from None
    return target


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".cutline-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
