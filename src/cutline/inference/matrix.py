"""The evidence in a confusion matrix, or in many at once."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import CountTable
from cutline.inference.amounts import cost_limit
from cutline.inference.base import Inference
from cutline.inference.clusters import DesignEffect, design_effect
from cutline.inference.distributions import clopper_pearson
from cutline.inference.rates import SMALL_CELL, effective_cells, formula_limit, uneven_weight_effect
from cutline.inference.scenario import Scenario
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric

CLASSES = ("positives", "negatives")
EMPTY = {
    "positives": "there are no positives",
    "negatives": "there are no negatives",
    "flagged": "nothing was flagged",
    "passed": "everything was flagged",
    "total": "there are no cases",
}


class MatrixInference(Inference):
    def __init__(
        self, table: CountTable, scenario: Scenario, effects: Mapping[Metric, DesignEffect] | None = None
    ) -> None:
        """`effects` stand in for the clusters of a tally at many thresholds."""
        self.table, self.scenario = table, scenario
        self._effects = dict(effects or {})
        self._values: dict[Metric, Value] = {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.table, scenario, self._effects if self.table.clusters is None else None)

    def value(self, metric: Metric) -> Value:
        if metric not in self._values:
            self._values[metric] = self.scenario.value(metric, self.table)
        return self._values[metric]

    def reason(self, metric: Metric) -> str:
        if metric.priced and self.scenario.costs is None:
            return "no costs were given"
        counts = Counts(*self.table["weight"])
        suspects = [metric.among, *EMPTY] if metric.among else EMPTY
        return next((EMPTY[name] for name in suspects if not getattr(counts, name)), "it is 0 divided by 0")

    def size(self, metric: Metric) -> tuple[float, str]:
        among = metric.among if metric.among in CLASSES or self.is_pooled(metric) else None
        cases = float(getattr(Counts(*self.table["cases"]), among or "total"))
        return cases, "rows" if among in (None, "total") else among

    def is_pooled(self, metric: Metric) -> bool:
        """Whether it is a binomial share of rows of both classes, which weights or a stated prevalence undo."""
        across_classes = metric.among is not None and metric.among not in CLASSES
        return across_classes and self.scenario.prevalence is None and self.table.equally_weighted

    def effect(self, metric: Metric) -> DesignEffect:
        if metric not in self._effects:
            self._effects[metric] = design_effect(metric, self.table, self.scenario, self.is_pooled(metric))
        return self._effects[metric]

    def method(self, metric: Metric) -> str:
        if metric.among in CLASSES or self.is_pooled(metric):
            name = "clopper-pearson"
        elif metric.priced and self.scenario.costs_vary:
            name = "gamma"
        else:
            cells = effective_cells(self.table, self.class_sizes(False) / self.effect(metric).factors)
            name = "dirichlet" if cells.min() >= SMALL_CELL else "beta"
        return name + ("" if self.table.clusters is None else ", clustered")

    def class_sizes(self, proof: bool) -> Array:
        """How many equally weighted cases each class is worth."""
        table = self.table
        if not table.weighted:
            return table.by_class("cases")
        mass = table.by_class("weight")
        if proof:
            # Safe even where the weights depend on the score, which the sharper size below is not.
            return ratio(mass, table.maximum("weight"), 0)
        rate, squares = ratio(table["weight"][:2], mass, 0), table["square"]
        variance = ratio(squares[:2] * (1 - rate) ** 2 + squares[2:] * rate**2, mass**2, 0)
        return np.fmin(table.kish_sizes, ratio(rate * (1 - rate), variance))

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        effect = self.effect(metric).factors / growth
        effect = effect.reshape(effect.shape + (1,) * (self.table["cases"].ndim - effect.ndim))
        if self.is_pooled(metric):
            cases = getattr(Counts(*self.table["cases"]), str(metric.among))
            return clopper_pearson(self.value(metric), cases / effect[0], alpha, side)
        if metric.priced and self.scenario.costs_vary:
            return cost_limit(self.table, self.scenario, effect, alpha, side)
        sizes = self.class_sizes(proof) / effect
        if metric.among in CLASSES:
            return clopper_pearson(self.value(metric), sizes[CLASSES.index(metric.among)], alpha, side)
        if self.table.weighted and not proof:
            sizes = sizes / uneven_weight_effect(metric, self.table, self.scenario, self.class_sizes(proof))
        return formula_limit(metric, self.table, self.scenario, sizes, alpha, side, proof)
