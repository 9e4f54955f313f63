"""The kinds of interval that a metric of scores can name. Each holds all that its method needs of the metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from cutline.basics.arrays import Array, Value
from cutline.counts.sorted_scores import SortedScores
from cutline.metrics.influence import Pair

if TYPE_CHECKING:
    from cutline.metrics.record import Metric


@dataclass(frozen=True, kw_only=True)
class Beta:
    """For a bounded metric with an influence: a beta with its mean and variance, after one more worst case."""

    name: str = "beta"
    # How much of the way to its bound the metric can go, for each share of the positives and of the negatives.
    leverage: Pair = (1.0, 1.0)
    # The upper bound, where it depends on the rows.
    highest: Callable[[SortedScores], float] | None = None
    # The value with this weight of false alarms on top of the ranking, where that flatters it more than a share.
    with_alarms: Callable[[SortedScores, Pair, float], float] | None = None
    # Whether the influences are DeLong's placements, so that the paired test is his.
    delong: bool = False


@dataclass(frozen=True)
class Gamma:
    """For the mean of a loss, which is given the probabilities and whether their rows are positive."""

    loss: Callable[[Array, bool], Value]
    name: str = "gamma"


@dataclass(frozen=True)
class WidestGap:
    """For the largest size that the threshold metric of this name reaches."""

    of: str
    name: str = "bootstrap-corrected"


@dataclass(frozen=True)
class BinBounds:
    """For the summed sizes of the gaps between stated and observed shares, in tenths of probability."""

    name: str = "bin-bounds"


@dataclass(frozen=True)
class Line:
    """For a coefficient of the logistic regression of the truth on the scores' log-odds."""

    with_slope: bool
    # Otherwise fine bins stand in for the rows.
    exact: bool = True
    name: str = "logistic"


@dataclass(frozen=True)
class AtLevel:
    """For a metric of counts, at the threshold that flags `most`, or else fewest, while the other holds its level."""

    of: "Metric"
    other: "Metric"
    level: float
    # +1 for at least, -1 for at most.
    sign: int = -1
    most: bool = True
    name: str = "profile"


class AtTop(AtLevel):
    """Its level is a number of rows, among which those tied at the cut count in proportion."""


Interval: TypeAlias = Beta | Gamma | WidestGap | BinBounds | Line | AtLevel
