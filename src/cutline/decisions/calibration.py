"""Whether probabilities can be taken at face value: they can, they cannot, or the data do not tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee
from typing import Literal, NamedTuple

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.wording import counted, figure, percent
from cutline.inference.calibration import Ranges, logistic_line, ranges_of
from cutline.inference.estimate import Estimate
from cutline.inference.scores import ScoreInference
from cutline.metrics.probability import ece

# What is too small to matter: a slope within this range, odds that are off by less than this factor, and
# probabilities that are off by less than this gap, or by a quarter of the rarer class's share if that is less.
SLOPES = (0.9, 1 / 0.9)
ODDS_FACTOR = 1.25
GAP = 0.02


@dataclass(frozen=True)
class CalibrationVerdict:
    status: Literal["calibrated", "miscalibrated", "unproven"]
    reason: str


class _Evidence(NamedTuple):
    """One way of being off, tested against the margin within which it does not matter."""

    within_margin: bool
    beyond_margin: bool
    # Whether it is shown to be off at all.
    off: bool
    # What is off, and the measure with its interval.
    fault: str
    measure: str


def judge_calibration(scores: ScoreInference) -> CalibrationVerdict:
    """Calibrated if every interval lies within its margin, and miscalibrated if any lies beyond it."""
    if reason := scores.reason(ece):
        return CalibrationVerdict("unproven", f"Calibration is undefined, as {reason}.")
    # Two faults are all that is told, so the rest need not be measured.
    search, again = tee(_evidence(scores))
    if faults := list(islice((one.fault for one in search if one.beyond_margin), 2)):
        return CalibrationVerdict("miscalibrated", " ".join(faults))
    evidence = list(again)
    doubts = [one for one in evidence if not one.within_margin]
    if not doubts:
        measures = " and ".join([one.measure for one in evidence if one.measure][:2])
        return CalibrationVerdict("calibrated", f"Any miscalibration is too small to matter: {measures}.")
    if faults := [one.fault for one in doubts if one.off]:
        return CalibrationVerdict("unproven", f"{faults[0]} There is too little data to tell whether that matters.")
    return CalibrationVerdict("unproven", f"There is too little data: {doubts[0].measure}.")


def _evidence(scores: ScoreInference) -> Iterator[_Evidence]:
    rarer = float((np.array(scores.ranking.total("weight")) * scores.multipliers).min())
    gap = min(GAP, rarer / 4)
    slope = logistic_line(scores, True)
    if slope.reason is None:
        yield _of_slope(slope)
    yield _of_ranges(ranges_of(scores, partial(_suspect, gap=gap)), gap)
    average, intercept = _of_average(scores.interval(ece), gap), logistic_line(scores, False)
    level = [] if intercept.reason else [_of_intercept(intercept)]
    # Of the two, the intercept says more about a fault, and the average more about good probabilities.
    yield from [average, *level] if average.within_margin else [*level, average]


def _tested(estimate: Estimate, margin: tuple[float, float], ideal: float, fault: str, measure: str) -> _Evidence:
    return _Evidence(
        within_margin=margin[0] < estimate.low and estimate.high < margin[1],
        beyond_margin=estimate.high < margin[0] or margin[1] < estimate.low,
        off=not estimate.low <= ideal <= estimate.high,
        fault=f"{fault}: {measure}.",
        measure=measure,
    )


def _shown(estimate: Estimate) -> str:
    return f"{figure(estimate.value)} ({estimate.span})"


def _of_slope(slope: Estimate) -> _Evidence:
    fault = "The probabilities are too extreme" if slope.value < 1 else "The probabilities are too timid"
    if slope.high < 0:
        fault = "The probabilities point the wrong way"
    return _tested(slope, SLOPES, 1, fault, f"the slope is {_shown(slope)}")


def _of_intercept(intercept: Estimate) -> _Evidence:
    fault = f"The probabilities are too {'high' if intercept.value < 0 else 'low'} on the whole"
    margin = float(np.log(ODDS_FACTOR))
    return _tested(intercept, (-margin, margin), 0, fault, f"the intercept is {_shown(intercept)}")


def _of_average(error: Estimate, gap: float) -> _Evidence:
    fault = "The stated and the observed shares differ"
    return _tested(error, (-gap, gap), 0, fault, f"the average gap (ECE) is {_shown(error)}")


def _tolerated(ranges: Ranges, gap: float) -> tuple[Array, Array]:
    """The least and the greatest share of positives that would not matter."""
    least = np.minimum(_with_odds(ranges.stated, 1 / ODDS_FACTOR), ranges.stated - gap)
    return least, np.maximum(_with_odds(ranges.stated, ODDS_FACTOR), ranges.stated + gap)


def _suspect(ranges: Ranges, gap: float) -> Array:
    """Those that are shown to be off, and seem to be by enough to matter."""
    least, most = _tolerated(ranges, gap)
    off = (ranges.low > ranges.stated) | (ranges.high < ranges.stated)
    return off & ((ranges.observed < least) | (ranges.observed > most))


def _of_ranges(ranges: Ranges, gap: float) -> _Evidence:
    """No sample bounds every narrow range, so only a suspect one stands in the way."""
    (least, most), suspect = _tolerated(ranges, gap), _suspect(ranges, gap)
    excess = np.fmax(ranges.low - most, least - ranges.high)
    worst = int(np.where(suspect, excess, -np.inf).argmax())
    lowest, highest, cases, stated, observed, low, high = (float(column[worst]) for column in ranges)
    where = figure(lowest) if lowest == highest else f"{figure(lowest)} to {figure(highest)}"
    fault = (
        f"For the {counted(cases, 'row')} scored {where}, the stated chance is {percent(stated)}, "
        f"but the share of positives is {percent(observed)} ({percent(low)} to {percent(high)})."
    )
    return _Evidence(not suspect.any(), bool(excess[worst] > 0), bool(suspect.any()), fault, "")


def _with_odds(probability: Array, factor: float) -> Array:
    return probability * factor / (1 - probability + probability * factor)
