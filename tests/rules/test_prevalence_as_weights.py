"""A stated prevalence, or priors, gives the values of the equivalent weights."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from tests.engines.synthetic import assert_same
from tests.rules.tables import BINARY, CLASSES, MANY, QUESTIONS, entries, scores, tables

prevalences = st.sampled_from([0.03, 0.001, 0.37, 0.9])
priors = st.permutations([0.83, 0.13, 0.04]).map(lambda shares: dict(zip(CLASSES, shares, strict=True)))
# A guarantee rests on intervals, and those of a stated prevalence are narrower.
UNGUARANTEED = BINARY | {
    "choose": lambda **given: scores(**given).choose("maximize recall where precision >= 0.51", guarantee=False),
    "compare for a goal": lambda **given: BINARY["compare"](goal="maximize f1", **given),
}


def reweighted(frame, truth, shares, weighted):
    own = pl.col("weight") if weighted else pl.col("weight") ** 0
    share = pl.col(truth).replace_strict(shares, return_dtype=pl.Float64)
    return frame.with_columns(equivalent=share * own / own.sum().over(truth))


def values(facts):
    """But for what to expect on new data, which depends on the design, and U, which weights leave undefined."""
    left_out = {"expected", "mann_whitney_u"}
    return {path: own["value"] for path, own in entries(facts) if "value" in own and left_out.isdisjoint(path)}


def assert_as_weights(ask, frame, weighted, **stated):
    found = values(ask(data=frame, sample_weight="weight" if weighted else None, **stated).to_dict())
    expected = values(ask(data=frame, sample_weight="equivalent").to_dict())
    assert found
    assert_same(found, expected, tolerance=1e-6)


@pytest.mark.parametrize("question", UNGUARANTEED)
@settings(max_examples=1)
@given(frame=tables([60, 300]), prevalence=prevalences, weighted=st.booleans())
def test_a_prevalence(question, frame, prevalence, weighted):
    frame = reweighted(frame, "label", {"spam": prevalence, "ham": 1 - prevalence}, weighted)
    assert_as_weights(UNGUARANTEED[question], frame, weighted, prevalence=prevalence)


@pytest.mark.parametrize("question", MANY)
@settings(max_examples=1)
@given(frame=tables(), shares=priors, weighted=st.booleans())
def test_priors(question, frame, shares, weighted):
    assert_as_weights(MANY[question], reweighted(frame, "animal", shares, weighted), weighted, priors=shares)


@pytest.mark.parametrize("question", ["evaluate", "at", "confusion", "compare", "slices"])
@settings(max_examples=1)
@given(frame=tables([60]), prevalence=prevalences)
def test_a_prevalence_stated_afterwards(question, frame, prevalence):
    ask = QUESTIONS[question]
    afterwards = ask(data=frame, prevalence=0.5).at_prevalence(prevalence)
    assert_same(afterwards.to_dict(), ask(data=frame, prevalence=prevalence).to_dict())


@settings(max_examples=15)
@given(cells=st.lists(st.integers(1, 500), min_size=4, max_size=4), prevalence=prevalences)
def test_typed_counts(cells, prevalence):
    tp, fp, fn, tn = cells
    hit, alarm = prevalence * tp / (tp + fn), (1 - prevalence) * fp / (fp + tn)
    two = cl.Confusion(tp=tp, fp=fp, fn=fn, tn=tn).at_prevalence(prevalence)
    many = cl.Multiclass([[tp, fn], [fp, tn]], ["spam", "ham"]).at_priors([prevalence, 1 - prevalence])
    for found in (two, many["spam"]):
        assert (found.precision, found.accuracy) == pytest.approx((hit / (hit + alarm), hit + 1 - prevalence - alarm))


@settings(max_examples=1)
@given(frame=tables([60]), prevalence=prevalences)
def test_the_command(cutline, tmp_path, frame, prevalence):
    reweighted(frame, "label", {"spam": prevalence, "ham": 1 - prevalence}, False).write_csv(tmp_path / "rows.csv")
    rows = ("evaluate", tmp_path / "rows.csv", "--truth=label", "--positive=spam", "--score=a", "--by=site", "--json")
    runs = (cutline(*rows, "--prevalence", prevalence), cutline(*rows, "--weight", "equivalent"))
    assert_same(*(values(run.json) for run in runs), tolerance=1e-6)
