"""What can be watched without labels: the scores under each of a policy's rules, beside a reference."""

from dataclasses import dataclass, replace
from operator import add
from typing import Self

import numpy as np

from cutline.analysis.monitoring.readings import Readings, WindowTest
from cutline.analysis.monitoring.tally import FLAG, REVIEW, Actions, Tally, by_cell, joined
from cutline.basics.arrays import Array, ratio, sums_by
from cutline.basics.threads import in_chunks
from cutline.decisions.sequential import sliding_level, trailing
from cutline.engines.log import Entries, Log
from cutline.inference.distributions import HIGH, LOW, clopper_pearson
from cutline.inference.drift import Shift
from cutline.inputs.rows import Sums
from cutline.policies.evidence import Evidence
from cutline.policies.spec import FLOAT_TYPES

# Enough rows make any shift significant, so an alarm needs the odds of an action to change by this factor.
_ODDS_LIMIT = 1.25
RATES = {"flag_rate": FLAG, "review_rate": REVIEW}
_BINS = 10
# A reference that is taken from the log has so many rows, or else so many periods.
_REFERENCE_ROWS, _REFERENCE_PERIODS = 2000, 4


@dataclass(frozen=True)
class Drift:
    # By period and rule: the weight in each bin and of each action, and how many independent rows they are worth.
    bins: Array
    acts: Array
    weight: Array
    square: Array
    # The same for each rule's reference, as shares. Bins that it does not have are NaN.
    usual_bins: Array
    usual_acts: Array
    usual_size: Array
    # By period and rule: whether it is part of the reference.
    is_reference: Array

    @classmethod
    def of(cls, log: Log, actions: Actions, tally: Tally) -> Self:
        spec, by_rule = actions.decider.spec, actions.by_rule
        records = [spec.group_evidence.get(group) for group in spec.groups]
        records += [None if spec.groups else spec.evidence] if spec.rule else []
        cases, acts = by_rule(tally["cases"].sum(axis=(2, 3))), by_rule(tally["weight"].sum(axis=3))
        before = cases.cumsum(axis=0) - cases
        first = (before < _REFERENCE_ROWS) & ((cases > 0).cumsum(axis=0) <= _REFERENCE_PERIODS) & (cases > 0)
        first &= np.array([record is None for record in records])
        edges = _edges(log, actions, records, first)
        bins = by_rule(_histogram(log, actions, edges))
        weight, square = acts.sum(axis=-1), by_rule(tally["square"].sum(axis=(2, 3)))

        total = (weight * first).sum(axis=0)
        usual_bins, usual_acts = (
            ratio((own * first[..., None]).sum(axis=0), total[:, None], 0) for own in (bins, acts)
        )
        size = ratio(total**2, (square * first).sum(axis=0), 0)
        for rule, record in enumerate(records):
            if record is not None:
                usual_bins[rule, : len(record.scores.shares)] = record.scores.shares
                usual_acts[rule, [FLAG, REVIEW]] = record.flag_rate, record.review_rate
                size[rule] = record.effective_rows
        usual_bins[:, 1:][np.isnan(edges)] = np.nan
        return cls(bins, acts, weight, square, usual_bins, usual_acts, size, first)

    def clustered(self, log: Log, actions: Actions) -> Self:
        """As if all the rows of a cluster went the same way, and the same clusters came back in every period."""
        square, first = _cluster_squares(log, actions, self.weight.shape), self.is_reference
        size = ratio((self.weight * first).sum(axis=0), (np.sqrt(square) * first).sum(axis=0), 0) ** 2
        return replace(self, square=square, usual_size=np.where(first.any(axis=0), size, self.usual_size))

    def only(self, periods: Array) -> Self:
        """With no rows but where `periods` says so, by period and rule."""
        bins, acts = self.bins * periods[..., None], self.acts * periods[..., None]
        return replace(self, bins=bins, acts=acts, weight=self.weight * periods, square=self.square * periods)

    def _shares(self, sums: Array, window: int) -> tuple[Array, Array]:
        weight, square = trailing(self.weight, window), trailing(self.square, window)
        return ratio(trailing(sums, window), weight[..., None], 0), weight * ratio(weight, square, 0)

    def shift(self, window: int = 1) -> Shift:
        return Shift.of(*self._shares(self.bins, window), self.usual_bins, self.usual_size)

    def rate(self, action: int) -> Array:
        return ratio(self.acts[..., action], self.weight)

    def psi_tests(self, limit: float, alpha: float, horizon: int, windows: list[int]) -> dict[int, WindowTest]:
        level, found = sliding_level(alpha, horizon, windows), {}
        for window in windows:
            shift = self.shift(window)
            low = shift.bound(level, LOW)
            found[window] = WindowTest(shift.value, np.where((low > limit) & (self.weight > 0), low, np.nan))
        return found

    def rate_tests(
        self, action: int, side: int, alpha: float, horizon: int, windows: list[int]
    ) -> tuple[Array, dict[int, WindowTest]]:
        """With each rule's limit. Half of `alpha` is for the reference, which can err only once."""
        usual = clopper_pearson(self.usual_acts[:, action], self.usual_size, alpha / 2, side)
        odds = usual * _ODDS_LIMIT**side
        limit, level = odds / (odds + 1 - usual), sliding_level(alpha / 2, horizon, windows)
        found = {}
        for window in windows:
            shares, size = self._shares(self.acts, window)
            value, bound = shares[..., action], np.full(size.shape, np.nan)
            beyond = (side * (value - limit) > 0) & (self.weight > 0)
            bound[beyond] = clopper_pearson(value[beyond], size[beyond], level, -side)
            found[window] = WindowTest(value, np.where(side * (bound - limit) > 0, bound, np.nan))
        return limit, found

    def series(self, alpha: float, rules: Array | None) -> Readings:
        """PSI by stream. That of all rows is the mean over the rules; a group that shares its rule has none."""
        of_rules = self.shift()
        parts = [own.sum(axis=1, keepdims=True) for own in of_rules]
        if rules is not None:
            alone = np.bincount(rules)[rules] == 1
            parts = [np.hstack([whole, own[:, rules] * alone]) for whole, own in zip(parts, of_rules, strict=True)]
        shift = Shift(*parts)
        return Readings(shift.value, shift.bound(alpha / 2, LOW), shift.bound(alpha / 2, HIGH), shift.size)


def _edges(log: Log, actions: Actions, records: list[Evidence | None], first: Array) -> Array:
    """For each rule, in the order of `ScoreDistribution.edges`, and then NaN."""
    own = _deciles(log, actions, first) if first.any() else ()
    listed = [own if record is None else record.scores.edges for record in records]
    edges = np.full((len(records), max(map(len, listed))), np.nan)
    for row, found in zip(edges, listed, strict=True):
        row[: len(found)] = found
    return edges


def _deciles(log: Log, actions: Actions, first: Array) -> tuple[float, ...]:
    cells, sign = first[:, actions.rules].ravel(), -1 if actions.decider.spec.lower_is_positive else 1
    seen = np.sort(sign * log.some_scores(lambda entries: cells[entries.cell]))

    def count(entries: Entries) -> Array:
        among, mass = cells[entries.cell], entries.weight
        places = seen.searchsorted(sign * entries.scores[among].astype(float), "right")
        return sums_by(places, len(seen) + 1, None if mass is None else mass[among])

    below = log.fold(count, add).cumsum()
    if len(seen) < 2:
        return ()
    nearest = abs(below[1:-1] / below[-1] - np.arange(1, _BINS)[:, None] / _BINS).argmin(axis=1)
    return tuple((sign * seen[np.unique(nearest) + 1]).tolist())


def _histogram(log: Log, actions: Actions, edges: Array) -> Array:
    spec, shape = actions.decider.spec, (*log.shape, edges.shape[1] + 1)
    reaches = np.less_equal if spec.lower_is_positive else np.greater_equal

    def count(entries: Entries) -> Sums:
        # Scores that tie with an edge must still do so when one of the two has been through a shorter float.
        kind = next((own for own in FLOAT_TYPES if own in (spec.score_type, entries.scores.dtype.name)), "float64")
        rule, place = actions.rule_of(entries), np.zeros(len(entries.scores), np.uint8)

        def find(part: slice) -> None:
            with np.errstate(over="ignore"):
                scores, rules = entries.scores[part].astype(kind, copy=False), np.broadcast_to(rule, len(place))[part]
                for edge in edges.T.astype(kind):
                    place[part] += reaches(scores, edge[rules if spec.groups else 0]).view(np.uint8)

        in_chunks(find, len(place))
        return by_cell(entries.cell, place, shape, {"": entries.weight})

    return log.fold(count, joined)[""]


def _cluster_squares(log: Log, actions: Actions, shape: tuple[int, ...]) -> Array:
    def count(entries: Entries) -> Array:
        rows, size = entries.rows, shape[0] * shape[1]
        assert rows.cluster is not None
        home = entries.cell // len(actions.rules) * shape[1] + actions.rule_of(entries)
        pairs, pair = np.unique(rows.cluster * size + home, return_inverse=True)
        totals = sums_by(pair, len(pairs), entries.weight)
        return sums_by(pairs % size, size, totals**2).reshape(shape)

    return log.fold(count, add)
