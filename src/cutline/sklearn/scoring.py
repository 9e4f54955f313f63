"""A metric or a goal as the `scoring` of a search or a cross-validation."""

import re
from dataclasses import dataclass
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import Goal, parse_goal
from cutline.inference.scenario import Scenario
from cutline.inputs.labels import is_default_pair, understood
from cutline.metrics import multiclass as many
from cutline.metrics import names
from cutline.metrics.record import Metric
from cutline.results.entry import confusion, evaluate, multiclass
from cutline.sklearn.responses import place_of, responses, warn_if_unproven


def scorer(
    metric: str,
    *,
    pos_label: Any = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    priors: Any = None,
    costs: Any = None,
    guarantee: bool = True,
    confidence_level: float = 0.95,
) -> "Scorer":
    """A `scoring` for `GridSearchCV` and `cross_validate`. Higher is better, so costs and losses are negated.

    Args:
        metric: A metric's name, or a goal. A goal scores its objective at the threshold that it picks on the test
            fold, and the worst possible value where its conditions do not hold. Without an objective, it is 1 if met.
        threshold: For a metric of counts, cut the scores here instead of calling `predict`.
        pos_label, prevalence, priors, costs, guarantee, confidence_level: As in `evaluate`, `multiclass` and `choose`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from cutline.sklearn import scorer
    >>> cross_val_score(GaussianNB(), *load_iris(return_X_y=True), scoring=scorer("macro_f1"), cv=3).round(2).tolist()
    [0.92, 0.94, 0.96]
    """
    goal = parse_goal(metric) if re.search(r"[<>=≥≤]|^\s*m(ax|in)imi", str(metric), re.IGNORECASE) else None
    if goal is not None:
        if threshold is not None:
            raise InputError("A goal picks the threshold, so give either a goal or a threshold.")
        check_metrics(goal.metrics, Scenario.of(prevalence, costs, confidence_level))
    else:
        known = (isinstance(metric, str) and many.find(metric)) or names.lookup(metric)
        if not known.better:
            raise InputError(
                f"{metric} is neither better high nor low. Say which, as in 'minimize {metric} where ...'."
            )
        if costs is None:
            check_metrics([getattr(known, "like", known)], Scenario.of(prevalence, None, confidence_level))
    stated = {"prevalence": prevalence, "priors": priors, "costs": costs, "confidence_level": confidence_level}
    cut = None if threshold is None else number(threshold, "The threshold")
    return Scorer(metric, goal, pos_label, cut, guarantee, stated)


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    text: str
    goal: Goal | None
    pos_label: Any
    threshold: float | None
    guarantee: bool
    stated: dict[str, Any]

    def __repr__(self) -> str:
        return f"scorer({self.text!r})"

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this before they pass weights on."""
        return True

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        classes, options = list(estimator.classes_), self.stated | {"sample_weight": sample_weight}
        if self.goal is None and self.pos_label is None:
            of_many = len(classes) > 2 or self.stated["priors"] is not None or names.find(self.text) is None
            if of_many or self._needs_no_positive(classes):
                return self._of_many(many.lookup(self.text), estimator, X, y, options)
        place = self._positive(classes)
        options |= {"pos_label": classes[place], "labels": classes, "one_vs_rest": len(classes) > 2}
        metric = None if self.goal else names.lookup(self.text)
        if metric and metric.kind == "threshold" and self.threshold is None:
            return metric.better * confusion(y, estimator.predict(X), **options)[self.text]
        evaluation = evaluate(y, responses(estimator, X)[:, place], threshold=self.threshold, **options)
        if metric:
            return metric.better * evaluation[self.text]
        return self._of_goal(evaluation.choose(self.text, guarantee=self.guarantee))

    def _needs_no_positive(self, classes: list[Any]) -> bool:
        """Such as the accuracy of two named classes, which is the same whichever is positive."""
        symmetric = many.find(self.text) not in (None, many.expected_cost)
        return symmetric and not _is_default(classes) and self.threshold is None and self.stated["prevalence"] is None

    def _positive(self, classes: list[Any]) -> int:
        if self.pos_label is None and not _is_default(classes):
            raise InputError(f"Say which class you are looking for, as in pos_label={quoted(classes[-1])}.")
        return place_of(1 if self.pos_label is None else self.pos_label, classes)

    def _of_many(self, metric: Metric, estimator: Any, X: Any, y: Any, options: dict[str, Any]) -> float:
        if self.threshold is not None:
            raise InputError("A threshold is for the scores of one class. Name it with pos_label=.")
        said = estimator.predict(X) if metric.kind == "threshold" else responses(estimator, X)
        return metric.better * multiclass(y, said, labels=list(estimator.classes_), **options)._value(metric)

    def _of_goal(self, choice: Any) -> float:
        assert self.goal is not None
        warn_if_unproven(choice)
        if (objective := self.goal.objective) is None:
            return float(choice.status == "met")
        if choice.confusion is None or not all(verdict.holds_in_sample for verdict in choice.conditions):
            return min(self.goal.sign * end for end in objective.range)
        return self.goal.sign * choice.confusion[objective.name]


def _is_default(classes: list[Any]) -> bool:
    return is_default_pair({understood(label) for label in classes})
