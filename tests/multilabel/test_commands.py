"""Every command that takes --multilabel."""

import numpy as np
import polars as pl
import pytest

import cutline as cl

SCORES, DECISIONS = "--score o_* --score n_*", "--pred d_* --pred e_*"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, columns = np.random.default_rng(0), {"group": ["x", "z"] * 60}
    for label in "ab":
        truth = rng.integers(0, 2, 120)
        old, new = (0.6 * rng.random(120) + gain * truth for gain in (0.1, 0.4))
        own = {"y": truth, "o": old, "n": new, "d": old > 0.5, "e": new > 0.5}
        columns |= {f"{name}_{label}": values for name, values in own.items()}
    pl.DataFrame(columns).write_csv("t.csv")
    return "t.csv"


@pytest.mark.parametrize(
    "words",
    [
        "evaluate --score n_* --by group",
        "evaluate --pred e_*",
        "check --score n_* --require macro_roc_auc>=0.6",
        "choose --score n_* --goal recall>=0.5",
        f"compare {SCORES}",
        f"compare {SCORES} --by group --threshold 0.5",
        f"compare {DECISIONS}",
        f"compare {SCORES} --baseline o --require macro_roc_auc>=0",
        f"report {SCORES} --output r.html",
        f"report {DECISIONS} --output r.html",
    ],
)
def test_it_runs(cutline, table, words):
    command, *options = words.split()
    done = cutline(command, table, "--multilabel", "--truth", "y_*", *options)
    assert done.code == 0, done


def test_apply_asks_for_a_pattern(cutline, table):
    cl.Policy.for_labels({"a": 0.5, "b": 0.5}).save("p.json")
    assert "--score 'p_*'" in cutline("apply", "p.json", table, "--output", "o.csv").err
