"""The whole command, from start to exit, on each file format."""

import compileall
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import cutline
from benchmarks.data import scored
from benchmarks.timing import Row, seconds

WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv.gz": lambda frame, path: frame.write_csv(path, separator="\t", compression="gzip"),
    "parquet": pl.DataFrame.write_parquet,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": pl.DataFrame.write_excel,
}
CASES = [("csv", 500, 2.5), ("csv", 100_000, 2), ("csv", 5_000_000, 5), ("tsv.gz", 5_000_000, 2)]
CASES += [("parquet", 5_000_000, 2), ("jsonl", 1_000_000, 2), ("xlsx", 100_000, 2)]


def _metrics(*command):
    output = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True).stdout
    return {name: float(value) for name, value in re.findall(r"^ *([a-z_1]+) +([0-9.]+)", output, re.MULTILINE)}


def formats():
    # As pip has done for the peer's packages, and would for an installed cutline.
    compileall.compile_dir(Path(cutline.__file__).parent, quiet=1)
    for suffix, rows, target in CASES:
        truth, scores = scored(rows)
        label = pl.Series(["ham", "spam"]).gather(truth.astype(np.int8))
        frame = pl.DataFrame(
            {"id": np.arange(rows), "label": label, "score": scores, "amount": (scores * 900).round(2)}
        )
        with TemporaryDirectory() as folder:
            path = str(Path(folder) / f"scores.{suffix}")
            WRITERS[suffix](frame, path)
            options = ("--truth", "label", "--score", "score", "--positive", "spam")
            own, ours = seconds(lambda: _metrics("-m", "cutline", "evaluate", path, *options), 3)  # noqa: B023
            peer, theirs = seconds(lambda: _metrics(str(Path(__file__).with_name("script.py")), path), 7)  # noqa: B023
        assert len(theirs) == 8 and all(abs(ours[name] - value) < 6e-4 for name, value in theirs.items()), (
            ours,
            theirs,
        )
        print(f"  {rows:,} rows of {suffix}: {own:.2f} s against {peer:.2f} s", file=sys.stderr, flush=True)
        yield Row(
            f"`cutline evaluate`, {rows:,} rows of {suffix}, against a pandas and scikit-learn script",
            target,
            peer / own,
        )
