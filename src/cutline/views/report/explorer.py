"""What the controls work on: the counts at each stop, and the charts that follow them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from cutline.basics.wording import printable
from cutline.inputs.costs import CELLS, Costs, RowCost
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost
from cutline.results.evaluation import Evaluation
from cutline.results.outlines import priced_amounts
from cutline.results.sweep import Sweep
from cutline.views.charts import populations, scores, tradeoffs
from cutline.views.charts.figures import INK, Curves, Layer
from cutline.views.charts.subject import Subject
from cutline.views.report import formulas
from cutline.views.report.focus import CHEAPEST, Focus
from cutline.views.report.verdict import PRICED, outcome_names

_UNIT_COSTS = Costs(fp=1, fn=1)


@dataclass(frozen=True)
class Price:
    cell: str
    words: str
    value: float
    # The column that it multiplies, if the cost differs by row.
    column: str


class Explorer:
    def __init__(self, focus: Focus, asked: list[Metric]) -> None:
        """`asked` are the metrics of the goal or the requirement."""
        model, self.costs_given = focus.model, focus.model._setting.costs is not None
        if not self.costs_given:
            model = model._under(replace(model._setting, costs=_UNIT_COSTS))
        # Costs that differ by row can be least off the hull.
        off_hull = model._setting.costs_vary and focus.basis != "cheapest" and not math.isnan(model._baseline.cost)
        also = [model.choose(CHEAPEST)._chooser.threshold] if off_hull and isinstance(model, Evaluation) else []
        self.sweep, self._asked = Sweep(model, model.threshold, also), asked
        self.name = None if focus.comparison is None else focus.comparison.ranking[0]
        self.outcomes = outcome_names(focus.matrix)

    @property
    def lower_is_positive(self) -> bool:
        model = self.sweep.model
        return isinstance(model, Evaluation) and model._scores.scored.scale.lower_is_positive

    @cached_property
    def metrics(self) -> dict[str, str]:
        """Those in the table, with their plain words."""
        (positives, negatives), outcomes = self.sweep.model._about.classes.plurals, self.outcomes
        usual = {
            "sensitivity": f"Share of {outcomes['tp']}",
            "specificity": f"Share of {outcomes['tn']}",
            "precision": f"Flags that are {positives}",
            "npv": f"Unflagged that are {negatives}",
            "flag_rate": "Cases flagged",
            "accuracy": "Decisions right",
            "f1": "Precision and recall together",
        }
        asked = {m.name: m.answers for m in self._asked if m.kind == "threshold" and m is not expected_cost}
        return usual | asked | usual | {"expected_cost": "Cost per case"}

    @cached_property
    def prices(self) -> list[Price]:
        costs = self.sweep.scenario.costs
        assert costs is not None
        stated = dict(zip(CELLS, zip(costs.cells, priced_amounts(self.sweep), strict=True), strict=True))
        return [Price(cell, text, stated[cell][1][0], _column(stated[cell][0])) for cell, text in PRICED.items()]

    @cached_property
    def figures(self) -> list[Curves]:
        return [replace(figure, notes=()) for figure in self._figures()]

    def _figures(self) -> Iterator[Curves]:
        """Only the ROC curve has a band, since no control can change that one."""
        sweep, subject = self.sweep, Subject.of_sweep(self.sweep)
        if sweep.scored:
            cost = _with_cheapest(scores.cost(subject))
            yield replace(cost, y=replace(cost.y, high=None))
            yield scores.thresholds(subject)
            yield scores.distributions(subject)
        if sweep.both_classes:
            roc, recall = tradeoffs.roc(subject), tradeoffs.precision_recall(subject, band=False)
            roc = replace(roc, layers=[_named_band(layer, subject.level) for layer in roc.layers])
            yield from map(_with_cheapest, (roc, recall)) if sweep.scored else [roc]
            yield populations.prevalence(subject, band=False)

    @cached_property
    def _computed(self) -> list[str]:
        drawn = (name for figure in self.figures for layer in figure.layers if layer.live for name in layer.columns)
        return [name for name in dict.fromkeys([*self.metrics, *drawn]) if name not in _NOT_METRICS]

    def script(self) -> str:
        return formulas.script(self._computed)

    def data(self) -> dict[str, Any]:
        sweep, setting = self.sweep, self.sweep.scenario
        beyond = -math.inf if self.lower_is_positive else math.inf
        limits = {name: sweep.limits(lookup(name), setting) for name in self.metrics}
        return {
            "scored": sweep.scored,
            "descending": not self.lower_is_positive,
            "start": sweep.marked,
            # Where a score is infinite, no threshold flags nothing.
            "first": int(sweep.scored and sweep.thresholds[0] is None),
            "thresholds": [beyond if threshold is None else float(threshold) for threshold in sweep.thresholds],
            "typed": [str(threshold) for threshold in sweep.thresholds],
            "cells": dict(zip(CELLS, sweep.counts["weight"].tolist(), strict=True)),
            "amounts": {cell: sums.tolist() for cell, (_, sums) in zip(CELLS, priced_amounts(sweep), strict=True)},
            "prices": {price.cell: price.value for price in self.prices},
            "statedPrevalence": setting.prevalence,
            "prevalence": sweep.model.prevalence,
            "movesWithPrevalence": {name: lookup(name).moves_with_prevalence for name in self._computed},
            "isShare": {name: lookup(name).among is not None for name in self.metrics},
            "limits": {name: [ends.tolist() for ends in both] for name, both in limits.items()},
        }


_NOT_METRICS = ("threshold", "prevalence")


def _column(cost: Any) -> str:
    if not isinstance(cost, RowCost) or not cost.factor:
        return ""
    return printable(cost.column) if isinstance(cost.column, str) else "the row's own cost"


def _named_band(layer: Layer, level: str) -> Layer:
    return replace(layer, label=f"{level} intervals") if layer.mark == "band" else layer


def _with_cheapest(figure: Curves) -> Curves:
    dot = next(layer for layer in figure.layers if layer.mark == "dot")
    ring = Layer("ring", pl.DataFrame(), dot.x, dot.y, INK, "cheapest", live="cheapest")
    return replace(figure, layers=[*figure.layers, ring])
