"""Plans for an AUC and for a paired comparison."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import cutline as cl

DEVIATES = (stats.norm.ppf(0.95) + stats.norm.ppf(0.8)) ** 2


def covariance(first, second, correlation):
    """Of one case's placements under two binormal models, by quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    x, y = nodes[:, None], correlation * nodes[:, None] + np.sqrt(1 - correlation**2) * nodes
    own, other = (stats.norm.cdf(z + 2**0.5 * stats.norm.ppf(area)) for z, area in ((x, first), (y, second)))
    return weights @ (own * other) @ weights / (2 * np.pi) - first * second


def test_a_large_plan_for_the_auc_is_the_normal_one():
    plan = cl.plan("roc_auc >= 0.795", expected=0.8, prevalence=0.2)
    assert plan.needed == approx(DEVIATES * covariance(0.8, 0.8, 1) * 1.25 / 0.005**2, rel=0.06)
    assert (plan.of, plan.needed_rows) == ("positives", 5 * plan.needed)
    assert cl.plan("gini >= 0.59", expected=0.6, prevalence=0.2).needed == approx(plan.needed, abs=1)


def test_the_minimum_is_the_least_flawless_sample_that_proves_it():
    least = cl.plan("auc >= 0.9").minimum
    flawless = (cl.evaluate(np.arange(2 * size) >= size, np.arange(2 * size)) for size in (least - 1, least))
    assert [ev.check("auc >= 0.9").status for ev in flawless] == ["unproven", "met"]


def test_two_aucs():
    plan = cl.plan("auc >= 0", expected=0.03, baseline_auc=0.8, correlation=0.7)
    spread = covariance(0.83, 0.83, 1) + covariance(0.8, 0.8, 1) - 2 * covariance(0.83, 0.8, 0.7)
    assert plan.needed == approx(DEVIATES * 2 * spread / 0.03**2, abs=1)
    assert plan.table().filter(power=0.8)["cases"].item() == plan.needed


def test_two_proportions_need_about_mcnemars_size():
    plan = cl.plan("recall >= 0", expected=0.02, disagreement=0.1, prevalence=0.1)
    assert plan.needed == approx(DEVIATES * (0.1 - 0.02**2) / 0.02**2, rel=0.08)
    assert plan.needed_rows == 10 * plan.needed
    assert cl.plan("fnr <= 0", expected=-0.02, disagreement=0.1).needed == plan.needed


@pytest.mark.parametrize(
    ("requirement", "options", "message"),
    [
        ("auc >= 0.8", {"expected": 0.7}, "above the target"),
        ("auc >= 1", {}, "No sample can prove"),
        ("auc >= 0", {"baseline_auc": 0.8}, "Give the difference"),
        ("auc >= 0", {"baseline_auc": 0.8, "expected": 0.85}, "is a difference"),
        ("auc >= 0", {"disagreement": 0.1, "expected": 0.02}, "baseline_auc="),
        ("recall >= 0", {"disagreement": 0.01, "expected": 0.02}, "at least the expected difference"),
        ("precision >= 0", {"disagreement": 0.1, "expected": 0.02}, "no paired plan"),
        ("value_recall >= 0.8", {}, "is not one"),
    ],
)
def test_what_cannot_be_planned_is_refused(requirement, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.plan(requirement, **options)
