"""Which of several binary classifiers is cheapest, over all costs and prevalences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from cutline.analysis import curves, frames
from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.model import Model
from cutline.counts.hull import corners_of
from cutline.metrics.threshold import fpr, sensitivity

# A threshold, its false positive rate and its true positive rate.
Point = tuple[float | None, float, float]


@dataclass(frozen=True)
class CheapestModels:
    curve: pl.DataFrame
    # The models that are not cheapest for any costs or prevalence, not even in a tie.
    never_best: tuple[str, ...]

    @classmethod
    def of(cls, models: Mapping[str, Model]) -> Self | None:
        """None unless the problem is binary, with labelled rows of both classes, and of every kind."""
        binary = {name: model for name, model in sorted(models.items()) if isinstance(model, BinaryModel)}
        if not binary or not all(model.class_rows.all() and not model.has_guesses for model in binary.values()):
            return None
        points = {name: _points(model) for name, model in binary.items()}
        rows = [(None, None, 0.0, 0.0), (None, None, 1.0, 1.0), *((n, *p) for n, own in points.items() for p in own)]
        schema = {"model": str, "threshold": float, "fpr": float, "tpr": float}
        table = frames.of_rows(rows, schema).sort("fpr", "tpr", maintain_order=True)
        # Each point must catch more than all before it; the last, flagging everything, closes the hull.
        rising = pl.col("tpr") > pl.col("tpr").cum_max().shift(fill_value=-1)
        table = table.filter(rising | (pl.col("fpr") + pl.col("tpr") == 2))
        corners = corners_of(table["fpr"].to_numpy(), table["tpr"].to_numpy())
        curve = curves.with_cost_ranges(table[corners], binary[min(binary)])
        winning = set(curve.filter(rule="model").select("fpr", "tpr").rows())
        return cls(curve, tuple(name for name in models if not any(point[1:] in winning for point in points[name])))


def _points(model: BinaryModel) -> list[Point]:
    """Each that can be the model's best."""
    if isinstance(model, ScoredModel):
        corners = curves.hull_table(model.scored, model.scenario).select("threshold", "fpr", "tpr").rows()
        return [(curves.exact_float(threshold), fpr, tpr) for threshold, fpr, tpr in corners]
    return [(None, model.value(fpr), model.value(sensitivity))]
