"""Coverage of the intervals for many classes, and false alarms of their gates and paired tests.

A synthetic population is a finite list of kinds of case, each with its share, its class and two models' probabilities,
so every true value is exact. Each kind has a twin with the models swapped, which makes the two models equally good.
The true values are worked out here from the definitions, with scikit-learn and not with cutline.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax, stdtrit
from sklearn import metrics

import cutline as cl
from validity.tallying import Shares

KINDS_PER_CLASS = 200
OF_LABELS = ("accuracy", "balanced_accuracy", "macro_f1", "kappa")
# To save time, each setting takes one of these in turn.
IN_TURN = ("macro_precision", "quadratic_kappa", "mcc", "expected_cost")
OF_PROBABILITIES = ("top_2_accuracy", "log_loss", "macro_roc_auc")
GATED = ("balanced_accuracy", "macro_f1")
PAIRED = ("accuracy", "macro_f1", "log_loss", "macro_roc_auc")


@dataclass(frozen=True)
class Setting:
    rows: int
    shares: tuple[float, ...]
    # How far the true class's logit stands out, for all classes or for each.
    skill: float | tuple[float, ...] = 2.0
    probabilities: bool = False
    # "random"; the classes evenly, undone by "priors" or by "weights" that also vary within a class; or by the first
    # model's prediction, in an "audit" that keeps few of the commonest, perhaps with fixed numbers as "strata".
    design: str = "random"
    # Each row of a cluster repeats its first with this chance. The others have the first's class, if it is shared.
    cluster_size: int = 1
    repeats: float = 0.5
    shared_class: bool = True


_AUDITED = {"rows": 600, "shares": (96, 2, 2), "skill": (4.5, 3.5, 3.5)}
SETTINGS = {
    "3 classes, 30 rows": Setting(30, (1, 1, 1), probabilities=True),
    "3 classes, 60 rows, few errors": Setting(60, (3, 2, 1), skill=3.3, probabilities=True),
    "4 classes, 1,000 rows, weak model": Setting(1000, (4, 3, 2, 1), skill=0.7, probabilities=True),
    "5 classes, 200 rows, two at 2.5%": Setting(200, (60, 25, 10, 2.5, 2.5), probabilities=True),
    "5 common classes, 5 hard ones at 0.1%": Setting(500, (199,) * 5 + (1,) * 5, skill=(3.5,) * 5 + (0.5,) * 5),
    "60 classes, 6 rows each": Setting(360, (1,) * 60, skill=2.8),
    "20 classes, 1,000 rows, long tail": Setting(1000, tuple(1 / rank**1.3 for rank in range(1, 21)), skill=2.8),
    "4 classes, 120 rows, other priors": Setting(120, (70, 20, 7, 3), probabilities=True, design="priors"),
    "4 classes, 300 rows, weights": Setting(300, (70, 20, 7, 3), probabilities=True, design="weights"),
    "3 classes, audit": Setting(**_AUDITED, probabilities=True, design="audit"),
    "3 classes, audit, with strata": Setting(**_AUDITED, design="strata"),
    "3 classes, 80 clusters of 5": Setting(400, (3, 2, 1), probabilities=True, cluster_size=5),
    "3 classes, 20 clusters of 8": Setting(160, (1, 1, 1), cluster_size=8),
    "4 classes, 15 sites of 60": Setting(900, (4, 3, 2, 1), cluster_size=60, repeats=0.15, shared_class=False),
    "12 classes, audit": Setting(900, (89,) + (1,) * 11, skill=(4.0,) + (3.2,) * 11, design="audit"),
    "6 classes, 27 clusters of 12": Setting(324, (8, 5, 3, 2, 1, 1), 2.4, cluster_size=12, repeats=0.35),
    # These were written after the methods were fixed. If one fails, mend the method and write new ones.
    "held out: 7 classes, audit": Setting(550, (80, 6, 5, 3, 3, 2, 1), 3.1, design="audit"),
    "held out: 5 classes, 24 sites": Setting(600, (5, 4, 2, 2, 1), cluster_size=25, repeats=0.2, shared_class=False),
}


def _costs(classes):
    return np.abs(np.subtract.outer(range(classes), range(classes))) * (1 + np.tril(np.ones((classes, classes))))


@cache
def _population(setting):
    """Each kind's class, share and two tables of probabilities, and the true value of each metric."""
    random, classes = np.random.default_rng(1), len(setting.shares)
    truth = np.repeat(np.arange(classes), KINDS_PER_CLASS)
    shared = random.normal(size=(len(truth), classes))
    skill = np.array(setting.skill) * random.uniform(0.8, 1.2, classes)
    a, b = (1.5 * (0.8 * shared + 0.6 * random.normal(size=shared.shape) + np.diag(skill)[truth]) for _ in "ab")
    if setting.design in ("audit", "strata"):
        a, b = (logits + np.log(setting.shares) for logits in (a, b))
    a, b = (softmax(logits, axis=1) for logits in (np.vstack([a, b]), np.vstack([b, a])))
    truth = np.tile(truth, 2)
    share = np.array(setting.shares, float)[truth]
    share /= share.sum()
    said, weighted = a.argmax(axis=1), {"sample_weight": share}
    values = {
        "accuracy": metrics.accuracy_score(truth, said, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, said, **weighted),
        "macro_f1": metrics.f1_score(truth, said, average="macro", **weighted),
        "macro_precision": metrics.precision_score(truth, said, average="macro", **weighted),
        "kappa": metrics.cohen_kappa_score(truth, said, **weighted),
        "quadratic_kappa": metrics.cohen_kappa_score(truth, said, weights="quadratic", **weighted),
        "mcc": metrics.matthews_corrcoef(truth, said, **weighted),
        "expected_cost": share @ _costs(classes)[truth, said],
        "top_2_accuracy": metrics.top_k_accuracy_score(truth, a, k=2, **weighted),
        "log_loss": metrics.log_loss(truth, a, **weighted),
        "macro_roc_auc": metrics.roc_auc_score(truth, a, multi_class="ovr", **weighted),
    }
    return truth, share, a, b, values


def _sample(setting, random):
    """The kinds of the rows, and the options that describe how they were drawn."""
    truth, share, a, *_ = _population(setting)
    if setting.design == "priors":
        return random.integers(len(truth), size=setting.rows), {"priors": np.bincount(truth, share)}
    if setting.design == "strata":
        said, each = a.argmax(axis=1), setting.rows // len(setting.shares)
        sizes = np.bincount(said, share)
        chances = [share * (said == own) / size for own, size in enumerate(sizes)]
        kinds = np.concatenate([random.choice(len(truth), each, p=chance) for chance in chances])
        return kinds, {"sample_weight": sizes[said[kinds]], "strata": said[kinds]}
    if setting.design != "random":
        by_prediction = share * np.where(a.argmax(axis=1) == 0, 1, 100)
        chance = by_prediction if setting.design == "audit" else 1 + 2 * (np.arange(len(truth)) % 2)
        kinds = random.choice(len(truth), setting.rows, p=chance / chance.sum())
        return kinds, {"sample_weight": (share / chance)[kinds]}
    first = random.choice(len(truth), setting.rows // setting.cluster_size, p=share)
    if setting.cluster_size == 1:
        return first, {}
    cluster = np.repeat(np.arange(len(first)), setting.cluster_size)
    classes = truth[first[cluster] if setting.shared_class else random.choice(len(truth), len(cluster), p=share)]
    of_class = np.argsort(truth, kind="stable").reshape(len(setting.shares), -1)
    fresh = of_class[classes, random.integers(of_class.shape[1], size=len(cluster))]
    return np.where(random.random(len(cluster)) < setting.repeats, first[cluster], fresh), {"cluster": cluster}


def _t_interval(value, influence, weights, options):
    totals = weights * (influence - weights @ influence)
    if "cluster" in options:
        totals = np.bincount(options["cluster"], totals)
    stratum = options.get("strata", np.zeros(len(totals), int))
    units = np.bincount(stratum)[stratum]
    variance = (totals - np.bincount(stratum, totals)[stratum] / units) ** 2 @ (units / (units - 1))
    reach = stdtrit(len(totals) - stratum.max() - 1, 0.975) * np.sqrt(variance)
    return value - reach, value + reach


def _standards(truth, said, classes, options):
    """The linearised t intervals of kappa and the macro F1."""
    weights = options.get("sample_weight", np.ones(len(truth)))
    if "priors" in options:
        weights, options = (options["priors"] / np.bincount(truth))[truth], {"strata": truth}
    weights, right = weights / weights.sum(), truth == said
    actual, flagged = (np.bincount(own, weights, classes) for own in (truth, said))
    hits = np.bincount(truth, weights * right, classes)
    chance, both = actual @ flagged, np.maximum(actual + flagged, 1e-300)
    kappa, f1 = (hits.sum() - chance) / (1 - chance), 2 * hits / both
    influences = {
        "kappa": (kappa, (right - (1 - kappa) * (flagged[truth] + actual[said])) / (1 - chance)),
        "macro_f1": (f1.mean(), ((2 * right - f1[truth]) / both[truth] - f1[said] / both[said]) / classes),
    }
    return {name: _t_interval(*own, weights, options) for name, own in influences.items()}


def falsely_met(result, name, estimate, truth):
    """Of a gate just above the truth. Gates are slow, so none is tried that lies far above the low end."""
    near = truth < (estimate.low + estimate.value) / 2
    return near and result.check(f"{name} >= {truth + 1e-9:.12f}").status == "met"


def simulate(setting, runs, seed):
    truth, _, a, b, values = _population(setting)
    random, classes, shares = np.random.default_rng(seed), len(setting.shares), Shares(setting.cluster_size > 1)
    names = [*OF_LABELS, IN_TURN[list(SETTINGS.values()).index(setting) % len(IN_TURN)]]
    names += OF_PROBABILITIES if setting.probabilities else ()
    for _ in range(runs * 3 // 4):
        covered = [name for name in names if shares.wants_coverage(name)]
        gated = [name for name in GATED if shares.wants(f"false met {name}")]
        paired = [name for name in names if name in PAIRED and shares.wants(f"rejects {name}")]
        if not covered + gated + paired:
            break
        kinds, options = _sample(setting, random)
        models = {"a": a[kinds], "b": b[kinds]}
        if not setting.probabilities:
            models = {name: table.argmax(axis=1) for name, table in models.items()}
        both = cl.compare(truth[kinds], models, labels=range(classes), costs=_costs(classes), **options)
        standards = _standards(truth[kinds], a[kinds].argmax(axis=1), classes, options)
        for name in covered:
            shares.covers(name, both["a"].interval(name), values[name], standards.get(name))
        for name in gated:
            shares.note(f"false met {name}", falsely_met(both["a"], name, both["a"].interval(name), values[name]))
        for name in paired:
            shares.note(f"rejects {name}", both.difference(name, "a", "b").p_value <= 0.05)
    return shares.means()
