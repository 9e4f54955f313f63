"""How often each default 95% interval holds the population's value."""

import numpy as np

import cutline as cl
from validity.population import POPULATIONS
from validity.tallying import Shares

SETTINGS = POPULATIONS


def simulate(population, runs, seed):
    random, shares = np.random.default_rng(seed), Shares()
    at_threshold = population.at(population.threshold)
    for _ in range(runs):
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, threshold=population.threshold, **options)
        for name, value in (at_threshold | population.of_scores).items():
            shares.covers(name, evaluation.interval(name), value)
    return shares.means()
