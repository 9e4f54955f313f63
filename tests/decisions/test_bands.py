import math
import pickle
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import cutline as cl
from cutline.counts import in_memory
from cutline.counts.grid import Grid
from tests.reference import synthetic

AT_ENDS = ["sensitivity", "fnr", "npv", "false_omission_rate", "pass_rate", "specificity", "fpr", "precision", "fdr"]
SHARES = [*AT_ENDS, "flag_rate", "review_rate"]
GREY_ZONE = "minimize review_rate where sensitivity >= 0.95 and specificity >= 0.9"


def by_hand(truth, flagged, held, weights, prevalence, costs):
    """From each row's action. `held` marks the rows that are flagged or reviewed."""
    truth = np.asarray(truth, bool)
    if prevalence:
        weights = weights * np.where(truth, prevalence / weights[truth].sum(), (1 - prevalence) / weights[~truth].sum())

    def mean(values, among=True):
        mass = (weights * among).sum()
        return (weights * among * values).sum() / mass if mass else math.nan

    spent = np.where(truth, np.where(held, costs["tp"], costs["fn"]), np.where(flagged, costs["fp"], costs["tn"]))
    values = {"sensitivity": mean(held, truth), "npv": mean(~truth, ~held), "pass_rate": mean(~held)}
    values |= {"specificity": mean(~flagged, ~truth), "precision": mean(truth, flagged), "flag_rate": mean(flagged)}
    values |= {"review_rate": mean(held & ~flagged), "expected_cost": mean(spent + costs["review"] * (held & ~flagged))}
    opposites = {"fnr": "sensitivity", "false_omission_rate": "npv", "fpr": "specificity", "fdr": "precision"}
    return values | {name: 1 - values[other] for name, other in opposites.items()}


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(2, 36))
    truth = np.append([0, 1], random.integers(0, 2, rows - 2))
    scores = (random.normal(truth) * draw(st.sampled_from([1, 3, 100]))).round()
    weights = random.lognormal(size=rows) if draw(st.booleans()) else np.ones(rows)
    costs = {"tp": draw(st.sampled_from([0, -1])), "fp": 3, "fn": 5, "tn": 0, "review": draw(st.sampled_from([1, 3]))}
    if draw(st.booleans()):
        costs |= {"fn": random.lognormal(1.5, size=rows), "tn": random.normal(size=rows)}
    return truth, scores, weights, draw(st.sampled_from([None, 0.1])), costs


CONDITIONS = st.tuples(st.sampled_from(SHARES), st.sampled_from([1, -1]), st.integers(0, 10).map(lambda n: n / 10))
COST_CAPS = st.tuples(st.just("expected_cost"), st.just(-1), st.sampled_from([0.25, 0.5, 1, 1.5]))
OBJECTIVES = st.sampled_from([("expected_cost", -1), ("review_rate", -1)]) | st.tuples(
    st.sampled_from(SHARES[:-1]), st.sampled_from([1, -1])
)


@settings(max_examples=150)
@given(cases(), OBJECTIVES, st.lists(CONDITIONS | COST_CAPS, max_size=3, unique_by=lambda c: c[0]), st.booleans())
def test_the_search_agrees_with_trying_every_pair(monkeypatch, case, objective, conditions, lower_is_positive):
    # A coarse start and small parts, so that the search has to find its own way.
    monkeypatch.setattr(Grid, "even", lambda ranking, points: Grid.ends(ranking))
    monkeypatch.setattr(in_memory, "_ENTRIES_PER_PART", 16)
    (truth, scores, weights, prevalence, costs), (name, sign), way = case, objective, -1 if lower_is_positive else 1
    if name not in ("expected_cost", "review_rate"):
        conditions = [*(own for own in conditions if own[0] != "review_rate"), ("review_rate", -1, 0.3)]
    requirement = " and ".join(f"{metric} {'>=' if side > 0 else '<='} {to}" for metric, side, to in conditions)
    goal = f"{'maximize' if sign > 0 else 'minimize'} {name}" + f" where {requirement}" * bool(conditions)

    def at(review_from, threshold):
        return by_hand(truth, scores >= threshold, scores >= review_from, weights, prevalence, costs)

    def ranked(values):
        first = -math.inf if math.isnan(values[name]) else sign * values[name]
        return tuple(np.round([first, -values["review_rate"], values["specificity"], values["sensitivity"]], 10))

    pairs = list(combinations_with_replacement([*np.unique(scores), math.inf], 2))
    every = [at(*pair) for pair in (pairs if not conditions or name == "expected_cost" else pairs[:-1])]
    allowed = [own for own in every if all(side * (own[metric] - to) >= -1e-12 for metric, side, to in conditions)]

    stated = {"sample_weight": weights, "prevalence": prevalence, "costs": cl.Costs(**costs)}
    ev = cl.evaluate(truth, way * scores, lower_is_positive=lower_is_positive, **stated)
    band = ev.choose(goal, review=True, guarantee=False)
    assert band.status == ("met" if allowed else "failed")
    if allowed:
        found = at(way * band.review_from, way * band.threshold)
        assert ranked(found) == approx(max(map(ranked, allowed)), abs=1e-9)
        assert {metric: band.confusion[metric] for metric in found} == approx(found, nan_ok=True, abs=1e-12)


@pytest.mark.parametrize("cap", [1, 0.03])
def test_the_least_cost_on_a_long_curve(cap):
    truth, scores = synthetic(1500)
    amounts = np.random.default_rng(1).lognormal(2, size=1500)
    order = np.argsort(-scores)
    positive = np.asarray(truth, bool)[order]
    alarms, caught = (np.append(0, np.cumsum(own)) for own in (10 * ~positive, amounts[order] * positive))
    reviews = np.arange(1501) - np.arange(1501)[:, None]
    costs = np.where((reviews >= 0) & (reviews <= cap * 1500), alarms[:, None] + reviews + caught[-1] - caught, np.inf)
    ev = cl.evaluate(truth, scores, costs=cl.Costs(fp=10, fn=amounts, review=1))
    band = ev.choose(f"minimize cost where review_rate <= {cap}", review=True, guarantee=False)
    assert band.confusion.expected_cost == approx(costs.min() / 1500)


def test_the_two_ends_share_alpha():
    truth, scores = synthetic(4000)
    band = cl.evaluate(truth, scores).choose(GREY_ZONE, review=True)
    positives, negatives = (np.sort(scores[truth == own]) for own in (1, 0))
    misses, alarms = (stats.binom.ppf(0.025, len(own), rate) - 1 for own, rate in ((positives, 0.05), (negatives, 0.1)))
    assert band.status == "met"
    assert (np.sum(positives < band.review_from), np.sum(negatives >= band.threshold)) == (misses, alarms)
    assert all(own.bound >= own.condition.target for own in band.conditions)


def test_a_capacity_is_proven_by_the_binomial_bound():
    truth, scores = synthetic(4000)
    ev = cl.evaluate(truth, scores, costs=cl.Costs(fp=5, fn=5))
    band = ev.choose("minimize expected_cost where review_rate <= 5%", review=True)
    most = stats.binom.ppf(0.05, 4000, 0.05) - 1
    assert band.status == "met"
    assert most - 10 < band.zones["rows"][1] <= most
    assert band.expected.value > band.confusion.expected_cost


@pytest.mark.parametrize(
    ("rows", "goal", "statuses"),
    [
        (100, "minimize review_rate where sensitivity >= 0.999 and specificity >= 0.5", ["unproven", "met"]),
        (4000, "sensitivity >= 0.99 and specificity >= 0.99 and review_rate <= 2%", ["met", "met", "failed"]),
        (4000, "minimize review_rate where cost <= 0.8", ["met"]),
        (4000, "minimize review_rate where cost <= 0.01", ["failed"]),
    ],
)
def test_statuses(rows, goal, statuses, tmp_path):
    band = cl.evaluate(*synthetic(rows), costs=cl.Costs(fp=5, fn=5, review=1)).choose(goal, review=True)
    assert [own.status for own in band.conditions] == statuses
    assert band.status == min(statuses, key=["failed", "unproven", "met"].index) == band.to_dict()["status"]
    assert (band.zones is None) == (band.review_from is None) == (band.policy is None) == (band.status == "failed")
    assert str(pickle.loads(pickle.dumps(band))) == str(band)
    assert f"Goal {band.status}" in band.report(tmp_path / "band.html").read_text()


def test_a_goal_that_one_threshold_meets_reviews_nothing():
    band = cl.evaluate([1] * 200 + [0] * 200, np.arange(400, 0, -1)).choose(GREY_ZONE, review=True)
    assert (band.threshold, band.review_from, band.interval("review_rate").high) == (201, 201, 0)


@pytest.mark.parametrize(
    "stated",
    [{"prevalence": 0.1}, {"strata": [1, 1, 2, 2], "sample_weight": [1, 1, 3, 3]}, {"cluster": [1, 2, 1, 2]}],
    ids=str,
)
def test_four_rows_prove_nothing(stated):
    ev = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2], costs=cl.Costs(fp=5, fn=5, review=1), **stated)
    assert str(ev.choose("minimize cost where recall >= 0.9", review=True)).startswith("Unproven")


def test_missing_scores_count_against_a_band():
    truth, scores = synthetic(4000)
    scores[np.flatnonzero(truth)[:15]] = np.nan
    whole = cl.evaluate(truth, scores, drop_missing=True)
    answered = cl.evaluate(truth[~np.isnan(scores)], scores[~np.isnan(scores)])
    assert whole.choose(GREY_ZONE, review=True).review_from < answered.choose(GREY_ZONE, review=True).review_from
    strict = "minimize review_rate where sensitivity >= 0.99"
    assert [own.choose(strict, review=True).status for own in (whole, answered)] == ["unproven", "met"]


@pytest.mark.parametrize(
    ("goal", "review", "message"),
    [
        ("maximize recall where precision >= 0.9", True, "bound, minimize or price"),
        ("minimize expected_cost", True, "bound, minimize or price"),
        ("maximize f1 where review_rate <= 0.1", True, "no f1"),
        ("maximize review_rate", True, "Minimize"),
        (GREY_ZONE, False, "review=True"),
    ],
)
def test_goals_that_are_refused(goal, review, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(*synthetic(100), costs=cl.Costs(fp=1, fn=1)).choose(goal, review=review)
