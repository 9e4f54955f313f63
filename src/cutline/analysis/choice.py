"""A threshold chosen for a goal, and whether it is shown to pay."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from cutline.analysis import findings, missing
from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.gate import held_back, unless_biased
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.counts.table import CountTable
from cutline.decisions.baseline import Rival
from cutline.decisions.choosing import Chooser
from cutline.decisions.cost_curves import Leeway
from cutline.decisions.gate import ConditionResult, Status, overall
from cutline.decisions.goals import Goal
from cutline.decisions.rule import DecisionRule, Origin
from cutline.decisions.selection import Selection
from cutline.inference.design import DesignEffect
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost


@dataclass(frozen=True, eq=False)
class RuleChoice(ABC):
    """A threshold or a review band."""

    # At the chosen rule or, for a goal that failed, at the one that comes closest.
    model: ScoredModel
    status: Status
    conditions: tuple[ConditionResult, ...]

    @property
    @abstractmethod
    def goal(self) -> Goal: ...

    @property
    @abstractmethod
    def guarantee(self) -> bool: ...

    @property
    @abstractmethod
    def effects(self) -> Iterable[DesignEffect]:
        """Those that the search allowed for."""

    @abstractmethod
    def less_optimism(self, metric: Metric) -> Estimate: ...

    @property
    @abstractmethod
    def expected_tables(self) -> tuple[CountTable, ...]:
        """On new data: the matrix at the threshold and, for a band, the one at `review_from`."""

    @property
    def about_as_good(self) -> tuple[float, float] | None:
        return None

    @property
    def leeway(self) -> Leeway | None:
        return None

    @property
    def rule(self) -> DecisionRule:
        assert self.model.rule is not None
        return self.model.rule

    @property
    def decided(self) -> DecidedModel:
        assert self.model.decided is not None
        return self.model.decided

    @property
    def threshold(self) -> float | None:
        return None if self.status == "failed" else self.rule.threshold

    @property
    def outcome(self) -> ScoredModel:
        """The model, without a threshold if the goal failed."""
        return replace(self.model, rule=None, picked=()) if self.status == "failed" else self.model

    def expected(self, metric: Metric) -> Estimate:
        """On new data."""
        if metric.kind != "threshold":
            return self.model.interval(metric)
        if self.status == "failed":
            return Estimate.undefined("no threshold meets the goal", self.model.scenario.confidence_level)
        return self.less_optimism(metric)

    @lazy
    def trivial(self) -> bool:
        """Whether it flags nothing, or everything."""
        flagged = {table.flagged_cases for table in (self.decided.table, self.decided.lower) if table}
        return flagged in ({0}, {self.model.baseline.everything.flagged_cases})

    @lazy
    def rival(self) -> Rival | None:
        """After a cost goal: the cheaper of the trivial rules that keep its conditions."""
        pursued = self.goal.objective is expected_cost and self.goal.sign < 0 and self.status != "failed"
        return self.model.baseline.rival(self.goal.conditions) if pursued else None

    @lazy
    def unprofitable(self) -> bool:
        """Whether the interval of the cost to expect reaches the rival's."""
        return self.rival is not None and not self.expected(expected_cost).high < self.rival.cost

    @lazy
    def pays_only_where_answered(self) -> bool:
        """Whether the saving is in doubt once the model's missing answers are counted against it."""
        worst = self.model.worst_case if self.rival and not self.trivial else None
        if not isinstance(worst, ScoredModel) or (rival := worst.baseline.rival(self.goal.conditions)) is None:
            return False
        return not worst.interval(expected_cost).high < rival.cost

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        model, proving = self.model, self.guarantee and bool(self.conditions)
        found = [*findings.of_guarantee(model.clustered, proving)]
        found += findings.of_clusters(self.effects)
        if self.rival and self.unprofitable and self.trivial:
            message = f"The scores do not help here: no threshold that suits the goal beats {self.rival.rule}."
            found.append(Finding(findings.NO_BETTER, message))
        elif self.rival and self.unprofitable and not model.has_guesses:
            found.append(findings.cost_no_better(model.value(expected_cost), self.rival.rule, self.rival.cost))
        elif self.pays_only_where_answered:
            message = "No saving is shown once the model's missing answers are counted as mistakes."
            found.append(Finding(findings.NO_BETTER, message))
        of_scores = model.ranking_cautions()
        # Conditions and costs each have their own idea of good enough.
        judged = bool(self.conditions) or self.goal.objective is expected_cost
        for finding in model.findings(self.goal.metrics):
            beside_the_point = finding.code == findings.NO_BETTER and judged and finding not in of_scores
            if not beside_the_point and finding.code not in {known.code for known in found}:
                found.append(finding)
        return (*found, *missing.unanswered_rows(model.unanswered))


@dataclass(frozen=True, eq=False)
class ThresholdChoice(RuleChoice):
    # On the rows that it answered, and on those that the conditions were judged on.
    selection: Selection
    proving: Selection

    @classmethod
    def of(cls, model: ScoredModel, goal: Goal, alpha: float | None, origin: Origin = "goal") -> Self:
        """Without an `alpha`, the sample's own values decide."""
        chooser = Chooser(model.scored, model.scenario, goal, alpha)
        status, conditions, strictest = chooser.status, chooser.verdicts, None
        if alpha is not None and conditions and status == "met" and isinstance(model.worst_case, ScoredModel):
            worst = Chooser(model.worst_case.scored, model.scenario, goal, alpha)
            # A threshold that flags everything would also flag the rows that have no score.
            if worst.status == "met" and worst.table.flagged_cases < model.worst_case.rows:
                chooser, strictest = (
                    Chooser(model.scored, model.scenario, goal, None, following=worst),
                    Selection(worst),
                )
                values = [float(chooser.inference.value(own.metric)) for own in goal.conditions]
                conditions = tuple(replace(own, value=value) for own, value in zip(worst.verdicts, values, strict=True))
            else:
                strict, shortfall = model.worst_case.at(chooser.threshold), "no threshold is shown to give it"
                held = (held_back(own, strict.inference(own.condition.metric), alpha, shortfall) for own in conditions)
                status, conditions = "unproven", tuple(held)
        rule = DecisionRule(chooser.threshold, model.scored.scale.lower_is_positive, origin, bool(chooser.trivial_rule))
        selection = Selection(chooser)
        return cls(model.ruled_by(rule), *settled(model, status, conditions, alpha), selection, strictest or selection)

    @property
    def goal(self) -> Goal:
        return self.selection.chooser.goal

    @property
    def guarantee(self) -> bool:
        return self.proving.chooser.alpha is not None

    @property
    def effects(self) -> Iterable[DesignEffect]:
        return self.selection.chooser.effects.values()

    def less_optimism(self, metric: Metric) -> Estimate:
        return self.selection.expected(metric)

    @property
    def expected_tables(self) -> tuple[CountTable, ...]:
        return (self.selection.expected_table,)

    @property
    def about_as_good(self) -> tuple[float, float] | None:
        return self.proving.about_as_good if self.status == "met" else None

    @property
    def leeway(self) -> Leeway | None:
        return self.proving.leeway if self.status == "met" and not self.model.has_guesses else None


def settled(
    model: ScoredModel, status: Status, conditions: tuple[ConditionResult, ...], alpha: float | None
) -> tuple[Status, tuple[ConditionResult, ...]]:
    """A search's outcome, with what the search could not know."""
    if len(conditions) > 1:
        # Refuting one condition at this threshold would not settle the goal, as another may meet them all.
        conditions = tuple(own if own.holds_in_sample else replace(own, needed=None) for own in conditions)
    if alpha is not None and conditions and model.label_bias:
        conditions = unless_biased(conditions, model.label_bias)
        status = overall(result.status for result in conditions)
    return status, conditions
