"""What a column is depends on its values, and never on where they come from."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.engines import sizes
from cutline.engines.dataset import read
from cutline.inputs.request import Request
from cutline.inputs.sources import Files


def sources(frame, folder):
    frame.write_csv(folder / "rows.csv")
    frame.write_parquet(folder / "rows.parquet")
    frame.write_ndjson(folder / "rows.jsonl")
    yield from (frame, frame.lazy(), frame.to_arrow(), frame.to_dict(as_series=False), frame.cast(pl.String))
    yield frame.to_arrow().to_reader()
    for name in ("rows.csv", "rows.parquet", "rows.jsonl"):
        yield from (folder / name, Files(folder / name, "stream"))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(sizes, "BATCH_CELLS", 4)


@pytest.mark.parametrize(
    ("truth", "answers", "options", "kind", "task"),
    [
        ([1, 2, 1, 2], [1, 2, 2, 2], {"pos_label": 1}, "labels", "binary"),
        ([1, 2, 1, 2], [1.0, 2.0, 2.0, 2.0], {"pos_label": 1}, "labels", "binary"),
        ([1, 2, 1, 2], [1.0, 2.0, 2.0, 2.0], {"pos_label": 2}, "scores", "binary"),
        ([1, 2, 1, 2], [1.0, 2.0, 2.0, 2.0], {"pos_label": 1, "lower_is_positive": True}, "scores", "binary"),
        ([0, 1, 0, 1], [0.0, 1.0, 1.0, 1.0], {}, "scores", "binary"),
        ([0, 1, 0, 1], [0, 1, 1, 1], {}, "labels", "binary"),
        ([0, 1, 0, 1], [0, 1, 1, 2], {}, "scores", "binary"),
        ([0, 1, 0, 1], [0.0, 1.0, 1.0, 0.5], {"pos_label": 0}, "scores", "binary"),
        ([0, 1, 0, 1], [False, True, True, True], {}, "labels", "binary"),
        ([0, 1, 0, 1], ["0", "1", "1", "refused"], {"unmatched": "wrong"}, "labels", "binary"),
        ([0, 1, 0, 1], [0, 1, 1, None], {"unmatched": "wrong"}, "labels", "binary"),
        (["a", "b", "a", "b"], [0, 1, 1, 1], {"pos_label": "a"}, "scores", "binary"),
        ([0, 1, 0, 7], [0, 1, 5, None], {"drop_missing": True}, "scores", "binary"),
        (["01", "02", "01", "02"], ["01", "02", "02", "02"], {"pos_label": "01"}, "labels", "binary"),
        (["01", "02", "03", "02"], ["01", "02", "02", "02"], {}, "labels", "multiclass"),
        ([0, 1, 2, 1], [0.0, 1.0, 2.0, 2.0], {}, "labels", "multiclass"),
        (["a", "b", "c", "b"], ["a", "b", "b", "b"], {}, "labels", "multiclass"),
    ],
)
def test_the_values_decide(truth, answers, options, kind, task, tmp_path):
    for data in sources(pl.DataFrame({"y": truth, "m": answers}), tmp_path):
        schema = read(Request(truth="y", models={"": "m"}, data=data, **options)).schema
        assert (schema.kinds[""], schema.task) == (kind, task), data


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.integers(1, 2)] * 2), min_size=2, max_size=8), st.sampled_from([int, float]))
def test_every_source_counts_alike(tmp_path_factory, pairs, kind):
    pairs = [(1, 1), (2, 2), *pairs]
    frame = pl.DataFrame([(y, kind(m), 3 - y) for y, m in pairs], ["y", "m", "wrong"], orient="row")
    for data in sources(frame, tmp_path_factory.mktemp("rows")):
        compared = cl.compare("y", ["m", "wrong"], data=data, pos_label=1)
        assert (compared["m"].tp, compared["m"].fp) == (pairs.count((1, 1)), pairs.count((2, 1)))
        assert compared["wrong"].accuracy == 0


def test_half_stars_are_classes():
    assert cl.slices([0.5, 1.0, 1.5, 1.5], [0.5, 1.0, 1.5, 1.0], by=[1] * 4)[1].accuracy == 0.75


@pytest.mark.parametrize("data", [pl.Series([1]), pd.Series([1]), np.ones(3)])
def test_one_column_is_no_table(data):
    with pytest.raises(cl.InputError, match="must be a data frame"):
        cl.evaluate("y", "s", data=data)


def test_a_word_among_scores_is_named():
    with pytest.raises(cl.InputError, match="'oops'"):
        cl.slices([0, 1, 0, 1], ["0.2", "0.9", "oops", "0.7"], by=[1, 1, 2, 2])


def test_numbers_as_text_follow_the_rules_of_files():
    assert cl.evaluate([0, 1, 0, 1], pd.Series(["0,2", "90%", "0,8", "0,7"])).roc_auc == 0.75


@pytest.mark.parametrize("wrap", [lambda reader: reader, pl.scan_arrow_c_stream])
def test_a_stream_is_read_once(wrap):
    table = pa.table({"y": [0, 1, 0, 1], "a": [3, 9, 4, 2], "b": [0, 1, 0, 1], "g": ["n", "n", "s", "s"]})
    assert cl.slices("y", "a", by="g", data=wrap(table.to_reader()))["n"].roc_auc == 1
    assert cl.compare("y", ["a", "b"], data=wrap(table.to_reader()))["a"].roc_auc == 0.5


def test_a_column_that_is_a_stream_is_read_once():
    for scores in (iter([3, 9, 4, 2]), pa.table({"a": [3, 9, 4, 2]}).to_reader()):
        assert cl.slices([0, 1, 0, 1], scores, by=["n", "n", "s", "s"])["s"].roc_auc == 0


def test_numerals_as_text_do_not_say_which_column_is_whose():
    truth = [str(number) for number in range(12)]
    with pytest.raises(cl.InputError, match="labels="):
        cl.multiclass(truth, np.eye(12))
    assert cl.multiclass(truth, np.eye(12), labels=truth).accuracy == 1
    assert cl.multiclass(truth, pd.DataFrame(np.eye(12))).accuracy == 1
    assert cl.multiclass(truth[:10], np.eye(10)).accuracy == 1


@pytest.mark.parametrize("truth", [[0, 1, -100], [0, 1, 2, -100], [0, 2, -1], [0, 1, 255], ["0", "1", "-100"]])
def test_a_code_for_no_label_takes_no_column(truth):
    with pytest.raises(cl.InputError, match=f"missing={truth[-1]} .*labels="):
        cl.multiclass(truth, np.eye(len(truth), 3))


@pytest.mark.parametrize("truth", [[-1, 0, 1], [-1, 1], [-2, 0, 2], [1, 2, 4], [10, 20, 300], [-1, 0, 1, 2]])
def test_other_numbers_are_classes(truth):
    assert cl.multiclass(truth, np.eye(len(truth))).accuracy == 1


def test_a_code_that_is_never_predicted_is_no_class():
    with pytest.raises(cl.InputError, match="missing=-100"):
        cl.multiclass([0, 1, 2, -100], [0, 1, 2, 1])
    assert cl.multiclass([0, 1, 2, -100], [0, 1, 2, 1], missing=-100, drop_missing=True).accuracy == 1


@pytest.mark.parametrize("options", [{}, {"unmatched": "wrong"}])
@pytest.mark.parametrize("truth", [[0, 1, 0, 1], ["a", "b", "c", "b"]])
def test_a_word_among_fractions_is_located(truth, options, tmp_path):
    for data in sources(pl.DataFrame({"y": truth, "m": ["0.2", "0.9", "oops", "0.7"], "g": [1] * 4}), tmp_path):
        with pytest.raises(cl.InputError, match=r"'m' must hold numbers.*'oops'.*(row 3|line [34])"):
            cl.slices("y", "m", by="g", data=data, **options)


def test_a_word_among_scores_in_a_small_file_is_located(tmp_path):
    (tmp_path / "rows.csv").write_text("y;a;b\n0;0,2;0\n1;0,9;1\n0;oops;1\n1;0,7;1\n")
    for call, models in ((cl.evaluate, "a"), (cl.compare, ["a", "b"])):
        with pytest.raises(cl.InputError, match=r"'oops' (on|at) line 4 of"):
            call("y", models, data=tmp_path / "rows.csv")


def test_fractions_that_are_classes_may_stand_beside_a_word():
    stars = ["0.5", "1.5", "2.5", "unrated"]
    assert cl.slices(stars, stars, by=[1] * 4)[1].accuracy == 1
