import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import cutline as cl


def countries(seed, rows=3000):
    random = np.random.default_rng(seed)
    group = random.choice(["BR", "DE", "IN"], rows)
    y = random.random(rows) < np.select([group == "BR", group == "DE"], [0.5, 0.05], 0.2)
    return y, 1 / (1 + np.exp(1 - 2 * y - random.normal(size=rows))), group


@given(st.integers(0, 20), st.sampled_from([0.002, 0.1, 0.7]), st.booleans())
def test_a_prevalence_reweights_the_classes_once_over_all_groups(seed, prevalence, afterwards):
    y, score, group = countries(seed, 600)
    weight = np.where(y, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean()))
    found = cl.slices(y, score, by=group, threshold=0.5, prevalence=None if afterwards else prevalence)
    found = found.at_prevalence(prevalence) if afterwards else found
    for name, own in found.items():
        rows = {"y_true": y[group == name], "sample_weight": weight[group == name]}
        assert own.precision == pytest.approx(metrics.precision_score(y_pred=score[group == name] >= 0.5, **rows))
        assert own.average_precision == pytest.approx(
            metrics.average_precision_score(y_score=score[group == name], **rows)
        )
        assert own.prevalence == pytest.approx(np.average(y[group == name], weights=weight[group == name]))
        assert own.at(0.5).tp == np.sum(y & (score >= 0.5) & (group == name))
    assert found.overall.prevalence == prevalence
    assert found.table("precision")["precision"].to_list() == pytest.approx([own.precision for _, own in found.items()])


def test_priors_reweight_the_classes_once_over_all_groups():
    random = np.random.default_rng(0)
    group = random.integers(0, 2, 900)
    y = np.where(group, random.choice(3, 900, p=[0.7, 0.2, 0.1]), random.choice(3, 900))
    said, priors = (
        np.where(random.random(900) < 0.9 - 0.2 * y, y, random.integers(0, 3, 900)),
        np.array([0.1, 0.1, 0.8]),
    )
    weight = (priors / np.bincount(y))[y]
    for name, own in cl.slices(y, said, by=group, priors=priors).items():
        here = group == name
        assert own.accuracy == pytest.approx(metrics.accuracy_score(y[here], said[here], sample_weight=weight[here]))
        assert own.matrix.tolist() == metrics.confusion_matrix(y[here], said[here]).tolist()
        assert own[2].tp == np.sum(here & (y == 2) & (said == 2))


def test_a_group_too_small_to_judge_is_called_that():
    y, score, group = countries(0)
    group[:14] = "LU"
    found = cl.slices(y, score, by=group)
    assert "'LU' is too small to judge" in " ".join(str(found).split())
    assert found.to_dict()["too_small"] == ["LU"]
    assert str(cl.slices(y[:28], score[:28], by=np.arange(28) % 2)).startswith("Cannot tell")


def test_groups_without_a_proven_gap_say_what_is_not_ruled_out():
    y, score, group = countries(0)
    found = cl.slices(y, score, by=group)
    assert f"room for a gap of {-found.gaps()['low'].min():.3f}" in " ".join(str(found).split())


def test_the_worst_of_many_groups_comes_first(reported):
    random = np.random.default_rng(0)
    group, y = np.repeat(np.arange(60), 2000), random.random(120_000) < 0.5
    separation = np.where(group < 33, 1.0, 3.0) - 0.8 * (group == 32)
    found = cl.slices(y, separation * y + random.normal(size=len(y)), by=[f"g{number}" for number in group])
    assert found.gaps()["worse"].sum() == 33
    printed, page = " ".join(str(found).split()), reported(found).text
    for text in (printed, page):
        assert "Of 60 groups, 'g32', " in text
    assert "roc_auc 95% interval g32 2,000 !" in printed
    assert "21 more are also worse" in printed
    assert "Shown: the worst 30 of 60 groups" in page
    assert [finding.message in page for finding in found.as_reported().findings] == [True] * len(
        found.as_reported().findings
    )
