"""The page of a comparison."""

import math
from itertools import groupby
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import figure, listed, p_text, percent, printable, quoted
from cutline.results.comparison import Comparison
from cutline.results.evaluation import Evaluation
from cutline.views.blocks import Page, Table, Text
from cutline.views.pages.common import RANGE_TITLES, cell, finding_blocks, interval_title, ranges, span
from cutline.views.pages.multiclass import any_rows_line

_MOST_RANGES = 8


def verdict(comparison: Comparison) -> str:
    """Better, or cannot tell, and the size of difference that the data rules out."""
    best, metric, alpha = quoted(comparison.ranking[0]), comparison.metric, comparison._setting.alpha
    choices = comparison.choices
    if choices and (met := [name for name, choice in choices.items() if choice.status == "met"]) != list(choices):
        if not met:
            closest = f"{best} comes closest" if comparison.status == "unproven" else "every threshold is ruled out"
            return f"{str(comparison.status).capitalize()}: no model is shown to meet the goal; {closest}."
        if len(met) == 1:
            return f"Only {best} is shown to meet the goal, at the threshold {choices[met[0]].threshold}."
    leads = [lead for lead in comparison._leads() if not choices or choices[lead["b"]].status == "met"]
    beaten = [lead for lead in leads if lead["p_adjusted"] <= alpha]
    if len(beaten) == len(leads):
        low, high = sorted((abs(leads[0]["low"]), abs(leads[0]["high"])))
        rivals = listed([quoted(lead["b"]) for lead in leads], 4)
        margin = f"{'by' if len(leads) == 1 else 'ahead of the next by'} {figure(abs(leads[0]['value']))}"
        evidence = f"{figure(low)} to {figure(high)}, {p_text(leads[0]['p_adjusted'])}"
        return f"{best} is better than {rivals} on {metric}, {margin} ({evidence})."
    lead = next(lead for lead in leads if lead not in beaten)
    other = quoted(lead["b"])
    if lead["reason"]:
        return f"Cannot tell whether {best} or {other} is better: {metric} is undefined, as {lead['reason']}."
    ahead, behind = (lead["high"], -lead["low"]) if comparison._better > 0 else (-lead["low"], lead["high"])
    worse = (
        f" {listed([quoted(lead['b']) for lead in beaten], 4)} {'is' if len(beaten) == 1 else 'are'} worse."
        if beaten
        else ""
    )
    ruled_out = f"a lead of more than {figure(ahead)} for {best}" + (
        f", or {figure(behind)} for {other}" if behind >= 0 else ""
    )
    return (
        f"Cannot tell from this data whether {best} or {other} is better on {metric}. It rules out {ruled_out}.{worse}"
    )


def comparison_page(comparison: Comparison, everything: bool) -> Page:
    try:
        comparison.metric  # noqa: B018
    except InputError as nothing_in_common:
        return [Text(str(nothing_in_common), "lead")]
    page: Page = [Text(_context(comparison)), _models_table(comparison), _differences_table(comparison, everything)]
    if len(comparison) > 2:
        page.append(Text("The p-values allow for the number of pairs; the intervals are for each pair alone.", "aside"))
    if comparison._has_cost_curve:
        page += _winners(comparison, everything)
    return [*page, *finding_blocks(comparison.findings, None if everything else 5), Text(verdict(comparison), "lead")]


def _context(comparison: Comparison) -> str:
    first, setting = comparison._first, comparison._setting
    if comparison.paired:
        line = any_rows_line(first)
    else:
        line = "Separate test sets, so the tests are unpaired."
        line += f" Metrics are for a prevalence of {percent(setting.prevalence)}." if setting.prevalence else ""
    line += f" Costs: {setting.costs}." if setting.costs else ""
    if choice := next(iter(comparison.choices.values()), None):
        unproven = "" if choice.guarantee else " Only this sample's values were used, so nothing is proven."
        return f"{line} Each model has its own threshold for: {choice.goal}.{unproven}"
    scored = [comparison[name] for name in comparison if isinstance(comparison[name], Evaluation)]
    if any(model.threshold is None for model in scored):
        return f"{line} Only the rankings are compared: give {option('threshold')} or {option('goal')} for more."
    assumed = [
        quoted(name) for name in comparison if comparison[name] in scored and comparison[name]._given_threshold is None
    ]
    some = f" for {listed(assumed)}" * (len(assumed) < len(scored))
    return line + f" A threshold of 0.5 is assumed{some}." * bool(assumed)


def _models_table(comparison: Comparison) -> Table:
    decided = "sensitivity" in comparison._metrics
    usual = ("sensitivity", "specificity") if decided else ("average_precision", "accuracy", "macro_f1", "kappa")
    others = [name for name in usual if name != comparison.metric and name in comparison._metrics]
    table = comparison.table(comparison.metric, *others[: 1 if comparison.choices else 2])
    facts = ["threshold"] * (decided and table["threshold"].null_count() < len(table)) + ["status"] * bool(
        comparison.choices
    )
    shown, lead = [name for name in others if name in table.columns], comparison.metric
    rows = [
        [printable(row["model"]), cell(row[lead]), span(row[f"{lead}_low"], row[f"{lead}_high"])]
        + [cell(row[name]) for name in shown]
        + ["" if row[fact] is None else str(row[fact]) for fact in facts]
        for row in table.iter_rows(named=True)
    ]
    return Table(["", lead, interval_title(comparison._setting.confidence_level), *shown, *facts], rows)


def _differences_table(comparison: Comparison, everything: bool) -> Table:
    def numbers(row: dict[str, Any]) -> list[str]:
        p_value = "" if math.isnan(row["p_adjusted"]) else p_text(row["p_adjusted"])[2:].removeprefix("= ")
        return [cell(row["value"]), span(row["low"], row["high"]), p_value]

    titles = ["difference", interval_title(comparison._setting.confidence_level), "p"]
    if len(comparison) == 2:
        best, other = comparison.ranking
        return Table(
            [f"{best} minus {other}", *titles], [[m, *numbers(comparison._leads(m)[0])] for m in comparison._metrics]
        )
    if everything:
        rows = comparison.differences().to_dicts()
        return Table(
            ["", "", *titles], [[row["metric"], f"{row['a']} minus {row['b']}", *numbers(row)] for row in rows], "<<"
        )
    return Table(
        [comparison.metric, *titles], [[f"{row['a']} minus {row['b']}", *numbers(row)] for row in comparison._leads()]
    )


def _winners(comparison: Comparison, everything: bool) -> Page:
    stretches = []
    for name, rows in groupby(
        comparison.cost_curve().to_dicts(), lambda row: row["model"] if row["rule"] == "model" else row["rule"]
    ):
        first, *rest = rows
        stretches.append(
            (name, first | {key: value for key, value in (rest or [first])[-1].items() if key.endswith("_to")})
        )
    shown = stretches
    if not everything and len(stretches) > _MOST_RANGES:
        widest = sorted(stretches, key=lambda item: item[1]["probability_cost_from"] - item[1]["probability_cost_to"])
        shown = [stretch for stretch in stretches if stretch in widest[:_MOST_RANGES]]
    page: Page = [Table(["cheapest on these rows", *RANGE_TITLES], [[name, *ranges(row)] for name, row in shown])]
    if len(shown) < len(stretches):
        page.append(Text(f"These are the widest {len(shown)} of {len(stretches)} ranges.", "aside"))
    if never := comparison.never_best:
        page.append(Text(f"Never the best, for any costs or prevalence: {listed([quoted(name) for name in never])}."))
    return page
