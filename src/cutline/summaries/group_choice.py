"""A threshold for each group, chosen for one goal."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.gate import STATUSES
from cutline.analysis.group_choice import GroupChoices
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import cell, counted, listed, percent, printable, quoted
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate, review_rate
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.summary import Facts, Report, Section, Verdict
from cutline.summaries import conditions, phrases
from cutline.summaries.band import BandSummary
from cutline.summaries.base import ModelSummary
from cutline.summaries.binary import BinarySummary
from cutline.summaries.dispatch import summary_of
from cutline.summaries.groups import GroupsSummary
from cutline.summaries.report import cards

_MOST_GROUPS, _MOST_IN_WORDS = 20, 3


class _Pooled(BinarySummary):
    """The decisions of all groups together."""

    def __init__(self, chosen: GroupChoices) -> None:
        super().__init__(chosen.pooled)
        self.chosen = chosen

    def expected(self, metric: Metric) -> Estimate:
        return super().expected(metric) if self.chosen.status == "failed" else self.chosen.expected(metric)


class _PooledBand(_Pooled, BandSummary):
    pass


class GroupChoicesSummary(GroupsSummary):
    def __init__(self, chosen: GroupChoices) -> None:
        super().__init__(chosen.groups)
        self.chosen, self.status = chosen, chosen.status
        self._pooled = chosen.pooled

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.chosen.findings

    @lazy
    def _overall(self) -> ModelSummary:
        return (_PooledBand if self._pooled.reviews else _Pooled)(self.chosen)

    @property
    def _rule(self) -> str:
        return "band" if self._pooled.reviews else "threshold"

    @property
    def _effect(self) -> str:
        effect = phrases.effect(self._pooled)
        return effect and f"Over all groups, that {effect}."

    @property
    def _standing(self) -> str:
        """What is proven, or what is in the way."""
        chosen, level = self.chosen, self.groups.scenario.confidence_level
        requirement, confidence = listed(list(map(str, chosen.goal.conditions))), f"at {percent(level)} confidence"
        if self.status == "met":
            proven = chosen.guarantee and chosen.goal.conditions
            return f"The data prove {requirement} in all groups at once, {confidence}." if proven else ""
        if self.status == "failed":
            names = phrases.names_of([name for name, own in chosen.named.items() if own.status == "failed"])
            how = f", {confidence}" if chosen.guarantee else " on this sample"
            return f"no {self._rule} gives {requirement} in {names}{how}."
        met = sum(own.status == "met" for own in chosen.choices.values())
        why = conditions.in_the_way(chosen.conditions, self._pooled.classes, level, None)
        return f"{why} The goal is met in {met:,} of {self._count}."

    @property
    def _count(self) -> str:
        return counted(len(self.chosen.choices) + len(self.chosen.unanswered), "group")

    @property
    def lead(self) -> str:
        chosen = self.chosen
        if self.status != "met":
            return f"{chosen.status.capitalize()}: {self._standing}"
        action = f"use a {self._rule} for each of {self._count}, as below."
        if chosen.goal.conditions:
            action = f"{'Met' if chosen.guarantee else 'Met on this sample'}: {action}"
        return phrases.sentences(phrases.capitalized(action), self._effect, self._standing)

    def _table(self, names: Sequence[str]) -> Table:
        chosen, reviews = self.chosen, self._pooled.reviews
        metrics = list(dict.fromkeys([*chosen.goal.metrics, review_rate if reviews else flag_rate]))[:3]
        rows = []
        for name in names:
            own = chosen.named[name]
            cuts = ["-" if own.status == "failed" else str(cut) for cut in own.rule.cuts[::-1][: 1 + reviews]]
            values = [cell(own.model.value(metric)) for metric in metrics]
            rows.append([printable(name), f"{int(own.model.rows):,}", *cuts, *values, own.status])
        header = [printable(self.groups.by), "rows", "threshold", *["review_from"] * reviews]
        header += [*(metric.name for metric in metrics), "status"]
        shown = len(header) - (not chosen.goal.conditions)
        return Table(header[:shown], [row[:shown] for row in rows], ("<" + ">" * (len(header) - 2) + "<")[:shown])

    def _tables(self, everything: bool) -> Page:
        names = list(self.chosen.named)
        if everything or len(names) <= _MOST_GROUPS:
            return [self._table(names)]
        names.sort(
            key=lambda name: (STATUSES.index(self.chosen.named[name].status), -self.chosen.named[name].model.rows)
        )
        note = f"And {counted(len(names) - _MOST_GROUPS, 'more group')}, none of them worse."
        return [self._table(names[:_MOST_GROUPS]), More(note, [self._table(names[_MOST_GROUPS:])])]

    def details(self, everything: bool) -> Page:
        chosen = self.chosen
        page = [*conditions.sample_only(chosen.guarantee), Text(f"Goal: {chosen.goal}. {self._overall.rows_line}")]
        in_the_way = [result for result in chosen.conditions if everything or result.status != "met"]
        page += [*self._tables(everything), *conditions.table(in_the_way, chosen.guarantee, everything)]
        rest = spelled(".table() has", "--table has")
        return [*page, Text(f"The values are this sample's. {rest} what to expect on new data.", "aside")]

    def facts(self) -> Facts:
        chosen, objective, failed = self.chosen, self.chosen.goal.objective, self.status == "failed"
        expected = (
            None if failed or not objective else {"metric": objective.name} | chosen.expected(objective).to_dict()
        )
        return summary_of(self.groups.ranked if failed else self._pooled).facts() | {
            "goal": str(chosen.goal),
            "guarantee": chosen.guarantee,
            "conditions": [{"group": result.subject} | result.to_dict() for result in chosen.conditions],
            "expected": expected,
            "by": self.groups.by,
            "groups": {name: summary_of(own) for name, own in chosen.named.items()},
        }

    @property
    def verdict(self) -> Verdict:
        chosen, goal = self.chosen, f"The goal: {self.chosen.goal}."
        if self.status == "failed":
            headline = f"In some groups, no {self._rule} meets the goal."
            closest = f"The figures below are at the {self._rule}s that come closest."
            return Verdict("Goal failed", "failed", headline, [goal, phrases.capitalized(self._standing), closest])
        if self.status == "unproven":
            headline = "The goal is not proven in every group."
            return Verdict("Goal unproven", "unproven", headline, [goal, f"The condition {self._standing}"])
        unproven = conditions.NOTHING_PROVEN if chosen.goal.conditions and not chosen.guarantee else ""
        reasons = [reason for reason in (self._effect, goal, self._standing, unproven) if reason]
        badge = "Goal met" if chosen.goal.conditions else "Recommended"
        return Verdict(badge, "met", self._headline, reasons)

    @property
    def _headline(self) -> str:
        named = self.chosen.named
        if len(named) > _MOST_IN_WORDS or self._pooled.reviews or any(own.rule.trivial for own in named.values()):
            return f"Use a {self._rule} for each of {self._count}."
        each = listed([f"{cards.reach(own.rule)} in {quoted(name)}" for name, own in named.items()])
        return f"Flag a case as {self._pooled.classes.names[0]} when its score is {each}."

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        chosen = self.chosen
        report = super().report([*chosen.goal.metrics, *asked])
        flatters = "The values are those of the rows that they were picked on, which flatters the objective a little."
        own = [Section("thresholds", f"Which {self._rule} for which group?", flatters, [], self._tables(False))]
        if chosen.conditions:
            own.append(
                replace(conditions.section("Is the goal met?", chosen.conditions, chosen.guarantee), name="goal")
            )
        goal = str(chosen.goal) if chosen.guarantee else f"{chosen.goal}, without a guarantee"
        gaps, *others = report.sections
        own += [replace(gaps, lead=GroupsSummary(self.groups).lead), *others]
        return replace(report, sections=own, settings={"Goal": goal, **report.settings})
