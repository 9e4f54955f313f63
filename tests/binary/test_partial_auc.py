"""The partial AUC and Gini's coefficient, against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.counts import in_memory
from cutline.engines import sizes
from tests.reference import synthetic

NAMES = ["partial_auc@fpr=0.23", "partial_auc@sensitivity=0.81", "gini"]


def reference(name, truth, scores, weights=None):
    if name == "gini":
        return 2 * roc_auc_score(truth, scores, sample_weight=weights) - 1
    if "fpr" in name:
        return roc_auc_score(truth, scores, sample_weight=weights, max_fpr=0.23)
    return roc_auc_score(~truth, -scores, sample_weight=weights, max_fpr=0.19)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("decimals", [None, 1, 0])
@pytest.mark.parametrize("weighted", [False, True])
def test_value(monkeypatch, name, decimals, weighted):
    monkeypatch.setattr(in_memory, "_ENTRIES_PER_PART", 5)
    truth, scores = synthetic(300, decimals=decimals)
    weights = np.random.default_rng(0).lognormal(size=300) if weighted else None
    estimate = cl.evaluate(truth, scores, sample_weight=weights).interval(name)
    assert estimate.value == approx(reference(name, truth, scores, weights))
    assert estimate.low < estimate.value < estimate.high


@pytest.mark.parametrize("name", NAMES)
def test_the_paired_variance_is_that_of_nudging_each_weight(name):
    truth, scores = synthetic(90)
    other = (scores + np.random.default_rng(0).normal(0, 0.2, 90)).round(1)

    def difference(weights):
        return reference(name, truth, scores, weights) - reference(name, truth, other, weights)

    influences = (np.array([difference(1 + 1e-6 * nudge) for nudge in np.eye(90)]) - difference(None)) / 1e-6
    error = sum(own.var(ddof=1) * len(own) for own in (influences[truth], influences[~truth])) ** 0.5
    deviate = stats.norm.ppf(0.975) if name == "gini" else stats.t.ppf(0.975, truth.sum() - 1)
    paired = cl.compare(truth, {"a": scores, "b": other}).difference(name, "a", "b")
    assert (paired.value, paired.high - paired.value) == approx((difference(None), deviate * error), rel=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_streamed(tmp_path, monkeypatch, name):
    truth, scores = synthetic(3000, decimals=3)
    expected = cl.evaluate(truth, scores).interval(name).to_dict()
    np.savetxt(tmp_path / "a.csv", np.column_stack([truth, scores]), "%g", ",", header="y,s", comments="")
    for size, cells in {"CELLS_IN_MEMORY": 0, "BATCH_CELLS": 1024, "RANGE_CELLS": 512}.items():
        monkeypatch.setattr(sizes, size, cells)
    assert cl.evaluate("y", "s", data=tmp_path / "a.csv").interval(name).to_dict() == approx(expected)


def test_gates_and_groups():
    truth, scores = synthetic(3000)
    evaluation = cl.evaluate(truth, scores)
    statuses = [evaluation.check(f"partial_auc@fpr=10% >= {target}").status for target in (0.55, 0.95)]
    assert statuses == ["met", "failed"]
    gaps = cl.slices(truth, scores, by=np.arange(3000) % 2).gaps(NAMES[0])
    assert gaps["value"].to_list() == approx([reference(NAMES[0], truth[odd::2], scores[odd::2]) for odd in (0, 1)])
