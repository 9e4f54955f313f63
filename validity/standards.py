"""The metrics and the standard interval of each design, in plain arithmetic and without cutline.

A proportion gets Korn and Graubard's interval, which for plain rows is the exact binomial. The AUC gets DeLong's,
and the rest the linearised t interval. All use the survey variance, with weights, strata and clusters.
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

FALSE_ALARM_COST, MISS_COST = 1.0, 5.0
# The cells, of tp, fp, fn and tn, that each proportion is a share of.
_AMONG = {
    "sensitivity": [0, 2],
    "specificity": [1, 3],
    "precision": [0, 1],
    "npv": [2, 3],
    "accuracy": [0, 1, 2, 3],
    "flag_rate": [0, 1, 2, 3],
}


def formulas(tp, fp, fn, tn):
    """From the cells' shares of the population."""
    with np.errstate(divide="ignore", invalid="ignore"):
        p, flagged = tp + fn, tp + fp
        tpr, fpr, precision = tp / p, fp / (fp + tn), tp / flagged
        by_chance = p * flagged + (1 - p) * (1 - flagged)
        return {
            "accuracy": tp + tn,
            "balanced_accuracy": (tpr + 1 - fpr) / 2,
            "sensitivity": tpr,
            "specificity": 1 - fpr,
            "precision": precision,
            "npv": tn / (tn + fn),
            "f1": 2 * precision * tpr / (precision + tpr),
            "f2": 5 * precision * tpr / (4 * precision + tpr),
            "g_score": np.sqrt(precision * tpr),
            "kappa": (tp + tn - by_chance) / (1 - by_chance),
            "mcc": (tp - p * flagged) / np.sqrt(p * (1 - p) * flagged * (1 - flagged)),
            "youden_j": tpr - fpr,
            "lift": precision / p,
            "flag_rate": flagged,
            "lr_positive": tpr / fpr,
            "lr_negative": (1 - tpr) / (1 - fpr),
            "expected_cost": fp * FALSE_ALARM_COST + fn * MISS_COST,
        }


def exact_binomial(share, size, alpha):
    low = betaincinv(share * size, (1 - share) * size + 1, alpha) if share > 0 else 0.0
    return low, betaincinv(share * size + 1, (1 - share) * size, 1 - alpha) if share < 1 else 1.0


class Standard:
    """Limits at the one-sided level `alpha`, for one test set."""

    def __init__(self, truth, scores, threshold, options, alpha=0.025):
        self.truth, self.scores, self.options, self.alpha = truth, scores, options, alpha
        weights, self.stratum = options.get("sample_weight", np.ones(len(truth))), options.get("strata")
        if (stated := options.get("prevalence")) is not None:
            weights = weights * np.where(truth, stated / (weights @ truth), (1 - stated) / (weights @ ~truth))
            self.stratum = truth.astype(int)
        self.weights, self.cell = weights / weights.sum(), ~truth + 2 * (scores < threshold)
        self.cluster = options.get("cluster")
        if self.stratum is None:
            self.stratum = np.zeros(len(truth), int)
        if self.cluster is not None:
            self.stratum = self.stratum[np.unique(self.cluster, return_index=True)[1]]
        self.units = np.bincount(self.stratum)
        self.deviate = stdtrit(max(len(self.stratum) - np.count_nonzero(self.units), 1), 1 - alpha)

        cells = np.bincount(self.cell, self.weights, 4)
        nudged = cells[:, None] + 1e-7 * np.eye(4, 5)
        self.nudged = formulas(*(nudged / nudged.sum(axis=0)))

    def limits(self, name):
        """None where there is no standard."""
        if name == "roc_auc":
            return self._around(*self._placements())
        if name in ("brier", "log_loss") or (name == "expected_cost" and self.options["costs"].vary_by_row):
            losses = self._losses(name)
            return self._around(self.weights @ losses, losses - self.weights @ losses)
        if name not in self.nudged or not np.isfinite(self.nudged[name]).all():
            return None
        value = self.nudged[name][4]
        influence = (self.nudged[name][:4] - value)[self.cell] / 1e-7
        if name not in _AMONG:
            return self._around(value, influence)
        rows = np.bincount(self.cell, minlength=4)[_AMONG[name]].sum()
        if self.options.keys() == {"costs"} or not 1e-12 < value < 1 - 1e-12:
            return exact_binomial(value, rows, self.alpha)
        size = value * (1 - value) / max(self._variance(influence), 1e-300)
        size *= (stdtrit(max(rows - 1, 1), 1 - self.alpha) / self.deviate) ** 2 if self.cluster is not None else 1
        return exact_binomial(value, min(size, rows) if self.cluster is not None else size, self.alpha)

    def _losses(self, name):
        if name == "expected_cost":
            return (self.cell == 1) * FALSE_ALARM_COST + (self.cell == 2) * self.options["costs"].fn.column
        chance = np.where(self.truth, self.scores, 1 - self.scores)
        return (1 - chance) ** 2 if name == "brier" else -np.log(chance)

    def _placements(self):
        rank = np.unique(self.scores, return_inverse=True)[1]
        masses = [np.bincount(rank, self.weights * own) for own in (self.truth, ~self.truth)]
        positive, negative = ((mass.cumsum() - mass / 2)[rank] / mass.sum() for mass in masses)
        auc = self.weights @ (self.truth * negative) / masses[0].sum()
        return auc, np.where(self.truth, (negative - auc) / masses[0].sum(), (1 - positive - auc) / masses[1].sum())

    def _variance(self, influence):
        totals = self.weights * influence
        totals = totals if self.cluster is None else np.bincount(self.cluster, totals)[np.unique(self.cluster)]
        units = self.units[self.stratum]
        centred = totals - np.bincount(self.stratum, totals)[self.stratum] / units
        return centred**2 @ (units / np.maximum(units - 1, 1))

    def _around(self, value, influence):
        reach = self.deviate * np.sqrt(self._variance(influence))
        return value - reach, value + reach
