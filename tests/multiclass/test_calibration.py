"""The calibration of the top label, and of each class."""

import numpy as np
import pytest
from scipy.special import softmax

import cutline as cl


@pytest.fixture(scope="module")
def drawn():
    """Synthetic logits, and classes that are drawn by their probabilities."""
    random = np.random.default_rng(2)
    logits = 1.5 * random.normal(size=(30_000, 3))
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1), logits


def test_the_top_labels_error_by_hand(drawn):
    truth, chances = drawn[0][:500], softmax(2 * drawn[1][:500], axis=1)
    top, right = chances.max(axis=1), chances.argmax(axis=1) == truth
    expected = np.abs(np.bincount((top * 10).astype(int), right - top)).sum() / 500
    result = cl.multiclass(truth, chances)
    assert result.calibration().ece == result.top_label_ece == pytest.approx(expected)
    assert result.check("ece <= 0.01").status == "failed"


def test_verdicts(drawn, tmp_path):
    truth, logits = drawn
    assert cl.multiclass(truth, logits, logits=True).calibration().verdict == "calibrated"
    too_sure = cl.multiclass(truth, 2 * logits, logits=True).calibration()
    assert (too_sure.verdict, too_sure.classes["verdict"].to_list()) == ("miscalibrated", ["miscalibrated"] * 3)
    assert "too extreme" in repr(too_sure)
    assert "each class" in too_sure.report(tmp_path / "report.html").read_text()


def test_a_class_is_its_column_against_the_rest(drawn):
    truth, chances = drawn[0][:2000], softmax(drawn[1][:2000] + np.array([1, 0, 0]), axis=1)
    result, alone = cl.multiclass(truth, chances), cl.evaluate(truth == 0, chances[:, 0]).calibration()
    assert result.calibration(0).slope == pytest.approx(alone.slope)
    assert result.calibration().to_dict()["classes"][0]["intercept"] == pytest.approx(alone.intercept)
    with pytest.raises(cl.InputError, match="Calibration needs probabilities"):
        cl.multiclass(truth, truth).calibration()
