"""Rows of a kind that has no label at all. Their class is a guess, so a metric may be anything that they allow."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import CountTable
from cutline.inference.base import Inference
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.scenario import Scenario
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric

METHOD, NO_LABELS = "all that is possible", "some kind of row has no label"


def completions(table: CountTable) -> list[CountTable]:
    """With the guessed rows that are flagged all positive or all negative, and so too those that are passed."""
    cases, weight = table["guessed"], table["guess"]
    guessed = {"cases": cases, "weight": weight, "square": weight * ratio(weight, cases, 0)}
    costs = {name: cells for name, cells in table.sums.items() if name not in (*guessed, "guessed", "guess")}
    tables = []
    for flagged, passed in product((0, 1), (2, 3)):
        sums = {}
        for name, own in guessed.items():
            # Rounding must not leave a trace of rows in an empty cell.
            sums[name] = np.where(table["cases"] > cases, np.maximum(table[name] - own, 0), 0)
            sums[name][flagged] += own[0] + own[1]
            sums[name][passed] += own[2] + own[3]
        tables.append(CountTable(costs | sums, table.maxima))
    return tables


def middle(values: Array) -> Value:
    """Of the least and the greatest along the first axis."""
    with np.errstate(invalid="ignore"):
        return (np.fmin.reduce(values) + np.fmax.reduce(values)) / 2


@dataclass
class Guessing(Inference):
    """An inference that takes the guesses as true, and how far other classes could move its metric."""

    guessed: Inference
    # Down, and up.
    reach: tuple[float, float] = (math.inf, math.inf)

    def __post_init__(self) -> None:
        self.scenario = self.guessed.scenario

    @classmethod
    def of_scores(cls, guessed: Inference, metric: Metric, table: CountTable) -> Self:
        if metric is not roc_auc:
            return cls(guessed)
        return cls(guessed, _reach_of_pairs(guessed.value(metric), table.by_class("weight"), table.by_class("guess")))

    def _moved(self, metric: Metric, value: Value, side: int) -> Value:
        reach = self.reach[side == HIGH]
        return metric.range[side == HIGH] if math.isinf(reach) else metric.clipped(value + side * reach)

    def value(self, metric: Metric) -> Value:
        value = self.guessed.value(metric)
        ends = np.array([self._moved(metric, value, side) for side in (LOW, HIGH)])
        return middle(ends) if np.isfinite(ends).all() and not np.isnan(value) else math.nan

    def reason(self, metric: Metric) -> str:
        return self.guessed.reason(metric) or NO_LABELS

    def method(self, metric: Metric) -> str:
        return METHOD

    def size(self, metric: Metric) -> tuple[float, str]:
        return self.guessed.size(metric)

    def rests_on_guesses(self, metric: Metric) -> bool:
        return True

    def under(self, scenario: Scenario) -> Self:
        return replace(self, guessed=self.guessed.under(scenario))

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> Value:
        return self._moved(metric, self.guessed.raw_bound(metric, alpha, side, proof, growth), side)


def _reach_of_pairs(concordant: float, mass: Array, guess: Array) -> tuple[float, float]:
    """How far the share of concordant pairs could move, given each class's weight and how much of it is guessed."""
    positives, negatives = known = mass - guess
    unknown = guess.sum()
    turning = np.clip((negatives + unknown - positives) / 2, 0, unknown)
    most_pairs = (positives + turning) * (negatives + unknown - turning)
    in_doubt = mass.prod() - known.prod()
    right, wrong = (max(share * mass.prod() - in_doubt, 0) / most_pairs for share in (concordant, 1 - concordant))
    return concordant - right, 1 - wrong - concordant
