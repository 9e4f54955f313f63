"""What is said of a threshold for each group or label, chosen for one goal."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.binary import ScoredModel
from cutline.analysis.gate import STATUSES
from cutline.analysis.joint_choice import JointChoice
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.wording import cell, counted, listed, percent, told_apart
from cutline.metrics.threshold import flag_rate, review_rate
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.summary import Facts, Report, Section, Summary, Verdict
from cutline.summaries import conditions, phrases

_MOST_ROWS = 20


class JointChoiceSummary(Summary):
    """It goes before the summary of the groups or labels themselves, among a class's bases."""

    chosen: JointChoice

    @property
    @abstractmethod
    def _effect(self) -> str:
        """What the thresholds do together."""

    @property
    @abstractmethod
    def _rows_line(self) -> str: ...

    @property
    def _heading(self) -> str:
        return self.chosen.each

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.chosen.findings

    @property
    def _first(self) -> ScoredModel:
        return next(iter(self.chosen.named.values())).model

    @property
    def _rule(self) -> str:
        return "band" if self._first.reviews else "threshold"

    @property
    def _standing(self) -> str:
        """What is proven, or what is in the way."""
        chosen, level = self.chosen, self._first.scenario.confidence_level
        requirement, confidence = listed(list(map(str, chosen.goal.conditions))), f"at {percent(level)} confidence"
        if self.status == "met":
            proven = chosen.guarantee and chosen.goal.conditions
            return f"The data prove {requirement} in all {chosen.each}s at once, {confidence}." if proven else ""
        if self.status == "failed":
            names = phrases.names_of([name for name, own in chosen.named.items() if own.status == "failed"])
            how = f", {confidence}" if chosen.guarantee else " on this sample"
            return f"no {self._rule} gives {requirement} in {names}{how}."
        met = sum(own.status == "met" for own in chosen.named.values())
        why = conditions.in_the_way(chosen.conditions, self._first.classes, level, None)
        return f"{why} The goal is met in {met:,} of {self._count}."

    @property
    def _count(self) -> str:
        return counted(len(self.chosen.named) + len(self.chosen.unanswered), self.chosen.each)

    @property
    def lead(self) -> str:
        chosen = self.chosen
        if self.status != "met":
            return f"{chosen.status.capitalize()}: {self._standing}"
        action = f"use a {self._rule} for each of {self._count}, as below."
        if chosen.goal.conditions:
            action = f"{'Met' if chosen.guarantee else 'Met on this sample'}: {action}"
        return phrases.sentences(phrases.capitalized(action), self._effect, self._standing)

    def _size(self, name: str) -> int:
        """All labels have the same rows, and differ in their positives."""
        model = self.chosen.named[name].model
        return int(model.rows if self.chosen.each == "group" else model.class_rows[0])

    def _table(self, names: Sequence[str]) -> Table:
        chosen, reviews = self.chosen, self._first.reviews
        metrics = list(dict.fromkeys([*chosen.goal.metrics, review_rate if reviews else flag_rate]))[:3]
        rows = []
        for name, shown_as in zip(names, told_apart(names), strict=True):
            own = chosen.named[name]
            cuts = ["-" if own.status == "failed" else str(cut) for cut in own.rule.cuts[::-1][: 1 + reviews]]
            values = [cell(own.model.value(metric)) for metric in metrics]
            rows.append([shown_as, f"{self._size(name):,}", *cuts, *values, own.status])
        header = [self._heading, "rows" if chosen.each == "group" else "positives", "threshold"]
        header += [*["review_from"] * reviews, *(metric.name for metric in metrics), "status"]
        shown = len(header) - (not chosen.goal.conditions)
        return Table(header[:shown], [row[:shown] for row in rows], ("<" + ">" * (len(header) - 2) + "<")[:shown])

    def _rank(self, name: str) -> tuple[int, float, int]:
        """Worst first: by status, then by the objective, then the largest."""
        own, goal = self.chosen.named[name], self.chosen.goal
        reached = goal.sign * own.model.value(goal.objective) if goal.objective else 0.0
        return STATUSES.index(own.status), -math.inf if math.isnan(reached) else reached, -self._size(name)

    def _tables(self, everything: bool) -> Page:
        names = sorted(self.chosen.named, key=self._rank)
        if everything or len(names) <= _MOST_ROWS:
            return [self._table(names)]
        note = f"And {counted(len(names) - _MOST_ROWS, f'more {self.chosen.each}')}, none of them worse."
        return [self._table(names[:_MOST_ROWS]), More(note, [self._table(names[_MOST_ROWS:])])]

    def details(self, everything: bool) -> Page:
        chosen = self.chosen
        page = [*conditions.sample_only(chosen.guarantee), Text(f"Goal: {chosen.goal}. {self._rows_line}")]
        in_the_way = [result for result in chosen.conditions if everything or result.status != "met"]
        page += [*self._tables(everything), *conditions.table(in_the_way, chosen.guarantee, everything)]
        rest = spelled(".table() has", "--table has")
        return [*page, Text(f"The values are this sample's. {rest} what to expect on new data.", "aside")]

    def _goal_facts(self) -> Facts:
        chosen, objective, expected = self.chosen, self.chosen.objective, None
        if objective and self.status != "failed":
            expected = {"metric": objective.name} | chosen.expected(objective).to_dict()
        return {
            "goal": str(chosen.goal),
            "guarantee": chosen.guarantee,
            "conditions": [{chosen.each: result.subject} | result.to_dict() for result in chosen.conditions],
            "expected": expected,
        }

    @property
    def verdict(self) -> Verdict:
        chosen, goal = self.chosen, f"The goal: {self.chosen.goal}."
        if self.status == "failed":
            headline = f"In some {chosen.each}s, no {self._rule} meets the goal."
            closest = f"The figures below are at the {self._rule}s that come closest."
            return Verdict("Goal failed", "failed", headline, [goal, phrases.capitalized(self._standing), closest])
        if self.status == "unproven":
            headline = f"The goal is not proven in every {chosen.each}."
            return Verdict("Goal unproven", "unproven", headline, [goal, f"The condition {self._standing}"])
        unproven = conditions.NOTHING_PROVEN if chosen.goal.conditions and not chosen.guarantee else ""
        reasons = [reason for reason in (self._effect, goal, self._standing, unproven) if reason]
        badge = "Goal met" if chosen.goal.conditions else "Recommended"
        return Verdict(badge, "met", self._headline, reasons)

    @property
    def _headline(self) -> str:
        return f"Use a {self._rule} for each of {self._count}."

    def _with_goal(self, report: Report) -> Report:
        chosen = self.chosen
        flatters = "The values are those of the rows that they were picked on, which flatters the objective a little."
        own = [Section("thresholds", f"Which {self._rule} for which {chosen.each}?", flatters, [], self._tables(False))]
        if chosen.conditions:
            own.append(
                replace(conditions.section("Is the goal met?", chosen.conditions, chosen.guarantee), name="goal")
            )
        goal = str(chosen.goal) if chosen.guarantee else f"{chosen.goal}, without a guarantee"
        return replace(report, sections=[*own, *report.sections], settings={"Goal": goal, **report.settings})
