"""The tables that run along a model's thresholds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cutline.basics import limits
from cutline.basics.arrays import Array, ratio
from cutline.basics.errors import InputError
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.model_scores import ModelScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable
from cutline.decisions.baseline import Baseline
from cutline.decisions.cost_curves import cost_ranges, error_costs, net_benefit
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import CELLS
from cutline.metrics.record import Metric
from cutline.metrics.threshold import fpr, sensitivity
from cutline.results.summary import sample_prevalence

RATES = {"fpr": fpr, "tpr": sensitivity}
RISKS = np.arange(1, 100) / 100


def _columns(thresholds: Any, tally: CountTable, setting: Scenario, metrics: Mapping[str, Metric]) -> dict[str, Any]:
    cells = tally["weight"] if tally.weighted else tally["cases"].astype(np.int64)
    values = {name: setting.value(metric, tally) for name, metric in metrics.items()}
    return {"threshold": thresholds, **dict(zip(CELLS, cells, strict=True)), **values}


def frame(thresholds: Any, tally: CountTable, setting: Scenario, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    return pl.DataFrame(_columns(thresholds, tally, setting, metrics))


def curve(scored: ModelScores, setting: Scenario, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    ranking, scale, maxima = scored.ranking, scored.scale, scored.ranking.maxima
    ends = np.cumsum(ranking.map(ScorePartition.count_distinct))
    distinct, most = int(ends[-1]), limits.CURVE_POINTS_BEYOND_MEMORY
    if not ranking.fits_in_memory and distinct > most:
        grid = Grid.even(ranking, most // 10)
        warnings.warn(f"The curve is thinned to {len(grid.scores):,} of {distinct:,} thresholds.", stacklevel=3)
        thinned = frame(scale.shown(grid.scores), grid.table.take(slice(1, None)), setting, metrics)
        return thinned.with_columns(thinned=True)

    def rows(part: ScorePartition) -> dict[str, Array]:
        cuts, tally = part.sweep(maxima)
        return _columns(scale.shown(cuts), tally, setting, metrics)

    # Each part's rows go straight to their place, so that a long curve is held only once.
    no_rows = ranking.nothing_flagged.each(lambda cells: cells[:, None][:, :0])
    table = _columns(np.empty(0, scale.dtype), no_rows, setting, metrics)
    table = {name: np.empty(distinct, column.dtype) for name, column in table.items()}

    def place(index: int, columns: dict[str, Array]) -> None:
        for name, column in columns.items():
            table[name][distinct - ends[index] :][: len(column)] = column[::-1]

    if ranking.fits_in_memory:
        ranking.map(lambda part: place(part.index, rows(part)))
    else:
        for index, columns in enumerate(ranking.map(rows)):
            place(index, columns)
    return pl.DataFrame(table)


def exact_float(threshold: float | None) -> float | None:
    """For a column of floats. A rounded integer would flag other rows, so it is left out."""
    return None if threshold is None or float(threshold) != threshold else float(threshold)


def hull_table(scored: ModelScores, setting: Scenario) -> pl.DataFrame:
    if not all(scored.ranking.total("cases")):
        raise InputError("A ROC hull needs rows of both classes, but these rows hold only one.")
    scores, tally = hull(scored.ranking)
    thresholds = [scored.scale.typed(score) for score in scores]
    # Integers that a float would round stay integers, and so cannot stand beside an infinity.
    exact = None not in map(exact_float, thresholds)
    return frame(
        [scored.scale.beyond, *map(float, thresholds)] if exact else [None, *thresholds], tally, setting, RATES
    )


def with_cost_ranges(corners: pl.DataFrame, baseline: Baseline) -> pl.DataFrame:
    """For a table of hull corners, those that are cheapest somewhere, and where."""
    setting = baseline.scenario
    miss, alarm = error_costs(setting, baseline.nothing, baseline.everything)
    prevalence = setting.prevalence or sample_prevalence(baseline)
    ranges = cost_ranges(corners["fpr"].to_numpy(), corners["tpr"].to_numpy(), prevalence, float(ratio(miss, alarm)))
    rules = ["flag nothing", *["model"] * (len(corners) - 2), "flag everything"]
    table = corners.with_columns(pl.Series("rule", rules), **ranges)
    return table.filter(pl.col("probability_cost_to") > pl.col("probability_cost_from"))


def decision_curve(scored: ModelScores, setting: Scenario, risks: Array) -> pl.DataFrame:
    ranking = scored.ranking
    shares = np.array(setting.multipliers(*ranking.total("weight")))[:, None]
    if scored.within_unit_range and scored.scale.dtype.kind == "f":
        thresholds, tally = pl.Series(risks), ranking.table(risks.astype(scored.scale.dtype))
        tp, fp = tally["weight"][:2] * shares
    else:
        corners = hull_table(scored, setting)
        tp, fp = corners.select("tp", "fp").to_numpy().T * shares
        best = net_benefit(tp, fp, risks[:, None]).argmax(axis=1)
        thresholds, tp, fp = corners["threshold"].gather(best), tp[best], fp[best]
    positives, negatives = np.array(ranking.total("weight")) * shares[:, 0]
    benefits = {"net_benefit": net_benefit(tp, fp, risks), "flag_everything": net_benefit(positives, negatives, risks)}
    return pl.DataFrame({"risk": risks, "threshold": thresholds, **benefits, "flag_nothing": np.zeros(len(risks))})
