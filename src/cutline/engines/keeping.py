"""Batches beyond memory: each is profiled as it is stored, and its columns get one type for all."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import NotANumberError
from cutline.basics.progress import announce
from cutline.engines import sizes
from cutline.engines.store import Noting, Store, StoredBatches
from cutline.inputs.batch import Batch, load
from cutline.inputs.profile import ColumnProfile, Origin, profile
from cutline.inputs.request import Key, Request
from cutline.inputs.vectors import widened


class _Note(NamedTuple):
    profile: ColumnProfile
    # The least number in each column, in the type that the batch has for it.
    least: dict[Key, Array]


# Makes a batch of each of the source's frames, and stores it.
_Keep = Callable[[Callable[[int, pl.DataFrame], tuple[Batch, _Note]], Noting[_Note]], Store[Batch]]


def kept(request: Request, keep: _Keep, origin: Origin) -> tuple[ColumnProfile, StoredBatches]:
    from cutline.files.dtypes import joined

    found = ColumnProfile(origin=origin)
    least: dict[Key, dict[np.dtype[np.generic], Array]] = {}
    rows: dict[int, int] = {}

    def add(batch: int, note: _Note) -> None:
        rows[batch] = note.profile.rows
        found.extend(note.profile, request)
        for key, value in note.least.items():
            by_type = least.setdefault(key, {})
            by_type[value.dtype] = np.minimum(value, by_type.get(value.dtype, value))
        announce(f"Reading: {found.rows / 1e6:,.0f}M rows")

    announce("Reading")
    try:
        # The loading may be sent to other machines, where the source itself cannot go.
        store = keep(partial(_load_and_note, replace(request, data=None, label_map=None)), add)
    except NotANumberError as error:
        # A batch counts its rows from its own first one.
        error.row += found.rows
        raise
    types = {key: joined(list(map(pl.Series, own.values()))).to_numpy().dtype for key, own in least.items()}
    return found, StoredBatches(store, rows, sizes.range_rows(request), partial(_retyped, types))


def _load_and_note(request: Request, _: int, frame: pl.DataFrame) -> tuple[Batch, _Note]:
    batch = load(request, frame)
    for key, coded in batch.labels.items():
        batch.labels[key] = replace(coded, codes=coded.codes.astype(np.min_scalar_type(len(coded.values)), copy=False))
    least = {
        key: np.fmin.reduce(numbers.values, keepdims=True)
        for key, numbers in batch.numbers.items()
        if numbers.missing is None or not numbers.missing.all()
    }
    return batch, _Note(profile(batch, request), least)


def _retyped(types: dict[Key, np.dtype[np.generic]], batch: Batch) -> Batch:
    """Whole numbers may come first and fractions later, but a column has one type for all its rows."""
    numbers = {}
    for key, own in batch.numbers.items():
        dtype = types.get(key, np.dtype(float))
        values = widened(own.values) if dtype == np.float64 else own.values
        with np.errstate(invalid="ignore"):  # A missing value may be anything.
            numbers[key] = replace(own, values=values.astype(dtype, copy=False))
    return replace(batch, numbers=numbers)
