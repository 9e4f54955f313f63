"""A short way in for the commonest call: two labels, complete scores and at most a weight for each row.

On a thousand rows the rules take longer than the metric, so their outcome is remembered for each pair of labels.
Anything unusual, and every error, is left to the full way.
"""

from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.inputs.batch import MOST_DISTINCT
from cutline.inputs.binary import Classes, resolve_labels
from cutline.inputs.coding import as_categorical, recode
from cutline.inputs.labels import is_missing, looks_missing
from cutline.inputs.profile import ColumnProfile, usual_weights
from cutline.inputs.request import TRUTH, Request
from cutline.inputs.rows import Rows
from cutline.inputs.vectors import as_vector, check_alignment

_MOST_ROWS = 200_000


def plain_rows(y_true: Any, y_score: Any, pos_label: Any, weight: Any) -> tuple[Rows, Classes] | None:
    try:
        if not 0 < len(y_true) == len(y_score):
            return None
        if type(y_true) is not np.ndarray or y_true.dtype.kind == "O":
            if len(y_true) > _MOST_ROWS:
                return None
            check_alignment([("", y_true), ("", y_score)])
        if weight is not None and not _plain_weights(weight, len(y_true)):
            return None
        scores = as_vector(y_score, "")
        if type(scores) is not np.ndarray or scores.dtype.kind not in "fiu":
            return None
        coded = as_categorical(as_vector(y_true, ""), "", MOST_DISTINCT["truth"])
        first, second = coded.values
        is_positive, classes = _settled(first, second, pos_label)
    except (InputError, TypeError, ValueError):
        return None
    # `argmax` stops at the first NaN.
    if not 0 < np.count_nonzero(coded.codes) < len(scores) or (top := scores[scores.argmax()]) != top:
        return None
    return Rows(recode(coded, is_positive), {"": scores}, {} if weight is None else {"weight": weight}), classes


def _plain_weights(weight: Any, rows: int) -> bool:
    """`MemoryScores` squares these itself, and keeps only sorted copies."""
    return type(weight) is np.ndarray and weight.dtype == float and weight.shape == (rows,) and usual_weights(weight)


@lru_cache(maxsize=64, typed=True)
def _settled(first: Any, second: Any, pos_label: Any) -> tuple[Array, Classes]:
    if any(is_missing(label) or looks_missing(label) for label in (first, second)):
        raise ValueError
    encoding = resolve_labels(
        ColumnProfile(2, {TRUTH: Counter([first, second])}), Request(truth=None, pos_label=pos_label)
    )
    return np.array([encoding.is_positive[TRUTH][label] for label in (first, second)]), encoding.classes
