"""The difference between two models on the same rows."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.model import Model
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.arrays import Array
from cutline.counts.contingency import PREDICTED
from cutline.counts.model_scores import flagged_rows
from cutline.counts.sample import Sample
from cutline.decisions.selection import SelectedDifference, Selection
from cutline.engines.dataset import BinaryDataset, Dataset, MultilabelDataset
from cutline.inference.class_matrix import PairedClasses
from cutline.inference.differences import Difference, Unpaired
from cutline.inference.paired import paired_decisions
from cutline.inputs.request import Key
from cutline.inputs.rows import Rows
from cutline.metrics.intervals import BinBounds, WidestGap
from cutline.metrics.multiclass import ClassMetric, top_label_ece
from cutline.metrics.record import Metric
from cutline.metrics.threshold import review_rate

_SECOND = Key("prediction", "second")


class Pairing(ABC):
    @abstractmethod
    def difference(self, unpaired: Unpaired, a: Model, b: Model, chosen: tuple[Selection, ...]) -> Difference:
        """`chosen` has both models' selections, if their thresholds were picked on these rows."""


def pairing_of(dataset: Dataset) -> Pairing:
    if isinstance(dataset, MultilabelDataset):
        return LabelPairing()
    return (
        BinaryPairing(dataset.sample, dataset.probabilities) if isinstance(dataset, BinaryDataset) else ClassPairing()
    )


class BinaryPairing(Pairing):
    def __init__(self, sample: Sample, probabilities: Sample | None = None) -> None:
        self.sample, self._probabilities = sample, probabilities

    def difference(self, unpaired: Unpaired, a: Model, b: Model, chosen: tuple[Selection, ...]) -> Difference:
        metric = unpaired.metric
        if unpaired.rests_on_guesses:
            return unpaired
        if metric.kind != "threshold":
            assert isinstance(a, ScoredModel) and isinstance(b, ScoredModel)
            # Treating paired rows as separate only widens the interval.
            return unpaired if isinstance(metric.interval, WidestGap | BinBounds) else self._of_scores(metric, a, b)
        assert isinstance(a, BinaryModel) and isinstance(b, BinaryModel)
        if a.reviews or b.reviews or (metric is review_rate and a.abstentions):
            return unpaired
        fixed = self._of_decisions(metric, a, b)
        fixed.value = unpaired.value
        return SelectedDifference(metric, self.sample, (chosen[0], chosen[1]), fixed) if chosen else fixed

    def _of_scores(self, metric: Metric, a: ScoredModel, b: ScoredModel) -> Difference:
        sample = self.sample
        if metric.kind == "probability" and self._probabilities is not None:
            sample, a, b = self._probabilities, a.as_probabilities, b.as_probabilities
        rows = sample.rows
        if rows is None:
            rows = sample.joint({model.name: model.scores.estimator(metric).block_edges for model in (a, b)})
        return a.scores.paired_difference(b.scores, metric, rows)

    def _of_decisions(self, metric: Metric, a: BinaryModel, b: BinaryModel) -> Difference:
        edges = {model.name: _lowest_and_cut(model) for model in (a, b)}
        rows: Rows | None = self.sample.rows
        if rows is None:
            rows = self.sample.joint({name: np.unique(np.concatenate(both)) for name, both in edges.items()})
        flagged = [flagged_rows(rows, name, cut) for name, (_, cut) in edges.items()]
        return paired_decisions(metric, rows, flagged, a.scenario, a.baseline.nothing.maxima)


def _lowest_and_cut(model: BinaryModel) -> tuple[Array, Array]:
    if not isinstance(model, ScoredModel) or model.rule is None:
        return np.array([False]), np.array([True])
    cut = model.scored.scale.cut(model.rule.threshold)
    return np.array([model.scored.ranking.lowest], cut.dtype), cut


class ClassPairing(Pairing):
    """The entries of the models' tables line up."""

    def __init__(self) -> None:
        # Draws are large, so only those of one pair are kept.
        self._latest: tuple[Model, Model, PairedClasses] | None = None

    def difference(self, unpaired: Unpaired, a: Model, b: Model, chosen: tuple[Selection, ...]) -> Difference:
        metric = unpaired.metric
        if unpaired.rests_on_guesses or metric is review_rate:
            return unpaired
        assert isinstance(metric, ClassMetric) and isinstance(a, MulticlassModel) and isinstance(b, MulticlassModel)
        if metric is top_label_ece:
            return unpaired
        if metric.kind != "threshold":
            return a.scores_for(metric.name).minus(b.scores_for(metric.name), metric)
        latest = self._latest
        if latest is None or latest[:2] != (a, b):
            joint = replace(a.cells, keys=a.cells.keys | {_SECOND: b.cells.keys[PREDICTED]})
            latest = self._latest = a, b, PairedClasses(joint, (PREDICTED, _SECOND), a.population, a.scenario)
        return latest[2].difference(metric, unpaired.value, b.matrix.as_share(metric) and a.matrix.as_share(metric))


class LabelPairing(Pairing):
    def difference(self, unpaired: Unpaired, a: Model, b: Model, chosen: tuple[Selection, ...]) -> Difference:
        assert isinstance(a, MultilabelModel) and isinstance(b, MultilabelModel)
        metric = unpaired.metric
        return a.inference(metric).minus(b.inference(metric), metric) or unpaired
