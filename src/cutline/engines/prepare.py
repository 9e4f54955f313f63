"""From a request and its data to a validated sample."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.basics.errors import InputError
from cutline.counts.sample import MemorySample, Sample
from cutline.engines.choice import scan_beyond_frames
from cutline.engines.scan import MemoryScan, Scan
from cutline.inputs.batch import Batch
from cutline.inputs.binary import LabelEncoding, resolve_labels
from cutline.inputs.request import Request
from cutline.inputs.rows import Rows, binary_rows
from cutline.inputs.sources import is_lazy, is_spark, load_source, names_files, open_source


@dataclass(frozen=True)
class Prepared:
    sample: Sample
    encoding: LabelEncoding
    dropped: int
    paths: tuple[Path, ...] = ()


def scan(request: Request, data: Any, sheet: str | None) -> Scan:
    if data is not None and (names_files(data) or is_lazy(data) or is_spark(data)):
        return scan_beyond_frames(request, data, sheet)
    return MemoryScan(request, load_source(request, open_source(request, data, sheet)))


def sample_of(scanned: Scan, request: Request, rows_of: Callable[[Batch], tuple[Rows, int]]) -> tuple[Sample, int, int]:
    """The sample, how many rows it has, and how many `rows_of` dropped."""
    if scanned.batch is not None:
        rows, dropped = rows_of(scanned.batch)
        return MemorySample(rows), len(rows), dropped
    from cutline.engines.stored import StoredSample
    from cutline.engines.stream import StoredScan

    assert isinstance(scanned, StoredScan)
    sample = StoredSample(scanned, request, rows_of)
    return sample, sample.stats.groups.total(), sample.stats.dropped


def prepare(scanned: Scan, request: Request) -> Prepared:
    """For a binary problem. A sample in memory may still share the caller's arrays."""
    try:
        encoding = resolve_labels(scanned.profile, request, scanned.from_file, scanned.locate)
        sample, rows, dropped = sample_of(scanned, request, lambda batch: binary_rows(batch, request, encoding))
        if not rows:
            raise InputError("No rows are left to evaluate: each has a missing value, or a weight or frequency of 0.")
    except BaseException:
        scanned.close()
        raise
    return Prepared(sample, encoding, dropped, scanned.paths)
