"""Synthetic rows for the engines, and the comparison of their results."""

import numpy as np
import polars as pl
import pytest


def table(rows=4000, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.3
    logit = random.normal(size=rows) + 1.5 * truth - 1
    score = 1 / (1 + np.exp(-logit))
    kinds = random.integers(0, 3, rows)
    animals = np.array(["cat", "dog", "owl"])
    columns = {
        "label": np.where(truth, "spam", "ham"),
        "score": score,
        "other": 1 / (1 + np.exp(-logit - random.normal(size=rows))),
        "said": np.where(score > 0.5, "spam", "ham"),
        "guessed": np.where(logit + random.normal(size=rows) > 0, "spam", "ham"),
        "weight": random.lognormal(size=rows) * (random.random(rows) > 0.02),
        "times": random.integers(0, 5, rows),
        # Some batches have no costs at all, and only a few have benefits.
        "amount": np.where(np.arange(rows) < rows / 3, 0, random.lognormal(size=rows) - (np.arange(rows) > rows - 99)),
        "region": random.choice(["north", "south", "east", "west"], rows, p=[0.9, 0.06, 0.039, 0.001]),
        "animal": animals[kinds],
        "seen": animals[np.where(random.random(rows) < 0.7, kinds, random.integers(0, 3, rows))],
    }
    return pl.DataFrame(columns)


def awkward(rows=4000):
    """One score in half the rows, others crowded near 0, both infinities, both zeros, NaN and nulls, in order."""
    frame, random = table(rows), np.random.default_rng(1)
    scores = frame["score"].to_numpy() ** 200
    for value, share in ((1e-90, 0.55), (np.inf, 0.02), (-np.inf, 0.02), (0.0, 0.01), (-0.0, 0.01), (np.nan, 0.01)):
        scores[random.random(rows) < share] = value
    return frame.with_columns(
        score=pl.Series(scores).scatter([5, 77], None), label=frame["label"].clone().scatter([9, 77, 3000], None)
    ).sort("score", nulls_last=True)


def assert_same(found, expected, tolerance=1e-9, path="result"):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected:
            assert_same(found[key], expected[key], tolerance, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, tolerance, f"{path}[{place}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=1e-12, nan_ok=True), path
    else:
        assert found == expected, path
