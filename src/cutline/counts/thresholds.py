"""Between the thresholds that users type and the scores as they are held, where higher always means positive."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.inputs.rows import reverse_order


@dataclass
class ScoreScale:
    dtype: np.dtype[Any]
    lower_is_positive: bool = False

    @property
    def beyond(self) -> float:
        """The threshold that flags nothing, unless a score has this value."""
        return -math.inf if self.lower_is_positive else math.inf

    def shown(self, held: Any) -> Any:
        scores = reverse_order(held) if self.lower_is_positive else held
        return scores + self.dtype.type(0)  # Turns -0.0 into 0.0.

    def held(self, scores: Array) -> Array:
        """Other rows' scores in this type, so that each cut flags the same of them as before."""
        if self.dtype.kind != "f" and scores.dtype != self.dtype:
            limits = np.iinfo(self.dtype)
            whole = (np.ceil if self.lower_is_positive else np.floor)(scores.astype(np.longdouble))
            scores = whole.clip(limits.min, limits.max)
        with np.errstate(over="ignore"):
            scores = scores.astype(self.dtype, copy=False)
        return reverse_order(scores) if self.lower_is_positive else scores

    def cut(self, threshold: float) -> Array:
        """The least held score that `threshold` flags, as an array of one; empty if none can be."""
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                cut = np.array([threshold], self.dtype)
            if np.isinf(cut[0]) and math.isfinite(threshold) and cut[0] != self.beyond:
                cut = np.nextafter(cut, self.dtype.type(0))
        else:
            limits = np.iinfo(self.dtype)
            if threshold < limits.min if self.lower_is_positive else threshold > limits.max:
                return np.empty(0, self.dtype)
            inside = min(max(threshold, limits.min), limits.max)
            cut = np.array([math.floor(inside) if self.lower_is_positive else math.ceil(inside)], self.dtype)
        return reverse_order(cut) if self.lower_is_positive else cut

    def typed(self, held: Any) -> float:
        """A score as the Python number that prints shortest."""
        score = self.shown(held)
        return float(str(score)) if self.dtype.kind == "f" else int(score)

    def between(self, flagged: Any, passed: Any) -> float:
        """The shortest decimal that parts two neighbouring held scores, nearest to the middle of their gap."""
        ends: list[float] = sorted(self.typed(score) for score in (flagged, passed))
        if math.isinf(ends[0]) and math.isinf(ends[1]):
            return 0.0
        finite = next(Fraction(str(end)) for end in ends if math.isfinite(end))
        reach: Fraction = max(Fraction(1), abs(finite))
        low = Fraction(str(ends[0])) if math.isfinite(ends[0]) else finite - reach
        high = Fraction(str(ends[1])) if math.isfinite(ends[1]) else finite + reach
        middle = (low + high) / 2
        coarsest = len(str(math.ceil(max(abs(low), abs(high))))) if high - low > 1e-3 else 0
        found = []
        for exponent in range(coarsest, -345 if self.dtype.kind == "f" else -1, -1):
            unit = Fraction(10) ** exponent
            for multiple in (math.floor(middle / unit) + 1, math.floor(middle / unit)):
                if low <= (candidate := multiple * unit) <= high and abs(candidate) < 1.79e308:
                    threshold = float(candidate) if self.dtype.kind == "f" else int(candidate)
                    if len(cut := self.cut(threshold)) and passed < cut[0] <= flagged:
                        digits = len(str(abs(multiple)).rstrip("0") or "0")
                        found.append((digits, abs(candidate - middle), threshold))
            if found and exponent <= 0:
                # Of those with the fewest decimal places, the fewest significant digits.
                return min(found, key=lambda ranked: ranked[:2])[2]
        return self.typed(flagged)
