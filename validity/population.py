"""Synthetic populations, their true metrics by plain arithmetic, and the ways that a test set is drawn from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

import cutline as cl
from validity.sampling import Bands, ByAmount, ByClass, Clusters, Lognormal
from validity.standards import FALSE_ALARM_COST, MISS_COST, formulas

_NOISE = np.linspace(-9, 9, 180_001)


@dataclass(frozen=True)
class Population:
    """A latent value is N(0, 1) for negatives and N(shift, spread) for positives. Scores are its logistic."""

    # As expected before any rows are left out by `weights`.
    positives: int
    prevalence: float
    shift: float = 1.5
    spread: float = 1.0
    # Rising functions that reshape the normal noise of the positives, and of the negatives.
    shapes: tuple[Callable, Callable] | None = None
    # The latent value is rounded to this step, which ties the scores.
    step: float = 0.0
    # The latent value at the fixed threshold, if not a little above the middle of the two classes.
    cut: float | None = None
    # Whether the scores only say on which side of that a row lies.
    yes_no: bool = False
    # Whether the test set has equal classes, and states the prevalence.
    stated: bool = False
    weights: Bands | ByAmount | ByClass | Lognormal | None = None
    clusters: Clusters | None = None
    # The sigma of log-normal amounts, with mean MISS_COST, that a miss costs.
    amounts: float = 0.0

    @cached_property
    def _offset(self):
        return logit(self.prevalence) - self.shift**2 / 2

    @property
    def _cut(self):
        return 0.75 * self.shift + 0.01 if self.cut is None else self.cut

    def score(self, latent):
        """Calibrated where the spreads are equal and nothing is reshaped or rounded."""
        if self.yes_no:
            latent = self._cut + np.where(latent >= self._cut, 1, -1)
        latent = np.round(latent / self.step) * self.step if self.step else latent
        return expit(max(self.shift, 0.1) * latent + self._offset)

    @cached_property
    def _reshaped(self):
        return [shape(_NOISE) for shape in self.shapes]

    def _tails(self, latent):
        """The share of each class from that latent value up."""
        noises = (latent - self.shift) / self.spread, latent
        if self.shapes:
            noises = [np.interp(own, values, _NOISE) for own, values in zip(noises, self._reshaped, strict=True)]
        return ndtr(-noises[0]), ndtr(-noises[1])

    def rates(self, threshold):
        latent = (logit(np.clip(threshold, 0, 1)) - self._offset) / max(self.shift, 0.1)
        if self.step:
            latent = (np.ceil(latent / self.step - 1e-9) - 0.5) * self.step
        if self.yes_no:
            latent = (-np.inf, self._cut, np.inf)[np.searchsorted([-1, 1], latent - self._cut - 1e-9)]
        return self._tails(latent)

    @cached_property
    def threshold(self):
        return float(self.score(self._cut))

    def at(self, threshold):
        (tpr, fpr), p = self.rates(threshold), self.prevalence
        return formulas(p * tpr, (1 - p) * fpr, p * (1 - tpr), (1 - p) * (1 - fpr))

    @cached_property
    def fine(self):
        """The distinct scores in descending order, on a fine grid, with each class's share at each."""
        step = self.step or 1e-3
        latent = np.arange(round(16 / step), round(-16 / step), -1) * step
        edges = latent - step / 2
        if self.yes_no:
            latent, edges = self._cut + np.array([1, -1]), np.array([self._cut, -np.inf])
        return self.score(latent), *(np.diff(tail, prepend=0) for tail in self._tails(edges))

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
        return self.spread == 1 and self.shift >= 0.1 and not (self.step or self.shapes or self.yes_no)

    @property
    def negatives(self):
        """Expected in a test set, as `positives` is."""
        return self.positives if self.stated else self.positives * (1 - self.prevalence) / self.prevalence

    def draw(self, random):
        """The truth, the scores and the options of one test set."""
        truth, [scores], options = self.draw_models(random, 1)
        return truth, scores, options

    def draw_models(self, random, models, correlation=0.0):
        """With equally good models, whose noise has that correlation. Weights follow the first."""
        if self.clusters:
            truth, noises, columns = self.clusters.draw(random, self.prevalence, self.positives, models + 1)
        else:
            sizes = np.array([self.positives, self.negatives])
            fixed = self.stated
            if isinstance(self.weights, ByClass):
                sizes, fixed = self.weights.thinned(sizes), fixed or self.weights.strata
            truth = np.repeat([True, False], sizes.round().astype(int) if fixed else random.poisson(sizes))
            noises, columns = random.normal(size=(models + bool(correlation), len(truth))), {}
        noises = correlation**0.5 * noises[-1] + (1 - correlation) ** 0.5 * noises[:models]
        latents, kept = self.latent(truth, noises), slice(None)
        if self.weights:
            kept, weighted = self.weights.draw(random, truth, latents[0])
            columns |= weighted
        truth, options = truth[kept], {name: column[kept] for name, column in columns.items()}
        if self.amounts:
            options["amounts"] = random.lognormal(-(self.amounts**2) / 2, self.amounts, len(truth))
        options["costs"] = cl.Costs(fp=FALSE_ALARM_COST, fn=MISS_COST * options.pop("amounts", 1))
        if self.stated:
            options["prevalence"] = self.prevalence
        return truth, self.score(latents[:, kept]), options

    def latent(self, truth, noise):
        positive, negative = (shape(noise) for shape in self.shapes) if self.shapes else (noise, noise)
        return np.where(truth, self.shift + self.spread * positive, negative)


def unchanged(noise):
    return noise


def with_strays(share, distance):
    """The shape in which that share lies this much further out, below if it is negative."""
    return lambda noise: noise + distance * (np.sign(distance) * noise > ndtri(1 - share))


# True recall is 0.8 at the threshold that raised the alerts.
_ALERTS = 3 + float(ndtri(0.2))
AUDIT = Population(500, 0.01, shift=3, cut=_ALERTS, weights=Bands({_ALERTS: 100}))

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
    "300 of each, stated 2%": Population(300, 0.02, shift=2.5, stated=True),
    "500 positives, 0.5%, negatives kept 1:100": Population(500, 0.005, shift=2.5, weights=ByClass(1, 100)),
    "300 positives, 20%, random weights": Population(300, 0.2, weights=Lognormal(0.7)),
    "300 positives, 20%, heavy below": Population(600, 0.2, weights=Bands({1.135: 4})),
    "300 positives, 20%, heavy above": Population(600, 0.2, weights=Bands({1.135: 1, np.inf: 4})),
    "300 positives, 10%, heavy-tailed amounts": Population(300, 0.1, shift=2, amounts=1.5),
    "audit": AUDIT,
    "audit, with strata": replace(AUDIT, weights=Bands({_ALERTS: 100}, strata=True)),
    "50 positives, 30%, lognormal weights": Population(50, 0.3, weights=Lognormal(1)),
    "lognormal weights that follow the score": Population(4000, 0.3, weights=Lognormal(0.8, -0.5)),
    "100 positives, 2% far too low": Population(100, 0.2, shift=3, shapes=(with_strays(0.02, -4), unchanged)),
    "1,500 positives, 30%, yes/no scores": Population(1500, 0.3, yes_no=True),
    "1,000 positives, 20%, narrow positives": Population(1000, 0.2, spread=0.3),
}

CLUSTERED = {
    "30 clusters of 20": Population(180, 0.3, clusters=Clusters(30, 0.5)),
    "100 clusters of 10": Population(300, 0.3, clusters=Clusters(100, 0.3)),
    "200 clusters of 8, one class each": Population(480, 0.3, clusters=Clusters(200, 0.7, of_class=1)),
    "40 clusters of 25, one class each": Population(300, 0.3, clusters=Clusters(40, 0.7, of_class=1)),
    "50 clusters of 20, rare errors": Population(300, 0.3, shift=4.5, clusters=Clusters(50, 0.7)),
    "50 clusters of 20, a few errors": Population(300, 0.3, shift=4.5, cut=2.5, clusters=Clusters(50, 0.7)),
    "60 sites with their own base rate": Population(1200, 0.2, clusters=Clusters(60, 0, of_class=0.2)),
    **{
        f"{count} clusters of 100": Population(30 * count, 0.3, shift=2, clusters=Clusters(count, 0.05))
        for count in (12, 20, 29)
    },
    "50 clusters of 20 that fail whole": Population(300, 0.3, shift=4.5, cut=1.9, clusters=Clusters(50, 1)),
}
