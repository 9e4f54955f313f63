import numpy as np
import polars as pl
import pytest
from hypothesis import given
from pytest import approx

import cutline as cl
from tests.reference import scored_rows, synthetic


def test_costs_from_a_column():
    data = pl.DataFrame({"y": [1, 1, 0, 0], "p": [1, 0, 1, 0], "amount": [100, 30, 7, 9]})
    matrix = cl.confusion("y", "p", data=data, costs=cl.Costs(fp=5, fn="amount", tp="0.2*amount", tn="-amount"))
    assert matrix.expected_cost == matrix.flip().expected_cost == (20 + 30 + 5 - 9) / 4
    baseline = matrix.to_dict()["baseline"]
    assert baseline["flag_nothing"]["expected_cost"] == (130 - 16) / 4
    assert baseline["expected_cost"] == (26 + 10) / 4
    assert matrix.at_prevalence(0.1).expected_cost == approx(0.1 * 25 + 0.9 * -2)


def test_the_interval_respects_the_spread_of_the_amounts():
    truth, scores = synthetic(2000)
    spread = np.random.default_rng(0).lognormal(0, 2, 2000)
    missed = truth & (scores < 0.5)
    even, uneven = (
        cl.evaluate(truth, scores, costs=cl.Costs(fn=amounts)).at(0.5).interval("cost")
        for amounts in (np.full(2000, spread[missed].mean()), spread)
    )
    assert even.value == approx(uneven.value)
    assert uneven.high - uneven.low > 3 * (even.high - even.low)


def test_a_matrix_has_no_rows_to_price():
    with pytest.raises(cl.InputError, match="need the rows"):
        cl.Confusion(tp=1, fp=1, fn=1, tn=1, costs=cl.Costs(fn="amount"))


@given(scored_rows())
def test_the_cost_curve_names_the_cheapest_threshold_in_each_range(rows):
    ev = cl.evaluate(*rows)
    points = np.vstack([[0, 0], ev.curve("fpr", "tpr").select("fpr", "tpr").to_numpy()])
    curve = ev.cost_curve()
    assert curve["probability_cost_from"].to_list() == [0, *curve["probability_cost_to"][:-1]]
    assert curve["probability_cost_to"][-1] == 1
    for row in curve.iter_rows(named=True):
        for end in ("from", "to"):
            weight = row[f"probability_cost_{end}"]
            cheapest = (points[:, 0] * (1 - weight) + (1 - points[:, 1]) * weight).min()
            assert row[f"normalized_cost_{end}"] == approx(cheapest)
        assert ev.at(row["threshold"]).fp == row["fp"]


def test_the_hull_has_only_corners():
    hull = cl.evaluate([1, 1, 0, 1, 0, 1, 0, 0], [8, 7, 6, 5, 4, 3, 2, 1]).hull()
    assert hull.select("fp", "tp").rows() == [(0, 0), (0, 2), (2, 4), (4, 4)]


def test_where_a_trivial_rule_wins():
    curve = cl.evaluate([0, 1, 1, 0, 0, 1], [6, 5, 4, 3, 2, 1]).cost_curve()
    assert curve.select("rule", "cost_ratio_to").rows() == [
        ("flag nothing", approx(0.5)),
        ("model", approx(2)),
        ("flag everything", np.inf),
    ]


def test_net_benefit():
    truth, scores = synthetic(500)
    (row,) = cl.evaluate(truth, scores).net_benefit([0.2]).to_dicts()
    flagged = scores >= 0.2
    assert row["net_benefit"] == approx(np.mean(flagged & truth) - np.mean(flagged & ~truth) / 4)
    assert row["flag_everything"] == approx(truth.mean() - (1 - truth.mean()) / 4)
    with pytest.raises(cl.InputError, match="needs probabilities"):
        cl.evaluate(truth, scores * 9).net_benefit([0.2])
