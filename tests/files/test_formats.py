import gzip
import io
import os
import pickle
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from math import inf

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from cutline.files import Wanted, open_files

WANTED = Wanted(labels=("étiquette",), numbers=("得分",))
HEADER = ["étiquette", "得分"]


def parquet(labels, scores):
    out = io.BytesIO()
    pl.DataFrame(dict(zip(HEADER, (labels, scores), strict=True))).write_parquet(out)
    return out.getvalue()


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return out.getvalue()


def test_parquet_keeps_its_types(save, rows, block_size):
    name = save(parquet([True, False, None], pl.Series([0.5, 0.25, None], dtype=pl.Float32)), "a[1].PQ")
    files = open_files([name], WANTED)
    assert files.read().dtypes == [pl.Boolean, pl.Float32]
    assert rows(name) == [(True, 0.5), (False, 0.25), (None, None)]
    assert (files.estimated_rows(), files.locate(2)) == (3, "row 3 of a[1].PQ")


@pytest.mark.parametrize("scores", [["12,5%", "0,7"], [Decimal("0.125"), Decimal("0.7")]])
def test_parquet_text_and_decimals_become_floats(scores, save, rows):
    assert rows(save(parquet(["α", "β"], scores))) == [("α", 0.125), ("β", 0.7)]


def test_labels_of_different_types_become_text(save, rows):
    assert rows(save(parquet([1], [2]), "a"), save(parquet(["β"], [0.5]), "b")) == [("1", 2), ("β", 0.5)]


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "GMT+8", "+02:00"])
def test_a_zone_that_is_an_offset(zone, save, rows, capfd):
    pq.write_table(pa.table({"t": pa.array([0], pa.timestamp("us", zone)), "s": [0.5]}), name := save(""))
    before = dict(os.environ)
    assert rows(name, wanted=Wanted(numbers=("s",))) == [(0.5,)]
    assert rows(name, wanted=Wanted(("t",))) == [(datetime(1970, 1, 1, tzinfo=UTC),)]
    assert (dict(os.environ), capfd.readouterr().err) == (before, "")


def test_an_unused_interval(save, rows):
    duckdb.sql(f"copy (select interval 1 day as gap, 2 as s) to '{save('', 'a.parquet')}'")
    assert rows("a.parquet", wanted=Wanted(numbers=("s",))) == [(2,)]


def test_bytes_become_text(save, rows):
    ids = [uuid.UUID(int=1), uuid.UUID(int=2**128 - 1)]
    labels = [*(one.bytes for one in ids), b"\xff\x00", "чай".encode(), None]
    assert [row[0] for row in rows(save(parquet(labels, [1] * 5)))] == [*map(str, ids), "0xff00", "чай", None]
    assert rows(save(parquet(pl.Series([None], dtype=pl.Binary), [1]))) == [(None, 1)]


def test_parquet_refusals(save, refusal):
    assert "'élevé' on row 2 of x" in refusal(save(parquet([1, 0], ["1", "élevé"]), "x"))
    assert "such as '得分[0]'" in refusal(save(parquet([1], [[0.2, 0.8]])))
    assert "damaged" in refusal(save(parquet([1], [0.5])[:-9]))
    assert "no data rows" in refusal(save(parquet([], [])))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines(pack, save, rows, block_size):
    lines = [
        '{"id": 1}',
        '{"étiquette": "чай", "得分": 0.1234567890123456789, "more": {"a": [1]}}',
        "",
        '{"得分": "12.5%", "Étiquette ": true}',
        '{"\\u00e9tiquette": 1, "得分": -Infinity}',
    ]
    name = save(pack("\r\n".join(lines).encode()), "x.jsonl")
    assert rows(name) == [(None, None), ("чай", 0.1234567890123456789), ("true", 0.125), ("1", -inf)]
    assert open_files([name], WANTED).locate(2) == "line 4 of x.jsonl"


@pytest.mark.parametrize(("key", "label"), [("other", None), ("ÉTIQUETTE", "β")])
def test_a_json_key_that_seems_absent(key, label, save, rows):
    name = save(f'{{"étiquette": "α", "得分": 1}}\n{{"{key}": "β", "得分": 2}}\n')
    assert rows(name) == [("α", 1), (label, 2)]


@pytest.mark.parametrize("score", [2**64 - 1, 2**53 + 1, 0.1 + 0.2, 1e-300, 1.234, 1e22])
@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_json_numbers_keep_every_digit(score, end, save, rows):
    assert rows(save(f'{{"étiquette": false, "得分": {score}}}{end}')) == [("false", score)]


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('{"étiquette": 1, "得分": ', "not valid JSON"),
        ('{"étiquette": 1, "得分": 1}{"étiquette": 1, "得分": 1}', "not valid JSON"),
        ("[1, 2]", "not an object"),
        ('{"étiquette": 1, "得分": "élevé"}', "not a number"),
        ('{"étiquette": [1], "得分": 1}', "a list or an object"),
        ('{"étiquette": 1, "得分": 1, "x": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deeply"),
    ],
    ids=range(6),
)
def test_json_refusals(line, told, save, refusal):
    message = refusal(save('{"étiquette": 1, "得分": 1}\n' * 150 + line + "\n", "x.jsonl"))
    assert told in message
    assert "line 151 of x.jsonl" in message


def test_a_workbook_with_titles_gaps_and_mixed_cells(save, rows):
    sheet = [
        [],
        ["Résultats"],
        [],
        HEADER,
        ["чай", 0.1234567890123456],
        [],
        [1, "12.5%"],
        [True, 1e-12],
        HEADER,
    ]
    name = save(workbook(Notes=[["nothing"]], Empty=[], Données=[*sheet, [None, None, "x"]]), "x.XLSX")
    assert rows(name) == [("чай", 0.1234567890123456), ("1", 0.125), ("true", 1e-12)]
    assert open_files([name], WANTED).locate(1) == "row 7 of sheet 'Données' in x.XLSX"


def test_numbers_in_a_workbook_are_never_doubtful(save, rows):
    name = save(workbook(A=[["a", "b"], [1.234, "0,5"], ["NA", "1,5"]]))
    assert rows(name, wanted=Wanted(numbers=("a", "b"))) == [(1.234, 0.5), (None, 1.5)]


@pytest.mark.parametrize("amounts", [["1.169", "5.951"], [2.5, "1.169"]])
def test_text_in_a_workbook_is_as_doubtful_as_in_a_csv(amounts, save, refusal):
    name = save(workbook(A=[["a", "b"], *([amount, "0,04"] for amount in amounts)]))
    assert "as 1169 or as 1.169" in refusal(name, wanted=Wanted(numbers=("a", "b")))


def test_stored_numbers_beside_text_with_commas(save, rows):
    cells = [1.169, "1.169", "1.234,5", -1.25e-12, 0.1 + 0.7, 3]
    found = rows(save(workbook(A=[["a"], *([cell] for cell in cells)])), wanted=Wanted(numbers=("a",)))
    assert [row[0] for row in found] == [1.169, 1169, 1234.5, -1.25e-12, 0.1 + 0.7, 3]


def test_a_workbook_has_the_types_of_a_csv(save):
    name = save(workbook(A=[["a", "b", "c", "d"], [1, True, 1, "1,5"], [10**15, False, 0.5, 2]]))
    files = open_files([name], Wanted(numbers=("a",), either=("b", "c", "d")))
    assert files.read().dtypes == [pl.Int64, pl.Boolean, pl.Float64, pl.Float64]
    assert pickle.loads(pickle.dumps(next(files.shares(5)))).read().rows() == [
        (1, True, 1, 1.5),
        (10**15, False, 0.5, 2),
    ]


@pytest.mark.parametrize("sheet", [0, 1])
@pytest.mark.parametrize("cell", ["XFD1048576", "XFD2", "Z1048576"])
def test_a_stray_cell_far_from_the_table(cell, sheet, save, rows):
    written = [(f"é{n}", n / 8) for n in range(700)]
    with xlsxwriter.Workbook(name := save("", "x.xlsx")) as book:
        sheets = [book.add_worksheet("A"), book.add_worksheet("B")]
        for index, row in enumerate([HEADER, *written]):
            sheets[0].write_row(4 + 2 * index, 2, row)
        sheets[sheet].write("A1", "Title")
        sheets[sheet].write(cell, "x")
    assert rows(name) == written
    assert open_files([name], WANTED).locate(1) == "row 9 of sheet 'A' in x.xlsx"


def test_cells_that_are_scattered_everywhere(save, refusal):
    with xlsxwriter.Workbook(name := save("", "x.xlsx")) as book:
        sheet = book.add_worksheet()
        for place in range(4000):
            sheet.write(place, place, 1)
    assert "scattered" in refusal(name)


def test_choosing_a_sheet(save, rows, refusal):
    name = save(workbook(Été=[HEADER, ["a", 1]], Hiver=[HEADER, ["b", 2]]), "x.xlsx")
    assert rows(name, sheet="hiver") == [("b", 2)]
    assert "'Été' and 'Hiver'" in refusal(name)
    assert "Did you mean 'Hiver'?" in refusal(name, sheet="Hivre")
    assert "no column 'z' in sheet 'Été' or 'Hiver'" in refusal(name, wanted=Wanted(("z",)))


def test_workbook_refusals(save, refusal):
    assert "'élevé' on row 2 of sheet 'A'" in refusal(save(workbook(A=[HEADER, ["a", "élevé"]])))
    assert "damaged" in refusal(save(workbook(A=[HEADER])[:900]))
