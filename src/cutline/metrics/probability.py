"""The metrics of scores that claim to be the probability of the positive class."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, exact_pieces
from cutline.counts.class_scores import ClassScores
from cutline.counts.partition import ScorePartition
from cutline.counts.sorted_scores import SortedScores
from cutline.metrics.influence import Influence, Pair, Totals
from cutline.metrics.intervals import BinBounds, Gamma, Line
from cutline.metrics.record import metric

# Of the probabilities of the positive class, and whether the rows are positive.
Loss = Callable[[Array, bool], Array]

# The log loss of the smallest float.
_LARGEST_FINITE_LOSS = 745.0


def _squared_error(probability: Array, positive: bool) -> Array:
    return (positive - probability) ** 2


def _surprise(probability: Array, positive: bool) -> Array:
    with np.errstate(divide="ignore"):
        return -(np.log(probability) if positive else np.log1p(-probability))


def _surprise_of_logit(logit: Array, positive: bool) -> Array:
    return np.logaddexp(0, -logit if positive else logit)


def _losses(loss: Loss, part: ScorePartition) -> list[Array]:
    return [loss(side.scores.astype(float, copy=False), side is part.positives) for side in part.sides]


def _mean(loss: Loss, ranking: SortedScores, multipliers: Pair) -> float:
    rows = int(sum(ranking.total("cases")))

    def total(side: ClassScores, positive: bool) -> tuple[bool, list[float]]:
        losses = loss(side.scores.astype(float, copy=False), positive)
        if side.sums:
            return positive, [float((losses * side.terms("weight")).sum())]
        # These may be in any order, which must not show in the last digits. An infinite loss has no small piece.
        with np.errstate(invalid="ignore"):
            high, low = (float(piece.sum()) for piece in exact_pieces(losses, _LARGEST_FINITE_LOSS, rows))
        return positive, [high] if math.isinf(high) else [high, low]

    totals = ranking.map_sides(total)
    by_class = [
        math.fsum(piece for own, pieces in totals if own == positive for piece in pieces) for positive in (1, 0)
    ]
    return by_class[0] * multipliers[0] + by_class[1] * multipliers[1]


def _deviations(loss: Loss, part: ScorePartition, whole: Totals) -> Influence:
    positives, negatives = _losses(loss, part)
    return Influence((positives - whole.value) * whole.multipliers[0], (negatives - whole.value) * whole.multipliers[1])


@metric(
    kind="probability",
    better=-1,
    by_chance=lambda prevalence: prevalence * (1 - prevalence),
    influence=partial(_deviations, _squared_error),
    interval=Gamma(_squared_error),
    answers="How far are the probabilities from what happened, as a mean squared error?",
    blind_to="Small probabilities: 1 in 100 and 1 in 10,000 score almost alike.",
    fits="Forecasts that people read as probabilities.",
    ask="Will anyone act on the number itself, or only on the order?",
)
def brier(ranking: SortedScores, multipliers: Pair) -> float:
    return _mean(_squared_error, ranking, multipliers)


@metric(
    kind="probability",
    better=-1,
    range=(0.0, math.inf),
    by_chance=lambda prevalence: -sum(share * math.log(share) for share in (prevalence, 1 - prevalence) if share),
    influence=partial(_deviations, _surprise),
    interval=Gamma(_surprise),
    answers="How surprising were the outcomes, given the probabilities?",
    blind_to="The decisions. One confident mistake can outweigh thousands of good calls.",
    fits="Probabilities that feed a price, a bid or another model.",
    ask="How bad is it to be sure and wrong?",
)
def log_loss(ranking: SortedScores, multipliers: Pair) -> float:
    if ranking.logits is not None:
        return _mean(_surprise_of_logit, ranking.logits, multipliers)
    return _mean(_surprise, ranking, multipliers)


@metric(
    kind="probability",
    better=-1,
    interval=BinBounds(),
    answers="Over ten bins of probability, how far is the stated chance from the observed share?",
    blind_to="Separation: always stating the prevalence scores 0. Small samples inflate it.",
    fits="A promise that 30% means 30%.",
    ask="In which range of risk must the numbers be right?",
)
def ece(ranking: SortedScores, multipliers: Pair) -> float:
    bins = ranking.bins
    return float(np.abs(bins.merged(bins.tenth_starts).gaps(multipliers)).sum())


@metric(
    kind="probability",
    better=0,
    ideal=1.0,
    range=(-math.inf, math.inf),
    on_request=True,
    interval=Line(with_slope=True),
    answers="By what factor should the stated log-odds be stretched? Below 1, the probabilities are too extreme.",
    blind_to="The overall level of risk, and errors that no straight line in the log-odds shows.",
    fits="Validating a risk model on new cases, where overfitting shows as a slope below 1.",
    ask="Will anyone act on the highest and the lowest risks as they are stated?",
)
def calibration_slope() -> None:
    """The fit that its interval names gives the value too."""


@metric(
    kind="probability",
    better=0,
    ideal=0.0,
    range=(-math.inf, math.inf),
    on_request=True,
    interval=Line(with_slope=False),
    answers="What should be added to every stated log-odds? Above 0, the probabilities are too low.",
    blind_to="Separation, and errors in opposite directions that cancel.",
    fits="Validating a risk model in a population with another base rate.",
    ask="Are positives as common where it will run as where it was trained?",
)
def calibration_intercept() -> None:
    """As for the slope, which is held at 1."""
