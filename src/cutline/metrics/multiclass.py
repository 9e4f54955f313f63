"""The metrics of many classes. An average applies a binary formula to each class against the rest."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, quoted
from cutline.metrics import names, probability, ranking, threshold
from cutline.metrics.counts import Counts
from cutline.metrics.margins import SPENT, SQUARED_STEPS, STEPS, Margins
from cutline.metrics.record import Metric

AVERAGES = ("macro", "weighted", "micro")
_TOP = re.compile(r"top_?([1-9][0-9]{0,5})(?:_accuracy)?")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassMetric(Metric):
    """At a threshold its formula takes `Margins`. The other kinds need each row's probabilities."""

    # The binary metric that it extends.
    like: Metric
    average: str | None = None
    # For a top-k accuracy, the k.
    top: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return lookup, (self.name,)


def _extending(like: Metric, **own: Any) -> ClassMetric:
    facts = {field.name: getattr(like, field.name) for field in fields(Metric)}
    facts |= {"like": like, "aliases": (), "among": None, "moves_with_prevalence": True}
    return ClassMetric(**facts | own)


def _like(binary: Metric, **own: Any) -> Callable[[Callable[[Margins], Array]], ClassMetric]:
    return lambda formula: _extending(binary, name=formula.__name__, formula=formula, **own)


@_like(threshold.accuracy, among="total")
def accuracy(m: Margins) -> Array:
    return m.hits.sum(axis=0) / m.total


@_like(threshold.error_rate, among="total")
def error_rate(m: Margins) -> Array:
    return (m.actual - m.hits).sum(axis=0) / m.total


@_like(threshold.sensitivity, average="macro", moves_with_prevalence=False)
def balanced_accuracy(m: Margins) -> Array:
    return _mean(m.hits / m.actual, m.actual > 0)


@_like(threshold.kappa)
def kappa(m: Margins) -> Array:
    by_chance = (m.actual * (m.predicted.sum(axis=0) - m.predicted[:-1])).sum(axis=0)
    return 1 - (m.actual - m.hits).sum(axis=0) * m.total / by_chance


@_like(threshold.kappa)
def linear_kappa(m: Margins) -> Array:
    actual, predicted = m.actual.cumsum(axis=0), m.predicted[:-1].cumsum(axis=0)
    by_chance = (actual * (predicted[-1] - predicted) + predicted * (actual[-1] - actual)).sum(axis=0)
    return 1 - m.sums[STEPS] * m.total / by_chance


@_like(threshold.kappa)
def quadratic_kappa(m: Margins) -> Array:
    places = np.arange(len(m.actual))[:, None]
    from_mean = places - (places * (m.actual / m.total)).sum(axis=0)
    return 1 - m.sums[SQUARED_STEPS] / (from_mean**2 * (m.actual + m.predicted[:-1])).sum(axis=0)


@_like(threshold.mcc)
def mcc(m: Margins) -> Array:
    covariance = (m.hits * m.total - m.actual * m.predicted[:-1]).sum(axis=0)
    actual, predicted = ((side * (side.sum(axis=0) - side)).sum(axis=0) for side in (m.actual, m.predicted))
    return np.where(actual * predicted > 0, covariance / np.sqrt(actual * predicted), np.nan)


@_like(threshold.expected_cost)
def expected_cost(m: Margins) -> Array:
    return m.sums[SPENT] / m.total


log_loss = _extending(probability.log_loss)
OF_A_SCALE = (linear_kappa, quadratic_kappa)


def _mean(values: Array, weights: Array) -> Array:
    return np.where(weights > 0, values * weights, 0).sum(axis=0) / weights.sum(axis=0)


def _average(binary: Metric, how: str, m: Margins) -> Array:
    counts = m.one_vs_rest()
    if how == "micro":
        return binary.formula(Counts(*((cell * m.occurs).sum(axis=0) for cell in counts[:4])))
    values = binary.formula(counts)
    return _mean(np.where(np.isnan(values), m.undefined, values), m.occurs if how == "macro" else m.actual)


@cache
def averaged(binary: Metric, how: str) -> ClassMetric:
    of_counts = binary.kind == "threshold" and binary is not threshold.expected_cost
    if not of_counts and (binary is not ranking.roc_auc or how == "micro"):
        raise InputError(
            f"There is no {how} average of {binary.name}. Metrics of counts have all three, "
            "and roc_auc has a macro and a weighted one."
        )
    facts = {"formula": partial(_average, binary, how)} if of_counts else {}
    moves = how != "macro" or binary.among != "positives"
    return _extending(binary, name=f"{how}_{binary.name}", average=how, moves_with_prevalence=moves, **facts)


@cache
def top_k(k: int) -> ClassMetric:
    return _extending(threshold.accuracy, name=f"top_{k}_accuracy", kind="ranking", among="total", top=k)


macro_roc_auc = averaged(ranking.roc_auc, "macro")
_WHOLE = (accuracy, error_rate, balanced_accuracy, kappa, *OF_A_SCALE, mcc, expected_cost, log_loss)
_BY_NAME = {m.name: m for m in _WHOLE} | {"cost": expected_cost, "roc_auc": macro_roc_auc, "auc": macro_roc_auc}


def find(name: str) -> ClassMetric | None:
    plain = name.strip().lower().replace("-", "_").replace(" ", "_")
    how, _, rest = plain.partition("_")
    if how in AVERAGES and (binary := names.find(rest)):
        return averaged(binary, how)
    return top_k(int(top[1])) if (top := _TOP.fullmatch(plain)) else _BY_NAME.get(plain)


def lookup(name: object) -> ClassMetric:
    if isinstance(name, str) and (known := find(name)):
        return known
    if isinstance(name, str) and (binary := names.find(name)):
        if binary.kind != "threshold":
            raise InputError(f"{binary.name} is for two classes. For many, there are log_loss and macro_roc_auc.")
        raise InputError(
            f"Each class has its own {name}. Name an average: macro_{name}, weighted_{name} or micro_{name}."
        )
    usual = [f"{how}_{of}" for how in AVERAGES for of in ("f1", "precision", "recall", "specificity")]
    hint = nearest(str(name), [*_BY_NAME, *usual, "top_3_accuracy"]) or " Try accuracy, macro_f1, kappa or mcc."
    raise InputError(f"There is no metric {quoted(name)} for many classes.{hint}")


def value_of(metric: Metric, margins: Margins) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(margins.total > 0, metric.formula(margins), math.nan)
