"""A store in the cache of Spark's executors: a DataFrame with a row of pickles for each item."""

import math
import os
import pickle
import threading
import uuid
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from hashlib import sha256
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark import cloudpickle

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.engines.store import Item, New, Note, Noting, Out, Piece, Store, pickled

# From a partition's Arrow batches to the key, item and note of each row that it gives.
Stage: TypeAlias = Callable[[Iterator[Any]], Iterable[tuple[int, Any, Any]]]

_MESSAGE_BYTES = 2**22
_SMALL_NOTE_BYTES = 2**12
_LARGE_NOTES_AT_ONCE = 64
_REMEMBERED_BYTES = 2**24
_ADDED_BY_ONE_TASK = 32


class SparkStore(Store[Item]):
    remote = True

    def __init__(self, frame: Any, stage: Stage, noting: Noting[Any]) -> None:
        """Runs `stage` on each partition of `frame`, and keeps what it gives."""
        super().__init__()
        self._frame = _run(frame, stage).persist()
        self._release = weakref.finalize(self, _release_soon, self._frame, os.getpid())
        # Spark frees an application's cache when it ends, and a Connect client may be gone by then.
        self._release.atexit = False
        self._answers: dict[bytes, list[bytes]] = {}
        self._size = 0
        try:
            for key, note in self._notes():
                self._size += 1
                noting(key, _unpickled(note))
        except BaseException:
            self.close()
            raise

    def _notes(self) -> Iterator[tuple[int, bytes]]:
        """Large notes come a few at a time, to bound the driver's memory."""
        notes = _collected(self._frame.selectExpr("key", f"if(length(note) < {_SMALL_NOTE_BYTES}, note, null)"))
        for place, (key, note) in enumerate(notes):
            if note is None:
                large = [later for later, note in notes[place:] if note is None][:_LARGE_NOTES_AT_ONCE]
                fetched = dict(_collected(self._with_keys(large).select("key", "note")))
                notes[place:] = [(later, fetched.get(later, note)) for later, note in notes[place:]]
            yield notes[place]
            notes[place] = key, b""

    def _with_keys(self, keys: Collection[int]) -> Any:
        # The bounds let Spark skip cached rows without opening them.
        key = self._frame["key"]
        bounded = self._frame.where(key.between(min(keys), max(keys)))
        return bounded if len(keys) > max(keys) - min(keys) else bounded.where(key.isin(list(keys)))

    def map(self, work: Callable[[int, Item], Out], keys: Collection[int]) -> list[Out]:
        if not keys:
            return []
        # Every question is a job, and several results ask the same ones.
        question = sha256(cloudpickle.dumps((work, sorted(keys)))).digest()  # type: ignore[no-untyped-call]
        if (answer := self._answers.get(question)) is None:
            chosen = self._with_keys(keys).select("key", "item")
            done = _run(chosen, lambda batches: ((key, work(key, item), None) for key, item in _items(batches)))
            answer = [result for _, result in _collected(done.select("key", "item"))]
            if sum(map(len, chain(answer, *self._answers.values()))) < _REMEMBERED_BYTES:
                self._answers[question] = answer
        return [_unpickled(result) for result in answer]

    def fold(self, count: Callable[[Item], Out], add: Callable[[Out, Out], Out]) -> Out:
        def summing(each: Callable[[Any], Out]) -> Stage:
            def stage(batches: Iterator[Any]) -> Iterator[tuple[int, Out, None]]:
                items = _items(batches)
                for key, first in items:
                    yield key, reduce(add, (each(item) for _, item in items), each(first)), None

            return stage

        announce("Counting on Spark")
        sums, left = _run(self._frame.select("key", "item"), summing(count)), self._size
        while left > _ADDED_BY_ONE_TASK:
            left = math.ceil(left / _ADDED_BY_ONE_TASK)
            sums = _run(sums.repartition(left, "key"), summing(lambda total: total))
        return reduce(add, (_unpickled(total) for _, total in _collected(sums.select("key", "item"))))

    def regroup(
        self,
        split: Callable[[Item], Iterable[tuple[int, Piece]]],
        merge: Callable[[int, Iterator[Piece]], tuple[New, Note]],
        keys: int,
        noting: Noting[Note],
    ) -> Store[New]:
        def scatter(batches: Iterator[Any]) -> Iterator[tuple[int, Piece, None]]:
            return ((key, piece, None) for _, item in _items(batches) for key, piece in split(item))

        def gather(batches: Iterator[Any]) -> Iterator[tuple[int, New, Note]]:
            for key, pieces in groupby(_items(batches), itemgetter(0)):
                yield key, *merge(key, map(itemgetter(1), pieces))

        announce("Sorting on Spark")
        pieces = _run(self._frame.select("key", "item"), scatter)
        return SparkStore(pieces.repartition(keys, "key").sortWithinPartitions("key"), gather, noting)

    def close(self) -> None:
        if self._release.detach():
            _release(self._frame)

    def _pickled(self, key: int) -> bytes:
        [(_, item)] = _collected(self._with_keys([key]).select("key", "item"))
        return item


def _release(frame: Any) -> None:
    # The session may have been stopped, and the cache with it. Each kind of client has its own error for that.
    with suppress(Exception):
        frame.unpersist()


def _release_soon(frame: Any, owner: int) -> None:
    """Garbage may be collected in the middle of another call to Spark, so this one needs its own thread."""
    if os.getpid() == owner:
        threading.Thread(target=_release, args=[frame], name="cutline-release", daemon=True).start()


def _run(frame: Any, stage: Stage) -> Any:
    # Spark shares one cache between equal plans, which would serve old rows and be freed by either owner.
    unique = uuid.uuid4().int
    return frame.mapInArrow(
        lambda batches: _as_arrow(stage(iter(batches)), unique), "key long, item binary, note binary"
    )


def _as_arrow(rows: Iterable[tuple[int, Any, Any]], unique: int) -> Iterator[Any]:
    schema = pa.schema({"key": pa.int64(), "item": pa.binary(), "note": pa.binary()})
    held: list[dict[str, Any]] = []
    size = 0
    for key, item, note in _with_errors(rows):
        held.append({"key": key, "item": pickled(item), "note": pickled(note)})
        size += len(held[-1]["item"])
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


def _with_errors(rows: Iterable[tuple[int, Any, Any]]) -> Iterator[tuple[int, Any, Any]]:
    """Bad input travels as a row. Raised, it would be tried again and then wrapped in Spark's own error."""
    try:
        yield from rows
    except LocatedError as located:
        yield located.key, located.error, located.error
    except InputError as error:
        yield 0, error, error


def _unpickled(value: Any) -> Any:
    if isinstance(loaded := pickle.loads(value), InputError):
        raise loaded
    return loaded


def _items(batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, item in zip(batch["key"].to_pylist(), batch["item"], strict=True):
            yield key, _unpickled(item.as_buffer())


def _collected(frame: Any) -> list[tuple[int, Any]]:
    """The rows of a key and one more column, in the order of their keys."""
    from pyspark.errors import PythonException

    try:
        return sorted(map(tuple, frame.collect()), key=itemgetter(0))
    except PythonException as error:
        if "No module named 'cutline'" not in str(error):
            raise
        raise InputError(
            "Spark's executors need cutline too, but their Python does not have it. Install it there, or name a "
            "Python that has it in the variable PYSPARK_PYTHON before Spark starts."
        ) from None
