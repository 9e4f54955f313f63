"""What a paper wants beside a table: each proportion's counts as n/N, the level, and a comparison's tests."""

import math

import numpy as np
import polars as pl

from cutline.analysis import comparison_tables
from cutline.analysis.binary import BinaryModel
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.counts.table import CountTable
from cutline.inference.matrix import outcomes
from cutline.metrics.names import find
from cutline.render.summary import Summary
from cutline.summaries.base import ModelSummary
from cutline.summaries.calibration import CalibrationSummary
from cutline.summaries.comparison import ComparisonSummary
from cutline.summaries.gate import GateSummary
from cutline.summaries.groups import GroupsSummary
from cutline.summaries.phrases import interval_title

_SUBJECTS = ("model", "group", "class")


def with_fractions(table: pl.DataFrame, summary: Summary) -> pl.DataFrame:
    """With a `numerator` and a `denominator` at the end, for each value that is just one count over another."""
    matrices = _matrices(summary)
    subjects = next((list(map(str, table[name])) for name in _SUBJECTS if name in table), [""] * len(table))
    # By the prefix of the new columns: each row's metric, and its value on the sample.
    shown = {f"{name}_": ([name] * len(table), table[name]) for name in table.columns if f"{name}_low" in table}
    if "metric" in table and "value" in table:
        shown[""] = table["metric"].to_list(), table["sample" if "sample" in table else "value"]
    for prefix, (names, values) in shown.items() if matrices else ():
        pairs = list(map(_fraction, map(matrices.get, subjects), names, values))
        if any(whole for _, whole in pairs):
            table = table.hstack(
                pl.DataFrame(pairs, {f"{prefix}numerator": int, f"{prefix}denominator": int}, orient="row")
            )
    return table


def name_of_intervals(summary: Summary) -> str:
    if isinstance(summary, ModelSummary | CalibrationSummary):
        return interval_title(summary.model.scenario.confidence_level)
    level = summary.facts().get("confidence_level")
    return interval_title(level) if isinstance(level, float) else "interval"


def tests_of(summary: Summary) -> pl.DataFrame | None:
    if not isinstance(summary, ComparisonSummary):
        return None
    comparison = summary.comparison
    table = comparison_tables.differences_by_group if comparison.by else comparison_tables.differences
    tests = table(comparison, {metric.name: metric for metric in comparison.tested_metrics})
    tests = tests.with_columns(a=pl.format("{} minus {}", "a", "b")).drop("b")
    tests = tests.drop("p_adjusted") if len(comparison.models) == 2 and not comparison.by else tests
    return tests.rename({"a": "models", "value": "difference", "low": "difference_low", "high": "difference_high"})


def _fraction(matrix: CountTable | None, name: str, value: float | None) -> tuple[int, int] | tuple[None, None]:
    metric = None if "@" in name else find(name)
    if matrix is None or matrix.weighted or metric is None or not metric.among or metric.valued or value is None:
        return None, None
    counted = outcomes(metric)
    part, whole = (int(matrix["cases"] @ cells) for cells in (counted == 1, ~np.isnan(counted)))
    # A stated prevalence takes some metrics away from the counts.
    return (part, whole) if whole and math.isclose(part / whole, value) else (None, None)


def _matrices(summary: Summary) -> dict[str, CountTable]:
    """By the name of the model, group or class. That of a single classifier is empty."""
    models: dict[str, Model] = {}
    if isinstance(summary, GateSummary):
        return _matrices(summary.subject) if summary.gate.baseline is None else {}
    if isinstance(summary, ComparisonSummary):
        models = {name: summary.comparison.outcome(name) for name in summary.comparison.models}
    elif isinstance(summary, GroupsSummary):
        models = {name: summary.groups[group] for name, group in summary.groups.names.items()}
    elif isinstance(summary, ModelSummary):
        if isinstance(whole := summary.model, MulticlassModel):
            return {name: whole.each_class.table.take(place) for place, name in enumerate(whole.class_names)}
        models = {"": whole}
    binary = {name: own.decided for name, own in models.items() if isinstance(own, BinaryModel) and not own.reviews}
    return {name: decided.table for name, decided in binary.items() if decided}
