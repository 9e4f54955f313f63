"""Shares of runs."""

from collections import defaultdict

import numpy as np


class Shares:
    def __init__(self):
        self._seen = defaultdict(list)

    def note(self, measure, value):
        self._seen[measure].append(float(value))

    def covers(self, name, estimate, truth):
        """An undefined estimate claims nothing, so it is not counted."""
        if estimate.reason is None and np.isfinite(truth):
            self.note(f"coverage {name}", estimate.low - 1e-9 <= truth <= estimate.high + 1e-9)

    def values(self, measure):
        return np.array(self._seen[measure])

    def means(self):
        return {measure: float(np.mean(values)) for measure, values in self._seen.items() if values}
