"""What an editor knows of the public results, and that a class's name tells which it is."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import cutline as cl

PROGRAM = """
from typing import assert_type
import cutline as cl

cmp = cl.compare([1, 0], {"old": [0.9, 0.1], "new": [0.8, 0.3]})
assert_type(cmp["new"].at(0.5), cl.Confusion)
assert_type(cmp["new"].at(0.5).recall, float)
assert_type(cmp.choose("maximize f1").choices["new"], cl.Choice)
assert_type(cl.slices([1, 0], [0.9, 0.1], by=["a", "b"])["a"].interval("auc"), cl.Estimate)
assert_type(cl.compare({"a": cl.Confusion(tp=1, fp=1, fn=1, tn=1)})["a"], cl.Confusion)
assert_type(cl.multiclass([0, 1, 2], [0, 1, 1])[0].at_prevalence(0.1), cl.Confusion)
"""


def test_results_have_precise_types(tmp_path):
    mypy = pytest.importorskip("mypy.api")
    (tmp_path / "program.py").write_text(PROGRAM)
    out, error, code = mypy.run(["--follow-imports=silent", str(tmp_path / "program.py")])
    assert code == 0, out + error


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(cl.__file__).parent.rglob("*.py")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
