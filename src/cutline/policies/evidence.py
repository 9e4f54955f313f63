"""What a chosen policy keeps of how it was chosen. It holds no rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from cutline.basics.finding import Finding
from cutline.inputs.costs import Costs
from cutline.inputs.labels import Label


@dataclass(frozen=True)
class ScoreDistribution:
    """Bins of about equal shares.

    The edges are thresholds, from the one that flags most to the one that flags fewest. The first bin has the scores
    that no edge flags, and bin i those that i edges flag.
    """

    edges: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Evidence:
    """Of the rows that one rule was chosen on. Shares are weighted, and at the stated prevalence if there is one."""

    rows: float
    # How many independent, equally weighted rows the shares are worth.
    effective_rows: float
    flag_rate: float
    review_rate: float
    scores: ScoreDistribution
    # None with many classes.
    positives: float | None = None
    # As in a result's JSON.
    conditions: tuple[Mapping[str, object], ...] = ()


@dataclass(frozen=True)
class Provenance:
    """The goal, how it fared, and the scenario that it was stated for."""

    goal: str
    status: Literal["met", "unproven"]
    guarantee: bool
    confidence_level: float
    positive_label: Label = None
    negative_label: Label = None
    # None for the sample's own.
    prevalence: float | None = None
    costs: Costs | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def requirement(self) -> str | None:
        """The goal's conditions, if it has any."""
        if self.goal.startswith(("maximize ", "minimize ")):
            return self.goal.partition(" where ")[2] or None
        return self.goal
