import pytest

import cutline as cl
from tests.reference import synthetic

GOOD = {"tp": 150, "fp": 20, "fn": 30, "tn": 300}


@pytest.mark.parametrize(
    ("arguments", "codes"),
    [
        (GOOD, []),
        (GOOD | {"costs": cl.Costs(fp=1, fn=2)}, []),
        (GOOD | {"prevalence": 0.01}, ["accuracy-misleads"]),
        (GOOD | {"costs": cl.Costs(fp=100, fn=1)}, ["no-better-than-baseline"]),
        (GOOD | {"costs": cl.Costs(fp=-1, fn=1)}, ["one-decision-dominates", "no-better-than-baseline"]),
        (GOOD | {"costs": cl.Costs(tp=3, fp=1, fn=2)}, ["one-decision-dominates", "no-better-than-baseline"]),
        ({"tp": 50, "fp": 50, "fn": 50, "tn": 50}, ["no-better-than-baseline"]),
        ({"tp": 0, "fp": 0, "fn": 50, "tn": 5000}, ["accuracy-misleads", "no-better-than-baseline"]),
        ({"tp": 19, "fp": 1, "fn": 1, "tn": 40}, ["few-positives"]),
        ({"tp": 40, "fp": 1, "fn": 1, "tn": 19}, ["few-negatives"]),
    ],
)
def test_of_a_matrix(arguments, codes):
    assert [finding.code for finding in cl.Confusion(**arguments).findings] == codes


def test_of_scores():
    truth, scores = synthetic(1000)

    def codes(scores, **options):
        return [finding.code for finding in cl.evaluate(truth, scores, **options).findings]

    assert codes(scores) == []
    assert codes(-scores) == codes(scores, lower_is_positive=True) == ["scores-reversed"]
    assert codes(-scores, lower_is_positive=True) == []
    assert codes(scores[::-1] + 1) == ["no-better-than-baseline"]
    assert codes(scores > 0.5) == ["scores-look-like-decisions"]
