"""How many cases to label."""

from dataclasses import asdict

from cutline.analysis.plan import Need, SamplePlan
from cutline.basics.options import option
from cutline.basics.wording import amount, counted, listed, percent
from cutline.render.blocks import Page, Table, Text
from cutline.render.summary import Facts, Summary
from cutline.summaries.labelling import RARE, to_sample


class PlanSummary(Summary):
    def __init__(self, plan: SamplePlan) -> None:
        self.plan = plan

    @property
    def lead(self) -> str:
        return self._sentence(self.plan.needs[0])

    def details(self, everything: bool) -> Page:
        plan, page = self.plan, self._table(self.plan.needs[0])
        for need in plan.needs[1:]:
            page += [Text(self._sentence(need), "lead"), *self._table(need)]
        hints = []
        if plan.most_demanding.needed is None:
            hints.append(f"{option('expected')} for the size that is likely to succeed")
        if plan.scenario.prevalence is None and any(need.of in ("positives", "negatives") for need in plan.needs):
            hints.append(f"{option('prevalence')} for the rows in all")
        if hints:
            page.append(Text(f"Add {listed(hints)}.", "aside"))
        if (plan.scenario.prevalence or 0) < RARE and any(need.of in ("positives", "flagged") for need in plan.needs):
            page.append(Text(to_sample(), "aside"))
        return page

    def _table(self, need: Need) -> Page:
        own = self.plan.table().filter(condition=str(need.condition)).unique(maintain_order=True)
        titles = {"power": "chance of proof"} if need.by_power else {"errors": "errors allowed"}
        titles["cases"] = _kind(need)
        if need.share is not None and need.of != "rows":
            titles["rows"] = "rows in all"
        rows = [[_cell(number) for number in row] for row in own.select(*titles).rows()]
        page: Page = [Table(list(titles.values()), rows, ">")] if len(rows) > 1 else []
        if need.condition.metric.among is None and need.needed:
            page.append(Text("This assumes normal scores, equally spread in both classes.", "aside"))
        if need.of in ("flagged", "passed"):
            note = f"Sample these from the {_kind(need)}; how many rows that takes depends on the threshold."
            page.append(Text(note, "aside"))
        return page

    def _sentence(self, need: Need) -> str:
        def cases(count: int) -> str:
            total = need.rows(count) if need.of != "rows" else None
            if total is None and need.condition.metric.among is None:
                return f"{count:,} positives and as many negatives"
            return f"{count:,} {_kind(need)}" + ("" if total is None else f" ({amount(total)} rows in all)")

        sign, better = need.condition.sign, need.condition.metric.better
        fault = "error" if sign == better else {(0, -1): "flag"}.get((better, sign), "exception")
        level = percent(self.plan.scenario.confidence_level)
        succeed = f"to succeed {percent(self.plan.power)} of the time"
        if need.minimum is None:
            return (
                f"To prove {need.condition} for a new model minus its baseline at {level} confidence, label "
                f"{cases(need.needed or 0)} {succeed}, if the true difference is {need.expected} and "
                f"{self._of_pair(need)}."
            )
        flawless = f"without a single {fault}" if need.counts_errors else "ranked without a single error"
        sentence = f"To prove {need.condition} at {level} confidence, label at least {cases(need.minimum)}, {flawless}."
        if need.needed is None:
            return sentence
        allows = f"; that allows {counted(need.errors_allowed or 0, fault)}" if need.counts_errors else ""
        return f"{sentence} If the true value is {need.expected}, label {cases(need.needed)} {succeed}{allows}."

    def _of_pair(self, need: Need) -> str:
        pair = self.plan.pair
        assert pair is not None
        if need.condition.metric.among:
            return f"they decide {percent(pair.disagreement or 0)} of the {need.of} differently"
        return f"the baseline's AUC is {pair.baseline_auc}, with scores that correlate by {pair.correlation}"

    def facts(self) -> Facts:
        plan = self.plan
        conditions = [
            {"metric": need.condition.metric.name, "operator": need.condition.operator, "target": need.condition.target}
            | need.sizes()
            for need in plan.needs
        ]
        stated = {"prevalence": plan.scenario.prevalence, "confidence_level": plan.scenario.confidence_level}
        stated |= asdict(plan.pair) if plan.pair else {}
        return plan.most_demanding.sizes() | {"power": plan.power, **stated, "conditions": conditions}


def _kind(need: Need) -> str:
    return {"flagged": "flagged cases", "passed": "unflagged cases"}.get(need.of, need.of)


def _cell(number: float | None) -> str:
    return percent(number) if isinstance(number, float) else "" if number is None else f"{number:,}"
