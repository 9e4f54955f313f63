import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline.engines import sizes
from cutline.inputs.sources import Files


def test_more_cases_than_can_be_counted_are_refused(monkeypatch):
    frame = pl.DataFrame({"y": np.arange(20_001) % 2, "s": np.arange(20_001), "n": 10**15})
    with pytest.raises(cl.InputError, match="1e15 in all"):
        cl.slices("y", "s", by="y", frequency="n", data=frame)
    with pytest.raises(cl.InputError, match="1e15 in all"):
        cl.Multiclass([[10**15, 1], [0, 0]])
    assert cl.confusion([0, 1], [0, 1], frequency=[10**15 - 1, 1]).tn == 10**15 - 1
    monkeypatch.setattr(sizes, "CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(sizes, "BATCH_CELLS", 9000)
    with pytest.raises(cl.InputError, match="1e15 in all"):
        cl.evaluate("y", "s", frequency="n", data=frame.with_columns(n=10**11).lazy())


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ({"y_score": ["1", "2", "x"]}, ("y_score", 2, "x")),
        ({"y_score": pl.Series(["1", "1", "x"]).to_pandas().astype("category")}, ("y_score", 2, "x")),
        ({"y_score": [1, None, 3]}, ("y_score", 1, None)),
        ({"y_score": [1, 2, 3], "sample_weight": [1, 1, -2]}, ("sample_weight", 2, -2)),
    ],
)
def test_errors_carry_their_fields(options, fields):
    with pytest.raises(cl.InputError) as raised:
        cl.evaluate([0, 1, 1], **options)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.column, error.row, error.value) == fields
    assert str(error) == str(raised.value)


@pytest.mark.parametrize("given", [([],), (3,), ("a.csv", "fast"), ("a.csv", "stream", "local")])
def test_files_are_validated(given):
    with pytest.raises(cl.InputError):
        Files(*given)


def test_short_floats_beside_long_ones_keep_their_digits(tmp_path, monkeypatch):
    monkeypatch.setattr("cutline.files.table.BATCH_ROWS", 1)
    for name, kind in (("a", pl.Float32), ("b", pl.Float64)):
        pl.DataFrame({"y": [1, 0], "s": pl.Series([0.7, 0.1], dtype=kind)}).write_parquet(tmp_path / f"{name}.parquet")
    assert cl.evaluate("y", "s", data=Files(tmp_path, "stream")).at(0.7).tp == 2


FORKING = """
import multiprocessing, sys, numpy as np, cutline as cl
n = np.arange(60_000)
y, s = n % 2, np.random.default_rng(0).random(len(n))
calls = {
    "arrays": lambda: cl.evaluate(y, s).roc_auc,
    "lists": lambda: cl.confusion(y.tolist(), (s > 0.5).tolist()).recall,
    "text": lambda: cl.multiclass(np.array(list("abc"))[n % 3], np.array(list("abc"), object)[n % 5 % 3]).accuracy,
    "slices": lambda: cl.slices(y, s, by=n % 3 * 10.0**6)[0].roc_auc,
    "cluster": lambda: cl.evaluate(y, s, cluster=n // 7).interval("roc_auc").low,
    "named clusters": lambda: cl.evaluate(y, s, cluster=(n // 7).astype(str)).interval("roc_auc").low,
    "text of one": lambda: str(cl.evaluate(y, s).choose("maximize f1")),
    "table": lambda: cl.slices(y, s, by=n % 3).table().rows(),
    "chart": lambda: cl.evaluate(y, s).plot.table("roc").rows(),
    "file": lambda: cl.evaluate("y", "s", data=sys.argv[1]).roc_auc,
}
def run(name):
    try:
        return calls[name]()
    except cl.InputError as error:
        return "spawn" if "spawn" in str(error) else str(error)
def forked():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return {name: pool.apply_async(run, [name]).get(60) for name in calls}
run("arrays")
early = forked()
here = {name: run(name) for name in calls}
assert early == here, early
print({name: found for name, found in forked().items() if found != here[name]})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_answers_or_says_to_use_spawn(tmp_path):
    (tmp_path / "rows.csv").write_text("y,s\n0,0.1\n1,0.7\n")
    done = subprocess.run([sys.executable, "-c", FORKING, tmp_path / "rows.csv"], capture_output=True, text=True)
    assert done.stdout.strip() == "{'table': 'spawn', 'chart': 'spawn', 'file': 'spawn'}", done.stderr
