"""The AUC and average precision, through the public call with its validation."""

from itertools import chain

import polars as pl
import polars_ds
import rapidstats.metrics
import scors
from sklearn import metrics

import cutline as cl
from benchmarks.data import other_forms, plain_forms, weighted_forms
from benchmarks.timing import mean_and_worst, race

PEERS = {
    "roc_auc": (scors.roc_auc, rapidstats.metrics.roc_auc, metrics.roc_auc_score),
    "average_precision": (
        scors.average_precision,
        rapidstats.metrics.average_precision,
        metrics.average_precision_score,
    ),
}


def _race(metric, name, form, rows):
    by_scors, by_rapidstats, by_sklearn = PEERS[metric]
    weights = form.weights
    peers = {
        "scors": lambda: by_scors(*form.arrays(), weights=weights),
        "rapidstats": lambda: by_rapidstats(*form.arrays(), sample_weight=weights),
        "scikit-learn": lambda: by_sklearn(*form.arrays(), sample_weight=weights),
    }
    if metric == "roc_auc" and weights is None:
        query = polars_ds.query_roc_auc("y", "s")
        peers["polars-ds"] = lambda: pl.DataFrame(dict(zip("ys", form.arrays(), strict=True))).select(query).item()

    def ours():
        return cl.evaluate(form.truth, form.scores, pos_label=form.positive, sample_weight=weights)[metric]

    return race(f"{metric}, {rows:,} rows, {name}", ours, peers, 1e-7)


def _races(rows, *sources):
    forms = chain.from_iterable(source(rows) for source in sources)
    return {(metric, name): _race(metric, name, form, rows) for name, form in forms for metric in PEERS}


def _against_fastest(races, metric):
    return {name: min(ratios.values()) for (raced, name), ratios in races.items() if raced == metric}


def large():
    races = _races(10_000_000, plain_forms, other_forms)
    for metric in PEERS:
        yield from mean_and_worst(f"`{metric}`, 10M rows", _against_fastest(races, metric), 5, 3)


def weighted():
    races = _races(10_000_000, weighted_forms)
    for metric in PEERS:
        yield from mean_and_worst(f"`{metric}`, 10M weighted rows", _against_fastest(races, metric), 2)


def medium():
    races = _races(
        100_000, plain_forms, other_forms, lambda rows: ((f"weighted, {n}", f) for n, f in weighted_forms(rows))
    )
    for metric in PEERS:
        yield from mean_and_worst(f"`{metric}`, 100k rows", _against_fastest(races, metric), 2)


def small():
    races = _races(1_000, plain_forms, other_forms)
    for metric in PEERS:
        for what, kept in (("arrays", "%"), ("all forms", "")):
            ratios = {name: r["scikit-learn"] for (raced, name), r in races.items() if raced == metric and kept in name}
            yield from mean_and_worst(f"`{metric}`, 1k rows, {what}, against scikit-learn", ratios, 10)
