import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import softmax

import cutline as cl

GOAL = "minimize review_rate where accuracy >= 0.9"


def answers(rows, seed=0):
    random = np.random.default_rng(seed)
    logits = 2.5 * random.normal(size=(rows, 4))
    return (logits + random.gumbel(size=(rows, 4))).argmax(axis=1), logits


@pytest.mark.parametrize("seed", range(6))
def test_the_fewest_reviews_that_give_the_accuracy(seed):
    truth, logits = answers(200, seed)
    chances = softmax(logits, axis=1).round(2)
    weights = np.random.default_rng(seed).lognormal(size=200) ** (seed % 2)
    top, right = chances.max(axis=1), chances.argmax(axis=1) == truth
    enough = [cut for cut in top if np.average(right[top >= cut], weights=weights[top >= cut]) >= 0.9]
    review = cl.multiclass(truth, chances, sample_weight=weights).choose(GOAL, guarantee=False)
    reviewed = top < min(enough)
    assert (review.policy.decide(chances) == "review").tolist() == reviewed.tolist()
    assert review.zones["share"][0] == approx(np.average(reviewed, weights=weights))
    assert review.zones["accuracy"][1] == approx(np.average(right[~reviewed], weights=weights[~reviewed]))


def test_a_proof_takes_more_review_and_travels_in_the_policy(tmp_path):
    truth, logits = answers(3000)
    mc = cl.multiclass(truth, logits, logits=True)
    proven, seen = mc.choose(GOAL), mc.choose(GOAL, guarantee=False)
    assert (proven.status, proven.conditions[0].metric) == ("met", "accuracy")
    assert proven.threshold > seen.threshold and proven.conditions[0].bound >= 0.9
    proven.policy.save(tmp_path / "policy.json")
    actions = cl.Policy.load(tmp_path / "policy.json").decide(logits)
    assert [np.sum(actions == action) for action in ("review", "pass")] == proven.zones["rows"].to_list()
    assert str(pickle.loads(pickle.dumps(proven))) == str(proven)


def test_the_chart_runs_from_no_review_through_the_choice():
    truth, logits = answers(500)
    mc = cl.multiclass(truth, logits, logits=True)
    review = mc.choose(GOAL, guarantee=False)
    curve = review.plot.table("review").select("review_rate", "accuracy", "marked")
    assert curve.row(0)[:2] == approx((0, mc.accuracy))
    assert curve.filter("marked").row(0)[:2] == approx((review.zones["share"][0], review.zones["accuracy"][1]))
    assert mc.plot.review().title.text == "Accuracy against the share reviewed"


def test_an_accuracy_that_the_model_has_needs_no_review():
    review = cl.multiclass(*answers(500), logits=True).choose("minimize review_rate where accuracy >= 0.5")
    assert str(review).startswith("Met: review nothing.")
    assert review.policy.decide([0, 0, 0, 0]) == "pass"


def test_priors_weigh_the_classes():
    truth, logits = answers(500)
    priors = np.array([0.7, 0.1, 0.1, 0.1])
    weights = (priors / np.bincount(truth))[truth]
    stated, weighted = (
        cl.multiclass(truth, logits, logits=True, **own).choose(GOAL, guarantee=False)
        for own in ({"priors": priors}, {"sample_weight": weights})
    )
    assert stated.threshold == weighted.threshold


@pytest.mark.parametrize(
    ("goal", "status", "code"),
    [
        (GOAL, "met", 0),
        ("minimize review_rate where accuracy >= 0.9999", "unproven", 3),
        ("accuracy >= 0.99 and review_rate <= 5%", "failed", 1),
    ],
)
def test_the_command(cutline, tmp_path, goal, status, code):
    truth, logits = answers(2000)
    pl.DataFrame({"y": truth} | {f"p_{k}": logits[:, k] for k in range(4)}).write_csv(tmp_path / "rows.csv")
    words = (tmp_path / "rows.csv", "--truth", "y", "--proba", "p_*", "--logits", "--goal", goal)
    run = cutline("choose", *words, "--json")
    assert (run.code, run.json["status"], run.json["threshold"] is None) == (code, status, status == "failed")
    assert cutline("choose", *words).out.startswith(status.capitalize())
    assert cutline("report", *words, "--output", tmp_path / "r.html").code == 0
    assert "Accuracy against the share reviewed" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("model", "goal", "message"),
    [
        (softmax(answers(50)[1], axis=1), "maximize accuracy", "bound or minimize"),
        (softmax(answers(50)[1], axis=1), "maximize macro_f1 where review_rate <= 0.1", "'macro_f1'"),
        (answers(50)[1], GOAL, "logits"),
        (answers(50)[0], GOAL, "needs probabilities"),
    ],
)
def test_what_is_refused(model, goal, message):
    with pytest.raises(cl.InputError, match=message):
        cl.multiclass(answers(50)[0], model).choose(goal)
