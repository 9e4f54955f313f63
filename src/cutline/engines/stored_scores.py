"""Sorted scores whose ranges are in a store."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from cutline.counts.class_scores import neighbours
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import Out, SortedScores
from cutline.engines.batch_stats import sum_of
from cutline.engines.ranges import PartitionStats, ScoreBlock
from cutline.engines.store import Store


class StoredScores(SortedScores):
    fits_in_memory = False

    def __init__(
        self, blocks: Store[ScoreBlock], code: int, parts: Mapping[int, PartitionStats], at_hand: bool
    ) -> None:
        """`parts` are those of the group `code`, by their blocks' keys. Kernels run here if they are `at_hand`."""
        self._blocks, self._code, self._keys, self._at_hand = blocks, code, list(parts), at_hand
        summaries = list(parts.values())
        positives, negatives = zip(*(summary.totals for summary in summaries), strict=True)
        self.totals = sum_of(positives), sum_of(negatives)
        self._around = list(zip(neighbours(positives), neighbours(negatives), strict=True))
        self.maxima = np.max([summary.maxima for summary in summaries], axis=0)
        self.lowest, self.highest = summaries[0].lowest, summaries[-1].highest
        self.edges = np.array([summary.lowest for summary in summaries])[1:]

    def map(self, kernel: Callable[[ScorePartition], Out], only: Collection[int] | None = None) -> list[Out]:
        code, wanted = self._code, range(len(self._keys)) if only is None else sorted(only)
        places = {self._keys[index]: (index, self._around[index]) for index in wanted}

        def work(key: int, block: ScoreBlock) -> Out:
            index, around = places[key]
            positives, negatives = (
                replace(side, below=below, above=above)
                for side, (below, above) in zip(block[code].sides, around, strict=True)
            )
            return kernel(ScorePartition(positives, negatives, index))

        if self._at_hand:
            return [work(key, self._blocks.fetch(key)) for key in places]
        return self._blocks.map(work, list(places))
