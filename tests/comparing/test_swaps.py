import numpy as np
import polars as pl
import pytest
from pytest import approx

import cutline as cl

RANDOM = np.random.default_rng(0)
ROWS = pl.DataFrame(
    {"y": RANDOM.choice(["bad", "good"], 400)} | {name: RANDOM.random(400) for name in ("old", "new", "amount", "w")}
)
READ = {"data": ROWS, "pos_label": "bad"}


def action(model, review_from, threshold):
    zones = pl.when(pl.col(model) >= threshold).then(pl.lit("flag")).when(pl.col(model) >= review_from)
    return zones.then(pl.lit("review")).otherwise(pl.lit("pass"))


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("review_from", [0.7, 0.2])
def test_against_a_group_by(engine, review_from, tmp_path):
    ROWS.write_parquet(file := tmp_path / "rows.parquet")
    stated = READ | {"data": cl.Files(file, engine), "value": "amount", "sample_weight": "w"}
    new = 0.7 if review_from == 0.7 else cl.Policy(0.7, review_from=review_from)
    table = cl.compare("y", ["old", "new"], **stated).swaps("old", "new", threshold={"old": 0.5, "new": new})
    sums = {"rows": pl.len(), "share": pl.col("w").sum() / ROWS["w"].sum(), "value": pl.col("w").dot("amount")}
    plain = ROWS.group_by("y", a=action("old", 0.5, 0.5), b=action("new", review_from, 0.7)).agg(**sums)
    expected = {row[:3]: approx(row[3:]) for row in plain.filter(pl.col("a") != pl.col("b")).rows()}
    assert {row[:3]: row[3:] for row in table.rows()} == expected


def test_shares_at_a_prevalence_add_up_to_the_change_in_accuracy():
    cmp = cl.compare("y", ["old", "new"], prevalence=0.03, **READ).choose("maximize youden_j")
    table = cmp.swaps("old", "new")
    right = (table["actual"] == "bad") == (table["to"] == "flag")
    assert (table["share"] * (2 * right.cast(int) - 1)).sum() == approx(cmp["new"].accuracy - cmp["old"].accuracy)


def test_predicted_labels():
    two = cl.compare([1, 1, 0], {"a": [1, 0, 0], "b": [1, 1, 0]}).swaps("a", "b")
    assert two["rows"].to_list() == [1, 0, 0, 0]
    many = cl.compare(list("xxyz"), {"a": list("yyyz"), "b": list("xxyx")}).swaps("a", "b")
    assert many.rows() == [("x", "y", "x", 2, 0.5), ("z", "z", "x", 1, 0.25)]


def test_refusals():
    cmp, matrix = cl.compare("y", ["old", "new"], **READ), cl.Confusion(tp=1, fp=2, fn=3, tn=4)
    for refused, words in [
        (lambda: cmp.swaps("old", "new"), "needs a threshold"),
        (lambda: cmp.swaps("old", "old", threshold=0.5), "two models"),
        (lambda: cl.compare({"a": matrix, "b": matrix}).swaps("a", "b"), "same rows"),
    ]:
        with pytest.raises(cl.InputError, match=words):
            refused()
