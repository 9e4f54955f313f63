"""The requested columns, surveyed once and ready to be gone through again, wherever they live."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cutline.inputs.batch import Batch
from cutline.inputs.profile import ColumnProfile, Locate, profile
from cutline.inputs.request import Request
from cutline.inputs.sources import Loaded

Out = TypeVar("Out")


class Scan(ABC):
    profile: ColumnProfile
    # Labels in files are trimmed and merged by rules that arrays and frames are not.
    from_file: bool
    locate: Locate
    paths: tuple[Path, ...]
    # All rows as one batch, if they are in memory.
    batch: Batch | None = None

    @abstractmethod
    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        """`count` each batch, and `add` the results up in any order. Both may be pickled and run elsewhere."""

    def close(self) -> None:  # noqa: B027  Rows in memory have nothing to let go of.
        """Remove temporary data now, and not only when nothing refers to it any more."""


class MemoryScan(Scan):
    batch: Batch

    def __init__(self, request: Request, loaded: Loaded) -> None:
        self.batch, self.from_file, self.locate, self.paths = (
            loaded.batch,
            loaded.from_file,
            loaded.locate,
            loaded.paths,
        )
        self.profile = profile(loaded.batch, request)

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        return count(self.batch)
