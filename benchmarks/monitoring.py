"""A year of weeks under a monitor, beside one evaluation of the same rows."""

import numpy as np
import polars as pl

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, seconds

ROWS, WEEKS = 10_000_000, 52


def monitoring():
    truth, scores = scored(ROWS)
    second = np.random.default_rng(1).integers(WEEKS * 7 * 86_400, size=ROWS)
    rows = pl.DataFrame({"y": truth, "s": scores, "time": np.datetime64("2024-01-01", "ms") + 1000 * second})
    rows = rows.with_columns(day=pl.col("time").dt.date())
    policy = cl.evaluate("y", "s", data=rows[:100_000]).choose("maximize recall where specificity >= 0.95").policy
    caught = ((pl.col("s") >= policy.threshold) & pl.col("y")).sum() / pl.col("y").sum()
    recalls = rows.group_by(pl.col("day").dt.truncate("1w")).agg(recall=caught).sort("day")["recall"]
    evaluating = seconds(lambda: cl.evaluate("y", "s", data=rows).roc_auc, least=3)[0]
    for column, kind in (("day", "dates"), ("time", "times")):

        def watch(column=column):
            return cl.monitor(policy, "y", "s", time=column, every="week", data=rows).table()

        took, table = seconds(watch, least=3)
        np.testing.assert_allclose(table["recall"], recalls)
        yield Row(f"`monitor`, 52 weeks, 10M rows with {kind}: time over `evaluate`'s AUC", 4, took / evaluating, True)
