"""Run the simulations, or those named, and print their tables. Exits with 1 if a target is missed.

A full run also writes the tables into docs/validity.md.
"""

import argparse
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib import import_module

from validity.tables import record, report
from validity.targets import misses
from validity.worker import run

STUDIES = (
    "intervals",
    "guarantees",
    "caution",
    "comparisons",
    "clusters",
    "held_out",
    "calibration",
    "multiclass",
    "exact",
)
RUNS = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args()
    jobs = [
        (study, setting)
        for study in options.studies or STUDIES
        for setting in import_module(f"validity.{study}").SETTINGS
    ]
    # One thread in each worker, as the workers already fill the cores.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    start = time.monotonic()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        futures = {pool.submit(run, *job, options.runs): job for job in jobs}
        for done, future in enumerate(as_completed(futures), 1):
            job, minutes = futures[future], (time.monotonic() - start) / 60
            missed = [f"Missed: {miss}" for miss in misses({job: future.result()})]
            print(f"{done}/{len(jobs)}, {minutes:.1f} min: {', '.join(job)}", *missed, sep="\n", file=sys.stderr)
    results = {job: future.result() for future, job in futures.items()}
    print(text := report(results), end="")
    if not options.studies and options.runs == RUNS:
        record(text)
    return any(misses(results))


if __name__ == "__main__":
    sys.exit(main())
