"""How often a test finds a difference between models, or a worse group, where there is none."""

from dataclasses import dataclass

import numpy as np

import cutline as cl
from validity.population import POPULATIONS, Population
from validity.tallying import Shares


@dataclass(frozen=True)
class Twins:
    """Two equally good models, whose noise has this correlation."""

    population: Population
    correlation: float


@dataclass(frozen=True)
class GroupGaps:
    population: Population
    groups: int = 50


SETTINGS = {
    "20 positives, 50%": Twins(POPULATIONS["20 positives, 50%"], 0.5),
    "200 positives, 30%": Twins(POPULATIONS["200 positives, 30%"], 0.5),
    "200 positives, 30%, alike": Twins(POPULATIONS["200 positives, 30%"], 0.95),
    "300 positives, 20%, tied": Twins(POPULATIONS["300 positives, 20%, tied"], 0.5),
    "300 of each, stated 2%": Twins(POPULATIONS["300 of each, stated 2%"], 0.5),
    "300 positives, 20%, random weights": Twins(POPULATIONS["300 positives, 20%, random weights"], 0.5),
    "300 positives, 10%, heavy-tailed amounts": Twins(POPULATIONS["300 positives, 10%, heavy-tailed amounts"], 0.5),
    "50 identical groups of 50 rows": GroupGaps(Population(750, 0.3, shift=2)),
    "50 identical groups of 400 rows": GroupGaps(Population(2000, 0.1, shift=2.5)),
}
TESTED = ("roc_auc", "average_precision", "brier", "accuracy", "sensitivity", "precision", "f1", "expected_cost")


def simulate(setting, runs, seed):
    random, shares = np.random.default_rng(seed), Shares()
    population = setting.population
    for _ in range(runs):
        truth, scores, options = population.draw(random)
        if isinstance(setting, GroupGaps):
            by = random.integers(setting.groups, size=len(truth))
            gaps = cl.slices(truth, scores, by=by, threshold=population.threshold).gaps()
            shares.note("rejects a group", gaps["worse"].any())
            continue
        shared, *own = random.normal(size=(3, len(truth)))
        noises = [setting.correlation**0.5 * shared + (1 - setting.correlation) ** 0.5 * noise for noise in own]
        models = {name: population.score(population.latent(truth, n)) for name, n in zip("ab", noises, strict=True)}
        comparison = cl.compare(truth, models, **options)
        fixed = cl.compare(truth, models, threshold=population.threshold, **options)
        for metric in TESTED:
            shares.note(f"rejects {metric}", fixed.difference(metric, "a", "b").p_value <= 0.05)
        for metric in ("roc_auc", "f1"):
            shares.note(f"false met gate on {metric}", fixed.check(f"{metric} >= 1e-9", baseline="a").status == "met")
        goals = {"f1": "maximize f1", "expected_cost": "minimize cost", "recall": "maximize recall where tnr >= 0.8"}
        for metric, goal in goals.items():
            chosen = comparison.choose(goal)
            shares.note(f"rejects {metric} at chosen thresholds", chosen.difference(metric, "a", "b").p_value <= 0.05)
        best = chosen.choices[chosen.ranking[0]]
        broken = best.status == "met" and population.at(best.threshold)["specificity"] < 0.8
        shares.note("false met best of two models", broken)
    return shares.means()
