"""The library's values and limits as JavaScript, by running its own inference on symbols."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from cutline.analysis.outlines import shares
from cutline.analysis.stops import MAXIMA_SHAPE, repriced
from cutline.basics.arrays import Array
from cutline.counts.band import BandTable
from cutline.counts.table import CountTable
from cutline.decisions.baseline import TrivialInference
from cutline.inference.band import BandInference
from cutline.inference.base import Inference
from cutline.inference.design import DesignEffect
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import OUTCOMES, Costs
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.summaries.report.tracing import Program, written

# The tables at the threshold and at `review_from`, the prevalence and the prices, and the metric's design effect.
_PARAMETERS = "upper,lower,scenario,effect"
# The sample's own, or one whose prevalence the reader states.
Population = Literal["own", "stated"]


@dataclass(frozen=True)
class TableForm:
    """All that a formula depends on, other than numbers. Models of one form share their formulas."""

    sums: tuple[str, ...]
    # For each cell, whether its cost differs by row.
    by_row: tuple[bool, ...]
    reviews: bool
    # The sample's own population, without costs.
    own: Scenario


class _Prices(Costs):
    """A price for each outcome, of which some may multiply the rows' own amounts."""

    def __post_init__(self) -> None:
        """Symbols cannot be checked."""


class _RowPrices(_Prices):
    vary_by_row = True


class _SettledEffect(DesignEffect):
    """It holds the two factors that `at` gave."""

    def at(self, alpha: float, growth: float = 1) -> tuple[Array, Array]:
        return self.measured, self.worst


class _Trace:
    def __init__(self, form: TableForm, population: Population) -> None:
        self.form, self.program = form, Program()
        prices = {outcome: self.program.argument(f"scenario.prices.{outcome}") for outcome in OUTCOMES}
        self.scenario = replace(form.own, costs=(_RowPrices if any(form.by_row) else _Prices)(**prices))
        if population == "stated":
            self.scenario = replace(self.scenario, prevalence=self.program.argument("scenario.prevalence"), pooled=None)
        self.upper = self._table("upper")
        self.lower = self._table("lower") if form.reviews else self.upper

    def _table(self, name: str) -> CountTable:
        argument = self.program.argument
        sums = {own: argument(f"{name}.{own}", 4) for own in self.form.sums}
        table = CountTable(sums, argument(f"{name}.maxima", *MAXIMA_SHAPE))
        if not any(self.form.by_row):
            return table
        return repriced(table, self.form.by_row, argument("scenario.factors", 4), argument("scenario.largest", 2, 4))

    def inference(self, metrics: Sequence[Metric] = (), trivial: bool = False) -> Inference:
        factors, unseen = self.program.argument("effect", 2, 2)
        effects = dict.fromkeys(metrics, _SettledEffect(factors, worst=unseen))
        if self.form.reviews:
            return BandInference(BandTable(self.upper, self.lower), self.scenario, False, effects)
        return (TrivialInference if trivial else MatrixInference)(self.upper, self.scenario, effects)


@lru_cache(64)
def values(form: TableForm, population: Population, names: tuple[str, ...]) -> str:
    """Gives each of the metrics, and both tables as shares of all cases."""
    trace = _Trace(form, population)
    inference = trace.inference()
    entries = [f"{json.dumps(name)}:{written(inference.value(lookup(name)))}" for name in names]
    for name, table in (("upper", trace.upper), ("lower", trace.lower)):
        entries.append(f"{name}:[{','.join(map(written, shares(trace.scenario.counts(table, priced=False))[:4]))}]")
    return trace.program.function(_PARAMETERS, f"{{{','.join(entries)}}}")


@lru_cache(512)
def limit(form: TableForm, population: Population, metric: Metric, alpha: float, side: int, trivial: bool) -> str:
    trace = _Trace(form, population)
    bound = trace.inference([metric], trivial).raw_bound(metric, alpha, side, False, 1)
    return trace.program.function(_PARAMETERS, written(bound))
