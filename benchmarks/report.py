"""The report of 10M rows: its size, its time beside `cutline evaluate`, and how soon it answers a control."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import scored

ROWS = 10_000_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
_RUNS = 3
# From the event until the frame that shows its effect has been painted.
_ANSWER = """async ([id, value]) => {
  const control = document.getElementById(id);
  const start = performance.now();
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - start;
}"""


def measure() -> dict[str, float]:
    """The worse of CSV and Parquet, and the slowest of 30 moves."""
    truth, scores = scored(ROWS)
    rows = pl.DataFrame({"label": truth.view(np.int8), "score": scores})
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet, page = (Path(folder) / name for name in ("rows.csv", "rows.parquet", "report.html"))
        rows.write_csv(csv)
        rows.write_parquet(parquet)
        ratios = [_time_over_evaluate(source, page) for source in (csv, parquet)]
        return {
            "megabytes": page.stat().st_size / 1e6,
            "time over evaluate": max(ratios),
            "control milliseconds": _slowest_answer(page),
        }


def _time_over_evaluate(source, page):
    def seconds(command, *more):
        start = time.perf_counter()
        options = [source, "--truth", "label", "--score", "score", "--cost", "fp=1,fn=20", *more]
        subprocess.run([sys.executable, "-m", "cutline", command, *options], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    evaluate, report = np.min(
        [(seconds("evaluate"), seconds("report", "--output", page)) for _ in range(_RUNS)], axis=0
    )
    print(f"  {source.name}: evaluate {evaluate:.2f} s, report {report:.2f} s", file=sys.stderr)
    return float(report / evaluate)


def _slowest_answer(page):
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium")) is None:
        sys.exit("Timing the report's controls needs chromium on the PATH.")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        tab.goto(page.as_uri())
        tab.locator("#controls").scroll_into_view_if_needed()
        # Until then the browser is still busy with its own start.
        tab.wait_for_timeout(1500)
        moves = [(control, step) for step in range(5, 55, 5) for control in ("threshold", "prevalence", "cost-fn")]
        return max(tab.evaluate(_ANSWER, move) for move in moves)


if __name__ == "__main__":
    print(measure())
