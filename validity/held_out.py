"""Populations that were written after the methods were fixed. If one fails, mend the method and write new ones."""

import numpy as np

from validity.designs import simulate as simulate
from validity.population import Population, unchanged, with_strays
from validity.sampling import Bands, ByAmount, ByClass, Clusters


def _long_lower_tail(noise):
    return -2.5 * np.expm1(-0.3 * noise).clip(max=3)


def _flat_top(noise):
    return 1.6 * np.tanh(noise) + 0.15 * noise


SETTINGS = {
    "an audit of last year's alerts": Population(240, 0.06, shift=2.5, weights=Bands({1.6: 28}, blur=0.45)),
    "yes/no decisions, on another model's audit": Population(
        360, 0.1, shift=1.9, yes_no=True, weights=Bands({1.2: 14}, blur=0.5)
    ),
    "an audit of 1 in 45, judged just below": Population(310, 0.05, shift=2.4, cut=1.78, weights=Bands({1.85: 45})),
    "an audit in three strata, with amounts": Population(
        380, 0.045, shift=2.7, cut=1.9, weights=Bands({0.7: 60, 1.9: 12}, strata=True), amounts=0.8
    ),
    "a difficult branch, one in six": Population(
        420, 0.28, shift=1.7, weights=Bands({1.1: 1, np.inf: 6}, strata=True, blur=1.5, by_difficulty=True)
    ),
    "invoices drawn by their size": Population(900, 0.2, shift=1.7, weights=ByAmount(0.9, 3.5)),
    "all cases and 1 in 18 controls": Population(210, 0.04, shift=1.9, weights=ByClass(1, 18, strata=True)),
    "75 of each, stated 6%, flat scores": Population(75, 0.06, shift=1.9, shapes=(_flat_top, _flat_top), stated=True),
    "tied scores with a long lower tail": Population(
        125, 0.35, shift=2.6, shapes=(_long_lower_tail, unchanged), step=0.3
    ),
    "4% of the positives far too low": Population(85, 0.15, shift=2.6, shapes=(with_strays(0.04, -2.8), unchanged)),
    "13 hospitals that differ in skill": Population(
        260, 0.25, shift=1.8, clusters=Clusters(13, 0.09, 0.03, sigma=0.4, of_skill=True)
    ),
    "50 customers, the busier ones harder": Population(
        400, 0.35, shift=2.2, clusters=Clusters(50, 0.14, of_skill=True, size_slope=0.45)
    ),
    "24 districts, two in each stratum, weighted": Population(
        290, 0.3, shift=1.7, clusters=Clusters(24, 0.1, 0.06, strata=12, weights=0.5)
    ),
    "an audit within 32 branches": Population(
        340, 0.06, shift=2.3, cut=1.6, weights=Bands({1.6: 15}), clusters=Clusters(32, 0.1, 0.04, sigma=0.5)
    ),
    "90 documents in near copies": Population(200, 0.45, shift=1.7, clusters=Clusters(90, 0.9, 1, sigma=0.4)),
    "250 families, stated prevalence": Population(170, 0.2, shift=2.4, stated=True, clusters=Clusters(250, 0.45, 0.3)),
}
