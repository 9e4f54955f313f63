"""A classifier whose threshold is chosen for a goal, on rows that it did not learn from."""

import copy
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import _safe_indexing, assert_all_finite, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.typed import share
from cutline.basics.wording import quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import parse_goal
from cutline.inference.scenario import Scenario
from cutline.inputs.labels import is_default_pair, understood
from cutline.results.entry import evaluate
from cutline.sklearn.responses import explained, place_of, responses, warn_if_unproven


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits `estimator` on some rows and picks its threshold for `goal` on the others.

    It never refits, so the guarantee is about the very model that then predicts. A goal that is unproven gives an
    `UnprovenWarning`, and one that fails an `InputError`.

    Args:
        holdout: The share of rows that are kept back to pick the threshold on.
        prefit: The estimator is already fitted, on other rows, so all rows pick the threshold.
        pos_label: The class that you are looking for. Without it, the second of `classes_`.
        prevalence, costs, guarantee, confidence_level: As in `evaluate` and `choose`.

    Attributes:
        estimator_, threshold_, choice_: The fitted model, its threshold, and the `Choice` with its status.

    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from cutline.sklearn import ThresholdClassifier
    >>> X, y = make_classification(2000, random_state=0)
    >>> model = ThresholdClassifier(LogisticRegression(), goal="maximize recall where specificity >= 0.95").fit(X, y)
    >>> model.choice_.status, model.predict(X).shape
    ('met', (2000,))
    """

    def __init__(
        self,
        estimator: Any,
        goal: str = "maximize balanced_accuracy",
        *,
        holdout: float = 0.25,
        prefit: bool = False,
        pos_label: Any = None,
        prevalence: float | None = None,
        costs: Any = None,
        guarantee: bool = True,
        confidence_level: float = 0.95,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.goal = goal
        self.holdout = holdout
        self.prefit = prefit
        self.pos_label = pos_label
        self.prevalence = prevalence
        self.costs = costs
        self.guarantee = guarantee
        self.confidence_level = confidence_level
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, groups: Any = None, **fit_params: Any) -> Self:
        """`groups` names rows that are not independent. `fit_params` go to the estimator; `sample_weight` to both."""
        scenario = Scenario.of(self.prevalence, self.costs, self.confidence_level)
        check_metrics(parse_goal(self.goal).metrics, scenario)
        if scenario.costs_vary:
            raise InputError("Costs that differ by row need those rows. Use cl.evaluate(...).choose(...) on them.")
        X, y, groups, weights = indexable(X, _binary_target(y), groups, fit_params.get("sample_weight"))
        if weights is not None and len(np.unique(y[np.ravel(weights) > 0])) < len(np.unique(y)):
            raise InputError("A threshold needs two classes, but sample_weight is zero for all rows of one class.")
        if self.prefit:
            check_is_fitted(self.estimator)
            # A copy, as fitting the original again would void the guarantee.
            estimator, held = copy.deepcopy(self.estimator), None
        else:
            training, held = next(self._splitter(y, groups).split(np.zeros(len(y)), y, groups))
            params = {name: _rows(value, training, len(y)) for name, value in fit_params.items()}
            estimator = clone(self.estimator).fit(_safe_indexing(X, training), y[training], **params)
        classes = np.asarray(estimator.classes_)
        if len(classes) != 2:
            raise InputError(f"The estimator must have learnt two classes, but knows {len(classes)}.")
        place = self._positive(classes)
        choice = evaluate(
            _rows(y, held, len(y)),
            responses(estimator, X if held is None else _safe_indexing(X, held))[:, place],
            pos_label=classes[place],
            labels=classes.tolist(),
            sample_weight=_rows(weights, held, len(y)),
            cluster=_rows(groups, held, len(y)),
            prevalence=self.prevalence,
            costs=self.costs,
            confidence_level=self.confidence_level,
        ).choose(self.goal, guarantee=self.guarantee)
        if choice.threshold is None:
            raise InputError(explained(choice))
        warn_if_unproven(choice)
        self.estimator_, self.classes_, self.choice_, self.threshold_ = estimator, classes, choice, choice.threshold
        self._place = place
        return self

    def _splitter(self, y: Array, groups: Any) -> Any:
        if len(np.unique(y)) < 2:
            raise InputError("A model needs two classes to learn from, but y has only one class.")
        kind = StratifiedShuffleSplit if groups is None else GroupShuffleSplit
        return kind(1, test_size=share(self.holdout, "holdout"), random_state=self.random_state)

    def _positive(self, classes: Array) -> int:
        if self.pos_label is not None:
            return place_of(self.pos_label, classes)
        # scikit-learn requires a classifier to take any two labels, so this cannot be an error.
        if not is_default_pair({understood(label) for label in classes.tolist()}):
            message = f"{quoted(classes.tolist()[1])} is taken as the positive class. Name it with pos_label=."
            warnings.warn(message, stacklevel=3)
        return 1

    def decision_function(self, X: Any) -> Array:
        """The score's distance from the threshold, above 0 for the second of `classes_`.

        There is no `predict_proba`, whose likeliest class would not be the prediction. `estimator_` has it.
        """
        check_is_fitted(self, "threshold_")
        scores, tiny = responses(self.estimator_, X)[:, self._place], np.finfo(float).tiny
        with np.errstate(invalid="ignore"):
            distance = np.fmax(np.nan_to_num(np.abs(scores - self.threshold_)), tiny)
        return np.where((scores >= self.threshold_) == (self._place == 1), distance, -distance)

    def predict(self, X: Any) -> Array:
        """The positive class from `threshold` up."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = copy.copy(get_tags(self.estimator).input_tags)
        return tags


def _binary_target(y: Any) -> Array:
    if y is None:
        raise InputError("ThresholdClassifier requires y to be passed, but the target y is None.")
    target = column_or_1d(y, warn=True)
    assert_all_finite(target, input_name="y")
    check_classification_targets(target)
    if (classes := len(np.unique(target))) > 2:
        raise InputError(
            f"Only binary classification is supported. A threshold parts two classes, and y has {classes}."
        )
    return target


def _rows(values: Any, which: Array | None, rows: int) -> Any:
    """Those of a column. Anything else is left as it is."""
    is_column = (hasattr(values, "__array__") or isinstance(values, list)) and np.shape(values)[:1] == (rows,)
    return np.asarray(values)[which] if is_column and which is not None else values
