"""Rows with a column of scores for each class or label, wherever they live."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add
from typing import TypeVar

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.counts.contingency import GROUP, ContingencyTable
from cutline.counts.sample import MemorySample, Sample, group_members
from cutline.inputs.request import TRUTH
from cutline.inputs.rows import Rows

Out = TypeVar("Out")
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class ColumnRows:
    """Some rows, in memory. Each matrix has a row for each class or label, and `cells` has an entry for each case."""

    cells: ContingencyTable
    scores: dict[str, Array]
    # Which labels each case has. Of many classes it has one, whose place is its truth among the `cells`.
    indicators: Array | None = None
    _ranks: dict[str, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, which: Array) -> "ColumnRows":
        scores = {name: own[:, which] for name, own in self.scores.items()}
        return ColumnRows(
            self.cells.take(which), scores, None if self.indicators is None else self.indicators[:, which]
        )

    def positive(self, place: int) -> Array:
        return self.cells.keys[TRUTH] == place if self.indicators is None else self.indicators[place]

    def of_truth(self, model: str) -> Array:
        """The score of each case's own class."""
        return self.scores[model][self.cells.keys[TRUTH], np.arange(len(self))]

    def ranks_of_truth(self, model: str) -> Array:
        """How many classes rank before the true one. Of equal scores the later class does, as in scikit-learn."""
        if model not in self._ranks:
            before, own, truth = np.zeros(len(self), np.int32), self.of_truth(model), self.cells.keys[TRUTH]
            for place, scores in enumerate(self.scores[model]):
                before += (scores > own) | ((scores == own) & (truth < place))
            self._ranks[model] = before
        return self._ranks[model]

    @lazy
    def _design(self) -> Rows:
        rows = self.cells.as_rows()
        plain = rows.sums.keys() == {"cases"} and rows.sums["cases"].max(initial=0) <= 1
        return replace(rows, sums={}) if plain else rows

    def column(self, place: int) -> Rows:
        """One class or label against the rest."""
        scores = {name: own[place] for name, own in self.scores.items()}
        return replace(self._design, positive=self.positive(place), scores=scores)

    def stacked(self, grouped: bool = False) -> Rows:
        """All columns end to end, each as a group if so asked. Clusters and strata are left behind."""
        count = len(next(iter(self.scores.values())))
        return Rows(
            np.concatenate([self.positive(place) for place in range(count)]),
            {name: own.ravel() for name, own in self.scores.items()},
            {name: np.tile(terms, count) for name, terms in self.cells.sums.items() if self._design.sums},
            group=np.arange(count, dtype=np.int16).repeat(len(self)) if grouped else None,
        )


# A number for each row. It may be pickled and run elsewhere, so it holds small values only.
RowValues = Callable[[ColumnRows], Array]


class ColumnSample(ABC):
    # The rows' sums by their truth, group, cluster and stratum, and by each model's likeliest class if it has one.
    cells: ContingencyTable

    @abstractmethod
    def fold(self, count: Callable[[ColumnRows], Out], add: Callable[[Out, Out], Out]) -> Out:
        """`count` pieces of the rows, and `add` the results up in any order."""

    @abstractmethod
    def column(self, place: int) -> Sample:
        """One class or label against the rest."""

    @abstractmethod
    def of_two_classes(self, rows_of: Callable[[ColumnRows], Rows]) -> Sample:
        """The sample that `rows_of` makes of it."""

    @abstractmethod
    def mapped(self, change: Callable[[ColumnRows], ColumnRows]) -> "ColumnSample":
        """With other weights or decisions."""

    @abstractmethod
    def evaluated(self, values: RowValues) -> tuple[ContingencyTable, Array]:
        """The rows and their values. Beyond memory, rows with one truth and nearly one value share an entry."""

    @abstractmethod
    def groups(self) -> dict[int, "ColumnSample"]:
        """A sample for each group code that occurs, in ascending order."""

    def reweighted(self, factors: Array) -> "ColumnSample":
        """With the weights of each true class multiplied by its factor."""
        return self.mapped(partial(_reweighted, factors))

    @lazy
    def companions(self) -> Array:
        """For each label, the share of its rows that has each other one too."""
        both = self.fold(_shared_rows, add)
        return np.maximum(both / np.maximum(both.diagonal(), 1)[:, None], np.eye(len(both)))


def _reweighted(factors: Array, rows: ColumnRows) -> ColumnRows:
    return replace(rows, cells=rows.cells.reweighted(factors))


def _shared_rows(rows: ColumnRows) -> Array:
    assert rows.indicators is not None
    count = len(rows.indicators)
    both, step = np.zeros((count, count)), _CELLS_AT_ONCE // count
    for start in range(0, len(rows), step):
        piece = rows.indicators[:, start : start + step].astype(np.float32)
        both += piece @ piece.T
    return both


class MemoryColumns(ColumnSample):
    def __init__(self, rows: ColumnRows) -> None:
        self.rows, self.cells = rows, rows.cells

    def fold(self, count: Callable[[ColumnRows], Out], add: Callable[[Out, Out], Out]) -> Out:
        return count(self.rows)

    def column(self, place: int) -> Sample:
        return MemorySample(self.rows.column(place))

    def of_two_classes(self, rows_of: Callable[[ColumnRows], Rows]) -> Sample:
        return MemorySample(rows_of(self.rows))

    def mapped(self, change: Callable[[ColumnRows], ColumnRows]) -> ColumnSample:
        return MemoryColumns(change(self.rows))

    def evaluated(self, values: RowValues) -> tuple[ContingencyTable, Array]:
        return self.cells, values(self.rows)

    def groups(self) -> dict[int, ColumnSample]:
        order, members = group_members(self.cells.keys[GROUP])
        return {code: MemoryColumns(self.rows.take(np.sort(order[own]))) for code, own in members.items()}


def combined(first: RowValues, second: RowValues, factor: float) -> RowValues:
    """The first, plus `factor` times the second."""
    return partial(_combined, first, second, factor)


def _combined(first: RowValues, second: RowValues, factor: float, rows: ColumnRows) -> Array:
    return first(rows) + factor * second(rows)
