"""JSON in which a line is not a row."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.basics import limits
from cutline.files import Wanted, open_files, text

ROWS = [{"gold": {"y": y}, "note": '}{"\\', "p": [1 - s, s]} for y, s in ((0, 0.2), (1, 0.7), (1, 0.4), (0, 0.5))]
FORMS = {
    "one line": json.dumps(ROWS).encode(),
    "indented": json.dumps(ROWS, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": json.dumps(ROWS, indent="\t").encode("utf-16"),
    "gzip": gzip.compress(json.dumps(ROWS).encode()),
    "jq": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "two arrays": f"{json.dumps(ROWS[:1])}\n{json.dumps(ROWS[1:])}".encode(),
    "wrapped": json.dumps({"model": "a", "tags": [{"k": 1}], "results": ROWS}, indent=1).encode(),
    "columns": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}).encode(),
    "pandas": pd.DataFrame(ROWS).to_json().encode(),
    "fenced": f"```json\n{json.dumps(ROWS, indent=1)}\n```\n".encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form, tmp_path):
    (path := tmp_path / "rows.json").write_bytes(FORMS[form])
    assert cl.evaluate("gold.y", "p[1]", data=path).roc_auc == 0.75


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json.dumps(ROWS)[:-1], "cut short"),
        (json.dumps(ROWS)[:-9], "cut short"),
        (json.dumps([*ROWS, 7, ROWS[0]]), "has '7' among them"),
        (json.dumps([*ROWS, {"gold": {"y": 1}, "p": [0, "x"]}]), "'x' on object 5"),
        (json.dumps([*ROWS, {"gold": 3, "p": [0, 1]}]), "1 missing value, the first at object 5"),
        ("[]", "no data rows"),
    ],
)
def test_no_row_is_lost_in_silence(content, complaint, tmp_path):
    (path := tmp_path / "rows.json").write_text(content)
    with pytest.raises(cl.InputError, match=complaint):
        cl.evaluate("gold.y", "p[1]", data=path)


@given(st.lists(st.text('{}[]",\\é得a', min_size=1), min_size=1, max_size=20), st.sampled_from([None, 1]))
def test_any_text_across_blocks(tmp_path_factory, values, indent):
    path = tmp_path_factory.getbasetemp() / "blocks.json"
    path.write_bytes(json.dumps([{"a": {"b": own}} for own in values], indent=indent, ensure_ascii=False).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "FIRST_BLOCK_BYTES", 16)
        patch.setattr(text, "BLOCK_BYTES", 7)
        assert open_files([path], Wanted(("a.b",)), encoding="utf-8").read()["a.b"].to_list() == values


def test_an_array_may_be_longer_than_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 500)
    (path := tmp_path / "rows.json").write_text(json.dumps(ROWS * 50))
    table = open_files([path], Wanted(("gold.y",)))
    assert len(table.read()) == table.estimated_rows() == 200
