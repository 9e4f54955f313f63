"""Intervals under weights, strata and clusters, against hand calculations and the plain methods of `validity`."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import cutline as cl
from cutline.counts.hull import hull
from cutline.counts.model_scores import ModelScores
from cutline.counts.sample import MemorySample
from cutline.engines import sizes
from cutline.inference.design import Design
from cutline.inference.gaps import GroupGaps
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.rows import Rows
from cutline.metrics.names import lookup
from cutline.metrics.record import of_kind
from tests.reference import scored_rows, synthetic
from validity.population import CLUSTERED
from validity.standards import Standard


def ends(estimate):
    return estimate.low, estimate.high


def width(estimate):
    return estimate.high - estimate.low


def exact(hits, cases):
    return tuple(stats.binomtest(hits, cases).proportion_ci())


class TestAnAuditThatSawNoMiss:
    """400 of 900 alerts are right. Of the other rows 490 were labelled, each for 100."""

    random = np.random.default_rng(0)
    truth = np.arange(1390) < 400
    weights = np.repeat([1.0, 100.0], [900, 490])
    scores = np.concatenate([random.uniform(0.6, 1, 400), random.uniform(0.5, 0.9, 500), random.uniform(0, 0.4, 490)])

    @pytest.fixture(params=["scores", "labels", "streamed"])
    def matrix(self, request, tmp_path, monkeypatch):
        if request.param == "labels":
            return cl.confusion(self.truth, self.scores >= 0.5, sample_weight=self.weights)
        if request.param == "scores":
            return cl.evaluate(self.truth, self.scores, sample_weight=self.weights).at(0.5)
        monkeypatch.setattr(sizes, "CELLS_IN_MEMORY", 0)
        columns = np.column_stack([self.truth, self.scores, self.weights])
        np.savetxt(tmp_path / "audit.csv", columns, "%g", ",", header="y,s,w", comments="")
        return cl.evaluate("y", "s", sample_weight="w", data=tmp_path / "audit.csv").at(0.5)

    def test_recall_allows_for_heavy_misses(self, matrix):
        # No miss in 490 leaves room for 3.69 of them.
        assert matrix.interval("recall").low == approx(400 / (400 + 369), abs=0.005)
        assert matrix.check("recall >= 0.8").status == "unproven"

    def test_precision_is_binomial(self, matrix):
        assert ends(matrix.interval("precision")) == approx(exact(400, 900))

    def test_no_threshold_proves_more(self):
        evaluation = cl.evaluate(self.truth, self.scores, sample_weight=self.weights)
        statuses = [evaluation.choose(f"maximize precision where recall >= {goal}").status for goal in (0.5, 0.6)]
        assert statuses == ["met", "unproven"]

    def test_even_without_a_false_alert(self):
        kept = self.truth | (self.weights > 1)
        matrix = cl.confusion(self.truth[kept], self.truth[kept], sample_weight=self.weights[kept])
        assert matrix.interval("recall").low < 0.53


def test_an_audit_does_not_crown_the_model_whose_alerts_it_labelled():
    # The other model passes 20 of the 200 positives seen. One heavy positive that only it flags would outweigh them.
    truth, weights = np.arange(800) < 200, np.repeat([1.0, 30.0], [500, 300])
    audited = np.linspace(1, 0, 800)
    other = np.where(np.arange(800) < 20, 0.1, np.where(np.arange(800) >= 790, 0.5, audited))
    for metric in ("recall", "roc_auc"):
        plain, weighted = (
            cl.compare(truth, {"a": audited, "b": other}, threshold=0.375, **options).difference(metric, "a", "b")
            for options in ({}, {"sample_weight": weights})
        )
        assert plain.p_value < 0.001 and weighted.p_value > 0.05


def test_rows_drawn_by_amount_hide_no_heavy_large_amount():
    amounts = np.tile(np.geomspace(1, 100, 100), 8)
    truth, missed = np.arange(800) < 400, np.arange(800) < 100
    options = {"sample_weight": 100 / amounts, "costs": cl.Costs(fp=0, fn=amounts)}
    cost = cl.confusion(truth, truth & ~missed, **options).interval("cost")
    # Every miss stands for the same amount, so their number is all that varies: 100, or up to 122 by Poisson's limit.
    assert 1.18 < cost.high / cost.value < 1.3


def test_one_heavy_row_among_the_flagged_warns_of_more():
    truth, weights = np.arange(1000) < 400, np.where(np.arange(1000) < 799, 1, 20)
    matrix = cl.confusion(truth, np.arange(1000) < 800, sample_weight=weights)
    # One heavy false alarm leaves room for 5.57 of them.
    assert matrix.interval("precision").low < 400 / (799 + 20 * 5.57)


class TestAnAuditThatDrewNoHeavyAlert:
    """200 of 400 alerts are right. Of the passed negatives, 300 stand for themselves and 300 for 50 each."""

    truth, weights = np.arange(1000) < 200, np.repeat([1.0, 50.0], [700, 300])
    in_order = np.linspace(1, 0, 1000)
    mixed = np.concatenate([in_order[:400], np.random.default_rng(0).permutation(in_order[400:])])

    def test_precision_is_binomial_where_the_weights_follow_the_scores(self):
        precision = cl.evaluate(self.truth, self.in_order, sample_weight=self.weights).at(0.6).interval("precision")
        assert ends(precision) == approx(exact(200, 400))

    def test_heavy_alerts_are_allowed_for_where_they_follow_another_model(self):
        evaluation = cl.evaluate(self.truth, self.mixed, sample_weight=self.weights)
        # None seen leaves room for 3.69 of them.
        assert evaluation.at(0.6).interval("precision").low == approx(200 / (400 + 50 * 3.69), abs=0.02)
        goal = "maximize recall where precision >= 0.7"
        assert evaluation.choose(goal).status == "unproven"
        assert cl.evaluate(self.truth, self.in_order, sample_weight=self.weights).choose(goal).status == "met"

    def test_a_threshold_below_the_audits_own_takes_in_heavy_rows(self):
        # Only the alerts are light, and 100 more of them would fit between 0.5 and 0.6.
        scores, weights = self.in_order - 0.11 * (np.arange(1000) >= 400), np.repeat([1.0, 50.0], [400, 600])
        evaluation = cl.evaluate(self.truth, scores, sample_weight=weights)
        assert ends(evaluation.at(0.6).interval("precision")) == approx(exact(200, 400))
        assert evaluation.at(0.5).interval("precision").low == approx(200 / (400 + 50 * 3.69), abs=0.02)

    def test_decisions_alone_cannot_rule_them_out(self):
        precision = cl.confusion(self.truth, self.in_order >= 0.6, sample_weight=self.weights).interval("precision")
        assert precision.low == approx(200 / (400 + 50 * 3.69), abs=0.02)


@pytest.mark.parametrize("misses", [0, 7])
def test_weights_by_class_leave_recall_binomial(misses):
    truth, flagged = np.arange(300) < 100, (np.arange(300) >= misses) & (np.arange(300) < 110)
    matrix = cl.confusion(truth, flagged, sample_weight=np.where(truth, 1, 100))
    assert ends(matrix.interval("recall")) == approx(exact(100 - misses, 100))


class TestVariance:
    influence = np.array([3.0, 1, 2, -1, -4, -1])

    def design(self, **columns):
        return Design(*np.ones((3, 6)), **{name: np.array(codes) for name, codes in columns.items()})

    def test_of_clusters(self):
        # The totals are 4, 1 and -5.
        assert self.design(cluster=[0, 0, 1, 1, 2, 2]).variance(self.influence) == approx((42 * 3 / 2, 2))

    def test_of_strata(self):
        # Around their means of 2 and -2, the squares add up to 2 and 6.
        assert self.design(stratum=[0, 0, 0, 1, 1, 1]).variance(self.influence).value == approx(8 * 3 / 2)

    def test_of_clusters_within_strata(self):
        nested = self.design(cluster=range(6), stratum=[0, 0, 0, 1, 1, 1])
        assert nested.variance(self.influence) == approx((8 * 3 / 2, 4))

    def test_clusters_across_strata_gain_nothing_from_them(self):
        crossed = self.design(cluster=[0, 0, 1, 1, 2, 2], stratum=[0, 0, 0, 1, 1, 1])
        assert crossed.variance(self.influence) == approx((63, 2))


def test_strata_that_differ_narrow_an_interval():
    stratum = np.arange(2000) // 1000
    truth, right = np.arange(2000) % 2 == 0, np.arange(2000) % 1000 < np.where(stratum, 100, 900)
    plain, stratified = (
        cl.confusion(truth, truth == right, **options).interval("accuracy") for options in ({}, {"strata": stratum})
    )
    assert width(stratified) / width(plain) == approx((0.09 / 0.25) ** 0.5, abs=0.02)


def clustered_recall(clusters, misses):
    """Each cluster has 20 positives and 20 negatives. The misses go to one cluster after another."""
    cluster, truth = np.arange(40 * clusters) % clusters, np.arange(40 * clusters) < 20 * clusters
    return cl.confusion(truth, truth & (np.arange(len(truth)) >= misses), cluster=cluster)


def test_one_more_cluster_changes_little():
    widths = np.array([width(clustered_recall(count, 3 * count).interval("recall")) for count in range(8, 40)])
    assert (widths[:-1] / widths[1:]).max() < 1.15


def test_one_more_error_changes_little():
    widths = np.array([width(clustered_recall(40, misses).interval("recall")) for misses in range(20)])
    assert np.abs(np.log(widths[:-1] / widths[1:])).max() < np.log(1.25)
    widths = np.array([width(cl.Confusion(tp=60, fp=20, fn=fn, tn=90).interval("youden_j")) for fn in range(12)])
    assert np.abs(np.diff(widths, 2)).max() < 0.01


def test_large_clusters_that_are_harder_warn_of_larger_ones():
    sizes = np.repeat([20, 40, 80, 160], [12, 8, 4, 1])
    cluster, place = np.repeat(np.arange(25), sizes), np.concatenate([np.arange(size) for size in sizes])
    missed, truth = place < (sizes**2 / 400)[cluster], np.ones(len(cluster), bool)
    low = cl.confusion(truth, ~missed, cluster=cluster, pos_label=True).interval("recall").low
    # Korn and Graubard's limit knows only the clusters seen.
    assert low < Standard(truth, 1.0 - missed, 0.5, {"cluster": cluster}).limits("sensitivity")[0] - 0.05


def test_without_an_error_each_cluster_is_one_case():
    assert ends(clustered_recall(40, 0).interval("recall")) == approx(exact(40, 40))


def test_twenty_clusters_are_about_as_sharp_as_korn_and_graubard():
    population = CLUSTERED["20 clusters of 100"]
    truth, scores, options = population.draw(np.random.default_rng(0))
    evaluation = cl.evaluate(truth, scores, threshold=population.threshold, **options)
    for name in ("sensitivity", "precision", "roc_auc"):
        low, high = Standard(truth, scores, population.threshold, options).limits(name)
        assert 0.95 < width(evaluation.interval(name)) / (high - low) < 1.3


def test_the_data_needed_is_counted_in_clusters():
    [condition] = clustered_recall(12, 36).check("recall >= 0.82").to_dict()["conditions"]
    assert condition["of"] == "clusters"
    statuses = [
        clustered_recall(count, 3 * count).check("recall >= 0.82").status
        for count in (condition["needed"] - 2, condition["needed"] + 2)
    ]
    assert statuses == ["unproven", "met"]


def scored(truth, scores, weights=None, cluster=None):
    sums = {} if weights is None else {"weight": weights, "square": weights**2}
    return ModelScores.of(MemorySample(Rows(truth, {"": scores}, sums, cluster)), "", False)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_prevalence_for_all_groups_is_the_equivalent_weights(weighted, clustered):
    truth, scores = synthetic(400)
    own = np.random.default_rng(0).lognormal(size=400) if weighted else np.ones(400)
    totals = own @ truth, own @ ~truth
    equivalent = own * np.where(truth, 0.02 / totals[0], 0.98 / totals[1])
    plain = Scenario.of(costs=cl.Costs(fp=1, fn=5))
    # The last group has no positives.
    group = np.where(~truth & (np.arange(400) < 60), 2, np.arange(400) % 2)

    def results(weights, scenario):
        cluster = np.arange(400) // 6 if clustered else None
        models = [
            scored(*(None if column is None else column[group == code] for column in (truth, scores, weights, cluster)))
            for code in range(3)
        ]
        found = []
        for metric in of_kind("threshold", "ranking", "probability"):
            each = [
                MatrixInference(model.table(np.array([0.4])), scenario)
                if metric.kind == "threshold"
                else ScoreInference(model, scenario)
                for model in models
            ]
            if metric.name != "mann_whitney_u":
                found += [end for one in each for end in (one.value(metric), *ends(one.interval(metric)))]
                found += GroupGaps(metric, each).gap_limits(0.025, 1).tolist()
        return found

    stated = results(own if weighted else None, replace(plain.at(0.02), pooled=totals))
    assert stated == approx(results(equivalent, plain), nan_ok=True, rel=1e-5)


def test_a_groups_share_of_positives():
    assert Scenario(0.1, pooled=(50, 50)).share_of_positives(30, 10) == approx(3 / (3 + 9))
    assert [Scenario(0.1).share_of_positives(30, 10), Scenario().share_of_positives(30, 10)] == [0.1, 0.75]


def test_mcnemar_beside_a_vast_agreement():
    models, frequency = {"a": [1, 1, 0, 0], "b": [1, 0, 1, 0]}, [10**12, 30, 5, 10**12]
    difference = cl.compare([1, 1, 1, 0], models, frequency=frequency).difference("accuracy", "a", "b")
    assert difference.p_value == approx(stats.binomtest(5, 35).pvalue)
    assert 0 < difference.low < difference.value < difference.high


@pytest.mark.parametrize("cells", [(10**11, 0, 0, 1), (1, 0, 0, 10**11), (0, 10**11, 1, 0)])
def test_mcc_of_lopsided_counts(cells):
    assert abs(cl.Confusion(**dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True))).mcc) == 1


@pytest.mark.parametrize("truth", [(0, 1, 0), (1, 0, 1), (0, 1, 1), (0, 0, 1), (1, 1, 0), (1, 0, 0)])
def test_the_hull_keeps_its_ends_beside_a_vast_weight(truth):
    truth, scores, weights = np.array(truth, bool), np.array([0.1, 0.5, 0.9]), np.array([1, 1e17, 1])
    cuts, table = hull(scored(truth, scores, weights).ranking)
    assert (cuts[-1], table.flagged_cases[0], table.flagged_cases[-1]) == (0.1, 0, 3)
    assert cl.evaluate(truth, scores, sample_weight=weights).calibration().curve()["observed"].is_between(0, 1).all()


def test_a_huge_amount_that_both_models_catch_hides_no_difference():
    truth, amounts = np.arange(1000) < 300, np.append(1e6, np.linspace(10, 30, 999))
    both = cl.compare(truth, {"a": truth, "b": np.arange(1000) < 200}, costs=cl.Costs(fp=1, fn=amounts))
    assert both.difference("cost", "a", "b").p_value < 1e-6
    assert both.check("cost <= 0", baseline="b").status == "unproven"


@settings(max_examples=25)
@given(scored_rows(12), st.sampled_from(["plain", "prevalence", "sample_weight", "cluster", "strata"]))
def test_a_difference_lies_within_its_interval_and_its_range(rows, design):
    truth, scores = rows
    place = np.arange(len(truth))
    options = {"prevalence": 0.01, "sample_weight": 3.0**place, "cluster": place // 3, "strata": place % 2}
    models = {"a": np.asarray(scores, float).clip(0, 1), "b": place / 12}
    both = cl.compare(truth, models, threshold=0.5, **{name: options[name] for name in options.keys() & {design}})
    for name in ("roc_auc", "average_precision", "ks", "brier", "recall", "precision", "mcc", "lift"):
        difference, (low, high) = both.difference(name, "a", "b"), lookup(name).range
        assert difference.reason or low - high <= difference.low <= difference.value <= difference.high <= high - low
