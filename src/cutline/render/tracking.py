"""A summary's numbers under flat names, for an experiment tracker."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real

import polars as pl

from cutline.render.summary import Summary

_ENDS = {"value": "", "low": "_low", "high": "_high", "bound": "_bound", "p_adjusted": "_p"}
_Named = Iterator[tuple[str, object]]


def as_metrics(summary: Summary) -> dict[str, float]:
    """What is undefined or infinite is left out."""
    return {
        name: float(value)
        for name, value in _named(summary)
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    }


def _named(summary: Summary) -> _Named:
    if summary.status is not None:
        yield "met", int(summary.status in ("met", "ok"))
    facts = summary.facts()
    for key, fact in facts.items():
        if key == "conditions" and isinstance(fact, list):
            for condition in fact:
                subjects = [_safe(condition[of]) for of in ("model", "group", "class", "label") if of in condition]
                yield from _ends("/".join(["required", *subjects, _safe(condition["metric"])]), condition)
        elif key == "differences" and isinstance(fact, pl.DataFrame):
            for row in fact.to_dicts():
                yield from _ends(f"{_safe(row['a'])}_minus_{_safe(row['b'])}/{_safe(row['metric'])}", row)
        elif key == "periods" and isinstance(fact, pl.DataFrame) and len(fact):
            latest = fact.drop("period").row(-1, named=True)
            yield from ((f"latest/{_safe(name)}", value) for name, value in latest.items())
        elif key == "alarms" and isinstance(fact, list):
            yield key, len(fact)
        elif isinstance(fact, Mapping):
            yield from _inside(key, fact)
        else:
            yield key, fact


def _inside(key: str, facts: Mapping[str, object]) -> _Named:
    """Estimates by metric, and the summaries of models, groups or classes by name."""
    taken: set[str] = set()
    for name, fact in facts.items():
        own = _safe(name)
        while own in taken:
            own += "_"
        taken.add(own)
        if isinstance(fact, Summary):
            yield from ((f"{own}/{inner}", value) for inner, value in _named(fact))
        elif key == "metrics" and isinstance(fact, Mapping):
            yield from _ends(own, fact)
        elif key in ("confusion", "decomposition"):
            yield own, fact


def _ends(name: str, estimate: Mapping[str, object]) -> _Named:
    return ((name + suffix, estimate.get(end)) for end, suffix in _ENDS.items())


def _safe(name: object) -> str:
    """In the few characters that all trackers take."""
    return re.sub(r"[^\w.\- ]|^\.|^$", "_", str(name).replace("@", "_at_"))
