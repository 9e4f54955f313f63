"""Rows drawn by `sample`, rows that are partly labelled, and judges. The draw was tuned on other populations."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special, stats

import cutline as cl
from validity.tallying import Shares

SHARES = ("sensitivity", "precision", "specificity", "accuracy")
_PROVEN = ("sensitivity", "precision", "accuracy")


@dataclass(frozen=True)
class Pool:
    """Negatives are standard normal. Positives lie higher, but for a `hidden` share that looks like the negatives."""

    prevalence: float
    auc: float
    flag_rate: float
    labels: int
    # "calibrated", "too high", "too low", or "raw".
    scale: str = "calibrated"
    spread: float = 1.0
    hidden: float = 0.0
    # How often a judge is right, if there is one.
    judge: float | None = None
    rows: int = 40_000

    @cached_property
    def shift(self):
        return special.ndtri(self.auc) * np.hypot(1, self.spread)

    def rates(self, cut):
        false = special.ndtr(-cut)
        return (1 - self.hidden) * special.ndtr((self.shift - cut) / self.spread) + self.hidden * false, false

    @cached_property
    def cut(self):
        mix = [self.prevalence, 1 - self.prevalence]
        return optimize.brentq(lambda cut: np.dot(self.rates(cut), mix) - self.flag_rate, -9, 12)

    def score(self, latent):
        odds = max(self.shift, 0.5) * (latent - self.shift / 2) + special.logit(self.prevalence)
        moved = {"calibrated": odds, "too high": odds / 3 + 1, "too low": 2 * odds - 3}
        return latent if self.scale == "raw" else special.expit(moved[self.scale])

    @property
    def threshold(self):
        return float(self.score(self.cut))

    def at(self, threshold):
        cut = optimize.brentq(lambda latent: self.score(latent) - threshold, -40, 40)
        (hit, false), share = self.rates(cut), self.prevalence
        tp, fp = share * hit, (1 - share) * false
        auc = (1 - self.hidden) * self.auc + self.hidden / 2
        shares = {"sensitivity": hit, "precision": tp / (tp + fp), "specificity": 1 - false}
        return shares | {"accuracy": tp + 1 - share - fp, "roc_auc": auc}

    def draw(self, random):
        truth = random.random(self.rows) < self.prevalence
        latent = random.standard_normal(self.rows)
        told = truth & (random.random(self.rows) >= self.hidden)
        latent[told] = self.shift + self.spread * latent[told]
        judge = None if self.judge is None else truth ^ (random.random(self.rows) > self.judge)
        return truth, latent, judge

    def labels_at_random(self, metric, width):
        """How many give an exact binomial interval of this width, at the population's own value."""
        among = {"sensitivity": self.prevalence, "precision": self.flag_rate, "specificity": 1 - self.prevalence}
        value = self.at(self.threshold)[metric]

        def excess(labels):
            hits, others = np.array([value, 1 - value]) * labels * among.get(metric, 1)
            return stats.beta.ppf(0.975, hits + 1, others) - stats.beta.ppf(0.025, hits, others + 1) - width

        return optimize.brentq(excess, 1e-3, 1e10)


def by_sample(aim):
    def evaluation(pool, random):
        truth, latent, judge = pool.draw(random)
        aims = {"threshold": {"threshold": pool.threshold}, "goal": {"goal": "maximize recall where precision >= 0.4"}}
        seed = int(random.integers(2**31))
        todo = cl.sample(pool.score(latent), pool.labels, judge=judge, random_state=seed, **aims.get(aim, {}))
        design = {"sample_weight": todo["sampling_weight"], "strata": todo["stratum"]}
        return cl.evaluate(truth[todo["row"]], todo["score"], **design), None

    return evaluation


def partly(chances):
    """`chances` are in proportion to each row's of getting a label."""

    def evaluation(pool, random):
        truth, latent, judge = pool.draw(random)
        flagged = latent >= pool.cut
        chance = chances(latent, flagged, judge)
        labelled = random.random(pool.rows) < chance * pool.labels / chance.sum()
        result = cl.evaluate(np.where(labelled, truth, np.nan), pool.score(latent), partly_labelled=True, judge=judge)
        uniform = judge is not None and np.ptp(chance) == 0
        return result, _ppi(flagged == truth, flagged == judge, labelled) if uniform else None

    return evaluation


def _ppi(right, judged_right, labelled):
    from ppi_py import ppi_mean_ci

    columns = (right[labelled], judged_right[labelled], judged_right[~labelled])
    return np.ravel(ppi_mean_ci(*(own.astype(float) for own in columns), alpha=0.05))


AT_RANDOM = partly(lambda latent, flagged, judge: np.ones(len(latent)))
AUDIT = partly(lambda latent, flagged, judge: np.where(flagged, 60.0, 1.0))
BIOPSY = partly(lambda latent, flagged, judge: special.expit(1.2 * latent - 2))
NEAR_THE_THRESHOLD = partly(lambda latent, flagged, judge: np.where(np.abs(latent - 0.9) < 0.4, 12.0, 1.0))
DISPUTES = partly(lambda latent, flagged, judge: np.where(flagged != judge, 8.0, 1.0))

RARE = {
    "1%, AUC 0.92": Pool(0.01, 0.92, 0.01, 1500),
    "1%, AUC 0.96, wide positives": Pool(0.01, 0.96, 0.012, 3000, "raw", spread=1.3, rows=100_000),
    "0.6%, AUC 0.94": Pool(0.006, 0.94, 0.008, 2500, rows=80_000),
    "0.3%, AUC 0.98": Pool(0.003, 0.98, 0.003, 4000, rows=150_000),
}
_BALANCED = Pool(0.5, 0.88, 0.5, 300, rows=10_000)
_COMMON = Pool(0.25, 0.85, 0.2, 100, rows=5000)
SETTINGS = {
    "sample, rare positives": [(pool, by_sample("threshold")) for pool in RARE.values()],
    "sample, scores too high": (Pool(0.01, 0.94, 0.015, 1000, "too high"), by_sample("threshold")),
    "sample, scores too low": (Pool(0.05, 0.9, 0.04, 500, "too low", rows=20_000), by_sample("threshold")),
    "sample, useless scores": (Pool(0.1, 0.5, 0.02, 500, rows=20_000), by_sample("threshold")),
    "sample, a fifth of the positives hidden": (Pool(0.015, 0.98, 0.012, 1200, hidden=0.2), by_sample("threshold")),
    "sample, 100 labels for the curve": (_COMMON, by_sample("curve")),
    "sample, a quarter of the pool": (Pool(0.1, 0.96, 0.1, 350, rows=1400), by_sample("goal")),
    "sample, for a goal": (Pool(0.04, 0.93, 0.06, 600, "raw", rows=20_000), by_sample("goal")),
    "sample, a good judge": (replace(_BALANCED, judge=0.95), by_sample("threshold")),
    "sample, a useless judge": (replace(_COMMON, labels=200, judge=0.55), by_sample("threshold")),
    "an audit": (Pool(0.02, 0.95, 0.02, 900, rows=20_000), AUDIT),
    "an audit of 100 labels": (Pool(0.1, 0.9, 0.04, 100, rows=5000), AUDIT),
    "biopsies": (Pool(0.15, 0.85, 0.25, 500, "raw", rows=2500), BIOPSY),
    "labels near the threshold": (Pool(0.3, 0.85, 0.3, 400, rows=8000), NEAR_THE_THRESHOLD),
    "disputes labelled": (replace(_BALANCED, judge=0.9), DISPUTES),
    "a judge right 95%": (replace(_BALANCED, judge=0.95), AT_RANDOM),
    "a judge right 95%, half labelled": (replace(_BALANCED, judge=0.95, rows=600), AT_RANDOM),
    "a judge right 99%, 100 labels": (replace(_BALANCED, judge=0.99, labels=100), AT_RANDOM),
    "a judge right 85%, 100 labels": (replace(_COMMON, judge=0.85), AT_RANDOM),
    "a useless judge": (replace(_BALANCED, judge=0.5), AT_RANDOM),
}
# The others are designs that someone else chose, and need not be as good as a uniform one.
_BY_CHOICE = ("an audit", "biopsies", "labels near", "disputes")


def _one(pool, evaluate, runs, random):
    shares, true = Shares(), pool.at(pool.threshold)
    widths = {name: [] for name in SHARES}
    wrong = [f"false met {call} {name}" for call in ("check", "choose") for name in _PROVEN if name != "accuracy"]
    wrong += ["false met check accuracy", *(f"coverage {name}" for name in true)]
    for _ in range(runs):
        if not shares.wants(*wrong):
            break
        evaluation, peer = evaluate(pool, random)
        matrix = evaluation.at(pool.threshold)
        for name, value in true.items():
            estimate = (evaluation if name == "roc_auc" else matrix).interval(name)
            shares.covers(name, estimate, value)
            if name in widths and estimate.reason is None:
                widths[name].append(estimate.high - estimate.low)
            if name in _PROVEN:
                # Only a value above the target can prove it.
                requirement = f"{name} >= {value + 1e-9:.12f}"
                likely = estimate.value - value > (estimate.value - estimate.low) / 2
                shares.note(f"false met check {name}", likely and matrix.check(requirement).status == "met")
        for name, objective in (("sensitivity", "specificity"), ("precision", "sensitivity")):
            if shares.wants(f"false met choose {name}"):
                choice = evaluation.choose(f"maximize {objective} where {name} >= {true[name] + 1e-9:.12f}")
                false = choice.status == "met" and pool.at(choice.threshold)[name] < true[name] + 1e-9
                shares.note(f"false met choose {name}", false)
        if peer is not None:
            shares.note("ppi-python's coverage of accuracy", peer[0] <= true["accuracy"] <= peer[1])
            widths.setdefault("ppi", []).append(peer[1] - peer[0])
    saved = {
        name: pool.labels_at_random(name.replace("ppi", "accuracy"), np.median(own)) / pool.labels
        for name, own in widths.items()
    }
    return shares.means(), saved


def simulate(setting, runs, seed):
    random = np.random.default_rng(seed)
    if isinstance(setting, list):
        each = [_one(*own, runs, random) for own in setting]
        worst = {
            name: (min if name.startswith("coverage") else max)(own[name] for own, _ in each) for name in each[0][0]
        }
        means = {name: float(stats.gmean([saved[name] for _, saved in each])) for name in SHARES[:2]}
        cost = {"labels needed at worst": 1 / min(min(saved.values()) for _, saved in each)}
        return worst | cost | {f"labels saved on rare {name}": mean for name, mean in means.items()}
    measures, saved = _one(*setting, runs, random)
    name = next(name for name, own in SETTINGS.items() if own is setting)
    if "ppi" in saved:
        measures["labels saved by ppi-python on accuracy"] = saved.pop("ppi")
    if not name.startswith(_BY_CHOICE):
        measures["labels needed at worst"] = 1 / min(saved.values())
    if name == "a judge right 95%":
        measures["labels saved by a good judge"] = saved["accuracy"]
    return measures | {"labels saved on accuracy": saved["accuracy"]}
