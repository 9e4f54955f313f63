import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import cutline as cl
from tests.reference import placements, synthetic

TRUTH, GOOD = synthetic(1500)
NOISE = np.random.default_rng(1).normal(size=(2, 1500))
ALIKE, POOR = ((GOOD + spread * noise).clip(0, 1) for spread, noise in zip((0.02, 0.4), NOISE, strict=True))
CHURN = {"A": cl.Confusion(tp=500, fp=100, fn=0, tn=400), "B": cl.Confusion(tp=400, fp=0, fn=100, tn=500)}


def test_credit(real_data):
    cmp = cl.compare("outcome", ["logistic", "forest"], data=real_data / "credit_scores.csv", pos_label="bad")
    auc = cmp.difference("roc_auc", "logistic", "forest")
    assert (auc.p_value, auc.low, auc.high) == approx((0.894503870746, -0.019685999167, 0.022543142024), abs=1e-11)
    assert cmp.difference("accuracy", "logistic", "forest", threshold=0.5).p_value == approx(0.374957050681, abs=1e-11)
    assert cmp.winner is None
    assert "Cannot tell" in str(cmp)


def test_delong_against_every_pair():
    (high_a, low_a), (high_b, low_b) = placements(TRUTH, GOOD), placements(TRUTH, POOR)
    error = math.sqrt(stats.sem(high_a - high_b) ** 2 + stats.sem(low_a - low_b) ** 2)
    difference = cl.compare(TRUTH, {"a": GOOD, "b": POOR}).difference("auc", "a", "b")
    assert difference.p_value == approx(2 * stats.norm.sf((high_a - high_b).mean() / error), rel=1e-8, abs=0)


@pytest.mark.parametrize(("metric", "among"), [("accuracy", TRUTH | True), ("recall", TRUTH), ("fpr", ~TRUTH)])
def test_mcnemar_with_a_threshold_each(metric, among):
    right_a, right_b = ((GOOD >= 0.5) == TRUTH)[among], ((POOR >= 0.42) == TRUTH)[among]
    test = stats.binomtest(int((right_a & ~right_b).sum()), int((right_a != right_b).sum()))
    difference = cl.compare(TRUTH, {"a": GOOD, "b": POOR}).difference(metric, "a", "b", threshold={"a": 0.5, "b": 0.42})
    assert difference.p_value == approx(test.pvalue, rel=1e-9, abs=0)
    assert cl.compare(TRUTH, {"a": GOOD >= 0.5, "b": POOR >= 0.42}).difference(metric, "a", "b") == difference


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "ks", "f1", "accuracy", "expected_cost"])
def test_the_same_ranking_gives_no_difference(metric):
    costs, thresholds = cl.Costs(fp=1, fn=NOISE[0] ** 2), {"a": 0.5, "b": -5}
    cmp = cl.compare(TRUTH, {"a": GOOD, "b": -10 * GOOD}, lower_is_positive=["b"], costs=costs, threshold=thresholds)
    difference = cmp.difference(metric, "a", "b")
    assert (difference.value, difference.p_value) == (0, 1)


def test_ranking_holm_and_verdict():
    cmp = cl.compare(TRUTH, {"poor": POOR, "good": GOOD, "alike": ALIKE})
    tests = cmp.differences("roc_auc").sort("p_value")
    assert tests["p_adjusted"].to_numpy() == approx(np.maximum.accumulate(tests["p_value"].to_numpy() * [3, 2, 1]))
    assert cmp.ranking[-1] == "poor"
    assert cl.compare(TRUTH, {"poor": POOR, "good": GOOD}).winner == "good"


def test_the_gate_against_a_baseline():
    def status(new, rows=1500):
        cmp = cl.compare(TRUTH[:rows], {"old": GOOD[:rows], "new": new[:rows]})
        return cmp.check("roc_auc >= -0.01", baseline="old").status

    assert [status((ALIKE + GOOD) / 2), status(POOR)] == ["met", "failed"]
    assert [status(GOOD, rows) for rows in (2, 10, 100)] == ["unproven"] * 3
    few = cl.compare(TRUTH[:30], {"old": TRUTH[:30], "new": TRUTH[:30]})
    assert few.check("accuracy >= -0.01", baseline="old").status == "unproven"


def test_a_goal_is_proven_at_a_stricter_level_for_each_model():
    goal = "maximize recall where specificity >= 0.9"
    cmp = cl.compare(TRUTH, {"poor": POOR, "good": GOOD}, goal=goal)
    assert cmp.choices["good"].threshold == cl.evaluate(TRUTH, GOOD, confidence_level=0.975).choose(goal).threshold
    assert (cmp.metric, cmp.status, cmp.winner) == ("sensitivity", "met", "good")
    thresholds = {name: choice.threshold for name, choice in cmp.choices.items()}
    chosen, fixed = (cmp.difference("recall", "good", "poor", threshold=at) for at in (None, thresholds))
    assert chosen.value == fixed.value
    assert chosen.high - chosen.low > fixed.high - fixed.low


def test_churn_models_part_ways_at_another_prevalence():
    assert cl.compare(CHURN).difference("accuracy", "A", "B").value == 0
    rare = cl.compare(CHURN, prevalence=0.1)
    assert (rare["A"].accuracy, rare["B"].accuracy, rare.winner) == (approx(0.82), approx(0.98), "B")
    assert cl.compare(CHURN, prevalence=0.1, costs=cl.Costs(fp=1, fn=20)).ranking == ["A", "B"]


def test_unlike_test_sets_wait_for_a_prevalence():
    matrices = CHURN | {"B": cl.Confusion(tp=40, fp=0, fn=10, tn=500)}
    cmp = cl.compare(matrices)
    assert set(cmp.differences()["metric"]) == {"balanced_accuracy", "sensitivity", "specificity"}
    assert "prevalence" in cmp.difference("precision", "A", "B").reason
    assert cl.compare(matrices, prevalence=0.5).difference("precision", "A", "B").value == approx(-1 / 6)


def test_a_model_under_the_others_hull_is_never_best():
    cmp = cl.compare(CHURN | {"C": cl.Confusion(tp=440, fp=60, fn=60, tn=440)})
    assert cmp.never_best == ["C"]


def test_a_missing_score_drops_the_row_for_all():
    cmp = cl.compare([1, 0, 1], {"a": [3, 2, None], "b": [3, 2, 1]}, drop_missing=True)
    assert (cmp["b"].roc_auc, cmp["b"].dropped) == (1, 1)


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "f1"])
def test_copies_of_a_row_in_one_cluster_add_no_evidence(metric):
    def width(times, **options):
        cmp = cl.compare(TRUTH.repeat(times), {"a": GOOD.repeat(times), "b": POOR.repeat(times)}, **options)
        difference = cmp.difference(metric, "a", "b", threshold=0.5)
        return difference.high - difference.low

    assert width(9, cluster=np.arange(1500).repeat(9)) == approx(width(1), rel=0.08)


def test_too_many_models_are_refused():
    with pytest.raises(cl.InputError, match="2 to 100 models"):
        cl.compare([0, 1], {str(name): [0.1, 0.2] for name in range(101)})


@pytest.mark.parametrize("lower", [["1"], [1], {1: True, 2: False}, np.array(["1"]), {"1": 0}.keys()])
def test_a_direction_for_some_models_in_any_container(lower):
    cmp = cl.compare([1, 0], {1: [0.9, 0.1], 2: [0.9, 0.1]}, lower_is_positive=lower, threshold={1: 0.5, 2: 0.5})
    assert (cmp[1].roc_auc, cmp[2].roc_auc) == (0, 1)


@pytest.mark.parametrize("options", [{"threshold": 2}, {"lower_is_positive": True}])
def test_options_for_scores_are_not_ignored_on_labels(options):
    with pytest.raises(cl.InputError, match="predicted=False"):
        cl.compare([1, 0], {"a": [1, 0], "b": [0, 0]}, **options)
    with pytest.raises(cl.InputError, match="predicted=False"):
        cl.slices([1, 0], [1, 0], by=["a", "a"], **options)


def test_a_gate_at_chosen_thresholds_also_needs_the_goal():
    cmp = cl.compare(TRUTH, {"old": GOOD, "new": ALIKE}, goal="recall >= 0.99 and precision >= 0.99")
    check = cmp.check("roc_auc >= -0.1", baseline="old")
    assert (check.conditions[0].status, check.status) == ("met", "failed")
    assert str(check).startswith("Failed: the goal is failed for 'new'")


def test_scores_beside_decisions_ask_for_a_threshold():
    cmp = cl.compare([1, 0], {"a": [1, 0], "b": [8.0, 6.0]})
    assert "give the scores a threshold" in str(cmp)
    assert cmp.difference("accuracy", "a", "b", threshold={"b": 5}).value == 0.5
