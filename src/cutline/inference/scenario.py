"""The population, the costs and the confidence that results are stated for."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.errors import InputError
from cutline.basics.typed import share
from cutline.basics.wording import quoted
from cutline.counts.table import FN, TP, CountTable
from cutline.inference.distributions import z_score
from cutline.inference.estimate import Estimate
from cutline.inputs.costs import Costs, as_costs
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric

_NEARLY_NONE = 1e-9
# The intervals that a journal may ask for, and what each is of.
CUSTOMARY = {"delong": "DeLong's for the AUC", "wilson": "Wilson's for shares of the rows"}


@dataclass(frozen=True)
class Scenario:
    # None for the sample's own.
    prevalence: float | None = None
    # Where `prevalence` came from, if it is itself uncertain.
    prevalence_estimate: Estimate | None = None
    costs: Costs | None = None
    confidence_level: float = 0.95
    random_state: int = 0
    # For one group of many: each class's weight in all groups together, which is what `prevalence` restates.
    pooled: tuple[float, float] | None = None
    # Whether each row has a value.
    valued: bool = False
    # Those of CUSTOMARY that are shown where they apply. No status rests on them.
    methods: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, prevalence: object = None, costs: object = None, confidence_level: object = 0.95, random_state: object = 0
    ) -> "Scenario":
        if not isinstance(random_state, int | np.integer) or random_state < 0:
            raise InputError(f"The seed must be a whole number from 0 up, but is {quoted(random_state)}.")
        level = share(confidence_level, "The confidence level")
        if not 0.5 <= level <= 0.9999999:
            raise InputError(f"The confidence level lies from 0.5 to 0.9999999, such as 0.95, but is {level}.")
        return cls(None, None, as_costs(costs), level, int(random_state)).at(prevalence)

    def at(self, prevalence: object) -> "Scenario":
        if not isinstance(prevalence, Estimate):
            stated = None if prevalence is None else share(prevalence, "The prevalence")
            return replace(self, prevalence=stated, prevalence_estimate=None)
        if prevalence.reason is not None:
            raise InputError(f"The prevalence could not be estimated: {prevalence.reason}.")
        return replace(self, prevalence=_inside(prevalence.value), prevalence_estimate=prevalence)

    def flipped(self) -> "Scenario":
        estimate = self.prevalence_estimate
        if estimate is not None:
            estimate = replace(estimate, value=1 - estimate.value, low=1 - estimate.high, high=1 - estimate.low)
        prevalence = None if self.prevalence is None else 1 - self.prevalence
        pooled = self.pooled and self.pooled[::-1]
        return replace(
            self,
            pooled=pooled,
            prevalence=prevalence,
            prevalence_estimate=estimate,
            costs=self.costs and self.costs.flipped(),
        )

    @property
    def alpha(self) -> float:
        return 1 - self.confidence_level

    @property
    def fixes_classes(self) -> bool:
        """Whether the classes' shares are stated, and so do not vary with the sample. A group's own mix does."""
        return self.prevalence is not None and self.pooled is None

    @property
    def costs_vary(self) -> bool:
        return self.costs is not None and self.costs.vary_by_row

    def has_amounts(self, metric: Metric) -> bool:
        """Whether the rows of one cell count differently towards it, beyond their weights."""
        return metric.valued or (metric.priced and self.costs_vary)

    def lacks(self, metric: Metric) -> str:
        """What the metric needs and was not given, if anything."""
        if metric.priced and self.costs is None:
            return "costs"
        return "values" if metric.valued and not self.valued else ""

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def extremes(self, metric: Metric, alpha: float) -> list["Scenario"]:
        """The scenarios whose limits at one-sided level `alpha` must all be held.

        An estimated prevalence shares its errors with the rates that it was estimated from, so the two
        uncertainties are added in full, not as if they were independent.
        """
        estimate = self.prevalence_estimate
        if estimate is None or not metric.moves_with_prevalence:
            return [self]
        stretch = z_score(alpha) / z_score((1 - estimate.confidence_level) / 2)
        low, high = (estimate.value + stretch * (end - estimate.value) for end in (estimate.low, estimate.high))
        # Some metrics peak between the ends.
        return [self.at(_inside(between)) for between in np.linspace(max(low, 0), min(high, 1), 5)]

    def counts(self, table: CountTable, priced: bool = True) -> Counts:
        """The table as shares of this population, or as it is where that is the sample's own."""
        counts = Counts(*table["weight"])
        if self.valued:
            counts = counts._replace(value=(table["value"][TP], table["value"][FN]))
        if priced and self.costs is not None:
            spent = table.by_class("loss") - table.by_class("gain") if self.costs_vary else None
            counts = counts.priced(self.costs.cells) if spent is None else counts._replace(spent=(spent[0], spent[1]))
        if self.prevalence is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                return counts.scaled(*self.multipliers(counts.positives, counts.negatives))
        if table.weighted:
            # Products of four counts must not overflow, and a power of two changes no digit.
            unit = 2.0 ** -np.frexp(table.maxima[0].max())[1]
            return counts.scaled(unit, unit)
        return counts

    def value(self, metric: Metric, table: CountTable) -> Value:
        if self.lacks(metric):
            return np.full(table["cases"].shape[1:], np.nan)[()]
        scenario = self if metric.moves_with_prevalence or self.prevalence is None else self.at(None)
        with np.errstate(divide="ignore", invalid="ignore"):
            return metric.formula(scenario.counts(table, priced=metric.priced))

    def as_weights(self, table: CountTable) -> tuple[CountTable, "Scenario"]:
        """A group's table with the pooled prevalence turned into weights, and the scenario that then remains."""
        if self.prevalence is None or self.pooled is None:
            return table, self
        return table.reweighted(self._pooled_weights()), replace(self.at(None), pooled=None)

    def _pooled_weights(self) -> Array:
        assert self.prevalence is not None and self.pooled is not None
        return ratio(np.array([self.prevalence, 1 - self.prevalence]), np.array(self.pooled))

    def share_of_positives(self, positives: Value, negatives: Value) -> Value:
        """In the population, for rows whose classes weigh this much in all."""
        if self.fixes_classes:
            return self.prevalence
        return positives * self.multipliers(positives, negatives)[0]

    def multipliers(self, positives: Value, negatives: Value) -> tuple[Value, Value]:
        """What turns each class's weights, which add up to these totals, into shares of the population."""
        if self.prevalence is None:
            return 1 / (positives + negatives), 1 / (positives + negatives)
        if self.pooled is None:
            return self.prevalence / positives, (1 - self.prevalence) / negatives
        positive, negative = self._pooled_weights()
        total = positives * positive + negatives * negative
        return positive / total, negative / total


def _inside(prevalence: float) -> float:
    return min(max(prevalence, _NEARLY_NONE), 1 - _NEARLY_NONE)
