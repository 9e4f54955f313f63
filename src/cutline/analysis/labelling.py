"""What a design was worth in labels, and how well a judge agrees with them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.model import Model
from cutline.basics.arrays import steady
from cutline.engines.dataset import Dataset
from cutline.inference.distributions import HIGH, LOW, bounded_limit, clopper_pearson
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.variance import class_terms
from cutline.inputs.metadata import Agreement
from cutline.metrics.counts import Counts
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, precision, sensitivity

Own = TypeVar("Own", bound=Dataset)
_MOST_LABELS = 1e12


def with_agreement(dataset: Own, scenario: Scenario) -> Own:
    if (judged := dataset.judged) is None:
        return dataset
    [name] = judged.schema.kinds
    model = ScoredModel.of(judged, name, Scenario(confidence_level=scenario.confidence_level))
    estimate = model.interval(roc_auc) if name == roc_auc.name else model.at(1).interval(sensitivity)
    agreement = Agreement(name, estimate.value, estimate.low, estimate.high)
    return replace(dataset, judged=None, metadata=replace(dataset.metadata, judge=agreement))


def worth_in_labels(model: Model) -> dict[str, int]:
    """For the main metrics: how many rows, labelled at random, would give an interval as narrow."""
    if model.metadata.assumes_equal_rates:
        return {}
    if not isinstance(model, BinaryModel):
        metrics = [model.lookup("accuracy")]
    else:
        metrics = [roc_auc] if model.decided is None else model.available(sensitivity, precision, accuracy)
    worth = {}
    for metric in metrics:
        estimate, inference = model.interval(metric), model.inference(metric)
        restated = model.states_own_mix and metric.moves_with_prevalence
        if estimate.reason is not None or restated or inference.rests_on_guesses(metric):
            continue
        if (limit := _at_random(model, metric, estimate.value)) is not None:
            worth[metric.name] = _labels_for(estimate.high - estimate.low, limit)
    return worth


def _at_random(model: Model, metric: Metric, value: float) -> Callable[[float, int], float] | None:
    """The limit on either side that so many labels at random would give."""
    alpha, inference = model.scenario.alpha / 2, model.inference(metric)
    if metric is not roc_auc:
        share = 1.0
        if isinstance(inference, MatrixInference):
            counts = Counts(*inference.table["weight"])
            share = float(getattr(counts, str(metric.among)) / counts.total)
        return lambda labels, side: float(clopper_pearson(value, labels * share, alpha, side))
    assert isinstance(model, ScoredModel)
    if (rows := model.scored.rows) is None:
        return None
    both = zip(model.scores.estimator(metric).influences(rows), class_terms(rows, "weight"), strict=True)
    mass = model.class_weights
    variance = mass.sum() * sum(float(steady(np.sum, own * own * weight)) for own, weight in both)
    rarer = mass.min() / mass.sum()
    return lambda labels, side: float(bounded_limit(value, variance / labels, 1 / (labels * rarer), alpha, side))


def _labels_for(width: float, limit: Callable[[float, int], float]) -> int:
    low, high = 1.0, _MOST_LABELS
    while high > 1.005 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if limit(middle, HIGH) - limit(middle, LOW) <= width else (middle, high)
    return int(float(f"{high:.2g}"))
