"""Status, truth value, exit code, badge, headline and JSON agree, and no finding is lost on the way."""

import html
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from tests.rules.tables import QUESTIONS, SPAM, designs, tables

EXIT_CODES = {"met": 0, "failed": 1, "unproven": 3}
BAD_NEWS = {"failed": r"failed|No threshold|No model", "unproven": r"not proven|did not prove|No model|Cannot tell"}
CALIBRATION_TONES = {"calibrated": "met", "miscalibrated": "failed", "unproven": "unproven"}
ROWS = "--truth label --positive spam"
GATES = {
    "scores": (f"check {ROWS} --score a --threshold 0.5", "--require", "recall >= {}"),
    "labels": (f"check {ROWS} --pred says_a", "--require", "precision >= {}"),
    "groups": (f"check {ROWS} --score a --by site", "--require", "roc_auc >= {}"),
    "classes": ("check --truth animal --proba a_*", "--require", "macro_f1 >= {}"),
    "baseline": (f"compare {ROWS} --score a --score c --baseline c", "--require", "roc_auc >= {}"),
    "goal": (f"choose {ROWS} --score a", "--goal", "recall >= {0} and specificity >= {0}"),
    "goals": (f"compare {ROWS} --score a --score c", "--goal", "recall >= {0} and specificity >= {0}"),
}


def words(text):
    return " ".join(text.split())


def read_report(path):
    """Its tone, badge, headline and visible text."""
    page = re.sub(r"<script>.*?</script>|<style>.*?</style>", "", path.read_text("utf-8"), flags=re.DOTALL)
    tone, badge = re.search(r'<p class="badge (\w+)">(.*?)</p>', page).groups()
    shown = (re.search("<h1>(.*?)</h1>", page)[1], page)
    return tone, badge, *(words(html.unescape(re.sub("<[^>]+>", "", part))) for part in shown)


def assert_page_agrees(status, tone, badge, headline):
    if status in BAD_NEWS:
        assert tone == status
        assert status in badge
        assert re.search(BAD_NEWS[status], headline)
    else:
        assert not re.search("failed|unproven", badge)
        assert tone != "failed"
    assert not (tone == "met" and re.search("Cannot tell|not ", badge + headline))


@pytest.mark.parametrize("question", QUESTIONS)
@settings(max_examples=1)
@given(frame=tables(), design=designs)
def test_the_library(question, tmp_path, frame, design):
    result = QUESTIONS[question](data=frame, **design)
    facts, text = result.to_dict(), words(result.to_text(everything=True))
    *verdict, page = read_report(result.report(tmp_path / "report.html"))
    assert facts.get("status") == result.status
    assert bool(result) == (result.status in (None, "met"))
    if question == "calibration":
        assert verdict[0] == CALIBRATION_TONES[result.verdict]
    else:
        assert_page_agrees(result.status, *verdict)
    assert [own["message"] for own in facts["findings"]] == [own.message for own in result.findings]
    for finding in result.findings:
        assert finding.message in text or (finding.code == "miscalibrated" and text.startswith("Not calibrated"))
        assert finding.message in page or (finding.code == "miscalibrated" and "Not calibrated" in page)


@pytest.mark.parametrize("gate", GATES)
@settings(max_examples=2)
@given(frame=tables([60, 300]), target=st.sampled_from([0.6, 0.05, 0.95]))
def test_the_command(gate, cutline, tmp_path, frame, target):
    line, option, asked = GATES[gate]
    command, *options = line.split()
    frame.write_csv(tmp_path / "rows.csv")
    arguments = (tmp_path / "rows.csv", *options, option, asked.format(target))
    printed, facts = cutline(command, *arguments), cutline(command, *arguments, "--json")
    report = cutline("report", *arguments, "--output", tmp_path / "report.html")
    status = facts.json["status"]
    assert printed.code == facts.code == EXIT_CODES[status]
    # A report is a gate only with a requirement.
    assert report.code == (EXIT_CODES[status] if option == "--require" else 0)
    assert_page_agrees(status, *read_report(tmp_path / "report.html")[:3])
    if gate != "goals":
        assert printed.out.lower().startswith(status)


def spoilt(frame, column, value, every):
    hit = pl.int_range(pl.len()) % every == every - 1
    return frame.with_columns(pl.when(hit).then(pl.lit(value)).otherwise(column).alias(column))


def gates_of_labels(truth, model, other, **given):
    return [
        cl.assess(truth, model, **given).check("accuracy >= 0.1"),
        cl.assess(truth, model, by="site", **given).check("accuracy >= 0.1"),
        cl.assess(truth, models=[other, model], **given).check("accuracy >= -0.9", baseline=other),
    ]


def assert_told(code, results, folder):
    for result in results:
        (message,) = {own["message"] for own in result.to_dict()["findings"] if own["code"] == code}
        assert message in words(str(result))
        assert message in read_report(result.report(folder / "report.html"))[3]


@pytest.mark.parametrize(("answer", "code"), [("no idea", "unmatched-predictions"), (None, "missing-answers")])
@pytest.mark.parametrize(("truth", "verb", "options"), [("label", "says", SPAM), ("animal", "sees", {})])
@settings(max_examples=1)
@given(frame=tables([60]), every=st.integers(4, 20))
def test_bad_answers_are_named_at_every_gate(answer, code, truth, verb, options, tmp_path, frame, every):
    allowed = {"unmatched": "wrong"} if answer else {"drop_missing": True}
    given = {"data": spoilt(frame, f"{verb}_a", answer, every), **allowed}
    assert_told(code, gates_of_labels(truth, f"{verb}_a", f"{verb}_c", **given, **options), tmp_path)


@pytest.mark.parametrize(
    "question",
    [
        "cheapest",
        "calibration",
        "check",
        "choose",
        "compare",
        "compare for a goal",
        "compare with a baseline",
        "check slices",
    ],
)
@settings(max_examples=1)
@given(frame=tables([60]), every=st.integers(4, 20))
def test_missing_scores_are_named_in_every_decision(question, tmp_path, frame, every):
    result = QUESTIONS[question](data=spoilt(frame, "a", None, every), drop_missing=True)
    assert_told("missing-answers", [result], tmp_path)
