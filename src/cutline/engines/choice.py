"""Which engine reads a source that may exceed memory."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from types import ModuleType
from typing import Any

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.engines import sizes
from cutline.engines.scan import MemoryScan, Scan
from cutline.inputs.request import Request
from cutline.inputs.sources import (
    Files,
    batches_of,
    column_list,
    is_files,
    is_spark,
    lazy_frames,
    load_source,
    open_source,
)

_STREAMED = "when rows are streamed, as they are when there are too many for memory"


def scan_beyond_frames(request: Request, data: Any, sheet: str | None) -> Scan:
    """For files, a lazy frame, a DuckDB relation or a Spark DataFrame."""
    engine = data.engine if isinstance(data, Files) else "auto"
    if engine == "spark":
        return _files_on_spark(request, data, sheet)
    source = open_source(request, data, sheet)
    if is_spark(source):
        _check_supported(request, "on Spark")
        return _frame_on_spark(request, source)
    if not is_files(source):
        return _lazily(request, source)
    if engine == "memory" or (engine == "auto" and source.estimated_rows() <= sizes.rows_in_memory(request)):
        return MemoryScan(request, load_source(request, source))
    return _streamed(request, source.batches(), source)


def _lazily(request: Request, source: Any) -> Scan:
    """Its size shows only as it is read, so it starts in memory."""
    if not (names := column_list(request)):
        return MemoryScan(request, load_source(request, None))
    held, room = [], sizes.rows_in_memory(request)
    with closing(lazy_frames(source, names)) as frames:
        for frame in frames:
            held.append(frame)
            if (room := room - len(frame)) < 0:
                return _streamed(request, chain(_emptying(held), frames))
    return MemoryScan(request, load_source(request, pl.concat(held, rechunk=False)))


def _emptying(held: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held.reverse()
    while held:
        yield held.pop()


def _streamed(request: Request, frames: Iterable[pl.DataFrame], files: Any = None) -> Scan:
    from cutline.engines.disk import DiskStore
    from cutline.engines.stream import StoredScan

    _check_supported(request, _STREAMED)
    batches = enumerate(batches_of(frames, sizes.batch_rows(request)))
    return StoredScan(request, partial(DiskStore.of, batches), files)


def _frame_on_spark(request: Request, frame: Any) -> Scan:
    from cutline.engines.stream import StoredScan

    return StoredScan(request, partial(_spark().keep_frame, frame, column_list(request), sizes.batch_rows(request)))


def _files_on_spark(request: Request, data: Files, sheet: str | None) -> Scan:
    from cutline.engines.stream import StoredScan

    _check_supported(request, "on Spark")
    spark = _spark()
    if any("://" in path for path in data):
        scanned = _frame_on_spark(request, spark.read_urls(spark.start_session(data.master), data))
        scanned.from_file = True
        return scanned
    files = open_source(request, data, sheet)
    if files.from_pipe:
        raise InputError("Spark's executors cannot read a pipe. Name a file, or use --engine stream.")
    keep = partial(spark.keep_files, spark.start_session(data.master), files, sizes.batch_rows(request))
    return StoredScan(request, keep, files)


def _spark() -> ModuleType:
    try:
        from cutline.engines import spark_input
    except ModuleNotFoundError as error:
        raise InputError(
            f"The Spark engine needs {error.name}, which is not installed: pip install 'cutline[spark]'"
        ) from None
    return spark_input


def _check_supported(request: Request, where: str) -> None:
    if request.cluster is not None or request.strata is not None:
        name = "strata" if request.cluster is None else "cluster"
        fix = spelled("pass data= a frame in memory", "add --engine memory")
        raise InputError(f"{option(name)} is not available {where}. Leave it out, or {fix}.")
    for key, column in request.columns().items():
        if not isinstance(column, str):
            raise InputError(
                f"Every column must be named {where}, but {request.titles()[key]} is given by its values. "
                "Add it to the data, and pass its name."
            )
