"""The search for rules under which the rows lose more than expected.

The rows are added up once for each feature and each pair, and every rule is scored on those tables. A rule that has
been found raises what is expected of its rows, so that the next one must explain something else.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.threads import in_parallel
from cutline.decisions.segment_rules import Clause, Clauses, SegmentRule
from cutline.inputs.features import Feature, RangedFeature

MOST_PAIRED = 24
_ROUNDS, _REFINED = 12, 6
_FEWEST_ROWS, _LARGEST_SHARE = 5, 0.8
_Key = tuple[int, ...]


@dataclass
class Losses:
    """For each row: its weight, the square of that, the part of it that is lost, and the part expected to be."""

    sums: Array
    # The variance of the losses, over that of losses which are all or nothing.
    dispersion: float

    @classmethod
    def of(cls, loss: Array, weight: Array, square: Array) -> "Losses":
        """From losses between 0 and 1."""
        lost = loss * weight
        mean = float(ratio(lost.sum(), weight.sum(), 0))
        dispersion = ratio(float((loss - mean) ** 2 @ square), float(square.sum()) * mean * (1 - mean), 1)
        return cls(np.array([weight, square, lost, mean * weight]), max(float(dispersion), 1e-12))

    def __post_init__(self) -> None:
        self.totals = self.sums.sum(axis=1)

    def evidence(self, inside: Array) -> Value:
        """The log quasi-likelihood ratio for a higher rate than expected, from sums along the first axis."""
        weight, square, lost, expected = inside
        rest, _, lost_in_rest, expected_in_rest = (total - own for total, own in zip(self.totals, inside, strict=True))
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = _divergence(weight, lost, expected) + _divergence(rest, lost_in_rest, expected_in_rest)
            fit = (weight * weight >= (_FEWEST_ROWS - 1e-6) * square) & (weight <= _LARGEST_SHARE * self.totals[0])
            fit &= (lost > expected * (1 + 1e-9)) & (weight > 0)
            return np.where(fit, gain * weight / square / self.dispersion, -np.inf)

    def explain(self, inside: Array) -> tuple[float, float]:
        """Expect what is seen, inside and outside a mask of rows. Gives the two factors that took."""
        own = self.sums[2:] @ inside
        rest = self.totals[2:] - own
        factors = float(ratio(own[0], own[1], 1)), float(ratio(rest[0], rest[1], 1))
        self.sums[3] *= np.where(inside, *factors)
        return factors


def _divergence(weight: Value, lost: Value, expected: Value) -> Value:
    tiny = 1e-12 * weight
    kept, expected = np.maximum(weight - lost, tiny), np.clip(expected, tiny, weight - tiny)
    lost = np.maximum(lost, tiny)
    return lost * np.log(lost / expected) + kept * np.log(kept / (weight - expected))


class _Lead(NamedTuple):
    score: float
    features: _Key
    clauses: _Key


class SegmentSearch:
    def __init__(self, features: Sequence[Feature], rows: Array, losses: Losses) -> None:
        """`losses` are those of the `rows` to search, which are given by their places."""
        self._rows, self._losses = rows, losses
        kinds = [(feature.size, isinstance(feature, RangedFeature)) for feature in features]
        self._features, self._clauses = features, list(map(cache(Clauses), *zip(*kinds, strict=True)))
        self._codes = [feature.codes.take(rows) for feature in features]
        self._price = math.log(len(features))
        self._tables = self._tabulated([(place,) for place in range(len(features))])
        strongest = sorted(self._tables, key=lambda key: -self._single(key).score)[:MOST_PAIRED]
        self._tables |= self._tabulated(list(combinations(sorted(place for (place,) in strongest), 2)))

    def _tabulated(self, keys: list[_Key]) -> dict[_Key, Array]:
        weight, square, lost, expected = self._losses.sums
        weights = self._summed(keys, weight)
        squares = weights if (square == weight).all() else self._summed(keys, square)
        mean = ratio(expected.sum(), weight.sum(), 0)
        each = zip(keys, weights, squares, self._summed(keys, lost), strict=True)
        return {key: np.array([*own, mean * own[0]]) for key, *own in each}

    def _summed(self, keys: list[_Key], terms: Array) -> list[Array]:
        """Most rows lose nothing, and need not be visited."""
        among = np.flatnonzero(terms != 0)
        terms, codes = terms.take(among), {place: self._codes[place].take(among) for key in keys for place in key}

        def summed(key: _Key) -> Array:
            shape = [self._clauses[place].size for place in key]
            cell = codes[key[0]] if len(key) == 1 else codes[key[0]].astype(np.uint16) * shape[1] + codes[key[1]]
            return np.bincount(cell, terms, math.prod(shape)).reshape(shape)

        return in_parallel(summed, keys, len(among))

    def _best(self, sums: Array, price: Array) -> tuple[float, int]:
        # Rounded, so that the order of the rows breaks no tie.
        scores = (self._losses.evidence(sums) - price).round(5)
        return float(scores.max()), int(scores.argmax())

    def _single(self, key: _Key) -> _Lead:
        own = self._clauses[key[0]]
        score, best = self._best(self._tables[key] @ own.members.T, own.price + self._price)
        return _Lead(score, key, (best,))

    def _pair(self, key: _Key, first: Array, second: Array) -> _Lead:
        """The best among those clauses of each."""
        a, b = (self._clauses[place] for place in key)
        sums = a.members[first] @ self._tables[key] @ b.members[second].T
        score, best = self._best(sums, a.price[first, None] + b.price[second] + 2 * self._price)
        return _Lead(score, key, (int(first[best // len(second)]), int(second[best % len(second)])))

    def _refined(self, lead: _Lead) -> _Lead:
        """Each clause in turn becomes the best of all, beside the other."""
        every = [np.arange(len(self._clauses[place].price)) for place in lead.features]
        for _ in range(2):
            lead = self._pair(lead.features, every[0], np.array(lead.clauses[1:]))
            lead = self._pair(lead.features, np.array(lead.clauses[:1]), every[1])
        return lead

    def _leading(self) -> _Lead:
        singles = [self._single(key) for key in self._tables if len(key) == 1]
        tried = [np.union1d(own.coarse, lead.clauses) for own, lead in zip(self._clauses, singles, strict=True)]
        pairs = [self._pair(key, tried[key[0]], tried[key[1]]) for key in self._tables if len(key) == 2]
        refined = map(self._refined, sorted(pairs, key=lambda lead: -lead.score)[:_REFINED])
        return max([*singles, *refined], key=lambda lead: lead.score)

    def __iter__(self) -> Iterator[SegmentRule]:
        """The strongest first. That one is worth a test even if chance could well have made it."""
        for turn in range(_ROUNDS):
            lead = self._leading()
            if lead.score <= (0 if turn else -math.inf):
                return
            parts = zip(lead.features, lead.clauses, strict=True)
            rule = SegmentRule(tuple(Clause(self._features[at], *self._clauses[at].spans[own]) for at, own in parts))
            yield rule
            inside = rule.holds.take(self._rows)
            before = self._summed(list(self._tables), self._losses.sums[3] * inside)
            within, outside = self._losses.explain(inside)
            for table, own in zip(self._tables.values(), before, strict=True):
                table[3] = outside * table[3] + (within - outside) * own
