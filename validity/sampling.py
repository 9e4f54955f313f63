"""Sampling designs. Those with weights say which rows are kept, and give each row's options."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri


@dataclass(frozen=True)
class ByClass:
    """One in so many positives is kept, and one in so many negatives, perhaps with lognormal weights on top."""

    positives: float
    negatives: float
    sigma: float = 0.0
    # Whether each class's number of rows is fixed, and the classes are passed as strata.
    strata: bool = False

    def thinned(self, sizes):
        return sizes / (self.positives, self.negatives)

    def draw(self, random, truth, latent):
        weights = np.where(truth, self.positives, self.negatives) * random.lognormal(0, self.sigma, len(truth))
        return slice(None), {"sample_weight": weights} | ({"strata": truth.astype(int)} if self.strata else {})


@dataclass(frozen=True)
class ByAmount:
    """Amounts are lognormal with mean 1. Rows from `certain` up are all kept, and others in proportion."""

    sigma: float
    certain: float

    def draw(self, random, truth, latent):
        amounts = random.lognormal(-(self.sigma**2) / 2, self.sigma, len(truth))
        weights = np.maximum(self.certain / amounts, 1)
        return random.random(len(truth)) * weights < 1, {"sample_weight": weights, "amounts": amounts}


@dataclass(frozen=True)
class Lognormal:
    """With a `slope` on the latent value, each row is kept with a chance of one over its weight."""

    sigma: float
    slope: float = 0.0

    def draw(self, random, truth, latent):
        weights = random.lognormal(self.slope * latent, self.sigma)
        if not self.slope:
            return slice(None), {"sample_weight": weights}
        weights = np.maximum(8 * weights, 1)
        return random.random(len(truth)) * weights < 1, {"sample_weight": weights}


@dataclass(frozen=True)
class Bands:
    """Below each latent value, in ascending order, one in so many rows is kept. Above the last all are."""

    weights: dict[float, float]
    # Whether each band's number of rows is fixed, and the bands are passed as strata.
    strata: bool = False
    # The bands follow another model, whose latent value has this much more noise.
    blur: float = 0.0
    # The bands go by how hard a row is for its class, as regions where the model does well or badly would.
    by_difficulty: bool = False

    def draw(self, random, truth, latent):
        if self.by_difficulty:
            latent = np.where(truth, latent[truth].mean() - latent, latent)
        latent = latent + self.blur * random.normal(size=len(latent)) if self.blur else latent
        band = np.searchsorted(list(self.weights), latent, "right")
        each = np.array([*self.weights.values(), 1.0])
        if not self.strata:
            return np.flatnonzero(random.random(len(truth)) * each[band] < 1), {"sample_weight": each[band]}
        sizes = np.bincount(band, minlength=len(each))
        taken = np.ceil(sizes / each).astype(int)
        kept = [random.choice(np.flatnonzero(band == own), count, replace=False) for own, count in enumerate(taken)]
        return np.concatenate(kept), {"sample_weight": sizes[band] / taken[band], "strata": band}


@dataclass(frozen=True)
class Clusters:
    count: int
    # The share of the noise's variance that the rows of a cluster have in common.
    correlation: float
    # The same for what decides the class. At 1 all rows of a cluster have one class, as a patient's scans do.
    of_class: float = 0.0
    # The sigma of lognormal sizes. Without it they are uniform from 1 to twice their mean.
    sigma: float = 0.0
    # Equally many clusters come from each of this many ranges of the shared noise.
    strata: int = 1
    # Whether the shared noise moves the classes towards or away from each other, rather than both one way.
    of_skill: bool = False
    # For one model: the slope of a cluster's log size on its shared noise.
    size_slope: float = 0.0
    # The sigma of lognormal weights that the rows of a cluster share.
    weights: float = 0.0

    def draw(self, random, prevalence, positives, noises):
        size = round(positives / prevalence / self.count)
        sizes = random.integers(1, 2 * size, self.count)
        if self.sigma:
            sizes = np.ceil(size * random.lognormal(-(self.sigma**2) / 2, self.sigma, self.count)).astype(int)
        stratum = np.arange(self.count) % self.strata
        shared = ndtri((stratum + random.random((noises, self.count))) / self.strata)
        if slope := self.size_slope:
            sizes = random.poisson(size * np.exp(slope * shared[0] - slope**2 / 2))
            # This keeps the noise of a row standard normal.
            shared[0] -= slope
        cluster = np.repeat(np.arange(self.count), sizes)

        def noise(correlation, shared):
            return correlation**0.5 * shared[cluster] + (1 - correlation) ** 0.5 * random.normal(size=len(cluster))

        truth = noise(self.of_class, random.normal(size=self.count)) < ndtri(prevalence)
        columns = {"cluster": cluster} | ({"strata": stratum[cluster]} if self.strata > 1 else {})
        if self.weights:
            columns["sample_weight"] = random.lognormal(0, self.weights, self.count)[cluster]
        signs = np.where(truth & self.of_skill, -1, 1)
        return truth, signs * np.array([noise(self.correlation, own) for own in shared]), columns
