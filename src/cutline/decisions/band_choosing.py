"""The best review band for a goal, among those where its conditions are proven."""

import math
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.counts.band import BandTable
from cutline.counts.model_scores import ModelScores
from cutline.counts.search import Search, at_points
from cutline.counts.table import CountTable
from cutline.decisions.band_proofs import joint_level, prove_at_end, review_limit
from cutline.decisions.band_search import LOWER, UPPER, Aim, AtEnd, BandSearch, Limit, by_value, signed
from cutline.decisions.choosing import Pick, check_metrics, cover_effects, verdict_of
from cutline.decisions.gate import ConditionResult, Status, margin
from cutline.decisions.goals import Condition, Goal
from cutline.inference.band import BandInference
from cutline.inference.design import INDEPENDENT, DesignEffect
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.metrics.band import AT_REVIEW_FROM, AT_THRESHOLD, check_band_metrics
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, review_rate, sensitivity, specificity

_ROUNDS = 8
_ENDS = dict.fromkeys(AT_THRESHOLD, UPPER) | dict.fromkeys(AT_REVIEW_FROM, LOWER)


def check_band_goal(goal: Goal, scenario: Scenario) -> None:
    check_band_metrics(goal.metrics)
    check_metrics(goal.metrics, scenario)
    wanted = {(own.metric, own.sign) for own in goal.conditions} | {(goal.objective, goal.sign)}
    if (expected_cost, 1) in wanted or (goal.objective is review_rate and goal.sign > 0):
        raise InputError("A band's goal cannot ask for more cost, or for the most review. Minimize them, or use <=.")
    priced = expected_cost in goal.metrics and scenario.costs is not None and scenario.costs.review > 0
    if not priced and (review_rate, -1) not in wanted:
        price = spelled("cl.Costs(review=4)", "--cost review=4")
        raise InputError(
            "A band's goal must bound, minimize or price the review, or it would review everything. Add such as "
            f"'review_rate <= 5%', or 'minimize review_rate', or 'minimize expected_cost' with {price}."
        )


class BandChooser:
    """Without an `alpha`, the sample's own values decide.

    A band presses against several limits at once, so they share `alpha`: each end, the review rate and the cost.
    """

    def __init__(self, scored: ModelScores, scenario: Scenario, goal: Goal, alpha: float | None) -> None:
        check_band_goal(goal, scenario)
        if not all(scored.ranking.total("cases")):
            raise InputError("A review band lies between two classes, and these rows hold only one. Add the other.")
        self.scored, self.scenario, self.goal, self.alpha = scored, scenario, goal, alpha
        self.effects: dict[Metric, DesignEffect] = dict.fromkeys(goal.metrics, INDEPENDENT)
        self._search = Search(scored.blocks, True)
        self._bands = BandSearch(self._search, scenario)
        # In an order that does not depend on the typing.
        self._conditions = sorted(set(goal.conditions), key=lambda own: (own.metric not in _ENDS, str(own)))
        parts = len({_ENDS.get(own.metric, own.metric) for own in self._conditions})
        self._share = alpha and alpha / max(parts, 1)
        self._choose()
        for _ in range(_ROUNDS if scored.clusters and alpha else 0):
            if not cover_effects(self.effects, self.inference.effect, scenario.alpha):
                break
            self._choose()

    @property
    def inference(self) -> BandInference:
        """At the picks, as if they had been fixed beforehand."""
        return BandInference(self.table, self.scenario, self._closed)

    @property
    def _proving(self) -> BandInference:
        return BandInference(self.table, self.scenario, self._closed, self.effects)

    @property
    def _closed(self) -> bool:
        return bool(self.table.upper.flagged_cases == self.table.lower.flagged_cases)

    def _infer(self, table: CountTable) -> MatrixInference:
        return MatrixInference(table, self.scenario, self.effects)

    def _level(self, condition: Condition) -> float | None:
        if condition in self._proofs:
            return self._proofs[condition].level_at(float(self._at_end(condition).flagged_cases))
        return self._share and joint_level(condition, self._share, self.scored.blocks, self.scenario)

    def _aim(self, metric: Metric, sign: int) -> Aim:
        if metric in _ENDS:
            return AtEnd(_ENDS[metric], by_value(partial(signed, self.scenario, metric, sign)))
        if metric is expected_cost:
            return "less cost"
        return "more review" if sign > 0 else "less review"

    def _held_to(self, condition: Condition, target: float) -> Limit:
        """By the sample's value. Rounding cannot fail it."""
        rounding = 1e-13 * (abs(target) or 1 if condition.metric.priced else 1)
        return Limit(self._aim(condition.metric, condition.sign), condition.sign * target - rounding)

    @lazy
    def aims(self) -> list[Aim]:
        """Ties go to less review, then to fewer false alarms, then to fewer misses."""
        first = [] if self.goal.objective in (None, review_rate) else [(self.goal.objective, self.goal.sign)]
        return [self._aim(*own) for own in [*first, (review_rate, -1), (specificity, 1), (sensitivity, 1)]]

    @lazy
    def candidates(self) -> list[Limit]:
        """As for one threshold, to pass every row is no answer to conditions, and infinite scores are flagged."""
        some = by_value(attrgetter("flagged_cases"))
        may_pass_all = not self.goal.conditions or self.goal.objective is expected_cost
        needed = {UPPER: self.scored.ranking.highest == math.inf, LOWER: not may_pass_all}
        return [Limit(AtEnd(end, some), 0.5) for end in (UPPER, LOWER) if needed[end]]

    def _review_limit(self, condition: Condition, level: float, side: int) -> Limit:
        nothing, effect = self.scored.ranking.nothing_flagged, self.effects[review_rate]
        return self._held_to(condition, review_limit(condition, nothing, self.scenario, effect, level, side))

    def _proven(self, condition: Condition) -> Limit:
        """For the cost and the review rate, a first guess that the pick's own bound must confirm."""
        if condition in self._proofs:
            return Limit(AtEnd(_ENDS[condition.metric], self._proofs[condition].holds), 0.5)
        if (level := self._level(condition)) is None or condition.metric.priced:
            return self._held_to(condition, condition.target)
        return self._review_limit(condition, level, -condition.sign)

    def _choose(self) -> None:
        at_ends = (own for own in self._conditions if own.metric in _ENDS)
        self._proofs = {own: prove_at_end(own, self._infer, self._share, self._search) for own in at_ends}
        self._limits = {own: self._proven(own) for own in self._conditions}
        self.status: Status = "met"
        for _ in range(_ROUNDS):
            if not self._pick(self.aims, list(self._limits.values())):
                break
            if not (tighter := self._unconfirmed()):
                return
            self._limits |= tighter
        self._come_close()
        if not all(map(self._holds, self._conditions)):
            self.status = "unproven" if self.alpha is not None and self._could_hold() else "failed"

    def _pick(self, aims: Sequence[Aim], limits: Sequence[Limit]) -> bool:
        if (pair := self._bands.best(aims, [*self.candidates, *limits])) is None:
            return False
        # Finding the score below a point renumbers the points after it.
        lower, upper = (Pick.at(self._search, point) for point in pair[::-1])
        self.picks = upper, lower
        self.table = BandTable(self.scored.table(upper.cut), self.scored.table(lower.cut))
        return True

    def _at_end(self, condition: Condition) -> CountTable:
        return self.table.upper if _ENDS[condition.metric] == UPPER else self.table.lower

    def _bound(self, condition: Condition) -> float:
        if (level := self._level(condition)) is None:
            return float(self._proving.value(condition.metric))
        return float(self._proving.bound(condition.metric, level, -condition.sign, proof=True))

    def _holds(self, condition: Condition) -> bool:
        if condition in self._proofs:
            return bool(self._proofs[condition].holds(at_points(self._at_end(condition))))
        return bool(margin(condition, self._bound(condition)) >= 0)

    def _with_room(self, condition: Condition) -> Limit:
        """Held to the sample value that it takes to prove it, going by the pick."""
        room = float(self._proving.value(condition.metric)) - self._bound(condition)
        return self._held_to(condition, condition.target + room)

    def _unconfirmed(self) -> dict[Condition, Limit]:
        """A tighter limit for each condition on both ends that the pick does not prove."""
        joint = (own for own in self._conditions if own not in self._proofs)
        return {own: self._with_room(own) for own in joint if self.alpha is not None and not self._holds(own)}

    @property
    def sample_limits(self) -> list[Limit]:
        """What stands in for the proofs in a bootstrap replicate. The pick itself keeps them."""
        values = {own: float(self.inference.value(own.metric)) for own in self._conditions}
        return [
            self._with_room(own) if self._holds(own) else self._held_to(own, value) for own, value in values.items()
        ]

    def _come_close(self) -> None:
        """Hold in the sample if possible, prove what can be proven, and bring the rest as near as they get."""
        in_sample = [self._held_to(own, own.target) for own in self._conditions]
        kept = in_sample if self._bands.feasible([*self.candidates, *in_sample]) else []
        nearer: list[Aim] = []
        for own in self._conditions:
            if self._bands.feasible([*self.candidates, *kept, self._limits[own]]):
                kept = [*kept, self._limits[own]]
            elif own in self._proofs:
                nearer.append(AtEnd(_ENDS[own.metric], by_value(self._proofs[own].margins)))
            elif (aim := self._aim(own.metric, own.sign)) != "more review":
                nearer.append(aim)
        self._pick([*nearer, *self.aims], kept)

    def _best_case(self, condition: Condition, level: float, table: CountTable) -> Array:
        return margin(condition, self._infer(table).bound(condition.metric, level, condition.sign, proof=True))

    def _could_hold(self) -> bool:
        """Whether some band escapes being refuted. A true one only has its own tests to survive."""
        assert self.alpha is not None
        level = self.alpha / len(self._conditions)

        def unrefuted(own: Condition) -> Limit:
            if own.metric in _ENDS:
                return Limit(AtEnd(_ENDS[own.metric], by_value(partial(self._best_case, own, level))), 0.0)
            if own.metric is review_rate:
                return self._review_limit(own, level, own.sign)
            reach = self._proving.value(own.metric) - self._proving.bound(own.metric, level, own.sign, proof=True)
            return self._held_to(own, own.target + float(reach))

        return self._bands.feasible([unrefuted(own) for own in self._conditions])

    @property
    def thresholds(self) -> tuple[float, float]:
        """The threshold and `review_from`."""
        upper, lower = (pick.as_typed(self.scored.scale) for pick in self.picks)
        return upper, lower

    @lazy
    def verdicts(self) -> tuple[ConditionResult, ...]:
        refuting = self.alpha and self.alpha / max(len(self._conditions), 1)
        return tuple(
            verdict_of(own, self._proving, self._holds(own), self._level(own), refuting, self.status)
            for own in self.goal.conditions
        )
