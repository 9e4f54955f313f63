import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.engines import sizes

ROWS = pl.DataFrame(
    {
        "id": ["007", "008", "=1+1", "010", "011", "012"],
        "y": [1, 0, 1, 0, 1, 0],
        "s": [0.3, 0.95, 0.1, 0.5, 0.9, 0.2],
        "amount": [500, 7, 2, 9, 40, 1],
    }
)
READ = ("--truth", "y", "--score", "s")


@pytest.fixture
def file(tmp_path):
    ROWS.write_csv(tmp_path / "rows.csv")
    return tmp_path / "rows.csv"


@given(
    st.lists(st.tuples(st.booleans(), st.integers(-9, 9)), min_size=1, max_size=30),
    st.integers(-5, 5),
    st.integers(1, 8),
    st.booleans(),
)
def test_against_a_plain_sort(rows, threshold, top, lower):
    truth, scores = [y for y, _ in rows], [10 * s for _, s in rows]
    cut = 10 * threshold + 1
    wrong = [row for row, y in enumerate(truth) if y != (scores[row] <= cut if lower else scores[row] >= cut)]
    if not any(scores):
        return
    found = cl.errors(truth, scores, threshold=cut, top=top, lower_is_positive=lower)
    assert found["row"].to_list() == sorted(wrong, key=lambda row: -abs(scores[row] - cut))[:top]
    assert found["mistake"].to_list() == ["miss" if truth[row] else "false alarm" for row in found["row"]]


def test_probabilities_go_by_their_distance_from_the_truth():
    assert cl.errors("y", "s", data=ROWS)["row"].to_list() == [1, 2, 0, 3]
    assert cl.errors("y", "s", data=ROWS, threshold=0.92)["row"].to_list() == [1, 2, 0, 4]


def test_the_dearest_come_first():
    by_row = cl.errors("y", "s", data=ROWS, costs=cl.Costs(fp=5, fn="amount"))
    assert by_row.select("row", "mistake_cost").rows() == [(0, 500), (1, 5), (3, 5), (2, 2)]
    assert cl.errors("y", "s", data=ROWS, costs=cl.Costs(fp=1, fn=3))["row"].to_list() == [2, 0, 1, 3]


def test_a_reviewed_row_is_no_mistake():
    assert cl.errors("y", "s", data=ROWS, threshold=cl.Policy(0.8, review_from=0.25))["row"].to_list() == [1, 2]


def test_every_source_gives_the_same_rows(file, monkeypatch):
    expected = cl.errors("y", "s", data=ROWS)
    monkeypatch.setattr(sizes, "batch_rows", lambda request: 2)
    for data in (
        ROWS.lazy(),
        ROWS.to_arrow(),
        pd.DataFrame(ROWS.to_dict(as_series=False)),
        file,
        cl.Files(file, "stream"),
    ):
        assert cl.errors("y", "s", data=data).rows() == expected.rows()


def test_positions_count_the_dropped_rows():
    found = cl.errors([1, None, 1, 0], [np.nan, 0.1, 0.2, 0.3], drop_missing=True)
    assert found.rows() == [(2, "miss", 1, 0.2)]


def test_no_mistakes(file):
    assert cl.errors([1, 0], [0.9, 0.1]).is_empty()
    ROWS.tail(2).write_csv(file)
    assert repr(cl.Errors("y", "s", data=file)).startswith("No mistakes in 2 rows.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sample_weight": "amount"}, "sample_weight= does not go with errors"),
        ({"cluster": "id"}, "cluster= does not go"),
        ({"prevalence": 0.1}, "prevalence= does not go"),
        ({"top": 0}, "whole number from 1"),
        ({"data": ROWS.with_columns(Row=1)}, "already has it"),
        ({"data": ROWS.with_columns(s=pl.col("s") * 9)}, "needs threshold="),
    ],
)
def test_refusals(options, words):
    with pytest.raises(cl.InputError, match=words):
        cl.errors("y", "s", **{"data": ROWS} | options)


def test_the_command(cutline, file, tmp_path):
    run = cutline("errors", file, *READ, "--top", 2, "--output", tmp_path / "worst.csv")
    assert run.prose.startswith("The worst 2 of 4 mistakes (2 misses and 2 false alarms) in 6 rows.")
    assert (tmp_path / "worst.csv").read_text().splitlines() == [
        "row,mistake,id,y,s,amount",
        "1,false alarm,008,0,0.95,7",
        "2,miss,'=1+1,1,0.1,2",
    ]
    assert [row["id"] for row in cutline("errors", file, *READ, "--json").json["errors"]] == [
        "008",
        "=1+1",
        "007",
        "010",
    ]
    assert cutline("errors", file, *READ, "--output", file).code == 2
    assert pl.read_csv(file).shape == ROWS.shape
    assert "008" in cl.Errors("y", "s", data=file).report(tmp_path / "worst.html").read_text()
