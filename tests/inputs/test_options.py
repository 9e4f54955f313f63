import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

import cutline as cl


def test_logits_go_through_softmax():
    rng = np.random.default_rng(0)
    truth, logits = np.arange(60) % 3, rng.normal(size=(60, 3)) * 3 + 800
    result = cl.multiclass(truth, logits, logits=True)
    assert result.log_loss == pytest.approx(log_loss(truth, softmax(logits, axis=1)))


def test_logits_need_scores():
    with pytest.raises(cl.InputError, match="logits= is for scores"):
        cl.multiclass([0, 1, 2], [0, 1, 1], logits=True)


def test_a_missing_stratum_is_a_missing_value():
    with pytest.raises(cl.InputError, match="strata has 1 missing value"):
        cl.evaluate([0, 1, 1], [0.2, 0.4, 0.5], strata=["a", None, "b"])
