"""What the rules need to know about the rows. Profiles of batches add up, so every engine gives the same errors."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import check_cases
from cutline.basics.wording import counted, quoted
from cutline.inputs.batch import MOST_DISTINCT, Batch
from cutline.inputs.coding import check_distinct, code_counts, recode
from cutline.inputs.labels import Label, is_missing, looks_missing, missing_labels, understood
from cutline.inputs.numbers import Numbers
from cutline.inputs.request import FREQUENCY, OPTIONAL_ROLES, TRUTH, Key, Request
from cutline.inputs.scales import Markers
from cutline.inputs.vectors import Categorical

Locate = Callable[[int], str]
Where = TypeVar("Where")

_RULES = {
    "weight": "Weights are 0, or numbers from 1e-100 to 1e100",
    "frequency": "Frequencies are whole numbers from 0 to 1e15",
    "cost": "Costs are finite numbers below 1e100",
    "value": "Values are numbers from 0 to 1e50",
}


def position(row: int) -> str:
    return f"row {row + 1:,} (position {row})"


class Origin(NamedTuple):
    # Labels in files are trimmed and merged by rules that arrays and frames are not.
    from_file: bool = False
    locate: Locate = position
    paths: tuple[Path, ...] = ()
    # Reads the files again, with all their columns.
    whole_rows: Callable[[], Iterable[pl.DataFrame]] | None = None


IN_MEMORY = Origin()


class Occurrence(NamedTuple):
    rows: int
    first: int
    value: object = None


@dataclass
class ColumnProfile:
    rows: int = 0
    origin: Origin = IN_MEMORY
    # Each label's rows, among those that have a truth, all their numbers and some weight.
    labels: dict[Key, Counter[Label]] = field(default_factory=dict)
    # Labels that may occur only in the other rows. They name no class.
    uncounted: dict[Key, set[Label]] = field(default_factory=dict)
    # Where each column holds a value that is, or may turn out to be, missing. None stands for a missing number.
    gaps: dict[tuple[Key, Label], Occurrence] = field(default_factory=dict)
    faults: dict[Key, Occurrence] = field(default_factory=dict)
    words: dict[Key, Occurrence] = field(default_factory=dict)
    # The readings that some batch did not allow: of a model as scores or as labels, or of groups as labels.
    ruled_out: set[Key] = field(default_factory=set)
    floats: set[Key] = field(default_factory=set)
    markers: dict[Key, Markers] = field(default_factory=dict)
    # The scores that came as two columns.
    pairs: set[Key] = field(default_factory=set)
    # The sum of the frequencies.
    cases: float = 0

    def extend(self, later: "ColumnProfile", request: Request) -> None:
        """Add the profile of the rows that come next."""
        self.ruled_out |= later.ruled_out
        for key in later.labels.keys() - self.ruled_out:
            self.labels.setdefault(key, Counter()).update(later.labels[key])
            self.uncounted.setdefault(key, set()).update(later.uncounted.get(key, ()))
            distinct, most = len(self.labels[key]) - 1, MOST_DISTINCT[key.role]
            if distinct > most and (key.role == "group" or (key.role == "prediction" and request.undecided)):
                self.ruled_out.add(key)
            else:
                check_distinct(distinct, request.title(key), most)
        _extend(self.gaps, later.gaps, self.rows)
        _extend(self.faults, later.faults, self.rows)
        _extend(self.words, later.words, self.rows)
        for key, markers in later.markers.items():
            self.markers.setdefault(key, Counter()).update(markers)
        self.pairs |= later.pairs
        self.floats |= later.floats
        self.cases += later.cases
        self.rows += later.rows

    def recount(self, labels: dict[Key, Counter[Label]]) -> None:
        for key, counts in labels.items():
            self.uncounted[key] = self.uncounted.get(key, set()) | (self.labels[key].keys() - counts.keys())
            self.labels[key] = counts

    def values(self, key: Key) -> list[Label]:
        gaps = [value for column, value in self.gaps if column == key]
        return list(dict.fromkeys([*self.labels.get(key, ()), *gaps]))

    def present(self, key: Key, request: Request) -> set[Label]:
        values = self.values(key)
        return set(values) - missing_labels(values, request.missing or ())


def _extend(known: dict[Where, Occurrence], later: dict[Where, Occurrence], offset: int) -> None:
    for key, seen in later.items():
        earlier = known.get(key, Occurrence(0, seen.first + offset, seen.value))
        known[key] = earlier._replace(rows=earlier.rows + seen.rows)


def profile(batch: Batch, request: Request) -> ColumnProfile:
    found = ColumnProfile(batch.rows, words={key: Occurrence(1, *word) for key, word in batch.words.items()})
    found.markers = batch.markers
    found.pairs = {Key("score", key.name) for key in batch.numbers if key.role == "complement"}
    named = {understood(label) for label in request.missing or ()}
    for key in request.columns:
        if key in batch.labels:
            _note_labels(found, key, batch.labels[key], named)
        elif key in batch.numbers and key.role not in OPTIONAL_ROLES:
            _note_numbers(found, key, batch.numbers[key], named)
        else:
            found.ruled_out.add(key)
    # A missing answer that may yet be a label does not take its row out of the count.
    excused = [key for key in batch.numbers if key.role == "score"] if request.undecided else []
    kept = counted_rows(batch, [*excused, TRUTH] if request.partly_labelled else excused)
    found.labels = count_labels(batch, kept)
    if kept is not None:
        found.uncounted = {key: set(own.values) - found.labels[key].keys() for key, own in batch.labels.items()}
    return found


def _note_labels(found: ColumnProfile, key: Key, coded: Categorical, named: set[Label]) -> None:
    for code, value in enumerate(coded.values if key.role not in OPTIONAL_ROLES else ()):
        suspect = is_missing(value) or looks_missing(value) or (named and understood(value) in named)
        if suspect and (where := coded.codes == code).any():
            found.gaps[key, value] = _occurrence(where)


def _note_numbers(found: ColumnProfile, key: Key, numbers: Numbers, named: set[Label]) -> None:
    values, missing = numbers.values, numbers.missing
    if missing is not None:
        found.gaps[key, None] = _occurrence(missing)
    if values.dtype.kind == "f" and (missing is None or not missing.all()):
        found.floats.add(key)
    if key.role in _RULES and (broken := _breaks_rule(key, values, missing)) is not None:
        found.faults[key] = _occurrence(broken, values[broken.argmax()].item())
    elif key == FREQUENCY:
        found.cases = float(values.sum(dtype=float, where=True if missing is None else ~missing))
    for code in named if key.role == "score" else ():
        if isinstance(code, int | float) and abs(code) < 2**53 and (where := values == float(code)).any():
            found.gaps[key, code] = _occurrence(where)


def counted_rows(batch: Batch, excused: Collection[Key] = ()) -> Array | None:
    """Those with a truth, some weight, and all numbers, but for the `excused`. None if all are."""
    absent = [] if (weightless := batch.weightless) is None else [weightless]
    for key, numbers in batch.numbers.items():
        if numbers.missing is not None and key.role not in OPTIONAL_ROLES and key not in excused:
            absent.append(numbers.missing)
    truth = None if TRUTH in excused else batch.labels.get(TRUTH)
    if truth is not None and any(blank := list(map(is_missing, truth.values))):
        absent.append(recode(truth, np.array(blank)))
    return ~np.logical_or.reduce(absent) if absent else None


def count_labels(batch: Batch, kept: Array | None) -> dict[Key, Counter[Label]]:
    counts = {}
    for key, coded in batch.labels.items():
        pairs = zip(coded.values, code_counts(coded, kept), strict=True)
        counts[key] = Counter({value: rows for value, rows in pairs if rows})
    return counts


def _occurrence(where: Array, value: object = None) -> Occurrence:
    return Occurrence(int(np.count_nonzero(where)), int(where.argmax()), value)


def _breaks_rule(key: Key, values: Array, missing: Array | None) -> Array | None:
    if values.dtype.kind == "f":
        values = values.astype(float, copy=False)
    if key.role == "cost":
        broken = np.abs(values) > 1e100
    elif key.role == "value":
        broken = (values < 0) | (values > 1e50)
    elif key.role == "weight":
        if values.min(initial=1) >= 1e-100 and values.max(initial=1) <= 1e100:
            return None
        broken = (values != 0) & ((values < 1e-100) | (values > 1e100))
    else:
        broken = (values < 0) | (values > 1e15) | (values != np.floor(values))
    if missing is not None:
        broken &= ~missing
    return broken if broken.any() else None


def check_values(found: ColumnProfile, request: Request, missing: Mapping[Key, Collection[Label]]) -> None:
    """Refuse no rows, missing values that may not be dropped, and numbers that break their column's rule."""
    if not found.rows:
        raise InputError("There are no rows to evaluate.")
    locate = found.origin.locate
    gaps = {(key, value): seen for (key, value), seen in found.gaps.items() if key not in found.ruled_out}
    for (key, value), seen in gaps.items():
        if key.role != "score" or value is None:
            continue
        if not any(understood(label) == value for other, label in gaps if other.role != "score"):
            raise InputError(
                f"{request.title(key)} holds {value}, first at {locate(seen.first)}, "
                f"but {option('missing')} is only for labels. If that is a missing score, leave its cells empty.",
                column=request.title(key),
                row=seen.first,
                value=value,
            )
    for key in request.columns if gaps or found.faults else ():
        title = request.title(key)
        own = [seen for (at, value), seen in gaps.items() if at == key and value in missing.get(key, [None])]
        if own and not request.drop_missing and not (key == TRUTH and request.partly_labelled):
            first = min(seen.first for seen in own)
            raise InputError(
                f"{title} has {counted(sum(seen.rows for seen in own), 'missing value')}, the first at "
                f"{locate(first)}. {_ways_out(key, request)}",
                column=title,
                row=first,
            )
        if fault := found.faults.get(key):
            hint = f" For a sampling weight, use {option('sample_weight')} instead." if key.role == "frequency" else ""
            raise InputError(
                f"{_RULES[key.role]}, but {title[0].lower()}{title[1:]} holds {quoted(fault.value)} at "
                f"{locate(fault.first)} ({counted(fault.rows, 'such row')} in all).{hint}",
                column=title,
                row=fault.first,
                value=fault.value,
            )
    check_cases(found.cases, "The frequencies")


def _ways_out(key: Key, request: Request) -> str:
    partly = option("partly_labelled", True)
    if key == TRUTH and request.strata is not None:
        return f"Fill in every label, or let the labelled rows of each stratum stand in for the rest with {partly}."
    drop = f"Complete the data, or leave such rows out with {option('drop_missing', True)}"
    if key.role == "prediction":
        wrong, abstain = option("unmatched", "wrong"), option("unmatched", "abstain")
        return f"{drop}, or count them as mistakes with {wrong}, or as abstentions with {abstain}."
    return f"{drop}. If only some rows were labelled, say {partly}." if key == TRUTH else f"{drop}."
