"""The groups that `by` names. A missing value is a group of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.inputs.batch import Batch
from cutline.inputs.coding import recode
from cutline.inputs.labels import in_order, missing_labels, spellings
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import Key, Request


@dataclass(frozen=True)
class Grouping:
    """For each column its levels in order, and each value's place among them."""

    levels: dict[Key, list[Any]]
    places: dict[Key, dict[Any, int]]

    def codes(self, batch: Batch) -> Array | None:
        """One number for each row's combination of levels."""
        combined = None
        for key, places in self.places.items():
            coded = batch.labels[key]
            level = recode(coded, np.array([places.get(value, 0) for value in coded.values], np.int64))
            combined = level if combined is None else combined * len(self.levels[key]) + level
        return combined

    def group(self, code: int) -> Any:
        """The level, or with several columns the tuple of levels, that a code stands for."""
        picked: list[Any] = []
        for levels in reversed(self.levels.values()):
            code, place = divmod(code, len(levels))
            picked.insert(0, levels[place])
        return tuple(picked) if len(picked) > 1 else picked[0]


def read_groups(found: ColumnProfile, request: Request, from_file: bool) -> Grouping:
    grouping = Grouping({}, {})
    combinations = 1
    for key in (Key("group", name) for name in request.by):
        values = list(found.labels[key])
        missing = missing_labels(values, request.missing or ())
        level_of = spellings([value for value in values if value not in missing], from_file) | dict.fromkeys(missing)
        grouping.levels[key] = in_order(set(level_of.values()))
        place = {level: index for index, level in enumerate(grouping.levels[key])}
        grouping.places[key] = {value: place[level] for value, level in level_of.items()}
        combinations *= len(place)
    if combinations >= 2**62:
        check_groups(combinations)
    return grouping


def check_groups(groups: int) -> None:
    if groups > limits.GROUPS:
        raise InputError(
            f"These columns make {groups:,} groups, and the limit is {limits.GROUPS:,}. Use fewer or coarser columns."
        )
