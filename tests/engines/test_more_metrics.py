"""Metrics at an estimated threshold and of values, beyond memory."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import cutline as cl
from tests.engines.synthetic import assert_same, table

_RANDOM, ROWS = np.random.default_rng(0), table()
ROWS = ROWS.with_columns(
    worth=_RANDOM.lognormal(0, 1, len(ROWS)),
    rival=pl.col("score") * pl.Series(_RANDOM.uniform(0.6, 1, len(ROWS))),
    side=_RANDOM.integers(0, 2, len(ROWS)),
)


@pytest.mark.parametrize("engine", ["parquet"], indirect=True)
def test_they_are_those_in_memory(engine):
    options = {"pos_label": "spam", "value": "worth", "threshold": 0.5}
    both = [cl.compare("label", ["score", "rival"], data=data, **options) for data in engine.both(ROWS)]
    assert not both[0]["score"].analysis.scored.ranking.fits_in_memory
    for name in ("recall@fpr=0.1", "value_recall@top=200", "value_recall", "calibration_slope"):
        assert_same(*(own["score"].interval(name).to_dict() for own in both))
        found, expected = (own.difference(name, "score", "rival") for own in both)
        assert (found.low, found.high) == approx((expected.low, expected.high), rel=0.02 if "slope" in name else 1e-6)


@pytest.mark.parametrize("engine", ["parquet"], indirect=True)
def test_models_by_group(engine):
    both = [cl.compare("label", ["score", "rival"], by="side", data=own, pos_label="spam") for own in engine.both(ROWS)]
    found, expected = (own.differences("auc", "recall") for own in both)
    assert found["value"].to_list() == approx(expected["value"].to_list())
    assert found["low"].to_list() == approx(expected["low"].to_list(), abs=1e-3)
