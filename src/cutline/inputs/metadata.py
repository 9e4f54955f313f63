"""What is known of the rows besides their counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cutline.basics.finding import Finding
from cutline.inputs.binary import Classes
from cutline.inputs.tensors import TwoColumns


@dataclass(frozen=True)
class Labelling:
    """Of rows that are only partly labelled."""

    rows: int
    labelled: int


class Agreement(NamedTuple):
    """Of a judge with the labels: the share of its labels that match, or the AUC of its scores, with the interval."""

    metric: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Metadata:
    classes: Classes = field(default_factory=Classes)
    dropped: int = 0
    findings: tuple[Finding, ...] = ()
    # The files that were read, which no output may replace.
    paths: tuple[Path, ...] = ()
    # Whether the user named the strata that the rows were drawn from.
    stratified: bool = False
    # Whether sampling weights came with them.
    strata_weighted: bool = False
    labelling: Labelling | None = None
    judge: Agreement | None = None
    # Whether answers that name no class are abstentions, which the metrics leave out.
    abstaining: bool = False
    # By model.
    pairs: Mapping[str, TwoColumns] = field(default_factory=dict)

    @property
    def assumes_equal_rates(self) -> bool:
        """Whether nothing says at what rate each stratum was drawn."""
        return self.stratified and not self.strata_weighted and self.labelling is None
