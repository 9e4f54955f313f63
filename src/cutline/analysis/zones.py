"""The three zones of a review band: how large each is, and what it says about a case."""

import math

import polars as pl

from cutline.analysis import frames
from cutline.inference.band import BandInference
from cutline.metrics.threshold import flag_rate, lr_positive, precision

_SCHEMA = {"action": str, "rows": int, "share": float, "positives": int, "negatives": int, "positive_rate": float}
_RATIOS = {"likelihood_ratio": float, "likelihood_ratio_low": float, "likelihood_ratio_high": float}


def zones(band: BandInference) -> pl.DataFrame:
    """Counts are the test set's, and shares are at the stated prevalence. An empty zone has no rate and no ratio."""
    rows = []
    for action, matrix in {"flag": band.upper, "review": band.reviewed, "pass": band.passed}.items():
        positives, negatives = map(int, matrix.table.known("cases")[:2])
        ratio = matrix.interval(lr_positive)
        share, rate = float(matrix.value(flag_rate)), float(matrix.value(precision))
        ends = (ratio.value, ratio.low, ratio.high) if positives + negatives else (math.nan,) * 3
        rows.append((action, int(matrix.table.flagged_cases), share, positives, negatives, rate, *ends))
    return frames.of_rows(rows, _SCHEMA | _RATIOS)
