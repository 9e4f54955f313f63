"""Picks the right kind of difference for a metric and two classifiers."""

import math
from collections.abc import Mapping

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.grid import Grid
from cutline.counts.model_scores import flagged_rows
from cutline.counts.sample import Sample
from cutline.decisions.selection import SelectedDifference
from cutline.inference.differences import Difference, Unpaired
from cutline.inference.paired import paired_decisions
from cutline.inputs.rows import Rows
from cutline.metrics.record import Metric
from cutline.results.choice import Choice
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation

Model = Evaluation | Confusion

# Beyond memory, a paired variance comes from the joint counts of about this many blocks of each model.
_JOINT_BLOCKS = 256


class Pairing:
    """Without a `sample`, the classifiers were tested on separate rows."""

    def __init__(self, sample: Sample | None) -> None:
        self.sample = sample

    @property
    def paired(self) -> bool:
        return self.sample is not None

    def difference(self, metric: Metric, pair: Mapping[str, Model], choices: Mapping[str, Choice]) -> Difference:
        """Each of `pair` is at the threshold to compare it at. `choices` has those that were picked on these rows."""
        first, second = (model._evidence_for(metric) for model in pair.values())
        unpaired = Unpaired(metric, first, second)
        if self.sample is None or not math.isfinite(unpaired.value):
            return unpaired
        if metric.kind != "threshold":
            # Treating paired rows as separate only widens the interval.
            return unpaired if metric.influence is None else self._of_scores(metric, pair)
        fixed = self._of_decisions(metric, pair)
        fixed.value = unpaired.value
        if not all(name in choices for name in pair):
            return fixed
        a, b = (choices[name]._selection for name in pair)
        return SelectedDifference(metric, self.sample, (a, b), fixed)

    def _rows(self, cuts: Mapping[str, Array]) -> Rows:
        assert self.sample is not None
        return self.sample.joint(dict(cuts)) if self.sample.rows is None else self.sample.rows

    def _of_scores(self, metric: Metric, pair: Mapping[str, Model]) -> Difference:
        assert self.sample is not None
        models = {name: model._scores for name, model in pair.items() if isinstance(model, Evaluation)}
        rows = self.sample.rows
        if rows is None:
            rows = self._rows({n: Grid.even(m.ranking, _JOINT_BLOCKS).scores[::-1] for n, m in models.items()})
        first, second = (model._scores for model in pair.values() if isinstance(model, Evaluation))
        return first.paired_difference(second, metric, rows)

    def _of_decisions(self, metric: Metric, pair: Mapping[str, Model]) -> Difference:
        cuts, blocks = {}, {}
        for name, model in pair.items():
            if isinstance(model, Evaluation):
                assert model.threshold is not None
                cuts[name] = model._scores.scored.scale.cut(model.threshold)
                lowest = np.array([model._scores.ranking.lowest], cuts[name].dtype)
            else:
                cuts[name], lowest = np.array([True]), np.array([False])
            blocks[name] = np.unique(np.concatenate([lowest, cuts[name]]))
        rows = self._rows(blocks)
        flagged = [flagged_rows(rows, name, cut) for name, cut in cuts.items()]
        setting, maxima = model._setting, model._baseline.nothing.maxima
        return paired_decisions(metric, rows, flagged, setting, maxima)
