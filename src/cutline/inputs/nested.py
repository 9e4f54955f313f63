"""Columns of lists and records in other people's frames, and the paths into them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.inputs.frames import check_column, column_names, column_of, is_pandas
from cutline.inputs.labels import is_missing

_NESTED = (list, tuple, dict, np.ndarray)


def as_nested(column: Any) -> pl.Series | None:
    """None unless its cells are lists, vectors or records."""
    if isinstance(column, pl.Series) or getattr(getattr(column, "type", None), "num_fields", None):
        series = pl.Series(column)
    elif isinstance(column, list | tuple) or _may_hold_objects(column):
        first = next((cell for cell in column if isinstance(cell, _NESTED) or not _is_gap(cell)), None)
        if not isinstance(first, _NESTED) and not hasattr(first, "toArray"):
            return None
        try:
            series = pl.Series(list(map(_plain, column)), strict=False)
        except (TypeError, pl.exceptions.PolarsError):
            return None
    else:
        return None
    if not series.dtype.is_nested():
        return None
    from cutline.files.paths import as_lists

    return as_lists(series)


def _may_hold_objects(column: Any) -> bool:
    return (isinstance(column, np.ndarray) or is_pandas(column)) and column.ndim == 1 and column.dtype.kind == "O"


def _is_gap(cell: Any) -> bool:
    return not hasattr(cell, "__len__") and is_missing(cell)


def _plain(cell: Any) -> object:
    cell = cell.toArray() if hasattr(cell, "toArray") else cell
    return cell.tolist() if isinstance(cell, np.ndarray) else None if _is_gap(cell) else cell


def as_matrix(column: Any, title: str) -> Array | None:
    """With NaN for what is missing. None unless each row holds several numbers."""
    if isinstance(column, np.ndarray) and column.ndim == 2:
        filled = np.ma.filled(column.astype(float), np.nan) if np.ma.isMaskedArray(column) else np.asarray(column)
        return filled if column.shape[1] > 1 and column.dtype.kind in "biuf" else None
    if (lists := as_nested(column)) is None or not isinstance(lists.dtype, pl.List) or lists.dtype.inner.is_nested():
        return None
    lengths = lists.list.len().drop_nulls().unique().sort()
    if len(lengths) > 1:
        raise InputError(f"{title} holds lists, and the rows differ in length: from {lengths[0]} to {lengths[-1]}.")
    if not len(lengths) or lengths[0] < 2:
        return None
    try:
        numbers = lists.cast(pl.List(pl.Float64)) if lists.dtype.inner == pl.String else lists
    except pl.exceptions.InvalidOperationError:
        return None
    numbers = numbers.cast(pl.List(pl.UInt8)) if numbers.dtype == pl.List(pl.Boolean) else numbers
    return as_matrix(np.column_stack([numbers.list.get(place).to_numpy() for place in range(lengths[0])]), title)


def stored_names(names: Iterable[str], present: Sequence[Hashable]) -> list[str]:
    """The columns that some names are, or lead into."""
    from cutline.files.paths import route_to

    texts = [name for name in present if isinstance(name, str)]
    routes = {name: route_to(name, texts) for name in names}
    return list(dict.fromkeys(route.column if route and route.steps else name for name, route in routes.items()))


def paths_in(
    names: Sequence[str], present: Sequence[Hashable], column: Callable[[str], object]
) -> tuple[dict[str, pl.Series], list[str]]:
    """What the paths and patterns among `names` lead to, and the paths next to those that lead nowhere."""
    from cutline.files.paths import Nesting, Route, Step, follow, steps_inside

    nested = cache(lambda name: as_nested(column(name)))

    def inside(route: Route) -> list[Step]:
        return [] if (top := nested(route.column)) is None else steps_inside(follow(top, route.steps))

    found = Nesting.of(names, [name for name in present if isinstance(name, str)], inside)
    return {name: follow(nested(route.column), route.steps) for name, route in found.routes.items()}, found.near  # type: ignore[arg-type]


def columns_named(frame: Any, names: Sequence[str], widths: Mapping[str, int]) -> dict[str, object]:
    """A column with that very name wins over a path. `widths` are those of the lists that are taken whole."""
    present = column_names(frame)
    known = set(present)
    if not (paths := [name for name in names if name not in known]):
        return {name: column_of(frame, name) for name in names}
    beyond = {f"{name}[{width}]": name for name, width in widths.items()}
    found, near = paths_in([*paths, *beyond], present, lambda name: column_of(frame, name))
    for path in beyond.keys() & found.keys():
        raise InputError(
            f"The lists in {quoted(beyond[path])} must be equally long, but some also have {quoted(path)}."
        )
    for name in paths:
        check_column(name, [*found, *dict.fromkeys(path for path in near if path not in found), *present])
    return {name: found[name] if name in found else column_of(frame, name) for name in names}
