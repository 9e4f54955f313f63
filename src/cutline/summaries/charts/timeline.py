"""A watched metric over time."""

from datetime import date

import numpy as np
import polars as pl

from cutline.analysis.monitoring.brief import PSI
from cutline.analysis.monitoring.watch import Watch
from cutline.basics.wording import percent, printable, quoted
from cutline.render.figures import BLUE, COLOURS, GREY, INK, VERMILION, Axis, Curves, Layer

_DAY = 86_400_000


def timeline(watch: Watch, name: str) -> Curves:
    ends = [name, f"{name}_low", f"{name}_high"]
    table = watch.table(0).select("period", *ends)
    time, across = _time_axis(table["period"], watch.periods.unit)
    rows = table.with_columns(time=time)
    notes = [f"Band: {percent(watch.brief.scenario.confidence_level)} intervals of each {watch.periods.unit} alone."]
    # A gap stays a gap.
    runs = rows.with_columns(run=pl.col(name).is_null().cum_sum()).drop_nulls(name).partition_by("run")
    layers = [Layer("band", run, "time", ends[1], BLUE, to=ends[2]) for run in runs]
    own = "all rows" if watch.groups else ""
    layers += [
        Layer("line" if len(run) > 1 else "dot", run, "time", name, BLUE, "" if place else own)
        for place, run in enumerate(runs)
    ]
    alarms = [raised for raised in watch.raised if raised.alarm.metric == name]
    troubled = list(dict.fromkeys(raised.alarm.group for raised in alarms if raised.alarm.group in watch.groups))
    lines: dict[str | None, pl.DataFrame] = {None: rows}
    for group, colour in zip(troubled, COLOURS[2:], strict=False):
        lines[group] = watch.table(1 + watch.groups.index(group)).select(name).with_columns(time=time)
        layers.append(Layer("line", lines[group], "time", name, colour, printable(group, 30)))
    for limit, label, colour in _levels(watch, name):
        layers.append(Layer("rule", pl.DataFrame({name: [limit]}), None, name, colour, label, dashed=True))
    if drawn := [raised for raised in alarms if raised.alarm.group in lines]:
        starts = pl.DataFrame({"time": time.gather([raised.episode.since for raised in drawn])})
        dots = pl.concat(lines[own.alarm.group].select("time", name)[own.episode.raised] for own in drawn)
        layers += [
            Layer("rule", starts, "time", None, VERMILION, "broken since"),
            Layer("dot", dots, "time", name, VERMILION),
        ]
        notes.append("Red dot: the alarm is raised.")
    if not runs:
        notes = [f"No {watch.periods.unit} has the labels that {name} needs."]
    if across.title == "period, in order":
        notes.append(f"From {quoted(table['period'][0])} to {quoted(table['period'][-1])}.")
    share = name != PSI and watch.brief.shown[name].range == (0, 1)
    title = "How far the scores have moved" if name == PSI else f"{name} over time"
    return Curves(title, table, across, Axis(name, *_reach(layers), percent=share), layers, notes)


def _levels(watch: Watch, name: str) -> list[tuple[float, str, str]]:
    if name == PSI:
        return [(watch.brief.psi_limit, "limit", INK)]
    limits = [(own.target, "limit", INK) for own in watch.brief.conditions if own.name == name]
    return limits + ([(watch.usual[name], "reference", GREY)] if name in watch.usual else [])


def _time_axis(periods: pl.Series, unit: str) -> tuple[pl.Series, Axis]:
    dated = isinstance(periods[0], date)
    if dated:
        time = periods.dt.epoch("ms").cast(pl.Float64)
    else:
        numbered = periods.dtype.is_numeric()
        time = (periods if numbered else pl.int_range(1, len(periods) + 1, eager=True)).cast(pl.Float64)
        unit = unit if numbered else "period, in order"
    room = (time[-1] - time[0]) / 50 or (_DAY if dated else 1)
    return time, Axis(unit, time[0] - room, time[-1] + room, percent=False, dates=dated)


def _reach(layers: list[Layer]) -> tuple[float, float]:
    """All lines and limits, and the bands but for the few widest."""

    def heights(marks: tuple[str, ...]) -> list[float]:
        columns = (own.rows[name] for own in layers if own.mark in marks for name in (own.y, own.to) if name)
        return [value for column in columns for value in column.drop_nulls() if np.isfinite(value)]

    values, bands = heights(("line", "dot", "rule")) or [0.0, 1.0], heights(("band",))
    values += np.quantile(bands, [0.02, 0.98]).tolist() if bands else []
    room = (max(values) - min(values)) / 15 or 0.05
    return min(values) - room if min(values) < 0 else max(min(values) - room, 0), max(values) + room
