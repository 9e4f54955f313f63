"""Where the rows are: in the arguments, in a frame, or in files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.inputs.batch import Batch, check_column, load
from cutline.inputs.request import LABEL_ROLES, Request
from cutline.inputs.survey import Locate, position

if TYPE_CHECKING:
    from cutline.files import FileTable


@dataclass(frozen=True)
class Loaded:
    batch: Batch
    from_file: bool = False
    locate: Locate = position
    paths: tuple[Path, ...] = ()


def names_files(data: Any) -> bool:
    many = isinstance(data, list | tuple) and len(data) > 0
    return all(isinstance(item, str | os.PathLike) for item in (data if many else [data]))


def open_source(request: Request, data: Any, sheet: str | None) -> Any:
    """Files as a `FileTable`; anything else as it is."""
    if not names_files(data):
        if sheet is not None:
            raise InputError("sheet= picks a sheet of a workbook, so data= must be the workbook's path.")
        return data
    from cutline.files import Wanted, open_files

    labels, numbers = named_columns(request)
    return open_files(data if isinstance(data, list | tuple) else [data], Wanted(labels, numbers), sheet=sheet)


def named_columns(request: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the columns of labels, and of numbers."""
    named = {key: name for key, name in request.columns().items() if isinstance(name, str)}
    labels = dict.fromkeys(name for key, name in named.items() if key.role in (*LABEL_ROLES, "cluster"))
    numbers = dict.fromkeys(name for key, name in named.items() if key.role not in (*LABEL_ROLES, "cluster"))
    return tuple(labels), tuple(numbers)


def load_source(request: Request, source: Any) -> Loaded:
    """All rows of an opened source, in memory."""
    if isinstance(source, pl.LazyFrame):
        labels, numbers = named_columns(request)
        for name in labels + numbers:
            check_column(name, source.collect_schema().names())
        source = source.select(*dict.fromkeys(labels + numbers)).collect()
    if source is None or not hasattr(type(source), "locate"):
        return Loaded(load(request, source))
    files: FileTable = source
    announce("Reading")
    frame = files.read()
    announce("Counting")
    return Loaded(load(request, frame), True, files.locate, files.paths)
