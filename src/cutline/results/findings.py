"""When a result deserves a word of caution. Each finding is raised only where it would change a reader's mind."""

import math
from collections.abc import Iterable, Iterator

from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import amount, counted, figure, percent
from cutline.counts.grid import Grid
from cutline.decisions.baseline import Baseline
from cutline.decisions.cost_curves import error_costs
from cutline.inference.clusters import DesignEffect
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scores import ScoreInference
from cutline.inputs.binary import Classes
from cutline.metrics.probability import ece
from cutline.metrics.ranking import roc_auc
from cutline.metrics.threshold import accuracy, expected_cost, sensitivity, specificity, youden_j

FEW = 30
IMBALANCED = 0.9 - 1e-12
# The calibration error, proven, from which probabilities mislead; less where positives are rare.
MISCALIBRATED = 0.02


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first of each code."""
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.code, finding)
    return tuple(first.values())


def of_rows(baseline: Baseline, classes: Classes) -> Iterator[Finding]:
    nothing, setting = baseline.nothing, baseline.scenario
    yield from setting.prevalence_estimate.findings if setting.prevalence_estimate else ()
    for code, name, cases, worth in zip(
        ("few-positives", "few-negatives"), classes.names, nothing.by_class("cases"), nothing.kish_sizes, strict=True
    ):
        if not cases:
            yield Finding(code, f"There are no {name} rows, so most metrics are undefined.")
        elif worth < FEW - 1e-9:
            weighted = f" (worth {amount(round(worth, 1))} by their weights)" if cases - worth > 0.05 else ""
            yield Finding(
                code, f"With only {counted(cases, f'{name} row')}{weighted}, go by the intervals, not the values."
            )
    if baseline.accuracy >= IMBALANCED and nothing.by_class("cases").all():
        commoner = classes.names[baseline.values(accuracy)[0] > 0.5]
        yield Finding(
            "accuracy-misleads",
            f"Accuracy misleads here: always saying {commoner} scores {percent(baseline.accuracy)}.",
        )
    if setting.costs is not None:
        miss, alarm = error_costs(setting, nothing, baseline.everything)
        if miss <= 0 or alarm <= 0:
            rule = "flagging everything" if miss > 0 or miss >= 0 > alarm else "flagging nothing"
            never = f"{rule} is never dearer, whatever the truth" if miss * alarm <= 0 else "every wrong decision pays"
            yield Finding("one-decision-dominates", f"Under these costs ({setting.costs}) {never}: check their signs.")


def of_matrix(evidence: MatrixInference, baseline: Baseline) -> Iterator[Finding]:
    alpha = evidence.scenario.alpha
    if not evidence.table.by_class("cases").all():
        return
    if evidence.scenario.costs is not None:
        if not evidence.bound(expected_cost, alpha, HIGH) < baseline.cost:
            cost = float(evidence.value(expected_cost))
            verb = "is not shown to beat" if cost < baseline.cost else "does not beat"
            message = f"A cost of {figure(cost)} a case {verb} {baseline.cheaper_rule} ({figure(baseline.cost)})."
            yield Finding("no-better-than-baseline", message)
    elif not baseline.accuracy_p(evidence) <= alpha:
        # Where one class is rare, a useful classifier often loses to the baseline on accuracy.
        if evidence.bound(youden_j, alpha, LOW) <= 0:
            yield Finding("no-better-than-baseline", "These decisions are not shown to be better than guessing.")
        elif baseline.accuracy < IMBALANCED:
            message = (
                f"Accuracy is not shown to beat the {percent(baseline.accuracy)} of always saying the commoner class."
            )
            yield Finding("no-better-than-baseline", message)
    yield from of_clusters(evidence.effect(metric) for metric in (accuracy, sensitivity, specificity))


def of_scores(scores: ScoreInference, classes: Classes) -> Iterator[Finding]:
    auc, alpha, ranking = scores.value(roc_auc), scores.scenario.alpha, scores.ranking
    if not math.isnan(auc):
        unsure = scores.bound(roc_auc, alpha / 2, LOW) <= 0.5 <= scores.bound(roc_auc, alpha / 2, HIGH)
        if auc < 0.5 and (not unsure or auc <= 0.3):
            flag = option("lower_is_positive", True)
            fix = (
                f"drop {flag}"
                if scores.scored.scale.lower_is_positive
                else f"if low means {classes.names[0]}, add {flag}"
            )
            yield Finding("scores-reversed", f"The scores look reversed, with an AUC of {figure(auc)}: {fix}.")
        if unsure:
            message = f"With an AUC of {figure(auc)}, these scores are not shown to rank better than chance."
            yield Finding("no-better-than-baseline", message)
        yield from of_clusters([scores.effect(roc_auc)])
    if ranking.lowest != ranking.highest and _two_valued(scores):
        use = spelled("cl.confusion", "--pred")
        message = f"The scores take only two values, so they look like decisions: pass real scores, or use {use}."
        yield Finding("scores-look-like-decisions", message)
    else:
        yield from of_probabilities(scores)


def of_threshold(scores: ScoreInference, threshold: float | None) -> Iterator[Finding]:
    if threshold is not None and 1 < threshold <= 100 and scores.scored.within_unit_range:
        message = (
            f"The threshold {threshold} is above every score, as they lie in [0, 1]: did you mean {threshold / 100:g}?"
        )
        yield Finding("threshold-out-of-range", message)


def _two_valued(scores: ScoreInference) -> bool:
    ends = {float(scores.scored.scale.shown(end)) for end in (scores.ranking.lowest, scores.ranking.highest)}
    plausible = ends in ({0, 1}, {-1, 1}) or sum(scores.ranking.total("cases")) >= FEW
    return plausible and not Grid.ends(scores.ranking).splittable.any()


def of_probabilities(scores: ScoreInference) -> Iterator[Finding]:
    if scores.reason(ece):
        return
    prevalence = scores.multipliers[0] * scores.ranking.total("weight")[0]
    tolerated = min(MISCALIBRATED, min(prevalence, 1 - prevalence) / 4)
    if scores.value(ece) > tolerated and scores.bound(ece, scores.scenario.alpha / 2, LOW) > tolerated:
        off = figure(scores.value(ece))
        message = f"As probabilities, the scores cannot be taken at face value: they are off by {off} on average."
        yield Finding("miscalibrated", message)


def of_clusters(effects: Iterable[DesignEffect]) -> Iterator[Finding]:
    if any(effect.cautious for effect in effects):
        message = "There are too few clusters, or too few with an error, so each cluster counts as one case."
        yield Finding("few-clusters", message)


def of_guarantee(clustered: bool, guarantee: bool) -> Iterator[Finding]:
    if guarantee and clustered:
        yield Finding("approximate-guarantee", "With clustered rows the guarantee is approximate, not exact.")
