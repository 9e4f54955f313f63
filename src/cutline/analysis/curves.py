"""The tables that run along a model's thresholds."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cutline.analysis import frames
from cutline.analysis.binary import BinaryModel, ScoredModel
from cutline.basics import limits
from cutline.basics.arrays import Array, ratio
from cutline.basics.errors import InputError
from cutline.counts.grid import Grid
from cutline.counts.hull import hull
from cutline.counts.model_scores import ModelScores
from cutline.counts.partition import ScorePartition
from cutline.counts.table import CountTable
from cutline.decisions.cost_curves import cost_ranges, error_costs, net_benefit
from cutline.inference.estimate import Estimate
from cutline.inference.guesses import NO_LABELS
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import CELLS
from cutline.metrics.probability import brier
from cutline.metrics.record import Metric
from cutline.metrics.threshold import fpr, sensitivity

Column = Array | pl.Series | Sequence[float | None]
RATES = {"fpr": fpr, "tpr": sensitivity}
RISKS = np.arange(1, 100) / 100


def _columns(counts: CountTable, scenario: Scenario, metrics: Mapping[str, Metric]) -> dict[str, Array]:
    cells = counts["weight"] if counts.weighted else counts["cases"].astype(np.int64)
    values = {name: scenario.value(metric, counts) for name, metric in metrics.items()}
    return dict(zip(CELLS, cells, strict=True)) | values


def frame(thresholds: Column, counts: CountTable, scenario: Scenario, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    return frames.of_columns({"threshold": thresholds, **_columns(counts, scenario, metrics)})


def curve(scored: ModelScores, scenario: Scenario, metrics: Mapping[str, Metric]) -> pl.DataFrame:
    ranking, scale, maxima = scored.ranking, scored.scale, scored.ranking.maxima
    ends = np.cumsum(ranking.map(ScorePartition.count_distinct))
    distinct, most = int(ends[-1]), limits.CURVE_POINTS_BEYOND_MEMORY
    if not ranking.fits_in_memory and distinct > most:
        grid = Grid.even(ranking, most // 10)
        warnings.warn(f"The curve is thinned to {len(grid.scores):,} of {distinct:,} thresholds.", stacklevel=3)
        thinned = frame(scale.shown(grid.scores), grid.table.take(slice(1, None)), scenario, metrics)
        return thinned.with_columns(thinned=True)

    def rows(part: ScorePartition) -> dict[str, Array]:
        cuts, counts = part.sweep(maxima)
        return {"threshold": scale.shown(cuts)} | _columns(counts, scenario, metrics)

    # Each part's rows go straight to their place, so that a long curve is held only once.
    no_rows = ranking.nothing_flagged.each(lambda cells: cells[:, None][:, :0])
    table = {"threshold": np.empty(0, scale.dtype)} | _columns(no_rows, scenario, metrics)
    table = {name: np.empty(distinct, column.dtype) for name, column in table.items()}

    def place(index: int, columns: dict[str, Array]) -> None:
        for name, column in columns.items():
            table[name][distinct - ends[index] :][: len(column)] = column[::-1]

    if ranking.fits_in_memory:
        ranking.map(lambda part: place(part.index, rows(part)))
    else:
        for index, columns in enumerate(ranking.map(rows)):
            place(index, columns)
    return frames.of_columns(table)


def exact_float(threshold: float | None) -> float | None:
    """For a column of floats. A rounded integer would flag other rows, so it is left out."""
    return None if threshold is None or float(threshold) != threshold else float(threshold)


def hull_table(scored: ModelScores, scenario: Scenario) -> pl.DataFrame:
    if not all(scored.ranking.total("cases")):
        raise InputError("A ROC hull needs rows of both classes, but these rows hold only one.")
    scores, counts = hull(scored.ranking)
    thresholds = [scored.scale.typed(score) for score in scores]
    # Integers that a float would round stay integers, and so cannot stand beside an infinity.
    exact = None not in map(exact_float, thresholds)
    return frame(
        [scored.scale.beyond, *map(float, thresholds)] if exact else [None, *thresholds], counts, scenario, RATES
    )


def _refuse_guesses(model: BinaryModel, what: str) -> None:
    if model.has_guesses:
        raise InputError(f"{what} could be anything here, as {NO_LABELS}. The findings say which rows to label.")


def with_cost_ranges(corners: pl.DataFrame, model: BinaryModel) -> pl.DataFrame:
    """For a table of hull corners, those that are cheapest somewhere, and where."""
    _refuse_guesses(model, "A cost curve")
    baseline, prevalence = model.baseline, model.prevalence
    miss, alarm = error_costs(model.scenario, baseline.nothing, baseline.everything)
    ranges = cost_ranges(corners["fpr"].to_numpy(), corners["tpr"].to_numpy(), prevalence, float(ratio(miss, alarm)))
    rules = ["flag nothing", *["model"] * (len(corners) - 2), "flag everything"]
    table = corners.with_columns(pl.Series("rule", rules), **ranges)
    return table.filter(pl.col("probability_cost_to") > pl.col("probability_cost_from"))


def decision_curve(model: ScoredModel, risks: Array) -> pl.DataFrame:
    if model.chances:
        return decision_curve(model.as_probabilities, risks).with_columns(threshold=np.log(risks / (1 - risks)))
    _refuse_guesses(model, "Net benefit")
    ranking, scale = model.scored.ranking, model.scored.scale
    if not model.scored.within_unit_range:
        fix = "Divide risks in per cent by 100, and turn other scores into probabilities first."
        if scale.lower_is_positive:
            fix = "Pass the risk of the positive class instead."
        raise InputError(f"Net benefit needs probabilities, but {model.scores.reason(brier)}. {fix}")
    if not len(risks) or model.scores.reason(brier):
        raise InputError("Net benefit needs at least one risk and, at a stated prevalence, rows of both classes.")
    shares = np.array(model.scores.multipliers)
    tp, fp = ranking.table(np.concatenate([scale.cut(risk) for risk in risks]))["weight"][:2] * shares[:, None]
    positives, negatives = model.class_weights * shares
    benefits = {"net_benefit": net_benefit(tp, fp, risks), "flag_everything": net_benefit(positives, negatives, risks)}
    return frames.of_columns({"risk": risks, "threshold": risks, **benefits, "flag_nothing": np.zeros(len(risks))})


def wide_row(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    """Three columns for each metric: its name, and that with `_low` and `_high`."""
    return {
        name + suffix: end
        for name, estimate in estimates.items()
        for suffix, end in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
    }
