"""A threshold as a rule for acting, with where it came from."""

from dataclasses import dataclass
from typing import Literal

# By the user; by custom, 0.5; for a goal; or, for a report that was told nothing, by least cost, by Youden's J,
# or at the lowest score. "groups" and "labels" stand for a rule for each, and have NaN for their thresholds.
Origin = Literal["given", "assumed", "goal", "cheapest", "balanced", "lowest", "groups", "labels"]


@dataclass(frozen=True)
class DecisionRule:
    threshold: float
    lower_is_positive: bool
    origin: Origin
    # It stands for flagging nothing, or everything, whatever the scores. Its rates are then certain.
    trivial: bool = False
    # Rows that this flags and `threshold` does not are reviewed.
    review_from: float | None = None
    # Why the policy that it comes from may not fit these scores.
    doubt: str = ""

    @property
    def cuts(self) -> tuple[float, float]:
        """From where rows are no longer passed, and from where they are flagged."""
        return self.threshold if self.review_from is None else self.review_from, self.threshold

    def __str__(self) -> str:
        each = {"groups": "group", "labels": "label"}.get(self.origin)
        review_from, threshold = (f"its {each}'s review_from", f"its {each}'s threshold") if each else self.cuts
        flagged = f"score {'<=' if self.lower_is_positive else '>='} {threshold}"
        return flagged if self.review_from is None else f"{flagged}, with review from {review_from}"
