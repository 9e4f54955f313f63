"""What each of the four outcomes costs."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.typed import NUMBER, number
from cutline.basics.wording import printable, quoted

CELLS = ("tp", "fp", "fn", "tn")
OUTCOMES = (*CELLS, "review")
_LONGEST = 400
_FACTOR = rf"({NUMBER}\s*%?)"
_SCALED = re.compile(rf"{_FACTOR}\s*\*\s*(\S.*)|(\S.*?)\s*\*\s*{_FACTOR}")
_CONSTANT_FIRST = re.compile(rf"(?P<constant>{NUMBER}\s*%?)\s*(?P<sign>[+-])\s*(?P<term>\S.*)")
_CONSTANT_LAST = re.compile(rf"(?P<term>\S.*?)\s*(?<![0-9.][eE])(?P<sign>[+-])\s*(?P<constant>{NUMBER}\s*%?)")


@dataclass(frozen=True, eq=False)
class RowCost:
    """A cost that differs by row: `constant` plus `factor` times a column, given by its name or its values."""

    column: object
    factor: float = 1.0
    constant: float = 0.0

    @property
    def formula(self) -> str:
        """As it is typed, with every digit."""
        name = self.column if isinstance(self.column, str) else "per row"
        factor, constant = (repr(float(value)).removesuffix(".0") for value in (self.factor, self.constant))
        term = name if self.factor == 1 else f"{factor}*{name}"
        return f"{constant}{'' if self.factor < 0 else '+'}{term}" if self.constant else term

    def __repr__(self) -> str:
        return printable(self.formula, 80)


@dataclass(frozen=True, kw_only=True)
class Costs:
    """The cost of one case in each cell of the matrix. Lower is better, and a benefit is negative.

    Each is a number, an array with a value for every row, or a column's name with an optional factor and constant.
    In a review band, a reviewed row costs the number `review`, and then as much as the right decision does.

    >>> import cutline as cl
    >>> cl.Costs(fp=5, fn="amount", tp="15 + 2% * amount")
    Costs(tp=15+0.02*amount, fp=5, fn=amount, tn=0)
    >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9, costs=cl.Costs(fp=20, fn=1)).expected_cost
    1.1
    """

    tp: Any = 0
    fp: Any = 0
    fn: Any = 0
    tn: Any = 0
    review: Any = 0

    def __post_init__(self) -> None:
        for cell in OUTCOMES:
            object.__setattr__(self, cell, _cost(getattr(self, cell), cell))
        if isinstance(self.review, RowCost):
            raise InputError(f"A review costs one number, such as 4, but here it is {self.review}. Give its mean.")

    @property
    def cells(self) -> tuple[Any, ...]:
        return self.tp, self.fp, self.fn, self.tn

    @property
    def vary_by_row(self) -> bool:
        return any(isinstance(cost, RowCost) for cost in self.cells)

    def flipped(self) -> "Costs":
        """The same costs, with the other class as the positive one.

        >>> import cutline as cl
        >>> cl.Costs(fp=20, fn=1).flipped()
        Costs(tp=0, fp=1, fn=20, tn=0)
        """
        return Costs(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp, review=self.review)

    def to_dict(self) -> dict[str, float | str]:
        """As JSON holds them.

        >>> import cutline as cl
        >>> cl.Costs(fp=5, fn="amount").to_dict()
        {'tp': 0, 'fp': 5, 'fn': 'amount', 'tn': 0}
        """
        return {cell: cost.formula if isinstance(cost, RowCost) else cost for cell, cost in self._stated.items()}

    @property
    def _stated(self) -> dict[str, float | RowCost]:
        return {cell: getattr(self, cell) for cell in (OUTCOMES if self.review else CELLS)}

    def __repr__(self) -> str:
        return f"Costs({', '.join(f'{cell}={cost!r}' for cell, cost in self._stated.items())})"

    def __str__(self) -> str:
        return ", ".join(f"{cell}={cost!r}" for cell, cost in self._stated.items() if cost != 0) or "all 0"


def _cost(given: object, cell: str) -> float | RowCost:
    what = f"The cost {cell}"
    if isinstance(given, str) and not re.fullmatch(_FACTOR, given.strip()[:_LONGEST]):
        return _column_cost(given.strip(), what)
    if isinstance(given, str | Real | Decimal | np.generic) or given is None:
        return _finite(given, what)
    return given if isinstance(given, RowCost) else RowCost(given)


def _finite(given: object, what: str) -> float:
    value = number(given, what)
    if not math.isfinite(value) or abs(value) > 1e100:
        raise InputError(f"{what} must be a finite number below 1e100, but is {quoted(given)}.")
    return value


def _column_cost(text: str, what: str) -> RowCost:
    # Names such as cost-2 and 30-day loss are columns.
    is_sum = len(text) < _LONGEST and any(mark in text for mark in ("*", "+", " - "))
    if is_sum and (found := _CONSTANT_FIRST.fullmatch(text) or _CONSTANT_LAST.fullmatch(text)):
        term, constant = _term(found["term"], text, what), _finite(found["constant"], what)
        sign = -1 if found["sign"] == "-" else 1
        if found.re is _CONSTANT_FIRST:
            return RowCost(term.column, sign * term.factor, constant)
        return RowCost(term.column, term.factor, sign * constant)
    return _term(text, text, what)


def _term(term: str, text: str, what: str) -> RowCost:
    scaled = _SCALED.fullmatch(term) if len(term) < _LONGEST else None
    column = scaled[2] or scaled[3] if scaled else term
    if not 0 < len(term) < _LONGEST or "*" in column or re.fullmatch(_FACTOR, column):
        raise InputError(f"{what} must be a number, a column, or such as 15+0.02*amount, but is {quoted(text)}.")
    if scaled:
        return RowCost(column, _finite(scaled[1] or scaled[4], what))
    return RowCost(term[1:].strip(), -1) if term.startswith("-") else RowCost(term)


def are_binary(costs: object) -> bool:
    return isinstance(costs, Costs) or (isinstance(costs, dict) and set(costs) <= set(OUTCOMES))


def as_costs(given: object) -> Costs | None:
    if given is None or isinstance(given, Costs):
        return given
    if isinstance(given, dict) and are_binary(given):
        return Costs(**given)
    raise InputError(f"Costs are given as cl.Costs(fp=..., fn=...), but got {quoted(given)}.")
