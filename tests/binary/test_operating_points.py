"""A metric at another's level, at the top k, the value caught, the odds ratio and the calibration line."""

import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import cutline as cl
from cutline.sklearn import ThresholdClassifier, scorer

# Synthetic. The figures from R are those of pROC 1.18.0 and glm on these very rows; b has many ties.
_RANDOM = np.random.RandomState(7)
Y, _SHARED = _RANDOM.rand(400) < 0.3, _RANDOM.randn(400)
A = (1.5 * Y + _SHARED + 0.5 * _RANDOM.randn(400)).round(3)
B = (1.1 * Y + _SHARED + 0.5 * _RANDOM.randn(400)).round(1)
AMOUNTS = _RANDOM.lognormal(3, 1, 400)


@pytest.mark.parametrize(
    ("name", "in_r"),
    [
        ("sensitivity@specificity=0.9", (0.520661157025, 0.388429752066)),
        ("specificity@sensitivity=90%", (0.551971326165, 0.397849462366)),
        ("recall@ppv=0.8", (0.330578512397, 0.0661157024793)),
        ("partial_auc@fpr=0.1", (0.648171793565, 0.609938870102)),
        ("partial_auc@sensitivity=0.9", (0.686478147738, 0.622777785573)),
    ],
)
def test_values_are_those_of_proc(name, in_r):
    assert [cl.evaluate(Y, scores)[name] for scores in (A, B)] == approx(in_r, abs=1e-11)


def test_the_calibration_line_is_that_of_glm():
    ev = cl.evaluate(Y, expit(A - 1.5))
    assert (ev.calibration_slope, ev.calibration_intercept) == approx((1.239004755776, 0.0157265416406), abs=1e-7)
    assert ev.interval("calibration_slope") == ev.calibration().interval("slope")
    assert [ev.check(f"calibration_slope >= {least}").status for least in (0.8, 1.2, 1.6)] == [
        "met",
        "unproven",
        "failed",
    ]
    assert "not probabilities" in cl.evaluate(Y, A).interval("calibration_slope").reason


@pytest.mark.parametrize("seed", range(8))
def test_the_threshold_is_found_among_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth = random.random(rows := random.choice([30, 3000])) < 0.4
    scores, weights = (truth + random.normal(size=rows)).round(seed % 4), random.integers(1, 4, rows)
    ev = cl.evaluate(truth, -scores, sample_weight=weights, lower_is_positive=True)
    fpr, tpr, _ = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    share = np.average(truth, weights=weights)
    flagged = share * tpr + (1 - share) * fpr
    assert ev["recall@fpr=0.2"] == approx(tpr[fpr <= 0.2].max())
    assert ev["fpr@fnr=0.25"] == approx(fpr[tpr >= 0.75].min())
    assert ev["recall@flag_rate=0.3"] == approx(tpr[flagged <= 0.3].max())
    assert ev["recall@pass_rate=0.7"] == ev["recall@flag_rate=0.3"]
    precision, recall, _ = metrics.precision_recall_curve(truth, scores, sample_weight=weights)
    assert ev["precision@recall=0.5"] == approx(precision[recall >= 0.5][-1])
    estimate = ev.interval("recall@fpr=0.2")
    assert estimate.low <= estimate.value <= estimate.high


def test_rows_tied_at_the_top_count_in_proportion():
    ev = cl.evaluate([1, 1, 0, 0, 0, 1], [9, 5, 5, 5, 5, 1])
    assert [ev[f"precision@top={k}"] for k in (1, 3, 5, 6)] == approx([1, 1.5 / 3, 2 / 5, 3 / 6])
    assert ev["recall@top=2"] == approx(1.25 / 3)
    assert ev.interval("precision@top=7").reason == "there are only 6 rows"
    assert cl.evaluate([1, 0, 0], [2, 2, 1], frequency=[3, 1, 5])["precision@top=2"] == approx(0.75)
    assert cl.evaluate(Y, A)["precision@top=50"] == approx(Y[np.argsort(-A)[:50]].mean())


def test_the_interval_allows_for_the_threshold():
    random = np.random.default_rng(0)
    truth = np.arange(20_000) < 15_000
    estimate = cl.evaluate(truth, 1.5 * truth + random.normal(size=len(truth))).interval("recall@fpr=0.1")
    # Linnet's variance. Here the threshold brings three times the binomial's.
    cut = stats.norm.isf(0.1)
    recall, slope = stats.norm.sf(cut - 1.5), stats.norm.pdf(cut - 1.5) / stats.norm.pdf(cut)
    error = np.sqrt(recall * (1 - recall) / 15_000 + slope**2 * 0.09 / 5000)
    assert estimate.high - estimate.low == approx(2 * 1.96 * error, rel=0.25)


def test_a_level_that_no_threshold_reaches_is_undefined():
    ev = cl.evaluate([0, 1, 0], [3, 2, 1])
    assert ev.interval("recall@precision=0.9").reason == "precision is at least 0.9 at no threshold"
    assert ev.check("recall@precision=0.9 >= 0.5").status == "unproven"
    assert ev["recall@fpr=0"] == 0
    assert ev.interval("precision@flag_rate=1%").reason == "nothing was flagged"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("recall@specificity=90", "write the % sign"),
        ("recall@top=1%", "whole number"),
        ("recall@auc=0.9", "does not depend on the threshold"),
        ("recall@specifity=0.9", "specificity"),
        ("auc@fpr=0.1", "takes no parameter"),
        ("ratio(recall)", "compares groups"),
        ("value_recall@top=5", "value='amount'"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(Y, A).check(f"{name} >= 0.5")


def test_the_value_weighs_nothing_else():
    ev, plain = cl.evaluate(Y, A, value=AMOUNTS), cl.evaluate(Y, A)
    assert ev.at(1).value_recall == approx(metrics.recall_score(Y, A >= 1, sample_weight=AMOUNTS))
    assert cl.confusion(Y, A >= 1, value=AMOUNTS).value_recall == approx(ev.at(1).value_recall)
    assert ev.at(1).flip().value_recall == approx(metrics.recall_score(~Y, A < 1, sample_weight=AMOUNTS))
    assert ev.at(1).table("flag_rate", "recall").equals(plain.at(1).table("flag_rate", "recall"))
    goal = "maximize value_recall where flag_rate <= 10%"
    assert ev.choose(goal, guarantee=False).confusion.value_recall == approx(ev["value_recall@flag_rate=10%"])
    assert plain.at(1).interval("value_recall").reason == "no values were given"
    with pytest.raises(cl.InputError, match="Values are numbers from 0"):
        cl.evaluate(Y, A, value=-AMOUNTS)


def test_equal_values_give_the_exact_binomial():
    cm = cl.evaluate(Y, A, value=np.full(400, 7.0)).at(1)
    exact, found = stats.binomtest(cm.tp, cm.tp + cm.fn).proportion_ci(), cm.interval("value_recall")
    assert (found.low, found.high) == approx(tuple(exact))


def test_the_odds_ratio_is_near_woolfs():
    estimate = cl.Confusion(tp=158, fp=140, fn=220, tn=2640).interval("dor")
    odds, error = 158 * 2640 / (140 * 220), np.sqrt(1 / 158 + 1 / 140 + 1 / 220 + 1 / 2640)
    assert estimate.value == approx(odds)
    assert (estimate.low, estimate.high) == approx(odds * np.exp(np.array([-1.96, 1.96]) * error), rel=0.02)


@pytest.mark.parametrize("name", ["recall@fpr=0.2", "precision@top=80", "value_recall", "calibration_intercept"])
def test_pairing_narrows_a_difference(name):
    models, options = {"a": expit(A - 1.5), "b": expit(B - 1.3)}, {"value": AMOUNTS, "threshold": 0.3}
    both = cl.compare(Y, models, **options)
    paired = both.difference(name, "a", "b")
    apart = cl.compare({own: cl.evaluate(Y, scores, **options) for own, scores in models.items()})
    unpaired = apart.difference(name, "a", "b")
    assert paired.value == approx(both["a"][name] - both["b"][name]) == unpaired.value
    assert paired.high - paired.low < unpaired.high - unpaired.low
    assert (paired.p_value < 0.05) == (not paired.low <= 0 <= paired.high)
    assert pickle.loads(pickle.dumps(both)).difference(name, "a", "b") == paired


def test_models_that_agree_are_not_proven_equal():
    same = cl.compare(Y, {"a": A, "b": 2 * A})
    gap = same.difference("recall@fpr=0.2", "a", "b")
    assert (gap.value, gap.p_value) == (0, 1)
    assert gap.low < -2 / Y.sum()


def test_scorers():
    X = pl.DataFrame({"a": A, "amount": AMOUNTS})
    model = LogisticRegression().fit(X, Y)
    ev = cl.evaluate(Y, model.predict_proba(X)[:, 1], value=AMOUNTS)
    assert scorer("recall@fpr=0.1")(model, X, Y) == ev["recall@fpr=0.1"]
    assert scorer("flag_rate@recall=0.8")(model, X, Y) == -ev["flag_rate@recall=0.8"]
    assert scorer("value_recall@top=40", value="amount")(model, X, Y) == ev["value_recall@top=40"]
    assert scorer("value_recall", value="amount")(model, X, Y) == approx(ev.at(0.5).value_recall)
    assert scorer("calibration_slope")(model, X, Y) == -abs(ev.calibration_slope - 1)
    goal = "maximize value_recall where flag_rate <= 0.2"
    tuned = ThresholdClassifier(model, goal, prefit=True, value="amount").fit(X, Y)
    assert tuned.threshold_ == ev.choose(goal).threshold


def test_customary_intervals_are_those_of_r():
    paper = cl.evaluate(Y, B).showing("auc", "gini", method="delong").table()
    assert paper.select("low", "high").row(0) == approx((0.731140956922, 0.827909962833))
    assert paper["low"][1] == approx(2 * 0.731140956922 - 1)
    cm = cl.Confusion(tp=8, fp=0, fn=2, tn=20).showing("recall", "fpr", method="wilson")
    assert cm.table()["low"].to_list() == approx([0.490162471537, 0])
    assert cm.table()["high"].to_list() == approx([0.943317848546, 0.161125158053])
    # The exact bound is 0.493, and Wilson's would be 0.541.
    assert cm.check("recall >= 0.52").status == "unproven"
    with pytest.raises(cl.InputError, match="equal weight"):
        cl.evaluate(Y, A, sample_weight=AMOUNTS).showing(method="wilson")


def test_separate_test_sets_are_compared_as_in_proc():
    both = cl.compare({"a": cl.evaluate(Y[:250], A[:250]), "b": cl.evaluate(Y[250:], B[250:])})
    gap = both.difference("auc", "a", "b")
    assert (gap.value, gap.p_value) == approx((0.8606819600499 - 0.7458072337846, 0.0171992056268))
    assert (both.paired, both.winner) == (False, "a")


def test_a_separate_test_set_cannot_win_by_not_answering():
    shy = cl.evaluate(Y, np.where(Y & (A < 1.5), np.nan, A), drop_missing=True)
    both = cl.compare({"shy": shy, "full": cl.evaluate(Y, A)})
    assert both.difference("auc", "shy", "full").low > 0
    assert both.winner is None
    assert both.check("auc >= 0", baseline="full").status == "unproven"
