"""Which rows to hold out, such as "rgroup < 10 or site == 'north'". It is parsed, never run as code."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.typed import NUMBER, number
from cutline.basics.wording import counted, quoted
from cutline.inputs.labels import folded, is_missing
from cutline.inputs.numbers import as_numbers
from cutline.inputs.profile import Locate

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUALITY = ("=", "==", "!=")
_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|`[^`]*`|[<>=!]+|[^\s<>=!"'`]+|\S)""")
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_EXAMPLE = "reads like 'rgroup < 10' or 'year >= 2024 and site == north'"


@dataclass(frozen=True)
class RowCondition:
    column: str
    operator: str
    value: str

    @property
    def of_numbers(self) -> bool:
        return self.operator in _ORDER and not re.fullmatch(_DATE, self.value)

    def holds(self, cells: pl.Series, locate: Locate) -> Array:
        if self.of_numbers:
            numbers = as_numbers(cells, self.column)
            self._refuse(numbers.missing, "missing value", locate)
            return _ORDER[self.operator](numbers.values, number(self.value, f"The number in {option('test')}"))
        text = cells.cast(pl.String).str.strip_chars()
        values = text.unique().to_list()
        missing = text.is_in(list(filter(is_missing, values)), nulls_equal=True)
        self._refuse(missing.to_numpy(), "missing value", locate)
        if self.operator in _ORDER:
            self._refuse((~text.str.contains(f"^{_DATE}")).to_numpy(), "non-ISO date", locate)
            return _ORDER[self.operator](text.str.head(10), self.value).to_numpy()
        equal = text.is_in([value for value in values if _plain(value) == _plain(self.value)]).to_numpy()
        return ~equal if self.operator == "!=" else equal

    def _refuse(self, rows: Array | None, what: str, locate: Locate) -> None:
        if rows is not None and rows.any():
            raise InputError(
                f"{option('test')} must decide every row, but column {quoted(self.column)} has "
                f"{counted(int(rows.sum()), what)}, the first at {locate(int(rows.argmax()))}."
            )


def _plain(text: str) -> object:
    value = folded(text)
    return float(value) if isinstance(value, str) and re.fullmatch(NUMBER, value) else value


@dataclass(frozen=True)
class RowFilter:
    """It holds where all the clauses of any one alternative do."""

    text: str
    alternatives: tuple[tuple[RowCondition, ...], ...]

    @property
    def clauses(self) -> list[RowCondition]:
        return [clause for alternative in self.alternatives for clause in alternative]

    def holds(self, frame: pl.DataFrame, locate: Locate) -> Array:
        each = [[clause.holds(frame[clause.column], locate) for clause in clauses] for clauses in self.alternatives]
        return np.logical_or.reduce([np.logical_and.reduce(masks) for masks in each])


def parse_condition(text: str) -> RowFilter:
    if not isinstance(text, str):
        raise InputError(f"{option('test')} {_EXAMPLE}, but is {quoted(text)}.")
    if len(text) > limits.GOAL_CHARACTERS:
        raise InputError(f"{option('test')} may have {limits.GOAL_CHARACTERS:,} characters, but has {len(text):,}.")
    alternatives = _parted(_TOKEN.findall(text), "or")
    clauses = (tuple(_clause(own, text) for own in _parted(tokens, "and")) for tokens in alternatives)
    return RowFilter(text, tuple(clauses))


def _parted(tokens: list[str], word: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token.lower() == word:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _clause(tokens: list[str], text: str) -> RowCondition:
    signs = [place for place, token in enumerate(tokens) if token[0] in "<>=!"]
    if len(signs) != 1 or any(token in "\"'`" for token in tokens):
        raise InputError(f"{option('test')} {_EXAMPLE}, but is {quoted(text)}.")
    sign = tokens[signs[0]]
    column, value = (
        " ".join(token[1:-1] if token[0] in "\"'`" else token for token in side).strip()
        for side in (tokens[: signs[0]], tokens[signs[0] + 1 :])
    )
    if not column or not value or sign not in (*_ORDER, *_EQUALITY):
        raise InputError(f"{option('test')} {_EXAMPLE}, with <, <=, >, >=, == or !=, but is {quoted(text)}.")
    clause = RowCondition(column, sign, value)
    if clause.of_numbers:
        number(value, f"What follows {sign} in {option('test')}, unless it is a date such as 2024-12-31,")
    return clause
