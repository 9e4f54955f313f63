"""The rows that drop_missing leaves out, and groups that are ranges, on every engine."""

import pickle

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline.engines.dataset import read
from cutline.inputs.request import TRUTH, Key, Request

ROWS = pl.DataFrame(
    [
        (1, 0.9, 7, "1", "n"),
        (1, None, 5, None, "n"),
        (0, None, None, None, "only here"),
        (0, 0.2, None, "0", "s"),
        (0, 0.4, 1, "1", "s"),
        (None, 0.1, 2, "0", "s"),
        (None, None, 3, "who knows", "s"),
    ],
    ["y", "share", "points", "said", "g"],
    orient="row",
)


def dataset(data, **options):
    models = {name: name for name in ("share", "points", "said")}
    return read(Request(truth="y", models=models, by={"g": "g"}, drop_missing=True, data=data, **options))


def cells(own, model, cut):
    ranking = own.sample.ranking(model)
    return ranking.table(np.array([cut], ranking.dtype)).take(0).sums["cases"].tolist()


def test_missing_answers_count_against_their_model(engine):
    whole = dataset(engine.data(ROWS))
    missing = whole.missing
    assert (whole.metadata.dropped, missing.unlabelled) == (5, 2)
    assert missing.unanswered == {"share": 2, "points": 2, "said": 2}
    share = missing.worst_case("share")
    assert list(share.schema.kinds) == ["share"]
    assert cells(share, "share", 0.5) == [1, 1, 1, 2]
    assert (share.sample.ranking("share").lowest, share.sample.ranking("share").highest) == (0, 1)
    assert list(share.groups()) == ["n", "only here", "s"]
    assert cells(missing.worst_case("points"), "points", 10**15) == [0, 2, 2, 1]
    assert missing.worst_case("said").sample.table("said").sums["cases"].tolist() == [1, 2, 1, 1]
    # The negative that neither answered stays, and the one that only `points` lacks goes.
    assert cells(missing.worst_case("share", beside="points"), "share", 0.5) == [1, 1, 1, 1]
    assert cells(missing.missingness("share"), "share", 0.15) == [0, 3, 1, 0]
    assert cells(missing.missingness("said"), "said", 1) == [1, 2, 1, 1]


def test_the_worst_of_reversed_scores():
    worst = dataset(ROWS, lower_is_positive=["share"]).missing.worst_case("share").sample.rows
    assert worst.scores["share"].tolist() == [-0.9, -np.inf, np.inf, -0.2, -0.4]


@pytest.mark.parametrize("logits", [None, True])
def test_the_worst_of_many_classes(logits):
    table = np.array([[0.8, 0.1, 0.1], [np.nan, 0.5, 0.2], [0.1, 0.2, 0.7], [0.2, 0.6, 0.2], [0.1, 0.1, 0.8]])
    models = {"table": table, "said": [0, 1, None, 1, 2]}
    missing = read(Request(truth=[0, 1, 2, 1, None], models=models, drop_missing=True, logits=logits)).missing
    table[:] = 0
    missing = pickle.loads(pickle.dumps(missing))
    sample = missing.worst_case("table").sample
    assert sample.rows.scores["table"][:, 1].tolist() == [0.5, 0, 0.5]
    assert sample.cells.keys[Key("prediction", "table")].tolist() == [0, 0, 2, 1]
    keys = missing.worst_case("said").sample.cells.keys
    assert (keys[TRUTH].tolist(), keys[Key("prediction", "said")].tolist()) == ([0, 1, 2], [0, 1, 3])
    top = missing.missingness("table").sample.rows
    assert top.positive.tolist() == [False, False, False, True]
    assert top.scores["table"][0] == pytest.approx(np.exp(0.8) / np.exp([0.8, 0.1, 0.1]).sum() if logits else 0.8)


@pytest.mark.parametrize("rows", [3000, 24_000])
def test_measurements_go_into_the_same_ranges_everywhere(engine, rows, monkeypatch):
    monkeypatch.setattr("cutline.engines.sizes.BATCH_CELLS", rows)
    random = np.random.default_rng(0)
    age = np.concatenate([np.arange(rows // 2) % 60 + 20.0, random.uniform(20, 80, rows - rows // 2 - 1), [np.nan]])
    age = np.append(age, random.uniform(20, 80, rows // 2))
    frame = pl.DataFrame({"y": np.arange(len(age)) % 2, "said": 1, "age": age})
    found, expected = (cl.slices("y", "said", by="age", data=data) for data in (engine.data(frame), frame.reverse()))
    names = [name for name, _ in expected.items()]
    edges = [int(name.split()[-1]) for name in names[:4]]
    assert np.abs(np.subtract(edges, [32, 44, 56, 68])).max() <= 5
    assert not any(edge % 5 for edge in edges)
    sizes = [*np.histogram(age, [0, *edges, 99])[0], 1]
    for sliced in (found, expected):
        assert [(name, own.tp + own.fp) for name, own in sliced.items()] == list(zip(names, sizes, strict=True))
