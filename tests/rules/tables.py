"""Synthetic tables, and the questions that each rule asks of them."""

import numpy as np
import polars as pl
from hypothesis import assume
from hypothesis import strategies as st

import cutline as cl

CLASSES = ["cat", "dog", "owl"]
SPAM = {"pos_label": "spam"}
DESIGNS = [
    {},
    {"sample_weight": "weight"},
    {"frequency": "times"},
    {"cluster": "sender"},
    {"sample_weight": "weight", "strata": "site"},
    {"sample_weight": "weight", "cluster": "sender"},
]
designs = st.sampled_from(DESIGNS)


def table(rows, seed, signal=1.5, digits=3):
    """Every class occurs. Few `digits` tie the scores, but never a row's likeliest classes."""
    random = np.random.default_rng(seed)
    site = random.integers(0, 3, rows)
    spam = random.random(rows) < 0.2 + 0.2 * site
    spam[:2] = True, False
    animal = random.integers(0, 3, rows)
    animal[:3] = 0, 1, 2
    columns = {
        "label": np.where(spam, "spam", "ham"),
        "animal": np.take(CLASSES, animal),
        "site": np.take(["east", "north", "west"], site),
        "sender": random.integers(0, max(rows // 3, 2), rows),
        "weight": random.lognormal(size=rows).round(3) + 0.125,
        "times": random.integers(1, 5, rows),
        "amount": random.lognormal(1, size=rows).round(2),
    }
    for name, strength in {"a": signal, "b": signal, "c": signal / 3}.items():
        logit = random.normal(size=rows) + strength * (spam - 0.5)
        odds = np.exp(random.normal(size=(rows, 3)) + strength * np.eye(3)[animal])
        columns[name] = (1 / (1 + np.exp(-logit))).round(digits)
        columns[f"says_{name}"] = np.where(logit > 0, "spam", "ham")
        columns[f"sees_{name}"] = np.take(CLASSES, odds.argmax(axis=1))
        columns |= {f"{name}_{own}": odds[:, place] / odds.sum(axis=1) for place, own in enumerate(CLASSES)}
    return pl.DataFrame(columns)


def nonzero(seed):
    assume(seed)
    return seed


def tables(sizes=(60, 12, 300)):
    signals, digits = st.sampled_from([1.5, 0.0, 4.0, -1.5, 12.0]), st.sampled_from([3, 1])
    # Refusing the seed 0 refuses the simplest example, on which a test with few examples would spend its first.
    seeds = st.integers(0, 10_000).map(nonzero)
    return st.builds(table, st.sampled_from(sizes), seeds, signals, digits)


def scores(**given):
    return cl.evaluate("label", "a", **SPAM, **given)


def models(**given):
    return cl.compare("label", ["a", "b", "c"], **SPAM, **given)


def sites(**given):
    return cl.slices("label", "a", by="site", threshold=0.5, **SPAM, **given)


BOTH = "recall >= 0.4 and precision >= 0.4"
BINARY = {
    "evaluate": scores,
    "at": lambda **given: scores(**given).at(0.4),
    "check": lambda **given: scores(threshold=0.5, **given).check(f"{BOTH} and roc_auc >= 0.6"),
    "choose": lambda **given: scores(**given).choose("maximize recall where precision >= 0.5"),
    "cheapest": lambda **given: scores(costs=cl.Costs(fp=2, fn="amount"), **given).choose("minimize expected_cost"),
    "calibration": lambda **given: scores(**given).calibration(),
    "confusion": lambda **given: cl.confusion("label", "says_a", **SPAM, **given),
    "compare": models,
    "compare labels": lambda **given: cl.assess("label", models=["says_a", "says_c"], **SPAM, **given),
    "compare for a goal": lambda **given: models(goal="recall >= 0.5", **given),
    "compare with a baseline": lambda **given: models(**given).check("roc_auc >= -0.1", baseline="c"),
    "slices": sites,
    "slices of labels": lambda **given: cl.assess("label", "says_a", by="site", **SPAM, **given),
    "check slices": lambda **given: sites(**given).check(BOTH),
}
MANY = {
    "multiclass": lambda **given: cl.multiclass("animal", "sees_a", **given),
    "probabilities": lambda **given: cl.multiclass("animal", "a_*", **given),
    "check classes": lambda **given: cl.assess("animal", "sees_a", **given).check("macro_f1 >= 0.4 and recall >= 0.3"),
    "compare classes": lambda **given: cl.compare("animal", ["sees_a", "sees_c"], **given),
    "slices of classes": lambda **given: cl.slices("animal", "sees_a", by="site", **given),
}
QUESTIONS = BINARY | MANY


def entries(facts, path=()):
    """Each dictionary in a result's JSON, with the keys that lead to it."""
    if isinstance(facts, dict):
        yield path, facts
    if isinstance(facts, dict | list):
        for key, inner in facts.items() if isinstance(facts, dict) else enumerate(facts):
            yield from entries(inner, (*path, key))
