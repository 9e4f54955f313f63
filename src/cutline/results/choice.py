"""A threshold chosen for a goal."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from cutline.analysis import policies
from cutline.analysis.choice import RuleChoice
from cutline.analysis.comparison import Thresholds
from cutline.basics.lazy import lazy
from cutline.decisions.cost_curves import Leeway
from cutline.decisions.gate import ConditionResult, Status
from cutline.inference.estimate import Estimate
from cutline.metrics.names import lookup
from cutline.results.base import Result, estimates_table
from cutline.results.confusion import Confusion
from cutline.results.policy import Policy
from cutline.summaries.choice import ChoiceSummary

if TYPE_CHECKING:
    from cutline.results.evaluation import Evaluation


class Choice(Result):
    """What `Evaluation.choose` returns: a `status`, and unless that is "failed", a `threshold` and its `confusion`.

    >>> import cutline as cl
    >>> ev = cl.evaluate([1, 1, 0, 0, 0], [0.9, 0.6, 0.6, 0.3, 0.2])
    >>> choice = ev.choose("maximize recall where specificity >= 0.9")
    >>> choice.status, choice.threshold, choice.conditions[0].needed
    ('unproven', 0.8, 29)
    """

    evaluation: "Evaluation"
    goal: str
    guarantee: bool
    threshold: float | None
    # At the threshold, or for a failed goal at the one that comes closest.
    conditions: tuple[ConditionResult, ...]
    _choice: RuleChoice

    def __init__(self, choice: RuleChoice, evaluation: "Evaluation") -> None:
        self._set(_choice=choice, evaluation=evaluation, goal=str(choice.goal), guarantee=choice.guarantee)
        self._set(threshold=choice.threshold, conditions=choice.conditions)

    @lazy
    def overview(self) -> ChoiceSummary:
        return ChoiceSummary(self._choice)

    @property
    def status(self) -> Status:
        return self._choice.status

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.evaluation.paths

    def with_threshold(self, threshold: Thresholds) -> "Evaluation":
        return self.evaluation.with_threshold(threshold)

    @property
    def confusion(self) -> Confusion | None:
        """On this sample, which flatters the objective: see `interval`."""
        return None if self.threshold is None else Confusion.of(self._choice.decided)

    @lazy
    def policy(self) -> Policy | None:
        """The decision, to save and to apply, with the goal, status and evidence behind it. None if the goal failed."""
        return None if self.status == "failed" else Policy.of(policies.chosen(self._choice))

    def interval(self, metric: str) -> Estimate:
        """What to expect of a metric on new data, allowing for the threshold having been picked on this sample.

        >>> import cutline as cl
        >>> choice = cl.evaluate([0, 1, 1, 0, 1, 0], [0.9, 0.7, 0.6, 0.5, 0.4, 0.2]).choose("maximize f1")
        >>> choice.interval("f1").value < choice.confusion.f1
        True
        """
        return self._choice.expected(lookup(metric))

    @property
    def expected(self) -> Estimate | None:
        """The objective on new data."""
        objective = self._choice.goal.objective
        return None if objective is None or self.status == "failed" else self._choice.expected(objective)

    @property
    def about_as_good(self) -> tuple[float, float] | None:
        """The ends of a range of thresholds that meet the conditions, and that are about as good as the chosen one."""
        return self._choice.about_as_good

    @property
    def leeway(self) -> Leeway | None:
        """After a cost goal: how far the cost ratio or the prevalence can be off before this costs 10% too much."""
        return self._choice.leeway

    def table(self, *metrics: str) -> pl.DataFrame:
        """What to expect of each metric on new data, beside its value on this `sample`.

        >>> import cutline as cl
        >>> cl.evaluate([0, 1, 1, 0], [0.9, 0.7, 0.6, 0.2]).choose("maximize f1").table("f1")["sample"].item()
        0.8
        """
        choice = self._choice
        named = choice.model.named(metrics, choice.decided.metrics)
        sample = [None if self.threshold is None else choice.model.value(metric) for metric in named.values()]
        table = estimates_table({name: choice.expected(metric) for name, metric in named.items()})
        return table.with_columns(sample=pl.Series(sample, dtype=pl.Float64), threshold=self.threshold)
