"""One class's scores in ascending order, within one range of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, Value, few_sums, steady, steady_in_chunks
from cutline.basics.threads import in_chunks
from cutline.counts.sorting import gather, run_lengths, run_starts, sorted_copy, sorting_order
from cutline.inputs.rows import Sums

_CHUNK, _FEW_SCORES = 2**16, 2**13


@dataclass
class ClassScores:
    scores: Array
    sums: Sums
    # The class's totals in the ranges of lower and of higher scores.
    below: Sums = field(default_factory=dict)
    above: Sums = field(default_factory=dict)
    _running: dict[tuple[str, bool], Array] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, scores: Array, sums: Sums) -> "ClassScores":
        """Sorted into new arrays. Rows that carry sums are pooled by score, which makes their order immaterial."""
        if not sums:
            return cls(sorted_copy(scores), {})
        order, ordered = sorting_order(scores)
        sums = {name: gather(terms, order) for name, terms in sums.items()}
        if "weight" in sums and "square" not in sums:
            # The order has done its work, and its memory saves asking for more.
            square = sums["square"] = order.view(float)
            in_chunks(lambda part: np.square(sums["weight"][part], out=square[part]), len(square))
        return cls(ordered, sums).pooled()

    def in_order(self) -> "ClassScores":
        """For many rows without sums, in any order. A few distinct scores are only counted."""
        scores = self.scores
        if self.sums:
            return self
        if len(scores) < 8 * _CHUNK or len(_counted(scores[:: len(scores) // _CHUNK])[0]) > _FEW_SCORES:
            return ClassScores(sorted_copy(scores), {})
        values, cases = map(
            np.concatenate, zip(*in_chunks(lambda part: _counted(scores[part]), len(scores)), strict=True)
        )
        counted = ClassScores.of(values, {"cases": cases.astype(float)})
        if len(counted.scores) <= _FEW_SCORES:
            return counted
        # The form must not depend on which rows the glance happened to see.
        return ClassScores(counted.scores.repeat(counted.sums["cases"].astype(int)), {})

    def pooled(self) -> "ClassScores":
        """With one entry for each distinct score."""
        if (starts := run_starts(self.scores)) is None:
            return self
        sums = {name: _run_sums(terms, starts) for name, terms in self.sums.items()}
        sums.setdefault("cases", run_lengths(starts, len(self.scores)).astype(float))
        return replace(self, scores=self.scores[starts], sums=sums)

    def slice(self, start: int, stop: int) -> "ClassScores":
        return ClassScores(self.scores[start:stop], {name: terms[start:stop] for name, terms in self.sums.items()})

    def terms(self, name: str) -> Value:
        """What each entry adds to a sum: an array, or one number for all."""
        if name in self.sums:
            return self.sums[name]
        return self.sums.get("cases", 1.0) if name in ("cases", "weight", "square") else 0.0

    def totals(self) -> Sums:
        totals = {"cases": float(len(self.scores))}
        for name, terms in self.sums.items():
            totals[name] = float(terms.sum())
        return totals

    def scores_at(self, ranks: Array) -> Array:
        """Of those `ranks`, counted in cases from the class's top, that lie in this range."""
        ranks = ranks - self.above.get("cases", 0.0)
        ranks = ranks[ranks >= 0]
        if "cases" in self.sums:
            ranks = self._running_sum("cases", from_top=True)[::-1].searchsorted(ranks, "right") - 1
        return self.scores[::-1][ranks[ranks < len(self.scores)].astype(np.intp)]

    def under(self, name: str, index: Value) -> Value:
        """The class's sum over all scores before the entry at `index`."""
        return self._sum(name, index, self.below, from_top=False)

    def over(self, name: str, index: Value) -> Value:
        """The class's sum over the entry at `index` and all after it."""
        return self._sum(name, index, self.above, from_top=True)

    def _sum(self, name: str, index: Value, beyond: Sums, from_top: bool) -> Value:
        outside: Value = beyond.get(name, beyond.get("cases", 0.0) if name in ("weight", "square") else 0.0)
        terms = self.terms(name)
        if isinstance(terms, float):
            if not terms:
                return np.full(np.shape(index), outside)
            return (outside + len(self.scores)) - index if from_top else outside + index
        return self._running_sum(name, from_top).take(index) + outside

    def _running_sum(self, name: str, from_top: bool) -> Array:
        if (name, from_top) not in self._running:
            # Each direction has its own running sum: subtracting from the total would lose small weights.
            running = np.zeros(len(self.scores) + 1)
            step = -1 if from_top else 1
            np.cumsum(self.terms(name)[::step], out=running[::step][1:])
            self._running[name, from_top] = running
        return self._running[name, from_top]


def _counted(scores: Array) -> tuple[Array, Array]:
    ordered = np.sort(scores)
    starts = run_starts(ordered)
    starts = np.arange(len(ordered)) if starts is None else starts
    return ordered[starts], run_lengths(starts, len(ordered))


def _run_sums(terms: Array, starts: Array) -> Array:
    if not few_sums(len(starts), len(terms)):
        return steady(partial(np.add.reduceat, indices=starts), terms)

    def add(piece: Array, part: slice) -> Array:
        first, stop = starts.searchsorted(part.start, "right") - 1, starts.searchsorted(part.stop)
        sums = np.zeros(len(starts))
        sums[first:stop] = np.add.reduceat(piece, np.maximum(starts[first:stop] - part.start, 0))
        return sums

    return steady_in_chunks(add, terms)


def neighbours(totals: Sequence[Sums]) -> list[tuple[Sums, Sums]]:
    """For ranges in ascending order, with these totals: the sums below and above each."""
    names = list(dict.fromkeys(name for sums in totals for name in sums))
    table = np.array([[sums.get(name, 0.0) for name in names] for sums in totals])
    zero = np.zeros((1, len(names)))
    below = np.concatenate([zero, table.cumsum(axis=0)[:-1]])
    above = np.concatenate([table[::-1].cumsum(axis=0)[::-1][1:], zero])
    return [
        (dict(zip(names, low, strict=True)), dict(zip(names, high, strict=True)))
        for low, high in zip(below.tolist(), above.tolist(), strict=True)
    ]
