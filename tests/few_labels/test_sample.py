"""Choosing the rows to label."""

import io
import shlex
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import special, stats

import cutline as cl

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random(50_000) < 0.01
LATENT = RANDOM.standard_normal(50_000) + 2.6 * TRUTH
SCORES = special.expit(2.6 * (LATENT - 1.3) - 4.6)
POOL = pl.DataFrame({"id": [f"{row:06}" for row in range(5000)], "score": SCORES[:5000], "note": "naïve"})


def labelled(todo):
    return cl.evaluate(TRUTH[todo["row"]], todo["score"], sample_weight=todo["sampling_weight"], strata=todo["stratum"])


@settings(max_examples=30)
@given(
    st.integers(20, 400),
    st.integers(1, 2000),
    st.sampled_from([lambda x: x, np.round, np.zeros_like, lambda x: 1e6 * x, special.expit, np.float32]),
    st.sampled_from([{}, {"threshold": 0.5}, {"threshold": 1e30}, {"goal": "maximize recall where precision >= 0.5"}]),
    st.booleans(),
)
def test_the_drawn_rows_stand_for_all(size, rows, scale, aim, lower):
    scores = scale(LATENT[:rows])
    todo = cl.sample(scores, size, lower_is_positive=lower, **aim)
    assert len(todo) == todo["row"].n_unique() == min(size, rows)
    assert todo["score"].to_list() == scores[todo["row"]].tolist()
    assert todo["sampling_weight"].sum() == approx(rows)
    assert todo["sampling_weight"].min() >= 1
    if "threshold" in aim and not lower:
        flagged = todo.filter(pl.col("score") >= aim["threshold"])
        assert flagged["sampling_weight"].sum() == approx((scores >= aim["threshold"]).sum())


def test_each_row_is_drawn_as_often_as_its_weight_says():
    stood_for = np.zeros(200)
    for seed in range(100):
        todo = cl.sample(SCORES[:200], 60, threshold=0.01, random_state=seed)
        stood_for[todo["row"]] += todo["sampling_weight"].to_numpy() / 100
    assert stood_for.reshape(4, 50).mean(axis=1) == approx(np.ones(4), abs=0.08)
    assert stood_for.min() > 0.2


def test_it_is_seeded_and_shuffled():
    todo = cl.sample(SCORES, 500)
    assert_frame_equal(todo, cl.sample(SCORES, 500))
    assert set(todo["row"]) != set(cl.sample(SCORES, 500, random_state=1)["row"])
    for column in ("row", "score"):
        assert abs(stats.spearmanr(np.arange(500), todo[column]).statistic) < 0.15


def test_it_beats_a_uniform_sample_about_as_forecast():
    draw = cl.Draw(SCORES, 1500, threshold=0.3)
    found, uniform = labelled(draw.rows).at(0.3), cl.evaluate(TRUTH[:1500], SCORES[:1500]).at(0.3)
    true = cl.evaluate(TRUTH, SCORES).at(0.3)
    forecast = dict(draw.table().select("metric", "width").rows())
    for name, most in (("sensitivity", 0.8), ("precision", 0.35)):
        own, other = found.interval(name), uniform.interval(name)
        assert own.low < true[name] < own.high
        assert own.high - own.low < most * (other.high - other.low)
        assert own.high - own.low == approx(forecast[name], rel=0.4)


@pytest.mark.parametrize(
    "container",
    [
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        pl.DataFrame.lazy,
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: duckdb.connect().from_arrow(frame.to_arrow()),
        lambda frame: frame.to_pandas().set_axis(pd.RangeIndex(5000)[::-1]),
    ],
)
def test_any_container_gives_the_same_rows(container):
    assert_frame_equal(cl.sample("score", 100, data=container(POOL)), cl.sample("score", 100, data=POOL))


@pytest.mark.parametrize(("name", "write"), [("a.csv", "csv"), ("a.jsonl", "ndjson"), ("a.parquet", "parquet")])
def test_any_file_gives_the_same_rows(tmp_path, name, write):
    getattr(POOL, f"write_{write}")(tmp_path / name)
    assert_frame_equal(cl.sample("score", 100, data=tmp_path / name), cl.sample("score", 100, data=POOL))


def test_missing_scores_keep_their_places():
    scores = np.where(np.arange(1000) % 2, np.nan, SCORES[:1000])
    todo = cl.sample(scores, 100, drop_missing=True)
    assert (todo["row"] % 2 == 0).all()
    assert todo["sampling_weight"].sum() == approx(500)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5}, "from 20 to 10,000,000 rows"),
        ({"size": 50.5}, "whole number"),
        ({"threshold": 0.5, "goal": "maximize f1"}, "either a goal or a threshold"),
        ({"data": POOL.with_columns(stratum=1)}, "already has it"),
        ({"data": POOL.with_columns(score=None)}, "missing"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.sample("score", **{"size": 50, "data": POOL} | options)


def test_it_says_when_the_labels_are_too_few_for_the_goal():
    goal = "maximize precision where recall >= 0.7"
    few, many = (cl.Draw(SCORES, size, goal=goal) for size in (200, 6000))
    assert (few.to_dict()["likely_proof"], many.to_dict()["likely_proof"]) == (False, True)
    assert "unlikely to prove" in str(few)
    assert labelled(many.rows).choose(goal).status == "met"


def test_drawn_rows_are_refused_without_their_weights():
    todo = cl.sample(SCORES, 300)
    with pytest.raises(cl.InputError, match="sample_weight='sampling_weight' and strata='stratum'"):
        cl.evaluate("label", "score", data=todo.with_columns(label=TRUTH[todo["row"]]))


def test_plans_and_unproven_goals_point_to_it():
    assert "cl.sample" in str(cl.plan("recall >= 0.8", expected=0.85, prevalence=0.005))
    assert "cl.sample" in str(cl.evaluate(TRUTH[:3000], SCORES[:3000]).check("recall >= 0.85", threshold=0.02))


class TestTheSheet:
    @pytest.fixture
    def sheet(self, cutline, tmp_path):
        """The sheet filled in, and a way to evaluate it by the command that was printed."""
        POOL.write_csv(tmp_path / "pool.csv")
        path = tmp_path / "to do.csv"
        run = cutline(
            "sample", tmp_path / "pool.csv", "--score", "score", "--size", 300, "--threshold", 0.1, "--output", path
        )
        rows = pl.read_csv(path, schema_overrides={"id": pl.String})
        assert rows["label"].null_count() == 300

        def evaluate(rows, *more):
            rows.write_csv(path)
            return cutline(*shlex.split(run.out.splitlines()[-1])[1:], *more)

        return rows.with_columns(label=TRUTH[rows["row"]].astype(int)), evaluate

    def test_it_comes_back_and_is_evaluated(self, sheet):
        rows, evaluate = sheet
        assert rows["id"].to_list() == [f"{row:06}" for row in rows["row"]]
        assert evaluate(rows, "--json").json["metrics"]["sensitivity"]["value"] == approx(labelled(rows).at(0.1).recall)

    def test_it_is_replaced_only_while_it_is_empty(self, sheet, cutline, tmp_path):
        again = ["sample", tmp_path / "pool.csv", "--score", "score", "--size", 50, "--output", tmp_path / "to do.csv"]
        assert cutline(*again).code == 0
        rows, evaluate = sheet
        evaluate(rows)
        for more in ([], ["--truth", "verdict"]):
            assert "'label' is filled in" in cutline(*again, *more).err
        assert len(pl.read_csv(tmp_path / "to do.csv")) == 300

    def test_a_row_marked_unsure(self, sheet):
        rows, evaluate = sheet
        rows = rows.cast({"label": pl.String})
        rows[7, "label"] = "unsure"
        assert "--missing unsure and --partly-labelled" in evaluate(rows).err
        assert evaluate(rows, "--missing", "unsure", "--partly-labelled").code == 0

    def test_an_unfilled_row(self, sheet):
        rows, evaluate = sheet
        rows[7, "label"] = None
        run = evaluate(rows)
        assert run.code == 2
        assert "line 9" in run.err
        assert "299 rows labelled of 300" in evaluate(rows, "--partly-labelled").prose

    @pytest.mark.parametrize("option", ["--partly-labelled", "--drop-missing"])
    def test_a_stratum_left_empty(self, sheet, option):
        rows, evaluate = sheet
        rows = rows.with_columns(label=pl.when(pl.col("stratum") < pl.col("stratum").max()).then("label"))
        facts = evaluate(rows, option, "--json").json
        assert any("no label among" in own["message"] and "stratum" in own["message"] for own in facts["findings"])
        assert facts["metrics"]["sensitivity"]["low"] < 0.1

    def test_from_a_pipe_with_formulas_and_accents(self, cutline, tmp_path, monkeypatch):
        piped = POOL.with_columns(id="=" + pl.col("id")).write_csv().encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert cutline("sample", "-", "--score", "score", "--size", 50, "--output", tmp_path / "a.tsv").code == 0
        assert (tmp_path / "a.tsv").read_text("utf-8").startswith("\ufeffid\tscore\tnote\trow\tstratum\t")
        assert pl.read_csv(tmp_path / "a.tsv", separator="\t")["id"].str.starts_with("'=").all()

    def test_nested_columns_are_kept_and_the_input_too(self, cutline, tmp_path):
        POOL.with_columns(tags=pl.concat_list("id")).write_parquet(pool := tmp_path / "pool.parquet")
        words = ["sample", pool, "--score", "score", "--size", 50, "--output"]
        assert cutline(*words, tmp_path / "a.parquet").code == 0
        rows = pl.read_parquet(tmp_path / "a.parquet")
        assert rows["tags"].list.first().to_list() == rows["id"].to_list()
        assert "also an input" in cutline(*words, pool).err
