"""What the controls work on: the counts at each stop, and the charts that follow them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.defaults import CHEAPEST
from cutline.analysis.outlines import priced_amounts
from cutline.analysis.sweep import Sweep
from cutline.basics.wording import printable
from cutline.inputs.costs import CELLS, Costs, RowCost
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.render.figures import INK, Curves, Layer
from cutline.render.summary import Controls, Facts, Price
from cutline.summaries.charts import populations, scores, tradeoffs
from cutline.summaries.charts.subject import Subject
from cutline.summaries.phrases import interval_title
from cutline.summaries.report import formulas
from cutline.summaries.report.cards import PRICED, outcome_names

_NOT_METRICS = ("threshold", "prevalence")


def controls_of(given: BinaryModel, asked: Sequence[Metric]) -> Controls:
    """`asked` are the metrics of the goal or the requirement."""
    costs = given.scenario.costs or Costs(fp=1, fn=1)
    model = given if given.scenario.costs else given.under(replace(given.scenario, costs=costs))
    subject = Subject.of_one(model, _off_the_hull(model))
    sweep, metrics = subject.series[0].sweep, _metric_words(model, asked)
    figures = [replace(figure, notes=()) for figure in _figures(subject)]
    drawn = (name for figure in figures for layer in figure.layers if layer.live for name in layer.columns)
    computed = [name for name in dict.fromkeys([*metrics, *drawn]) if name not in _NOT_METRICS]
    lower_is_positive = model.rule is not None and model.rule.lower_is_positive
    return Controls(
        name=model.name,
        classes=model.classes.names,
        positives=model.classes.plurals[0],
        outcomes=outcome_names(model),
        metrics=metrics,
        interval_title=interval_title(model.scenario.confidence_level),
        prices=[Price(cell, words, _column(getattr(costs, cell))) for cell, words in PRICED.items()],
        scored=sweep.scored,
        lower_is_positive=lower_is_positive,
        both_classes=bool(model.class_rows.all()),
        weighted=sweep.counts.weighted,
        costs_given=model is given,
        figures=figures,
        data=_data(sweep, lower_is_positive, metrics, computed),
        formulas=formulas.script(computed),
    )


def _off_the_hull(model: BinaryModel) -> list[float]:
    """Costs that differ by row can be least at a threshold that is no corner of the hull."""
    if not isinstance(model, ScoredModel) or not model.scenario.costs_vary or math.isnan(model.baseline.cost):
        return []
    known = model.rule is not None and model.rule.origin == "cheapest"
    return [] if known else [ThresholdChoice.of(model, CHEAPEST, None).rule.threshold]


def _metric_words(model: BinaryModel, asked: Sequence[Metric]) -> dict[str, str]:
    (positives, negatives), outcomes = model.classes.plurals, outcome_names(model)
    usual = {
        "sensitivity": f"Share of {outcomes['tp']}",
        "specificity": f"Share of {outcomes['tn']}",
        "precision": f"Flags that are {positives}",
        "npv": f"Unflagged that are {negatives}",
        "flag_rate": "Cases flagged",
        "accuracy": "Decisions right",
        "f1": "Precision and recall together",
    }
    others = {own.name: own.answers for own in asked if own.kind == "threshold" and not (own.priced or own.valued)}
    return usual | others | usual | {"expected_cost": "Cost per case"}


def _figures(subject: Subject) -> Iterator[Curves]:
    """Only the ROC curve has a band, since no control can change that one."""
    sweep = subject.series[0].sweep
    if sweep.scored:
        cost = _with_cheapest(scores.cost(subject))
        yield replace(cost, y=replace(cost.y, high=None))
        yield scores.thresholds(subject)
        yield scores.distributions(subject)
    if sweep.model.class_rows.all():
        roc, recall = tradeoffs.roc(subject), tradeoffs.precision_recall(subject, band=False)
        band = f"{subject.level} intervals"
        roc = replace(roc, layers=[replace(own, label=band) if own.mark == "band" else own for own in roc.layers])
        yield from map(_with_cheapest, (roc, recall)) if sweep.scored else [roc]
        yield populations.prevalence(subject, band=False)


def _data(sweep: Sweep, lower_is_positive: bool, shown: Iterable[str], computed: Iterable[str]) -> Facts:
    beyond = -math.inf if lower_is_positive else math.inf
    priced = dict(zip(CELLS, priced_amounts(sweep), strict=True))
    return {
        "scored": sweep.scored,
        "descending": not lower_is_positive,
        "start": sweep.marked,
        # Where a score is infinite, no threshold flags nothing.
        "first": int(sweep.scored and sweep.thresholds[0] is None),
        "thresholds": [beyond if threshold is None else float(threshold) for threshold in sweep.thresholds],
        "typed": [str(threshold) for threshold in sweep.thresholds],
        "cells": dict(zip(CELLS, sweep.counts["weight"].tolist(), strict=True)),
        "amounts": {cell: sums.tolist() for cell, (_, sums) in priced.items()},
        "prices": {cell: price for cell, (price, _) in priced.items()},
        "statedPrevalence": sweep.scenario.prevalence and sweep.model.prevalence,
        "prevalence": sweep.model.prevalence,
        "movesWithPrevalence": {name: lookup(name).moves_with_prevalence for name in computed},
        "isShare": {name: lookup(name).among is not None for name in shown},
        "limits": {name: [ends.tolist() for ends in sweep.limits(lookup(name))] for name in shown},
    }


def _column(cost: float | RowCost) -> str:
    if isinstance(cost, RowCost) and cost.constant:
        return f"({cost!r})".replace("*", " * ")
    if not isinstance(cost, RowCost) or not cost.factor:
        return ""
    return printable(cost.column) if isinstance(cost.column, str) else "the row's own cost"


def _with_cheapest(figure: Curves) -> Curves:
    dot = next(layer for layer in figure.layers if layer.mark == "dot")
    ring = Layer("ring", pl.DataFrame(), dot.x, dot.y, INK, "cheapest", live="cheapest")
    return replace(figure, layers=[*figure.layers, ring])
