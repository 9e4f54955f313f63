"""Differences between two models on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.basics.arrays import Array, ratio, sums_by
from cutline.counts.table import COST_SUMS, CountTable, cluster_codes, count_rows
from cutline.inference.clusters import as_one_case, measured_from, too_few
from cutline.inference.differences import Difference
from cutline.inference.distributions import LOW, binomial_at_least, normal_p, t_score, z_score
from cutline.inference.matrix import CLASSES, MatrixInference
from cutline.inference.rates import SMALL_CELL
from cutline.inference.scenario import Scenario
from cutline.inference.variance import cluster_effect, row_variances
from cutline.inputs.rows import Rows
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost

_DRAWS = 4000
# Below this many cases in the smaller class, the normal deviate gives way to Student's.
_FEW_CASES = 20


class PairedScores(Difference):
    """From the difference of the rows' influences. For the AUC this is DeLong's test."""

    def __init__(
        self,
        metric: Metric,
        value: float,
        influences: list[Array],
        rows: Rows,
        scenario: Scenario,
        sizes: Array,
        unseen: float = 0,
    ) -> None:
        """`unseen` is how far one row that the sample lacks could move either model's value."""
        self.value, self.method = value, "delong" if metric is roc_auc else "paired-jackknife"
        effect = np.ones(2) if rows.cluster is None else cluster_effect(influences, rows, scenario, sizes).factors
        self._error = math.sqrt(float(row_variances(influences, rows, scenario, sizes) @ effect) + unseen**2)
        sizes = sizes / effect
        self._cases = float(sizes.min() if metric.kind == "ranking" else sizes.sum())
        self._normal = metric is roc_auc and self._cases >= _FEW_CASES

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        deviate = z_score(alpha) if self._normal else float(t_score(alpha, self._cases - 1))
        # Models that agree on a few rows show no variance, yet may differ on a share of cases too small to be seen.
        unseen = -math.log(alpha) / self._cases / 2 if proof or not self._normal else 0.0
        return self.value + side * max(deviate * self._error, unseen)

    def p_value(self) -> float:
        if not self._normal:
            return super().p_value()
        return normal_p(self.value / self._error) if self._error else 0.0


def paired_decisions(
    metric: Metric, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array
) -> Difference:
    """The first model's value less the second's, from the rows that each of them `flagged`."""
    if metric.priced and scenario.costs_vary:
        return PairedCosts.of(rows, flagged, scenario, maxima)
    return PairedDecisions(metric, rows, flagged, scenario, maxima)


class PairedDecisions(Difference):
    """From draws of the joint table: the class, and the decision of each model."""

    def __init__(self, metric: Metric, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array) -> None:
        self._metric, self._scenario = metric, scenario
        self._cell = (~rows.positive) * 4 + (~flagged[0]) * 2 + ~flagged[1]
        self._cases = sums_by(self._cell, 8, rows.sums.get("cases"))
        self._mass, self._square = (
            sums_by(self._cell, 8, rows.sums[name]) if name in rows.sums else self._cases
            for name in ("weight", "square")
        )
        self._heaviest = np.repeat(maxima[0], 4)
        self.value = float(self._difference(self._mass, scenario))
        self._effect = 1.0 if rows.cluster is None else self._cluster_effect(rows)
        sizes = self._cases.reshape(2, 4).sum(axis=1)
        even = np.isclose(self._mass.reshape(2, 4).sum(axis=1), sizes * maxima[0], rtol=1e-12, atol=0)
        same_weight = even.all() and (maxima[0, 0] == maxima[0, 1] or not sizes.all())
        pooled = metric.among == "total" and scenario.prevalence is None and same_weight
        binomial = pooled or (metric.among in CLASSES and even[CLASSES.index(metric.among)])
        self.method = "mcnemar" if binomial and self._effect == 1 else "paired-dirichlet"
        self._known: dict[tuple[int, float | None], Array] = {}

    @staticmethod
    def _tables(cells: Array) -> list[CountTable]:
        joint = cells.reshape(2, 2, 2, *cells.shape[1:])
        return [
            CountTable.of_cases(joint.sum(axis=other).swapaxes(0, 1).reshape(4, *cells.shape[1:])) for other in (2, 1)
        ]

    def _difference(self, cells: Array, scenario: Scenario) -> Array:
        first, second = self._tables(cells / self._heaviest.max())
        with np.errstate(invalid="ignore"):
            return scenario.value(self._metric, first) - scenario.value(self._metric, second)

    def _slopes(self) -> Array:
        """How the difference moves with each cell's weight."""
        step = 1e-4 * self._heaviest.max()
        start = self._mass + step
        moved = self._difference(start[:, None] + step * np.eye(8), self._scenario)
        with np.errstate(invalid="ignore"):
            return np.nan_to_num((moved - self._difference(start, self._scenario)) / step, posinf=0, neginf=0)

    def _cluster_effect(self, rows: Rows) -> float:
        assert rows.cluster is not None
        cluster, clusters = cluster_codes(rows.cluster)
        weights = rows.sums.get("weight", rows.sums.get("cases"))
        cells = sums_by(self._cell * clusters + cluster, 8 * clusters, weights).reshape(8, clusters)
        slopes = self._slopes()
        relevant = np.repeat(np.abs(slopes).reshape(2, 4).any(axis=1), 4)
        mass, disagreements = relevant @ cells, (relevant & _DISAGREE) @ cells
        influences = slopes @ cells
        estimate = measured_from(influences, float(slopes**2 @ self._square), np.count_nonzero(disagreements))
        if too_few(mass, disagreements) or not math.isfinite(estimate):
            return as_one_case(mass, float(relevant @ self._square))
        return estimate

    def _draws(self, side: int, scenario: Scenario) -> Array:
        """With one more case of the disagreement that pulls towards `side`, or half of each for side 0."""
        if (side, scenario.prevalence) not in self._known:
            added = _DISAGREE * (0.5 if side == 0 else side * self._slopes() > 0) + ~_DISAGREE * 0.5
            added = added * np.repeat(self._cases.reshape(2, 4).any(axis=1), 4)
            # Each cell is a gamma with its own mean and variance, and those of the added case.
            mean = self._mass + added * self._heaviest * self._effect
            scale = ratio((self._square + added * self._heaviest**2 * self._effect) * self._effect, mean, 0)
            cells = (
                self._scenario.random().standard_gamma(ratio(mean, scale, 0).round(6)[:, None], (8, _DRAWS))
                * scale[:, None]
            )
            draws = self._difference(cells, scenario)
            self._known[side, scenario.prevalence] = np.sort(draws[np.isfinite(draws)])
        return self._known[side, scenario.prevalence]

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        matters = _DISAGREE & (self._slopes() != 0)
        sparse = proof or bool((self._cases[matters] < SMALL_CELL * self._effect).any())
        limits = [
            _tail(self._draws(side if sparse else 0, s), alpha, side)
            for s in self._scenario.extremes(self._metric, alpha)
        ]
        return min(limits) if side == LOW else max(limits)

    def p_value(self) -> float:
        if self.method != "mcnemar":
            return super().p_value()
        # Against a case on which the models agree, since any case also dilutes the difference that there is.
        slopes = (self._slopes() - np.repeat(self._slopes()[::4], 4)) * _DISAGREE
        step = np.abs(slopes).max() / 2
        wins, losses = self._cases[slopes > step].sum(), self._cases[slopes < -step].sum()
        return float(2 * binomial_at_least(max(wins, losses), wins + losses, 0.5))


_DISAGREE = np.array([False, True, True, False] * 2)


def _tail(draws: Array, alpha: float, side: int) -> float:
    """A quantile of sorted draws. Past what they can resolve, the tail is continued as a normal one."""
    if len(draws) < _DRAWS / 2:
        return side * math.inf
    level = max(alpha, 0.01)
    middle, edge = (float(draws[round(q * (len(draws) - 1))]) for q in (0.5, level if side == LOW else 1 - level))
    return edge if alpha >= level else middle + (edge - middle) * z_score(alpha) / z_score(level)


@dataclass
class PairedCosts(Difference):
    """For costs that differ by row: the difference is itself a mean cost, which is 0 where the models agree."""

    inference: MatrixInference

    @classmethod
    def of(cls, rows: Rows, flagged: Sequence[Array], scenario: Scenario, maxima: Array) -> "PairedCosts":
        differ = flagged[0] != flagged[1]
        sums = {name: terms for name, terms in rows.sums.items() if name.rpartition("_")[2] not in COST_SUMS}
        for kind, opposite in zip(COST_SUMS, ("gain", "gain2", "loss", "loss2"), strict=True):
            own, other = (
                np.where(flags, rows.sums.get(f"flagged_{name}", 0.0), rows.sums.get(f"passed_{name}", 0.0))
                for flags, name in zip(flagged, (kind, opposite), strict=True)
            )
            sums[f"flagged_{kind}"] = (own + other) * differ
        dearest = maxima[1:].max(axis=0)
        table = replace(count_rows(replace(rows, sums=sums), differ), maxima=np.array([maxima[0], dearest, dearest]))
        return cls(MatrixInference(table, scenario))

    def __post_init__(self) -> None:
        self.value, self.method = float(self.inference.value(expected_cost)), "paired-gamma"

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return float(self.inference.bound(expected_cost, alpha, side, proof=proof))
