"""Times as people write them, and the periods that they make."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl

MOMENTS = [datetime(2024, 12, 29, 0, 10) + timedelta(hours=13 * step) for step in range(80)]


def table(time, **options):
    return cl.monitor(cl.Policy(0.5), None, np.full(len(time), 0.3), time=time, **options).table()


def rows(time, **options):
    return {period: count for period, count in table(time, **options).select("period", "rows").rows() if count}


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y/%m/%d %H:%M",
        "%Y%m%d",
        "%Y%m%dT%H%M%SZ",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%y",
        " %d-%b-%Y ",
        "%A, %B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y-%m-%d %H:%M:%SZ",
        "%Y%m%d%H%M%S",
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %H:%M:%S PST %Y",
        "%m/%d/%Y %I:%M %p AEST",
        "%Y-%m-%d %H:%M:%S America/New_York",
    ],
)
def test_any_spelling_gives_the_same_days(layout):
    texts = [moment.strftime(layout) for moment in MOMENTS]
    assert rows(texts, every="day") == Counter(moment.date() for moment in MOMENTS)


@pytest.mark.parametrize(
    "column",
    [
        MOMENTS,
        [moment.date() for moment in MOMENTS],
        np.array(MOMENTS, "M8[s]"),
        np.array(MOMENTS, "M8[D]"),
        pd.Series(MOMENTS),
        pd.DatetimeIndex(MOMENTS, tz="Asia/Tokyo"),
        pd.Series(MOMENTS).dt.to_period("D"),
        pd.Series([f"{moment:%d %b %Y}" for moment in MOMENTS], dtype="category"),
        pl.Series(MOMENTS).dt.replace_time_zone("America/Denver"),
        [int(moment.replace(tzinfo=UTC).timestamp()) for moment in MOMENTS],
        [str(int(moment.replace(tzinfo=UTC).timestamp() * 1000)) for moment in MOMENTS],
        [(moment - datetime(1899, 12, 30)) / timedelta(1) for moment in MOMENTS],
    ],
)
def test_any_container_gives_the_same_weeks(column):
    mondays = Counter(moment.date() - timedelta(moment.weekday()) for moment in MOMENTS)
    assert rows(column, every="week") == mondays


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.integers(0, 400 * 1440), st.integers(-48, 56)), min_size=1, max_size=20),
    st.sampled_from(["UTC", "Europe/Berlin", "Asia/Kathmandu"]),
)
def test_offsets_move_to_one_zone(drawn, zone):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    instants = [(start + timedelta(minutes=at)).astimezone(timezone(timedelta(minutes=15 * by))) for at, by in drawn]
    expected = Counter(instant.astimezone(ZoneInfo(zone)).date() for instant in instants)
    assert rows([instant.isoformat() for instant in instants], every="day", time_zone=zone) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-07T00:30:00+01:00[Europe/Berlin]",
        "2025-01-07 00:30:00 +0100 CET",
        "Tue Jan 07 2025 00:30:00 GMT+0100 (Central European Standard Time)",
        "Tue Jan  7 00:30:00 +0100 2025",
        "2025-01-06 23:30 BST",
        "2025-01-06 23:30 Europe/London",
    ],
)
def test_a_zone_may_be_named(text):
    assert rows([text], every="day", time_zone="Europe/London") == {date(2025, 1, 6): 1}


def test_ambiguous_dates_need_their_order():
    texts = ["01/02/2025", "01/03/2025"]
    for every in ("month", None):
        with pytest.raises(cl.InputError, match="'01/02/2025' may be 01 February 2025 or 02 January 2025"):
            table(texts, every=every)
    assert list(rows(texts, date_order="dmy")) == [date(2025, 2, 1), date(2025, 3, 1)]
    assert list(rows(texts, date_order="mdy")) == [date(2025, 1, 2), date(2025, 1, 3)]


@pytest.mark.parametrize(
    "ordered",
    [
        [-1, 2, 10],
        ["week 9", "week 10"],
        ["Q4 2024", "Q1 2025"],
        ["2024-W52", "2025-W01"],
        ["Dec 2024", "Jan 2025", "Feb 2025"],
        ["March", "April", "May"],
        [datetime(2025, 1, 1, 9), datetime(2025, 1, 1, 10)],
    ],
)
def test_distinct_values_come_in_their_order(ordered):
    assert table(ordered[::-1] * 2)["period"].to_list() == ordered


@pytest.mark.parametrize(
    ("time", "options", "message"),
    [
        (["2025-01-01", "soon"], {"every": "day"}, "'soon', which is not a date"),
        (["2025-01-01", "2025-02-30"], {}, "'2025-02-30'"),
        (["13/01/2025", "01/14/2025"], {"every": "day"}, "day first in some dates"),
        (["before", "after"], {}, "order of its periods cannot be told"),
        (["December", "January"], {}, "order of its periods cannot be told"),
        ([1, 2], {"every": "week"}, "neither dates nor Unix times"),
        (["2025-01-01", "N/A"], {"every": "day"}, "1 missing value, the first at row 2"),
        (["2025-01-01 10:00Z", "2025-01-01 10:00"], {"every": "day"}, "with a zone and times without"),
        (["2025-01-01 10:00 CST"], {"every": "day", "time_zone": "UTC"}, "in 'CST' without an offset"),
        (["1900-01-01", "2025-01-01"], {"every": "day"}, "Is one of those dates a mistake"),
        (np.arange(30_000), {}, "each would be a period"),
        (["2025-01-01"], {"every": "year"}, "'day', 'week' or 'month'"),
        (["2025-01-01"], {"time_zone": "Mars"}, "no time zone 'Mars'"),
        (["2025-01-01"], {"label_delay": 45}, "needs a unit"),
        ([1, 2], {"label_delay": "45d"}, "the periods are no dates"),
    ],
)
def test_refusals_name_the_cause(time, options, message):
    with pytest.raises(cl.InputError, match=message):
        table(time, **options)


def days(count, step=1):
    return [date(2025, 1, 6) + timedelta(step * day) for day in range(count)]


@pytest.mark.parametrize(
    ("time", "every", "finished"),
    [
        (days(21), "week", True),
        (days(20), "week", False),
        (days(3), "week", False),
        ([day for day in days(19) if day.weekday() < 5], "week", True),
        (days(3, 7), "week", True),
        ([date(2025, month, 1) for month in (1, 2, 3)], "month", True),
        (days(54), "month", True),
        (days(53), "month", False),
        ([datetime(2025, 1, 6) + timedelta(hours=hour) for hour in range(60)], "day", False),
        ([date.today() - timedelta(back) for back in range(3)], "day", False),
    ],
)
def test_the_last_period_is_finished_once_its_rows_reach_its_end(time, every, finished):
    *earlier, last = table(time, every=every)["finished"]
    assert all(earlier) and last == finished
