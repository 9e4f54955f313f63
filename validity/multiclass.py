"""Coverage of the intervals for many classes, and false alarms of their paired tests, on synthetic populations.

A population is a finite list of kinds of case, each with its share, its class and two models' probabilities, so
every true value is exact. Each kind has a twin with the models swapped, which makes the two models equally good.
The true values are worked out here from the definitions, with scikit-learn and not with cutline.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn import metrics

import cutline as cl

KINDS_PER_CLASS = 200
OF_LABELS = ("accuracy", "balanced_accuracy", "macro_f1", "macro_precision", "weighted_f1", "weighted_precision")
OF_LABELS += ("kappa", "quadratic_kappa", "mcc", "expected_cost")
OF_PROBABILITIES = ("top_2_accuracy", "log_loss", "macro_roc_auc")
TESTED = ("accuracy", "macro_f1", "kappa")


@dataclass(frozen=True)
class Setting:
    rows: int
    shares: tuple[float, ...]
    # How far the true class's logit stands out.
    skill: float = 2.0
    probabilities: bool = False
    # Sample the classes evenly, and undo that with "priors" or with "weights" that also vary within a class.
    design: str = "random"
    # Rows in a cluster share their class, and each repeats the cluster's first row with probability one half.
    cluster_size: int = 1


SETTINGS = {
    "3 classes, 30 rows": Setting(30, (1, 1, 1), probabilities=True),
    "3 classes, 60 rows, few errors": Setting(60, (3, 2, 1), skill=3.3, probabilities=True),
    "4 classes, 1,000 rows, weak model": Setting(1000, (4, 3, 2, 1), skill=0.7, probabilities=True),
    "5 classes, 200 rows, two at 2.5%": Setting(200, (60, 25, 10, 2.5, 2.5), probabilities=True),
    "30 classes, 5 rows each": Setting(150, (1,) * 30, skill=2.8),
    "20 classes, 1,000 rows, long tail": Setting(1000, tuple(1 / rank**1.3 for rank in range(1, 21)), skill=2.8),
    "4 classes, 120 rows, other priors": Setting(120, (70, 20, 7, 3), probabilities=True, design="priors"),
    "4 classes, 300 rows, weights": Setting(300, (70, 20, 7, 3), probabilities=True, design="weights"),
    "3 classes, 80 clusters of 5": Setting(400, (3, 2, 1), probabilities=True, cluster_size=5),
    "3 classes, 20 clusters of 8": Setting(160, (1, 1, 1), cluster_size=8),
}


def _costs(classes):
    return np.abs(np.subtract.outer(range(classes), range(classes))) * (1 + np.tril(np.ones((classes, classes))))


@cache
def _population(setting):
    """Each kind's class, share and two tables of probabilities, and the true value of each metric."""
    random, classes = np.random.default_rng(1), len(setting.shares)
    truth = np.repeat(np.arange(classes), KINDS_PER_CLASS)
    shared = random.normal(size=(len(truth), classes))
    skill = setting.skill * random.uniform(0.8, 1.2, classes)
    a, b = (np.exp(1.5 * (0.8 * shared + 0.6 * random.normal(size=shared.shape) + np.diag(skill)[truth])) for _ in "ab")
    a, b = (table / table.sum(axis=1, keepdims=True) for table in (np.vstack([a, b]), np.vstack([b, a])))
    truth = np.tile(truth, 2)
    share = np.array(setting.shares, float)[truth]
    share /= share.sum()
    said, weighted = a.argmax(axis=1), {"sample_weight": share}
    values = {
        "accuracy": metrics.accuracy_score(truth, said, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, said, **weighted),
        "kappa": metrics.cohen_kappa_score(truth, said, **weighted),
        "quadratic_kappa": metrics.cohen_kappa_score(truth, said, weights="quadratic", **weighted),
        "mcc": metrics.matthews_corrcoef(truth, said, **weighted),
        "expected_cost": share @ _costs(classes)[truth, said],
        "top_2_accuracy": metrics.top_k_accuracy_score(truth, a, k=2, **weighted),
        "log_loss": metrics.log_loss(truth, a, **weighted),
        "macro_roc_auc": metrics.roc_auc_score(truth, a, multi_class="ovr", **weighted),
    }
    for how in ("macro", "weighted"):
        values[f"{how}_f1"] = metrics.f1_score(truth, said, average=how, **weighted)
        values[f"{how}_precision"] = metrics.precision_score(truth, said, average=how, **weighted)
    return truth, share, a, b, values


def _sample(setting, random):
    """The kinds of the rows, and the options that describe how they were drawn."""
    truth, share, *_ = _population(setting)
    if setting.design == "priors":
        return random.integers(len(truth), size=setting.rows), {"priors": np.bincount(truth, share)}
    if setting.design == "weights":
        chance = 1 + 2 * (np.arange(len(truth)) % 2)
        kinds = random.choice(len(truth), setting.rows, p=chance / chance.sum())
        return kinds, {"sample_weight": (share / chance)[kinds]}
    first = random.choice(len(truth), setting.rows // setting.cluster_size, p=share)
    if setting.cluster_size == 1:
        return first, {}
    cluster = np.repeat(np.arange(len(first)), setting.cluster_size)
    of_class = np.argsort(truth, kind="stable").reshape(len(setting.shares), -1)
    fresh = of_class[truth[first[cluster]], random.integers(of_class.shape[1], size=len(cluster))]
    return np.where(random.random(len(cluster)) < 0.5, first[cluster], fresh), {"cluster": cluster}


def simulate(setting, runs: int, seed: int) -> dict[str, float]:
    truth, _, a, b, values = _population(setting)
    random, classes, counts = np.random.default_rng(seed), len(setting.shares), Counter()
    for run in range(runs):
        kinds, options = _sample(setting, random)
        models = {"a": a[kinds], "b": b[kinds]}
        if not setting.probabilities:
            models = {name: table.argmax(axis=1) for name, table in models.items()}
        both = cl.compare(
            truth[kinds], models, labels=range(classes), costs=_costs(classes), random_state=run, **options
        )
        for name in OF_LABELS + OF_PROBABILITIES * setting.probabilities:
            estimate = both["a"].interval(name)
            counts[f"coverage {name}"] += estimate.low - 1e-12 <= values[name] <= estimate.high + 1e-12
        for name in TESTED + OF_PROBABILITIES[1:] * setting.probabilities:
            counts[f"rejects {name}"] += both.difference(name, "a", "b").p_value <= 0.05
    return {measure: float(count / runs) for measure, count in counts.items()}
