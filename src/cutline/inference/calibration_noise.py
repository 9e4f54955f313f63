"""How sums over ranges of scores vary under the design, and the noise that this gives the ECE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.block_sums import BlockSums
from cutline.counts.model_scores import ModelScores
from cutline.inference.design import INDEPENDENT, Design, DesignEffect
from cutline.inference.distributions import HIGH, z_score
from cutline.inference.scenario import Scenario
from cutline.inference.weights import unseen_weights


def block_effect(pooled: BlockSums | None, influence: Array, among: Array | slice = slice(None)) -> DesignEffect:
    """On an estimate with this influence for each class and block, which rests on the blocks `among`."""
    if pooled is None:
        return INDEPENDENT
    sums = pooled.sums[:, :, among]
    side, block, unit = np.nonzero(sums[0])
    cases, weight, square = sums[:, side, block, unit]
    design = Design(cases, weight, square, unit if pooled.clustered else None, pooled.strata[unit])
    effect = design.effect(influence[:, among][side, block], errors=[design.rarer([side == 0, side == 1])])
    worst = 1 + (effect.worst - 1) / pooled.folded
    # Where one class is lacking, its spread has not been measured but assumed.
    measured = effect.measured if effect.errors else np.minimum(effect.measured, worst)
    return effect._replace(measured=measured, worst=worst)


def stacked(effects: Sequence[DesignEffect]) -> DesignEffect:
    """Those of several estimates, along a last axis."""
    if all(effect is INDEPENDENT for effect in effects):
        return DesignEffect(np.ones((2, len(effects))))

    def column(name: str) -> Array:
        return np.tile([np.ravel(getattr(effect, name))[0] for effect in effects], (2, 1))

    cautious = any(effect.cautious for effect in effects)
    return DesignEffect(column("measured"), cautious, *map(column, DesignEffect._fields[2:]))


def weight_ratios(scored: ModelScores, scenario: Scenario) -> Array:
    """For each class, how many times as much of the population a row would stand for if it were of the other."""
    table, scenario = scenario.as_weights(scored.ranking.nothing_flagged)
    shares = unseen_weights(table)[2:] * scenario.multipliers(*table.by_class("weight"))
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
        seen, modelled = (
            np.add.reduceat((squares * bins.square * scale**2).sum(axis=0), bins.tenth_starts)
            for squares in (miss**2, modelled_square(miss, weight_ratios(scored, scenario)[:, None]))
        )
        # Heavy errors are often all lacking, or else far heavier than the model knows.
        alike = scored.ranking.nothing_flagged.reweighted(scale[:, 0]).equally_weighted
        variances = (seen + modelled) / 2 if alike else np.maximum(seen, modelled)

        blocks, tenth = bins.blocks, np.unique(bins.blocks.tenth, return_inverse=True)[1]
        influence, units = outcome - blocks.means, scored.by_unit
        if units is not None:
            # In the population's weights, which decide how large a cluster is.
            units = units._replace(sums=units.sums * (scale ** np.arange(3)).T[..., None, None])
        each = [block_effect(units, influence, tenth == place) for place in range(len(variances))]
        signs_seen = np.sign(np.bincount(tenth, blocks.gaps(multipliers)).round(15))[tenth]
        sums = [block_effect(units, influence * signs) for signs in (1, signs_seen)]
        return cls(variances, stacked(each), reduce(DesignEffect.covering, sums))

    def reach(self, step: float, alpha: float, side: int, growth: float) -> float:
        """From the ECE to its limit. `step` is how far one unseen case could move it."""
        # A tenth holds too few errors to measure a gain from strata.
        variances = self.variances * np.maximum(self.each.at(alpha, growth)[0][0], 1 / growth)
        factor, heavier = (float(own[0]) for own in self.together.at(alpha, growth))
        variance = max(variances.sum(), self.variances.sum() * factor)
        reach = z_score(alpha) * math.sqrt(variance + (step * heavier) ** 2)
        # Noise in a tenth can only add to the sum on average, so the lower limit takes all of it away.
        noise = math.sqrt(2 / math.pi) * float(np.sqrt(variances).sum()) + math.sqrt(1 - 2 / math.pi) * reach
        return reach if side == HIGH else max(reach, noise)
