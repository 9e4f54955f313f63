"""The result of a release gate."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from cutline.basics.finding import Finding
from cutline.decisions.gate import ConditionResult, Status, overall
from cutline.results.base import Result
from cutline.results.findings import distinct


class Check(Result):
    """Whether a requirement is `met`, `unproven` or `failed`, with a verdict for each of its `conditions`.

    >>> import cutline as cl
    >>> gate = cl.Confusion(tp=158, fp=14, fn=22, tn=264).check("specificity >= 0.94")
    >>> gate.status, round(gate.conditions[0].bound, 3)
    ('unproven', 0.922)
    """

    subject: Any
    conditions: tuple[ConditionResult, ...]
    guarantee: bool
    # The model that the others were measured against, in a comparison.
    baseline: str | None
    _cautions: tuple[Finding, ...]
    # What `ConditionResult.subject` names.
    _each: str

    def __init__(
        self,
        subject: Any,
        conditions: Iterable[ConditionResult],
        guarantee: bool,
        cautions: Iterable[Finding] = (),
        baseline: str | None = None,
    ) -> None:
        self._set(subject=subject, conditions=tuple(conditions), guarantee=guarantee, baseline=baseline)
        self._set(_about=subject._about, _cautions=tuple(cautions), _each="group" if baseline is None else "model")

    @property
    def status(self) -> Status:
        return overall(outcome.status for outcome in (*self.conditions, *self._goals.values()))

    @property
    def _goals(self) -> dict[str, Any]:
        """Where models were compared at thresholds for a goal, each gated one must also meet that goal."""
        choices = {} if self.baseline is None else self.subject.choices
        return {name: choice for name, choice in choices.items() if name != self.baseline}

    @property
    def findings(self) -> tuple[Finding, ...]:
        return distinct([*self._cautions, *self.subject.findings])

    def __bool__(self) -> bool:
        """True only when met, so that `assert check` is a safe gate."""
        return self.status == "met"

    def table(self) -> pl.DataFrame:
        """A row for each condition, with its bound and its status.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).check("recall >= 0.4").table()["status"].item()
        'met'
        """
        return verdicts_table(self.conditions, self._each)

    def to_dict(self) -> dict[str, Any]:
        conditions = [({} if v.subject is None else {self._each: v.subject}) | v.to_dict() for v in self.conditions]
        facts: dict[str, Any] = {"status": self.status, "guarantee": self.guarantee, "conditions": conditions}
        facts |= {} if self.baseline is None else {"baseline_model": self.baseline}
        return self.subject.to_dict() | facts | {"findings": [finding.to_dict() for finding in self.findings]}


def verdicts_table(verdicts: Iterable[ConditionResult], each: str) -> pl.DataFrame:
    schema = {each: str, "metric": str, "operator": str, "target": float, "value": float, "bound": float, "status": str}
    rows = [
        (
            v.subject,
            v.condition.name,
            v.condition.operator,
            v.condition.target,
            v.value,
            v.bound,
            v.status,
            v.needed,
            v.of,
        )
        for v in verdicts
    ]
    table = pl.DataFrame(rows, schema=schema | {"needed": int, "of": str}, orient="row")
    return table.drop(each) if table[each].null_count() == len(table) else table
