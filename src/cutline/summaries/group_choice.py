"""A threshold for each group, chosen for one goal."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.group_choice import GroupChoices
from cutline.basics.lazy import lazy
from cutline.basics.wording import listed, printable, quoted
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.render.summary import Facts, Report
from cutline.summaries import phrases
from cutline.summaries.band import BandSummary
from cutline.summaries.base import ModelSummary
from cutline.summaries.binary import BinarySummary
from cutline.summaries.dispatch import summary_of
from cutline.summaries.groups import GroupsSummary
from cutline.summaries.joint_choice import JointChoiceSummary
from cutline.summaries.report import cards
from cutline.summaries.report.explorer import Standing

_MOST_IN_WORDS = 3


class _Pooled(BinarySummary):
    """The decisions of all groups together."""

    def __init__(self, chosen: GroupChoices) -> None:
        super().__init__(chosen.pooled)
        self.chosen = chosen

    def expected(self, metric: Metric) -> Estimate:
        return super().expected(metric) if self.chosen.status == "failed" else self.chosen.expected(metric)

    @property
    def standing(self) -> Standing:
        return Standing(policy=None if self.chosen.status == "failed" else self.chosen.spec)


class _PooledBand(_Pooled, BandSummary):
    pass


class GroupChoicesSummary(JointChoiceSummary, GroupsSummary):
    chosen: GroupChoices

    def __init__(self, chosen: GroupChoices) -> None:
        super().__init__(chosen.groups)
        self.chosen, self.status = chosen, chosen.status
        self._pooled = chosen.pooled

    @lazy
    def _overall(self) -> ModelSummary:
        return (_PooledBand if self._pooled.reviews else _Pooled)(self.chosen)

    @property
    def _heading(self) -> str:
        return printable(self.groups.by)

    @property
    def _rows_line(self) -> str:
        return self._overall.rows_line

    @property
    def _effect(self) -> str:
        effect = phrases.effect(self._pooled)
        return effect and f"Over all groups, that {effect}."

    def facts(self) -> Facts:
        whole = summary_of(self.groups.ranked if self.status == "failed" else self._pooled)
        groups = {name: summary_of(own) for name, own in self.chosen.named.items()}
        return whole.facts() | self._goal_facts() | {"by": self.groups.by, "groups": groups}

    @property
    def _headline(self) -> str:
        named = self.chosen.named
        if len(named) > _MOST_IN_WORDS or self._pooled.reviews or any(own.rule.trivial for own in named.values()):
            return super()._headline
        each = listed([f"{cards.reach(own.rule)} in {quoted(name)}" for name, own in named.items()])
        return f"Flag a case as {self._pooled.classes.names[0]} when its score is {each}."

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        report = super().report([*self.chosen.goal.metrics, *asked])
        gaps, *others = report.sections
        return self._with_goal(replace(report, sections=[replace(gaps, lead=GroupsSummary(self.groups).lead), *others]))
