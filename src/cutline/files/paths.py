"""Paths into nested values, such as gold.label and probs[1]."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.wanted import folded

Step = str | int
_STEP = re.compile(r"""\.([^.\[]+)|\[(-?[0-9]{1,9})\]|\[(["'])(.*?)\3\]""")
_STARRED = re.compile(r"(.+)(?:\[\*\]|\.[^.\[]*\*[^.\[]*)")
_DEEPEST = 32
_SPARK_VECTOR = ["type", "size", "indices", "values"]


class Route(NamedTuple):
    column: str
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> "Route":
        return Route(self.column, (*self.steps, step))


def route_to(name: str, columns: Iterable[str]) -> Route | None:
    """Through the column with the longest name, so that one with this very name wins."""
    exact = set(columns)
    loose = {folded(column): column for column in sorted(exact)}
    ends = [found.start() for found in re.finditer(r"[.\[]", name)]
    for end in reversed([*ends[:_DEEPEST], len(name)]):
        column = name[:end] if name[:end] in exact else loose.get(folded(name[:end]))
        found = list(_STEP.finditer(name, end))
        if column is not None and "".join(step[0] for step in found) == name[end:] and len(found) <= _DEEPEST:
            return Route(column, tuple(int(step[2]) if step[2] else step[1] or step[4] for step in found))
    return None


class Nesting(NamedTuple):
    """The paths that some names and patterns stand for."""

    routes: dict[str, Route]
    # For each list that a pattern takes whole, the place after its last. No row may have a value there.
    beyond: dict[str, Route]
    # The paths next to those that lead nowhere.
    near: list[str]

    @classmethod
    def of(cls, names: Iterable[str], columns: Iterable[str], inside: Callable[[Route], list[Step]]) -> "Nesting":
        """`inside` gives the keys or the positions that lie at the end of a route."""
        found, columns = cls({}, {}, []), list(columns)
        for name in names:
            starred = _STARRED.fullmatch(name)
            if (route := route_to(starred[1] if starred else name, columns)) is None:
                continue
            if starred:
                steps = inside(route)[: limits.CLASSES + 1]
                found.routes.update({starred[1] + _spelled(step): route.then(step) for step in steps})
                if steps and isinstance(steps[0], int):
                    found.beyond[starred[1]] = route.then(len(steps))
            elif route.steps and (settled := found._settled(route, inside)):
                found.routes[name] = settled
        return found

    def _settled(self, route: Route, inside: Callable[[Route], list[Step]]) -> Route | None:
        """With its keys as they are stored."""
        known = Route(route.column)
        for step in route.steps:
            steps = inside(known)
            matches: list[Step]
            if isinstance(step, int):
                matches = [step] if 0 in steps and -len(steps) <= step < len(steps) else []
            else:
                matches = [step] if step in steps else [own for own in steps if folded(str(own)) == folded(step)]
            if not matches:
                start = known.column + "".join(map(_spelled, known.steps))
                self.near.extend(start + _spelled(own) for own in steps[:20])
                return None
            known = known.then(matches[0])
        return known


def _spelled(step: Step) -> str:
    return f"[{step}]" if isinstance(step, int) else f".{step}"


def not_plain(name: str, where: str, first: Step | None) -> InputError:
    example = "" if first is None else f", such as {quoted(name + _spelled(first), 200)}"
    return InputError(
        f"A column holds one value per row, but {quoted(name)} {where} is a list or an object. "
        f"Name the part that you mean{example}."
    )


def follow(column: pl.Series, steps: Iterable[Step]) -> pl.Series:
    """Null where a row has nothing there."""
    column = as_lists(column)
    for step in steps:
        if isinstance(column.dtype, pl.Struct):
            column = column.struct.field(str(step))
        else:
            column = column.map.get(step) if column.dtype == pl.Map else column.list.get(int(step), null_on_oob=True)
        column = as_lists(column)
    return column


def steps_inside(column: pl.Series) -> list[Step]:
    if isinstance(column.dtype, pl.Struct):
        return list(column.struct.fields)
    if column.dtype == pl.Map:
        return column.map.keys().explode().drop_nulls().unique(maintain_order=True).to_list()
    return list(range(column.list.len().max() or 0)) if column.dtype == pl.List else []  # type: ignore[arg-type]


def as_lists(column: pl.Series) -> pl.Series:
    """Arrays of one length, and Spark's vectors, as plain lists."""
    if column.dtype == pl.Array:
        return column.arr.to_list()
    if not isinstance(column.dtype, pl.Struct) or column.struct.fields != _SPARK_VECTOR:
        return column
    _, size, indices, values = column.struct.unnest()
    sparse = indices.is_not_null()
    if not sparse.any():
        return values.alias(column.name)
    if (width := int(size.to_numpy(allow_copy=True)[sparse.to_numpy()].max())) > limits.CLASSES:
        raise InputError(f"A vector may have {limits.CLASSES:,} values at most, but one has {width:,}.")
    dense = np.zeros((len(column), width))
    entries = pl.DataFrame({"place": indices, "value": values}).with_row_index().filter(indices.list.len() > 0)
    rows, places, filled = entries.explode("place", "value")
    dense[rows.to_numpy(), places.to_numpy()] = filled.to_numpy()
    return pl.Series(column.name, dense).arr.to_list().zip_with(sparse, values)
