"""Weights, metadata routing, and estimators whose scores or inputs are unusual."""

import numpy as np
import pytest
import sklearn
from pytest import approx
from sklearn import metrics as sk
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, label_binarize
from sklearn.svm import SVC

import cutline as cl
from cutline.sklearn import ThresholdClassifier, scorer

X, Y = make_classification(600, 6, weights=[0.7], flip_y=0.1, random_state=0)
WEIGHTS = np.where(Y == 1, 1.0, 10.0) * np.random.default_rng(0).uniform(0.5, 2, 600)
IRIS = load_iris(return_X_y=True)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def pipeline():
    return make_pipeline(StandardScaler(), LogisticRegression())


def routed_pipeline():
    scaler = StandardScaler().set_fit_request(sample_weight=False)
    return make_pipeline(scaler, LogisticRegression().set_fit_request(sample_weight=True))


def weight_of(matrix):
    return matrix.tp + matrix.fp + matrix.fn + matrix.tn


@pytest.mark.parametrize("request_", [True, False, "audit"])
@pytest.mark.parametrize("metric", ["precision", "average_precision"])
def test_routed_weights_reach_a_scorer_as_they_reach_scikit_learns(routing, request_, metric):
    model = LogisticRegression().set_fit_request(sample_weight=True)
    params = {"sample_weight": WEIGHTS} | ({"audit": WEIGHTS**2} if request_ == "audit" else {})
    own, theirs = (make(metric).set_score_request(sample_weight=request_) for make in (scorer, sk.get_scorer))
    found = cross_validate(model, X, Y, scoring={"own": own, "theirs": theirs}, params=params, error_score="raise")
    assert found["test_own"] == approx(found["test_theirs"])
    search = GridSearchCV(model, {"C": [1.0]}, scoring=own).fit(X, Y, **params)
    assert search.best_score_ == approx(found["test_theirs"].mean())


def test_routed_weights_are_never_dropped_unasked(routing):
    search = GridSearchCV(LogisticRegression().set_fit_request(sample_weight=True), {}, scoring=scorer("precision"))
    with pytest.raises(UnsetMetadataPassedError, match="set_score_request"):
        search.fit(X, Y, sample_weight=WEIGHTS)


def test_without_routing_weights_go_where_they_go_for_scikit_learns_scorers():
    both = {"own": scorer("precision"), "theirs": "precision"}
    found = cross_validate(LogisticRegression(), X, Y, scoring=both, params={"sample_weight": WEIGHTS})
    assert found["test_own"] == approx(found["test_theirs"])
    searches = [GridSearchCV(LogisticRegression(), {}, scoring=one) for one in both.values()]
    own, theirs = (search.fit(X, Y, sample_weight=WEIGHTS).best_score_ for search in searches)
    assert own == approx(theirs)
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        scorer("precision").set_score_request(sample_weight=True)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (pipeline(), "sample_weight"),
        (pipeline(), "logisticregression__sample_weight"),
        (make_pipeline(pipeline()), "sample_weight"),
        (GridSearchCV(pipeline(), {}), "sample_weight"),
    ],
)
def test_weights_reach_the_choice_and_the_last_step(estimator, name):
    model = ThresholdClassifier(estimator).fit(X, Y, **{name: WEIGHTS})
    assert weight_of(model.choice_.confusion) == approx(WEIGHTS.sum() / 4, rel=0.1)
    # A weighted logistic regression is right on weighted average.
    shares = np.average([model.estimator_.predict_proba(X)[:, 1], Y], axis=1, weights=WEIGHTS)
    assert shares[0] == approx(shares[1], abs=0.02)


def test_routed_weights_and_groups_reach_the_choice_and_the_steps_that_ask():
    groups = np.arange(600) // 3
    plain = ThresholdClassifier(pipeline()).fit(X, Y, sample_weight=WEIGHTS, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        model = ThresholdClassifier(routed_pipeline())
        weighted = scorer("f1").set_score_request(sample_weight=True)
        search = GridSearchCV(model, {}, scoring=weighted).fit(X, Y, sample_weight=WEIGHTS, groups=groups)
        for fitted in (search.best_estimator_, model.fit(X, Y, sample_weight=WEIGHTS, groups=groups)):
            assert fitted.choice_.to_dict() == plain.choice_.to_dict()
        # From scikit-learn 1.10 on, a step asks for weights unless it is told otherwise.
        undecided = make_pipeline(LogisticRegression().set_fit_request(sample_weight=None))
        with pytest.raises(UnsetMetadataPassedError):
            ThresholdClassifier(undecided).fit(X, Y, sample_weight=WEIGHTS)


def test_routed_weights_for_a_fitted_estimator_are_for_the_choice(routing):
    model = ThresholdClassifier(pipeline().fit(X, Y), prefit=True).fit(X, Y, sample_weight=WEIGHTS)
    assert weight_of(model.choice_.confusion) == approx(WEIGHTS.sum())


def test_an_estimator_that_takes_no_weights_leaves_them_to_the_choice():
    with pytest.warns(UserWarning, match="only choose the threshold"):
        model = ThresholdClassifier(KNeighborsClassifier()).fit(X, Y, sample_weight=WEIGHTS)
    assert weight_of(model.choice_.confusion) == approx(WEIGHTS.sum() / 4, rel=0.1)


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("wrap", [lambda svc: svc, make_pipeline, lambda svc: GridSearchCV(make_pipeline(svc), {})])
def test_scores_of_pairs_are_not_taken_for_classes(classes, wrap):
    target = np.arange(600) % classes
    model = wrap(SVC(decision_function_shape="ovo")).fit(X, target)
    for scoring in (scorer("macro_roc_auc"), scorer("roc_auc", pos_label=1), scorer("maximize f1", pos_label=1)):
        for fitted in (model, FrozenEstimator(model)):
            with pytest.raises(cl.InputError, match="decision_function_shape='ovr'"):
                scoring(fitted, X, target)
    assert scorer("accuracy")(model, X, target) == approx(model.score(X, target))


@pytest.mark.parametrize("model", [SVC(), OneVsRestClassifier(SVC(decision_function_shape="ovo"))])
def test_a_decision_function_of_many_classes_is_ranked_as_it_is(model):
    expected = sk.roc_auc_score(label_binarize(IRIS[1], classes=[0, 1, 2]), model.fit(*IRIS).decision_function(IRIS[0]))
    assert scorer("macro_roc_auc")(model, *IRIS) == approx(expected)


def test_a_precomputed_kernel_gives_the_model_of_its_features():
    kernel, precomputed = X @ X.T, ThresholdClassifier(SVC(kernel="precomputed", tol=1e-9))
    linear = ThresholdClassifier(SVC(kernel="linear", tol=1e-9))
    found, expected = (
        cross_validate(model, rows, Y, scoring=scorer("f1"), cv=2, error_score="raise")["test_score"]
        for model, rows in ((precomputed, kernel), (linear, X))
    )
    assert found == approx(expected)
    assert precomputed.fit(kernel, Y).predict(kernel[:50]).tolist() == linear.fit(X, Y).predict(X[:50]).tolist()
    with pytest.raises(cl.InputError, match="a column for each of the 600 rows"):
        precomputed.predict(kernel[:, :450])
    with pytest.raises(cl.InputError, match="square"):
        precomputed.fit(X, Y)


@pytest.mark.parametrize(
    ("own", "theirs", "target"),
    [
        (scorer("f2"), sk.make_scorer(sk.fbeta_score, beta=2), Y),
        (scorer("mcc"), "matthews_corrcoef", Y),
        (scorer("error_rate"), "accuracy", np.where(Y, "fraud", "ok")),
        (scorer("f1", pos_label="fraud"), sk.make_scorer(sk.f1_score, pos_label="fraud"), np.where(Y, "fraud", "ok")),
    ],
)
def test_scikit_learn_tunes_a_threshold_by_a_scorer(own, theirs, target):
    found, expected = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=15, cv=2).fit(X, target)
        for scoring in (own, theirs)
    )
    assert found.best_threshold_ == approx(expected.best_threshold_)
    assert (found.predict(X) == expected.predict(X)).all()


def test_tuning_takes_routed_weights(routing):
    model = LogisticRegression().set_fit_request(sample_weight=False)
    found, expected = (
        TunedThresholdClassifierCV(model, scoring=scoring.set_score_request(sample_weight=True), thresholds=15, cv=2)
        for scoring in (scorer("f1"), sk.get_scorer("f1"))
    )
    assert found.fit(X, Y, sample_weight=WEIGHTS).best_score_ == approx(
        expected.fit(X, Y, sample_weight=WEIGHTS).best_score_
    )


@pytest.mark.parametrize("scoring", [scorer("maximize f1"), scorer("roc_auc"), scorer("f1", threshold=0.3)])
def test_tuning_refuses_by_name_what_does_not_score_predictions(scoring):
    with pytest.raises(cl.InputError, match="TunedThresholdClassifierCV needs a metric of counts"):
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring).fit(X, Y)
