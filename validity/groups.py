"""How often a threshold for each group is wrongly said to meet a goal in all of them."""

import numpy as np

import cutline as cl
from validity.population import Population
from validity.sampling import Clusters, Lognormal
from validity.tallying import Shares

# Each objective pushes every group's threshold against the condition, so that any of them may overshoot.
GOALS = {"specificity": "sensitivity", "precision": "sensitivity"}
_FEW_RUNS = 20


def _alike(groups, positives, **shared):
    return [Population(positives, 0.3, shift=2.2, **shared)] * groups


def _draw(populations, random):
    truths, scores, options = zip(*(population.draw(random) for population in populations), strict=True)
    by = np.repeat(np.arange(len(truths)), list(map(len, truths)))
    columns = {name: np.concatenate([own[name] for own in options]) for name in options[0] if np.ndim(options[0][name])}
    if "cluster" in columns:
        columns["cluster"] = columns["cluster"] * len(truths) + by
    return cl.slices(np.concatenate(truths), np.concatenate(scores), by=by, **columns)


def statuses(populations, runs, random):
    shares = Shares()
    # Low enough that every group can prove it at some threshold.
    targets = {"specificity": 0.8, "precision": 0.55}
    # Precision has the same search and the same share of alpha, and many groups or clusters are slow.
    metrics = list(GOALS)[: 1 if len(populations) > 10 or populations[0].clusters else None]

    def is_false(thresholds, metric):
        return any(own.at(cut)[metric] < targets[metric] for own, cut in zip(populations, thresholds, strict=True))

    for run in range(runs):
        if not (wanted := [metric for metric in metrics if shares.wants(f"false met {metric}")]):
            break
        groups = _draw(populations, random)
        for metric in wanted:
            goal = f"maximize {GOALS[metric]} where {metric} >= {targets[metric]}"
            choice = groups.choose(goal)
            shares.note(f"false met {metric}", choice.status == "met" and is_false(choice.threshold.values(), metric))
            shares.note(f"proven {metric}", choice.status == "met")
            if run < _FEW_RUNS:
                alone = [evaluation.choose(goal) for _, evaluation in groups.items()]
                wrong = all(alone) and is_false([own.threshold for own in alone], metric)
                shares.note(f"group by group, false met {metric}", wrong)
    return shares.means()


def expectations(populations, runs, random):
    """Of accuracy over all groups, where each group's threshold maximizes its own."""
    shares, gaps = Shares(), []
    sizes = [own.positives + own.negatives for own in populations]
    for _ in range(runs):
        if not shares.wants_coverage("expected accuracy"):
            break
        choice = _draw(populations, random).choose("maximize accuracy")
        each = [own.at(cut)["accuracy"] for own, cut in zip(populations, choice.threshold.values(), strict=True)]
        real = np.average(each, weights=sizes)
        shares.covers("expected accuracy", choice.expected, real)
        gaps.append([choice.confusion.accuracy - real, choice.expected.value - real])
    sample, corrected = np.mean(gaps, axis=0)
    return shares.means() | {"optimism left accuracy": float(corrected / sample)}


def simulate(setting, runs, seed):
    study, populations = setting
    return study(populations, runs, np.random.default_rng(seed))


SETTINGS = {
    "2 groups": (statuses, _alike(2, 300)),
    "6 groups of unequal size and quality": (
        statuses,
        [Population(100 * n, 0.3, shift=1.6 + n / 5) for n in range(1, 7)],
    ),
    "4 groups, random weights": (statuses, _alike(4, 400, weights=Lognormal(0.7))),
    "4 groups of 100 clusters": (statuses, _alike(4, 300, clusters=Clusters(100, 0.3))),
    "50 groups": (statuses, _alike(50, 150)),
    "12 small groups, what to expect": (expectations, _alike(12, 40)),
}
