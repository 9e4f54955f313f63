"""Coverage of the calibration line and band, and of an estimated prevalence and what rests on it."""

from dataclasses import replace

import numpy as np

import cutline as cl
from validity.population import POPULATIONS
from validity.tallying import Shares

NAMES = (
    "20 positives, 50%",
    "200 positives, 30%",
    "200 positives, 1%",
    "300 of each, stated 2%",
    "300 positives, 20%, random weights",
)
SETTINGS = {name: POPULATIONS[name] for name in NAMES}
UNLABELLED_ROWS = 5000


def simulate(population, runs, seed):
    """These populations are calibrated, so the slope is 1, the intercept 0 and the curve the diagonal."""
    random, shares = np.random.default_rng(seed), Shares()
    production = replace(population, prevalence=0.1)
    # The same model and threshold, whose scores only look different because `production` recalibrates them.
    real = production.at(production.threshold)
    for _ in range(runs):
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, **options)
        calibration = evaluation.calibration()
        shares.covers("slope", calibration.interval("slope"), 1.0)
        shares.covers("intercept", calibration.interval("intercept"), 0.0)
        curve = calibration.curve()
        inside = (curve["low"] <= curve["probability_from"]) & (curve["probability_from"] <= curve["high"])
        shares.note("coverage reliability band", inside.all())
        shares.note("rejects calibration", bool(calibration.findings))

        unseen = random.random(UNLABELLED_ROWS) < production.prevalence
        estimate = evaluation.estimate_prevalence(
            population.score(population.latent(unseen, random.normal(size=len(unseen))))
        )
        shares.covers("estimated prevalence", estimate, production.prevalence)
        shares.note("rejects an unchanged class mix", bool(estimate.findings))
        matrix = evaluation.at_prevalence(estimate).at(population.threshold)
        shares.covers("precision at an estimated prevalence", matrix.interval("precision"), real["precision"])
        gate = matrix.check(f"precision >= {real['precision'] + 1e-9:.12f}")
        shares.note("false met at an estimated prevalence", gate.status == "met")
    return shares.means()
