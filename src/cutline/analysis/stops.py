"""The thresholds that a report's reader can move between, and their counts at other prices."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analysis import outlines
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.sweep import Sweep
from cutline.basics.arrays import Array, ratio
from cutline.basics.lazy import lazy
from cutline.counts.table import CountTable, end_to_end
from cutline.decisions.baseline import Baseline

MAXIMA_SHAPE = (5, 2)
_ROUND_VALUES = 100
# Each anchor is a pass over the rows.
_MOST_ANCHORS, _ROWS_FOR_ANCHORS = 48, 4_000_000


class Stops:
    """A sweep's stops, with round values and a band's other end among them."""

    def __init__(self, model: BinaryModel, sweep: Sweep) -> None:
        """The `sweep` is marked at the model's threshold."""
        assert model.decided is not None and sweep.marked is not None
        self.model, self.decided = model, model.decided
        self.thresholds, self.counts, self._own = (
            list(sweep.thresholds),
            sweep.counts,
            list(range(len(sweep.thresholds))),
        )
        self.start = (sweep.marked, sweep.marked)
        if isinstance(model, ScoredModel):
            self._add_round_values(model, sweep)
        elif self.decided.lower is not None:
            lower = self.decided.lower.each(lambda cells: cells[:, None])
            self.counts = end_to_end([self.counts.take(slice(2)), lower, self.counts.take(slice(2, None))])
            self.thresholds, self.start = [None] * 4, (1, 2)

    def _add_round_values(self, model: ScoredModel, sweep: Sweep) -> None:
        assert model.rule is not None
        scale, known = model.scored.scale, len(self.thresholds)
        wanted = [*_round_values(*outlines.score_range(sweep), scale.dtype.kind != "f"), model.rule.cuts[0]]
        added = [own for own in dict.fromkeys(wanted) if own not in self.thresholds]
        counted = [own for own in added if len(scale.cut(own))]
        tables = [model.scored.ranking.table(np.concatenate(list(map(scale.cut, counted))))] if counted else []
        # No integer score can reach some thresholds.
        beyond = [own for own in added if own not in counted]
        counts = end_to_end([self.counts, *tables, self.counts.take([0] * len(beyond))])
        thresholds, sign = [*self.thresholds, *counted, *beyond], 1 if scale.lower_is_positive else -1
        order = sorted(
            range(len(thresholds)), key=lambda at: -math.inf if (own := thresholds[at]) is None else sign * own
        )
        self.thresholds, self.counts = [thresholds[at] for at in order], counts.take(order)
        self._own = [stop for stop, at in enumerate(order) if at < known]
        self.start = (self.thresholds.index(model.rule.threshold), self.thresholds.index(model.rule.cuts[0]))

    @property
    def distinct(self) -> list[int]:
        """One stop for each matrix that a threshold gives. Of several, it is the one that the library would name."""
        flagged = self.counts.flagged_cases.tolist()
        stops = {count: stop for stop, count in enumerate(flagged)} | {flagged[stop]: stop for stop in self._own}
        return sorted(stop for stop in stops.values() if self.thresholds[stop] is not None)

    def _at(self, stop: int) -> DecidedModel:
        threshold = self.thresholds[stop]
        decided = self.decided if stop == self.start[0] or threshold is None else self.model.at(threshold).decided
        assert decided is not None
        return decided

    @lazy
    def anchors(self) -> dict[int, DecidedModel]:
        """The stops at which the design is measured. The others take what lies between."""
        table, stops = self.decided.table, [self.start[0]]
        if (
            isinstance(self.model, ScoredModel)
            and not self.model.reviews
            and (table.weighted or table.clusters or table.strata)
        ):
            count = min(_MOST_ANCHORS, int(_ROWS_FOR_ANCHORS // self.model.rows))
            # Closer together towards the ends, where each error counts.
            along = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
            stops += (1 + along * (len(self.thresholds) - 2)).round().astype(int).tolist()
        return {stop: self._at(stop) for stop in sorted(set(stops))}

    @property
    def trivial(self) -> dict[int, DecidedModel]:
        """The stops that stand for flagging nothing or everything, whose rates are certain."""
        stops = [] if self.model.reviews else [self.start[0], *[0] * (self.thresholds[0] is not None)]
        return {stop: model for stop in stops if (model := self._at(stop)).rule is not None and model.rule.trivial}


def _round_values(low: float, high: float, whole: bool) -> list[float]:
    exponent = math.ceil(math.log10((high - low) / _ROUND_VALUES) - 1e-9)
    exponent = max(exponent, 0) if whole else exponent
    if exponent < -300 or max(-low, high) > 1e14 * 10.0**exponent:
        return []
    multiples = range(math.ceil(low / 10.0**exponent - 1e-9), math.floor(high / 10.0**exponent + 1e-9) + 1)
    return [multiple * 10**exponent if whole else float(f"{multiple}e{exponent}") for multiple in multiples]


def full_maxima(table: CountTable) -> Array:
    return np.vstack([table.maxima, np.zeros(MAXIMA_SHAPE)])[: MAXIMA_SHAPE[0]]


def largest_amounts(baseline: Baseline, by_row: Sequence[bool]) -> Array:
    """The largest loss, and gain, of one case in each cell; a cell with one price counts in units of that.

    Only each class's largest is kept. It is shared out by the size of the amounts, which is exact for one column.
    """
    nothing, everything = baseline.nothing, baseline.everything
    sizes = (np.sqrt([nothing[name] + everything[name] for name in ("loss2", "gain2")]) * by_row).reshape(2, 2, 2)
    shared_out = nothing.maxima[1:3, None] * ratio(sizes, sizes.max(axis=1, keepdims=True), 0)
    largest = np.minimum(shared_out, ratio(sizes, np.abs(nothing.weight_range(1)[0]), 0)).reshape(2, 4)
    return np.where(by_row, largest, [[1], [0]])


def repriced(table: CountTable, by_row: Sequence[bool], factors: Array, largest: Array) -> CountTable:
    """Each cell's factor multiplies its rows' own amounts, if it has any, and otherwise is its price."""

    def scaled(losses: Array, gains: Array, power: int) -> tuple[Array, Array]:
        size = np.abs(factors) ** power
        return size * np.where(factors < 0, gains, losses), size * np.where(factors < 0, losses, gains)

    sums, maxima = dict(table.sums), table.maxima.copy()
    for power, mass, loss, gain in ((1, "weight", "loss", "gain"), (2, "square", "loss2", "gain2")):
        losses, gains = np.where(by_row, table[loss], table[mass]), np.where(by_row, table[gain], 0)
        sums[loss], sums[gain] = scaled(losses, gains, power)
    maxima[1:3] = np.stack(scaled(largest[0], largest[1], 1)).reshape(2, 2, 2).max(axis=1)
    return replace(table, sums=sums, maxima=maxima)
