"""The share of positives among unlabelled rows, from how many of them pass a threshold whose rates are known."""

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.finding import Finding
from cutline.counts.block_sums import block_sums
from cutline.counts.sorted_scores import SortedScores
from cutline.inference.calibration_noise import block_effect, stacked
from cutline.inference.design import DesignEffect
from cutline.inference.distributions import HIGH, LOW, clopper_pearson
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.metrics.ranking import roc_auc
from cutline.metrics.threshold import fpr, sensitivity

_CUTS = 16
_ALARM_LEVEL = 0.01
_SHIFTED = Finding(
    "scores-shifted",
    "No mix of the two labelled classes gives the unlabelled scores: more than the prevalence has changed, "
    "so this estimate and all that rests on it cannot be trusted.",
)


def estimate_prevalence(labelled: ScoreInference, unlabelled: SortedScores) -> Estimate:
    """Rogan and Gladen's adjusted count, at the threshold where it is most precise."""
    scenario = labelled.scenario
    if reason := labelled.reason(roc_auc):
        return Estimate.undefined(reason, scenario.confidence_level)
    grid = labelled.scored.blocks
    points = grid.evenly_spaced(_CUTS)
    known = MatrixInference(grid.table.take(points + 1), Scenario())
    rows = sum(unlabelled.total("cases"))
    flagged = unlabelled.table(grid.scores[points]).flagged_cases / rows

    gap = known.value(sensitivity) - known.value(fpr)
    if not gap.any():
        return Estimate.undefined("the scores do not tell the classes apart", scenario.confidence_level)
    values = np.clip(ratio(flagged - known.value(fpr), gap, 0), 0, 1)
    pilot = float(values[np.abs(gap).argmax()])
    effect = _design_effect(labelled, grid.scores[points], known, pilot)
    known = MatrixInference(known.table, known.scenario, dict.fromkeys((sensitivity, fpr), effect))
    low, high = _consistent_range(known, flagged, rows, scenario.alpha / 2)
    best = _most_precise(known, flagged, rows, pilot)
    least, most = _consistent_range(known, flagged, rows, _ALARM_LEVEL / (2 * len(points)))
    value = float(values[best])
    return Estimate(
        value,
        float(np.clip(low[best], 0, value)),
        float(np.clip(high[best], value, 1)),
        "adjusted count; assumes that only the class mix has changed",
        confidence_level=scenario.confidence_level,
        findings=(_SHIFTED,) if max(least.max(), 0) > min(most.min(), 1) else (),
    )


def _design_effect(labelled: ScoreInference, cuts: Array, known: MatrixInference, pilot: float) -> DesignEffect:
    """At each of the descending `cuts`, on the flagged share that the two rates predict at the `pilot` prevalence."""
    pooled, blocks = block_sums(labelled.scored.rows, labelled.scored.model, cuts[::-1]), np.arange(len(cuts) + 1)
    # A class that the pilot leaves out still counts at the far end of the interval.
    shares = np.clip([[pilot], [1 - pilot]], 0.02, 0.98) / known.table.by_class("weight")[:, :1]
    rates = np.array([known.value(sensitivity), known.value(fpr)])
    flagged = [blocks >= len(cuts) - place for place in range(len(cuts))]
    return stacked([block_effect(pooled, shares * (own - rates[:, [place]])) for place, own in enumerate(flagged)])


def _most_precise(known: MatrixInference, flagged: Array, rows: float, pilot: float) -> int:
    sizes = known.table.kish_sizes / known.effect(sensitivity).factors
    # Rates are drawn towards one half, so that a lucky run without errors does not win.
    rates = (np.array([known.value(sensitivity), known.value(fpr)]) * sizes + 2) / (sizes + 4)
    shares = np.array([[pilot], [1 - pilot]])
    variance = flagged * (1 - flagged) / rows + (shares**2 * rates * (1 - rates) / sizes).sum(axis=0)
    gap = known.value(sensitivity) - known.value(fpr)
    return int(ratio(variance, gap**2, np.inf).argmin())


def _consistent_range(known: MatrixInference, flagged: Array, rows: float, alpha: float) -> tuple[Array, Array]:
    """At each threshold, the prevalences that explain the flagged share within the limits of all three rates.

    Where none from 0 to 1 does, the low end is above the high one.
    """
    tp, fp = known.value(sensitivity), known.value(fpr)
    ends = []
    for side in (LOW, HIGH):
        # The flagged share less what a prevalence p predicts may be off towards `side` by these reaches.
        own = clopper_pearson(flagged, rows, alpha, side) - flagged
        of_tp, of_fp = known.bound(sensitivity, alpha, -side) - tp, known.bound(fpr, alpha, -side) - fp

        def explains(p: Array, side: int = side, reaches: tuple[Array, ...] = (own, of_tp, of_fp)) -> Array:
            reach = np.sqrt(reaches[0] ** 2 + (p * reaches[1]) ** 2 + ((1 - p) * reaches[2]) ** 2)
            return side * (flagged - p * tp - (1 - p) * fp) + reach >= 0

        at_none, at_all = explains(np.zeros_like(tp)), explains(np.ones_like(tp))
        left, right = np.zeros_like(tp), np.ones_like(tp)
        for _ in range(40):
            middle = (left + right) / 2
            as_at_none = explains(middle) == at_none
            left, right = np.where(as_at_none, middle, left), np.where(as_at_none, right, middle)
        ends.append(
            (np.where(at_none, 0, np.where(at_all, right, 2)), np.where(at_all, 1, np.where(at_none, left, -1)))
        )
    low, high = np.maximum(ends[0][0], ends[1][0]), np.minimum(ends[0][1], ends[1][1])
    return low, high
