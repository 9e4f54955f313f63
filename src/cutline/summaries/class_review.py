"""Many classes, with the least sure rows sent to review."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cutline.analysis.binary import ScoredModel
from cutline.analysis.class_review import OF_A_REVIEW, ReviewChoice
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import amount, cell, listed, percent
from cutline.metrics import multiclass
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, error_rate, pass_rate, review_rate
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Card, Facts, Report, Section, Verdict
from cutline.summaries import conditions, phrases
from cutline.summaries.multiclass import MulticlassSummary
from cutline.summaries.phrases import capitalized, per_thousand, sentences
from cutline.summaries.report import cards

_AMONG = "Accuracy is among the cases that are not reviewed."


class ReviewSummary(MulticlassSummary):
    def __init__(self, review: ReviewChoice) -> None:
        super().__init__(review.model)
        self.review, self.choice, self.status = review, review.choice, review.choice.status

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.review.findings

    @property
    def sureness(self) -> ScoredModel:
        return self.choice.outcome

    @property
    def _instruction(self) -> str:
        if self.choice.rule.threshold == 0 and self.choice.trivial:
            return "review nothing."
        return f"review a case when its top probability is below {self.choice.rule.threshold}."

    @property
    def _effect(self) -> str:
        reviewed, right = (percent(self.review.seen(metric).value) for metric in (review_rate, accuracy))
        without = percent(self.model.value(multiclass.accuracy))
        return f"That reviews {reviewed} of cases, and {right} of the rest get the right class ({without} of all do)."

    @property
    def _why(self) -> str:
        results, level = self.review.conditions, self.model.scenario.confidence_level
        requirement = listed([str(result.condition) for result in results])
        where = f", at {percent(level)} confidence" if self.choice.guarantee else " on this sample"
        if self.status == "failed":
            return f"no amount of review gives {requirement}{where}. Relax the goal or improve the model."
        if self.status == "met":
            return f"The data prove {requirement}{where}." if results and self.choice.guarantee else ""
        worded = [replace(own, of="unreviewed rows") if own.of == "passed" else own for own in results]
        return conditions.in_the_way(worded, self.model.metadata.classes, level, None)

    @property
    def lead(self) -> str:
        if self.status == "failed":
            return f"Failed: {self._why}"
        if self.status == "unproven":
            return sentences(f"Unproven: {self._why}", f"The safest here is to {self._instruction}", self._effect)
        met = "Met" if self.choice.guarantee else "Met on this sample"
        action = f"{met}: {self._instruction}" if self.review.conditions else capitalized(self._instruction)
        return sentences(action, self._effect, self._why)

    @property
    def _zones_table(self) -> Table:
        rows = [
            [name, amount(rows), percent(share), cell(right)] for name, rows, share, right in self.review.zones.rows()
        ]
        return Table(["", "rows", "share", "accuracy"], rows)

    def details(self, everything: bool) -> Page:
        review, guarantee = self.review, self.choice.guarantee
        page = [*conditions.sample_only(guarantee), Text(f"Goal: {review.goal}. {self.rows_line}")]
        table = conditions.table(review.conditions, guarantee, everything)
        if self.status == "failed":
            return [*page, Text(f"The closest is to {self._instruction}"), *table]
        rows = [
            [
                metric.name,
                cell(review.seen(metric).value),
                cell(review.expected(metric).value),
                review.expected(metric).span,
            ]
            for metric in dict.fromkeys(OF_A_REVIEW if everything else [*review.goal.metrics, review_rate, accuracy])
        ]
        header = ["", "this sample", "expect on new data", phrases.interval_title(self.model.scenario.confidence_level)]
        return [*page, self._zones_table, Table(header, rows), *table, Text(_AMONG, "aside")]

    def facts(self) -> Facts:
        review, objective, failed = self.review, self.review.goal.objective, self.status == "failed"
        whole, expected = super().facts(), None
        if objective is not None and not failed:
            expected = {"metric": objective.name} | review.expected(objective).to_dict()
        return {name: whole[name] for name in ("rows", "dropped", "labels", "priors", "confidence_level")} | {
            "threshold": self.choice.threshold,
            "metrics": {} if failed else {metric.name: review.seen(metric).to_dict() for metric in OF_A_REVIEW},
            "zones": None if failed else review.zones,
            "without_review": {"metrics": whole["metrics"]},
            "goal": str(review.goal),
            "guarantee": self.choice.guarantee,
            "conditions": [result.to_dict() for result in review.conditions],
            "expected": expected,
        }

    @property
    def verdict(self) -> Verdict:
        goal = f"The goal: {self.review.goal}."
        if self.status == "failed":
            return Verdict(
                "Goal failed", "failed", "No amount of review meets the goal.", [goal, capitalized(self._why)]
            )
        if self.status == "unproven":
            headline = f"The goal is not proven. The safest is to {self._instruction}"
            return Verdict("Goal unproven", "unproven", headline, [goal, f"The condition {self._why}", self._effect])
        proof = self._why if self.choice.guarantee else conditions.NOTHING_PROVEN
        return Verdict("Goal met", "met", capitalized(self._instruction), [self._effect, goal, proof])

    def report(self, asked: Sequence[Metric] = ()) -> Report:
        review, whole = self.review, super().report()
        own = [Section("review", "What does more review buy?", _AMONG, [self.figure("review")], [self._zones_table])]
        if review.conditions:
            own.insert(0, conditions.section("Is the goal met?", review.conditions, self.choice.guarantee))
        rest = [replace(section, lead=f"Without any review. {section.lead}") for section in whole.sections]
        return replace(
            whole,
            cards=[] if self.status == "failed" else self._review_cards(),
            sections=[*own, *rest],
            settings={"Goal": str(review.goal), **whole.settings},
        )

    def _review_cards(self) -> list[Card]:
        passed, wrong = (self.review.seen(metric).value for metric in (pass_rate, error_rate))
        wrong = 0.0 if math.isnan(wrong) else wrong
        parts = [passed * (1 - wrong), passed * wrong, 1 - passed]
        lines = list(
            zip(map(per_thousand, parts), ("get the right class", "get a wrong one", "are reviewed"), strict=True)
        )
        asked = {review_rate: "of cases reviewed", accuracy: "of the rest right"}
        sure = cards.certainty(asked, self.review.expected, self.model.scenario.confidence_level)
        return [Card("Of every 1,000 cases", lines, "The least sure cases go to review.", parts), sure]
