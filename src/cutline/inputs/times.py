"""A column of times, as the hours that its rows fall in. Whether the day or the month comes first is settled later."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.errors import InputError, TooManyValuesError
from cutline.basics.options import option
from cutline.basics.threads import check_not_forked
from cutline.basics.wording import all_quoted, quoted
from cutline.inputs.coding import as_categorical, from_items, recode
from cutline.inputs.dates import ORDERS, read_dates
from cutline.inputs.labels import Label, is_missing, looks_missing
from cutline.inputs.vectors import Categorical, Vector, as_vector

UNITS = ("day", "week", "month")
_EPOCH = date(1970, 1, 1)
_TICKS = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_QUARTERS = {f"{minute:02}": f":{minute // 15 * 15:02}" for minute in range(60)}
_WITHOUT_COLONS = r"^([0-9]{8}T[0-9]{2})([0-9]{2})"
# As in "Mon Mar 31 09:30:00 2025".
_YEAR_LAST = r"^(.*?)( [0-9]{1,2}:.*)( [0-9]{4})$"
_CLOCK = (
    r"(?i)^(?<day>.*?)(?:(?:T|[\s,]+(?:at\s+)?)(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9])(?:[.,][0-9]+)?)?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<ahead>[0-9]{1,2}):?(?<beyond>[0-9]{2})?)?"
    r"\s*[\[(]?(?<named>(?-i:[A-Z]{3,4})|[a-z]+/[a-z_/-]+|[a-z ]+ time)?[\])]?)?$"
)
# Each kind of number that stands for a time from about 1980 to 2080: its range, its zero, and its microseconds.
_COUNTS = [(3e8 * ticks, 3.5e9 * ticks, 0, 1e6 / ticks) for ticks in (1, *_TICKS.values())]
_SPREADSHEET_DAYS = (29_000, 66_000, 25_569, 86_400e6)


@dataclass(frozen=True)
class Calendar:
    """How times become periods. Without `every`, each distinct value is one."""

    every: str | None = None
    time_zone: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for name, given, known in (("every", self.every, UNITS), ("date_order", self.date_order, tuple(ORDERS))):
            if given is not None and given not in known:
                raise InputError(f"{option(name)} is {all_quoted(known, joiner='or')}, but not {quoted(given)}.")
        if self.time_zone is not None:
            try:
                pl.Series([0], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(self.time_zone)
            except (pl.exceptions.ComputeError, TypeError):
                raise InputError(
                    f"There is no time zone {quoted(self.time_zone)}. Name one like 'Europe/Berlin' or 'UTC'."
                ) from None


class Stamp(NamedTuple):
    """A time on the clocks of `zone`, if it came with one."""

    day: date | str
    second: int
    zone: str | None


def as_times(column: Any, title: str, calendar: Calendar) -> Categorical:
    """With `every`, the values are stamps. Otherwise they are the column's own."""
    check_not_forked()
    if calendar.every is None:
        return _distinct(as_vector(column, title), title)
    zone = None
    if (own := getattr(getattr(column, "dtype", None), "tz", None)) is not None:
        # pandas has zones that Polars lacks.
        zone = calendar.time_zone or str(own)
        column = column.array.tz_convert(calendar.time_zone or own).tz_localize(None).to_numpy()
    vector = as_vector(column, title)
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "O":
        vector = from_items(vector.tolist())
    if isinstance(vector, Categorical):
        texts = pl.Series([None if value is None else str(value) for value in vector.values], dtype=pl.String)
        return _looked_up(vector, _stamped(texts, title, calendar, zone))
    return _stamped(pl.Series(vector), title, calendar, zone)


def _distinct(vector: Vector, title: str) -> Categorical:
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "M":
        vector = pl.Series(vector)
    try:
        coded = as_categorical(vector, title, limits.PERIODS)
    except TooManyValuesError:
        raise InputError(
            f"{title} has over {limits.PERIODS:,} different values, and each would be a period. "
            f"Gather them with {option('every', 'day')}, or by the week or the month.",
            column=title,
        ) from None
    return _looked_up(coded, from_items([None if _is_blank(value) else value for value in coded.values]))


def _is_blank(value: Label) -> bool:
    return is_missing(value) or looks_missing(value) or value == "NaT"


def _looked_up(coded: Categorical, of_values: Categorical) -> Categorical:
    if len(of_values.values) == len(of_values) and (of_values.codes == np.arange(len(of_values))).all():
        return Categorical(coded.codes, of_values.values)
    return Categorical(recode(coded, of_values.codes.astype(np.int32)), of_values.values)


def _stamped(series: pl.Series, title: str, calendar: Calendar, zone: str | None) -> Categorical:
    if series.dtype in (pl.Date, pl.Datetime):
        return _from_temporal(series, title, calendar, zone)
    if not series.dtype.is_numeric():
        series = series.cast(pl.String)
        if not series.drop_nulls().head(100).str.strip_chars().cast(pl.Float64, strict=False).count():
            return _from_text(series, title, calendar)
        numbers = series.str.strip_chars().cast(pl.Float64, strict=False)
        if not all(map(_is_blank, series.filter(numbers.is_null()).unique())):
            return _from_text(series, title, calendar)
        series = numbers
    return _from_numbers(series.cast(pl.Float64).fill_nan(None), title, calendar)


def _from_numbers(numbers: pl.Series, title: str, calendar: Calendar) -> Categorical:
    least, most = numbers.to_frame("n").select(least=pl.min("n"), most=pl.max("n")).row(0)
    # The digits of a date, or of a date and a time.
    if least is None or any(19_000_101 * scale <= least <= most < 29_991_232 * scale for scale in (1, 10**6)):
        digits = numbers.cast(pl.Int64).cast(pl.String)
        return _from_text(digits.str.replace("^(.{8})(..)(..)..$", "${1} ${2}:${3}"), title, calendar)
    for low, high, zero, microseconds in (*_COUNTS, _SPREADSHEET_DAYS):
        if low <= least <= most <= high:
            since = ((numbers - zero) * microseconds).round().cast(pl.Int64)
            return _from_temporal(since.cast(pl.Datetime("us", None if zero else "UTC")), title, calendar, None)
    raise InputError(
        f"{title} holds numbers from {least:.15g} to {most:.15g}, which are neither dates nor Unix times. "
        f"Leave out {option('every')}, and each is a period.",
        column=title,
    )


def _from_temporal(series: pl.Series, title: str, calendar: Calendar, zone: str | None) -> Categorical:
    step, counts = 86_400, series.to_physical()
    if isinstance(kind := series.dtype, pl.Datetime):
        if kind.time_zone is not None:
            zone = calendar.time_zone or kind.time_zone
            series = _on_the_clock(series, zone)
        step, counts = 3600, series.to_physical() // (3600 * _TICKS[kind.time_unit])
    coded = as_categorical(as_vector(counts, title), title, limits.HOURS)

    def stamp(count: Any) -> Stamp:
        days, second = divmod(count * step, 86_400)
        return Stamp(_EPOCH + timedelta(days), second, zone)

    try:
        return Categorical(coded.codes, [None if count is None else stamp(count) for count in coded.values])
    except OverflowError:
        raise InputError(f"{title} holds a time outside the years 1 to 9999.", column=title) from None


def _on_the_clock(instants: pl.Series, zone: str) -> pl.Series:
    local = instants.dt.convert_time_zone(zone).to_frame("time").lazy()
    return local.select(pl.col("time").dt.replace_time_zone(None)).collect().to_series()


def _from_text(texts: pl.Series, title: str, calendar: Calendar) -> Categorical:
    if texts.str.contains(":", literal=True).any():
        texts = _coarse(texts)
    coded = as_categorical(texts, title, max(len(texts), 1))
    written = pl.Series([None if _is_blank(text) else text for text in coded.values], dtype=pl.String)
    hours = stamps_of(written, title, calendar).with_columns(pl.col("second") // 3600 * 3600)
    distinct = hours.unique(maintain_order=True).with_row_index()
    places = hours.join(distinct, on=hours.columns, nulls_equal=True, maintain_order="left")["index"].to_numpy()
    values: list[Label] = [None if row[0] is None else Stamp(*row) for row in distinct.drop("index").rows()]
    return _looked_up(coded, Categorical(places, values))


def _coarse(texts: pl.Series) -> pl.Series:
    """Down to the quarter of an hour, which no zone cuts through, so that few texts are left to parse."""
    pieces = texts.to_frame("text").lazy().select(pl.col("text").str.splitn(":", 2).struct.unnest())
    head, rest = pl.nth(0), pl.nth(1)
    tail = rest.str.strip_chars_start("0123456789:.,")
    quarter = rest.str.head(2).replace_strict(_QUARTERS, default=":??")
    return pieces.select(head + (quarter + tail).fill_null("")).collect().to_series()


def stamps_of(texts: pl.Series, title: str, calendar: Calendar) -> pl.DataFrame:
    """The fields of a `Stamp` for each text. Those with an offset move to the calendar's zone, or to UTC."""
    tidied = texts.str.strip_chars().str.replace_all(r"\s", " ").str.replace(_WITHOUT_COLONS, "${1}:${2}:")
    parts = tidied.str.replace(_YEAR_LAST, "${1}${3}${2}").str.extract_groups(_CLOCK).struct.unnest()
    if calendar.time_zone is not None:
        _check_zones(
            parts.filter(pl.col("utc").is_null(), pl.col("sign").is_null())["named"], calendar.time_zone, title
        )
    hour, minute, second, ahead, beyond = (
        pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second", "ahead", "beyond")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    parts = parts.select(
        "day",
        second=3600 * hour + 60 * minute + second,
        offset=(3600 * ahead + 60 * beyond) * pl.when(sign="-").then(-1).otherwise(1),
        zoned=pl.col("utc").is_not_null() | pl.col("sign").is_not_null(),
    )
    if not parts["zoned"].any():
        return parts.select("day", "second", zone=pl.lit(None, pl.String))
    zone, zoned = calendar.time_zone or "UTC", parts["zoned"]
    days = read_dates(set(parts["day"].filter(zoned)), calendar.date_order, title)
    midnight = pl.col("day").replace_strict(days, default=None, return_dtype=pl.Date).cast(pl.Datetime("us", "UTC"))
    instants = parts.select(midnight + pl.duration(seconds=pl.col("second") - pl.col("offset"))).to_series()
    local = _on_the_clock(instants, zone)
    return pl.DataFrame(
        {
            "day": local.dt.date().cast(pl.String).zip_with(zoned, parts["day"]),
            "second": (local.dt.time().to_physical() // 10**9).zip_with(zoned, parts["second"]),
        }
    ).with_columns(zone=pl.when(zoned).then(pl.lit(zone)))


def _check_zones(named: pl.Series, zone: str, title: str) -> None:
    """A name such as CST can mean several zones, so its times stay as written, and must be those of `zone`."""
    seasons = pl.Series([date(2025, 1, 1), date(2025, 7, 1)]).cast(pl.Datetime("us", "UTC"))
    if others := set(named.drop_nulls()) - {zone, *seasons.dt.convert_time_zone(zone).dt.strftime("%Z")}:
        raise InputError(
            f"{title} has times in {quoted(min(others))} without an offset, which cannot be moved to {quoted(zone)}. "
            f"Leave out {option('time_zone')} to read them as written, or add offsets such as +01:00.",
            column=title,
        )
