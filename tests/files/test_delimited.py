import csv
import gzip
import io
import random

import pytest

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.files import Wanted, open_files, text

pytestmark = pytest.mark.usefixtures("block_size")

WANTED = Wanted(labels=("étiquette",), numbers=("得分",))
ROWS = [("café", 0.9), ("чай", 0.25), ("NA", 0.125), ("None", 1.0)] * 3
HEADER = "id,étiquette,得分,note\n"
BODY = "".join(f"{n},{label},{score},x\n" for n, (label, score) in enumerate(ROWS))
CLEAN = HEADER + BODY


def each_line(change, content=CLEAN):
    return "".join(change(line) + "\n" for line in content.splitlines())


def in_quotes(line, separator=","):
    return separator.join(f'"{cell}"' for cell in line.split(","))


def written_by_r(separator):
    body = "".join(f'"{n + 1}"{separator}"{label}"{separator}{score}\n' for n, (label, score) in enumerate(ROWS))
    return in_quotes("étiquette,得分", separator) + "\n" + body


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each_line(lambda line: "".join(cell.rjust(11) for cell in line.split(","))),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line(in_quotes).replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "declared unusual separator": "sep=^\n" + CLEAN.replace(",", "^"),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "ctrl-z": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
    "title": 'The "best model,,,\n\n' + CLEAN,
    "title with the names": "étiquette 得分\n" + CLEAN,
    "comment with the names": "# id,étiquette,得分\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "spaced header as a comment": "# " + CLEAN.replace(",", " "),
    "comments among the rows": CLEAN.replace("\n3,", "\n# checked, twice\n3,") + "#end\n",
    "identifiers with #": HEADER + each_line(lambda line: "#" + line, BODY),
    "blank lines": CLEAN.replace("\n", "\n\n") + "  \n",
    "empty rows": CLEAN.replace("x\n", 'x\n,,,\n"", ,"",\n'),
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator in rows": HEADER + each_line(lambda line: line + ",", BODY),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + BODY,
    "unnamed row names": CLEAN.replace("id", '""'),
    "write.table": written_by_r(" "),
    "write.table with tabs": written_by_r("\t").replace('"', ""),
    "write.table with commas": written_by_r(","),
    "case and spaces in names": CLEAN.replace("étiquette,得分", " E\u0301TIQUETTE , 得分 "),
    "repeated header": HEADER + BODY.replace("\n4,", f"\n\ufeff{HEADER}4,"),
    "quoted line ends": CLEAN.replace(",x", ',"a,\n\n""b"",\r\n# c"'),
    "stray quotes": CLEAN.replace(",x", ',5" disk'),
    "one opening quote": CLEAN.replace(",x", ',"so', 1),
    "partly quoted": CLEAN.replace(",x", ',"Best" film'),
    "backslashed quotes": CLEAN.replace(",x", r',"say \"hi\" now, please"'),
    "percentages": HEADER + "".join(f"1,{label},{score * 100}%,x\n" for label, score in ROWS),
    "scientific": HEADER + "".join(f"1,{label},{score:E},x\n" for label, score in ROWS),
    "rule under the header": HEADER.replace(",", "|") + "---|---|---|---\n" + BODY.replace(",", "|"),
    "rows that start like zlib": HEADER + each_line(lambda line: "x^" + line, BODY),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_rows(form, save, rows):
    assert rows(save(FORMS[form])) == ROWS


@pytest.mark.parametrize("form", ["empty rows", "repeated header", "blank lines"])
def test_filler_is_skipped_when_only_labels_are_read(form, save, rows):
    assert rows(save(FORMS[form]), wanted=Wanted(labels=("étiquette",))) == [row[:1] for row in ROWS]


@pytest.mark.parametrize("plain_rows", [0, 40])
def test_windows_1252(plain_rows, save, rows):
    content = "y;s\n" + "ok;1\n" * plain_rows + "coûteux €;0,5\nœuf;2\n"
    found = rows(save(content.encode("cp1252")), wanted=Wanted(("y",), ("s",)))
    assert found[plain_rows:] == [("coûteux €", 0.5), ("œuf", 2)]


def test_windows_1252_that_looks_like_noise(save, rows):
    name = save(("y,s\n" + "Ä,1\nÖ,2\n" * 50).encode("cp1252"))
    assert rows(name, wanted=Wanted(("y",), ("s",))) == [("Ä", 1), ("Ö", 2)] * 50


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("labels", ["é😀", "Ã", "Ä–", "£ñ"])
@pytest.mark.parametrize("count", [1, 30])
def test_a_few_odd_letters_are_enough(encoding, labels, count, save, rows):
    written = list(labels.encode(encoding, "ignore").decode(encoding)) * count
    content = "y,s\n" + "".join(f"{label},0.10392\n" for label in written)
    assert [row[0] for row in rows(save(content.encode(encoding)), wanted=Wanted(("y",)))] == written


@pytest.mark.parametrize(("encoding", "word"), [("windows-1251", "метка"), ("Shift-JIS", "表示、ソ")])
def test_a_named_encoding(encoding, word, save, refusal):
    name = save(f"{word},s\n{word}1,1\n".encode(encoding))
    assert open_files([name], Wanted((word,)), encoding=encoding).read().item() == f"{word}1"
    assert "encoding=" in refusal(name, wanted=Wanted((word,)))


@pytest.mark.parametrize(
    ("encoding", "told"),
    [*((name, "names a text encoding") for name in ("klingon", "zip", "", 8)), ("ascii", "is not ascii text")],
)
def test_an_encoding_that_does_not_fit(encoding, told, save):
    with pytest.raises(InputError, match=told):
        open_files([save(CLEAN)], WANTED, encoding=encoding)


def test_stray_quotes_stay_in_their_cells(save, rows):
    name = save('a,b\n"Best" film,"x"\n5" disk,"y" \n"so,z\n"so,"p,q"\n"p, q","B" f\n')
    assert rows(name, wanted=Wanted(("a", "b"))) == [
        ('"Best" film', "x"),
        ('5" disk', "y"),
        ('"so', "z"),
        ('"so', "p,q"),
        ("p, q", '"B" f'),
    ]


def test_a_long_cell_among_loose_rows(save, rows):
    assert rows(save(CLEAN + f'\n7,a,1,"{"x" * 200_000}"\n'))[-1] == ("a", 1)


def test_a_row_with_only_the_wanted_cells_empty_stays(save, rows):
    assert rows(save(CLEAN + '7,,,x\n8,"","",\n')) == [*ROWS, (None, None), (None, None)]


def test_labels_stay_as_they_are_written(save, rows):
    assert rows(save("y\nTRUE\n1.0\n 01\n"), wanted=Wanted(("y",))) == [("TRUE",), ("1.0",), (" 01",)]


def test_a_lone_column_may_hold_its_own_name(save, rows):
    assert rows(save("spam\nham\nspam\n"), wanted=Wanted(("spam",))) == [("ham",), ("spam",)]


def test_a_single_column_may_have_decimal_commas(save, rows):
    assert rows(save("s\n0,5\n\n0,25\n"), wanted=Wanted(numbers=("s",))) == [(0.5,), (0.25,)]


@pytest.mark.parametrize(
    ("row", "told"),
    [
        ("7,café,0.5\n", ["ends before column 'note'", "'7,café,0.5'"]),
        ("7,café,0.5,a,b\n", ["5 cells", "'7,café,0.5,a,b'"]),
        ("7,café,0.5,a,b\n8,café,0.5\n", ["5 cells"]),
        ('7,"café,0.5,a,b\n', ["Close the quote"]),
        ("(12 rows)\n", ["ends before column 'étiquette'", "note"]),
        ("7,café,élevé,x\n", ["'得分'", "'élevé'", "not a number"]),
        ("7,café,\x1b[2J,x\n", ["'\\x1b[2J'"]),
    ],
)
def test_a_bad_row_is_named(row, told, save, refusal):
    message = refusal(save(CLEAN + row + BODY))
    assert all(part in message for part in ["line 14 of scores.csv", *told]), message


def test_a_shift_into_a_column_that_is_mostly_empty(save, refusal):
    assert "line 3" in refusal(save("id,étiquette,得分,note\n1,a,0.5,\n2,3,1,0.5,\n"))


def test_unquoted_decimal_commas_are_not_taken_for_row_names(save, refusal):
    assert "line 2" in refusal(save("id,étiquette,得分\n1,a,0,5\n2,b,0,25\n"))


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (
            "Title\nid;etiquete;得分\n1;a;0,5\n",
            "no column 'étiquette' in scores.csv. Did you mean 'etiquete'?",
        ),
        ("étiquette,得分,得分\na,1,2\n", "'得分' is there twice in the header on line 1 of scores.csv"),
        ("1,0.5\n0,0.25\n", "no header"),
        (HEADER + ",,,\n", "no data rows in scores.csv"),
        ("", "no data rows in scores.csv"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged or cut short"),
        (random.Random(0).randbytes(3000), "is not CSV"),
        (b"\x28\xb5\x2f\xfd....", "only gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_explained(content, told, save, refusal):
    assert told in refusal(save(content))


def test_values_are_not_taken_for_a_header(save, refusal):
    name = save("truth,guess\nham,ham\nspam,ham\nspam,spam\n")
    assert "Its columns are 'truth' and 'guess'" in refusal(name, wanted=Wanted(("spam", "ham")))


def test_a_line_past_the_limit(save, refusal, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", 90)
    monkeypatch.setattr(text, "BLOCK_BYTES", 90)
    assert "line 14 of scores.csv is longer" in refusal(save(CLEAN + "x" * 5000))


def test_an_exact_name_wins(save, rows):
    assert rows(save("Score,score\n1,2\n"), wanted=Wanted(numbers=("score", "Score"))) == [(2, 1)]


def test_a_pattern_gives_numbers_under_the_names_in_the_file(save):
    name = save("p_true, P_chat ,p_犬,other\nchat,0.25,75%,x\n")
    frame = open_files([name], Wanted(labels=("p_true",), pattern="p_*")).read()
    assert frame.to_dicts() == [{"p_true": "chat", "P_chat": 0.25, "p_犬": 0.75}]


def test_the_rest_comes_in_file_order(save):
    name = save(",âge,Y,city,^.*$\n" + "1,30,1,7,\n" * 20 + "2,NA,0, Łódź ,1.5\n")
    frame = open_files([name], Wanted(labels=("y",), rest=True)).read()
    assert frame.columns == ["âge", "y", "city", "^.*$"]
    assert frame.rows() == [(30, "1", "7", None)] * 20 + [(None, "0", "Łódź", 1.5)]


def test_locate_counts_physical_lines(save):
    first = save("Title\n\n" + HEADER + '1,a,1,"two\nlines"\n\n2,b,2,x\n', "a.csv")
    files = open_files([first, save(HEADER + '3,c,3,"x\n\ny"\n4,d,4,x\n', "b.csv")], WANTED)
    places = ["line 4 of a.csv", "line 7 of a.csv", "line 2 of b.csv", "line 5 of b.csv"]
    assert [files.locate(row) for row in range(4)] == places


@pytest.mark.parametrize("seed", range(5))
def test_what_the_standard_library_writes_is_read_back(seed, save, rows):
    rng = random.Random(seed)
    written = [("é" + "".join(rng.choices('ab ,;"\n\\#', k=rng.randrange(70))), rng.random(), "x") for _ in range(30)]
    out = io.StringIO()
    csv.writer(out).writerows([("étiquette", "得分", "z"), *written])
    assert rows(save(out.getvalue())) == [row[:2] for row in written]
