import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import cutline as cl
from cutline.sklearn import ThresholdClassifier, UnprovenWarning, scorer

X, Y = make_classification(1200, 6, weights=[0.7], flip_y=0.05, random_state=0)
NAMED = np.where(Y == 1, "fraud", "ok")
GOAL = "maximize recall where specificity >= 0.9"
CHECKS = parametrize_with_checks([ThresholdClassifier(LogisticRegression())])


@pytest.mark.filterwarnings("ignore::UserWarning")
# Older versions of scikit-learn hand pytest a generator, which pytest deprecates.
@pytest.mark.parametrize(CHECKS.args[0], list(CHECKS.args[1]), **CHECKS.kwargs)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("data", "pairs"),
    [
        ((X, Y), {"auc": "roc_auc", "f1": "f1", "brier": "neg_brier_score", "macro_f1": "f1_macro"}),
        ((X, NAMED), {"accuracy": "accuracy", "roc_auc": "roc_auc", "log_loss": "neg_log_loss"}),
        (load_iris(return_X_y=True), {"weighted_f1": "f1_weighted", "auc": "roc_auc_ovr", "log_loss": "neg_log_loss"}),
    ],
)
def test_scorers_agree_with_scikit_learns(data, pairs):
    scoring = {f"own_{name}": scorer(name) for name in pairs} | {name: name for name in pairs.values()}
    found = cross_validate(LogisticRegression(max_iter=500), *data, scoring=scoring, cv=3, error_score="raise")
    for own, theirs in pairs.items():
        assert found[f"test_own_{own}"] == pytest.approx(found[f"test_{theirs}"], abs=1e-12)


def test_the_positive_class_may_be_the_first():
    model = LinearSVC().fit(X, NAMED)
    expected = sk.average_precision_score(Y, -model.decision_function(X))
    assert scorer("average_precision", pos_label="fraud")(model, X, NAMED) == pytest.approx(expected)
    with pytest.raises(cl.InputError, match="pos_label"):
        scorer("recall")(model, X, NAMED)


def test_costs_are_negated_at_a_threshold():
    model = LogisticRegression().fit(X, Y)
    _, fp, fn, _ = sk.confusion_matrix(Y, model.predict_proba(X)[:, 1] >= 0.2).ravel()
    cost = scorer("expected_cost", threshold=0.2, costs=cl.Costs(fp=1, fn=5))
    assert cost(model, X, Y) == pytest.approx(-(fp + 5 * fn) / len(Y))


def test_a_goal_scores_its_objective_or_the_worst_value():
    model = LogisticRegression().fit(X, Y)
    fpr, tpr, _ = sk.roc_curve(Y, model.predict_proba(X)[:, 1], drop_intermediate=False)
    assert scorer(GOAL, guarantee=False)(model, X, Y) == pytest.approx(tpr[fpr <= 0.1].max())
    assert scorer("maximize f1 where recall >= 0.99 and specificity >= 0.99")(model, X, Y) == 0


@pytest.mark.filterwarnings("ignore::cutline.sklearn.UnprovenWarning")
def test_a_search_for_a_goal():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 25]}, scoring=scorer(GOAL), cv=2)
    assert pickle.loads(pickle.dumps(search.fit(X, Y))).best_params_ == {"n_neighbors": 25}


@pytest.mark.parametrize("text", ["f11x", "maximize", "expected_cost", "flag_rate", None])
def test_a_mistake_shows_before_any_fit(text):
    with pytest.raises(cl.InputError):
        scorer(text)


def test_the_threshold_is_picked_on_unseen_rows_and_nothing_is_refitted():
    model = ThresholdClassifier(KNeighborsClassifier(1), holdout=0.25).fit(X, Y)
    assert model.estimator_.n_samples_fit_ == 900
    matrix = model.choice_.confusion
    assert matrix.tp + matrix.fp + matrix.fn + matrix.tn == 300
    # One neighbour makes no mistake on the rows that it saw.
    assert (model.predict(X) != Y).sum() == matrix.fp + matrix.fn > 0


def test_groups_stay_on_one_side():
    copies = np.repeat(np.arange(300), 4)
    model = ThresholdClassifier(KNeighborsClassifier(1)).fit(X[copies], Y[copies], groups=copies)
    assert model.choice_.confusion.accuracy < 0.95


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_predictions_give_the_chosen_matrix(estimator):
    estimator.fit(X[:600], NAMED[:600])
    model = ThresholdClassifier(estimator, GOAL, prefit=True, pos_label="fraud").fit(X[600:], NAMED[600:])
    estimator.fit(-X, NAMED)
    tp, fn, fp, tn = sk.confusion_matrix(NAMED[600:], model.predict(X[600:])).ravel()
    chosen = model.choice_.confusion
    assert (model.choice_.status, chosen.tp, chosen.fp, chosen.fn, chosen.tn) == ("met", tp, fp, fn, tn)


def test_in_a_pipeline_and_a_pickle():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    model = make_pipeline(StandardScaler(), ThresholdClassifier(LogisticRegression(), goal=GOAL)).fit(frame, Y)
    again = pickle.loads(pickle.dumps(model))
    assert (again.predict(frame) == model.predict(frame)).all()
    assert again[-1].choice_.to_dict() == model[-1].choice_.to_dict()


def test_unproven_warns_and_failed_raises():
    with pytest.warns(UnprovenWarning, match="2,995"):
        model = ThresholdClassifier(LogisticRegression(), "maximize recall where specificity >= 0.999").fit(X, Y)
    assert model.choice_.status == "unproven"
    with pytest.raises(cl.InputError, match="no threshold"):
        ThresholdClassifier(LogisticRegression(), "recall >= 0.99 and specificity >= 0.99").fit(X, Y)
