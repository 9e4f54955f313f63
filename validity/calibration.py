"""Coverage of the calibration line, band and ECE, false alarms of the verdict, and an estimated prevalence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, stdtrit

import cutline as cl
from validity.multiclass import falsely_met
from validity.sampling import Bands, ByClass, Lognormal
from validity.tallying import Shares

UNLABELLED_ROWS, UNLABELLED_PREVALENCE = 5000, 0.1


@dataclass(frozen=True)
class Setting:
    """A synthetic model that is calibrated over all sites together, unless its log-odds are stretched."""

    rows: int
    prevalence: float
    # How far apart the classes' latent values lie.
    shift: float = 1.5
    stretch: float = 1.0
    sites: int = 0
    # The standard deviations between sites of the log-odds of the prevalence, and of the latent values' noise.
    base_rates: float = 0.0
    drift: float = 0.0
    # Whether the test set has equal classes, and states the prevalence.
    stated: bool = False
    weights: Bands | ByClass | Lognormal | None = None

    @cached_property
    def overall(self):
        """The prevalence over all sites."""
        noise, density = np.polynomial.hermite_e.hermegauss(40)
        return float(expit(logit(self.prevalence) + self.base_rates * noise) @ density / density.sum())

    def score(self, latent):
        return expit(self.stretch * (self.shift * latent - self.shift**2 / 2 + logit(self.overall)))

    @cached_property
    def true_values(self):
        latent = np.linspace(-9, 9 + self.shift, 40_001)
        positives = self.overall * np.exp(-((latent - self.shift) ** 2) / 2)
        mass = positives + (1 - self.overall) * np.exp(-(latent**2) / 2)
        scores = self.score(latent)
        gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), positives - mass * scores) / mass.sum()
        intercept = brentq(lambda shift: mass @ expit(logit(scores) + shift) - positives.sum(), -9, 9)
        return {"slope": 1 / self.stretch, "intercept": intercept, "ece": np.abs(gaps).sum()}

    def draw(self, random):
        sites = max(self.sites, 1)
        site = random.integers(sites, size=self.rows)
        truth = (
            random.random(self.rows) < expit(logit(self.prevalence) + self.base_rates * random.normal(size=sites))[site]
        )
        if self.stated:
            truth = np.arange(self.rows) % 2 == 0
        if isinstance(self.weights, ByClass):
            truth = np.repeat([True, False], random.poisson(self.weights.thinned(np.bincount(~truth, minlength=2))))
            site = site[: len(truth)]
        own = (1 - self.drift**2) ** 0.5 * random.normal(size=len(truth))
        latent = self.shift * truth + own + self.drift * random.normal(size=sites)[site]
        kept, columns = self.weights.draw(random, truth, latent) if self.weights else (slice(None), {})
        if self.sites:
            columns["cluster"] = site
        options = {name: column[kept] for name, column in columns.items()}
        return truth[kept], self.score(latent[kept]), options | ({"prevalence": self.prevalence} if self.stated else {})


SETTINGS = {
    "40 rows, 50%": Setting(40, 0.5),
    "700 rows, 30%": Setting(700, 0.3),
    "20,000 rows, 1%": Setting(20_000, 0.01, shift=2.5),
    "300 of each, stated 2%": Setting(600, 0.02, shift=2.5, stated=True),
    "1,500 rows, 20%, lognormal weights": Setting(1500, 0.2, weights=Lognormal(1)),
    "300 positives, 1%, negatives kept 1:50": Setting(30_000, 0.01, shift=2.5, weights=ByClass(1, 50)),
    "audit": Setting(50_000, 0.01, shift=3, weights=Bands({2.16: 100})),
    "audit, with strata": Setting(20_000, 0.03, shift=2.5, weights=Bands({1: 40, 2: 8}, strata=True)),
    "15 sites with their own base rate": Setting(1500, 0.25, sites=15, base_rates=0.6),
    "40 sites with their own base rate": Setting(4000, 0.2, sites=40, base_rates=0.8),
    "60 sites, too extreme": Setting(3000, 0.3, stretch=1.4, sites=60, base_rates=0.6),
    "100 sites with their own base rate and drift": Setting(4000, 0.2, shift=2, sites=100, base_rates=0.8, drift=0.4),
    "25 sites, too timid": Setting(2000, 0.12, shift=2, stretch=0.75, sites=25, base_rates=0.5, drift=0.3),
    # This was written after the methods were fixed. If it fails, mend the method and write a new one.
    "held out: 18 sites that drift": Setting(1300, 0.18, shift=1.8, sites=18, base_rates=0.4, drift=0.35),
}


def _sandwich(truth, scores, options, value, with_slope):
    """The t interval of a logistic regression whose coefficient is `value`. None for a stated prevalence."""
    if "prevalence" in options or not np.isfinite(value):
        return None
    weights, odds = options.get("sample_weight", np.ones(len(truth))), logit(scores)
    features = np.column_stack([np.ones(len(truth)), odds][: 1 + with_slope])
    offset, intercept = (value * odds, 0.0) if with_slope else (odds, value)
    for _ in range(8):
        fitted = expit(intercept + offset)
        intercept += np.clip(weights @ (truth - fitted) / (weights @ (fitted * (1 - fitted))), -1, 1)
    information = features.T * (weights * fitted * (1 - fitted)) @ features
    totals = weights * (truth - fitted) * (features @ np.linalg.inv(information)[-1])
    totals = np.bincount(options["cluster"], totals) if "cluster" in options else totals
    reach = stdtrit(len(totals) - 1, 0.975) * np.sqrt(len(totals) * totals.var(ddof=1))
    return value - reach, value + reach


def _calibration(shares, setting, calibration, sample):
    for name in filter(shares.wants_coverage, setting.true_values):
        estimate = calibration.interval(name)
        standard = None if name == "ece" else _sandwich(*sample, estimate.value, name == "slope")
        shares.covers(name, estimate, setting.true_values[name], standard)
    if setting.stretch == 1 and shares.wants("rejects calibration"):
        shares.note("rejects calibration", any(finding.code == "miscalibrated" for finding in calibration.findings))
    if shares.wants("rejects the true curve"):
        stated, low, high = calibration.curve()["probability_from", "low", "high"].to_numpy().T
        real = expit(logit(stated) / setting.stretch)
        shares.note("rejects the true curve", ((real < low) | (high < real)).any())


def _prevalence(shares, setting, evaluation, random):
    unseen = random.random(UNLABELLED_ROWS) < UNLABELLED_PREVALENCE
    estimate = evaluation.estimate_prevalence(setting.score(setting.shift * unseen + random.normal(size=len(unseen))))
    shares.covers("estimated prevalence", estimate, UNLABELLED_PREVALENCE)
    shares.note("rejects an unchanged class mix", bool(estimate.findings))
    if estimate.reason is None and shares.wants_coverage("precision at an estimated prevalence"):
        cut = 0.75 * setting.shift
        hits, alarms = UNLABELLED_PREVALENCE * ndtr(setting.shift - cut), (1 - UNLABELLED_PREVALENCE) * ndtr(-cut)
        matrix, real = evaluation.at_prevalence(estimate).at(float(setting.score(cut))), hits / (hits + alarms)
        precision = matrix.interval("precision")
        shares.covers("precision at an estimated prevalence", precision, real)
        shares.note("false met at an estimated prevalence", falsely_met(matrix, "precision", precision, real))


def simulate(setting, runs, seed):
    random, shares = np.random.default_rng(seed), Shares(clustered=setting.sites > 0)
    for _ in shares.runs(runs * 3 // 4):
        truth, scores, options = sample = setting.draw(random)
        evaluation = cl.evaluate(truth, scores, **options)
        _calibration(shares, setting, evaluation.calibration(), sample)
        if shares.wants_coverage("estimated prevalence"):
            _prevalence(shares, setting, evaluation, random)
    return shares.means()
