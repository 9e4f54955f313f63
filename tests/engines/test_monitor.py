"""A monitor says the same on every engine."""

import polars as pl

import cutline as cl
from tests.engines.synthetic import assert_same
from tests.monitoring.test_monitor import FLAGGED, labelled, log, watched


def test_a_partly_labelled_log_by_group(engine):
    rows = labelled(log(-1.5, each=140, weeks=16), FLAGGED | (pl.col("luck") < 0.5))
    # No single batch can tell that the day comes first.
    rows = rows.with_columns(pl.col("day").dt.strftime("%d/%m/%Y")).sort("day")
    options = {"require": "recall >= 0.8 and roc_auc >= 0.9", "by": "g", "horizon": 2 if engine.spark else 8}
    found, expected = (watched(data, cl.Policy({"a": 1}, default=1.1), **options) for data in engine.both(rows))
    assert found.alarms
    assert_same(found.to_dict(), expected.to_dict())
