"""Whether the guarantee on precision costs more than MAPIE's, on the same samples at the same confidence."""

import warnings

import numpy as np

import cutline as cl
from validity.population import Population
from validity.tallying import Shares

SETTINGS = {
    "200 positives, 30%, precision 0.7": (Population(200, 0.3), 0.7),
    "200 positives, 50%, precision 0.9": (Population(200, 0.5, shift=2), 0.9),
    "1,000 positives, 30%, precision 0.9": (Population(1000, 0.3, shift=2), 0.9),
    "300 positives, 5%, precision 0.5": (Population(300, 0.05, shift=2), 0.5),
    "1,000 positives, 40%, dip at the top, precision 0.6": (Population(1000, 0.4, shift=1.2, spread=0.5), 0.6),
    "600 positives, 30%, tied, precision 0.7": (Population(600, 0.3, step=0.5), 0.7),
}


def simulate(setting, runs, seed):
    from mapie.risk_control import BinaryClassificationController

    (population, target), random, shares = setting, np.random.default_rng(seed), Shares()
    # The two differ by far more than a tenth of the runs can blur.
    for _ in range(runs // 10):
        truth, scores, _ = population.draw(random)
        choice = cl.evaluate(truth, scores).choose(f"maximize recall where precision >= {target}")
        peer = BinaryClassificationController(lambda p: np.column_stack([1 - p, p]), "precision", target, 0.95)
        with warnings.catch_warnings(action="ignore"):
            peer.calibrate(scores, truth.astype(int))
        thresholds = {"cutline": choice.threshold if choice.status == "met" else None, "MAPIE": peer.best_predict_param}
        for tool, threshold in thresholds.items():
            shares.note(f"proven by {tool}", threshold is not None)
            shares.note(f"recall with {tool}", 0 if threshold is None else population.rates(threshold)[0])
    return shares.means()
