"""How the rows were sampled: their weights, strata and clusters, and what those do to an estimate's variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value, ratio, steady_sum, sums_by
from cutline.basics.lazy import lazy
from cutline.counts.table import CountTable, cluster_codes, strata_of_clusters
from cutline.inference.distributions import special, t_score, z_score
from cutline.inputs.rows import Rows

# With fewer clusters, or fewer that hold an error, the reader is told that the design effect is poorly known.
ENOUGH_CLUSTERS, ENOUGH_ERRORS = 30, 10
# Each error leaves this much of the doubt whether whole clusters fail, so none narrows an interval by much more.
_STILL_IN_DOUBT = 0.8
# As in the rule of three: a sample lacks a kind of cluster once in twenty times where three are expected.
_LACKING = 3


def allowing_for(worst: Value, seen: Value, witnesses: Value) -> Value:
    """Between the two, by the chance that so many witnesses all miss a kind that makes up a quarter of them."""
    doubt = 0.75**witnesses
    return seen ** (1 - doubt) * worst**doubt


class Variance(NamedTuple):
    value: float
    # The degrees of freedom that the clusters give it. Infinite without clusters.
    freedom: float


class DesignEffect(NamedTuple):
    """What strata and clusters do to the variance that each class brings. Arrays have the classes first."""

    # The variance under the design, over that of independent rows with the same weights.
    measured: Array
    # Whether the clusters, or those with an error, are so few that it is poorly known.
    cautious: bool = False
    freedom: Value = math.inf
    # The effect if all the rows of a cluster went the same way.
    worst: Value = 1.0
    # How many errors there are to show how far errors come together, and how many clusters hold one.
    errors: Value = math.inf
    witnesses: Value = math.inf
    # Where errors go with a cluster's size: how many more an unseen large cluster may hold.
    outsized: Value = 0.0

    def at(self, alpha: float, growth: float = 1) -> tuple[Array, Array]:
        """The factors on the variance, and on the weight of one unseen case, for a one-sided limit.

        The first includes Korn and Graubard's allowance for few degrees of freedom. `growth` imagines that many
        times the rows, in as many times the clusters.
        """
        factors = unseen = self.measured
        if np.isfinite(self.freedom).any():
            level, freedom = min(alpha, 0.25), (self.freedom + 1) * growth - 1
            inflation = (t_score(level, freedom) / z_score(level)) ** 2
            worst = np.maximum(self.worst, self.measured)
            factors = np.where(np.isfinite(self.freedom), np.clip(inflation * factors, 1, worst), factors)
            # The size of clump that gives a negative binomial count of errors its skew. Only the clusters with an
            # error have measured it, and Student's quantile has allowed for no fewer than all.
            doubt = np.maximum(_least_seen(freedom) / _least_seen(self.witnesses * growth), 1)
            # Rates that differ by a large factor between clusters are more skewed than a gamma: like a lognormal.
            spread = ratio((self.measured - 1) * np.minimum(self.freedom + 1, 1e9), self.errors, 0)
            further = doubt * (self.measured - 1) * (1 + np.clip(spread, 0, 2) / 2)
            clump = np.clip(factors + np.maximum(further, self.outsized), factors, worst)
            unseen = clump + (worst - clump) * _STILL_IN_DOUBT ** (self.errors * growth)
        return factors / growth, np.maximum(unseen, 1) / growth

    @property
    def factors(self) -> Array:
        """On the variance, for a 95% interval."""
        return self.at(0.025)[0]

    def covering(self, other: "DesignEffect") -> "DesignEffect":
        """At least as cautious as both."""
        return DesignEffect(
            np.maximum(self.measured, other.measured),
            self.cautious or other.cautious,
            np.minimum(self.freedom, other.freedom),
            np.maximum(self.worst, other.worst),
            np.minimum(self.errors, other.errors),
            np.minimum(self.witnesses, other.witnesses),
            np.maximum(self.outsized, other.outsized),
        )


INDEPENDENT = DesignEffect(np.ones(2))


@dataclass(frozen=True)
class Design:
    """Each array has a value for each entry: a row, or some rows that share their stratum, cluster and influence.

    An influence is the change in an estimate for each unit of an entry's weight. Weighted, influences add up to 0.
    """

    cases: Array
    weight: Array
    square: Array
    cluster: Array | None = None
    stratum: Array | None = None
    # Where the strata's sizes were counted among unlabelled rows: the cases, each times the share labelled.
    drawn: Array | None = None

    @classmethod
    def of(cls, rows: Rows) -> "Design":
        cases: Array = rows.sums["cases"] if "cases" in rows.sums else np.ones(len(rows))
        weight, square = rows.sums.get("weight", cases), rows.sums.get("square", cases)
        return cls(cases, weight, square, rows.cluster, rows.stratum, rows.sums.get("drawn"))

    @classmethod
    def of_cells(cls, parts: CountTable, clustered: bool, strata: Array | None) -> "Design":
        """From the four cells of each cluster, which lies in one of `strata`; or else of each stratum."""
        part = np.tile(np.arange(parts["cases"].shape[1]), 4)
        cases, weight, square = (parts[name].ravel() for name in ("cases", "weight", "square"))
        if clustered:
            return cls(cases, weight, square, part, None if strata is None else strata[part])
        return cls(cases, weight, square, None, part, parts["drawn"].ravel() if "drawn" in parts.sums else None)

    def variance(self, influence: Array, classes: Sequence[Array] | None = None) -> Variance:
        """By linearisation. `classes` are masks of the entries that the estimate averages over; all, by default."""
        if self.cluster is None:
            independent = float(steady_sum(influence * influence * self.square))
            return Variance(max(independent - self._between_strata(influence), 0.0), math.inf)
        masses = self._masses(classes)
        return Variance(float(self._totals(influence) ** 2 @ self._corrections(masses)), self._freedom(masses))

    def effect(
        self,
        influence: Array,
        classes: Sequence[Array] | None = None,
        errors: Sequence[Array] | None = None,
        independent: float | None = None,
    ) -> DesignEffect:
        """With a value for each of `classes`, whose `errors` are masks too, or else go by the influences.

        Pass `independent` where the rows of an entry differ in influence.
        """
        count = 1 if classes is None else len(classes)
        if independent is None:
            independent = float(steady_sum(influence * influence * self.square))
        measurable = 0 < independent < math.inf
        if self.cluster is None:
            left = 1 - self._between_strata(influence) / independent if measurable else 1.0
            return DesignEffect(np.full(count, max(left, 1e-6)))

        classes = [self.cases > 0] if classes is None else classes
        masses = self._masses(classes)
        squares = [steady_sum(self.square.compress(mask)) for mask in classes]
        measured = worst = np.maximum(ratio((masses**2).sum(axis=1), np.array(squares), 1), 1)
        freedom, outsized = self._freedom(masses), 0.0
        if measurable and freedom > 1e-9:
            totals = self._totals(influence) / math.sqrt(independent)
            seen = totals**2 @ self._corrections(masses)
            # Corrections for few clusters need never go beyond counting each as one case.
            measured = np.minimum(seen, np.maximum(worst, totals @ totals))
            if due := self._for_its_size(totals, masses.sum(axis=0)):
                cubes = (influence / math.sqrt(independent)) ** 3 * self.square * ratio(self.square, self.weight, 0)
                # In errors, which pull the way that the rows' influences are skewed.
                outsized = max(_LACKING * due * np.sign(steady_sum(cubes)) / steady_sum(np.abs(cubes)), 0.0)
        if errors is None:
            wrong, witnesses = np.transpose([self._witnesses(influence, mask) for mask in classes])
        else:
            held = np.array([self._by_cluster(self.cases * mask) for mask in errors])
            wrong, witnesses = held.sum(axis=1), np.count_nonzero(held, axis=1)
        few = (np.count_nonzero(masses, axis=1) < ENOUGH_CLUSTERS) | (witnesses < ENOUGH_ERRORS)
        cautious = bool((few & (worst > 1 + 1e-9)).any())
        return DesignEffect(measured, cautious, freedom, worst, wrong, witnesses, outsized)

    def rarer(self, masks: Sequence[Array]) -> Array:
        """The one with fewer rows."""
        return min(masks, key=lambda mask: float(self.cases @ mask))

    @lazy
    def _codes(self) -> tuple[Array, int]:
        assert self.cluster is not None
        return cluster_codes(self.cluster)

    def _by_cluster(self, terms: Array) -> Array:
        return sums_by(*self._codes, terms)

    def _masses(self, classes: Sequence[Array] | None) -> Array:
        codes, count = self._codes
        # Numbers of cases add up exactly in any order.
        add = partial(np.bincount, codes, minlength=count) if self.weight is self.cases else self._by_cluster
        return np.array([add(self.weight * mask) for mask in ([True] if classes is None else classes)])

    @lazy
    def _homes(self) -> Array:
        """Each cluster's stratum. Those that are alone in theirs join the largest."""
        homes = strata_of_clusters(*self._codes, self.stratum)
        sizes = np.bincount(homes)
        return cluster_codes(np.where(sizes[homes] > 1, homes, sizes.argmax()))[0]

    def _totals(self, influence: Array) -> Array:
        """Each cluster's, less the mean of its stratum."""
        totals, homes = self._by_cluster(influence * self.weight), self._homes
        return totals - (np.bincount(homes, totals) / np.bincount(homes))[homes]

    def _for_its_size(self, totals: Array, mass: Array) -> float:
        """The largest part of a total that is due to a cluster's size, beyond two standard errors.

        Where large clusters are harder, a sample that lacks the largest looks both better and surer than it is.
        """
        share, size = mass / mass.sum(), np.log(np.maximum(np.bincount(self._codes[0], self.cases), 1))
        trend = share * (size - share @ size)
        if len(totals) < 3 or not (spread := trend @ trend) > 1e-20:
            return 0.0
        slope = totals @ trend / spread
        left = (totals - slope * trend) ** 2
        noise = max(left @ trend**2 / spread, left.sum() / (len(left) - 2)) / spread
        return float(np.sign(slope) * math.sqrt(max(slope**2 - 4 * noise, 0)) * trend.max())

    def _corrections(self, masses: Array) -> Array:
        """Bell and McCaffrey's CR2: a cluster draws the estimate, and its stratum's mean, towards itself."""
        leverage = ratio(masses, masses.sum(axis=1, keepdims=True), 0).max(axis=0)
        leverage += 1 / np.bincount(self._homes)[self._homes] - 1 / len(leverage)
        return 1 / (1 - np.minimum(leverage, 0.9))

    def _freedom(self, masses: Array) -> float:
        """Clusters less strata, where clusters of unequal size count as fewer."""
        counts = [1 / float(np.sum((mass / mass.sum()) ** 2)) for mass in masses if mass.any()]
        return (min(counts, default=1) - 1) * (1 - self._homes.max() / max(len(self._homes) - 1, 1))

    def _witnesses(self, influence: Array, mask: Array) -> tuple[float, float]:
        """How many rows, and how many clusters, share in the spread of the influences."""
        among = np.flatnonzero(mask)
        own, weight, (codes, count) = influence.take(among), self.weight.take(among), self._codes
        if not len(own) or not np.isfinite(own).all() or own.min() == own.max():
            return 0.0, 0.0
        own -= steady_sum(own * weight) / steady_sum(weight)
        squares = own * own * self.square.take(among)
        return _kish(squares, self.cases.take(among)), _kish(sums_by(codes.take(among), count, squares))

    def _between_strata(self, influence: Array) -> float:
        """The part of the variance of independent rows that fixing each stratum's size takes away."""
        if self.stratum is None:
            return 0.0
        codes = cluster_codes(self.stratum)
        terms = (self.cases, self.weight, influence * self.weight, influence * influence * self.square)
        cases, mass, total, squares = (sums_by(*codes, own) for own in terms)
        between = ratio(total**2 - squares, cases - 1, 0)
        if self.drawn is not None:
            by_chance = sums_by(*codes, self.drawn) / cases
        else:
            # The lightest stratum may have been labelled in full, as an audit's alerts are. Its size is then random.
            each = mass / cases
            by_chance = each.min() / each * (1 - each.min() / each.max())
        return float(steady_sum(between * (1 - by_chance)))


def _kish(sizes: Array, parts: Value = 1) -> float:
    """How many equal sizes these are worth, if each is made of so many equal `parts`."""
    return float(1 / steady_sum(ratio((sizes / steady_sum(sizes)) ** 2, parts, 0))) if sizes.any() else 0.0


def _least_seen(freedom: Value) -> Value:
    """The share of a variance that its estimate exceeds 19 times in 20."""
    shape = np.clip(freedom, 1, 1e9) / 2
    return special().gammaincinv(shape, 0.05) / shape
