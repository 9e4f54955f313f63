"""Columns of numbers and of categories as a model's inputs. All that is learnt here comes from training rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.basics.arrays import Array, ratio
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.typed import NUMBER
from cutline.basics.wording import counted, listed, quoted
from cutline.inputs.labels import looks_missing
from cutline.inputs.profile import Locate

MOST_CATEGORIES, MOST_INPUTS, MOST_CELLS = 500, 2_000, 200_000_000
_FEW_VALUES = 20
# A mark on fewer rows would often separate the classes by chance.
_MISSING_FOR_A_MARK = 10


@dataclass(frozen=True)
class Features:
    # Floats, with NaN where one is missing.
    numbers: dict[str, Array]
    # Codes from 0 in the order of the values. A missing value is a category of its own.
    categories: dict[str, Array]

    @classmethod
    def of(cls, frame: pl.DataFrame, categorical: Collection[str], locate: Locate) -> "Features":
        features = cls({}, {})
        for name in sorted(frame.columns):
            column = frame[name]
            if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
                raise InputError(
                    f"Features are numbers or text, but column {quoted(name)} is neither. Add {option('ignore', name)}."
                )
            if (column.dtype.is_numeric() or column.dtype == pl.Boolean) and name not in categorical:
                features.numbers[name] = _finite(column, locate)
            else:
                features.categories[name] = _codes(column, name in categorical, locate)
        inputs = len(features.numbers) + sum(int(codes.max()) for codes in features.categories.values())
        if inputs > MOST_INPUTS or inputs * len(frame) > MOST_CELLS:
            raise InputError(
                f"A fit takes up to {MOST_INPUTS:,} inputs, one for each number and category, and {MOST_CELLS:,} "
                f"cells, but has {inputs:,} inputs in {counted(len(frame), 'row')}. Use fewer columns or rows."
            )
        return features

    def take(self, which: Array) -> "Features":
        return Features(*({name: own[which] for name, own in kind.items()} for kind in (self.numbers, self.categories)))

    def inputs(self, training: Array) -> Array:
        """For all rows: standardised numbers, and marks for missing ones and for each category but the commonest."""
        columns = [np.empty((len(training), 0))]
        for values in self.numbers.values():
            missing = np.isnan(values)
            if len(seen := values[training & ~missing]) and seen.min() < seen.max():
                columns.append(np.where(missing, 0, ratio(values - seen.mean(), seen.std(), 0))[:, None])
            if np.count_nonzero(missing[training]) >= _MISSING_FOR_A_MARK:
                columns.append(missing[:, None])
        for codes in self.categories.values():
            rows = np.bincount(codes[training])
            rows[rows.argmax()] = 0
            columns.append(codes[:, None] == np.flatnonzero(rows))
        return np.hstack(columns)

    def unseen(self, training: Array) -> int:
        """How many rows have a category that no training row has."""
        return int(np.any([~np.isin(codes, codes[training]) for codes in self.categories.values()], axis=0).sum())

    def findings(self) -> Iterator[Finding]:
        if gaps := [quoted(name) for name, values in self.numbers.items() if np.isnan(values).any()]:
            message = (
                f"Missing numbers in {listed(gaps)} get the training rows' mean and, if many, a mark of their own."
            )
            yield Finding("features-filled-in", message)
        for name, values in self.numbers.items():
            if len(values) > _FEW_VALUES and (np.diff(np.sort(values)) == 1).all():
                message = f"Column {quoted(name)} numbers the rows. If it is an id, add {option('ignore', name)}."
                yield Finding("id-as-feature", message)


def _finite(column: pl.Series, locate: Locate) -> Array:
    values = column.cast(pl.Float64).to_numpy()
    if (broken := np.abs(values) > 1e100).any():
        raise InputError(
            f"Features are finite numbers below 1e100, but column {quoted(column.name)} holds "
            f"{values[broken][0]} at {locate(int(broken.argmax()))}."
        )
    return values


def _codes(column: pl.Series, declared: bool, locate: Locate) -> Array:
    text, name = column.cast(pl.String).str.strip_chars().fill_null(""), column.name
    values = text.unique().sort()
    numeric = values.str.replace(",", ".", literal=True).str.contains(rf"^{NUMBER}\s*%?$")
    words = [value for value in values.filter(~numeric) if value and not looks_missing(value)]
    if not declared and numeric.sum() > max(len(words), 4):
        # Only the file as a whole can show that a decimal comma is at fault, and then no one cell is.
        row = int(text.is_in(words or values.filter(values.str.contains(",")).to_list()).arg_max() or 0)
        raise InputError(
            f"Column {quoted(name)} is mostly numbers, but holds {quoted(text[row])} at {locate(row)}. Correct or "
            f"empty such cells, or add {option('categorical', name)} or {option('ignore', name)}."
        )
    if len(values) > MOST_CATEGORIES or (not declared and len(values) > max(_FEW_VALUES, len(text) / 2)):
        raise InputError(
            f"Column {quoted(name)} has {len(values):,} different values in {counted(len(text), 'row')}, too many "
            f"for categories. If it is an id, a date or free text, add {option('ignore', name)}."
        )
    return (text.rank("dense") - 1).to_numpy().astype(np.intp)
