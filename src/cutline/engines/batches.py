"""The loaded columns, ready to be gone through again, wherever they live."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cutline.engines.store import Out, Store
from cutline.inputs.batch import Batch

Step = Callable[[Batch], Batch]


@dataclass(frozen=True)
class MemoryBatches:
    batch: Batch

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        return count(self.batch)

    def mapped(self, step: Step) -> "MemoryBatches":
        return MemoryBatches(step(self.batch))

    def close(self) -> None:
        """Rows in memory have nothing to let go of."""


@dataclass(frozen=True)
class StoredBatches:
    store: Store[Batch]
    # The rows of one sorted range.
    range_rows: int
    # What is done to each batch as it is read.
    step: Step

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        """`count` each batch, and `add` the results up in any order. Both may be pickled and run elsewhere."""
        step = self.step
        return self.store.fold(lambda batch: count(step(batch)), add)

    def mapped(self, step: Step) -> "StoredBatches":
        earlier = self.step
        return replace(self, step=lambda batch: step(earlier(batch)))

    def close(self) -> None:
        """Remove temporary data now, and not only when nothing refers to it any more."""
        self.store.close()


Batches = MemoryBatches | StoredBatches
