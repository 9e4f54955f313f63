"""What the rules need to know about the rows. Surveys of batches add up, so every engine gives the same errors."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import counted, quoted
from cutline.inputs.batch import MOST_DISTINCT, Batch
from cutline.inputs.coding import check_distinct, code_counts, recode
from cutline.inputs.labels import is_missing, looks_missing, understood
from cutline.inputs.request import TRUTH, Key, Request

Locate = Callable[[int], str]

_RULES = {
    "weight": "Weights are 0, or numbers from 1e-100 to 1e100",
    "frequency": "Frequencies are whole numbers from 0 to 1e15",
    "cost": "Costs are finite numbers below 1e100",
}


class Sighting(NamedTuple):
    rows: int
    first: int
    value: Any = None


@dataclass
class ColumnProfile:
    rows: int = 0
    # Each label's rows, among those that have a truth, all their numbers and some weight.
    labels: dict[Key, Counter[Any]] = field(default_factory=dict)
    # Where each column holds a value that is, or may turn out to be, missing. None stands for a missing number.
    gaps: dict[tuple[Key, Any], Sighting] = field(default_factory=dict)
    faults: dict[Key, Sighting] = field(default_factory=dict)

    def extend(self, later: "ColumnProfile", request: Request) -> None:
        """Add the survey of the rows that come next."""
        for key, counts in later.labels.items():
            self.labels.setdefault(key, Counter()).update(counts)
            check_distinct(len(self.labels[key]) - 1, request.titles()[key], MOST_DISTINCT[key.role])
        _extend(self.gaps, later.gaps, self.rows)
        _extend(self.faults, later.faults, self.rows)
        self.rows += later.rows

    def values(self, key: Key) -> list[Any]:
        return list(dict.fromkeys([*self.labels[key], *(value for column, value in self.gaps if column == key)]))


def _extend(known: dict[Any, Sighting], later: dict[Any, Sighting], offset: int) -> None:
    for key, seen in later.items():
        earlier = known.get(key, Sighting(0, seen.first + offset, seen.value))
        known[key] = earlier._replace(rows=earlier.rows + seen.rows)


def profile(batch: Batch, request: Request) -> ColumnProfile:
    found = ColumnProfile(batch.rows)
    absent = [] if (weightless := batch.weightless()) is None else [weightless]
    for key, numbers in batch.numbers.items():
        if numbers.missing is not None:
            found.gaps[key, None] = _sighting(numbers.missing)
            absent.append(numbers.missing)
        if key.role in _RULES and (broken := _breaks_rule(key, numbers.values, numbers.missing)) is not None:
            found.faults[key] = _sighting(broken)._replace(value=numbers.values[broken.argmax()].item())
    named = {understood(label) for label in request.missing or ()}
    for key in (key for key in batch.numbers if named and key.role == "score"):
        for code in (code for code in named if isinstance(code, int | float) and abs(code) < 2**53):
            if (where := batch.numbers[key].values == float(code)).any():
                found.gaps[key, code] = _sighting(where)
    for key, coded in batch.labels.items():
        for code, value in enumerate(coded.values if key.role != "group" else ()):
            suspect = is_missing(value) or looks_missing(value) or (named and understood(value) in named)
            if suspect and (where := coded.codes == code).any():
                found.gaps[key, value] = _sighting(where)
        if key == TRUTH and any((key, value) in found.gaps and is_missing(value) for value in coded.values):
            absent.append(recode(coded, np.array([is_missing(value) for value in coded.values])))
    kept = ~np.logical_or.reduce(absent) if absent else None
    for key, coded in batch.labels.items():
        counts = zip(coded.values, code_counts(coded, kept).tolist(), strict=True)
        found.labels[key] = Counter({value: rows for value, rows in counts if rows})
    return found


def _sighting(where: Array) -> Sighting:
    return Sighting(int(np.count_nonzero(where)), int(where.argmax()))


def usual_weights(values: Array) -> bool:
    """None is 0, missing or out of range."""
    return bool(values.min(initial=1) >= 1e-100 and values.max(initial=1) <= 1e100)


def _breaks_rule(key: Key, values: Array, missing: Array | None) -> Array | None:
    if values.dtype.kind == "f":
        values = values.astype(float, copy=False)
    if key.role == "cost":
        broken = np.abs(values) > 1e100
    elif key.role == "weight":
        if usual_weights(values):
            return None
        broken = (values != 0) & ((values < 1e-100) | (values > 1e100))
    else:
        broken = (values < 0) | (values > 1e15) | (values != np.floor(values))
    if missing is not None:
        broken &= ~missing
    return broken if broken.any() else None


def position(row: int) -> str:
    return f"row {row + 1:,} (position {row})"


def check_values(
    found: ColumnProfile, request: Request, missing: Mapping[Key, Collection[Any]], locate: Locate
) -> None:
    """Refuse no rows, missing values that may not be dropped, and numbers that break their column's rule."""
    if not found.rows:
        raise InputError("There are no rows to evaluate.")
    in_labels = {understood(value) for key, value in found.gaps if key.role != "score"}
    for (key, value), seen in found.gaps.items():
        if key.role == "score" and value is not None and value not in in_labels:
            raise InputError(
                f"{request.titles()[key]} holds {value}, first at {locate(seen.first)}, "
                f"but {option('missing')} is only for labels. If that is a missing score, leave its cells empty."
            )
    for key, title in request.titles().items() if found.gaps or found.faults else ():
        gaps = [seen for (at, value), seen in found.gaps.items() if at == key and value in missing.get(key, [None])]
        if gaps and not request.drop_missing:
            also = f", or count them as mistakes with {option('unmatched', 'wrong')}"
            raise InputError(
                f"{title} has {counted(sum(seen.rows for seen in gaps), 'missing value')}, the first at "
                f"{locate(min(seen.first for seen in gaps))}. Complete the data, or leave such rows out with "
                f"{option('drop_missing', True)}{also if key.role == 'prediction' else ''}."
            )
        if fault := found.faults.get(key):
            hint = f" For a sampling weight, use {option('sample_weight')} instead." if key.role == "frequency" else ""
            raise InputError(
                f"{_RULES[key.role]}, but {title[0].lower()}{title[1:]} holds {quoted(fault.value)} at "
                f"{locate(fault.first)} ({counted(fault.rows, 'such row')} in all).{hint}"
            )
