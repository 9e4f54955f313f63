"""`cutline monitor` on a growing folder."""

import pytest

from tests.monitoring.test_monitor import CHANGE, chosen, log, week

COLUMNS = ("--score", "s", "--time", "day", "--every", "week")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With the weeks before the change."""
    monkeypatch.chdir(tmp_path)
    chosen(confidence_level=0.9).save("policy.json")
    (tmp_path / "log").mkdir()
    log(-0.8)[: CHANGE * 1400].write_parquet("log/early.parquet")
    return tmp_path / "log"


def test_exit_codes_follow_the_folder(cutline, folder):
    assert cutline("monitor", "policy.json", folder, *COLUMNS, "--truth", "y").code == 0
    assert cutline("monitor", "policy.json", folder, *COLUMNS).code == 3
    log(-0.8)[CHANGE * 1400 :].write_csv(folder / "late.csv")
    run = cutline("monitor", "policy.json", folder, *COLUMNS, "--truth", "y", "--json", "--output", "page.html")
    assert (run.code, run.json["status"], run.json["confidence_level"]) == (1, "alarm", 0.9)
    assert [alarm["since"] for alarm in run.json["alarms"]] == [str(week(CHANGE))]
    assert f"is broken since {week(CHANGE)}" in (folder.parent / "page.html").read_text("utf-8")


def test_ambiguous_dates_name_the_option(cutline, folder):
    (folder / "a.csv").write_text("s;day\n0,5;01/02/2025\n1,5;03/02/2025\n")
    command = ("monitor", "policy.json", folder / "a.csv", *COLUMNS)
    assert (run := cutline(*command)).code == 2 and "--date-order dmy" in run.err
    periods = cutline(*command, "--date-order", "dmy", "--json").json["periods"]
    assert [own["period"] for own in periods] == ["2025-01-27", "2025-02-03"]


def test_the_help_offers_only_what_a_monitor_can_do(cutline, capsys):
    with pytest.raises(SystemExit):
        cutline("monitor", "--help")
    shown = capsys.readouterr().out
    assert "timeline=FILE" in shown and "roc=" not in shown and "baseline" not in shown
