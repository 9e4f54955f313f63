"""The library's formulas as JavaScript. They are plain arithmetic, so running them on symbols writes them out."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cutline.analysis.outlines import shares
from cutline.inputs.costs import CELLS
from cutline.metrics.counts import Counts
from cutline.metrics.names import lookup


def _operator(sign: str) -> tuple[Callable[[object, object], "Symbol"], Callable[[object, object], "Symbol"]]:
    return (lambda own, other: Symbol(f"({own} {sign} {other})"), lambda own, other: Symbol(f"({other} {sign} {own})"))


@dataclass(frozen=True)
class Symbol:
    text: str

    __add__, __radd__ = _operator("+")
    __sub__, __rsub__ = _operator("-")
    __mul__, __rmul__ = _operator("*")
    __truediv__, __rtruediv__ = _operator("/")
    __pow__, __rpow__ = _operator("**")

    def __str__(self) -> str:
        return self.text


def script(metrics: Iterable[str]) -> str:
    """Defines `formulas`, whose functions take and give objects shaped like `Counts`."""
    tp, fp, fn, tn = (Symbol(f"c.{cell}") for cell in CELLS)
    counts = Counts(tp, fp, fn, tn, (Symbol("c.spent[0]"), Symbol("c.spent[1]")))
    named = "".join(f"    {json.dumps(name)}: (c) => {lookup(name).formula(counts)},\n" for name in metrics)
    return (
        "const formulas = {\n"
        f"  priced: (c, prices) => {_object(counts.priced([Symbol(f'prices.{cell}') for cell in CELLS]))},\n"
        f"  atPrevalence: (c, prevalence) => {_object(counts.at_prevalence(Symbol('prevalence')))},\n"
        f"  shares: (c) => {_object(shares(counts))},\n"
        f"  metrics: {{\n{named}  }},\n}};\n"
    )


def _object(counts: Counts) -> str:
    assert counts.spent is not None
    cells = ", ".join(f"{cell}: {getattr(counts, cell)}" for cell in CELLS)
    return f"({{ {cells}, spent: [{counts.spent[0]}, {counts.spent[1]}] }})"
