"""Between the thresholds that users type and the scores as they are held, where higher always means positive."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from cutline.basics.arrays import Array, Value, reverse_order

# One held score.
Score: TypeAlias = np.floating | np.integer
_NARROW = (np.float16, np.float32)


@dataclass
class ScoreScale:
    dtype: np.dtype[np.generic]
    lower_is_positive: bool = False

    @property
    def beyond(self) -> float:
        """The threshold that flags nothing, unless a score has this value."""
        return -math.inf if self.lower_is_positive else math.inf

    def shown(self, held: Value) -> Value:
        scores = reverse_order(held) if self.lower_is_positive else held
        return scores + self.dtype.type(0)  # Turns -0.0 into 0.0.

    def held(self, scores: Array) -> Array:
        """Other rows' scores in this type, so that each cut flags the same of them as before."""
        if self.dtype.kind != "f" and scores.dtype != self.dtype:
            limits = np.iinfo(self.dtype.name)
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
            limits = np.iinfo(self.dtype.name)
            if threshold < limits.min if self.lower_is_positive else threshold > limits.max:
                return np.empty(0, self.dtype)
            inside = min(max(threshold, limits.min), limits.max)
            cut = np.array([math.floor(inside) if self.lower_is_positive else math.ceil(inside)], self.dtype)
        return reverse_order(cut) if self.lower_is_positive else cut

    def typed(self, held: Score) -> float:
        """A score as the Python number that prints shortest."""
        score = self.shown(held)
        return float(str(score)) if self.dtype.kind == "f" else int(score)

    def between(self, flagged: Score, passed: Score) -> float:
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
            nearest = math.floor(middle / unit)
            first, last = max(math.ceil(low / unit), nearest - 9), min(math.floor(high / unit), nearest + 10)
            for multiple in range(last, first - 1, -1):
                if abs(candidate := multiple * unit) < 1.79e308:
                    threshold = float(candidate) if self.dtype.kind == "f" else int(candidate)
                    if self._parts(threshold, flagged, passed):
                        digits = len(str(abs(multiple)).rstrip("0") or "0")
                        found.append((digits, abs(candidate - middle), threshold))
            if found and exponent <= 0:
                # Of those with the fewest decimal places, the fewest significant digits.
                return min(found, key=lambda ranked: ranked[:2])[2]
        return self.typed(flagged)

    def last(self, lowest: Score) -> float:
        """The threshold that flags every row: the last score, or a little beyond where a wider type would pass it."""
        if self.dtype not in _NARROW or self._widened(self.typed(lowest)) <= float(lowest):
            return self.typed(lowest)
        with np.errstate(over="ignore"):
            return self.between(lowest, np.nextafter(lowest - abs(lowest) / 64, self.dtype.type(-np.inf)))

    def _parts(self, threshold: float, flagged: Score, passed: Score) -> bool:
        """In the scores' own type, and also once they are widened, unless no float32 lies between them."""
        cut = self.cut(threshold)
        if not (len(cut) and passed < cut[0] <= flagged):
            return False
        if self.dtype not in _NARROW or np.nextafter(np.float32(passed), np.float32(flagged)) == flagged:
            return True
        return self._widened(threshold) <= float(flagged)

    def _widened(self, threshold: float) -> float:
        """As held among Python floats."""
        return -threshold if self.lower_is_positive else threshold
