"""Sentences and tables that several summaries share."""

import math
from collections.abc import Callable, Iterable, Mapping

from cutline.analysis.binary import DecidedModel
from cutline.analysis.model import Model
from cutline.basics.wording import amount, figure, listed, percent, quoted
from cutline.decisions.baseline import Rival
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost, fpr, review_rate, sensitivity
from cutline.render.blocks import Page, Table, Text

RANGE_TITLES = ("miss costs, in false alarms", "or prevalence")


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def interval_title(level: float) -> str:
    return f"{percent(level)} interval"


def per_thousand(share: float) -> str:
    """Never rounded to none or to all unless it is."""
    # Without the last digits' noise, which would round a half one way here and another in a report's controls.
    count = float(f"{1000 * share:.12g}")
    if share in (0, 1) or 9.5 <= count <= 999:
        return f"{count:,.0f}"
    return f"{count:.2g}" if count < 500 else f"{min(count, 999.9):.1f}"


def dropped_clause(dropped: int) -> str:
    return f"; {dropped:,} more dropped for missing values" if dropped else ""


def shown(model: Model, metric: Metric, show: Callable[[float], str] = percent) -> str:
    """Its value; or its interval, where the value would only be the middle of what is possible."""
    if not model.inference(metric).rests_on_guesses(metric):
        return show(model.value(metric))
    estimate = model.interval(metric)
    return f"{show(estimate.low)} to {show(estimate.high)}"


def effect(model: DecidedModel) -> str:
    """Such as "catches 88% of spam and flags 5% of non-spam"."""
    positives, negatives = model.classes.plurals
    shares = [("flags or reviews" if model.reviews else "catches", sensitivity, positives), ("flags", fpr, negatives)]
    shares += [("reviews", review_rate, "all cases")] * model.reviews
    defined = [clause for clause in shares if not math.isnan(model.value(clause[1]))]
    return listed([f"{verb} {shown(model, share)} of {of}" for verb, share, of in defined])


def matrix_table(model: DecidedModel) -> Table:
    (positive, negative), (tp, fp, fn, tn) = model.classes.names, map(amount, model.cells)
    corner = "(weighted)" if model.table.weighted and model.counted is None else ""
    rows = [[f"actual {positive}", tp, fn], [f"actual {negative}", fp, tn]]
    titles = [corner, f"predicted {positive}", f"predicted {negative}"]
    if (abstained := model.abstained_cells) is not None and not model.has_guesses:
        return Table([*titles, "abstained"], [[*row, amount(own)] for row, own in zip(rows, abstained, strict=True)])
    if model.has_guesses:
        rows.append(["no label", *map(amount, model.table["guess"].reshape(2, 2).sum(axis=1))])
    return Table(titles, rows)


def cost_line(model: DecidedModel, rival: Rival | None = None) -> Page:
    """Against the `rival`, or else the cheaper trivial rule."""
    cost, rival = model.value(expected_cost), rival or model.baseline.cheaper
    if math.isnan(cost):
        return []
    # A share of a cost that is not above 0 would mean nothing.
    gap = percent(abs(rival.saved(cost))) if rival.cost > 0 else figure(abs(rival.cost - cost))
    versus = "the same as" if cost == rival.cost else f"{gap} {'less' if cost < rival.cost else 'more'} than"
    each = f"{figure(cost)}, a benefit" if cost < 0 else figure(cost)
    case = "an answered case" if model.unanswered else "a case"
    against = f"{rival.rule} ({figure(rival.cost)})"
    return [Text(f"With costs {model.scenario.costs}, {case} costs {each}: {versus} {against}.")]


def undefined_notes(estimates: Mapping[str, Estimate]) -> Page:
    by_reason: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if estimate.reason is not None:
            by_reason.setdefault(estimate.reason, []).append(name)
    return [Text(f"Undefined: {listed(names, 5)}, as {reason}.", "aside") for reason, names in by_reason.items()]


def as_facts(estimates: Mapping[str, Estimate]) -> dict[str, object]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}


def names_of(names: Iterable[str], most: int = 5, joiner: str = "and") -> str:
    return listed([quoted(name) for name in names], most, joiner)


def between(low: float, high: float, show: Callable[[float], str], most: float = math.inf) -> str:
    """A range within 0 to `most`, leaving out an end that is no limit."""
    if math.isnan(low):
        return "-"
    if low <= 0:
        return "any" if high >= most else f"up to {show(high)}"
    return f"from {show(low)}" if high >= most else f"{show(low)} to {show(high)}"


def times(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}"


def ranges(first: Mapping[str, float], last: Mapping[str, float]) -> list[str]:
    """From one row of a cost curve to another, under RANGE_TITLES."""
    ratios = between(first["cost_ratio_from"], last["cost_ratio_to"], times)
    return [ratios, between(first["prevalence_from"], last["prevalence_to"], percent, 1)]
