"""The pages of gates, choices and plans. Each leads with its answer."""

import math
from collections.abc import Sequence

from cutline.basics.options import option
from cutline.basics.wording import amount, counted, listed, percent, printable, quoted
from cutline.decisions.gate import ConditionResult, overall
from cutline.inputs.binary import Classes
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.evaluation import Evaluation
from cutline.results.plan import Need, Plan
from cutline.results.slices import Slices
from cutline.views.blocks import Page, Table, Text
from cutline.views.pages.common import (
    between,
    cell,
    cost_line,
    effect,
    finding_blocks,
    interval_title,
    matrix_table,
    rows_line,
    rule,
    span,
    times,
)
from cutline.views.pages.multiclass import any_rows_line

_MOST_VERDICTS = 20
_NOTHING_PROVEN = "Only this sample's values were used, so nothing is proven for new data."


def beside(value: float, target: float) -> str:
    """With enough digits to show on which side of the target it lies."""
    shown = cell(value)
    for digits in range(4, 13) if math.isfinite(value) and abs(value - target) > 1e-12 else ():
        if (float(shown.replace(",", "")) - target) * (value - target) > 0:
            break
        shown = f"{value:.{digits}g}"
    return shown


def _kind(of: str, classes: Classes) -> str:
    names = {"positives": classes.names[0], "negatives": classes.names[1], "flagged": "flagged", "passed": "unflagged"}
    return f"{names[of]} row" if of in names else "row"


def _claim(verdict: ConditionResult, baseline: str | None) -> str:
    if baseline is not None:
        return f"{verdict.condition} for {quoted(verdict.subject)} minus {quoted(baseline)}"
    return f"{verdict.condition}" + ("" if verdict.subject is None else f" in {quoted(verdict.subject)}")


def _unproven(verdict: ConditionResult, classes: Classes, baseline: str | None = None) -> str:
    claim, target, kind = _claim(verdict, baseline), verdict.condition.target, _kind(verdict.of, classes)
    rows = counted(verdict.cases, kind)
    if math.isnan(verdict.value):
        return f"{claim} cannot be judged, as {verdict.reason}."
    if not verdict.holds_in_sample:
        more = f" About {verdict.needed:,} like them would settle it." if verdict.needed else ""
        seen = beside(verdict.value, target)
        return f"{claim} does not hold on these rows ({seen}), but {rows} cannot rule it out.{more}"
    proves = (
        "cannot prove it" if not math.isfinite(verdict.bound) else f"can only prove {beside(verdict.bound, target)}"
    )
    if verdict.needed is None:
        more = "With no margin over the target, no amount of data would."
    elif verdict.minimum is not None and verdict.needed <= verdict.minimum:
        more = f"You need at least {verdict.needed:,}."
    else:
        more = f"At this rate you need about {verdict.needed:,}."
    return f"{claim} holds on these rows, but {rows} {proves}. {more}"


def _verdicts_table(verdicts: Sequence[ConditionResult], guarantee: bool, everything: bool) -> Page:
    ordered = sorted(verdicts, key=lambda verdict: ("failed", "unproven", "met").index(verdict.status))
    shown = verdicts if everything or len(verdicts) <= _MOST_VERDICTS else ordered[:_MOST_VERDICTS]
    named = any(verdict.subject is not None for verdict in verdicts)
    rows = [
        [printable(v.subject or "")] * named
        + [str(v.condition), beside(v.value, v.condition.target)]
        + [beside(v.bound, v.condition.target)] * guarantee
        + [v.status]
        for v in shown
    ]
    header = [""] * named + ["condition", "value"] + ["bound"] * guarantee + ["status"]
    rest = [Text(f"And {len(verdicts) - len(shown):,} more, none of them worse.", "aside")] * (
        len(shown) < len(verdicts)
    )
    return [Table(header, rows, "<" * (1 + named) + ">" * (1 + guarantee) + "<"), *rest]


def _with_goals(check: Check, page: Page) -> Page:
    """Each gated model's own goal comes first if it is what stops the gate."""
    for name, choice in check._goals.items():
        line = f"For {quoted(name)}, the goal '{choice.goal}' is {choice.status}"
        if choice.status == "met":
            page = [*page, Text(f"{line} at the threshold {choice.threshold}.")]
        else:
            page = [Text(f"{line}, so the gate is {check.status}.", "lead"), *page]
    return page


def check_page(check: Check, everything: bool) -> Page:
    subject = check.subject
    model = subject.overall if isinstance(subject, Slices) else getattr(subject, "_first", subject)
    classes = model._about.classes
    status = overall(verdict.status for verdict in check.conditions)
    open_ones = [verdict for verdict in check.conditions if verdict.status == status]
    first, others = open_ones[0], len(open_ones) - 1
    classes = Classes(first.subject, None) if check._each == "class" and first.subject is not None else classes
    confidence = f"at {percent(model._setting.confidence_level)} confidence"
    if status == "met":
        claims = listed(list(dict.fromkeys(str(verdict.condition) for verdict in check.conditions)))
        scope = f" in every {check._each}" * any(verdict.subject is not None for verdict in check.conditions)
        if check.baseline is not None:
            models = listed(list(dict.fromkeys(quoted(verdict.subject) for verdict in open_ones)))
            scope = f" for {models} minus {quoted(check.baseline)}"
        lead = (
            f"Met: the data prove {claims}{scope}, {confidence}."
            if check.guarantee
            else f"Met on this sample: {claims}{scope}."
        )
    elif status == "unproven":
        lead = f"Unproven: {_unproven(first, classes, check.baseline)}"
    else:
        value = f"undefined, as {first.reason}" if first.reason else beside(first.value, first.condition.target)
        end = "at most" if first.condition.sign > 0 else "at least"
        at_best = f", and {end} {beside(first.bound, first.condition.target)} {confidence}"
        lead = f"Failed: {_claim(first, check.baseline)} does not hold. It is {value}{at_best * check.guarantee}."
    if others and status != "met":
        lead += f" {counted(others, 'more condition')} {'is' if others == 1 else 'are'} {status} too."
    page: Page = [Text(lead, "lead"), *([] if check.guarantee else [Text(_NOTHING_PROVEN)])]
    page = _with_goals(check, page)
    page += _verdicts_table(check.conditions, check.guarantee, everything)
    if getattr(subject, "paired", True):
        flagged = ""
        if isinstance(model, Evaluation) and model._given_threshold is not None and check.baseline is None:
            flagged = f"Flagged: {rule(model, model._given_threshold)}. "
        page.append(Text(flagged + any_rows_line(model)))
    return page + finding_blocks(check.findings, None if everything else 5)


def choice_lead(choice: Choice) -> str:
    evaluation, matrix, threshold = choice.evaluation, choice.confusion, choice.threshold
    requirement = listed([str(verdict.condition) for verdict in choice.conditions])
    confidence = f"at {percent(evaluation._setting.confidence_level)} confidence"
    if matrix is None or threshold is None:
        if not choice.guarantee:
            return f"Failed: no threshold gives {requirement} on this sample."
        return f"Failed: no threshold gives {requirement}, {confidence}. Relax the goal or improve the model."
    idle = matrix.tp + matrix.fp == 0
    if choice.status == "unproven":
        first = next((verdict for verdict in choice.conditions if verdict.status != "met"), choice.conditions[0])
        safest = f"The safest threshold here, {threshold}, {effect(matrix)}."
        return f"Unproven: {_unproven(first, evaluation._about.classes)} {safest}"
    action = (
        f"flag nothing (threshold {threshold})."
        if idle
        else f"flag when {rule(evaluation, threshold)}. That {effect(matrix)}."
    )
    if not choice.conditions:
        return action[0].upper() + action[1:]
    return (
        f"Met: {action} The data prove {requirement}, {confidence}."
        if choice.guarantee
        else f"Met on this sample: {action}"
    )


def choice_page(choice: Choice, everything: bool) -> Page:
    evaluation, matrix = choice.evaluation, choice.confusion
    page: Page = [Text(choice_lead(choice), "lead"), *([] if choice.guarantee else [Text(_NOTHING_PROVEN)])]
    page.append(Text(f"Goal: {choice.goal}. {rows_line(evaluation)}"))
    if matrix is None:
        page.append(Text(f"The threshold that comes closest is {choice._chooser.threshold}:"))
        return page + _verdicts_table(choice.conditions, choice.guarantee, everything) + finding_blocks(choice.findings)
    names = [metric.name for metric in choice._chooser.goal.metrics] + ["sensitivity", "specificity", "precision"]
    table = choice.table(*() if everything else dict.fromkeys(names))
    rows = [
        [name, cell(sample), cell(value), span(low, high)]
        for name, sample, value, low, high in table.select("metric", "sample", "value", "low", "high").rows()
    ]
    header = ["", "this sample", "expect on new data", interval_title(evaluation._setting.confidence_level)]
    page += [matrix_table(matrix), Table(header, rows)]
    page += _verdicts_table(choice.conditions, choice.guarantee, everything) if choice.conditions else []
    page += cost_line(matrix)
    if choice.about_as_good is not None and choice.about_as_good[0] < choice.about_as_good[1]:
        page.append(Text("Thresholds from {} to {} are about as good.".format(*choice.about_as_good)))
    if (leeway := choice.leeway) is not None:
        ratios, shares = between(*leeway.cost_ratio, times), between(*leeway.prevalence, percent, 1)
        page.append(
            Text(
                f"It stays within 10% of the best cost while a miss costs {ratios} false alarms "
                f"(now {times(leeway.stated_ratio)}), or while the prevalence is {shares} "
                f"(now {percent(evaluation.prevalence)})."
            )
        )
    return page + finding_blocks(choice.findings)


def plan_page(plan: Plan, everything: bool) -> Page:
    page: Page = []
    table = plan.table()
    for need in plan.conditions:
        of = {"flagged": "flagged cases", "passed": "unflagged cases"}.get(need.of, need.of)
        page.append(Text(_need_sentence(plan, need, of), "lead"))
        own = table.filter(condition=str(need.condition)).unique(maintain_order=True)
        in_all = need.share is not None and need.of != "rows"
        rows = [
            [str(errors), f"{cases:,}"] + [f"{total:,}" for _ in range(in_all)]
            for errors, cases, total in own.select("errors", "cases", "rows").rows()
        ]
        page.append(Table(["errors allowed", of] + ["rows in all"] * in_all, rows, ">"))
        if need.of in ("flagged", "passed"):
            page.append(
                Text(f"Sample these from the {of}; how many rows that takes depends on the threshold.", "aside")
            )
    hints = [f"{option('expected')} for the size that is likely to succeed"] * (plan.needed is None)
    by_class = any(need.of in ("positives", "negatives") for need in plan.conditions)
    hints += [f"{option('prevalence')} for the rows in all"] * (by_class and plan._setting.prevalence is None)
    return page + [Text(f"Add {listed(hints)}.", "aside")] * bool(hints)


def _need_sentence(plan: Plan, need: Need, of: str) -> str:
    def cases(count: int) -> str:
        total = need.rows(count) if need.of != "rows" else None
        return f"{count:,} {of}" + ("" if total is None else f" ({amount(total)} rows in all)")

    usual = need.condition.sign == need.condition.metric.better
    fault = (
        "error" if usual else "flag" if need.condition.metric.better == 0 and need.condition.sign < 0 else "exception"
    )
    sentence = (
        f"To prove {need.condition} at {percent(plan._setting.confidence_level)} confidence, "
        f"label at least {cases(need.minimum)}, without a single {fault}."
    )
    if need.needed is None:
        return sentence
    return (
        f"{sentence} If the true value is {need.expected}, label {cases(need.needed)} to succeed "
        f"{percent(plan.power)} of the time; that allows {counted(need.errors_allowed or 0, fault)}."
    )
