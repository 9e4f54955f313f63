"""How much each row moves a metric of the scores: the ground for its variance, alone, paired or clustered."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from cutline.basics.arrays import Array
from cutline.counts.partition import ScorePartition

Pair = tuple[float, float]


class Totals(NamedTuple):
    """What a part must know of all the rows. Pairs are (positives, negatives)."""

    value: float
    mass: Pair
    # Turns a class's weights into shares of the population.
    multipliers: Pair
    # The weight that the jackknife takes away: one case's, or 0 where weights differ.
    case_weight: Pair
    # What the metric's `anchor` gives.
    anchor: float = 0.0


class Influence(NamedTuple):
    """For each entry of a part, the change in the metric for each unit of weight."""

    positives: Array
    negatives: Array
    # To be added to the entries of every higher part.
    carried: Pair = (0.0, 0.0)


InfluenceOf: TypeAlias = Callable[[ScorePartition, Totals], Influence]
