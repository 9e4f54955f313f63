"""A review band chosen for a goal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import RuleChoice, settled
from cutline.analysis.gate import held_back
from cutline.basics.lazy import lazy
from cutline.counts.table import CountTable
from cutline.decisions.band_choosing import BandChooser
from cutline.decisions.band_optimism import expected_band
from cutline.decisions.goals import Goal
from cutline.decisions.optimism import less_optimism
from cutline.decisions.rule import DecisionRule
from cutline.inference.band import BandInference
from cutline.inference.design import DesignEffect
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import review_rate


@dataclass(frozen=True, eq=False)
class BandChoice(RuleChoice):
    # On the rows that the model answered.
    chooser: BandChooser

    @classmethod
    def of(cls, model: ScoredModel, goal: Goal, alpha: float | None) -> Self:
        """Without an `alpha`, the sample's own values decide."""
        chooser = strictest = BandChooser(model.scored, model.scenario, goal, alpha)
        status, conditions, worst = chooser.status, chooser.verdicts, model.worst_case
        if alpha is not None and conditions and status == "met" and isinstance(worst, ScoredModel):
            strict = BandChooser(worst.scored, model.scenario, _among_all(goal, model, worst), alpha)
            # A band that passes nothing would also act on the rows that have no score.
            if strict.status == "met" and strict.table.lower.flagged_cases < worst.rows:
                strictest = strict
                at_band = model.ruled_by(_rule(strict))
                conditions = tuple(
                    replace(result, condition=own, value=at_band.value(own.metric))
                    for result, own in zip(strict.verdicts, goal.conditions, strict=True)
                )
            else:
                at_band, shortfall = worst.ruled_by(_rule(chooser)), "no band is shown to give it"
                held = (held_back(own, at_band.inference(own.condition.metric), alpha, shortfall) for own in conditions)
                status, conditions = "unproven", tuple(held)
        return cls(model.ruled_by(_rule(strictest)), *settled(model, status, conditions, alpha), chooser)

    @property
    def goal(self) -> Goal:
        return self.chooser.goal

    @property
    def guarantee(self) -> bool:
        return self.chooser.alpha is not None

    @property
    def effects(self) -> Iterable[DesignEffect]:
        return self.chooser.effects.values()

    @lazy
    def _on_new_data(self) -> BandInference:
        assert self.decided.band is not None
        return expected_band(self.chooser, self.decided.band)

    @property
    def expected_tables(self) -> tuple[CountTable, ...]:
        return self._on_new_data.table.upper, self._on_new_data.table.lower

    def less_optimism(self, metric: Metric) -> Estimate:
        seen = self.model.interval(metric)
        if seen.reason is not None or seen.low == seen.high:
            return seen
        return less_optimism(metric, seen, float(self._on_new_data.value(metric)))


def _rule(chooser: BandChooser) -> DecisionRule:
    threshold, review_from = chooser.thresholds
    return DecisionRule(threshold, chooser.scored.scale.lower_is_positive, "goal", review_from=review_from)


def _among_all(goal: Goal, model: ScoredModel, worst: ScoredModel) -> Goal:
    """Rows without a score count as mistakes, not as reviews, and must not make room for more of those."""
    answered = model.class_weights / worst.class_weights
    share = answered.min() if model.states_own_mix else model.class_weights.sum() / worst.class_weights.sum()
    conditions = (
        replace(own, target=own.target * float(share)) if own.metric is review_rate and own.sign < 0 else own
        for own in goal.conditions
    )
    return replace(goal, conditions=tuple(conditions))
