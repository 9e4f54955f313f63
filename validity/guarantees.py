"""How often `choose` and `check` give a wrong status, and how optimistic the chosen objective is."""

import numpy as np

import cutline as cl
from validity.population import POPULATIONS
from validity.tallying import Shares
from validity.targets import limits_of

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
# The rule without a guarantee is only there for contrast, and errs too often to need more.
_SAMPLE_ONLY_RUNS = 50


def _sign(metric):
    return -1 if metric == "flag_rate" else 1


def _well_inside(target, interval):
    """Such a condition is unproven, and working out the data that it needs is slow. A bound lies 0.8 of the way out."""
    low, high = (interval.value + 0.7 * (end - interval.value) for end in (interval.low, interval.high))
    return np.isfinite(high - low) and low < target < high


def statuses(population, runs, seed, goals=GOALS):
    """Targets are the population's own values at a fixed threshold, the hardest case for either status."""
    random, shares = np.random.default_rng(seed), Shares()
    # Just out of reach, so that a met at that threshold is false; the exact value would make a failed wrong.
    targets = {name: value + 1e-9 * _sign(name) for name, value in population.at(population.threshold).items()}

    def is_false(choice, metrics):
        return choice.status == "met" and any(
            _sign(name) * (population.at(choice.threshold)[name] - targets[name]) < 0 for name in metrics
        )

    wrong = [
        f"{how} {call} {name}"
        for how in ("false met", "wrong failed")
        for call in ("choose", "check")
        for name in goals
    ]
    for run in range(runs):
        if not shares.wants(*wrong):
            break
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, **options)
        matrix = evaluation.at(population.threshold)
        for name in goals:
            objective, metrics = GOALS[name]
            requirement = " and ".join(f"{m} {'>=' if _sign(m) > 0 else '<='} {targets[m]:.15f}" for m in metrics)
            goal = f"maximize {objective} where {requirement}"
            if shares.wants(f"false met choose {name}", f"wrong failed choose {name}"):
                choice = evaluation.choose(goal)
                shares.note(f"false met choose {name}", is_false(choice, metrics))
                shares.note(f"wrong failed choose {name}", choice.status == "failed")
            if run < _SAMPLE_ONLY_RUNS:
                choice = evaluation.choose(goal, guarantee=False)
                shares.note(f"sample-only false met choose {name}", is_false(choice, metrics))
            if shares.wants(f"false met check {name}", f"wrong failed check {name}"):
                is_open = all(_well_inside(targets[metric], matrix.interval(metric)) for metric in metrics)
                status = "unproven" if is_open else matrix.check(requirement).status
                shares.note(f"false met check {name}", status == "met")
                shares.note(f"wrong failed check {name}", status == "failed")
    return shares.means()


def _optimism_left(gaps, errors=8):
    """Its share of the sample's, and the standard error of that. None unless the sample's is measurable."""
    sample, corrected = np.transpose(gaps)
    mean, error = np.nanmean(sample), np.nanstd(sample) / np.sqrt(len(sample))
    if not mean > errors * error:
        return None
    left = float(np.nanmean(corrected) / mean)
    return left, (1 - left) * error / mean


def expectations(population, runs, seed):
    random, shares = np.random.default_rng([seed, 1]), Shares(clustered=population.clusters is not None)
    gaps = {name: [] for name in OBJECTIVES}

    def in_doubt(name):
        if shares.wants_coverage(f"expected {name}"):
            return True
        # Optimism that 200 runs would make measurable is half-way there at 100.
        if len(gaps[name]) < 200 and _optimism_left(gaps[name], 4) and not _optimism_left(gaps[name]):
            return True
        left, error = _optimism_left(gaps[name]) or (0, 0)
        return abs(left) + error > limits_of("optimism left")[1]

    for _ in range(runs):
        if not (wanted := list(filter(in_doubt, OBJECTIVES))):
            break
        truth, scores, options = population.draw(random)
        evaluation = cl.evaluate(truth, scores, **options)
        for name in wanted:
            choice = evaluation.choose(f"{'maximize' if OBJECTIVES[name] > 0 else 'minimize'} {name}")
            real = population.at(choice.threshold)[name]
            shares.covers(f"expected {name}", choice.expected, real)
            gaps[name].append(OBJECTIVES[name] * (np.array([choice.confusion[name], choice.expected.value]) - real))
    left = {name: _optimism_left(both) for name, both in gaps.items()}
    return shares.means() | {f"optimism left {name}": own[0] for name, own in left.items() if own}


def simulate(population, runs, seed):
    return statuses(population, runs, seed) | expectations(population, runs, seed)
