"""Limits for any formula of the four counts, from the three rates that they come from.

Dirichlet draws of the cells are independent beta draws of the true positive rate, the false positive rate and
the prevalence. Instead of drawing, this walks the normal deviate's distance in the direction that moves the
formula most, and reads the formula there (the first-order reliability method). That is exact where one rate
decides, has no simulation noise, holds far out in the tails, and runs on many thresholds at once.
"""

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import CountTable
from cutline.inference.distributions import beta_quantile, special, z_score
from cutline.inference.scenario import Scenario
from cutline.metrics.record import Metric

# With fewer cases in a cell, Jeffreys' betas fall short and Clopper-Pearson's take over.
SMALL_CELL = 5


def effective_cells(table: CountTable, sizes: Array) -> Array:
    """The cells, as if each class had `sizes` equally weighted cases."""
    scale = ratio(sizes, table.by_class("weight"), 0)
    return table["weight"] * np.concatenate([scale, scale])


def slopes(metric: Metric, table: CountTable, scenario: Scenario) -> Array:
    """How the metric moves with each cell's weight."""
    cells = table["weight"] / table["weight"].sum(axis=0)
    step = 1e-5 * cells
    nudges = np.eye(4).reshape(4, 4, *[1] * (cells.ndim - 1)) * step
    up, down = (scenario.value(metric, CountTable.of_cases(cells[:, None] + sign * nudges)) for sign in (1, -1))
    with np.errstate(invalid="ignore"):
        return ratio(up - down, 2e-5 * table["weight"], 0)


def uneven_weight_effect(metric: Metric, table: CountTable, scenario: Scenario, sizes: Array) -> Value:
    """Weights that depend on the score tie a class's rate to its size. By how much does that add to the variance?"""
    with np.errstate(all="ignore"):
        influences = slopes(metric, table, scenario) ** 2
        case_mass = ratio(table.by_class("weight"), sizes, 0)
        modelled = (influences * table["weight"] * np.concatenate([case_mass, case_mass])).sum(axis=0)
        return np.fmax(1, ratio((influences * table["square"]).sum(axis=0), modelled, 1))


def formula_limit(
    metric: Metric, table: CountTable, scenario: Scenario, sizes: Array, alpha: float, side: int, proof: bool
) -> Value:
    cells = effective_cells(table, sizes)
    hits, others = np.array([cells[0], cells[1], sizes[0]]), np.array([cells[2], cells[3], sizes[1]])
    # The case that is added to a beta: all of it on the unfavourable side, or half on each.
    added = 1.0 if proof else np.where(cells.min(axis=0) < SMALL_CELL, 1.0, 0.5)
    case_mass = ratio(table.by_class("weight"), sizes)
    case_mass = np.where(np.isnan(case_mass), case_mass[::-1], case_mass)

    def formula(rates: Array) -> Value:
        tpr, fpr, share = rates
        positives = share * ratio(case_mass[0], share * case_mass[0] + (1 - share) * case_mass[1])
        positives = positives if metric.moves_with_prevalence and scenario.prevalence is None else 0.5
        shares = [tpr * positives, fpr * (1 - positives), (1 - tpr) * positives, (1 - fpr) * (1 - positives)]
        return scenario.value(metric, CountTable.of_cases(shares))

    z = z_score(alpha)
    centre = (hits + 0.5) / (hits + others + 1)
    trials = np.repeat(centre[:, None], 7, axis=1)
    each = np.arange(3)
    trials[each, each] = _rough_quantile(hits + added, others + 1 - added, z)
    trials[each, each + 3] = _rough_quantile(hits + 1 - added, others + added, -z)
    tried = formula(trials)
    with np.errstate(invalid="ignore"):
        moves = np.fmin(np.fmax(side * (tried[:6] - tried[6]), 0), 1e150)
    upwards, moves = moves[:3] > moves[3:], np.maximum(moves[:3], moves[3:])
    deviates = z * np.where(upwards, 1, -1) * ratio(moves, np.sqrt((moves**2).sum(axis=0)), 0)
    to_hits = np.where(upwards, added, 1 - added)
    rates = beta_quantile(hits + to_hits, others + 1 - to_hits, special().ndtr(deviates))
    return formula(np.where(moves > 0, rates, centre))


def _rough_quantile(a: Array, b: Array, z: float) -> Array:
    """Of a beta, from Wilson and Hilferty's cube for its two gammas. It only has to give a direction."""
    a, b = np.maximum(a, 1e-9), np.maximum(b, 1e-9)
    top, bottom = (
        own * np.maximum(1 - 1 / (9 * own) + deviate * np.sqrt(other / (own * (a + b))) / 3, 1e-3) ** 3
        for own, other, deviate in ((a, b, z), (b, a, -z))
    )
    return top / (top + bottom)
