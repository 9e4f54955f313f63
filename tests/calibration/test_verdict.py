"""Calibration gives one of three answers, and they agree with the slope and the band."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

import cutline as cl
from cutline.counts.model_scores import ModelScores
from cutline.counts.sample import MemorySample
from cutline.decisions.calibration import judge_calibration
from cutline.inference.calibration import logistic_line, reliability
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.rows import Rows
from examples.make_spam import make_spam


def inference(truth, scores, weight=None):
    sums = {} if weight is None else {"weight": np.asarray(weight), "square": np.square(weight)}
    rows = Rows(np.asarray(truth, bool), {"": np.asarray(scores)}, sums)
    return ScoreInference(ModelScores.of(MemorySample(rows), "", False), Scenario())


def calibrated(rows, seed=0, centre=-1.0, spread=1.5):
    random = np.random.default_rng(seed)
    scores = expit(random.normal(centre, spread, rows))
    return random.random(rows) < scores, scores


def test_the_demo_model_is_calibrated():
    spam = make_spam()
    verdict = judge_calibration(inference(spam["label"] == "spam", spam["new"]))
    assert verdict.status == "calibrated"
    assert "slope" in verdict.reason


def test_forty_rows_prove_nothing():
    verdict = judge_calibration(inference(*calibrated(40)))
    assert verdict.status == "unproven"
    assert "too little data" in verdict.reason


@pytest.mark.parametrize(
    ("slope", "shift", "words"),
    [(0.7, 0, "too extreme"), (1.5, 0, "too timid"), (1, -0.6, "too high"), (1, 0.6, "too low"), (-1, 0, "wrong way")],
)
def test_a_fault_is_named(slope, shift, words):
    truth, scores = calibrated(2000, centre=0)
    verdict = judge_calibration(inference(truth, expit((logit(scores) - shift) / slope)))
    assert verdict.status == "miscalibrated"
    assert words in verdict.reason


@pytest.mark.parametrize("rows", [100_000, 1_000_000])
def test_a_few_confident_mistakes_among_rare_positives_are_located(rows):
    truth, scores = calibrated(rows, centre=-5.2, spread=1)
    truth[:500], scores[:500] = np.arange(500) < 280, 0.95
    verdict = judge_calibration(inference(truth, scores))
    assert verdict.status == "miscalibrated"
    assert "500 rows scored 0.950, the stated chance is 95%, but the share of positives is 56%" in verdict.reason


def test_a_proven_fault_that_is_too_small_to_matter_is_calibrated():
    truth, scores = calibrated(400_000)
    model = inference(truth, expit(logit(scores) * 1.03))
    assert logistic_line(model, True).high < 1
    assert judge_calibration(model).status == "calibrated"


def test_scores_that_differ_only_in_late_digits_still_have_a_slope():
    truth, scores = calibrated(20_000, centre=0)
    assert "too timid" in judge_calibration(inference(truth, 0.501 + scores / 1000)).reason


@pytest.mark.parametrize(("stated", "status"), [(0.3, "calibrated"), (0.4, "miscalibrated"), (0.0, "miscalibrated")])
def test_constant_scores(stated, status):
    assert judge_calibration(inference(np.arange(20_000) % 10 < 3, np.full(20_000, stated))).status == status


def test_scores_that_are_no_probabilities_are_not_judged():
    verdict = judge_calibration(inference([0, 1], [2.0, 3.0]))
    assert (verdict.status, "outside [0, 1]" in verdict.reason) == ("unproven", True)


@given(st.integers(0, 999), st.sampled_from([5, 60, 900, 30_000]), st.floats(0.6, 1.6), st.sampled_from("efd"))
def test_the_verdict_agrees_with_the_slope_and_the_band(seed, rows, stretch, dtype):
    truth, scores = calibrated(rows, seed)
    model = inference(truth, expit(logit(scores) * stretch).astype(dtype))
    status, slope, curve = judge_calibration(model).status, logistic_line(model, True), reliability(model)
    if slope.high < 0.899 or slope.low > 1.112:
        assert status == "miscalibrated"
    if slope.low < 0.899 or slope.high > 1.112:
        assert status != "calibrated"
    if np.maximum(curve["low"] - curve["probability_from"], curve["probability_from"] - curve["high"]).max() > 0.06:
        assert status == "miscalibrated"


@pytest.mark.parametrize("weight", [[1, 1e17, 1], [1e17, 1, 1e17], [1, 1, 1e17], [1e-17, 1, 1e17]])
@pytest.mark.parametrize("truth", [[0, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 1]])
def test_a_curve_of_very_unequal_weights(truth, weight):
    scores = [0.2, 0.5, 0.8]
    curve = cl.evaluate(truth, scores, sample_weight=weight).calibration().curve()
    expected = IsotonicRegression().fit(scores, truth, weight).predict(curve["probability_from"])
    assert curve["observed"].to_numpy() == pytest.approx(expected, abs=1e-12)
    assert curve["share"].sum() == pytest.approx(1)
    assert ((curve["low"] <= curve["observed"]) & (curve["observed"] <= curve["high"])).all()


def test_only_an_unknown_name_is_a_missing_attribute(monkeypatch):
    def changed(*_):
        raise cl.InputError("The table has changed.")

    calibration = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).calibration()
    assert not hasattr(calibration, "roc_auc")
    monkeypatch.setattr(ScoreInference, "reason", changed)
    for name in ("brier", "slope"):
        with pytest.raises(cl.InputError, match="has changed"):
            getattr(calibration, name)
