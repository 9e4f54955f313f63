"""A source beyond memory. It is read once; its requested columns are surveyed and kept as batches."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.progress import announce
from cutline.engines.scan import Out, Scan
from cutline.engines.store import Noting, Store
from cutline.files.table import joined
from cutline.inputs.batch import Batch, load
from cutline.inputs.profile import ColumnProfile, position, profile
from cutline.inputs.request import LABEL_ROLES, Key, Request

if TYPE_CHECKING:
    from cutline.files import FileTable


class Seen(NamedTuple):
    profile: ColumnProfile
    # The least number in each column, in the type that the batch has for it.
    least: dict[Key, Any]


# Makes a batch of each of the source's frames, and stores it.
Keep = Callable[[Callable[[int, pl.DataFrame], tuple[Batch, Seen]], Noting[Seen]], Store[Batch]]

_ROW_IN_BATCH = re.compile(r"(?<=must hold numbers, but row )[\d,]+(?= holds )")


class StoredScan(Scan):
    def __init__(self, request: Request, keep: Keep, files: "FileTable | None" = None) -> None:
        self.from_file = files is not None
        self.locate, self.paths = (position, ()) if files is None else (files.locate, files.paths)
        self.profile = found = ColumnProfile(
            labels={key: Counter() for key in request.columns() if key.role in LABEL_ROLES}
        )
        least: dict[Key, dict[Any, Any]] = {}

        def note(_: int, seen: Seen) -> None:
            found.extend(seen.profile, request)
            for key, value in seen.least.items():
                by_type = least.setdefault(key, {})
                by_type[value.dtype] = min(value, by_type.get(value.dtype, value))
            announce(f"Reading: {found.rows / 1e6:,.0f}M rows")

        announce("Reading")
        try:
            self.batches = keep(partial(_loaded, request), note)
        except InputError as error:
            # A batch counts its rows from its own first one.
            message = _ROW_IN_BATCH.sub(lambda row: f"{int(row[0].replace(',', '')) + found.rows:,}", str(error))
            raise InputError(message) from error.__cause__
        if files is not None and not found.rows:
            self.close()
            raise files.no_rows()
        types = {
            key: joined([pl.Series(np.array([value])) for value in by_type.values()]).to_numpy().dtype
            for key, by_type in least.items()
        }
        self.retyped: Callable[[Batch], Batch] = partial(_retyped, types)

    def fold(self, count: Callable[[Batch], Out], add: Callable[[Out, Out], Out]) -> Out:
        retyped = self.retyped
        return self.batches.fold(lambda batch: count(retyped(batch)), add)

    def close(self) -> None:
        self.batches.close()


def _loaded(request: Request, _: int, frame: pl.DataFrame) -> tuple[Batch, Seen]:
    batch = load(request, frame)
    for key, coded in batch.labels.items():
        batch.labels[key] = replace(coded, codes=coded.codes.astype(np.min_scalar_type(len(coded.values)), copy=False))
    least = {
        key: np.fmin.reduce(numbers.values)
        for key, numbers in batch.numbers.items()
        if numbers.missing is None or not numbers.missing.all()
    }
    return batch, Seen(profile(batch, request), least)


def _retyped(types: dict[Key, Any], batch: Batch) -> Batch:
    """Whole numbers may come first and fractions later, but a column has one type for all its rows."""
    with np.errstate(invalid="ignore"):  # A missing value may be anything.
        numbers = {
            key: replace(own, values=own.values.astype(types.get(key, float), copy=False))
            for key, own in batch.numbers.items()
        }
    return replace(batch, numbers=numbers)
