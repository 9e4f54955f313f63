"""The one way in: from a request to validated rows."""

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.inputs.batch import load
from cutline.inputs.binary import resolve_labels
from cutline.inputs.metadata import Metadata
from cutline.inputs.profile import Locate, profile
from cutline.inputs.request import Request
from cutline.inputs.rows import Rows, binary_rows, complete_rows


def read_classes(request: Request, frame: pl.DataFrame, locate: Locate) -> tuple[Rows, Array, Metadata]:
    """The two classes in a frame that was read from files, and the positions of the rows that have one."""
    batch = load(request, frame)
    encoding = resolve_labels(profile(batch, request), request, True, locate)
    rows, dropped = binary_rows(batch, request, encoding)
    complete = complete_rows(batch, encoding.is_positive)
    kept = np.arange(len(frame)) if complete is None else np.flatnonzero(complete)
    return rows, kept, Metadata(encoding.classes, dropped, encoding.findings)
