"""A rule that decides all rows alike has certain rates."""

import math

import numpy as np
import pytest

import cutline as cl

RANDOM = np.random.default_rng(0)
TRUTH, NOISE = RANDOM.random(300) < 0.3, RANDOM.random(300)


def ends(estimate):
    return estimate.low, estimate.value, estimate.high


def test_flagging_nothing_catches_exactly_none():
    choice = cl.evaluate(TRUTH, NOISE, costs=cl.Costs(fp=99, fn=1)).choose("minimize cost")
    assert str(choice).startswith("Flag nothing")
    assert ends(choice.confusion.interval("recall")) == (0, 0, 0)
    assert choice.to_dict()["metrics"]["specificity"]["low"] == 1


def test_flagging_everything_catches_exactly_all():
    choice = cl.evaluate(TRUTH, -1.0 * TRUTH + NOISE, costs=cl.Costs(fp=1, fn=99)).choose("minimize cost")
    assert str(choice).startswith("Flag everything")
    assert ends(choice.confusion.interval("recall")) == (1, 1, 1)


def test_only_an_infinite_threshold_is_certain_to_flag_nothing():
    evaluation = cl.evaluate(TRUTH, NOISE)
    assert ends(evaluation.at(math.inf).interval("recall")) == (0, 0, 0)
    assert evaluation.at(2).interval("recall").high == pytest.approx(1 - 0.025 ** (1 / TRUTH.sum()))


def test_counts_past_the_limit_are_refused():
    with pytest.raises(cl.InputError, match="1e15"):
        cl.Confusion(tp=10**15, fp=10**15, fn=0, tn=0)
