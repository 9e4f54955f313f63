"""Gates on how far groups lie apart, and two models by group."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import cutline as cl


def decided(**groups):
    """From each group's positives that are caught and missed. All have 50 negatives, which pass."""
    cells = [(name, *row) for name, (tp, fn) in groups.items() for row in ((1, 1, tp), (1, 0, fn), (0, 0, 50))]
    by, truth, flagged, cases = zip(*cells, strict=True)
    return cl.slices(truth, flagged, by=by, frequency=cases, predicted=True)


def limit(hits, cases, side, alpha):
    return getattr(stats.binomtest(hits, cases).proportion_ci(1 - 2 * alpha), side)


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("range(recall) <= 0.25", "met"),
        ("range(recall) <= 0.12", "unproven"),
        ("range(recall) <= 0.02", "failed"),
        ("ratio(recall) >= 0.7", "met"),
        ("ratio(recall) >= 0.87", "unproven"),
        ("RATIO( tpr ) >= 98%", "failed"),
        ("range(recall) <= 0.25 and recall >= 0.8", "failed"),
    ],
)
def test_the_three_statuses(requirement, status):
    assert decided(a=(400, 100), b=(375, 125), c=(340, 160)).check(requirement).status == status


def test_the_bounds_by_hand():
    groups = decided(a=(400, 100), b=(375, 125), c=(340, 160))
    [proven] = groups.check("range(recall) <= 0.25").to_dict()["conditions"]
    reach = np.hypot(limit(400, 500, "high", 0.05) - 0.8, 0.68 - limit(340, 500, "low", 0.05))
    assert (proven["value"], proven["bound"]) == approx((0.12, 0.12 + reach))
    assert (proven["lowest"], proven["highest"]) == ("c", "a")
    # Any of the six ordered pairs could have refuted it.
    [refuted] = groups.check("range(recall) <= 0.02").conditions
    reach = np.hypot(0.8 - limit(400, 500, "low", 0.05 / 6), limit(340, 500, "high", 0.05 / 6) - 0.68)
    assert refuted.bound == approx(0.12 - reach)
    [share] = groups.check("ratio(recall) >= 0.7").conditions
    katz = 0.85 * np.exp(-1.645 * np.sqrt(1 / 400 + 1 / 340 - 2 / 500))
    assert (share.value, share.bound) == approx((0.85, katz), abs=0.004)


def test_a_small_group_in_the_middle_prevents_a_proof():
    assert decided(a=(800, 200), b=(780, 220)).check("range(recall) <= 0.1").status == "met"
    assert decided(a=(800, 200), b=(780, 220), c=(15, 4)).check("range(recall) <= 0.1").status == "unproven"


def test_a_group_without_a_value_can_prevent_a_proof_but_hides_no_failure():
    check = decided(a=(800, 200), b=(800, 200), c=(0, 0)).check("ratio(recall) >= 0.8")
    assert (check.status, check.conditions[0].reason) == ("unproven", "in 'c', there are no positives")
    assert decided(a=(800, 200), b=(0, 900), c=(0, 0)).check("ratio(recall) >= 0.8").status == "failed"
    assert decided(a=(8, 2)).check("ratio(recall) >= 0.8").conditions[0].reason == "there is only one group"
    with pytest.raises(cl.InputError, match="can be negative"):
        decided(a=(8, 2)).check("ratio(mcc) >= 0.8")


def test_many_classes():
    truth, answers = list("abc") * 400, list("abc") * 300 + list("aaa") * 100
    groups = cl.slices(truth, answers, by=np.arange(1200) >= 600)
    [result] = groups.check("range(accuracy) <= 0.1").conditions
    assert (result.status, result.value) == ("failed", approx(1 / 3))


def test_two_models_by_group():
    random = np.random.default_rng(0)
    truth, by = random.random(1500) < 0.3, np.tile(["north", "south", "west"], 500)
    noise = random.normal(size=(2, 1500))
    models = {"old": truth + noise[0], "new": truth * np.where(by == "west", 0.2, 2.5) + noise[1]}
    both = cl.compare(truth, models, by=by, threshold=0.8)
    alone = cl.compare(truth[by == "west"], {name: own[by == "west"] for name, own in models.items()}, threshold=0.8)
    for name in ("auc", "recall"):
        assert both.groups["west"].difference(name, "new", "old") == alone.difference(name, "new", "old")
    table = both.differences("auc").sort("p_value")
    assert table["p_adjusted"][0] == approx(3 * table["p_value"][0], abs=0)
    assert both.table("auc").shape[0] == 6
    assert both.winner == "new"
    assert "behind 'old' beyond chance in 'west'" in " ".join(str(both).split())
    check = both.check("auc >= 0", baseline="old")
    assert [own.status for own in check.conditions] == ["met", "met", "failed"]
