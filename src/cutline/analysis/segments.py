"""Where a model is worse: found on one half of the rows, and confirmed and measured on the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.model import Threshold
from cutline.basics.arrays import Array, ratio, scrambled
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.basics.wording import all_quoted
from cutline.counts.model_scores import flagged_rows
from cutline.counts.sample import MemorySample
from cutline.counts.table import TN, CountTable, cluster_codes
from cutline.decisions.choosing import check_metrics
from cutline.decisions.rule import DecisionRule
from cutline.decisions.segment_rules import SegmentRule
from cutline.decisions.segment_search import Losses, SegmentSearch
from cutline.engines.dataset import BinaryDataset
from cutline.engines.features import DescribedRows
from cutline.inference.distributions import z_score
from cutline.inference.estimate import Estimate
from cutline.inference.gaps import GroupGaps
from cutline.inference.matrix import outcomes
from cutline.inference.rates import slopes
from cutline.inference.scenario import Scenario
from cutline.inputs.features import Feature, RangedFeature
from cutline.inputs.metadata import Metadata
from cutline.inputs.rows import Rows
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy, error_rate

# A part of a segment is named beside it only if it loses this many times as much.
_DISTINCTLY_MORE = 1.25
# From this rank correlation on, a feature is much the same as the score.
_NEAR_COPY = 0.9
_TOSSED_SINGLY = 10_000_000


@dataclass(frozen=True, eq=False)
class Segment:
    rule: str
    # Each with its `column`, `operator` and `value`.
    conditions: list[dict[str, object]]
    positions: Array
    # In all the data; and those that `estimate` is of, beside the other held-out rows' value as `rest`.
    rows: int
    held_out: int
    estimate: Estimate
    rest: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation:
    # Worst first.
    segments: list[Segment]
    # How many the search put forward.
    candidates: int
    metric: Metric
    overall: Estimate
    features: list[str]
    rows: int
    held_out: int
    clustered: bool
    scored: bool
    rule: DecisionRule | None
    scenario: Scenario
    metadata: Metadata
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, described: DescribedRows, metric: Metric, threshold: Threshold | None, scenario: Scenario) -> Self:
        whole = _whole(described, metric, threshold, scenario)
        if (overall := whole.interval(metric)).reason is not None:
            raise InputError(f"There is no {metric.name} to find segments by, as {overall.reason}.")
        halves = _Halves(described, whole, metric)
        announce("Searching")
        rules = _distinct(SegmentSearch(described.features, *halves.losses(halves.searched)), halves)
        announce("Confirming")
        confirmed = dict(halves.confirmed(rules))
        order = sorted(confirmed, key=lambda rule: metric.better * confirmed[rule].estimate.value)
        return cls(
            # Of several cuts through one slope, the worst says it all.
            segments=[confirmed[rule] for place, rule in enumerate(order) if not any(map(rule.adjoins, order[:place]))],
            candidates=len(rules),
            metric=metric,
            overall=overall,
            features=[feature.name for feature in described.features],
            rows=int(halves.cases.sum()),
            held_out=int(halves.held.sum()),
            clustered=whole.clustered,
            scored=isinstance(whole, ScoredModel),
            rule=whole.rule if metric.kind == "threshold" else None,
            scenario=scenario,
            metadata=whole.metadata,
            findings=whole.metadata.findings
            + (_near_copies(order, described.rows) if isinstance(whole, ScoredModel) else ()),
        )

    def table(self) -> pl.DataFrame:
        rows = [
            (own.rule, own.rows, own.estimate.value, own.estimate.low, own.estimate.high, own.rest, own.held_out)
            for own in self.segments
        ]
        numbers = dict.fromkeys(("value", "low", "high", "rest"), float)
        return frames.of_rows(rows, {"segment": str, "rows": int} | numbers | {"held_out": int})


def _near_copies(rules: Sequence[SegmentRule], rows: Rows) -> tuple[Finding, ...]:
    def follows(feature: Feature) -> bool:
        both = pl.DataFrame({"code": feature.codes, "score": rows.scores[""].astype(float)})
        known = both.filter(pl.col("code") < feature.size - 1)
        return bool(abs(known.select(pl.corr("code", "score", method="spearman")).item() or 0) >= _NEAR_COPY)

    used = dict.fromkeys(clause.feature for rule in rules for clause in rule.clauses)
    names = [own.name for own in used if isinstance(own, RangedFeature) and follows(own)]
    message = (
        f"The score ranks the rows much as {all_quoted(names)} does, so such a segment may only be the cases near the "
        f"threshold. Leave out other models' scores with {option('ignore')}."
    )
    return (Finding("feature-copies-score", message),) if names else ()


def _model(dataset: BinaryDataset, scenario: Scenario) -> BinaryModel:
    return (ScoredModel if dataset.schema.kinds[""] == "scores" else DecidedModel).of(dataset, "", scenario)


def _whole(described: DescribedRows, metric: Metric, threshold: Threshold | None, scenario: Scenario) -> BinaryModel:
    if described.many_classes and metric not in (error_rate, accuracy):
        raise InputError(f"With many classes, segments go by error_rate or accuracy, and not by {metric.name}.")
    if not metric.better or (metric.kind != "threshold" and metric.influence is None):
        lack = "cannot be traced to single rows" if metric.better else "is neither better nor worse when it is higher"
        raise InputError(f"{metric.name} {lack}. Search by such as error_rate, recall, precision, roc_auc or brier.")
    if metric.kind == "probability" and described.dataset.probabilities is not None:
        raise InputError(f"To search by {metric.name}, pass probabilities in place of logits.")
    check_metrics([metric], scenario)
    model = _model(described.dataset, scenario)
    model = model.shown if threshold is None else model.at(threshold)
    if metric.kind == "threshold" and model.reviews:
        raise InputError("Segments are judged at one threshold, and this policy has a review band. Give either end.")
    if metric.kind == "threshold" and model.decided is None:
        raise InputError(
            f"These scores are no probabilities, so {metric.name} needs {option('threshold')}. "
            f"Or search by {option('metric', 'roc_auc')}."
        )
    return model


class _Halves:
    """The rows as the metric sees them, and how many of each one's cases are `searched` and `held` out."""

    def __init__(self, described: DescribedRows, whole: BinaryModel, metric: Metric) -> None:
        self._dataset, self._positions, rows = described.dataset, described.positions, described.rows
        if metric.kind == "threshold" and isinstance(whole, ScoredModel):
            assert whole.rule is not None
            rows = replace(rows, scores={"": flagged_rows(rows, "", whole.scored.scale.cut(whole.rule.threshold))})
            self._dataset = replace(self._dataset, schema=replace(self._dataset.schema, kinds={"": "labels"}))
        self._rows, self._whole, self._metric = rows, whole, metric
        self.cases: Array = rows.sums.get("cases", np.ones(len(rows)))
        self.searched = _drawn(described.rows, self.cases, described.features, whole.scenario.random())
        self.held = self.cases - self.searched
        self._loss, self._counts = _row_losses(rows, whole, metric)

    def losses(self, cases: Array) -> tuple[Array, Losses]:
        """The places of the rows that have some of those cases and bear on the metric, and their losses."""
        places = np.flatnonzero((cases > 0) & self._counts)
        rows = self._part(cases, places)
        names = ("value", "value2") if self._metric.valued else ("weight", "square")
        weight, square = (rows.sums.get(name, cases[places]) for name in names)
        # In units of the largest weight, whose powers cannot overflow.
        factor = _multipliers(rows, self._whole)
        factor /= (factor * weight / cases[places]).max(initial=0) or 1
        return places, Losses.of(self._loss[places], weight * factor, square * factor**2)

    def _part(self, cases: Array, places: Array) -> Rows:
        rows = self._rows.take(places)
        if "cases" not in rows.sums:
            return rows
        return replace(rows, sums={name: own * cases[places] / self.cases[places] for name, own in rows.sums.items()})

    def _held_out(self, mask: Array) -> BinaryModel:
        sample = MemorySample(self._part(self.held, np.flatnonzero(mask & (self.held > 0))))
        model = _model(replace(self._dataset, sample=sample, probabilities=None), self._whole.scenario)
        return model.within(self._whole.class_weights) if model.states_own_mix else model

    def confirmed(self, rules: Sequence[SegmentRule]) -> Iterator[tuple[SegmentRule, Segment]]:
        """Those that are worse than the rest on the held-out rows, and not only for what they share with another."""
        metric, alpha = self._metric, self._whole.scenario.alpha / (2 * max(len(rules), 1))
        places, losses = self.losses(self.held)
        earlier = np.zeros(len(places), bool)
        for rule in rules:
            inside = rule.holds.take(places)
            if not inside.any() or inside.all():
                continue
            if earlier.any():
                sums = losses.sums @ inside
                nested = 2 * (losses.sums[0] @ (inside & earlier)) > sums[0]
                if 2 * losses.evidence(sums) < z_score(alpha) ** 2 or (nested and sums[2] < _DISTINCTLY_MORE * sums[3]):
                    continue
            own, rest = self._held_out(rule.holds), self._held_out(~rule.holds)
            # Only the bounds of counts are safe far out in their tails for a small group.
            if metric.kind != "threshold" and own.too_small:
                continue
            gaps = GroupGaps(metric, [own.inference(metric), rest.inference(metric)])
            if metric.better * gaps.gap_limits(alpha, metric.better)[0] < 0:
                losses.explain(inside)
                earlier |= inside
                yield rule, self._segment(rule, own, rest)

    def _segment(self, rule: SegmentRule, own: BinaryModel, rest: BinaryModel) -> Segment:
        conditions = [
            {"column": clause.feature.name, "operator": operator, "value": value}
            for clause in rule.clauses
            for operator, value in clause.tests.items()
        ]
        sizes = (int(cases @ rule.holds) for cases in (self.cases, self.held))
        values = own.interval(self._metric), rest.value(self._metric)
        return Segment(str(rule), conditions, self._positions[rule.holds], next(sizes), next(sizes), *values)

    def repeats(self, rule: SegmentRule, earlier: SegmentRule) -> bool:
        """Whether it is much the same rows, or the other's milder fringe."""
        shared, either = (self.cases @ mask for mask in (rule.holds & earlier.holds, rule.holds | earlier.holds))
        if 2 * shared > either or not rule.adjoins(earlier):
            return bool(2 * shared > either)
        cases = self.searched * self._counts
        own, other = (ratio((cases * self._loss) @ one.holds, cases @ one.holds) for one in (rule, earlier))
        return bool(own < other)


def _distinct(found: SegmentSearch, halves: _Halves) -> list[SegmentRule]:
    rules: list[SegmentRule] = []
    for rule in found:
        if not any(halves.repeats(rule, earlier) for earlier in rules):
            rules.append(rule)
    return rules


def _drawn(rows: Rows, cases: Array, features: Sequence[Feature], random: np.random.Generator) -> Array:
    """Each row's cases in a random half. A cluster stays together, and the order of the rows changes nothing."""
    if rows.cluster is not None:
        codes, clusters = cluster_codes(rows.cluster)
        return cases * (random.permutation(clusters) < clusters // 2)[codes]
    order = _in_any_order(rows, cases, features)
    ordered, drawn = cases[order].astype(np.int64), np.empty(len(rows))
    if (total := int(ordered.sum())) > max(len(rows), _TOSSED_SINGLY):
        drawn[order] = random.binomial(ordered, 0.5)
    else:
        # A coin for each case, so that a frequency does just what repeating its row would.
        drawn[order] = np.add.reduceat(
            random.integers(2, size=total, dtype=np.uint8), ordered.cumsum() - ordered, dtype=int
        )
    return drawn


def _in_any_order(rows: Rows, cases: Array, features: Sequence[Feature]) -> Array:
    """By class and score. The rest only breaks ties, so that one more feature seldom moves a row to the other half."""
    key = np.zeros(len(rows), np.uint64)
    for feature in features:
        key *= np.uint64(1_000_003)
        key += feature.codes
    for name in sorted(rows.sums.keys() - {"cases"}):
        key = scrambled(key) ^ (rows.sums[name] / cases).view(np.uint64)
    keys = pl.DataFrame({"score": rows.scores[""].astype(float), "positive": rows.positive, "rest": key})
    return keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()


def _row_losses(rows: Rows, model: BinaryModel, metric: Metric) -> tuple[Array, Array]:
    """How far each row drags the metric down, from 0 to 1, and whether it bears on the metric at all."""
    scenario, counts = model.scenario, np.ones(len(rows), bool)
    if metric.kind != "threshold":
        assert isinstance(model, ScoredModel)
        influence = np.empty(len(rows))
        with np.errstate(invalid="ignore"):
            influence[rows.positive], influence[~rows.positive] = model.scores.estimator(metric).influences(rows)
        if not np.isfinite(influence).all():
            raise InputError(f"{metric.name} is infinite, so no segment can be worse. Search by brier.")
        influence /= _multipliers(rows, model)
    elif metric.priced and scenario.costs_vary:
        influence = rows.cost_if(rows.scores[""])
    else:
        assert model.decided is not None
        shares = model.decided.table["weight"] * np.tile(scenario.multipliers(*model.class_weights), 2)
        by_cell = outcomes(metric) if metric.among else slopes(partial(_of_cells, metric, scenario.at(None)), shares)
        cell = TN - 2 * rows.scores[""].view(np.uint8) - rows.positive.view(np.uint8)
        influence, counts = np.nan_to_num(by_cell).take(cell), np.isfinite(by_cell).take(cell)
    loss = -metric.better * influence
    loss -= loss.min()
    return ratio(loss, loss.max(), 0), counts


def _multipliers(rows: Rows, model: BinaryModel) -> Array:
    """What turns each row's weight into its share of the population."""
    positive, negative = model.scenario.multipliers(*model.class_weights)
    return np.array([negative, positive]).take(rows.positive)


def _of_cells(metric: Metric, scenario: Scenario, cells: Array) -> Array:
    return scenario.value(metric, CountTable.of_cases(cells))
