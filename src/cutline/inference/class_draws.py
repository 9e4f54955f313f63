"""Limits for any formula of a matrix of many classes, or for its difference between two models, from random draws.

Each cell that holds rows is drawn as a gamma with its own mean and variance. One more case goes to the cell where it
pulls hardest towards the limit, which for a proportion gives Clopper and Pearson's interval.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from cutline.basics.arrays import Array, ratio, sums_by
from cutline.counts.contingency import ContingencyTable
from cutline.inference.clusters import measured
from cutline.inference.distributions import HIGH, t_score, z_score
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, TRUTH, Key
from cutline.metrics.margins import Margins
from cutline.metrics.multiclass import ClassMetric, expected_cost, value_of

_MOST_DRAWS, _FEWEST_DRAWS, _DRAWS_FOR_A_QUANTILE = 4000, 300, 2000
_GAMMAS = 2_000_000
# Unions of independent clusters are independent too, and this many measure a variance well enough.
_MOST_CLUSTERS = 1024


class Redrawn:
    """With two `models`, every value is the first one's less the second's."""

    def __init__(
        self,
        cells: ContingencyTable,
        models: Sequence[Key],
        population: Population,
        seed: int,
        effect: Callable[[], float],
    ) -> None:
        """`effect` gives the design effect of the clusters."""
        self._with_clusters, self._models, self._population, self._seed = cells, models, population, seed
        self._cells = cells.only(TRUTH, *models)
        self._find_effect = effect
        # Products of four counts must not overflow, and a power of two changes no digit.
        self._unit = 2.0 ** -np.frexp(cells.maxima[0, 0])[1]
        self._rows = self._by_truth(self._cells)
        self._sorted: dict[tuple[ClassMetric, int], Array] = {}
        self._moments: dict[ClassMetric, tuple[float, float]] = {}

    def _by_truth(self, cells: ContingencyTable) -> dict[int, ContingencyTable]:
        bounds = cells.keys[TRUTH].searchsorted(np.arange(len(self._population) + 1)).tolist()
        return {k: cells.take(slice(*bounds[k : k + 2])) for k in range(len(bounds) - 1) if bounds[k] < bounds[k + 1]}

    def _summed(
        self, rows: dict[int, ContingencyTable], mass_of: Callable[[int], Array], versions: int
    ) -> list[Margins]:
        margins = [Margins.empty(len(self._population), versions) for _ in self._models]
        for truth, row in rows.items():
            mass = mass_of(truth)
            for own, model in zip(margins, self._models, strict=True):
                own.add(self._population, truth, row.keys[model], mass)
        return margins

    def _observed_row(self, truth: int) -> Array:
        return self._rows[truth]["weight"][:, None] * self._unit

    @cached_property
    def observed(self) -> list[Margins]:
        return self._summed(self._rows, self._observed_row, 1)

    @cached_property
    def _effect(self) -> float:
        return self._find_effect()

    @cached_property
    def _draws(self) -> int:
        return min(max(_GAMMAS // max(len(self._cells), len(self._population)), _FEWEST_DRAWS), _MOST_DRAWS)

    def _random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *stream])

    def _drawn_row(self, truth: int) -> Array:
        """The same draws each time, so they need not be kept."""
        row = self._rows[truth]
        scale = row["square"] / row["weight"] * self._effect
        # NumPy changes its method at a shape of 1, so the scale of the weights must not move the last digit.
        shape = (row["weight"] / scale).astype(np.float32).astype(float)
        return self._random(0, truth).standard_gamma(shape[:, None], (len(row), self._draws)) * (
            scale[:, None] * self._unit
        )

    @cached_property
    def _drawn(self) -> list[Margins]:
        return self._summed(self._rows, self._drawn_row, self._draws)

    @cached_property
    def _drawn_by_cluster(self) -> tuple[list[Margins], int]:
        cells = self._with_clusters
        clusters = np.unique(cells.keys[CLUSTER], return_inverse=True)[1] % _MOST_CLUSTERS
        keys = {key: cells.keys[key] for key in (TRUTH, *self._models)}
        rows, count = self._by_truth(cells.pooled(keys | {CLUSTER: clusters})), int(clusters.max()) + 1
        shares = self._random(1).standard_exponential((count, 2 * _FEWEST_DRAWS)) * self._unit

        def mass_of(truth: int) -> Array:
            return rows[truth]["weight"][:, None] * shares[rows[truth].keys[CLUSTER]]

        return self._summed(rows, mass_of, shares.shape[1]), count

    def _statistic(self, metric: ClassMetric, margins: list[Margins], side: int = 0) -> Array:
        first, *second = (
            value_of(metric, own.hopeful() if side == towards else own)
            for own, towards in zip(margins, (HIGH, -HIGH), strict=False)
        )
        with np.errstate(invalid="ignore"):
            return first - second[0] if second else first

    def value(self, metric: ClassMetric) -> float:
        return float(self._statistic(metric, self.observed)[0])

    def _with_more(self, margins: list[Margins], truth: int, own: Array, cells: Array, more: Array) -> list[Margins]:
        """`margins`, whose class `truth` has the mass `own`, with `more` in `cells`: a row for each model."""
        changed = [one.copy(more.shape[1] // one.hits.shape[1]) for one in margins]
        own = np.broadcast_to(own, (len(own), more.shape[1]))
        for one, model, added in zip(changed, self._models, cells, strict=True):
            if truth in self._rows:
                predicted = self._rows[truth].keys[model]
                one.add(self._population, truth, predicted, own, -1)
                added = np.concatenate([predicted, added])
            one.add(self._population, truth, added, np.concatenate([own, more]))
        return changed

    @cached_property
    def _case_weights(self) -> Array:
        maxima = self._cells.class_maxima(len(self._population))
        return np.where(maxima > 0, maxima, maxima.max()) * self._unit * self._effect

    @cached_property
    def _trials(self) -> list[tuple[int, Array, list[Margins]]]:
        """One more case in each cell that may matter most: those of the rarest, commonest and outermost classes."""
        seen, costs = self.observed[0], self._population.costs
        occurring = np.flatnonzero(np.logical_or.reduce([one.occurs[:, 0] for one in self.observed]))
        sizes = [seen.actual[:, 0], seen.predicted[:-1, 0], seen.actual[:, 0] - seen.hits[:, 0]]
        if self._population.priors is not None:
            sizes.append(self._cells.by_class("cases", len(self._population)) / self._population.priors)
        if costs is not None:
            sizes += [costs.max(axis=1), costs.max(axis=0)[:-1]]
        ranked = [occurring, *(occurring[size[occurring].argsort(kind="stable")] for size in sizes)]
        classes = np.unique(np.concatenate([np.append(order[:3], order[-1]) for order in ranked]))
        trials = []
        for truth in classes.tolist():
            right = np.full(len(classes), truth)
            cells = classes[None] if len(self._models) == 1 else np.hstack([[classes, right], [right, classes]])
            own = self._observed_row(truth) if truth in self._rows else np.empty((0, 1))
            more = np.eye(cells.shape[1]) * self._case_weights[truth]
            trials.append((truth, cells, self._with_more(self.observed, truth, own, cells, more)))
        return trials

    def _leaning(self, metric: ClassMetric, side: int) -> Array:
        """Sorted draws, with one more case that pulls towards `side`."""
        if (metric, side) not in self._sorted:
            influences = np.array([side * self._statistic(metric, tried, side) for _, _, tried in self._trials])
            # Ties go to the first cell, whatever rounding says.
            influences = np.nan_to_num(influences, nan=-np.inf)
            row, column = np.argwhere(np.isclose(influences, influences.max(), rtol=1e-12, atol=1e-14))[0]
            truth, cells, _ = self._trials[row]
            own = self._drawn_row(truth) if truth in self._rows else np.empty((0, self._draws))
            more = self._random(2).standard_exponential((1, self._draws)) * self._case_weights[truth]
            draws = self._statistic(metric, self._with_more(self._drawn, truth, own, cells[:, [column]], more), side)
            self._sorted[metric, side] = np.sort(np.where(np.isnan(draws), side * np.inf, draws))
        return self._sorted[metric, side]

    def _bias_and_stretch(self, metric: ClassMetric) -> tuple[float, float]:
        """How far the draws lie from the value on average, and how much wider whole clusters spread them."""
        if metric not in self._moments:
            draws, stretch = self._statistic(metric, self._drawn), 1.0
            with np.errstate(invalid="ignore"):
                bias, variance = float(draws.mean()) - self.value(metric), float(draws.var())
                if CLUSTER in self._with_clusters.keys and variance > 1e-24:
                    margins, clusters = self._drawn_by_cluster
                    stretch = math.sqrt(measured(float(self._statistic(metric, margins).var()), variance, clusters))
            self._moments[metric] = (bias if math.isfinite(bias) else 0.0), stretch
        return self._moments[metric]

    def _unseen_variance(self, metric: ClassMetric) -> float:
        """Draws of a share of n cases have only (n - 1)/(n + 1) of its variance, which adds up over small classes."""
        cells, classes, priors = self._cells, len(self._population), self._population.priors
        if metric.like.among in ("negatives", "passed") or (metric.average != "macro" and priors is None):
            return 0.0
        mass = cells.by_class("weight", classes)
        sizes = np.maximum(mass * ratio(mass, cells.by_class("square", classes), 0) / self._effect, 1)
        shares = (mass > 0) / np.count_nonzero(mass) if metric.average == "macro" or priors is None else priors
        right = [cells.keys[model] == cells.keys[TRUTH] for model in self._models]
        marked = right[0] if len(right) == 1 else right[0] != right[1]
        rate = min(1.0, float(shares @ ratio(sums_by(cells.keys[TRUTH], classes, cells["weight"] * marked), mass, 0)))
        costs = self._population.costs
        span = float(np.ptp(costs)) if metric is expected_cost and costs is not None else 1.0
        per_case = rate * (1 - rate) if len(right) == 1 else rate
        return span**2 * per_case * float(shares**2 @ (2 / (sizes * (sizes + 1))))

    def reach(self, metric: ClassMetric, alpha: float, side: int) -> float:
        """How far from the value the one-sided limit lies."""
        edge, (bias, stretch) = _edge(self._leaning(metric, side), alpha, side), self._bias_and_stretch(metric)
        # The value is biased against the population as the draws are against the value. The limit holds either way.
        reach = max(side * (edge - bias - self.value(metric)), 0) * stretch + max(-side * bias, 0)
        return math.hypot(reach, z_score(alpha) * math.sqrt(self._unseen_variance(metric)))


def _edge(draws: Array, alpha: float, side: int) -> float:
    """A quantile of sorted draws. Few draws are of many cells, and so are close to normal, as is a far tail."""
    if not np.isfinite(draws[[0, -1]]).all():
        return side * math.inf
    if len(draws) < _DRAWS_FOR_A_QUANTILE:
        return float(draws.mean() + side * t_score(alpha, len(draws) - 1) * draws.std(ddof=1))
    level = max(alpha, 0.01)
    middle, edge = (float(draws[round((0.5 + side * away) * (len(draws) - 1))]) for away in (0, 0.5 - level))
    return edge if alpha >= level else middle + (edge - middle) * z_score(alpha) / z_score(level)
