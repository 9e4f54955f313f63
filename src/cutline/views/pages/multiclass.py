"""The page of a classifier of many classes."""

import math
from typing import Any

import polars as pl

from cutline.basics.options import spelled
from cutline.basics.wording import amount, counted, figure, listed, p_text, percent, printable, quoted
from cutline.results.class_summary import NO_CLASS
from cutline.results.multiclass import Multiclass
from cutline.views.blocks import Page, Table, Text
from cutline.views.pages.common import (
    cell,
    finding_blocks,
    interval_title,
    per_thousand,
    rows_line,
    span,
    undefined_notes,
)

_MAIN = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "kappa", "mcc", "expected_cost")
_MAIN_OF_SCORES = ("top_3_accuracy", "log_loss", "macro_roc_auc")
_MOST_CLASSES, _WEAKEST, _PAIRS = 12, 10, 5
_MATRIX_WIDTH, _LONGEST_NAME = 78, 14


def any_rows_line(model: Any) -> str:
    if not isinstance(model, Multiclass):
        return rows_line(model)
    line = f"{counted(model._evidence.cells['cases'].sum(), 'row')} in {len(model):,} class{'es' * (len(model) > 1)}"
    line += f"; {model.dropped:,} more dropped for missing values." if model.dropped else "."
    if model._population.priors is not None:
        priors = listed([f"{percent(share)} {printable(label, 30)}" for label, share in model.priors.items()], 6)
        line += f" Counts are the test set's; metrics are for {priors}."
    return line


def multiclass_page(result: Multiclass, everything: bool) -> Page:
    estimates = result._estimates(*() if everything else (m for m in _MAIN + _MAIN_OF_SCORES if m in result._metrics))
    level = interval_title(result._setting.confidence_level)
    matrix = _matrix_table(result)
    return [
        Text(_reading(result), "lead"),
        Text(any_rows_line(result)),
        *matrix,
        Table(["", "value", level], [[name, cell(e.value), e.span] for name, e in estimates.items()]),
        *_classes_table(result, everything),
        *(_confused_table(result, everything) if everything or not matrix else []),
        *_cost_lines(result),
        *(_accuracy_test(result) if everything else []),
        *finding_blocks(result.findings),
        *undefined_notes(estimates),
    ]


def _reading(result: Multiclass) -> str:
    baseline = result._evidence.baseline
    if math.isnan(result.accuracy):
        return f"Accuracy is undefined, as {result.interval('accuracy').reason}."
    sentence = (
        f"Of 1,000 cases, {per_thousand(result.accuracy)} get the right class; "
        f"always saying {quoted(baseline.commonest)} gets {per_thousand(baseline.accuracy)}."
    )
    for actual, predicted, _, share in result.most_confused(1).rows():
        taken = "given no class" if predicted is None else f"taken for {quoted(predicted)}"
        sentence += f" The commonest mistake: {percent(share)} of {quoted(actual)} is {taken}."
    return sentence


def _matrix_table(result: Multiclass) -> Page:
    """If it fits a terminal. Long names are numbered, so that they need not head the columns."""
    if len(result) > _MOST_CLASSES:
        return []
    names = [printable(label, 30) for label in result]
    counts = result._with_unmatched if result.unmatched.any() else result.matrix
    cells = [[amount(count) for count in row] for row in counts.tolist()]
    corner = "actual \\ predicted" + " (weighted)" * result._evidence.cells.weighted
    numbers = [f"[{place}]" for place in range(1, len(names) + 1)]
    numbered = [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]
    for heads, sides in ((names, names), (numbers, numbered)):
        heads = [*heads, NO_CLASS][: counts.shape[1]]
        width = sum(2 + max(map(len, column)) for column in zip(heads, *cells, strict=True))
        if width + max(len(corner), min(max(map(len, sides)), _LONGEST_NAME)) <= _MATRIX_WIDTH:
            return [Table([corner, *heads], [[side, *row] for side, row in zip(sides, cells, strict=True)])]
    return []


def _classes_table(result: Multiclass, everything: bool) -> Page:
    table = result.table("precision", "recall", "f1")
    notes: Page = []
    if len(table) > _MOST_CLASSES and not everything:
        occurring = table.filter(pl.col("f1").is_not_nan())
        table = occurring.sort("f1", -pl.col("rows"), maintain_order=True).head(_WEAKEST)
        median = cell(occurring.select(pl.col("f1").median()).item())
        rest = spelled(".table() has", "--all, --table and --json have")
        note = f"The {len(table)} of {len(result):,} classes with the lowest f1, whose median is {median}."
        notes.append(Text(f"{note} {rest} them all.", "aside"))
    rows = [
        [str(row["class"]), f"{row['rows']:,}"]
        + [text for m in ("precision", "recall") for text in (cell(row[m]), span(row[f"{m}_low"], row[f"{m}_high"]))]
        + [cell(row["f1"])]
        for row in table.iter_rows(named=True)
    ]
    return [Table(["", "rows", "precision", "interval", "recall", "interval", "f1"], rows), *notes]


def _confused_table(result: Multiclass, everything: bool) -> Page:
    rows = [
        [str(actual), NO_CLASS if predicted is None else str(predicted), f"{count:,}", percent(share)]
        for actual, predicted, count, share in result.most_confused(_PAIRS * (1 + everything)).rows()
    ]
    return [Table(["most confused: actual", "predicted", "rows", "of the class"], rows, "<<")] if rows else []


def _cost_lines(result: Multiclass) -> Page:
    if result._population.costs is None or math.isnan(cost := result.expected_cost):
        return []
    baseline, cheapest = result._evidence.baseline, result._cheapest_cost
    line = (
        f"A case costs {figure(cost)}, against {figure(baseline.cost)} for always saying {quoted(baseline.cheapest)}."
    )
    if cheapest is not None and cheapest.value != cost:
        how = spelled(".cheapest()", "--decide cheapest")
        line += f" With the decisions that the probabilities make cheapest ({how}), it costs {figure(cheapest.value)}."
    return [Text(line)]


def _accuracy_test(result: Multiclass) -> Page:
    if math.isnan(p_value := result._evidence.accuracy_p()):
        return []
    return [Text(f"Accuracy against always saying the commonest class: {p_text(p_value)}, one-sided.")]
