"""A value with its interval."""

import math
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from cutline.basics.finding import Finding
from cutline.basics.wording import figure, p_text, percent


def json_number(value: object) -> object:
    """Strict JSON has neither NaN nor infinities."""
    if not isinstance(value, float):
        return value
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if math.isnan(value) else float(value)


@dataclass(frozen=True, repr=False)
class Estimate:
    """`value`, between `low` and `high` at `confidence_level`. An undefined one is NaN, and has a `reason`.

    >>> import cutline as cl
    >>> recall = cl.Confusion(tp=8, fp=1, fn=0, tn=9).interval("recall")
    >>> recall
    1.000 (95% interval 0.631 to 1.000, clopper-pearson)
    >>> round(recall.low, 4)
    0.6306
    """

    value: float
    low: float
    high: float
    method: str
    confidence_level: float = field(default=0.95, kw_only=True)
    reason: str | None = field(default=None, kw_only=True)
    p_value: float | None = field(default=None, kw_only=True)
    findings: tuple[Finding, ...] = field(default=(), kw_only=True)

    @classmethod
    def undefined(cls, reason: str, confidence_level: float) -> "Estimate":
        return cls(math.nan, math.nan, math.nan, "none", confidence_level=confidence_level, reason=reason)

    def __float__(self) -> float:
        return self.value

    @property
    def span(self) -> str:
        return "" if math.isnan(self.low) else f"{figure(self.low)} to {figure(self.high)}"

    def __repr__(self) -> str:
        if self.reason is not None:
            return f"undefined ({self.reason})"
        test = "" if self.p_value is None else f", {p_text(self.p_value)}"
        line = f"{figure(self.value)} ({percent(self.confidence_level)} interval {self.span}{test}, {self.method})"
        return "\n".join([line, *map(str, self.findings)])

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        """As strict JSON holds it.

        >>> import cutline as cl
        >>> list(cl.Confusion(tp=8, fp=1, fn=2, tn=9).interval("recall").to_dict())
        ['value', 'low', 'high', 'method']
        """
        if self.reason is not None:
            return {"value": None, "reason": self.reason}
        facts = {"value": self.value, "low": self.low, "high": self.high, "method": self.method}
        facts |= {} if self.p_value is None else {"p_value": self.p_value}
        findings = {"findings": [finding.to_dict() for finding in self.findings]} if self.findings else {}
        return {name: json_number(fact) for name, fact in facts.items()} | findings

    def table(self) -> pl.DataFrame:
        """As a Polars frame of one row.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).interval("recall").table()["value"].item()
        0.8
        """
        row = {"value": self.value, "low": self.low, "high": self.high, "method": self.method}
        return pl.DataFrame([row | ({} if self.p_value is None else {"p_value": self.p_value})])
