"""What rows that were dropped for a missing value mean for a verdict."""

import numpy as np

from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import counted, percent, quoted
from cutline.counts.model_scores import ModelScores
from cutline.engines.dataset import BinaryDataset, Dataset, MissingRows
from cutline.inference.distributions import binomial_at_least
from cutline.inputs.missing import Among

LABELS_NOT_RANDOM = "labels-missing-with-score"
VALUES_NOT_RANDOM = "values-missing-with-outcome"
BIASED = "the rows that were dropped are not missing at random"
_ALARM_LEVEL = 0.01
_MOST_CLASSES = 5


def label_bias(missing: MissingRows[Dataset] | None, model: str) -> list[Finding]:
    """Where labels, or amounts and the like, go missing with the model's output or with the class."""
    if missing is None:
        return []
    if missing.unlabelled and (shares := _unequal_shares(missing.missingness(model), model, _ALARM_LEVEL)):
        message = (
            f"Labels go missing with the model's output: {shares[0]} of the rows lack one on one side of a "
            f"threshold, and {shares[1]} on the other. The labelled rows are no fair sample, so their values are "
            f"biased and prove nothing. If only the model's output decided which rows got a label, say "
            f"{option('partly_labelled', True)}. Otherwise draw the rows to label with "
            f"{spelled('cl.sample', '`cutline sample`')}."
        )
        return [Finding(LABELS_NOT_RANDOM, message)]
    views: list[Among] = ["classes", *missing.incomplete[:_MOST_CLASSES]] if missing.incomplete else []
    for among in views:
        if shares := _unequal_shares(missing.missingness(model, among), model, _ALARM_LEVEL / len(views)):
            how = "in some classes" if among == "classes" else "of one class on one side of a threshold"
            message = (
                f"Rows were dropped for a missing amount, weight or cluster, and not at random: {shares[1]} of the "
                f"rows {how}, and {shares[0]} of the others. The values of the rest are biased and prove nothing. "
                "Fill in what is missing."
            )
            return [Finding(VALUES_NOT_RANDOM, message)]
    return []


def _unequal_shares(dataset: BinaryDataset, model: str, level: float) -> list[str]:
    """Tests the share that lacks a value above and below each of a few dozen thresholds, so that a thin top shows."""
    scores = ModelScores.of(dataset.sample, model, False)
    cases = scores.blocks.table["cases"][:, 1:-1]
    lacking, whole = scores.ranking.total("cases")
    if not cases.size or not lacking:
        return []
    share = lacking / (lacking + whole)
    without, rows = cases[[0, 2]], cases[[0, 2]] + cases[[1, 3]]
    tails = np.minimum(binomial_at_least(without, rows, share), binomial_at_least(rows - without, rows, 1 - share))
    if 2 * tails.size * tails.min() > level:
        return []
    cut = tails.min(axis=0).argmin()
    return [percent(own) for own in sorted(without[:, cut] / rows[:, cut])]


def unanswered_rows(rows: int) -> list[Finding]:
    message = (
        f"The model gave no answer for {counted(rows, 'labelled row')}. The values leave them out, but nothing is "
        "met or won unless it holds with them counted as mistakes."
    )
    return [Finding("missing-answers", message)] if rows else []


def unjudged_rows(missing: MissingRows[Dataset] | None, model: str, baseline: str) -> list[Finding]:
    if missing is None or not (rows := missing.unanswered_only(baseline, model)):
        return []
    message = (
        f"{quoted(model)} is not judged on {counted(rows, 'labelled row')} that it answered, as {quoted(baseline)} "
        "gave no answer there. Check it on its own to cover them."
    )
    return [Finding("rows-not-judged", message, model)]
