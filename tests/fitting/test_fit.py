import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.fitting import fit as fit_scores
from cutline.fitting.logistic import fit_logistic
from cutline.fitting.row_filter import parse_condition


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    x, colour = random.normal(size=300), random.choice(["red", "green", "blue"], 300)
    y = random.random(300) < 1 / (1 + np.exp(-x - (colour == "red")))
    return pl.DataFrame({"id": [f"{n:04}" for n in range(300)], "x": x, "colour": colour, "y": y.astype(int)})


@pytest.fixture
def fit(cutline, tmp_path):
    def run(frame, *options):
        frame.write_csv(tmp_path / "in.csv")
        named = ("--truth", "y", "--ignore", "id", "--output", tmp_path / "out.csv", "--json")
        outcome = cutline("fit", tmp_path / "in.csv", *named, *options)
        if outcome.code:
            return outcome.err, None
        scores = pl.read_csv(tmp_path / "out.csv", schema_overrides={"id": pl.String})
        return [finding["code"] for finding in outcome.json["findings"]], scores

    return run


def with_part(table):
    return table.with_columns(part=np.arange(len(table)) % 5)


def test_the_published_model(cutline, real_data, tmp_path):
    labels, output = ("--truth", "spam", "--positive", "spam"), tmp_path / "scores.csv"
    facts = cutline("fit", real_data / "spamD.tsv", *labels, "--test", "rgroup < 10", "--output", output, "--json").json
    assert (facts["separated"], facts["models"][0]["deviance"]) == (False, pytest.approx(1614.0646, abs=1e-4))
    matrix = cutline("evaluate", output, *labels, "--score", "score", "--json").json["confusion"]
    assert matrix == {"tp": 158, "fp": 14, "fn": 22, "tn": 264}
    held_out = np.flatnonzero(pl.read_csv(real_data / "spamD.tsv", separator="\t", columns=["rgroup"])["rgroup"] < 10)
    scores = pl.read_csv(output)["score"].gather(held_out.searchsorted([114, 360, 2299, 3427]))
    assert scores.to_list() == pytest.approx([0.9903246227, 0.4800498077, 0.0006846551, 0.0001434345], abs=1e-8)


def test_categories_and_repeated_columns_give_the_plain_fit(fit, table):
    inputs = np.column_stack([table["x"], table["colour"] == "red", table["colour"] == "blue"])
    test = np.arange(300) % 5 == 0
    model = LogisticRegression(C=1e15, solver="newton-cg", tol=1e-12).fit(inputs[~test], table["y"].filter(~test))
    findings, scores = fit(with_part(table).with_columns(twice=2 * pl.col("x"), one=1), "--test", "part == 0")
    assert (findings, scores.columns, scores["id"][1]) == ([], ["y", "id", "score"], "0005")
    assert scores["score"].to_numpy() == pytest.approx(model.predict_proba(inputs[test])[:, 1], abs=1e-7)


def test_held_out_rows_do_not_shape_the_model(fit, table):
    first = pl.int_range(300) == 0
    changed = table.with_columns(
        x=pl.when(first).then(1e6).otherwise("x"), colour=pl.when(first).then(pl.lit("new")).otherwise("colour")
    )
    (_, plain), (findings, moved) = (
        fit(with_part(t), "--test", "part < 1", "--penalty", "5") for t in (table, changed)
    )
    assert moved["score"][1:].to_numpy() == pytest.approx(plain["score"][1:].to_numpy(), abs=1e-12)
    assert findings == ["unseen-categories"]


def test_noise_scores_no_better_than_chance_out_of_fold(fit):
    random = np.random.default_rng(1)
    noise = pl.DataFrame(random.normal(size=(150, 70))).with_columns(id=np.arange(150), y=np.arange(150) % 2)
    _, scores = fit(noise, "--folds", "5")
    assert 0.35 < roc_auc_score(scores["y"], scores["score"]) < 0.65
    _, scores = fit(pl.concat([noise] * 3), "--folds", "5", "--cluster", "id")
    assert 0.35 < roc_auc_score(scores["y"], scores["score"]) < 0.65


def test_row_order_changes_no_score(fit, table):
    assert fit(table)[1].equals(fit(table.sample(fraction=1, shuffle=True, seed=0))[1].sort("id"))


def test_separated_classes_are_reported_and_still_scored(fit, table):
    findings, scores = fit(table.with_columns(y=(pl.col("x") > 0).cast(int)))
    assert findings == ["separation"]
    assert 0 < scores["score"].min() < scores["score"].max() < 1
    assert roc_auc_score(scores["y"], scores["score"]) > 0.99


@given(st.integers(0, 10**6))
def test_separation_agrees_with_a_linear_programme(seed):
    random = np.random.default_rng(seed)
    inputs = np.column_stack([random.normal(size=(30, 2)), random.random((30, 2)) < 0.2])
    positive = np.append([True, False], inputs[2:, 0] + random.normal(size=28) > 0)
    signed = np.column_stack([np.ones(30), inputs]) * np.where(positive, 1, -1)[:, None]
    widest = -linprog(-signed.sum(axis=0), -signed, np.zeros(30), bounds=(-1, 1)).fun
    assert fit_logistic(inputs, positive, np.ones(30, bool), 0).separated == (widest > 1e-6)


def test_missing_values(fit, table):
    def emptied(name):
        return table.with_columns(pl.when(pl.int_range(300) % 10 > 0).then(name))

    findings, scores = fit(emptied("x"))
    assert (findings, scores["score"].is_finite().sum()) == (["features-filled-in"], 300)
    assert "30 missing values, the first at line 2" in fit(emptied("y"))[0]
    assert len(fit(emptied("y"), "--drop-missing")[1]) == 270


def test_text_cannot_become_a_formula(fit, table):
    assert fit(table.with_columns(id=pl.lit("=1+1")))[1]["id"][0] == "'=1+1"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"name": pl.col("id") + "a"}, (), "--ignore name"),
        (
            {"x": pl.when(pl.col("id") == "0003").then(pl.lit("?")).otherwise(pl.col("x").cast(str))},
            (),
            "'?' at line 5",
        ),
        ({"x": pl.lit(float("inf"))}, (), "finite"),
        ({"score": pl.col("x")}, ("--ignore", "score"), "Rename it"),
        ({}, ("--test", "x > 99"), "holds for no row"),
        ({}, ("--test", "y == 1"), "no positive row"),
        ({}, ("--test", "__import__('os').getcwd()"), "--test reads like"),
        ({}, ("--test", "color == red"), "Did you mean 'colour'"),
        ({}, ("--test", "x > 0", "--folds", "3"), "either"),
        ({}, ("--folds", "1"), "from 2"),
    ],
)
def test_bad_input(fit, table, change, options, message):
    assert message in fit(table.with_columns(**change), *options)[0]


def test_the_input_is_never_replaced(cutline, table, tmp_path):
    table.write_csv(tmp_path / "in.csv")
    assert "also an input" in cutline("fit", tmp_path / "in.csv", "--truth", "y", "--output", tmp_path / "in.csv").err
    assert pl.read_csv(tmp_path / "in.csv").columns == table.columns


def test_without_the_extra_the_error_says_how_to_get_it(fit, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    assert "pip install 'cutline[sklearn]'" in fit(table)[0]


ROWS = pl.DataFrame(
    {"a": [1, 2, 3], "b c": ["x", "Y and z", "x"], "day": ["2024-01-31", "2024-02-01 10:00", "2025-01-01"]}
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a<=2", [1, 1, 0]),
        ("a != 2.0", [1, 0, 1]),
        ("b c = 'y and z' OR a > 1 and a >= 3", [0, 1, 1]),
        ("day <= 2024-02-01", [1, 1, 0]),
    ],
)
def test_conditions(text, expected):
    assert parse_condition(text).holds(ROWS, str).tolist() == expected


@given(
    st.lists(
        st.sampled_from(["a", "<", "==", "!", "1", "1e999", " and ", " or ", "'", '"', " ", "2024-01-01"])
        | st.text(max_size=2),
        max_size=7,
    )
)
def test_any_condition_is_read_or_refused(pieces):
    try:
        assert parse_condition("".join(pieces)).clauses
    except cl.InputError as error:
        assert "test=" in str(error)


@pytest.mark.parametrize("source", ["path", "polars", "lazy", "pandas", "dictionary"])
def test_the_call_gives_the_commands_scores_from_any_source(fit, table, tmp_path, source):
    _, written = fit(table, "--folds", "4")
    data = {
        "path": tmp_path / "in.csv",
        "polars": table,
        "lazy": table.lazy(),
        "pandas": table.to_pandas(),
        "dictionary": table.to_dict(as_series=False),
    }[source]
    scores = fit_scores(data, truth="y", ignore="id", folds=4)
    assert scores.table()["score"].to_list() == pytest.approx(written["score"].to_list())
    assert scores.to_text().splitlines() == [
        "Scores for 300 rows, each from a model of the other 3 of 4 folds.",
        "A maximum-likelihood logistic regression on 2 features, with categories in",
        "'colour'.",
    ]


def test_saved_scores_never_replace_their_source(table, tmp_path):
    table.write_csv(tmp_path / "in.csv")
    scores = fit_scores(tmp_path / "in.csv", truth="y", ignore=["id"])
    with pytest.raises(cl.InputError, match="also an input"):
        scores.save(tmp_path / "in.csv")
    assert pl.read_parquet(scores.save(tmp_path / "out.parquet")).equals(scores.table())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "x > 0", "folds": 3}, "either test=, .* or folds="),
        ({"test": 0.2}, "test= reads like"),
        ({"folds": 2.5}, "whole number"),
        ({"truth": [0, 1]}, "names columns"),
        ({"truth": "z"}, "no column 'z'"),
        ({"sheet": "one"}, "are for files"),
        ({"data": 7}, "a path or a table"),
        ({"data": {"y": [0, 1], "x": [[1], [2]], "id": [1, 2]}}, "numbers or text"),
        ({"data": {"y": [], "x": [], "id": []}}, "no rows"),
    ],
)
def test_the_call_refuses_bad_input_in_its_own_words(table, options, message):
    with pytest.raises(cl.InputError, match=message):
        fit_scores(**({"data": table, "truth": "y", "ignore": "id"} | options))


@pytest.mark.parametrize("penalty", [0.0, 0.5, 40.0])
def test_the_penalty_needs_no_parameter_that_scikit_learn_renames(table, monkeypatch, penalty):
    def without_penalty(solver, tol, max_iter):
        return LogisticRegression(solver=solver, tol=tol, max_iter=max_iter)

    monkeypatch.setattr("sklearn.linear_model.LogisticRegression", without_penalty)
    x, y, training = table["x"].to_numpy(), table["y"].to_numpy() == 1, np.arange(300) < 200

    def loss(line):
        losses = np.logaddexp(0, np.where(y, -1, 1) * (line[0] + line[1] * x))
        return losses[training].sum() + penalty * line[1] ** 2 / 2

    line = minimize(loss, [0, 0]).x
    expected = 1 / (1 + np.exp(-line[0] - line[1] * x[~training]))
    assert fit_logistic(x[:, None], y, training, penalty).scores == pytest.approx(expected, abs=1e-5)


def test_each_row_has_the_fold_whose_model_never_saw_it():
    random = np.random.default_rng(3)
    x = random.normal(size=120)
    rows = pl.DataFrame({"y": x + random.normal(size=120) > 0, "x": x})
    table = cl.fit(rows, truth="y", folds=3).table()
    assert table["fold"].value_counts().sort("fold").rows() == [(1, 40), (2, 40), (3, 40)]
    alone = cl.fit(rows.with_columns(table["fold"]), truth="y", test="fold >= 3").table()
    assert alone["score"].to_list() == pytest.approx(table.filter(fold=3)["score"].to_list())
    with pytest.raises(ValueError, match="written as 'fold'"):
        cl.fit(rows.with_columns(table["fold"]), truth="y", ignore="fold")
