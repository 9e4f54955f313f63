"""Many labels: the intervals of averages, paired tests, gates, and a threshold for each label."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri
from sklearn import metrics

import cutline as cl
from validity.multiclass import falsely_met
from validity.tallying import Shares

KINDS = 30_000
GATED = ("macro_f1", "macro_average_precision")
TARGET = 0.6


class Setting(NamedTuple):
    rows: int
    prevalences: tuple[float, ...]
    # How much of the variance the labels of a row share: in the truth, and in the model's errors.
    together: float = 0.3
    skill: float = 2.5
    design: str = "random"
    choosing: bool = False


def _falling(labels, first, last):
    return tuple(np.geomspace(first, last, labels))


SETTINGS = {
    "3 labels, 150 rows": Setting(150, (0.4, 0.2, 0.1)),
    "10 rare labels that go together, few errors": Setting(600, (0.04,) * 10, together=0.97, skill=4.5),
    "20 labels, a weak model": Setting(500, _falling(20, 0.2, 0.02), skill=1.2),
    "100 labels, some too rare to be seen": Setting(1000, _falling(100, 0.2, 0.002)),
    "10 labels, weights that follow the truth": Setting(800, _falling(10, 0.2, 0.02), design="weights"),
    "10 labels, 80 clusters": Setting(800, _falling(10, 0.3, 0.05), design="clusters"),
    "a threshold for each of 5 labels": Setting(600, _falling(5, 0.4, 0.1), choosing=True),
    "a threshold for each of 100 labels": Setting(600, _falling(100, 0.4, 0.1), together=0.1, choosing=True),
}


@cache
def _population(setting):
    """Equally likely kinds of row. Each has a twin in which the two models swap, so that they are as good."""
    random, shape = np.random.default_rng(len(setting.prevalences)), (KINDS, len(setting.prevalences))

    def normal():
        shared, own = random.normal(size=(KINDS, 1)), random.normal(size=shape)
        return np.sqrt(setting.together) * shared + np.sqrt(1 - setting.together) * own

    truth, noise = normal() < ndtri(setting.prevalences), normal()
    skill = setting.skill * random.uniform(0.8, 1.2, shape[1])
    a, b = (expit(skill * (truth - 0.6) + 0.8 * noise + 0.6 * normal()) for _ in "ab")
    return np.vstack([truth, truth]), np.vstack([a, b]), np.vstack([b, a])


def _values(truth, scores):
    flagged, zero = scores >= 0.5, {"zero_division": 0}
    values = {
        f"{how}_f1": metrics.f1_score(truth, flagged, average=how, **zero) for how in ("macro", "micro", "samples")
    }
    precisions = metrics.average_precision_score(truth, scores, average=None)
    return values | {
        "macro_recall": metrics.recall_score(truth, flagged, average="macro"),
        "weighted_precision": metrics.precision_score(truth, flagged, average="weighted", **zero),
        "hamming_loss": metrics.hamming_loss(truth, flagged),
        "macro_average_precision": precisions.mean(),
        "macro_roc_auc": metrics.roc_auc_score(truth, scores),
    }


def _sample(setting, truth, random):
    """The kinds of the rows, and the options that describe how they were drawn."""
    if setting.design == "weights":
        chance = 1.0 + 3 * truth.any(axis=1) + np.arange(len(truth)) % 2
        kinds = random.choice(len(truth), setting.rows, p=chance / chance.sum())
        return kinds, {"sample_weight": 1 / chance[kinds]}
    kinds = random.integers(len(truth), size=setting.rows)
    if setting.design == "random":
        return kinds, {}
    cluster = np.arange(setting.rows) // 10
    return np.where(random.random(setting.rows) < 0.5, kinds[10 * cluster], kinds), {"cluster": cluster}


def _choices(setting, runs, random):
    """The objective pushes every label's threshold against the condition, so that any of them may overshoot."""
    (truth, scores, _), shares = _population(setting), Shares()
    of_positives = [np.sort(column[has]) for column, has in zip(scores.T, truth.T, strict=True)]

    def is_false(thresholds):
        each = zip(of_positives, thresholds, strict=True)
        return any(1 - own.searchsorted(threshold) / len(own) < TARGET for own, threshold in each)

    goal = f"maximize specificity where recall >= {TARGET}"
    for run in range(runs):
        if not shares.wants("false met recall"):
            break
        kinds, _ = _sample(setting, truth, random)
        result = cl.multilabel(truth[kinds], scores[kinds])
        choice = result.choose(goal)
        shares.note("false met recall", choice.status == "met" and is_false(choice.threshold.values()))
        shares.note("proven recall", choice.status == "met")
        if run < 10:
            alone = [result[label].choose(goal).threshold for label in result]
            shares.note("label by label, false met recall", is_false(alone))
    return shares.means()


def simulate(setting, runs, seed):
    random = np.random.default_rng(seed)
    if setting.choosing:
        # Each label is a search of its own.
        return _choices(setting, runs if len(setting.prevalences) < 100 else -(-runs // 5), random)
    (truth, a, b), shares = _population(setting), Shares(setting.design == "clusters")
    values, seen = _values(truth, a), {}
    for _ in range(runs):
        covered = [name for name in values if shares.wants_coverage(name)]
        gated = [name for name in GATED if shares.wants(f"false met {name}")]
        paired = [name for name in GATED if shares.wants(f"rejects {name}") and truth.shape[1] <= 20]
        if not covered + gated + paired:
            break
        kinds, options = _sample(setting, truth, random)
        both = cl.compare(truth[kinds], {"a": a[kinds], "b": b[kinds]}, multilabel=True, threshold=0.5, **options)
        for name in covered:
            shares.covers(name, estimate := both["a"].interval(name), values[name])
            if estimate.reason is None:
                seen.setdefault(name, []).append((estimate.value - values[name], estimate.high - estimate.low))
        for name in gated:
            shares.note(f"false met {name}", falsely_met(both["a"], name, both["a"].interval(name), values[name]))
        for name in paired:
            shares.note(f"rejects {name}", both.difference(name, "a", "b").p_value <= 0.05)
    return shares.means() | {f"width against the errors, {name}": _width(own) for name, own in seen.items()}


def _width(runs):
    """Over that of the narrowest interval around the value that would have covered in 95% of the runs."""
    errors, widths = np.array(runs).T
    return float(np.median(widths) / (2 * np.quantile(np.abs(errors), 0.95)))
