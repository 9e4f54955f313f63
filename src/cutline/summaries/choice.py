"""A threshold chosen for a goal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from cutline.analysis import policies
from cutline.analysis.choice import RuleChoice
from cutline.analysis.missing import BIASED
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import cell, figure, listed, percent
from cutline.decisions.baseline import Rival
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, precision, review_rate, sensitivity, specificity
from cutline.render.blocks import Page, Table, Text
from cutline.render.figures import Intervals
from cutline.render.summary import Facts, Report, Verdict
from cutline.summaries import conditions, phrases
from cutline.summaries.band import BandSummary, band_facts
from cutline.summaries.binary import BinarySummary
from cutline.summaries.charts.subject import Subject
from cutline.summaries.labelling import way_to_fewer
from cutline.summaries.phrases import between, sentences, times
from cutline.summaries.report import cards
from cutline.summaries.report.explorer import Standing


class ChoiceSummary(BinarySummary):
    noun = "threshold"

    def __init__(self, choice: RuleChoice) -> None:
        super().__init__(choice.model)
        self.choice, self.status = choice, choice.status

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.choice.findings

    def expected(self, metric: Metric) -> Estimate:
        return self.model.interval(metric) if self.status == "failed" else self.choice.expected(metric)

    @property
    def rival(self) -> Rival:
        return self.choice.rival or super().rival

    @property
    def _requirement(self) -> str:
        return listed([str(result.condition) for result in self.choice.conditions])

    @property
    def _picked(self) -> str:
        return str(self.choice.rule.threshold)

    @property
    def _action(self) -> str:
        choice = self.choice
        if choice.rule.trivial:
            rows = "everything" if choice.decided.table.flagged_cases else "nothing"
            return f"flag {rows} (threshold {self._picked})."
        return f"flag when {choice.rule}. That {phrases.effect(choice.decided)}."

    @property
    def _confidence(self) -> str:
        return f"at {percent(self.model.scenario.confidence_level)} confidence"

    @property
    def _obstacle(self) -> str:
        """Why the goal is not met."""
        choice = self.choice
        if self.status == "failed":
            if not choice.guarantee:
                return f"no {self.noun} gives {self._requirement} on this sample."
            return f"no {self.noun} gives {self._requirement}, {self._confidence}. Relax the goal or improve the model."
        why = conditions.in_the_way(choice.conditions, self.model.classes, self.model.scenario.confidence_level, None)
        return f"{why} The safest {self.noun} here, {self._picked}, {phrases.effect(choice.decided)}."

    @property
    def _proof(self) -> str:
        proven = self.choice.conditions and self.choice.guarantee
        return f"The data prove {self._requirement}, {self._confidence}." if proven else ""

    @property
    def _doubt(self) -> str:
        """From the very interval that is shown."""
        choice, rival = self.choice, self.choice.rival
        if rival is None or choice.trivial:
            return ""
        if choice.unprofitable:
            cost = self.expected(expected_cost)
            versus = "is more than" if cost.low > rival.cost else "may not beat"
            against = f"{rival.rule} ({figure(rival.cost)})"
            return f"It is not shown to pay: on new data a case should cost {cost.span}, which {versus} {against}."
        if choice.pays_only_where_answered:
            return "It is not shown to pay once the model's missing answers are counted as mistakes."
        return f"It is not shown to pay, as {BIASED}." if self.model.label_bias else ""

    @property
    def lead(self) -> str:
        choice = self.choice
        if self.status != "met":
            return f"{choice.status.capitalize()}: {self._obstacle}"
        action = self._action
        if choice.conditions:
            action = f"{'Met' if choice.guarantee else 'Met on this sample'}: {action}"
        return sentences(phrases.capitalized(action), self._proof, self._doubt)

    def details(self, everything: bool) -> Page:
        choice, model = self.choice, self.model
        page = [*conditions.sample_only(choice.guarantee), Text(f"Goal: {choice.goal}. {self.rows_line}")]
        table = conditions.table(choice.conditions, choice.guarantee, everything)
        if self.status == "failed":
            return [*page, Text(f"The {self.noun} that comes closest is {self._picked}:"), *table]
        rows = []
        usual = model.to_show([sensitivity, specificity, precision, *[review_rate] * model.reviews])
        for metric in dict.fromkeys([*(choice.decided.metrics if everything else choice.goal.metrics), *usual]):
            expected = choice.expected(metric)
            rows.append([metric.name, cell(model.value(metric)), cell(expected.value), expected.span])
        header = ["", "this sample", "expect on new data", phrases.interval_title(model.scenario.confidence_level)]
        page += [self.counts_table, Table(header, rows), *table]
        page += way_to_fewer(model, choice.conditions)
        page += [] if model.has_guesses else phrases.cost_line(choice.decided, choice.rival)
        if choice.about_as_good is not None and choice.about_as_good[0] < choice.about_as_good[1]:
            page.append(Text("Thresholds from {} to {} are about as good.".format(*choice.about_as_good)))
        if (leeway := choice.leeway) is not None:
            ratios = _within(*leeway.cost_ratio, times, math.inf, "any number of")
            costs = f"a miss costs {ratios} false alarms (now {times(leeway.stated_ratio)})"
            shares = _within(*leeway.prevalence, percent, 1, "anything")
            prevalence = f"the prevalence is {shares} (now {percent(model.prevalence)})"
            page.append(Text(f"It stays within 10% of the best cost while {costs}, or while {prevalence}."))
        return page

    def facts(self) -> Facts:
        choice, objective, leeway = self.choice, self.choice.goal.objective, self.choice.leeway
        expected = None
        if objective is not None and self.status != "failed":
            expected = {"metric": objective.name} | choice.expected(objective).to_dict()
        return BinarySummary(choice.outcome).facts() | {
            "goal": str(choice.goal),
            "guarantee": choice.guarantee,
            "conditions": [result.to_dict() for result in choice.conditions],
            "expected": expected,
            "about_as_good": choice.about_as_good and _span(choice.about_as_good),
            "leeway": leeway and {"cost_ratio": _span(leeway.cost_ratio), "prevalence": _span(leeway.prevalence)},
        }

    def subject(self, chart: str) -> Subject:
        return Subject.of_one(self.choice.outcome)

    def intervals(self, metrics: Sequence[str] = ()) -> Intervals:
        if self.status == "failed":
            return BinarySummary(self.choice.outcome).intervals(metrics)
        figure = super().intervals(metrics)
        return replace(figure, notes=[*figure.notes, "What to expect on new data."])

    @property
    def verdict(self) -> Verdict:
        choice = self.choice
        if choice.rule.origin == "balanced":
            return super().verdict
        goal = f"The goal: {choice.goal}."
        if choice.rule.origin == "cheapest":
            goal = "No other threshold is cheaper on these rows, at the stated costs and prevalence."
        if self.status == "failed":
            reasons = [goal, phrases.capitalized(self._obstacle), self.caption]
            return Verdict("Goal failed", "failed", f"No {self.noun} meets the goal.", reasons)
        if self.status == "unproven":
            headline = f"The goal is not proven. The safest {self.noun} is {self._picked}."
            return Verdict("Goal unproven", "unproven", headline, [goal, f"The condition {self._obstacle}"])
        unproven = conditions.NOTHING_PROVEN if choice.conditions and not choice.guarantee else ""
        effect = "" if choice.trivial else f"This {self.noun} {phrases.effect(choice.decided)}."
        reasons = [reason for reason in (effect, goal, self._proof, unproven, self._doubt) if reason]
        if self._doubt:
            badge = "Goal met, but not proven to pay" if choice.conditions else "Cheapest here, but not proven to pay"
            return Verdict(badge, "unproven", self._headline, reasons)
        if choice.trivial and not choice.conditions:
            return Verdict("The scores do not help", "plain", self._headline, reasons)
        return Verdict("Goal met" if choice.conditions else "Recommended", "met", self._headline, reasons)

    @property
    def _headline(self) -> str:
        choice = self.choice
        if choice.trivial:
            return (
                f"Flag {'every case' if choice.decided.table.flagged_cases else 'nothing'}: no threshold does better."
            )
        return f"Flag a case as {self.model.classes.names[0]} when its score is {cards.reach(choice.rule)}."

    @property
    def standing(self) -> Standing:
        choice = self.choice
        if choice.rule.origin == "balanced":
            return Standing()
        return Standing(
            metrics=choice.goal.metrics,
            conditions=choice.conditions,
            guarantee=choice.guarantee,
            policy=None if self.status == "failed" else policies.chosen(choice),
            cheapest=self.status == "met" and choice.goal.objective is expected_cost and choice.goal.sign < 0,
            unprofitable=choice.unprofitable,
        )

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        choice = self.choice
        if choice.rule.origin != "goal":
            return super().report(asked)
        report = super().report([*choice.goal.metrics, *asked])
        goal = str(choice.goal) if choice.guarantee else f"{choice.goal}, without a guarantee"
        own = [conditions.section("Is the goal met?", choice.conditions, choice.guarantee)] if choice.conditions else []
        own = [replace(section, name="goal") for section in own]
        return replace(report, sections=[*own, *report.sections], settings={"Goal": goal, **report.settings})


class BandChoiceSummary(ChoiceSummary, BandSummary):
    noun = "band"

    @property
    def _picked(self) -> str:
        return "{} to {}".format(*sorted(self.choice.rule.cuts))

    @property
    def _action(self) -> str:
        action = self.instruction
        return f"{action[0].lower()}{action[1:]} That {phrases.effect(self.choice.decided)}."

    @property
    def _headline(self) -> str:
        return self.instruction

    def facts(self) -> Facts:
        return super().facts() | band_facts(self.choice.outcome)

    @property
    def _drawn(self) -> BandSummary:
        """A goal that failed has no outcome to draw, so its report shows the band that comes closest."""
        return BandSummary(self.model) if self.status == "failed" else self


def _within(low: float, high: float, show: Callable[[float], str], most: float, unlimited: str) -> str:
    span = between(low, high, show, most)
    return unlimited if span == "any" else span.replace("from", "at least")


def _span(ends: tuple[float, float]) -> Facts:
    return {"low": ends[0], "high": ends[1]}
