"""Draws and partly labelled rows are the same on every engine."""

import pytest
from polars.testing import assert_frame_equal

import cutline as cl
from cutline.engines import sizes
from tests.engines.synthetic import assert_same
from tests.few_labels.test_partly_labelled import PARTLY, audit

ROWS = audit(3000)


def test_a_draw(engine):
    options = {"threshold": 0.5, "judge": "group"}
    assert_frame_equal(*(cl.sample("score", 100, data=data, **options) for data in engine.both(ROWS)))


def test_partly_labelled_rows_with_a_judge(engine):
    both = (cl.evaluate("label", "score", data=data, judge="rival", **PARTLY) for data in engine.both(ROWS))
    assert_same(*(own.at(0.5).to_dict() for own in both))


@pytest.mark.parametrize("engine", ["parquet"], indirect=True)
def test_too_many_labels_to_gather(engine, monkeypatch):
    monkeypatch.setattr(sizes, "ROWS_GATHERED", 0)
    found, expected = (cl.evaluate("label", "score", data=data, **PARTLY).at(0.5) for data in engine.both(ROWS))
    assert found.sensitivity == pytest.approx(expected.sensitivity)
    assert found.interval("sensitivity").low == pytest.approx(expected.interval("sensitivity").low, abs=0.05)
