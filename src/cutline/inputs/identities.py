"""A column of many distinct values that are only told apart, such as patient ids."""

import numpy as np
import polars as pl

from cutline.basics.threads import check_not_forked
from cutline.inputs.labels import is_missing, plain_name
from cutline.inputs.numbers import Numbers, as_numbers
from cutline.inputs.vectors import Categorical, Vector

# Anything but words of visible ASCII with one space between them.
_MAY_NEED_CLEANING = r"[^ -~]|^ | $|  |^$"


def as_identities(vector: Vector) -> Numbers:
    """Codes from 0, in the values' own order."""
    check_not_forked()
    if isinstance(vector, Categorical):
        return as_identities(np.fromiter(vector.values, object)).take(vector.codes)
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "O":
        vector = pl.Series([None if is_missing(item) else str(item) for item in vector], dtype=pl.String)
    series = pl.Series(vector)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
        series = series.cast(pl.String)
        odd = series.filter(series.str.contains(_MAY_NEED_CLEANING)).unique()
        if changed := {name: plain or None for name in odd if (plain := plain_name(name)) != name or not name}:
            series = series.replace(changed)
    return as_numbers(series.rank("dense") - 1, "")
