"""The evidence in a matrix of many classes, and in the difference between two on the same rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

from cutline.basics.arrays import Array
from cutline.basics.wording import quoted
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.counts.table import count_rows
from cutline.inference.base import Inference
from cutline.inference.class_draws import Redrawn
from cutline.inference.clusters import DesignEffect
from cutline.inference.differences import Difference
from cutline.inference.distributions import binomial_at_least
from cutline.inference.matrix import MatrixInference
from cutline.inference.paired import PairedDecisions
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, TRUTH, Key
from cutline.metrics import threshold
from cutline.metrics.multiclass import OF_A_SCALE, ClassMetric, accuracy, error_rate, mcc
from cutline.metrics.record import Metric


def share_of(cells: ContingencyTable, marked: Array, scenario: Scenario) -> MatrixInference:
    """Its sensitivity is the share of all rows that are `marked`, with weights and clusters allowed for."""
    return MatrixInference(replace(count_rows(cells.as_rows(), marked), maxima=cells.maxima), scenario)


def _effect_on(cells: ContingencyTable, marked: Array, scenario: Scenario) -> float:
    if CLUSTER not in cells.keys:
        return 1.0
    return float(share_of(cells, marked, scenario).effect(threshold.sensitivity).factors[0])


def absent_class(cells: ContingencyTable, population: Population) -> str:
    """Why nothing can be restated for other priors, if so."""
    if population.priors is None or (cases := cells.by_class("cases", len(population))).all():
        return ""
    return f"{quoted(population.labels[cases.argmin()])} has a prior but no rows"


class ClassBaseline(NamedTuple):
    """Always giving one answer: the commonest class, or with costs the cheapest."""

    commonest: Any
    accuracy: float
    cheapest: Any = None
    cost: float = math.nan


class ClassInference(Inference):
    def __init__(self, cells: ContingencyTable, population: Population, scenario: Scenario) -> None:
        self.cells, self.population, self.scenario = cells, population, scenario
        self._right = cells.keys[TRUTH] == cells.keys[PREDICTED]
        self.has_unmatched = bool((cells.keys[PREDICTED] == len(population)).any())
        self._values: dict[Metric, float] = {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.cells, self.population, scenario)

    @cached_property
    def redrawn(self) -> Redrawn:
        effect = partial(_effect_on, self.cells, self._right, self.scenario)
        return Redrawn(self.cells, [PREDICTED], self.population, self.scenario.random_state, effect)

    @cached_property
    def _share(self) -> MatrixInference:
        return share_of(self.cells, self._right, self.scenario)

    @property
    def effect(self) -> DesignEffect:
        return self._share.effect(threshold.sensitivity)

    def as_share(self, metric: Metric) -> Metric | None:
        """Sensitivity for a metric that is just the share of rows decided rightly, and fnr for that of the others."""
        assert isinstance(metric, ClassMetric)
        recall = metric.like is threshold.sensitivity and metric.average != "macro"
        alike = metric.average == "micro" and metric.like in (threshold.precision, threshold.f1)
        right = metric is accuracy or recall or (alike and not self.has_unmatched)
        if self.population.priors is not None or not (right or metric is error_rate):
            return None
        return threshold.sensitivity if right else threshold.fnr

    def _obstacle(self, metric: Metric) -> str:
        if metric in OF_A_SCALE and self.has_unmatched:
            return "some predictions name no class, and so have no place on the scale"
        return absent_class(self.cells, self.population)

    def value(self, metric: Metric) -> float:
        assert isinstance(metric, ClassMetric)
        if metric not in self._values:
            self._values[metric] = math.nan if self._obstacle(metric) else self.redrawn.value(metric)
        return self._values[metric]

    def reason(self, metric: Metric) -> str:
        if obstacle := self._obstacle(metric):
            return obstacle
        one_truth = self.cells.keys[TRUTH][0] == self.cells.keys[TRUTH][-1]
        if metric is mcc and not one_truth:
            return "every prediction is the same"
        return "there is only one class" if one_truth else "it is 0 divided by 0"

    def method(self, metric: Metric) -> str:
        return ("clopper-pearson" if self.as_share(metric) else "dirichlet") + ", clustered" * (
            CLUSTER in self.cells.keys
        )

    def size(self, metric: Metric) -> tuple[float, str]:
        return float(self.cells["cases"].sum()), "rows"

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        assert isinstance(metric, ClassMetric)
        if share := self.as_share(metric):
            return float(self._share.raw_bound(share, alpha, side, proof, growth))
        if math.isinf(value := self.value(metric)):
            return side * math.inf
        return value + side * self.redrawn.reach(metric, alpha, side) / math.sqrt(growth)

    @cached_property
    def shares(self) -> Array:
        """Of the classes in the sample."""
        mass = self.cells.by_class("weight", len(self.population))
        return mass / mass.sum()

    @cached_property
    def baseline(self) -> ClassBaseline:
        labels, costs = self.population.labels, self.population.costs
        shares = self.shares if self.population.priors is None else self.population.priors
        commonest = ClassBaseline(labels[shares.argmax()], float(shares.max()))
        if costs is None:
            return commonest
        each = shares @ costs[:, :-1]
        return commonest._replace(cheapest=labels[each.argmin()], cost=float(each.min()))

    def accuracy_p(self) -> float:
        """One-sided, against being no more accurate than the commonest class."""
        value, baseline = self.value(accuracy), self.baseline.accuracy
        if math.isnan(value):
            return math.nan
        if self.as_share(accuracy):
            cases = self._share.class_sizes(True)[0] / self.effect.factors[0]
            return float(binomial_at_least(value * cases, cases, baseline))
        tail = _Reaching(value - baseline, partial(self.redrawn.reach, accuracy)).p_value() / 2
        return tail if value > baseline else 1 - tail


@dataclass
class _Reaching(Difference):
    value: float
    reach: Callable[[float, int], float]
    method: str = "paired-dirichlet"

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return self.value + side * self.reach(alpha, side)


class PairedClasses:
    """From the joint table of the truth and two models' predictions."""

    def __init__(
        self, cells: ContingencyTable, models: tuple[Key, Key], population: Population, scenario: Scenario
    ) -> None:
        self._cells, self._scenario = cells.only(TRUTH, *models, CLUSTER), scenario
        first, second = (self._cells.keys[model] for model in models)
        self._right = [predicted == self._cells.keys[TRUTH] for predicted in (first, second)]
        effect = partial(_effect_on, self._cells, first != second, scenario)
        self._redrawn = Redrawn(self._cells, models, population, scenario.random_state, effect)

    def difference(self, metric: ClassMetric, value: float, share: Metric | None) -> Difference:
        if share is None:
            return _Reaching(value, partial(self._redrawn.reach, metric))
        difference = PairedDecisions(share, self._cells.as_rows(), self._right, self._scenario, self._cells.maxima)
        difference.value = value
        return difference
