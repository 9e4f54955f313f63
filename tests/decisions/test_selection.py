"""What follows from a choice: its values on new data, the room around it, and its lead over another."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import cutline as cl
from cutline.metrics.record import of_kind
from tests.reference import counts_of, scored_rows, synthetic

GOALS = [
    "maximize sensitivity where lr_positive >= 10",
    "maximize specificity where lr_negative <= 0.2",
    "maximize f1",
    "maximize lift",
    "minimize mcc",
    "minimize cost",
    "minimize cost where flag_rate <= 0.3",
    "recall >= 0.5 and precision >= 0.5",
]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("seed", range(4))
def test_every_expected_value_follows_from_the_expected_rates(goal, seed):
    truth, scores = synthetic(110, seed, prevalence=0.36)
    choice = cl.evaluate(truth, scores, costs=cl.Costs(fp=1, fn=2)).choose(goal, guarantee=False)
    tpr, fpr, share = choice.interval("tpr").value, choice.interval("fpr").value, truth.mean()
    precision = tpr * share / (tpr * share + fpr * (1 - share))
    with np.errstate(divide="ignore"):
        ratios = np.divide([tpr, 1 - tpr], [fpr, 1 - fpr])
    by_hand = {
        "specificity": 1 - fpr,
        "lr_positive": ratios[0],
        "lr_negative": ratios[1],
        "precision": precision,
        "lift": precision / share,
        "f1": stats.hmean([precision, tpr]),
        "expected_cost": 2 * (1 - tpr) * share + fpr * (1 - share),
    }
    assert {name: choice.interval(name).value for name in by_hand} == approx(by_hand)


@given(scored_rows(), st.sampled_from(GOALS), st.booleans(), st.booleans(), st.sampled_from([None, 0.01]))
def test_an_expected_value_lies_within_its_interval_and_its_range(rows, goal, guarantee, uneven, prevalence):
    weights, amounts = np.random.default_rng(0).lognormal(size=(2, len(rows[0])))
    costs = cl.Costs(fp=1, fn=amounts if uneven else 2)
    ev = cl.evaluate(*rows, sample_weight=weights if uneven else None, costs=costs, prevalence=prevalence)
    choice = ev.choose(goal, guarantee=guarantee)
    for metric in of_kind("threshold"):
        if (expected := choice.interval(metric.name)).reason is None:
            low, high = metric.range
            assert low - 1e-12 <= expected.low <= expected.value <= expected.high <= high + 1e-12
    assert (choice.interval("cost").value >= 0) == (choice.status != "failed")
    if choice.status == "met":
        assert choice.about_as_good[0] <= choice.threshold <= choice.about_as_good[1]
        assert choice.leeway is None or choice.leeway.prevalence[0] <= ev.prevalence + 1e-12


def test_a_threshold_that_could_not_have_been_another_is_not_flattered():
    truth, scores = synthetic(2000)
    choice = cl.evaluate(truth, (scores > 0.4) * 1.0).choose("maximize youden_j")
    assert choice.expected.value == approx(choice.confusion.youden_j)


@pytest.mark.parametrize("seed", range(8))
def test_no_threshold_that_is_about_as_good_gives_up_much_of_the_savings(seed):
    truth, scores = synthetic(4000, seed, prevalence=0.1)
    random = np.random.default_rng(seed)
    amounts, weights = random.lognormal(3, 2, 4000), random.lognormal(size=4000)
    options = {"sample_weight": weights, "cluster": random.integers(0, 60, 4000)}
    choice = cl.evaluate(truth, scores, costs=cl.Costs(fp=15, fn=amounts), **options).choose("minimize cost")
    low, high = choice.about_as_good

    def cost(threshold):
        return weights @ np.where(scores >= threshold, 15 * ~truth, amounts * truth)

    best, trivial = cost(choice.threshold), min(cost(0), cost(2))
    inside = [low, high, *scores[(low <= scores) & (scores <= high)]]
    assert max(map(cost, inside)) - best <= 0.1 * (trivial - best)


@pytest.mark.parametrize("seed", range(4))
def test_about_as_good_ends_at_the_first_threshold_whose_paired_loss_may_matter(seed):
    truth, scores = synthetic(3000, seed)
    choice = cl.evaluate(truth, scores).choose("maximize accuracy")
    chosen = (scores >= choice.threshold) == truth
    level_error = (chosen.mean() - stats.beta.ppf(0.025, chosen.sum(), (~chosen).sum() + 1)) / stats.norm.ppf(0.975)
    margin = min(level_error, 0.1 * (chosen.mean() - (~truth).mean()))

    def is_close(threshold):
        differ = chosen * 1 - ((scores >= threshold) == truth)
        return (differ.sum() + np.sqrt((differ**2).sum())) / 3000 <= margin

    low, high = choice.about_as_good
    assert all(map(is_close, [high, *scores[(low <= scores) & (scores <= high)]]))
    assert not is_close(scores[scores < low].max())
    assert not is_close(np.sort(scores[scores >= high])[1])


def test_about_as_good_does_not_jump_over_a_valley():
    truth = np.repeat([1, 0, 1, 0], [100, 60, 59, 200])
    choice = cl.evaluate(truth, -np.arange(419)).choose("maximize accuracy")
    assert choice.about_as_good[0] > -110
    choice = cl.evaluate(truth, -np.arange(419)).choose("accuracy >= 0.8", guarantee=False)
    assert choice.about_as_good == (-123, -75)


@pytest.mark.parametrize("guarantee", [True, False])
@pytest.mark.parametrize(("metric", "sign", "target"), [("flag_rate", -1, 0.01), ("precision", 1, 0.6)])
def test_the_leeway_keeps_the_conditions(guarantee, metric, sign, target):
    ev = cl.evaluate(*synthetic(20_000, prevalence=0.02, shift=2.5), costs=cl.Costs(fp=1, fn=20))
    choice = ev.choose(f"minimize cost where {metric} {'>=' if sign > 0 else '<='} {target}", guarantee=guarantee)
    low, high = choice.leeway.prevalence
    assert 0 < low <= ev.prevalence <= high
    assert low < high
    for prevalence in np.linspace(low, min(high, 0.999), 5):
        assert sign * (ev.at_prevalence(prevalence).at(choice.threshold)[metric] - target) >= -1e-9


def test_the_leeway_knows_that_a_rarer_class_leaves_room_for_more_flags():
    ev = cl.evaluate(*synthetic(20_000, prevalence=0.02, shift=2.5), costs=cl.Costs(fp=1, fn=200))
    goal = "minimize cost where flag_rate <= 1%"
    choice = ev.choose(goal, guarantee=False)
    rarer = ev.at_prevalence(choice.leeway.prevalence[0])
    best = rarer.choose(goal, guarantee=False).confusion.expected_cost
    assert rarer.at(choice.threshold).expected_cost / best == approx(1.1, abs=0.02)


def test_tied_float32_scores_of_the_credit_data(real_data):
    credit = pl.read_csv(real_data / "credit_scores.csv")
    scores = credit["forest"].to_numpy().astype(np.float32)
    choice = cl.evaluate(credit["outcome"] == "bad", scores).choose("maximize specificity where recall >= 56%")
    assert sum(score >= choice.threshold for score in scores.tolist()) == (scores >= choice.threshold).sum() == 332


@given(st.sampled_from([np.float32, np.float16]), st.booleans(), st.integers(-3000, 3000), st.integers(1, 3))
def test_a_threshold_decides_alike_in_a_wider_type(dtype, lower, thousandths, step):
    scores = (np.array([thousandths + step, thousandths]) / 1000).astype(dtype)[:: -1 if lower else 1]
    for truth, goal in (([1, 0], "maximize youden_j"), ([0, 1], "maximize recall")):
        choice = cl.evaluate(truth, scores, lower_is_positive=lower).choose(goal)
        for same in (scores.astype(np.float32), scores.tolist(), [float(str(score)) for score in scores]):
            wide = cl.evaluate(truth, same, lower_is_positive=lower).at(choice.threshold)
            assert counts_of(wide) == counts_of(choice.confusion)


@pytest.mark.parametrize("flags", [0, 1])
@pytest.mark.parametrize(
    "design",
    [{}, {"cluster": np.arange(600) // 6}, {"sample_weight": 1 + np.arange(600) % 3}, {"strata": np.arange(600) % 3}],
)
def test_a_trivial_rule_has_exact_rates(flags, design):
    truth, scores = synthetic(600, prevalence=0.5, shift=0.1)
    scores[[truth.argmin(), truth.argmax()]] = 1, 0
    costs = cl.Costs(fp=1, fn=5000) if flags else cl.Costs(fp=5000, fn=1)
    choice = cl.evaluate(truth, scores, costs=costs, **design).choose("minimize cost")
    for name in ("recall", "fpr", "flag_rate"):
        assert (choice.interval(name).low, choice.interval(name).high) == (flags, flags)
    assert 0.4 < choice.expected.low < choice.expected.value < choice.expected.high < 0.6
    if not design:
        exact = stats.binomtest(int((truth != flags).sum()), 600).proportion_ci()
        assert (choice.expected.low, choice.expected.high) == approx(tuple(exact))
        stated = choice.evaluation.at_prevalence(0.3).choose("minimize cost").expected
        assert (stated.low, stated.high) == approx((0.7 if flags else 0.3,) * 2)


def test_flagging_nothing_cannot_incur_the_cost_of_a_false_alarm():
    truth, scores = synthetic(600, prevalence=0.5, shift=0.1)
    scores[truth.argmin()] = 1
    amounts = np.random.default_rng(0).uniform(0, 2, 600)
    expected = cl.evaluate(truth, scores, costs=cl.Costs(fp=5000, fn=amounts)).choose("minimize cost").expected
    assert expected.value == approx(np.mean(amounts * truth))
    assert expected.high < 1.2 * expected.value


def test_flagging_nothing_needs_no_rows_to_keep_a_capacity():
    choice = cl.evaluate(*synthetic(100), costs=cl.Costs(fp=1, fn=1)).choose("minimize cost where flag_rate <= 1%")
    assert (choice.status, choice.threshold, choice.conditions[0].bound) == ("met", np.inf, 0)


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize("aim", ["", "minimize cost where "])
@pytest.mark.parametrize("cluster", [False, True])
def test_the_order_of_conditions_changes_nothing(rows, aim, cluster):
    ids = np.arange(rows) // 2 if cluster else None
    ev = cl.evaluate(*synthetic(rows), costs=cl.Costs(fp=1, fn=3), cluster=ids)
    answers = set()
    for order in permutations(["recall >= 0.5", "precision >= 0.6", "f1 >= 0.6"]):
        choice = ev.choose(aim + " and ".join(order))
        assert [str(verdict.condition) for verdict in choice.conditions] == list(order)
        verdicts = frozenset((verdict.metric, verdict.status, verdict.needed) for verdict in choice.conditions)
        answers.add((choice.status, choice.threshold, choice.about_as_good, choice.leeway, verdicts))
    assert len(answers) == 1


def test_a_difference_after_choosing_lies_around_the_expected_values():
    truth, scores = synthetic(300, shift=1)
    cmp = cl.compare(truth, {"continuous": scores, "yes/no": (scores > 0.3) * 1.0}).choose("maximize youden_j")
    first, second = cmp.choices.values()
    gap = cmp.difference("youden_j", "continuous", "yes/no")
    assert gap.value == approx(first.confusion.youden_j - second.confusion.youden_j)
    assert (gap.low + gap.high) / 2 == approx(first.expected.value - second.expected.value, abs=0.01)
    assert (gap.low + gap.high) / 2 < gap.value - 0.02


def test_with_clusters_the_data_needed_is_counted_in_clusters():
    truth, scores = synthetic(400)
    goal = "maximize recall where specificity >= 0.999"
    (verdict,) = cl.evaluate(truth, scores, cluster=np.arange(400) // 10).choose(goal).conditions
    assert (verdict.status, verdict.cases, verdict.of, verdict.minimum) == ("unproven", 40, "clusters", None)
    # 2,995 independent negatives would do. A cluster holds about seven, and is worth at least one.
    assert 2995 / 8 < verdict.needed < 1.1 * 2995
