"""Shares of runs."""

import math
from collections import defaultdict

import numpy as np

from validity.targets import limits_of

_FEWEST_RUNS, _LOOK_EVERY = 100, 50


class Shares:
    def __init__(self, clustered=False):
        self._seen, self._widths = defaultdict(list), defaultdict(list)
        self._coverage = "clustered coverage" if clustered else "coverage"
        self._settled = set()

    def runs(self, most):
        """Up to that many, while each still adds to some measure."""
        for run in range(most):
            noted = sum(map(len, self._seen.values()))
            yield run
            if sum(map(len, self._seen.values())) == noted and self._settled:
                return

    def note(self, measure, value):
        seen = self._seen[measure]
        seen.append(float(value))
        if len(seen) >= _FEWEST_RUNS and len(seen) % _LOOK_EVERY == 0:
            low, high = limits_of(measure)
            limit = low or high
            room = min(np.mean(seen) - low if low else 1, high - np.mean(seen) if high < 1 else 1)
            if 0 < limit < 1 and room > 2 * math.sqrt(limit * (1 - limit) / len(seen)):
                self._settled.add(measure)

    def wants(self, *measures):
        """Whether any is still in doubt. One that is two standard errors inside its limit needs no more runs."""
        return not self._settled.issuperset(measures)

    def wants_coverage(self, name):
        return self.wants(f"{self._coverage} {name}")

    def covers(self, name, estimate, truth, standard=None):
        """An undefined estimate claims nothing, so it is not counted. `standard` are another method's limits."""
        if estimate.reason is not None or not np.isfinite(truth):
            return
        self.note(f"{self._coverage} {name}", estimate.low - 1e-9 <= truth <= estimate.high + 1e-9)
        if standard is not None:
            low, high = standard
            self._widths[name].append((estimate.high - estimate.low, high - low, low - 1e-9 <= truth <= high + 1e-9))

    def values(self, measure):
        return np.array(self._seen[measure])

    def means(self):
        """With the data needed against the standard method, wherever that method's own coverage meets the target."""
        means = {measure: float(np.mean(values)) for measure, values in self._seen.items() if values}
        for name, runs in self._widths.items():
            own, standard, covered = np.array(runs).T
            if covered.mean() >= limits_of(self._coverage)[0]:
                means[f"data {name}"] = float((np.median(own) / np.median(standard)) ** 2)
        return means
