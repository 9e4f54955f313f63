"""Validated rows: the class of each, its scores, and what it adds to every sum."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from cutline.basics.arrays import Array

# Quantities that add up over rows. With f the frequency, w the weight and c a row's cost:
#   cases   f        weight  f*w      square  f*w*w
#   flagged_loss, passed_loss   f*w*c where c > 0, if the row is flagged or is not; *_gain likewise for -c
#   *_loss2, *_gain2            f*(w*c)**2
#   value, value2, value3       f*w*v, f*(w*v)**2 and f*(w*v)**3, with v the row's value
# What is left out is implied: cases by 1, weight and square by cases, costs by 0.
Sums: TypeAlias = dict[str, Any]


@dataclass
class Rows:
    """Higher scores always mean positive here, and predicted labels are boolean scores.

    The arrays may be the caller's own, so whoever keeps them takes a copy.
    """

    positive: Array
    scores: dict[str, Array]
    sums: Sums
    cluster: Array | None = None
    group: Array | None = None
    stratum: Array | None = None

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, which: Array | slice) -> "Rows":
        """By mask or index a copy, by slice a view."""
        return Rows(
            self.positive[which],
            {name: scores[which] for name, scores in self.scores.items()},
            {name: terms[which] for name, terms in self.sums.items()},
            None if self.cluster is None else self.cluster[which],
            None if self.group is None else self.group[which],
            None if self.stratum is None else self.stratum[which],
        )

    def cost_if(self, flagged: Array) -> Array:
        """What one case of each row costs under these decisions, where costs vary by row."""
        flag, let_pass = (
            self.sums.get(f"{action}_loss", 0.0) - self.sums.get(f"{action}_gain", 0.0)
            for action in ("flagged", "passed")
        )
        return np.where(flagged, flag, let_pass) / self.sums.get("weight", self.sums.get("cases", 1.0))

    def copy(self) -> "Rows":
        """With its own classes, scores and weights. The rest is never the caller's."""
        scores = {name: scores.copy() for name, scores in self.scores.items()}
        sums = {name: terms.copy() if name == "weight" else terms for name, terms in self.sums.items()}
        return Rows(self.positive.copy(), scores, sums, self.cluster, self.group, self.stratum)


def where(mask: Array, values: Array) -> Array:
    """`values[mask]`, perhaps read-only. Polars filters several times faster than NumPy."""
    return _filtered(values, pl.Series(mask)) if _suits_polars(values) else values.compress(mask)


def split(mask: Array, values: Array) -> list[Array]:
    """`where` the mask holds, and where it does not."""
    if not _suits_polars(values):
        return [values.compress(mask), values.compress(~mask)]
    bits = pl.Series(mask)
    return [_filtered(values, bits), _filtered(values, bits.not_())]


def _filtered(values: Array, bits: pl.Series) -> Array:
    """Where the rows lie together, Polars may give a view, which the caller's later changes would reach."""
    kept = pl.Series(values).filter(bits).to_numpy()
    return kept.copy() if np.may_share_memory(kept, values) else kept


def _suits_polars(values: Array) -> bool:
    return len(values) >= 20_000 and values.dtype.char not in "?eg"
