"""A threshold for each group, chosen for one goal."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import Thresholds
from cutline.analysis.group_choice import GroupChoices
from cutline.basics.lazy import lazy
from cutline.decisions.gate import ConditionResult, Status
from cutline.inference.estimate import Estimate
from cutline.metrics.names import lookup
from cutline.results.base import Result
from cutline.results.choice import Choice
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation, choice_of
from cutline.results.policy import Policy
from cutline.summaries.group_choice import GroupChoicesSummary

if TYPE_CHECKING:
    from cutline.results.slices import Slices


class ChoiceByGroup(Result):
    """What `Slices.choose` returns. Its `status` is that of all groups at once, and indexing gives a group's `Choice`.

    >>> import cutline as cl
    >>> by_region = cl.slices([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2], by=["north", "north", "south", "south"])
    >>> choice = by_region.choose("maximize f1")
    >>> choice.threshold, choice["south"].threshold, choice.policy.decide(0.5, by="south")
    ({'north': 0.8, 'south': 0.3}, 0.3, 'flag')
    """

    slices: "Slices[Any]"
    goal: str
    guarantee: bool
    # Of every group, which each names as its `subject`.
    conditions: tuple[ConditionResult, ...]
    _chosen: GroupChoices

    def __init__(self, chosen: GroupChoices, slices: "Slices[Any]") -> None:
        self._set(_chosen=chosen, slices=slices, goal=str(chosen.goal), guarantee=chosen.guarantee)
        self._set(conditions=chosen.conditions)

    @lazy
    def overview(self) -> GroupChoicesSummary:
        return GroupChoicesSummary(self._chosen)

    @property
    def status(self) -> Status:
        return self._chosen.status

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.slices.paths

    def with_threshold(self, threshold: Thresholds) -> Result:
        return self.slices.with_threshold(threshold)

    def __getitem__(self, group: Hashable) -> Choice:
        own = self._chosen.choices[self._chosen.groups.key(group)]
        return choice_of(own, Evaluation.of(replace(own.model, rule=None)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._chosen.choices)

    def __len__(self) -> int:
        return len(self._chosen.choices)

    @property
    def threshold(self) -> dict[Any, float] | None:
        """By group. None if the goal failed in any, as are `review_from`, `confusion` and `policy`."""
        return (
            None if self.status == "failed" else {key: own.rule.threshold for key, own in self._chosen.choices.items()}
        )

    @property
    def review_from(self) -> dict[Any, float] | None:
        if self.status == "failed" or next(iter(self._chosen.choices.values())).rule.review_from is None:
            return None
        return {key: own.rule.cuts[0] for key, own in self._chosen.choices.items()}

    @property
    def confusion(self) -> Confusion | None:
        """Of all groups together, on this sample."""
        return None if self.status == "failed" else Confusion.of(self._chosen.groups.overall)

    @lazy
    def policy(self) -> Policy | None:
        """It has no default, since nothing is known of other groups."""
        return None if self.status == "failed" else Policy.of(self._chosen.spec)

    def interval(self, metric: str) -> Estimate:
        """What to expect of a metric on new data, over all groups, allowing for each threshold having been picked here.

        >>> import cutline as cl
        >>> groups = cl.slices([0, 1, 1, 0, 1, 0] * 2, [0.9, 0.7, 0.6, 0.5, 0.4, 0.2] * 2, by=[1] * 6 + [2] * 6)
        >>> choice = groups.choose("maximize f1")
        >>> choice.interval("f1").value < choice.confusion.f1
        True
        """
        return self._chosen.expected(lookup(metric))

    @property
    def expected(self) -> Estimate | None:
        """The objective on new data, over all groups."""
        objective = self._chosen.goal.objective
        return None if objective is None or self.status == "failed" else self._chosen.expected(objective)

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each group: its threshold, and what to expect on new data of the goal's metrics or those named.

        >>> import cutline as cl
        >>> choice = cl.slices([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2], by=list("aabb")).choose("maximize f1")
        >>> choice.table().columns
        ['group', 'rows', 'positives', 'status', 'threshold', 'f1', 'f1_low', 'f1_high']
        """
        first = next(iter(self._chosen.choices.values()))
        named, rows = first.model.named(metrics, self._chosen.goal.metrics), []
        for name, own in self._chosen.named.items():
            cuts = (None, None) if own.status == "failed" else (own.rule.threshold, own.rule.review_from)
            ends = [
                end
                for estimate in map(own.expected, named.values())
                for end in (estimate.value, estimate.low, estimate.high)
            ]
            rows.append((name, int(own.model.rows), int(own.model.class_rows[0]), own.status, *cuts, *ends))
        schema = {"group": str, "rows": int, "positives": int, "status": str, "threshold": float, "review_from": float}
        table = frames.of_rows(rows, schema | {name + end: float for name in named for end in ("", "_low", "_high")})
        return table if first.model.reviews else table.drop("review_from")
