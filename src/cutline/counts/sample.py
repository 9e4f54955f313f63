"""The rows of an evaluation, wherever they live, reduced to counts on request."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cutline.basics.arrays import Array, sums_by
from cutline.counts.in_memory import MemoryScores
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.sorting import run_starts, sorting_order
from cutline.counts.table import CountTable, count_rows
from cutline.inputs.groups import check_groups
from cutline.inputs.rows import Rows, Sums


class Sample(ABC):
    # The rows themselves, if they are in memory. Only clusters and exact paired variances need them.
    rows: Rows | None = None

    @abstractmethod
    def ranking(self, model: str) -> SortedScores:
        """The model's sorted scores."""

    @abstractmethod
    def table(self, model: str) -> CountTable:
        """The matrix of a model that is given by predicted labels."""

    @abstractmethod
    def totals(self) -> tuple[Sums, Sums]:
        """The sums over all positives, and over all negatives."""

    @abstractmethod
    def joint(self, cuts: dict[str, Array]) -> Rows:
        """The rows pooled by class and by their block under each model: see `pooled_by_block`."""

    @abstractmethod
    def groups(self) -> dict[int, "Sample"]:
        """A sample for each group code that occurs, in ascending order."""


class MemorySample(Sample):
    rows: Rows

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def ranking(self, model: str) -> SortedScores:
        return MemoryScores.of(self.rows, model)

    def table(self, model: str) -> CountTable:
        return count_rows(self.rows, self.rows.scores[model])

    def totals(self) -> tuple[Sums, Sums]:
        return class_totals(self.rows)

    def joint(self, cuts: dict[str, Array]) -> Rows:
        return pooled_by_block(self.rows, cuts)

    def groups(self) -> dict[int, Sample]:
        return {code: MemorySample(rows) for code, rows in split_groups(self.rows).items()}


def class_totals(rows: Rows) -> tuple[Sums, Sums]:
    negative = (~rows.positive).astype(np.intp)
    sums = {name: sums_by(negative, 2, terms) for name, terms in ({"cases": None} | rows.sums).items()}
    return {name: both[0] for name, both in sums.items()}, {name: both[1] for name, both in sums.items()}


def split_groups(rows: Rows) -> dict[int, Rows]:
    assert rows.group is not None
    order, members = group_members(rows.group)
    ordered = replace(rows, group=None).take(order)
    return {code: ordered.take(own) for code, own in members.items()}


def group_members(groups: Array) -> tuple[Array, dict[int, slice]]:
    """An order of the rows, and where each group's lie in it."""
    order, codes = sorting_order(groups)
    starts = run_starts(codes)
    bounds = [*(range(len(codes)) if starts is None else starts.tolist()), len(codes)]
    check_groups(len(bounds) - 1)
    return order, {int(codes[start]): slice(start, stop) for start, stop in pairwise(bounds)}


def pooled_by_block(rows: Rows, cuts: dict[str, Array]) -> Rows:
    """Each score is lowered to the nearest of its model's ascending `cuts`, and rows then equal become one.

    The first cut is the model's lowest score. Pooling the pooled rows of several batches gives the same result.
    """
    code, size = rows.positive.astype(np.int64), 2
    for model, edges in cuts.items():
        code += size * (edges.searchsorted(rows.scores[model], "right") - 1)
        size *= len(edges)
    if size > 4 * len(rows):
        present, code = np.unique(code, return_inverse=True)
    else:
        present = np.arange(size)
    sums = {name: sums_by(code, len(present), terms) for name, terms in ({"cases": None} | rows.sums).items()}
    occurs = sums["cases"] > 0
    rest, positive = np.divmod(present[occurs], 2)
    scores = {}
    for model, edges in cuts.items():
        rest, block = np.divmod(rest, len(edges))
        scores[model] = edges[block]
    return Rows(positive.astype(bool), scores, {name: terms[occurs] for name, terms in sums.items()})
