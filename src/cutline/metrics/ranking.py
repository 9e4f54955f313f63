"""The metrics of an ordering, which need no threshold. Each is a sum or a maximum over the parts."""

import math

import numpy as np

from cutline.basics.arrays import ratio
from cutline.counts.partition import ScorePartition, Steps
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.sorting import run_starts
from cutline.metrics.influence import Influence, Pair, Totals
from cutline.metrics.intervals import Beta, WidestGap
from cutline.metrics.record import metric


def _wins(part: ScorePartition) -> float:
    steps = Steps(part)
    return steps.total(steps.twice_outranked) / 2


def _placements(part: ScorePartition, whole: Totals) -> Influence:
    """DeLong's placements: the share of the other class that a row is rightly ordered against."""
    steps, (positives, negatives) = Steps(part), whole.mass
    half = np.broadcast_to(steps.mass / 2, steps.scores.shape)
    reached = steps.for_negatives(half, steps.first_tied)
    reached += reached if steps.first_higher is steps.first_tied else steps.for_negatives(half, steps.first_higher)
    return Influence(
        steps.for_positives((steps.twice_outranked / (2 * negatives) - whole.value) / positives),
        ((part.positives.over("weight", 0) - reached) / positives - whole.value) / negatives,
    )


@metric(
    kind="ranking",
    aliases=("auc",),
    by_chance=0.5,
    influence=_placements,
    interval=Beta(delong=True),
    moves_with_prevalence=False,
    answers="How often does a random positive score above a random negative?",
    blind_to="Calibration and costs. It averages over thresholds that you would never use.",
    fits="Comparing models before the threshold, the costs or the population is known.",
    ask="Which part of the curve will you work in? A model can win there and lose overall.",
)
def roc_auc(ranking: SortedScores, multipliers: Pair) -> float:
    return math.fsum(ranking.map(_wins)) / math.prod(ranking.total("weight"))


def _precision_changes(part: ScorePartition, whole: Totals) -> Influence:
    """What leaving one case out does to the precision at each step at or below it."""
    steps, odds = Steps(part), whole.multipliers[1] / whole.multipliers[0]
    tp, fp, (positive, negative) = steps.tp, steps.fp * odds, whole.case_weight
    flagged = tp + fp
    share = steps.mass / (flagged * whole.mass[0])
    by_positive = share * ratio(fp, np.maximum(flagged - positive, 0), 0)
    by_negative = -share * tp * odds / np.maximum(flagged - negative * odds, tp)
    own = 1 - ratio(fp, np.maximum(flagged - positive, 0), 0)
    return Influence(
        steps.for_positives((own - whole.value) / whole.mass[0] + by_positive.cumsum()),
        steps.for_negatives(by_negative, steps.first_tied),
        (float(by_positive.sum()), float(by_negative.sum())),
    )


def _mean_precision(ranking: SortedScores, multipliers: Pair, alarms_on_top: float) -> float:
    odds = multipliers[1] / multipliers[0]

    def precisions(part: ScorePartition) -> float:
        steps = Steps(part)
        flagged = steps.tp + (steps.fp if odds == 1 else steps.fp * odds)
        return steps.total(steps.tp / (flagged + alarms_on_top if alarms_on_top else flagged))

    return min(1.0, math.fsum(ranking.map(precisions)) / ranking.total("weight")[0])


@metric(
    kind="ranking",
    by_chance=lambda prevalence: prevalence,
    influence=_precision_changes,
    interval=Beta(leverage=(1.0, 0.0), with_alarms=_mean_precision),
    answers="Going down the ranking, what is the precision on average at each positive found?",
    blind_to="True negatives. A random ranking scores the prevalence, not one half.",
    fits="Rare positives, and a queue that is worked from the top.",
    ask="How far down the list will anyone really go?",
)
def average_precision(ranking: SortedScores, multipliers: Pair) -> float:
    return _mean_precision(ranking, multipliers, 0)


def _pairs(ranking: SortedScores) -> float:
    return math.prod(ranking.total("cases"))


def _pairs_won(part: ScorePartition, whole: Totals) -> Influence:
    pairs = math.prod(whole.mass)
    positives, negatives, _ = _placements(part, whole._replace(value=whole.value / pairs))
    return Influence(positives * pairs, negatives * pairs)


def _tie_sizes(part: ScorePartition) -> float:
    """The sum of t³ - t over the runs of t equal scores."""
    scores = np.concatenate([side.scores for side in part.sides])
    order = np.argsort(scores, kind="stable")
    cases = np.concatenate([np.broadcast_to(side.terms("cases"), side.scores.shape) for side in part.sides])[order]
    if (starts := run_starts(scores[order])) is not None:
        cases = np.add.reduceat(cases, starts)
    return float((cases * (cases * cases - 1)).sum())


def _rank_sum_deviate(ranking: SortedScores, wins: float, effect: float) -> float:
    """With the corrections for ties and for continuity."""
    pairs, rows = _pairs(ranking), sum(ranking.total("cases"))
    variance = effect * pairs / 12 * (rows + 1 - math.fsum(ranking.map(_tie_sizes)) / (rows * (rows - 1)))
    excess = abs(wins - pairs / 2) - 0.5
    return excess / math.sqrt(variance) if excess > 0 and variance > 0 else 0.0


@metric(
    kind="ranking",
    range=(0.0, math.inf),
    influence=_pairs_won,
    interval=Beta(highest=_pairs, delong=True),
    undefined=lambda ranking: "weighted rows have no count of pairs" if "weight" in ranking.totals[0] else "",
    deviate=_rank_sum_deviate,
    moves_with_prevalence=False,
    answers="In how many positive-negative pairs does the positive score higher, and could that be chance?",
    blind_to="The size of the effect: with enough rows, a useless difference is significant.",
    fits="Showing that a marker carries any signal at all.",
    ask="How much separation would be of use, not just real?",
)
def mann_whitney_u(ranking: SortedScores, multipliers: Pair) -> float:
    return math.fsum(ranking.map(_wins))


@metric(
    kind="ranking",
    by_chance=0.0,
    interval=WidestGap("youden_j"),
    varies_like=roc_auc,
    moves_with_prevalence=False,
    answers="What is the widest gap between the two classes' cumulative shares?",
    blind_to="Every threshold but one, and the direction of the scores.",
    fits="Credit scoring, where it is the customary measure of separation.",
    ask="Is the widest gap anywhere near the threshold that you would use?",
)
def ks(ranking: SortedScores, multipliers: Pair) -> float:
    positives, negatives = ranking.total("weight")

    def widest(part: ScorePartition) -> float:
        steps = Steps(part)
        at = steps.tp / positives - steps.fp / negatives
        just_above = part.negatives.over("weight", steps.first_higher) / negatives - (steps.tp - steps.mass) / positives
        return float(max(at.max(initial=0), just_above.max(initial=0)))

    return min(1.0, max(ranking.map(widest)))
