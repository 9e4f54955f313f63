import math

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import recall_score, roc_auc_score

import cutline as cl
from tests.reference import synthetic

TRUTH, SCORES = synthetic(6000)
GROUP = np.arange(6000) % 6


def test_credit_by_age(real_data):
    by_age = cl.slices("outcome", "logistic", by="age_group", data=real_data / "credit_scores.csv", pos_label="bad")
    assert (by_age["over 25"].roc_auc, by_age["up to 25"].roc_auc) == approx((0.795385208012, 0.719659090909))


def test_a_group_is_its_own_evaluation():
    weights = 1 + SCORES
    table = cl.slices(TRUTH, SCORES, by=GROUP, sample_weight=weights).table(threshold=0.4)
    own = cl.evaluate(TRUTH[GROUP == 2], SCORES[GROUP == 2], sample_weight=weights[GROUP == 2], threshold=0.4)
    row = table.row(2, named=True)
    for name in ("roc_auc", "precision", "mcc", "sensitivity"):
        interval = own.interval(name)
        assert [row[name], row[f"{name}_low"], row[f"{name}_high"]] == approx(
            [interval.value, interval.low, interval.high]
        )


def test_only_the_worse_group_is_pointed_out():
    assert not cl.slices(TRUTH, SCORES, by=GROUP).findings
    scores = np.where((GROUP == 4) & TRUTH, SCORES / 2, SCORES)
    gaps = cl.slices(TRUTH, scores, by=GROUP).gaps().filter("worse")
    assert gaps.select("group", "metric").rows() == [("4", "roc_auc"), ("4", "sensitivity")]
    own, rest = (recall_score(TRUTH[rows], scores[rows] >= 0.5) for rows in (GROUP == 4, GROUP != 4))
    assert gaps["gap"][1] == approx(own - rest)


def test_tiny_one_class_and_missing_groups_break_nothing():
    by = cl.slices([1, 0, 1, 1, 0, 1], [0.9, 0.1, 0.8, 0.3, 0.2, 0.7], by=["a", "a", "b", None, math.nan, "c"])
    assert list(by) == ["a", "b", "c", None]
    assert math.isnan(by["b"].roc_auc)
    assert by.to_dict()["groups"]["(missing)"]["rows"] == 2
    assert "(missing)" in str(by)


def test_several_columns():
    by = cl.slices("y", "s", by=["g", "h"], data={"y": TRUTH, "s": SCORES, "g": GROUP % 2, "h": GROUP % 3})
    assert by[1, 2].roc_auc == approx(roc_auc_score(TRUTH[GROUP == 5], SCORES[GROUP == 5]))


def test_spread_across_folds():
    aucs = [roc_auc_score(TRUTH[fold == GROUP], SCORES[fold == GROUP]) for fold in range(6)]
    spread = cl.slices(TRUTH, SCORES, by=GROUP).spread("roc_auc").select("pooled", "mean", "sd").row(0)
    assert spread == approx((roc_auc_score(TRUTH, SCORES), np.mean(aucs), np.std(aucs, ddof=1)))


def test_a_gate_needs_every_group():
    predicted = (SCORES >= 0.3) & ~((GROUP == 1) & (SCORES < 0.6))
    assert cl.confusion(TRUTH, predicted).check("recall >= 0.6").status == "met"
    check = cl.slices(TRUTH, predicted, by=GROUP).check("recall >= 0.6")
    assert [verdict.subject for verdict in check.conditions if verdict.status == "failed"] == ["1"]


def test_no_group_gets_a_threshold_of_its_own():
    facts = cl.slices([1, 0, 1, 0], [0.9, 0.1, 5, 2], by=list("aabb")).to_dict()
    assert [group["threshold"] for group in facts["groups"].values()] == [None, None]


def test_too_many_groups_are_refused():
    ids = np.arange(30_000)
    for by in (ids, {"a": ids % 200, "b": ids // 200}):
        with pytest.raises(cl.InputError, match="limit is 20,000"):
            cl.slices(ids % 2, ids / 2, by=by)
