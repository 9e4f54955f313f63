"""Values against scikit-learn and SciPy, and intervals against slow, plain versions of their methods."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import cutline as cl
from cutline.counts import in_memory, sorting
from tests.reference import placements, scored_rows, synthetic


@pytest.fixture(params=[2**17, 5])
def parts(request, monkeypatch):
    """Small parts make small inputs take the path of large ones."""
    monkeypatch.setattr(in_memory, "_ENTRIES_PER_PART", request.param)


@given(scored_rows(), st.booleans())
def test_metrics_of_scores(parts, rows, weighted):
    truth, scores = rows
    weights = np.random.default_rng(0).lognormal(size=len(truth)) if weighted else None
    ev = cl.evaluate(truth, scores, sample_weight=weights)
    for name, oracle in (
        ("auc", sk.roc_auc_score),
        ("average_precision", sk.average_precision_score),
        ("brier", sk.brier_score_loss),
    ):
        assert ev[name] == approx(oracle(truth, scores, sample_weight=weights), abs=1e-12)
    if scores.min() > 1e-9 and scores.max() < 1 - 1e-9:
        assert ev.log_loss == approx(sk.log_loss(truth, scores, sample_weight=weights), abs=1e-12)
    fpr, tpr, thresholds = sk.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    assert ev.curve("fpr", "tpr").select("threshold", "fpr", "tpr").to_numpy() == approx(
        np.c_[thresholds, fpr, tpr][1:]
    )
    assert ev.ks == approx(np.abs(tpr - fpr).max())


@given(scored_rows())
def test_mann_whitney_with_ties(parts, rows):
    truth, scores = rows
    if len(set(scores)) > 1:
        test = stats.mannwhitneyu(scores[truth], scores[~truth], method="asymptotic")
        ours = cl.evaluate(truth, scores).interval("mann_whitney_u")
        assert (ours.value, ours.p_value) == approx((test.statistic, test.pvalue))


@given(st.tuples(*[st.integers(1, 30)] * 4))
def test_metrics_of_a_matrix(cells):
    truth, predicted = np.repeat([1, 0, 1, 0], cells), np.repeat([1, 1, 0, 0], cells)
    precision, recall = sk.precision_score(truth, predicted), sk.recall_score(truth, predicted)
    npv, specificity = sk.precision_score(1 - truth, 1 - predicted), sk.recall_score(1 - truth, 1 - predicted)
    oracle = {
        "accuracy": sk.accuracy_score(truth, predicted),
        "error_rate": sk.zero_one_loss(truth, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted),
        "youden_j": sk.balanced_accuracy_score(truth, predicted, adjusted=True),
        "f1": sk.f1_score(truth, predicted),
        "f0.3": sk.fbeta_score(truth, predicted, beta=0.3),
        "kappa": sk.cohen_kappa_score(truth, predicted),
        "mcc": sk.matthews_corrcoef(truth, predicted),
        **dict(zip(("lr_positive", "lr_negative"), sk.class_likelihood_ratios(truth, predicted), strict=True)),
        **{"ppv": precision, "tpr": recall, "npv": npv, "tnr": specificity, "g_score": (precision * recall) ** 0.5},
        **{"fdr": 1 - precision, "fnr": 1 - recall, "false_omission_rate": 1 - npv, "fpr": 1 - specificity},
        **{"lift": precision / truth.mean(), "flag_rate": predicted.mean()},
    }
    matrix = cl.confusion(truth, predicted)
    assert {name: matrix[name] for name in oracle} == approx(oracle, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8])
@pytest.mark.parametrize("weighted", [False, True])
def test_large_inputs(dtype, weighted):
    truth, scores = synthetic(620_000, seed=3)
    scores, weights = (scores * 200).astype(dtype), np.random.default_rng(0).random(len(truth)) if weighted else None
    ev = cl.evaluate(truth, scores, sample_weight=weights)
    assert ev.roc_auc == approx(sk.roc_auc_score(truth, scores, sample_weight=weights), abs=1e-12)
    assert ev.at(70).tp == approx(cl.confusion(truth, scores >= 70, sample_weight=weights).tp, rel=1e-12)


def test_threads_may_share_an_evaluation_that_is_not_yet_sorted():
    truth, scores = synthetic(400_000)
    names, shared = ["auc", "brier", "average_precision", "ks"], cl.evaluate(truth, scores)
    alone = pickle.loads(pickle.dumps(shared))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.__getitem__, names)) == [alone[name] for name in names]
    assert alone.roc_auc == approx(sk.roc_auc_score(truth, scores), abs=1e-12)


@pytest.mark.parametrize("rare_scores", [0, 9000])
def test_counting_few_distinct_scores_is_sorting_them(rare_scores):
    truth, scores = synthetic(900_000, decimals=2)
    scores[:rare_scores] = np.random.default_rng(0).random(rare_scores)
    ev = cl.evaluate(truth, scores)
    assert ev.average_precision == approx(sk.average_precision_score(truth, scores), abs=1e-12)
    assert ev.to_dict() == cl.evaluate(truth[::-1], scores[::-1]).to_dict()


@pytest.mark.parametrize("name", ["brier", "log_loss"])
def test_a_mean_loss_is_the_same_before_and_after_the_sort(name):
    truth, scores = synthetic(100_000)
    unsorted, ranked = cl.evaluate(truth, scores), cl.evaluate(truth[::-1], scores[::-1])
    assert ranked.roc_auc > 0.5
    oracle = {"brier": sk.brier_score_loss, "log_loss": sk.log_loss}[name](truth, scores)
    assert unsorted[name] == ranked[name] == approx(oracle, abs=1e-14)


@pytest.mark.parametrize("by_polars", [False, True])
def test_both_sorts_order_scores_that_share_their_leading_bits(monkeypatch, by_polars):
    monkeypatch.setattr(sorting, "_LARGE", 10)
    monkeypatch.setattr(sorting, "_polars_sorts_faster", lambda dtype: by_polars)
    values = np.random.default_rng(0).permutation(
        [-np.inf, -0.0, 0.0, 1e300, *(0.5 + np.arange(5000) % 900 * 2.0**-53)]
    )
    order, ordered = sorting.sorting_order(values)
    assert ordered.tolist() == values[order].tolist() == sorted(values)
    assert sorted(order) == list(range(len(values)))


def test_a_stated_prevalence_is_a_reweighting():
    truth, scores = synthetic(500)
    weights = np.where(truth, 0.02 / truth.mean(), 0.98 / (1 - truth.mean()))
    ev = cl.evaluate(truth, scores, prevalence=0.02)
    assert ev.average_precision == approx(sk.average_precision_score(truth, scores, sample_weight=weights))
    assert ev.brier == approx(sk.brier_score_loss(truth, scores, sample_weight=weights))
    assert ev.at(0.4).mcc == approx(sk.matthews_corrcoef(truth, scores >= 0.4, sample_weight=weights))


@pytest.mark.parametrize("decimals", [None, 1])
def test_auc_interval_is_a_beta_with_one_more_worst_case(parts, decimals):
    truth, scores = synthetic(150, decimals=decimals)
    high, low = placements(truth, scores)
    delong = high.var(ddof=1) / len(high) + low.var(ddof=1) / len(low)
    interval = cl.evaluate(truth, scores).interval("roc_auc")
    assert (interval.low, interval.high) == approx(with_one_more(high.mean(), delong, min(len(high), len(low))))


def with_one_more(value, variance, k):
    def lower(value):
        mean, spread = value * k / (k + 1), variance * (k / (k + 1)) ** 2 + value**2 * k / ((k + 1) ** 2 * (k + 2))
        size = mean * (1 - mean) / spread - 1
        return stats.beta.ppf(0.025, mean * size, (1 - mean) * size)

    return lower(value), 1 - lower(1 - value)


def test_average_precision_interval_rests_on_the_jackknife(parts):
    truth, scores = synthetic(120)
    value = sk.average_precision_score(truth, scores)
    left_out = np.array([sk.average_precision_score(np.delete(truth, i), np.delete(scores, i)) for i in range(120)])
    interval = cl.evaluate(truth, scores).interval("average_precision")
    low, high = with_one_more(value, 119 * left_out.var(), truth.sum())
    assert interval.high == approx(high, abs=0.005)
    assert low - 0.1 < interval.low < low


def test_average_precision_allows_for_false_alarms_on_top():
    truth = np.arange(400) < 150
    with_three = sk.average_precision_score(np.append([0, 0, 0], truth), -np.arange(403))
    assert cl.evaluate(truth, -np.arange(400)).interval("average_precision").low < with_three


@pytest.mark.parametrize("cells", [(158, 14, 22, 264), (12, 30, 8, 950), (9, 6, 7, 11)])
@pytest.mark.parametrize("name", ["f1", "mcc", "youden_j", "expected_cost"])
def test_intervals_of_formulas_are_dirichlet_quantiles_with_one_more_case(cells, name):
    def quantile(added, level):
        tp, fp, fn, tn = np.random.default_rng(0).dirichlet(np.add(cells, added), 50_000).T
        drawn = {
            "f1": 2 * tp / (2 * tp + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "youden_j": tp / (tp + fn) - fp / (fp + tn),
            "expected_cost": fp + 5 * fn,
        }
        return np.quantile(drawn[name], level)

    low, high = min(quantile(one, 0.025) for one in np.eye(4)), max(quantile(one, 0.975) for one in np.eye(4))
    matrix = cl.Confusion(**dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True)), costs=cl.Costs(fp=1, fn=5))
    interval = matrix.interval(name)
    assert (interval.low, interval.high) == approx((low, high), abs=0.05 * (high - low))


def test_precision_at_a_stated_prevalence_does_not_trust_a_few_negatives():
    interval = cl.Confusion(tp=5000, fp=0, fn=0, tn=50, prevalence=0.01).interval("precision")
    assert interval.low == approx(0.01 / (0.01 + 0.99 * stats.beta.ppf(0.975, 1, 50)), rel=1e-3)


class TestCalibration:
    truth, calibrated = synthetic(3000, seed=5, decimals=4)
    scores = special.expit(2 * special.logit(calibrated.clip(1e-4, 1 - 1e-4)) + 0.5)

    def test_curve_and_decomposition_are_isotonic(self, parts):
        calibration = cl.evaluate(self.truth, self.scores).calibration()
        fit, curve = IsotonicRegression().fit(self.scores, self.truth), calibration.curve()
        assert curve["observed"].to_numpy() == approx(fit.predict(curve["probability_from"]))
        recalibrated = sk.brier_score_loss(self.truth, fit.predict(self.scores))
        assert calibration.decomposition == approx(
            {
                "miscalibration": sk.brier_score_loss(self.truth, self.scores) - recalibrated,
                "discrimination": self.truth.var() - recalibrated,
                "uncertainty": self.truth.var(),
            }
        )

    def test_line(self, parts):
        calibration, odds = cl.evaluate(self.truth, self.scores).calibration(), special.logit(self.scores)
        fit = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cholesky").fit(odds[:, None], self.truth)
        offset = optimize.brentq(lambda a: (special.expit(odds + a) - self.truth).sum(), -5, 5)
        assert (calibration.slope, calibration.intercept) == approx((fit.coef_.item(), offset), abs=1e-6)

    def test_ece(self, parts):
        gaps = np.bincount(np.minimum(self.scores * 10, 9).astype(int), self.truth - self.scores)
        assert cl.evaluate(self.truth, self.scores).ece == approx(np.abs(gaps).sum() / 3000)

    def test_finding_only_when_miscalibrated(self):
        assert [finding.code for finding in cl.evaluate(self.truth, self.scores).findings] == ["miscalibrated"]
        assert cl.evaluate(self.truth, self.calibrated).findings == ()
        assert cl.evaluate(self.truth, self.calibrated).interval("ece").low == 0

    def test_undefined_outside_the_unit_range(self):
        calibration = cl.evaluate(self.truth, self.scores * 2).calibration()
        assert all("outside [0, 1]" in estimate["reason"] for estimate in calibration.to_dict()["metrics"].values())

    def test_separated_classes_have_no_slope(self):
        assert cl.evaluate([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9]).calibration().interval("slope").reason


class TestPrevalenceEstimate:
    truth, scores = synthetic(4000, shift=2.5)
    pool_truth, pool = synthetic(40_000, seed=1, shift=2.5)
    production = np.concatenate([pool[pool_truth][:1000], pool[~pool_truth][:19_000]])

    def test_finds_the_share_and_widens_what_rests_on_it(self):
        estimate = cl.evaluate(self.truth, self.scores).estimate_prevalence(self.production)
        assert 0.03 < estimate.low < 0.05 < estimate.high < 0.07
        assert not estimate.findings
        known, unsure = (cl.evaluate(self.truth, self.scores, prevalence=p).at(0.5) for p in (estimate.value, estimate))
        assert unsure.precision == known.precision
        assert unsure.interval("precision").low < known.interval("precision").low - 0.01
        assert unsure.interval("recall") == known.interval("recall")

    def test_direction_does_not_matter(self):
        reverse = cl.evaluate(self.truth, -self.scores, lower_is_positive=True).estimate_prevalence(-self.production)
        assert reverse == cl.evaluate(self.truth, self.scores).estimate_prevalence(self.production)

    def test_shifted_scores_contradict_the_assumption(self):
        ev = cl.evaluate(self.truth, self.scores)
        estimate = ev.estimate_prevalence(np.sqrt(self.production))
        assert "scores-shifted" in {finding.code for finding in ev.at_prevalence(estimate).findings}


@pytest.mark.parametrize(("rows", "prevalence"), [(30_000, 0.1), (30_000, 0.9), (300_000, 0.4)])
@pytest.mark.parametrize("digits", [4, 12])
def test_the_auc_of_many_rows_with_classes_that_overlap_in_part(rows, prevalence, digits):
    random = np.random.default_rng(rows)
    truth = random.random(rows) < prevalence
    scores = (random.random(rows) + 0.3 * truth).round(digits)
    for sign in (1, -1):
        ranks = stats.rankdata(sign * scores)[truth]
        wins = ranks.sum() - len(ranks) * (len(ranks) + 1) / 2
        assert cl.evaluate(truth, sign * scores).roc_auc == approx(wins / (truth.sum() * (~truth).sum()), abs=1e-13)
