"""A quick subset of `make validity`, with limits loosened by three standard errors of its fewer runs."""

import math

import pytest

from validity.targets import LIMITS
from validity.worker import run

RUNS = 120


@pytest.mark.parametrize(
    ("study", "setting"),
    [
        ("intervals", "20 positives, 50%"),
        ("intervals", "300 of each, stated 2%"),
        ("guarantees", "200 positives, 30%"),
        ("comparisons", "300 positives, 20%, tied"),
        ("clusters", "30 clusters of 20"),
    ],
)
def test_error_rates(study, setting):
    measures, slack = run(study, setting, RUNS), 3 * math.sqrt(0.05 * 0.95 / RUNS)
    for measure, share in measures.items():
        if measure.startswith("sample-only") and "specificity" in measure:
            # The simulation can tell: without the guarantee, the goal is broken far more often.
            assert share > 0.3
        for low, high in (ends for kind, ends in LIMITS.items() if measure.startswith(kind)):
            assert low - slack <= share <= high + slack, measure
