"""The four cells of a confusion matrix, with all that an interval needs to know about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.basics.arrays import Array, Value, ratio, sums_by
from cutline.inputs.rows import Rows, Sums, where

TP, FP, FN, TN = range(4)
MAXIMA = ("weight", "loss", "gain")
UNIT_MAXIMA = np.array([[1.0, 1.0], [0.0, 0.0], [0.0, 0.0]])
COST_SUMS = ("loss", "loss2", "gain", "gain2")


@dataclass(frozen=True)
class CountTable:
    """Each of `sums` has the cells tp, fp, fn, tn on its first axis. Later axes are thresholds, groups or draws.

    The sums are those of `Rows`, with the costs of the decision that each cell stands for: `loss` and `gain`.
    """

    sums: Sums
    # For each of PEAKS, the most that one case of each class adds to it.
    maxima: Array
    # The same cells for each cluster, on a second axis.
    clusters: "CountTable | None" = None

    @classmethod
    def of_cases(cls, cells: Any) -> "CountTable":
        return cls({"cases": np.asarray(cells, float)}, UNIT_MAXIMA)

    @classmethod
    def of_decisions(cls, flagged: Sequence[Sums], passed: Sequence[Sums], maxima: Array) -> "CountTable":
        """From each class's sums over its flagged rows, and over the others."""
        cells = [("flagged_", sums) for sums in flagged] + [("passed_", sums) for sums in passed]
        zero = np.zeros_like(flagged[0]["cases"], float)
        names = dict.fromkeys(name.rpartition("_")[2] for _, sums in cells for name in sums)
        stacked = {
            name: np.array(
                [sums.get(prefix + name if name in COST_SUMS else name, zero) for prefix, sums in cells], float
            )
            for name in names
        }
        return cls(stacked, maxima)

    def __getitem__(self, name: str) -> Array:
        if name in self.sums:
            return self.sums[name]
        return np.zeros_like(self.sums["cases"]) if name in COST_SUMS else self.sums["cases"]

    def by_class(self, name: str) -> Array:
        cells = self[name]
        return cells[:2] + cells[2:]

    def maximum(self, name: str) -> Array:
        """Shaped to combine with `by_class`."""
        maximum = self.maxima[MAXIMA.index(name)]
        return maximum.reshape(maximum.shape + (1,) * (self["cases"].ndim - maximum.ndim))

    @property
    def weighted(self) -> bool:
        return "weight" in self.sums

    @property
    def equally_weighted(self) -> bool:
        """Whether all cases weigh the same, so that a share of any of them is binomial."""
        if not self.weighted:
            return True
        full = self.maximum("weight").max(axis=0) * self["cases"].sum(axis=0)
        return bool(np.all(self["weight"].sum(axis=0) >= full * (1 - 1e-12)))

    @property
    def kish_sizes(self) -> Array:
        """How many equally weighted cases each class is worth."""
        mass = self.by_class("weight")
        return mass * ratio(mass, self.by_class("square"), 0) if self.weighted else mass

    @property
    def flagged_cases(self) -> Value:
        return self["cases"][TP] + self["cases"][FP]

    def each(self, change: Callable[[Array], Array]) -> "CountTable":
        return CountTable({name: change(cells) for name, cells in self.sums.items()}, self.maxima)

    def take(self, which: Any) -> "CountTable":
        """Along the last axis."""
        taken = self.each(lambda cells: cells[..., which])
        return replace(taken, maxima=self.maxima[..., which]) if self.maxima.ndim > 2 else taken

    def flipped(self) -> "CountTable":
        """With the other class as the positive one."""
        sums = {name: cells[::-1] for name, cells in self.sums.items()}
        return CountTable(sums, self.maxima[:, ::-1], self.clusters.flipped() if self.clusters else None)


def trivial_rules(totals: Sequence[Sums], maxima: Array) -> tuple[CountTable, CountTable]:
    """Flagging nothing and flagging everything, from each class's sums over all its rows."""
    none = [{"cases": 0.0}] * 2
    return CountTable.of_decisions(none, totals, maxima), CountTable.of_decisions(totals, none, maxima)


def side_by_side(tables: Sequence[CountTable]) -> CountTable:
    """Single tallies, such as those of groups, along a new last axis."""
    names = dict.fromkeys(name for table in tables for name in table.sums)
    sums = {name: np.stack([table[name] for table in tables], axis=-1) for name in names}
    return CountTable(sums, np.stack([table.maxima for table in tables], axis=-1))


def end_to_end(tables: Sequence[CountTable]) -> CountTable:
    """Tallies of the same rows at different thresholds, joined along the last axis."""
    names = dict.fromkeys(name for table in tables for name in table.sums)
    return CountTable({name: np.concatenate([t[name] for t in tables], axis=-1) for name in names}, tables[0].maxima)


def added(tables: Sequence[CountTable]) -> CountTable:
    """The tally of all the rows of separate tallies."""
    together = side_by_side(tables)
    return replace(together.each(lambda cells: cells.sum(axis=-1)), maxima=together.maxima.max(axis=-1))


def class_maxima(sums: Sums) -> list[float]:
    """One class's column of `CountTable.peaks`, from rows that have not been pooled."""
    maxima = [0.0 if "weight" in sums else 1.0, 0.0, 0.0]
    for name, terms in sums.items():
        if (kind := name.rpartition("_")[2]) in MAXIMA:
            each = terms / sums["cases"] if "cases" in sums else terms
            maxima[MAXIMA.index(kind)] = max(maxima[MAXIMA.index(kind)], float(each.max(initial=0)))
    return maxima


def row_maxima(rows: Rows) -> Array:
    masks = (rows.positive, ~rows.positive)
    needed = {name: terms for name, terms in rows.sums.items() if name.rpartition("_")[2] in (*MAXIMA, "cases")}
    return np.array([class_maxima({name: where(mask, terms) for name, terms in needed.items()}) for mask in masks]).T


def count_rows(rows: Rows, flagged: Array) -> CountTable:
    """The tally of one decision for each row."""
    if not rows.sums and rows.cluster is None:
        tp, positives, flags = (np.count_nonzero(mask) for mask in (rows.positive & flagged, rows.positive, flagged))
        return CountTable.of_cases([tp, flags - tp, positives - tp, len(rows) - positives - flags + tp])
    cell = np.uint8(TN) - flagged.view(np.uint8) * np.uint8(2) - rows.positive.view(np.uint8)
    maxima = row_maxima(rows)

    def summed(codes: Array, shape: tuple[int, ...]) -> CountTable:
        size = int(np.prod(shape))
        sums = {
            name: sums_by(codes, size, terms).reshape(shape) for name, terms in ({"cases": None} | rows.sums).items()
        }
        cells = [{name: values[index] for name, values in sums.items()} for index in range(4)]
        return CountTable.of_decisions(cells[:2], cells[2:], maxima)

    whole = summed(cell, (4,))
    if rows.cluster is None:
        return whole
    cluster, clusters = cluster_codes(rows.cluster)
    return replace(whole, clusters=summed(cell.astype(np.intp) * clusters + cluster, (4, clusters)))


def cluster_codes(cluster: Array) -> tuple[Array, int]:
    """Numbered without gaps, as a group or a class holds only some of the clusters."""
    if cluster.max(initial=0) > 4 * len(cluster):
        present, codes = np.unique(cluster, return_inverse=True)
        return codes, len(present)
    ranks = np.cumsum(np.bincount(cluster, minlength=1) > 0)
    return ranks[cluster] - 1, int(ranks[-1])
