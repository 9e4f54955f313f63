import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import cutline as cl
from tests.reference import synthetic

POLICY = cl.Policy(0.8, review_from=0.4)
# Positives: 30 flagged, 15 reviewed, 5 passed. Negatives: 5 flagged, 25 reviewed, 120 passed.
TRUTH, SCORES = np.repeat([1, 0], [50, 150]), np.repeat([0.8, 0.4, 0.1] * 2, [30, 15, 5, 5, 25, 120])
COSTS = cl.Costs(tp=1, fp=10, fn=20, review=4)


@pytest.fixture(scope="module")
def band():
    return cl.evaluate(TRUTH, SCORES, costs=COSTS).at(POLICY)


@pytest.mark.parametrize(
    ("metric", "hits", "cases"),
    [
        ("sensitivity", 45, 50),
        ("fnr", 5, 50),
        ("npv", 120, 125),
        ("false_omission_rate", 5, 125),
        ("pass_rate", 125, 200),
        ("specificity", 145, 150),
        ("fpr", 5, 150),
        ("precision", 30, 35),
        ("fdr", 5, 35),
        ("flag_rate", 35, 200),
        ("review_rate", 40, 200),
    ],
)
def test_each_share_is_read_at_its_own_threshold(band, metric, hits, cases):
    estimate, exact = band.interval(metric), stats.binomtest(hits, cases).proportion_ci()
    assert (estimate.value, estimate.low, estimate.high) == approx((hits / cases, *exact))


def test_a_reviewed_row_costs_the_review_and_its_right_outcome(band):
    each = np.repeat([1, 5, 20, 10, 4, 0], [30, 15, 5, 5, 25, 120])
    cost, normal = band.interval("expected_cost"), stats.ttest_1samp(each, 0).confidence_interval()
    assert cost.value == approx(each.mean())
    assert 1 < (cost.high - cost.low) / (normal.high - normal.low) < 1.2
    by_row = cl.Costs(tp=1, fp=10, fn=np.full(200, 20), review=4)
    assert cl.evaluate(TRUTH, SCORES, costs=by_row).at(POLICY).interval("cost").low == approx(cost.low)


def test_zones(band):
    columns = band.zones.select("action", "rows", "share", "positives", "likelihood_ratio").rows()
    expected = [("flag", 35, 0.175, 30, 18), ("review", 40, 0.2, 15, 1.8), ("pass", 125, 0.625, 5, 0.125)]
    assert columns == [approx(row) for row in expected]
    assert band.at_prevalence(0.1).zones["share"][1] == approx(0.1 * 15 / 50 + 0.9 * 25 / 150)
    assert (band.tp, band.fp, band.fn, band.tn) == (30, 5, 5, 120)


@pytest.mark.parametrize("rule", [0.8, cl.Policy(0.8, review_from=0.8)], ids=["number", "closed band"])
def test_one_threshold_is_certain_to_review_nothing(rule):
    matrix = cl.evaluate(TRUTH, SCORES, cluster=np.arange(200) % 40).at(rule)
    assert (matrix.interval("review_rate").high, matrix.pass_rate) == (0, approx(165 / 200))


def test_other_metrics_are_refused(band):
    for call in (band.__getitem__, band.interval, band.table, lambda name: band.check(f"{name} >= 0.5")):
        with pytest.raises(cl.InputError, match="three actions, so it has no f1"):
            call("f1")
    assert "accuracy" not in band.to_dict()["metrics"]


def test_copies_in_a_cluster_add_no_evidence(band):
    copied = cl.evaluate(TRUTH.repeat(4), SCORES.repeat(4), cluster=np.arange(200).repeat(4), costs=COSTS).at(POLICY)
    for metric in ("review_rate", "expected_cost"):
        assert copied.interval(metric).high == approx(band.interval(metric).high, rel=0.02)


def test_groups_and_gates():
    truth, scores = synthetic(2000)
    groups = np.where(scores > np.random.default_rng(0).random(2000), "high", "low")
    by_group = cl.slices(truth, scores, by=groups, threshold=POLICY)
    reviewed = (scores >= 0.4) & (scores < 0.8)
    shares = [reviewed[groups == group].mean() for group in ("high", "low")]
    assert by_group.table("review_rate")["review_rate"].to_list() == approx(shares)
    gate = by_group.check(f"review_rate <= {math.fsum(shares) / 2}")
    assert [own.status for own in gate.conditions] == ["failed", "met"]


def test_from_the_goal_to_a_gate_and_a_report(cutline, tmp_path):
    truth, scores = synthetic(3000)
    pl.DataFrame({"y": truth, "s": scores}).write_csv(tmp_path / "rows.csv")
    rows = (tmp_path / "rows.csv", "--truth", "y", "--score", "s", "--cost", "fp=5,fn=5,review=1")
    goal, saved = ("--goal", "minimize cost where review_rate <= 10%", "--review"), tmp_path / "policy.json"
    chosen = cutline("choose", *rows, *goal, "--save", saved, "--json").json
    gate = cutline("check", *rows, "--policy", saved, "--require", "review_rate <= 10%", "--json")
    assert (gate.code, gate.json["review_from"], gate.json["zones"]) == (0, chosen["review_from"], chosen["zones"])
    headline = cutline("report", *rows, *goal, "--output", tmp_path / "r.html").prose
    assert f"{chosen['threshold']} or more, review it from {chosen['review_from']}" in headline
    assert "needs --goal" in cutline("report", *rows, "--review", "--output", tmp_path / "r.html").err
