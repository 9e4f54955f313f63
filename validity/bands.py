"""How often a review band gets a wrong status, and how often a goal with room to spare is proven."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

import cutline as cl
from validity.population import Population
from validity.sampling import Clusters, Lognormal
from validity.standards import FALSE_ALARM_COST, MISS_COST
from validity.tallying import Shares

REVIEW_COST = min(FALSE_ALARM_COST, MISS_COST) / 4
# Each objective pushes both thresholds against the conditions.
GOALS = {
    "grey zone": ("minimize review_rate", ["sensitivity", "specificity"]),
    "capacity": ("minimize expected_cost", ["review_rate"]),
    "precision and capacity": ("maximize sensitivity", ["precision", "review_rate"]),
    "budget": ("minimize review_rate", ["expected_cost"]),
}
_CEILINGS = ("review_rate", "expected_cost")
_FEW_RUNS = 30


@dataclass(frozen=True)
class Sureness:
    """Three classes. The top probability is 1/3 + 2/3 of a beta, and is right with the chance top ** `power`."""

    rows: int
    power: float = 1.0
    threshold: float = 0.7

    def at(self, threshold):
        edges = np.linspace(np.clip((3 * threshold - 1) / 2, 0, 1 - 1e-9), 1, 2001)
        mass, top = np.diff(stats.beta.cdf(edges, 3, 1)), (1 + edges[1:] + edges[:-1]) / 3
        return {"review_rate": 1 - mass.sum(), "accuracy": mass @ top**self.power / mass.sum()}

    def draw(self, random):
        top = (1 + 2 * random.beta(3, 1, self.rows)) / 3
        truth = np.where(random.random(self.rows) < top**self.power, 0, random.integers(1, 3, self.rows))
        return cl.multiclass(truth, np.column_stack([top, (1 - top) / 2, (1 - top) / 2]), labels=[0, 1, 2])


# Each with the latent values of a reference band.
SETTINGS = {
    "300 positives, 30%": (Population(300, 0.3, shift=2), (0.5, 1.8)),
    "3,000 positives, 30%, a narrow band": (Population(3000, 0.3, shift=2), (1.3, 1.4)),
    "1,000 positives, 20%, tied": (Population(1000, 0.2, shift=2, step=0.1), (1.3, 1.5)),
    "2,000 positives, finely tied, a narrow band": (Population(2000, 0.2, shift=2, step=0.025), (0.85, 0.9)),
    "500 of each, stated 5%": (Population(500, 0.05, shift=2.5, stated=True), (1.2, 2.2)),
    "600 positives, random weights": (Population(600, 0.3, shift=2, weights=Lognormal(0.7)), (0.5, 1.8)),
    "100 clusters of 10": (Population(300, 0.3, shift=2, clusters=Clusters(100, 0.3)), (0.5, 1.8)),
    "three classes, 500 rows": Sureness(500),
    "three classes, 3,000 rows, overconfident": Sureness(3000, 2),
}


def true_values(population, review_from, threshold):
    (held, _), (_, alarms), p = population.rates(review_from), population.rates(threshold), population.prevalence
    lower, upper = population.at(review_from), population.at(threshold)
    reviews = lower["flag_rate"] - upper["flag_rate"]
    cost = p * (1 - held) * MISS_COST + (1 - p) * alarms * FALSE_ALARM_COST + reviews * REVIEW_COST
    values = {"sensitivity": held, "specificity": 1 - alarms, "precision": upper["precision"]}
    return values | {"review_rate": reviews, "expected_cost": cost}


def _sign(metric):
    return -1 if metric in _CEILINGS else 1


def _goal(aim, metrics, targets):
    return f"{aim} where " + " and ".join(f"{m} {'>=' if _sign(m) > 0 else '<='} {targets[m]:.15f}" for m in metrics)


def _statuses(goals, reference, draw, truth_at, runs):
    """Targets are the values of the `reference` rule, the hardest case for either status. `draw` gives a `choose`."""
    shares = Shares()
    # Just out of reach, so that a met at that rule is false.
    targets = {name: value + 1e-9 * _sign(name) for name, value in reference.items()}
    # Half as much again of each kind of error, of review and of cost.
    roomy = {name: 1.5 * value if name in _CEILINGS else 1 - 1.5 * (1 - value) for name, value in reference.items()}

    def is_false(choice, metrics):
        return choice.status == "met" and any(_sign(m) * (truth_at(choice)[m] - targets[m]) < 0 for m in metrics)

    for run in range(runs):
        wanted = [name for name in goals if shares.wants(f"false met {name}", f"wrong failed {name}")]
        if not wanted:
            break
        choose = draw()
        for name in wanted:
            aim, metrics = goals[name]
            choice = choose(_goal(aim, metrics, targets), True)
            shares.note(f"false met {name}", is_false(choice, metrics))
            shares.note(f"wrong failed {name}", choice.status == "failed")
            if run < _FEW_RUNS:
                unproven = choose(_goal(aim, metrics, targets), False)
                shares.note(f"sample-only false met {name}", is_false(unproven, metrics))
                shares.note(f"proven with room, {name}", choose(_goal(aim, metrics, roomy), True).status == "met")
    return shares.means()


def _of_classes(population, runs, random):
    def draw():
        classifier = population.draw(random)
        return lambda goal, guarantee: classifier.choose(goal, guarantee=guarantee)

    goals = {
        "accuracy of many classes": ("minimize review_rate", ["accuracy"]),
        "capacity of many classes": ("maximize accuracy", ["review_rate"]),
    }
    reference = population.at(population.threshold)
    return _statuses(goals, reference, draw, lambda choice: population.at(choice.threshold), runs)


def simulate(setting, runs, seed):
    random = np.random.default_rng(seed)
    if isinstance(setting, Sureness):
        return _of_classes(setting, runs, random)
    population, latents = setting

    def evaluation():
        truth, scores, options = population.draw(random)
        costs = cl.Costs(fp=FALSE_ALARM_COST, fn=MISS_COST, review=REVIEW_COST)
        return cl.evaluate(truth, scores, **options | {"costs": costs})

    def draw():
        drawn = evaluation()
        return lambda goal, guarantee: drawn.choose(goal, review=True, guarantee=guarantee)

    def truth_at(band):
        return true_values(population, band.review_from, band.threshold)

    review_from, threshold = population.score(np.array(latents)).tolist()
    reference, shares = true_values(population, review_from, threshold), Shares(population.clusters is not None)
    for _ in range(runs):
        if wanted := [name for name in _CEILINGS if shares.wants_coverage(name)]:
            at_band = evaluation().at(cl.Policy(threshold, review_from=review_from))
            for name in wanted:
                shares.covers(name, at_band.interval(name), reference[name])
    return _statuses(GOALS, reference, draw, truth_at, runs) | shares.means()
