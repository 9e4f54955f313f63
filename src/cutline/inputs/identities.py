"""A column of many distinct values that are only told apart, such as patient ids."""

import numpy as np
import polars as pl

from cutline.basics.threads import polars_would_hang
from cutline.inputs.coding import from_items
from cutline.inputs.labels import POINTED_WHOLE, Label, in_plain_order, is_missing, plain_id, plain_name, tidy
from cutline.inputs.numbers import Numbers, as_numbers
from cutline.inputs.vectors import Categorical, Vector

# Anything but words of visible ASCII with one space between them.
_MAY_NEED_CLEANING = r"[^ -~]|^ | $|  |^$"


def as_identities(vector: Vector) -> Numbers:
    """Codes from 0, in the values' own order."""
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "i" and len(vector):
        low = int(vector.min())
        if int(vector.max()) - low < 4 * len(vector):
            offsets = vector.astype(np.int64, copy=False) - low
            return Numbers((np.cumsum(np.bincount(offsets) > 0) - 1).take(offsets))
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "O":
        vector = from_items(vector.tolist())
    elif polars_would_hang() and not isinstance(vector, Categorical):
        vector = from_items(pl.Series(vector).to_list())
    if isinstance(vector, Categorical):
        return _ranked(vector.values).take(vector.codes)
    series = pl.Series(vector)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
        series = series.cast(pl.String)
        odd = series.filter(series.str.contains(_MAY_NEED_CLEANING)).unique()
        if changed := {name: plain or None for name in odd if (plain := plain_name(name)) != name or not name}:
            series = series.replace(changed)
        if series.str.contains(".0", literal=True).any():
            series = series.str.replace(POINTED_WHOLE, "${1}")
    return as_numbers(series.rank("dense") - 1, "")


def _ranked(values: list[Label]) -> Numbers:
    """Values of mixed types are told apart by their text."""
    keys = [plain_id(value) if isinstance(value, str) else value for value in values]
    keys = [None if is_missing(key) else key for key in keys]
    if len({type(key) for key in keys if key is not None}) > 1:
        keys = [None if key is None else str(tidy(key)) for key in keys]
    rank = {key: place for place, key in enumerate(in_plain_order(set(keys) - {None}))}
    return Numbers(np.array([rank.get(key, 0) for key in keys], np.intp), np.array([key is None for key in keys], bool))
