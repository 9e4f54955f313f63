"""The metrics of an ordering, which need no threshold. Each is a sum or a maximum over the parts."""

import math
from dataclasses import dataclass

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.counts.class_scores import ClassScores
from cutline.counts.partition import ScorePartition, Steps
from cutline.counts.sorted_scores import Out, SortedScores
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


def _twice_placements(part: ScorePartition, whole: Totals) -> Influence:
    positives, negatives, _ = _placements(part, whole._replace(value=(whole.value + 1) / 2))
    return Influence(2 * positives, 2 * negatives)


@metric(
    kind="ranking",
    range=(-1.0, 1.0),
    by_chance=0.0,
    on_request=True,
    influence=_twice_placements,
    interval=Beta(delong=True),
    moves_with_prevalence=False,
    answers="How much more often is a positive-negative pair ordered rightly than wrongly?",
    blind_to="All that roc_auc is blind to, since it is twice that, less 1.",
    fits="Credit scoring and insurance, where it is the customary scale.",
    ask="Which part of the curve will you work in? A model can win there and lose overall.",
)
def gini(ranking: SortedScores, multipliers: Pair) -> float:
    return 2 * roc_auc.formula(ranking, multipliers) - 1


@dataclass(frozen=True)
class _CurveEnd:
    """Where the ROC curve has passed at most `width` of one class: the negatives from the top, or else the positives
    from the bottom. The area there is a mean over the other class, of the width that is left at each case."""

    width: float
    from_top: bool

    def _ordered(self, pair: tuple[Out, Out]) -> tuple[Out, Out]:
        """Turns (positives, negatives) into (averaged over, passed), and back."""
        return pair if self.from_top else (pair[1], pair[0])

    @property
    def _slope(self) -> float:
        """McClish's scale, on which the diagonal gives one half and the whole area 1."""
        return 1 / (self.width * (2 - self.width))

    @property
    def range(self) -> Pair:
        return 1 - self._slope * self.width, 1.0

    def _passed(self, side: ClassScores, scores: Array, mass: float) -> tuple[Array, Array]:
        """The share of a class that the curve has passed before each of `scores`, and after it."""
        left, right = (side.scores.searchsorted(scores, end) for end in ("left", "right"))
        if self.from_top:
            return side.over("weight", right) / mass, side.over("weight", left) / mass
        return side.under("weight", left) / mass, side.under("weight", right) / mass

    def _inside(self, side: ClassScores, scores: Array, mass: float) -> tuple[Array, Array]:
        """How much of the tie at each of `scores` lies within the width, and the width left there on average."""
        before, after = self._passed(side, scores, mass)
        inside = np.where(after > before, ratio(self.width - before, after - before, 0), before < self.width).clip(0, 1)
        return inside, inside * (self.width - before - inside * (after - before) / 2)

    def _means(self, ranking: SortedScores) -> Array:
        own_mass, other_mass = self._ordered(ranking.total("weight"))

        def sums(part: ScorePartition) -> list[float]:
            own, other = self._ordered(part.sides)
            return [float((terms * own.terms("weight")).sum()) for terms in self._inside(other, own.scores, other_mass)]

        return np.sum(ranking.map(sums), axis=0) / own_mass

    def height(self, ranking: SortedScores) -> float:
        """Of the curve, where the width ends."""
        return float(self._means(ranking)[0])

    def value(self, ranking: SortedScores, multipliers: Pair) -> float:
        return self.range[0] + self._slope * float(self._means(ranking)[1])

    def influence(self, part: ScorePartition, whole: Totals) -> Influence:
        (own, other), (own_mass, other_mass) = self._ordered(part.sides), self._ordered(whole.mass)
        area, height = (whole.value - self.range[0]) / self._slope, whole.anchor
        of_own = self._inside(other, own.scores, other_mass)[1] - area
        # A case of the other class pushes back those that follow it, and dilutes the rest of its class.
        before, after = self._passed(own, other.scores, own_mass)
        tied = (after - before) * self._inside(other, other.scores, other_mass)[0] ** 2 / 2
        pushed = np.maximum(height - after, 0) + tied
        of_other = self.width * height - area - pushed
        return Influence(*self._ordered((self._slope * of_own / own_mass, self._slope * of_other / other_mass)))


@metric(
    kind="ranking",
    parameters=("fpr", "sensitivity", "specificity"),
    example="partial_auc@fpr=0.1",
    by_chance=0.5,
    moves_with_prevalence=False,
    answers="How well are cases ranked up to that false positive rate, or from that sensitivity on?",
    blind_to="The rest of the curve, calibration and costs. It rests on few cases, so its interval is wide.",
    fits="Comparing models when only few false alarms, or only few misses, will ever be accepted.",
    ask="What share of false alarms, or of misses, is the most that you could live with?",
)
def partial_auc(parameter: str, share: float) -> dict[str, object]:
    end = _CurveEnd(share if parameter == "fpr" else 1 - share, parameter != "sensitivity")
    # Each case of the class that sets the width can take away more than its share of the area.
    interval = Beta(leverage=(1.0, 1 / end.width) if end.from_top else (1 / end.width, 1.0))
    return {
        "formula": end.value,
        "range": end.range,
        "influence": end.influence,
        "anchor": end.height,
        "interval": interval,
    }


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
