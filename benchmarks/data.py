"""Synthetic inputs, in the forms that users bring them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def scored(rows, prevalence=0.1, seed=11):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < prevalence
    return truth, 1 / (1 + np.exp(2 - 1.3 * random.logistic(size=rows) / 2 - 1.7 * truth))


class Form(NamedTuple):
    truth: Any
    scores: Any
    positive: Any = None
    weights: Any = None

    def arrays(self):
        """What a user must do before calling a peer, which takes booleans and floats."""
        truth = self.truth
        if self.positive is not None:
            truth = truth == self.positive
        scores = np.asarray(self.scores)
        return np.asarray(truth).astype(bool, copy=False), scores if scores.dtype.kind == "f" else scores.astype(float)


def plain_forms(rows):
    for prevalence in (0.01, 0.1, 0.5):
        truth, scores = scored(rows, prevalence)
        yield f"continuous, {prevalence:.0%}", Form(truth, scores)
        yield f"tied, {prevalence:.0%}", Form(truth, scores.round(3))


def other_forms(rows):
    truth, scores = scored(rows, 0.2, seed=12)
    text, order = np.array(["ham", "spam"])[truth.astype(int)], np.argsort(scores)
    yield "float32", Form(truth, scores.astype(np.float32))
    yield "integer scores", Form(truth, (scores * 1e6).astype(np.int64))
    yield "sorted", Form(truth[order], scores[order])
    yield "integer labels", Form(truth.astype(np.int64), scores)
    yield "NumPy text", Form(text, scores, "spam")
    yield "lists", Form(truth.astype(int).tolist(), scores.tolist())
    yield "pandas text", Form(pd.Series(text), pd.Series(scores), "spam")
    yield "pandas categories", Form(pd.Series(text, dtype="category"), pd.Series(scores), "spam")
    yield "Polars text", Form(pl.Series(text), pl.Series(scores), "spam")
    yield "Polars categories", Form(pl.Series(text, dtype=pl.Categorical), pl.Series(scores), "spam")
    yield "Arrow", Form(pa.array(truth), pa.array(scores))


def weighted_forms(rows):
    for name, form in plain_forms(rows):
        if "10%" not in name:
            yield name, form._replace(weights=np.random.default_rng(13).lognormal(size=rows))
