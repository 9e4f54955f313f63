"""Which of several binary classifiers is cheapest, over all costs and prevalences."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from cutline.counts.hull import corners_of
from cutline.results import curves
from cutline.results.evaluation import Evaluation
from cutline.results.pairing import Model


def _points(model: Model) -> list[tuple[Any, ...]]:
    """The threshold, the false positive rate and the true positive rate of each that can be the model's best."""
    if isinstance(model, Evaluation):
        corners = model.hull().select("threshold", "fpr", "tpr").rows()
        return [(curves.exact_float(threshold), fpr, tpr) for threshold, fpr, tpr in corners]
    return [(None, model.fpr, model.sensitivity)]


def cost_curve(models: Mapping[str, Model]) -> pl.DataFrame:
    points: list[tuple[Any, ...]] = [(None, None, 0.0, 0.0), (None, None, 1.0, 1.0)]
    points += [(name, *point) for name, model in models.items() for point in _points(model)]
    schema = {"model": str, "threshold": float, "fpr": float, "tpr": float}
    table = pl.DataFrame(points, schema=schema, orient="row").sort("fpr", "tpr", maintain_order=True)
    # Each point must catch more than all before it; the last, flagging everything, closes the hull.
    rising = (pl.col("tpr") > pl.col("tpr").cum_max().shift(fill_value=-1)) | (pl.col("fpr") + pl.col("tpr") == 2)
    table = table.filter(rising)
    corners = corners_of(table["fpr"].to_numpy(), table["tpr"].to_numpy())
    return curves.with_cost_ranges(table[corners], next(iter(models.values()))._baseline)


def never_best(models: Mapping[str, Model], curve: pl.DataFrame) -> list[str]:
    winning = set(curve.filter(rule="model").select("fpr", "tpr").rows())
    return [name for name, model in models.items() if not any(point[1:] in winning for point in _points(model))]
