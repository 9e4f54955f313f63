"""One pass over any source, on the engine that suits it. It loads the requested columns and profiles them."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.progress import announce
from cutline.basics.threads import check_not_forked
from cutline.engines import sizes
from cutline.engines.keeping import kept
from cutline.engines.peeking import holds_lists, names_with_paths
from cutline.engines.store import Batches, MemoryBatches
from cutline.inputs.batch import load
from cutline.inputs.frames import check_column, column_names, column_of, is_spark
from cutline.inputs.nested import columns_named, stored_names
from cutline.inputs.profile import IN_MEMORY, ColumnProfile, Origin, profile
from cutline.inputs.request import IDENTITY_ROLES, LABEL_ROLES, Key, Request
from cutline.inputs.sources import Engine, Files, as_files, as_lazy, batches_of, lazy_frames, rereadable

if TYPE_CHECKING:
    from cutline.files import FileTable, Wanted

# Those that `sample` adds.
DRAWN_COLUMNS = ("row", "stratum", "sampling_weight")


class Scan(NamedTuple):
    # With each pattern replaced by the columns that it matches.
    request: Request
    profile: ColumnProfile
    batches: Batches


def scan(request: Request) -> Scan:
    if request.join is not None:
        return _scan_joined(request)
    data = request.data
    if data is not None and (files := as_files(data)) is not None:
        return _scan_files(request, files)
    if request.sheet is not None:
        raise InputError("sheet= picks a sheet of a workbook, so data= must be the workbook's path.")
    if request.encoding is not None:
        raise InputError("encoding= says how to read a text file, so data= must be the file's path.")
    if data is None:
        return in_memory(request, None)
    if any("[*]" in pattern for pattern in request.patterns):
        data = rereadable(data)
    request = _with_lists(request, partial(holds_lists, data))
    if is_spark(data):
        return _scan_spark(request, data, IN_MEMORY)
    lazy = as_lazy(data)
    _check_weighted(request, column_names(data if lazy is None else lazy))
    if lazy is not None:
        return _scan_lazy(_with_patterns_matched(request, partial(names_with_paths, lazy, request.patterns)), lazy)
    return in_memory(_with_patterns_matched(request, partial(names_with_paths, data, request.patterns)), data)


def in_memory(request: Request, frame: object, origin: Origin = IN_MEMORY) -> Scan:
    batch = load(request, frame)
    found = profile(batch, request)
    found.origin = origin
    return Scan(request, found, MemoryBatches(batch))


def scan_with_others(
    request: Request, others: Mapping[str, object] | None, ignore: Sequence[str]
) -> tuple[Scan, dict[str, object]]:
    """In memory, with more columns as they come: those given by name or by value, or else all that have no role."""
    from cutline.files import Wanted
    from cutline.files.dtypes import stacked

    data, origin = request.data, IN_MEMORY
    files = None if data is None else as_files(data)
    named = tuple(own for own in (others or {}).values() if isinstance(own, str))
    if is_spark(data) or (files and files.engine in ("stream", "spark")):
        raise InputError(
            "This needs the rows in memory, and neither streamed nor on Spark. Pass a random part of them."
        )
    more, header = Wanted(either=named, rest=others is None, unread=tuple(ignore)), list[Hashable]()
    if request.join is not None:
        request, frames, origin = _joined(request, replace(more, labels=tuple(ignore)))
        data = stacked(list(frames))
    elif files:
        request, table = _opened(request, files, more)
        announce("Reading")
        data, origin, header = table.read(), _origin(table), [*table.columns]
    elif data is None or request.sheet is not None or request.encoding is not None:
        return scan(request), {name: own for name, own in (others or {}).items() if name not in ignore}
    elif (lazy := as_lazy(data)) is not None:
        header = column_names(lazy)
        wanted = header if others is None or request.patterns else [*_named(request), *named]
        data = pl.concat(lazy_frames(lazy, stored_names(map(str, wanted), header)), rechunk=False)
    present = column_names(data)
    _check_weighted(request, header or present)
    request = _with_lists(request, partial(holds_lists, data))
    request = _with_patterns_matched(request, partial(names_with_paths, data, request.patterns))
    for name in ignore:
        check_column(name, header or present)
    if others is None:
        taken = _named(request, lambda key: key.role not in ("cost", "value"))
        columns = {str(name): column_of(data, name) for name in present if name not in taken}
    else:
        found = columns_named(data, named, {})
        columns = {name: found[own] if isinstance(own, str) else own for name, own in others.items()}
    return in_memory(request, data, origin), {name: own for name, own in columns.items() if name not in ignore}


def _check_weighted(request: Request, names: Iterable[Hashable]) -> None:
    """Without their weights, the rows that `sample` drew would prove what is false."""
    if request.labelled and request.sample_weight is None and set(DRAWN_COLUMNS) <= set(names):
        _, stratum, weight = DRAWN_COLUMNS
        design = f"{option('sample_weight', weight)} and {option('strata', stratum)}"
        raise InputError(f"These rows were drawn by their scores, and stand for all only with {design}. Add those.")


def _with_lists(request: Request, are_lists: Callable[[str], bool]) -> Request:
    """Unless there are two classes, a model's column of lists has a probability for each class."""
    if request.task not in (None, "multiclass") or request.predicted is not None:
        return request
    named = {model: name for model, name in request.models.items() if isinstance(name, str) and "*" not in name}
    lists = {model: f"{name}[*]" for model, name in named.items() if are_lists(name)}
    return replace(request, models={**request.models, **lists}) if lists else request


def _with_patterns_matched(request: Request, names: Callable[[], Iterable[Hashable]]) -> Request:
    if not request.patterns:
        return request
    taken = _named(request)
    return request.matched([name for name in names() if name not in taken])


def _named(request: Request, wanted: Callable[[Key], bool] = lambda key: True) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for key, name in request.columns.items() if isinstance(name, str) and wanted(key)))


def _open(request: Request, files: Files, more: "Wanted | None" = None) -> "FileTable":
    from cutline.files import open_files

    return open_files(files.paths, _wanted(request, more), sheet=request.sheet, encoding=request.encoding)


def _wanted(request: Request, more: "Wanted | None" = None) -> "Wanted":
    from cutline.files import Wanted

    def undecided(key: Key) -> bool:
        return key.role == "judge" or (request.undecided and key.role in ("score", "prediction"))

    texts = LABEL_ROLES + IDENTITY_ROLES
    labels = _named(request, lambda key: key.role in texts and not undecided(key))
    numbers = _named(request, lambda key: key.role not in texts and not undecided(key))
    either = tuple(name for name in _named(request, undecided) if name not in labels + numbers)
    roles = ("labels", "truth", "prediction", "score") if request.settles_scores else ("labels",)
    outputs = _named(request, lambda key: key.role in roles)
    wanted = Wanted(labels, numbers, either=either, outputs=outputs, more_patterns=tuple(request.patterns))
    if more is not None:
        more = more.without(wanted.names)
        wanted = replace(wanted, labels=labels + more.labels, either=either + more.either, rest=more.rest)
        wanted = replace(wanted, unread=more.unread)
    return wanted


def _opened(request: Request, files: Files, more: "Wanted | None" = None) -> tuple[Request, "FileTable"]:
    table = _open(request, files, more)
    listed = _with_lists(request, table.holds_lists)
    if request.task == "multilabel" and (request.pos_label is not None or request.missing):
        # A pattern's columns are read as numbers, and this truth may hold words.
        listed = _with_patterns_matched(listed, lambda: table.columns)
    return listed, table if listed is request else table.reopened(_wanted(listed, more))


def _origin(table: "FileTable") -> Origin:
    from cutline.files.whole import WholeTable

    return Origin(
        True, table.locate, table.paths, lambda: WholeTable(table.sources, table.wanted, table.sheet).stored()
    )


def _scan_files(request: Request, files: Files) -> Scan:
    check_not_forked()
    if files.engine == "spark":
        return _scan_files_on_spark(request, files)
    request, table = _opened(request, files)
    _check_weighted(request, table.columns)
    origin = _origin(table)
    request, streamed = _with_patterns_matched(request, lambda: table.columns), files.engine == "stream"
    if files.engine == "auto":
        streamed = table.estimated_rows() > sizes.rows_in_memory(request)
    if streamed:
        return _with_rows(_streamed(request, table.batches(), origin), table)
    announce("Reading")
    frame = table.read()
    announce("Counting")
    return in_memory(request, frame, origin)


def _with_rows(scanned: Scan, table: "FileTable") -> Scan:
    if not scanned.profile.rows:
        scanned.batches.close()
        raise table.no_rows()
    return scanned


def _scan_lazy(request: Request, source: object) -> Scan:
    """Its size shows only as it is read, so it starts in memory."""
    check_not_forked()
    if not (names := _named(request)):
        return in_memory(request, None)
    with closing(lazy_frames(source, stored_names(names, column_names(source)))) as frames:
        return _held_or_streamed(request, frames, IN_MEMORY)


def _held_or_streamed(
    request: Request, frames: Iterator[pl.DataFrame], origin: Origin, engine: Engine = "auto"
) -> Scan:
    from cutline.files.dtypes import stacked

    held, room = [], 0 if engine == "stream" else sizes.rows_in_memory(request)
    for frame in frames:
        held.append(frame)
        room -= len(frame)
        if room < 0 and engine != "memory":
            return _streamed(request, chain(_emptying(held), frames), origin)
    return in_memory(request, stacked(held), origin)


def _scan_joined(request: Request) -> Scan:
    files = as_files(request.data)
    request, frames, origin = _joined(request)
    with closing(frames):
        return _held_or_streamed(request, frames, origin, files.engine if files else "auto")


def _joined(
    request: Request, more: "Wanted | None" = None
) -> tuple[Request, Generator[pl.DataFrame, None, None], Origin]:
    """The rows are those of the side that holds the models, in its order."""
    from cutline.engines.joining import joined_frames
    from cutline.engines.sides import sides_of

    check_not_forked()
    left, right = sides_of(request, _wanted(request, more))
    _check_weighted(request, [*left.columns, *right.columns])
    request = _with_patterns_matched(request, lambda: [*left.names, *right.names])
    if not any(name in left.names for name in _named(request, lambda key: key.role in ("score", "prediction"))):
        left, right = right, left
    truth_beside = any(name in right.names for name in _named(request, lambda key: key.role == "truth"))
    origin = left.origin if left.table is None else _origin(left.table)
    origin = origin._replace(
        from_file=origin.from_file or right.origin.from_file, paths=origin.paths + right.origin.paths
    )
    origin = origin._replace(locate=lambda row: f"{left.origin.locate(row)} (joined with {right.name})")
    frames = joined_frames(left, right, truth_beside and request.partly_labelled, truth_beside)
    return replace(request, data=left.data, join=None, on=None), frames, origin


def _emptying(held: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held.reverse()
    while held:
        yield held.pop()


def _streamed(request: Request, frames: Iterable[pl.DataFrame], origin: Origin) -> Scan:
    from cutline.engines.disk import DiskStore

    _check_supported(request, "when rows are streamed, as they are when there are too many for memory")
    keep = partial(DiskStore.of, enumerate(batches_of(frames, sizes.batch_rows(request))))
    return Scan(request, *kept(request, keep, origin))


def _scan_spark(request: Request, frame: object, origin: Origin) -> Scan:
    request = _with_patterns_matched(request, partial(names_with_paths, frame, request.patterns))
    _check_supported(request, "on Spark")
    names = stored_names(_named(request), column_names(frame))
    keep = partial(_spark().keep_frame, frame, names, sizes.batch_rows(request))
    return Scan(request, *kept(request, keep, origin))


def _scan_files_on_spark(request: Request, files: Files) -> Scan:
    _check_supported(request, "on Spark")
    spark = _spark()
    if any("://" in path for path in files.paths):
        return _scan_spark(request, spark.read_urls(spark.start_session(files.master), files.paths), Origin(True))
    request, table = _opened(request, files)
    if table.from_pipe:
        raise InputError("Spark's executors cannot read a pipe. Name a file, or use --engine stream.")
    request = _with_patterns_matched(request, lambda: table.columns)
    keep = partial(spark.keep_files, spark.start_session(files.master), table, sizes.batch_rows(request))
    return _with_rows(Scan(request, *kept(request, keep, _origin(table))), table)


def _spark() -> ModuleType:
    try:
        from cutline.engines import spark_input
    except ModuleNotFoundError as error:
        raise InputError(
            f"The Spark engine needs {error.name}, which is not installed: pip install 'cutline[spark]'"
        ) from None
    return spark_input


def _check_supported(request: Request, where: str) -> None:
    fix = spelled("pass data= a frame in memory", "add --engine memory")
    if request.cluster is not None or request.strata is not None:
        name = "strata" if request.cluster is None else "cluster"
        raise InputError(f"{option(name)} is not available {where}. Leave it out, or {fix}.")
    for key, column in request.columns.items():
        if not isinstance(column, str):
            raise InputError(
                f"Every column must be named {where}, but {request.title(key)} is given by its values. "
                "Add it to the data, and pass its name."
            )
