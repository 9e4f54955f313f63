"""What is known of the rows besides their counts."""

from dataclasses import dataclass, field
from pathlib import Path

from cutline.basics.finding import Finding
from cutline.inputs.binary import Classes


@dataclass(frozen=True)
class Metadata:
    classes: Classes = field(default_factory=Classes)
    dropped: int = 0
    findings: tuple[Finding, ...] = ()
    # The files that were read, which no output may replace.
    paths: tuple[Path, ...] = ()
