import operator
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import cutline as cl

OPERATORS = {"=": operator.eq, "!=": operator.ne, ">=": operator.ge, "<": operator.lt}
OLD_NORTH = (pl.col("age") >= 70) & (pl.col("region") == "north")


def synthetic(rate, rows=8000, seed=0):
    """`rate` is an expression for each row's chance of a mistake."""
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "income": pl.Series(np.where(random.random(rows) < 0.1, np.nan, random.lognormal(3, 1, rows).round(2))),
            "day": np.datetime64("2024-01-01") + random.integers(0, 40, rows),
            "new": random.random(rows) < 0.2,
        }
    ).fill_nan(None)
    truth = random.random(rows) < 0.3
    wrong = random.random(rows) < frame.with_columns(y=truth).with_columns(rate=rate)["rate"].to_numpy()
    return frame.with_columns(y=truth, s=((truth ^ wrong) + random.uniform(0.01, 0.99, rows)).round(3) / 2)


def worse(where, rate=0.45):
    return pl.when(where).then(rate).otherwise(0.1)


def names(found):
    return found.table()["segment"].to_list()


ROWS = synthetic(worse(OLD_NORTH))


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (OLD_NORTH, "age >= 70 and region = north"),
        (pl.col("age").is_between(40, 49), "40 <= age < 50"),
        (pl.col("income").is_null() & pl.col("new"), "income is missing and new = True"),
        (pl.col("day") >= date(2024, 2, 1), "day >= 2024-02-01"),
        (pl.col("day") == date(2024, 1, 9), "day = 2024-01-09"),
        ((pl.col("region") != "east") & pl.col("new"), "new = True and region != east"),
    ],
)
def test_a_planted_segment_is_named_once(where, words):
    rows = synthetic(worse(where, 0.6))
    found = cl.segments("y", "s", data=rows)
    assert names(found) == [words]
    assert found.positions(0).to_list() == rows.with_row_index().filter(where)["index"].to_list()
    assert found.table()["low"][0] < 0.6 < found.table()["high"][0]


def test_conditions_name_the_rows_and_the_interval_is_exact():
    found = cl.segments("y", "s", data=synthetic(worse(pl.col("income") > 47.3)))
    [segment] = found.to_dict()["segments"]
    tests = [OPERATORS[own["operator"]](pl.col(own["column"]), own["value"]) for own in segment["conditions"]]
    assert len(synthetic(0.1).filter(tests)) == segment["rows"]
    held = segment["held_out"]
    exact = stats.binomtest(round(segment["value"] * held), held).proportion_ci()
    assert (segment["low"], segment["high"]) == approx(tuple(exact))
    assert held == approx(segment["rows"] / 2, rel=0.1)


def test_separate_and_nested_segments_come_worst_first():
    rate = pl.when(OLD_NORTH).then(0.9).when(region="north").then(0.35).when("new").then(0.3).otherwise(0.05)
    assert names(cl.segments("y", "s", data=synthetic(rate))) == [
        "age >= 70 and region = north",
        "region = north",
        "new = True and region != north",
    ]


def test_a_copy_of_a_feature_gives_no_second_segment():
    rows = ROWS.with_columns(born=2024 - pl.col("age"), months=pl.col("age") * 12 + pl.int_range(pl.len()) % 30)
    assert len(cl.segments("y", "s", data=rows)) == 1


def test_a_steady_slope_is_one_segment():
    assert len(cl.segments("y", "s", data=synthetic(((pl.col("age") - 15) / 80) ** 3, 40_000))) == 1


def test_noise_is_not_taken_for_all_being_well():
    found = cl.segments("y", "s", data=synthetic(0.1))
    assert (len(found), bool(found), found.table().shape) == (0, False, (0, 7))
    assert "could still be hidden" in " ".join(repr(found).split())


def test_the_order_of_the_rows_and_the_source_change_nothing(tmp_path):
    expected = cl.segments("y", "s", data=ROWS).to_dict()
    ROWS.write_csv(tmp_path / "rows.csv")
    ROWS.write_parquet(tmp_path / "rows.parquet")
    shuffled = ROWS.sample(fraction=1, shuffle=True, seed=1)[:, ::-1]
    for data in (shuffled, ROWS.lazy(), ROWS.to_pandas(), ROWS.to_arrow(), *tmp_path.iterdir()):
        assert cl.segments("y", "s", data=data).to_dict() == expected
    assert cl.segments(ROWS["y"], ROWS["s"], features=ROWS.drop("y", "s")).to_dict() == expected


def test_the_columns_of_a_matrix_go_by_their_places():
    rows = synthetic(worse(pl.col("age") >= 70))
    assert names(cl.segments(rows["y"], rows["s"], features=rows["income", "age"].to_numpy())) == ["x1 >= 70"]


def test_another_feature_moves_no_row_to_the_other_half():
    rows = ROWS.with_columns(s=pl.col("s") + pl.int_range(pl.len()) * 1e-9)
    assert cl.segments("y", "s", data=rows, ignore="day").table().equals(cl.segments("y", "s", data=rows).table())


def test_a_frequency_is_a_repeated_row():
    pooled = ROWS.group_by("age", "region", "y", flag=pl.col("s") >= 0.5).len()
    repeated = pooled[np.repeat(np.arange(len(pooled)), pooled["len"])].drop("len")
    table = cl.segments("y", "flag", data=pooled, frequency="len").table()
    many = cl.segments("y", "flag", data=pooled.with_columns(pl.col("len") * 10**5), frequency="len").to_dict()
    assert many["held_out"] == approx(many["rows"] / 2, rel=1e-3)
    assert len(table) == 1 and table.rows() == cl.segments("y", "flag", data=repeated).table().rows()


def test_a_prevalence_is_a_weight_for_each_class():
    rows = synthetic(worse(OLD_NORTH & ~pl.col("y")))
    share = rows["y"].mean()
    weights = np.where(rows["y"], 0.9 / share, 0.1 / (1 - share))
    assert cl.segments("y", "s", data=rows, prevalence=0.05).table()["value"][0] > 0.35
    for stated in ({"prevalence": 0.9}, {"sample_weight": weights}):
        # With so few negatives, the segment's error rate is 0.135.
        assert all(cl.segments("y", "s", data=rows, **stated).table()["value"] < 0.2)


def test_a_few_bad_clusters_confirm_nothing():
    rows = synthetic(worse(pl.col("age").is_in([31, 32]), 0.9))
    assert len(cl.segments("y", "s", data=rows)) == 1
    assert len(cl.segments("y", "s", data=rows.with_columns(site="age"), cluster="site")) == 0


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("recall", "precision", "f1", "roc_auc", "brier")),
        {"metric": "cost", "costs": cl.Costs(fp=1, fn="age")},
        {"metric": "value_recall", "value": "age"},
    ],
    ids=lambda options: options["metric"],
)
def test_other_metrics(options):
    rows = synthetic(worse(pl.col("region") == "west"))
    [segment] = cl.segments("y", "s", data=rows, features=["region", "new"], **options).table().to_dicts()
    metric, options = options["metric"], {name: own for name, own in options.items() if name != "metric"}
    whole = cl.slices("y", "s", by="region", data=rows, threshold=0.5, **options)["west"][metric]
    assert segment["segment"] == "region = west" and segment["low"] < whole < segment["high"]


def test_many_classes():
    wrong = (pl.col("s") >= 0.5) != pl.col("y")
    rows = ROWS.with_columns(truth=pl.int_range(pl.len()) % 3).with_columns(answer=(pl.col("truth") + wrong) % 3)
    rows = rows.with_columns(**{f"p_{label}": 0.1 + 0.7 * (pl.col("answer") == label) for label in range(3)})
    for model in ("answer", "p_*"):
        assert names(cl.segments("truth", model, data=rows, features=["age", "region"])) == names(
            cl.segments("y", "s", data=ROWS)
        )
    with pytest.raises(cl.InputError, match="error_rate or accuracy"):
        cl.segments("truth", "answer", data=rows, metric="recall")


def test_ids_are_skipped_aloud_and_codes_can_be_declared():
    rows = synthetic(worse(pl.col("age") == 33, 0.9)).with_columns(
        id=pl.format("u{}", pl.int_range(pl.len())), tags=pl.concat_list("age", "age")
    )
    found = cl.segments("y", "s", data=rows, categorical="age", ignore="day")
    assert names(found) == ["age = 33"] and "'id' and 'tags'" in found.findings[0].message
    assert found.to_dict()["features"] == ["age", "income", "new", "region"]


def test_an_ignored_column_of_a_file_may_hold_anything(tmp_path):
    ROWS.with_columns(vector=pl.concat_list("s", "s")).write_parquet(file := tmp_path / "rows.parquet")
    assert cl.segments("y", "s", data=file, ignore="vector").to_dict() == cl.segments("y", "s", data=ROWS).to_dict()


def test_logits_lists_and_joined_rows():
    rows, expected = ROWS.with_row_index("id"), names(cl.segments("y", "s", data=ROWS))
    logits = ROWS.with_columns(s=(pl.col("s") / (1 - pl.col("s"))).log())
    lists = ROWS.with_columns(s=pl.concat_list(1 - pl.col("s"), "s"))
    for options in (
        {"data": logits, "logits": True},
        {"data": lists},
        {"data": rows["id", "s", "age"], "join": rows["id", "y", "region"], "on": "id", "ignore": "id"},
    ):
        assert names(cl.segments("y", "s", **options)) == expected


def test_a_word_for_missing_among_numbers():
    rows = synthetic(worse(pl.col("income").is_null())).with_columns(pl.col("income").cast(str).fill_null("?"))
    assert names(cl.segments("y", "s", data=rows, missing="?")) == ["income is missing"]


@pytest.mark.parametrize("rows", [1, 2, 12])
@pytest.mark.parametrize("score", [0.1, 0.9])
def test_hardly_any_rows(rows, score):
    features = {"x": [np.inf, *range(rows - 1)], "same": [1] * rows, "empty": [None] * rows}
    assert len(cl.segments([1] * rows, [score] * rows, features=features)) == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"features": ["agee"]}, "Did you mean 'age'"),
        ({"features": {"x": [1, 2]}}, "a value for each row"),
        ({"ignore": "agee"}, "Did you mean 'age'"),
        ({"logits": True, "metric": "brier"}, "in place of logits"),
        ({"categorical": "y"}, "not a feature"),
        ({"data": ROWS["y", "s"]}, "1 to 1,000 features"),
        ({"data": cl.Files("rows.csv", "stream")}, "in memory"),
        ({"data": ROWS.with_columns(s=pl.col("s") * 9)}, "needs threshold="),
        ({"metric": "flag_rate"}, "neither better nor worse"),
        ({"metric": "ks"}, "single rows"),
        ({"metric": "cost"}, "needs a cost"),
        ({"partly_labelled": True}, "does not go with segments"),
        ({"threshold": cl.Policy(0.8, review_from=0.2)}, "review band"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(cl.InputError, match=words):
        cl.segments("y", "s", **{"data": ROWS} | options)


def test_features_that_do_not_line_up():
    rows = pd.DataFrame({"y": [0, 1, 1], "s": [0.1, 0.2, 0.9], "x": [1, 2, 3]})
    with pytest.raises(cl.InputError, match="indexes differ"):
        cl.segments(rows["y"], rows["s"], features=rows[["x"]][::-1])


def test_the_command(cutline, tmp_path):
    ROWS.rename({"region": "<b>Region"}).write_csv(file := tmp_path / "rows.csv")
    read, page = (file, "--truth", "y", "--score", "s"), tmp_path / "page.html"
    run = cutline("segments", *read, "--output", page, "--table", tmp_path / "t.csv")
    assert run.code == 0 and run.prose.startswith("The model is worse where <b>Region = north and age >= 70:")
    assert "<b>Region" not in page.read_text() and len(pl.read_csv(tmp_path / "t.csv")) == 1
    facts = cutline("segments", *read, "--feature", "AGE", "--metric", "recall", "--json").json
    assert (facts["features"], facts["metric"]) == (["AGE"], "sensitivity")
