"""How often `choose` and `check` give a wrong status, and how optimistic the chosen objective is."""

import numpy as np

import cutline as cl
from validity.population import POPULATIONS
from validity.tallying import Shares

SETTINGS = POPULATIONS
# Each objective pushes the threshold against the conditions.
GOALS = {
    "specificity": ("sensitivity", ["specificity"]),
    "sensitivity": ("specificity", ["sensitivity"]),
    "precision": ("sensitivity", ["precision"]),
    "flag_rate": ("sensitivity", ["flag_rate"]),
    "f1": ("sensitivity", ["f1"]),
    "two at once": ("f1", ["sensitivity", "specificity"]),
}
OBJECTIVES = {"f1": 1, "expected_cost": -1}


def _sign(metric):
    return -1 if metric == "flag_rate" else 1


def _requirement(metrics, targets):
    return " and ".join(f"{name} {'>=' if _sign(name) > 0 else '<='} {targets[name]:.15f}" for name in metrics)


def simulate(population, runs, seed):
    """Targets are the population's own values at a fixed threshold, the hardest case for either status."""
    random, shares = np.random.default_rng(seed), Shares()
    exact = population.at(population.threshold)
    # Just out of reach, so that a met at that threshold is false; the exact value would make a failed wrong.
    targets = {name: value + 1e-9 * _sign(name) for name, value in exact.items()}
    for _ in range(runs):
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, **options)
        matrix = evaluation.at(population.threshold)
        for name, (objective, metrics) in GOALS.items():
            requirement = _requirement(metrics, targets)
            for rule, guarantee in (("false met", True), ("sample-only false met", False)):
                choice = evaluation.choose(f"maximize {objective} where {requirement}", guarantee=guarantee)
                real = population.at(choice.threshold) if choice.status == "met" else None
                broken = real is not None and any(_sign(m) * (real[m] - targets[m]) < 0 for m in metrics)
                shares.note(f"{rule} choose {name}", broken)
                if guarantee:
                    shares.note(f"wrong failed choose {name}", choice.status == "failed")
            status = matrix.check(requirement).status
            shares.note(f"false met check {name}", status == "met")
            shares.note(f"wrong failed check {name}", status == "failed")
        for name, sign in OBJECTIVES.items():
            choice = evaluation.choose(f"{'maximize' if sign > 0 else 'minimize'} {name}")
            real = population.at(choice.threshold)[name]
            shares.covers(f"expected {name}", choice.expected, real)
            shares.note(f"sample {name}", sign * (choice.confusion[name] - real))
            shares.note(f"corrected {name}", sign * (choice.expected.value - real))
    measures = {name: share for name, share in shares.means().items() if not name.startswith(("sample ", "corrected"))}
    for name in OBJECTIVES:
        sample, corrected = (shares.values(f"{kind} {name}") for kind in ("sample", "corrected"))
        # Measurable: eight standard errors from 0, so that the ratio is known to about an eighth.
        if np.nanmean(sample) > 8 * np.nanstd(sample) / np.sqrt(runs):
            measures[f"optimism left {name}"] = float(np.nanmean(corrected) / np.nanmean(sample))
    return measures
