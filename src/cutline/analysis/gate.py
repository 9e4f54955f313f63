"""The one gate: for a model, for each of its classes or groups, and for models against a baseline."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from cutline.analysis import missing
from cutline.analysis.findings import of_guarantee
from cutline.analysis.model import Claim
from cutline.basics.finding import Finding
from cutline.basics.wording import figure
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import ConditionResult, Status, judge, margin, overall
from cutline.decisions.goals import Condition
from cutline.inference.base import Inference
from cutline.inference.scenario import Scenario
from cutline.inputs.binary import Classes
from cutline.inputs.metadata import Metadata
from cutline.metrics.record import Metric
from cutline.metrics.threshold import review_rate

Each = Literal["class", "label", "group", "model"]
STATUSES: tuple[Status, ...] = ("failed", "unproven", "met")


class Gated(Protocol):
    @property
    def scenario(self) -> Scenario: ...
    @property
    def metadata(self) -> Metadata: ...
    @property
    def clustered(self) -> bool: ...
    @property
    def unanswered(self) -> int: ...
    def parse(self, requirement: str) -> Sequence[Condition]: ...
    def claims(self, conditions: Sequence[Condition]) -> list[Claim]: ...
    def findings(self, asked: Collection[Metric]) -> list[Finding]: ...

    def worst_claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        """The same claims with missing answers counted against the model that lacks them."""


@dataclass(frozen=True)
class Gate:
    conditions: tuple[ConditionResult, ...]
    guarantee: bool
    findings: tuple[Finding, ...]
    confidence_level: float
    classes: Classes
    # What a condition's subject names.
    each: Each
    # In a comparison: the model that the others were measured against, and how each fared on its own goal.
    baseline: str | None = None
    goals: Mapping[str, Status] = field(default_factory=dict)
    # Whether there are abstentions, and they count as mistakes.
    counts_abstentions: bool = False

    @property
    def status(self) -> Status:
        return overall([*(result.status for result in self.conditions), *self.goals.values()])


def check(subject: Gated, requirement: str, guarantee: bool, each: Each) -> Gate:
    conditions = subject.parse(requirement)
    asked = [condition.metric.measured for condition in conditions]
    check_metrics(asked, subject.scenario)
    results = _judged(subject.claims(conditions), guarantee)
    abstaining, counted = subject.metadata.abstaining, False
    if abstaining:
        # A bound on the abstentions excuses them. It must still hold in a group that has nothing else.
        bounds = [own for own in conditions if own.metric is review_rate and own.sign < 0]
        of_all_rows = _judged(subject.worst_claims(bounds or conditions), guarantee)
        results, counted = results | of_all_rows, bool(of_all_rows) and not bounds
    strict = [] if abstaining else subject.worst_claims(conditions)
    inferences = {(claim.subject, claim.condition): claim.inference for claim in strict}
    for key, worst in _judged(strict, guarantee).items():
        # A group in which the model answered nothing has no other result.
        seen = results.get(key)
        if worst.status != "met" and (seen is None or seen.status == "met"):
            results[key] = held_back(seen or worst, inferences[key], subject.scenario.alpha if guarantee else None)
    findings = [
        *of_guarantee(subject.clustered, guarantee),
        *subject.findings(asked),
        *missing.unanswered_rows(0 if abstaining else subject.unanswered),
    ]
    outcomes = unless_biased(results.values(), findings) if guarantee else tuple(results.values())
    level, classes = subject.scenario.confidence_level, subject.metadata.classes
    return Gate(outcomes, guarantee, tuple(findings), level, classes, each, counts_abstentions=counted)


def _judged(claims: Sequence[Claim], guarantee: bool) -> dict[tuple[str | None, Condition], ConditionResult]:
    return {
        (subject, condition): replace(judge(condition, inference, guarantee, len(claims)), subject=subject)
        for condition, inference, subject in claims
    }


def held_back(result: ConditionResult, worst: Inference, alpha: float | None, shortfall: str = "") -> ConditionResult:
    """Not met on the `worst` rows, where missing answers count as mistakes. Without an `alpha`, values decide."""
    condition = result.condition
    bound = value = float(worst.value(condition.metric))
    if alpha is not None:
        bound = float(worst.bound(condition.metric, alpha, -condition.sign, proof=True))
    seen = f"only {figure(bound)} is proven" if margin(condition, value) >= 0 else f"it is {figure(value)}"
    reason = f"{shortfall or seen} with the model's missing answers counted against it"
    return blocked(replace(result, bound=bound), reason, "failed" if alpha is None else "unproven")


def blocked(result: ConditionResult, reason: str, status: Status = "unproven") -> ConditionResult:
    """Not met, for a reason that more such rows would not remove."""
    return replace(result, status=status, reason=reason, needed=None, minimum=None, clears_as_interval=False)


def unless_biased(results: Iterable[ConditionResult], findings: Iterable[Finding]) -> tuple[ConditionResult, ...]:
    """Rows that are no fair sample neither prove nor refute."""
    if any(finding.code in (missing.LABELS_NOT_RANDOM, missing.VALUES_NOT_RANDOM) for finding in findings):
        return tuple(blocked(result, missing.BIASED) for result in results)
    return tuple(results)


def worst_first(results: Iterable[ConditionResult]) -> list[ConditionResult]:
    """Led by the condition that is most in the way, whatever order they were typed in."""

    def standing(result: ConditionResult) -> tuple[int, bool, float, str]:
        room = margin(result.condition, result.bound if result.holds_in_sample else result.value)
        known = room if room == room else -float("inf")
        return STATUSES.index(result.status), result.holds_in_sample, known, f"{result.subject} {result.condition}"

    return sorted(results, key=standing)
