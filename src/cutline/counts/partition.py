"""Both classes within one range of scores. Every ranking statistic is a sum over such parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.basics.lazy import lazy
from cutline.counts.class_scores import ClassScores
from cutline.counts.sorting import count_below, run_lengths, run_starts
from cutline.counts.table import CountTable


@dataclass
class ScorePartition:
    """Equal scores are never split between parts."""

    positives: ClassScores
    negatives: ClassScores
    index: int = 0

    @property
    def sides(self) -> tuple[ClassScores, ClassScores]:
        return self.positives, self.negatives

    @lazy
    def step_ranks(self) -> tuple[Array | None, Array, Array]:
        """Where the positives' runs of equal scores start, those scores, and the negatives below each."""
        starts = run_starts(self.positives.scores)
        scores = self.positives.scores if starts is None else self.positives.scores[starts]
        return starts, scores, count_below(self.negatives.scores, scores)

    def table(self, cuts: Array, maxima: Array) -> CountTable:
        """Over all parts, with the scores from each cut up flagged. The cuts lie in this part's range."""
        return self._table_from([side.scores.searchsorted(cuts) for side in self.sides], maxima)

    def count_distinct(self) -> int:
        steps, starts = Steps(self), run_starts(self.negatives.scores)
        shared = np.count_nonzero(steps.first_higher != steps.first_tied)
        return len(steps.scores) + len(self.negatives.scores if starts is None else starts) - int(shared)

    def sweep(self, maxima: Array) -> tuple[Array, CountTable]:
        """Every distinct score in ascending order, with its counts."""
        scores = np.concatenate([side.scores for side in self.sides])
        order = scores.argsort(kind="stable")  # Merges the two sorted runs.
        scores, positive = scores.take(order), order < len(self.positives.scores)
        before, positives = np.arange(len(scores)), positive.cumsum() - positive
        if (starts := run_starts(scores)) is not None:
            scores, before, positives = scores[starts], starts, positives[starts]
        return scores, self._table_from([positives, before - positives], maxima)

    def _table_from(self, first_flagged: Sequence[Array], maxima: Array) -> CountTable:
        flagged, passed = [], []
        for side, index in zip(self.sides, first_flagged, strict=True):
            names = dict.fromkeys(["cases", *side.sums, *side.above, *side.below])
            flagged.append({name: side.over(name, index) for name in names if not name.startswith("passed")})
            passed.append({name: side.under(name, index) for name in names if not name.startswith("flagged")})
        return CountTable.of_decisions(flagged, passed, maxima)

    def cases_above(self, cuts: Array) -> Array:
        """For each class, on the first axis."""
        return np.array([side.over("cases", side.scores.searchsorted(cuts, "right")) for side in self.sides])

    def scores_at(self, ranks: Sequence[Array]) -> Array:
        """The scores of those cases that lie in this part. Each class's cases are counted from its top, from 0."""
        return np.unique(np.concatenate([side.scores_at(own) for side, own in zip(self.sides, ranks, strict=True)]))


class Steps:
    """The distinct scores of the positives, in ascending order, and where each stands among the negatives."""

    def __init__(self, part: ScorePartition) -> None:
        self.positives, self.negatives = part.sides
        self._starts, self.scores, self.first_tied = part.step_ranks

    @lazy
    def first_higher(self) -> Array:
        """The same array as `first_tied` where no score is shared between the classes."""
        negatives = self.negatives.scores
        if not len(negatives):
            return self.first_tied
        tied = (negatives.take(self.first_tied, mode="clip") == self.scores).nonzero()[0]
        if not len(tied):
            return self.first_tied
        higher = self.first_tied.copy()
        higher[tied] = negatives.searchsorted(self.scores[tied], "right")
        return higher

    @lazy
    def mass(self) -> Value:
        """The weight of the positives at each step."""
        weights = self.positives.terms("weight")
        if self._starts is None:
            return weights
        return self._lengths * weights if isinstance(weights, float) else np.add.reduceat(weights, self._starts)

    @lazy
    def tp(self) -> Array:
        return self.positives.over("weight", np.arange(len(self.scores)) if self._starts is None else self._starts)

    @lazy
    def fp(self) -> Array:
        return self.negatives.over("weight", self.first_tied)

    @property
    def twice_outranked(self) -> Array:
        """Twice the weight of the negatives below each step, plus that of those tied with it."""
        lower = self.negatives.under("weight", self.first_tied)
        if self.first_higher is self.first_tied:
            return np.add(lower, lower, out=lower)
        return lower + self.negatives.under("weight", self.first_higher)

    @property
    def _lengths(self) -> Array:
        assert self._starts is not None
        return run_lengths(self._starts, len(self.positives.scores))

    def total(self, values: Array) -> float:
        """The sum of a value for each step, over the positives."""
        mass = self.mass
        return float(np.add.reduce(values)) * mass if type(mass) is float else float(np.add.reduce(values * mass))

    def for_positives(self, values: Array) -> Array:
        """A value for each step, as one for each entry of the positives."""
        return values if self._starts is None else np.repeat(values, self._lengths)

    def for_negatives(self, values: Array, firsts: Array) -> Array:
        """For each entry of the negatives, the sum of `values` over the steps whose `firsts` it has reached."""
        running = np.concatenate([[0.0], np.cumsum(values)])
        return np.repeat(running, np.diff(firsts, prepend=0, append=len(self.negatives.scores)))
