"""A metric in each period, and on the windows that end there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cutline.analysis.monitoring.labelling import LabelCoverage, labelled_rows
from cutline.analysis.monitoring.tally import FLAG, NEGATIVE, PASS, POSITIVE, REVIEW, UNLABELLED, Actions, Tally
from cutline.basics.arrays import Array
from cutline.counts.band import BandTable
from cutline.counts.model_scores import ModelScores
from cutline.counts.sample import Sample
from cutline.counts.table import CountTable, count_rows
from cutline.decisions.gate import margin
from cutline.decisions.goals import Condition
from cutline.decisions.sequential import block_level, sliding_level, trailing, windows_for
from cutline.engines.dataset import sample_of
from cutline.engines.log import Log
from cutline.inference.band import BandInference
from cutline.inference.base import Inference
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.batch import Batch
from cutline.inputs.rows import Rows, Sums
from cutline.metrics.record import Metric
from cutline.metrics.threshold import flag_rate, pass_rate, review_rate

WITHOUT_LABELS = (flag_rate, review_rate, pass_rate)
_ACTION = "action"


class Readings(NamedTuple):
    """Each has an axis of periods, and one of streams: all rows, and then each group if there are groups."""

    value: Array
    low: Array
    high: Array
    # The cases behind each value.
    size: Array


class WindowTest(NamedTuple):
    """For the window that ends in each period, by stream. `bound` is NaN unless it refutes the condition."""

    value: Array
    bound: Array


def with_whole(by_group: Array, grouped: bool) -> Array:
    """From groups to streams, on the second axis."""
    return np.concatenate([by_group.sum(axis=1, keepdims=True), by_group], axis=1) if grouped else by_group


@dataclass(frozen=True)
class Gauge:
    log: Log
    actions: Actions
    tally: Tally
    coverage: LabelCoverage
    scenario: Scenario
    # Whether there are clusters or strata.
    designed: bool

    def usable(self, metric: Metric) -> Array:
        """By period and group: whether the labels that the metric needs are there."""
        if metric in WITHOUT_LABELS:
            return np.ones(self.log.shape, bool)
        needed = {"flagged": [FLAG], "passed": [PASS]}.get(metric.among or "", [PASS, REVIEW, FLAG])
        return np.logical_and.reduce(self.coverage.known[..., needed], axis=-1)

    def tested(self, metric: Metric) -> int:
        """How many periods are ready for it."""
        return self.log.periods.finished if metric in WITHOUT_LABELS else self.coverage.due

    def series(self, metric: Metric) -> Readings:
        sums, maxima = self._sums(metric)
        size = sums["cases"].sum(axis=(2, 3))
        values = np.full((3, *size.shape), np.nan)
        for where, inference in self._inferences(metric, 1, size > 0, sums, maxima):
            limits = (inference.bound(metric, self.scenario.alpha / 2, side) for side in (LOW, HIGH))
            for own, found in zip(values, (inference.value(metric), *limits), strict=True):
                own[where] = found
        values[1:, np.isnan(values[0])] = np.nan
        return Readings(values[0], values[1], values[2], size)

    def tests(self, condition: Condition, alpha: float, horizon: int) -> dict[int, WindowTest]:
        """By the window's length. All the tests of a stream share `alpha` in any `horizon` periods."""
        metric, windows = condition.metric, windows_for(horizon)
        level = (sliding_level if self._slides(metric) else block_level)(alpha, horizon, windows)
        sums, maxima = self._sums(metric)
        ends = sums["cases"].any(axis=(2, 3))
        ends[self.tested(metric) :] = False
        found = {}
        for window in windows:
            value, bound = np.full((2, *ends.shape), np.nan)
            for where, inference in self._inferences(metric, window, ends, sums, maxima):
                value[where] = inference.value(metric)
                if (margin(condition, value[where]) < 0).any():
                    bound[where] = inference.bound(metric, level, condition.sign, proof=True)
            refuted = (margin(condition, bound) < 0) & (margin(condition, value) < 0)
            found[window] = WindowTest(value, np.where(refuted, bound, np.nan))
        return found

    def _slides(self, metric: Metric) -> bool:
        """Counts of independent rows add up. Anything else takes a pass over the rows for each length of window."""
        return metric.kind == "threshold" and not self.designed

    def _sums(self, metric: Metric) -> tuple[Sums, Array]:
        tally = self.tally.without_classes() if metric in WITHOUT_LABELS else self.coverage.tally
        usable = self.usable(metric)[..., None, None]
        sums = {name: with_whole(own[..., :UNLABELLED] * usable, self.log.grouped) for name, own in tally.sums.items()}
        return sums, tally.maxima

    def _inferences(
        self, metric: Metric, window: int, ends: Array, sums: Sums, maxima: Array
    ) -> Iterator[tuple[Array | tuple[int, int], Inference]]:
        """For the windows that end at `ends`, each with where it belongs."""
        if not ends.any():
            return
        if self._slides(metric):
            chosen = {name: trailing(own, window)[ends] for name, own in sums.items()}
            yield ends, self._of_counts([_table(chosen, least, maxima) for least in (FLAG, REVIEW)])
            return
        for by_group in (False, True)[: 1 + self.log.grouped]:
            for (period, stream), sample in self._blocks(metric, window, by_group).items():
                if period < len(ends) and (ends[period, stream] or (window > 1 and period < self.tested(metric))):
                    yield (period, stream), self._of_sample(metric, sample)

    def _of_counts(self, tables: Sequence[CountTable]) -> Inference:
        if self.actions.decider.spec.reviews:
            return BandInference(BandTable(*tables), self.scenario, closed=False)
        return MatrixInference(tables[0], self.scenario)

    def _of_sample(self, metric: Metric, sample: Sample) -> Inference:
        if metric.kind != "threshold":
            lower = self.actions.decider.spec.lower_is_positive
            return ScoreInference(ModelScores.of(sample, "", lower), self.scenario)
        rows = sample.rows
        assert rows is not None
        return self._of_counts([count_rows(rows, rows.scores[_ACTION] >= least) for least in (FLAG, REVIEW)])

    def _blocks(self, metric: Metric, window: int, by_group: bool) -> dict[tuple[int, int], Sample]:
        """Windows that do not overlap, by their last period and their stream."""
        layout, actions, weights, groups = self.log.layout, self.actions, self.coverage.weights, len(self.log.groups)
        usable, first = self.usable(metric).ravel(), self.log.periods.first_number

        def rows_of(batch: Batch) -> tuple[Rows, int]:
            entries = layout.entries(batch)
            rows, action = entries.rows, actions.of(entries)
            if metric not in WITHOUT_LABELS:
                rows, action = labelled_rows(weights, entries, action)
            assert rows.group is not None
            period, group = np.divmod(rows.group.astype(np.int64), groups)
            last = period + window - 1 - (period + first) % window
            scores = {_ACTION: action} if metric.kind == "threshold" else rows.scores
            blocked = replace(rows, scores=scores, group=last * (groups + 1) + (group + 1) * by_group)
            return blocked.take(usable[rows.group]), 0

        samples = sample_of(self.log.batches, layout.schema, rows_of)[0].groups()
        return {divmod(code, groups + 1): sample for code, sample in samples.items()}


def _table(sums: Sums, least: int, maxima: Array) -> CountTable:
    """With the actions from `least` up as the flagged ones. The sums end in the axes of action and class."""
    flagged, passed = (
        [{name: own[:, part, side].sum(axis=1) for name, own in sums.items()} for side in (POSITIVE, NEGATIVE)]
        for part in (slice(least, None), slice(least))
    )
    return CountTable.of_decisions(flagged, passed, maxima)
