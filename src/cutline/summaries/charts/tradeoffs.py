"""The charts of one rate against another as the threshold moves: ROC, precision-recall, lift and gain."""

import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis import outlines
from cutline.basics.errors import InputError
from cutline.basics.wording import figure, quoted
from cutline.inference.estimate import Estimate
from cutline.metrics.ranking import roc_auc
from cutline.render.figures import GREY, ORANGE, Axis, Curves, Layer
from cutline.summaries.charts.subject import Series, Subject


def traced(
    series: Series, table: pl.DataFrame, x: str, y: str, steps: bool = False, key: tuple[str, str] | None = None
) -> list[Layer]:
    """A sweep's curve, and a dot at its marked stop. A matrix without scores is only the dot.

    `key` is the label and the colour, if not the series' own.
    """
    label, colour = key or (series.name, series.colour)
    dot = Layer("dot", table.filter("marked"), x, y, colour, live="marked")
    if not series.sweep.scored:
        return [replace(dot, label=label)]
    return [Layer("step" if steps else "line", table, x, y, colour, label, live="stops"), dot]


def legend(series: Series, measure: str, estimate: Estimate) -> str:
    """Its name, with a figure that sums its curve up."""
    if estimate.reason is not None:
        return series.name
    told = f"{measure} {figure(estimate.value)} ({estimate.span})"
    return f"{series.name}: {told}" if series.name else told


def decade_below(value: float) -> float:
    return 10.0 ** math.floor(math.log10(value))


def roc(subject: Subject, settings: Sequence[str] = (), log: bool = False) -> Curves:
    if unknown := [word for word in settings if word != "hull"]:
        raise InputError(f"The chart roc takes only hull, but was given {quoted(unknown[0])}.")
    shown, (positives, negatives) = subject.fit_for("roc"), subject.plurals
    tables = [series.sweep.table("fpr", "tpr", intervals=True) for series in shown]
    rates = [rate for table in tables for rate in table["fpr"] if rate > 0]
    least = decade_below(min(*rates, 0.01)) if log else 0
    layers, outline = [], pl.DataFrame()
    for series, table in zip(shown, tables, strict=True):
        outline = outlines.roc_band(series.sweep, least)
        if subject.alone and series.sweep.scored:
            layers.append(Layer("band", outline, "fpr", "low", series.colour, to="high"))
        if settings and series.sweep.scored:
            colour, label = (ORANGE, "convex hull") if subject.alone else (series.colour, "")
            layers.append(Layer("line", outline, "fpr", "hull", colour, label, dashed=not subject.alone))
        label = legend(series, "AUC", series.model.interval(roc_auc)) if series.sweep.scored else series.name
        # A logarithmic axis has no 0, so the stops without a false alarm stand on its edge.
        layers += traced(
            series, table.with_columns(pl.col("fpr").clip(least)), "fpr", "tpr", key=(label, series.colour)
        )
    layers.append(Layer("line", outline, "fpr", "chance", GREY, "chance", dashed=True))
    band = [f"Band: {subject.level} intervals of both rates."] if layers[0].mark == "band" else []
    band += [f"Brackets: {subject.level} intervals."] * any(series.sweep.scored for series in shown)
    band += ["Dashed in colour: the convex hulls."] * (bool(settings) and not subject.alone)
    edge = ["A rate of 0 is drawn on the left edge."] if log else []
    return Curves(
        "ROC curve",
        subject.joined(shown, tables),
        Axis(f"Share of {negatives} flagged (false positive rate)", least, log=log),
        Axis(f"Share of {positives} caught (sensitivity)"),
        layers,
        [*subject.notes(shown), *band, *edge],
    )


def precision_recall(subject: Subject, band: bool = True) -> Curves:
    shown, positives = subject.fit_for("precision_recall"), subject.plurals[0]
    band = band and subject.alone and shown[0].sweep.scored
    tables = [series.sweep.table("sensitivity", "precision", intervals=band) for series in shown]
    layers, notes = [], list(subject.notes(shown, population=True))
    if band:
        layers.append(Layer("band", tables[0], "sensitivity", "precision_low", shown[0].colour, to="precision_high"))
        notes.append(f"Band: {subject.level} interval.")
    for series, table in zip(shown, tables, strict=True):
        layers += traced(series, table, "sensitivity", "precision", steps=True)
    # Chance gives the prevalence, which groups need not share.
    alike = len({round(series.model.prevalence, 9) for series in shown}) == 1
    for series, table in zip(shown[: 1 if alike else None], tables, strict=False):
        colour, label = (GREY, "chance") if alike else (series.colour, "")
        layers.append(Layer("rule", table[-1], None, "precision", colour, label, dashed=True, live="everything"))
    return Curves(
        "Precision and recall",
        subject.joined(shown, tables),
        Axis(f"Share of {positives} caught (recall)"),
        Axis(f"Share of flags that are {positives} (precision)"),
        layers,
        notes if alike else [*notes, "Dashed: chance."],
    )


def gain(subject: Subject) -> Curves:
    return _by_effort(subject, "gain", "sensitivity", Axis(f"Share of {subject.plurals[0]} caught"), 0.0)


def lift(subject: Subject) -> Curves:
    axis = Axis(f"Lift: share of {subject.plurals[0]} in flags, over that in all", high=None, percent=False)
    return _by_effort(subject, "lift", "lift", axis, 1.0)


def _by_effort(subject: Subject, chart: str, metric: str, axis: Axis, chance_from: float) -> Curves:
    chance = pl.DataFrame({"flag_rate": [0.0, 1.0], metric: [chance_from, 1.0]})
    shown = subject.fit_for(chart)
    tables = [series.sweep.table("flag_rate", metric) for series in shown]
    layers = [layer for pair in zip(shown, tables, strict=True) for layer in traced(*pair, "flag_rate", metric)]
    return Curves(
        chart.capitalize(),
        subject.joined(shown, tables),
        Axis("Share of all cases flagged"),
        axis,
        [*layers, Layer("line", chance, "flag_rate", metric, GREY, "chance", dashed=True)],
        list(subject.notes(shown, population=True)),
    )
