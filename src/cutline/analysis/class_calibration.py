"""Whether the probabilities of many classes can be taken at face value: the top one, and each class's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import class_tables, frames
from cutline.analysis.calibration import Reliability
from cutline.analysis.class_review import sureness
from cutline.analysis.multiclass import MulticlassModel
from cutline.basics.lazy import lazy
from cutline.metrics.probability import calibration_intercept, calibration_slope, ece


@dataclass(frozen=True, eq=False)
class ClassReliability(Reliability):
    """Its `model` tells right answers from wrong ones by their top probability."""

    whole: MulticlassModel

    @classmethod
    def of(cls, model: MulticlassModel) -> Self:
        model.scores_for("Calibration")
        return cls(sureness(model), model)

    @lazy
    def classes(self) -> pl.DataFrame:
        """Each class's column against the rest."""
        whole, measures = self.whole, {"ece": ece, "slope": calibration_slope, "intercept": calibration_intercept}
        each = [whole.scored_class(place) for place in range(len(whole.labels))]
        columns: dict[str, object] = {
            "class": class_tables.labelled(whole, np.arange(len(each))),
            "rows": whole.class_rows.astype(np.int64),
            "verdict": [own.calibration.status for own in each],
        }
        for name, metric in measures.items():
            columns |= frames.with_ends(name, [own.interval(metric) for own in each])
        return frames.of_columns(
            columns | {"left_out": [int(own.as_probabilities.scored.ranking.bins.certain) for own in each]}
        )
