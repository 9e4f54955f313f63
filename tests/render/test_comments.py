"""Markdown for a pull request, and numbers for a tracker."""

import math
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.render.blocks import Table, Text
from cutline.render.markdown import as_comment
from examples.make_spam import make_spam

RANDOM = np.random.default_rng(3)
Y = RANDOM.random(300) < 0.4
OLD, NEW = (1 / (1 + np.exp(-(RANDOM.normal(size=300) + gap * (Y - 0.5)))) for gap in (1, 3))
RESULTS = {
    "evaluation": lambda: cl.evaluate(Y, NEW),
    "one class": lambda: cl.evaluate([1, 1], [0.0, 0.5]),
    "choice": lambda: cl.evaluate(Y, NEW).choose("maximize recall where fpr <= 0.2"),
    "calibration": lambda: cl.evaluate(Y, NEW).calibration(),
    "gate": lambda: cl.compare(Y, {"old": OLD, "new": NEW}).check("roc_auc >= 0", baseline="old"),
    "slices": lambda: cl.slices(Y, NEW, by=["a/b", "a?b", ".."] * 100).check("roc_auc >= 0.5"),
    "classes": lambda: cl.multiclass(list("abcabc"), list("abcacb")),
    "plan": lambda: cl.plan("recall >= 0.9"),
    "monitor": lambda: cl.monitor(cl.Policy(0.5), Y, NEW, time=[1, 2, 3] * 100, require="recall >= 0.5"),
}


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_both(name):
    result = RESULTS[name]()
    assert rendered(result.to_markdown()).startswith("<p><strong>")
    numbers = result.to_metrics()
    assert numbers
    assert all(type(value) is float and math.isfinite(value) for value in numbers.values())
    assert all(re.fullmatch(r"\w[\w.\- ]*(/\w[\w.\- ]*)*", key) for key in numbers)


def test_a_gate_has_each_models_values():
    gate, (old, new) = RESULTS["gate"](), (roc_auc_score(Y, own) for own in (OLD, NEW))
    numbers = gate.to_metrics()
    assert [numbers[key] for key in ("met", "old/roc_auc", "new/roc_auc")] == pytest.approx([1, old, new])
    assert [numbers["old_minus_new/roc_auc"], -numbers["required/new/roc_auc"]] == pytest.approx([old - new] * 2)
    assert f"| old | {old:.3f} |" in gate.to_markdown() and f"| new | {new:.3f} |" in gate.to_markdown()


def test_groups_whose_names_look_alike_stay_apart():
    numbers = RESULTS["slices"]().to_metrics()
    assert [numbers[f"{name}/rows"] for name in ("a_b", "a_b_", "_.")] == [100] * 3


@pytest.mark.parametrize("name", ["a|b", "<img src=x>", "[x](y)", "**b** `c`", "@team #12", "https://a.example"])
def test_names_stay_text(name):
    page = rendered(cl.compare(Y, {name: OLD, "new": NEW}).to_markdown())
    cell = name.replace("<", "&lt;").replace(">", "&gt;")
    assert f">{cell}</td>" in page.replace("\u2060", "")
    assert not re.search("<img|<a |<code|@team|#12|://", page)


def test_a_long_comment_can_still_be_posted():
    wide = Table(["name", "value"], [["long name " * 40, "1"]] * 400)
    comment = as_comment([Text("Met.", "lead"), wide, Table(["name"], [["short"]] * 400)])
    assert len(comment) < 65_536 and re.fullmatch(r"\*\*Met.*100 more rows.*left out.*", comment, re.DOTALL)


def test_the_command_keeps_its_exit_code(cutline, tmp_path):
    make_spam().write_csv(path := tmp_path / "spam.csv")
    typed = ["check", path, "--truth", "label", "--positive", "spam", "--score", "new", "--require", "auc <= 0.5"]
    run = cutline(*typed, "--markdown")
    assert run.code == 1 and run.out.startswith("**Failed")
    assert cutline(*typed, "--markdown", "--json").code == 2
