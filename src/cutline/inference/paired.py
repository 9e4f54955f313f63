"""Differences between two models on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, ratio, sums_by
from cutline.counts.table import COST_SUMS, CountTable, count_rows
from cutline.inference.amounts import large_value
from cutline.inference.design import INDEPENDENT, Design, DesignEffect, allowing_for
from cutline.inference.differences import Difference
from cutline.inference.distributions import binomial_at_least, normal_p, t_score, z_score
from cutline.inference.matrix import CLASSES, MatrixInference, outcomes
from cutline.inference.rates import formula_limit, slopes
from cutline.inference.scenario import Scenario
from cutline.inference.weights import unseen_by_decision, unseen_weights
from cutline.inputs.rows import Rows
from cutline.metrics.intervals import Beta
from cutline.metrics.record import Metric
from cutline.metrics.threshold import sensitivity

# As a class shrinks from this many cases to none, DeLong's test turns into Student's with a floor on its width.
_FEW_CASES = 20


@dataclass
class PairedScores(Difference):
    """From the difference of the rows' influences. For the AUC this is DeLong's test."""

    metric: Metric
    value: float
    # For each class: the variance that it brings if rows are independent, the design's effect on that, the number
    # of equal cases that it is worth, and how far one unseen case could move either model's value.
    variances: Array
    effect: DesignEffect
    sizes: Array
    steps: Array
    # A further standard error, for a bias that either value may have.
    bias: float = 0.0

    def __post_init__(self) -> None:
        delong = isinstance(self.metric.interval, Beta) and self.metric.interval.delong
        self.method, self.span = "delong" if delong else "paired-jackknife", self.metric.span
        sizes = self.sizes / np.maximum(self.effect.factors, 1)
        cases = float(sizes.min() if self.metric.kind == "ranking" else sizes.sum())
        self._scarcity = max(0.0, 1 - cases / _FEW_CASES)
        self._freedom = float(ratio(cases - 1, self._scarcity if delong else 1, math.inf))

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        factors, unseen = self.effect.at(alpha)
        deviate = z_score(alpha) if math.isinf(self._freedom) else float(t_score(alpha, self._freedom))
        reach = deviate * math.sqrt(self.variances @ factors + self.bias**2)
        # Models that agree on the rows seen may still differ on a share of cases too small to have been drawn.
        allowance = -math.log(alpha) * float((self.steps * unseen).max()) * (1 if proof else self._scarcity)
        return self.clipped(self.value + side * max(reach, allowance))

    def p_value(self) -> float:
        if math.isfinite(self._freedom) or np.isfinite(self.effect.freedom).any() or abs(self.value) < 1e-14:
            return super().p_value()
        error = math.sqrt(self.variances @ self.effect.factors + self.bias**2)
        return normal_p(float(ratio(self.value, error, math.inf)))


def paired_decisions(
    metric: Metric, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array
) -> Difference:
    """The first model's value less the second's, from the rows that each of them `flagged`."""
    if metric.valued:
        return PairedValues(rows, flagged, maxima)
    kind = PairedCosts if metric.priced and scenario.costs_vary else PairedDecisions
    return kind(metric, rows, flagged, scenario, maxima)


# The joint table's cells go by the first model's decision, the second's and the class. Each lies in these cells.
_FIRST, _SECOND = np.array([0, 1, 0, 1, 2, 3, 2, 3]), np.array([0, 1, 2, 3, 0, 1, 2, 3])


class PairedDecisions(Difference):
    """From the joint table of the class and both models' decisions."""

    def __init__(self, metric: Metric, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array) -> None:
        self._metric, self._scenario, self.span = metric, scenario, metric.span
        cell = (~flagged[0]) * np.uint8(4) + (~flagged[1]) * np.uint8(2) + ~rows.positive
        terms = {"cases": None} | {name: rows.sums[name] for name in rows.sums.keys() & {"cases", "weight", "square"}}
        joint = self._joint = CountTable({name: sums_by(cell, 8, own) for name, own in terms.items()}, maxima)
        unseen = unseen_by_decision(joint.each(lambda cells: cells.reshape(4, 2)))
        # A row on which they differ is passed by one of them, and so may be as heavy as any of its class.
        unseen[1:3] = unseen.max(axis=0)
        self._unseen = unseen.ravel()
        self.value = float(self._difference(scenario, joint["weight"]))
        self._effect = self._measure_effect(rows, cell)
        self.method = "mcnemar" if self._is_binomial() else "paired-dirichlet"

    def _is_binomial(self) -> bool:
        metric, joint = self._metric, self._joint
        if metric.among not in CLASSES and (metric.among != "total" or self._scenario.prevalence is not None):
            return False
        counted = ~np.isnan(outcomes(metric)[_FIRST])
        cases, weight, square = (joint[name][counted].sum() for name in ("cases", "weight", "square"))
        # An audit may have drawn only light positives, and still hide heavy ones.
        alike = self._unseen[counted].max() * cases <= weight * (1 + 1e-9)
        alike &= math.isclose(weight * ratio(weight, square, 0), cases, rel_tol=1e-12)
        return bool(alike) and np.allclose(self._effect.factors, 1)

    def _difference(self, scenario: Scenario, cells: Array) -> Array:
        joint = cells.reshape(2, 2, 2, *cells.shape[1:]) / self._joint["weight"].sum()
        first, second = (CountTable.of_cases(joint.sum(axis=other).reshape(4, *cells.shape[1:])) for other in (1, 0))
        with np.errstate(invalid="ignore"):
            return scenario.value(self._metric, first) - scenario.value(self._metric, second)

    def _measure_effect(self, rows: Rows, cell: Array) -> DesignEffect:
        if rows.cluster is None and rows.stratum is None:
            return INDEPENDENT
        design, classes = Design.of(rows), [rows.positive, ~rows.positive]
        if self._metric.among in CLASSES:
            classes = [classes[CLASSES.index(self._metric.among)]] * 2
        influence = slopes(partial(self._difference, self._scenario), self._joint["weight"])[cell]
        return design.effect(influence, classes, [mask & (_FIRST != _SECOND)[cell] for mask in classes])

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        factors, unseen = (np.tile(own, 4) for own in self._effect.at(alpha))
        moments = self._joint["weight"], self._joint["square"] * factors, self._unseen * unseen
        limits = [
            formula_limit(partial(self._difference, scenario), *moments, alpha, side)
            for scenario in self._scenario.extremes(self._metric, alpha)
        ]
        furthest = np.nan_to_num(side * np.array([self.value, *limits]), nan=np.inf, posinf=np.inf).max()
        return self.clipped(side * float(furthest))

    def p_value(self) -> float:
        if self.method != "mcnemar":
            return super().p_value()
        lead = outcomes(self._metric)[_FIRST] - outcomes(self._metric)[_SECOND]
        wins, losses = (self._joint["cases"][lead == sign].sum() for sign in (1, -1))
        return min(1.0, float(2 * binomial_at_least(max(wins, losses), wins + losses, 0.5)))


class PairedValues(PairedDecisions):
    """The share of the value caught is the sensitivity of rows that weigh their values."""

    def __init__(self, rows: Rows, flagged: Sequence[Array], maxima: Array) -> None:
        counts = rows.positive & (rows.sums["value"] > 0)
        positives = rows.take(counts)
        sums = {"weight": positives.sums["value"], "square": positives.sums["value2"]}
        sums |= {"cases": positives.sums["cases"]} if "cases" in positives.sums else {}
        super().__init__(
            sensitivity, replace(positives, sums=sums), [own[counts] for own in flagged], Scenario(), maxima
        )
        whole = count_rows(rows, flagged[0])
        self._unseen = np.tile(unseen_weights(whole).reshape(2, 2).max(axis=0), 4) * large_value(whole)


class PairedCosts(Difference):
    """For costs that differ by row: the difference is itself a mean cost, which is 0 where the models agree."""

    method = "paired-gamma"

    def __init__(self, metric: Metric, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array) -> None:
        differ = flagged[0] != flagged[1]
        sums = {name: terms for name, terms in rows.sums.items() if name.rpartition("_")[2] not in COST_SUMS}
        for kind, opposite in zip(COST_SUMS, ("gain", "gain2", "loss", "loss2"), strict=True):
            own, other = (
                np.where(flags, rows.sums.get(f"flagged_{name}", 0.0), rows.sums.get(f"passed_{name}", 0.0))
                for flags, name in zip(flagged, (kind, opposite), strict=True)
            )
            sums[f"flagged_{kind}"] = (own + other) * differ
        table = count_rows(replace(rows, sums=sums), differ)

        # A gate allows for an unseen disagreement on the largest amount of all; a test, on one like those seen.
        dearest = maxima[1:3].max(axis=0)
        amount, square = (table["loss" + power][:2] + table["gain" + power][:2] for power in ("", "2"))
        by_size = ratio(square, amount, 0) * ratio(table["weight"], table["square"], 0)[:2]
        like_seen = np.minimum(by_size * ratio(by_size * table["weight"][:2], amount, 0), dearest)
        self._inferences = {}
        for proof, largest in ((True, dearest), (False, allowing_for(dearest, like_seen, table["cases"][:2]))):
            own_maxima = np.array([maxima[0], largest, largest, *maxima[3:]])
            self._inferences[proof] = MatrixInference(replace(table, maxima=own_maxima), scenario)
        self._metric, self.value = metric, float(self._inferences[True].value(metric))

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return float(self._inferences[proof].bound(self._metric, alpha, side))
