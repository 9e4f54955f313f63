"""What is known about a metric, and the register of them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cutline.basics.arrays import Value
from cutline.counts.sorted_scores import SortedScores
from cutline.metrics.influence import InfluenceOf
from cutline.metrics.intervals import Interval

Kind = Literal["threshold", "ranking", "probability"]
Among = Literal["positives", "negatives", "flagged", "passed", "total"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    name: str
    # Of `Counts` at a threshold. Otherwise of a `SortedScores` and the multiplier of each class's weights.
    formula: Callable[..., Value]
    kind: Kind = "threshold"
    aliases: tuple[str, ...] = ()
    # +1 if higher is better, -1 if lower is, 0 if neither.
    better: int = 1
    range: tuple[float, float] = (0.0, 1.0)
    # The value without any signal, as a number or from the prevalence.
    by_chance: float | Callable[[float], float] | None = None
    # For a proportion, the cases that it is a share of.
    among: Among | None = None
    # Whether it can only move one way as the threshold falls.
    monotone: bool = False
    # +1 if it rises as a useful model flags more, -1 if it falls, 0 if it weighs both kinds of error.
    trend: int = 0
    moves_with_prevalence: bool = True
    # Whether it needs costs.
    priced: bool = False
    # Whether it needs each row's value.
    valued: bool = False
    # The best value, where that lies inside the range.
    ideal: float | None = None
    # Whether results give it only when it is asked for by name.
    on_request: bool = False
    # If it needs a share to be named, as in `example`: the names of which one must be given. `formula` then takes
    # that name and the share, and returns the fields of the metric so named.
    parameters: tuple[str, ...] = ()
    example: str | None = None

    # For `cutline explain`.
    answers: str
    blind_to: str
    fits: str
    ask: str

    # The rest is for metrics of scores.
    interval: Interval | None = None
    influence: InfluenceOf | None = None
    # One more figure of all the rows, if its influence needs that.
    anchor: Callable[[SortedScores], float] | None = None
    # Without an influence of its own: the metric whose design effect it takes.
    varies_like: "Metric | None" = None
    # Why these scores leave it undefined, beyond what its kind needs; or "".
    undefined: Callable[[SortedScores], str] | None = None
    # A normal deviate against there being no signal, from the scores, the value and the design effect.
    deviate: Callable[[SortedScores, float, float], float] | None = None

    def chance(self, prevalence: float) -> float | None:
        """What scores or decisions that know only the prevalence come to. None where that is no one value."""
        return self.by_chance(prevalence) if callable(self.by_chance) else self.by_chance

    @property
    def measured(self) -> "Metric":
        """What has to be measured in the rows: itself, unless it is made from another metric's values."""
        return self

    @property
    def span(self) -> float:
        """The most that two of its values can differ by."""
        return self.range[1] - self.range[0]

    def clipped(self, value: Value) -> Value:
        """Within its range, which rounding or a limit may have left."""
        return np.minimum(np.maximum(value, self.range[0]), self.range[1])

    def __reduce__(self) -> tuple[object, ...]:
        from cutline.metrics.names import restored

        return restored, (self.name,)

    def __repr__(self) -> str:
        return self.name


METRICS: dict[str, Metric] = {}


def metric(**facts: Any) -> Callable[[Callable[..., Value]], Metric]:
    """Register the decorated formula under its own name."""

    def register(formula: Callable[..., Value]) -> Metric:
        METRICS[formula.__name__] = Metric(name=formula.__name__, formula=formula, **facts)
        return METRICS[formula.__name__]

    return register


def of_kind(*kinds: Kind) -> list[Metric]:
    """Those that results give unasked, so none that needs a parameter."""
    return [known for known in METRICS.values() if known.kind in kinds and not (known.parameters or known.on_request)]
