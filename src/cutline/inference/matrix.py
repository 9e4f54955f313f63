"""What a confusion matrix says about a metric, or many matrices at once."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import UNIT_MAXIMA, CountTable
from cutline.inference.amounts import cost_influence, cost_limit, cost_variance, large_value, value_influence
from cutline.inference.base import Inference
from cutline.inference.design import INDEPENDENT, Design, DesignEffect, allowing_for
from cutline.inference.distributions import LOW, share_limit
from cutline.inference.guesses import METHOD, completions, middle
from cutline.inference.rates import apportioned, formula_limit, slopes
from cutline.inference.scenario import Scenario
from cutline.inference.weights import unseen_weights
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric
from cutline.metrics.threshold import review_rate

CLASSES = ("positives", "negatives")
EMPTY = {
    "positives": "there are no positives",
    "negatives": "there are no negatives",
    "flagged": "nothing was flagged",
    "passed": "everything was flagged",
    "total": "there are no cases",
}


@cache
def outcomes(metric: Metric) -> Array:
    """For a proportion, what a case of each cell counts as: 1, 0, or NaN where it does not count."""
    cells = Counts(*np.eye(4))
    with np.errstate(invalid="ignore"):
        return metric.formula(cells._replace(value=(cells.tp, cells.fn)))


class MatrixInference(Inference):
    def __init__(
        self, table: CountTable, scenario: Scenario, effects: Mapping[Metric, DesignEffect] | None = None
    ) -> None:
        """`effects` stand in for the clusters and strata of a table at many thresholds."""
        self.table, self.scenario = table, scenario
        self._given, self._effects = effects, dict(effects or {})
        self._values: dict[Metric, Value] = {}
        self._sample, self._population = scenario.as_weights(table)

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.table, scenario, self._given)

    def value(self, metric: Metric) -> Value:
        if metric not in self._values:
            value = middle(self._possible(metric)) if self._completions else self.scenario.value(metric, self.table)
            self._values[metric] = metric.clipped(value)
        return self._values[metric]

    @lazy
    def _completions(self) -> list["MatrixInference"]:
        if not self.table.has_guesses:
            return []
        return [MatrixInference(table, self.scenario) for table in completions(self.table)]

    def _possible(self, metric: Metric) -> Array:
        return np.array([own.value(metric) for own in self._completions])

    def rests_on_guesses(self, metric: Metric) -> bool:
        if not self._completions or self.scenario.has_amounts(metric):
            return bool(self._completions)
        possible = self._possible(metric)
        return not np.allclose(possible, possible[:1], rtol=1e-9, atol=0, equal_nan=True)

    def _bound_of_any(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        if self.scenario.has_amounts(metric):
            # What the guessed rows would cost in the other class was not kept.
            return np.full_like(self.value(metric), side * np.inf)
        effects = {metric: self.effect(metric)} if self._given or self.table.clusters else None
        each = (MatrixInference(own.table, self.scenario, effects) for own in self._completions)
        return side * np.fmax.reduce([side * own.raw_bound(metric, alpha, side, proof, growth) for own in each])

    def reason(self, metric: Metric) -> str:
        if lacking := self.scenario.lacks(metric):
            return f"no {lacking} were given"
        if metric.valued and self.table.by_class("cases")[0]:
            return "the positives have no value"
        counts = Counts(*self.table["weight"])
        suspects = [metric.among, *EMPTY] if metric.among else EMPTY
        return next((EMPTY[name] for name in suspects if not getattr(counts, name)), "it is 0 divided by 0")

    def size(self, metric: Metric) -> tuple[float, str]:
        if self.table.clusters is not None:
            return float(self.table.clusters["cases"].shape[1]), "clusters"
        among = metric.among if metric.among and self._is_proportion(metric) else "total"
        return float(getattr(Counts(*self.table.known("cases")), among)), "rows" if among == "total" else among

    def _is_proportion(self, metric: Metric) -> bool:
        """Whether it is a share of some of the rows' weight, which a stated prevalence undoes across classes."""
        return metric.among in CLASSES or (metric.among is not None and not self._population.fixes_classes)

    def is_pooled(self, metric: Metric) -> bool:
        """Whether it is a binomial share of rows of both classes."""
        return metric.among not in CLASSES and self._is_proportion(metric) and self._sample.equally_weighted

    def method(self, metric: Metric) -> str:
        if metric is review_rate:
            # One threshold is certain to review nothing.
            return "exact"
        if self.rests_on_guesses(metric):
            return METHOD
        if self._is_proportion(metric):
            name = "clopper-pearson" if self._sample.equally_weighted and not metric.valued else "beta"
        else:
            name = "gamma" if metric.priced and self.scenario.costs_vary else "dirichlet"
        if self.table.clusters or self.table.strata:
            return f"{name}, {'clustered' if self.table.clusters else 'stratified'}"
        return name

    def _formula(self, metric: Metric, cells: Array) -> Value:
        # Products of four sums of weights must not overflow.
        shares = cells / self._sample["weight"].sum(axis=0)
        return self._population.value(metric, CountTable({"cases": shares}, UNIT_MAXIMA))

    def effect(self, metric: Metric) -> DesignEffect:
        if metric not in self._effects:
            self._effects[metric] = self._measure_effect(metric)
        return self._effects[metric]

    @lazy
    def _design(self) -> Design:
        table = self._sample
        parts = table.clusters or table.strata
        assert parts is not None
        return Design.of_cells(parts, table.clusters is not None, table.cluster_strata)

    def _measure_effect(self, metric: Metric) -> DesignEffect:
        table, scenario = self._sample, self._population
        if (parts := table.clusters or table.strata) is None:
            return INDEPENDENT
        design, cell, independent = self._design, np.arange(4).repeat(parts["cases"].shape[1]), None
        if metric.priced and scenario.costs_vary:
            influence = cost_influence(table, parts, scenario).ravel()
            independent = float(cost_variance(table, scenario))
        elif metric.valued:
            influence, independent = value_influence(table, parts)
        else:
            influence = slopes(partial(self._formula, metric), table["weight"])[cell]
        if self._is_proportion(metric):
            pairs = [(outcomes(metric)[cell] == 1, outcomes(metric)[cell] == 0)] * 2
        else:
            pairs = [(cell == flagged, cell == flagged + 2) for flagged in range(2)]
        errors = [design.rarer(pair) for pair in pairs]
        return design.effect(influence, [first | second for first, second in pairs], errors, independent)

    @lazy
    def _unseen(self) -> Array:
        return unseen_weights(self._sample)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        if metric is review_rate:
            return self.value(metric)
        if self._completions:
            return self._bound_of_any(metric, alpha, side, proof, growth)
        table = self._sample
        factors, times = (
            np.concatenate([own, own]).reshape(4, *own.shape[1:], *[1] * (table["cases"].ndim - own.ndim))
            for own in self.effect(metric).at(alpha, growth)
        )
        sums, squares, unseen = table["weight"], table["square"], self._unseen * times
        if metric.valued:
            sums, squares, unseen = table["value"], table["value2"], unseen * large_value(table)
        variances, independent = squares * factors, squares / growth
        # Strata hold each cell's size still, so there an unseen case also takes the place of one that was seen.
        variances = variances + (np.maximum(1 - factors * growth, 0) * unseen) ** 2 * (sums > 0)
        # One design effect serves all cells, though it may have been measured on light rows and not on heavy ones.
        uneven = table.weighted and bool(np.isfinite(self.effect(metric).freedom).any())
        if self._is_proportion(metric):
            sides = outcomes(metric) == 1, outcomes(metric) == 0
            totals, spread = (np.array([own[cells].sum(axis=0) for cells in sides]) for own in (sums, variances))
            lacking = int(side == LOW)
            heaviest = unseen[sides[lacking]].max(axis=0)
            if uneven:
                before, plain = spread, np.array([independent[cells].sum(axis=0) for cells in sides])
                spread, one = apportioned(totals, before, plain), (unseen / times)[sides[lacking]].max(axis=0)
                # One row of an unseen clump is heavy, and the rest weigh like those seen.
                lighter = np.minimum(ratio(plain[lacking] * growth, totals[lacking] * one, 1), 1)
                lighter = allowing_for(1, lighter, table["cases"][sides[lacking]].sum(axis=0))
                heaviest = one / growth + (heaviest - one / growth) * lighter
                heaviest = heaviest * np.maximum(ratio(spread, before, 1)[lacking], 1)
            return share_limit((totals[0], spread[0]), (totals[1], spread[1]), heaviest, alpha, side)
        if metric.priced and self.scenario.costs_vary:
            return cost_limit(table, self._population, factors[:2], np.maximum(unseen[:2], unseen[2:]), alpha, side)
        formula = partial(self._formula, metric)
        limit = formula_limit(formula, sums, variances, unseen, alpha, side)
        if not uneven:
            return limit
        # What clusters add need not have the skew of a few heavy rows.
        plain, value = formula_limit(formula, sums, independent, 0 * unseen, alpha, side), formula(sums)
        with np.errstate(invalid="ignore"):
            return side * np.fmax(side * limit, side * value + np.abs(plain - value) * np.sqrt(factors.max(0) * growth))
