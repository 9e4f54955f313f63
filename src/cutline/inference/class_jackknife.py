"""The jackknife of any formula of a matrix of many classes, or of its difference between two models."""

from collections.abc import Sequence

import numpy as np

from cutline.basics.arrays import Array, ratio, steady
from cutline.basics.lazy import lazy
from cutline.counts.contingency import ContingencyTable
from cutline.inference.class_limits import Limits, UnseenWeights, class_means, cumulants_of, hidden_bias
from cutline.inference.distributions import HIGH, LOW
from cutline.inputs.population import Population
from cutline.inputs.request import CLUSTER, TRUTH, Key
from cutline.metrics.margins import LEAST_STEP, Margins, MatrixCells
from cutline.metrics.multiclass import OF_A_SCALE
from cutline.metrics.record import Metric

# An unseen case is tried in this many of the columns that pull hardest, and of those that weigh most.
_COLUMNS = 6


class Jackknife:
    """With two `models`, every value is the first one's less the second's."""

    def __init__(self, cells: ContingencyTable, models: Sequence[Key], population: Population) -> None:
        if cells.weighted:
            # Products of four counts must not overflow, and a power of two changes no digit.
            cells = cells.reweighted(np.full(len(population), 2.0 ** -np.frexp(cells.maxima[0, 0])[1]))
        self._given, self._models, self._population = cells, models, population
        self._cells = cells.restated(population.priors)

    @lazy
    def _unseen(self) -> list[UnseenWeights]:
        return [UnseenWeights(self._given, model, self._population) for model in self._models]

    @lazy
    def _matrices(self) -> list[Margins]:
        pooled = {model: self._cells.only(TRUTH, model) for model in self._models}
        cells = [MatrixCells(own.keys[TRUTH], own.keys[model], own["weight"]) for model, own in pooled.items()]
        return [Margins.of(own, self._population) for own in cells]

    def values(self, metric: Metric) -> list[float]:
        return [float(_value(metric, matrix)) for matrix in self._matrices]

    def limits(self, metric: Metric, method: str) -> Limits:
        weight, signs = self._cells["weight"], np.array([1, -1][: len(self._models)])
        with np.errstate(invalid="ignore", over="ignore"):
            each = [self._slopes(metric, *model) for model in zip(self._matrices, self._models, strict=True)]
            slopes, smooth = each[0] - each[1] if len(each) > 1 else each[0]
            # Slopes at the sample add up to 0, so what is left after half a step is half of the curvature's bias.
            bias = -2 * float(steady(np.sum, smooth * weight))
            centred = slopes - steady(np.sum, slopes * weight) / steady(np.sum, weight)
            cumulants = cumulants_of(self._cells, centred, self._population)
            centres, unseen, biases = [], [], []
            for side in (LOW, HIGH):
                ends = [self._worst(metric, place, each[place][0], side * sign) for place, sign in enumerate(signs)]
                values, pulls, hidden = zip(*ends, strict=True)
                centres.append(float(signs @ values))
                unseen.append(float(np.fmax.reduce(np.sum(pulls, axis=0), initial=0)))
                biases.append(max(-side * bias, 0) + sum(hidden))
            value = float(signs @ self.values(metric))
            error = np.sqrt(cumulants.variance / max(cumulants.effect.factors[0], 1))
            stretch = [self._stretch(metric, centred, ratio(2 * side, error, 0), signs) for side in (LOW, HIGH)]
        return Limits(value, method, centres, unseen, cumulants, biases, stretch, span=metric.span)

    def _stretch(self, metric: Metric, slopes: Array, distance: float, signs: Array) -> float:
        """The value's real move over its linear one, when the cells move the likeliest way that shifts it.

        A recall with three heavy misses rises faster and faster as they go.
        """
        cells, truth, classes = self._cells, self._cells.keys[TRUTH], len(self._population)
        if self._population.priors is not None:
            slopes = slopes - class_means(cells, slopes, classes)[truth]
        step = np.maximum(distance * slopes * cells["square"], -0.9 * cells["weight"])
        if not 1e-12 < abs(linear := float(steady(np.sum, step * slopes))) < np.inf:
            return 1.0
        moves = []
        for model, before, value in zip(self._models, self._matrices, self.values(metric), strict=True):
            after = Margins.of(MatrixCells(truth, cells.keys[model], cells["weight"] + step), self._population)
            moves.append(_value(metric, after.assuming(value)) - _value(metric, before.assuming(value)))
        return float(np.fmax(signs @ moves / linear, 1))

    def _slopes(self, metric: Metric, matrix: Margins, model: Key) -> Array:
        """What leaving out half a case, or half a cluster, of each entry does to the value, by unit of weight.

        That gives the share of a small class an unbiased variance, which a whole case would overstate. The only case
        of a class shows no spread, so in the first row it is left out whole, and its class becomes an average one.
        """
        cells, matrix = self._cells, matrix.assuming(float(_value(metric, matrix)))
        truth, predicted = cells.keys[TRUTH], cells.keys[model]
        case = np.maximum(cells["square"] / cells["weight"], LEAST_STEP * cells["weight"])
        if CLUSTER in cells.keys:
            case = cells["weight"]

        def slopes(which: Array | slice, step: Array) -> Array:
            without = _value(metric, matrix.changed(MatrixCells(truth[which], predicted[which], -step[which])))
            return (_value(metric, matrix) - np.where(np.isnan(without), 0, without)) / step[which]

        both = np.tile(slopes(slice(None), case / 2), (2, 1))
        least = np.minimum(matrix.counts.positives[truth], matrix.counts.flagged[predicted])
        if (alone := least < case * (1 + 1e-9)).any():
            both[0, alone] = slopes(alone, case)
        return both

    def _worst(self, metric: Metric, place: int, slopes: Array, side: int) -> tuple[float, Array, float]:
        """One model's value with unknown classes towards `side`, each class's hardest pull, and `hidden_bias`."""
        matrix, unseen = self._matrices[place].assuming(metric.range[int(side == HIGH)]), self._unseen[place]
        classes, value = np.arange(len(self._population)), float(_value(metric, matrix))
        columns = self._columns(metric, matrix, unseen, side)
        truth, predicted = np.tile(classes, len(columns)), np.concatenate(columns)

        def pulls(weight: Array) -> Array:
            moves = _value(metric, matrix.changed(MatrixCells(truth, predicted, weight))) - value
            if self._population.priors is not None:
                # The case takes its weight from the others of its class.
                moves -= class_means(self._cells, slopes, len(classes))[truth] * weight
            return side * moves.reshape(len(columns), -1)

        weight, hidden = unseen.of(truth, predicted), 0.0
        if self._given.weighted:
            excess = unseen.beyond_usual(truth, weight)
            hidden = hidden_bias(pulls(excess / 2), pulls(excess))
        return value, np.fmax.reduce(pulls(weight), axis=0), hidden

    def _columns(self, metric: Metric, matrix: Margins, unseen: UnseenWeights, side: int) -> list[Array]:
        """The predictions worth trying, each for every true class."""
        classes, costs, weights = np.arange(len(self._population)), self._population.costs, unseen.by_prediction
        if metric.priced and costs is not None:
            columns, pull = [classes, (side * costs[:, :-1]).argmax(axis=1)], side * costs[:, :-1].mean(axis=0)
        else:
            # A wrong column pulls alike whatever the truth, so it is tried on a case of no class.
            trial = MatrixCells(
                np.full_like(classes, len(classes)), classes, np.maximum(weights[0], weights[0].max() / 1e6)
            )
            columns, pull = [classes], side * _value(metric, matrix.changed(trial)).round(12)
        orders = [np.lexsort(keys) for keys in ((*weights, pull), (pull, *weights), (pull, *weights[::-1]))]
        outermost = {0, len(classes) - 1} if metric in OF_A_SCALE else set()
        picked = outermost.union(*(order[-_COLUMNS:] for order in orders))
        return columns + [np.full_like(classes, column) for column in picked]


def _value(metric: Metric, matrix: Margins) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return metric.clipped(metric.formula(matrix))
