"""Run the simulations, or those named, and print their tables. Exits with 1 if a target is missed."""

import argparse
import multiprocessing
import os
import sys
from importlib import import_module

from validity.targets import misses, tables
from validity.worker import run

STUDIES = ("intervals", "guarantees", "caution", "comparisons", "clusters", "calibration", "multiclass")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()
    jobs = [
        (study, setting)
        for study in options.studies or STUDIES
        for setting in import_module(f"validity.{study}").SETTINGS
    ]
    # One thread in each worker, as the workers already fill the cores.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    with multiprocessing.get_context("spawn").Pool() as pool:
        measures = pool.starmap(run, [(*job, options.runs) for job in jobs], chunksize=1)
    results = dict(zip(jobs, measures, strict=True))
    print(*tables(results), sep="\n")
    missed = list(misses(results))
    print(*(f"Missed: {miss}" for miss in missed), sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
