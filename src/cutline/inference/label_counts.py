"""What each label's decisions say about the averages of a metric of counts."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.basics.lazy import lazy
from cutline.counts.columns import ColumnRows, ColumnSample, RowValues
from cutline.counts.table import TN, CountTable
from cutline.inference.class_matrix import share_of
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.label_averages import LabelAverages, Linearized
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.weights import unseen_weights
from cutline.metrics.multilabel import LabelMetric, subset_accuracy
from cutline.metrics.record import Metric
from cutline.metrics.threshold import sensitivity


class CountAverage:
    """Of the cells tp, fp, fn and tn, with the labels on the second axis. An undefined label counts as 0."""

    def __init__(self, metric: LabelMetric, cells: Array, scenario: Scenario) -> None:
        self._metric, self._cells, self._scenario = metric, cells, scenario
        # Products of four counts must not overflow, and a power of two changes no digit.
        self._unit = 2.0 ** -np.frexp(cells.max())[1]

    def _formula(self, cells: Array) -> Value:
        return self._scenario.value(self._metric.of, CountTable.of_cases(cells * self._unit))

    def unknown(self, cells: Array) -> Array:
        """The labels that the rows say nothing of. Without positives, an F1 of 0 is no evidence."""
        of = self._metric.of
        return np.isnan(self._formula(cells)) | ((cells[0] + cells[2] == 0) & (of.among is None and not of.priced))

    def _terms(self, cells: Array, unknown: float | None) -> Array:
        if self._metric.average == "micro":
            return cells
        values = self._formula(cells)
        values = (
            np.where(np.isnan(values), 0, values) if unknown is None else np.where(self.unknown(cells), unknown, values)
        )
        weights = cells[0] + cells[2] if self._metric.average == "weighted" else np.ones_like(values)
        return np.array([np.where(weights > 0, values, 0) * weights, weights])

    def _combined(self, totals: Array) -> Value:
        return self._formula(totals) if self._metric.average == "micro" else ratio(totals[0], totals[1])

    def value(self, unknown: float | None = None) -> float:
        return float(self._combined(self._terms(self._cells, unknown).sum(axis=1)))

    def changed(self, steps: Array) -> list[Array]:
        """The cells, once with each of the four moved by its steps."""
        return [np.maximum(self._cells + steps * cell[:, None], 0) for cell in np.eye(4)]

    def moves(self, steps: Array, unknown: float) -> Array:
        """How the value moves if one cell of one label takes its step."""
        terms = self._terms(self._cells, unknown)
        with np.errstate(invalid="ignore"):
            others = terms.sum(axis=1, keepdims=True) - terms
            moved = [self._combined(others + self._terms(cells, unknown)) for cells in self.changed(steps)]
            return np.array(moved) - self.value(unknown)


class LabelCounts(LabelAverages):
    def __init__(
        self, sample: ColumnSample, model: str, scenario: Scenario, tables: Sequence[CountTable], cuts: Sequence[Array]
    ) -> None:
        """For each label: its matrix, and the cut from `ScoreScale.cut` that gives it."""
        super().__init__(sample, model, scenario)
        self._tables, self._cells_of = tables, partial(_cells, model, cuts)

    def sums(self, name: str) -> Array:
        return np.stack([table[name] for table in self._tables], axis=-1)

    def average(self, metric: LabelMetric) -> CountAverage:
        return CountAverage(metric, self.sums("weight"), self.scenario)

    def _of_labels(self, metric: LabelMetric) -> float:
        return self.average(metric).value()

    def reason(self, metric: Metric) -> str:
        assert isinstance(metric, LabelMetric)
        pooled = CountTable.of_cases(self.sums("cases").sum(axis=1))
        return MatrixInference(pooled, self.scenario).reason(metric.of if metric.average == "micro" else sensitivity)

    def _of_rows(self, metric: LabelMetric) -> RowValues | None:
        return partial(_row_values, self._cells_of, metric.of, self.scenario) if metric.average == "samples" else None

    @lazy
    def _unseen(self) -> Array:
        return np.stack([unseen_weights(table) for table in self._tables], axis=-1)

    def _linearize(self, metric: LabelMetric) -> Linearized:
        """By leaving out half a case of each cell, as for many classes."""
        average, weight, value = self.average(metric), self.sums("weight"), self.value(metric)
        case = ratio(self.sums("square"), weight, 0)
        slopes = -ratio(average.moves(-case / 2, value), case / 2, 0)
        # Slopes at the sample add up to 0, so what is left after half a step is half of the curvature's bias.
        bias = -2 * float((slopes * weight).sum())
        if metric.average != "micro":
            # A label's only case shows no spread, so it is left out whole, and the label becomes an average one.
            alone = np.array([average.unknown(cells) for cells in average.changed(-case * (1 + 1e-9))])
            whole = -ratio(average.moves(-case * (1 + 1e-9), value), case, 0)
            slopes = np.where(alone & (np.abs(whole) > np.abs(slopes)), whole, slopes)
        ends = zip((LOW, HIGH), metric.range, strict=True)
        pulls = np.array([np.fmax.reduce(side * average.moves(self._unseen, end), initial=0) for side, end in ends])
        centres = [average.value(end) for end in metric.range]
        return Linearized(centres, partial(_summed, self._cells_of, slopes), self.together(pulls), bias)

    @lazy
    def _flawless_rows(self) -> MatrixInference:
        flawless = partial(_row_values, self._cells_of, subset_accuracy.of, self.scenario)
        cells, values = self.sample.evaluated(flawless)
        return share_of(cells, values > 0.5, self.scenario)

    def method(self, metric: Metric) -> str:
        return self._flawless_rows.method(sensitivity) if metric is subset_accuracy else super().method(metric)

    def raw_bound(self, metric: Metric, alpha: float, side: int, proof: bool, growth: float) -> float:
        if metric is subset_accuracy:
            return float(self._flawless_rows.raw_bound(sensitivity, alpha, side, proof, growth))
        return super().raw_bound(metric, alpha, side, proof, growth)


def _cells(model: str, cuts: Sequence[Array], rows: ColumnRows) -> Array:
    """The cell that each case is in, with a row for each label."""
    cells = np.empty(rows.scores[model].shape, np.uint8)
    for place, (scores, cut) in enumerate(zip(rows.scores[model], cuts, strict=True)):
        flagged = scores >= cut[0] if len(cut) else np.zeros(len(rows), bool)
        cells[place] = np.uint8(TN) - flagged.view(np.uint8) * np.uint8(2) - rows.positive(place).view(np.uint8)
    return cells


def _summed(cells_of: RowValues, slopes: Array, rows: ColumnRows) -> Array:
    total = np.zeros(len(rows))
    for cells, own in zip(cells_of(rows), slopes.T, strict=True):
        total += own.take(cells)
    return total


def _row_values(cells_of: RowValues, metric: Metric, scenario: Scenario, rows: ColumnRows) -> Array:
    cells = cells_of(rows)
    counts = [(cells == cell).sum(axis=0, dtype=np.uint16) for cell in range(4)]
    values = scenario.value(metric, CountTable.of_cases(counts))
    return np.where(np.isnan(values), 0.0, values)
