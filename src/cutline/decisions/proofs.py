"""The thresholds at which a condition is proven, although all of them were looked at.

A metric that moves one way with the threshold is tested in that order, so each test has the whole alpha: the
order-statistic bound of Tong, Feng and Li. A share of the flagged or the passed rows is tested in sequences that
start at k, 2k, 4k... rows. Any other is tested at the smaller level that holds for all thresholds at once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.basics.arrays import Array
from cutline.counts.search import Look, Search, flagging_between, in_gaps
from cutline.counts.table import CountTable
from cutline.decisions.gate import margin
from cutline.decisions.goals import Condition
from cutline.inference.distributions import z_score
from cutline.inference.matrix import MatrixInference

Judge = Callable[[CountTable], MatrixInference]


@dataclass
class Proof:
    """Without an `alpha`, the sample's own values decide."""

    condition: Condition
    judge: Judge
    alpha: float | None
    # For sequences: the ranges of flagged cases that are proven, each with the level that it was tested at.
    stretches: list[tuple[float, float, float]] | None = None

    def margins(self, table: CountTable, alpha: float | None = None) -> Array:
        inference, metric = self.judge(table), self.condition.metric
        if self.alpha is None:
            return margin(self.condition, inference.value(metric))
        return margin(self.condition, inference.bound(metric, alpha or self.alpha, -self.condition.sign, proof=True))

    def holds(self, look: Look) -> Array:
        if self.stretches is None:
            return look(self.margins) >= 0
        nowhere = look(lambda table: table.flagged_cases) < 0
        return np.logical_or.reduce([nowhere, *(flagging_between(look, low, high) for low, high, _ in self.stretches)])

    def may_fail(self, look: Look) -> Array:
        """For a gap, whether it fails anywhere inside; `holds` says whether it may hold anywhere."""
        if self.stretches is None:
            return ~(look(lambda table: -self.margins(table)) <= 0)
        fewest, most = -look(lambda table: -table.flagged_cases), look(lambda table: table.flagged_cases)
        return np.logical_and.reduce([most >= 0, *((fewest < low) | (most > high) for low, high, _ in self.stretches)])

    def level_at(self, flagged: float) -> float | None:
        return next((level for low, high, level in self.stretches or () if low <= flagged <= high), self.alpha)


def prove(condition: Condition, judge: Judge, alpha: float | None, search: Search) -> Proof:
    metric = condition.metric
    if alpha is None or metric.monotone:
        return Proof(condition, judge, alpha)
    if metric.among in ("flagged", "passed") and condition.sign == metric.better:
        return _in_sequences(condition, judge, alpha, search)
    return Proof(condition, judge, simultaneous_level(alpha, _span(Proof(condition, judge, None), search)))


def simultaneous_level(alpha: float, span: float) -> float:
    """For a statistic followed over `span` on the log-odds scale of the ranks (Miller and Siegmund, 1982)."""
    level = alpha
    for _ in range(20):
        level = alpha / (1 + span * z_score(min(level, 0.25)) ** 2 / 2)
    return level


def _span(in_sample: Proof, search: Search) -> float:
    """Over the thresholds that meet the condition in the sample, since no other can be proven."""

    def furthest(sign: int, look: Look) -> Array:
        return np.where(in_sample.holds(look), look(lambda table: sign * table.flagged_cases), -np.inf)

    ends = []
    for sign in (-1, 1):
        found = search.best(partial(furthest, sign))
        if found is None:
            return 0.0
        cases = search.grid.table["cases"][:, found[0]] + 1
        ends.append(np.log(cases[:2] / cases[2:]))
    return float((ends[1] - ends[0]).max())


def _in_sequences(condition: Condition, judge: Judge, alpha: float, search: Search) -> Proof:
    """Each sequence has an equal share of alpha. It stops at its first failure, or hands its share on."""
    from_top = condition.metric.among == "flagged"
    rows = sum(search.grid.ranking.total("cases"))
    starts = _starts(Proof(condition, judge, alpha), search.grid.ranking.nothing_flagged, from_top)
    proof = Proof(condition, judge, alpha / max(len(starts), 1), [])
    assert proof.alpha is not None and proof.stretches is not None
    level = proof.alpha
    for start, stop in zip(starts, [*starts[1:], math.inf], strict=False):
        first, last, unbroken = _run(proof, search, from_top, start, stop, level)
        if first <= last:
            proof.stretches.append((first, last, level) if from_top else (rows - last, rows - first, level))
        level = level + proof.alpha if unbroken else proof.alpha
    return proof


def _starts(proof: Proof, nothing_flagged: CountTable, from_top: bool) -> list[float]:
    """k, 2k, 4k..., where k is the fewest rows that prove the condition if all of them are right."""
    assert proof.alpha is not None
    cases = nothing_flagged.by_class("cases")
    right = cases[0 if from_top else 1]
    sizes = np.unique(np.ceil(np.geomspace(1, max(right, 1), 400)).clip(max=right))
    share = sizes / max(right, 1)
    taken = np.array([share, 0 * share] if from_top else [1 + 0 * share, 1 - share])
    flawless = nothing_flagged.each(
        lambda cells: np.concatenate([cells[2:, None] * taken, cells[2:, None] * (1 - taken)])
    )
    if nothing_flagged.weighted:
        # The first rows may be the lightest, as the alerts of an audit are.
        lightest = np.where(cases > 0, nothing_flagged.weight_range(1)[0], 1)
        flawless = CountTable.of_cases(flawless["cases"]).reweighted(lightest)
    sequences = 1
    while True:
        provable = np.flatnonzero(proof.margins(flawless, proof.alpha / sequences) >= 0)
        if not len(provable):
            return []
        fewest = float(sizes[provable[0]])
        if (fitting := int(math.log2(cases.sum() / fewest)) + 1) <= sequences:
            return [fewest * 2**doubling for doubling in range(fitting)]
        sequences = fitting


def _run(
    proof: Proof, search: Search, from_top: bool, start: float, stop: float, level: float
) -> tuple[float, float, bool]:
    """The first and last size that a sequence proves, and whether it got to the next one's start."""

    def size(table: CountTable) -> Array:
        return table.flagged_cases if from_top else table["cases"][2] + table["cases"][3]

    in_sample, checked = Proof(proof.condition, proof.judge, None), start
    while True:
        grid = search.grid
        sizes = size(grid.table)
        points = np.flatnonzero((sizes >= checked) & (sizes < stop))[:: 1 if from_top else -1]
        # Bounds are dear, and none can hold past a threshold where the sample's own value does not.
        hopeless = np.flatnonzero(~(in_sample.margins(grid.table.take(points)) >= 0))
        near, far = np.minimum(sizes[:-1], sizes[1:]), np.maximum(sizes[:-1], sizes[1:])
        if len(hopeless) and hopeless[0] == 0 and checked == start:
            entry = np.flatnonzero(far == sizes[points[0]])
            if (in_gaps(grid.corners(entry))(in_sample.margins) < 0).all():
                # Whichever threshold comes first fails.
                return start, start - 1, False
        points = points[: hopeless[0] + 1] if len(hopeless) else points
        failures = np.flatnonzero(~(proof.margins(grid.table.take(points), level) >= 0)) if len(points) else points
        end = sizes[points[failures[0]]] if len(failures) else stop
        gaps = np.flatnonzero(grid.splittable & (far > checked) & (near < end))
        if len(gaps):
            gaps = gaps[~(in_gaps(grid.corners(gaps))(lambda table: -proof.margins(table, level)) <= 0)]
        if not len(gaps):
            return start, end - 0.5, not len(failures)
        # Only the first failure matters, so the gaps nearest to the start go first.
        checked = max(checked, float(near[gaps].min()))
        search.open((gaps if from_top else gaps[::-1])[:256])
