"""Rows that are dropped never help a model through a gate."""

import numpy as np
import polars as pl
import pytest

import cutline as cl


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.fixture
def crashed():
    """The same model twice, but `new` has no answer for half of the positives."""
    random = np.random.default_rng(0)
    y = np.arange(4000) % 4 == 0
    old = 1 / (1 + np.exp(2 - 4 * y - random.normal(size=4000)))
    lost = np.arange(4000) % 8 == 0
    frame = pl.DataFrame({"y": y, "old": old, "new": np.where(lost, np.nan, old), "site": np.arange(4000) % 3})
    return frame.fill_nan(None).with_columns(old_says=pl.col("old") >= 0.5, new_says=pl.col("new") >= 0.5)


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize(
    "asked",
    [
        ("--score", "old", "--score", "new", "--baseline", "old", "--require", "roc_auc >= -0.02"),
        ("--pred", "old_says", "--pred", "new_says", "--baseline", "old_says", "--require", "recall >= -0.02"),
    ],
)
def test_a_model_that_crashed_on_half_of_the_positives_does_not_pass(crashed, cutline, tmp_path, engine, asked):
    crashed.write_csv(path := tmp_path / "rows.csv")
    run = cutline("compare", path, "--truth", "y", *asked, "--drop-missing", "--engine", engine, "--json")
    assert (run.code, run.json["status"]) == (3, "unproven")
    assert "missing answers" in run.json["conditions"][0]["reason"]
    assert "missing-answers" in [finding["code"] for finding in run.json["findings"]]


def test_the_baselines_own_missing_answers_do_not_block_the_other_model(crashed):
    both = cl.compare("y", ["old", "new"], data=crashed, drop_missing=True)
    assert both.check("roc_auc >= -0.02", baseline="new")
    assert not both.check("roc_auc >= -0.02", baseline="old", guarantee=False)


def test_every_gate_counts_missing_answers_as_mistakes(crashed):
    rows = {"data": crashed, "drop_missing": True}
    scored, decided = cl.evaluate("y", "new", **rows), cl.confusion("y", "new_says", **rows)
    many = cl.multiclass("y", "new_says", **rows)
    gates = {
        "scores": lambda target: scored.check(f"recall >= {target}", threshold=0.5),
        "at": lambda target: scored.at(0.5).at_prevalence(0.1).check(f"recall >= {target}"),
        "flipped": lambda target: decided.flip().check(f"specificity >= {target}"),
        "labels": lambda target: decided.check(f"recall >= {target}"),
        "groups": lambda target: cl.slices("y", "new", by="site", **rows).check(f"recall >= {target}", threshold=0.5),
        "classes": lambda target: many.check(f"recall >= {target}"),
        "a class": lambda target: many[True].check(f"recall >= {target}"),
        "goal": lambda target: scored.choose(f"maximize specificity where recall >= {target}"),
    }
    # It catches 98% of the positives that it answers for, and so 49% of them all.
    assert {name: gate(0.9).status for name, gate in gates.items()} == dict.fromkeys(gates, "unproven")
    assert {name: gate(0.35).status for name, gate in gates.items()} == dict.fromkeys(gates, "met")


def test_a_model_does_not_win_by_skipping_the_hard_rows():
    random = np.random.default_rng(1)
    y = random.random(4000) < 0.5
    old, new = 1.5 * y + random.normal(size=4000), 2 * y + random.normal(size=4000)
    assert cl.compare(y, {"old": old, "new": new}).winner == "new"
    skipping = cl.compare(y, {"old": old, "new": np.where(random.random(4000) < 0.3, np.nan, new)}, drop_missing=True)
    assert skipping.winner is None
    assert "rows that it did not answer" in " ".join(str(skipping).split())


@pytest.mark.parametrize("flagged", [0.01, 0.2])
def test_labels_that_go_missing_with_the_score_prove_nothing(flagged):
    random = np.random.default_rng(2)
    y = random.random(20_000) < 0.1
    score = y + random.normal(size=len(y))
    threshold = float(np.quantile(score, 1 - flagged))
    seen = np.where((score >= threshold) | (random.random(len(y)) < 0.3), y, np.nan)
    too_high = 1.3 * np.mean(score[y] >= threshold)
    evaluation = cl.evaluate(seen, score, drop_missing=True)
    assert evaluation.at(threshold).recall > too_high
    for gate in (
        evaluation.check(f"recall >= {too_high}", threshold=threshold),
        evaluation.choose(f"maximize specificity where recall >= {too_high}"),
        cl.confusion(seen, score >= threshold, drop_missing=True).check(f"recall >= {too_high}"),
    ):
        assert gate.status == "unproven"
        assert "labels-missing-with-score" in codes(gate)
        assert "The data prove" not in str(gate)


def test_labels_that_go_missing_at_random_raise_no_alarm():
    alarms = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        y = random.random(1000) < 0.3
        seen = np.where(random.random(1000) < 0.6, y, np.nan)
        alarms += "labels-missing-with-score" in codes(
            cl.evaluate(seen, y + random.normal(size=1000), drop_missing=True)
        )
    assert alarms <= 2


@pytest.mark.parametrize("lazily", [False, True])
def test_a_gate_says_where_only_the_baseline_gave_no_answer(crashed, lazily):
    # Of the 500 rows that `new` lacks, `half` lacks 250.
    frame = crashed.with_columns(half=pl.when(pl.int_range(pl.len()) % 16 != 0).then("old"), same="new")
    models = cl.compare("y", ["old", "new", "half", "same"], data=frame.lazy() if lazily else frame, drop_missing=True)
    found = models.check("roc_auc >= -0.02", baseline="new").findings
    unjudged = {finding.model: finding.message for finding in found if finding.code == "rows-not-judged"}
    assert unjudged.keys() == {"old", "half"}
    assert "500 labelled rows" in unjudged["old"]
    assert "250 labelled rows" in unjudged["half"]
