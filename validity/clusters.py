"""Coverage, guarantees and their power when rows come in clusters that share part of their noise."""

import numpy as np

import cutline as cl
from validity import guarantees, intervals
from validity.population import CLUSTERED
from validity.standards import Standard

SETTINGS = CLUSTERED


def simulate(population, runs, seed):
    measures = intervals.simulate(population, runs, seed)
    measures |= guarantees.statuses(population, runs, seed + 1, ["specificity", "sensitivity"])
    return measures | (power(population, runs // 2, seed + 2) if population.clusters.count < 30 else {})


def power(population, runs, seed):
    """On a target that Korn and Graubard's limit proves half of the time."""
    random, measures = np.random.default_rng(seed), {}
    draws = [population.draw(random) for _ in range(runs)]
    standards = [Standard(truth, scores, population.threshold, options, 0.05) for truth, scores, options in draws]
    matrices = [cl.evaluate(truth, scores, **options).at(population.threshold) for truth, scores, options in draws]
    for name in ("sensitivity", "specificity", "precision"):
        target = np.median([standard.limits(name)[0] for standard in standards])
        proven = np.mean([matrix.check(f"{name} >= {target:.15f}").status == "met" for matrix in matrices])
        measures[f"proofs against Korn–Graubard, {name}"] = float(proven / 0.5)
    return measures
