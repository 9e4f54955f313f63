"""How conditions fared, in words and as a table. Gates and choices share these."""

import math
from collections.abc import Sequence

from cutline.analysis.gate import worst_first
from cutline.basics.wording import cell, counted, percent, quoted, told_apart
from cutline.decisions.gate import ConditionResult
from cutline.inputs.binary import Classes
from cutline.render.blocks import More, Page, Table, Text
from cutline.render.summary import Section
from cutline.summaries.phrases import sentences

NOTHING_PROVEN = "Only this sample's values were used, so nothing is proven for new data."
_MOST_ROWS, _MOST_IN_WORDS = 20, 3


def beside(value: float, target: float) -> str:
    """With enough digits to show on which side of the target it lies."""
    shown = cell(value)
    for digits in range(4, 13) if math.isfinite(value) and abs(value - target) > 1e-12 else ():
        if (float(shown.replace(",", "")) - target) * (value - target) > 0:
            break
        shown = f"{value:.{digits}g}"
    return shown


def claim(result: ConditionResult, baseline: str | None) -> str:
    if baseline is not None:
        return f"{result.condition} for {quoted(result.subject)} minus {quoted(baseline)}"
    return f"{result.condition}" if result.subject is None else f"{result.condition} in {quoted(result.subject)}"


def in_the_way(results: Sequence[ConditionResult], classes: Classes, level: float | None, baseline: str | None) -> str:
    """Every condition that is not met, worst first. Without a `level`, the sample's values decided."""
    first, *others = [result for result in worst_first(results) if result.status != "met"]
    lead = _failed(first, level, baseline) if first.status == "failed" else _unproven(first, classes, baseline)
    named = [f"Also {result.status}: {_briefly(result, baseline)}." for result in others[: _MOST_IN_WORDS - 1]]
    rest = len(others) - len(named)
    return sentences(lead, *named, f"And {counted(rest, 'more condition')}, none worse." if rest else "")


def _briefly(result: ConditionResult, baseline: str | None) -> str:
    holds = "holds" if result.holds_in_sample else "does not hold"
    seen = "is undefined" if math.isnan(result.value) else f"{holds} on these rows"
    return f"{claim(result, baseline)}, which {seen}"


def _failed(result: ConditionResult, level: float | None, baseline: str | None) -> str:
    target, start = result.condition.target, f"{claim(result, baseline)} does not hold"
    if result.reason:
        return f"{start}, as {result.reason}."
    if level is None:
        return f"{start}. It is {beside(result.value, target)}."
    at_best = f"{'at most' if result.condition.sign > 0 else 'at least'} {beside(result.bound, target)}"
    return f"{start}. It is {beside(result.value, target)}, and {at_best} at {percent(level)} confidence."


def _unproven(result: ConditionResult, classes: Classes, baseline: str | None) -> str:
    text, target, needed = claim(result, baseline), result.condition.target, result.needed
    if result.reason:
        return f"{text} cannot be {'judged' if math.isnan(result.value) else 'proven'}, as {result.reason}."
    kinds = {"positives": classes.names[0], "negatives": classes.names[1], "flagged": "flagged", "passed": "unflagged"}
    rows = counted(result.cases, f"{kinds[result.of]} row" if result.of in kinds else result.of.removesuffix("s"))
    if not result.holds_in_sample:
        more = f"About {needed:,} like them would settle it." if needed else ""
        seen = beside(result.value, target)
        return sentences(f"{text} does not hold on these rows ({seen}), but {rows} cannot rule it out.", more)
    proves = f"can only prove {beside(result.bound, target)}" if math.isfinite(result.bound) else "cannot prove it"
    if needed is None:
        more = "With no margin over the target, no amount of data would."
    elif result.minimum is not None and needed <= result.minimum:
        more = f"You need at least {needed:,}."
    else:
        more = f"At this rate you need about {needed:,}."
    stricter = (
        "Its interval clears the target, but a proof also allows for any search and for cases too rare to be seen."
    )
    return sentences(
        f"{text} holds on these rows, but {rows} {proves}.", more, stricter if result.clears_as_interval else ""
    )


def table(results: Sequence[ConditionResult], guarantee: bool, everything: bool, steps: bool = False) -> Page:
    if everything or len(results) <= _MOST_ROWS:
        return [_table(results, guarantee, steps)] if results else []
    ordered = worst_first(results)
    note = f"And {len(results) - _MOST_ROWS:,} more, none of them worse."
    return [
        _table(ordered[:_MOST_ROWS], guarantee, steps),
        More(note, [_table(ordered[_MOST_ROWS:], guarantee, steps)]),
    ]


def _table(results: Sequence[ConditionResult], guarantee: bool, steps: bool) -> Table:
    subjects = list(dict.fromkeys(result.subject or "" for result in results))
    shown = dict(zip(subjects, told_apart(subjects), strict=True))
    columns = {
        "": [shown[result.subject or ""] for result in results],
        "condition": [str(result.condition) for result in results],
        "value": [beside(result.value, result.condition.target) for result in results],
        "bound": [beside(own.bound, own.condition.target) if guarantee or own.reason else "" for own in results],
        "status": [str(result.status) for result in results],
        "next step": [_next_step(result, guarantee) if steps else "" for result in results],
    }
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    align = "".join(">" if title in ("value", "bound") else "<" for title in filled)
    return Table(list(filled), list(zip(*filled.values(), strict=True)), align)


def _next_step(result: ConditionResult, guarantee: bool) -> str:
    if result.status == "met":
        return "" if guarantee else "Prove it on new data."
    if result.reason:
        return f"Check the rows: {result.reason}."
    if result.status == "failed":
        return "Relax it, or improve the model."
    if result.needed is None:
        return "Relax it, or improve the model: more rows alone may not settle it."
    aim = "prove" if result.holds_in_sample else "rule out"
    rows = {"flagged": "flagged rows", "passed": "unflagged rows"}.get(result.of, result.of)
    return f"Label more: about {result.needed:,} {rows} would {aim} it, and there are {result.cases:,.0f}."


def sample_only(guarantee: bool) -> Page:
    return [] if guarantee else [Text(NOTHING_PROVEN)]


def section(title: str, results: Sequence[ConditionResult], guarantee: bool) -> Section:
    how = "Each condition is judged by its one-sided bound." if guarantee else "Only this sample's values decide."
    return Section("requirement", title, how, [], table(worst_first(results), guarantee, False, steps=True))
