"""Where the rows are, if not in memory: in files, behind a lazy query, or in a stream."""

import os
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, get_args

import polars as pl
from narwhals.dependencies import is_duckdb_relation

from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted, quoted
from cutline.inputs.arrow import as_frame
from cutline.inputs.frames import check_column, column_names, is_batch_reader, is_frame, is_spark

Engine = Literal["auto", "memory", "stream", "spark"]
FilePath = str | os.PathLike[str]

_SECONDS_TO_LET_GO = 0.2


@dataclass(frozen=True, init=False)
class Files:
    """Files, globs or folders for `data=`, with the engine that is to count their rows.

    Args:
        engine: "memory", "stream" or "spark". By default, files are streamed if they are too large for memory.
        master: The Spark to run on.

    >>> from cutline.inputs.sources import Files
    >>> Files("logs/*.parquet", engine="stream")
    Files(paths=('logs/*.parquet',), engine='stream', master=None)
    """

    paths: tuple[str, ...]
    engine: Engine
    master: str | None

    def __init__(self, paths: FilePath | Iterable[FilePath], engine: Engine = "auto", master: str | None = None):
        given = [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else list(paths)
        if not _are_paths(given):
            raise InputError(f"Files takes a path or a list of paths, but got {quoted(paths)}.")
        if engine not in get_args(Engine):
            raise InputError(f"The engine is {all_quoted(get_args(Engine), joiner='or')}, but not {quoted(engine)}.")
        if master is not None and engine != "spark":
            given_master = spelled("master=", "--master")
            raise InputError(f"{given_master} names the Spark to run on, so it goes with {option('engine', 'spark')}.")
        vars(self).update(paths=tuple(os.fspath(path) for path in given), engine=engine, master=master)


def _are_paths(items: Sequence[object]) -> bool:
    return len(items) > 0 and all(isinstance(item, str | os.PathLike) for item in items)


def as_files(data: Any) -> Files | None:
    if isinstance(data, Files):
        return data
    return Files(data) if _are_paths(data if isinstance(data, list | tuple) else [data]) else None


def as_lazy(data: object) -> object | None:
    """A source that `lazy_frames` can read, if the data is a lazy query or an Arrow stream."""
    if isinstance(data, pl.LazyFrame) or is_duckdb_relation(data) or is_batch_reader(data):
        return data
    if not is_frame(data) and hasattr(data, "__arrow_c_stream__"):
        with suppress(ValueError):  # It is a single column.
            return pl.scan_arrow_c_stream(data)
    return None


def is_one_shot(data: object) -> bool:
    """An Arrow stream gives its rows only once."""
    known = isinstance(data, pl.LazyFrame) or is_duckdb_relation(data) or is_spark(data) or is_frame(data)
    return not known and hasattr(data, "__arrow_c_stream__")


def rereadable(data: Any) -> object:
    """What can be read only once is read into memory."""
    return pl.DataFrame(data) if is_one_shot(data) else data


def lazy_frames(data: Any, names: Sequence[str]) -> Generator[pl.DataFrame, None, None]:
    """Those columns, in pieces. The first is empty, and gives their types."""
    present = column_names(data)
    for name in names:
        check_column(name, present)
    # By position, so that no name is read as a pattern or as SQL.
    places = [present.index(name) for name in names]
    if is_batch_reader(data):
        yield from (as_frame(batch.select(places)) for batch in chain([data.schema.empty_table()], data))
        return
    if isinstance(data, pl.LazyFrame):
        columns = data.select(pl.nth(places))
    else:
        # Polars cannot take DuckDB's intervals.
        casts = ["::varchar" if str(data.types[place]) == "INTERVAL" else "" for place in places]
        picked = data.project(", ".join(f"#{p + 1}{cast} as c{p}" for p, cast in zip(places, casts, strict=True)))
        columns = pl.scan_arrow_c_stream(picked).rename({f"c{p}": n for p, n in zip(places, names, strict=True)})
    yield pl.DataFrame(schema=columns.collect_schema())
    try:
        yield from columns.collect_batches()
    except (GeneratorExit, KeyboardInterrupt):
        if not isinstance(data, pl.LazyFrame):
            # Polars lets go of DuckDB's stream on another thread, which aborts Python if that is exiting by then.
            time.sleep(_SECONDS_TO_LET_GO)
        raise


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
