"""Each of many classes against the rest, as a matrix of two."""

from dataclasses import replace

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.contingency import PREDICTED, ContingencyTable, one_vs_rest
from cutline.counts.table import CountTable, count_rows
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH
from cutline.metrics.record import Metric


class OneVsRest:
    """Under priors a class's own prior is its prevalence, and weights give the rest its mix. Cases stay as counted."""

    def __init__(self, cells: ContingencyTable, population: Population, scenario: Scenario) -> None:
        self._given, self._population, self._scenario = cells, population, scenario
        self._cells = cells.restated(population.priors)
        self._matrices: dict[int, MatrixInference] = {}

    def __len__(self) -> int:
        return len(self._population)

    @lazy
    def _restated(self) -> CountTable:
        return one_vs_rest(self._cells, len(self))

    @lazy
    def _scale(self) -> Array:
        """Gives each side the test set's size again, as the prior is applied as a prevalence."""
        return ratio(one_vs_rest(self._given, len(self)).by_class("weight"), self._restated.by_class("weight"), 1)

    @lazy
    def table(self) -> CountTable:
        """With the classes along the last axis."""
        table = self._restated
        if self._population.priors is None:
            return table
        both = np.concatenate([self._scale, self._scale])
        sums = table.sums | {"weight": table["weight"] * both, "square": table["square"] * both**2}
        return CountTable(sums, table.maxima * self._scale)

    def scenario_of(self, place: int | slice) -> Scenario:
        priors: Array | None = self._population.priors
        return self._scenario if priors is None else replace(self._scenario, prevalence=priors[place])  # type: ignore[arg-type]

    @lazy
    def all_at_once(self) -> MatrixInference:
        """It knows no clusters or strata, so take limits from `bounds`."""
        return MatrixInference(self.table, self.scenario_of(slice(None)))

    def matrix(self, place: int) -> MatrixInference:
        if place not in self._matrices:
            self._matrices[place] = MatrixInference(self._table_of(place), self.scenario_of(place))
        return self._matrices[place]

    @property
    def _independent(self) -> bool:
        return not self._cells.keys.keys() & {CLUSTER, STRATUM}

    def _table_of(self, place: int) -> CountTable:
        table, cells = self.table.take(place), self._cells
        if self._independent:
            return table
        by_unit = count_rows(cells.as_rows(cells.keys[TRUTH] == place), cells.keys[PREDICTED] == place)
        if self._population.priors is not None:
            by_unit = by_unit.reweighted(self._scale[:, place])
        return replace(by_unit, sums=table.sums, maxima=np.concatenate([table.maxima[:3], by_unit.maxima[3:]]))

    def bounds(self, metric: Metric) -> tuple[Array, Array, Array]:
        """Every class's value of a metric of counts, and the ends of its interval."""
        if self._independent:
            low, high = (self.all_at_once.bound(metric, self._scenario.alpha / 2, side) for side in (LOW, HIGH))
            return self.all_at_once.value(metric), low, high
        each = [self.matrix(place).interval(metric) for place in range(len(self))]
        values, low, high = np.array([(one.value, one.low, one.high) for one in each]).T
        return values, low, high
