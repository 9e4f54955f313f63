"""The cells of a matrix of many classes that hold any rows, and each class against the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array, ratio, steady, sums_by
from cutline.basics.threads import in_chunks
from cutline.counts.table import UNIT_MAXIMA, CountTable
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key
from cutline.inputs.rows import Rows, Sums

PREDICTED, GROUP = Key("prediction"), Key("group")
_DENSE = 2**22


@dataclass(frozen=True)
class ContingencyTable:
    """Rows that agree in all `keys` are one entry. A class is its place among the labels, and "no class" is one past.

    Once pooled, the entries are in ascending order of their keys, whatever the order of the rows was.
    """

    keys: dict[Key, Array]
    # As in `Rows`.
    sums: Sums
    # The weight of each entry's heaviest case, if there are weights.
    heaviest: Array | None = None

    def __len__(self) -> int:
        return len(next(iter(self.keys.values())))

    def __getitem__(self, name: str) -> Array:
        return self.sums[name if name in self.sums else "cases"]

    @property
    def weighted(self) -> bool:
        return "weight" in self.sums

    @property
    def equally_weighted(self) -> bool:
        return self.heaviest is None or bool((self["weight"] >= self["cases"] * self.maxima[0, 0] * (1 - 1e-12)).all())

    def take(self, which: Array | slice) -> "ContingencyTable":
        keys = {key: values[which] for key, values in self.keys.items()}
        sums = {name: terms[which] for name, terms in self.sums.items()}
        return ContingencyTable(keys, sums, None if self.heaviest is None else self.heaviest[which])

    def pooled(self, keys: Mapping[Key, Array] | None = None) -> "ContingencyTable":
        """By its own keys, or by others that have a value for each entry."""
        keys = self.keys if keys is None else keys
        code, size = _combined(list(keys.values()))
        sums = {name: sums_by(code, size, terms) for name, terms in ({"cases": None} | self.sums).items()}
        example, heaviest = np.zeros(size, np.intp), None
        example[code] = np.arange(len(code))
        if self.heaviest is not None:
            np.maximum.at(heaviest := np.zeros(size), code, self.heaviest)
        occurs = np.flatnonzero(sums["cases"])
        return ContingencyTable(
            {key: values[example[occurs]].astype(np.int64) for key, values in keys.items()},
            {name: terms[occurs] for name, terms in sums.items()},
            None if heaviest is None else heaviest[occurs],
        )

    def only(self, *keys: Key) -> "ContingencyTable":
        """Pooled by those of `keys` that it has."""
        return self.pooled({key: self.keys[key] for key in keys if key in self.keys})

    def by_class(self, name: str, classes: int, key: Key = TRUTH) -> Array:
        return sums_by(self.keys[key], classes + 1, self[name])[:classes]

    def class_maxima(self, classes: int) -> Array:
        """The weight of each class's heaviest case."""
        maxima = np.zeros(classes)
        np.maximum.at(maxima, self.keys[TRUTH], 1.0 if self.heaviest is None else self.heaviest)
        return maxima

    def restated(self, priors: Array | None) -> "ContingencyTable":
        """Weighted so that each class has the share that `priors` gives it."""
        if priors is None:
            return self
        mass = self.by_class("weight", len(priors))
        return self.reweighted(ratio(priors * mass.sum(), mass, 0))

    def reweighted(self, factors: Array) -> "ContingencyTable":
        """With the weights of each true class multiplied by its factor."""
        factor = factors[self.keys[TRUTH]]
        sums = {"cases": self["cases"], "weight": self["weight"] * factor, "square": self["square"] * factor**2}
        return ContingencyTable(self.keys, sums, factor if self.heaviest is None else self.heaviest * factor)

    def as_rows(self, positive: Array | None = None) -> Rows:
        """For the methods of two classes. Without `positive`, all rows are of one."""
        positive = np.ones(len(self), bool) if positive is None else positive
        return Rows(positive, {}, self.sums, cluster=self.keys.get(CLUSTER), stratum=self.keys.get(STRATUM))

    @property
    def maxima(self) -> Array:
        """As in `CountTable`, for `as_rows`."""
        return UNIT_MAXIMA if self.heaviest is None else UNIT_MAXIMA * self.heaviest.max(initial=0)


def _combined(columns: list[Array]) -> tuple[Array, int]:
    """One code for each combination, in ascending order, and a bound on the codes that is not far too large."""

    def without_gaps(codes: Array) -> tuple[Array, int]:
        present, dense = np.unique(codes, return_inverse=True)
        return dense, len(present)

    code, size = np.zeros(len(columns[0]), np.int64), 1
    for values in columns:
        span = int(values.max(initial=0)) + 1
        if size * span >= 2**62:
            (code, size), (values, span) = without_gaps(code), without_gaps(values)
        code, size = code * span + values, size * span
    return without_gaps(code) if size > 4 * len(code) + 4096 else (code, size)


def count_cells(rows: ContingencyTable, spans: list[int]) -> ContingencyTable:
    """`rows.pooled()`, several times faster where rows only count. Each key's values are below its span."""
    size = math.prod(spans)
    if rows.sums or size > min(_DENSE, len(rows)):
        return rows.pooled()
    first, *others = rows.keys.values()

    def count(part: slice) -> Array:
        code = first[part].astype(np.intp)
        for values, span in zip(others, spans[1:], strict=True):
            code *= span
            code += values[part]
        return np.bincount(code, minlength=size)

    cases = np.sum(in_chunks(count, len(rows), max(2**16, 8 * size)), axis=0)
    occurs = np.flatnonzero(cases)
    keys = dict(zip(rows.keys, np.unravel_index(occurs, spans), strict=True))
    return ContingencyTable(keys, {"cases": cases[occurs].astype(float)})


def joined(first: ContingencyTable, second: ContingencyTable) -> ContingencyTable:
    """The cells of the rows of both."""
    keys = {key: np.concatenate([values, second.keys[key]]) for key, values in first.keys.items()}
    sums = {name: np.concatenate([terms, second.sums[name]]) for name, terms in first.sums.items()}
    heaviest = [cells.heaviest for cells in (first, second) if cells.heaviest is not None]
    return ContingencyTable(keys, sums, np.concatenate(heaviest) if heaviest else None).pooled()


def class_counts(truth: Array, predicted: Array, terms: Array, classes: int) -> Array:
    """The sums of `terms` in the cells tp, fp, fn and tn, for each class against the rest."""
    right = truth == predicted
    tp, fp, fn = (
        sums_by(codes[mask], classes + 1, terms[mask])[:classes]
        for codes, mask in ((truth, right), (predicted, ~right), (truth, ~right))
    )
    total = (tp + fn).sum()
    tn = total - tp - fp - fn
    # Subtracting would lose small counts beside huge ones. At most two classes are in most of the cases.
    for place in np.flatnonzero(tn < total / 4):
        tn[place] = steady(np.sum, terms[(truth != place) & (predicted != place)])
    return np.array([tp, fp, fn, tn])


def one_vs_rest(cells: ContingencyTable, classes: int) -> CountTable:
    """Each class against the rest, along the last axis."""
    truth, predicted = cells.keys[TRUTH], cells.keys[PREDICTED]
    sums = {name: class_counts(truth, predicted, terms, classes) for name, terms in cells.sums.items()}
    maxima = np.repeat(UNIT_MAXIMA[..., None], classes, axis=-1)
    if cells.weighted:
        lightest = np.full(classes, np.inf)
        np.minimum.at(lightest, truth, cells["weight"] / cells["cases"])
        maxima[0], maxima[3] = _own_and_others(cells.class_maxima(classes), 0), _own_and_others(-lightest, -np.inf)
    return CountTable(sums, maxima)


def _own_and_others(values: Array, least: float) -> Array:
    """Each value, over the greatest of the others."""
    second, first = np.sort(np.append(values, least))[-2:]
    return np.array([values, np.where(values == first, second, first)])
