"""The tables of a comparison."""

from collections.abc import Mapping

import polars as pl

from cutline.analysis import frames
from cutline.analysis.comparison import ModelComparison
from cutline.analysis.curves import exact_float, wide_row
from cutline.inference.differences import holm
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
    metrics = {metric.name: metric for metric in comparison.tested_metrics} if metrics is None else metrics
    rows = [
        (name, a, b, seen.value, seen.low, seen.high, seen.p_value, p_adjusted, seen.method, seen.reason)
        for name, metric in metrics.items()
        for a, b, seen, p_adjusted in comparison.tests(metric)
    ]
    numbers = dict.fromkeys(("value", "low", "high", "p_value", "p_adjusted"), float)
    schema = {"metric": str, "a": str, "b": str} | numbers | {"method": str, "reason": str}
    return frames.of_rows(rows, schema)


def _of_groups(comparison: ModelComparison, metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    """A goal that failed leaves no threshold to judge the groups at."""
    return {name: own for name, own in metrics.items() if not comparison.obstacle(own, *comparison.models)}


def models_by_group(comparison: ModelComparison, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    rows, metrics = [], _of_groups(comparison, metrics)
    for group, own in comparison.named_groups.items():
        for name in comparison.ranking:
            estimates = wide_row({typed: own.estimate(name, metric) for typed, metric in metrics.items()})
            rows.append({"group": group, "model": name, "rows": int(own[name].rows), **estimates})
    return frames.of_rows(rows)


def differences_by_group(comparison: ModelComparison, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    """For each metric, the p-values allow for all the groups and pairs."""
    metrics = _of_groups(comparison, metrics)
    table = pl.concat(
        differences(own, metrics).select(pl.lit(group).alias("group"), pl.all())
        for group, own in comparison.named_groups.items()
    )

    def adjusted(own: pl.DataFrame) -> pl.DataFrame:
        return own.with_columns(p_adjusted=pl.Series(holm(own["p_value"].to_numpy().tolist()), dtype=pl.Float64))

    return pl.concat([table.clear(), *map(adjusted, table.partition_by("metric"))])
