"""A quick part of `make validity`, and that its checks can fail."""

import pytest
from scipy import stats

import cutline as cl
from validity import guarantees, tables
from validity.population import POPULATIONS
from validity.tallying import Shares
from validity.targets import misses
from validity.worker import run

RUNS, MOST_ERRORS = 700, 52


def test_the_bar_tells_a_rate_of_ten_percent_from_one_of_five():
    assert stats.binom.cdf(MOST_ERRORS, RUNS, 0.1) < 0.02
    assert stats.binom.cdf(MOST_ERRORS, RUNS, 0.05) > 0.995


@pytest.mark.parametrize(
    ("setting", "goal"),
    [("200 positives, 30%", "specificity"), ("audit", "sensitivity")],
)
def test_a_wrong_status_is_rare(setting, goal):
    measures = guarantees.statuses(POPULATIONS[setting], RUNS, 0, [goal])
    # The simulation can tell: without the guarantee, the goal is broken far more often.
    assert measures.pop(f"sample-only false met choose {goal}") > 0.25
    assert len(measures) == 4
    assert max(measures.values()) <= MOST_ERRORS / RUNS


def test_a_bound_that_errs_in_ten_percent_is_caught(monkeypatch):
    evaluate = cl.evaluate
    too_sure = {"confidence_level": 0.88}
    monkeypatch.setattr(cl, "evaluate", lambda *columns, **options: evaluate(*columns, **too_sure | options))
    measures = guarantees.statuses(POPULATIONS["200 positives, 30%"], RUNS, 0, ["sensitivity"])
    assert measures["false met check sensitivity"] > MOST_ERRORS / RUNS


def test_plain_rows_get_the_exact_methods():
    measures = run("exact", "200 positives, 30%", 200)
    assert len(measures) == 4
    assert list(misses({("exact", ""): measures})) == []


def test_only_a_measure_well_inside_its_limit_stops_early():
    shares = Shares()
    for place in range(1000):
        shares.note("false met rarely", place % 100 == 0)
        shares.note("false met often", place % 17 == 0)
    assert [shares.wants("false met rarely"), shares.wants("false met often")] == [False, True]


def test_a_miss_is_written_into_the_page(tmp_path):
    page = tmp_path / "validity.md"
    page.write_text(tables.PAGE.read_text("utf-8"), "utf-8")
    tables.record(tables.report({("intervals", "tiny"): {"coverage f1": 0.9, "data f1": 1.25}}), page)
    assert "- intervals, tiny: coverage f1 is 0.9" in page.read_text("utf-8")
    assert "| coverage f1 | 90.0% | 1.25×, at most 1.25× |" in page.read_text("utf-8")
    assert "Every target is met" not in page.read_text("utf-8")
