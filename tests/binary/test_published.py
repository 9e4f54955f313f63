"""Figures from Zumel and Mount, from Fawcett, and from pROC, caret and R on real data."""

import pytest
from pytest import approx

import cutline as cl
from tests.reference import counts_of


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ((158, 14, 22, 264), {"accuracy": 0.9213974, "precision": 0.9186047, "recall": 0.8777778}),
        ((158, 14, 22, 264), {"f1": 0.8977273, "specificity": 0.9496403}),
        ((13865, 1, 17, 287), {"accuracy": 0.9987297, "precision": 0.9999279, "recall": 0.9987754}),
        ((126, 11, 17, 204), {"prevalence": 0.3994413, "precision": 0.919708, "recall": 0.8811189}),
        ((158, 11, 22, 204), {"prevalence": 0.4556962, "precision": 0.9349112, "recall": 0.8777778}),
        ((126, 14, 17, 264), {"prevalence": 0.3396675, "precision": 0.9, "recall": 0.8811189}),
    ],
)
def test_matrices_of_the_book(cells, values):
    matrix = cl.Confusion(**dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True)))
    assert {name: getattr(matrix, name) for name in values} == approx(values, abs=5e-8)
    assert (matrix.flip().sensitivity, matrix.flip().specificity) == (matrix.specificity, matrix.sensitivity)


def test_a_useful_model_loses_on_accuracy_to_flagging_nothing():
    useful = cl.Confusion(tp=100, fp=400, fn=0, tn=9500).to_dict()
    assert (useful["metrics"]["accuracy"]["value"], useful["baseline"]["accuracy"]) == approx((0.96, 0.99))
    assert [finding["code"] for finding in useful["findings"]] == ["accuracy-misleads"]


def test_never_predicting_a_click():
    assert cl.Confusion(tp=0, fp=0, fn=50, tn=50, prevalence=0.0009).accuracy == approx(0.9991)


def test_expected_cost_is_priors_times_rates_times_costs():
    matrix = cl.Confusion(tp=40, fp=10, fn=10, tn=40, prevalence=0.1, costs=cl.Costs(tp=-9, fp=2, fn=7, tn=1))
    assert matrix.expected_cost == approx(0.1 * (0.8 * -9 + 0.2 * 7) + 0.9 * (0.2 * 2 + 0.8 * 1))
    assert matrix.flip().expected_cost == approx(matrix.expected_cost)


def test_spam_through_the_command(cutline, real_data):
    facts = cutline(
        "evaluate", real_data / "spam_scores.csv", "--truth", "spam", "--score", "pred", "--positive", "spam", "--json"
    ).json
    metrics = facts["metrics"]
    assert facts["confusion"] == {"tp": 158, "fp": 14, "fn": 22, "tn": 264}
    values = {
        "roc_auc": 0.966007194245,
        "mann_whitney_u": 48339,
        "average_precision": 0.934372568453,
        "brier": 0.062262304530,
        "log_loss": 0.294645760695,
        "kappa": 0.833951015147,
        "mcc": 0.834519346669,
        "g_score": 0.897959213636,
    }
    assert {name: metrics[name]["value"] for name in values} == approx(values, abs=1e-11)
    exact = {
        "accuracy": (0.892839870433, 0.944342660193),
        "sensitivity": (0.820817923061, 0.921795178573),
        "specificity": (0.916947765845, 0.972197830179),
        "precision": (0.867203194156, 0.954785997886),
    }
    for name, ends in exact.items():
        assert (metrics[name]["low"], metrics[name]["high"]) == approx(ends, abs=1e-11)
    assert metrics["mann_whitney_u"]["p_value"] == approx(7.64231065752e-64, rel=1e-9, abs=0)
    assert facts["baseline"]["accuracy"] == approx(0.606986899563)
    assert facts["baseline"]["p_value"] == approx(3.70167713702e-53, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("file", "truth", "score", "positive", "ends"),
    [
        ("spam_scores.csv", "spam", "pred", "spam", (0.949316970006, 0.982697418483)),
        ("credit_scores.csv", "outcome", "logistic", "bad", (0.755063227773, 0.815851057941)),
        ("credit_scores.csv", "outcome", "forest", "bad", (0.753298478029, 0.814758664828)),
    ],
)
def test_delong_intervals_of_proc(real_data, file, truth, score, positive, ends):
    interval = cl.evaluate(truth, score, data=real_data / file, pos_label=positive).interval("auc", method="delong")
    assert (interval.low, interval.high) == approx(ends, abs=1e-11)


@pytest.mark.parametrize(
    ("score", "auc", "precision", "counts"),
    [
        ("logistic", 0.785457142857, 0.602681738690, (147, 93, 153, 607)),
        ("forest", 0.784028571429, 0.616442412891, (123, 58, 177, 642)),
    ],
)
def test_credit(real_data, score, auc, precision, counts):
    ev = cl.evaluate("outcome", score, data=real_data / "credit_scores.csv", pos_label="bad")
    assert (ev.roc_auc, ev.average_precision) == approx((auc, precision), abs=1e-11)
    assert counts_of(ev.at(0.5)) == counts
