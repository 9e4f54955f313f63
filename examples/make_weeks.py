"""Write a synthetic log of the new spam model: a file for each of 26 weeks. From week 17 on, ham looks more like spam.

Usage: python -m examples.make_weeks FOLDER
"""

import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from examples.make_spam import make_spam

START, WEEKS, DRIFT_FROM = date(2025, 1, 6), 26, 16


def make_week(week):
    rows = make_spam(seed=100 + week).head(7_000)
    odds = pl.col("new") / (1 - pl.col("new"))
    odds *= pl.when(pl.col("label") == "ham", week >= DRIFT_FROM).then(1.8).otherwise(1)
    first = START + timedelta(weeks=week)
    day = pl.lit(first) + pl.duration(days=pl.int_range(pl.len()) * 7 // pl.len())
    return rows.select(day.alias("day"), "channel", (1 - 1 / (1 + odds)).round(6).alias("new"), "label")


def write_weeks(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for week in range(WEEKS):
        make_week(week).write_csv(Path(folder) / f"week-{week + 1:02}.csv", float_scientific=False)


if __name__ == "__main__":
    write_weeks(sys.argv[1])
