"""The way that rows are stored changes no answer."""

import json
import subprocess
import sys
import uuid
from datetime import datetime

import polars as pl
import pytest

import cutline as cl

ROWS = pl.DataFrame({"y": [1, 0, 1, 0, 0, 1] * 20, "s": [0.7, 0.2, 0.4, 0.7, 0.1, 0.9] * 20, "n": list(range(40)) * 3})


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_float32_beside_float64(engine, tmp_path):
    ROWS.write_parquet(tmp_path / "a.parquet")
    ROWS.cast({"s": pl.Float32}).write_parquet(tmp_path / "b.parquet")
    arguments = ["evaluate", str(tmp_path), "--truth", "y", "--score", "s", "--threshold", "0.7", "--engine", engine]
    printed = subprocess.run([sys.executable, "-m", "cutline", *arguments, "--json"], capture_output=True, check=True)
    assert '"tp": 80,' in json.dumps(json.loads(printed.stdout))


def times(unit):
    return pl.Series([datetime(2024, 1, 1, 0, n) for n in ROWS["n"]], dtype=pl.Datetime(unit))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (ROWS["n"], ROWS["n"].cast(pl.Float64)),
        (times("ns"), times("us")),
        (
            pl.Series([uuid.UUID(int=n * 2**120).bytes for n in ROWS["n"]]),
            pl.Series([str(uuid.UUID(int=n * 2**120)) for n in ROWS["n"]]),
        ),
    ],
    ids=["numbers", "times", "uuids"],
)
def test_groups_and_clusters_span_files(one, other, tmp_path):
    ROWS.with_columns(n=one).write_parquet(tmp_path / "a.parquet")
    ROWS.with_columns(n=other).write_parquet(tmp_path / "b.parquet")
    found, expected = (cl.evaluate("y", "s", data=data, cluster="n") for data in (tmp_path, pl.concat([ROWS, ROWS])))
    assert found.interval("roc_auc").low == pytest.approx(expected.interval("roc_auc").low)
    assert len(cl.slices("y", "s", by="n", data=tmp_path)) == 40
