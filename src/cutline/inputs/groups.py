"""The groups that `by` names. A missing value is a group of its own."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.inputs.batch import Batch
from cutline.inputs.binning import MOST_VALUES, ValueSample, has_fractions, range_names, round_edges
from cutline.inputs.coding import check_distinct, recode
from cutline.inputs.labels import (
    Label,
    bytes_as_text,
    in_order,
    missing_labels,
    plain_id,
    plain_name,
    spellings,
    understood,
)
from cutline.inputs.numbers import Numbers, as_numbers, without_codes
from cutline.inputs.profile import ColumnProfile, counted_rows
from cutline.inputs.request import Key, Request

# Samples each batch, and joins the samples.
Fold = Callable[[Callable[[Batch], ValueSample], Callable[[ValueSample, ValueSample], ValueSample]], ValueSample]


@dataclass(frozen=True)
class NamedGroups:
    levels: list[Label]
    places: dict[Label, int]

    def codes(self, batch: Batch, key: Key) -> Array:
        coded = batch.labels[key]
        return recode(coded, np.array([self.places.get(value, 0) for value in coded.values], np.int64))


@dataclass(frozen=True)
class RangeGroups:
    levels: list[Label]
    edges: list[float]
    missing: Collection[Label]

    def codes(self, batch: Batch, key: Key) -> Array:
        values = _measurements(batch, key, self.missing)
        return np.where(np.isnan(values), len(self.levels) - 1, np.searchsorted(self.edges, values, "right"))


@dataclass(frozen=True)
class Grouping:
    columns: dict[Key, NamedGroups | RangeGroups] = field(default_factory=dict)

    def codes(self, batch: Batch) -> Array | None:
        """One number for each row's combination of levels."""
        combined = None
        for key, column in self.columns.items():
            level = column.codes(batch, key)
            combined = level if combined is None else combined * len(column.levels) + level
        return combined

    def group(self, code: int) -> Label:
        """The level, or with several columns the tuple of levels, that a code stands for."""
        picked: list[Label] = []
        for column in reversed(self.columns.values()):
            code, place = divmod(code, len(column.levels))
            picked.insert(0, column.levels[place])
        return tuple(picked) if len(picked) > 1 else picked[0]

    def findings(self, request: Request) -> list[Finding]:
        rule = f"has fractions and over {MOST_VALUES} values, so its groups are ranges."
        ranged = [key for key, column in self.columns.items() if isinstance(column, RangeGroups)]
        return [
            Finding("groups-are-ranges", f"{request.title(key)} {rule} For others, add a column of them.")
            for key in ranged
        ]


def read_groups(found: ColumnProfile, request: Request, fold: Fold) -> Grouping:
    keys = [Key("group", name) for name in request.by]
    stated = {key: _cut_at(list(edges), request) for key, edges in zip(keys, request.edges, strict=False) if edges}
    columns = {
        key: stated.get(key) or _ranges(key, found, request, fold) or _named(key, found, request) for key in keys
    }
    if (combinations := math.prod(len(column.levels) for column in columns.values())) >= 2**62:
        check_groups(combinations)
    return Grouping(columns)


def _named(key: Key, found: ColumnProfile, request: Request) -> NamedGroups:
    if key in found.ruled_out:
        check_distinct(limits.GROUPS + 1, request.title(key), limits.GROUPS)
    counted, from_file = found.values(key), found.origin.from_file
    level_of: dict[Label, Label] = {}
    # A value in rows that do not count must not change how the others are read.
    for values in ([*counted, *found.uncounted[key]], counted) if found.uncounted.get(key) else (counted,):
        level_of |= _spelt(values, request.missing or (), from_file)
    level_of = _readable(level_of, from_file)
    levels = in_order(set(level_of.values()))
    place = {level: index for index, level in enumerate(levels)}
    return NamedGroups(levels, {value: place[level] for value, level in level_of.items()})


def levels_of(values: Collection[Label], named_missing: Collection[Label], from_file: bool) -> dict[Label, Label]:
    """Each value's level, which is None if it is missing."""
    return _readable(_spelt(values, named_missing, from_file), from_file)


def _spelt(values: Collection[Label], named_missing: Collection[Label], from_file: bool) -> dict[Label, Label]:
    missing = missing_labels(values, named_missing)
    return spellings([value for value in values if value not in missing], from_file) | dict.fromkeys(missing)


def _readable(level_of: dict[Label, Label], from_file: bool) -> dict[Label, Label]:
    raw = [value for value, level in level_of.items() if isinstance(value, bytes) and level is not None]
    return _merge_look_alikes({**level_of, **bytes_as_text(raw)}, from_file)


def _merge_look_alikes(level_of: dict[Label, Label], from_file: bool) -> dict[Label, Label]:
    """Names that differ only by spaces or invisible characters get the plain name. A name without a twin stays."""
    families: dict[str, list[str]] = {}
    for name in {level for level in level_of.values() if isinstance(level, str)}:
        families.setdefault(plain_id(name) if from_file else plain_name(name), []).append(name)
    renamed: dict[Label, Label] = {
        name: plain or None for plain, names in families.items() if len(names) > 1 or not plain for name in names
    }
    if not renamed:
        return level_of
    merged = {value: renamed.get(level, level) for value, level in level_of.items()}
    respelled = spellings(set(merged.values()), from_file)
    return {value: respelled[level] for value, level in merged.items()}


def _ranges(key: Key, found: ColumnProfile, request: Request, fold: Fold) -> RangeGroups | None:
    """For a column of measurements. Whole numbers are codes or counts, and stay groups."""
    named = request.missing or ()
    too_many = key in found.ruled_out
    if not too_many and (len(found.values(key)) <= MOST_VALUES or not has_fractions(found.present(key, request))):
        return None
    sample = fold(partial(_sample, key, named), ValueSample.join)
    if not sample.numeric or not sample.fractions or len(sample.values) <= MOST_VALUES:
        return None
    return _cut_at(round_edges(sample.values), request)


def _cut_at(edges: list[float], request: Request) -> RangeGroups:
    return RangeGroups([*range_names(edges), None], edges, request.missing or ())


def _sample(key: Key, named: Collection[Label], batch: Batch) -> ValueSample:
    try:
        values = _measurements(batch, key, named)
    except InputError:
        return ValueSample(np.empty(0), fractions=False, numeric=False)
    kept = counted_rows(batch)
    return ValueSample.of(values if kept is None else values[kept])


def _measurements(batch: Batch, key: Key, named: Collection[Label]) -> Array:
    """As floats, with NaN where one is missing."""
    numbers: Numbers = batch.numbers.get(key) or as_numbers(without_codes(batch.labels[key], named), "by")
    values = numbers.values.astype(float)
    if numbers.missing is not None:
        values[numbers.missing] = np.nan
    values[np.isin(values, [code for code in map(understood, named) if isinstance(code, int | float)])] = np.nan
    return values


def check_groups(groups: int) -> None:
    if groups > limits.GROUPS:
        raise InputError(
            f"These columns make {groups:,} groups, and the limit is {limits.GROUPS:,}. Use fewer or coarser columns."
        )
