"""Races against peers. Answers are compared first, and only ratios are reported."""

import math
import statistics
import sys
import time
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    work: str
    target: float
    measured: float
    # Whether the target is a ceiling, as for memory, rather than a speed-up to reach.
    at_most: bool = False
    unit: str = "x"

    @property
    def met(self):
        return self.measured <= self.target if self.at_most else self.measured >= self.target

    def __str__(self):
        target = f"{'at most ' * self.at_most}{self.target:g}{self.unit}"
        measured = f"{self.measured:,.{1 if self.measured < 100 else 0}f}{self.unit}"
        return f"| {self.work} | {target} | {measured} | {'yes' if self.met else '**no**'} |"


def seconds(call, budget=0.6, least=1):
    """The best of as many runs as fit the budget, or of `least`, and the answer."""
    best, spent, runs = math.inf, 0.0, 0
    while runs < least or (spent < budget and runs < 300):
        start = time.perf_counter()
        answer = call()
        took = time.perf_counter() - start
        best, spent, runs = min(best, took), spent + took, runs + 1
    return best, answer


def race(title, ours, peers, tolerance=1e-9):
    """How many times faster `ours` is than each of `peers` that gives the same answer."""
    own, answer = seconds(ours, least=3)
    times = {}
    for name, peer in peers.items():
        took, theirs = seconds(peer, 0.3)
        if np.allclose(np.asarray(theirs, float), np.asarray(answer, float), rtol=tolerance, atol=tolerance):
            times[name] = (took, peer)
        elif name == "scikit-learn":
            raise AssertionError(f"{title}: cutline gives {answer}, and scikit-learn {theirs}")
        else:
            print(f"  {title}: {name} gives {theirs}, not {answer}, and is left out", file=sys.stderr)
    if not times:
        raise AssertionError(f"{title}: no peer agrees with {answer}")
    # The fastest peer gets three runs too, as the first pays for memory that is new to the process.
    fastest = min(times, key=lambda name: times[name][0])
    took, peer = times[fastest]
    ratios = {name: took / own for name, (took, _) in times.items()}
    ratios[fastest] = min(took, seconds(peer, least=2)[0] if took < 3 else took) / own
    print(f"  {title}: {own * 1e3:.3g} ms, {ratios[fastest]:.1f}x {fastest}", file=sys.stderr, flush=True)
    return ratios


def lead(title, ours, peers, tolerance=1e-9):
    return min(race(title, ours, peers, tolerance).values())


def mean_and_worst(work, ratios, mean, worst=None):
    """`ratios` are by setting."""
    yield Row(f"{work}: geometric mean of {len(ratios)} settings", mean, statistics.geometric_mean(ratios.values()))
    if worst is not None:
        yield Row(f"{work}: worst setting ({min(ratios, key=ratios.get)})", worst, min(ratios.values()))
