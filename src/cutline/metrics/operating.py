"""Metrics of counts at a threshold that the scores themselves settle: `METRIC@OTHER=NUMBER` and `METRIC@top=K`."""

import math
from dataclasses import replace
from functools import cache

from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import quoted
from cutline.metrics.intervals import AtLevel, AtTop
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate, review_rate


def at_level(metric: Metric, other: Metric, typed: str) -> Metric:
    if other.kind != "threshold" or other is review_rate:
        raise InputError(f"{other.name} does not depend on the threshold, so it cannot settle one for {metric.name}.")
    level, (low, high) = float(number(typed, f"The {other.name} of {metric.name}")), other.range
    if not low <= level <= high or math.isinf(level):
        hint = f" For {level:g}%, write the % sign." if high == 1 < level <= 100 and "%" not in typed else ""
        raise InputError(f"{other.name} lies between {low:g} and {high:g}, but is set to {quoted(typed)}.{hint}")
    return _at_level(metric, other, level)


@cache
def _at_level(metric: Metric, other: Metric, level: float) -> Metric:
    # A share of the rows is a capacity, so it counts as better where less is flagged.
    sign = other.better or -other.trend
    point = AtLevel(metric, other, level, sign, most=sign * other.trend <= 0)
    where = f"{other.name} is at {'least' if sign > 0 else 'most'} {level:g}"
    return replace(
        _of_scores(metric, point, f"At the threshold that flags {'most' if point.most else 'fewest'} while {where}"),
        name=f"{metric.name}@{other.name}={level!r}",
        better=metric.better or metric.trend * (1 if point.most else -1) * abs(other.better),
        moves_with_prevalence=metric.moves_with_prevalence or other.moves_with_prevalence,
        priced=metric.priced or other.priced,
        valued=metric.valued or other.valued,
    )


def at_top(metric: Metric, typed: str) -> Metric:
    rows = number(typed, f"The top of {metric.name}")
    if not 1 <= rows <= 1e15 or rows % 1 or "%" in typed:
        raise InputError(
            f"top is a whole number of rows from 1 up, but is {quoted(typed)}. "
            f"For a share of them, write {metric.name}@flag_rate=1%."
        )
    return _at_top(metric, int(rows))


@cache
def _at_top(metric: Metric, rows: int) -> Metric:
    own = _of_scores(metric, AtTop(metric, flag_rate, rows), f"With the {rows:,} highest scores flagged")
    return replace(own, name=f"{metric.name}@top={rows}", moves_with_prevalence=True)


def _of_scores(metric: Metric, point: AtLevel, where: str) -> Metric:
    return replace(
        metric,
        kind="ranking",
        aliases=(),
        among=None,
        monotone=False,
        trend=0,
        interval=point,
        answers=f"{where}: {metric.answers[0].lower()}{metric.answers[1:]}",
        blind_to=f"Every other threshold. {metric.blind_to}",
        fits="Comparing models where they will work. To deploy a threshold, use a goal: it proves the level too.",
    )
