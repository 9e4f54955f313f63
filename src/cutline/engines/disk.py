"""A store in a temporary folder, worked through by a few threads."""

import os
import pickle
import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import reduce
from pathlib import Path
from typing import TypeVar

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.basics.threads import CORES
from cutline.basics.wording import quoted
from cutline.engines import sizes
from cutline.engines.store import Item, New, Note, Noting, Out, Piece, Store

Given = TypeVar("Given")


class DiskStore(Store[Item]):
    remote = False

    def __init__(self) -> None:
        super().__init__()
        with _spilling():
            self._folder = Path(tempfile.mkdtemp(prefix="cutline-"))
        self._remove = weakref.finalize(self, _remove, self._folder, os.getpid())
        self.stored_keys: list[int] = []

    @staticmethod
    def of(
        given: Iterable[tuple[int, Given]], make: Callable[[int, Given], tuple[New, Note]], noting: Noting[Note]
    ) -> "DiskStore[New]":
        store: DiskStore[New] = DiskStore()

        def keep(keyed: tuple[int, Given]) -> tuple[int, Note]:
            item, note = make(*keyed)
            store.append(keyed[0], item)
            return keyed[0], note

        try:
            with _in_order(keep, given) as notes:
                for key, note in notes:
                    store.stored_keys.append(key)
                    noting(key, note)
        except BaseException:
            store.close()
            raise
        return store

    def map(self, work: Callable[[int, Item], Out], keys: Collection[int]) -> list[Out]:
        with _in_order(lambda key: work(key, self._load(key)), sorted(keys)) as results:
            return list(results)

    def fold(self, count: Callable[[Item], Out], add: Callable[[Out, Out], Out]) -> Out:
        with _in_order(lambda key: count(self._load(key)), self.shown("Counting")) as results:
            return reduce(add, results)

    def regroup(
        self,
        split: Callable[[Item], Iterable[tuple[int, Piece]]],
        merge: Callable[[int, Iterator[Piece]], tuple[New, Note]],
        keys: int,
        noting: Noting[Note],
    ) -> Store[New]:
        with closing(DiskStore[Piece]()) as pieces:
            locks = [threading.Lock() for _ in range(keys)]

            def scatter(own: int) -> None:
                for key, piece in split(self._load(own)):
                    with locks[key]:
                        pieces.append(key, piece)

            def gather(key: int, _: None) -> tuple[New, Note]:
                merged = merge(key, pieces.each(key))
                pieces.path(key).unlink()
                return merged

            with _in_order(scatter, self.shown("Splitting by score")) as done:
                deque(done, maxlen=0)
            pieces.stored_keys = [key for key in range(keys) if pieces.path(key).exists()]
            return self.of(((key, None) for key in pieces.shown("Sorting")), gather, noting)

    def close(self) -> None:
        self._remove()

    def shown(self, step: str) -> Iterator[int]:
        for done, key in enumerate(self.stored_keys):
            announce(f"{step}: {done / len(self.stored_keys):.0%}")
            yield key

    def path(self, key: int) -> Path:
        return self._folder / str(key)

    def append(self, key: int, item: Item) -> None:
        with _spilling(), self.path(key).open("ab") as file:
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)

    def each(self, key: int) -> Iterator[Item]:
        with _spilling(), self.path(key).open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)

    def _load(self, key: int) -> Item:
        [item] = self.each(key)
        return item

    def _pickled(self, key: int) -> bytes:
        with _spilling():
            return self.path(key).read_bytes()


def _remove(folder: Path, owner: int) -> None:
    # A forked process must leave its parent's files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _spilling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Data beyond memory needs temporary files, but {quoted(tempfile.tempdir or 'TMPDIR', 200)} cannot hold "
            f"them: {str(error.strerror or error).lower()}. Make room, or name another folder in the variable TMPDIR."
        ) from error


@contextmanager
def _in_order(work: Callable[[Given], Out], items: Iterable[Given]) -> Iterator[Iterator[Out]]:
    """The results of `work`, which runs only a few items ahead, and has stopped when the context ends."""
    threads = min(CORES, sizes.MOST_THREADS)
    pool = ThreadPoolExecutor(threads)

    def results() -> Iterator[Out]:
        running: deque[Future[Out]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)
