"""Where loaded rows are kept for further passes. This is all that differs between memory, a disk and a cluster."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, NoReturn, TypeAlias, TypeVar

from cutline.engines import sizes
from cutline.inputs.batch import Batch

Item = TypeVar("Item")
Piece = TypeVar("Piece")
New = TypeVar("New")
Note = TypeVar("Note")
Out = TypeVar("Out")

# Takes the small note that was made along with each item of a new store, in the order of their keys.
Noting: TypeAlias = Callable[[int, Note], None]
Step = Callable[[Batch], Batch]


class Store(ABC, Generic[Item]):
    """Numbered items that together exceed memory, and go when the store does. Functions may be run elsewhere."""

    # Whether the items live on other machines.
    remote: bool

    def __init__(self) -> None:
        self._at_hand: dict[int, tuple[Item, int]] = {}

    @abstractmethod
    def map(self, work: Callable[[int, Item], Out], keys: Collection[int]) -> list[Out]:
        """`work` on the items with these keys, in ascending order."""

    @abstractmethod
    def fold(self, count: Callable[[Item], Out], add: Callable[[Out, Out], Out]) -> Out:
        """`count` each item, and `add` the results up in any order."""

    @abstractmethod
    def regroup(
        self,
        split: Callable[[Item], Iterable[tuple[int, Piece]]],
        merge: Callable[[int, Iterator[Piece]], tuple[New, Note]],
        keys: int,
        noting: Noting[Note],
    ) -> "Store[New]":
        """`split` each item into pieces with keys below `keys`, and `merge` those of each key into a new item."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the items now."""

    @abstractmethod
    def _pickled(self, key: int) -> bytes: ...

    def fetch(self, key: int) -> Item:
        """One item, in this process. The latest few stay at hand."""
        if (held := self._at_hand.pop(key, None)) is None:
            pickled = self._pickled(key)
            held = pickle.loads(pickled), len(pickled)
            while self._at_hand and sum(size for _, size in self._at_hand.values()) + held[1] > sizes.BYTES_AT_HAND:
                self._at_hand.pop(next(iter(self._at_hand)), None)
        self._at_hand[key] = held
        return held[0]

    def __reduce__(self) -> NoReturn:
        raise TypeError("A result beyond memory rests on temporary data, so it cannot be pickled. Keep its to_dict().")


def pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


@dataclass(frozen=True)
class MemoryBatches:
    batch: Batch

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        return count(self.batch)

    @property
    def sizes(self) -> dict[int, int]:
        return {0: self.batch.rows}

    def each(self, work: Callable[[int, Batch], Out]) -> list[Out]:
        return [work(0, self.batch)]

    def mapped(self, step: Step) -> "MemoryBatches":
        return MemoryBatches(step(self.batch))

    def close(self) -> None:
        """Rows in memory have nothing to let go of."""


@dataclass(frozen=True)
class StoredBatches:
    store: Store[Batch]
    # The rows that each batch was loaded with, by its key, in the order of the source.
    sizes: dict[int, int]
    # The rows of one sorted range.
    range_rows: int
    # What is done to each batch as it is read.
    step: Step
    # Whether so few rows are left after that step that they fit in memory.
    few: bool = False

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        step = self.step  # The function may be pickled, which the store cannot be.
        return self.store.fold(lambda batch: count(step(batch)), add)

    def each(self, work: Callable[[int, Batch], Out]) -> list[Out]:
        step = self.step
        return self.store.map(lambda key, batch: work(key, step(batch)), self.sizes)

    def mapped(self, step: Step) -> "StoredBatches":
        earlier = self.step
        return replace(self, step=lambda batch: step(earlier(batch)))

    def close(self) -> None:
        """Remove temporary data now, and not only when nothing refers to it any more."""
        self.store.close()


Batches = MemoryBatches | StoredBatches
