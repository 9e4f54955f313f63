"""Coverage, tests and guarantees when rows come in clusters that share part of their noise."""

from dataclasses import dataclass

import numpy as np

import cutline as cl
from validity.population import FALSE_ALARM_COST, MISS_COST, Population
from validity.tallying import Shares


@dataclass(frozen=True)
class Clustered:
    clusters: int
    # The mean number of rows in one; sizes vary.
    size: int
    # The share of the noise's variance that the rows of a cluster have in common.
    correlation: float
    shift: float = 1.5
    # Whether all rows of a cluster have one class, as a patient's scans do.
    one_class: bool = False

    @property
    def rare_errors(self):
        return self.shift > 3


SETTINGS = {
    "30 clusters of 20": Clustered(30, 20, 0.5),
    "100 clusters of 10": Clustered(100, 10, 0.3),
    "200 clusters of 8, one class each": Clustered(200, 8, 0.7, one_class=True),
    "40 clusters of 25, one class each": Clustered(40, 25, 0.7, one_class=True),
    "50 clusters of 20, rare errors": Clustered(50, 20, 0.7, shift=4.5),
}
METRICS = ("accuracy", "sensitivity", "specificity", "precision", "f1", "mcc", "expected_cost")


def simulate(setting, runs, seed):
    random, shares = np.random.default_rng(seed), Shares()
    population = Population(0, 0.3, shift=setting.shift)
    at_threshold, costs = population.at(population.threshold), cl.Costs(fp=FALSE_ALARM_COST, fn=MISS_COST)
    real = {name: at_threshold[name] for name in METRICS} | population.of_scores
    floor = "rare-error coverage" if setting.rare_errors else "clustered coverage"
    for _ in range(runs):
        cluster = np.repeat(np.arange(setting.clusters), random.integers(1, 2 * setting.size, setting.clusters))
        chance = random.random(setting.clusters)[cluster] if setting.one_class else random.random(len(cluster))
        truth, models = chance < population.prevalence, {}
        for name in "ab":
            shared, own = random.normal(size=setting.clusters)[cluster], random.normal(size=len(cluster))
            noise = setting.correlation**0.5 * shared + (1 - setting.correlation) ** 0.5 * own
            models[name] = population.score(population.latent(truth, noise))
        comparison = cl.compare(truth, models, cluster=cluster, threshold=population.threshold, costs=costs)
        for name, value in real.items():
            shares.covers(name, comparison["a"].interval(name), value)
        for name in ("roc_auc", "accuracy"):
            shares.note(f"rejects clustered {name}", comparison.difference(name, "a", "b").p_value <= 0.05)
        choice = comparison["a"].choose("maximize recall where specificity >= 0.8")
        broken = choice.status == "met" and population.at(choice.threshold)["specificity"] < 0.8
        shares.note("false met clustered choose", broken)
    return {name.replace("coverage", floor): share for name, share in shares.means().items()}
