"""What the system and the libraries raise about a file, as an InputError that names it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import printable


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {name}: {error.strerror.lower()}.") from error
        raise damaged(name, error) from error


def damaged(name: str, error: BaseException, or_else: str = "") -> InputError:
    return InputError(f"Cannot read {name}: it is {or_else}damaged or cut short ({reason(error)}). Save it again.")


def reason(error: BaseException) -> str:
    return printable(str(error).partition("\n")[0], 160)


def is_panic(error: BaseException) -> bool:
    """Each Rust library has a panic class of its own, which is no Exception and cannot be imported."""
    return type(error).__name__ == "PanicException"
