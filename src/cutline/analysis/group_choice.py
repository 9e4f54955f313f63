"""A threshold or a review band for each group, all proven together."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from cutline.analysis import findings, missing, policies
from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.choice import RuleChoice
from cutline.analysis.groups import Groups, group_names
from cutline.analysis.joint_choice import JointChoice
from cutline.analysis.model import Model
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted
from cutline.counts.table import added
from cutline.decisions.goals import Goal
from cutline.decisions.optimism import less_optimism
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.policies.by_hand import columns_of
from cutline.policies.matching import GroupColumn
from cutline.policies.spec import PolicySpec


@dataclass(frozen=True, eq=False)
class GroupChoices(JointChoice):
    each = "group"

    # Each at its chosen rule or, where the goal failed, at the one that comes closest.
    groups: Groups

    @classmethod
    def of(cls, groups: Groups, goal: Goal, guarantee: bool, review: bool) -> Self:
        if isinstance(groups.first, MultilabelModel):
            raise InputError(f"With many labels, a goal picks a threshold for each label. Leave out {option('by')}.")
        if not isinstance(groups.first, ScoredModel):
            how = spelled("scores, or predicted=False", "--score")
            raise InputError(f"A goal picks each group's threshold, which needs the scores of two classes. Give {how}.")
        models = {name: _with_dropped_rows(groups, group) for name, group in groups.names.items()}
        named = cls.choose_each(models, goal, guarantee, review)
        everyone = group_names(groups.worst_case.members) if groups.worst_case else {}
        unanswered = tuple(name for name, group in everyone.items() if group not in groups.members)
        ruled = groups.ruled_by({groups.names[name]: own.rule for name, own in named.items()})
        return cls(named, goal, guarantee, unanswered, ruled)

    @lazy
    def choices(self) -> dict[Hashable, RuleChoice]:
        return {group: self.named[name] for name, group in self.groups.names.items()}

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
        found = [*findings.of_guarantee(groups.clustered, proving), *self._small_groups(), *self.cautions(), *of_all]
        return (*found, *missing.unanswered_rows(groups.unanswered))

    def _small_groups(self) -> Iterator[Finding]:
        if small := [name for name, own in self.named.items() if own.model.too_small]:
            message = f"These groups have few rows of a class, so their thresholds are rough: {all_quoted(small, 5)}."
            yield Finding("small-groups", f"{message} Consider merging them.")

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
