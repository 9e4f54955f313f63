"""The evidence in a confusion matrix, or in many at once."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.tally import Tally
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost
from cutline.uncertainty.amounts import cost_limit
from cutline.uncertainty.clusters import Effect, design_effect
from cutline.uncertainty.distributions import clopper_pearson
from cutline.uncertainty.evidence import Evidence
from cutline.uncertainty.rates import SMALL_CELL, effective_cells, formula_limit, uneven_weight_effect
from cutline.uncertainty.setting import Setting

CLASSES = ("positives", "negatives")
EMPTY = {
    "positives": "there are no positives",
    "negatives": "there are no negatives",
    "flagged": "nothing was flagged",
    "passed": "everything was flagged",
    "total": "there are no cases",
}


class MatrixEvidence(Evidence):
    def __init__(self, tally: Tally, setting: Setting, effects: Mapping[Metric, Effect] | None = None) -> None:
        """`effects` stand in for the clusters of a tally at many thresholds."""
        self.tally, self.setting = tally, setting
        self._effects = dict(effects or {})
        self._values: dict[Metric, Value] = {}

    def under(self, setting: Setting) -> Self:
        return type(self)(self.tally, setting, self._effects if self.tally.clusters is None else None)

    def value(self, metric: Metric) -> Value:
        if metric not in self._values:
            self._values[metric] = self.setting.value(metric, self.tally)
        return self._values[metric]

    def reason(self, metric: Metric) -> str:
        if metric is expected_cost and self.setting.costs is None:
            return "no costs were given"
        counts = Counts(*self.tally["weight"])
        suspects = [metric.among, *EMPTY] if metric.among else EMPTY
        return next((EMPTY[name] for name in suspects if not getattr(counts, name)), "it is 0 divided by 0")

    def size(self, metric: Metric) -> tuple[float, str]:
        among = metric.among if metric.among in CLASSES or self.is_pooled(metric) else None
        cases = float(getattr(Counts(*self.tally["cases"]), among or "total"))
        return cases, "rows" if among in (None, "total") else among

    def is_pooled(self, metric: Metric) -> bool:
        """Whether it is a binomial share of rows of both classes, which weights or a stated prevalence undo."""
        across_classes = metric.among is not None and metric.among not in CLASSES
        return across_classes and self.setting.prevalence is None and self.tally.equally_weighted

    def effect(self, metric: Metric) -> Effect:
        if metric not in self._effects:
            self._effects[metric] = design_effect(metric, self.tally, self.setting, self.is_pooled(metric))
        return self._effects[metric]

    def method(self, metric: Metric) -> str:
        if metric.among in CLASSES or self.is_pooled(metric):
            name = "clopper-pearson"
        elif metric is expected_cost and self.setting.costs_vary:
            name = "gamma"
        else:
            cells = effective_cells(self.tally, self.class_sizes(False) / self.effect(metric).factors)
            name = "dirichlet" if cells.min() >= SMALL_CELL else "beta"
        return name + ("" if self.tally.clusters is None else ", clustered")

    def class_sizes(self, proof: bool) -> Array:
        """How many equally weighted cases each class is worth."""
        tally = self.tally
        if not tally.weighted:
            return tally.by_class("cases")
        mass = tally.by_class("weight")
        if proof:
            # Safe even where the weights depend on the score, which the sharper size below is not.
            return ratio(mass, tally.peak("weight"), 0)
        rate, squares = ratio(tally["weight"][:2], mass, 0), tally["square"]
        variance = ratio(squares[:2] * (1 - rate) ** 2 + squares[2:] * rate**2, mass**2, 0)
        return np.fmin(tally.kish_sizes, ratio(rate * (1 - rate), variance))

    def raw_limit(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        effect = self.effect(metric).factors / growth
        effect = effect.reshape(effect.shape + (1,) * (self.tally["cases"].ndim - effect.ndim))
        if self.is_pooled(metric):
            cases = getattr(Counts(*self.tally["cases"]), str(metric.among))
            return clopper_pearson(self.value(metric), cases / effect[0], alpha, side)
        if metric is expected_cost and self.setting.costs_vary:
            return cost_limit(self.tally, self.setting, effect, alpha, side)
        sizes = self.class_sizes(proof) / effect
        if metric.among in CLASSES:
            return clopper_pearson(self.value(metric), sizes[CLASSES.index(metric.among)], alpha, side)
        if self.tally.weighted and not proof:
            sizes = sizes / uneven_weight_effect(metric, self.tally, self.setting, self.class_sizes(proof))
        return formula_limit(metric, self.tally, self.setting, sizes, alpha, side, proof)
