"""Every other call that a peer also has."""

import time

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pycm
import rapidstats
import rapidstats.metrics as rapid
from MLstatkit import Delong_test
from scipy import stats
from sklearn import isotonic, metrics

import cutline as cl
from benchmarks.data import scored
from benchmarks.timing import Row, lead, race, seconds

SIZES = {"100k": 100_000, "10M": 10_000_000}


def _cells(matrix):
    return matrix.tp, matrix.fp, matrix.fn, matrix.tn


def _sklearn_cells(truth, predicted, **options):
    tn, fp, fn, tp = metrics.confusion_matrix(truth, predicted, **options).ravel()
    return tp, fp, fn, tn


def matrices():
    for size, rows in SIZES.items():
        truth, scores = scored(rows)
        for kind, dtype, weights in (("boolean", bool, None), ("integer", np.int64, None), ("weighted", bool, scores)):
            y, p = truth.astype(dtype), (scores > 0.3).astype(dtype)
            peers = {
                "rapidstats": lambda y=y, p=p, w=weights: _cells(rapid.confusion_matrix(y, p, sample_weight=w)),
                "scikit-learn": lambda y=y, p=p, w=weights: _sklearn_cells(y, p, sample_weight=w),
            }
            work = f"Confusion matrix, {size} {kind} rows"
            ratio = lead(work, lambda y=y, p=p, w=weights: _cells(cl.confusion(y, p, sample_weight=w)), peers)
            yield Row(work, 4 if size == "10M" and weights is None else 2, ratio)


def _of_scores(truth, scores):
    frame = pl.DataFrame({"y": truth, "s": scores})

    def ours(read):
        return lambda: read(cl.evaluate(truth, scores))

    def rapid_curve():
        swept = rapid.confusion_matrix_at_thresholds(truth, scores, metrics=["tpr", "fpr"])
        return swept["value"].sum()

    def recalibrated_brier():
        return np.mean((isotonic.IsotonicRegression().fit_transform(scores, truth) - truth) ** 2)

    yield (
        "ROC curve",
        ours(lambda ev: sum(ev.curve("tpr", "fpr").select("tpr", "fpr").sum().row(0))),
        {
            "rapidstats": rapid_curve,
            "scikit-learn": lambda: np.sum(metrics.roc_curve(truth, scores, drop_intermediate=False)[:2]),
        },
    )
    yield (
        "`ks`",
        ours(lambda ev: ev.ks),
        {
            "rapidstats": lambda: rapid.max_ks(truth, scores),
            "SciPy": lambda: stats.ks_2samp(scores[truth], scores[~truth])[0],
        },
    )
    yield (
        "Mann-Whitney test",
        ours(lambda ev: (ev.mann_whitney_u, ev.interval("mann_whitney_u").p_value)),
        {"SciPy": lambda: tuple(stats.mannwhitneyu(scores[truth], scores[~truth]))},
    )
    yield (
        "`brier`",
        ours(lambda ev: ev.brier),
        {
            "rapidstats": lambda: rapid.brier_loss(truth, scores),
            "scikit-learn": lambda: metrics.brier_score_loss(truth, scores),
        },
    )
    yield (
        "`log_loss`",
        ours(lambda ev: ev.log_loss),
        {
            "polars-ds": lambda: frame.select(polars_ds.query_log_loss("y", "s")).item(),
            "scikit-learn": lambda: metrics.log_loss(truth, scores),
        },
    )
    yield (
        "Isotonic calibration",
        ours(lambda ev: ev.brier - ev.calibration().decomposition["miscalibration"]),
        {"scikit-learn": recalibrated_brier},
    )


def others():
    for size, rows in SIZES.items():
        for work, ours, peers in _of_scores(*scored(rows)):
            yield Row(f"{work}, {size} rows", 2, lead(f"{work}, {size}", ours, peers, 1e-7))


def choosing():
    truth, scores = scored(10_000_000)
    sweep, swept = seconds(lambda: rapid.confusion_matrix_at_thresholds(truth, scores, metrics=["fbeta"]), 3)
    assert np.isclose(swept["value"].max(), cl.evaluate(truth, scores).choose("maximize f1").confusion.f1)
    for metric in ("specificity >= 0.999", "precision >= 0.6"):
        goal = f"maximize recall where {metric}"
        took, _ = seconds(lambda goal=goal: cl.evaluate(truth, scores).choose(goal).threshold, 1.5)
        yield Row(f"`choose` with {metric}, 10M rows, against rapidstats' sweep", 3, sweep / took)


def intervals():
    truth, scores = scored(1_000_000)
    own, ours = seconds(lambda: cl.evaluate(truth, scores).interval("average_precision"))
    start = time.perf_counter()
    low, value, high = rapidstats.Bootstrap(iterations=50, seed=0).average_precision(truth, scores)
    # A thousand replicates in one call need more than 19 GB, so fifty are timed and scaled.
    took = 20 * (time.perf_counter() - start)
    assert np.allclose([ours.low, ours.value, ours.high], [low, value, high], atol=2e-3)
    yield Row(
        "Interval of the average precision, 1M rows, against rapidstats' bootstrap (scaled from 50)", 100, took / own
    )


def comparing():
    truth, first = scored(1_000_000)
    second = (first + np.random.default_rng(1).normal(0, 0.004, len(first))).clip(0, 1)
    ratio = lead(
        "Paired AUC test",
        lambda: cl.compare(truth, {"a": first, "b": second}).difference("auc", "a", "b").p_value,
        {"MLstatkit": lambda: Delong_test(truth.astype(int), first, second)[1]},
        1e-6,
    )
    yield Row("Paired AUC test, 1M rows, against MLstatkit", 5, ratio)

    truth, scores = scored(5_000_000)
    frame = pl.DataFrame({"y": truth, "s": scores, "g": np.random.default_rng(2).integers(1000, size=len(truth))})
    ratio = lead(
        "AUC of 1,000 groups",
        lambda: [group.roc_auc for _, group in cl.slices("y", "s", by="g", data=frame).items()],
        {"polars-ds": lambda: frame.group_by("g").agg(auc=polars_ds.query_roc_auc("y", "s")).sort("g")["auc"]},
    )
    yield Row("AUC of 1,000 groups, 5M rows, against polars-ds", 2, ratio)


def classes():
    random, rows = np.random.default_rng(3), 10_000_000
    truth = random.integers(100, size=rows)
    predicted = np.where(random.random(rows) < 0.7, truth, random.integers(100, size=rows))
    names = np.array([f"class {number:02}" for number in range(100)])
    forms = {"integer": (truth, predicted), "NumPy text": (names[truth], names[predicted])}
    forms["pandas text"] = tuple(pd.Series(labels) for labels in forms["NumPy text"])
    for kind, (y, p) in forms.items():

        def by_sklearn(y=y, p=p):
            return [
                row["f1-score"] for row in list(metrics.classification_report(y, p, output_dict=True).values())[:100]
            ]

        peers = {"PyCM": lambda y=y, p=p: list(pycm.ConfusionMatrix(np.asarray(y), np.asarray(p)).F1.values())}
        # On text columns scikit-learn takes minutes, so it cannot be the faster peer.
        peers |= {"scikit-learn": by_sklearn} if kind != "pandas text" else {}
        work = f"Table of 100 classes, 10M {kind} labels"
        ratios = race(work, lambda y=y, p=p: cl.multiclass(y, p).table()["f1"].head(100), peers)
        if kind == "integer":
            yield from (
                Row(f"{work}, against {peer}", target, ratios[peer])
                for peer, target in (("scikit-learn", 20), ("PyCM", 10))
            )
        else:
            yield Row(work, 5, min(ratios.values()))
