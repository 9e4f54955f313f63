"""Many classes, with the least sure rows sent to review."""

from pathlib import Path

import polars as pl

from cutline.analysis import policies
from cutline.analysis.class_review import OF_A_REVIEW, ReviewChoice, lookup
from cutline.basics.lazy import lazy
from cutline.decisions.gate import ConditionResult, Status
from cutline.inference.estimate import Estimate
from cutline.results.base import Result, estimates_table
from cutline.results.policy import Policy
from cutline.summaries.class_review import ReviewSummary


class Review(Result):
    """What `Multiclass.choose` returns: the rows whose top probability is below `threshold` go to review.

    >>> import cutline as cl
    >>> mc = cl.multiclass([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7]])
    >>> review = mc.choose("minimize review_rate where accuracy >= 0.95", guarantee=False)
    >>> review.threshold, review.zones["rows"].to_list()
    (0.6, [1, 2])
    """

    goal: str
    guarantee: bool
    # None if the goal failed.
    threshold: float | None
    conditions: tuple[ConditionResult, ...]
    _review: ReviewChoice

    def __init__(self, review: ReviewChoice) -> None:
        self._set(_review=review, goal=str(review.goal), guarantee=review.choice.guarantee)
        self._set(threshold=review.choice.threshold, conditions=review.conditions)

    @lazy
    def overview(self) -> ReviewSummary:
        return ReviewSummary(self._review)

    @property
    def status(self) -> Status:
        return self._review.choice.status

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._review.model.metadata.paths

    @property
    def zones(self) -> pl.DataFrame | None:
        """For the reviewed and the passed rows of this sample: how many, their `share` and their `accuracy`."""
        return None if self.status == "failed" else self._review.zones

    @lazy
    def policy(self) -> Policy | None:
        """The decision, to save and to apply. None if the goal failed."""
        return None if self.status == "failed" else Policy.of(policies.of_review(self._review))

    def interval(self, metric: str) -> Estimate:
        """What to expect on new data. Accuracy is among the rows that are not reviewed.

        >>> import cutline as cl
        >>> mc = cl.multiclass([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7]])
        >>> mc.choose("maximize accuracy where review_rate <= 0.5", guarantee=False).interval("accuracy").high
        1.0
        """
        return self._review.expected(lookup(metric))

    @property
    def expected(self) -> Estimate | None:
        """The objective on new data."""
        objective = self._review.goal.objective
        return None if objective is None or self.status == "failed" else self._review.expected(objective)

    def table(self, *metrics: str) -> pl.DataFrame:
        """What to expect of each metric on new data, beside its value on this `sample`.

        >>> import cutline as cl
        >>> mc = cl.multiclass([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7]])
        >>> mc.choose("minimize review_rate").table("review_rate")["sample"].item()
        0.0
        """
        named = {name: lookup(name) for name in metrics or [metric.name for metric in OF_A_REVIEW]}
        sample = [None if self.threshold is None else self._review.seen(metric).value for metric in named.values()]
        table = estimates_table({name: self._review.expected(metric) for name, metric in named.items()})
        return table.with_columns(sample=pl.Series(sample, dtype=pl.Float64), threshold=self.threshold)
