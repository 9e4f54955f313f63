"""Populations that were written after the methods were fixed. If one fails, mend the method and write new ones."""

import numpy as np

from validity.designs import simulate as simulate
from validity.population import Population, unchanged, with_strays
from validity.sampling import Bands, ByClass, Clusters, Lognormal


def _long_lower_tail(noise):
    return -2.5 * np.expm1(-0.3 * noise).clip(max=3)


def _flat_top(noise):
    return 1.6 * np.tanh(noise) + 0.15 * noise


SETTINGS = {
    "an audit of the previous version's alerts": Population(280, 0.05, shift=2.7, weights=Bands({1.7: 45}, blur=0.35)),
    "yes/no decisions, on a rival's audit": Population(
        320, 0.08, shift=2.1, yes_no=True, weights=Bands({1.1: 18}, blur=0.4)
    ),
    "a rival's three bands, with amounts": Population(
        450, 0.07, shift=2.4, weights=Bands({0.3: 35, 1.4: 6}, blur=0.6), amounts=0.9
    ),
    "an audit of 1 in 35, judged just below": Population(260, 0.06, shift=2.2, cut=1.62, weights=Bands({1.7: 35})),
    "an audit in three strata, judged lower": Population(
        420, 0.025, shift=3.1, cut=2.1, weights=Bands({0.8: 120, 2.35: 55}, strata=True)
    ),
    "three strata, none in full": Population(1800, 0.15, shift=1.9, weights=Bands({0.4: 24, 1.6: 9, np.inf: 3}, True)),
    "negatives kept 1:250": Population(180, 0.004, shift=3.1, weights=ByClass(1, 250)),
    "positives kept 1:3, with survey weights": Population(540, 0.6, shift=1.3, weights=ByClass(3, 1, 0.8)),
    "90 of each, stated 8%, flat scores": Population(90, 0.08, shift=1.7, shapes=(_flat_top, _flat_top), stated=True),
    "a long lower tail of positives": Population(140, 0.3, shift=2.8, shapes=(_long_lower_tail, unchanged), step=0.25),
    "3% of the positives far too low": Population(70, 0.12, shift=2.4, shapes=(with_strays(0.03, -2.5), unchanged)),
    "10 schools of 90": Population(315, 0.35, shift=1.5, clusters=Clusters(10, 0.06, 0.04, sigma=0.3)),
    "35 speakers of 60, a good model": Population(1050, 0.5, shift=3.6, cut=1.8, clusters=Clusters(35, 0.35)),
    "70 documents in 6 near copies": Population(190, 0.45, shift=1.9, clusters=Clusters(70, 0.98, 1, sigma=0.3)),
    "45 shops in 5 strata, with amounts": Population(
        270, 0.25, shift=2, clusters=Clusters(45, 0.2, 0.15, strata=5), amounts=0.7
    ),
    "22 clinics, with survey weights": Population(
        330, 0.3, shift=1.6, clusters=Clusters(22, 0.12, 0.05, sigma=0.6), weights=Lognormal(0.6)
    ),
    "300 households of 3": Population(180, 0.2, shift=2.6, clusters=Clusters(300, 0.55, 0.4)),
}
