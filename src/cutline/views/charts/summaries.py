"""The charts at one threshold: the confusion matrix, and values with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.wording import percent, printable
from cutline.inference.scenario import Scenario
from cutline.metrics.names import find
from cutline.results.calibration import Calibration
from cutline.results.choice import Choice
from cutline.results.class_summary import NO_CLASS, class_names
from cutline.results.comparison import Comparison
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass import Multiclass
from cutline.results.slices import Slices
from cutline.views.charts.figures import Intervals, Matrix
from cutline.views.charts.subject import Subject
from cutline.views.pages.binary import _MAIN_OF_SCORES, _main

_MOST_ROWS = 30
_MOST_CLASSES = 50


def confusion(subject: Subject, rates: bool = False) -> Matrix:
    subject = subject.only("confusion")
    if isinstance(subject.result, Multiclass):
        return class_matrix(subject.result, rates, _MOST_CLASSES)
    shown = subject.fit_for("confusion", classes=False, marked=True)
    matrix = shown[0].sweep.matrix
    notes = [*subject.notes(shown, "At"), *["Sums of weights."] * matrix._evidence.table.weighted]
    return _matrix_of(subject.names, [[matrix.tp, matrix.fn], [matrix.fp, matrix.tn]], rates, notes)


def class_matrix(model: Multiclass, rates: bool, most: int) -> Matrix:
    """Of too many classes, those with the most mistakes. All other predictions share a last column."""
    whole, notes = model._with_unmatched, ["Sums of weights."] * model._evidence.cells.weighted
    mistakes = whole.sum(axis=1) + model.matrix.sum(axis=0) - 2 * whole.diagonal()
    kept = np.sort((-mistakes).argsort(kind="stable")[:most])
    names, rest = [model.labels[place] for place in kept], np.delete(whole[kept], kept, axis=1).sum(axis=1)
    cells = whole[np.ix_(kept, kept)]
    if rest.any():
        names.append(NO_CLASS if len(kept) == len(model) else "(any other)")
        cells = np.column_stack([cells, rest])
    notes += [f"Shown: the {most} of {len(model):,} classes with the most mistakes."] * (most < len(model))
    return _matrix_of(names, cells, rates, notes)


def _matrix_of(names: Sequence[str], cells: Any, rates: bool, notes: Sequence[str]) -> Matrix:
    names = _distinct_names(names)
    rows = [
        (actual, predicted, float(count))
        for actual, row in zip(names, cells, strict=False)
        for predicted, count in zip(names, row, strict=True)
    ]
    table = pl.DataFrame(rows, schema=["actual", "predicted", "count"], orient="row")
    table = table.with_columns(rate=pl.col("count") / pl.col("count").sum().over("actual"))
    shade = "Shares of each actual class." if rates else "Shaded by the share of each actual class."
    return Matrix("Confusion matrix", table, rates, [*notes, shade])


def _distinct_names(names: Sequence[Any]) -> list[str]:
    """Printable, with a mark on any that would then read like an earlier one."""
    return class_names(tuple(map(printable, names)))


def intervals(subject: Subject, metrics: Sequence[str] = ()) -> Intervals:
    result, metrics = subject.result, list(dict.fromkeys(metrics))
    if isinstance(result, Comparison):
        return _of_models(result, metrics or result._metrics[:3])
    if isinstance(result, Slices):
        return _of_groups(result, metrics or result._watched)
    if isinstance(result, Multiclass):
        return _of_classes(result, metrics or ["precision", "recall", "f1"])
    if isinstance(result, Calibration):
        return of_one(
            result.table().filter(pl.col("metric").is_in(metrics) if metrics else True), result._scores.scenario
        )
    model = result.evaluation if isinstance(result, Choice) else result
    scored = isinstance(model, Evaluation)
    decided = not scored or result.threshold is not None
    table = result.table(*metrics or [*_main(model) * decided, *_MAIN_OF_SCORES * scored])
    notes = [f"At the threshold {result.threshold}."] * (result.threshold is not None)
    notes += ["What to expect on new data."] * isinstance(result, Choice)
    return of_one(table, model._setting, notes)


def of_one(table: pl.DataFrame, setting: Scenario, notes: Sequence[str] = ()) -> Intervals:
    """Metrics that lie within 1 share a panel."""

    def panel(name: str) -> str:
        metric = find(name.removeprefix("macro_").removeprefix("weighted_"))
        return "" if metric is not None and metric.range[1] == 1 else name

    rows = table.select("value", "low", "high", name="metric")
    rows = rows.with_columns(panel=pl.Series(map(panel, table["metric"]), dtype=pl.String))
    return _figure("Metrics", rows.sort(pl.col("panel") != "", maintain_order=True), setting, notes)


def _of_models(comparison: Comparison, metrics: Sequence[str]) -> Intervals:
    table = comparison.table(*metrics).head(_MOST_ROWS)
    notes = [f"Shown: the best {len(table)} of {len(comparison)} models."] * (len(table) < len(comparison))
    notes += ["Models can differ beyond chance although their intervals overlap."]
    rows = _long_form(table, "model", metrics)
    return _figure("Models", rows, comparison._setting, notes)


def _of_groups(slices: Slices, metrics: Sequence[str]) -> Intervals:
    # Only these gaps are tested, with one allowance for them all.
    table, worse = slices.table(*metrics), set(slices._gaps.filter("worse").select("group", "metric").rows())
    notes = [f"At the threshold {slices.threshold}."] * (slices.threshold is not None)
    if len(table) > _MOST_ROWS:
        behind = pl.col("group").is_in([group for group, _ in worse])
        table = table.sort(behind, "rows", descending=True, maintain_order=True).head(_MOST_ROWS)
        notes.append(f"Shown: the worse and the largest {len(table)} of {len(slices):,} groups.")
    named = slices._named(tuple(metrics))
    behind_in = [(group, metric.name) in worse for metric in named.values() for group in table["group"]]
    overall = dict(slices.spread(*metrics).select("metric", "pooled").rows())
    rows = _long_form(table, "group", metrics).with_columns(
        worse=pl.Series(behind_in), overall=pl.col("panel").replace_strict(overall, return_dtype=pl.Float64)
    )
    notes += ["Dashed: all groups together.", *["Diamonds: worse than the rest beyond chance."] * any(behind_in)]
    return _figure(f"Groups by {printable(slices.by)}", rows, slices._first._setting, notes)


def _of_classes(model: Multiclass, metrics: Sequence[str]) -> Intervals:
    table, notes = model.table(*metrics), []
    if len(table) > _MOST_ROWS:
        table = table.sort(metrics[-1], maintain_order=True).head(_MOST_ROWS)
        notes.append(f"Shown: the {_MOST_ROWS} of {len(model):,} classes with the lowest {metrics[-1]}.")
    return _figure("Each class against the rest", _long_form(table, "class", metrics), model._setting, notes)


def _long_form(table: pl.DataFrame, key: str, metrics: Sequence[str]) -> pl.DataFrame:
    """From a row for each `key` with three columns for each metric."""
    names = _distinct_names(table[key].to_list())
    return pl.concat(
        pl.DataFrame(
            {"panel": name, "name": names}
            | {end: table[name + suffix] for end, suffix in (("value", ""), ("low", "_low"), ("high", "_high"))}
        )
        for name in metrics
    )


def _figure(title: str, rows: pl.DataFrame, setting: Scenario, notes: Sequence[str]) -> Intervals:
    population = [f"For a prevalence of {percent(setting.prevalence)}."] if setting.prevalence else []
    unmarked = {"overall": pl.lit(None, pl.Float64), "worse": pl.lit(False)}
    rows = rows.with_columns(**{name: column for name, column in unmarked.items() if name not in rows.columns})
    table = rows.select("panel", "name", "value", "low", "high", "overall", "worse")
    return Intervals(title, table, [f"Lines: {percent(setting.confidence_level)} intervals.", *population, *notes])
