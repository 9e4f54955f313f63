"""The charts along the scores: metrics against the threshold, the classes' distributions, and calibration."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis import outlines
from cutline.analysis.binary import ScoredModel
from cutline.analysis.calibration import Reliability
from cutline.basics.errors import InputError
from cutline.basics.wording import counted, listed, percent
from cutline.decisions.choosing import check_metrics
from cutline.metrics.names import lookup
from cutline.metrics.threshold import expected_cost
from cutline.render.figures import BLUE, COLOURS, GREY, INK, VERMILION, Axis, Curves, Layer
from cutline.summaries.charts.subject import Subject
from cutline.summaries.charts.tradeoffs import legend, traced

_USUAL = ("sensitivity", "specificity", "precision")
# Of a calibration chart's histogram, as a share of its axis.
_BARS_HEIGHT = 0.2


def thresholds(subject: Subject, names: Sequence[str] = ()) -> Curves:
    shown = subject.fit_for("thresholds", scores=True, classes=False)
    names = list(dict.fromkeys(names)) or (_USUAL if subject.alone else ["f1"])
    metrics, most = [lookup(name) for name in names], len(COLOURS) if subject.alone else 1
    if other := next((metric for metric in metrics if metric.kind != "threshold"), None):
        raise InputError(f"{other.name} does not depend on the threshold. Use the chart intervals for it.")
    if len(names) > most:
        raise InputError(f"This chart has colours for {most} of the {len(names)} metrics named. Draw several.")
    check_metrics(metrics, shown[0].sweep.scenario)
    tables = [series.sweep.table(*names) for series in shown]
    layers = []
    for series, table in zip(shown, tables, strict=True):
        for name, colour in zip(names, COLOURS, strict=False):
            key = (name, colour) if len(names) > 1 else None
            layers += traced(series, table, "threshold", name, key=key)
    if subject.alone:
        layers.append(Layer("rule", tables[0].filter("marked"), "threshold", None, INK, live="marked"))
    lows, highs = zip(*(outlines.score_range(series.sweep) for series in shown), strict=True)
    shares = all(metric.range == (0, 1) for metric in metrics)
    kind = "Share" if shares else "Value"
    title = listed(names) if len(names) < 3 else kind
    return Curves(
        "Metrics against the threshold" if len(names) > 1 else f"{names[0]} against the threshold",
        subject.joined(shown, tables),
        Axis("Threshold", min(lows), max(highs), percent=False),
        Axis(title) if shares else Axis(title, None, None, percent=False),
        layers,
        list(subject.notes(shown, "Dots:", population=True)),
    )


def cost(subject: Subject) -> Curves:
    """Flagging everything can cost many times more than any sensible threshold, so the axis leaves it out."""
    subject.fit_for("cost", scores=True, classes=False)
    figure, name = thresholds(subject, [expected_cost.name]), expected_cost.name
    layers, baseline = list(figure.layers), subject.series[0].model.baseline
    if subject.kind in (None, "model"):
        rule = pl.DataFrame({name: [baseline.cost]})
        layers.append(Layer("rule", rule, None, name, GREY, "best without a model", dashed=True, live="trivial"))
    costs = figure.table[name].drop_nans().to_list() or [0.0]
    kept = [*figure.table.filter("marked")[name], *(series.model.baseline.cost for series in subject.series)]
    floor = min(0.0, *costs)
    ceiling = min(max(costs), floor + 2 * (max(kept) - floor))
    axis = Axis("Cost per case", None, ceiling if floor < ceiling < max(costs) else None, percent=False)
    return replace(figure, title="Cost against the threshold", y=axis, layers=layers)


def distributions(subject: Subject) -> Curves:
    shown = subject.fit_for("scores", scores=True, classes=False)
    table, (positive, negative) = outlines.histogram(shown[0].sweep), subject.names
    layers = [
        Layer("bar", table, "score_from", "negatives", BLUE, negative, to="score_to"),
        Layer("bar", table, "score_from", "positives", VERMILION, positive, to="score_to"),
        Layer("rule", shown[0].sweep.table().filter("marked"), "threshold", None, INK, live="marked"),
    ]
    axis = Axis("Score", table["score_from"][0], table["score_to"][-1], percent=False)
    model = shown[0].model
    assert isinstance(model, ScoredModel)
    ends = [model.scored.scale.typed(end) for end in (model.scored.ranking.lowest, model.scored.ranking.highest)]
    notes = list(subject.notes(shown, "Line:"))
    if model.rule is not None and model.reviews:
        start = pl.DataFrame({"score": [float(model.rule.cuts[0])]})
        layers.append(Layer("rule", start, "score", None, INK, dashed=True))
        notes.append(f"Dashed: review from {model.rule.review_from}.")
    if min(ends) < table["score_from"][0] or max(ends) > table["score_to"][-1]:
        notes.append("The outer bars also hold the scores beyond them.")
    return Curves("Scores by class", table, axis, Axis("Share of the class", high=None), layers, notes)


def calibration(subject: Subject) -> Curves:
    fit = subject.probabilities("calibration", classes=False)
    shown, each, layers = list(fit), [Reliability(model) for model in fit.values()], []
    tables, notes = [own.curve() for own in each], [f"Brackets: {subject.level} intervals."]
    if subject.alone:
        bars = outlines.risk_histogram(each[0].model)
        tallest = bars["share"].to_numpy().max()
        bars = bars.with_columns(height=(pl.col("share").clip(0) / tallest).sqrt() * _BARS_HEIGHT)
        layers.append(Layer("bar", bars, "probability", "height", GREY, to="probability_to"))
        notes.append(f"Band: {subject.level} limits for the whole curve.")
        notes.append(f"Bars: cases, on a square-root scale; the tallest has {percent(tallest)}.")
    for series, reliability, table in zip(shown, each, tables, strict=True):
        ends = [
            table.with_row_index().select("index", "observed", "low", "high", probability=f"probability_{end}")
            for end in ("from", "to")
        ]
        path = pl.concat(ends).sort("index", maintain_order=True)
        if subject.alone:
            layers.append(Layer("band", path, "probability", "low", series.colour, to="high"))
        if reliability.left_out:
            certain = counted(reliability.model.scored.ranking.bins.certain, "row")
            whose = f" of {series.name}" if series.name else ""
            notes.append(f"The slope{whose} leaves out {certain} with a score of exactly 0 or 1.")
        label = legend(series, "slope", reliability.interval("slope"))
        layers.append(Layer("line", path, "probability", "observed", series.colour, label))
    ideal = pl.DataFrame({"probability": [0.0, 1.0], "observed": [0.0, 1.0]})
    return Curves(
        "Calibration",
        subject.joined(shown, tables),
        Axis(f"Stated probability of {subject.names[0]}"),
        Axis(f"Observed share of {subject.plurals[0]}"),
        [*layers, Layer("line", ideal, "probability", "observed", GREY, "calibrated", dashed=True)],
        [*subject.notes(shown, None, population=True), *notes],
    )
