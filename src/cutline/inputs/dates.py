"""Dates as people write them, without the time of day."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import quoted

# For `strptime`, once all separators are spaces. A month stands for its first day.
_PLAIN = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b")
ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_NOISE = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=[0-9])(?:st|nd|rd|th)\b|\bof\b")
_ISO_WEEK = re.compile(r"([0-9]{4}) w ([0-9]{1,2})")
_LONGEST = 60


class NotADateError(InputError):
    """The column may still name its periods in some other way."""


def read_dates(texts: Collection[str], order: str | None, title: str) -> dict[str, date]:
    """All in one order of day and month: the stated one, or the only one that fits."""
    words = {text: _words(text) for text in sorted(texts)}
    plain = {text: _plain(own) for text, own in words.items()}
    known = {text: day for text, day in plain.items() if day}
    if not (others := [text for text in words if text not in known]):
        return known
    readings = {name: {text: _first(words[text], ORDERS[name]) for text in others} for name in _orders(others, order)}
    fitting = [reading for reading in readings.values() if all(reading.values())]
    if not fitting:
        raise _unreadable(readings, order, title)
    if doubtful := [text for text in others if len({reading[text] for reading in fitting}) > 1]:
        first, second, *_ = dict.fromkeys(reading[doubtful[0]] for reading in fitting)
        raise InputError(
            f"{title} has ambiguous dates: {quoted(doubtful[0])} may be {first:%d %B %Y} or {second:%d %B %Y}. "
            f"Say whether the day or the month comes first, with {option('date_order', 'dmy')} or "
            f"{option('date_order', 'mdy')}; or the year, with {option('date_order', 'ymd')}.",
            column=title,
            value=doubtful[0],
        )
    return known | {text: day for text, day in fitting[0].items() if day}


def names_a_day(text: str) -> bool:
    """Rather than a week or a month."""
    return not _ISO_WEEK.fullmatch(_words(text)) and not _first(_words(text), _MONTHS)


def _orders(texts: Collection[str], stated: str | None) -> list[str]:
    """A short year comes first only by ISO's hyphens."""
    if stated is not None:
        return [stated]
    return list(ORDERS) if any("-" in text for text in texts) else ["dmy", "mdy"]


def _words(text: str) -> str:
    """Such as "5 mar 2024", for "Tuesday, 5th March 2024"."""
    words = re.findall(r"[0-9]+|[a-z]+", _NOISE.sub(" ", text[:_LONGEST].lower()))
    if len(words) == 1 and len(words[0]) == 8 and words[0].isdigit():
        return f"{words[0][:4]} {words[0][4:6]} {words[0][6:]}"
    return " ".join(word if word.isdigit() else word[:3] for word in words)


def _plain(words: str) -> date | None:
    if week := _ISO_WEEK.fullmatch(words):
        with suppress(ValueError):
            return date.fromisocalendar(int(week[1]), int(week[2]), 1)
    return _first(words, _PLAIN + _MONTHS)


def _first(words: str, formats: Collection[str]) -> date | None:
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(words, layout).date()
    return None


def _unreadable(readings: dict[str, dict[str, date | None]], order: str | None, title: str) -> InputError:
    failures = [[text for text, day in reading.items() if day is None] for reading in readings.values()]
    if hopeless := sorted(set(failures[0]).intersection(*failures)):
        stated = "" if order is None else f" in the order {order}"
        message = f"{title} holds {quoted(hopeless[0])}, which is not a date{stated}. Write it like 2025-03-31."
        return NotADateError(message, column=title, value=hopeless[0])
    return InputError(
        f"{title} has the day first in some dates, such as {quoted(failures[1][0])}, and the month first in others, "
        f"such as {quoted(failures[0][0])}. Write them all one way.",
        column=title,
    )
