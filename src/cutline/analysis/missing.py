"""What rows that were dropped for a missing value mean for a verdict."""

import numpy as np

from cutline.basics.finding import Finding
from cutline.basics.wording import counted, percent
from cutline.counts.model_scores import ModelScores
from cutline.engines.dataset import Dataset, MissingRows
from cutline.inference.distributions import binomial_at_least

LABELS_NOT_RANDOM = "labels-missing-with-score"
BIASED = "the labels are missing with the model's output, not at random"
_ALARM_LEVEL = 0.01


def label_bias(missing: MissingRows[Dataset] | None, model: str) -> list[Finding]:
    """Tests the share without a label above and below each of a few dozen thresholds, so that a thin top shows."""
    if missing is None or not missing.unlabelled:
        return []
    scores = ModelScores.of(missing.labelledness(model).sample, model, False)
    cases = scores.blocks.table["cases"][:, 1:-1]
    unlabelled, labelled = scores.ranking.total("cases")
    if not cases.size or not unlabelled:
        return []
    share = unlabelled / (unlabelled + labelled)
    without, rows = cases[[0, 2]], cases[[0, 2]] + cases[[1, 3]]
    tails = np.minimum(binomial_at_least(without, rows, share), binomial_at_least(rows - without, rows, 1 - share))
    if 2 * tails.size * tails.min() > _ALARM_LEVEL:
        return []
    cut = tails.min(axis=0).argmin()
    fewer, more = sorted(without[:, cut] / rows[:, cut])
    message = (
        f"Labels go missing with the model's output: {percent(fewer)} of the rows lack one on one side of a "
        f"threshold, and {percent(more)} on the other. The labelled rows are no fair sample, so their values are "
        "biased and prove nothing. Leave out the unlabelled rows, and weight each other row by one over its chance "
        "of getting a label."
    )
    return [Finding(LABELS_NOT_RANDOM, message)]


def unanswered_rows(rows: int) -> list[Finding]:
    message = (
        f"The model gave no answer for {counted(rows, 'labelled row')}. The values leave them out, but nothing is "
        "met or won unless it holds with them counted as mistakes."
    )
    return [Finding("missing-answers", message)] if rows else []
