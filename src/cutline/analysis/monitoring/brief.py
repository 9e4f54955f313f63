"""What is to be watched: the policy's own promise, unless the user asks for something else."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

from cutline.analysis.monitoring.readings import WITHOUT_LABELS
from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.wording import quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import Condition, parse_goal, parse_requirement
from cutline.inference.scenario import Scenario
from cutline.inputs.periods import Delay
from cutline.inputs.request import Request
from cutline.metrics.band import check_band_metrics
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate, precision, review_rate, sensitivity
from cutline.policies.spec import PolicySpec

PSI = "psi"
# Enough rows make any shift significant, so an alarm needs the one that by custom matters.
_CUSTOMARY_PSI = 0.1
# It stands in while a requirement is parsed.
_AS_A_METRIC = replace(flag_rate, name=PSI, range=(0.0, math.inf))


@dataclass(frozen=True, kw_only=True)
class Brief:
    spec: PolicySpec
    scenario: Scenario
    conditions: tuple[Condition, ...]
    psi_limit: float
    # Whether the user set that limit.
    limits_psi: bool
    horizon: int
    # None unless it was stated.
    delay: Delay | None
    has_truth: bool
    clustered: bool
    # Whether there are clusters or strata.
    designed: bool

    @classmethod
    def of(
        cls, spec: PolicySpec, request: Request, scenario: Scenario, require: str | None, horizon: object, delay: object
    ) -> Self:
        if spec.kind != "binary":
            raise InputError("Only a policy for two classes can be watched. Watch one class against the rest.")
        if spec.groups:
            spec.check_groups(len(request.by))
        if isinstance(horizon, bool) or not isinstance(horizon, Integral) or not 1 <= int(horizon) <= limits.PERIODS:
            raise InputError(f"The horizon is a number of periods from 1 to {limits.PERIODS:,}, not {quoted(horizon)}.")
        asked = requirement_of(spec, require)
        conditions = tuple(dict.fromkeys(own for own in asked if own.metric is not _AS_A_METRIC))
        on_psi = [own for own in asked if own.metric is _AS_A_METRIC]
        if any(own.sign > 0 for own in on_psi):
            raise InputError("The PSI has only an upper limit, as in 'psi <= 0.25'.")
        check_metrics([own.metric for own in conditions], scenario)
        if spec.reviews:
            check_band_metrics(own.metric for own in conditions if own.metric.kind == "threshold")
        return cls(
            spec=spec,
            scenario=scenario,
            conditions=conditions,
            psi_limit=min((own.target for own in on_psi), default=_CUSTOMARY_PSI),
            limits_psi=bool(on_psi),
            horizon=int(horizon),
            delay=None if delay is None else Delay.of(delay),
            has_truth=request.labelled,
            clustered=request.cluster is not None,
            designed=request.cluster is not None or request.strata is not None,
        )

    @lazy
    def shown(self) -> dict[str, Metric]:
        """By their names as typed. Those without a condition raise no alarm."""
        named = {own.name: own.metric for own in self.conditions}
        goal = parse_goal(self.spec.provenance.goal) if self.spec.provenance else None
        if goal and goal.objective and not self.scenario.lacks(goal.objective):
            named |= {} if goal.objective in named.values() else {goal.name: goal.objective}
        if all(metric in WITHOUT_LABELS for metric in named.values()):
            named |= {"recall": sensitivity, "precision": precision}
        asked = {own.name for own in self.conditions}
        kept = {n: own for n, own in named.items() if self.has_truth or n in asked or own in WITHOUT_LABELS}
        return {own.name: own for own in (flag_rate, review_rate)[: 1 + self.spec.reviews]} | kept


def requirement_of(spec: PolicySpec, require: str | None) -> tuple[Condition, ...]:
    """A limit on the PSI alone leaves the policy's conditions in place."""
    own = parse_goal(spec.provenance.goal).conditions if spec.provenance else ()
    if require is None:
        return own
    asked = parse_requirement(require, lambda name: _AS_A_METRIC if name == PSI else lookup(name))
    return asked + own if all(condition.metric is _AS_A_METRIC for condition in asked) else asked
