"""False alarms in 52 periods with a metric exactly at its limit, and how soon a rise is caught.

Every run goes through `cl.monitor`. Most logs are counts, with `frequency`, which gives what their rows would.
"""

from functools import partial

import numpy as np
from scipy import optimize, stats

import cutline as cl

PERIODS, CHANGE, REFERENCE = 52, 20, 10
BY_HAND = cl.Policy(0.5)
# The scores and classes of tp, fp, fn and tn.
SCORES, TRUTH = np.array([0.9, 0.9, 0.1, 0.1]), np.array([1.0, 0.0, 1.0, 0.0])


def of_counts(counts, require, labelled=None, **options):
    """`counts` has the axes period, group and cell. `labelled` are those of them that have a label."""
    both = np.array([counts, 0 * counts] if labelled is None else [labelled, counts - labelled])
    blank, period, group, cell = np.indices(both.shape).reshape(4, -1)
    by = {"by": group} if counts.shape[1] > 1 else {}
    truth = np.where(blank, np.nan, TRUTH[cell])
    return cl.monitor(
        BY_HAND, truth, SCORES[cell], time=period, frequency=both.ravel(), require=require, **by, **options
    )


def draw(random, rows, prevalence=0.1, recall=0.8, fpr=0.02, groups=1):
    fpr = np.broadcast_to(fpr, PERIODS)[:, None]
    recall = np.full_like(fpr, recall)
    shares = np.stack(
        [prevalence * recall, (1 - prevalence) * fpr, prevalence * (1 - recall), (1 - prevalence) * (1 - fpr)], -1
    )
    return random.multinomial(np.broadcast_to(rows, (groups, PERIODS)).T, shares)


def three_deviations(counts):
    """The first period whose false positive rate is that far above the mean of the reference periods."""
    rate = counts[:, 0, 1] / counts[:, 0, 1::2].sum(axis=1)
    beyond = rate > rate[:REFERENCE].mean() + 3 * rate[:REFERENCE].std(ddof=1)
    return np.flatnonzero(beyond[REFERENCE:]) + REFERENCE


def twenty_errors(runs, random):
    rows, found = round(20 / 0.02 / 0.9), {}
    logs = [draw(random, rows) for _ in range(runs)]
    found["false alarm"] = np.mean([bool(of_counts(log, "fpr <= 0.02").alarms) for log in logs])
    found["three deviations: false alarm"] = np.mean([len(three_deviations(log)) > 0 for log in logs])
    for words, rise in (("half", 1.5), ("a quarter", 1.25)):
        logs = [
            draw(random, rows, fpr=np.where(np.arange(PERIODS) < CHANGE, 0.02, 0.02 * rise)) for _ in range(runs // 2)
        ]
        raised = [[alarm.period for alarm in of_counts(log, "fpr <= 0.02").alarms] for log in logs]
        found[f"delay for a rise by {words}"] = _delay(raised)
        found[f"three deviations: delay for a rise by {words}"] = _delay(map(three_deviations, logs))
    return found


def _delay(raised):
    """The median. An alarm in the first changed period has a delay of 1, and runs with an earlier one do not count."""
    firsts = [min(periods, default=np.inf) for periods in raised]
    return float(np.median([first - CHANGE + 1 for first in firsts if first >= CHANGE]))


def large_periods(random):
    return of_counts(draw(random, 1_000_000), "fpr <= 0.02")


def unequal_periods(random):
    return of_counts(draw(random, (3000 * random.lognormal(0, 1.5, PERIODS)).astype(int)), "recall >= 0.8")


def three_conditions(random):
    return of_counts(draw(random, 2000), f"recall >= 0.8 and fpr <= 0.02 and f1 >= {0.16 / 0.198}")


def ten_groups(random):
    return of_counts(draw(random, 5000, groups=10), "recall >= 0.8")


def audited(random):
    counts = draw(random, 20_000)
    return of_counts(counts, "recall >= 0.8", random.binomial(counts, [1, 1, 0.03, 0.03]))


def quick_positives(random):
    """Nobody says that labels are late. A negative's takes up to ten periods."""
    counts, arrived = draw(random, 5000), np.ones((PERIODS, 1, 4))
    arrived[-10:, 0, 1::2] = np.linspace(0.9, 0, 10)[:, None]
    return of_counts(counts, "recall >= 0.8", random.binomial(counts, arrived))


def _rows(random, each):
    truth = random.random(PERIODS * each) < 0.2
    return truth, random.normal(size=len(truth)) + 1.5 * truth, np.arange(PERIODS).repeat(each)


def labelled_by_score(random):
    truth, scores, period = _rows(random, 1000)
    truth = np.where(random.random(len(truth)) < 0.05 + 0.9 * stats.norm.cdf(scores - 1), truth, np.nan)
    return cl.monitor(cl.Policy(1.5), truth, scores, time=period, require="recall >= 0.5")


def area(random):
    truth, scores, period = _rows(random, 300)
    return cl.monitor(BY_HAND, truth, scores, time=period, require=f"roc_auc >= {stats.norm.cdf(1.5 / 2**0.5)}")


def clustered(random):
    """200 customers come back in every period, each with scores of their own."""
    truth, scores, period = _rows(random, 600)
    customer = random.integers(200, size=len(truth))
    scores = 0.8 * (scores - 1.5 * truth) + 0.6 * random.normal(size=200)[customer] + 1.5 * truth
    return cl.monitor(cl.Policy(1), truth, scores, time=period, cluster=customer, require=f"fpr <= {stats.norm.sf(1)}")


def unlabelled(random, reference, rows, at_limit):
    """The scores are as in the reference, or so much wider that their PSI is exactly 0.1."""
    scores = random.normal(size=reference)
    policy = cl.evaluate(scores + random.normal(size=reference) > 0, scores).choose("maximize accuracy").policy
    edges = np.array([-np.inf, *policy.evidence.scores.edges, np.inf])

    def shares(width):
        return np.diff(stats.norm.cdf(edges / width))

    def index(width):
        return (shares(width) - shares(1)) @ np.log(shares(width) / shares(1))

    width = optimize.brentq(lambda width: index(width) - 0.1, 1, 3) if at_limit else 1
    cuts = np.union1d(edges, [policy.threshold])
    counts = random.multinomial(rows, np.diff(stats.norm.cdf(cuts / width)), PERIODS)
    period, cell = np.indices(counts.shape).reshape(2, -1)
    return cl.monitor(policy, None, cuts[cell], time=period, frequency=counts.ravel())


def _false_alarms(log, share, runs, random):
    return {"false alarm": np.mean([bool(log(random).alarms) for _ in range(round(runs * share))])}


# With the share of the runs that each gets.
_LOGS = {
    "1M rows a period": (large_periods, 0.75),
    "periods of very unequal size": (unequal_periods, 0.5),
    "three conditions at their limits": (three_conditions, 0.3),
    "ten groups at their limits": (ten_groups, 0.4),
    "all flagged rows labelled, and 3% of the rest": (audited, 0.25),
    "positives labelled sooner, with no delay stated": (quick_positives, 0.4),
    "labels likelier for higher scores": (labelled_by_score, 0.1),
    "the AUC at its limit": (area, 0.1),
    "returning clusters": (clustered, 0.05),
    "no labels, 30 rows a period": (partial(unlabelled, reference=200, rows=30, at_limit=False), 0.2),
    "no labels, 1M rows a period": (partial(unlabelled, reference=200, rows=10**6, at_limit=False), 0.2),
    "no labels, PSI at its limit": (partial(unlabelled, reference=20_000, rows=2000, at_limit=True), 0.2),
}
SETTINGS = {"20 errors a period": twenty_errors} | {name: partial(_false_alarms, *own) for name, own in _LOGS.items()}


def simulate(setting, runs, seed):
    return {measure: float(value) for measure, value in setting(runs, np.random.default_rng(seed)).items()}
