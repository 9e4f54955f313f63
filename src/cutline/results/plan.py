"""How many cases to label."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import number, share
from cutline.basics.wording import listed
from cutline.decisions.goals import Condition, parse_requirement
from cutline.decisions.sample_size import cases_for_power, cases_with_errors, error_rate_of, least_cases
from cutline.inference.scenario import Scenario
from cutline.metrics.record import of_kind
from cutline.results.base import SCHEMA, Result

_ERRORS_SHOWN = np.array([0, 1, 2, 5, 10, 20])


@dataclass(frozen=True)
class Need:
    """What one condition asks for."""

    condition: Condition
    minimum: int
    expected: float | None
    needed: int | None
    errors_allowed: int | None
    # The share of all rows that are of the kind counted, where it is known.
    share: float | None

    @property
    def of(self) -> str:
        return "rows" if self.condition.metric.among == "total" else str(self.condition.metric.among)

    def rows(self, cases: float | None) -> int | None:
        return None if cases is None or self.share is None else math.ceil(cases / self.share - 1e-6)

    def to_dict(self) -> dict[str, Any]:
        facts = {"minimum": self.minimum, "needed": self.needed, "of": self.of, "errors_allowed": self.errors_allowed}
        return facts | {
            "minimum_rows": self.rows(self.minimum),
            "needed_rows": self.rows(self.needed),
            "expected": self.expected,
        }


class Plan(Result):
    """What `cutline.plan` returns. With several conditions, the attributes are those of the most demanding.

    >>> import cutline as cl
    >>> cl.plan("sensitivity >= 0.95", prevalence=0.02).minimum_rows
    2950
    """

    conditions: tuple[Need, ...]
    power: float
    _setting: Scenario
    # The cases needed if none is misjudged; those from which the stated power holds; and of what kind they are.
    minimum: int
    needed: int | None
    of: str
    # The same in rows of all kinds, given a prevalence.
    minimum_rows: int | None
    needed_rows: int | None

    def __init__(self, needs: list[Need], power: float, setting: Scenario) -> None:
        self._set(conditions=tuple(needs), power=power, _setting=setting, **_most_demanding(needs).to_dict())

    def table(self) -> pl.DataFrame:
        """For each condition, the cases that prove it with a given number of errors among them.

        >>> import cutline as cl
        >>> cl.plan("recall >= 0.95").table().select("errors", "cases").rows()[:2]
        [(0, 59), (1, 93)]
        """
        rows = [
            (str(need.condition), int(errors), int(cases), need.of, need.rows(cases))
            for need in self.conditions
            for errors, cases in zip(
                _ERRORS_SHOWN, cases_with_errors(need.condition, _ERRORS_SHOWN, self._setting.alpha), strict=True
            )
        ]
        return pl.DataFrame(
            rows, schema={"condition": str, "errors": int, "cases": int, "of": str, "rows": int}, orient="row"
        )

    def to_dict(self) -> dict[str, Any]:
        conditions = [
            {"metric": need.condition.metric.name, "operator": need.condition.operator, "target": need.condition.target}
            | need.to_dict()
            for need in self.conditions
        ]
        options = {
            "power": self.power,
            "prevalence": self._setting.prevalence,
            "confidence_level": self._setting.confidence_level,
        }
        return {"schema": SCHEMA} | _most_demanding(self.conditions).to_dict() | options | {"conditions": conditions}


def _most_demanding(needs: "list[Need] | tuple[Need, ...]") -> Need:
    return max(needs, key=lambda need: need.rows(need.needed or need.minimum) or need.needed or need.minimum)


def plan(
    requirement: str,
    *,
    expected: Any = None,
    power: float = 0.8,
    prevalence: float | None = None,
    confidence_level: float = 0.95,
) -> Plan:
    """How many cases to label to prove a requirement on proportions, at a threshold fixed beforehand.

    `expected` is the value that you believe to be true, one for each condition. Then `needed` is the size from
    which the chance of proving it stays at `power` or above.

    >>> import cutline as cl
    >>> plan = cl.plan("specificity >= 0.999", expected=0.9995)
    >>> plan.minimum, plan.needed, plan.of
    (2995, 21883, 'negatives')
    """
    conditions, setting = parse_requirement(requirement), Scenario.of(prevalence, None, confidence_level)
    beliefs = [None] * len(conditions) if expected is None else np.ravel(np.array(expected, object)).tolist()
    if len(beliefs) != len(conditions):
        raise InputError(f"Give one {option('expected')} value for each of the {len(conditions)} conditions, in order.")
    power = share(power, "The power")
    # Each may miss by a share of the allowance, so that all are proven together with the stated power.
    each = 1 - (1 - power) / len(conditions)
    return Plan(
        [_need(c, belief, each, setting) for c, belief in zip(conditions, beliefs, strict=True)], power, setting
    )


def _need(condition: Condition, belief: Any, power: float, setting: Scenario) -> Need:
    metric = condition.metric
    if metric.among is None:
        proportions = listed([known.name for known in of_kind("threshold") if known.among], most=20)
        raise InputError(
            f"A plan is for proportions ({proportions}), and {metric.name} is not one. "
            "Check it on a pilot sample instead: an unproven check says how much more data it needs."
        )
    minimum = least_cases(condition, setting.alpha)
    if minimum is None or minimum > 1e13:
        raise InputError(f"No sample can prove {condition}, as the next case may always be wrong. Allow some errors.")
    expected = needed = errors = None
    if belief is not None:
        expected = float(number(belief, "The expected value"))
        if not 0 <= error_rate_of(condition, expected) < error_rate_of(condition, condition.target):
            better = "above the target, up to 1" if condition.sign > 0 else "below the target, down to 0"
            raise InputError(f"To prove {condition}, the expected value must lie {better}, but is {expected:g}.")
        needed, errors = cases_for_power(condition, expected, power, setting.alpha)
    prevalence = setting.prevalence
    shares = {"total": 1.0} | ({} if prevalence is None else {"positives": prevalence, "negatives": 1 - prevalence})
    return Need(condition, minimum, expected, needed, errors, shares.get(metric.among))
