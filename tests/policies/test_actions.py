"""Python, Polars, SQL and `apply` give the same, right action on every row."""

import datetime
import math
import pickle
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl

FLAG, REVIEW, PASS = "flag", "review", "pass"
ODD_NAMES = [
    "O'Brien",
    'a"b',
    "back\\slash",
    "'); DROP TABLE rows; --",
    "${x}",
    "NA",
    "007",
    "7",
    "br",
    "BR",
    "東京",
    "%",
]


def test_a_tie_reaches_the_cut_and_a_missing_score_has_no_action(everywhere):
    frame = pl.DataFrame({"score": [0.9, 0.4, 0.89, 0.39, math.inf, -math.inf, None, math.nan]})
    assert everywhere(cl.Policy(0.9, review_from=0.4), frame) == [FLAG, REVIEW, REVIEW, PASS, FLAG, PASS, None, None]
    lower = cl.Policy(0.4, review_from=0.89, lower_is_positive=True)
    assert everywhere(lower, frame) == [PASS, FLAG, REVIEW, FLAG, PASS, FLAG, None, None]


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("threshold", [math.inf, -math.inf])
def test_infinite_thresholds(everywhere, threshold, lower):
    scores = [-math.inf, -1e308, 0.0, 1e308, math.inf]
    expected = [FLAG if (own <= threshold if lower else own >= threshold) else PASS for own in scores]
    policy = cl.Policy(threshold, lower_is_positive=lower)
    assert everywhere(policy, pl.DataFrame({"score": [*scores, None]})) == [*expected, None]
    assert everywhere(policy, pl.DataFrame({"score": [-(2**63), 2**63 - 1]})) == expected[1:3]


def test_by_hand_a_float_compares_in_its_own_type(everywhere):
    frame = pl.DataFrame({"score": np.array([0.7, np.nextafter(np.float32(0.7), 0)], np.float32)})
    # SQLite has no 32-bit floats.
    assert everywhere(cl.Policy(0.7), frame, sqlite=False) == [FLAG, PASS]
    assert everywhere(cl.Policy(0.7), frame.cast(pl.Float64)) == [PASS, PASS]
    assert everywhere(cl.Policy(0.7, score_type="float64"), frame) == [PASS, PASS]


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_a_recorded_type_rounds_the_scores_first(everywhere, kind, lower):
    for threshold in np.random.default_rng(1).normal(size=3).round(3).tolist():
        cut = kind(threshold)
        halves = [(float(cut) + float(np.nextafter(cut, kind(end)))) / 2 for end in (-9, 9)]
        scores = np.array([threshold, cut, *halves, *np.nextafter(halves, 9), *np.nextafter(halves, -9)])
        flagged = scores.astype(kind) <= cut if lower else scores.astype(kind) >= cut
        policy = cl.Policy(threshold, score_type=kind, lower_is_positive=lower)
        assert everywhere(policy, pl.DataFrame({"score": scores})) == np.where(flagged, FLAG, PASS).tolist()


def test_integers_compare_exactly(everywhere):
    big = 2**62 + 1
    assert everywhere(cl.Policy(big), pl.DataFrame({"score": [big - 1, big, big + 1]})) == [PASS, FLAG, FLAG]
    assert everywhere(cl.Policy(2.0**62), pl.DataFrame({"score": [big - 2, big - 1]})) == [PASS, FLAG]
    small = pl.DataFrame({"score": pl.Series([0, 2, 3, 255], dtype=pl.UInt8)})
    assert everywhere(cl.Policy(256, review_from=2.5), small) == [PASS, PASS, REVIEW, REVIEW]
    assert everywhere(cl.Policy(-1, review_from=2.5, lower_is_positive=True), small) == [REVIEW, REVIEW, PASS, PASS]
    by_group = pl.DataFrame({"score": [big - 1, big, 1, 0], "g": ["a", "a", "b", "b"]})
    assert everywhere(cl.Policy({"a": big, "b": 0.5}), by_group, by="g") == [PASS, FLAG, FLAG, PASS]


def test_odd_names_stay_text(everywhere):
    score, by = 'the "score"', "^grp'; --$"
    policy = cl.Policy({name: place for place, name in enumerate(ODD_NAMES)})
    frame = pl.DataFrame({"s": [*range(12), *range(-1, 11), 99], "g": [*ODD_NAMES, *ODD_NAMES, "Br"]})
    frame.columns = [score, "g"]
    expected = [FLAG] * 12 + [PASS] * 12 + [None]
    assert everywhere(policy, frame, score, "g") == expected
    assert frame.rename({"g": by}).select(policy.expr(score, by))["action"].to_list() == expected


def test_groups_match_as_in_slices(everywhere):
    names = [" São Paulo", "Sa\u0303o Paulo", "São\xa0Paulo\t", "\ufeffSão  Paulo", None, " ", "são paulo"]
    frame = pl.DataFrame({"score": 0.5, "g": names})
    assert cl.slices([1] * 7, frame["score"], by=names).keys() == ["São Paulo", "são paulo", None]
    policy = cl.Policy({"São Paulo": 0.4, None: 0.6}, review_from={None: 0.5}, default=0.9)
    assert everywhere(policy, frame, by="g") == [FLAG] * 4 + [REVIEW] * 2 + [PASS]
    assert everywhere(cl.Policy({"São Paulo": 0.4}), frame, by="g") == [FLAG] * 4 + [None] * 3


@pytest.mark.parametrize(
    ("groups", "column"),
    [
        ([1, 20], [1, 20, None]),
        ([1, 20], [1.0, 20.0, math.nan]),
        ([1, 20], ["1.0", "20", "NA"]),
        (["1", "20"], [1, 20, None]),
        ([0.5, 2], [0.5, 2.0, None]),
        ([True, False], [True, False, None]),
        ([True, False], ["TRUE", "false", ""]),
        (["2024-01-31", datetime.date(2024, 2, 1)], [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), None]),
    ],
)
def test_a_group_may_come_in_another_type(everywhere, groups, column):
    policy = cl.Policy({groups[0]: 0.4, groups[1]: 0.9, None: 0.9}, review_from={groups[1]: 0.5})
    assert everywhere(policy, pl.DataFrame({"score": 0.5, "g": column}), by="g") == [FLAG, REVIEW, PASS]


def test_short_floats_name_groups_by_their_digits(everywhere):
    frame = pl.DataFrame({"score": 0.5, "g": pl.Series([0.1, 0.2], dtype=pl.Float32)})
    assert everywhere(cl.Policy({0.1: 0.4, 0.2: 0.6}), frame, by="g", sqlite=False) == [FLAG, PASS]
    short = np.float32([0.1, 0.2])
    policy = cl.Policy(dict(zip(short, [0.4, 0.6], strict=True)))
    for column in (short, list(short), [0.1, 0.2], pd.Series(short, dtype="float[pyarrow]")):
        assert policy.decide([0.5, 0.5], by=column).tolist() == [FLAG, PASS]


@pytest.mark.parametrize("container", [list, np.array, pl.Series, pd.Series, pd.Categorical])
def test_a_rare_group_in_a_long_column(container):
    groups = ["BR", "DE"] * 500 + ["BR", " DE", "XX", "BR"]
    actions = cl.Policy({"BR": 0.4, "DE": 0.7}, default=0.1).decide([0.5] * 1003 + [0.2], by=container(groups))
    assert actions.tolist() == [FLAG, PASS] * 502


def test_groups_of_several_columns(everywhere):
    policy = cl.Policy({("BR", 1): 0.4, ("BR", 2): 0.6, ("DE", 2): 0.1})
    frame = pl.DataFrame({"score": 0.5, "a": ["BR", "BR", "DE", "DE", "FR", "DE"], "b": [1, 2, 2, 1, 1, 3]})
    assert everywhere(policy, frame, by=["a", "b"]) == [FLAG, PASS, FLAG, None, None, None]
    assert policy.decide([0.5, 0.5], by=[["BR", "BR"], [1, 2]]).tolist() == [FLAG, PASS]


def test_many_classes_review_the_least_sure_rows(everywhere):
    frame = pl.DataFrame({"p_a": [0.7, 0.3, 0.1, None], "p_b": [0.2, 0.4, 0.1, 0.9], "p_c": [0.1, 0.3, 0.8, 0.1]})
    assert everywhere(cl.Policy.for_classes(0.7, ["a", "b", "c"]), frame, frame.columns) == [PASS, REVIEW, PASS, None]
    logits, policy = frame[:3].select(pl.all().log() + 800), cl.Policy.for_classes(0.75, list("abc"), logits=True)
    assert policy.decide(logits).tolist() == [REVIEW, REVIEW, PASS]
    assert logits.select(policy.expr("p_*"))["action"].to_list() == [REVIEW, REVIEW, PASS]


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.booleans(), st.floats(-4, 4, width=32)), min_size=2, max_size=30),
    st.sampled_from([np.float32, np.float64, np.int16]),
    st.booleans(),
)
def test_a_chosen_policy_gives_the_chosen_matrix(rows, kind, lower):
    truth, scores = np.array([row[0] for row in rows]), np.array([row[1] for row in rows]).astype(kind)
    choice = cl.evaluate(truth, scores, lower_is_positive=lower).choose("maximize accuracy")
    policy = pickle.loads(pickle.dumps(choice.policy))
    for same in (scores, scores.astype(float), scores.tolist()):
        flagged = policy.decide(same) == FLAG
        assert ((flagged & truth).sum(), (flagged & ~truth).sum()) == (choice.confusion.tp, choice.confusion.fp)
    seen = policy.evidence
    assert seen.flag_rate == pytest.approx(flagged.mean())
    reached = sum((scores <= kind(edge) if lower else scores >= kind(edge)) * 1 for edge in seen.scores.edges)
    counted = np.bincount(reached + np.zeros(len(scores), int), minlength=len(seen.scores.shares))
    assert seen.scores.shares == pytest.approx(counted / len(scores))


def test_the_evidence_is_at_the_stated_prevalence():
    truth, scores = [1] * 10 + [0] * 10, [0.9] * 8 + [0.1] * 11 + [0.9]
    seen = cl.evaluate(truth, scores, prevalence=0.1).choose("maximize youden_j").policy.evidence
    assert (seen.rows, seen.flag_rate) == (20, pytest.approx(0.1 * 0.8 + 0.9 * 0.1))
    assert seen.effective_rows == pytest.approx(1 / (0.1**2 / 10 + 0.9**2 / 10), abs=1e-3)


def test_a_failed_goal_has_no_policy():
    assert cl.evaluate([1, 0], [0.1, 0.9]).choose("precision >= 0.9", guarantee=False).policy is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.Policy(math.nan), "must be a number"),
        (lambda: cl.Policy(0.4, review_from=0.9), "at most the threshold"),
        (lambda: cl.Policy(0.4, default=0.9), "a threshold for each group"),
        (lambda: cl.Policy({}), "1 to 20,000 groups"),
        (lambda: cl.Policy({1: 0.4, "1": 0.5}), "read alike"),
        (lambda: cl.Policy({"a": 0.4}, review_from={"b": 0.1}), "no threshold"),
        (lambda: cl.Policy(0.4).decide(math.nan), "needs a score"),
        (lambda: cl.Policy(0.4).decide(None), "needs a score"),
        (lambda: cl.Policy(0.4).decide([0.1, None]), "first in row 2"),
        (lambda: cl.Policy(0.4).decide(pd.Series([1, None], dtype="Int64")), "first in row 2"),
        (lambda: cl.Policy(0.4).decide(np.ma.array([1, 2], mask=[0, 1])), "first in row 2"),
        (lambda: cl.Policy(0.4).decide(["high"]), "must hold numbers"),
        (lambda: cl.Policy(0.4).decide(np.ones((3, 2))), "one column"),
        (lambda: cl.Policy(0.4).decide(0.5, by="BR"), "Leave out by="),
        (lambda: cl.Policy({"BR": 0.4}).decide(0.5), "needs by="),
        (lambda: cl.Policy({"BR": 0.4}).expr("score"), "needs by="),
        (lambda: cl.Policy({"BR": 0.4}).decide([0.5], by=["BRA"]), "no threshold for the group 'BRA'"),
        (lambda: cl.Policy({"BR": 0.4}).decide([0.5], by=["BR", "BR"]), "by= has 2 rows"),
        (lambda: cl.Policy({1: 0.4}).decide(pd.Series([1, 2]), by=pd.Series([1, 1], index=[1, 0])), "indexes differ"),
        (lambda: cl.Policy(0.4).sql("score", dialect="oracle"), "'standard' or 'spark'"),
        (lambda: cl.Policy.for_classes(0.4, [1, 2, 3]).decide([[0.5, 0.5]]), "each of 3 classes"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.InputError, match=message):
        call()


def test_serving_imports_only_numpy(tmp_path):
    ev = cl.evaluate([1, 0], [0.9, 0.1], costs=cl.Costs(fp=1, fn=2))
    ev.choose("minimize expected_cost where recall >= 0.5").policy.save(tmp_path / "one.json")
    cl.Policy({"BR": 0.4}).save(tmp_path / "groups.json")
    script = """
import sys
before = set(sys.modules)
import cutline
cutline.Policy.load(sys.argv[1] + "/one.json").decide([0.5])
cutline.Policy.load(sys.argv[1] + "/groups.json").decide([0.5], by=["BR"])
print(*sorted({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["cutline", "numpy"]


def test_a_misspelt_score_flags_nothing_in_sqlite():
    query = f"SELECT {cl.Policy(0.5).sql('scor')} FROM (SELECT 0.1 AS score)"
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [(None,)]
