"""How often each default 95% interval holds the population's value, and how much data it needs."""

import numpy as np

import cutline as cl
from validity.population import AUDIT, POPULATIONS
from validity.standards import Standard, exact_binomial
from validity.tallying import Shares

SETTINGS = POPULATIONS


def simulate(population, runs, seed):
    random, shares = np.random.default_rng(seed), Shares(clustered=population.clusters is not None)
    real = population.at(population.threshold) | population.of_scores
    for _ in range(runs):
        if not (wanted := [name for name in real if shares.wants_coverage(name)]):
            break
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, threshold=population.threshold, **options)
        standard = Standard(truth, scores, population.threshold, options)
        for name in wanted:
            shares.covers(name, evaluation.interval(name), real[name], standard.limits(name))
        if population.cut == AUDIT.cut:
            alerts, precision = truth[scores >= population.threshold], evaluation.interval("precision")
            low, high = exact_binomial(alerts.mean(), len(alerts), 0.025)
            shares.note(
                "width of precision against the exact binomial", (precision.high - precision.low) / (high - low)
            )
    return shares.means()
