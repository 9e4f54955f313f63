"""How far scores have moved from a reference, allowing for the noise in both."""

from typing import NamedTuple, Self

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.inference.distributions import z_score


class Shift(NamedTuple):
    """The population stability index, which times `size` is about a noncentral chi-square. Sums are shifts too."""

    statistic: Array
    freedom: Array
    size: Array

    @classmethod
    def of(cls, shares: Array, size: Array, reference: Array, reference_size: Array) -> Self:
        """The bins are on the last axis, and those that the reference does not have are NaN in it."""
        bins = np.isfinite(reference).sum(axis=-1)
        # Half a case in every bin keeps an empty one finite.
        now, before = (
            (own * cases[..., None] + 0.5) / (cases + bins / 2)[..., None]
            for own, cases in ((shares, size), (reference, reference_size))
        )
        joint = ratio(size * reference_size, size + reference_size, 0)
        index = np.nansum((now - before) * np.log(now / before), axis=-1)
        return cls(index * joint, (bins - 1) * (joint > 0), joint)

    @property
    def value(self) -> Array:
        """Less what chance alone would give."""
        return ratio(np.maximum(self.statistic - self.freedom, 0), self.size)

    def bound(self, alpha: float, side: int) -> Array:
        """By Sankaran's square root, which is nearly normal with a variance of at most 1."""
        centre = np.maximum(self.freedom - 1, 0) / 2
        root = np.sqrt(np.maximum(self.statistic - centre, centre)) + side * z_score(alpha)
        return ratio(np.maximum(np.maximum(root, 0) ** 2 - centre, 0), self.size)
