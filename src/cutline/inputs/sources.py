"""Where the rows are: in the arguments, in a frame, or in files."""

import os
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.inputs.batch import Batch, check_column, load
from cutline.inputs.profile import Locate, position
from cutline.inputs.request import IDENTITY_ROLES, LABEL_ROLES, Request

if TYPE_CHECKING:
    from cutline.files import FileTable

_SECONDS_TO_LET_GO = 0.2


@dataclass(frozen=True)
class Loaded:
    batch: Batch
    from_file: bool = False
    locate: Locate = position
    paths: tuple[Path, ...] = ()


class Files(list[str]):
    """Paths, with the engine that is to count their rows: auto, memory, stream or spark."""

    def __init__(self, paths: Iterable[str], engine: str = "auto", master: str | None = None) -> None:
        super().__init__(paths)
        self.engine, self.master = engine, master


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
    labels = dict.fromkeys(name for key, name in named.items() if key.role in LABEL_ROLES + IDENTITY_ROLES)
    numbers = dict.fromkeys(name for key, name in named.items() if key.role not in LABEL_ROLES + IDENTITY_ROLES)
    return tuple(labels), tuple(numbers)


def column_list(request: Request) -> list[str]:
    labels, numbers = named_columns(request)
    return list(dict.fromkeys(labels + numbers))


def load_source(request: Request, source: Any) -> Loaded:
    """All rows of a frame or of opened files, in memory."""
    if not is_files(source):
        return Loaded(load(request, source))
    files: FileTable = source
    announce("Reading")
    frame = files.read()
    announce("Counting")
    return Loaded(load(request, frame), True, files.locate, files.paths)


def is_files(source: Any) -> bool:
    return hasattr(type(source), "locate")


def is_spark(data: Any) -> bool:
    return hasattr(type(data), "mapInArrow")


def is_lazy(data: Any) -> bool:
    """A Polars lazy frame or a DuckDB relation."""
    return isinstance(data, pl.LazyFrame) or type(data).__name__ == "DuckDBPyRelation"


def lazy_names(data: Any) -> list[str]:
    """The columns of a source that is not in memory."""
    return data.collect_schema().names() if isinstance(data, pl.LazyFrame) else list(data.columns)


def lazy_frames(data: Any, names: Sequence[str]) -> Generator[pl.DataFrame, None, None]:
    """Those columns of a lazy frame or a relation, in pieces. The first is empty, and gives their types."""
    present = lazy_names(data)
    for name in names:
        check_column(name, present)
    # By position, so that no name is read as a pattern or as SQL.
    places = [present.index(name) for name in names]
    if isinstance(data, pl.LazyFrame):
        columns = data.select(pl.nth(places))
    else:
        picked = data.project(", ".join(f"#{place + 1} as c{place}" for place in places))
        columns = pl.scan_arrow_c_stream(picked).rename({f"c{place}": present[place] for place in places})
    yield pl.DataFrame(schema=columns.collect_schema())
    try:
        yield from columns.collect_batches()
    except (GeneratorExit, KeyboardInterrupt):
        if not isinstance(data, pl.LazyFrame):
            # Polars lets go of DuckDB's stream on another thread, which aborts Python if that is exiting by then.
            time.sleep(_SECONDS_TO_LET_GO)
        raise


def spark_columns(frame: Any, names: Sequence[str]) -> Any:
    """Picked and named by position, as Spark gives dots a meaning and ignores letter case."""
    present = list(frame.columns)
    return frame.toDF(*(f"c{place}" for place in range(len(present)))).select(*(f"c{present.index(n)}" for n in names))


def batches_of(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The same rows in even batches of about `rows`, from frames that may be smaller or larger."""
    held: list[pl.DataFrame] = []
    count = 0
    for frame in frames:
        if count and frame.schema != held[0].schema:
            yield pl.concat(held, rechunk=False)
            held, count = [], 0
        held.append(frame)
        count += len(frame)
        if batches := round(count / rows - 0.25):
            yield from pl.concat(held, rechunk=False).iter_slices(-(-count // batches))
            held, count = [], 0
    if count:
        yield pl.concat(held, rechunk=False)


def glance(data: Any, model: Any, truth: Any) -> Any:
    """For a source that is not in memory, the distinct values that tell a model's scores from its labels.

    A column of floats holds scores, so it is not read. Others are read until they hold too many values for labels.
    """
    if not is_spark(data) and not is_lazy(data):
        return data
    columns = {}
    for name in (model, truth):
        if isinstance(name, str):
            check_column(name, lazy_names(data))
            unread = _is_float(data, name) and name == model
            columns[name] = pl.Series(dtype=pl.Float64) if unread else _distinct(data, name)
            if unread:
                break
    return columns


def _is_float(data: Any, name: str) -> bool:
    if is_spark(data):
        return data.schema[name].dataType.typeName() in ("float", "double")
    if isinstance(data, pl.LazyFrame):
        return data.collect_schema()[name].is_float()
    return str(data.types[data.columns.index(name)]) in ("FLOAT", "DOUBLE")


def _distinct(data: Any, name: str) -> pl.Series:
    too_many = limits.CLASSES + 2
    if is_spark(data):
        return pl.DataFrame(spark_columns(data, [name]).distinct().limit(too_many).toArrow()).to_series()
    with closing(lazy_frames(data, [name])) as frames:
        values = next(frames).to_series()
        for frame in frames:
            values = pl.concat([values, frame.to_series().unique()]).unique()
            if len(values) >= too_many:
                break
    return values
