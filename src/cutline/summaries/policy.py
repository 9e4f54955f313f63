"""A policy, and what came of applying it."""

from collections.abc import Mapping

from cutline import __version__
from cutline.analysis.groups import group_names
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import counted, listed, percent, printable, quoted
from cutline.decisions.rule import DecisionRule
from cutline.policies.evidence import Evidence
from cutline.policies.spec import Action, PolicySpec
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Facts, Report, Section, Summary, Verdict
from cutline.summaries.conditions import NOTHING_PROVEN

_MOST_ROWS = 20


class PolicySummary(Summary):
    def __init__(self, spec: PolicySpec) -> None:
        self.spec = spec

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self.spec.provenance.findings if self.spec.provenance else ()

    @property
    def lead(self) -> str:
        spec, sign = self.spec, "<=" if self.spec.lower_is_positive else ">="
        if spec.by_label:
            return "Flag each label when its score >= its threshold, and pass the rest."
        if spec.groups:
            band = f", review when score {sign} its review_from" if spec.reviews else ""
            return f"Flag when score {sign} the group's threshold{band}, and pass the rest."
        assert spec.rule is not None
        if spec.kind == "multiclass":
            return f"Review when the top probability is below {spec.rule.threshold}, and pass the rest."
        band = f", review when score {sign} {spec.rule.review_from}" if spec.reviews else ""
        return f"Flag when score {sign} {spec.rule.threshold}{band}, and pass the rest."

    @property
    def _standing(self) -> str:
        chosen = self.spec.provenance
        if chosen is None:
            return "It was written by hand, so nothing is proven."
        if not chosen.requirement:
            return f"Goal: {chosen.goal}."
        if not chosen.guarantee:
            return f"Goal: {chosen.goal}. {NOTHING_PROVEN}"
        return f"Goal: {chosen.goal}. It is {chosen.status} at {percent(chosen.confidence_level)} confidence."

    @lazy
    def rows(self) -> list[tuple[str | None, DecisionRule, Evidence | None]]:
        """Each rule, with its group's or label's name. That is None for the rule of all other rows."""
        spec = self.spec
        own = [(name, spec.groups[key], spec.group_evidence.get(key)) for name, key in group_names(spec.groups).items()]
        own += [
            (str(label), one.rules[0], one.evidence) for label, one in zip(spec.labels, spec.by_label, strict=False)
        ]
        return [*own, *([(None, spec.rule, spec.evidence)] if spec.rule else [])]

    @property
    def each(self) -> str:
        """What it has a rule for each of, if anything."""
        return "label" if self.spec.by_label else "group" * bool(self.spec.groups)

    def details(self, everything: bool) -> Page:
        spec, shown = self.spec, self.rows if everything else self.rows[:_MOST_ROWS]
        seen = [evidence for _, _, evidence in shown]
        columns = {
            self.each: [printable("(any other)" if name is None else name) for name, _, _ in shown if self.each],
            "threshold": [str(rule.threshold) for _, rule, _ in shown],
            "review_from": ["" if rule.review_from is None else str(rule.review_from) for _, rule, _ in shown],
            "rows": [f"{own.rows:,}" if own else "" for own in seen],
            "flagged": [percent(own.flag_rate) if own and spec.kind != "multiclass" else "" for own in seen],
            "reviewed": [percent(own.review_rate) if own and spec.reviews else "" for own in seen],
        }
        filled = {title: cells for title, cells in columns.items() if any(cells)}
        page: Page = [Text(self._standing)]
        if self.each or spec.evidence:
            page.append(Table(list(filled), list(zip(*filled.values(), strict=True))))
        if hidden := len(self.rows) - len(shown):
            page.append(Text(f"And {counted(hidden, f'more {self.each}')}: see .table().", "aside"))
        return page

    def facts(self) -> Facts:
        return {}

    @property
    def verdict(self) -> Verdict:
        chosen = self.spec.provenance
        if chosen is None or not (chosen.requirement and chosen.guarantee):
            return Verdict("Policy", "plain", self.lead, [self._standing])
        return Verdict(f"Goal {chosen.status}", chosen.status, self.lead, [self._standing])

    def report(self) -> Report:
        standing, *table = self.details(True)
        return Report(
            subject="A policy",
            cases=sum(seen.rows for _, _, seen in self.rows[: 1 if self.spec.by_label else None] if seen),
            cards=[],
            controls=None,
            sections=[Section("rules", "What does it do?", self.lead, [], table or [standing])],
            methods=["The shares are those of the rows that it was chosen on, at the stated prevalence."],
            settings={"Scores' type": self.spec.score_type or "any", "Made with": f"cutline {__version__}"},
        )


class AppliedSummary(Summary):
    def __init__(
        self, actions: Mapping[Action, int], dropped: int, output: str, findings: tuple[Finding, ...], labels: int
    ) -> None:
        self.actions, self.dropped, self.output, self._findings = actions, dropped, output, findings
        self.labels, self.total = labels, sum(actions.values())
        self.rows = self.total // (labels or 1)

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return self._findings

    @property
    def lead(self) -> str:
        counts = [f"{count:,} to {action} ({percent(count / self.total)})" for action, count in self.actions.items()]
        each = f" of {counted(self.labels, 'label')}" if self.labels else ""
        return f"Wrote {counted(self.rows, 'row')}{each} to {quoted(self.output, 200)}: {listed(counts)}."

    def details(self, everything: bool) -> Page:
        return [Text(f"Dropped for a missing score: {counted(self.dropped, 'row')}.")] if self.dropped else []

    def facts(self) -> Facts:
        return {"output": self.output, "rows": self.rows, "dropped": self.dropped, "actions": self.actions}

    def report(self) -> Report:
        settings = {"Made with": f"cutline {__version__}"}
        return Report(
            subject="A policy, applied",
            cases=self.rows,
            cards=[],
            controls=None,
            sections=[],
            methods=[],
            settings=settings,
        )
