"""When rows are streamed, how much is held, and that no temporary file is left."""

import errno
import gc
import json
import pickle
import signal
import subprocess
import sys
from collections import Counter

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.basics.progress import current_step
from cutline.engines import batch_stats, disk, sizes
from cutline.engines.disk import DiskStore
from cutline.inputs.sources import Files
from tests.engines.synthetic import assert_same, table

ROWS = table()
SPAM = {"pos_label": "spam"}
COLUMNS = ("--truth", "label", "--positive", "spam", "--score", "score")
RANGE_ROWS = 2048


def in_memory(evaluation):
    return evaluation.analysis.scored.ranking.fits_in_memory


@pytest.fixture
def path(tmp_path):
    ROWS.write_parquet(tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


@pytest.mark.parametrize("source", [str, pl.scan_parquet, lambda path: duckdb.read_parquet(str(path))])
def test_only_large_sources_are_streamed(source, path, monkeypatch):
    for cells, expected in ((2 * len(ROWS), True), (2 * len(ROWS) - 2, False)):
        monkeypatch.setattr(sizes, "CELLS_IN_MEMORY", cells)
        assert in_memory(cl.evaluate("label", "score", data=source(path), **SPAM)) is expected


def test_a_small_lazy_frame_takes_clusters_and_arrays():
    options = {"cluster": "region", "sample_weight": ROWS["weight"], **SPAM}
    found, expected = (cl.evaluate("label", "score", data=data, **options) for data in (ROWS.lazy(), ROWS))
    assert found.interval("roc_auc") == expected.interval("roc_auc")


def test_the_command_takes_an_engine(cutline, path, spill):
    streamed, held = (cutline("evaluate", path, *COLUMNS, "--json", "--engine", name) for name in ("stream", "memory"))
    assert_same(streamed.json, held.json)
    assert cutline("evaluate", path, *COLUMNS, "--cluster", "region", "--engine", "memory").code == 0
    refused = cutline("evaluate", path, *COLUMNS, "--cluster", "region")
    assert refused.code == 2
    assert "--cluster is not available" in refused.err
    assert "--engine memory" in refused.err
    assert "--engine spark" in cutline("evaluate", path, *COLUMNS, "--master", "local").err


def scores_that_crowd(kind, rows):
    random = np.random.default_rng(2)
    return {
        "ascending": np.arange(rows) / rows,
        "neighbouring floats": 1 + np.arange(rows) * 2.0**-52,
        "the largest integers": np.uint64(2**64 - 1) - np.arange(rows, dtype=np.uint64),
        "float32 near 0": (random.random(rows) ** 30).astype(np.float32),
        "one score in half the rows": np.where(random.random(rows) < 0.5, 0.25, random.random(rows)),
        "each score once in every batch": np.arange(rows) % 500,
        "one score": np.zeros(rows),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        "ascending",
        "neighbouring floats",
        "the largest integers",
        "float32 near 0",
        "one score in half the rows",
        "each score once in every batch",
        "one score",
    ],
)
def test_ranges_stay_bounded(kind, spill, monkeypatch):
    monkeypatch.setattr(sizes, "RANGE_CELLS", 2 * RANGE_ROWS)
    frame = pl.DataFrame({"y": np.random.default_rng(3).random(40_000) < 0.5, "s": scores_that_crowd(kind, 40_000)})
    found = cl.evaluate("y", "s", data=frame.lazy())
    entries = found.analysis.scored.ranking.map(lambda part: sum(len(side.scores) for side in part.sides))
    assert max(entries) <= 3 * RANGE_ROWS
    assert found.roc_auc == pytest.approx(roc_auc_score(frame["y"], frame["s"].rank("dense")), abs=1e-14)


def test_a_crowded_range_is_split_again(spill, monkeypatch):
    marks, draws = batch_stats._marks, set()

    def unlucky_at_first(rows, model, spacing, draw):
        draws.add(draw)
        return marks(rows, model, spacing, draw).filter((pl.col("score") < 0.1) | (draw > 0))

    monkeypatch.setattr(batch_stats, "_marks", unlucky_at_first)
    found = cl.evaluate("label", "score", data=ROWS.lazy(), **SPAM)
    assert draws == {0, 1}
    assert found.roc_auc == cl.evaluate("label", "score", data=ROWS, **SPAM).roc_auc


@pytest.mark.parametrize(
    ("first", "last"),
    [([3, 1, 2], [2.5, 0.5, 3.0]), ([3, 1, 2], [2**63 + 1, 2**63, 2]), ([-3, 1, 2], [2**63, 2**64 - 1, 2])],
)
def test_the_type_of_the_scores_may_change_on_the_way(first, last, tmp_path, spill, monkeypatch):
    monkeypatch.setattr("cutline.files.table.BATCH_ROWS", 1)
    for name, scores in (("a", first * 400), ("b", [""] * 1200), ("c", last * 400)):
        lines = (f"{row % 2},{score}\n" for row, score in enumerate(scores))
        (tmp_path / f"{name}.csv").write_text("y,s\n" + "".join(lines))
    found, expected = (
        cl.evaluate("y", "s", data=Files([str(tmp_path / "*.csv")], engine), drop_missing=True).curve()
        for engine in ("stream", "memory")
    )
    assert found.schema == expected.schema
    assert found.equals(expected)


def test_small_files_of_different_types_share_a_batch(tmp_path, spill, monkeypatch):
    monkeypatch.setattr("cutline.files.table.BATCH_ROWS", 1)
    (tmp_path / "a.csv").write_text("y,s\n0,1\n1,3\n")
    (tmp_path / "b.csv").write_text("y,s\n0,2.5\n1,1.5\n")
    assert cl.evaluate("y", "s", data=tmp_path / "*.csv").roc_auc == 0.75


def test_a_thousand_groups_take_no_more_passes_than_two(spill, monkeypatch):
    monkeypatch.setattr(sizes, "RANGE_CELLS", 2 * RANGE_ROWS)
    reads, each = Counter(), DiskStore.each
    monkeypatch.setattr(DiskStore, "each", lambda store, key: reads.update([groups]) or each(store, key))
    for groups in (2, 1000):
        frame = ROWS.with_columns(group=pl.int_range(len(ROWS)) % groups)
        found, expected = (cl.slices("label", "score", by="group", data=data, **SPAM) for data in (frame.lazy(), frame))
        np.testing.assert_array_equal(*([model.roc_auc for _, model in own.items()] for own in (found, expected)))
    assert reads[1000] <= reads[2]


def test_the_source_is_read_once(path, spill):
    compared = cl.compare("label", ["score", "other"], data=path, **SPAM)
    path.unlink()
    assert compared.difference("roc_auc", "score", "other").p_value < 0.001


def test_progress_is_announced(spill, monkeypatch):
    steps, append = [], DiskStore.append
    monkeypatch.setattr(DiskStore, "append", lambda *given: steps.append(current_step()) or append(*given))
    cl.evaluate("label", "score", data=ROWS.lazy(), **SPAM)
    assert {step.partition(":")[0] for step in steps} == {"Reading", "Splitting by score", "Sorting"}


def test_files_last_as_long_as_the_result(spill):
    found = cl.evaluate("label", "score", data=ROWS.lazy(), **SPAM)
    assert len(list(spill.iterdir())) == 1
    with pytest.raises(TypeError, match="to_dict"):
        pickle.dumps(found)
    del found
    gc.collect()
    assert not list(spill.iterdir())


@pytest.mark.parametrize("writes", [0, 5, 30, 140])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_full_disk_or_an_interrupt_leaves_nothing(fault, writes, spill, monkeypatch):
    left, dump = iter(range(writes)), pickle.dump

    def failing(*given):
        if next(left, None) is None:
            raise fault
        dump(*given)

    monkeypatch.setattr(disk.pickle, "dump", failing)
    with pytest.raises((cl.InputError, KeyboardInterrupt)) as raised:
        cl.evaluate("label", "score", data=ROWS.lazy(), **SPAM)
    assert raised.value is fault or raised.match("no space left on device. Make room, .* TMPDIR")
    assert not list(spill.iterdir())


STREAMING = """
import json, sys, duckdb, cutline as cl
from cutline.engines import sizes
sizes.CELLS_IN_MEMORY = 0
found = cl.evaluate("y", "s", data=duckdb.sql("select range % 2 as y, range as s from range(100000)"))
print(json.dumps([found.roc_auc, sorted({"pandas", "pyarrow", "pyspark"} & set(sys.modules))]), flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("interrupted", [False, True])
def test_an_exit_leaves_nothing(interrupted, spill, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(spill))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){STREAMING}"
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert json.loads(process.stdout.readline()) == [pytest.approx(0.50001), []]
        assert list(spill.iterdir())
        if interrupted:
            process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert bool(process.returncode) == interrupted
    assert not list(spill.iterdir())
