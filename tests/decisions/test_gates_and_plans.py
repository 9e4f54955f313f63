import numpy as np
import pytest
from pytest import approx
from scipy import stats

import cutline as cl
from tests.reference import synthetic

SPAM = cl.Confusion(tp=158, fp=14, fn=22, tn=264)


@pytest.mark.parametrize(
    ("matrix", "target", "status", "bound"),
    [
        (SPAM, 0.999, "failed", 0.969301),
        (SPAM, 0.94, "unproven", stats.beta.ppf(0.05, 264, 15)),
        (SPAM, 0.9, "met", stats.beta.ppf(0.05, 264, 15)),
        (cl.Confusion(tp=13865, fp=1, fn=17, tn=287), 0.999, "unproven", 0.983635),
    ],
)
def test_statuses(matrix, target, status, bound):
    check = matrix.check(f"specificity >= {target}")
    assert (check.status, bool(check), check.conditions[0].bound) == (status, status == "met", approx(bound, abs=1e-6))


def test_failing_allows_for_the_number_of_conditions():
    assert SPAM.check("specificity >= 0.97").status == "failed"
    assert SPAM.check("specificity >= 0.97 and recall >= 0.5").status == "unproven"


def test_the_data_needed_is_the_least_that_proves_the_same_rate():
    needed = SPAM.check("specificity >= 0.94").conditions[0].needed
    bounds = [stats.beta.ppf(0.05, n * 264 / 278, n * 14 / 278 + 1) for n in (needed - 1, needed)]
    assert bounds[0] < 0.94 <= bounds[1]


def test_without_the_guarantee_the_sample_decides_and_says_so():
    check = SPAM.check("specificity >= 0.94", guarantee=False)
    assert check.status == "met"
    assert "nothing is proven" in str(check)


def test_an_undefined_metric_never_passes():
    idle = cl.Confusion(tp=0, fp=0, fn=50, tn=50)
    assert [idle.check("precision >= 0", guarantee=g).status for g in (True, False)] == ["unproven", "failed"]


def test_ranking_metrics_and_thresholds():
    ev = cl.evaluate(*synthetic(2000))
    assert [ev.check(f"roc_auc >= {t}").status for t in (0.8, round(ev.roc_auc, 3), 0.9)] == [
        "met",
        "unproven",
        "failed",
    ]
    assert ev.check("roc_auc >= 0.8 and fpr <= 5%", threshold=0.8).status == "met"
    with pytest.raises(cl.InputError, match="needs a threshold"):
        ev.check("fpr <= 5%")
    with pytest.raises(cl.InputError, match="needs scores"):
        SPAM.check("roc_auc >= 0.8")


@pytest.mark.parametrize(("rate", "least"), [(0.95, 59), (0.99, 299), (0.999, 2995)])
def test_the_least_cases(rate, least):
    assert cl.plan(f"recall >= {rate}").minimum == cl.plan(f"fpr <= {1 - rate:.3f}").minimum == least


def test_the_published_plan():
    facts = cl.plan("specificity >= 0.999", expected=0.9995, prevalence=0.5).to_dict()
    assert [facts[key] for key in ("minimum", "needed", "of", "needed_rows")] == [2995, 21883, "negatives", 43766]


@pytest.mark.parametrize(
    ("target", "expected", "power"), [(0.8, 0.9, 0.8), (0.9, 0.93, 0.9), (0.5, 0.99, 0.5), (0.9, 1, 0.8)]
)
def test_the_power_holds_from_the_size_needed_on(target, expected, power):
    sizes = np.arange(1, 3000)
    errors = stats.binom.ppf(0.05 + 1e-12, sizes, 1 - target) - 1
    last_short = sizes[stats.binom.cdf(errors, sizes, 1 - expected) < power].max()
    assert cl.plan(f"recall >= {target}", expected=expected, power=power).needed == last_short + 1


@pytest.mark.parametrize(
    ("requirement", "options", "message"),
    [
        ("recall >= 1", {}, "No sample can prove"),
        ("recall >= 0.9", {"expected": 0.9}, "must lie above"),
        ("recall >= 0.9", {"expected": 0.90000001}, "too close"),
        ("f1 >= 0.9", {}, "for proportions"),
    ],
)
def test_impossible_plans(requirement, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.plan(requirement, **options)


def test_an_unproven_condition_says_whether_its_interval_clears_the_target():
    # Precision is proven at a smaller level than its interval's, since every threshold was looked at.
    choice = cl.evaluate([1] * 40 + [0] * 4000, range(4040, 0, -1)).choose("precision >= 0.9")
    assert choice.status == "unproven"
    assert choice.confusion.interval("precision").low == pytest.approx(0.025 ** (1 / 40))
    assert choice.conditions[0].clears_as_interval
    assert not cl.Confusion(tp=20, fp=0, fn=0, tn=9).check("precision >= 0.9").conditions[0].clears_as_interval
