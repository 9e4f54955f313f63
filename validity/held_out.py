"""Populations that were written after the methods were fixed. If one fails, mend the method and write new ones."""

import numpy as np

from validity import guarantees, intervals
from validity.population import Population, unchanged, with_strays
from validity.sampling import Bands, ByClass, Clusters, Lognormal


def _skewed(noise):
    return 2 * np.expm1(0.35 * noise).clip(max=4)


def _long_tails(noise):
    return noise * (1 + 0.06 * noise**2).clip(max=1.6) * 0.8


def _two_humps(noise):
    return 0.5 * noise + np.tanh(4 * noise)


SETTINGS = {
    "an audit of 1 in 40, recall 0.9": Population(600, 0.02, shift=3.2, cut=1.92, weights=Bands({1.92: 40})),
    "an audit, judged above its own threshold": Population(400, 0.02, shift=2.6, cut=2.4, weights=Bands({1.8: 60})),
    "an audit, judged below its own threshold": Population(400, 0.02, shift=2.6, cut=1.5, weights=Bands({2.1: 25})),
    "an audit of another model's alerts": Population(500, 0.03, shift=2.5, weights=Bands({1.6: 20}, blur=0.7)),
    "four strata by score": Population(800, 0.04, shift=2.2, weights=Bands({0: 80, 1: 20, 2: 5}, strata=True)),
    "two strata, neither in full": Population(3000, 0.2, weights=Bands({1: 30, np.inf: 10}, strata=True)),
    "an audit with amounts": Population(500, 0.025, shift=2.8, cut=1.9, weights=Bands({1.9: 30}), amounts=1),
    "negatives kept 1:20, with survey weights": Population(200, 0.02, shift=2, weights=ByClass(1, 20, 0.6)),
    "positives kept 1:5": Population(600, 0.7, shift=1.8, weights=ByClass(5, 1)),
    "very uneven weights": Population(400, 0.15, shift=1.8, weights=Lognormal(1.4)),
    "weights that rise with the score": Population(3000, 0.25, shift=1.2, weights=Lognormal(0.5, 0.4)),
    "15 clusters of very unequal size": Population(400, 0.25, shift=1.8, clusters=Clusters(15, 0.1, 0.05, sigma=0.9)),
    "8 large clusters": Population(480, 0.4, shift=1.2, clusters=Clusters(8, 0.08)),
    "48 clusters in 6 strata": Population(360, 0.3, shift=1.7, clusters=Clusters(48, 0.25, strata=6)),
    "25 clusters, with weights and amounts": Population(
        300, 0.2, shift=1.6, clusters=Clusters(25, 0.15, 0.1), weights=Lognormal(0.5), amounts=0.8
    ),
    "150 patients with near copies of a scan": Population(240, 0.4, shift=2.2, clusters=Clusters(150, 0.95, 1)),
    "skewed scores, stated 5%": Population(150, 0.05, shift=2, shapes=(_skewed, _skewed), stated=True),
    "long tails, with amounts": Population(120, 0.15, shift=2, shapes=(_long_tails, _long_tails), amounts=1.2),
    "positives in two humps, tied": Population(80, 0.25, shift=2, shapes=(_two_humps, unchanged), step=0.5),
    "an audit of a similar model's alerts": Population(350, 0.04, shift=2.3, weights=Bands({1.5: 30}, blur=0.5)),
    "20 wards of 50": Population(250, 0.25, shift=1.4, clusters=Clusters(20, 0.2, 0.1, sigma=0.4)),
    "three bands by score": Population(700, 0.05, shift=1.6, weights=Bands({0.5: 50, 1.5: 8})),
    "0.5% of the negatives on top": Population(90, 0.15, shift=3, shapes=(unchanged, with_strays(0.005, 3.5))),
    "1% of the negatives on top": Population(150, 0.4, shift=2.5, shapes=(unchanged, with_strays(0.01, 3))),
}


def simulate(population, runs, seed):
    measures = intervals.simulate(population, runs, seed)
    measures |= guarantees.statuses(population, runs, seed + 1, ["specificity", "sensitivity", "precision"])
    return measures | guarantees.expectations(population, runs, seed + 2)
