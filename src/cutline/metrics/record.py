"""What is known about a metric, and the register of them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["threshold", "ranking", "probability"]
Among = Literal["positives", "negatives", "flagged", "passed", "total"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    name: str
    # Of `Counts` at a threshold. Otherwise of a `SortedScores` and the multiplier of each class's weights.
    formula: Callable[..., Any]
    kind: Kind = "threshold"
    aliases: tuple[str, ...] = ()
    # +1 if higher is better, -1 if lower is, 0 if neither.
    better: int = 1
    range: tuple[float, float] = (0.0, 1.0)
    # For a proportion, the cases that it is a share of.
    among: Among | None = None
    # Whether it can only move one way as the threshold falls.
    monotone: bool = False
    moves_with_prevalence: bool = True
    # For `cutline explain`.
    answers: str
    blind_to: str
    fits: str
    ask: str
    # For variances of the other kinds: how a unit of weight at each entry of a `ScorePartition` moves the value.
    influence: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        from cutline.metrics.names import lookup

        return lookup, (self.name,)

    def __repr__(self) -> str:
        return self.name


METRICS: dict[str, Metric] = {}


def metric(**facts: Any) -> Callable[[Callable[..., Any]], Metric]:
    """Register the decorated formula under its own name."""

    def register(formula: Callable[..., Any]) -> Metric:
        METRICS[formula.__name__] = Metric(name=formula.__name__, formula=formula, **facts)
        return METRICS[formula.__name__]

    return register


def of_kind(*kinds: Kind) -> list[Metric]:
    return [known for known in METRICS.values() if known.kind in kinds]
