"""The tables that charts draw beside a sweep's own: bands, histograms and other populations."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from cutline.analysis import curves, frames
from cutline.analysis.binary import ScoredModel
from cutline.analysis.sweep import Sweep
from cutline.basics.arrays import Array, ratio
from cutline.counts.hull import corners_of
from cutline.decisions.cost_curves import error_costs
from cutline.inputs.costs import RowCost
from cutline.metrics.counts import Counts
from cutline.metrics.threshold import fpr, npv, precision, sensitivity

_BINS = 40
# The share of a class, at either end, that may lie off the axis of scores.
_TAIL = 0.002


def shares(counts: Counts) -> Counts:
    """Of all cases. Like a metric's formula, it is plain arithmetic."""
    return counts.scaled(1 / counts.total, 1 / counts.total)


def priced_amounts(sweep: Sweep) -> list[tuple[float, Array]]:
    """For each cell, its price and what that multiplies at each stop: the cases, or the sum of a column of costs."""
    assert sweep.scenario.costs is not None
    net, priced = sweep.counts["loss"] - sweep.counts["gain"], []
    for cell, cost in enumerate(sweep.scenario.costs.cells):
        if isinstance(cost, RowCost) and cost.constant:
            priced.append((1.0, net[cell]))
        elif isinstance(cost, RowCost) and cost.factor:
            priced.append((cost.factor, net[cell] / cost.factor))
        else:
            priced.append((0 if isinstance(cost, RowCost) else cost, sweep.counts["weight"][cell]))
    return priced


def hull_corners(sweep: Sweep) -> pl.DataFrame:
    table = sweep.table(*curves.RATES)
    return table[corners_of(table["fp"].to_numpy(), table["tp"].to_numpy())]


def roc_band(sweep: Sweep, least: float) -> pl.DataFrame:
    """Along the false positive rates from `least`: the hull, and the outer corners of both rates' intervals."""
    (left, right), (low, high) = (sweep.limits(metric) for metric in (fpr, sensitivity))
    corners = hull_corners(sweep)
    steps = np.geomspace(least, 1, 120) if least else np.linspace(0, 1, 101)
    rates = np.unique(np.concatenate([steps, corners["fpr"], left[:: 1 + len(left) // 100]]))
    rates = rates[rates >= least]
    return frames.of_columns(
        {
            "fpr": rates,
            "low": np.interp(rates, np.maximum.accumulate(right), low, left=0),
            "high": np.interp(rates, np.maximum.accumulate(left), high, right=1),
            "hull": np.interp(rates, corners["fpr"], corners["tpr"]),
            "chance": rates,
        }
    )


def cost_envelope(sweep: Sweep) -> pl.DataFrame:
    """The corners of the cost curve: the least normalized cost at each probability cost."""
    ranges = curves.with_cost_ranges(hull_corners(sweep), sweep.model)
    ends = [
        rows.select("threshold", probability_cost=f"probability_cost_{end}", normalized_cost=f"normalized_cost_{end}")
        for rows, end in ((ranges, "from"), (ranges[-1], "to"))
    ]
    return pl.concat(ends)


def probability_cost(sweep: Sweep) -> float:
    """The share of all that is at stake which lies with the positives, at the stated costs and prevalence."""
    baseline, prevalence = sweep.model.baseline, sweep.model.prevalence
    miss, alarm = error_costs(sweep.scenario, baseline.nothing, baseline.everything)
    return prevalence * miss / (prevalence * miss + (1 - prevalence) * alarm) if miss > 0 and alarm > 0 else math.nan


def by_prevalence(sweep: Sweep, least: float, intervals: bool) -> pl.DataFrame:
    """The predictive values of the marked stop in other populations, with the stated one `marked`."""
    stated, rows = sweep.model.prevalence, []
    for prevalence in sorted({*np.geomspace(least, 0.5, 40), *np.linspace(0.5, 0.99, 15), stated}):
        inference = replace(sweep.decided, abstained=None).restated(prevalence).matrix
        if intervals:
            values = curves.wide_row({metric.name: inference.interval(metric) for metric in (precision, npv)})
        else:
            values = {metric.name: float(inference.value(metric)) for metric in (precision, npv)}
        rows.append({"prevalence": float(prevalence), **values, "marked": bool(prevalence == stated)})
    return frames.of_rows(rows)


def score_range(sweep: Sweep) -> tuple[float, float]:
    """Finite, and without the far tails, so that one outlier cannot flatten a chart. It holds the marked stop."""
    assert isinstance(sweep.model, ScoredModel)
    scored = sweep.model.scored
    if scored.within_unit_range and scored.ranking.highest > 0.5:
        return 0.0, 1.0
    flagged = ratio(sweep.counts["weight"][:2], sweep.counts.by_class("weight"))
    first = int((np.fmax(*flagged) > _TAIL).argmax())
    last = int((np.fmin(*flagged) >= 1 - _TAIL).argmax())
    stops = [*range(first, last + 1), *([] if sweep.marked is None else [sweep.marked])]
    ends = [sweep.thresholds[stop] for stop in stops]
    ends += [scored.scale.typed(scored.ranking.highest)] * (first <= 1)
    finite = [min(max(float(end), -1e300), 1e300) for end in ends if end is not None and math.isfinite(end)] or [0.0]
    low, high = min(finite), max(finite)
    room = 0.0 if high - low > 1e-12 * abs(low) else max(1.0, abs(low) / 10)
    return low - room, high + room


def histogram(sweep: Sweep) -> pl.DataFrame:
    """The share of each class in each bin. The first and the last bin also hold the scores beyond them."""
    assert isinstance(sweep.model, ScoredModel)
    ranking, scale = sweep.model.scored.ranking, sweep.model.scored.scale
    low, high = score_range(sweep)
    if scale.dtype.kind == "f" or max(-low, high) > 2**50:
        bins = _BINS if sum(ranking.total("cases")) >= 2000 else _BINS // 2
        edges = low + (high - low) * np.arange(bins + 1) / bins
    else:
        width = math.ceil((high - low + 1) / _BINS)
        edges = np.arange(math.floor(low) - 0.5, high + width, width)
    order = slice(None, None, 1 if scale.lower_is_positive else -1)
    cuts = [scale.cut(edge) for edge in edges[1:-1][order].tolist()]
    totals = np.array(ranking.total("weight"))[:, None]
    flagged = [np.zeros((2, 1 + sum(not len(cut) for cut in cuts)))]
    if any(map(len, cuts)):
        flagged.append(ranking.table(np.concatenate(cuts))["weight"][:2])
    within = ratio(np.diff(np.hstack([*flagged, totals]))[:, order], totals)
    return frames.of_columns(
        {"score_from": edges[:-1], "score_to": edges[1:], "positives": within[0], "negatives": within[1]}
    )


def risk_histogram(model: ScoredModel) -> pl.DataFrame:
    """The share of the population in each range of probability."""
    edges, ranking = np.arange(_BINS + 1) / _BINS, model.scored.ranking
    flagged = ranking.table(np.concatenate([model.scored.scale.cut(edge) for edge in edges[:-1].tolist()]))["weight"]
    shares = -np.diff(np.array(model.scores.multipliers) @ flagged[:2], append=0)
    return frames.of_columns({"probability": edges[:-1], "probability_to": edges[1:], "share": shares})
