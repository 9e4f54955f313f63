"""Names of groups and clusters, in whatever type and spelling they come."""

import json
import uuid
from datetime import time
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.engines.dataset import read
from cutline.inputs.request import Request

WHICH = np.arange(24) // 6
TRUTH, SCORES = np.arange(24) % 2, np.random.default_rng(0).random(24)
IDS = [uuid.UUID(int=number * 2**120 + 255) for number in WHICH.tolist()]
TYPES = {
    "seconds": WHICH.astype("datetime64[s]"),
    "months": WHICH.astype("datetime64[M]"),
    "hours apart": WHICH.astype("timedelta64[h]"),
    "pandas seconds": pd.Series(WHICH.astype("datetime64[s]")),
    "an offset": pd.Series(WHICH.astype("datetime64[s]")).dt.tz_localize("+05:30"),
    "an offset in Arrow": pa.array(WHICH, pa.timestamp("s", "+05:30")),
    "periods": pd.Series(WHICH.astype("datetime64[M]").astype("datetime64[s]")).dt.to_period("M"),
    "periods in Arrow": pa.array(pd.Series(WHICH.astype("datetime64[M]").astype("datetime64[s]")).dt.to_period("M")),
    "intervals": pd.Series(pd.IntervalIndex.from_arrays(WHICH * 5 - 10, WHICH * 5 - 5)),
    "cut": pd.cut(pd.Series(WHICH * 5 - 9), [-10, -5, 0, 5, 10]),
    "intervals in Arrow": pa.array(pd.Series(pd.IntervalIndex.from_arrays(WHICH * 5, WHICH * 5 + 5))),
    "UUID": IDS,
    "UUID in Arrow": pa.array([own.bytes for own in IDS], pa.uuid()),
    "bytes": [own.bytes for own in IDS],
    "NumPy bytes": np.array([bytes([200 + number]) for number in WHICH]),
    "binary": pl.Series([own.bytes for own in IDS]),
    "times": [time(number) for number in WHICH],
    "decimals": pl.Series([Decimal(int(number)) / 2 for number in WHICH]),
}


@pytest.mark.parametrize("kind", TYPES)
def test_any_type_names_groups_and_clusters(kind, tmp_path):
    sliced = cl.slices(TRUTH, SCORES, by=TYPES[kind])
    expected = [cl.evaluate(TRUTH[own == WHICH], SCORES[own == WHICH]).roc_auc for own in range(4)]
    assert [own.roc_auc for _, own in sliced.items()] == expected
    assert len(sliced.table()) == 4
    json.dumps(sliced.to_dict())
    found, known = (cl.evaluate(TRUTH, SCORES, cluster=own).interval("roc_auc") for own in (TYPES[kind], WHICH))
    assert found == known


def test_a_relation_with_unusual_types():
    connection = duckdb.connect()
    query = """select range % 2 as y, range as s, to_timestamp(range // 6) as moment, to_days(range::int // 6) as span,
        ('00000000-0000-0000-0000-00000000000' || range // 6)::uuid as id, (range // 6)::text::blob as raw
        from range(24)"""
    for name in ("moment", "span", "id", "raw"):
        assert len(cl.slices("y", "s", by=name, cluster=name, data=connection.sql(query)).table()) == 4


@pytest.mark.parametrize(
    "odd", ["New\xa0York", "New\u202fYork", "New  York", "New York\u200b", "\ufeffNew Yo\xadrk", "New York\0"]
)
def test_names_that_look_alike_are_one(odd, tmp_path):
    names = ["New York", odd, "New York", "Oslo", "Oslo", "NewYork"]
    frame = pl.DataFrame({"y": [0, 1] * 3, "s": SCORES[:6], "g": names})
    frame.write_csv(tmp_path / "rows.csv")
    for data in (frame, frame.to_pandas().astype({"g": "category"}), tmp_path / "rows.csv"):
        dataset = read(Request(truth="y", models={"": "s"}, by={"g": "g"}, cluster="g", strata="g", data=data))
        assert list(dataset.groups()) == ["New York", "NewYork", "Oslo"]
        assert dataset.sample.rows.cluster.tolist() == dataset.sample.rows.stratum.tolist() == [0, 0, 0, 2, 2, 1]


def groups(by, **options):
    request = Request(truth=np.arange(len(by)) % 2, models={"": np.arange(len(by))}, by={"": by}, **options)
    return {name: own.sample.rows.scores[""] for name, own in read(request).groups().items()}


def test_whole_numbers_and_few_fractions_stay_groups():
    assert len(groups(np.arange(50.0))) == 50
    assert len(groups(np.arange(20) / 4)) == 20
    assert len(groups([*map(str, np.arange(30) / 4), "other"])) == 31
    with pytest.raises(cl.InputError, match="limit is 20,000"):
        groups(np.arange(30_000.0))


@pytest.mark.parametrize("size", [100, 30_000])
def test_measurements_as_text_or_short_floats(size):
    values = np.arange(size) / 10
    expected = {name: len(rows) for name, rows in groups([*values, None]).items()}
    text = [f"{value}".replace(".", ",") for value in values]
    for by, missing in ((np.float32([*values, np.nan]), None), ([*text, "?"], "?"), ([*values, -999.0], -999)):
        assert {name: len(rows) for name, rows in groups(by, missing=missing).items()} == expected


@given(st.sets(st.floats(allow_nan=False), min_size=25, max_size=60))
def test_each_range_holds_what_its_name_says(values):
    values = np.array([0.5, *values])
    found = groups(values)
    assert sum(map(len, found.values())) == len(values)
    for name, rows in found.items():
        words = name.replace(",", "").split()
        assert words[0] == "under" or (values[rows] >= float(words[0])).all()
        assert words[-1] == "over" or (values[rows] < float(words[-1])).all()


@pytest.mark.parametrize("other", ["9", "north"])
def test_an_id_is_one_with_or_without_a_decimal_point(other, tmp_path):
    for name, seven in (("a.csv", "7"), ("b.csv", "7.0")):
        (tmp_path / name).write_text(f"y,s,id\n0,0.2,{seven}\n1,0.8,{other}\n1,0.6,7.10\n0,0.4,7.1\n")
    dataset = read(Request(truth="y", models={"": "s"}, cluster="id", by={"id": "id"}, data=tmp_path))
    assert len(set(dataset.sample.rows.cluster)) == 4
    assert len(dataset.groups()) == 4
