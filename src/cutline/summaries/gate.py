"""A release gate."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.gate import Gate, worst_first
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import figure, listed, percent, quoted
from cutline.inputs.binary import Classes
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Figure
from cutline.render.summary import Facts, Report, Summary, Verdict
from cutline.summaries import conditions
from cutline.summaries.base import ChartedSummary, ModelSummary
from cutline.summaries.groups import GroupsSummary
from cutline.summaries.labelling import way_to_fewer
from cutline.summaries.phrases import capitalized, names_of, sentences

_ABSTENTIONS = "The requirement counts abstentions as mistakes; other values leave them out."


class GateSummary(Summary):
    def __init__(self, gate: Gate, subject: ChartedSummary) -> None:
        self.gate, self.status = gate, gate.status
        # The groups, classes or models that have the gate's own status.
        blamed = [own.subject for own in worst_first(gate.conditions) if own.subject and own.status == gate.status]
        self._blamed = list(dict.fromkeys(blamed + [name for name, own in gate.goals.items() if own == gate.status]))
        self.subject = subject.about(self._blamed)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.gate.findings

    @property
    def _requirement(self) -> str:
        gate = self.gate
        claims = listed(list(dict.fromkeys(str(result.condition) for result in gate.conditions if result.subject)))
        of_all = list(dict.fromkeys(str(result.condition) for result in gate.conditions if not result.subject))
        subjects = dict.fromkeys(result.subject for result in gate.conditions if result.subject is not None)
        if gate.baseline is not None:
            return f"{claims} for {names_of(subjects, 8)} minus {quoted(gate.baseline)}"
        return listed([f"{claims} in every {gate.each}"] * bool(subjects) + of_all)

    @lazy
    def _extremes(self) -> dict[str, dict[str, tuple[str, float]]]:
        """For each metric whose groups are compared with each other."""
        if not isinstance(self.subject, GroupsSummary):
            return {}
        asked = (result.condition.metric for result in self.gate.conditions)
        found = {own.name: self.subject.groups.extremes(own.measured) for own in asked if own is not own.measured}
        return {name: ends for name, ends in found.items() if ends}

    @property
    def _apart(self) -> list[str]:
        def said(ends: dict[str, tuple[str, float]]) -> str:
            return " and ".join(f"{quoted(group)} is {end} ({figure(value)})" for end, (group, value) in ends.items())

        return [f"For {name}, {said(ends)}." for name, ends in self._extremes.items()]

    @property
    def _why(self) -> str:
        gate = self.gate
        if self.status == "met":
            proof = f"the data prove {self._requirement}, at {percent(gate.confidence_level)} confidence."
            return proof if gate.guarantee else f"{self._requirement}."
        goals = [f"the goal is {status} for {quoted(name)}." for name, status in gate.goals.items() if status != "met"]
        if all(result.status == "met" for result in gate.conditions):
            return sentences(goals[0], *map(capitalized, goals[1:]))
        first = worst_first(gate.conditions)[0]
        classes = Classes(first.subject, None) if gate.each == "class" and first.subject else gate.classes
        level = gate.confidence_level if gate.guarantee else None
        of_conditions = conditions.in_the_way(gate.conditions, classes, level, gate.baseline)
        if first.status == self.status:
            return sentences(of_conditions, *map(capitalized, goals))
        return sentences(goals[0], *map(capitalized, goals[1:]), f"Also, {of_conditions}")

    @property
    def lead(self) -> str:
        on_sample = self.status == "met" and not self.gate.guarantee
        why = sentences(self._why, _ABSTENTIONS * self.gate.counts_abstentions)
        return f"{'Met on this sample' if on_sample else self.gate.status.capitalize()}: {why}"

    def details(self, everything: bool) -> Page:
        table = conditions.table(self.gate.conditions, self.gate.guarantee, everything)
        page = [*conditions.sample_only(self.gate.guarantee), *table, *map(Text, self._apart)]
        page.append(Text(self.subject.context))
        if isinstance(self.subject, ModelSummary):
            page += way_to_fewer(self.subject.model, self.gate.conditions)
        return page

    def comment(self, everything: bool = False) -> Page:
        values = [block for block in self.subject.details(everything) if isinstance(block, Table)]
        return [Text(self.lead, "lead"), *self.details(everything), *values, *self.finding_blocks(everything)]

    def facts(self) -> Facts:
        gate = self.gate
        results = [({} if own.subject is None else {gate.each: own.subject}) | own.to_dict() for own in gate.conditions]
        for facts in results:
            facts |= {end: group for end, (group, _) in self._extremes.get(str(facts["metric"]), {}).items()}
        baseline = {} if gate.baseline is None else {"baseline_model": gate.baseline}
        return self.subject.facts() | {"guarantee": gate.guarantee, "conditions": results} | baseline

    def figure(self, chart: str, metrics: Sequence[str] = ()) -> Figure:
        return self.subject.figure(chart, metrics)

    @property
    def verdict(self) -> Verdict:
        gate, status, blamed = self.gate, self.gate.status, names_of(self._blamed, 3)
        if gate.baseline is None:
            outcome = {"met": "is met", "unproven": "is not proven", "failed": "has failed"}[status]
            where = f" in {blamed}" if self._blamed and status != "met" else ""
            headline = f"The requirement {outcome}{where}."
        else:
            outcome = {"met": "met", "unproven": "did not prove", "failed": "failed"}[status]
            headline = f"{blamed} {outcome} the requirement against {quoted(gate.baseline)}."
        reasons = [self.lead, *self._apart]
        reasons += ["" if gate.guarantee else conditions.NOTHING_PROVEN, self.subject.caption]
        return Verdict(f"Requirement {status}", status, headline, [reason for reason in reasons if reason])

    def report(self) -> Report:
        gate = self.gate
        report = self.subject.report([result.condition.metric.measured for result in gate.conditions])
        section = conditions.section("Is the requirement met?", gate.conditions, gate.guarantee)
        return replace(report, sections=[section, *report.sections])
