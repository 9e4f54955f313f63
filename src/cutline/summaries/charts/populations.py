"""The charts across populations and costs: predictive values, cost curves and net benefit."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cutline.analysis import curves, outlines
from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import all_quoted
from cutline.metrics.threshold import fnr, fpr
from cutline.render.figures import GREEN, GREY, INK, VERMILION, Axis, Curves, Layer
from cutline.summaries.charts.subject import Subject
from cutline.summaries.charts.tradeoffs import decade_below


def prevalence(subject: Subject, band: bool = True) -> Curves:
    shown, band = subject.fit_for("prevalence", marked=True), band and subject.alone
    least = decade_below(min(0.001, *(series.model.prevalence for series in shown)))
    tables, layers = [outlines.by_prevalence(series.sweep, least, band) for series in shown], []
    for series, table in zip(shown, tables, strict=True):
        lines = [("precision", series.colour, series.name)]
        if subject.alone:
            lines = [("precision", GREEN, "precision"), ("npv", series.colour, "negative predictive value")]
        for name, colour, label in lines:
            if band:
                layers.append(Layer("band", table, "prevalence", f"{name}_low", colour, to=f"{name}_high"))
            layers.append(Layer("line", table, "prevalence", name, colour, label, live="prevalences"))
            layers.append(Layer("dot", table.filter("marked"), "prevalence", name, colour, live="stated"))
    chance = tables[0].select("prevalence", chance="prevalence")
    layers.append(Layer("line", chance, "prevalence", "chance", GREY, "precision by chance", dashed=True))
    bands = [f"Bands: {subject.level} intervals."] if band else []
    return Curves(
        "Precision against prevalence",
        subject.joined(shown, tables),
        Axis(f"Share of {subject.plurals[0]} among all cases", least, log=True),
        Axis("Share of decisions that are right" if subject.alone else "Precision"),
        layers,
        [*subject.notes(shown, "At"), "Dots: the present prevalence.", *bands],
    )


def cost_curve(subject: Subject) -> Curves:
    """After Drummond and Holte."""
    shown, (x, y) = subject.fit_for("cost_curve"), ("probability_cost", "normalized_cost")
    tables = [outlines.cost_envelope(series.sweep) for series in shown]
    layers = [
        Layer("line", table, x, y, series.colour, series.name or "cheapest choice")
        for series, table in zip(shown, tables, strict=True)
    ]
    sweep = shown[0].sweep
    if subject.alone and sweep.marked is not None:
        own = pl.DataFrame({x: [0.0, 1.0], y: [sweep.decided.value(fpr), sweep.decided.value(fnr)]})
        label = f"threshold {sweep.model.threshold}" if sweep.scored else "this classifier"
        layers.append(Layer("line", own, x, y, VERMILION, label))
    trivial = pl.DataFrame({x: [0.0, 0.5, 1.0], y: [0.0, 0.5, 0.0]})
    layers.append(Layer("line", trivial, x, y, GREY, "best without a model", dashed=True))
    notes = list(subject.notes(shown, None))
    if len(stated := {round(outlines.probability_cost(series.sweep), 9) for series in shown}) == 1:
        layers.append(Layer("rule", pl.DataFrame({x: list(stated)}), x, None, INK))
        notes.append(f"Upright line: this prevalence, at {'these' if sweep.scenario.costs else 'equal'} costs.")
    return Curves(
        "Cost curve",
        subject.joined(shown, tables),
        Axis(f"Share of the stakes that lies with {subject.plurals[0]}"),
        Axis("Cost, as a share of the worst possible", high=0.5),
        layers,
        notes,
    )


def net_benefit(subject: Subject, ends: Sequence[str] = ()) -> Curves:
    low, high = _range_of_risks(ends) if ends else (0.0, 1.0)
    risks = curves.RISKS if not ends else np.linspace(low, high, 101).round(12)
    risks = risks[(risks > 0) & (risks < 1)]
    fit = subject.probabilities("net_benefit", classes=True)
    shown, models = list(fit), list(fit.values())
    tables = [curves.decision_curve(model, risks) for model in models]
    layers = []
    for series, table in zip(shown, tables, strict=True):
        layers.append(Layer("line", table, "risk", "net_benefit", series.colour, series.name or "model"))
        if subject.alone and series.model.threshold is not None:
            near = table.filter(
                (pl.col("risk") - fit[series].risk_at(series.model.threshold)).abs() < (high - low) / 200
            )
            layers.append(Layer("dot", near.head(1), "risk", "net_benefit", series.colour))
    dotted = any(layer.mark == "dot" and len(layer.rows) for layer in layers)
    dot = ["Dot: the risk nearest to the threshold."] if dotted else []
    if len({round(model.prevalence, 9) for model in models}) == 1:
        layers.append(Layer("line", tables[0], "risk", "flag_everything", GREY, "flag everything", dashed=True))
    layers.append(Layer("line", tables[0], "risk", "flag_nothing", GREY, "flag nothing"))
    most = max(model.prevalence for model in models)
    if ends:
        # Below 0 the rule of flagging nothing is better anyway.
        most = max(0.0, *(table["net_benefit", "flag_everything"].to_numpy().max() for table in tables)) or most
    return Curves(
        "Net benefit",
        subject.joined(shown, tables),
        Axis("Risk from which it is worth acting", low, high),
        Axis(f"Net {subject.plurals[0]} caught per case", -0.2 * most, 1.05 * most, percent=False),
        layers,
        [*dot, *subject.notes(shown, None, population=True)],
    )


def _range_of_risks(ends: Sequence[str]) -> tuple[float, float]:
    risks = [number(end, "A risk") for end in ends]
    if not 0 <= min(risks) < max(risks) <= 1:
        raise InputError(f"A range of risks has two ends from 0 to 1, such as 5% and 40%, but is {all_quoted(ends)}.")
    return min(risks), max(risks)
