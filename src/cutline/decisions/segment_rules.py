"""The conditions that a segment is made of: a range of a number, a category, or a missing value."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.basics.wording import printable
from cutline.inputs.features import CategoricalFeature, Feature, RangedFeature

# Pairs of features are first tried with about this many ranges of each number.
_COARSE = 7
# Neighbouring edges give nearly the same segment, so more than this many are no more chances to be lucky.
_DISTINCT_EDGES = 20


@dataclass(frozen=True)
class Clause:
    """The rows whose code lies from `start` to under `stop`; or, if `negated`, those with any other value."""

    feature: Feature
    start: int
    stop: int
    negated: bool = False

    @lazy
    def members(self) -> Array:
        """For each of the feature's codes, whether it belongs."""
        codes = np.arange(self.feature.size)
        inside = (self.start <= codes) & (codes < self.stop)
        return ~inside & (codes < codes[-1]) if self.negated else inside

    def touches(self, other: "Clause") -> bool:
        """Whether they share a value, or are neighbouring ranges."""
        ranged = isinstance(self.feature, RangedFeature) and max(self.stop, other.stop) < self.feature.size
        beside = ranged and (self.stop == other.start or self.start == other.stop)
        return self.feature is other.feature and (beside or bool((self.members & other.members).any()))

    @property
    def tests(self) -> dict[str, object]:
        """Each operator with its value. A missing value is equal to None, and passes no other test."""
        feature = self.feature
        if self.stop == feature.size:
            return {"=": None}
        if isinstance(feature, CategoricalFeature):
            return {"!=" if self.negated else "=": feature.levels[self.start]}
        assert isinstance(feature, RangedFeature)
        if self.stop - self.start == 1 and self.start in feature.only:
            return {"=": feature.shown(feature.only[self.start])}
        ends = {">=": self.start - 1, "<": self.stop - 1}
        tests = {sign: feature.shown(feature.edges[at]) for sign, at in ends.items() if 0 <= at < len(feature.edges)}
        return {**tests} or {"!=": None}

    def __str__(self) -> str:
        name, tests = printable(self.feature.name), self.tests
        if len(tests) == 2:
            return f"{tests['>=']} <= {name} < {tests['<']}"
        [(sign, value)] = tests.items()
        if value is None:
            return f"{name} is {'missing' if sign == '=' else 'not missing'}"
        return f"{name} {sign} {printable(value)}"


class Clauses:
    """All that a feature of `size` codes offers, as arrays with an entry for each."""

    def __init__(self, size: int, ranged: bool) -> None:
        self.size, present = size, size - 1
        if ranged:
            spans = [(start, stop, False) for start, stop in combinations(range(present + 1), 2)]
        else:
            spans = [(code, code + 1, negated) for negated in (False, True) for code in range(present - 1)]
        self.spans = [*spans, (present, present + 1, False)]
        start, stop, negated = np.array(self.spans).T[:, :, None]
        codes = np.arange(size)
        self.members = (((start <= codes) & (codes < stop)) ^ (negated & (codes < present))).astype(float)
        # The logarithm of the number of clauses as plain as each, which it must earn back.
        self.price = math.log(min(present, _DISTINCT_EDGES) if ranged else present) + 0.5 * negated[:, 0]
        self.coarse = np.arange(len(self.spans))
        if ranged:
            self.price *= np.where((start > 0) & (stop < present) & (stop - start > 1), 2, 1)[:, 0]
            cuts = [*range(0, present, -(-present // _COARSE)), 2, present - 2, present, present + 1]
            self.coarse = np.flatnonzero(np.isin(start, cuts) & np.isin(stop, cuts))


@dataclass(frozen=True)
class SegmentRule:
    clauses: tuple[Clause, ...]

    @lazy
    def holds(self) -> Array:
        """For each row."""
        return np.logical_and.reduce([clause.members.take(clause.feature.codes) for clause in self.clauses])

    def adjoins(self, other: "SegmentRule") -> bool:
        """Whether both are of the same features, and touch in each."""
        return len(self.clauses) == len(other.clauses) and all(map(Clause.touches, self.clauses, other.clauses))

    def __str__(self) -> str:
        return " and ".join(map(str, self.clauses))
