"""Whether the evidence proves a condition, refutes it, or does neither, and how much more would."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cutline.basics.arrays import Value
from cutline.decisions.goals import Condition
from cutline.decisions.sample_size import least_cases
from cutline.inference.base import Inference
from cutline.inference.estimate import json_number

Status = Literal["met", "unproven", "failed"]

_MOST_CASES = 1e13


@dataclass(frozen=True)
class ConditionResult:
    """`bound` is the limit that refutes a failed condition, and otherwise the one that has to meet the target."""

    condition: Condition
    status: Status
    value: float
    bound: float
    # How many cases of which kind it rests on.
    cases: float = math.nan
    of: str = "rows"
    # If unproven: how many would settle it, should the rates stay as they are; and the fewest that could prove it.
    needed: int | None = None
    minimum: int | None = None
    reason: str | None = None
    # The group or the model, where there are several.
    subject: str | None = None
    # Whether it is unproven although the metric's ordinary two-sided interval clears the target.
    clears_as_interval: bool = False

    @property
    def metric(self) -> str:
        return self.condition.metric.name

    @property
    def holds_in_sample(self) -> bool:
        return bool(margin(self.condition, self.value) >= 0)

    def to_dict(self) -> dict[str, object]:
        condition = self.condition
        facts: dict[str, object] = {"metric": self.metric, "operator": condition.operator, "target": condition.target}
        facts |= {"value": json_number(self.value), "bound": json_number(self.bound), "status": self.status}
        if self.status == "unproven":
            facts |= {"needed": self.needed, "minimum": self.minimum, "of": self.of}
        return facts | ({"reason": self.reason} if self.reason else {})


def margin(condition: Condition, value: Value) -> Value:
    """By how much a value or a bound clears the target: from 0 up where it does. Rounding cannot fail it."""
    unit = 1.0 if math.isfinite(condition.metric.range[1]) else abs(condition.target) or 1.0
    return condition.sign * (value - condition.target) / unit + 1e-13


def overall(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    return "failed" if "failed" in found else "unproven" if "unproven" in found else "met"


def judge(
    condition: Condition, inference: Inference, guarantee: bool, tests: int, alpha: float | None = None
) -> ConditionResult:
    """All conditions must be proven, so each may use the whole `alpha`; any of `tests` could fail by chance.

    Without a `guarantee` the sample's value decides.
    """
    metric, alpha = condition.metric, alpha or inference.scenario.alpha
    bound = value = float(inference.value(metric))
    status: Status = "unproven"
    if not guarantee:
        status = "met" if margin(condition, value) >= 0 else "failed"
    elif not math.isnan(value):
        bound = float(inference.bound(metric, alpha, -condition.sign, proof=True))
        if margin(condition, bound) >= 0:
            status = "met"
        elif (against := refuting_bound(condition, inference, alpha / tests)) is not None:
            status, bound = "failed", against
    return explained(ConditionResult(condition, status, value, bound), inference, alpha, alpha / tests)


def refuting_bound(condition: Condition, inference: Inference, alpha: float) -> float | None:
    bound = float(inference.bound(condition.metric, alpha, condition.sign, proof=True))
    return bound if margin(condition, bound) < 0 else None


def explained(verdict: ConditionResult, inference: Inference, alpha: float, refuting_alpha: float) -> ConditionResult:
    """With what it rests on and, if unproven, how much data would settle it."""
    condition, metric = verdict.condition, verdict.condition.metric
    cases, of = inference.size(metric)
    undefined = math.isnan(verdict.value)
    verdict = replace(verdict, cases=cases, of=of, reason=inference.reason(metric) if undefined else None)
    if verdict.status != "unproven":
        return verdict
    # The exact binomial minimum counts the cases that the metric is a share of, and says nothing of clusters.
    binomial = metric.among is not None and of == ("rows" if metric.among == "total" else metric.among)
    minimum = least_cases(condition, alpha) if binomial else None
    if undefined:
        return replace(verdict, minimum=minimum, needed=minimum)
    proving = verdict.holds_in_sample
    level, side = (alpha, -condition.sign) if proving else (refuting_alpha, condition.sign)

    def settled(size: int) -> bool:
        bound = inference.bound(metric, level, side, proof=True, growth=size / cases)
        return bool(margin(condition, bound) >= 0) == proving

    interval_end = inference.bound(metric, inference.scenario.alpha / 2, -condition.sign)
    clears = bool(margin(condition, interval_end) >= 0)
    needed = least_size(settled, math.floor(cases))
    if needed is None and inference.rests_on_guesses(metric):
        return replace(verdict, reason="it depends on a kind of row that has no label")
    return replace(verdict, minimum=minimum, needed=needed, clears_as_interval=clears)


def least_size(settled: Callable[[int], bool], unsettled: int) -> int | None:
    """The least size above `unsettled` that settles the matter, to four digits, or None if none would."""
    high = 4 * max(unsettled, 1)
    while not settled(high):
        if high > _MOST_CASES:
            return None
        unsettled, high = high, 16 * high
    while high - unsettled > max(1, high // 20_000):
        middle = (unsettled + high) // 2
        unsettled, high = (unsettled, middle) if settled(middle) else (middle, high)
    return high
