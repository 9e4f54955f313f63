"""Calibration and an estimated prevalence take their own variance under weights, strata and clusters."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import cutline as cl


def sites(count, base_rates=0.8, seed=0):
    random = np.random.default_rng(seed)
    site = np.arange(count).repeat(100)
    truth = random.random(len(site)) < expit(-1.4 + base_rates * random.normal(size=count))[site]
    return truth, expit(1.5 * (1.5 * truth + random.normal(size=len(site))) - 2.4), site


def width(estimate):
    return estimate.high - estimate.low


def test_the_intercept_has_its_cluster_sandwich():
    truth, scores, site = sites(80)
    estimate = cl.evaluate(truth, scores, cluster=site).calibration().interval("intercept")
    fitted = expit(logit(scores) + estimate.value)
    error = np.sqrt(80 * np.bincount(site, truth - fitted).var(ddof=1)) / (fitted @ (1 - fitted))
    assert width(estimate) / 2 == pytest.approx(stats.t.ppf(0.975, 79) * error, rel=0.05)


def test_base_rates_widen_the_level_and_the_band_but_hardly_the_slope():
    truth, scores, site = sites(80)
    plain, clustered = (cl.evaluate(truth, scores, cluster=own).calibration() for own in (None, site))
    wider = {name: width(clustered.interval(name)) / width(plain.interval(name)) for name in ("slope", "intercept")}
    assert wider["slope"] < 1.3 < 2 < wider["intercept"]
    assert clustered.interval("ece").high - clustered.ece > 2 * (plain.interval("ece").high - plain.ece)
    bands = [(own.curve()["high"] - own.curve()["low"]).mean() for own in (plain, clustered)]
    assert bands[1] > 1.1 * bands[0]


def test_copies_within_clusters_add_no_certainty():
    truth, scores, _ = sites(10, base_rates=0)
    once = cl.evaluate(truth, scores)
    copied = cl.evaluate(truth.repeat(5), scores.repeat(5), cluster=np.arange(1000).repeat(5))
    for name in ("slope", "intercept", "ece"):
        assert width(copied.calibration().interval(name)) == pytest.approx(
            width(once.calibration().interval(name)), 0.1
        )
    unlabelled = sites(200, seed=1)[1]
    assert width(copied.estimate_prevalence(unlabelled)) == pytest.approx(
        width(once.estimate_prevalence(unlabelled)), 0.1
    )


def test_sites_that_shift_both_classes_widen_an_estimated_prevalence():
    truth, scores, site = sites(60, base_rates=0)
    scores = logit(scores) + np.random.default_rng(1).normal(0, 0.6, 60)[site]
    plain, clustered = (
        cl.evaluate(truth, scores, cluster=own).estimate_prevalence(scores.repeat(20)) for own in (None, site)
    )
    assert width(clustered) > 2 * width(plain)


def test_strata_by_class_fix_the_level_as_a_stated_prevalence_does():
    truth, scores, _ = sites(30, base_rates=0)
    plain, by_class, stated = (
        width(cl.evaluate(truth, scores, **options).calibration().interval("intercept"))
        for options in ({}, {"strata": truth}, {"prevalence": truth.mean()})
    )
    assert by_class == pytest.approx(stated, rel=0.02)
    assert stated < 0.7 * plain


def test_the_band_of_an_audit_allows_for_a_heavy_unseen_positive():
    truth = np.repeat([False, False, True], [300, 100, 100])
    scores, weight = np.repeat([0.004, 0.5], [300, 200]), np.repeat([100, 1], [300, 200])
    low_scores = cl.evaluate(truth, scores, sample_weight=weight).calibration().curve().row(0, named=True)
    assert low_scores["high"] > stats.binomtest(0, 300).proportion_ci().high
