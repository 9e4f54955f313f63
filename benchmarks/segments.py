"""The search for a planted pair of conditions, beside SliceLine's."""

import numpy as np
import polars as pl

import cutline as cl
from benchmarks.timing import Row, seconds

ROWS, FEATURES, LEVELS = 1_000_000, 12, 6
NAMES = [f"x{place}" for place in range(FEATURES)]


def segments(rows=ROWS):
    """SliceLine takes only categories. It is held to pairs as well, and is timed once, after Numba has compiled it."""
    from sliceline import Slicefinder

    random = np.random.default_rng(0)
    codes, truth = random.integers(LEVELS, size=(rows, FEATURES)), random.random(rows) < 0.3
    wrong = random.random(rows) < np.where((codes[:, 2] == 1) & (codes[:, 7] == 4), 0.3, 0.1)
    scores, frame = ((truth ^ wrong) + random.random(rows)) / 2, pl.DataFrame(codes, NAMES)

    def ours():
        first = cl.segments(truth, scores, features=frame, threshold=0.5).to_dict()["segments"][0]
        return {own["column"]: own["value"] for own in first["conditions"]}, first["rows"]

    def theirs(rows=rows):
        finder = Slicefinder(alpha=0.99, max_l=2, min_sup=rows // 1000, verbose=False)
        finder.fit(codes[:rows], ((scores >= 0.5) != truth)[:rows].astype(float))
        levels = {name: level for name, level in zip(NAMES, finder.top_slices_[0], strict=True) if level is not None}
        return levels, finder.top_slices_statistics_[0]["slice_size"]

    theirs(10_000)
    (own, answer), (took, peer) = seconds(ours, least=3), seconds(theirs)
    if answer != peer:
        raise AssertionError(f"cutline finds {answer}, and sliceline {peer}")
    yield Row(f"`segments`, {rows / 1e6:g}M rows and {FEATURES} features, against sliceline", 20, took / own)
