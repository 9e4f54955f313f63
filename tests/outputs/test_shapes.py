"""Matrices, lists, levels and markers where one plain column was expected."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

import cutline as cl

Y, PAIRS = [0, 1, 1, 0], [[0.8, 0.2], [0.3, 0.7], [0.6, 0.4], [0.5, 0.5]]
CLASSES, TRIPLES = [0, 2, 1, 2], [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7], [0.5, 0.4, 0.1], [0.2, 0.2, 0.6]]
CONTAINERS = {
    "lists": lambda rows: rows,
    "array": np.array,
    "rows": lambda rows: list(np.array(rows)),
    "polars": pl.Series,
    "polars array": lambda rows: pl.Series(np.array(rows)),
    "pandas": pd.Series,
    "pandas frame": pd.DataFrame,
    "arrow": pa.array,
}


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.fixture(params=["polars", "pandas", "lazy", "duckdb", "parquet", "jsonl", "json"])
def source(request, tmp_path):
    def made(columns):
        frame, path = pl.DataFrame(columns), tmp_path / f"rows.{request.param}"
        writers = {"parquet": frame.write_parquet, "jsonl": frame.write_ndjson, "json": frame.write_json}
        if request.param in writers:
            writers[request.param](path)
            return path
        if request.param == "duckdb":
            return duckdb.from_arrow(frame.to_arrow())
        return {"polars": frame, "pandas": pd.DataFrame(columns), "lazy": frame.lazy()}[request.param]

    return made


@pytest.mark.parametrize("container", CONTAINERS)
def test_columns_follow_the_sorted_classes(container):
    pairs = CONTAINERS[container](PAIRS)
    assert cl.evaluate(Y, pairs).roc_auc == 0.75
    assert cl.evaluate(Y, pairs, pos_label=0).at(0.55).tp == 1
    assert cl.evaluate(["bad", "good", "good", "bad"], pairs, pos_label="bad").roc_auc == 0.75
    assert cl.evaluate(Y, pairs, labels=[1, 0]).roc_auc == 0.25
    assert cl.multiclass(CLASSES, CONTAINERS[container](TRIPLES)).accuracy == 0.75


def test_named_columns_follow_their_names():
    truth = ["spam", "ham", "ham", "spam"]
    assert cl.evaluate(truth, pd.DataFrame(PAIRS, columns=["spam", "ham"]), pos_label="spam").roc_auc == 0.75
    with pytest.raises(cl.InputError, match="'a' and 'b'"):
        cl.evaluate(Y, pd.DataFrame(PAIRS, columns=["a", "b"]))


def test_two_columns_in_comparisons_and_groups():
    models = {"a": np.array(PAIRS), "b": np.array(PAIRS)[:, 0]}
    assert cl.compare(Y, models, pos_label=1).difference("roc_auc", "a", "b").value == 0.5
    assert cl.slices(Y, np.array(PAIRS), by=list("aabb"), predicted=False)["b"].roc_auc == 0


def test_a_shape_with_several_meanings_names_each():
    with pytest.raises(cl.InputError, match=r"add up to 1.*logits=True.*cl\.compare"):
        cl.evaluate(Y, np.array(PAIRS) * 2)
    with pytest.raises(cl.InputError, match=r"cl\.multiclass.*cl\.multilabel"):
        cl.evaluate(Y, TRIPLES)
    with pytest.raises(cl.InputError, match=r"row 2 has not.*cl\.multilabel"):
        cl.multiclass([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]], TRIPLES)
    with pytest.raises(cl.InputError, match="one-hot rows or batches"):
        cl.multiclass(list(np.eye(3)[CLASSES]), list(np.log(TRIPLES)))


def test_lists_by_name(source):
    data = source({"y": Y, "k": CLASSES, "hot": np.eye(3, dtype=int)[CLASSES].tolist(), "p": PAIRS, "q": TRIPLES})
    assert cl.evaluate("y", "p", data=data).roc_auc == 0.75
    assert cl.evaluate("y", "p", data=data, pos_label=0).at(0.55).tp == 1
    for truth, model in (("k", "q"), ("k", "q[*]"), ("hot", "q")):
        assert cl.multiclass(truth, model, data=data).log_loss == pytest.approx(-np.log([0.7, 0.7, 0.4, 0.6]).mean())


def test_paths(source):
    gold, out = [{"label": y, "by": {"site": "ab"[y]}} for y in Y], [{"probs": p} for p in PAIRS]
    named = [dict(zip("210", row[::-1], strict=True)) for row in TRIPLES]
    data = source({"gold": gold, "out": out, "gold.other": Y[::-1], "k": CLASSES, "s": named, "out.probs[0]": Y})
    for path in ("out.probs[1]", "out.probs[-1]", 'out["probs"]'):
        assert cl.evaluate("gold.label", path, data=data).roc_auc == 0.75
    assert cl.evaluate("gold.other", "out.probs[0]", data=data).roc_auc == 1
    assert list(cl.slices("gold.label", "out.probs[1]", by="gold.by.site", data=data)) == ["a", "b"]
    assert cl.multiclass("k", "s.*", data=data).accuracy == 0.75
    with pytest.raises(cl.InputError, match=r"Did you mean 'gold\.label'"):
        cl.evaluate("gold.lable", "out.probs[1]", data=data)
    with pytest.raises(cl.InputError, match=r"such as 'gold\.label'"):
        cl.evaluate("gold", "out.probs[1]", data=data)


def test_rows_are_drawn_and_listed_by_a_path(source):
    data = source({"id": list(range(100)), "y": [0, 1] * 50, "out": [{"p": [0.5, row / 100]} for row in range(100)]})
    drawn = cl.sample("out.p[1]", 20, data=data, threshold=0.5)
    assert drawn["out.p[1]"].to_list() == pytest.approx([row / 100 for row in drawn["id"]])
    assert cl.errors("y", "out.p[1]", data=data, top=1)["id"].item() == 1


def test_a_longer_list_far_down_is_not_cut(source):
    data = source({"k": [0, 1, 2] * 400, "q": [[0.5, 0.25, 0.25]] * 1199 + [[0.25] * 4]})
    with pytest.raises(cl.InputError, match=r"equally long|missing value"):
        cl.multiclass("k", "q", data=data)


def test_one_hot_truth():
    expected = cl.multiclass(CLASSES, TRIPLES).to_dict()
    for truth in (np.eye(3)[CLASSES], np.eye(3, dtype=bool)[CLASSES].tolist(), list(np.eye(3)[CLASSES])):
        assert cl.multiclass(truth, TRIPLES).to_dict() == expected
    assert cl.multiclass(np.eye(3)[[1, 2, 1, 2]], TRIPLES).accuracy == 0.5
    assert cl.multiclass(pd.get_dummies(list("acbc")), TRIPLES)["c"].recall == 1
    assert cl.evaluate(np.eye(2)[Y], PAIRS).roc_auc == 0.75


def test_class_indices():
    table, ignored = np.array(TRIPLES[:3], np.float16), {"missing": [-100], "drop_missing": True}
    result = cl.multiclass([1, 0, -100], table, **ignored)
    assert result.matrix.tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 0]] and "class-indices" in codes(result)
    for truth in ([1, 2, -100], [0, 3, -100]):
        with pytest.raises(cl.InputError, match="labels="):
            cl.multiclass(truth, table, **ignored)


def test_ordered_levels(tmp_path):
    levels, grades = ["low", "mid", "high"], ["low", "high", "mid", "mid"]
    ordered, enum = pd.Categorical(grades, levels, ordered=True), pl.Series(grades, dtype=pl.Enum(levels))
    pl.DataFrame({"y": Y, "s": enum}).write_parquet(path := tmp_path / "rows.parquet")
    results = [cl.evaluate(Y, own) for own in (ordered, pd.Series(ordered), enum, pa.array(ordered))]
    for result in (*results, cl.evaluate("y", "s", data=path), cl.compare(Y, {"a": enum, "b": Y})["a"]):
        assert result.roc_auc == 0.875 and result.curve()["threshold"].to_list() == [2, 1, 0]
    assert isinstance(cl.compare(grades, {"a": enum, "b": enum})["a"], cl.Multiclass)
    with pytest.raises(cl.InputError, match="must hold numbers"):
        cl.evaluate(Y, pd.Categorical(grades))


MARKED = ["<0.01", "< 0.01", "0.01", "5", ">90", "90"]
ILL = [0, 1, 0, 1, 1, 0]


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("mark", [".", ","])
def test_markers_lie_just_beyond_their_limit(engine, mark, tmp_path):
    rows = [f"{y};{cell.replace('.', mark)}" for y, cell in zip(ILL, MARKED, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["y;s", *rows[2:4]]))
    (tmp_path / "b.csv").write_text("\n".join(["y;s", *rows[:2], *rows[4:]]))
    data = cl.Files(tmp_path, engine)
    for result in (cl.evaluate(ILL, MARKED), cl.evaluate("y", "s", data=data), cl.assess("y", "s", data=data)):
        assert result.roc_auc == pytest.approx(roc_auc_score(ILL, [0, 0, 1, 2, 4, 3]))
        assert (result.at(0.01).tn, result.at(90).fp) == (1, 1)
        assert "<0.01 (2 rows) and >90 (1 row)" in result.findings[0].message
    (tmp_path / "c.csv").write_text(f"y;s\n1;0{mark}005")
    with pytest.raises(cl.InputError, match="1 other value beyond that limit"):
        cl.evaluate("y", "s", data=data)


def test_only_scores_take_markers():
    with pytest.raises(cl.InputError, match="sample_weight must hold numbers"):
        cl.evaluate(ILL, range(6), sample_weight=MARKED)


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_logits(engine, tmp_path):
    random = np.random.default_rng(1)
    z, other = random.normal(0, 2, (2, 400))
    y, group = random.random(400) < expit(z), random.integers(0, 2, 400)
    pl.DataFrame({"y": y, "z": z, "other": other, "g": group}).write_parquet(path := tmp_path / "rows.parquet")
    given = {"data": cl.Files(path, engine), "logits": True}
    result, plain = cl.evaluate("y", "z", **given), cl.evaluate(y, expit(z))
    assert result.threshold == 0 and result.at(1).tp == (y & (z >= 1)).sum()
    assert result.brier == pytest.approx(brier_score_loss(y, expit(z)))
    assert result.calibration().to_metrics() == pytest.approx(plain.calibration().to_metrics())
    assert result.at_prevalence(0.1).log_loss == pytest.approx(plain.at_prevalence(0.1).log_loss)
    assert result.net_benefit([0.2]).row(0)[1:3] == pytest.approx((-np.log(4), plain.net_benefit([0.2]).row(0)[2]))
    assert cl.slices("y", "z", by="g", **given)[1].brier == pytest.approx(((y - expit(z))[group == 1] ** 2).mean())
    seen = cl.compare("y", ["z", "other"], **given).difference("brier", "z", "other")
    expected = cl.compare(y, {"z": expit(z), "other": expit(other)}).difference("brier", "z", "other")
    assert (seen.value, seen.low) == pytest.approx((expected.value, expected.low), rel=0.02)
    assert "Stated probability" in result.report(tmp_path / "report.html").read_text()


def test_extreme_logits_keep_their_loss():
    assert cl.evaluate([0, 1, 1], [50.0, -1000.0, 0.0], logits=True).log_loss == pytest.approx((1050 + np.log(2)) / 3)
    assert cl.evaluate(Y, np.log(PAIRS) + 3, logits=True).brier == pytest.approx(cl.evaluate(Y, PAIRS).brier)
    assert cl.evaluate([0, 1], [0.2, 0.7], logits=True).threshold == 0
    with pytest.raises(cl.InputError, match="not for labels"):
        cl.confusion(Y, Y, logits=True)
