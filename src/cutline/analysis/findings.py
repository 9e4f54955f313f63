"""When a result of two classes deserves a word of caution. Each is raised only where it bears on what was asked."""

import math
from collections.abc import Collection, Iterable, Iterator

from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import amount, counted, figure, percent, quoted
from cutline.counts.grid import Grid
from cutline.decisions.baseline import Baseline
from cutline.decisions.cost_curves import error_costs
from cutline.inference.design import DesignEffect
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.matrix import MatrixInference
from cutline.inference.scores import ScoreInference
from cutline.inputs.binary import Classes
from cutline.metrics.intervals import AtTop
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Kind, Metric
from cutline.metrics.threshold import accuracy, error_rate, expected_cost, sensitivity, specificity, youden_j

FEW = 30
IMBALANCED = 0.9 - 1e-12
NO_BETTER = "no-better-than-baseline"
GUESSING = Finding(NO_BETTER, "These decisions are not shown to be better than guessing.")


def first_of_each_code(findings: Iterable[Finding]) -> Iterator[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.code, finding)
    return iter(first.values())


def few_of(asked: Collection[Metric], kind: Kind) -> list[Metric]:
    """The asked metrics of one kind. Of a summary's many, the main ones stand for the rest."""
    own = [metric for metric in asked if metric.kind == kind]
    main = [metric for metric in own if metric in (accuracy, sensitivity, specificity, roc_auc)]
    return main if main and len(asked) > 4 else own


def _about_accuracy(asked: Collection[Metric]) -> bool:
    return accuracy in asked or error_rate in asked


def accuracy_misleads(always: str, score: float) -> Finding:
    return Finding("accuracy-misleads", f"Accuracy misleads here: always saying {always} scores {percent(score)}.")


def accuracy_no_better(always: str, score: float) -> Finding:
    return Finding(NO_BETTER, f"Accuracy is not shown to beat the {percent(score)} of always saying {always}.")


def cost_no_better(cost: float, rule: str, baseline: float) -> Finding:
    verb = "is not shown to beat" if cost < baseline else "does not beat"
    return Finding(NO_BETTER, f"A cost of {figure(cost)} a case {verb} {rule} ({figure(baseline)}).")


def of_rows(baseline: Baseline, classes: Classes, asked: Collection[Metric]) -> Iterator[Finding]:
    nothing, scenario = baseline.nothing, baseline.scenario
    if scenario.prevalence_estimate and any(metric.moves_with_prevalence for metric in asked):
        yield from scenario.prevalence_estimate.findings
    for side, (code, other) in enumerate([("few-positives", "negatives"), ("few-negatives", "positives")]):
        name, cases, worth = classes.names[side], nothing.known("cases")[2 + side], nothing.kish_sizes[side]
        if worth >= FEW - 1e-9 or all(metric.among == other for metric in asked):
            continue
        weighted = f" (worth {amount(round(worth, 1))} by their weights)" if cases - worth > 0.05 else ""
        few = f"With only {counted(cases, f'{name} row')}{weighted}, go by the intervals, not the values."
        yield Finding(code, few if cases else f"There are no {name} rows, so most metrics are undefined.")
    complete = nothing.by_class("cases").all() and not nothing.has_guesses
    if _about_accuracy(asked) and baseline.accuracy >= IMBALANCED and complete:
        yield accuracy_misleads(classes.names[baseline.values(accuracy)[0] > 0.5], baseline.accuracy)
    if expected_cost in asked:
        miss, alarm = error_costs(scenario, nothing, baseline.everything)
        if miss <= 0 or alarm <= 0:
            rule = "flagging everything" if miss > 0 or miss >= 0 > alarm else "flagging nothing"
            never = f"{rule} is never dearer, whatever the truth" if miss * alarm <= 0 else "every wrong decision pays"
            yield Finding("one-decision-dominates", f"Under these costs ({scenario.costs}) {never}: check their signs.")


def of_matrix(matrix: MatrixInference, baseline: Baseline, asked: Collection[Metric]) -> Iterator[Finding]:
    alpha = matrix.scenario.alpha
    if not matrix.table.by_class("cases").all():
        return
    if expected_cost in asked:
        # The level is that of the interval beside it.
        if not matrix.bound(expected_cost, alpha / 2, HIGH) < baseline.cost:
            yield cost_no_better(float(matrix.value(expected_cost)), baseline.cheaper.rule, baseline.cost)
    elif not baseline.accuracy_p(matrix) <= alpha:
        # Where one class is rare, a useful classifier often loses to the baseline on accuracy.
        if matrix.bound(youden_j, alpha, HIGH) < 0:
            yield Finding(NO_BETTER, "These decisions are worse than guessing. Are the two classes swapped?")
        elif matrix.bound(youden_j, alpha, LOW) <= 0:
            yield GUESSING
        elif _about_accuracy(asked) and baseline.accuracy < IMBALANCED:
            yield accuracy_no_better("the commoner class", baseline.accuracy)


def of_ranking(scores: ScoreInference, classes: Classes, model: str) -> Iterator[Finding]:
    auc = scores.interval(roc_auc)
    if math.isnan(auc.value):
        return
    unsure = auc.low <= 0.5 <= auc.high
    if auc.value < 0.5 and (not unsure or auc.value <= 0.3):
        fix = _reversal(scores.scored.scale.lower_is_positive, classes.names[0], model)
        yield Finding("scores-reversed", f"The scores look reversed, with an AUC of {figure(auc.value)}: {fix}.")
    if unsure and auc.value > 0.9 and scores.scored.ranking.nothing_flagged.weighted:
        message = f"The AUC could be as low as {figure(auc.low)}, since one unseen mistake may stand for many rows."
        yield Finding(NO_BETTER, f"{message} Label more of the rows with large weights.")
    elif unsure:
        message = f"With an AUC of {figure(auc.value)}, these scores are not shown to rank better than chance."
        yield Finding(NO_BETTER, message)


def _reversal(lower_is_positive: bool, positive: str, model: str) -> str:
    """In a comparison, the advice must leave the other models as they are."""
    if not model:
        flag = option("lower_is_positive", True)
        return f"drop {flag}" if lower_is_positive else f"if low means {positive}, add {flag}"
    if lower_is_positive:
        return f"name only the other models in {spelled('lower_is_positive=[...]', '--lower-is-positive-for')}"
    flag = spelled(f"lower_is_positive=[{quoted(model)}]", option("lower_is_positive_for", model))
    return f"if low means {positive}, add {flag}"


def two_valued(scores: ScoreInference) -> bool:
    ranking = scores.ranking
    ends = {float(scores.scored.scale.shown(end)) for end in (ranking.lowest, ranking.highest)}
    plausible = ends in ({0, 1}, {-1, 1}) or sum(ranking.total("cases")) >= FEW
    return len(ends) == 2 and plausible and not Grid.ends(ranking).splittable.any()


def of_two_values(scores: ScoreInference) -> Iterator[Finding]:
    if two_valued(scores):
        use = spelled("cl.confusion", "--pred")
        message = f"The scores take only two values, so they look like decisions: pass real scores, or use {use}."
        yield Finding("scores-look-like-decisions", message)


def of_threshold(scores: ScoreInference, threshold: float | None) -> Iterator[Finding]:
    if threshold is not None and 1 < threshold <= 100 and scores.scored.within_unit_range:
        message = (
            f"The threshold {threshold} is above every score, as they lie in [0, 1]: did you mean {threshold / 100:g}?"
        )
        yield Finding("threshold-out-of-range", message)


def of_top(asked: Iterable[Metric], sizes: Collection[float], what: str) -> Iterator[Finding]:
    """Where sets of rows of these sizes are compared. Folds that differ by a few rows pass."""
    for metric in asked:
        if isinstance(top := metric.interval, AtTop) and max(sizes) > 1.02 * min(sizes):
            message = (
                f"The {what} have {amount(min(sizes))} to {amount(max(sizes))} rows, so the top {amount(top.level)} "
                f"is another share of each, and size alone moves {metric.name}. To compare them, take one share of "
                f"each, as in {top.of.name}@flag_rate={min(top.level / max(sizes), 1):.2g}."
            )
            yield Finding("top-of-unequal-sizes", message)


def of_clusters(effects: Iterable[DesignEffect]) -> Iterator[Finding]:
    if any(effect.cautious for effect in effects):
        message = "The clusters are few, so the intervals are wide and miss any kind of cluster that was not sampled."
        yield Finding("few-clusters", message)


def of_guarantee(clustered: bool, guarantee: bool) -> Iterator[Finding]:
    if guarantee and clustered:
        yield Finding("approximate-guarantee", "With clustered rows the guarantee is approximate, not exact.")
