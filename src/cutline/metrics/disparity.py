"""How far groups lie apart in a metric: `ratio(METRIC)` and `range(METRIC)`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from cutline.basics.errors import InputError
from cutline.metrics.record import Metric

NAME = re.compile(r"\s*(ratio|range)\s*\((.*)\)\s*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Disparity(Metric):
    """Its formula takes the groups' values."""

    of: Metric
    is_ratio: bool

    @property
    def measured(self) -> Metric:
        return self.of

    def __reduce__(self) -> tuple[object, ...]:
        return _of, (self.of, self.is_ratio)


def find(name: str, lookup: Callable[[str], Metric]) -> Disparity | None:
    found = NAME.fullmatch(name)
    return found and _of(lookup(found[2].strip()), found[1].lower() == "ratio")


@cache
def _of(metric: Metric, is_ratio: bool) -> Disparity:
    if is_ratio and metric.range[0] < 0:
        raise InputError(f"{metric.name} can be negative, so its ratio means nothing. Use range({metric.name}).")
    gap = "what is the lowest group's over the highest's" if is_ratio else "how far apart are the groups at most"
    return Disparity(
        name=f"{'ratio' if is_ratio else 'range'}({metric.name})",
        formula=(lambda values: np.min(values) / np.max(values)) if is_ratio else np.ptp,
        of=metric,
        is_ratio=is_ratio,
        kind=metric.kind,
        better=1 if is_ratio else -1,
        range=(0.0, 1.0 if is_ratio else metric.span),
        moves_with_prevalence=metric.moves_with_prevalence,
        answers=f"In {metric.name}, {gap}?",
        blind_to="Whether any group is served well, and the groups between the two extremes.",
        fits="A fairness requirement on groups, such as the four-fifths rule, ratio(pass_rate) >= 0.8.",
        ask="Which error must fall equally on the groups? Where their base rates differ, not all can.",
    )
