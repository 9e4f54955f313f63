"""The weight to give a case that the sample happens to lack."""

import numpy as np

from cutline.basics.arrays import Array, Value, ratio
from cutline.counts.table import FN, FP, CountTable
from cutline.inference.design import allowing_for


def unseen_weights(table: CountTable, skewed: bool = True) -> Array:
    """For each cell."""
    if not table.weighted:
        return np.ones_like(table["cases"])
    flawless = table["cases"][FP] + table["cases"][FN] == 0
    by_decision = table.each(lambda cells: cells.reshape(2, 2, *cells.shape[1:]))
    unseen = np.maximum(unseen_by_decision(by_decision, flawless, skewed), table.stray_weights)
    return unseen.reshape(table["cases"].shape)


def unseen_by_decision(table: CountTable, flawless: Value = False, skewed: bool = True) -> Array:
    """For sums with any number of decisions on their first axis, and the classes on their second.

    Rows are often sampled by their score, before their class is known. So a miss can weigh as much as the passed
    negatives do, even where none was drawn. Without `skewed`, for a case whose value is extreme already, the weight
    is the one that is typical of the total.
    """
    cases, weight, square = (table[name] for name in ("cases", "weight", "square"))
    lightest, heaviest = table.weight_range(cases.ndim - 1)
    by_size = ratio(square, weight, 0)
    # A few heavy rows among many of the lightest hardly show in that, but do in the weight beyond theirs.
    beyond = weight - lightest * cases
    of_heavier = np.clip(ratio(square - lightest * weight, beyond), by_size, heaviest)
    typical = np.where(beyond > 1e-9 * weight, of_heavier, by_size)
    # The weight that gives a sum its skew, were the weights lognormal.
    own = np.clip(by_size * ratio(by_size * cases, weight, 0), typical, heaviest) if skewed else typical

    # Where one class was sampled more thinly, even its lightest rows are heavier than the other's.
    mean = ratio(weight.sum(axis=0), cases.sum(axis=0))
    on_average = np.nan_to_num(ratio(mean, mean[::-1]), nan=1)
    tilt = np.clip(ratio(lightest, lightest[::-1], 1), np.minimum(on_average, 1), np.maximum(on_average, 1))
    # Without one error, weights that follow the class cannot be told from weights that follow the decision.
    tilt = np.where(flawless, np.maximum(tilt, 1), tilt)

    seen = np.maximum(own, typical[:, ::-1] * tilt)
    return allowing_for(seen.max(axis=0), seen, cases.sum(axis=1, keepdims=True))
