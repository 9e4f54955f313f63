"""What a matrix of many classes says about a metric, and two matrices of the same rows about their difference."""

import math
from dataclasses import replace
from typing import NamedTuple, Self

from cutline.basics.arrays import Array
from cutline.basics.lazy import lazy
from cutline.basics.wording import quoted
from cutline.counts.contingency import PREDICTED, ContingencyTable
from cutline.counts.table import cluster_codes, count_rows
from cutline.inference.base import Inference
from cutline.inference.class_jackknife import Jackknife
from cutline.inference.class_limits import Limits
from cutline.inference.design import DesignEffect
from cutline.inference.differences import Difference
from cutline.inference.distributions import binomial_at_least
from cutline.inference.matrix import MatrixInference
from cutline.inference.paired import PairedDecisions
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key
from cutline.metrics import threshold
from cutline.metrics.multiclass import AS_ACCURACY, AS_ACCURACY_IF_MATCHED, OF_A_SCALE, accuracy, error_rate, mcc
from cutline.metrics.record import Metric


def share_of(cells: ContingencyTable, marked: Array, scenario: Scenario) -> MatrixInference:
    """Its sensitivity is the share of all rows that are `marked`, under the design."""
    return MatrixInference(replace(count_rows(cells.as_rows(), marked), maxima=cells.maxima), scenario)


def absent_class(cells: ContingencyTable, population: Population) -> str:
    """Why nothing can be restated for other priors, if so."""
    if population.priors is None or (cases := cells.by_class("cases", len(population))).all():
        return ""
    return f"{quoted(population.labels[cases.argmin()])} has a prior but no rows"


def method_under(cells: ContingencyTable, name: str) -> str:
    if CLUSTER in cells.keys:
        return f"{name}, clustered"
    return f"{name}, stratified" if STRATUM in cells.keys else name


def size_of(cells: ContingencyTable) -> tuple[float, str]:
    if CLUSTER in cells.keys:
        return float(cluster_codes(cells.keys[CLUSTER])[1]), "clusters"
    return float(cells["cases"].sum()), "rows"


class ClassBaseline(NamedTuple):
    """Always giving one answer: the commonest class, or with costs the cheapest."""

    commonest: object
    accuracy: float
    cheapest: object = None
    cost: float = math.nan


class ClassInference(Inference):
    def __init__(self, cells: ContingencyTable, population: Population, scenario: Scenario) -> None:
        self.cells, self.population, self.scenario = cells, population, scenario
        self.has_unmatched = bool((cells.keys[PREDICTED] == len(population)).any())
        self._jackknife = Jackknife(cells, [PREDICTED], population)
        self._values: dict[Metric, float] = {}
        self._limits: dict[Metric, Limits] = {}

    def under(self, scenario: Scenario) -> Self:
        return type(self)(self.cells, self.population, scenario)

    @lazy
    def _share(self) -> MatrixInference:
        return share_of(self.cells, self.cells.keys[TRUTH] == self.cells.keys[PREDICTED], self.scenario)

    @property
    def effect(self) -> DesignEffect:
        return self._share.effect(threshold.sensitivity)

    def as_share(self, metric: Metric) -> Metric | None:
        """Sensitivity for a metric that is just the binomial share of right decisions, and fnr for that of the rest."""
        if self.population.priors is not None or not self.cells.equally_weighted:
            return None
        if metric in AS_ACCURACY or (metric in AS_ACCURACY_IF_MATCHED and not self.has_unmatched):
            return threshold.sensitivity
        return threshold.fnr if metric is error_rate else None

    def _obstacle(self, metric: Metric) -> str:
        if metric in OF_A_SCALE and self.has_unmatched:
            return "some predictions name no class, and so have no place on the scale"
        return absent_class(self.cells, self.population)

    def value(self, metric: Metric) -> float:
        if metric not in self._values:
            self._values[metric] = math.nan if self._obstacle(metric) else self._jackknife.values(metric)[0]
        return self._values[metric]

    def reason(self, metric: Metric) -> str:
        if obstacle := self._obstacle(metric):
            return obstacle
        if self.cells.keys[TRUTH].min() == self.cells.keys[TRUTH].max():
            return "there is only one class"
        return "every prediction is the same" if metric is mcc else "it is 0 divided by 0"

    def method(self, metric: Metric) -> str:
        if share := self.as_share(metric):
            return self._share.method(share)
        return method_under(self.cells, "jackknife")

    def size(self, metric: Metric) -> tuple[float, str]:
        return size_of(self.cells)

    def _limits_of(self, metric: Metric) -> Limits:
        if metric not in self._limits:
            self._limits[metric] = self._jackknife.limits(metric, self.method(metric))
        return self._limits[metric]

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        if share := self.as_share(metric):
            return float(self._share.raw_bound(share, alpha, side, proof, growth))
        return self._limits_of(metric).bound(alpha, side, proof, growth)

    @lazy
    def shares(self) -> Array:
        """Of the classes in the sample."""
        mass = self.cells.by_class("weight", len(self.population))
        return mass / mass.sum()

    @lazy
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
            cases = self.cells["cases"].sum() / self.effect.factors[0]
            return float(binomial_at_least(value * cases, cases, baseline))
        margin = value - baseline
        tail = replace(self._limits_of(accuracy), value=margin, centres=(margin, margin)).p_value() / 2
        return tail if margin > 0 else 1 - tail


class PairedClasses:
    """From the joint table of the truth and two models' predictions."""

    def __init__(
        self, cells: ContingencyTable, models: tuple[Key, Key], population: Population, scenario: Scenario
    ) -> None:
        self._cells, self._scenario = cells.only(TRUTH, *models, CLUSTER, STRATUM), scenario
        self._right = [self._cells.keys[model] == self._cells.keys[TRUTH] for model in models]
        self._jackknife = Jackknife(self._cells, models, population)

    def difference(self, metric: Metric, value: float, share: Metric | None) -> Difference:
        """`share` is what `ClassInference.as_share` gives for both models."""
        if share is None:
            return replace(self._jackknife.limits(metric, "paired-jackknife"), value=value)
        difference = PairedDecisions(share, self._cells.as_rows(), self._right, self._scenario, self._cells.maxima)
        difference.value = value
        return difference
