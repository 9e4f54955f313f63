"""Intervals, statuses and expected values together, under designs that the methods were mended on."""

import numpy as np

from validity import guarantees, intervals
from validity.population import Population, unchanged, with_strays
from validity.sampling import Bands, ByAmount, ByClass, Clusters, Lognormal

SETTINGS = {
    "an audit, judged above its own threshold": Population(400, 0.02, shift=2.6, cut=2.4, weights=Bands({1.8: 60})),
    "an audit of 1 in 70, judged a little lower": Population(300, 0.03, shift=2.9, cut=1.9, weights=Bands({2.05: 70})),
    "an audit of a similar model's alerts": Population(350, 0.04, shift=2.3, weights=Bands({1.5: 30}, blur=0.5)),
    "four strata by score": Population(800, 0.04, shift=2.2, weights=Bands({0: 80, 1: 20, 2: 5}, strata=True)),
    "negatives kept 1:20, with survey weights": Population(200, 0.02, shift=2, weights=ByClass(1, 20, 0.6)),
    "very uneven weights": Population(400, 0.15, shift=1.8, weights=Lognormal(1.4)),
    "rows drawn in proportion to their amounts": Population(1200, 0.15, shift=2, weights=ByAmount(1.1, 5)),
    "a hard region, sampled thinly": Population(
        330, 0.22, shift=2, weights=Bands({1.4: 1, np.inf: 9}, strata=True, blur=1.3, by_difficulty=True)
    ),
    "cases and controls as strata": Population(160, 0.025, shift=2.1, weights=ByClass(1, 26, strata=True)),
    "an audit within 40 clusters": Population(
        400, 0.03, shift=2.6, cut=1.8, weights=Bands({1.8: 30}), clusters=Clusters(40, 0.15, 0.05)
    ),
    "30 clusters, the larger ones harder": Population(
        450, 0.3, shift=2, clusters=Clusters(30, 0.2, of_skill=True, size_slope=0.6)
    ),
    "15 clusters of very unequal size": Population(400, 0.25, shift=1.8, clusters=Clusters(15, 0.1, 0.05, sigma=0.9)),
    "150 patients with near copies of a scan": Population(240, 0.4, shift=2.2, clusters=Clusters(150, 0.95, 1)),
    "1% of the negatives on top": Population(150, 0.4, shift=2.5, shapes=(unchanged, with_strays(0.01, 3))),
}


def simulate(population, runs, seed):
    measures = intervals.simulate(population, runs, seed)
    measures |= guarantees.statuses(population, runs, seed + 1, ["specificity", "sensitivity", "precision"])
    return measures | guarantees.expectations(population, runs, seed + 2)
