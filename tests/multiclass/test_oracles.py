"""Values against scikit-learn, SciPy and plain definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.datasets import load_digits
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

import cutline as cl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
AVERAGED = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-12)


def assert_labels_agree(mc, y, p, w=None):
    weighted = {"sample_weight": w}
    assert mc.matrix == close(sk.confusion_matrix(y, p, **weighted))
    assert mc.accuracy == close(sk.accuracy_score(y, p, **weighted))
    assert mc.balanced_accuracy == close(sk.balanced_accuracy_score(y, p, **weighted))
    for how in ("macro", "weighted", "micro"):
        for name, oracle in AVERAGED.items():
            assert mc.average(name, how) == close(oracle(y, p, average=how, zero_division=0, **weighted))
        assert mc.average("f2", how) == close(sk.fbeta_score(y, p, beta=2, average=how, **weighted))
    for name, oracle in AVERAGED.items():
        each = oracle(y, p, average=None, zero_division=np.nan, **weighted)
        np.testing.assert_allclose(mc.table(name)[name], each, rtol=1e-12)
        np.testing.assert_allclose([mc[label][name] for label in mc], each, rtol=1e-12)
    if len(set(y)) > 1 and len(set(p)) > 1:
        assert mc.mcc == close(sk.matthews_corrcoef(y, p, **weighted))
    else:
        assert np.isnan(mc.mcc)
    if len(mc) > 1:
        assert mc.kappa == close(sk.cohen_kappa_score(y, p, **weighted))
        for weights in ("linear", "quadratic"):
            assert mc.weighted_kappa(weights) == close(sk.cohen_kappa_score(y, p, weights=weights, **weighted))


def assert_probabilities_agree(mc, y, table, w=None):
    for k in (1, 2):
        assert mc.top_k(k) == close(sk.top_k_accuracy_score(y, table, k=k, sample_weight=w))
    for how in ("macro", "weighted"):
        assert mc.average("auc", how) == close(
            sk.roc_auc_score(y, table, multi_class="ovr", average=how, sample_weight=w)
        )
    each = sk.roc_auc_score(y, table, multi_class="ovr", average=None, sample_weight=w)
    assert mc.table("auc")["auc"].to_numpy() == close(each)
    if table[np.arange(len(y)), y].min() > 1e-15:
        assert mc.log_loss == close(sk.log_loss(y, table, sample_weight=w))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.floats(0.1, 10)), min_size=1), st.booleans())
def test_labels(rows, weighted):
    y, p, w = map(list, zip(*rows, strict=True))
    w = w if weighted else None
    assert_labels_agree(cl.multiclass(y, p, sample_weight=w), y, p, w)


@given(st.integers(0, 10**6), st.integers(3, 6), st.booleans())
def test_probabilities_with_ties(seed, classes, weighted):
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.integers(classes, size=seed % 30))
    table = random.integers(1, 5, (len(y), classes)).astype(float)
    table /= table.sum(axis=1, keepdims=True)
    w = random.uniform(0.1, 5, len(y)) if weighted else None
    assert_probabilities_agree(cl.multiclass(y, table, sample_weight=w), y, table, w)


@pytest.mark.parametrize("model", [MultinomialNB(), KNeighborsClassifier(15)])
def test_digits(model):
    features, digit = load_digits(return_X_y=True)
    model.fit(features[::2] / 16, digit[::2])
    y, table = digit[1::2], model.predict_proba(features[1::2] / 16)
    mc = cl.multiclass(y, table)
    assert_labels_agree(mc, y, model.predict(features[1::2] / 16))
    assert_probabilities_agree(mc, y, table)


def test_accuracy_and_recall_have_exact_intervals():
    mc = cl.Multiclass([[8, 2, 0], [1, 6, 3], [0, 0, 5]])
    for estimate, hits, size in ((mc.interval("accuracy"), 19, 25), (mc[1].interval("recall"), 6, 10)):
        assert (estimate.low, estimate.high) == pytest.approx(tuple(stats.binomtest(hits, size).proportion_ci()))
    assert mc.to_dict()["baseline"]["p_value"] == close(stats.binomtest(19, 25, 0.4, "greater").pvalue)


@pytest.mark.parametrize("times", [1, 10, 1000])
def test_the_jackknife_of_a_proportion_lies_just_outside_the_exact_interval(times):
    matrix = times * np.array([[8, 2, 0], [1, 6, 3], [0, 0, 5]])
    cost = cl.Multiclass(matrix, costs=1 - np.eye(3)).interval("expected_cost")
    low, high = stats.binomtest(6 * times, 25 * times).proportion_ci()
    assert cost.low <= low < high <= cost.high
    assert (cost.high - cost.low) / (high - low) < 1 + 0.11 / times


def test_a_perfect_sample_has_intervals_of_real_width():
    table = cl.multiclass([0, 1, 2] * 8, np.tile(np.eye(3), (8, 1))).summary()
    assert (table["high"] - table["low"]).min() > 0.02


def test_priors_equal_the_weights_that_give_them():
    random = np.random.default_rng(0)
    y, table, priors = random.integers(3, size=90), random.dirichlet([1, 1, 1], 90), np.array([0.7, 0.2, 0.1])
    p, w = table.argmax(axis=1), (priors / np.bincount(y))[y]
    costs = np.array([[0, 1, 2], [5, 0, 1], [9, 3, -1]])
    mc = cl.multiclass(y, table, priors=dict(enumerate(priors)), costs=costs)
    assert mc.macro_f1 == close(sk.f1_score(y, p, average="macro", sample_weight=w))
    assert mc.mcc == close(sk.matthews_corrcoef(y, p, sample_weight=w))
    assert mc.expected_cost == close(np.average(costs[y, p], weights=w))
    assert mc[2].precision == close(sk.precision_score(y, p, average=None, sample_weight=w)[2])
    assert_probabilities_agree(mc, y, table, w)
    counts = sk.confusion_matrix(y, p)
    assert (mc.matrix == counts).all()
    assert (mc[2].tp, mc[2].fp, mc[2].prevalence) == (counts[2, 2], counts[:2, 2].sum(), close(0.1))
    assert mc.table("precision")["precision_low"][2] == close(mc[2].interval("precision").low)


def test_the_cheapest_decision_has_the_least_expected_cost():
    random = np.random.default_rng(1)
    y, table, costs = random.integers(4, size=200), random.dirichlet([1] * 4, 200), random.uniform(0, 9, (4, 4))
    best = [min(range(4), key=lambda said, row=row: sum(row * costs[:, said])) for row in table]
    cheapest = cl.multiclass(y, table, costs=costs).cheapest()
    assert cheapest.decisions.to_list() == best
    assert cheapest.expected_cost == close(costs[y, best].mean())


def test_accuracies_are_compared_by_mcnemars_exact_test():
    random = np.random.default_rng(2)
    y = random.integers(4, size=300)
    a, b = (np.where(random.random(300) < skill, y, random.integers(4, size=300)) for skill in (0.75, 0.55))
    both = cl.compare(y, {"a": a, "b": b})
    wins, losses = ((a == y) & (b != y)).sum(), ((a != y) & (b == y)).sum()
    assert both.difference("accuracy", "a", "b").p_value == close(stats.binomtest(wins, wins + losses).pvalue)
    gap = both.difference("macro_f1", "a", "b")
    assert gap.value == close(sk.f1_score(y, a, average="macro") - sk.f1_score(y, b, average="macro"))
    assert 0 < gap.low < gap.value < gap.high
    assert (both.winner, both.check("macro_f1 >= 0", baseline="b").status) == ("a", "met")
    assert both.check("kappa >= 0", baseline="a").status == "failed"
