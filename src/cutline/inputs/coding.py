"""A column of labels as small codes and its distinct values, so that rules run once per value, not per row."""

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import TooManyValuesError
from cutline.basics.threads import in_chunks, polars_would_hang
from cutline.inputs.labels import Label, as_labels, is_missing
from cutline.inputs.vectors import Categorical, Vector

_GLANCE = 4096
_HASH_BITS = 20


def as_categorical(vector: Vector, title: str, most: int) -> Categorical:
    """Refuses more than `most` distinct values, which is how a column of ids or scores shows itself."""
    if isinstance(vector, Categorical):
        coded = vector
    elif isinstance(vector, pl.Series):
        coded = _from_series(vector, title, most)
    elif vector.dtype.kind == "b":
        return Categorical(vector.view(np.uint8), [False, True])
    elif vector.dtype.kind == "O":
        coded = from_items(vector.tolist())
    else:
        coded = _from_array(vector, title, most)
    check_distinct(len(coded.values) - (None in coded.values), title, most)
    return coded


def from_items(items: list[Label]) -> Categorical:
    seen: dict[Label, int] = {}
    codes = [seen.setdefault(None if is_missing(item) else item, len(seen)) for item in items]
    return Categorical(np.array(codes, np.intp), as_labels(seen))


def check_distinct(distinct: int, title: str, most: int) -> None:
    if distinct > most:
        raise TooManyValuesError(
            f"{title} has at least {distinct:,} different values, and the limit is {most:,}. "
            "Is it a column of ids or scores?",
            column=title,
        )


def code_counts(coded: Categorical, among: Array | None = None) -> list[int]:
    codes = coded.codes if among is None else coded.codes[among]
    size = len(coded.values)
    if size <= 2:
        ones = int(np.count_nonzero(codes))
        return [len(codes) - ones, ones][:size]
    counts = in_chunks(lambda part: np.bincount(codes[part], minlength=size), len(codes))
    return list(sum(counts, np.zeros(size, int)).tolist())


def recode(coded: Categorical, new: Array) -> Array:
    """`new[codes]`, without the lookup where two codes map to two truth values."""
    if new.dtype.kind == "b" and len(new) == 2 and new.item(0) != new.item(1) and coded.codes.itemsize == 1:
        second = coded.codes.view(bool)
        return second if new.item(1) else ~second
    out = np.empty(len(coded), new.dtype)
    in_chunks(lambda part: new.take(coded.codes[part], out=out[part], mode="clip"), len(out))
    return out


def _from_array(array: Array, title: str, most: int) -> Categorical:
    kind = array.dtype.kind
    if kind in "iufU" and len(array):
        likely = _likely_values(array)
        if len(likely) <= 2 and (pair := _as_pair(array, likely)) is not None:
            return pair
        if kind in "iu" and (low := int(array.min())) + most > (high := int(array.max())):
            return Categorical(_shifted(array, low), list(range(low, high + 1)))
        if kind == "U" and len(array) > _GLANCE > 4 * len(likely):
            return _by_hash(np.ascontiguousarray(array), likely, title, most)
    return _from_series(pl.Series(array), title, most)


def _shifted(array: Array, low: int) -> Array:
    if array.dtype == np.uint64:
        return (array - np.uint64(low)).view(np.int64)
    return array.astype(np.int64, copy=False) - low if low else array


def _likely_values(array: Array) -> Array:
    if array.dtype.kind == "U":
        return np.array(sorted(set(array[:: 1 + len(array) // _GLANCE].tolist())), array.dtype)
    glance = array[:: 1 + len(array) // 256]
    low, high = glance.item(glance.argmin()), glance.item(glance.argmax())
    # A rare class may not show in a glance, and 0 beside 1 is the usual pair.
    high = 1 if low == high == 0 else high
    return np.array([low] if low == high else [low, high], array.dtype)


def _as_pair(array: Array, values: Array) -> Categorical | None:
    second = np.empty(len(array), bool)
    bits = array.dtype.kind in "iu" and values.tolist() == [0, 1]

    def covered(part: slice) -> int:
        if bits:
            second[part] = array[part]
            return part.stop - part.start if 0 <= int(np.bitwise_or.reduce(array[part])) <= 1 else 0
        found = np.count_nonzero(np.equal(array[part], values[-1], out=second[part]))
        return int(found + (np.count_nonzero(array[part] == values[0]) if len(values) == 2 else 0))

    head = slice(0, min(len(array), 2 * _GLANCE))
    if covered(head) < head.stop or (head.stop < len(array) and sum(in_chunks(covered, len(array))) < len(array)):
        return None
    return Categorical((second if len(values) == 2 else ~second).view(np.uint8), values.tolist())


def _by_hash(text: Array, likely: Array, title: str, most: int) -> Categorical:
    """Look fixed-width text up by a hash, since Polars would first make a Python string of every row."""
    letters, known = (values.view(np.uint32).reshape(len(values), -1) for values in (text, likely))
    mix = np.random.default_rng(0).integers(1, 2**32, letters.shape[1], np.uint32) | 1

    def slot(rows: Array) -> Array:
        mixed = rows[:, 0] * mix[0] if len(mix) == 1 else np.einsum("ij,j->i", rows, mix)
        return (mixed >> (32 - _HASH_BITS)).astype(np.intp)

    table = np.zeros(2**_HASH_BITS, np.int16)
    table[slot(known)] = np.arange(len(known))
    codes = np.empty(len(text), np.int32)

    def unknown(part: slice) -> Array:
        codes[part] = table.take(slot(letters[part]), mode="clip")
        differs = known.take(codes[part], axis=0) != letters[part]
        return np.flatnonzero(differs.any(axis=1)) + part.start if differs.any() else np.empty(0, np.intp)

    others = np.concatenate(in_chunks(unknown, len(text), 2**17 // len(mix) + 1))
    rest = _from_series(pl.Series(text[others]), title, most)
    index: dict[Label, int] = {value: code for code, value in enumerate(likely.tolist())}
    codes[others] = np.array([index.setdefault(value, len(index)) for value in rest.values], int)[rest.codes]
    return Categorical(codes, list(index))


def _from_series(series: pl.Series, title: str, most: int) -> Categorical:
    if polars_would_hang():
        return from_items(series.to_list())
    if series.dtype.is_float():
        series = series.fill_nan(None)
    if series.null_count() == len(series):
        return Categorical(np.zeros(len(series), np.uint8), [None])
    if not series.has_nulls() and (pair := _pair_in(series)) is not None:
        return pair
    likely = series.gather_every(1 + len(series) // _GLANCE).unique().drop_nulls()
    if len(likely) > _GLANCE // 4:
        check_distinct(series.head(4 * most).drop_nulls().n_unique(), title, most)
    codes = _positions(series, likely)
    if codes.null_count() > series.null_count():
        likely = series.unique().drop_nulls()
        check_distinct(len(likely), title, most)
        codes = _positions(series, likely)
    return Categorical(codes.fill_null(len(likely)).to_numpy(), likely.to_list() + [None] * series.has_nulls())


def _pair_in(series: pl.Series) -> Categorical | None:
    """If it holds at most two values. A long column of more shows that in a glance."""
    if len(series) > 4 * _GLANCE and _pair_in(series.gather_every(len(series) // 256)) is None:
        return None
    is_first = (series == series[:1]).to_numpy()
    if is_first[other := int(is_first.argmin())]:
        return Categorical(np.zeros(len(series), np.uint8), [series[0]])
    if np.count_nonzero(is_first) + int((series == series[other : other + 1]).sum()) < len(series):
        return None
    return Categorical(is_first.view(np.uint8), [series[other], series[0]])


def _positions(series: pl.Series, values: pl.Series) -> pl.Series:
    """Each row's place among `values`, or null."""
    column = pl.col("labels")
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        places = column.cast(pl.Enum(values.cast(pl.String)), strict=False).to_physical()
    else:
        places = column.replace_strict(values, pl.Series(range(len(values))), default=None)
    return series.to_frame("labels").lazy().select(places.cast(pl.Int32)).collect().to_series()
