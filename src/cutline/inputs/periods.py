"""The periods that the rows fall in: their order, which of them are finished, and whose labels are due."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import median_high
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import printable, quoted
from cutline.inputs.dates import NotADateError, names_a_day, read_dates
from cutline.inputs.labels import Label, as_float, tidy, understood
from cutline.inputs.times import Calendar, Stamp, stamps_of

_DAYS = {"h": 1 / 24, "hour": 1 / 24, "d": 1, "day": 1, "w": 7, "week": 7, "mo": 30.4, "month": 30.4}
_DELAY = re.compile(r"([0-9]{1,5}(?:\.[0-9]+)?) ?(|h|hour|d|day|w|week|mo|month|period)s?")
_ONE = {"day": "the rows of", "week": "the week of", "month": "the month from", "period": "period"}
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Delay(NamedTuple):
    """How long labels take: in `days`, or else in `periods`."""

    days: float | None = None
    periods: int = 0

    @classmethod
    def of(cls, given: object) -> Self:
        if given is None:
            return cls()
        if isinstance(given, timedelta) and given >= timedelta(0):
            return cls(given / timedelta(1))
        if not (found := _DELAY.fullmatch(str(given).strip().lower())) or (found[2] not in _DAYS and "." in found[1]):
            raise InputError(f"{option('label_delay')} reads like '45d', '6w' or '3 periods', but is {quoted(given)}.")
        if found[2] in _DAYS:
            return cls(float(found[1]) * _DAYS[found[2]])
        if not found[2] and int(found[1]):
            raise InputError(f"{option('label_delay')} needs a unit, as in '{found[1]}d' or '{found[1]} periods'.")
        return cls(None, int(found[1]))


@dataclass(frozen=True)
class Periods:
    # In order, and with `every` without gaps: each is then the date that it starts on.
    names: list[Any]
    # The period of each value in the column.
    places: dict[Label, int]
    # How many are finished: all, or all but the last.
    finished: int
    unit: str = "period"
    # For periods in time: how many days before the end of the rows each one ended.
    ages: list[float] | None = None
    zone: str | None = None
    # The number of the first one in a count that does not depend on where the rows start.
    first_number: int = 0

    def __len__(self) -> int:
        return len(self.names)

    def spoken(self, place: int) -> str:
        """For the whole of a period, where its first day would mislead."""
        return f"{_ONE[self.unit]} {printable(self.names[place])}"

    def due(self, delay: Delay) -> int:
        """How many periods should have their labels by now."""
        if delay.days is None:
            return max(self.finished - delay.periods, 0)
        if self.ages is None:
            raise InputError(
                f"{option('label_delay')} is a length of time, but the periods are no dates. "
                f"Count them instead, as in {option('label_delay', '3 periods')}."
            )
        return sum(age >= delay.days for age in self.ages[: self.finished])


def read_periods(values: Collection[Any], calendar: Calendar, title: str) -> Periods:
    """From the values that `as_times` gave to some rows."""
    if calendar.every is None:
        return _each_value(values, calendar, title)
    zones = {stamp.zone for stamp in values}
    if None in zones and len(zones) > 1 and calendar.time_zone is None:
        raise InputError(
            f"{title} has times with a zone and times without one. Say which zone the others are in, "
            f"as in {option('time_zone', 'UTC')}.",
            column=title,
        )
    zone = calendar.time_zone or (zones.pop() if len(zones) == 1 else None)
    return _by_calendar(dict(zip(values, _moments(values, calendar, title), strict=True)), calendar.every, zone, title)


def _moments(stamps: Collection[Stamp], calendar: Calendar, title: str) -> list[datetime]:
    days = read_dates({day for day, *_ in stamps if isinstance(day, str)}, calendar.date_order, title)
    return [
        datetime.combine(days[day] if isinstance(day, str) else day, time()) + timedelta(seconds=second)
        for day, second, _ in stamps
    ]


def _by_calendar(moments: dict[Label, datetime], every: str, zone: str | None, title: str) -> Periods:
    hours = np.array(list(moments.values()), "M8[h]")
    # Weeks start on Monday, and NumPy counts days from a Thursday.
    unit, step, shift = {"day": ("D", 1, 0), "week": ("D", 7, 3), "month": ("M", 1, 0)}[every]
    numbers = (hours.astype(f"M8[{unit}]").astype(np.int64) + shift) // step
    first, count = int(numbers.min()), int(np.ptp(numbers)) + 1
    if count > limits.PERIODS or hours.max() > np.datetime64("9999-11"):
        raise InputError(
            f"{title} runs from {min(moments.values()).date()} to {max(moments.values()).date()}, which is "
            f"{count:,} {every}s, and the limit is {limits.PERIODS:,}. Is one of those dates a mistake?",
            column=title,
        )
    edges = (np.arange(first, first + count + 1) * step - shift).astype(f"M8[{unit}]").astype("M8[D]")
    place = numbers - first
    latest = np.full(count, np.datetime64("NaT"), hours.dtype)
    np.fmax.at(latest, place, hours)
    done = _is_finished(latest.tolist(), edges.astype(hours.dtype).tolist())
    now = edges[-1] if done else hours.max().astype("M8[D]") + 1
    places, ages = dict(zip(moments, place.tolist(), strict=True)), (now - edges[1:]).astype(float).tolist()
    return Periods(edges[:-1].tolist(), places, count - (not done), every, ages, zone, first)


def _is_finished(latest: list[datetime | None], edges: list[datetime]) -> bool:
    """The last period is, once its rows reach as far into it as those of the others do, and today is past it."""
    if edges[-2] <= datetime.now() < edges[-1]:
        return False
    seen = [(own - start, end - own) for own, start, end in zip(latest, edges, edges[1:], strict=False) if own]
    *earlier, (reach, left) = seen
    if not earlier:
        return left <= timedelta(1)
    # Rows that are all dated at the start stand for the whole period.
    return not any([reach, *(own for own, _ in earlier)]) or left <= median_high(own for _, own in earlier)


def _each_value(values: Collection[Any], calendar: Calendar, title: str) -> Periods:
    dated = _dated(values, calendar, title)
    if dated is None:
        keys = _ordered(values, title)
        names = {key: _number(value) if isinstance(key, float) else tidy(value) for value, key in keys.items()}
    else:
        keys = dated
        timed = any(moment.time() != time() for moment in dated.values())
        names = {key: _date_name(value, key, timed) for value, key in sorted(keys.items(), key=str)}
    order = sorted(names)
    place = {key: index for index, key in enumerate(order)}
    ages = None if dated is None else [(order[-1] - key) / timedelta(1) for key in order]
    finished = len(order) - (names[order[-1]] == date.today())
    return Periods([names[key] for key in order], {v: place[key] for v, key in keys.items()}, finished, ages=ages)


def _date_name(value: object, moment: datetime, timed: bool) -> object:
    if timed:
        return moment
    return value.strip() if isinstance(value, str) and not names_a_day(value) else moment.date()


def _dated(values: Collection[Any], calendar: Calendar, title: str) -> dict[Label, Any] | None:
    """None if the values are numbers or names."""
    if all(as_float(value) is not None for value in values):
        return None
    if all(isinstance(value, datetime) for value in values) and len({value.tzinfo for value in values}) == 1:
        return {value: datetime.combine(value.date(), value.time()) for value in values}
    stamps = [Stamp(*row) for row in stamps_of(pl.Series(list(map(str, values))), title, calendar).rows()]
    with suppress(NotADateError):
        return dict(zip(values, _moments(stamps, calendar, title), strict=True))
    return None


def _number(value: Label) -> Label:
    return whole if isinstance(whole := understood(value), int) else as_float(value)


def _ordered(values: Collection[Any], title: str) -> dict[Label, Any]:
    """Numbers; the names of months; or names that differ only in their numbers, of which a year counts most."""
    if all(as_float(value) is not None for value in values):
        return {value: as_float(value) for value in values}
    texts = {value: str(value).strip().lower() for value in sorted(values, key=str)}
    if all(text.isalpha() and text[:3] in _MONTH_NAMES for text in texts.values()):
        months = {value: _MONTH_NAMES.index(text[:3]) for value, text in texts.items()}
        # Without a year, November and February may lie in either order.
        if max(months.values()) - min(months.values()) < len(set(months.values())):
            return months
    shapes = {re.sub("[0-9]+", "0", text): value for value, text in texts.items()}
    numbers = {value: re.findall("[0-9]{1,18}", text) for value, text in texts.items()}
    if len(shapes) > 1 or any(len(own) == 3 for own in numbers.values()):
        odd = _not_a_date(list(texts.values()), title)
        raise InputError(
            f"{title} holds {quoted(odd)}, so the order of its periods cannot be told. "
            "Use dates such as 2025-03-31, or number the periods.",
            column=title,
        )
    return {value: tuple(map(int, sorted(own, key=lambda text: len(text) != 4))) for value, own in numbers.items()}


def _not_a_date(texts: list[str], title: str) -> object:
    try:
        read_dates(texts, None, title)
    except InputError as error:
        return error.value
    return texts[0]
