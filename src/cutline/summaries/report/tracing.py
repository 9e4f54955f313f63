"""NumPy code as JavaScript. A function that is called on `Symbols` writes out each step that it takes.

That holds for any function that does not branch on its numbers, and that joins arrays with `np.stack`.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partialmethod, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from cutline.basics.arrays import Array

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}
_SIGNS |= {"greater": ">", "greater_equal": ">=", "less": "<", "less_equal": "<=", "equal": "==", "not_equal": "!="}
_SIGNS |= {"bitwise_and": "&", "bitwise_or": "|"}
_STEPS = {name: f"{{}}{sign}{{}}" for name, sign in _SIGNS.items()} | {
    "negative": "-{}",
    "invert": "!{}",
    "absolute": "Math.abs({})",
    "maximum": "Math.max({},{})",
    "minimum": "Math.min({},{})",
    "sqrt": "Math.sqrt({})",
    "exp": "Math.exp({})",
    "log": "Math.log({})",
    "isnan": "Number.isNaN({})",
    "isfinite": "Number.isFinite({})",
    "where": "{}?{}:{}",
    "clip": "Math.min(Math.max({},{}),{})",
    # The page's special.js has these.
    "fmax": "fmax({},{})",
    "fmin": "fmin({},{})",
    "ndtr": "ndtr({})",
    "gammaincinv": "gammaincinv({},{})",
    "betaincinv": "betaincinv({},{},{})",
}
_REARRANGING = (np.stack, np.hstack, np.vstack, np.concatenate, np.repeat, np.tile, np.resize, np.broadcast_to)
_OF_THE_SHAPE = (np.zeros_like, np.ones_like, np.full_like, np.shape, np.size, np.ndim)
_NAME = re.compile(r"\b_[0-9a-f]+\b")


class Program:
    """The steps of one function. A step that is taken twice is written once."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def argument(self, name: str, *shape: int) -> Any:
        """It stands in for a number or an array of that shape."""
        terms = [name + "".join(f"[{place}]" for place in index) for index in np.ndindex(shape)]
        return Symbols(self, np.array([self.step(term) for term in terms], object).reshape(shape))

    def step(self, expression: str) -> str:
        return self._names.setdefault(expression, f"_{len(self._names):x}")

    def each(self, operation: str, *operands: object) -> "Symbols":
        write = np.frompyfunc(lambda *terms: self.step(_STEPS[operation].format(*terms)), len(operands), 1)
        return Symbols(self, write(*map(_terms, operands)))

    def function(self, parameters: str, result: str) -> str:
        """Without the steps that the result does not need."""
        needed, kept = set(_NAME.findall(result)), []
        for expression, name in reversed(self._names.items()):
            if name in needed:
                needed.update(_NAME.findall(expression))
                kept.append(f"{name}={expression}")
        declared = f"const {','.join(reversed(kept))};" if kept else ""
        return f"({parameters})=>{{{declared}return {result}}}"


class Symbols(NDArrayOperatorsMixin):
    """An array of the names of a program's steps."""

    def __init__(self, program: Program, terms: object) -> None:
        self.program, self.terms = program, np.asarray(terms, object)
        self.shape, self.ndim = self.terms.shape, self.terms.ndim

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: object, out: object = None) -> object:
        if ufunc is np.frexp:
            return None, Symbols(self.program, self.program.step(f"(Math.floor(Math.log2({self}))+1)"))
        return self.program.each(ufunc.__name__, *operands) if method == "__call__" else NotImplemented

    def __array_function__(self, function: Callable[..., Any], types: object, given: Any, named: Any) -> object:
        first, *rest = given
        if function in _REARRANGING:
            terms: Any = list(map(_terms, first)) if isinstance(first, list | tuple) else _terms(first)
            return Symbols(self.program, function(terms, *rest, **named))
        if function in _OF_THE_SHAPE:
            return function(np.zeros(self.shape), *rest, **named)
        if function is np.nan_to_num:
            return self.program.each("where", np.isnan(first), named.get("nan", 0), first)
        if function is np.count_nonzero:
            # No symbol is known not to be 0.
            return 0
        return self.program.each(function.__name__, *given) if function.__name__ in _STEPS else NotImplemented

    def _reduced(self, operation: str, axis: int | None = None, keepdims: bool = False, initial: Any = None) -> Any:
        rows = self.terms.reshape(-1) if axis is None else np.moveaxis(self.terms, axis, 0)
        operands = [Symbols(self.program, row) for row in rows]
        operands += [] if initial is None else [Symbols(self.program, _terms(np.full(rows.shape[1:], initial)))]
        reduced = reduce(lambda first, second: self.program.each(operation, first, second), operands)
        return Symbols(self.program, np.expand_dims(reduced.terms, axis or 0)) if keepdims else reduced

    sum = partialmethod(_reduced, "add")
    max = partialmethod(_reduced, "maximum")
    min = partialmethod(_reduced, "minimum")

    def reshape(self, *shape: Any) -> "Symbols":
        return Symbols(self.program, self.terms.reshape(*shape))

    def copy(self) -> "Symbols":
        return Symbols(self.program, self.terms.copy())

    def __getitem__(self, which: Any) -> "Symbols":
        return Symbols(self.program, self.terms[which])

    def __setitem__(self, which: Any, value: object) -> None:
        self.terms[which] = _terms(value)[()]

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator["Symbols"]:
        return (self[place] for place in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("A report runs this code on symbols, so it cannot branch on a number. Use np.where.")

    def __str__(self) -> str:
        return f"[{','.join(map(str, self))}]" if self.ndim else self.terms.item()


def written(value: object) -> str:
    """Python's JSON spells NaN and Infinity as JavaScript does."""
    if isinstance(value, Symbols):
        return str(value)
    text = json.dumps(np.asarray(value).tolist())
    return f"({text})" if text.startswith("-") else text


def _terms(operand: object) -> Array:
    if isinstance(operand, Symbols):
        return operand.terms
    values = np.asarray(operand, object)
    return np.array([written(value) for value in values.flat], object).reshape(values.shape)
