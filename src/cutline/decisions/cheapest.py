"""The decision that is expected to cost least, for each row of probabilities."""

import numpy as np

from cutline.basics.arrays import Array, ratio
from cutline.basics.threads import in_chunks
from cutline.inputs.population import Population


def cheapest_decisions(probabilities: Array, shares: Array, population: Population) -> Array:
    """The probabilities are taken as right where the classes have these `shares`, and are moved to the priors."""
    assert population.costs is not None
    costs = population.costs[:, :-1]
    if population.priors is not None:
        costs = costs * ratio(population.priors, shares, 0)[:, None]
    rounding = 1e-12 * np.abs(costs).max()

    def decide(part: slice) -> Array:
        expected = probabilities[:, part].T @ costs
        # Of equally cheap decisions the first is taken, whatever rounding says.
        return (expected <= expected.min(axis=1, keepdims=True) + rounding).argmax(axis=1)

    return np.concatenate(in_chunks(decide, probabilities.shape[1], 1 + 2**20 // len(population)))
