"""How many cases to label."""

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
        titles = {"errors": "errors allowed", "cases": _kind(need)}
        if need.share is not None and need.of != "rows":
            titles["rows"] = "rows in all"
        rows = [[f"{count:,}" for count in row] for row in own.select(*titles).rows()]
        page: Page = [Table(list(titles.values()), rows, ">")]
        if need.of in ("flagged", "passed"):
            note = f"Sample these from the {_kind(need)}; how many rows that takes depends on the threshold."
            page.append(Text(note, "aside"))
        return page

    def _sentence(self, need: Need) -> str:
        def cases(count: int) -> str:
            total = need.rows(count) if need.of != "rows" else None
            return f"{count:,} {_kind(need)}" + ("" if total is None else f" ({amount(total)} rows in all)")

        sign, better = need.condition.sign, need.condition.metric.better
        fault = "error" if sign == better else {(0, -1): "flag"}.get((better, sign), "exception")
        sentence = (
            f"To prove {need.condition} at {percent(self.plan.scenario.confidence_level)} confidence, "
            f"label at least {cases(need.minimum)}, without a single {fault}."
        )
        if need.needed is None:
            return sentence
        return (
            f"{sentence} If the true value is {need.expected}, label {cases(need.needed)} to succeed "
            f"{percent(self.plan.power)} of the time; that allows {counted(need.errors_allowed or 0, fault)}."
        )

    def facts(self) -> Facts:
        plan = self.plan
        conditions = [
            {"metric": need.condition.metric.name, "operator": need.condition.operator, "target": need.condition.target}
            | need.sizes()
            for need in plan.needs
        ]
        stated = {"prevalence": plan.scenario.prevalence, "confidence_level": plan.scenario.confidence_level}
        return plan.most_demanding.sizes() | {"power": plan.power, **stated, "conditions": conditions}


def _kind(need: Need) -> str:
    return {"flagged": "flagged cases", "passed": "unflagged cases"}.get(need.of, need.of)
