"""Every form in which people hold many labels gives the same result, or a message that names the fault."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

import cutline as cl
from cutline.engines import sizes
from tests.multilabel.conftest import LABELS


def _starting(frame, prefix):
    return frame.select(pl.selectors.starts_with(prefix))


FORMS = {
    "lists of rows": lambda y, p, _: cl.multilabel(y.tolist(), p.tolist()),
    "sparse": lambda y, p, _: cl.multilabel(sparse.csr_matrix(y), sparse.coo_array(p)),
    "signs": lambda y, p, _: cl.multilabel(2 * y - 1, np.asfortranarray(p)),
    "numbers of labels": lambda y, p, _: cl.multilabel([np.flatnonzero(row).tolist() for row in y], p),
    "sets": lambda _, p, frame: cl.multilabel([set(row) for row in frame["tags"]], p),
    "frames": lambda _, __, frame: cl.multilabel(_starting(frame, "y_"), _starting(frame, "p_").to_pandas()),
    "patterns": lambda _, __, frame: cl.multilabel("y_*", "p_*", data=frame),
    "a lazy column of lists": lambda _, __, frame: cl.multilabel("tags", "p_*", data=frame.lazy()),
    "words": lambda y, p, _: cl.multilabel(dict(enumerate(np.where(y.T, "yes", "no"))), p, pos_label="yes"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_in_memory(rows, frame, form):
    expected = metrics.average_precision_score(*rows)
    assert FORMS[form](*rows, frame).macro_average_precision == pytest.approx(expected)


@pytest.mark.parametrize("written", [";".join, "|".join, ", ".join, repr, json.dumps, lambda row: str(np.array(row))])
def test_lists_as_text_in_a_file(rows, frame, tmp_path, written):
    frame.with_columns(tags=pl.Series(list(map(written, frame["tags"].to_list())))).write_csv(tmp_path / "rows.csv")
    result = cl.multilabel("tags", "p_*", data=tmp_path / "rows.csv")
    assert dict(result.table().select("label", "positives").rows()) == dict(zip(LABELS, rows[0].sum(0), strict=True))


@pytest.mark.parametrize("truth", ["y_*", "tags"])
@pytest.mark.parametrize("suffix", ["parquet", "ndjson", "csv"])
def test_files(rows, frame, tmp_path, suffix, truth):
    saved = frame.with_columns(_starting(frame, "y_").cast(pl.Boolean))
    saved = saved.with_columns(pl.col("tags").list.join(";")) if suffix == "csv" else saved
    getattr(saved, f"write_{suffix}")(path := tmp_path / f"rows.{suffix}")
    assert cl.multilabel(truth, "p_*", data=path).macro_roc_auc == pytest.approx(metrics.roc_auc_score(*rows))


def test_lists_of_marks_and_of_scores(rows, tmp_path):
    pl.DataFrame({"y": rows[0].tolist(), "p": rows[1].tolist()}).write_ndjson(path := tmp_path / "rows.jsonl")
    result = cl.multilabel("y[*]", "p[*]", data=path, labels=LABELS)
    assert result["spam"].roc_auc == pytest.approx(metrics.roc_auc_score(rows[0][:, 3], rows[1][:, 3]))
    for columns, hint in ((("y", "p[*]"), r"'y\[\*\]'"), (("y[*]", "p"), "Scores need a column for each")):
        with pytest.raises(cl.InputError, match=hint):
            cl.multilabel(*columns, data=path)


def test_words_in_a_file(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y_a,y_b,p_a,p_b\nyes,no,0.9,0.6\nNo,yes,0.1,0.4\n?,yes,0.5,0.5\n")
    result = cl.multilabel("y_*", "p_*", data=path, pos_label="yes", missing=["?"], drop_missing=True)
    assert (result["a"].roc_auc, result["b"].roc_auc, result.dropped) == (1, 0, 1)


def test_logits(rows):
    truth, scores = rows
    result, plain = cl.multilabel(truth, np.log(scores / (1 - scores)), logits=True), cl.multilabel(truth, scores)
    assert (result.threshold, result.micro_log_loss) == (
        0,
        pytest.approx(metrics.log_loss(truth.ravel(), scores.ravel())),
    )
    assert result.interval("macro_brier").high == pytest.approx(plain.interval("macro_brier").high)
    assert result.summary()["value"].to_list() == pytest.approx(plain.summary()["value"].to_list())


def test_streamed_rows_give_the_same(frame, tmp_path, monkeypatch):
    saved = frame.drop("tags").with_columns(weight=1.0 + pl.int_range(600) % 3)
    saved[7, "p_spam"] = None
    saved.write_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(sizes, "BATCH_CELLS", 3000)
    monkeypatch.setattr(sizes, "RANGE_CELLS", 1600)
    options = {"sample_weight": "weight", "drop_missing": True, "by": "site", "multilabel": True}
    held, streamed = (
        cl.slices("y_*", "p_*", data=cl.Files(tmp_path / "rows.parquet", engine), **options)
        for engine in ("memory", "stream")
    )
    for first, second in ((held.overall, streamed.overall), (held[1], streamed[1])):
        for column, tolerance in (("value", 1e-12), ("low", 5e-4), ("high", 5e-4)):
            assert second.summary()[column].to_list() == pytest.approx(first.summary()[column].to_list(), abs=tolerance)
    assert streamed.overall.dropped == 1


def test_labels_pick_columns_and_say_what_they_leave_out(rows, frame):
    result = cl.multilabel("tags", "p_*", data=frame, labels=["spam", "abuse"])
    assert result.macro_roc_auc == pytest.approx(metrics.roc_auc_score(*(own[:, [3, 0]] for own in rows)))
    assert "'fraud' and 'hate'" in next(own.message for own in result.findings if own.code == "labels-left-out")


def test_the_longer_pattern_picks_first():
    data = pl.DataFrame({"y_a": [1, 0], "y_b": [0, 1], "y_pred_a": [1, 1], "y_pred_b": [0, 1]})
    assert cl.multilabel("y_*", "y_pred_*", data=data).hamming_loss == 0.25


def test_later_changes_to_the_arrays_change_nothing(rows):
    truth, scores = (np.asfortranarray(own.copy()) for own in rows)
    result = cl.multilabel(truth, scores)
    truth[:], scores[:] = 0, 0
    assert result.macro_roc_auc == pytest.approx(metrics.roc_auc_score(*rows))


def test_missing_scores_count_against_a_gate(rows):
    truth = rows[0]
    scores = np.where(np.arange(600)[:, None] % 3, truth * 0.8 + 0.1, np.nan)
    result = cl.multilabel(truth, scores, drop_missing=True, threshold=0.5)
    assert (result.macro_recall, result.dropped) == (1, 200)
    assert [result.check(f"{name} >= 0.8").status for name in ("macro_recall", "recall")] == ["unproven"] * 2
    assert result.check("micro_recall >= 0.5").status == "met"


@pytest.mark.parametrize(
    ("truth", "scores", "options", "message"),
    [
        ([[1, 0], [0, 1]], [[0.1, 0.2, 0.3]] * 2, {}, "3 columns, but the 2 labels"),
        ([[1, 0], [-1, 1], [0, 1]], [[0.1, 0.2]] * 3, {}, "values are -1, 0 and 1"),
        ([[1, 0], [None, 1]], [[0.1, 0.2]] * 2, {}, "1 missing value, the first at row 2"),
        ([[1, 0], [0, 1]], [0.1, 0.2], {}, "Scores need a column for each label"),
        ([[1, 0], [0, 1]], [[0.1, 0.2]] * 3, {}, "has 2 rows"),
        ({"a": [1], "b": [0]}, {"a": [0.1], "c": [0.2]}, {}, "no column for 'b'"),
        ([["a"], ["b", "c"]], {"a": [0.1, 0.2], "b": [0.3, 0.4]}, {}, "also lists 'c'"),
        ([["a"], ["A", "b"]], [["a"], []], {}, "letter case"),
        ([[], []], [[], []], {}, "1 to 5,000 labels"),
        ([[1, 0], [0, 1]], [[0.1, 0.2]] * 2, {"prevalence": 0.1}, "many labels"),
        ([[1, 0], [0, 1]], [[0.1, 0.2]] * 2, {"threshold": [0.5]}, "thresholds are for 1 label"),
        (sparse.coo_array((10**7, 1000)), [[0.1]], {}, "the limit is"),
    ],
)
def test_bad_input_is_named(truth, scores, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.multilabel(truth, scores, **options)
