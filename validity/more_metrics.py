"""Metrics at an estimated threshold, the value caught, the calibration line, fairness gates and plans."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit, ndtri

import cutline as cl
from validity.population import AUDIT, Population
from validity.sampling import Clusters, Lognormal
from validity.standards import formulas
from validity.tallying import Shares

_AT_LEVEL = {
    "sensitivity@specificity=0.9": ("sensitivity", "specificity", 0.9),
    "specificity@sensitivity=0.9": ("specificity", "sensitivity", 0.9),
    "sensitivity@precision=0.7": ("sensitivity", "precision", 0.7),
    "precision@flag_rate=0.1": ("precision", "flag_rate", 0.1),
    "value_recall@flag_rate=0.1": ("value_recall", "flag_rate", 0.1),
}
_OTHERS = ("precision@top", "dor", "value_recall", "calibration_slope", "calibration_intercept")
ALL = (*_AT_LEVEL, *_OTHERS)
# The sigma of the lognormal values. Their mean also falls as the score rises, so large ones are missed more often.
_SIGMA = 1.0
_TOP_SHARE = 0.1


def _values(scores, random):
    return (2 - scores) * random.lognormal(0, _SIGMA, len(scores))


def _curve(population):
    """Every metric of counts at each distinct score, from flagging nothing."""
    (scores, positives, negatives), p = population.fine, population.prevalence
    tpr, fpr, value = (np.append(0, own.cumsum()) for own in (positives, negatives, positives * (2 - scores)))
    curve = formulas(p * tpr, (1 - p) * fpr, p * (1 - tpr), (1 - p) * (1 - fpr))
    with np.errstate(invalid="ignore", divide="ignore"):
        return curve | {"value_recall": value / value[-1], "dor": curve["lr_positive"] / curve["lr_negative"]}


def _line(population, with_slope):
    (scores, positives, negatives), p = population.fine, population.prevalence
    x = logit(scores.clip(1e-15, 1 - 1e-15))

    def loss(line):
        fitted = line[0] + (line[1] if with_slope else 1) * x
        return -(p * positives @ log_expit(fitted) + (1 - p) * negatives @ log_expit(-fitted)) / p

    return minimize(loss, [0, 1], tol=1e-9).x[int(with_slope)]


def true_value(population, name):
    curve = _curve(population)
    if name in _AT_LEVEL:
        metric, other, level = _AT_LEVEL[name]
        held = np.flatnonzero(curve[other] <= level if other == "flag_rate" else curve[other] >= level)
        return curve[metric][held[0 if other == "sensitivity" else -1]] if len(held) else np.nan
    if name == "precision@top":
        return np.interp(_TOP_SHARE, curve["flag_rate"], curve["sensitivity"]) * population.prevalence / _TOP_SHARE
    if name.startswith("calibration"):
        return _line(population, name.endswith("slope"))
    return curve[name][np.count_nonzero(population.fine[0] >= population.threshold)]


def _typed(name, rows):
    return f"{name}={round(rows * _TOP_SHARE)}" if name.endswith("top") else name


def _with_widths(shares, seen):
    """Against the interval that knew the estimate's real spread."""
    widths = {}
    for name, estimates in seen.items():
        value, low, high = np.array([(own.value, own.low, own.high) for own in estimates if own.reason is None]).T
        spread = np.subtract(*np.quantile(value, [0.975, 0.025]))
        widths[f"width against the spread {name}"] = float(np.median(high - low) / spread)
    return shares.means() | widths


def alone(population, names, runs, random):
    """A gate is set just beyond the truth, so to meet it is wrong."""
    shares, seen = Shares(), {name: [] for name in names}
    truths = {name: true_value(population, name) for name in names}
    for _ in range(runs):
        if not (wanted := [name for name in names if shares.wants(f"coverage {name}", f"false met {name}")]):
            break
        truth, scores, options = population.draw(random)
        ev = cl.evaluate(truth, scores, threshold=population.threshold, value=_values(scores, random), **options)
        for name in wanted:
            typed, real = _typed(name, len(truth)), truths[name]
            seen[name].append(estimate := ev.interval(typed))
            shares.covers(name, estimate, real)
            # Only a value beyond the target can be proven.
            met = estimate.value > real and ev.check(f"{typed} >= {real + 1e-9:.12f}").status == "met"
            shares.note(f"false met {name}", met)
    return _with_widths(shares, seen)


def paired(population, correlation, names, runs, random):
    """Two equally good models. A test rejects where the interval leaves out 0."""
    shares, seen = Shares(), {f"difference in {name}": [] for name in names}
    for _ in range(runs):
        if not (wanted := [name for name in names if shares.wants(f"false met difference in {name}")]):
            break
        truth, scores, options = population.draw_models(random, 2, correlation)
        options |= {"threshold": population.threshold, "value": random.lognormal(0, _SIGMA, len(truth))}
        both = cl.compare(truth, dict(zip("ab", scores, strict=True)), **options)
        for name in wanted:
            typed, measure = _typed(name, len(truth)), f"difference in {name}"
            seen[measure].append(estimate := both.difference(typed, "a", "b"))
            shares.covers(measure, estimate, 0.0)
            met = estimate.value > 0 and both.check(f"{typed} >= 1e-9", baseline="b").status == "met"
            shares.note(f"false met {measure}", met)
    return _with_widths(shares, seen)


def separate(first, second, runs, random):
    shares, real = Shares(), first.of_scores["roc_auc"] - second.of_scores["roc_auc"]
    for _ in range(runs):
        if not shares.wants("coverage unpaired roc_auc", "false met unpaired roc_auc"):
            break
        both = cl.compare({name: cl.evaluate(*own.draw(random)[:2]) for name, own in (("a", first), ("b", second))})
        shares.covers("unpaired roc_auc", both.difference("roc_auc", "a", "b"), real)
        shares.note("false met unpaired roc_auc", bool(both.check(f"roc_auc >= {real + 1e-9:.12f}", baseline="b")))
    return shares.means()


def fairness(populations, runs, random):
    """Each gate lies at the truth: a little beyond it for a false `met`, and a little within for a wrong `failed`."""
    shares, threshold = Shares(), populations[0].threshold
    each = [own.at(threshold) for own in populations]
    passed, caught = [1 - own["flag_rate"] for own in each], [own["sensitivity"] for own in each]
    gates = {"ratio(pass_rate) >=": min(passed) / max(passed), "range(sensitivity) <=": np.ptp(caught)}
    gates["range(roc_auc) <="] = np.ptp([own.of_scores["roc_auc"] for own in populations])
    for _ in range(runs):
        names = {gate: gate[:-3] for gate in gates}
        if not (wanted := [g for g in gates if shares.wants(f"false met {names[g]}", f"wrong failed {names[g]}")]):
            break
        truths, scores, _ = zip(*(own.draw(random) for own in populations), strict=True)
        by = np.repeat(np.arange(len(truths)), list(map(len, truths)))
        groups = cl.slices(np.concatenate(truths), np.concatenate(scores), by=by, threshold=threshold)
        for gate in wanted:
            # A bound has no mass at the target, so one check serves for both sides of it.
            status = groups.check(f"{gate} {gates[gate]:.12f}").status
            shares.note(f"false met {names[gate]}", status == "met")
            shares.note(f"wrong failed {names[gate]}", status == "failed")
    return shares.means()


def plans(runs, random):
    """How often a sample of the planned size proves the requirement, where 80% was asked for."""
    runs, shares = min(runs, 400), Shares()
    single = cl.plan("roc_auc >= 0.7", expected=0.8, prevalence=0.2)
    aucs = cl.plan("roc_auc >= 0", expected=0.04, baseline_auc=0.8, correlation=0.7, prevalence=0.2)
    rates = cl.plan("accuracy >= -0.01", expected=0.02, disagreement=0.1)

    def scores(plan, *areas):
        truth = np.arange(plan.needed_rows) < plan.needed
        noises = 0.7**0.5 * random.normal(size=len(truth)) + 0.3**0.5 * random.normal(size=(len(areas), len(truth)))
        return truth, noises + np.outer(2**0.5 * ndtri(areas), truth)

    for _ in range(runs):
        truth, [own] = scores(single, 0.8)
        shares.note("power of a plan for the AUC", bool(cl.evaluate(truth, own).check("roc_auc >= 0.7")))
        truth, (new, old) = scores(aucs, 0.84, 0.8)
        both = cl.compare(truth, {"new": new, "old": old})
        shares.note("power of a plan for two AUCs", bool(both.check("roc_auc >= 0", baseline="old")))
        truth, kind = random.random(rates.needed) < 0.5, random.choice(4, rates.needed, p=[0.06, 0.04, 0.8, 0.1])
        both = cl.compare(truth, {"new": truth == (kind % 2 == 0), "old": truth == np.isin(kind, [1, 2])})
        shares.note("power of a plan for two accuracies", bool(both.check("accuracy >= -0.01", baseline="old")))
    return shares.means()


def simulate(setting, runs, seed):
    study, *arguments = setting
    return study(*arguments, runs, np.random.default_rng(seed))


_USUAL = Population(200, 0.25)
_ROC, _QUEUE = ALL[:2], ("precision@flag_rate=0.1", "value_recall")
_PAIRED = ("sensitivity@specificity=0.9", "precision@top", "value_recall", "calibration_slope")

SETTINGS = {
    "200 positives, 25%": (alone, _USUAL, ALL),
    "30 positives, 30%": (alone, Population(30, 0.3), (*_ROC, *_OTHERS)),
    "1,000 positives, wide, 10%": (alone, Population(1000, 0.1, shift=2, spread=2), (*_ROC, "precision@top")),
    "300 positives, tied": (alone, Population(300, 0.2, step=0.5), (*_ROC, "precision@top")),
    # A threshold's specificity falls just short of 0.9, which is the worst case.
    "500 positives, a tie at the level": (alone, Population(500, 0.4, shift=1.8, step=0.2329), _ROC[:1]),
    "random weights": (alone, Population(300, 0.2, weights=Lognormal(0.7)), (_ROC[0], *_QUEUE)),
    "stated prevalence": (alone, Population(300, 0.05, shift=2.5, stated=True), ALL[2:4]),
    "60 clusters": (alone, replace(_USUAL, clusters=Clusters(60, 0.3)), (_ROC[0], *_QUEUE)),
    "audit": (alone, AUDIT, (_ROC[1], "value_recall")),
    "two models, correlation 0.6": (paired, _USUAL, 0.6, _PAIRED),
    "two models, correlation 0.97": (paired, _USUAL, 0.97, _PAIRED),
    "separate test sets": (separate, Population(60, 0.2), Population(300, 0.4, shift=1.2, spread=1.5)),
    "2 groups": (fairness, [_USUAL, Population(100, 0.35, shift=1.2)]),
    "2 groups far apart": (fairness, [Population(300, 0.25, shift=2), Population(200, 0.2, shift=1)]),
    "6 equal groups": (fairness, [Population(60, 0.25)] * 6),
    "4 groups, one apart": (fairness, [Population(1000, 0.25)] * 3 + [Population(80, 0.4, shift=1.0)]),
    "plans": (plans,),
}
