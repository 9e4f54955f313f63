"""Endings other than the usual one, and text that must stay text."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

posix = pytest.mark.skipif(not sys.platform.startswith("linux"), reason="uses Linux devices, signals and limits")
COMMAND = [sys.executable, "-m", "cutline"]
COLUMNS = ["--truth", "y", "--score", "s"]


@pytest.fixture
def scores(tmp_path):
    (tmp_path / "in.csv").write_text("y,s\n1,0.9\n0,0.2\n1,0.4\n")
    return tmp_path / "in.csv"


def test_standard_input_and_a_narrow_encoding():
    run = subprocess.run(
        [*COMMAND, "evaluate", "-", *COLUMNS, "--positive", "да"],
        input="y,s\nда,0.9\nнет,0.2\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert b"roc_auc" in run.stdout


@posix
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_names_match_and_paths_open_in_an_ascii_locale(tmp_path, kind):
    rows = pl.DataFrame({"vérité": ["fraudé", "non", "fraudé"], "s": [0.9, 0.2, 0.4]})
    getattr(rows, f"write_{kind}")(tmp_path / f"données.{kind}")
    words = ["--truth", "vérité", "--score", "s", "--positive", "fraudé", "--output", "résumé.html", "--json"]
    run = subprocess.run(
        [*COMMAND, "report", f"données.{kind}", *words, "--threshold", "0.5"],
        cwd=tmp_path,
        capture_output=True,
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert json.loads(run.stdout)["confusion"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}
    assert "fraudé" in (tmp_path / "résumé.html").read_text("utf-8")


@posix
def test_a_closed_pipe(scores):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*COMMAND, "evaluate", scores, *COLUMNS], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


@posix
def test_standard_output_on_a_full_disk(scores):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*COMMAND, "evaluate", scores, *COLUMNS], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "cutline: Could not write: No space left on device.\n")


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_behind(tmp_path, stop):
    process = subprocess.Popen(
        [*COMMAND, "evaluate", "-", *COLUMNS, "--table", tmp_path / "out.csv"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # More than a pipe holds, so once this returns the command is reading.
    process.stdin.write(b"y,s\n" + b"1,0.5\n" * 500_000)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=30)
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (130, b"", [])


def test_a_full_disk_keeps_the_old_output(cutline, scores, monkeypatch):
    output = scores.with_name("out.csv")
    output.write_text("earlier")

    class Full(io.FileIO):
        def write(self, content):
            super().write(b"half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    plain = Path.open

    def opened(path, mode="r", *others, **options):
        return Full(path, "w") if mode == "wb" else plain(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", opened)
    run = cutline("evaluate", scores, *COLUMNS, "--table", output)
    assert run.code == 2 and "No space left" in run.err
    assert output.read_text() == "earlier"
    assert sorted(path.name for path in output.parent.iterdir()) == ["in.csv", "out.csv"]


@pytest.mark.parametrize("source", ["in.csv", "i*.csv", "."])
def test_an_input_is_never_overwritten(cutline, scores, source):
    before = scores.read_bytes()
    run = cutline("evaluate", scores.parent / source, *COLUMNS, "--table", scores)
    assert run.code == 2 and "also an input" in run.err
    assert scores.read_bytes() == before


@pytest.mark.parametrize("source", ["live", "live/*.csv"])
def test_unlabelled_inputs_are_never_overwritten(cutline, scores, source):
    (live := scores.parent / "live").mkdir()
    (live / "a.csv").write_text("s\n0.5\n")
    run = cutline("evaluate", scores, *COLUMNS, "--prevalence-from", scores.parent / source, "--table", live / "a.csv")
    assert "also an input" in run.err
    assert (live / "a.csv").read_text() == "s\n0.5\n"


def test_labels_cannot_steer_a_terminal_or_a_spreadsheet(cutline, tmp_path):
    labels, groups = ["[bold]a\x1b[2J", "b\u202e\x07"], ["=1+1", "@SUM(A1)", "-2+3", "\x1b]0;x\x07"]
    pl.DataFrame({"y": labels * 4, "s": [0.9, 0.1] * 4, "g": sorted(groups * 2)}).write_parquet(tmp_path / "a.parquet")
    common = ("evaluate", tmp_path / "a.parquet", *COLUMNS)
    shown = cutline(*common, "--positive", labels[0], "--by", "g", "--table", tmp_path / "out.csv")
    refused = cutline(*common)
    for text in (shown.out, refused.err):
        assert "[bold]a\\x1b[2J" in text
        assert text.replace("\n", "").isprintable()
    assert {"'=1+1", "'@SUM(A1)", "'-2+3"} < set(pl.read_csv(tmp_path / "out.csv")["group"])


@posix
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "ids.csv", "--truth", "id", "--pred", "id"], "limit is 5,000"),
        (["evaluate", "ids.csv", *COLUMNS, "--by", "id"], "limit is 20,000"),
        (["compare", "ids.csv", "--truth", "y", *(f"--score=m{n}" for n in range(101))], "2 to 100 models"),
        (["choose", "ids.csv", *COLUMNS, "--goal", "recall >= 0.1 and " * 5000], "2,000 characters"),
        (["evaluate", "long.csv", *COLUMNS], "16,777,216 bytes"),
    ],
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path, arguments, message):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    ids = pl.DataFrame({"id": range(500_000)})
    ids.with_columns(y=pl.col("id") % 2, s=0.5).write_csv(tmp_path / "ids.csv")
    if "long.csv" in arguments:
        (tmp_path / "long.csv").write_text("y,s\n1," + "9" * 40_000_000)
    threads = {"POLARS_MAX_THREADS": "2"}
    run = subprocess.run(
        [*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap, env=os.environ | threads
    )
    assert run.returncode == 2 and message in run.stderr
