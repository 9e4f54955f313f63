"""How many cases to label."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import number, share
from cutline.basics.wording import listed
from cutline.decisions.goals import Condition, parse_requirement
from cutline.decisions.power import LowerLimit, cases_to_prove, of_auc, of_paired_aucs, of_paired_shares
from cutline.decisions.sample_size import cases_for_power, cases_with_errors, error_rate_of, least_cases
from cutline.inference.scenario import Scenario
from cutline.metrics.ranking import gini, roc_auc
from cutline.metrics.record import Metric, of_kind

_ERRORS_SHOWN = np.array([0, 1, 2, 5, 10, 20])
_POWERS_SHOWN = (0.5, 0.8, 0.9, 0.95)
_USUAL_CORRELATION = 0.5
_NEVER = "No sample can prove {}, as the next case may always be wrong. Allow some errors."


@dataclass(frozen=True)
class Need:
    """What one condition asks for."""

    condition: Condition
    # None for a difference, where no outcome is flawless.
    minimum: int | None
    expected: float | None
    needed: int | None
    errors_allowed: int | None
    # The share of all rows that are of the kind counted, where it is known.
    share: float | None
    # Where errors are not counted: the cases needed for some chances of proof.
    by_power: Mapping[float, int | None] = field(default_factory=dict)

    @property
    def of(self) -> str:
        return "rows" if self.condition.metric.among == "total" else self.condition.metric.among or "positives"

    @property
    def counts_errors(self) -> bool:
        return self.minimum is not None and self.condition.metric.among is not None

    def rows(self, cases: float | None) -> int | None:
        return None if cases is None or self.share is None else math.ceil(cases / self.share - 1e-6)

    def sizes(self) -> dict[str, object]:
        own = {name: getattr(self, name) for name in ("minimum", "needed", "of", "errors_allowed", "expected")}
        return own | {"minimum_rows": self.rows(self.minimum), "needed_rows": self.rows(self.needed)}


@dataclass(frozen=True)
class Pair:
    """What is believed of a new model and its baseline, which will be tested on the same rows."""

    disagreement: float | None
    baseline_auc: float | None
    correlation: float

    @classmethod
    def of(cls, disagreement: object, baseline_auc: object, correlation: object) -> Self | None:
        if correlation is not None and baseline_auc is None:
            raise InputError(f"{option('correlation')} is for comparing AUCs, so it needs {option('baseline_auc')}.")
        if disagreement is None and baseline_auc is None:
            return None
        together = _USUAL_CORRELATION if correlation is None else float(number(correlation, "The correlation"))
        if not -1 < together < 1:
            raise InputError(f"The correlation must lie between -1 and 1, but is {together:g}.")
        return cls(
            None if disagreement is None else share(disagreement, "The disagreement"),
            None if baseline_auc is None else share(baseline_auc, "The baseline's AUC"),
            together,
        )


@dataclass(frozen=True)
class SamplePlan:
    needs: tuple[Need, ...]
    power: float
    scenario: Scenario
    # If the conditions are on a difference.
    pair: Pair | None

    @classmethod
    def of(cls, requirement: str, expected: object, power: object, scenario: Scenario, pair: Pair | None) -> Self:
        conditions = parse_requirement(requirement, differences=pair is not None)
        beliefs = [None] * len(conditions) if expected is None else np.ravel(np.array(expected, object)).tolist()
        if len(beliefs) != len(conditions):
            raise InputError(
                f"Give one {option('expected')} value for each of the {len(conditions)} conditions, in order."
            )
        stated = share(power, "The power")
        # Each may miss by a share of the allowance, so that all are proven together with the stated power.
        each = 1 - (1 - stated) / len(conditions)
        needs = tuple(_need(*own, each, scenario, pair) for own in zip(conditions, beliefs, strict=True))
        return cls(needs, stated, scenario, pair)

    @property
    def most_demanding(self) -> Need:
        def size(need: Need) -> int:
            return need.rows(need.needed or need.minimum) or need.needed or need.minimum or 0

        return max(self.needs, key=size)

    def table(self) -> pl.DataFrame:
        rows = []
        for need in self.needs:
            sizes: list[tuple[int | None, int | None, float | None]] = [(0, need.minimum, None)]
            if need.counts_errors:
                least = cases_with_errors(need.condition, _ERRORS_SHOWN, self.scenario.alpha).astype(int).tolist()
                sizes = [(errors, size, None) for errors, size in zip(_ERRORS_SHOWN.tolist(), least, strict=True)]
            elif need.by_power:
                sizes = [(None, size, power) for power, size in need.by_power.items()]
            rows += [(str(need.condition), errors, size, need.of, need.rows(size), p) for errors, size, p in sizes]
        schema = {"condition": str, "errors": int, "cases": int, "of": str, "rows": int, "power": float}
        table = frames.of_rows(rows, schema)
        return table if any(need.by_power for need in self.needs) else table.drop("power")


def _need(condition: Condition, belief: object, power: float, scenario: Scenario, pair: Pair | None) -> Need:
    metric = condition.metric
    if metric not in (roc_auc, gini) and (metric.among is None or metric.valued):
        proportions = listed([known.name for known in of_kind("threshold") if known.among], most=20)
        raise InputError(
            f"A plan is for the AUC and for proportions ({proportions}), and {metric.name} is not one. "
            "Check it on a pilot sample instead: an unproven check says how much more data it needs."
        )
    prevalence, expected = scenario.prevalence, None if belief is None else float(number(belief, "The expected value"))
    shares = {"total": 1.0} | ({} if prevalence is None else {"positives": prevalence, "negatives": 1 - prevalence})
    need = Need(condition, None, expected, None, None, shares.get(metric.among or "positives"))
    if pair is not None or metric.among is None:
        return _approximated(need, power, scenario, pair)
    minimum = least_cases(condition, scenario.alpha)
    if minimum is None or minimum > 1e13:
        raise InputError(_NEVER.format(condition))
    needed = errors = None
    if expected is not None:
        if not 0 <= error_rate_of(condition, expected) < error_rate_of(condition, condition.target):
            better = "above the target, up to 1" if condition.sign > 0 else "below the target, down to 0"
            raise InputError(f"To prove {condition}, the expected value must lie {better}, but is {expected:g}.")
        needed, errors = cases_for_power(condition, expected, power, scenario.alpha)
    return replace(need, minimum=minimum, needed=needed, errors_allowed=errors)


def _approximated(need: Need, power: float, scenario: Scenario, pair: Pair | None) -> Need:
    """Without a prevalence, the classes are taken as equal."""
    condition, negatives_each = need.condition, 1 / (scenario.prevalence or 0.5) - 1
    metric, alpha = condition.metric, scenario.alpha
    if metric.among is None and condition.sign < 0:
        raise InputError(f"A plan proves that an AUC is high enough, so write {condition.name} >= ...")

    def scaled(value: float) -> float:
        """As an AUC or a share, which has to be high."""
        return condition.sign * (value - (0 if pair else metric.range[0])) / metric.span

    target = scaled(condition.target)
    if pair is None:
        need = replace(need, minimum=cases_to_prove(of_auc(1, negatives_each), target, 0.5, alpha))
        if need.minimum is None or target == 1:
            raise InputError(_NEVER.format(condition))
        if need.expected is None:
            return need
    if need.expected is None:
        raise InputError(f"Give the difference that you believe to be true, as in {option('expected', 0.02)}.")
    if not target < (expected := scaled(need.expected)) <= 1:
        side = "above" if condition.sign > 0 else "below"
        raise InputError(
            f"To prove {condition}, the expected value must lie {side} the target, but is {need.expected:g}."
        )
    limit = of_auc(expected, negatives_each) if pair is None else _paired(pair, metric, expected, negatives_each)
    if (needed := cases_to_prove(limit, target, power, alpha)) is None:
        raise InputError(f"An expected {need.expected} is too close to the target of {condition} for any sample.")
    return replace(
        need, needed=needed, by_power={own: cases_to_prove(limit, target, own, alpha) for own in _POWERS_SHOWN}
    )


def _paired(pair: Pair, metric: Metric, lead: float, negatives_each: float) -> LowerLimit:
    if metric.among is None:
        if pair.baseline_auc is None:
            raise InputError(f"To compare AUCs, give {option('baseline_auc')}, that of the model to beat.")
        if not 0 < pair.baseline_auc + lead < 1:
            raise InputError(
                f"The expected value is a difference, and would give an AUC of {pair.baseline_auc + lead:g}."
            )
        return of_paired_aucs(pair.baseline_auc + lead, pair.baseline_auc, pair.correlation, negatives_each)
    if metric.among in ("flagged", "passed"):
        raise InputError(f"Two models flag different rows, so {metric.name} has no paired plan. Check a pilot sample.")
    if pair.disagreement is None or pair.disagreement < abs(lead):
        raise InputError(
            f"To compare {metric.name}, give {option('disagreement')}: the share of those cases that the two models "
            f"decide differently, which is at least the expected difference of {abs(lead):g}."
        )
    return of_paired_shares(lead, pair.disagreement)
