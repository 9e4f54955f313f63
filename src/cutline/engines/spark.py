"""A store in the cache of Spark's executors: a DataFrame with a row of pickles for each item."""

import math
import os
import pickle
import threading
import uuid
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.engines.store import Item, New, Note, Noting, Out, Piece, Store, pickled


class SparkRow(NamedTuple):
    key: int
    item: Any
    # Spark rebuilds its cache from the source, which may have changed by then. This shows whether it has.
    checksum: int = 0
    note: object = None


# From a partition's Arrow batches to the rows that it gives.
Stage: TypeAlias = Callable[[Iterator[pa.RecordBatch]], Iterable[SparkRow]]

# A batch's key is its partition's number, and in the low bits its own.
BATCH_BITS = 32
CHECKSUMS = 2**63
_MESSAGE_BYTES = 2**22
_SMALL_NOTE_BYTES = 2**12
_LARGE_NOTES_AT_ONCE = 64
_REMEMBERED_BYTES = 2**24
_ADDED_BY_ONE_TASK = 32


class SparkStore(Store[Item]):
    remote = True

    def __init__(self, frame: DataFrame, stage: Stage, noting: Noting[Note]) -> None:
        """Runs `stage` on each partition of `frame`, and keeps what it gives."""
        super().__init__()
        self._frame = _run(frame, stage)
        # Some hosted Sparks have no cache. Each job then reads the source again.
        with suppress(PySparkException):
            self._frame = self._frame.persist()
        self._release = weakref.finalize(self, _release_soon, self._frame, os.getpid())
        # Spark frees an application's cache when it ends, and a Connect client may be gone by then.
        self._release.atexit = False
        self._answers: dict[bytes, list[bytes]] = {}
        self._checksums: dict[int, int] = {}
        try:
            for key, note in self._notes():
                noting(key, _unpickled(note))
        except BaseException:
            self.close()
            raise

    def _notes(self) -> Iterator[tuple[int, bytes]]:
        """Large notes come a few at a time, to bound the driver's memory."""
        rows = _collected(
            self._frame.selectExpr("key", "checksum", f"if(length(note) < {_SMALL_NOTE_BYTES}, note, null)")
        )
        self._checksums = {key: checksum for key, checksum, _ in rows}
        notes = [(key, note) for key, _, note in rows]
        for place, (key, note) in enumerate(notes):
            if note is None:
                large = [later for later, note in notes[place:] if note is None][:_LARGE_NOTES_AT_ONCE]
                fetched = dict(zip(large, self._checked(self._with_keys(large), "note", large), strict=True))
                notes[place:] = [(later, fetched.get(later, note)) for later, note in notes[place:]]
            yield notes[place]
            notes[place] = key, b""

    def _with_keys(self, keys: Collection[int]) -> DataFrame:
        # The bounds let Spark skip cached rows without opening them.
        key = self._frame["key"]
        bounded = self._frame.where(key.between(min(keys), max(keys)))
        return bounded if len(keys) > max(keys) - min(keys) else bounded.where(key.isin(list(keys)))

    def _checked(self, frame: DataFrame, column: str, keys: Collection[int]) -> list[bytes]:
        """A column of the rows with these keys, which must stem from the source as it was first read."""
        rows = _collected(frame.select("key", "checksum", column))
        if {key: checksum for key, checksum, _ in rows} != {key: self._checksums[key] for key in keys}:
            for _, _, value in rows:
                _unpickled(value)  # An error of its own comes first.
            raise _changed()
        return [value for _, _, value in rows]

    def _check_total(self, checksums: Iterable[int]) -> None:
        if sum(checksums) % CHECKSUMS != sum(self._checksums.values()) % CHECKSUMS:
            raise _changed()

    def map(self, work: Callable[[int, Item], Out], keys: Collection[int]) -> list[Out]:
        if not keys:
            return []
        # Every question is a job, and several results ask the same ones.
        question = sha256(cloudpickle.dumps((work, sorted(keys)))).digest()  # type: ignore[no-untyped-call]
        if (answer := self._answers.get(question)) is None:
            chosen = self._with_keys(keys).drop("note")
            done = _run(chosen, lambda given: (row._replace(item=work(row.key, row.item)) for row in _rows(given)))
            answer = self._checked(done, "item", keys)
            if sum(map(len, chain(answer, *self._answers.values()))) < _REMEMBERED_BYTES:
                self._answers[question] = answer
        return [_unpickled(result) for result in answer]

    def fold(self, count: Callable[[Item], Out], add: Callable[[Out, Out], Out]) -> Out:
        def summing(each: Callable[[Any], Out]) -> Stage:
            def both(total: SparkRow, row: SparkRow) -> SparkRow:
                return SparkRow(total.key, add(total.item, each(row.item)), (total.checksum + row.checksum) % CHECKSUMS)

            def stage(batches: Iterator[pa.RecordBatch]) -> Iterator[SparkRow]:
                rows = _rows(batches)
                for first in rows:
                    yield reduce(both, rows, first._replace(item=each(first.item)))

            return stage

        announce("Counting on Spark")
        sums, left = _run(self._frame.drop("note"), summing(count)), len(self._checksums)
        while left > _ADDED_BY_ONE_TASK:
            left = math.ceil(left / _ADDED_BY_ONE_TASK)
            sums = _run(sums.repartition(left, "key"), summing(lambda total: total))
        rows = _collected(sums.select("key", "checksum", "item"))
        totals = [_unpickled(total) for _, _, total in rows]
        self._check_total(checksum for _, checksum, _ in rows)
        return reduce(add, totals)

    def regroup(
        self,
        split: Callable[[Item], Iterable[tuple[int, Piece]]],
        merge: Callable[[int, Iterator[Piece]], tuple[New, Note]],
        keys: int,
        noting: Noting[Note],
    ) -> Store[New]:
        known = _by_partition(self._checksums.items())

        def scatter(batches: Iterator[pa.RecordBatch]) -> Iterator[SparkRow]:
            seen = []
            for row in _rows(batches):
                seen.append((row.key, row.checksum))
                origin = known.get(row.key >> BATCH_BITS, 0)
                yield from (SparkRow(key, piece, origin) for key, piece in split(row.item))
            if not _by_partition(seen).items() <= known.items():
                yield from (SparkRow(key, _changed()) for key in range(keys))

        def gather(batches: Iterator[pa.RecordBatch]) -> Iterator[SparkRow]:
            """An item's checksum is of the partitions that it stems from, which shows if one has gone."""

            def pieces(rows: Iterable[SparkRow]) -> Iterator[Piece]:
                for row in rows:
                    origins.add(row.checksum)
                    yield row.item

            for key, rows in groupby(_rows(batches), attrgetter("key")):
                origins: set[int] = set()
                item, note = merge(key, pieces(rows))
                yield SparkRow(key, item, sum(origins) % CHECKSUMS, note)

        announce("Sorting on Spark")
        self._check_total(row[1] for row in _collected(self._frame.selectExpr("key", "checksum", "null")))
        scattered = _run(self._frame.drop("note"), scatter)
        return SparkStore(scattered.repartition(keys, "key").sortWithinPartitions("key"), gather, noting)

    def close(self) -> None:
        if self._release.detach():
            _release(self._frame)

    def _pickled(self, key: int) -> bytes:
        return self._checked(self._with_keys([key]), "item", [key])[0]


def _changed() -> InputError:
    return InputError(
        "The rows on Spark have changed since they were first read, so old and new counts would mix. Evaluate them "
        "again, or evaluate a snapshot, such as one version of the table or frame.localCheckpoint()."
    )


def _by_partition(checksums: Iterable[tuple[int, int]]) -> dict[int, int]:
    """These sums do not depend on how a partition's rows are cut into batches."""
    sums: Counter[int] = Counter()
    for key, checksum in checksums:
        sums[key >> BATCH_BITS] += checksum
    return {partition: total % CHECKSUMS for partition, total in sums.items()}


def _release(frame: DataFrame) -> None:
    # The session may have been stopped, and the cache with it. Each kind of client has its own error for that.
    with suppress(Exception):
        frame.unpersist()


def _release_soon(frame: DataFrame, owner: int) -> None:
    """Garbage may be collected in the middle of another call to Spark, so this one needs its own thread."""
    if os.getpid() == owner:
        threading.Thread(target=_release, args=[frame], name="cutline-release", daemon=True).start()


def _run(frame: DataFrame, stage: Stage) -> DataFrame:
    # Spark shares one cache between equal plans, which would serve old rows and be freed by either owner.
    unique = uuid.uuid4().int
    return frame.mapInArrow(
        lambda batches: _as_arrow(stage(iter(batches)), unique), "key long, item binary, checksum long, note binary"
    )


def _as_arrow(rows: Iterable[SparkRow], unique: int) -> Iterator[pa.RecordBatch]:
    schema = pa.schema({"key": pa.int64(), "item": pa.binary(), "checksum": pa.int64(), "note": pa.binary()})
    held: list[dict[str, int | bytes]] = []
    size = 0
    for key, item, checksum, note in _with_errors(rows):
        stored = pickled(item)
        held.append({"key": key, "item": stored, "checksum": checksum, "note": pickled(note)})
        size += len(stored)
        if size > _MESSAGE_BYTES:
            yield pa.RecordBatch.from_pylist(held, schema)
            held, size = [], 0
    if held:
        yield pa.RecordBatch.from_pylist(held, schema)


class LocatedError(InputError):
    """Bad input in the item with a given key. Among several, the driver raises the one with the lowest."""

    def __init__(self, error: InputError, key: int) -> None:
        super().__init__(str(error))
        self.error, self.key = error, key


def _with_errors(rows: Iterable[SparkRow]) -> Iterator[SparkRow]:
    """Bad input travels as a row. Raised, it would be tried again and then wrapped in Spark's own error."""
    try:
        yield from rows
    except LocatedError as located:
        yield SparkRow(located.key, located.error, note=located.error)
    except InputError as error:
        yield SparkRow(0, error, note=error)


def _unpickled(value: bytes) -> Any:
    if isinstance(loaded := pickle.loads(value), InputError):
        raise loaded
    return loaded


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[SparkRow]:
    for batch in batches:
        for key, item, checksum in zip(batch["key"], batch["item"], batch["checksum"], strict=True):
            yield SparkRow(key.as_py(), _unpickled(item.as_buffer()), checksum.as_py())


def _collected(frame: DataFrame) -> list[tuple[int, int, bytes]]:
    """The rows of a key, a checksum and one more column, in the order of their keys."""
    try:
        return sorted(map(tuple, frame.collect()), key=itemgetter(0))
    except PythonException as error:
        if "No module named 'cutline'" not in str(error):
            raise
        raise InputError(
            "Spark's executors need cutline too, but their Python does not have it. Install it there, or name a "
            "Python that has it in the variable PYSPARK_PYTHON before Spark starts."
        ) from None
