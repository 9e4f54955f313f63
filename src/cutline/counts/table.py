"""The four cells of a confusion matrix, with all that an interval needs to know about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cutline.basics.arrays import Array, Value, ratio, sums_by
from cutline.inputs.rows import Rows, Sums, where

TP, FP, FN, TN = range(4)
MAXIMA = ("weight", "loss", "gain")
UNIT_MAXIMA = np.array([[1.0, 1.0], [0.0, 0.0], [0.0, 0.0], [-1.0, -1.0]])
COST_SUMS = ("loss", "loss2", "gain", "gain2")
VALUE_SUMS = ("value", "value2", "value3")
# The sums that a metric's value is made of.
MEASURES = ("weight", "loss", "gain", "value")
# The power of the weight in each sum.
_POWERS = dict.fromkeys((*MEASURES, "guess"), 1) | {"square": 2, "loss2": 2, "gain2": 2, "value2": 2, "value3": 3}


@dataclass(frozen=True)
class CountTable:
    """Each of `sums` has the cells tp, fp, fn, tn on its first axis. Later axes are thresholds, groups or draws.

    The sums are those of `Rows`, with the costs of the decision that each cell stands for: `loss` and `gain`.
    """

    sums: Sums
    # For each class, on the second axis: the largest of each of MAXIMA that one case has, and where it is known, of
    # the weight's negative. A fifth row says how many of the lightest cases an unseen one may weigh in any cell.
    maxima: Array
    # The same cells for each cluster, on a second axis.
    clusters: "CountTable | None" = None
    # The stratum of each of those; or without clusters, the same cells for each stratum.
    cluster_strata: Array | None = None
    strata: "CountTable | None" = None

    @classmethod
    def of_cases(cls, cells: ArrayLike) -> "CountTable":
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
        return np.zeros_like(self.sums["cases"]) if name in COST_SUMS + VALUE_SUMS else self.sums["cases"]

    def by_class(self, name: str) -> Array:
        cells = self[name]
        return cells[:2] + cells[2:]

    def maximum(self, name: str) -> Array:
        """Shaped to combine with `by_class`."""
        maximum = self.maxima[MAXIMA.index(name)]
        return maximum.reshape(maximum.shape + (1,) * (self["cases"].ndim - maximum.ndim))

    def weight_range(self, axes: int) -> tuple[Array, Array]:
        """Each class's least and greatest weight, as arrays of that many axes."""
        maxima = self.maxima.reshape(self.maxima.shape + (1,) * (axes + 1 - self.maxima.ndim))
        return np.minimum(maxima[0], -maxima[3:4].max(axis=0, initial=-np.inf)), maxima[0]

    def with_strays(self, strays: Array) -> "CountTable":
        return replace(self, maxima=np.vstack([self.maxima[:4], strays]))

    @property
    def stray_weights(self) -> Array:
        """Shaped to combine with `by_class`."""
        lightest = self.weight_range(self["cases"].ndim)[0]
        return lightest * self.maxima[4:].max(axis=0, initial=0).reshape(lightest.shape)

    @property
    def weighted(self) -> bool:
        return "weight" in self.sums

    def known(self, name: str) -> Array:
        """The "cases" or the "weight" of the rows whose class is no guess."""
        return self[name] - self.sums.get("guessed" if name == "cases" else "guess", 0.0)

    @property
    def has_guesses(self) -> bool:
        return "guess" in self.sums and bool(self.sums["guess"].any())

    @property
    def equally_weighted(self) -> bool:
        """Whether all cases weigh the same, so that a share of any of them is binomial."""
        if not self.weighted:
            return True
        mass = self["weight"].sum(axis=0)
        worth = mass * ratio(mass, self["square"].sum(axis=0), 0)
        return bool(np.all(worth >= self["cases"].sum(axis=0) * (1 - 1e-12)))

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

    def take(self, which: Value) -> "CountTable":
        """Along the last axis."""
        taken = self.each(lambda cells: cells[..., which])
        return replace(taken, maxima=self.maxima[..., which]) if self.maxima.ndim > 2 else taken

    def flipped(self) -> "CountTable":
        """With the other class as the positive one."""
        return self._throughout(lambda table: table.each(lambda cells: cells[::-1]).sums, self.maxima[:, ::-1])

    def unweighted(self) -> "CountTable":
        """With each case counting once."""
        return self._throughout(lambda table: {"cases": table["cases"]}, UNIT_MAXIMA)

    def reweighted(self, by_class: Array) -> "CountTable":
        """With each class's weights multiplied."""

        def scaled(table: CountTable) -> Sums:
            cells = np.tile(by_class, 2).reshape(4, *[1] * (table["cases"].ndim - 1))
            return {name: table[name] * cells ** _POWERS.get(name, 0) for name in {*table.sums, "weight", "square"}}

        maxima = self.maxima.copy()
        maxima[::3] *= by_class.reshape(2, *[1] * (maxima.ndim - 2))
        return self._throughout(scaled, maxima)

    def _throughout(self, change: Callable[["CountTable"], Sums], maxima: Array) -> "CountTable":
        clusters, strata = (parts and CountTable(change(parts), maxima) for parts in (self.clusters, self.strata))
        return CountTable(change(self), maxima, clusters, self.cluster_strata, strata)


def trivial_rules(totals: Sequence[Sums], maxima: Array) -> tuple[CountTable, CountTable]:
    """Flagging nothing and flagging everything, from each class's sums over all its rows."""
    none = [{"cases": 0.0}] * 2
    return CountTable.of_decisions(none, totals, maxima), CountTable.of_decisions(totals, none, maxima)


def side_by_side(tables: Sequence[CountTable]) -> CountTable:
    """Single tables, such as those of groups, along a new last axis."""
    names = dict.fromkeys(name for table in tables for name in table.sums)
    sums = {name: np.stack([table[name] for table in tables], axis=-1) for name in names}
    return CountTable(sums, np.stack([table.maxima for table in tables], axis=-1))


def end_to_end(tables: Sequence[CountTable]) -> CountTable:
    """Tables of the same rows at different thresholds, joined along the last axis."""
    names = dict.fromkeys(name for table in tables for name in table.sums)
    return CountTable({name: np.concatenate([t[name] for t in tables], axis=-1) for name in names}, tables[0].maxima)


def added(tables: Sequence[CountTable]) -> CountTable:
    """The table of all the rows of separate tables."""
    together = side_by_side(tables)
    return replace(together.each(lambda cells: cells.sum(axis=-1)), maxima=together.maxima.max(axis=-1))


def class_maxima(sums: Sums) -> list[float]:
    """One class's column of `CountTable.maxima`, from rows that have not been pooled."""
    maxima = UNIT_MAXIMA[:, 0].tolist()
    if "weight" in sums:
        weights = sums["weight"] / sums["cases"] if "cases" in sums else sums["weight"]
        maxima[0], maxima[3] = float(weights.max(initial=0)), -float(weights.min(initial=np.inf))
    mass = sums.get("weight", sums.get("cases"))
    for name, terms in sums.items():
        if (kind := name.rpartition("_")[2]) in COST_SUMS and kind in MAXIMA:
            amounts = terms if mass is None else terms / mass
            maxima[MAXIMA.index(kind)] = max(maxima[MAXIMA.index(kind)], float(amounts.max(initial=0)))
    return maxima


def row_maxima(rows: Rows) -> Array:
    masks = (rows.positive, ~rows.positive)
    needed = {name: terms for name, terms in rows.sums.items() if name.rpartition("_")[2] in (*MAXIMA, "cases")}
    maxima = np.array([class_maxima({name: where(mask, own) for name, own in needed.items()}) for mask in masks]).T
    if rows.stratum is not None and np.isin(rows.stratum[masks[0]], rows.stratum[masks[1]]).any():
        # Strata that hold both classes show that the weights do not follow the class.
        maxima[3] = maxima[3].max()
    return maxima


def count_rows(rows: Rows, flagged: Array) -> CountTable:
    """The table of one decision for each row."""
    if not rows.sums and rows.cluster is None and rows.stratum is None:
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
    if (units := rows.stratum if rows.cluster is None else rows.cluster) is None:
        return whole
    unit, count = cluster_codes(units)
    parts = summed(cell.astype(np.intp) * count + unit, (4, count))
    if rows.cluster is None:
        return replace(whole, strata=parts)
    return replace(whole, clusters=parts, cluster_strata=strata_of_clusters(unit, count, rows.stratum))


def strata_of_clusters(cluster: Array, clusters: int, stratum: Array | None) -> Array:
    """Where a cluster reaches across strata, all are put in one, which errs towards a wider interval."""
    homes = np.zeros(clusters, np.intp)
    if stratum is None:
        return homes
    homes[cluster] = stratum
    return cluster_codes(homes)[0] if (homes[cluster] == stratum).all() else np.zeros_like(homes)


def cluster_codes(cluster: Array) -> tuple[Array, int]:
    """Numbered without gaps, as a group or a class holds only some of the clusters."""
    if cluster.max(initial=0) > 4 * len(cluster):
        present, codes = np.unique(cluster, return_inverse=True)
        return codes, len(present)
    ranks = np.cumsum(np.bincount(cluster, minlength=1) > 0)
    return ranks[cluster] - 1, int(ranks[-1])
