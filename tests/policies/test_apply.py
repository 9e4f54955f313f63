"""`Policy.apply` keeps the rows as they were, and writes all or nothing."""

import datetime
import gzip
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cutline as cl
from cutline.files import parquet

POLICY = cl.Policy(0.9, review_from=0.4)


def applied(folder, content, name="in.csv", output="out.csv", policy=POLICY, **options):
    (folder / name).write_bytes(content.encode())
    result = policy.apply(folder / name, "score", output=folder / output, **options)
    return result, folder / output


def test_other_cells_stay_as_they_were(tmp_path):
    lines = [",id,note,score,note", '0,007," a, ""b""\nc",0.90,NA', "1,1.10,,40%,-", "2,+49 (30) 1,TRUE,1e-3,é"]
    result, output = applied(tmp_path, "\n".join(lines))
    actions = ["action", "flag", "review", "pass"]
    assert output.read_text("utf-8") == "".join(f"{a},{b}\n" for a, b in zip(lines, actions, strict=True))
    assert result.to_dict()["actions"] == {"flag": 1, "review": 1, "pass": 1}


def test_a_spreadsheets_export(tmp_path):
    _, output = applied(tmp_path, "\ufeffScores\r\n\r\nid;Score;\r\na;0,95;\r\n;;\r\nb;-0,5;\r\n", output="out.tsv.gz")
    assert gzip.decompress(output.read_bytes()) == b"id\tScore\taction\na\t0,95\tflag\nb\t-0,5\tpass\n"


def test_a_formula_stays_text(tmp_path):
    result, output = applied(tmp_path, "note,score\n=cmd|x,0.1\n")
    assert output.read_text().splitlines()[1] == "'=cmd|x,0.1,pass"
    assert [finding.code for finding in result.findings] == ["formulas-defused"]


def test_text_becomes_numbers_only_where_nothing_is_lost(tmp_path):
    _, output = applied(tmp_path, f"id,n,big,score\n007,1,{10**20},0.95\n8,,1,0\n", output="out.parquet")
    assert pl.read_parquet(output).rows() == [("007", 1, str(10**20), 0.95, "flag"), ("8", None, "1", 0.0, "pass")]


def test_json_lines_keep_their_text(tmp_path):
    lines = ['{"score": 0.950, "tags": [1, {"a": 2.0}]}', '{"id": "7", "score": 0}']
    _, output = applied(tmp_path, "\n".join(lines), "in.jsonl", "out.jsonl")
    assert output.read_text() == f'{lines[0][:-1]}, "action": "flag"}}\n{lines[1][:-1]}, "action": "pass"}}\n'
    _, output = applied(tmp_path, "\n".join(lines), "in.jsonl")
    assert json.loads(pl.read_csv(output)["tags"][0]) == [1, {"a": 2.0}]


def test_parquet_keeps_its_types_across_pieces_and_files(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_PIECE_CELLS", 21)
    frame = pl.DataFrame({"score": pl.Series([0.9, 0.4, 0.1] * 9, dtype=pl.Float32), "raw": b"\0\xff", "id": range(27)})
    frame = frame.with_columns(tags=[1, 2], day=datetime.date(2024, 1, 1), wait=datetime.timedelta(1))
    for week, columns in enumerate((frame.columns, frame.columns[::-1])):
        (tmp_path / "in" / f"week={week}").mkdir(parents=True)
        frame.select(columns).write_parquet(tmp_path / "in" / f"week={week}" / "rows.parquet")
    for name in ("out.parquet", "out.csv"):
        POLICY.apply(tmp_path / "in", "score", output=tmp_path / name)
    actions = pl.Series(["flag", "review", "pass"] * 9)
    expected = pl.concat(frame.with_columns(week=pl.lit(week), action=actions) for week in "01")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), expected)
    assert pl.read_csv(tmp_path / "out.csv")["action"].equals(expected["action"])


def test_rows_without_a_score_go_only_when_asked(tmp_path):
    result, output = applied(tmp_path, "id,score\na,\nb,0.5\nc,NA\n", drop_missing=True)
    assert (output.read_text(), result.to_dict()["dropped"]) == ("id,score,action\nb,0.5,review\n", 2)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,score\na,0.5\nb,\n", {}, "missing on line 3"),
        ("id,score\na,0.5\nb,high\n", {}, "'high' on line 3"),
        ("id,score\na,\n", {"drop_missing": True}, "No rows are left"),
        ("id,score\n", {}, "no data rows"),
        ("Action,score\na,0.5\n", {}, "already have a column 'Action'"),
        ("id,score\na,0.5\nb,0.5\n", {"policy": cl.Policy({"a": 0.1}), "by": "id"}, "line 3.*the group 'b'"),
        ("id,score\na,0.5\n", {"output": "in.csv"}, "also an input"),
        ("id,score\na,0.5\n", {"output": "out.xlsx"}, "written as .csv"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(tmp_path, content, options, message):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(cl.InputError, match=message):
        applied(tmp_path, content, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.csv": content, "out.csv": "old"}


@pytest.mark.parametrize(("scale", "codes"), [(1, []), (100, ["flag-rate-differs"])])
def test_scores_on_another_scale_are_noticed(tmp_path, scale, codes):
    scores = [place / 1000 for place in range(1000)]
    policy = cl.evaluate([score > 0.9 for score in scores], scores).choose("maximize f1").policy
    result, _ = applied(tmp_path, "\n".join(["score", *(str(scale * score) for score in scores)]), policy=policy)
    assert [finding.code for finding in result.findings] == codes
