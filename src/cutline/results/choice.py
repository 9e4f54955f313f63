"""A threshold chosen for a goal."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.basics.finding import Finding
from cutline.decisions.choosing import Chooser
from cutline.decisions.cost_curves import Leeway
from cutline.decisions.gate import ConditionResult, Status
from cutline.decisions.selection import Selection
from cutline.inference.estimate import Estimate, json_number
from cutline.metrics.names import lookup
from cutline.results import findings
from cutline.results.base import Result, estimates_table
from cutline.results.confusion import Confusion
from cutline.results.summary import threshold_metrics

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
    _chooser: Chooser

    def __init__(self, evaluation: "Evaluation", chooser: Chooser) -> None:
        self._set(evaluation=evaluation, _chooser=chooser, _about=evaluation._about)

    @property
    def goal(self) -> str:
        return str(self._chooser.goal)

    @property
    def guarantee(self) -> bool:
        return self._chooser.alpha is not None

    @property
    def status(self) -> Status:
        return self._chooser.status

    @property
    def threshold(self) -> float | None:
        return None if self.status == "failed" else self._chooser.threshold

    @cached_property
    def confusion(self) -> Confusion | None:
        """On this sample, which flatters the objective: see `interval`."""
        return None if self.threshold is None else self.evaluation.at(self.threshold)

    @property
    def conditions(self) -> tuple[ConditionResult, ...]:
        """At the threshold, or for a failed goal at the one that comes closest."""
        return self._chooser.verdicts

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._chooser)

    def interval(self, metric: str) -> Estimate:
        """What to expect of a metric on new data, allowing for the threshold having been picked on this sample.

        >>> import cutline as cl
        >>> choice = cl.evaluate([0, 1, 1, 0, 1, 0], [0.9, 0.7, 0.6, 0.5, 0.4, 0.2]).choose("maximize f1")
        >>> choice.interval("f1").value < choice.confusion.f1
        True
        """
        known = lookup(metric)
        if known.kind != "threshold":
            return self.evaluation.interval(metric)
        return self._selection.expected(known)

    @cached_property
    def expected(self) -> Estimate | None:
        """The objective on new data."""
        objective = self._chooser.goal.objective
        return None if objective is None or self.status == "failed" else self.interval(objective.name)

    @cached_property
    def about_as_good(self) -> tuple[float, float] | None:
        """The lowest and highest threshold that meet the conditions, within a standard error of the best objective."""
        return self._selection.about_as_good

    @cached_property
    def leeway(self) -> Leeway | None:
        """After a cost goal: how far the cost ratio or the prevalence can be off before this costs 10% too much."""
        return self._selection.leeway

    @cached_property
    def _at_threshold(self) -> "Evaluation":
        return self.evaluation._at_default(self._chooser.threshold)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        own = findings.of_guarantee(self.evaluation._clustered, self.guarantee and bool(self.conditions))
        clusters = findings.of_clusters(self._chooser.effects.values())
        # A threshold needs no calibration, and a goal with conditions has its own idea of good enough.
        beside_the_point = {"miscalibrated", "accuracy-misleads"}
        of_scores = {f.code for f in findings.of_scores(self.evaluation._scores, self.evaluation._about.classes)}
        if self.conditions and "no-better-than-baseline" not in of_scores:
            beside_the_point.add("no-better-than-baseline")
        others = [f for f in self._at_threshold.findings if f.code not in beside_the_point]
        return findings.distinct([*own, *clusters, *others])

    def table(self, *metrics: str) -> pl.DataFrame:
        """What to expect of each metric on new data, beside its value on this `sample`.

        >>> import cutline as cl
        >>> cl.evaluate([0, 1, 1, 0], [0.9, 0.7, 0.6, 0.2]).choose("maximize f1").table("f1")["sample"].item()
        0.8
        """
        names = metrics or [metric.name for metric in threshold_metrics(self._chooser.scenario)]
        sample = [None if self.confusion is None else self._at_threshold[name] for name in names]
        table = estimates_table({name: self.interval(name) for name in names})
        return table.with_columns(sample=pl.Series(sample, dtype=pl.Float64), threshold=self.threshold)

    def to_dict(self) -> dict[str, Any]:
        objective = self._chooser.goal.objective
        facts = (
            self.evaluation._unassuming(keep_given=False) if self.status == "failed" else self._at_threshold
        ).to_dict()
        ends = {"cost_ratio": self.leeway.cost_ratio, "prevalence": self.leeway.prevalence} if self.leeway else {}
        return facts | {
            "goal": self.goal,
            "status": self.status,
            "guarantee": self.guarantee,
            "conditions": [verdict.to_dict() for verdict in self.conditions],
            "expected": None
            if objective is None or self.expected is None
            else {"metric": objective.name} | self.expected.to_dict(),
            "about_as_good": self.about_as_good and _span(self.about_as_good),
            "leeway": {name: _span(span) for name, span in ends.items()} or None,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def _span(ends: tuple[float, float]) -> dict[str, Any]:
    return {"low": json_number(ends[0]), "high": json_number(ends[1])}
