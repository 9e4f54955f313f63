"""How often a test finds a difference between models, or a worse group, where there is none."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

import cutline as cl
from validity import held_out
from validity.population import CLUSTERED, POPULATIONS, Population
from validity.sampling import Bands
from validity.tallying import Shares

TESTED = ("roc_auc", "average_precision", "brier", "accuracy", "sensitivity", "precision", "f1", "expected_cost")
GOALS = {"f1": "maximize f1", "expected_cost": "minimize cost", "recall": "maximize recall where tnr >= 0.8"}


@dataclass(frozen=True)
class Twins:
    """Two equally good models, whose noise has this correlation."""

    population: Population
    correlation: float
    choosing: bool = True

    def run(self, random, shares):
        population = self.population
        truth, scores, options = population.draw_models(random, 2, self.correlation)
        models = dict(zip("ab", scores, strict=True))
        fixed = cl.compare(truth, models, threshold=population.threshold, **options)
        for metric in TESTED:
            if shares.wants(measure := f"rejects {metric}"):
                shares.note(measure, fixed.difference(metric, "a", "b").p_value <= 0.05)
        for metric in ("roc_auc", "f1"):
            if shares.wants(measure := f"false met gate on {metric}"):
                shares.note(measure, fixed.check(f"{metric} >= 1e-9", baseline="a").status == "met")
        for metric, goal in GOALS.items() if self.choosing else ():
            if shares.wants(measure := f"rejects {metric} at chosen thresholds"):
                chosen = cl.compare(truth, models, goal=goal, **options)
                shares.note(measure, chosen.difference(metric, "a", "b").p_value <= 0.05)
                if metric == "recall":
                    best = chosen.choices[chosen.ranking[0]]
                    broken = best.status == "met" and population.at(best.threshold)["specificity"] < 0.8
                    shares.note("false met best of two models", broken)


@dataclass(frozen=True)
class RareDisaster:
    """Model b lifts most positives a little, and puts 1% of them last. The gate asks for its true gain."""

    positives: int = 200
    lift: float = 0.06

    def run(self, random, shares):
        if not shares.wants("false met gate on roc_auc"):
            return
        truth = np.repeat([True, False], [self.positives, 4 * self.positives])
        old = random.normal(size=len(truth)) + 1.5 * truth
        new = np.where(truth & (random.random(len(truth)) < 0.01), -10, old + self.lift * truth)
        gain = 0.99 * ndtr((1.5 + self.lift) / 2**0.5) - ndtr(1.5 / 2**0.5)
        gate = cl.compare(truth, {"a": old, "b": new}).check(f"roc_auc >= {gain + 1e-9:.12f}", baseline="a")
        shares.note("false met gate on roc_auc", gate.status == "met")


@dataclass(frozen=True)
class AgainstYesNo:
    """A continuous model against a yes/no one that is as good at its best, each at its chosen threshold."""

    positives: int

    def run(self, random, shares):
        if not shares.wants("coverage difference from a yes/no model", "false met gate against a yes/no model"):
            return
        smooth = Population(self.positives, 0.3)
        # The cut at which F1 is highest.
        cuts = ndtri(np.linspace(0.5, 0.99, 500))
        binary = replace(smooth, yes_no=True, cut=cuts[smooth.at(smooth.score(cuts))["f1"].argmax()])
        truth = random.random(round(self.positives / 0.3)) < 0.3
        shared, *own = random.normal(size=(3, len(truth))) / 2**0.5
        both = {"smooth": smooth, "binary": binary}
        models = {name: p.score(p.latent(truth, shared + n)) for (name, p), n in zip(both.items(), own, strict=True)}
        chosen = cl.compare(truth, models, goal="maximize f1")
        first, second = (p.at(chosen.choices[name].threshold)["f1"] for name, p in both.items())
        shares.covers("difference from a yes/no model", chosen.difference("f1", "smooth", "binary"), first - second)
        gate = chosen.check(f"f1 >= {first - second + 1e-9:.12f}", baseline="binary")
        shares.note("false met gate against a yes/no model", gate.status == "met")


class OneHugeAmount:
    """Both models catch one huge amount, and only the first catches 100 small ones."""

    def run(self, random, shares):
        if shares.wants(measure := "finds a difference beside a huge amount"):
            truth, amounts = np.arange(1000) < 300, np.append(1e6, random.lognormal(3, 0.5, 999))
            models = {"a": truth, "b": np.arange(1000) < 200}
            difference = cl.compare(truth, models, costs=cl.Costs(fp=1, fn=amounts)).difference("cost", "a", "b")
            shares.note(measure, difference.p_value <= 0.05)


@dataclass(frozen=True)
class Groups:
    population: Population
    groups: int = 50

    def run(self, random, shares):
        if shares.wants("rejects a group"):
            truth, scores, _ = self.population.draw(random)
            by = random.integers(self.groups, size=len(truth))
            gaps = cl.slices(truth, scores, by=by, threshold=self.population.threshold).gaps()
            shares.note("rejects a group", gaps["worse"].any())


_TWINS = (
    "20 positives, 50%",
    "200 positives, 30%",
    "300 positives, 20%, tied",
    "300 of each, stated 2%",
    "300 positives, 20%, random weights",
    "300 positives, 10%, heavy-tailed amounts",
)
SETTINGS = {
    **{name: Twins(POPULATIONS[name], 0.5) for name in _TWINS},
    "200 positives, 30%, alike": Twins(POPULATIONS["200 positives, 30%"], 0.95),
    **{name: Twins(population, 0.5, choosing=False) for name, population in list(CLUSTERED.items())[:8]},
    "an audit of the first model's alerts": Twins(
        Population(300, 0.04, shift=2.4, cut=1.7, weights=Bands({1.7: 30})), 0.7, choosing=False
    ),
    "an audit of last year's alerts": Twins(held_out.SETTINGS["an audit of last year's alerts"], 0.7, choosing=False),
    "better on 99% of 200 positives, badly wrong on 1%": RareDisaster(),
    "200 positives, against a yes/no model": AgainstYesNo(200),
    "agreeing on one huge amount": OneHugeAmount(),
    "50 identical groups of 50 rows": Groups(Population(750, 0.3, shift=2)),
    "50 identical groups of 400 rows": Groups(Population(2000, 0.1, shift=2.5)),
    # These were written after the methods were fixed. If one fails, mend the method and write new ones.
    "held out: an audit of 1 in 45 by a retired model": Twins(
        Population(320, 0.035, shift=2.7, cut=1.8, weights=Bands({1.75: 45}, blur=0.3)), 0.6, choosing=False
    ),
    **{
        f"held out: {name}": Twins(held_out.SETTINGS[name], 0.7, choosing=False)
        for name in (
            "all cases and 1 in 18 controls",
            "yes/no decisions, on another model's audit",
            "13 hospitals that differ in skill",
        )
    },
}


def simulate(setting, runs, seed):
    random, shares = np.random.default_rng(seed), Shares()
    for _ in shares.runs(runs):
        setting.run(random, shares)
    return shares.means()
