"""A model's scores against the truth, over all thresholds."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import spelled
from cutline.basics.typed import number, share
from cutline.basics.wording import quoted
from cutline.counts.model_scores import ModelScores
from cutline.counts.table import trivial_rules
from cutline.decisions.baseline import Baseline
from cutline.decisions.choosing import Chooser, check_metrics
from cutline.decisions.gate import judge
from cutline.decisions.goals import parse_goal, parse_requirement
from cutline.engines.unlabelled import rank_unlabelled
from cutline.inference.base import Inference
from cutline.inference.estimate import Estimate
from cutline.inference.prevalence import estimate_prevalence
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.metrics.names import lookup
from cutline.metrics.ranking import roc_auc
from cutline.metrics.record import Metric, of_kind
from cutline.results import curves, findings
from cutline.results.base import Metadata, estimates_table
from cutline.results.calibration import Calibration
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.confusion import Confusion
from cutline.results.summary import OfTwoClasses, summary

ASSUMED_THRESHOLD = 0.5


class Evaluation(OfTwoClasses):
    """What `cutline.evaluate` returns. The metrics that need no threshold are attributes.

    >>> import cutline as cl
    >>> ev = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2])
    >>> ev.roc_auc, ev.at(0.5).recall
    (0.75, 0.5)
    """

    _kinds = ("ranking", "probability")
    _scores: ScoreInference
    _about: Metadata
    _given_threshold: float | None
    _may_assume = True

    def __init__(self, scored: ModelScores, setting: Scenario, about: Metadata, threshold: float | None = None) -> None:
        self._set(_scores=ScoreInference(scored, setting), _about=about, _given_threshold=threshold)

    def _under(self, setting: Scenario) -> Self:
        return type(self)(self._scores.scored, setting, self._about, self._given_threshold)

    def _at_default(self, threshold: float | None) -> Self:
        """The same evaluation, shown at another threshold. What was derived from the scores is shared."""
        if threshold is None:
            return self
        made = type(self).__new__(type(self))
        made._set(_scores=self._scores, _about=self._about, _given_threshold=number(threshold, "The threshold"))
        return made

    def _unassuming(self, keep_given: bool = True) -> Self:
        """The same evaluation, whose summaries assume no threshold."""
        made = type(self).__new__(type(self))
        given = self._given_threshold if keep_given else None
        made._set(_scores=self._scores, _about=self._about, _given_threshold=given, _may_assume=False)
        return made

    @property
    def _setting(self) -> Scenario:
        return self._scores.scenario

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline(*trivial_rules(self._scores.ranking.totals, self._scores.ranking.maxima), self._setting)

    @property
    def threshold(self) -> float | None:
        """The one that summaries show: as given, or else 0.5 if the scores can be probabilities."""
        if self._given_threshold is None and self._may_assume and self._scores.scored.within_unit_range:
            return ASSUMED_THRESHOLD
        return self._given_threshold

    @cached_property
    def _shown(self) -> Confusion | None:
        return None if self.threshold is None else self.at(self.threshold)

    def _evidence_for(self, metric: Metric) -> Inference:
        if metric.kind != "threshold":
            return self._scores
        if self._given_threshold is None or self._shown is None:
            how = spelled(
                "Use .at(0.5), pass threshold=, or let .choose(...)", "Add --threshold, or let `cutline choose`"
            )
            raise InputError(f"{metric.name} needs a threshold. {how} find one.")
        return self._shown._evidence

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        classes, shown = self._about.classes, self._shown
        found = [*findings.of_scores(self._scores, classes), *findings.of_rows(self._baseline, classes)]
        at_threshold = findings.of_matrix(shown._evidence, self._baseline) if shown is not None else ()
        found += findings.of_threshold(self._scores, self._given_threshold)
        return (*self._about.findings, *findings.distinct([*found, *at_threshold]))

    def interval(self, metric: str, *, method: str | None = None) -> Estimate:
        """A metric with its interval. For the AUC, `method="delong"` gives the interval of pROC.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).interval("roc_auc").method
        'score'
        """
        known = lookup(metric)
        evidence = self._evidence_for(known)
        if known is roc_auc and str(method).lower() == "delong":
            return self._scores.delong_interval()
        if method is not None and method != (own := evidence.method(known).partition(",")[0]):
            offered = f"'{own}' and 'delong'" if known is roc_auc else f"only '{own}'"
            raise InputError(f"There is no method {quoted(method)} for {known.name}, which has {offered}.")
        return evidence.interval(known)

    def at(self, threshold: float) -> Confusion:
        """The matrix when the scores from `threshold` up (or down, with `lower_is_positive`) are flagged.

        >>> import cutline as cl
        >>> cl.evaluate([1, 1, 0, 0], [0.9, 0.5, 0.3, 0.1]).at(0.5).f1
        1.0
        """
        scored, threshold = self._scores.scored, number(threshold, "The threshold")
        trivial = (self._baseline.nothing, self._baseline.everything)
        return Confusion._of(scored.table(scored.scale.cut(threshold)), self._setting, self._about, trivial, threshold)

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """The same model in a population with another share of positives.

        >>> import cutline as cl
        >>> round(cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).at_prevalence(0.1).average_precision, 3)
        0.591
        """
        return self._under(self._setting.at(prevalence))

    def curve(self, *metrics: str) -> pl.DataFrame:
        """A row for each distinct score, from flagging fewest to flagging all: its counts and the metrics named.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1], [0.8, 0.6, 0.4]).curve("precision", "recall").row(1)
        (0.6, 1, 1, 1, 0, 0.5, 0.5)
        """
        named = {name: lookup(name) for name in metrics}
        if other := next((metric for metric in named.values() if metric.kind != "threshold"), None):
            raise InputError(f"{other.name} does not depend on the threshold, so it has no curve.")
        check_metrics(list(named.values()), self._setting)
        return curves.curve(self._scores.scored, self._setting, named)

    def hull(self) -> pl.DataFrame:
        """The corners of the ROC convex hull, from flagging nothing to flagging everything.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).hull()["threshold"].to_list()
        [inf, 0.8, 0.4, 0.2]
        """
        return self._hull.clone()

    @cached_property
    def _hull(self) -> pl.DataFrame:
        return curves.hull_table(self._scores.scored, self._setting)

    def cost_curve(self) -> pl.DataFrame:
        """The cheapest threshold for each range of costs and of prevalence, and where a trivial `rule` wins.

        `cost_ratio` is the cost of a miss over that of a false alarm, at this evaluation's prevalence.
        The range of `prevalence` is at its costs, or at equal costs if it has none.

        >>> import cutline as cl
        >>> curve = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).cost_curve()
        >>> curve.select("threshold", "cost_ratio_from", "cost_ratio_to").rows()
        [(0.8, 0.0, 1.0), (0.4, 1.0, inf)]
        """
        return curves.with_cost_ranges(self._hull, self._baseline)

    def net_benefit(self, risks: Sequence[float] | None = None) -> pl.DataFrame:
        """The decision curve: the net benefit of acting from each `risk` on, beside that of the trivial rules.

        Probabilities are cut at the risk itself. Other scores get their best threshold, which flatters them a little.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).net_benefit([0.25])["net_benefit"].round(3).item()
        0.417
        """
        chosen = (
            curves.RISKS if risks is None else np.array([share(risk, "A risk") for risk in np.ravel(risks).tolist()])
        )
        if not len(chosen) or (self._setting.prevalence and self._scores.reason(roc_auc)):
            raise InputError("Net benefit needs at least one risk and, at a stated prevalence, rows of both classes.")
        return curves.decision_curve(self._scores.scored, self._setting, chosen)

    def calibration(self) -> Calibration:
        """Whether the scores can be taken at face value as probabilities.

        >>> import cutline as cl
        >>> round(cl.evaluate([1, 0], [0.92, 1.0]).calibration().ece, 2)
        0.46
        """
        return self._calibration

    @cached_property
    def _calibration(self) -> Calibration:
        return Calibration(self._scores, self._about)

    def estimate_prevalence(self, scores: Any, *, data: Any = None, drop_missing: bool = False) -> Estimate:
        """The share of positives among unlabelled rows, assuming that only the mix of the classes has changed.

        Pass the estimate as `prevalence`, and its uncertainty is carried into every interval and guarantee.

        >>> import cutline as cl
        >>> ev = cl.evaluate([1] * 50 + [0] * 50, [0.9] * 50 + [0.1] * 50)
        >>> ev.estimate_prevalence([0.9] * 20 + [0.1] * 80).value
        0.2
        """
        return estimate_prevalence(self._scores, rank_unlabelled(scores, data, self._scores.scored.scale, drop_missing))

    def choose(self, goal: str, *, guarantee: bool = True) -> Choice:
        """The best threshold whose conditions are proven for the population, not only true of this sample.

        >>> import cutline as cl
        >>> choice = cl.evaluate([0, 1, 1, 0], [0.9, 0.7, 0.6, 0.2]).choose("maximize f1")
        >>> choice.status, choice.threshold
        ('met', 0.4)
        """
        return self._choose(goal, self._setting.alpha if guarantee else None)

    def _choose(self, goal: str, alpha: float | None) -> Choice:
        return Choice(self, Chooser(self._scores.scored, self._setting, parse_goal(goal), alpha))

    def check(self, requirement: str, *, threshold: float | None = None, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. A threshold is never assumed here.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).check("roc_auc >= 0.7").status
        'unproven'
        """
        conditions, at = parse_requirement(requirement), self._at_default(threshold)._unassuming()
        check_metrics([condition.metric for condition in conditions], self._setting)
        verdicts = [judge(c, at._evidence_for(c.metric), guarantee, len(conditions)) for c in conditions]
        return Check(at, verdicts, guarantee, findings.of_guarantee(self._clustered, guarantee))

    @property
    def _clustered(self) -> bool:
        return self._scores.scored.clustered_rows is not None

    def _estimate(self, metric: Metric) -> Estimate:
        """At the threshold that summaries show."""
        shown = self._shown if metric.kind == "threshold" else None
        return (self._evidence_for(metric) if shown is None else shown._evidence).interval(metric)

    def _estimates(self, *names: str) -> dict[str, Estimate]:
        if names:
            return {name: self._estimate(lookup(name)) for name in names}
        own = {metric.name: self._estimate(metric) for metric in of_kind(*self._kinds)}
        return ({} if self._shown is None else self._shown._estimates()) | own

    def table(self, *metrics: str, threshold: float | None = None) -> pl.DataFrame:
        """A row for each metric, or for those named, with its interval and the threshold that it is for.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).table("auc").select("metric", "value").rows()
        [('auc', 0.75)]
        """
        at = self._at_default(threshold)
        estimates = at._estimates(*metrics)
        thresholds = [at.threshold if lookup(name).kind == "threshold" else None for name in estimates]
        return estimates_table(estimates).with_columns(threshold=pl.Series(thresholds))

    def to_dict(self) -> dict[str, Any]:
        matrix = None if self._shown is None else self._shown._evidence
        facts = summary(self._about, self._baseline, self.threshold, matrix, self._estimates(), self.findings)
        assumed = self._given_threshold is None and self.threshold is not None
        return facts | {"threshold_assumed": assumed, "lower_is_positive": self._scores.scored.scale.lower_is_positive}
