"""Slow, plain answers to hold the product to, and the inputs to try them on."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st


def cells(truth, scores, threshold, weights=None):
    weights = [1] * len(truth) if weights is None else weights
    rows = list(zip(truth, scores, weights, strict=True))
    return tuple(
        sum(w for y, s, w in rows if bool(y) == positive and (s >= threshold) == flagged)
        for flagged, positive in ((True, True), (True, False), (False, True), (False, False))
    )


def counts_of(matrix):
    return matrix.tp, matrix.fp, matrix.fn, matrix.tn


def fraction(top, bottom):
    return Fraction(top) / Fraction(bottom) if bottom else None


def exact_metrics(tp, fp, fn, tn):
    total = tp + fp + fn + tn
    return {
        "sensitivity": fraction(tp, tp + fn),
        "specificity": fraction(tn, tn + fp),
        "precision": fraction(tp, tp + fp),
        "npv": fraction(tn, tn + fn),
        "accuracy": fraction(tp + tn, total),
        "flag_rate": fraction(tp + fp, total),
        "f1": fraction(2 * tp, 2 * tp + fp + fn),
        "expected_cost": fraction(2 * fp + 3 * fn, total),
    }


def placements(truth, scores):
    """DeLong's, from every pair."""
    truth, scores = np.asarray(truth, bool), np.asarray(scores, float)
    pairs = (scores[truth][:, None] > scores[~truth]) + 0.5 * (scores[truth][:, None] == scores[~truth])
    return pairs.mean(axis=1), pairs.mean(axis=0)


def synthetic(rows, seed=0, prevalence=0.3, shift=1.5, decimals=None):
    """Calibrated probabilities from two normal classes."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < prevalence
    latent = random.normal(size=rows) + shift * truth
    scores = 1 / (1 + np.exp(shift**2 / 2 - shift * latent - math.log(prevalence / (1 - prevalence))))
    return truth, scores if decimals is None else scores.round(decimals)


@st.composite
def scored_rows(draw, most=40):
    """Both classes, and scores that often tie."""
    truth = [True, False, *draw(st.lists(st.booleans(), max_size=most))]
    values = draw(st.sampled_from([st.integers(0, 8).map(lambda k: k / 8), st.floats(0, 1)]))
    return np.array(truth), np.array(draw(st.lists(values, min_size=len(truth), max_size=len(truth))))


def flattened(facts, path=""):
    """A JSON object as one dictionary of leaves, which pytest.approx can compare."""
    if isinstance(facts, dict | list):
        items = facts.items() if isinstance(facts, dict) else enumerate(facts)
        return {leaf: value for key, item in items for leaf, value in flattened(item, f"{path}/{key}").items()}
    return {path: facts}
