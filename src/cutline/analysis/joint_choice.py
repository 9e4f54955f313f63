"""A threshold or a review band for each of several groups or labels, all proven together."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from cutline.analysis.band_choice import BandChoice
from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import RuleChoice, ThresholdChoice
from cutline.analysis.findings import NO_BETTER
from cutline.analysis.gate import blocked
from cutline.analysis.model import Model
from cutline.basics.errors import InputError, UndefinedObjectiveError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import all_quoted, quoted
from cutline.decisions.gate import ConditionResult, Status, overall
from cutline.decisions.goals import Goal
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric


@dataclass(frozen=True, eq=False)
class JointChoice(ABC):
    # "group" or "label".
    each: ClassVar[str]

    named: Mapping[str, RuleChoice]
    goal: Goal
    guarantee: bool
    # The names of those in which the model answered no row.
    unanswered: tuple[str, ...]

    @classmethod
    def choose_each(
        cls, models: Mapping[str, Model], goal: Goal, guarantee: bool, review: bool
    ) -> dict[str, RuleChoice]:
        """Each picks its own threshold, so each could be wrong on its own: they share alpha (Bonferroni)."""
        choose, choices = BandChoice.of if review else ThresholdChoice.of, dict[str, RuleChoice]()
        for name, model in models.items():
            assert isinstance(model, ScoredModel)
            alpha = model.scenario.alpha / len(models) if guarantee else None
            try:
                choices[name] = choose(model, goal, alpha)
            except UndefinedObjectiveError as error:
                if review or not goal.conditions:
                    way_out = "merge it with another" if cls.each == "group" else "leave it out"
                    raise InputError(f"In the {cls.each} {quoted(name)}: {error} Or {way_out}.") from None
                choices[name] = choose(model, Goal(goal.conditions), alpha)
        return choices

    @abstractmethod
    def expected(self, metric: Metric) -> Estimate:
        """Of them all together, on new data."""

    @property
    def objective(self) -> Metric | None:
        """As it is measured for them all together."""
        return self.goal.objective

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(self.cautions())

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
        return overall([*(own.status for own in self.named.values()), *unknown])

    def cautions(self) -> Iterator[Finding]:
        if aimless := [name for name, own in self.named.items() if own.goal != self.goal]:
            message = f"For want of a class, {self.goal.name} is undefined in {all_quoted(aimless, 5)}."
            yield Finding("undefined-objective", f"{message} There the conditions alone picked the threshold.")
        if doubtful := [name for name, own in self.named.items() if own.unprofitable]:
            message = f"No saving over a rule that needs no scores is shown in {all_quoted(doubtful, 5)}."
            yield Finding(NO_BETTER, message)
