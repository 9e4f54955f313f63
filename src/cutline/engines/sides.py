"""The two sources of a join, and which of the wanted columns each holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import all_quoted, listed, nearest, quoted
from cutline.engines.peeking import names_with_paths
from cutline.files import FileTable, Wanted, open_files
from cutline.files.paths import route_to
from cutline.inputs.frames import column_names, is_frame, is_spark
from cutline.inputs.labels import is_missing
from cutline.inputs.nested import as_nested, columns_named, stored_names
from cutline.inputs.profile import Origin, position
from cutline.inputs.request import Request
from cutline.inputs.sources import as_files, as_lazy, lazy_frames, rereadable
from cutline.inputs.vectors import Categorical, as_vector

# How many rows a lazy query is taken to have, to choose the number of parts.
_UNKNOWN_ROWS = 50_000_000


class Side:
    """A name that both sides have is told apart by a prefix: `data.label` or `join.label`."""

    def __init__(self, prefix: str, data: Any, on: list[str], sheet: str | None, encoding: str | None) -> None:
        self.prefix, self.on, self.data = prefix, on, data
        self.table: FileTable | None = None
        files = as_files(data)
        if is_spark(data) or (files and files.engine == "spark"):
            raise InputError(f"{option('join')} does not run on Spark. Join there, and pass the joined DataFrame.")
        if files:
            self.table = open_files(files.paths, Wanted(tuple(on)), sheet=sheet, encoding=encoding)
            self.name = listed([source.name for source in self.table.sources], 2)
            self.columns, self.rows = self.table.columns, self.table.estimated_rows()
            self.origin = Origin(True, self.table.locate, self.table.paths)
            return
        self.data = rereadable(data)
        self.name, self.columns = f"{prefix}=", list(map(str, column_names(self.data)))
        self.rows = _UNKNOWN_ROWS if as_lazy(self.data) is not None else len(self.data) * is_frame(self.data)
        self.origin = Origin(locate=lambda row: f"{position(row)} of {self.name}")

    def holds(self, name: str) -> bool:
        if "*" in name and Wanted(pattern=name).by_pattern(self.columns):
            return True
        return route_to(name.replace("[*]", "[0]"), self.columns) is not None

    def take(self, wanted: Wanted, names: dict[str, str]) -> None:
        """Settles what `frames` gives. `names` has the stored name for each wanted one."""

        def own(among: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(names[name] for name in among if name in names)

        labels, numbers, either, outputs = map(own, (wanted.labels, wanted.numbers, wanted.either, wanted.outputs))
        wanted = Wanted((*self.on, *labels), numbers, None, wanted.rest, either, outputs, own(wanted.patterns))
        if self.table is not None:
            self.table = self.table.reopened(wanted)
            self.columns = self.table.columns
        else:
            self.columns = list(map(str, names_with_paths(self.data, wanted.patterns)))
        more = [name for name in self.columns if name not in self.on] if wanted.rest else []
        plain = {name: stored for name, stored in names.items() if "*" not in name}
        self.names = {name: name for name in (*more, *wanted.by_pattern(self.columns))} | plain

    def frames(self) -> Iterator[tuple[list[pl.Series], pl.DataFrame]]:
        """The columns of ids, and the wanted ones."""
        names = list(dict.fromkeys([*self.on, *self.names.values()]))
        if self.table is not None:
            pieces: Any = self.table.batches()
        elif (lazy := as_lazy(self.data)) is not None:
            pieces = filter(len, lazy_frames(lazy, stored_names(names, column_names(lazy))))
        else:
            pieces = [self.data]
        for piece in pieces:
            columns = {name: _as_series(own, name) for name, own in columns_named(piece, names, {}).items()}
            yield [columns[name] for name in self.on], pl.DataFrame({n: columns[own] for n, own in self.names.items()})


def _as_series(column: Any, name: str) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    if (nested := as_nested(column)) is not None:
        return nested
    vector = as_vector(column, f"Column {quoted(name)}")
    if isinstance(vector, Categorical):
        return pl.Series(vector.values, strict=False).gather(vector.codes)
    if isinstance(vector, np.ndarray) and vector.dtype.kind == "O":
        return pl.Series([None if is_missing(cell) else cell for cell in vector], strict=False)
    return pl.Series(vector)


def sides_of(request: Request, wanted: Wanted) -> tuple[Side, Side]:
    """A key of JSON may first appear late, so a truth that neither side shows is looked for in the second."""
    on = list(request.on) if isinstance(request.on, list | tuple) else [request.on]
    if not on or not all(isinstance(name, str) for name in on):
        raise InputError(f"on= names a column of ids, or a list of columns, but is {quoted(request.on)}.")
    reading = on, request.sheet, request.encoding
    sides = Side("data", request.data, *reading), Side("join", request.join, *reading)
    names: dict[Side, dict[str, str]] = {side: {} for side in sides}
    for name in (*wanted.names, *wanted.patterns):
        prefix, _, rest = name.partition(".")
        holders = [sides[0]] if name in on else [side for side in sides if side.holds(name)]
        if len(holders) > 1:
            both = " or ".join(quoted(f"{side.prefix}.{name}") for side in sides)
            raise InputError(f"Both {sides[0].name} and {sides[1].name} have {quoted(name)}. Say which: {both}.")
        if holders:
            names[holders[0]][name] = name
        elif named := [side for side in sides if side.prefix == prefix and "*" not in name]:
            names[named[0]][name] = rest
        elif not (late := sides[name == str(request.truth)]).table or late.table.complete:
            present = list(dict.fromkeys([*sides[0].columns, *sides[1].columns]))
            hint = nearest(name, present) or f" They have {all_quoted(present, 20)}."
            raise InputError(f"Neither {sides[0].name} nor {sides[1].name} has a column {quoted(name)}.{hint}")
        else:
            names[late][name] = name
    for side in sides:
        side.take(wanted, names[side])
    for name in sides[0].names.keys() & sides[1].names.keys():
        del next(side for side in sides[::-1] if name not in names[side]).names[name]
    return sides
