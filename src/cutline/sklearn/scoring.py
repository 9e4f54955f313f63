"""A metric or a goal as the `scoring` of a search or a cross-validation."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import MetadataRequest

from cutline.analysis.comparison import one_threshold
from cutline.analysis.model import Threshold
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import Goal, is_goal, parse_goal
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import Costs
from cutline.metrics import multiclass as many
from cutline.metrics import names
from cutline.metrics.record import Metric
from cutline.results.choice import Choice
from cutline.results.entry import confusion, evaluate, multiclass
from cutline.sklearn.responses import cost_columns, has_default_positive, place_of, responses, warn_if_unproven

# Stands in for infinity where scikit-learn interpolates between scores.
_HUGE = 1e150


def scorer(
    metric: str,
    *,
    pos_label: Hashable = None,
    threshold: Threshold | None = None,
    prevalence: float | None = None,
    priors: Mapping[Hashable, float] | ArrayLike | None = None,
    costs: Costs | Mapping[Hashable, object] | ArrayLike | None = None,
    value: str | None = None,
    guarantee: bool = True,
    confidence_level: float = 0.95,
) -> "Scorer":
    """A `scoring` for `GridSearchCV` and `cross_validate`. Higher is better, so costs and losses are negated.

    The calibration slope and intercept score their distance from the ideal, negated too.

    Args:
        metric: A metric's name, or a goal. A goal scores its objective at the threshold that it picks on the test
            fold, and the worst possible value where its conditions do not hold. Without an objective, it is 1 if met.
        threshold: For a metric of counts, cut the scores here instead of calling `predict`.
        pos_label, prevalence, priors, costs, guarantee, confidence_level: As in `evaluate`, `multiclass` and `choose`.
            Costs may name columns of `X`, and `value` does.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from cutline.sklearn import scorer
    >>> cross_val_score(GaussianNB(), *load_iris(return_X_y=True), scoring=scorer("macro_f1"), cv=3).round(2).tolist()
    [0.92, 0.94, 0.96]
    """

    def check(metrics: list[Metric]) -> None:
        check_metrics(metrics, replace(Scenario.of(prevalence, costs, confidence_level), valued=value is not None))

    goal = parse_goal(metric) if is_goal(str(metric)) else None
    if goal is not None:
        if threshold is not None:
            raise InputError("A goal picks the threshold, so give either a goal or a threshold.")
        check(goal.metrics)
    else:
        known = (isinstance(metric, str) and many.find(metric)) or names.lookup(metric)
        if not known.better and known.ideal is None:
            raise InputError(
                f"{metric} is neither better high nor low. Say which, as in 'minimize {metric} where ...'."
            )
        if known.valued or (known.priced and costs is None):
            check([names.lookup(metric)])
    stated = {"prevalence": prevalence, "priors": priors, "costs": costs, "confidence_level": confidence_level}
    cut = None if threshold is None else one_threshold(threshold)
    return Scorer(metric, goal, pos_label, cut, guarantee, stated | {"value": value})


@dataclass(eq=False, repr=False)
class Scorer:
    text: str
    goal: Goal | None
    pos_label: Hashable
    threshold: Threshold | None
    guarantee: bool
    # Options of the calls that evaluate.
    stated: dict[str, Any]
    # Under metadata routing. None makes it an error to pass weights, as it does for scikit-learn's own scorers.
    weight_request: bool | str | None = field(default=None, init=False)

    def __repr__(self) -> str:
        return f"scorer({self.text!r})"

    def __call__(
        self, estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        classes = np.asarray(estimator.classes_).tolist()
        options = self._options(classes, sample_weight)
        options["data"] = cost_columns(self.stated["costs"], X, self.stated["value"]) or None
        if self._scores_predictions(classes):
            return self._of_predictions(y, estimator.predict(X), classes, options)
        scores = responses(estimator, X)
        if self._is_of_many(classes):
            if self.threshold is not None:
                raise InputError("A threshold is for the scores of one class. Name it with pos_label=.")
            if not hasattr(estimator, "predict_proba"):
                options["logits"] = False
            return many.lookup(self.text).better * getattr(multiclass(y, scores, **options), self.text)
        evaluation = evaluate(y, scores[:, self._positive(classes)], threshold=self.threshold, **options)
        if self.goal is None:
            metric, value = names.lookup(self.text), evaluation[self.text]
            return metric.better * value if metric.ideal is None else -abs(value - metric.ideal)
        return _of_choice(self.goal, evaluation.choose(self.text, guarantee=self.guarantee))

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing: True to be given `sample_weight`, False not to, or the name that it goes by."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("set_score_request needs sklearn.set_config(enable_metadata_routing=True).")
        _weight_request(self, sample_weight)  # Refuses what is no name.
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        return _weight_request(self, self.weight_request)

    def _is_of_many(self, classes: Sequence[Hashable]) -> bool:
        if self.goal is not None or self.pos_label is not None:
            return False
        if len(classes) > 2 or self.stated["priors"] is not None or names.find(self.text) is None:
            return True
        # Such as the accuracy of two named classes, which is the same whichever is positive.
        symmetric = many.find(self.text) not in (None, many.expected_cost)
        plain = self.threshold is None and self.stated["prevalence"] is None
        return symmetric and plain and not has_default_positive(classes)

    def _scores_predictions(self, classes: Sequence[Hashable]) -> bool:
        if self.goal is not None or self.threshold is not None:
            return False
        return (many if self._is_of_many(classes) else names).lookup(self.text).kind == "threshold"

    def _positive(self, classes: Sequence[Hashable]) -> int:
        if self.pos_label is None and not has_default_positive(classes):
            raise InputError(f"Say which class you are looking for, as in pos_label={quoted(classes[-1])}.")
        return place_of(1 if self.pos_label is None else self.pos_label, classes)

    def _options(self, classes: Sequence[Hashable], sample_weight: ArrayLike | None) -> dict[str, Any]:
        options = self.stated | {"sample_weight": sample_weight, "labels": classes}
        if self._is_of_many(classes):
            return options
        return options | {"pos_label": classes[self._positive(classes)], "one_vs_rest": len(classes) > 2}

    def _of_predictions(
        self, y: ArrayLike, predicted: ArrayLike, classes: Sequence[Hashable], options: dict[str, Any]
    ) -> float:
        if self._is_of_many(classes):
            return many.lookup(self.text).better * getattr(multiclass(y, predicted, **options), self.text)
        return names.lookup(self.text).better * confusion(y, predicted, **options)[self.text]

    # The rest is what scikit-learn reads from a scorer: searches the first, TunedThresholdClassifierCV the others.

    def _accept_sample_weight(self) -> bool:
        return True

    _sign = 1
    _get_metadata_request = get_metadata_routing

    @property
    def _kwargs(self) -> dict[str, Hashable]:
        return {} if self.pos_label is None else {"pos_label": self.pos_label}

    @property
    def _score_func(self) -> Callable[..., float]:
        if not self._scores_predictions([0, 1]):
            raise InputError(
                f"TunedThresholdClassifierCV needs a metric of counts with no threshold=, such as scorer('f2'), "
                f"but has {self!r}. For a goal, use cutline.sklearn.ThresholdClassifier."
            )
        return self._at_one_threshold

    def _at_one_threshold(
        self, y: ArrayLike, predicted: ArrayLike, sample_weight: ArrayLike | None = None, pos_label: Hashable = None
    ) -> float:
        """An undefined value is the worst, as NumPy's argmax would take it for the best."""
        classes = np.union1d(y, predicted).tolist()
        value = self._of_predictions(y, predicted, classes, self._options(classes, sample_weight))
        metric = names.find(self.text) or many.lookup(self.text)
        worst = min(metric.better * end for end in metric.range)
        return float(np.clip(worst if math.isnan(value) else value, -_HUGE, _HUGE))


def _weight_request(owner: Scorer, alias: bool | str | None) -> MetadataRequest:
    request = MetadataRequest(owner=repr(owner))
    request.score.add_request(param="sample_weight", alias=alias)
    return request


def _of_choice(goal: Goal, choice: Choice) -> float:
    warn_if_unproven(choice)
    if goal.objective is None:
        return float(choice.status == "met")
    if choice.confusion is None or not all(verdict.holds_in_sample for verdict in choice.conditions):
        return min(goal.sign * end for end in goal.objective.range)
    return goal.sign * choice.confusion[goal.objective.name]
