"""The result of a release gate."""

from pathlib import Path

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import Thresholds
from cutline.analysis.gate import Gate
from cutline.basics.lazy import lazy
from cutline.decisions.gate import ConditionResult, Status
from cutline.results.base import Result
from cutline.summaries.base import ChartedSummary
from cutline.summaries.gate import GateSummary


class Check(Result):
    """Whether a requirement is `met`, `unproven` or `failed`, with the result of each of its `conditions`.

    >>> import cutline as cl
    >>> gate = cl.Confusion(tp=158, fp=14, fn=22, tn=264).check("specificity >= 0.94")
    >>> gate.status, round(gate.conditions[0].bound, 3)
    ('unproven', 0.922)
    """

    # The result that was checked.
    subject: Result
    conditions: tuple[ConditionResult, ...]
    guarantee: bool
    # The model that the others were measured against, in a comparison.
    baseline: str | None
    _gate: Gate
    _of_subject: ChartedSummary

    def __init__(self, gate: Gate, subject: Result, of_subject: ChartedSummary) -> None:
        self._set(_gate=gate, _of_subject=of_subject, subject=subject)
        self._set(conditions=gate.conditions, guarantee=gate.guarantee, baseline=gate.baseline)

    @lazy
    def overview(self) -> GateSummary:
        return GateSummary(self._gate, self._of_subject)

    @property
    def status(self) -> Status:
        return self._gate.status

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.subject.paths

    def with_threshold(self, threshold: Thresholds) -> Result:
        return self.subject.with_threshold(threshold)

    def as_reported(self) -> Result:
        of_subject = self.subject.as_reported().overview
        assert isinstance(of_subject, ChartedSummary)
        return Check(self._gate, self.subject, of_subject)

    def table(self) -> pl.DataFrame:
        """A row for each condition, with its bound and its status.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).check("recall >= 0.4").table()["status"].item()
        'met'
        """
        each, rows = self._gate.each, []
        for own in self.conditions:
            asked = (own.condition.name, own.condition.operator, own.condition.target)
            rows.append((own.subject, *asked, own.value, own.bound, own.status, own.needed, own.of))
        schema = {each: str, "metric": str, "operator": str, "target": float, "value": float, "bound": float}
        table = frames.of_rows(rows, schema=schema | {"status": str, "needed": int, "of": str})
        return table.drop(each) if table[each].null_count() == len(table) else table
