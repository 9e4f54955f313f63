"""Beyond memory and on Spark: `python -m benchmarks.large`. The data is synthetic, and is removed afterwards."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import softmax

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, seconds
from cutline.inputs.sources import Files

_ROWS_AT_ONCE = 1_000_000

_WINDOW_QUERY = """
with tied as (
    select score, count(*) filter (truth) as positives, count(*) filter (not truth) as negatives
    from read_parquet($path) group by score
), ranked as (
    select positives, negatives, sum(negatives) over (order by score rows unbounded preceding) as up_to from tied
)
select sum(positives * (up_to - negatives / 2)) / (sum(positives) * sum(negatives)) from ranked
"""

# A process inherits the peak of the one that starts it, so a small one stands in between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


@contextmanager
def parquet(folder, rows, prevalence):
    """One file in which all scores differ."""
    path = folder / f"{rows}.parquet"
    schema = pa.schema({"truth": pa.bool_(), "score": pa.float64()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for start in range(0, rows, _ROWS_AT_ONCE):
            writer.write_table(pa.table(list(scored(min(_ROWS_AT_ONCE, rows - start), prevalence, start)), schema))
    with path.open("rb") as file:
        os.fsync(file.fileno())  # Or the disk would be busy with it during the race.
    try:
        yield str(path)
    finally:
        path.unlink()


def speed_up(work, ours, peer, tolerance=1e-9):
    own, answer = seconds(ours, budget=8)
    took, theirs = seconds(peer, budget=20)
    if not math.isclose(answer, theirs, rel_tol=tolerance):
        raise AssertionError(f"{work}: cutline gives {answer}, and the peer {theirs}")
    print(f"  {work}: {own:.2f} s against {took:.2f} s", file=sys.stderr, flush=True)
    return took / own


def window_auc(path):
    with duckdb.connect(config={"temp_directory": f"{path}.spill"}) as connection:
        connection.execute("set enable_progress_bar = false")
        return connection.execute(_WINDOW_QUERY, {"path": path}).fetchone()[0]


def streamed_auc(path):
    """Streamed at any scale, as the full size would be by itself."""
    return cl.evaluate("truth", "score", data=Files([path], "stream")).roc_auc


def against_duckdb(folder, scale):
    rows = round(50e6 * scale)
    for prevalence, target in ((0.05, 4), (0.5, 2)):
        work = f"Exact AUC of {_millions(rows)} Parquet rows at {prevalence:.0%} prevalence, against DuckDB"
        with parquet(folder, rows, prevalence) as path:
            yield Row(work, target, speed_up(work, lambda: streamed_auc(path), lambda: window_auc(path)))


def run(*arguments):
    """The seconds and the peak bytes of a command, and its JSON."""
    launch = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "cutline", *map(str, arguments), "--json"]
    took, output = seconds(lambda: subprocess.run(launch, check=True, stdout=subprocess.PIPE, text=True).stdout, 8)
    printed, _, peak = output.rstrip().rpartition("\n")
    print(f"  cutline {arguments[0]}: {took:.1f} s, {int(peak) / 1e9:.2f} GB", file=sys.stderr)
    return took, int(peak), json.loads(printed)


def command(folder, rows, prevalence):
    """Of `cutline evaluate`, with its AUC."""
    with parquet(folder, rows, prevalence) as path:
        took, peak, result = run("evaluate", path, "--truth", "truth", "--score", "score")
    if result["rows"] != rows:
        raise AssertionError(f"cutline counted {result['rows']} of {rows} rows")
    return took, peak, result["metrics"]["roc_auc"]


def sampling(folder, scale):
    rows, sheet = round(50e6 * scale), folder / "sheet.csv"
    with parquet(folder, rows, 0.01) as path:
        evaluating, _, whole = run("evaluate", path, "--truth", "truth", "--score", "score")
        took, peak, _ = run("sample", path, "--score", "score", "--size", 5000, "--output", sheet)
    drawn = cl.evaluate("truth", "score", data=sheet, sample_weight="sampling_weight", strata="stratum")
    auc = drawn.interval("roc_auc")
    if abs(auc.value - whole["metrics"]["roc_auc"]["value"]) > auc.high - auc.low:
        raise AssertionError(f"The drawn rows give an AUC of {auc}, and all rows {whole['metrics']['roc_auc']}")
    work = f"`cutline sample` from {_millions(rows)} Parquet rows"
    yield Row(f"{work}: time against `cutline evaluate`", 2, took / evaluating, at_most=True)
    yield Row(f"{work}: peak memory", 1500, peak / 1e6, at_most=True, unit=" MB")


def growth(folder, scale):
    small, large = round(20e6 * scale), round(200e6 * scale)
    for prevalence in (0.05, 0.5):
        (short, _, rough), (long, peak, close) = (command(folder, rows, prevalence) for rows in (small, large))
        # Both samples come from one population.
        if abs(rough["value"] - close["value"]) > 2 * (rough["high"] - rough["low"]):
            raise AssertionError(f"The AUC is {rough} on {small} rows, but {close} on {large}")
        work = f"`cutline evaluate` on {_millions(large)} Parquet rows at {prevalence:.0%}"
        yield Row(f"{work}: peak memory", 1500, peak / 1e6, at_most=True, unit=" MB")
        yield Row(f"{work}: time against {_millions(small)}", 12, long / short, at_most=True)


def classes(folder, scale, count=20):
    """The whole of `cutline evaluate`, with every class's AUC, on a column of probabilities for each."""
    rows, path, random = round(20e6 * scale), folder / "classes.parquet", np.random.default_rng(6)
    names, loss = [f"p_{place}" for place in range(count)], 0.0
    schema = pa.schema({"truth": pa.int64()} | dict.fromkeys(names, pa.float64()))
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for start in range(0, rows, _ROWS_AT_ONCE // 4):
            truth = random.integers(count, size=min(_ROWS_AT_ONCE // 4, rows - start))
            chances = softmax(2.0 * (np.arange(count)[:, None] == truth) + random.normal(size=(count, len(truth))), 0)
            loss -= np.log(chances[truth, np.arange(len(truth))]).sum()
            writer.write_table(pa.table([truth, *chances], schema))
    arguments = [
        "-m",
        "cutline",
        "evaluate",
        path,
        "--truth",
        "truth",
        "--proba",
        "p_*",
        "--json",
        "--engine",
        "stream",
    ]
    launch = [sys.executable, "-c", _LAUNCHER, sys.executable, *arguments]
    took, output = seconds(lambda: subprocess.run(launch, check=True, stdout=subprocess.PIPE, text=True).stdout, 0)
    path.unlink()
    printed, _, peak = output.rstrip().rpartition("\n")
    if not math.isclose(found := json.loads(printed)["metrics"]["log_loss"]["value"], loss / rows):
        raise AssertionError(f"The log loss is {loss / rows}, but cutline gives {found}")
    work = f"`cutline evaluate` on {_millions(rows)} Parquet rows of {count} class probabilities"
    print(f"  {work}: {took:.1f} s", file=sys.stderr)
    yield Row(f"{work}: peak memory", 1500, int(peak) / 1e6, at_most=True, unit=" MB")


def against_mllib(folder, scale):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    from cutline.engines.spark_input import start_session

    rows, session = round(10e6 * scale), start_session("local[*]")
    work = f"Exact AUC of {_millions(rows)} rows on the same Spark, against MLlib"
    # With its default of 1,000 bins MLlib is only close, but several times faster than when it is exact.
    evaluator = BinaryClassificationEvaluator(rawPredictionCol="score", labelCol="truth")

    def auc(data):
        return cl.evaluate("truth", "score", data=data).roc_auc

    try:
        with parquet(folder, rows, 0.05) as path:
            frame = session.read.parquet(path).selectExpr("cast(truth as double) as truth", "score")
            if (found := auc(frame)) != (expected := auc(Files([path], "memory"))):
                raise AssertionError(f"The AUC is {found} on Spark, but {expected} in memory")
            evaluator.evaluate(frame.sample(0.02, seed=0))  # Now neither pays for warming Spark up.
            yield Row(work, 4, speed_up(work, lambda: auc(frame), lambda: evaluator.evaluate(frame), tolerance=1e-3))
    finally:
        session.stop()


def _millions(rows):
    return f"{rows / 1e6:g}M"


BENCHMARKS = {
    "duckdb": against_duckdb,
    "growth": growth,
    "classes": classes,
    "sample": sampling,
    "spark": against_mllib,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the rows to use, for a quick trial")
    parser.add_argument("--only", choices=BENCHMARKS, action="append", help="run just this benchmark")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cutline-bench-") as folder:
        rows = [row for name in options.only or BENCHMARKS for row in BENCHMARKS[name](Path(folder), options.scale)]
    print("| Work | Target | Measured | Met |", "|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
