"""A summary as strict JSON holds it."""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl

from cutline.render.summary import Facts, Summary

_SCHEMA = 1


def as_dict(summary: Summary) -> Facts:
    status = {} if summary.status is None else {"status": summary.status}
    facts = {"schema": _SCHEMA, **summary.facts(), **status, "findings": [own.to_dict() for own in summary.findings]}
    return {name: _strict(fact) for name, fact in facts.items()}


def _strict(fact: object) -> object:
    """It has neither NaN nor infinities. A label of a type that it lacks becomes text."""
    if isinstance(fact, float):
        if math.isinf(fact):
            return "Infinity" if fact > 0 else "-Infinity"
        return None if math.isnan(fact) else float(fact)
    if fact is None or isinstance(fact, str | int):
        return fact
    if isinstance(fact, Mapping):
        return {name: _strict(inner) for name, inner in fact.items()}
    if isinstance(fact, list | tuple):
        return [_strict(inner) for inner in fact]
    if isinstance(fact, np.ndarray):
        # Arrays hold counts, shares and costs, which are finite.
        return fact.tolist()
    if isinstance(fact, Summary):
        return as_dict(fact)
    return _strict(fact.to_dicts()) if isinstance(fact, pl.DataFrame) else str(fact)
