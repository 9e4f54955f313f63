"""How many cases to label."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import number, share
from cutline.basics.wording import listed
from cutline.decisions.goals import Condition, parse_requirement
from cutline.decisions.sample_size import cases_for_power, cases_with_errors, error_rate_of, least_cases
from cutline.inference.scenario import Scenario
from cutline.metrics.record import of_kind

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

    def sizes(self) -> dict[str, object]:
        own = {name: getattr(self, name) for name in ("minimum", "needed", "of", "errors_allowed", "expected")}
        return own | {"minimum_rows": self.rows(self.minimum), "needed_rows": self.rows(self.needed)}


@dataclass(frozen=True)
class SamplePlan:
    needs: tuple[Need, ...]
    power: float
    scenario: Scenario

    @classmethod
    def of(cls, requirement: str, expected: object, power: object, scenario: Scenario) -> Self:
        conditions = parse_requirement(requirement)
        beliefs = [None] * len(conditions) if expected is None else np.ravel(np.array(expected, object)).tolist()
        if len(beliefs) != len(conditions):
            raise InputError(
                f"Give one {option('expected')} value for each of the {len(conditions)} conditions, in order."
            )
        stated = share(power, "The power")
        # Each may miss by a share of the allowance, so that all are proven together with the stated power.
        each = 1 - (1 - stated) / len(conditions)
        return cls(
            tuple(_need(*pair, each, scenario) for pair in zip(conditions, beliefs, strict=True)), stated, scenario
        )

    @property
    def most_demanding(self) -> Need:
        return max(self.needs, key=lambda need: need.rows(need.needed or need.minimum) or need.needed or need.minimum)

    def table(self) -> pl.DataFrame:
        rows = []
        for need in self.needs:
            sizes = cases_with_errors(need.condition, _ERRORS_SHOWN, self.scenario.alpha)
            for errors, cases in zip(_ERRORS_SHOWN, sizes, strict=True):
                rows.append((str(need.condition), int(errors), int(cases), need.of, need.rows(cases)))
        schema = {"condition": str, "errors": int, "cases": int, "of": str, "rows": int}
        return frames.of_rows(rows, schema)


def _need(condition: Condition, belief: object, power: float, scenario: Scenario) -> Need:
    metric = condition.metric
    if metric.among is None:
        proportions = listed([known.name for known in of_kind("threshold") if known.among], most=20)
        raise InputError(
            f"A plan is for proportions ({proportions}), and {metric.name} is not one. "
            "Check it on a pilot sample instead: an unproven check says how much more data it needs."
        )
    minimum = least_cases(condition, scenario.alpha)
    if minimum is None or minimum > 1e13:
        raise InputError(f"No sample can prove {condition}, as the next case may always be wrong. Allow some errors.")
    expected = needed = errors = None
    if belief is not None:
        expected = float(number(belief, "The expected value"))
        if not 0 <= error_rate_of(condition, expected) < error_rate_of(condition, condition.target):
            better = "above the target, up to 1" if condition.sign > 0 else "below the target, down to 0"
            raise InputError(f"To prove {condition}, the expected value must lie {better}, but is {expected:g}.")
        needed, errors = cases_for_power(condition, expected, power, scenario.alpha)
    prevalence = scenario.prevalence
    shares = {"total": 1.0} | ({} if prevalence is None else {"positives": prevalence, "negatives": 1 - prevalence})
    return Need(condition, minimum, expected, needed, errors, shares.get(metric.among))
