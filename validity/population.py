"""Synthetic populations, their true metrics by plain arithmetic, and the ways that a test set is drawn from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr

import cutline as cl

FALSE_ALARM_COST, MISS_COST = 1.0, 5.0


@dataclass(frozen=True)
class Population:
    """A latent value is N(0, 1) for negatives and N(shift, spread) for positives. Scores are its logistic."""

    positives: int
    prevalence: float
    shift: float = 1.5
    spread: float = 1.0
    # The latent value is rounded to this step, which ties the scores.
    step: float = 0.0
    # "natural", "stated" (equal classes and prevalence=), "kept" (1 in 100 negatives), or weights that are
    # "random", "heavy below" the threshold or "heavy above" it.
    design: str = "natural"
    # The sigma of log-normal amounts, with mean MISS_COST, that a miss costs.
    amounts: float = 0.0

    @cached_property
    def _offset(self):
        return logit(self.prevalence) - self.shift**2 / 2

    def score(self, latent):
        """Calibrated where the spreads are equal and nothing is rounded."""
        latent = np.round(latent / self.step) * self.step if self.step else latent
        return expit(max(self.shift, 0.1) * latent + self._offset)

    def rates(self, threshold):
        latent = (logit(np.clip(threshold, 0, 1)) - self._offset) / max(self.shift, 0.1)
        if self.step:
            latent = (np.ceil(latent / self.step - 1e-9) - 0.5) * self.step
        return ndtr((self.shift - latent) / self.spread), ndtr(-latent)

    @cached_property
    def threshold(self):
        """A fixed one, a little above the middle of the two classes."""
        return float(self.score(0.75 * self.shift + 0.01))

    def at(self, threshold):
        tpr, fpr = self.rates(threshold)
        p = self.prevalence
        tp, fp, fn, tn = p * tpr, (1 - p) * fpr, p * (1 - tpr), (1 - p) * (1 - fpr)
        with np.errstate(divide="ignore", invalid="ignore"):
            precision, npv, flagged = tp / (tp + fp), tn / (tn + fn), tp + fp
            by_chance = p * flagged + (1 - p) * (1 - flagged)
            return {
                "accuracy": tp + tn,
                "balanced_accuracy": (tpr + 1 - fpr) / 2,
                "sensitivity": tpr,
                "specificity": 1 - fpr,
                "precision": precision,
                "npv": npv,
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

    @cached_property
    def fine(self):
        """The distinct scores in descending order, on a fine grid, with each class's share at each."""
        step = self.step or 1e-3
        latent = np.arange(round(16 / step), round(-10 / step), -1) * step
        tails = ndtr((self.shift - latent + step / 2) / self.spread), ndtr(step / 2 - latent)
        return self.score(latent), *(np.diff(tail, prepend=0) for tail in tails)

    @cached_property
    def of_scores(self):
        scores, positives, negatives = self.fine
        tpr, fpr, p = positives.cumsum(), negatives.cumsum(), self.prevalence
        present = p * tpr + (1 - p) * fpr > 0
        up, down, safe = p * positives, (1 - p) * negatives, scores.clip(1e-300, 1 - 1e-16)
        gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), up * (1 - scores) - down * scores)
        return {
            "roc_auc": positives @ (1 - fpr + negatives / 2),
            "average_precision": positives[present] @ (p * tpr[present] / (p * tpr + (1 - p) * fpr)[present]),
            "ks": np.abs(tpr - fpr).max(),
            "brier": up @ (1 - scores) ** 2 + down @ scores**2,
            "log_loss": -(up @ np.log(safe) + down @ np.log1p(-safe)),
            "ece": 0.0 if self.calibrated else np.abs(gaps).sum(),
        }

    @property
    def calibrated(self):
        return self.spread == 1 and not self.step and self.shift >= 0.1

    @property
    def negatives(self):
        """Expected in a test set, as `positives` is."""
        natural = self.positives * (1 - self.prevalence) / self.prevalence
        return {"stated": self.positives, "kept": natural / 100}.get(self.design, natural)

    @property
    def smallest_cell(self):
        tpr, fpr = self.rates(self.threshold)
        return min(self.positives * min(tpr, 1 - tpr), self.negatives * min(fpr, 1 - fpr))

    def draw(self, random):
        """The truth, the scores and the options of one test set."""
        options = {"prevalence": self.prevalence} if self.design == "stated" else {}
        # Three in four rows on the heavy side are dropped, so more are drawn to begin with.
        scale = 2 if self.design.startswith("heavy") else 1
        sizes = [self.positives, self.negatives]
        sizes = sizes if self.design == "stated" else random.poisson(scale * np.array(sizes))
        truth = np.repeat([True, False], sizes)
        scores = self.score(self.latent(truth, random.normal(size=len(truth))))
        if self.design == "kept":
            options["sample_weight"] = np.where(truth, 1.0, 100.0)
        elif self.design == "random":
            options["sample_weight"] = random.lognormal(0, 0.7, len(truth))
        elif self.design.startswith("heavy"):
            weights = np.where((scores >= self.threshold) == (self.design == "heavy above"), 4.0, 1.0)
            kept = random.random(len(truth)) < 1 / weights
            truth, scores, options["sample_weight"] = truth[kept], scores[kept], weights[kept]
        miss = MISS_COST * random.lognormal(-(self.amounts**2) / 2, self.amounts, len(truth))
        options["costs"] = cl.Costs(fp=FALSE_ALARM_COST, fn=miss if self.amounts else MISS_COST)
        return truth, scores, options

    def latent(self, truth, noise):
        return np.where(truth, self.shift + self.spread * noise, noise)


POPULATIONS = {
    "20 positives, 50%": Population(20, 0.5),
    "20 positives, 0.1%": Population(20, 0.001, shift=3),
    "50 positives, 10%, nearly separated": Population(50, 0.1, shift=4),
    "200 positives, 30%": Population(200, 0.3),
    "200 positives, 30%, no signal": Population(200, 0.3, shift=0),
    "200 positives, 1%": Population(200, 0.01, shift=2.5),
    "10,000 positives, 50%": Population(10_000, 0.5),
    "100 positives, 10%, wide positives": Population(100, 0.1, shift=2, spread=2),
    "100 positives, 10%, narrow positives": Population(100, 0.1, spread=0.5),
    "300 positives, 20%, tied": Population(300, 0.2, step=1),
    "300 of each, stated 2%": Population(300, 0.02, shift=2.5, design="stated"),
    "500 positives, 0.5%, negatives kept 1:100": Population(500, 0.005, shift=2.5, design="kept"),
    "300 positives, 20%, random weights": Population(300, 0.2, design="random"),
    "300 positives, 20%, heavy below": Population(300, 0.2, design="heavy below"),
    "300 positives, 20%, heavy above": Population(300, 0.2, design="heavy above"),
    "300 positives, 10%, heavy-tailed amounts": Population(300, 0.1, shift=2, amounts=1.5),
}
