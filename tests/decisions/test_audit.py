"""Choosing on an audit, which labels every alert and one in a hundred of the rest."""

import numpy as np
import pytest

import cutline as cl


@pytest.mark.parametrize("seed", range(15))
def test_the_alerts_prove_their_precision_and_say_what_to_expect(seed):
    random = np.random.default_rng(seed)
    truth = random.random(200_000) < 0.02
    scores = random.normal(size=len(truth)) + 3.2 * truth
    alert = scores > 3.5
    drawn = alert | (random.random(len(truth)) < 0.01)
    audit = cl.evaluate(truth[drawn], scores[drawn], sample_weight=np.where(alert, 1, 100)[drawn], strata=alert[drawn])
    choice = audit.choose("maximize recall where precision >= 0.9")
    assert choice.status == "met"
    assert choice.interval("precision").value == pytest.approx(truth[scores >= choice.threshold].mean(), abs=0.03)
