"""The gains table: equal parts of the population, from the scores that are flagged first to the last."""

from dataclasses import replace

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.analysis.binary import ScoredModel
from cutline.basics.arrays import Array, ratio
from cutline.counts.bins import Bins
from cutline.counts.grid import Grid
from cutline.counts.table import CountTable, count_rows
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.metrics.threshold import flag_rate, lift, precision, sensitivity, value_recall

_PIECES = 32


def gains(model: ScoredModel, parts: int) -> pl.DataFrame:
    scenario, scale = replace(model.scenario, costs=None), model.scored.scale
    cuts, reached = _cuts(model, parts)
    flagged = reached.take(slice(1, None))
    within = reached.each(_between)
    with np.errstate(invalid="ignore", over="ignore"):
        bins = Bins.of(model.scored.ranking, cuts[::-1])
        weights = np.array(model.scores.multipliers)
        stated = ratio(weights @ bins.stated, weights @ bins.weight)[::-1]
    if (rows := model.scored.rows) is None:
        each = [within.take(place) for place in range(len(cuts))]
    else:
        # Clusters and strata reach across the parts.
        part = len(cuts) - cuts[::-1].searchsorted(rows.scores[model.scored.model], "right")
        each = [count_rows(rows, part == place) for place in range(len(cuts))]
    observed = [MatrixInference(table, scenario) for table in each]
    ends = scale.shown(cuts), scale.shown(bins.last[::-1].astype(cuts.dtype))
    cases, caught = within.known("cases"), {}
    if scenario.valued:
        caught = {"value": within["value"][0], "cumulative_value_recall": scenario.value(value_recall, flagged)}
    return frames.of_columns(
        {
            "part": np.arange(1, len(cuts) + 1),
            "score_from": np.minimum(*ends),
            "score_to": np.maximum(*ends),
            "rows": (cases[0] + cases[1]).astype(np.int64),
            "positives": cases[0].astype(np.int64),
            "share": scenario.value(flag_rate, within),
            "observed": [float(own.value(precision)) for own in observed],
            "observed_low": [float(own.bound(precision, scenario.alpha / 2, LOW)) for own in observed],
            "observed_high": [float(own.bound(precision, scenario.alpha / 2, HIGH)) for own in observed],
            "stated": stated if model.scored.within_unit_range else np.full(len(cuts), np.nan),
            "lift": scenario.value(lift, within),
            "cumulative_recall": scenario.value(sensitivity, flagged),
            "cumulative_lift": scenario.value(lift, flagged),
            **caught,
        }
    )


def _between(cells: Array) -> Array:
    """From the cells at ascending flag rates, those of flagging only the rows between each two."""
    return np.concatenate([np.diff(cells[:2]), cells[2:, 1:] + cells[:2, :-1]])


def _cuts(model: ScoredModel, parts: int) -> tuple[Array, CountTable]:
    """Descending, the score that comes nearest to each equal share; and the counts of none, and from each."""
    grid, aims = Grid.ends(model.scored.ranking), np.arange(1, parts + 1) / parts
    while True:
        shares = np.array(model.scores.multipliers) @ grid.table["weight"][:2]
        gaps = shares.searchsorted(aims - 1e-12).clip(1, len(grid) - 1) - 1
        if not len(hiding := np.unique(gaps[grid.splittable[gaps]])):
            break
        grid = grid.refined(hiding, _PIECES)
    further = shares[gaps + 1] - aims <= aims - shares[gaps] + 1e-12
    points = np.unique([0, *(gaps + further)[:-1], len(grid) - 1])
    return grid.scores[points[1:] - 1], grid.table.take(points)
