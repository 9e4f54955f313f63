"""Limits for a statistic of many classes, from its rows' influences and one more worst case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.basics.arrays import Array, ratio, steady, sums_by
from cutline.counts.contingency import ContingencyTable
from cutline.inference.design import INDEPENDENT, Design, DesignEffect
from cutline.inference.differences import Difference
from cutline.inference.distributions import HIGH, special, t_score, z_score
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, STRATUM, TRUTH, Key


class Cumulants(NamedTuple):
    """Of a statistic's error if the rows were independent, and how the design changes that."""

    variance: float
    third: float
    effect: DesignEffect
    # The degrees of freedom of that variance.
    freedom: float = math.inf


def class_means(cells: ContingencyTable, influence: Array, classes: int) -> Array:
    totals = sums_by(cells.keys[TRUTH], classes, influence * cells["weight"])
    return ratio(totals, cells.by_class("weight", classes), 0)


def cumulants_of(cells: ContingencyTable, influence: Array, population: Population) -> Cumulants:
    """`influence` is that of a unit of weight in each entry of `cells`."""
    weight, square, classes = cells["weight"], cells["square"], len(population)
    if population.priors is not None:
        # Priors hold the classes' shares still, so only the spread within a class counts, if it has two rows.
        mass = cells.by_class("weight", classes)
        sizes = (mass * ratio(mass, cells.by_class("square", classes), 0))[cells.keys[TRUTH]]
        within = influence - class_means(cells, influence, classes)[cells.keys[TRUTH]]
        influence = np.where(sizes > 1.5, within * np.sqrt(sizes / np.maximum(sizes - 1, 0.5)), influence)
    squares = influence**2 * square
    variance, third = (float(steady(np.sum, terms)) for terms in (squares, squares * influence * (square / weight)))
    if not cells.keys.keys() & {CLUSTER, STRATUM} or not math.isfinite(variance):
        return Cumulants(variance, 2 * third, INDEPENDENT)
    effect = Design.of(cells.as_rows()).effect(influence)
    # Where a rare class makes most of the variance, only the clusters that hold it can measure that.
    freedom = np.minimum(effect.freedom, np.maximum(effect.witnesses - 1, 1)).min()
    return Cumulants(variance, 2 * third, effect._replace(freedom=float(freedom)))


class UnseenWeights:
    """The weight of a case that the sample lacks. Rows may have been drawn by their class, or by their prediction.

    It may be as heavy as the others of its class, unless cases with its prediction are seen to be lighter than those
    of the same class; and likewise the other way round.
    """

    def __init__(self, cells: ContingencyTable, model: Key, population: Population) -> None:
        size, matrix = len(population) + 1, cells.only(TRUTH, model)
        self._usual = ratio(matrix.by_class("weight", size), matrix.by_class("cases", size), 0)
        self._factors = np.ones(size)
        if population.priors is not None:
            mass = matrix.by_class("weight", size - 1)
            self._factors[:-1] = ratio(population.priors * mass.sum(), mass, 0)
        self._classes, self._prediction_tilts = _weights_along(matrix, TRUTH, model, size)
        self._predictions, self._class_tilts = _weights_along(matrix, model, TRUTH, size)

    def beyond_usual(self, truth: Array, weight: Array) -> Array:
        """By how much each weight exceeds the mean one of its class."""
        return np.maximum(weight - (self._usual * self._factors)[truth], 0)

    def of(self, truth: Array, predicted: Array) -> Array:
        """Restated for the priors."""
        as_class = self._classes[truth] * self._prediction_tilts[predicted]
        return np.maximum(as_class, self._predictions[predicted] * self._class_tilts[truth]) * self._factors[truth]

    @property
    def by_prediction(self) -> Array:
        """The two things that it depends on, on the first axis."""
        return np.array([self._predictions, self._prediction_tilts])[:, :-1]

    @property
    def by_class(self) -> Array:
        """Whatever the prediction."""
        return (np.maximum(self._classes, self._predictions.max() * self._class_tilts) * self._factors)[:-1]


def _weights_along(matrix: ContingencyTable, key: Key, other: Key, size: int) -> tuple[Array, Array]:
    """A heavy case's weight for each value of `key`; and for each of `other`, how light its cases are beside those."""
    if not matrix.weighted:
        return np.ones(size), np.ones(size)
    line, crossing = matrix.keys[key], matrix.keys[other]
    cases, weight, square = (sums_by(line, size, matrix[name]) for name in ("cases", "weight", "square"))
    heaviest = np.zeros(size)
    np.maximum.at(heaviest, line, matrix["weight"] / matrix["cases"] if matrix.heaviest is None else matrix.heaviest)
    # The weight that gives a sum its skew, were the weights lognormal. Of two levels it is the heavier.
    by_size = ratio(square, weight, 0)
    heavy = np.minimum(by_size * ratio(by_size * cases, weight, 0), heaviest)
    # The least-squares slope of each cell's weights on those of the rest of its line.
    beside = ratio(np.maximum(weight[line] - matrix["weight"], 0), cases[line] - matrix["cases"], 0)
    products = sums_by(crossing, size, beside * matrix["weight"])
    tilts = ratio(products, sums_by(crossing, size, beside * beside * matrix["cases"]), 1)
    return heavy, np.minimum(tilts, 1)


def hidden_bias(half: Array, whole: Array) -> float:
    """Every class may lack a heavy case, and a ratio that lacks one is biased by its curvature.

    Given how far half of such a case and a whole one would move the value, with the classes on the last axis. One
    class is left out, as it gets the worst unseen case in full.
    """
    each = np.fmax.reduce(np.atleast_2d(2 * half - whole), axis=0, initial=0)
    return float(np.sort(each)[:-1].sum())


@dataclass
class Limits(Difference):
    """A shifted gamma with the statistic's first three cumulants, after one more case that pulls towards the limit.

    For a count of rare errors this is the exact Poisson limit. Each pair is for the low side and for the high one.
    """

    value: float
    method: str
    # The value if the classes that the sample says nothing of were at their worst, and at their best.
    centres: Sequence[float]
    # How far the worst unseen case would move the value.
    unseen: Sequence[float]
    cumulants: Cumulants
    # How far the value may be biased away from each side.
    biases: Sequence[float] = (0.0, 0.0)
    # How much further the statistic moves with its rows than their influences say.
    stretch: Sequence[float] = (1.0, 1.0)
    # Where an interval is Student's, and only a proof allows for the skew: how much of `unseen` the interval takes.
    unseen_in_test: Sequence[float] | None = None
    span: float = math.inf

    def bound(self, alpha: float, side: int, proof: bool = False, growth: float = 1) -> float:
        variance, third, effect, freedom = self.cumulants
        factor, heavier = (float(own[0]) for own in effect.at(alpha, growth))
        case = self.unseen[side == HIGH] * heavier
        if self.unseen_in_test is not None and not proof:
            case, third = self.unseen_in_test[side == HIGH] * heavier, 0.0
        variance, third = variance * factor + case * case, side * third * factor**2 + 2 * case * case * case
        if not math.isfinite(self.centres[side == HIGH] + variance + third + self.biases[side == HIGH]):
            return side * math.inf
        deviate = _skewed_deviate(alpha, float(ratio(third, variance**1.5, 0)))
        if alpha < 0.5 and math.isfinite(freedom):
            deviate *= float(t_score(alpha, freedom * growth)) / z_score(alpha)
        # The bias is itself estimated, so it only ever widens the interval, as a second error beside the case.
        shift = math.hypot(case, self.biases[side == HIGH] / growth)
        reach = shift + deviate * math.sqrt(variance) * self.stretch[side == HIGH]
        return self.centres[side == HIGH] + side * max(reach, 0)


def _skewed_deviate(alpha: float, skewness: float) -> float:
    """What a standardised gamma of this skewness exceeds with probability `alpha`."""
    if abs(skewness) < 1e-4:
        return z_score(alpha)
    # One case alone gives a skewness of 2.
    shape = max(4 / skewness**2, 1)
    if skewness > 0:
        return float(special().gammainccinv(shape, alpha) - shape) / math.sqrt(shape)
    return float(shape - special().gammaincinv(shape, alpha)) / math.sqrt(shape)
