"""The order of models, groups, classes and conditions changes no verdict."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from tests.engines.synthetic import assert_same
from tests.rules.tables import CLASSES, SPAM, designs, models, scores, sites, tables

GOALS = [None, "recall >= 0.5", "maximize f1", "maximize recall where specificity >= 0.7", "precision >= 0.5"]
CONDITIONS = ["recall >= 0.5", "specificity >= 0.6", "precision >= 0.4", "flag_rate <= 0.6", "f1 >= 0.5", "npv >= 0.6"]
conditions = st.lists(st.sampled_from(CONDITIONS), min_size=2, max_size=3, unique=True)


def reordered(names):
    return st.permutations(names).filter(lambda order: order != list(names))


def judged(result):
    """Each condition's outcome, by whose it is and what it asks."""
    return {(own.subject, own.condition.name): [own.status, own.value, own.bound] for own in result.conditions}


def codes(result):
    return sorted((finding.code, str(finding.model)) for finding in result.findings)


@settings(max_examples=3)
@given(frame=tables(), design=designs, order=reordered(["a", "b", "c"]), goal=st.sampled_from(GOALS))
def test_models(frame, design, order, goal):
    one = models(data=frame, goal=goal, **design)
    other = cl.compare("label", order, data=frame, goal=goal, **SPAM, **design)
    assert (other.status, other.winner, other.ranking) == (one.status, one.winner, one.ranking)
    assert (sorted(other.never_best), codes(other)) == (sorted(one.never_best), codes(one))
    assert other.overview.verdict.badge == one.overview.verdict.badge
    assert_same(other.to_dict()["models"], one.to_dict()["models"])
    gates = [own.check("roc_auc >= -0.1", baseline="b") for own in (one, other)]
    assert gates[0].status == gates[1].status
    assert_same(*map(judged, gates))


@settings(max_examples=5)
@given(frame=tables(), design=designs, kind=st.sampled_from([("label", "says"), ("animal", "sees")]))
def test_models_that_give_labels(frame, design, kind):
    truth, verb = kind
    names = [f"{verb}_{name}" for name in "abc"]
    one, other = (cl.assess(truth, models=order, data=frame, **design) for order in (names, names[::-1]))
    assert (other.winner, other.ranking, codes(other)) == (one.winner, one.ranking, codes(one))
    assert_same(*(judged(own.check("macro_f1 >= -0.1", baseline=names[1])) for own in (one, other)))


@settings(max_examples=5)
@given(frame=tables([60, 300]), design=designs, names=reordered(["p", "q", "r"]))
def test_groups(frame, design, names):
    renamed = dict(zip(["east", "north", "west"], names, strict=True))
    one = sites(data=frame, **design)
    other = sites(data=frame.reverse().with_columns(pl.col("site").replace(renamed)), **design)
    gaps = one.gaps().with_columns(pl.col("group").replace(renamed))
    assert_same(*(own.sort("group", "metric").to_dicts() for own in (gaps, other.gaps())), tolerance=1e-6)
    assert codes(one) == codes(other)
    assert one.check("recall >= 0.3").status == other.check("recall >= 0.3").status


@settings(max_examples=10)
@given(frame=tables(), design=designs, order=reordered(CLASSES), model=st.sampled_from(["sees_a", "a_*"]))
def test_classes(frame, design, order, model):
    one, other = (cl.multiclass("animal", model, labels=own, data=frame, **design) for own in (CLASSES, order))
    asked = "accuracy >= 0.5 and macro_f1 >= 0.5 and mcc >= 0.2 and kappa >= 0.2 and recall >= 0.4"
    assert_same(judged(other.check(asked)), judged(one.check(asked)), tolerance=1e-6)
    assert codes(one) == codes(other)


@settings(max_examples=20)
@given(frame=tables(), design=designs, asked=conditions, objective=st.sampled_from(["", "maximize accuracy where "]))
def test_conditions(frame, design, asked, objective):
    evaluation = scores(data=frame, threshold=0.5, **design)
    texts = [" and ".join(own) for own in (asked, asked[::-1])]
    assert_same(*(judged(evaluation.check(text)) for text in texts))
    one, other = (evaluation.choose(objective + text) for text in texts)
    assert (other.status, other.threshold, codes(other)) == (one.status, one.threshold, codes(one))
    assert_same(judged(other), judged(one))


@settings(max_examples=3)
@given(frame=tables([60, 300]), asked=conditions)
def test_conditions_of_a_comparison(frame, asked):
    one, other = (models(data=frame, goal=" and ".join(own)) for own in (asked, asked[::-1]))
    assert (other.status, other.metric, other.winner) == (one.status, one.metric, one.winner)
    assert other.ranking == one.ranking


@pytest.mark.parametrize("goal", [(), ("--goal", "recall >= 0.5")])
@settings(max_examples=1)
@given(frame=tables([60, 300]))
def test_the_command(goal, cutline, tmp_path, frame):
    frame.write_csv(path := tmp_path / "rows.csv")
    rows = ("compare", path, "--truth", "label", "--positive", "spam", *goal, "--json")
    one, other = (cutline(*rows, *(f"--score={name}" for name in order)) for order in ("abc", "cab"))
    assert (other.code, other.json["winner"]) == (one.code, one.json["winner"])
    assert other.json["ranking"] == one.json["ranking"]
