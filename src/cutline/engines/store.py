"""Numbered items that together exceed memory. This is all that differs between one machine and a cluster."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Generic, NoReturn, TypeAlias, TypeVar

from cutline.engines import sizes

Item = TypeVar("Item")
Piece = TypeVar("Piece")
New = TypeVar("New")
Note = TypeVar("Note")
Out = TypeVar("Out")

# Takes the small note that was made along with each item of a new store, in the order of their keys.
Noting: TypeAlias = Callable[[int, Note], None]


class Store(ABC, Generic[Item]):
    """Every function that is passed in may be pickled and run elsewhere. The items go when the store does."""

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
