"""A threshold for each of many labels, chosen for one goal."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import Thresholds
from cutline.analysis.curves import wide_row
from cutline.analysis.label_choice import LabelChoices
from cutline.basics.lazy import lazy
from cutline.decisions.gate import ConditionResult, Status
from cutline.inference.estimate import Estimate
from cutline.results.base import Result
from cutline.results.choice import Choice
from cutline.results.evaluation import Evaluation, choice_of
from cutline.results.policy import Policy
from cutline.summaries.multilabel import LabelChoicesSummary

if TYPE_CHECKING:
    from cutline.results.multilabel import Multilabel


class ChoiceByLabel(Result):
    """What `Multilabel.choose` returns. Its `status` is that of all labels at once, and indexing gives one's `Choice`.

    >>> import cutline as cl
    >>> choice = cl.multilabel([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.3]], labels=["a", "b"]).choose("maximize f1")
    >>> choice.threshold, choice.policy.decide([[0.5, 0.5]]).tolist()
    ({'a': 0.8, 'b': 0.2}, [['pass', 'flag']])
    """

    multilabel: "Multilabel"
    goal: str
    guarantee: bool
    # Of every label, which each names as its `subject`.
    conditions: tuple[ConditionResult, ...]
    _chosen: LabelChoices

    def __init__(self, chosen: LabelChoices, multilabel: "Multilabel") -> None:
        self._set(_chosen=chosen, multilabel=multilabel, goal=str(chosen.goal), guarantee=chosen.guarantee)
        self._set(conditions=chosen.conditions)

    @lazy
    def overview(self) -> LabelChoicesSummary:
        return LabelChoicesSummary(self._chosen)

    @property
    def status(self) -> Status:
        return self._chosen.status

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.multilabel.paths

    def with_threshold(self, threshold: Thresholds) -> Result:
        return self.multilabel.with_threshold(threshold)

    def __getitem__(self, label: object) -> Choice:
        model = self._chosen.model
        own = self._chosen.named[model.label_names[model.place(label)]]
        return choice_of(own, Evaluation.of(replace(own.model, rule=None)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.multilabel)

    def __len__(self) -> int:
        return len(self.multilabel)

    @property
    def threshold(self) -> dict[Any, float] | None:
        """By label. None if the goal failed for any, as is `policy`."""
        thresholds = (rule.threshold for rule in self._chosen.model.rules)
        return None if self.status == "failed" else dict(zip(self, thresholds, strict=True))

    @lazy
    def policy(self) -> Policy | None:
        return None if self.status == "failed" else Policy.of(self._chosen.spec)

    def interval(self, metric: str) -> Estimate:
        """What to expect of an average on new data, allowing for each threshold having been picked here.

        >>> import cutline as cl
        >>> choice = cl.multilabel([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.3]]).choose("maximize f1")
        >>> choice.interval("micro_f1").high
        1.0
        """
        return self._chosen.expected(self._chosen.model.lookup(metric))

    @property
    def expected(self) -> Estimate | None:
        """The objective's macro average on new data."""
        objective = self._chosen.objective
        return None if objective is None or self.status == "failed" else self._chosen.expected(objective)

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each label: its threshold, and what to expect on new data of the goal's metrics or those named.

        >>> import cutline as cl
        >>> cl.multilabel([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.3]]).choose("maximize f1").table().columns
        ['label', 'positives', 'status', 'threshold', 'f1', 'f1_low', 'f1_high']
        """
        rows = []
        for name, own in self._chosen.named.items():
            named = own.model.named(metrics, self._chosen.goal.metrics)
            row = {"label": name, "positives": int(own.model.class_rows[0]), "status": own.status}
            row["threshold"] = None if own.threshold is None else float(own.threshold)
            rows.append(row | wide_row({typed: own.expected(metric) for typed, metric in named.items()}))
        return frames.of_rows(rows)
