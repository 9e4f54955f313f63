"""The metrics of a confusion matrix. Each formula is plain arithmetic, and is the only copy there is."""

from dataclasses import replace
from functools import cache
from math import inf

from cutline.basics.arrays import Value
from cutline.metrics.counts import Counts
from cutline.metrics.record import METRICS, Metric, metric


@metric(
    among="total",
    answers="Of all cases, how many are decided rightly?",
    blind_to="Which kind of error is made. Where one class is rare, ignoring it scores well.",
    fits="Classes of similar size, and errors of similar cost.",
    ask="Is a miss really no worse than a false alarm?",
)
def accuracy(c: Counts) -> Value:
    return (c.tp + c.tn) / c.total


@metric(
    among="total",
    better=-1,
    answers="Of all cases, how many are decided wrongly?",
    blind_to="Which kind of error is made.",
    fits="Every mistake takes the same work to put right.",
    ask="Who fixes a mistake, and does the kind matter to them?",
)
def error_rate(c: Counts) -> Value:
    return (c.fp + c.fn) / c.total


@metric(
    by_chance=0.5,
    moves_with_prevalence=False,
    answers="Averaged over the two classes, how many cases are decided rightly?",
    blind_to="How many of the flags are false where positives are rare.",
    fits="Both classes matter as much, whatever their sizes.",
    ask="Would you accept many false alarms for each extra positive found?",
)
def balanced_accuracy(c: Counts) -> Value:
    return (c.tp / c.positives + c.tn / c.negatives) / 2


@metric(
    aliases=("recall", "tpr"),
    among="positives",
    monotone=True,
    moves_with_prevalence=False,
    trend=1,
    answers="Of the positives, how many are caught?",
    blind_to="False alarms. Flagging everything scores 1.",
    fits="A miss does the harm: screening, fraud, safety.",
    ask="How many misses in 100 can you live with, and how many false alarms to get there?",
)
def sensitivity(c: Counts) -> Value:
    return c.tp / c.positives


@metric(
    aliases=("tnr",),
    among="negatives",
    monotone=True,
    moves_with_prevalence=False,
    trend=-1,
    answers="Of the negatives, how many are left alone?",
    blind_to="Misses. Flagging nothing scores 1.",
    fits="A false alarm does the harm: lost mail, a blocked customer.",
    ask="Of 1,000 good cases, how many may we disturb?",
)
def specificity(c: Counts) -> Value:
    return c.tn / c.negatives


@metric(
    aliases=("ppv",),
    among="flagged",
    by_chance=lambda prevalence: prevalence,
    trend=-1,
    answers="Of the cases flagged, how many are positive?",
    blind_to="Misses. One sure flag scores 1.",
    fits="Someone acts on each flag, and must be able to trust it.",
    ask="At what share of false flags will people stop acting on them?",
)
def precision(c: Counts) -> Value:
    return c.tp / c.flagged


@metric(
    among="passed",
    by_chance=lambda prevalence: 1 - prevalence,
    trend=1,
    answers="Of the cases not flagged, how many are negative?",
    blind_to="False alarms. Where positives are rare it is near 1 for any model.",
    fits="Ruling out: a case that passes gets no second look.",
    ask="How sure must we be before we send someone home?",
)
def npv(c: Counts) -> Value:
    return c.tn / c.passed


@metric(
    among="negatives",
    better=-1,
    monotone=True,
    moves_with_prevalence=False,
    trend=1,
    answers="Of the negatives, how many are flagged?",
    blind_to="Misses, and how many false alarms a small rate makes where negatives abound.",
    fits="A budget of false alarms for each good case.",
    ask="How many good cases come in a day, and so how many false alarms?",
)
def fpr(c: Counts) -> Value:
    return c.fp / c.negatives


@metric(
    among="positives",
    better=-1,
    monotone=True,
    moves_with_prevalence=False,
    trend=-1,
    answers="Of the positives, how many are missed?",
    blind_to="False alarms, and whether the costly positives are the missed ones.",
    fits="A ceiling on misses, set by a contract or a regulator.",
    ask="What happens to a positive that we miss? Is it caught later?",
)
def fnr(c: Counts) -> Value:
    return c.fn / c.positives


@metric(
    among="flagged",
    better=-1,
    by_chance=lambda prevalence: 1 - prevalence,
    trend=1,
    answers="Of the cases flagged, how many are false alarms?",
    blind_to="Misses.",
    fits="Following up a flag is costly, and wasted work must be capped.",
    ask="What share of the follow-up work may be wasted?",
)
def fdr(c: Counts) -> Value:
    return c.fp / c.flagged


@metric(
    among="passed",
    better=-1,
    by_chance=lambda prevalence: prevalence,
    trend=-1,
    answers="Of the cases not flagged, how many are positive?",
    blind_to="False alarms. Where positives are rare it is near 0 for any model.",
    fits="A promise on what gets through: a clean inbox, a cleared batch.",
    ask="How many bad ones may be left in 1,000 that we pass?",
)
def false_omission_rate(c: Counts) -> Value:
    return c.fn / c.passed


@metric(
    answers="How high are precision and recall together, by their harmonic mean?",
    blind_to="True negatives, and what the two errors really cost.",
    fits="Search and extraction, where negatives are endless. f2 favours recall, f0.5 precision; any beta works.",
    ask="Is a point of recall worth exactly a point of precision?",
)
def f1(c: Counts, beta: float = 1) -> Value:
    hits = (1 + beta**2) * c.tp
    return hits / (hits + beta**2 * c.fn + c.fp)


@cache
def f_beta(beta: float) -> Metric:
    if beta == 1:
        return f1
    return replace(
        f1,
        name=f"f{beta:.9f}".rstrip("0").rstrip("."),
        formula=lambda c: f1.formula(c, beta),
        answers=f"How high are precision and recall together, if recall matters {beta:g} times as much?",
        ask=f"Does a miss really weigh {beta**2:g} times as much as a false alarm?",
    )


METRICS |= {common.name: common for common in (f_beta(2.0), f_beta(0.5))}


@metric(
    answers="How high are precision and recall together, by their geometric mean?",
    blind_to="True negatives, and what the two errors really cost.",
    fits="As f1, with a milder penalty when one of the two is low.",
    ask="Would a very low recall, or a very low precision, be acceptable?",
)
def g_score(c: Counts) -> Value:
    return c.tp / (c.flagged * c.positives) ** 0.5


@metric(
    range=(-1.0, 1.0),
    by_chance=0.0,
    answers="How much of the gap between chance agreement and perfect agreement is closed?",
    blind_to="Which kind of error is made.",
    fits="Agreement with a rater who is not perfect either.",
    ask="How well do two people agree on these labels?",
)
def kappa(c: Counts) -> Value:
    return 2 * (c.tp * c.tn - c.fp * c.fn) / (c.flagged * c.negatives + c.positives * c.passed)


@metric(
    range=(-1.0, 1.0),
    by_chance=0.0,
    answers="How strongly do the decisions correlate with the truth?",
    blind_to="Which kind of error is made, and what it costs.",
    fits="One summary that is high only when all four cells are good.",
    ask="Which error would you rather make? Then a cost says more.",
)
def mcc(c: Counts) -> Value:
    return (c.tp * c.tn - c.fp * c.fn) / ((c.flagged * c.passed) * (c.positives * c.negatives)) ** 0.5


@metric(
    range=(-1.0, 1.0),
    moves_with_prevalence=False,
    by_chance=0.0,
    answers="How much more often is a positive flagged than a negative?",
    blind_to="Prevalence and costs: it trades a point of sensitivity for a point of specificity.",
    fits="A default cut-off for a marker, before its use is known.",
    ask="In which population will it be used, and what does each error cost there?",
)
def youden_j(c: Counts) -> Value:
    return c.tp / c.positives - c.fp / c.negatives


@metric(
    range=(0.0, inf),
    by_chance=1.0,
    trend=-1,
    answers="How many times commoner are positives among the flagged than among all cases?",
    blind_to="How many positives are reached.",
    fits="A campaign or an audit that would otherwise pick at random.",
    ask="How many cases can you afford to contact?",
)
def lift(c: Counts) -> Value:
    return c.tp * c.total / (c.flagged * c.positives)


@metric(
    among="total",
    better=0,
    monotone=True,
    trend=1,
    answers="Of all cases, how many are flagged?",
    blind_to="Whether the flags are right.",
    fits="A review team with a fixed capacity.",
    ask="How many cases can be reviewed in a day, out of how many?",
)
def flag_rate(c: Counts) -> Value:
    return c.flagged / c.total


@metric(
    among="total",
    better=0,
    monotone=True,
    on_request=True,
    trend=-1,
    answers="Of all cases, how many pass, with neither a flag nor a review?",
    blind_to="Whether it is right to pass them.",
    fits="A promise on how many customers go straight through.",
    ask="How many in 100 may be held up?",
)
def pass_rate(c: Counts) -> Value:
    return c.passed / c.total


@metric(
    among="total",
    better=-1,
    monotone=True,
    on_request=True,
    answers="Of all cases, how many go to a person for review?",
    blind_to="Whether the other cases are decided rightly.",
    fits="A review band, or a grey zone, between two thresholds.",
    ask="How many cases can the reviewers take in a day, out of how many?",
)
def review_rate(c: Counts) -> Value:
    # One threshold reviews nothing. A band counts its reviewed rows in a matrix of their own.
    return 0 * c.total / c.total


@metric(
    range=(0.0, inf),
    moves_with_prevalence=False,
    by_chance=1.0,
    trend=-1,
    answers="By what factor does a flag raise the odds of a positive?",
    blind_to="How often a positive is flagged at all.",
    fits="Ruling in, for patients whose risk before the test differs.",
    ask="From what risk on would you treat?",
)
def lr_positive(c: Counts) -> Value:
    return (c.tp / c.positives) / (c.fp / c.negatives)


@metric(
    range=(0.0, inf),
    better=-1,
    moves_with_prevalence=False,
    by_chance=1.0,
    trend=-1,
    answers="By what factor does no flag lower the odds of a positive?",
    blind_to="How often a negative passes at all.",
    fits="Ruling out, for patients whose risk before the test differs.",
    ask="Below what risk would you stop looking?",
)
def lr_negative(c: Counts) -> Value:
    return (c.fn / c.positives) / (c.tn / c.negatives)


@metric(
    aliases=("dor",),
    range=(0.0, inf),
    moves_with_prevalence=False,
    by_chance=1.0,
    on_request=True,
    answers="How many times higher are the odds of a flag for a positive than for a negative?",
    blind_to="Which kind of error is made: very different tests share one value.",
    fits="Reviews that pool studies of a diagnostic test.",
    ask="Will the test rule in or rule out? Then one likelihood ratio says more.",
)
def diagnostic_odds_ratio(c: Counts) -> Value:
    return (c.tp * c.tn) / (c.fp * c.fn)


@metric(
    among="positives",
    valued=True,
    monotone=True,
    moves_with_prevalence=False,
    on_request=True,
    trend=1,
    answers="Of the positives' value, how much is flagged?",
    blind_to="False alarms, and many small misses. A few large amounts can decide it.",
    fits="Fraud and credit, where the money caught matters more than the cases.",
    ask="Is a miss as bad as its amount, and how many cases can be reviewed?",
)
def value_recall(c: Counts) -> Value:
    assert c.value is not None
    return c.value[0] / (c.value[0] + c.value[1])


@metric(
    aliases=("cost",),
    priced=True,
    range=(-inf, inf),
    better=-1,
    answers="What does one case cost on average, given a cost for each outcome?",
    blind_to="Whatever the stated costs leave out, and how the harm is spread over people.",
    fits="Any decision whose outcomes have a price. It is the number to choose by.",
    ask="What does one miss cost, what does one false alarm cost, and how common are positives?",
)
def expected_cost(c: Counts) -> Value:
    assert c.spent is not None
    return (c.spent[0] + c.spent[1]) / c.total
