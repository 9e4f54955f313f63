import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import cutline as cl

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.random(5000)
TRUTH = RANDOM.random(5000) < SCORES**2


def test_tenths_against_a_plain_sort():
    table, order = cl.evaluate(TRUTH, SCORES).gains(10), np.argsort(-SCORES).reshape(10, -1)
    positives = TRUTH[order].sum(axis=1)
    assert table["rows"].to_list() == [500] * 10 and table["positives"].to_list() == positives.tolist()
    assert table["stated"].to_numpy() == approx(SCORES[order].mean(axis=1))
    assert table["lift"].to_numpy() == approx(positives / 500 / TRUTH.mean())
    assert table["cumulative_recall"].to_numpy() == approx(positives.cumsum() / TRUTH.sum())
    assert table.select("score_to", "score_from").to_numpy() == approx(SCORES[order[:, [0, -1]]])
    exact = stats.binomtest(int(positives[3]), 500).proportion_ci()
    assert table.select("observed_low", "observed_high").row(3) == approx(tuple(exact))


@given(
    st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), min_size=1, max_size=40), st.integers(1, 12), st.booleans()
)
def test_ties_stay_together(rows, parts, lower):
    table = cl.evaluate(*zip(*rows, strict=True), lower_is_positive=lower).gains(parts)
    assert (
        len(table) <= parts and table["rows"].sum() == len(rows) and table["score_to"].is_sorted(descending=not lower)
    )
    for low, high, count, positives in table.select("score_from", "score_to", "rows", "positives").rows():
        inside = [truth for truth, score in rows if low <= score <= high]
        assert (count, positives) == (len(inside), sum(inside))


def test_a_prevalence_is_a_weight_for_each_class():
    weights = np.where(TRUTH, 0.02 / TRUTH.mean(), 0.98 / (1 - TRUTH.mean()))
    stated, weighted = (
        cl.evaluate(TRUTH, SCORES, **own).gains(5) for own in ({"prevalence": 0.02}, {"sample_weight": weights})
    )
    values = pl.exclude("observed_low", "observed_high")
    assert stated.select(values).to_numpy() == approx(weighted.select(values).to_numpy())
    assert stated["share"].to_numpy() == approx(0.2, abs=1e-3) and stated["observed"].mean() == approx(0.02, rel=0.01)


def test_copies_in_one_cluster_prove_no_more():
    once = cl.evaluate(TRUTH, SCORES).gains(4)
    copied = cl.evaluate(np.tile(TRUTH, 4), np.tile(SCORES, 4), cluster=np.tile(np.arange(5000), 4)).gains(4)
    assert copied["observed_low"].to_numpy() == approx(once["observed_low"].to_numpy(), abs=2e-3)


def test_streamed_rows(tmp_path):
    pl.DataFrame({"y": TRUTH, "s": SCORES}).write_parquet(file := tmp_path / "rows.parquet")
    streamed = cl.evaluate("y", "s", data=cl.Files(file, "stream")).gains()
    assert streamed.to_numpy() == approx(cl.evaluate(TRUTH, SCORES).gains().to_numpy())
    with pytest.raises(cl.InputError, match="whole number from 1 to 1,000"):
        cl.evaluate(TRUTH, SCORES).gains(2.5)
