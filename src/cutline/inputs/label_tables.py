"""The truth or a model for many labels, as users hold it: a column for each label, or one column of lists."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.threads import in_parallel
from cutline.basics.wording import quoted
from cutline.inputs.frames import columns_of, is_frame
from cutline.inputs.label_names import places_among
from cutline.inputs.labels import Label, as_labels, is_missing
from cutline.inputs.probabilities import by_pattern
from cutline.inputs.tensors import is_batches, is_tensor, unbatched
from cutline.inputs.vectors import Categorical

_CELLS_IN_CACHE = 2**16
_LISTS = (list, tuple, Set, np.ndarray)
_QUOTED = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^\s,;|"'][^,;|]*))""")


@dataclass(frozen=True)
class LabelTable:
    columns: Sequence[object] = ()
    # What each column is called, if anything.
    names: Sequence[Label] = ()
    # Whether the names must be the labels. Otherwise their order may stand in.
    by_name: bool = False
    # Such as 'p_*', until it is matched with the data's columns.
    pattern: str | None = None
    # Whether its one column lists each row's labels.
    listed: bool = False

    @classmethod
    def of(cls, given: Any, title: str, with_data: bool) -> "LabelTable":
        if isinstance(given, LabelTable):
            return given
        if isinstance(given, str):
            if not with_data:
                raise InputError(f"{title} is the text {quoted(given)}. To name columns, also pass data=.")
            return cls(pattern=given) if "*" in given else cls([given], listed=True)
        if isinstance(given, Mapping) or is_frame(given):
            named = columns_of(given)
            table = cls(list(named.values()), as_labels(named), isinstance(given, Mapping))
        elif with_data and isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
            table = cls(given, given)
        elif (matrix := _as_matrix(given, title)) is None:
            return cls([given], listed=True)
        else:
            table = cls(list(matrix))
        if not 1 <= len(table.columns) <= limits.CLASSES:
            raise InputError(f"There may be 1 to {limits.CLASSES:,} labels, but {title} has {len(table.columns):,}.")
        return table

    def matched(self, names: Iterable[Label], title: str) -> "LabelTable":
        if self.pattern is None:
            return self
        table = self.of(by_pattern(self.pattern, names, "label"), title, True)
        # A place in a list is no name.
        return LabelTable(table.columns) if self.pattern.endswith("[*]") else table

    def narrowed(self, labels: Sequence[Label], title: str) -> "LabelTable":
        """Only the columns of these labels, in their order, if its names tell which they are."""
        places = places_among(labels, self.names, title) if self.names else None
        if places is None:
            return self
        return replace(self, columns=[self.columns[place] for place in places], names=labels)


def holds_many_labels(truth: Any) -> bool:
    """Whether the truth is given as lists of labels, or as a matrix in which some row has none or several."""
    truth = (
        unbatched(truth)
        if is_batches(truth) and (truth[0].ndim == 2 or not isinstance(truth[0], np.ndarray))
        else truth
    )
    first = truth[0] if isinstance(truth, list | tuple) and truth else None
    shape: Sequence[int] = getattr(truth, "shape", ())
    if not (isinstance(first, _LISTS) or (len(shape) == 2 and shape[1] > 1)):
        return False
    table = LabelTable.of(truth, "y_true", False)
    if table.listed:
        return any(len(row) != 1 for row in truth)
    return len(table.columns) > 1 and bool(np.any(sum(np.asarray(column) == 1 for column in table.columns) != 1))


def _as_matrix(given: Any, title: str) -> Array | None:
    """With a row for each label; or None if it lists each case's labels."""
    if is_tensor(given) or (is_batches(given) and given[0].ndim == 2):
        given = unbatched(given)
    if hasattr(given, "tocsc"):
        if given.shape[0] * given.shape[-1] > limits.DENSE_CELLS:
            raise InputError(f"{title} has the shape {given.shape}, and the limit is {limits.DENSE_CELLS:,} cells.")
        given = given.tocsc()
        return _transposed((given.astype(bool) if _are_bits(given.data) else given).toarray())
    if not isinstance(given, Collection) and not hasattr(given, "__array__"):
        raise InputError(f"{title} must be a matrix, a frame or a list of each row's labels, but is {quoted(given)}.")
    if len(getattr(given, "shape", ())) == 2:
        return given.T if np.ma.isMaskedArray(given) else _transposed(np.asarray(given))
    rows = _items(given)
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows) or len(set(map(len, rows))) != 1:
        return None
    matrix = np.array(rows)
    if matrix.ndim != 2 or matrix.dtype.kind in "US" or not matrix.size:
        return None
    # Rows of 0 and 1 are indicators, and rows of other whole numbers that never repeat are lists.
    numbered = matrix.dtype.kind in "iu" and matrix.min() >= 0 and (matrix.max() > 1 or matrix.shape[1] == 1)
    return None if numbered and np.diff(np.sort(matrix)).all() else _transposed(matrix)


def _are_bits(values: Array) -> bool:
    return values.dtype.kind == "b" or bool((values.astype(bool) == values).all())


def _transposed(matrix: Array) -> Array:
    """A block at a time, which is several times faster than a column at a time. Zeros and ones become booleans."""
    step = max(_CELLS_IN_CACHE // max(matrix.shape[1], 1), 64)
    if matrix.dtype.kind not in "biuf":
        return matrix.T

    def copy(start: int) -> bool:
        block = matrix[start : start + step]
        narrow = block.astype(out.dtype, copy=False)
        out[:, start : start + step] = narrow.T
        return narrow is block or bool((narrow == block).all())

    for dtype in (bool, matrix.dtype)[not _are_bits(matrix[:step]) :]:
        out = np.empty(matrix.shape[::-1], dtype)
        if all(in_parallel(copy, range(0, len(matrix), step), matrix.size)):
            break
    return out


def _items(column: Any) -> list[Any]:
    method = next((name for name in ("to_pylist", "to_list") if hasattr(column, name)), None)
    return list(column) if method is None else getattr(column, method)()


def as_label_lists(column: Any, title: str) -> Categorical:
    """Each distinct list as a tuple. Text and single labels stay as they are."""
    seen: dict[Label, int] = {}
    codes = []
    for row, item in enumerate(_items(column)):
        try:
            value = tuple(item) if isinstance(item, _LISTS) else None if is_missing(item) else item
            codes.append(seen.setdefault(value, len(seen)))
        except TypeError:
            raise InputError(f"{title} must list each row's labels, but holds {quoted(item)}.", row=row) from None
    return Categorical(np.array(codes, np.intp), list(seen))


def labels_in(value: Label) -> list[Label]:
    """Text lists them as `a;b`, `a|b` or `a,b`, or as Python, JSON, NumPy and PostgreSQL print lists."""
    if not isinstance(value, str):
        return [label for label in as_labels(value) if not is_missing(label)]
    text = value.strip()
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        text = text[1:-1]
        if re.fullmatch(r"[0-9\s]*", text):
            return list(text.split())
    return [label for match in _QUOTED.finditer(text) if (label := match[match.lastindex or 0].strip())]
