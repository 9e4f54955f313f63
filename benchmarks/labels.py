"""Many labels, against scikit-learn."""

import numpy as np
from scipy.special import expit
from sklearn import metrics

import cutline as cl
from benchmarks.timing import Row, lead


def labels(rows=200_000, count=100):
    random = np.random.default_rng(5)
    truth = (random.random((rows, count)) < np.geomspace(0.3, 0.005, count)).astype(int)
    scores = expit(2 * truth - 2 + random.normal(size=truth.shape))
    size, flagged = f"{rows:,} rows and {count} labels", (scores >= 0.5).astype(int)
    peers = {"scikit-learn": lambda: metrics.average_precision_score(truth, scores)}
    work = f"Macro average precision of {size}"
    yield Row(work, 8, lead(work, lambda: cl.multilabel(truth, scores).macro_average_precision, peers))
    peers = {"scikit-learn": lambda: metrics.f1_score(truth, flagged, average="macro")}
    work = f"Macro F1 of decisions for {size}"
    yield Row(work, 8, lead(work, lambda: cl.multilabel(truth, flagged).macro_f1, peers))
