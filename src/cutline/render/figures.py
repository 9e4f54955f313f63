"""What a chart is made of. Every string is plain text, and every number comes from a result's table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE, INK = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#1c2530"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", "#56b4e9", INK)
GREY = "#7b8591"

# The tables that the report works out again whenever a control moves.
Live = Literal["stops", "marked", "cheapest", "trivial", "everything", "prevalences", "stated"]


@dataclass(frozen=True)
class Axis:
    title: str
    # An end that is None follows the data, and reaches to 0 at least.
    low: float | None = 0
    high: float | None = 1
    percent: bool = True
    log: bool = False
    # Whether its numbers are milliseconds since 1970.
    dates: bool = False


@dataclass(frozen=True)
class Layer:
    """`x`, `y` and `to` name columns. A band reaches from `y` to `to`, and a bar from `x` to `to`.

    A step holds each `y` back to the `x` before it. A rule has only one of `x` and `y`.
    """

    mark: Literal["line", "step", "band", "bar", "dot", "ring", "rule"]
    rows: pl.DataFrame
    x: str | None
    y: str | None
    colour: str
    # Its entry in the legend, if it has one.
    label: str = ""
    to: str | None = None
    dashed: bool = False
    live: Live | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for name in (self.x, self.y, self.to) if name))


@dataclass(frozen=True)
class Curves:
    title: str
    table: pl.DataFrame
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Intervals:
    """`table` has a row for each `name` in each `metric`, with `value`, `low`, `high`, `worse` and perhaps `rows`."""

    title: str
    table: pl.DataFrame
    notes: Sequence[str] = ()
    # What each panel's metric answers.
    questions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Matrix:
    """`table` has a row for each cell: `actual`, `predicted`, `count`, and its `rate` within the actual class."""

    title: str
    table: pl.DataFrame
    rates: bool
    notes: Sequence[str] = ()


Figure = Curves | Intervals | Matrix


def finite_rows(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Those columns as floats, in the rows that have a place on a chart."""
    return rows.select(pl.col(columns).cast(pl.Float64)).filter(pl.all_horizontal(pl.all().is_finite()))


def panels(figure: Intervals) -> list[tuple[str, pl.DataFrame, tuple[float, float]]]:
    """Each with the ends of its axis, which an endless interval runs up to."""
    found = []
    for (title,), rows in figure.table.group_by("panel", maintain_order=True):
        values = pl.concat(rows[name] for name in ("value", "low", "high", "overall"))
        finite = values.filter(values.is_finite()).to_list() or [0.0, 1.0]
        room = (max(finite) - min(finite)) / 25 or 0.05
        found.append((str(title), rows, (min(finite) - room, max(finite) + room)))
    return found
