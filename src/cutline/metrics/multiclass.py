"""The metrics of many classes. An average applies a binary formula to each class against the rest."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any

import numpy as np

from cutline.basics.arrays import Array, Value
from cutline.basics.errors import InputError
from cutline.basics.wording import nearest, quoted
from cutline.metrics import names, probability, ranking, threshold
from cutline.metrics.class_probabilities import mean_auc, mean_log_loss, top_k_share
from cutline.metrics.counts import Counts
from cutline.metrics.margins import Margins
from cutline.metrics.record import Metric

AVERAGES = ("macro", "weighted", "micro")
_TOP = re.compile(r"top_?([1-9][0-9]{0,5})(?:_accuracy)?")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassMetric(Metric):
    """At a threshold its formula takes `Margins`.

    That of the other kinds takes `ClassProbabilities`. It gives a `RowMean`.
    """

    average: str | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return lookup, (self.name,)


def _extending(binary: Metric, **own: Any) -> ClassMetric:
    facts = {field.name: getattr(binary, field.name) for field in fields(Metric)}
    facts |= {"aliases": (), "among": None, "moves_with_prevalence": True}
    return ClassMetric(**facts | own)


def _like(binary: Metric, **own: object) -> Callable[[Callable[[Margins], Value]], ClassMetric]:
    return lambda formula: _extending(binary, name=formula.__name__, formula=formula, **own)


@_like(threshold.accuracy, among="total")
def accuracy(m: Margins) -> Value:
    return m.over_cells(np.equal) / m.total


@_like(threshold.error_rate, among="total")
def error_rate(m: Margins) -> Value:
    return m.over_cells(np.not_equal) / m.total


@_like(threshold.sensitivity, average="macro", moves_with_prevalence=False)
def balanced_accuracy(m: Margins) -> Value:
    return _mean(threshold.sensitivity, lambda c: c.positives > 0, True, m)


def _kappa(m: Margins, distance: Callable[[Array, Array], Array]) -> Value:
    return 1 - m.over_cells(distance) * m.total / m.by_chance(distance)


@_like(threshold.kappa)
def kappa(m: Margins) -> Value:
    return _kappa(m, np.not_equal)


@_like(threshold.kappa)
def linear_kappa(m: Margins) -> Value:
    return _kappa(m, lambda truth, predicted: np.abs(truth - predicted))


@_like(threshold.kappa)
def quadratic_kappa(m: Margins) -> Value:
    return _kappa(m, lambda truth, predicted: np.square(truth - predicted))


@_like(threshold.mcc)
def mcc(m: Margins) -> Value:
    def terms(c: Counts) -> list[Array]:
        return [c.tp * c.tn - c.fp * c.fn, c.positives * c.negatives, c.flagged * c.passed]

    covariance, actual, predicted = m.over_classes(terms, with_no_class=True)
    return np.where(actual * predicted > 0, covariance / np.sqrt(actual * predicted), np.nan)


@_like(threshold.expected_cost)
def expected_cost(m: Margins) -> Value:
    costs = m.population.costs
    return np.nan if costs is None else m.over_cells(lambda truth, predicted: costs[truth, predicted]) / m.total


log_loss = _extending(probability.log_loss, formula=mean_log_loss)
# Of the top probability as the chance of being right, so its formula is that of two classes.
top_label_ece = _extending(probability.ece, name="top_label_ece")
OF_A_SCALE = (linear_kappa, quadratic_kappa)


def _occurs(c: Counts) -> Array:
    return c.positives + c.fp > 0


def _mean(binary: Metric, weight_of: Callable[[Counts], Array], evenly: bool, m: Margins) -> Value:
    def terms(c: Counts) -> list[Array]:
        values, weights = binary.formula(c), weight_of(c)
        if m.unknown is None:
            values = np.where(np.isnan(values), 0, values)
        else:
            values = np.where(np.isnan(values) | (c.positives == 0), m.unknown, values)
            weights = np.ones_like(values) if evenly else weights
        return [np.where(weights > 0, values * weights, 0), weights]

    total, weight = m.over_classes(terms)
    return total / weight


def _micro(binary: Metric, m: Margins) -> Value:
    def terms(c: Counts) -> list[Array]:
        return [c.tp, c.fp, c.fn, c.tn * _occurs(c) if m.unknown is None else c.tn]

    return binary.formula(Counts(*m.over_classes(terms)))


@cache
def averaged(binary: Metric, how: str) -> ClassMetric:
    formulas: dict[str, Callable[..., Value]] = {}
    if binary is ranking.roc_auc:
        formulas = {"macro": partial(mean_auc, "macro"), "weighted": partial(mean_auc, "weighted")}
    elif binary.kind == "threshold" and not (binary.priced or binary.valued):
        formulas = {
            "macro": partial(_mean, binary, _occurs, True),
            "weighted": partial(_mean, binary, lambda c: c.positives, False),
            "micro": partial(_micro, binary),
        }
    if how not in formulas:
        raise InputError(
            f"There is no {how} average of {binary.name}. Metrics of counts have all three, "
            "and roc_auc has a macro and a weighted one."
        )
    name, moves = f"{how}_{binary.name}", how != "macro" or binary.among != "positives"
    return _extending(binary, name=name, formula=formulas[how], average=how, moves_with_prevalence=moves)


@cache
def top_k(k: int) -> ClassMetric:
    name = f"top_{k}_accuracy"
    return _extending(threshold.accuracy, name=name, formula=partial(top_k_share, k), kind="ranking", among="total")


# The averages that equal the accuracy, and those that do where every prediction names a class.
AS_ACCURACY = (accuracy, averaged(threshold.sensitivity, "weighted"), averaged(threshold.sensitivity, "micro"))
AS_ACCURACY_IF_MATCHED = (averaged(threshold.precision, "micro"), averaged(threshold.f1, "micro"))
macro_roc_auc = averaged(ranking.roc_auc, "macro")
_WHOLE = (accuracy, error_rate, balanced_accuracy, kappa, *OF_A_SCALE, mcc, expected_cost, log_loss, top_label_ece)
_BY_NAME = {m.name: m for m in _WHOLE} | {"cost": expected_cost, "roc_auc": macro_roc_auc, "auc": macro_roc_auc}
_BY_NAME["ece"] = top_label_ece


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
            raise InputError(
                f"{binary.name} is for two classes. For many, there are log_loss, macro_roc_auc and top_label_ece."
            )
        raise InputError(
            f"Each class has its own {name}. Name an average: macro_{name}, weighted_{name} or micro_{name}."
        )
    usual = [f"{how}_{of}" for how in AVERAGES for of in ("f1", "precision", "recall", "specificity")]
    hint = nearest(str(name), [*_BY_NAME, *usual, "top_3_accuracy"]) or " Try accuracy, macro_f1, kappa or mcc."
    raise InputError(f"There is no metric {quoted(name)} for many classes.{hint}")
