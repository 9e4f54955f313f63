"""What only Spark has: the command's engine, its cache, lost executors, and Spark Connect."""

import gc
import json
import os
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec

import polars as pl
import pytest

import cutline as cl
from cutline.engines import sizes
from cutline.engines import spark as spark_store
from tests.engines.conftest import SPARK_SETTINGS
from tests.engines.synthetic import assert_same, table

ROWS = table()
SPAM = {"pos_label": "spam"}
COLUMNS = ("--truth", "label", "--positive", "spam", "--score", "score")


def jobs(spark):
    return max(spark.sparkContext.statusTracker().getJobIdsForGroup(), default=-1) + 1


def test_the_command_reads_files_on_the_executors(cutline, spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sizes, "BATCH_CELLS", 1024)
    frame = ROWS.select("label", "said")
    frame.write_parquet("a.parquet")
    (tmp_path / "b.csv").write_text("Exported today\n" + frame.write_csv(separator=";").replace("ham", " HAM"))
    (tmp_path / "c.csv").write_text("label,said\n")
    columns = (*COLUMNS[:4], "--pred", "said", "--json")

    def run(*files):
        return [cutline("evaluate", *files, *columns, "--engine", engine) for engine in ("spark", "memory")]

    before = jobs(spark)
    found, expected = run("a.parquet", "b.csv", "c.csv")
    assert jobs(spark) > before
    assert_same(found.json, expected.json)
    url = (tmp_path / "a.parquet").as_uri()
    assert cutline("evaluate", url, *columns, "--engine", "spark").json["rows"] == len(ROWS)
    assert "only Parquet" in cutline("evaluate", (tmp_path / "b.csv").as_uri(), *columns, "--engine", "spark").err

    (tmp_path / "d.csv").write_text("label,said\nspam,spam\n,ham\n")
    (tmp_path / "e.csv").write_text("label,said\nspam,spam\nham\n")
    for files in (["c.csv"], ["a.parquet", "d.csv"], ["d.csv", "e.csv"]):
        found, expected = run(*files)
        assert found.code == 2
        assert found.err == expected.err


def test_many_groups_and_batches_take_few_jobs(spark, monkeypatch):
    monkeypatch.setattr(sizes, "BATCH_CELLS", 1200)
    monkeypatch.setattr(spark_store, "_ADDED_BY_ONE_TASK", 4)
    monkeypatch.setattr(spark_store, "_SMALL_NOTE_BYTES", 0)
    monkeypatch.setattr(spark_store, "_LARGE_NOTES_AT_ONCE", 6)
    frame = ROWS.select("label", "score", group=pl.int_range(len(ROWS)) % 200)
    before = jobs(spark)
    found, expected = (
        cl.slices("label", "score", by="group", data=data, **SPAM).table("roc_auc", "recall")
        for data in (spark.createDataFrame(frame.to_arrow()), frame)
    )
    assert jobs(spark) - before < 20
    assert_same(found.to_dicts(), expected.to_dicts())


def test_the_cache_is_freed_with_the_result(spark):
    def cached():
        gc.collect()
        for thread in threading.enumerate():
            if thread.name == "cutline-release":
                thread.join()
        return spark.sparkContext._jsc.getPersistentRDDs().size()

    before, frame = cached(), spark.createDataFrame(ROWS.select("label", "score").to_arrow())
    first, second = (cl.evaluate("label", "score", data=frame, **SPAM) for _ in range(2))
    assert cached() == before + 2
    del first
    assert cached() == before + 1
    assert second.roc_auc == cl.evaluate("label", "score", data=ROWS, **SPAM).roc_auc
    del second
    assert cached() == before


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.parametrize("change", ["append", "overwrite"])
def test_a_table_that_changes_gives_the_first_answer_or_an_error(spark, change, has_cache, tmp_path, monkeypatch):
    from pyspark.errors import PySparkNotImplementedError

    def refuse(_):
        raise PySparkNotImplementedError("PERSIST TABLE is not supported")

    rows, name = ROWS.select("label", "score")[:600], f"{change}_{has_cache}"
    frame = spark.createDataFrame(rows.to_arrow())
    frame.write.option("path", str(tmp_path / "table")).saveAsTable(name)
    if not has_cache:
        monkeypatch.setattr(type(frame), "persist", refuse)
    found, expected = (cl.evaluate("label", "score", data=data, **SPAM) for data in (spark.table(name), rows))
    assert found.roc_auc == expected.roc_auc
    frame.selectExpr("label", "1 - score").write.insertInto(name, overwrite=change == "overwrite")
    try:
        answer = found.average_precision
    except cl.InputError as error:
        answer = str(error)
    assert answer == pytest.approx(expected.average_precision) or "have changed" in str(answer)


def test_a_session_in_a_zone_that_is_an_offset(spark):
    spark.conf.set("spark.sql.session.timeZone", "GMT+8")
    try:
        days = "timestamp_seconds(id div 10 * 86400) as day", "unhex(hex(200 + id div 10)) as raw"
        frame = spark.range(20).selectExpr("id % 2 as y", "id % 2 = 1 as said", *days)
        assert cl.slices("y", "said", by=["day", "raw"], data=frame).table("recall")["rows"].to_list() == [10, 10]
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


@pytest.fixture
def on_its_own_spark(spark_environment, tmp_path):
    """Runs a job of `jobs.py` in a new process, as one process can hold only one Spark."""

    def run(job, settings):
        ROWS.write_parquet(tmp_path / "rows.parquet")
        script = os.path.join(os.path.dirname(__file__), "jobs.py")
        # A local cluster keeps its executors' folders under SPARK_HOME.
        home, installed = tmp_path / "home", find_spec("pyspark").submodule_search_locations[0]
        home.mkdir()
        for name in ("bin", "jars", "python"):
            (home / name).symlink_to(os.path.join(installed, name))
        own = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "PYSPARK_"))}
        own |= spark_environment | {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13"}
        arguments = [sys.executable, script, job, json.dumps(SPARK_SETTINGS | settings)]
        done = subprocess.run(arguments, cwd=tmp_path, env=own, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[-4000:]
        answer = json.loads((tmp_path / "answer.json").read_text())
        expected = cl.evaluate("label", "score", data=ROWS, **SPAM)
        assert answer["roc_auc"] == expected.roc_auc
        assert answer["average_precision"] == pytest.approx(expected.average_precision, abs=1e-14)
        assert answer["tp"] == expected.at(0.5).tp
        return answer

    return run


@pytest.mark.skipif(sys.platform != "linux", reason="the executor is found through /proc")
def test_losing_an_executor_changes_nothing(on_its_own_spark):
    answer = on_its_own_spark("lose_an_executor", {"spark.executor.memory": "512m", "spark.locality.wait": "0"})
    assert len(answer["executors"]) >= 2
    assert answer["ended"] in answer["executors"]
    assert answer["failed_tasks"] > 0


def test_spark_connect(on_its_own_spark, unavailable):
    if not all(map(find_spec, ("grpc", "grpc_status"))):
        unavailable("Spark Connect needs pyspark[connect], which is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    binding = {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": str(port)}
    assert on_its_own_spark("connect", binding)["module"] == "pyspark.sql.connect.dataframe"


def test_vectors_and_paths_on_spark(spark):
    from pyspark.ml.linalg import Vectors

    pairs = [Vectors.sparse(2, {0: 1.0}), *map(Vectors.dense, ([0.3, 0.7], [0.6, 0.4], [0.5, 0.5]))]
    rows = [((y,), pair, {"spam": float(pair[1])}) for y, pair in zip([0, 1, 1, 0], pairs, strict=True)]
    frame = spark.createDataFrame(rows, ["gold", "probability", "scores"]).coalesce(1)
    for score in ("probability", "probability[1]", "scores.spam"):
        assert cl.evaluate("gold._1", score, data=frame).roc_auc == 0.75
    assert cl.multiclass("gold._1", "probability", data=frame).accuracy == 0.75
