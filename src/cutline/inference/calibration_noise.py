"""How sums over ranges of scores vary under the design, and the noise that this gives the ECE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from cutline.basics.arrays import Array, sums_by
from cutline.counts.model_scores import ModelScores
from cutline.counts.table import cluster_codes, strata_of_clusters
from cutline.inference.design import INDEPENDENT, Design, DesignEffect
from cutline.inference.distributions import HIGH, z_score
from cutline.inference.scenario import Scenario
from cutline.inference.weights import unseen_weights

# Unions of independent clusters are independent too, and this many measure a variance well enough.
_MOST_CLUSTERS = 256


@dataclass(frozen=True)
class BlockDesign:
    """The rows, pooled by class, block of scores and cluster or stratum, so that many effects cost one pass."""

    # The cases, weights and squares, by class, block and unit. None for independent rows.
    sums: Array | None = None
    clustered: bool = False
    # Each unit's.
    strata: Array | None = None
    # How many clusters a unit stands for.
    folded: float = 1.0

    @classmethod
    def of(cls, scored: ModelScores, edges: Array) -> Self:
        """Each of the ascending `edges` starts a block, after a first one."""
        rows = scored.rows
        if rows is None or (units := rows.stratum if rows.cluster is None else rows.cluster) is None:
            return cls()
        unit, count = cluster_codes(units)
        strata, folded = np.arange(count), 1.0
        if rows.cluster is not None:
            kept = min(count, _MOST_CLUSTERS)
            unit, count, folded = unit % kept, kept, count / kept
            strata = strata_of_clusters(unit, count, rows.stratum)
        shape = (2, len(edges) + 1, count)
        code = (~rows.positive * shape[1] + edges.searchsorted(rows.scores[scored.model], "right")) * count + unit
        cases = sums_by(code, math.prod(shape), rows.sums.get("cases"))
        weights = [
            sums_by(code, len(cases), rows.sums[name]) if name in rows.sums else cases for name in ("weight", "square")
        ]
        return cls(np.reshape([cases, *weights], (3, *shape)), rows.cluster is not None, strata, folded)

    def effect(self, influence: Array, among: Array | slice = slice(None)) -> DesignEffect:
        """On an estimate with this influence for each class and block, which rests on the blocks `among`."""
        if self.sums is None or self.strata is None:
            return INDEPENDENT
        sums = self.sums[:, :, among]
        side, block, unit = np.nonzero(sums[0])
        cases, weight, square = sums[:, side, block, unit]
        design = Design(cases, weight, square, unit if self.clustered else None, self.strata[unit])
        witnesses = np.count_nonzero(sums[0].sum(axis=1), axis=1).min(keepdims=True)
        effect = design.effect(influence[:, among][side, block], witnesses=witnesses)
        worst = 1 + (effect.worst - 1) / self.folded
        # Where one class is lacking, its spread has not been measured but assumed.
        measured = effect.measured if witnesses else np.minimum(effect.measured, worst)
        return effect._replace(measured=measured, worst=worst)


def stacked(effects: Sequence[DesignEffect]) -> DesignEffect:
    """Those of several estimates, along a last axis."""
    if all(effect is INDEPENDENT for effect in effects):
        return DesignEffect(np.ones((2, len(effects))))

    def column(name: str) -> Array:
        return np.tile([np.ravel(getattr(effect, name))[0] for effect in effects], (2, 1))

    cautious = any(effect.cautious for effect in effects)
    return DesignEffect(column("measured"), cautious, column("freedom"), column("worst"), column("witnesses"))


def weight_ratios(scored: ModelScores, multipliers: tuple[float, float]) -> Array:
    """For each class, how many times as much of the population a row would stand for if it were of the other."""
    shares = unseen_weights(scored.ranking.nothing_flagged)[2:] * multipliers
    return shares[::-1] / shares if shares.all() else np.ones(2)


def modelled_square(miss: Array, ratio: Array | float) -> Array:
    """A row's squared residual on average, if its chance to be of the other class is `miss`."""
    return miss * (1 - miss) * (miss + (1 - miss) * ratio)


@dataclass(frozen=True)
class TenthNoise:
    """Of the gaps between outcomes and probabilities, in the tenths of probability that hold rows."""

    # For independent rows.
    variances: Array
    each: DesignEffect
    # On their sum, with like signs or with the signs seen, whichever varies more.
    together: DesignEffect

    @classmethod
    def of(cls, scored: ModelScores, scenario: Scenario) -> Self:
        bins, multipliers = scored.ranking.bins, scenario.multipliers(*scored.ranking.total("weight"))
        scale, outcome = np.array(multipliers)[:, None], np.array([[1], [0]])
        miss = np.abs(outcome - bins.means)
        # As seen, which allows for a wrong model; and if calibrated, which allows for few errors.
        squares = (miss**2 + modelled_square(miss, weight_ratios(scored, multipliers)[:, None])) / 2
        variances = np.add.reduceat((squares * bins.square * scale**2).sum(axis=0), bins.tenth_starts)

        tenths = bins.merged(bins.tenth_starts)
        design, influence = BlockDesign.of(scored, tenths.first[1:]), (outcome - tenths.means) * scale
        each = [design.effect(influence, slice(place, place + 1)) for place in range(len(tenths))]
        sums = [design.effect(influence * signs) for signs in (1, np.sign(tenths.gaps(multipliers).round(15)))]
        return cls(variances, stacked(each), reduce(DesignEffect.covering, sums))

    def reach(self, step: float, alpha: float, side: int, growth: float) -> float:
        """From the ECE to its limit. `step` is how far one unseen case could move it."""
        variances = self.variances * self.each.at(alpha, growth)[0][0]
        factor, heavier = (float(own[0]) for own in self.together.at(alpha, growth))
        variance = max(variances.sum(), self.variances.sum() * factor)
        reach = z_score(alpha) * math.sqrt(variance + (step * heavier) ** 2)
        # Noise in a tenth can only add to the sum on average, so the lower limit takes all of it away.
        noise = math.sqrt(2 / math.pi) * float(np.sqrt(variances).sum()) + math.sqrt(1 - 2 / math.pi) * reach
        return reach if side == HIGH else max(reach, noise)
