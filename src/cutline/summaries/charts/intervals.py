"""The charts of values with their intervals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from cutline.basics.wording import percent, told_apart
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric
from cutline.render.figures import Intervals

MOST_ROWS = 30
_SCHEMA = {"panel": str, "name": str, "value": float, "low": float, "high": float}


def of_one(
    estimates: Mapping[str, Estimate], within_one: Collection[str], scenario: Scenario, notes: Sequence[str] = ()
) -> Intervals:
    """The metrics that lie `within_one` share a panel."""
    rows = [("" if name in within_one else name, name, own.value, own.low, own.high) for name, own in estimates.items()]
    return _figure("Metrics", sorted(rows, key=lambda row: bool(row[0])), {}, scenario, notes)


def of_many(
    title: str, table: pl.DataFrame, metrics: Mapping[str, Metric], scenario: Scenario, notes: Sequence[str]
) -> Intervals:
    """From a row for each model, group or class, with its name first and three columns for each metric.

    If it says how many `rows` each has, the chart does too.
    """
    names = told_apart(table.to_series())
    rows = [
        (metric, name, *ends)
        for metric in metrics
        for name, ends in zip(names, table.select(metric, f"{metric}_low", f"{metric}_high").rows(), strict=True)
    ]
    figure = _figure(title, rows, {name: metric.answers for name, metric in metrics.items()}, scenario, notes)
    if "rows" not in table:
        return figure
    return replace(figure, table=figure.table.with_columns(rows=pl.Series(table["rows"].to_list() * len(metrics))))


def lowest_first(figure: Intervals) -> Intervals:
    """In each panel, by the values of the last."""
    last = pl.col("value").fill_nan(None).last().over("name")
    panel = pl.col("panel").cast(pl.Enum(figure.table["panel"].unique(maintain_order=True)))
    return replace(figure, table=figure.table.sort(panel, last, nulls_last=True, maintain_order=True))


def _figure(
    title: str, rows: Sequence[object], questions: Mapping[str, str], scenario: Scenario, notes: Sequence[str]
) -> Intervals:
    population = f"For a prevalence of {percent(scenario.prevalence)}." if scenario.prevalence else ""
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row").with_columns(overall=pl.lit(None, pl.Float64), worse=False)
    notes = [f"Lines: {percent(scenario.confidence_level)} intervals.", population, *notes]
    return Intervals(title, table, [note for note in notes if note], questions)
