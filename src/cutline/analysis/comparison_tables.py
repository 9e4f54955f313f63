"""The tables of a comparison."""

from collections.abc import Mapping

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import ModelComparison
from cutline.analysis.curves import exact_float, wide_row
from cutline.metrics.record import Metric


def models(comparison: ModelComparison, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    """A row for each model, best first."""
    thresholds = [comparison.outcome(name).threshold for name in comparison.ranking]
    if any(isinstance(threshold, float) for threshold in thresholds):
        thresholds = [exact_float(threshold) for threshold in thresholds]
    rows = []
    for name, threshold in zip(comparison.ranking, thresholds, strict=True):
        status = {"status": comparison.status_of(name)} if comparison.choices else {}
        estimates = {typed: comparison.estimate(name, metric) for typed, metric in metrics.items()}
        rows.append({"model": name, "threshold": threshold, **status, **wide_row(estimates)})
    return frames.of_rows(rows)


def differences(comparison: ModelComparison, metrics: Mapping[str, Metric] | None = None) -> pl.DataFrame:
    rows = [
        (name, a, b, seen.value, seen.low, seen.high, seen.p_value, p_adjusted, seen.method, seen.reason)
        for name, metric in (metrics or {metric.name: metric for metric in comparison.tested_metrics}).items()
        for a, b, seen, p_adjusted in comparison.tests(metric)
    ]
    numbers = dict.fromkeys(("value", "low", "high", "p_value", "p_adjusted"), float)
    schema = {"metric": str, "a": str, "b": str} | numbers | {"method": str, "reason": str}
    return frames.of_rows(rows, schema)
