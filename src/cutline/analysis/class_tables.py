"""The tables of a classifier of many classes."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.analysis.multiclass import MulticlassModel
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.counts.contingency import PREDICTED
from cutline.inputs.request import TRUTH
from cutline.metrics.record import Metric


def with_unmatched(model: MulticlassModel) -> Array:
    """The matrix, with the truth in rows and a last column for the predictions that name no class."""
    whole = model.worst_case if model.abstentions else None
    cells, classes = (whole if isinstance(whole, MulticlassModel) else model).counts, len(model.labels)
    matrix = np.zeros((classes, classes + 1), float if cells.weighted else np.int64)
    matrix[cells.keys[TRUTH], cells.keys[PREDICTED]] = cells["weight"]
    matrix.flags.writeable = False
    return matrix


def labelled(model: MulticlassModel, places: Array) -> pl.Series:
    """The labels at `places`, with null for no class."""
    labels = list(model.labels)
    same_kind = len(set(map(type, labels))) == 1 and isinstance(labels[0], str | float | bool)
    small = all(type(label) is int and abs(label) < 2**63 for label in labels)
    classes = frames.of_columns({"": labels if same_kind or small else model.class_names}).to_series()
    return classes.extend_constant(None, 1).gather(places)


def class_bounds(model: MulticlassModel, metric: Metric) -> tuple[Array, Array, Array]:
    """Every class's value of a metric of two classes, with its low and its high end."""
    if metric.priced:
        raise InputError("Costs belong to the whole matrix, not to one class. Use .expected_cost.")
    if metric.kind == "threshold":
        return model.each_class.bounds(metric)
    model.scores_for(metric.name)
    ends = np.full((len(model.labels), 3), np.nan)
    for place in () if model.unknown_scale else range(len(ends)):
        estimate = model.scored_class(place).interval(metric)
        ends[place] = estimate.value, estimate.low, estimate.high
    return ends[:, 0], ends[:, 1], ends[:, 2]


def class_table(model: MulticlassModel, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    columns = {
        "rows": model.class_rows.astype(np.int64),
        "predicted": model.each_class.table.flagged_cases.astype(np.int64),
    }
    for name, metric in metrics.items():
        columns |= zip((name, f"{name}_low", f"{name}_high"), class_bounds(model, metric), strict=True)
    return frames.of_columns({"class": labelled(model, np.arange(len(model.labels))), **columns})


def most_confused(model: MulticlassModel, pairs: int) -> pl.DataFrame:
    wrong = model.counts.take(model.counts.keys[TRUTH] != model.counts.keys[PREDICTED])
    worst = wrong.take(np.argsort(-wrong["weight"], kind="stable")[:pairs])
    return frames.of_columns(
        {
            "actual": labelled(model, worst.keys[TRUTH]),
            "predicted": labelled(model, worst.keys[PREDICTED]),
            "rows": worst["cases"].astype(np.int64),
            "share": worst["weight"] / model.class_weights[worst.keys[TRUTH]],
        }
    )
