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
_FACTOR = rf"({NUMBER}\s*%?)"
_SCALED = re.compile(rf"{_FACTOR}\s*\*\s*(\S.*)|(\S.*?)\s*\*\s*{_FACTOR}")


@dataclass(frozen=True, eq=False)
class RowCost:
    """A cost that differs by row: `factor` times a column, given by its name or its values."""

    column: object
    factor: float = 1.0

    def __repr__(self) -> str:
        name = printable(self.column) if isinstance(self.column, str) else "per row"
        return name if self.factor == 1 else f"{self.factor:g}*{name}"


@dataclass(frozen=True, kw_only=True)
class Costs:
    """The cost of one case in each cell of the matrix. Lower is better, and a benefit is negative.

    Each is a number, an array with a value for every row, or a column's name with an optional factor.
    In a review band, a reviewed row costs the number `review`, and then as much as the right decision does.

    >>> import cutline as cl
    >>> cl.Costs(fp=5, fn="amount", tp="0.2*amount")
    Costs(tp=0.2*amount, fp=5, fn=amount, tn=0)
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
        return {cell: repr(cost) if isinstance(cost, RowCost) else cost for cell, cost in self._stated.items()}

    @property
    def _stated(self) -> dict[str, float | RowCost]:
        return {cell: getattr(self, cell) for cell in (OUTCOMES if self.review else CELLS)}

    def __repr__(self) -> str:
        return f"Costs({', '.join(f'{cell}={cost!r}' for cell, cost in self._stated.items())})"

    def __str__(self) -> str:
        return ", ".join(f"{cell}={cost}" for cell, cost in self.to_dict().items() if cost != 0) or "all 0"


def _cost(given: object, cell: str) -> float | RowCost:
    what = f"The cost {cell}"
    if isinstance(given, str) and not re.fullmatch(_FACTOR, given.strip()[:400]):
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
    if not 0 < len(text) < 400 or ("*" in text and not _SCALED.fullmatch(text)):
        raise InputError(f"{what} must be a number, a column, or such as 0.2*amount, but is {quoted(text)}.")
    if scaled := _SCALED.fullmatch(text):
        return RowCost(scaled[2] or scaled[3], _finite(scaled[1] or scaled[4], what))
    return RowCost(text[1:].strip(), -1) if text.startswith("-") else RowCost(text)


def as_costs(given: object) -> Costs | None:
    if given is None or isinstance(given, Costs):
        return given
    if isinstance(given, dict) and set(given) <= set(OUTCOMES):
        return Costs(**given)
    raise InputError(f"Costs are given as cl.Costs(fp=..., fn=...), but got {quoted(given)}.")
