"""Values against scikit-learn, and intervals against methods that are known for special cases."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import cutline as cl

AVERAGES = ("macro", "micro", "weighted", "samples")
OF_DECISIONS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "f2": partial(metrics.fbeta_score, beta=2),
}
OF_SCORES = {"average_precision": metrics.average_precision_score, "roc_auc": metrics.roc_auc_score}


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 2**20), st.sampled_from([0.08, 0.5, 0.9]), st.booleans())
def test_every_average_is_scikit_learns(seed, prevalence, weighted):
    random = np.random.default_rng(seed)
    truth, scores = random.random((14, 5)) < prevalence, random.integers(1, 8, (14, 5)) / 8
    truth[0, :2] = [True, False]
    weights = {"sample_weight": random.lognormal(size=14) if weighted else None}
    result, flagged = cl.multilabel(truth, scores, threshold=0.7, **weights), scores >= 0.7
    for how in AVERAGES:
        for name, score in OF_DECISIONS.items():
            expected = score(truth, flagged, average=how, zero_division=0, **weights)
            assert result.average(name, how) == pytest.approx(expected), (how, name)
        for name, score in OF_SCORES.items():
            expected = score(truth, scores, average=how, **weights)
            assert result.average(name, how) == pytest.approx(expected, nan_ok=True), (how, name)
    assert result.hamming_loss == pytest.approx(metrics.hamming_loss(truth, flagged, **weights))
    assert result.subset_accuracy == pytest.approx(metrics.accuracy_score(truth, flagged, **weights))


def test_the_auc_within_rows():
    # One pair of two is in order; then one is, and the other is tied.
    assert cl.multilabel([[1, 0, 0], [1, 1, 0]], [[0.5, 0.6, 0.1], [0.9, 0.2, 0.2]]).samples_roc_auc == (0.5 + 0.75) / 2


def test_a_label_is_its_own_evaluation(rows):
    truth, scores = rows
    result = cl.multilabel(truth, scores)
    assert result[2].table().equals(cl.evaluate(truth[:, 2], scores[:, 2]).table())
    decided = result.at(0.4)[2]
    assert [[decided.tn, decided.fp], [decided.fn, decided.tp]] == (
        metrics.multilabel_confusion_matrix(truth, scores >= 0.4)[2].tolist()
    )


@pytest.mark.parametrize("name", ["macro_recall", "micro_f1", "micro_roc_auc", "macro_average_precision", "macro_ks"])
def test_copies_of_a_label_add_no_certainty(rows, name):
    truth, scores = (own[:, :1] for own in rows)
    one, many = (cl.multilabel(truth.repeat(k, 1), scores.repeat(k, 1), threshold=0.5).interval(name) for k in (1, 30))
    assert (many.low, many.high) == pytest.approx((one.low, one.high), abs=0.005)
    alone = cl.evaluate(truth, scores, threshold=0.5).interval(name.partition("_")[2])
    assert many.high - many.low == pytest.approx(alone.high - alone.low, rel=0.15)


@pytest.mark.parametrize("name", ["macro_f1", "weighted_precision", "samples_f1", "weighted_roc_auc", "macro_brier"])
def test_the_width_is_near_a_bootstrap_of_rows(rows, name):
    truth, scores = rows
    draws = np.random.default_rng(0).integers(600, size=(100, 600))
    spread = np.std([getattr(cl.multilabel(truth[own], scores[own], threshold=0.5), name) for own in draws])
    estimate = cl.multilabel(truth, scores, threshold=0.5).interval(name)
    assert 0.85 < (estimate.high - estimate.low) / (2 * 1.96 * spread) < 1.7


def test_subset_accuracy_has_the_exact_interval(rows):
    truth, scores = rows
    estimate = cl.multilabel(truth, scores >= 0.5).interval("subset_accuracy")
    exact = stats.binomtest(int((truth == (scores >= 0.5)).all(axis=1).sum()), 600).proportion_ci()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(exact))


def test_a_label_without_rows_could_be_anything(rows):
    truth = np.column_stack([rows[0][:, 0], np.zeros(600, int)])
    result = cl.multilabel(truth, truth)
    estimate = result.interval("macro_recall")
    assert (estimate.value, estimate.high) == (0.5, 1)
    assert result.check("macro_recall <= 0.9").status == result.check("macro_recall >= 0.6").status == "unproven"
    assert "label-without-rows" in [finding.code for finding in result.findings]
    assert "no positives for 1" in cl.multilabel(truth, rows[1][:, :2]).interval("macro_auc").reason.replace("'", "")


def test_repeated_rows_are_frequencies_or_clusters(rows):
    truth, scores = rows
    interval = partial(
        lambda *columns, **options: cl.multilabel(*columns, threshold=0.5, **options).interval("macro_f1")
    )
    thrice = truth.repeat(3, 0), scores.repeat(3, 0)
    assert interval(truth, scores, frequency=[3] * 600).low == pytest.approx(interval(*thrice).low)
    clustered = interval(*thrice, cluster=np.arange(1800) // 3)
    assert clustered.low == pytest.approx(interval(truth, scores).low, abs=0.01)
    assert clustered.low < interval(*thrice).low - 0.01


def test_row_order_and_pickling_change_no_bit(rows):
    truth, scores = rows
    order = np.random.default_rng(1).permutation(600)
    copy = pickle.loads(pickle.dumps(cl.multilabel(truth[order], scores[order])))
    assert copy.summary().equals(cl.multilabel(truth, scores).summary())


def test_a_threshold_is_never_assumed_for_a_value(rows):
    result = cl.multilabel(*rows)
    with pytest.raises(cl.InputError, match="needs a threshold"):
        result.check("macro_f1 >= 0.1")
    with pytest.raises(cl.InputError, match="Name an average"):
        result.interval("f1")
    with pytest.raises(cl.InputError, match="needs scores"):
        result.at(0.5).average("roc_auc")
