"""The truth in one source, and the predictions in another."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.engines import sizes

RANDOM = np.random.default_rng(5)
Y = RANDOM.integers(0, 2, 300)
ROWS = pl.DataFrame({"id": range(300), "y": Y, "s": (RANDOM.random(300) + Y / 2) / 1.5})
SCORES, GOLD = ROWS.select("id", "s"), ROWS.select("id", "y").sample(fraction=1, shuffle=True, seed=0)
AUC = pytest.approx(roc_auc_score(Y, ROWS["s"]))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCORES.write_ndjson("scores.jsonl")
    GOLD.with_columns(pl.col("id").cast(float)).write_csv("gold.csv")
    return ["--truth", "y", "--score", "s", "--on", "id"]


def test_either_way_round(cutline, files):
    for first, second in (("scores.jsonl", "gold.csv"), ("gold.csv", "scores.jsonl")):
        assert cutline("evaluate", first, "--join", second, *files, "--json").json["metrics"]["roc_auc"]["value"] == AUC
    assert cutline("evaluate", "scores.jsonl", "--join", "gold.csv", *files, "--table", "gold.csv").code == 2
    assert "go together" in cutline("evaluate", "scores.jsonl", *files).err


def test_frames_and_files_mix(files):
    for data, join in ((SCORES, GOLD.to_pandas()), (SCORES.lazy(), "gold.csv"), ("scores.jsonl", GOLD.to_arrow())):
        assert cl.evaluate("y", "s", data=data, join=join, on="id").roc_auc == AUC


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_in_parts_on_disk(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "ROWS_JOINED", 70)
    monkeypatch.setattr(sizes, "BYTES_JOINED", 2000)
    monkeypatch.setattr("cutline.files.table.BATCH_ROWS", 1)
    for start in range(0, 300, 100):
        SCORES[start : start + 100].write_parquet(tmp_path / f"{start}.parquet")
    given = {"data": cl.Files(tmp_path, engine), "join": GOLD, "on": "id"}
    assert cl.evaluate("y", "s", **given).roc_auc == AUC
    gap = GOLD.with_columns(y=pl.when(pl.col("id") != 150).then("y"))
    with pytest.raises(cl.InputError, match=r"the first at row 51 of .*100\.parquet"):
        cl.evaluate("y", "s", **given | {"join": gap})
    with pytest.raises(cl.InputError, match=r"repeats 4 ids \(such as '0', '1' and '2'\)"):
        cl.evaluate("y", "s", **given | {"join": pl.concat([GOLD, ROWS[:4, :2]])})


def test_rows_without_a_partner():
    few = GOLD.filter(pl.col("id") % 3 > 0)
    with pytest.raises(cl.InputError, match=r"data= has 100 ids \(such as '0'.*join= lacks.*partly_labelled"):
        cl.evaluate("y", "s", data=SCORES, join=few, on="id")
    expected = cl.evaluate("y", "s", data=SCORES.join(few, "id", how="left"), partly_labelled=True).to_dict()
    for data, join in ((SCORES, few), (few, SCORES)):
        assert cl.evaluate("y", "s", data=data, join=join, on="id", partly_labelled=True).to_dict() == expected
    with pytest.raises(cl.InputError, match=r"join= has 1 id \('0'\) that data= lacks"):
        cl.evaluate("y", "s", data=SCORES[1:], join=GOLD, on="id", partly_labelled=True)
    with pytest.raises(cl.InputError, match="'id' is empty at row 1 "):
        cl.evaluate("y", "s", data=SCORES.with_columns(pl.col("id").replace(0, None)), join=GOLD, on="id")


def test_a_name_on_both_sides():
    given = {"data": {"id": [1, 2], "label": [1, 1]}, "join": {"id": [2, 1], "label": [0, 1]}, "on": "id"}
    with pytest.raises(cl.InputError, match=r"'data\.label' or 'join\.label'"):
        cl.confusion("label", "label", **given)
    assert cl.confusion("join.label", "data.label", **given).fp == 1
    with pytest.raises(cl.InputError, match=r"Neither.*Did you mean 'label'"):
        cl.confusion("lable", "data.label", **given)


def test_ids_of_two_columns_and_nested_values():
    data = pl.DataFrame({"doc": [1, 1, 2], "line": [1, 2, 1], "p": [[0.6, 0.3, 0.1], [0.1, 0.8, 0.1], [0.5, 0.2, 0.3]]})
    gold = pl.DataFrame({"doc": [2, 1, 1], "line": [1, 2, 1], "gold": [{"k": 2}, {"k": 1}, {"k": 0}]})
    assert cl.multiclass("gold.k", "p[*]", data=data, join=gold, on=["doc", "line"]).accuracy == pytest.approx(2 / 3)
