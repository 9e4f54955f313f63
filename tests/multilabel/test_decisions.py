"""Thresholds for each label, their policy, gates, comparisons and groups."""

import json
import sqlite3

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import cutline as cl
from tests.multilabel.conftest import LABELS

GOAL = "maximize precision where recall >= 0.6"
PATTERNS = ("--multilabel", "--truth", "y_*", "--score", "p_*")


@pytest.fixture(scope="module")
def result(rows):
    return cl.multilabel(*rows, labels=LABELS)


@pytest.fixture
def path(frame, tmp_path):
    frame.drop("tags").write_csv(tmp_path / "rows.csv")
    return tmp_path / "rows.csv"


def test_labels_share_the_chance_of_error(rows, result):
    choice = result.choose(GOAL)
    alone = [cl.evaluate(y, p, confidence_level=1 - 0.05 / 4) for y, p in zip(rows[0].T, rows[1].T, strict=True)]
    assert list(choice.threshold.values()) == [own.choose(GOAL).threshold for own in alone]
    assert choice.threshold != {label: result[label].choose(GOAL).threshold for label in result}
    assert (choice.status, choice["hate"].threshold) == ("met", choice.threshold["hate"])
    assert choice.expected.value < result.at(choice.policy).macro_precision


def test_one_label_holds_all_back(result):
    choice = result.choose("recall >= 0.95")
    assert (choice.status, choice["abuse"].status, choice.policy.status) == ("unproven", "met", "unproven")
    failed = result.choose("recall >= 0.99 and precision >= 0.99")
    assert (failed.status, failed.policy, failed.to_dict()["status"]) == ("failed", None, "failed")


def test_a_goal_is_about_each_label(result):
    assert result.choose("maximize macro_f1").threshold == result.choose("maximize f1").threshold
    with pytest.raises(cl.InputError, match="a metric of one label"):
        result.choose("maximize micro_f1")


def test_the_policy_acts_alike_everywhere(rows, frame, result, tmp_path):
    choice = result.choose(GOAL)
    policy = cl.Policy.load(choice.policy.save(tmp_path / "policy.json"))
    expected = np.where(rows[1] >= list(choice.threshold.values()), "flag", "pass").tolist()
    assert (policy == choice.policy, policy.to_dict()["format"], policy.threshold) == (True, 1, choice.threshold)
    assert policy.decide(rows[1]).tolist() == expected
    assert policy.decide(rows[1][0]).tolist() == expected[0]
    scores = frame.select("^p_.*$")
    assert policy.decide(scores).tolist() == expected
    assert frame.select(policy.expr("p_*")).unnest("action").to_numpy().tolist() == expected
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(scores.columns)})")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", scores.rows())
    assert list(map(list, database.execute(f"SELECT {policy.sql(scores.columns)} FROM t"))) == expected
    database.close()


def test_a_policy_refuses_what_it_is_not_for(rows, result):
    policy = cl.Policy.for_labels({"spam": 0.5, "ham": 0.5})
    for call, message in [
        (lambda: policy.decide([[0.1, 0.2, 0.3]]), "each of 2 labels"),
        (lambda: policy.decide([[0.1, np.nan]]), "needs a score"),
        (lambda: result.at(policy), "no column for"),
        (lambda: result["spam"].at(policy), "many labels"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            call()


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_choose_apply_and_check_from_the_command(cutline, rows, frame, path, tmp_path, suffix):
    policy, output = tmp_path / "policy.json", tmp_path / f"actions.{suffix}"
    assert cutline("choose", path, *PATTERNS, "--goal", GOAL, "--save", policy).code == 0
    frame.write_ndjson(tmp_path / "rows.jsonl")
    applied = cutline("apply", policy, tmp_path / f"rows.{suffix}", "--score", "p_*", "--output", output)
    assert "600 rows of 4 labels" in applied.out
    actions = (pl.read_csv if suffix == "csv" else pl.read_ndjson)(output).select(f"action_{own}" for own in LABELS)
    flagged = rows[1] >= list(cl.Policy.load(policy).threshold.values())
    assert ((actions.to_numpy() == "flag") == flagged).all()
    gate = cutline("check", path, *PATTERNS, "--policy", policy, "--require", "recall >= 0.6", "--json")
    assert (gate.code, [own["label"] for own in json.loads(gate.out)["conditions"]]) == (0, LABELS)
    assert json.loads(gate.out)["metrics"]["micro_f1"]["value"] == pytest.approx(
        metrics.f1_score(rows[0], flagged, average="micro")
    )


def test_models_are_paired(rows):
    truth, scores = rows
    nudged = scores + 0.03 * truth
    both = cl.compare(truth, {"old": scores, "new": nudged, "same": scores}, threshold=0.5)
    gap = both.difference("macro_average_precision", "new", "old")
    assert gap.value == pytest.approx(
        metrics.average_precision_score(truth, nudged) - metrics.average_precision_score(truth, scores)
    )
    # Each one's own interval covers the other.
    assert both["new"].interval("macro_average_precision").low < both["old"].macro_average_precision
    assert (both.winner, both.difference("macro_f1", "same", "old").p_value) == ("new", 1)
    assert both.check("macro_f1 >= -0.05", baseline="old").status == "met"


def test_separate_test_sets(rows):
    truth, scores = rows
    halves = {"a": cl.multilabel(truth[:300], scores[:300]), "b": cl.multilabel(truth[300:], scores[300:] / 2)}
    gap = cl.compare(halves, confidence_level=0.9).difference("macro_recall", "a", "b", threshold=0.5)
    assert (gap.value, gap.method, gap.low > 0) == (halves["a"].at(0.5).macro_recall, "unpaired", True)


def test_a_worse_group_is_found(rows, tmp_path):
    truth, scores = rows
    site = np.arange(600) % 2
    groups = cl.slices(truth, np.where(site[:, None], scores / 2, scores), by=site)
    assert groups[0].macro_roc_auc == pytest.approx(metrics.roc_auc_score(truth[::2], scores[::2]))
    assert groups.gaps("macro_recall").filter("worse")["group"].to_list() == ["1"]
    assert (
        groups.with_threshold(dict.fromkeys(range(4), 0.25))[1].macro_f1
        == cl.multilabel(truth[1::2], scores[1::2] >= 0.5).macro_f1
    )
    gate = groups.check("recall >= 0.3", threshold=cl.Policy.for_labels(dict.fromkeys(range(4), 0.5)))
    assert (gate.status, gate.conditions[-1].subject) == ("failed", "1 / 3")


def test_charts_and_reports(cutline, result, path, tmp_path):
    assert result.plot.table("roc")["label"].unique(maintain_order=True).to_list() == LABELS
    assert result.plot.table("confusion")["count"].sum() == 2400
    assert set(result.plot.table("intervals", "macro_f1", "micro_f1")["name"]) == {"macro_f1", "micro_f1"}
    assert result.to_metrics()["spam/roc_auc"] == result["spam"].roc_auc
    assert cutline("report", path, *PATTERNS, "--goal", GOAL, "--output", tmp_path / "report.html").code == 0
    assert "Which threshold for which label?" in (tmp_path / "report.html").read_text()
