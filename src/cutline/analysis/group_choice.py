"""A threshold or a review band for each group, all proven together."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from cutline.analysis import findings, missing, policies
from cutline.analysis.band_choice import BandChoice
from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.choice import RuleChoice, ThresholdChoice
from cutline.analysis.gate import blocked
from cutline.analysis.groups import Groups, group_names
from cutline.analysis.model import Model
from cutline.basics.errors import InputError, UndefinedObjectiveError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import all_quoted, quoted
from cutline.counts.table import added
from cutline.decisions.gate import ConditionResult, Status, overall
from cutline.decisions.goals import Goal
from cutline.decisions.optimism import less_optimism
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.policies.by_hand import columns_of
from cutline.policies.matching import GroupColumn
from cutline.policies.spec import PolicySpec


@dataclass(frozen=True, eq=False)
class GroupChoices:
    # Each at its chosen rule or, where the goal failed, at the one that comes closest.
    groups: Groups
    choices: Mapping[Hashable, RuleChoice]
    goal: Goal
    guarantee: bool
    # The names of those in which the model answered no row.
    unanswered: tuple[str, ...]

    @classmethod
    def of(cls, groups: Groups, goal: Goal, guarantee: bool, review: bool) -> Self:
        """Each group picks its own threshold, so each could be wrong on its own: they share alpha (Bonferroni)."""
        if not isinstance(groups.first, ScoredModel):
            how = spelled("scores, or predicted=False", "--score")
            raise InputError(f"A goal picks each group's threshold, which needs the scores of two classes. Give {how}.")
        alpha = groups.scenario.alpha / len(groups.members) if guarantee else None
        choices = {
            group: _choice(_with_dropped_rows(groups, group), name, goal, alpha, review)
            for name, group in groups.names.items()
        }
        everyone = group_names(groups.worst_case.members) if groups.worst_case else {}
        unanswered = tuple(name for name, group in everyone.items() if group not in choices)
        return cls(
            groups.ruled_by({group: own.rule for group, own in choices.items()}), choices, goal, guarantee, unanswered
        )

    @lazy
    def named(self) -> dict[str, RuleChoice]:
        return {name: self.choices[group] for name, group in self.groups.names.items()}

    @lazy
    def conditions(self) -> tuple[ConditionResult, ...]:
        results = [replace(result, subject=name) for name, own in self.named.items() for result in own.conditions]
        for name in self.unanswered if self.guarantee else ():
            unknown = (
                ConditionResult(own, "unproven", math.nan, math.nan, subject=name) for own in self.goal.conditions
            )
            results += (blocked(result, "the model gave none of its rows a score") for result in unknown)
        return tuple(results)

    @lazy
    def status(self) -> Status:
        unknown: list[Status] = ["unproven"] if self.unanswered and self.guarantee and self.goal.conditions else []
        return overall([*(own.status for own in self.choices.values()), *unknown])

    @property
    def pooled(self) -> DecidedModel:
        assert isinstance(self.groups.overall, DecidedModel)
        return self.groups.overall

    @lazy
    def _on_new_data(self) -> DecidedModel:
        table, *lower = map(added, zip(*(own.expected_tables for own in self.choices.values()), strict=True))
        return replace(self.pooled, table=table, lower=next(iter(lower), None))

    def expected(self, metric: Metric) -> Estimate:
        """Of all groups together, on new data. Each group's choice flatters its own rows."""
        if metric.kind != "threshold":
            return self.groups.ranked.interval(metric)
        if self.status == "failed":
            return Estimate.undefined(
                "in some group no threshold meets the goal", self.groups.scenario.confidence_level
            )
        seen = self.pooled.interval(metric)
        if seen.reason is not None or self.pooled.has_guesses:
            return seen
        return less_optimism(metric, seen, self._on_new_data.value(metric))

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        groups, proving = self.groups, self.guarantee and bool(self.goal.conditions)
        of_all = [own for own in groups.ranked.findings(()) if own.code != findings.NO_BETTER]
        found = [*findings.of_guarantee(groups.clustered, proving), *self._of_groups(), *of_all]
        return (*found, *missing.unanswered_rows(groups.unanswered))

    def _of_groups(self) -> Iterator[Finding]:
        if small := [name for name, own in self.named.items() if own.model.too_small]:
            message = f"These groups have few rows of a class, so their thresholds are rough: {all_quoted(small, 5)}."
            yield Finding("small-groups", f"{message} Consider merging them.")
        if aimless := [name for name, own in self.named.items() if own.goal != self.goal]:
            message = f"For want of a class, {self.goal.name} is undefined in {all_quoted(aimless, 5)}."
            yield Finding("undefined-objective", f"{message} There the conditions alone picked the threshold.")
        if doubtful := [name for name, own in self.named.items() if own.unprofitable]:
            message = f"No saving over a rule that needs no scores is shown in {all_quoted(doubtful, 5)}."
            yield Finding(findings.NO_BETTER, message)

    @property
    def spec(self) -> PolicySpec:
        whole = self.groups.ranked
        assert isinstance(whole, ScoredModel)
        return PolicySpec(
            groups={group: own.rule for group, own in self.choices.items()},
            by=tuple(map(_with_chosen_levels, self.groups.columns, columns_of(self.choices))),
            score_type=policies.score_type(whole),
            provenance=policies.provenance(whole, self.goal, self.status, self.guarantee, self.findings),
            group_evidence={group: policies.evidence(own.model, own.conditions) for group, own in self.choices.items()},
            inputs=whole.metadata.paths,
        )


def _with_chosen_levels(column: GroupColumn, chosen: GroupColumn) -> GroupColumn:
    """A level whose rows were all dropped is unknown to the policy."""
    return column if column.edges else replace(column, levels=chosen.levels)


def _with_dropped_rows(groups: Groups, group: Hashable) -> Model:
    """A group is judged with its missing answers counted against it, and by whether all rows are a fair sample."""
    model, whole = groups.members[group], groups.ranked
    return model if whole.missing is None else replace(model, source=(whole, _WorstOf(groups, group)))


@dataclass(frozen=True)
class _WorstOf:
    groups: Groups
    group: Hashable

    def __call__(self, whole: Model) -> Model:
        assert self.groups.worst_case is not None
        return self.groups.worst_case.members[self.group]


def _choice(model: Model, name: str, goal: Goal, alpha: float | None, review: bool) -> RuleChoice:
    assert isinstance(model, ScoredModel)
    choose = BandChoice.of if review else ThresholdChoice.of
    try:
        return choose(model, goal, alpha)
    except UndefinedObjectiveError as error:
        if review or not goal.conditions:
            raise InputError(f"In the group {quoted(name)}: {error} Or merge it with another.") from None
    return choose(model, Goal(goal.conditions), alpha)
