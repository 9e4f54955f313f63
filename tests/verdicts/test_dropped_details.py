"""Rows that are dropped for a missing amount, weight or second answer never help."""

import numpy as np
import pytest

import cutline as cl

RANDOM = np.random.default_rng(4)
TRUTH = RANDOM.random(6000) < 0.2
SCORES = RANDOM.normal(size=6000) + 2 * TRUTH
BY_CHANCE = RANDOM.random(6000) < 0.3
ROLES = {
    "amount": lambda column: {"costs": cl.Costs(fp=5, fn=column)},
    "weight": lambda column: {"sample_weight": column},
    "frequency": lambda column: {"frequency": column},
}


def gate(blank, role, requirement):
    options = ROLES[role](np.where(blank, np.nan, 2.0))
    return cl.evaluate(TRUTH, SCORES, drop_missing=True, **options).check(requirement, threshold=1.5)


@pytest.mark.parametrize("role", ROLES)
def test_values_that_go_missing_on_the_misses_prove_nothing(role):
    assert (SCORES[TRUTH] >= 1.5).mean() < 0.72
    check = gate(TRUTH & (SCORES < 1), role, "recall >= 0.75")
    assert check.status == "unproven"
    assert "values-missing-with-outcome" in [finding.code for finding in check.findings]


def test_values_that_go_missing_in_one_class_prove_nothing():
    assert gate(~TRUTH & BY_CHANCE, "amount", "precision >= 0.7").status == "unproven"


@pytest.mark.parametrize("role", ROLES)
def test_values_that_go_missing_by_chance_do_no_harm(role):
    assert gate(BY_CHANCE, role, "recall >= 0.6").status == "met"


def test_rows_that_neither_model_answered_count_against_both():
    # The gain in recall is about 0.34 on the answered rows, and so 0.24 on all.
    old, new = (np.where(BY_CHANCE, np.nan, SCORES + shift) for shift in (-1, 0))
    models = cl.compare(TRUTH, {"old": old, "new": new}, threshold=1, drop_missing=True)
    assert [models.check(f"recall >= {gain}", baseline="old").status for gain in (0.18, 0.27)] == ["met", "unproven"]


def test_a_choice_shows_the_answered_rows_and_proves_on_all():
    answered = np.arange(6000) % 20 > 0
    evaluation = cl.evaluate(TRUTH, np.where(answered, SCORES, np.nan), drop_missing=True)
    choice = evaluation.choose("maximize specificity where recall >= 0.85")
    caught = TRUTH & answered & (choice.threshold <= SCORES)
    assert choice.conditions[0].value == pytest.approx(caught.sum() / (TRUTH & answered).sum())
    assert 0.85 <= choice.conditions[0].bound < caught.sum() / TRUTH.sum()
    assert choice.interval("specificity").value == pytest.approx(choice.confusion.specificity, abs=0.01)
