"""The metrics of many labels: those of two classes, averaged as scikit-learn does."""

from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from cutline.basics.arrays import Array, ratio, reverse_order
from cutline.basics.errors import InputError
from cutline.basics.wording import all_quoted, nearest, quoted
from cutline.counts.partition import ScorePartition, Steps
from cutline.counts.sorted_scores import SortedScores
from cutline.metrics import names, probability, ranking, threshold
from cutline.metrics.counts import Counts
from cutline.metrics.record import Metric

AVERAGES = ("macro", "micro", "weighted", "samples")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LabelMetric(Metric):
    """`of` is averaged over the labels, evenly or by their positives; over the pairs of row and label; or by row."""

    of: Metric
    average: str

    def __reduce__(self) -> tuple[object, ...]:
        return lookup, (self.name,)


def _ranks(scores: Array, method: str) -> Array:
    """Within each case, from its highest score down."""
    from scipy.stats import rankdata

    return rankdata(reverse_order(scores), method, axis=0)


def _row_precision(truth: Array, scores: Array) -> Array:
    reached = _ranks(scores, "max")
    hits = _ranks(np.where(truth, -reached, -np.inf), "max")
    return ratio((truth * hits / reached).sum(axis=0), truth.sum(axis=0), 0)


def _row_auc(truth: Array, scores: Array) -> Array:
    positives = truth.sum(axis=0)
    lost = (truth * _ranks(scores, "average")).sum(axis=0) - positives * (positives + 1) / 2
    return 1 - ratio(lost, positives * (len(truth) - positives))


# Each case's own value, from matrices with a row for each label.
OF_A_ROW = {ranking.average_precision: _row_precision, ranking.roc_auc: _row_auc}
# For these, the mean over the rows is the micro average.
MEANS_OF_CELLS = (probability.brier, probability.log_loss)


@cache
def averaged(binary: Metric, how: str) -> LabelMetric:
    if how not in AVERAGES:
        raise InputError(f"An average is {all_quoted(AVERAGES, joiner='or')}, but this one is {quoted(how)}.")
    if how == "samples" and binary.kind != "threshold" and binary not in (*OF_A_ROW, *MEANS_OF_CELLS):
        raise InputError(f"One row's labels are too few for {binary.name}, so it has no samples average.")
    facts = {field.name: getattr(binary, field.name) for field in fields(Metric)}
    facts |= {"name": f"{how}_{binary.name}", "aliases": (), "among": None, "of": binary, "average": how}
    return LabelMetric(**facts)


def _flawless(c: Counts) -> Array:
    return 1.0 * (c.fp + c.fn == 0)


hamming_loss = replace(averaged(threshold.error_rate, "micro"), name="hamming_loss")
subset_accuracy = replace(
    averaged(replace(threshold.accuracy, formula=_flawless), "samples"),
    name="subset_accuracy",
    among="total",
    answers="How many rows get all their labels right?",
)
_BY_NAME = {known.name: known for known in (hamming_loss, subset_accuracy)} | {"exact_match": subset_accuracy}


def find(name: str) -> LabelMetric | None:
    how, _, rest = name.strip().replace("-", "_", 1).replace(" ", "_", 1).partition("_")
    if how.lower() in AVERAGES and (binary := names.find(rest)):
        return averaged(binary, how.lower())
    return _BY_NAME.get(f"{how}_{rest}".lower())


def lookup(name: object) -> LabelMetric:
    if isinstance(name, str) and (known := find(name)):
        return known
    if isinstance(name, str) and names.find(name):
        each = ", ".join(f"{how}_{name}" for how in AVERAGES)
        raise InputError(f"Each label has its own {name}. Name an average: {each}.")
    usual = [f"{how}_{of}" for how in AVERAGES for of in ("f1", "precision", "recall", "average_precision", "roc_auc")]
    hint = nearest(str(name), [*_BY_NAME, *usual]) or " Try macro_f1, macro_average_precision or hamming_loss."
    raise InputError(f"There is no metric {quoted(name)} for many labels.{hint}")


def precision_without_own(scores: SortedScores) -> float:
    """The average precision if no positive counted towards the precision at its own score, which flatters it.

    The row on top has no others to go by, and is left out.
    """

    def sums(part: ScorePartition) -> list[float]:
        steps, own = Steps(part), part.positives.terms("square") / part.positives.terms("weight")
        others = steps.tp + steps.fp - own
        known = others > 1e-9 * own
        return [steps.total(known * ratio(steps.tp - own, others, 0)), steps.total(1.0 * known)]

    total, count = np.sum(scores.map(sums), axis=0)
    return float(ratio(total, count, 0))
