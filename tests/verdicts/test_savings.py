"""A saving is claimed only against a rule that the goal allows, and only if missing answers cannot undo it."""

import numpy as np

import cutline as cl

RANDOM = np.random.default_rng(4)
TRUTH = RANDOM.random(4000) < 0.3
SCORES = RANDOM.normal(size=4000) + 2 * TRUTH
COSTS = cl.Costs(fp=1, fn=5)


def codes(result):
    return [finding.code for finding in result.findings]


def test_a_trivial_rule_that_breaks_the_conditions_is_no_rival():
    # Flagging everything costs 0.7 and the choice over 1, but only flagging nothing, at 1.5, is allowed.
    choice = cl.evaluate(TRUTH, SCORES, costs=COSTS).choose("minimize cost where flag_rate <= 10%")
    assert 0.8 < choice.interval("cost").low < choice.interval("cost").high < 1.4
    assert (codes(choice), choice.overview.verdict.tone) == ([], "met")


def test_a_saving_that_rests_on_missing_answers_is_not_recommended():
    crashed = np.where(TRUTH & (np.arange(4000) % 3 > 0), np.nan, SCORES)
    choice = cl.evaluate(TRUTH, crashed, costs=COSTS, drop_missing=True).choose("minimize cost")
    assert {"missing-answers", "no-better-than-baseline"} <= set(codes(choice))
    assert choice.overview.verdict.tone == "unproven"
    assert "not shown to pay" in str(choice)


def test_the_bound_shown_is_the_one_that_decided():
    crashed = np.where(TRUTH & (np.arange(4000) % 2 > 0), np.nan, SCORES)
    choice = cl.evaluate(TRUTH, crashed, drop_missing=True).choose("maximize specificity where recall >= 0.8")
    assert choice.status == "unproven"
    assert choice.conditions[0].bound < 0.5


def test_the_report_of_a_gate_is_about_the_gated_model():
    models = cl.compare(TRUTH, {"old": SCORES > 1, "new": SCORES > 3})
    verdict = models.check("recall >= -0.01", baseline="old").as_reported().overview.verdict
    assert verdict.reasons[-1] == "The figures below are for 'new'."


def test_swapped_decisions_are_called_worse_than_guessing():
    assert "worse than guessing" in str(cl.confusion(TRUTH, ~TRUTH).findings)


def test_labels_that_go_missing_with_the_score_show_no_saving_and_no_calibration():
    labelled = np.where((SCORES > 1) | (np.arange(4000) % 3 == 0), TRUTH, np.nan)
    evaluation = cl.evaluate(labelled, 1 / (1 + np.exp(-SCORES)), costs=COSTS, drop_missing=True)
    assert evaluation.choose("minimize cost").overview.verdict.tone == "unproven"
    assert evaluation.calibration().verdict == "unproven"


def test_long_names_that_differ_at_the_end_are_told_apart():
    printed = str(cl.compare(TRUTH, {"m" * 70 + "_old": SCORES.round(), "m" * 70 + "_new": SCORES}))
    assert "_new' is better than" in " ".join(printed.split())


def test_the_report_measures_a_saving_against_the_rule_that_the_text_does(reported):
    choice = cl.evaluate(TRUTH, SCORES, costs=COSTS).choose("minimize cost where flag_rate <= 10%")
    saved = f"{1 - choice.confusion.expected_cost / (5 * TRUTH.mean()):.0%}"
    assert f"{saved} less than flagging nothing" in " ".join(str(choice).split())
    assert f"{saved} less than doing nothing" in reported(choice).text
