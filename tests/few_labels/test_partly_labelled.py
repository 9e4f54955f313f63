"""Rows of which only some have a truth, and judges."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats
from sklearn import metrics

import cutline as cl
from tests.engines.synthetic import assert_same

PARTLY = {"partly_labelled": True}


def verified(*cells):
    """From (decision, positives, negatives, unlabelled) for each decision."""
    rows = [
        (truth, own) for own, *sizes in cells for truth, n in zip((1, 0, None), sizes, strict=True) for _ in range(n)
    ]
    return tuple(map(list, zip(*rows, strict=True)))


def audit(rows=20_000, seed=0):
    """Every alert has a label, and one in 20 of the rest."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.05
    score = special.expit(2.5 * (random.standard_normal(rows) + 2.5 * truth) - 6)
    known = (score >= 0.5) | (random.random(rows) < 0.05)
    return pl.DataFrame(
        {
            "truth": truth,
            "label": pl.Series(np.where(known, truth, np.nan)).fill_nan(None).cast(pl.Int8),
            "score": score,
            "rival": random.random(rows) + 0.3 * truth,
            "group": random.choice(["a", "b"], rows),
            "amount": random.lognormal(3, 0.5, rows),
        }
    )


AUDIT = audit()
WHOLE = cl.evaluate("truth", "score", data=AUDIT)


def holds(estimate, value):
    return estimate.low <= value <= estimate.high


def test_begg_and_greenes_correction():
    # 100 flagged, of which 80 are verified; 900 passed, of which 90 are. So TP 75, FP 25, FN 50 and TN 850.
    matrix = cl.confusion(*verified((1, 60, 20, 20), (0, 5, 85, 810)), **PARTLY)
    assert (matrix.sensitivity, matrix.specificity) == approx((75 / 125, 850 / 875))
    assert (matrix.precision, matrix.prevalence) == approx((0.75, 0.125))
    assert matrix.to_dict()["unlabelled"] == 830


@given(st.lists(st.integers(5, 60), min_size=4, max_size=4), st.integers(0, 40), st.integers(0, 3000))
def test_each_decisions_labels_stand_for_its_rows(labels, flagged, passed):
    tp, fp, fn, tn = labels
    matrix = cl.confusion(*verified((1, tp, fp, flagged), (0, fn, tn, passed)), **PARTLY)
    hits, misses = tp * (1 + flagged / (tp + fp)), fn * (1 + passed / (fn + tn))
    assert matrix.sensitivity == approx(hits / (hits + misses))
    assert holds(matrix.interval("sensitivity"), matrix.sensitivity)


def test_an_audits_precision_is_about_the_exact_binomial():
    precision = cl.confusion(*verified((1, 150, 50, 0), (0, 4, 196, 19_800)), **PARTLY).interval("precision")
    exact = stats.binomtest(150, 200).proportion_ci()
    assert (precision.low, precision.high) == approx(tuple(exact), abs=0.005)


def test_with_every_label_nothing_changes():
    assert cl.evaluate("truth", "score", data=AUDIT, **PARTLY).to_dict() == WHOLE.to_dict()


def test_it_finds_where_the_share_labelled_changes():
    found = cl.evaluate("label", "score", data=AUDIT, **PARTLY)
    naive = cl.evaluate("label", "score", data=AUDIT, drop_missing=True)
    true = WHOLE.at(0.5).sensitivity
    assert holds(found.at(0.5).interval("sensitivity"), true)
    assert not holds(naive.at(0.5).interval("sensitivity"), true)
    assert found.at(0.5).precision == approx(WHOLE.at(0.5).precision, abs=0.005)
    assert holds(found.interval("roc_auc"), WHOLE.roc_auc)
    assert any("partly_labelled" in finding.message for finding in naive.findings)


def test_the_order_of_the_rows_changes_nothing():
    frames = (AUDIT, AUDIT.sample(fraction=1, shuffle=True, seed=1))
    assert_same(*(cl.evaluate("label", "score", data=frame, **PARTLY).to_dict() for frame in frames))


def test_a_range_without_labels_could_be_anything():
    matrix = cl.confusion(*verified((1, 80, 20, 0), (0, 0, 0, 900)), **PARTLY)
    sensitivity = matrix.interval("sensitivity")
    assert sensitivity.low <= 80 / 980
    assert sensitivity.high == 1
    assert matrix.precision == approx(0.8)
    assert matrix.check("sensitivity >= 0.2").status == "unproven"
    assert matrix.check("precision >= 0.6").status == "met"
    [finding] = [own for own in matrix.findings if own.code == "unlabelled-range"]
    assert "900 rows" in finding.message


def test_no_threshold_proves_recall_from_alerts_alone():
    alerts = AUDIT.with_columns(label=pl.when(pl.col("score") >= 0.5).then("label"))
    found = cl.evaluate("label", "score", data=alerts, **PARTLY)
    choice = found.choose("maximize precision where recall >= 0.8")
    assert choice.status != "met" or choice.threshold < 0.01


def test_without_any_label_it_says_so():
    with pytest.raises(cl.InputError, match="each of the 10 rows lacks a label"):
        cl.evaluate([None] * 10, np.arange(10) / 10, **PARTLY)


def test_choices_costs_comparisons_groups_and_the_report(tmp_path):
    options = {"data": AUDIT, **PARTLY}
    choice = cl.evaluate("label", "score", **options).choose("maximize recall where precision >= 0.7")
    assert choice.status == "met"
    assert WHOLE.at(choice.threshold).precision >= 0.7
    assert "labelled of 20,000" in choice.report(tmp_path / "report.html").read_text("utf-8")

    costs = cl.Costs(fp=3, fn="amount")
    true = cl.evaluate("truth", "score", data=AUDIT, costs=costs).at(0.5).expected_cost
    assert holds(cl.evaluate("label", "score", costs=costs, **options).at(0.5).interval("expected_cost"), true)

    comparison = cl.compare("label", ["score", "rival"], **options)
    assert comparison.winner == "score"
    assert holds(comparison["rival"].interval("roc_auc"), metrics.roc_auc_score(AUDIT["truth"], AUDIT["rival"]))

    own = AUDIT.filter(group="a")
    true = metrics.recall_score(own["truth"], own["score"] >= 0.5)
    assert holds(cl.slices("label", "score", by="group", **options)["a"].at(0.5).interval("recall"), true)


def test_groups_that_are_labelled_at_different_rates():
    keen = (pl.col("group") == "a") & (pl.int_range(pl.len()) % 2 == 0)
    rows = AUDIT.with_columns(label=pl.when(keen).then(pl.col("truth").cast(pl.Int8)).otherwise("label"))
    found = cl.slices("label", "score", by="group", data=rows, **PARTLY)
    for group in "ab":
        true = cl.evaluate("truth", "score", data=rows.filter(group=group)).at(0.5)
        assert all(holds(found[group].at(0.5).interval(name), true[name]) for name in ("recall", "specificity"))


def test_nothing_firm_is_said_of_rows_without_labels():
    options = {"data": AUDIT.with_columns(label=pl.when(pl.col("score") >= 0.5).then("label")), **PARTLY}
    found = cl.evaluate("label", "score", costs=cl.Costs(fp=1, fn=20), **options)
    for call in (found.net_benefit, found.cost_curve):
        with pytest.raises(cl.InputError, match="could be anything"):
            call()
    assert cl.compare("label", ["score", "rival"], **options).to_dict()["never_best"] is None
    said = " ".join(str(found.choose("minimize expected_cost")).split())
    assert "does not beat" not in said
    assert "It stays within" not in said


def test_empty_cells_that_may_mean_negative():
    found = cl.evaluate("label", "score", data=AUDIT.with_columns(pl.col("label").replace(0, None)), **PARTLY)
    assert "one-class-labelled" in {finding.code for finding in found.findings}


def test_many_classes():
    # Each answer's labelled rows stand for all with that answer: 2, 5 and 1 each.
    cells = {("a", "a"): 40, ("b", "a"): 10, (None, "a"): 50, ("b", "b"): 30, ("c", "b"): 10, (None, "b"): 160}
    rows = [pair for pair, n in (cells | {("c", "c"): 45, ("a", "c"): 5}).items() for _ in range(n)]
    found = cl.multiclass(*map(list, zip(*rows, strict=True)), **PARTLY)
    assert found.accuracy == approx((80 + 150 + 45) / 350)
    assert (found["b"].precision, found["b"].recall) == approx((0.75, 150 / 170))
    assert holds(found["b"].interval("recall"), 150 / 170)


class TestJudges:
    random = np.random.default_rng(3)
    truth = random.random(20_000) < 0.5
    answers = truth ^ (random.random(20_000) < 0.2)
    good, useless = truth ^ (random.random(20_000) < 0.05), random.random(20_000) < 0.5
    labels = np.where(np.arange(20_000) < 300, truth, np.nan)

    def judged(self, judge):
        return cl.confusion(self.labels, self.answers, judge=judge, **PARTLY)

    def width(self, judge):
        accuracy = self.judged(judge).interval("accuracy")
        assert holds(accuracy, (self.truth == self.answers).mean())
        return accuracy.high - accuracy.low

    def test_a_good_one_narrows_and_a_bad_one_costs_little(self):
        exact = stats.binomtest(int((self.truth == self.answers)[:300].sum()), 300).proportion_ci()
        assert self.width(self.good) < 0.75 * (exact.high - exact.low)
        assert self.width(self.useless) < 1.15 * (exact.high - exact.low)

    def test_one_that_was_never_seen_to_err_still_might(self):
        # Were 1 in 300 of its answers wrong, the 300 labels would often show none.
        accuracy = self.judged(self.truth).interval("accuracy")
        assert min(accuracy.high - accuracy.value, accuracy.value - accuracy.low) > 1.5 / 300

    def test_one_that_is_always_wrong_is_as_good(self):
        assert self.width(~self.good) == approx(self.width(self.good))

    def test_its_agreement_and_worth_are_told(self):
        result = self.judged(self.good)
        facts = result.to_dict()
        assert facts["judge"]["value"] == approx((self.good == self.truth)[:300].mean(), abs=0.02)
        assert facts["labels_at_random"]["accuracy"] > 550
        assert "labels at random" in " ".join(str(result).split())

    def test_it_lets_a_goal_be_proven_more_tightly(self):
        scores = self.truth * 1.6 + np.random.default_rng(5).standard_normal(20_000)
        goal = "maximize specificity where recall >= 0.75"
        good, useless = (
            cl.evaluate(self.labels, scores, judge=judge, **PARTLY).choose(goal).conditions[0]
            for judge in (self.good, self.useless)
        )
        assert good.status == useless.status == "met"
        assert good.value - good.bound < 0.85 * (useless.value - useless.bound)

    def test_it_may_give_scores(self):
        scores = self.truth * 3.0 + np.random.default_rng(4).standard_normal(20_000)
        unsure = np.where(np.arange(20_000) % 50, scores.astype(str), "unsure")
        assert max(self.width(scores), self.width(unsure)) < 0.9 * self.width(self.useless)
        judge = self.judged(scores).to_dict()["judge"]
        assert judge["value"] == approx(metrics.roc_auc_score(self.truth[:300], scores[:300]), abs=0.02)

    def test_it_may_be_unsure_or_silent(self):
        words = np.where(self.good, "True", "false").astype(object)
        words[::10], words[5::20] = "unsure", None
        assert self.width(words) < 0.95 * self.width(self.useless)
        result = self.judged(words)
        assert result.to_dict()["judge"]["value"] == approx((self.good == self.truth)[:300].mean(), abs=0.02)
        assert "'unsure'" in next(own.message for own in result.findings if own.code == "unmatched-judge")

    def test_answers_in_other_words_are_no_disagreement(self):
        assert "judge" not in self.judged(np.where(self.good, "rude", "fine")).to_dict()


def test_the_command(cutline, tmp_path):
    AUDIT.write_csv(path := tmp_path / "audit.csv")
    words = ["evaluate", path, "--truth", "label", "--score", "score", "--threshold", 0.5, "--judge", "rival", "--json"]
    expected = cl.evaluate("label", "score", data=AUDIT, judge="rival", **PARTLY).at(0.5).to_dict()
    found = cutline(*words, "--partly-labelled").json
    assert_same(found["metrics"]["sensitivity"], expected["metrics"]["sensitivity"])
    assert "--partly-labelled" in cutline(*words[:6]).err
