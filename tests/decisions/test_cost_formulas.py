"""Costs as a constant plus a multiple of a column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

import cutline as cl
from cutline.sklearn import ThresholdClassifier, scorer
from tests.reference import synthetic

COSTS = cl.Costs(fp="15+0.02*amount", fn="amount", tp="2 - 0.01*amount")


@pytest.fixture(scope="module")
def rows():
    truth, scores = synthetic(1500)
    return pd.DataFrame({"y": truth, "s": scores, "amount": np.random.default_rng(0).lognormal(4, 1, 1500)})


def spent(rows, flagged):
    amount, truth = rows["amount"], rows["y"]
    return np.where(flagged, np.where(truth, 2 - 0.01 * amount, 15 + 0.02 * amount), truth * amount).mean()


@pytest.mark.parametrize(
    ("typed", "column", "factor", "constant"),
    [
        ("15+0.02*amount", "amount", 0.02, 15),
        ("amount * 2% + 15", "amount", 0.02, 15),
        ("15 + amount*0.02", "amount", 0.02, 15),
        ("-1.5e+1 - amount", "amount", -1, -15),
        ("0.123456789*order value-3", "order value", 0.123456789, -3),
        ("amount*1e+2", "amount", 100, 0),
        ("cost-2", "cost-2", 1, 0),
        ("30-day loss", "30-day loss", 1, 0),
    ],
)
def test_reading(typed, column, factor, constant):
    first = cl.Costs(fp=typed)
    for cost in (first.fp, cl.Costs(**first.to_dict()).fp):
        assert (cost.column, cost.factor, cost.constant) == (column, factor, constant)


@pytest.mark.parametrize("typed", ["1+2", "15+a*b", "2*a+3*b", "1e999+a"])
def test_other_formulas_are_refused(typed):
    with pytest.raises(cl.InputError, match="The cost fp must be"):
        cl.Costs(fp=typed)


def test_they_equal_the_same_costs_worked_out_for_each_row(rows):
    arrays = cl.Costs(fp=15 + 0.02 * rows["amount"], fn=rows["amount"], tp=2 - 0.01 * rows["amount"])
    one, other = (cl.evaluate("y", "s", data=rows, costs=costs) for costs in (COSTS, arrays))
    assert one.at(0.5).expected_cost == pytest.approx(spent(rows, rows["s"] >= 0.5))
    assert one.at(0.5).interval("cost") == other.at(0.5).interval("cost")
    cheapest = min(spent(rows, rows["s"] >= cut) for cut in rows["s"][::10])
    assert one.choose("minimize expected_cost").confusion.expected_cost <= cheapest + 1e-9


def test_scikit_learn_takes_the_column_from_the_features(rows):
    X, y, model = rows[["s", "amount"]], rows["y"], LogisticRegression()
    found = cross_val_score(model, X, y, scoring=scorer("expected_cost", costs=COSTS), cv=KFold(2))
    flagged = LogisticRegression().fit(X[750:], y[750:]).predict(X[:750])
    assert found[0] == pytest.approx(-spent(rows[:750], flagged))

    chosen = ThresholdClassifier(model.fit(X, y), "minimize expected_cost", prefit=True, costs=COSTS).fit(X, y)
    assert chosen.choice_.confusion.expected_cost == pytest.approx(spent(rows, chosen.predict(X)))
    assert ((chosen.policy_.decide(model.predict_proba(X)[:, 1]) == "flag") == chosen.predict(X)).all()
    held_out = ThresholdClassifier(model, "minimize expected_cost", costs=COSTS).fit(X, y)
    assert held_out.policy_.to_dict()["scenario"]["costs"]["fp"] == "15+0.02*amount"
    with pytest.raises(cl.InputError, match="which X does not have"):
        held_out.fit(X.to_numpy(), y)
