"""An estimate lies within its interval, and both within the metric's range."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from tests.rules.tables import BINARY, CLASSES, MANY, designs, entries, tables

# Any other metric is a share.
RANGES = {
    (-1, 1): ("mcc", "kappa", "youden_j", "gini", "linear_kappa", "quadratic_kappa"),
    (0, math.inf): ("lift", "lr_positive", "lr_negative", "log_loss", "expected_cost", "mann_whitney_u"),
    (-math.inf, math.inf): ("slope", "intercept"),
}
SIZES = [3, 6, 20, 150]
counts = st.sampled_from([0, 1, 2, 7, 300, 10**11])


def assert_within(result):
    facts = result.to_dict()
    estimates = [(path, own) for path, own in entries(facts) if own.keys() & {"value", "gap"}]
    assert estimates
    for path, own in estimates:
        value = own.get("gap", own.get("value"))
        if value is None:
            continue
        name = own.get("metric", path[-1])
        least, most = next((limits for limits, names in RANGES.items() if name in names), (0, 1))
        if path[0] in ("differences", "gaps") or (path[0] == "conditions" and "models" in facts):
            least, most = least - most, most - least
        low, high = own.get("low"), own.get("high")
        if own.get("bound") is not None:
            # A failure is proven by the limit on the other side.
            is_lower = (own["operator"] == ">=") != (own["status"] == "failed")
            low, high = (own["bound"], None) if is_lower else (None, own["bound"])
        figures = [float(figure) for figure in (least, low, value, high, most) if figure is not None]
        assert figures == sorted(figures), (path, own)


@pytest.mark.parametrize("question", BINARY)
@settings(max_examples=2)
@given(frame=tables(SIZES), design=designs, prevalence=st.sampled_from([None, 0.001, 0.9]))
def test_two_classes(question, frame, design, prevalence):
    assert_within(BINARY[question](data=frame, prevalence=prevalence, **design))


@pytest.mark.parametrize("question", MANY)
@settings(max_examples=2)
@given(frame=tables(SIZES), design=designs, priors=st.sampled_from([None, [0.98, 0.019, 0.001]]))
def test_many_classes(question, frame, design, priors):
    assert_within(MANY[question](data=frame, priors=priors, **design))


@settings(max_examples=6)
@given(cells=st.lists(counts, min_size=9, max_size=9).filter(lambda cells: any(cells[:4]) and any(cells[4:8])))
def test_typed_counts(cells):
    one, other = (cl.Confusion(tp=tp, fp=fp, fn=fn, tn=tn) for tp, fp, fn, tn in (cells[:4], cells[4:8]))
    for result in (one, cl.compare({"one": one, "other": other})):
        assert_within(result)
    assert_within(cl.Multiclass([cells[:3], cells[3:6], cells[6:]], CLASSES))
