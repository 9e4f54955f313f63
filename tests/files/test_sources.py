import gzip
import io
import os
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest

from cutline.files import Wanted, open_files

WANTED = Wanted(labels=("étiquette",), numbers=("得分",))
FIRST = "étiquette,得分\n0,0.1\n1,0.2\n"
SECOND = "得分;ÉTIQUETTE\n0,7;0\n0,8;1\n"
BOTH = [("0", 0.1), ("1", 0.2), ("0", 0.7), ("1", 0.8)]


@pytest.mark.parametrize("typed", ["out", "out/*", "out/**/*.csv*", "out/**"])
def test_a_folder_of_partitions(typed, save, rows):
    save(FIRST, "out/a/part-0.csv")
    save("", "out/a/part-1.csv")
    save("étiquette,得分\n", "out/a/part-2.csv")
    save(gzip.compress(SECOND.encode()), "out/b/part-0.csv.gz")
    for side_file in ("_SUCCESS", "a/.part-0.csv.crc", "_temporary/x.csv", "README.txt"):
        save("junk", f"out/{side_file}")
    assert rows(typed) == BOTH
    assert len(open_files([typed], WANTED).paths) == 4


def test_folder_names_give_columns(save, rows):
    save("得分\n0.5\n", "out/étiquette=caf%C3%A9/n=1/part.csv")
    save("得分\n0.25\n", "out/étiquette=__HIVE_DEFAULT_PARTITION__/n=2/part.csv")
    assert rows("out", wanted=Wanted(("étiquette",), ("得分", "n"))) == [(None, 0.25, 2), ("café", 0.5, 1)]


@pytest.mark.parametrize("typed", ["out", "out/*", "out/*/*", "out/**/*.csv"])
def test_partitions_named_like_side_files(typed, save, rows):
    sites = ["_a", "index.html", "point.md", "readme"]
    for site in sites:
        save("得分\n1\n", f"out/étiquette={site}/readme_model.csv")
        save(b"\0\5\x16\7", f"out/._étiquette={site}")
        save(b"\0\5\x16\7", f"out/étiquette={site}/._lr=1.csv")
    assert rows(typed) == [(site, 1) for site in sites]


def test_files_may_lie_in_different_folders(save, rows):
    save(FIRST, "out/lr=0.1/a.csv")
    save(SECOND, "out/z.csv")
    assert rows("out") == BOTH


def test_brackets_in_a_name_are_no_glob(save, rows):
    save(SECOND, "run1.csv")
    assert rows(save(FIRST, "run[1].csv")) == BOTH[:2]


def test_files_whose_columns_differ(save, refusal):
    first = save(FIRST, "a.csv")
    assert "b.csv has 'ville' and a.csv does not" in refusal(first, save("étiquette,得分,ville\n1,1,x\n", "b.csv"))
    assert "no column '得分' in c.csv" in refusal(first, save("étiquette,s\n1,1\n", "c.csv"))


def test_sources_that_cannot_be_read(save, refusal):
    name = save(FIRST)
    Path("empty").mkdir()
    assert "Did you mean 'scores.csv'?" in refusal("score.csv")
    assert "named twice" in refusal(name, "./*.csv")
    assert "no data files" in refusal("empty")
    assert "no file" in refusal("s3://bucket/scores.csv")
    assert "no file" in refusal("a\0b")
    assert "No file" in refusal()


def test_a_file_that_is_gone_by_the_time_it_is_read(save):
    files = open_files([save(FIRST)], WANTED)
    files.paths[0].unlink()
    with pytest.raises(ValueError, match=r"Cannot read scores\.csv: no such file"):
        files.read()


@pytest.fixture
def pipe_in(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet", "write_excel"])
def test_standard_input_in_any_format(write, pipe_in, tmp_path):
    out = io.BytesIO()
    getattr(pl.DataFrame(BOTH, schema=["étiquette", "得分"], orient="row"), write)(out)
    pipe_in(out.getvalue())
    files = open_files(["-"], WANTED)
    assert (files.paths, files.read().rows(), files.read().rows()) == ((), BOTH, BOTH)
    assert files.locate(0).endswith("standard input")
    del files
    assert not list(tmp_path.iterdir())


def test_the_copy_of_a_pipe_is_removed_after_an_error(pipe_in, refusal, tmp_path):
    pipe_in(b"a,b\n1,2\n")
    assert "in standard input" in refusal("-")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="pipes have no path here")
def test_process_substitution(rows):
    reading, writing = os.pipe()
    os.write(writing, FIRST.encode())
    os.close(writing)
    assert rows(f"/dev/fd/{reading}") == BOTH[:2]
    os.close(reading)


def in_members(content):
    header = content.index(b"\n") + 1
    return b"".join(gzip.compress(part, 1) for part in (content[:header], b"", content[header:]))


@pytest.mark.parametrize("pack", [bytes, lambda content: gzip.compress(content, 1), in_members])
def test_the_estimate_is_near_the_row_count(pack, save):
    content = "étiquette,得分\n" + "".join(f"{n % 2},{n * 0.6180339887 % 1}\n" for n in range(150_000))
    assert open_files([save(pack(content.encode()))], WANTED).estimated_rows() == pytest.approx(150_000, rel=0.2)
