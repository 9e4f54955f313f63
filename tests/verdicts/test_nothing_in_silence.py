"""What a number rests on is said beside it, and a headline is about what was asked."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_curve

import cutline as cl
from cutline.basics.wording import figure

RANDOM = np.random.default_rng(17)
Y = RANDOM.random(3000) < 0.3
A, B = (1 / (1 + np.exp(2 - lead * Y - RANDOM.normal(size=3000))) for lead in (2, 1.5))
SMALL, SITE, AMOUNT = np.arange(3000) < 600, np.arange(3000) % 6, RANDOM.integers(1, 99, 3000)
TOP = "precision@top=300"


def codes(result):
    return [finding.code for finding in result.findings]


def page(result, **how):
    return " ".join(result.to_text(**how).split())


def test_a_top_of_unequal_sets_points_to_the_flag_rate():
    apart = cl.compare({"a": cl.evaluate(Y[SMALL], A[SMALL]), "b": cl.evaluate(Y[~SMALL], A[~SMALL])}, prevalence=0.3)
    groups = cl.slices(Y, A, by=SMALL)
    gates = groups.check(f"range({TOP}) <= 0.05"), apart.check(f"{TOP} >= 0", baseline="a")
    for result in (*gates, apart.showing(TOP), apart.difference(TOP, "a", "b"), groups.showing(TOP)):
        assert any("precision@flag_rate=0.12" in finding.message for finding in result.findings)
    for result in (cl.slices(Y, A, by=SITE), cl.compare(Y, {"a": A, "b": B})):
        assert "top-of-unequal-sizes" not in codes(result.showing(TOP))


def test_the_calibration_line_counts_what_it_leaves_out():
    ev = cl.evaluate(Y, A.round(1))
    said = f"leave out {np.isin(A.round(1), (0, 1)).sum():,} of 3,000 rows"
    pages = page(ev.calibration()), page(ev, everything=True), page(ev.showing("calibration_slope"))
    assert [text.count(said) for text in (*pages, repr(ev.interval("calibration_intercept")))] == [1] * 4
    assert "score of exactly 0 or 1" in str(ev.plot.calibration().title)
    assert "certain-scores-left-out" not in codes(ev) + codes(cl.evaluate(Y, A).calibration())


def test_groups_are_judged_on_the_metrics_shown():
    groups = cl.slices(Y, np.where(SITE == 4, RANDOM.permutation(A), A), by=SITE)
    for metric in ("gini", "brier"):
        text = page(groups.showing(metric))
        assert f"'4' is worse than the rest beyond chance, in {metric}." in text and "95% interval" in text
        assert "sensitivity" not in text and "assumed" not in text
    assert "none is judged" in page(groups.showing("flag_rate"))
    fine = cl.slices(Y, A, by=SITE).showing("brier")
    assert f"a gap of {figure(fine.gaps()['high'].max())} in brier" in page(fine)


def test_methods_name_their_clusters():
    cmp = cl.compare(Y, {"a": A, "b": B}, cluster=np.arange(3000) // 5)
    assert cmp["a"].interval("auc", method="delong").method == "delong, clustered"
    assert cmp.difference("auc", "a", "b", method="delong").method == "delong, clustered"
    assert cmp.difference("f1", "a", "b", threshold=0.5).method == "paired-dirichlet, clustered"
    with pytest.raises(cl.InputError, match="tested by 'delong'"):
        cmp.difference("auc", "a", "b", method="wilson")
    with pytest.raises(cl.InputError, match="Leave out method"):
        cmp["a"].at(0.5).interval("recall", method="wilson")


def test_a_comparison_for_a_paper_has_its_tests(tmp_path):
    cmp = cl.compare(Y, {"a": A, "b": B}, confidence_level=0.9).showing("auc")
    cl.Outputs(table=tmp_path / "t.md").write(cmp)
    models, tests = (tmp_path / "t.md").read_text().split("\n\n")
    assert "roc_auc (90% interval)" in models and "| difference (90% interval) | p_value | method |" in tests
    assert f"| a minus b | {cmp['a'].roc_auc - cmp['b'].roc_auc:.3f} (" in tests and "| delong |" in tests


@pytest.mark.parametrize("sign", [1, -1])
def test_a_metric_shows_its_own_threshold(sign):
    ev, name = cl.evaluate(Y, sign * A, lower_is_positive=sign < 0), "sensitivity@specificity=0.9"
    fpr, _, cuts = roc_curve(Y, A, drop_intermediate=False)
    expected = [sign * cuts[fpr <= 0.1][-1], sign * np.sort(A)[-300], None]
    assert ev.table(name, TOP, "auc")["threshold"].to_list() == expected
    assert f"{name} is at score {'>=' if sign > 0 else '<='} {expected[0]}" in page(ev.showing(name))
    assert cl.evaluate([1, 0, 1, 0], [9, 5, 5, 2]).table("precision@top=2")["threshold"].item() == 5


def test_strata_without_weights_state_the_assumption():
    text = page(cl.evaluate(Y, A, strata=SMALL))
    assert "sampled at the same rate" in text and "as precise as" not in text
    assert "same rate" not in page(cl.evaluate(Y, A, strata=SMALL, sample_weight=1 + SMALL))


def test_segments_name_a_copy_of_the_score_and_another_way_to_search():
    assert "feature-copies-score" in codes(cl.segments(Y, A, features={"points": 700 - 90 * A}))
    planted = cl.segments(Y, np.where(AMOUNT > 80, 1 - A, A), features={"amount": AMOUNT})
    assert len(planted) and not codes(planted)
    assert "roc_auc" in page(cl.segments(Y, A, features={"site": SITE}))


def test_the_worst_mistakes_show_the_columns_that_make_them_so():
    data = pl.DataFrame({f"unrelated_{n}": B for n in range(8)} | {"y": Y, "judged": A, "amount": AMOUNT})
    assert " y judged amount " in page(cl.Errors("y", "judged", data=data, costs=cl.Costs(fp=1, fn="amount")))


def test_other_ways_to_ask():
    ev = cl.evaluate(Y, A, value=AMOUNT)
    assert ev["partial_auc@specificity=0.9"] == pytest.approx(ev["partial_auc@fpr=0.1"])
    caught = (AMOUNT * Y)[np.argsort(-A)[:300]].sum()
    first = ev.gains().select("value", "cumulative_value_recall").row(0)
    assert first == pytest.approx((caught, caught / (AMOUNT @ Y)))
    with pytest.raises(cl.InputError, match=r"lowest group's value over.*ratio\(fpr\) >= 0.8"):
        cl.slices(Y, A, by=SITE).check("ratio(fpr) <= 1.25", threshold=0.5)
    with pytest.warns(UserWarning, match="outside the scores of 'points'"):
        cl.compare(Y, {"a": A, "points": 600 + 90 * B}).swaps("a", "points", threshold=0.5)
