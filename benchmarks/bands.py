"""Choosing a review band, against choosing one threshold."""

import numpy as np

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, seconds

# A band's goal, and the one for a single threshold that it is timed against.
GOALS = {
    "minimize review_rate where recall >= 0.95 and specificity >= 0.95": "maximize recall where specificity >= 0.95",
    "minimize expected_cost where review_rate <= 1%": "minimize expected_cost",
    "maximize recall where precision >= 0.55 and review_rate <= 2%": "maximize recall where precision >= 0.55",
}


def bands():
    truth, scores = scored(10_000_000)

    def choose(goal, review):
        return cl.evaluate(truth, scores, costs=cl.Costs(fp=5, fn=50, review=1)).choose(goal, review=review)

    for goal, single in GOALS.items():
        took, band = seconds(lambda goal=goal: choose(goal, True), least=3)
        alone, _ = seconds(lambda single=single: choose(single, False), least=3)
        reviewed = np.count_nonzero((scores >= band.review_from) & (scores < band.threshold))
        assert (band.status, band.zones["rows"][1]) == ("met", reviewed)
        yield Row(f"A band for `{goal}`, 10M rows: time over one threshold", 3, took / alone, True)
