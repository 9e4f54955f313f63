"""That plain rows get the exact methods: binomial limits, the order-statistic threshold, and DeLong's."""

import numpy as np
from scipy import stats

import cutline as cl
from validity.population import POPULATIONS

SETTINGS = {name: POPULATIONS[name] for name in ("200 positives, 30%", "100 positives, 10%, wide positives")}


def _placements(truth, scores):
    wins = (scores[truth, None] > scores[~truth]) + 0.5 * (scores[truth, None] == scores[~truth])
    return wins.mean(axis=1), wins.mean(axis=0)


def _delong(positives, negatives):
    error = np.sqrt(positives.var(ddof=1) / len(positives) + negatives.var(ddof=1) / len(negatives))
    return stats.norm.interval(0.95, positives.mean(), error)


def simulate(population, runs, seed):
    random, distances = np.random.default_rng(seed), {}

    def note(what, own, exact):
        measure = f"distance from the exact method, {what}"
        distances[measure] = max(distances.get(measure, 0), float(np.abs(np.subtract(own, exact)).max()))

    for _ in range(max(1, runs // 40)):
        truth, (first, second), _ = population.draw_models(random, 2, 0.5)
        evaluation = cl.evaluate(truth, first, threshold=population.threshold)
        recall, caught = evaluation.interval("recall"), first[truth] >= population.threshold
        note("binomial", (recall.low, recall.high), stats.binomtest(caught.sum(), len(caught)).proportion_ci())

        negatives = np.count_nonzero(~truth)
        allowed = np.count_nonzero(stats.binom.cdf(np.arange(negatives), negatives, 0.1) <= 0.05) - 1
        bar = np.sort(first[~truth])[-allowed - 1]
        chosen = evaluation.choose("maximize recall where specificity >= 0.9").confusion
        note("order statistic", chosen.tp, np.count_nonzero(first[truth] > bar))

        own, other = _placements(truth, first), _placements(truth, second)
        auc = evaluation.interval("roc_auc", method="delong")
        note("DeLong", (auc.low, auc.high), _delong(*own))
        paired = cl.compare(truth, {"a": first, "b": second}).difference("roc_auc", "a", "b")
        note("paired DeLong", (paired.low, paired.high), _delong(own[0] - other[0], own[1] - other[1]))
    return distances
