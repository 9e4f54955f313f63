"""Run the simulations, or those named, and print their tables. Exits with 1 if a target is missed.

Each setting's measures are added to build/validity.jsonl as it finishes. A full run also writes the tables into
docs/validity.md.
"""

import argparse
import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib import import_module
from pathlib import Path

from validity.tables import record, report, summary
from validity.targets import misses
from validity.worker import timed

STUDIES = (
    "intervals",
    "guarantees",
    "caution",
    "comparisons",
    "clusters",
    "designs",
    "held_out",
    "calibration",
    "multiclass",
    "multilabel",
    "few_labels",
    "bands",
    "monitoring",
    "groups",
    "more_metrics",
    "segments",
    "exact",
)
RUNS = 2000
LOG = Path(__file__).parent.parent / "build" / "validity.jsonl"


def _parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--setting", action="append", metavar="TEXT", help="only the settings with this in their name")
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--workers", type=int, help="by default, one for each core")
    return parser


def _finished(jobs, runs, workers):
    """Each job with its measures and its seconds of CPU, as soon as it ends."""
    # One thread in each worker, as the workers already fill the cores.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        futures = {pool.submit(timed, *job, runs): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], *future.result()


def main():
    parser = _parser()
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"there is no study {min(unknown)}; choose from {', '.join(STUDIES)}")
    jobs = [
        (study, setting)
        for study in options.studies or STUDIES
        for setting in import_module(f"validity.{study}").SETTINGS
        if any(text in setting for text in options.setting or [""])
    ]
    if not jobs:
        parser.error("no setting has that in its name")
    LOG.parent.mkdir(exist_ok=True)
    results, spent = dict.fromkeys(jobs), 0.0
    for done, (job, measures, seconds) in enumerate(_finished(jobs, options.runs, options.workers), 1):
        results[job], spent = measures, spent + seconds
        with LOG.open("a", encoding="utf-8") as log:
            entry = {"study": job[0], "setting": job[1], "seconds": round(seconds, 1), "measures": measures}
            print(json.dumps(entry, default=float), file=log)
        progress = f"{done}/{len(jobs)}, {spent / 60:.1f} CPU min: {', '.join(job)}: {summary(measures)}"
        print(progress, *(f"Missed: {miss}" for miss in misses({job: measures})), sep="\n", file=sys.stderr)
    print(text := report(results), end="")
    if not options.studies and not options.setting and options.runs == RUNS:
        record(text)
    return any(misses(results))


if __name__ == "__main__":
    sys.exit(main())
