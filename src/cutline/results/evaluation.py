"""A model's scores against the truth, over all thresholds."""

from collections.abc import Sequence
from typing import Literal, Self, overload

import numpy as np
import polars as pl

from cutline.analysis import curves, defaults
from cutline.analysis.band_choice import BandChoice
from cutline.analysis.binary import ScoredModel
from cutline.analysis.calibration import Reliability
from cutline.analysis.choice import RuleChoice, ThresholdChoice
from cutline.analysis.comparison import Thresholds, one_threshold
from cutline.analysis.gains import gains
from cutline.analysis.model import Threshold
from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.typed import share, whole_number
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import parse_goal
from cutline.engines.unlabelled import rank_unlabelled
from cutline.inference.estimate import Estimate
from cutline.inference.prevalence import estimate_prevalence
from cutline.metrics.names import lookup
from cutline.results.band import Band
from cutline.results.base import Result, estimates_table
from cutline.results.calibration import Calibration
from cutline.results.check import Check
from cutline.results.choice import Choice
from cutline.results.classifier import BinaryClassifier
from cutline.results.confusion import Confusion


class Evaluation(BinaryClassifier[ScoredModel]):
    """What `cutline.evaluate` returns. The metrics that need no threshold are attributes.

    >>> import cutline as cl
    >>> ev = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2])
    >>> ev.roc_auc, ev.at(0.5).recall
    (0.75, 0.5)
    """

    # The commonest, for editors to complete.
    roc_auc: float
    average_precision: float
    brier: float
    log_loss: float

    def with_threshold(self, threshold: Thresholds) -> Self:
        return self if threshold is None else self.of(self.analysis.at(one_threshold(threshold)))

    def as_reported(self) -> Result:
        found = defaults.for_model(self.analysis)
        return Choice(found, self) if isinstance(found, ThresholdChoice) else self.of(found)

    def at(self, threshold: Threshold) -> Confusion:
        """The matrix when the scores from `threshold` up (or down, with `lower_is_positive`) are flagged.

        Here and wherever else a threshold goes, a `Policy` may stand in its place.

        >>> import cutline as cl
        >>> cl.evaluate([1, 1, 0, 0], [0.9, 0.5, 0.3, 0.1]).at(0.5).f1
        1.0
        """
        decided = self.analysis.at(threshold).decided
        assert decided is not None
        return Confusion.of(decided)

    def curve(self, *metrics: str) -> pl.DataFrame:
        """A row for each distinct score, from flagging fewest to flagging all: its counts and the metrics named.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1], [0.8, 0.6, 0.4]).curve("precision", "recall").row(1)
        (0.6, 1, 1, 1, 0, 0.5, 0.5)
        """
        named = {name: lookup(name) for name in metrics}
        if other := next((metric for metric in named.values() if metric.kind != "threshold"), None):
            raise InputError(f"{other.name} does not depend on the threshold, so it has no curve.")
        check_metrics(list(named.values()), self.analysis.scenario)
        return curves.curve(self.analysis.scored, self.analysis.scenario, named)

    def gains(self, parts: int = 10) -> pl.DataFrame:
        """A row for each tenth of the population, or other equal part, from the scores that are flagged first.

        Each has its `observed` share of positives beside the `stated` one, its `lift`, and the recall and the lift of
        flagging all parts down to it. Equal scores stay together, so ties make parts uneven, or fewer.
        With `value=`, each also has the `value` of its positives, and the `cumulative_value_recall`.

        >>> import cutline as cl
        >>> table = cl.evaluate([1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.6, 0.4, 0.3, 0.1]).gains(3)
        >>> table.select("rows", "positives", "observed", "lift").rows()
        [(2, 2, 1.0, 2.0), (2, 1, 0.5, 1.0), (2, 0, 0.0, 0.0)]
        """
        return gains(self.analysis, whole_number(parts, "The number of parts", 1, limits.PARTS))

    def hull(self) -> pl.DataFrame:
        """The corners of the ROC convex hull, from flagging nothing to flagging everything.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).hull()["threshold"].to_list()
        [inf, 0.8, 0.4, 0.2]
        """
        return curves.hull_table(self.analysis.scored, self.analysis.scenario)

    def cost_curve(self) -> pl.DataFrame:
        """The cheapest threshold for each range of costs and of prevalence, and where a trivial `rule` wins.

        `cost_ratio` is the cost of a miss over that of a false alarm, at this evaluation's prevalence.
        The range of `prevalence` is at its costs, or at equal costs if it has none.

        >>> import cutline as cl
        >>> curve = cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).cost_curve()
        >>> curve.select("threshold", "cost_ratio_from", "cost_ratio_to").rows()
        [(0.8, 0.0, 1.0), (0.4, 1.0, inf)]
        """
        return curves.with_cost_ranges(self.hull(), self.analysis)

    def net_benefit(self, risks: Sequence[float] | None = None) -> pl.DataFrame:
        """The decision curve of probabilities: the net benefit of acting from each `risk` on, and of the trivial rules.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).net_benefit([0.25])["net_benefit"].round(3).item()
        0.417
        """
        typed = curves.RISKS if risks is None else np.ravel(risks)
        return curves.decision_curve(self.analysis, np.array([share(risk, "A risk") for risk in typed.tolist()]))

    def calibration(self) -> Calibration:
        """Whether the scores can be taken at face value as probabilities.

        >>> import cutline as cl
        >>> round(cl.evaluate([1, 0], [0.92, 1.0]).calibration().ece, 2)
        0.46
        """
        return Calibration(self._reliability, self)

    @lazy
    def _reliability(self) -> Reliability:
        return Reliability(self.analysis)

    def estimate_prevalence(self, scores: object, *, data: object = None, drop_missing: bool = False) -> Estimate:
        """The share of positives among unlabelled rows, assuming that only the mix of the classes has changed.

        Pass the estimate as `prevalence`, and its uncertainty is carried into every interval and guarantee.

        >>> import cutline as cl
        >>> ev = cl.evaluate([1] * 50 + [0] * 50, [0.9] * 50 + [0.1] * 50)
        >>> ev.estimate_prevalence([0.9] * 20 + [0.1] * 80).value
        0.2
        """
        unlabelled = rank_unlabelled(scores, data, self.analysis.scored.scale, drop_missing)
        return estimate_prevalence(self.analysis.scores, unlabelled)

    @overload
    def choose(self, goal: str, *, guarantee: bool = ..., review: Literal[True]) -> Band: ...
    @overload
    def choose(self, goal: str, *, guarantee: bool = ..., review: bool = ...) -> Choice: ...

    def choose(self, goal: str, *, guarantee: bool = True, review: bool = False) -> Choice:
        """The best threshold whose conditions are proven for the population, not only true of this sample.

        With `review`, the best two thresholds, between which the rows go to a person.

        >>> import cutline as cl
        >>> choice = cl.evaluate([0, 1, 1, 0], [0.9, 0.7, 0.6, 0.2]).choose("maximize f1")
        >>> choice.status, choice.threshold
        ('met', 0.4)
        """
        alpha = self.analysis.scenario.alpha if guarantee else None
        return choice_of((BandChoice if review else ThresholdChoice).of(self.analysis, parse_goal(goal), alpha), self)

    def check(self, requirement: str, *, threshold: Threshold | None = None, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. A threshold is never assumed here.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).check("roc_auc >= 0.7").status
        'unproven'
        """
        return BinaryClassifier.check(self.with_threshold(threshold), requirement, guarantee=guarantee)

    def table(self, *metrics: str, threshold: Threshold | None = None) -> pl.DataFrame:
        """A row for each metric, or for those named, with its interval and the threshold that it is for.

        >>> import cutline as cl
        >>> cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).table("auc").select("metric", "value").rows()
        [('auc', 0.75)]
        """
        if threshold is not None:
            return self.with_threshold(threshold).table(*metrics)
        estimates = self._estimates(metrics)
        shown = self.analysis.shown
        rules = [shown.rule if own.kind == "threshold" else shown.own_rule(own) for own in map(lookup, estimates)]
        thresholds = [rule.threshold if rule else None for rule in rules]
        if any(isinstance(own, float) for own in thresholds):
            thresholds = list(map(curves.exact_float, thresholds))
        return estimates_table(estimates).with_columns(threshold=pl.Series(thresholds))


def choice_of(choice: RuleChoice, evaluation: Evaluation) -> Choice:
    return (Band if choice.model.reviews else Choice)(choice, evaluation)
