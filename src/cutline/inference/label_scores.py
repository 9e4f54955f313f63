"""What each label's scores say about the averages of a metric that needs no threshold."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.basics.options import option
from cutline.basics.threads import in_parallel
from cutline.basics.wording import quoted
from cutline.counts.columns import ColumnRows, ColumnSample, RowValues
from cutline.inference.differences import Difference
from cutline.inference.label_averages import LabelAverages, Linearized
from cutline.inference.matrix import EMPTY
from cutline.inference.scores import ScoreInference
from cutline.metrics.influence_curves import Curves, influence_curves, summed_influence
from cutline.metrics.multilabel import OF_A_ROW, LabelMetric, precision_without_own
from cutline.metrics.ranking import average_precision
from cutline.metrics.record import Metric

_CELLS_AT_ONCE = 2**20


class LabelScores(LabelAverages):
    def __init__(
        self, sample: ColumnSample, model: str, each: Mapping[str, ScoreInference], pool: Callable[[], ScoreInference]
    ) -> None:
        """`each` has the labels by name, and `pool` makes one of them all."""
        super().__init__(sample, model, next(iter(each.values())).scenario)
        self._names, self._each, self._pool = list(each), list(each.values()), pool

    @lazy
    def _pooled(self) -> ScoreInference:
        return self._pool()

    def _parts(self, metric: LabelMetric) -> tuple[list[ScoreInference], Array]:
        """What is averaged, and the weight of each."""
        if metric.average not in ("macro", "weighted"):
            return [self._pooled], np.ones(1)
        positives = np.array([own.ranking.total("weight")[0] for own in self._each])
        return self._each, positives if metric.average == "weighted" else np.ones(len(positives))

    def _values_of(self, metric: LabelMetric) -> Array:
        def value(own: ScoreInference) -> float:
            positives, negatives = own.ranking.total("cases")
            # As in scikit-learn.
            one_class = metric.of is average_precision and not (positives and negatives)
            return float(positives > 0) if one_class else own.value(metric.of)

        parts, weights = self._parts(metric)
        return np.where(weights > 0, in_parallel(value, parts, len(parts) * len(self.sample.cells)), 0)

    def _of_labels(self, metric: LabelMetric) -> float:
        weights = self._parts(metric)[1]
        return float(ratio(math.fsum(self._values_of(metric) * weights), math.fsum(weights)))

    def _of_rows(self, metric: LabelMetric) -> RowValues | None:
        formula = OF_A_ROW.get(metric.of) if metric.average == "samples" else None
        return formula and partial(_row_values, self.model, formula)

    def reason(self, metric: Metric) -> str:
        assert isinstance(metric, LabelMetric)
        if self._of_rows(metric):
            return "some rows have no label, or have them all"
        parts, weights = self._parts(metric)
        place = int(np.isnan(self._values_of(metric)).argmax())
        reason = parts[place].reason(metric.of) if weights.any() else EMPTY["positives"]
        if len(parts) == 1 or reason not in EMPTY.values() or not weights.any():
            return reason
        return f"{reason} for {quoted(self._names[place])}, which {option('labels')} can leave out"

    def _linearize(self, metric: LabelMetric) -> Linearized:
        (parts, weights), values, value = self._parts(metric), self._values_of(metric), self.value(metric)
        shares = weights / weights.sum()
        known = np.array([not own.reason(metric.of) for own in parts]) & (shares > 0)
        curves: list[Curves | None] = [None] * len(parts)
        pulls, bias = np.zeros((2, len(parts))), 0.0
        for place in np.flatnonzero(known).tolist():
            own, share = parts[place], shares[place]
            curves[place] = _curves(metric, own, share, value)
            pulls[:, place] = share * _pulls(metric.of, own)
            if metric.of is average_precision:
                bias += share * (values[place] - precision_without_own(own.ranking))
        open_share = float(shares[~known].sum())
        centres = [
            float(shares[known] @ values[known]) + open_share * end if open_share else value for end in metric.range
        ]
        repeats = len(self._each) // len(parts)
        influence = partial(summed_influence, self.model, curves * repeats)
        return Linearized(centres, influence, self.together(np.tile(pulls, repeats)), bias)

    def _is_linear(self, metric: Metric) -> bool:
        return metric.influence is not None

    def method(self, metric: Metric) -> str:
        return super().method(metric) if self._is_linear(metric) else "mean-of-limits"

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        """Without influences, the labels are taken to err together, which is the worst case."""
        assert isinstance(metric, LabelMetric)
        if self._is_linear(metric):
            return super().raw_bound(metric, alpha, side, proof, growth)
        parts, weights = self._parts(metric)
        if len(parts) < len(self._each):
            # The pool has lost its clusters too, so each counts as one case.
            growth *= self.size(metric)[0] / sum(self._pooled.ranking.total("cases"))
        counted = [(own, weight) for own, weight in zip(parts, weights / weights.sum(), strict=True) if weight]
        return math.fsum(w * own.bound(metric.of, alpha, side, proof=proof, growth=growth) for own, w in counted)

    def minus(self, other: LabelAverages, metric: Metric) -> Difference | None:
        return super().minus(other, metric) if self._is_linear(metric) else None


def _curves(metric: LabelMetric, own: ScoreInference, share: float, mean: float) -> Curves:
    estimator, size = own.estimator(metric.of), own.sizes[0]
    positives, negatives = influence_curves(metric.of, own.ranking, estimator.totals)
    values = positives.values
    if metric.kind == "ranking":
        # A few positives lie closer to their own mean than to the true one.
        values = values * math.sqrt(size / max(size - 1, 0.5))
    # A label's own distance from the mean counts where its weight varies, or where one row shows no other spread.
    if metric.average == "weighted" or (metric.kind == "ranking" and size < 1.5):
        values = values + ratio(estimator.value - mean, estimator.totals.mass[0], 0)
    return positives._replace(values=share * values), negatives.scaled(share)


def _pulls(metric: Metric, own: ScoreInference) -> Array:
    """How far one unseen case could lower a label's value, and raise it."""
    estimator = own.estimator(metric)
    step = float(estimator.steps(np.ones(2)).max())
    if math.isinf(metric.span):
        return np.array([step if metric.better > 0 else 0.0, step])
    # One false alarm on top lowers the precision at every positive.
    steps = step * np.array([max(1, estimator.value * math.log1p(1 / step)) if metric is average_precision else 1, 1])
    return np.abs(np.array(metric.range) - estimator.value) * steps / (metric.span + steps)


def _row_values(model: str, formula: Callable[[Array, Array], Array], rows: ColumnRows) -> Array:
    truth, scores = rows.indicators, rows.scores[model]
    assert truth is not None
    step = _CELLS_AT_ONCE // len(truth)
    parts = [slice(start, start + step) for start in range(0, len(rows), step)]
    return np.concatenate([np.empty(0), *(formula(truth[:, part], scores[:, part]) for part in parts)])
