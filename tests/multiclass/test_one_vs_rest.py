"""Each class against the rest is the matrix of two classes that its rows give."""

import numpy as np
import pytest

import cutline as cl
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.inference.one_vs_rest import OneVsRest
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, TRUTH
from cutline.metrics.threshold import precision

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(3, size=300)
P = np.where(RANDOM.random(300) < 0.6, Y, RANDOM.integers(3, size=300))


@pytest.mark.parametrize("cluster", [None, np.arange(300) // 5])
def test_bounds_are_those_of_two_classes(cluster):
    keys = {TRUTH: Y, PREDICTED: P} | ({} if cluster is None else {CLUSTER: cluster})
    each = OneVsRest(ContingencyTable(keys, {}).pooled(), Population((0, 1, 2), True), Scenario())
    for place, found in enumerate(zip(*each.bounds(precision), strict=True)):
        alone = cl.confusion(place == Y, place == P, cluster=cluster).interval("precision")
        assert found == pytest.approx((alone.value, alone.low, alone.high))


def test_reweighting_multiplies_each_true_class():
    factors = np.array([2.0, 0.5, 3.0])
    cells = ContingencyTable({TRUTH: Y, PREDICTED: P}, {}).pooled().reweighted(factors)
    assert cells.by_class("weight", 3, PREDICTED) == pytest.approx(np.bincount(P, factors[Y]))
    assert cells.by_class("square", 3, PREDICTED) == pytest.approx(np.bincount(P, factors[Y] ** 2))
    assert cells.class_maxima(3).tolist() == factors.tolist()
