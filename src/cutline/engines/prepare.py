"""From a request and its data to a validated sample."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.basics.errors import InputError
from cutline.counts.sample import MemorySample, Sample
from cutline.engines.scan import MemoryScan, Scan
from cutline.inputs.binary import Reading, settle
from cutline.inputs.request import Request
from cutline.inputs.rows import binary_rows
from cutline.inputs.sources import load_source, open_source


@dataclass(frozen=True)
class Prepared:
    sample: Sample
    reading: Reading
    dropped: int
    paths: tuple[Path, ...] = ()


def scan(request: Request, data: Any, sheet: str | None) -> Scan:
    return MemoryScan(request, load_source(request, open_source(request, data, sheet)))


def prepare(request: Request, data: Any, sheet: str | None) -> Prepared:
    """For a binary problem. A sample in memory may still share the caller's arrays."""
    scanned = scan(request, data, sheet)
    reading = settle(scanned.survey, request, scanned.from_file, scanned.locate)
    assert scanned.batch is not None
    rows, dropped = binary_rows(scanned.batch, request, reading)
    if not len(rows):
        raise InputError("No rows are left to evaluate: each has a missing value, or a weight or frequency of 0.")
    return Prepared(MemorySample(rows), reading, dropped, scanned.paths)
