"""A classifier whose threshold is chosen for a goal, on rows that it did not learn from."""

import copy
import inspect
import warnings
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit, RandomizedSearchCV, StratifiedShuffleSplit
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, assert_all_finite, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.typed import share
from cutline.basics.wording import quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import parse_goal
from cutline.inference.scenario import Scenario
from cutline.inputs.costs import Costs, RowCost
from cutline.results.entry import evaluate
from cutline.sklearn.responses import (
    cost_columns,
    explained,
    has_default_positive,
    place_of,
    responses,
    warn_if_unproven,
)


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits `estimator` on some rows and picks its threshold for `goal` on the others.

    It never refits, so the guarantee is about the very model that then predicts. A goal that is unproven gives an
    `UnprovenWarning`, and one that fails an `InputError`.

    Args:
        holdout: The share of rows that are kept back to pick the threshold on.
        prefit: The estimator is already fitted, on other rows, so all rows pick the threshold.
        pos_label: The class that you are looking for. Without it, the second of `classes_`.
        prevalence, costs, guarantee, confidence_level: As in `evaluate` and `choose`. Costs may name columns of `X`.
        value: The column of `X` with each row's amount, for `value_recall`.

    Attributes:
        estimator_, threshold_, choice_: The fitted model, its threshold, and the `Choice` with its status.
        policy_: The threshold as a `Policy`, for the positive class's scores from `estimator_`.

    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from cutline.sklearn import ThresholdClassifier
    >>> X, y = make_classification(2000, random_state=0)
    >>> model = ThresholdClassifier(LogisticRegression(), goal="maximize recall where specificity >= 0.95").fit(X, y)
    >>> model.choice_.status, model.predict(X).shape
    ('met', (2000,))
    """

    # Under metadata routing the choice asks for both, so that neither is left out unnoticed.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(
        self,
        estimator: BaseEstimator,
        goal: str = "maximize balanced_accuracy",
        *,
        holdout: float = 0.25,
        prefit: bool = False,
        pos_label: Hashable = None,
        prevalence: float | None = None,
        costs: Costs | None = None,
        value: str | None = None,
        guarantee: bool = True,
        confidence_level: float = 0.95,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.goal = goal
        self.holdout = holdout
        self.prefit = prefit
        self.pos_label = pos_label
        self.prevalence = prevalence
        self.costs = costs
        self.value = value
        self.guarantee = guarantee
        self.confidence_level = confidence_level
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, **fit_params: Any) -> Self:
        """`groups` names rows that are not independent. `fit_params` go to the estimator; `sample_weight` to both."""
        scenario = Scenario.of(self.prevalence, self.costs, self.confidence_level)
        check_metrics(parse_goal(self.goal).metrics, replace(scenario, valued=self.value is not None))
        costs = scenario.costs.cells if scenario.costs else ()
        if any(isinstance(cost, RowCost) and not isinstance(cost.column, str) for cost in costs):
            raise InputError("An array of costs cannot follow the rows into folds. Name a column of X instead.")
        amounts = cost_columns(self.costs, X, self.value)
        weights = fit_params.get("sample_weight", fit_params.get(_weight_parameter(self.estimator)))
        X, target, groups, weights = indexable(X, _binary_target(y), groups, weights)
        if weights is not None and len(np.unique(target[np.ravel(weights) > 0])) < len(np.unique(target)):
            raise InputError("A threshold needs two classes, but sample_weight is zero for all rows of one class.")
        if self.prefit:
            check_is_fitted(self.estimator)
            # A copy, as fitting the original again would void the guarantee.
            estimator, held, columns = copy.deepcopy(self.estimator), None, None
        else:
            training, held = self._split(target, groups)
            columns = None
            if get_tags(self.estimator).input_tags.pairwise:
                # Rows and columns must come in the same order.
                training = np.sort(training)
                columns = _kernel_columns(X, training)
            routed = self._for_estimator(fit_params, groups)
            params = {name: _rows(value, training, len(target)) for name, value in routed.items()}
            estimator = clone(self.estimator).fit(_part(X, training, columns), target[training], **params)
        classes = np.asarray(estimator.classes_)
        if len(classes) != 2:
            raise InputError(f"The estimator must have learnt two classes, but knows {len(classes)}.")
        place = self._positive(classes.tolist())
        choice = evaluate(
            _rows(target, held, len(target)),
            responses(estimator, _part(X, held, columns))[:, place],
            pos_label=classes[place],
            labels=classes.tolist(),
            sample_weight=_rows(weights, held, len(target)),
            cluster=_rows(groups, held, len(target)),
            prevalence=self.prevalence,
            data={name: _rows(column, held, len(target)) for name, column in amounts.items()} or None,
            costs=scenario.costs,
            value=self.value,
            confidence_level=self.confidence_level,
        ).choose(self.goal, guarantee=self.guarantee)
        if choice.threshold is None:
            raise InputError(explained(choice))
        warn_if_unproven(choice)
        self.estimator_, self.classes_, self.choice_, self.threshold_ = estimator, classes, choice, choice.threshold
        self.policy_ = choice.policy
        self._place, self._columns = place, columns
        return self

    def _for_estimator(self, fit_params: dict[str, object], groups: ArrayLike | None) -> dict[str, object]:
        if get_config()["enable_metadata_routing"]:
            given = fit_params if groups is None else fit_params | {"groups": groups}
            return process_routing(self, "fit", **given).estimator.fit
        others = {name: value for name, value in fit_params.items() if name != "sample_weight"}
        if fit_params.get("sample_weight") is None:
            return others
        if parameter := _weight_parameter(self.estimator):
            return {parameter: fit_params["sample_weight"]} | others
        warnings.warn("The estimator takes no sample_weight, so the weights only choose the threshold.", stacklevel=3)
        return others

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` takes `sample_weight` and `groups` for the choice, and hands the estimator what that asks for."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if not self.prefit:
            router.add(estimator=self.estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
        return router

    def _split(self, y: Array, groups: ArrayLike | None) -> tuple[Array, Array]:
        if len(np.unique(y)) < 2:
            raise InputError("A model needs two classes to learn from, but y has only one class.")
        kind = StratifiedShuffleSplit if groups is None else GroupShuffleSplit
        splitter = kind(1, test_size=share(self.holdout, "holdout"), random_state=self.random_state)
        return next(splitter.split(np.zeros(len(y)), y, groups))

    def _positive(self, classes: list[Hashable]) -> int:
        if self.pos_label is not None:
            return place_of(self.pos_label, classes)
        # scikit-learn requires a classifier to take any two labels, so this cannot be an error.
        if not has_default_positive(classes):
            message = f"{quoted(classes[1])} is taken as the positive class. Name it with pos_label=."
            warnings.warn(message, stacklevel=3)
        return 1

    def decision_function(self, X: ArrayLike) -> Array:
        """The score's distance from the threshold, above 0 for the second of `classes_`.

        There is no `predict_proba`, whose likeliest class would not be the prediction. `estimator_` has it.
        """
        check_is_fitted(self, "threshold_")
        if self._columns is not None and np.shape(X)[1:] != self._columns.shape:
            raise InputError(
                f"A precomputed kernel needs a column for each of the {len(self._columns):,} rows given to fit, "
                f"but X has the shape {np.shape(X)}."
            )
        scores = responses(self.estimator_, _part(X, None, self._columns))[:, self._place]
        with np.errstate(invalid="ignore"):
            distance = np.fmax(np.nan_to_num(np.abs(scores - self.threshold_)), np.finfo(float).tiny)
        return np.where((scores >= self.threshold_) == (self._place == 1), distance, -distance)

    def predict(self, X: ArrayLike) -> Array:
        """The positive class from `threshold` up."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_ if self._columns is None else len(self._columns)

    @property
    def feature_names_in_(self) -> Array:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = copy.copy(get_tags(self.estimator).input_tags)
        return tags


def _binary_target(y: ArrayLike | None) -> Array:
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


def _weight_parameter(estimator: BaseEstimator) -> str:
    """The name under which its `fit` takes weights without metadata routing. Empty if it takes none."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_parameter(last)
        return f"{name}__{inner}" if inner else ""
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        return _weight_parameter(estimator.estimator)
    parameters = inspect.signature(estimator.fit).parameters.values()
    takes = any(own.name == "sample_weight" or own.kind == own.VAR_KEYWORD for own in parameters)
    return "sample_weight" if takes else ""


def _kernel_columns(kernel: ArrayLike, training: Array) -> Array:
    """A precomputed kernel has a column for each row, and the estimator knows only those that it learnt from."""
    shape = np.shape(kernel)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"A precomputed kernel must be square, but X has the shape {shape}.")
    return np.isin(np.arange(shape[0]), training)


def _part(X: ArrayLike, rows: Array | None, columns: Array | None) -> ArrayLike:
    if rows is not None:
        X = _safe_indexing(X, rows)
    if columns is None:
        return X
    return _safe_indexing(np.asarray(X) if isinstance(X, list) else X, np.flatnonzero(columns), axis=1)


def _rows(values: Any, which: Array | None, rows: int) -> Any:
    """Those of a column. Anything else is left as it is."""
    is_column = (hasattr(values, "__array__") or isinstance(values, list)) and np.shape(values)[:1] == (rows,)
    return np.asarray(values)[which] if is_column and which is not None else values
