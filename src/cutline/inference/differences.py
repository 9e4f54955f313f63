"""The difference between two estimates, and the one for independent samples."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.inference.base import Inference
from cutline.inference.distributions import HIGH, LOW, normal_p, special, t_score, z_score
from cutline.inference.estimate import Estimate
from cutline.metrics.record import Metric


class Difference(ABC):
    """One model's value less another's."""

    value: float
    method: str
    # The largest that it can be, either way.
    span: float = math.inf

    @abstractmethod
    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        """One-sided, as `Inference.bound`."""

    def clipped(self, value: float) -> float:
        return min(max(value, -self.span), self.span)

    def p_value(self) -> float:
        """Two-sided: the level at which the interval just reaches 0. Far out, the tail is taken as normal."""
        if abs(self.value) < 1e-14:
            return 1.0
        side, size, furthest = (LOW if self.value > 0 else HIGH), abs(self.value), 7.0

        def reach(z: float) -> float:
            return abs(self.bound(float(special().ndtr(-z)), side) - self.value)

        if (whole := reach(furthest)) < size:
            return normal_p(furthest * size / whole) if whole else 0.0
        low, high = 0.0, furthest
        for _ in range(14):
            middle = (low + high) / 2
            low, high = (middle, high) if reach(middle) < size else (low, middle)
        return normal_p(low) if math.isfinite(size) else math.nan

    def estimate(self, confidence_level: float) -> Estimate:
        low, high = (self.clipped(self.bound((1 - confidence_level) / 2, side)) for side in (LOW, HIGH))
        value, p_value = self.clipped(self.value), min(1.0, self.p_value())
        low, high = min(low, value), max(high, value)
        return Estimate(value, low, high, self.method, confidence_level=confidence_level, p_value=p_value)


def joined_limit(values: Sequence[Value], limits: Sequence[Value], side: int) -> Value:
    """Of the first value less the second, from one limit of each (Zou and Donner's MOVER)."""
    with np.errstate(invalid="ignore"):
        limit = values[0] - values[1] + side * np.hypot(limits[0] - values[0], limits[1] - values[1])
    return np.where(np.isnan(limit) & ~np.isnan(values[0]) & ~np.isnan(values[1]), side * np.inf, limit)


@dataclass
class Unpaired(Difference):
    metric: Metric
    first: Inference
    second: Inference

    def __post_init__(self) -> None:
        self.value = float(self.first.value(self.metric)) - float(self.second.value(self.metric))
        self.method, self.span = "unpaired", self.metric.span
        self.rests_on_guesses = any(own.rests_on_guesses(self.metric) for own in (self.first, self.second))

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        both = ((self.first, side), (self.second, -side))
        limits = [inference.bound(self.metric, alpha, towards, proof=proof) for inference, towards in both]
        if self.rests_on_guesses:
            # The worst for one model may well be the best for the other.
            return float(limits[0] - limits[1])
        return float(joined_limit([self.first.value(self.metric), self.second.value(self.metric)], limits, side))


@dataclass
class UnpairedDeLong(Unpaired):
    """With Welch's degrees of freedom, as in pROC. A proof also allows for unseen cases, through each model's limit."""

    # For each model: DeLong's variance, and the rows that it rests on.
    variances: Array
    sizes: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        self.method, self._error = "delong, unpaired", math.sqrt(self.variances.sum())
        self._freedom = self.variances.sum() ** 2 / (self.variances**2 / (self.sizes - 1)).sum()

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        if proof:
            return super().bound(alpha, side, proof)
        return self.value + side * float(t_score(alpha, self._freedom)) * self._error

    def p_value(self) -> float:
        return float(2 * special().stdtr(self._freedom, -abs(self.value) / self._error))


@dataclass
class Flattered(Unpaired):
    """At thresholds that were picked on the same rows: the bounds also reach around the difference to expect."""

    expected: float

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        return super().bound(alpha, side, proof) + side * float(np.fmax(side * (self.expected - self.value), 0))


@dataclass
class Correlated(Unpaired):
    """On the same rows. Each model's own limit is kept, and Zou and Donner's form allows for their correlation."""

    correlation: float
    # How far one case on which the models differ could move either value.
    step: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.method = "paired-mover"

    def bound(self, alpha: float, side: int, proof: bool = False) -> float:
        own, other = (
            abs(float(inference.bound(self.metric, alpha, towards, proof=proof) - inference.value(self.metric)))
            for inference, towards in ((self.first, side), (self.second, -side))
        )
        if math.isinf(own + other):
            return side * math.inf
        shared = math.sqrt((own - other) ** 2 + 2 * (1 - self.correlation) * own * other)
        return self.clipped(self.value + side * math.hypot(shared, math.log(alpha) * self.step))

    def p_value(self) -> float:
        """Limits are dear, so they are interpolated between a few levels, of which one is the interval's."""
        side, size, own = (LOW if self.value > 0 else HIGH), abs(self.value), self.first.scenario.alpha / 2
        deviates, reaches = [0.0], [0.0]
        for alpha in sorted({0.2, own, 1e-3, 1e-12}, reverse=True):
            deviates.append(z_score(alpha))
            reaches.append(max(abs(self.bound(alpha, side) - self.value), reaches[-1]))
            if reaches[-1] > size:
                return normal_p(float(np.interp(size, reaches, deviates)))
        return normal_p(deviates[-1] * size / reaches[-1]) if reaches[-1] else float(size < 1e-14)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for their number. Undefined ones stay so, and do not count."""
    adjusted, highest = list(p_values), 0.0
    defined = sorted((index for index, p in enumerate(p_values) if not math.isnan(p)), key=p_values.__getitem__)
    for rank, index in enumerate(defined):
        adjusted[index] = highest = max(highest, min(1.0, p_values[index] * (len(defined) - rank)))
    return adjusted
