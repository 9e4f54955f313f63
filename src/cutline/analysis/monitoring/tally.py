"""A log's sums for each period, group, action and class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, sums_by
from cutline.basics.threads import in_chunks
from cutline.counts.table import UNIT_MAXIMA, row_maxima
from cutline.engines.log import Entries, Log
from cutline.inputs.rows import Rows, Sums
from cutline.policies.deciding import Decider

PASS, REVIEW, FLAG = range(3)
POSITIVE, NEGATIVE, UNLABELLED = range(3)


@dataclass(frozen=True)
class Actions:
    """A policy's action for each of a log's rows."""

    decider: Decider
    # The place among the policy's rules of each of the log's groups.
    rules: Array

    @classmethod
    def on(cls, log: Log, decider: Decider) -> Self:
        spec = decider.spec
        return cls(decider, np.array([spec.place_of(group) if spec.groups else 0 for group in log.groups]))

    def by_rule(self, by_group: Array) -> Array:
        """Sums with groups on their second axis, added up for each rule."""
        sums = np.zeros((len(self.decider.spec.rules), len(by_group), *by_group.shape[2:]))
        np.add.at(sums, self.rules, by_group.swapaxes(0, 1))
        return sums.swapaxes(0, 1)

    def rule_of(self, entries: Entries) -> Array | int:
        return self.rules[entries.group] if self.decider.spec.groups else 0

    def of(self, entries: Entries) -> Array:
        return self.decider.cuts_reached(entries.scores, self.rule_of(entries))


def by_cell(cell: Array, inner: Array, shape: tuple[int, ...], terms: Sums) -> Sums:
    """Sums with the axes of `shape`: periods, groups, and those that the `inner` codes run over."""
    size, span = int(np.prod(shape)), int(np.prod(shape[2:]))
    codes = np.empty(len(cell), np.int32)
    in_chunks(lambda part: np.add(cell[part] * span, inner[part], out=codes[part]), len(cell))
    return {name: sums_by(codes, size, own).reshape(shape) for name, own in terms.items()}


def joined(first: Sums, second: Sums) -> Sums:
    """A batch leaves out the sums of costs that it has none of."""
    return {name: first.get(name, 0) + second.get(name, 0) for name in first | second}


@dataclass(frozen=True)
class Tally:
    # Each has the axes period, group, action and class.
    sums: Sums
    # As in `CountTable`, over all rows.
    maxima: Array

    @classmethod
    def of(cls, rows: Rows, action: Array, unlabelled: Array | None, shape: tuple[int, int]) -> Self:
        assert rows.group is not None
        inner = action * np.uint8(3) + (~rows.positive).view(np.uint8)
        if unlabelled is not None:
            inner += unlabelled.view(np.uint8)
        sums = by_cell(rows.group, inner, (*shape, 3, 3), {"cases": None} | rows.sums)
        return cls(sums, row_maxima(rows) if rows.sums else UNIT_MAXIMA)

    def __add__(self, other: Self) -> Self:
        return type(self)(joined(self.sums, other.sums), np.maximum(self.maxima, other.maxima))

    def __getitem__(self, name: str) -> Array:
        return self.sums[name if name in self.sums else "cases"]

    def without_classes(self) -> Self:
        """With every row a negative, for the rates that need no label."""
        sums = {name: np.zeros_like(own) for name, own in self.sums.items()}
        for name, own in self.sums.items():
            sums[name][..., NEGATIVE] = own.sum(axis=-1)
        return type(self)(sums, self.maxima.max(axis=1, keepdims=True).repeat(2, axis=1))
