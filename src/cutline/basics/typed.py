"""Single numbers as users type or pass them."""

import math
import re
from decimal import Decimal
from numbers import Integral, Real

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
_TYPED = re.compile(rf"({NUMBER}|[+-]?inf(?:inity)?)\s*(%?)", re.IGNORECASE)


def number(value: object, what: str) -> int | float:
    """`value`, which may be text such as "2%", as a number. Whole numbers stay exact."""
    if hasattr(value, "__dlpack__") and hasattr(value, "item") and getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, str) and len(value) < 400 and (found := _TYPED.fullmatch(value.strip())):
        digits, per_cent = found.groups()
        if per_cent:
            return float(Decimal(digits) / 100)
        return int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 40 else float(digits)
    if isinstance(value, Integral) and abs(int(value)) < 10**300:
        return int(value)
    if isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, Integral) and not math.isnan(value):
        return float(value)
    hint = " Write decimals with a point." if isinstance(value, str) and "," in value else ""
    raise InputError(f"{what} must be a number, but is {quoted(value)}.{hint}")


def whole_number(given: object, what: str, least: int, most: int) -> int:
    if not least <= (value := number(given, what)) <= most or value % 1:
        raise InputError(f"{what} is a whole number from {least:,} to {most:,}, but is {quoted(given)}.")
    return int(value)


def share(value: object, what: str) -> float:
    """A number strictly between 0 and 1."""
    result = number(value, what)
    if not 0 < result < 1:
        hint = (
            f" For {result:g}%, write {result / 100:g} or '{result:g}%'."
            if 1 < result < 100 and "%" not in str(value)
            else ""
        )
        raise InputError(f"{what} must lie between 0 and 1, but is {quoted(value)}.{hint}")
    return float(result)


def check_cases(total: float, what: str) -> None:
    if total > limits.CASES:
        raise InputError(
            f"Cases are counted exactly up to 1e15 in all, but {what.lower()} add up to {total:,.0f}. "
            "If they are weights and not cases, give them as weights."
        )
