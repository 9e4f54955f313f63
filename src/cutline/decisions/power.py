"""How many cases prove a condition on an AUC, or on the difference of two models, by the normal approximation.

Each function gives the limit that a gate would find in a sample of some size whose estimate is `luck` standard
errors below the truth. Scores are taken as binormal with equal spreads.
"""

import math
from collections.abc import Callable

import numpy as np

from cutline.basics.arrays import Array
from cutline.decisions.gate import least_size
from cutline.inference.distributions import LOW, bounded_limit, z_score
from cutline.inference.rates import formula_limit

# From the number of cases, the luck and alpha.
LowerLimit = Callable[[float, float, float], float]


def cases_to_prove(limit: LowerLimit, target: float, power: float, alpha: float) -> int | None:
    return least_size(lambda cases: limit(cases, z_score(1 - power), alpha) >= target, 0)


def _covariance(first: float, second: float, correlation: float) -> float:
    """Of the placements of one case under two models with these AUCs (Plackett's integral of the normal density)."""
    if not 0 < min(first, second) <= max(first, second) < 1:
        return 0.0
    nodes, weights = np.polynomial.legendre.leggauss(12)
    a, b, r = z_score(first), z_score(second), correlation * (nodes + 1) / 4
    density = np.exp(-(a * a - 2 * r * a * b + b * b) / (2 * (1 - r * r))) / (2 * np.pi * np.sqrt(1 - r * r))
    return float(weights @ density) * correlation / 4


def of_auc(auc: float, negatives_each: float) -> LowerLimit:
    """By the positives, with so many negatives for each."""

    def limit(positives: float, luck: float, alpha: float) -> float:
        each = (1 + 1 / negatives_each) / positives
        seen = min(max(auc - luck * math.sqrt(_covariance(auc, auc, 1) * each), 0), 1)
        unseen = 1 / (positives * min(negatives_each, 1))
        return float(bounded_limit(seen, _covariance(seen, seen, 1) * each, unseen, alpha, LOW))

    return limit


def of_paired_aucs(auc: float, baseline: float, correlation: float, negatives_each: float) -> LowerLimit:
    """`correlation` is that of the two models' scores within a class."""
    spread = _covariance(auc, auc, 1) + _covariance(baseline, baseline, 1) - 2 * _covariance(auc, baseline, correlation)

    def limit(positives: float, luck: float, alpha: float) -> float:
        error = math.sqrt(max(spread, 0) * (1 + 1 / negatives_each) / positives)
        allowance = -math.log(alpha) / (positives * min(negatives_each, 1))
        return auc - baseline - luck * error - max(z_score(alpha) * error, allowance)

    return limit


def of_paired_shares(lead: float, disagreement: float) -> LowerLimit:
    """Only the share of the cases on which the two models differ counts, as in McNemar's test."""

    def limit(cases: float, luck: float, alpha: float) -> float:
        seen = lead - luck * math.sqrt((disagreement - lead**2) / cases)
        cells = cases * np.maximum([(disagreement + seen) / 2, (disagreement - seen) / 2, 1 - disagreement], 0)
        return float(formula_limit(_lead, cells, cells, np.ones(3), alpha, LOW))

    return limit


def _lead(cells: Array) -> Array:
    return (cells[0] - cells[1]) / cells.sum(axis=0)
