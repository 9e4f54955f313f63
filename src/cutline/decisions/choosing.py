"""The best threshold for a goal, among those where its conditions are proven."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError, UndefinedObjectiveError
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.counts.grid import Grid
from cutline.counts.model_scores import ModelScores
from cutline.counts.search import WORST, Look, Merit, Search, at_points
from cutline.counts.table import CountTable
from cutline.counts.thresholds import ScoreScale
from cutline.decisions.baseline import EXACT, TrivialInference
from cutline.decisions.gate import ConditionResult, Status, explained, judge, margin, refuting_bound
from cutline.decisions.goals import Condition, Goal
from cutline.decisions.proofs import Proof, prove
from cutline.inference.base import Inference
from cutline.inference.design import INDEPENDENT, DesignEffect
from cutline.inference.matrix import EMPTY, MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.intervals import AtLevel
from cutline.metrics.multiclass import ClassMetric
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, review_rate

_ROUNDS_FOR_EFFECTS = 4


def check_metrics(metrics: list[Metric], scenario: Scenario) -> None:
    # Many classes have their costs in a matrix, which their model checks.
    lacking = {scenario.lacks(metric) for metric in metrics if not isinstance(metric, ClassMetric)}
    if "values" in lacking:
        raise InputError(f"value_recall needs each row's value, such as {option('value', 'amount')}.")
    if "costs" in lacking:
        example = spelled("costs=cl.Costs(fp=20, fn=1)", "--cost fp=20,fn=1")
        raise InputError(f"expected_cost needs a cost for each kind of error, such as {example}.")


@dataclass(frozen=True)
class Pick:
    """A threshold of the search, with the score just below it. Either is empty where there is none."""

    cut: Array
    below: Array

    @classmethod
    def at(cls, search: Search, point: int) -> Self:
        below = search.next_lower_score(point)
        return cls(search.grid.scores[max(point - 1, 0) : point], below)

    def as_typed(self, scale: ScoreScale) -> float:
        if not len(self.cut):
            return scale.beyond
        return scale.between(self.cut[0], self.below[0]) if len(self.below) else scale.last(self.cut[0])

    def point_in(self, grid: Grid) -> int:
        return int(np.count_nonzero(grid.scores >= self.cut[0])) if len(self.cut) else 0


class Chooser:
    """Without an `alpha`, the sample's own values decide. `following` another, it takes that one's pick."""

    pick: Pick
    proofs: list[Proof]

    def __init__(
        self, scored: ModelScores, scenario: Scenario, goal: Goal, alpha: float | None, following: Self | None = None
    ) -> None:
        for metric in goal.metrics:
            if isinstance(metric.interval, AtLevel):
                raise InputError(
                    f"{metric.name} settles its own threshold, so it is for check. A goal reads like "
                    f"'maximize {metric.interval.of.name} where {metric.interval.other.name} "
                    f"{'>=' if metric.interval.sign > 0 else '<='} ...'."
                )
            if metric.kind != "threshold":
                raise InputError(f"{metric.name} does not depend on the threshold, so it cannot choose one. Use check.")
        if review_rate in goal.metrics:
            raise InputError(f"One threshold reviews nothing. For a review band, add {option('review', True)}.")
        check_metrics(goal.metrics, scenario)
        self.scored, self.scenario, self.goal, self.alpha = scored, scenario, goal, alpha
        self._may_be_trivial = not goal.conditions or goal.objective is expected_cost
        self.search = Search(scored.blocks, self._may_be_trivial and scored.ranking.highest != math.inf)
        self.effects: dict[Metric, DesignEffect] = dict.fromkeys(goal.metrics, INDEPENDENT)
        self._refuse_undefined_objective()
        if following is not None:
            self.effects = following.effects
            self._follow(following.pick)
            return
        self.status, self.pick = self._choose()
        if scored.clusters:
            self._cover_effects()
        elif alpha is not None and goal.conditions and self.status != "failed" and scored.stratified:
            self._gain_from_strata()
        if self.status == "unproven" and self.trivial_rule and all(v.status == "met" for v in self.verdicts):
            # Flagging nothing needs no rows to prove its rates.
            self.status = "met"

    def _effect_at_pick(self) -> Callable[[Metric], DesignEffect]:
        return MatrixInference(self.scored.table(self.pick.cut), self.scenario).effect

    def _cover_effects(self) -> bool:
        """A design effect depends on the threshold, so choose again until the one at the choice is covered."""
        for _ in range(_ROUNDS_FOR_EFFECTS):
            if not cover_effects(self.effects, self._effect_at_pick(), self.scenario.alpha):
                return True
            self.status, self.pick = self._choose()
        return False

    def _gain_from_strata(self) -> None:
        """What they gain is only measured at picks, so it may prove a goal there, but refutes none elsewhere."""
        before, at_pick = (self.effects, self.proofs, self.status, self.pick), self._effect_at_pick()
        self.effects = {metric: at_pick(metric) for metric in self.effects}
        self.status, self.pick = self._choose()
        if not self._cover_effects() or self.status != "met":
            self.effects, self.proofs, self.status, self.pick = before

    @property
    def trivial_rule(self) -> Literal["flag nothing", "flag everything"] | None:
        """What the choice comes to, if it needs no scores. A threshold that was picked to keep conditions does."""
        if not len(self.pick.cut):
            return "flag nothing"
        if self._may_be_trivial and self.status == "met" and not len(self.pick.below):
            return "flag everything"
        return None

    @property
    def effect(self) -> Array:
        """For each class, the largest design effect among the goal's metrics. Strata take nothing from the luck."""
        return np.max([effect.factors for effect in (INDEPENDENT, *self.effects.values())], axis=0)

    @lazy
    def inference(self) -> MatrixInference:
        """At the pick, as if it had been fixed beforehand."""
        return (TrivialInference if self.trivial_rule else MatrixInference)(self.table, self.scenario)

    def infer(self, table: CountTable) -> MatrixInference:
        return MatrixInference(table, self.scenario, self.effects)

    def objective(self, table: CountTable) -> Array:
        """Higher is better."""
        assert self.goal.objective is not None
        return self.goal.sign * self.scenario.value(self.goal.objective, table)

    def _allowed(self, look: Look) -> Array:
        """Whether every condition is proven."""
        everywhere = look(lambda table: table.flagged_cases) >= 0
        return np.logical_and.reduce([everywhere, *(proof.holds(look) for proof in self.proofs)])

    def _closeness(self, look: Look) -> Array:
        return np.fmax(np.min([look(proof.margins) for proof in self.proofs], axis=0), WORST)

    def _refuse_undefined_objective(self) -> None:
        objective, grid = self.goal.objective, self.search.grid
        cases = grid.ranking.total("cases")
        if objective is not None and not all(cases) and np.isnan(self.objective(grid.table)).all():
            reason = EMPTY["negatives" if cases[0] else "positives"]
            raise UndefinedObjectiveError(
                f"No threshold can be chosen by {objective.name}, as {reason}. Add rows of both classes."
            )

    def _choose(self) -> tuple[Status, Pick]:
        search = self.search
        # Proving refines the search's grid, so it goes in an order that does not depend on the typing.
        proven = {c: prove(c, self.infer, self.alpha, search) for c in sorted(self.goal.conditions, key=str)}
        self.proofs = [proven[condition] for condition in self.goal.conditions]
        status: Status = "met"
        found = search.best(self._within(self._allowed))
        if found is None:
            status = "unproven" if self.alpha is not None and self._could_hold() else "failed"
            found = search.best(self._closeness)
            assert found is not None
            if self.goal.objective is not None:
                closest = found[1]
                found = search.best(self._within(lambda look: self._closeness(look) >= closest - 1e-13))
        assert found is not None
        return status, Pick.at(search, found[0])

    def _follow(self, pick: Pick) -> None:
        """Pick there, with each condition held to the value that it has there."""
        self.status, self.pick = "met", pick
        held = [replace(own, target=float(self.scenario.value(own.metric, self.table))) for own in self.goal.conditions]
        self.proofs = [Proof(condition, self.infer, None) for condition in held]

    def _within(self, permitted: Merit) -> Merit:
        def merit(look: Look) -> Array:
            value = self._closeness(look) if self.goal.objective is None else np.fmax(look(self.objective), WORST)
            return np.where(permitted(look), value, -np.inf)

        return merit

    def _could_hold(self) -> bool:
        """Whether some threshold escapes being refuted. A true one only has its own tests to survive."""
        assert self.alpha is not None
        level = self.alpha / len(self.goal.conditions)

        def best_case(condition: Condition, table: CountTable) -> Array:
            inference, metric = self.infer(table), condition.metric
            margins = margin(condition, inference.bound(metric, level, condition.sign, proof=True))
            # A class that is absent refutes nothing.
            return np.where(np.isnan(margins) & ~table.by_class("cases").all(axis=0), 0.0, margins)

        def survives(look: Look) -> Array:
            margins = [look(partial(best_case, condition)) for condition in self.goal.conditions]
            return np.where(np.min(margins, axis=0) >= 0, 0.0, -np.inf)

        # Above a top score that one row holds alone there are thresholds that this sample has not seen.
        lone_top = self.search.grid.table.flagged_cases[1] == 1
        return Search(self.search.grid, self.search.may_flag_nothing or lone_top).best(survives, True) is not None

    @lazy
    def table(self) -> CountTable:
        """At the pick, which for a failed goal is the nearest miss."""
        return self.scored.table(self.pick.cut)

    @lazy
    def threshold(self) -> float:
        return self.pick.as_typed(self.scored.scale)

    @lazy
    def verdicts(self) -> tuple[ConditionResult, ...]:
        return tuple(self._verdict(proof) for proof in self.proofs)

    def _verdict(self, proof: Proof) -> ConditionResult:
        condition, inference = proof.condition, self.infer(self.table)
        if self.trivial_rule and self.status != "failed" and self.inference.method(condition.metric) == EXACT:
            return judge(condition, self.inference, self.alpha is not None, len(self.proofs))
        holds, level = bool(proof.holds(at_points(self.table))), proof.level_at(float(self.table.flagged_cases))
        return verdict_of(condition, inference, holds, level, self.alpha and self.alpha / len(self.proofs), self.status)


def cover_effects(effects: dict[Metric, DesignEffect], at_pick: Callable[[Metric], DesignEffect], alpha: float) -> bool:
    """Raise the design effects to those at the pick, and say whether any rose."""
    rose = False
    for metric, used in effects.items():
        covered = used.covering(at_pick(metric))
        if (np.array(covered.at(alpha)) > np.array(used.at(alpha)) * 1.001).any():
            effects[metric] = covered
            rose = True
    return rose


def verdict_of(
    condition: Condition,
    inference: Inference,
    holds: bool,
    level: float | None,
    refuting: float | None,
    of_goal: Status,
) -> ConditionResult:
    """At a pick, where it is proven at `level` if it `holds`. Without levels, the sample's value decided."""
    metric, value = condition.metric, float(inference.value(condition.metric))
    if level is None or refuting is None:
        return explained(ConditionResult(condition, "met" if holds else "failed", value, value), inference, 1, 1)
    bound = float(inference.bound(metric, level, -condition.sign, proof=True))
    status: Status = "met" if holds else "unproven"
    if of_goal == "failed":
        if (against := refuting_bound(condition, inference, refuting)) is not None:
            status, bound = "failed", against
    elif not holds and margin(condition, bound) >= 0:
        # No sequence reached this threshold, so the level of a sequence does not apply to it.
        level /= 20
        bound = float(inference.bound(metric, level, -condition.sign, proof=True))
        bound = bound if margin(condition, bound) < 0 else math.nan
    return explained(ConditionResult(condition, status, value, bound), inference, level, refuting)
