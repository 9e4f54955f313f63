"""The four counts as a formula sees them. They may be numbers, arrays or the report's symbols."""

from collections.abc import Sequence
from typing import NamedTuple

from cutline.basics.arrays import Value


class Counts(NamedTuple):
    tp: Value
    fp: Value
    fn: Value
    tn: Value
    # What the positives, and the negatives, cost in all.
    spent: tuple[Value, Value] | None = None
    # The value of the positives that are flagged, and of those that are not. Only its shares mean anything.
    value: tuple[Value, Value] | None = None

    @property
    def positives(self) -> Value:
        return self.tp + self.fn

    @property
    def negatives(self) -> Value:
        return self.fp + self.tn

    @property
    def flagged(self) -> Value:
        return self.tp + self.fp

    @property
    def passed(self) -> Value:
        return self.fn + self.tn

    @property
    def total(self) -> Value:
        return self.positives + self.negatives

    def priced(self, costs: Sequence[Value]) -> "Counts":
        """With a cost for each case of tp, fp, fn and tn."""
        tp, fp, fn, tn = costs
        return self._replace(spent=(self.tp * tp + self.fn * fn, self.fp * fp + self.tn * tn))

    def scaled(self, positive: Value, negative: Value) -> "Counts":
        spent = None if self.spent is None else (self.spent[0] * positive, self.spent[1] * negative)
        cells = self.tp * positive, self.fp * negative, self.fn * positive, self.tn * negative
        return Counts(*cells, spent, self.value)

    def at_prevalence(self, prevalence: Value) -> "Counts":
        """As shares of a population with that prevalence."""
        return self.scaled(prevalence / self.positives, (1 - prevalence) / self.negatives)
