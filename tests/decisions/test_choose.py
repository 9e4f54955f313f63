import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import cutline as cl
from cutline.counts import in_memory, model_scores
from tests.reference import cells, counts_of, exact_metrics, scored_rows, synthetic

METRICS = list(exact_metrics(1, 1, 1, 1))


@pytest.fixture(scope="module")
def spam(real_data):
    return cl.evaluate(
        "spam", "pred", data=real_data / "spam_scores.csv", pos_label="spam", costs=cl.Costs(fp=20, fn=1)
    )


@pytest.mark.parametrize(
    ("goal", "guarantee", "status", "counts", "threshold"),
    [
        ("maximize sensitivity where specificity >= 0.999", True, "unproven", (22, 0, 158, 278), 0.99995),
        ("maximize sensitivity where specificity >= 0.95", True, "met", (136, 7, 44, 271), 0.79),
        ("Maximise RECALL where tnr>=95%", False, "met", (158, 13, 22, 265), 0.508),
        ("maximize f1", True, "met", (166, 19, 14, 259), 0.38),
        ("minimize expected_cost", True, "met", (22, 0, 158, 278), 0.99995),
    ],
)
def test_spam(spam, goal, guarantee, status, counts, threshold):
    choice = spam.choose(goal, guarantee=guarantee)
    assert (choice.status, counts_of(choice.confusion), choice.threshold) == (status, counts, threshold)


def test_unproven_says_how_much_data_would_do(spam):
    (verdict,) = spam.choose("maximize sensitivity where specificity >= 0.999").conditions
    assert (round(verdict.bound, 4), verdict.needed, verdict.of) == (0.9893, 2995, "negatives")


def test_credit_costs(real_data):
    def least(score, costs):
        ev = cl.evaluate("outcome", score, data=real_data / "credit_scores.csv", pos_label="bad", costs=costs)
        return ev, ev.choose("minimize expected_cost")

    for score, cost, counts in (("logistic", 0.535, (278, 425, 22, 275)), ("forest", 0.522, (258, 312, 42, 388))):
        _, choice = least(score, cl.Costs(fp=1, fn=5))
        assert (choice.confusion.expected_cost, counts_of(choice.confusion)) == (approx(cost), counts)
    assert choice.threshold == 0.25
    ev, choice = least("logistic", cl.Costs(fp=500, fn="amount"))
    assert (ev.at(0.5).expected_cost, choice.confusion.expected_cost) == approx((599.155, 269.335))
    assert 0.097408 < choice.threshold <= 0.09871
    assert choice.confusion.savings == approx(1 - 269.335 / 350)


@pytest.mark.parametrize(
    ("truth", "scores", "goal", "counts"),
    [
        ([1, 1, 0, 0, 0], [0.9, 0.6, 0.6, 0.3, 0.2], "maximize f1", (2, 1, 0, 2)),
        ([0, 1, 1, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.5], "maximize recall where precision >= .75", (3, 1, 0, 1)),
        ([0, 1, 1, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.5], "maximize recall where precision >= .8", None),
        ([0, 1, 1, 0], [0.9, 0.7, 0.6, 0.2], "maximize f1", (2, 1, 0, 1)),
        ([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2], "maximize youden_j", (1, 0, 1, 2)),
        ([1, 1, 0, 0], [4, 3, 2, 1], "maximize specificity", (2, 0, 0, 2)),
        ([1, 1, 0, 1, 0], [5, 4, 3, 2, 1], "recall >= 0.3 and specificity >= 0.3", (2, 0, 1, 2)),
        ([0, 0, 0, 1], [4, 3, 2, 1], "maximize accuracy", (0, 0, 1, 3)),
        ([0, 0, 0, 1], [math.inf, 3, 2, 1], "maximize accuracy", (0, 1, 1, 2)),
    ],
)
def test_by_hand(truth, scores, goal, counts):
    choice = cl.evaluate(truth, scores).choose(goal, guarantee=False)
    assert choice.status == ("met" if counts else "failed")
    assert (choice.confusion and counts_of(choice.confusion)) == counts


@pytest.mark.parametrize(
    ("scores", "lower", "threshold"),
    [
        ([0.31, 0.29], False, 0.3),
        ([0.3, 0.29], False, 0.3),
        ([0.31, 0.3], False, 0.31),
        ([0.3, 0.31], True, 0.3),
        (np.float32([0.7, 0.6999999]), False, 0.7),
        ([3e-300, 1e-300], False, 2e-300),
        ([5.0, -1.0], False, 2.0),
        ([2**62 + 1, 2**62], False, 2**62 + 1),
        ([math.inf, -math.inf], False, 0),
    ],
)
def test_the_threshold_is_the_shortest_decimal(scores, lower, threshold):
    assert cl.evaluate([1, 0], scores, lower_is_positive=lower).choose("maximize f1").threshold == threshold


def test_the_ends_of_the_scale():
    costs = cl.Costs(fp=100, fn=1)
    assert cl.evaluate([0, 1], [2.0, 1.0], costs=costs).choose("minimize cost").threshold == math.inf
    assert (
        cl.evaluate([0, 1], [1.0, 2.0], costs=costs, lower_is_positive=True).choose("minimize cost").threshold
        == -math.inf
    )
    assert cl.evaluate([0, 1], np.float32([0.9, 0.123])).choose("maximize recall").threshold == 0.123


@given(st.data(), st.sampled_from([np.float64, np.float32, np.float16]), st.booleans())
def test_the_printed_threshold_parts_any_two_scores(data, dtype, lower):
    values = st.floats(allow_nan=False, width=np.finfo(dtype).bits)
    scores = np.array(
        sorted(data.draw(st.lists(values, min_size=2, max_size=2, unique=True)), reverse=not lower), dtype
    )
    ev = cl.evaluate([1, 0], scores, lower_is_positive=lower)
    assert counts_of(ev.at(float(str(ev.choose("maximize f1").threshold)))) == (1, 0, 0, 1)


def exhaustive(candidates, objective, sign, allowed):
    """The rules of the manual, on every candidate matrix."""
    values = {c: exact_metrics(*c)[objective] for c in candidates if allowed(c)}
    values = {c: -math.inf if value is None else sign * value for c, value in values.items()}
    tied = [c for c, value in values.items() if value == max(values.values())]
    unbeaten = [c for c in tied if not any(o != c and o[1] <= c[1] and o[2] <= c[2] for o in tied)]
    return min(unbeaten, key=lambda c: c[0] + c[1], default=None)


@settings(max_examples=250)
@given(
    scored_rows(60),
    st.sampled_from(METRICS),
    st.sampled_from([1, -1]),
    st.lists(
        st.tuples(st.sampled_from(METRICS), st.sampled_from([1, -1]), st.integers(0, 10)),
        max_size=2,
        unique_by=lambda condition: condition[0],
    ),
)
def test_the_search_agrees_with_trying_everything(monkeypatch, rows, objective, sign, conditions):
    # A coarse start and small parts, so that the search has to find its own way.
    monkeypatch.setattr(model_scores.ModelScores, "blocks", property(lambda self: model_scores.Grid.ends(self.ranking)))
    monkeypatch.setattr(in_memory, "_ENTRIES_PER_PART", 16)
    truth, scores = rows
    requirement = " and ".join(
        f"{name} {'>=' if side > 0 else '<='} {tenths / 10}" for name, side, tenths in conditions
    )
    goal = f"{'maximize' if sign > 0 else 'minimize'} {objective}" + f" where {requirement}" * bool(conditions)
    idle = [math.inf] * (not conditions or objective == "expected_cost")

    def allowed(counts):
        values = exact_metrics(*counts)
        return all(values[n] is not None and side * (values[n] - Fraction(t, 10)) >= 0 for n, side, t in conditions)

    best = exhaustive({cells(truth, scores, t) for t in [*scores, *idle]}, objective, sign, allowed)
    choice = cl.evaluate(truth, scores, costs=cl.Costs(fp=2, fn=3)).choose(goal, guarantee=False)
    assert (choice.confusion and counts_of(choice.confusion)) == best
    assert best is None or cells(truth, scores, float(str(choice.threshold))) == best


@pytest.mark.parametrize("objective", ["f1", "mcc", "kappa", "g_score", "youden_j", "expected_cost"])
@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_the_search_finds_the_top_of_a_long_weighted_curve(objective, prevalence):
    truth, scores = synthetic(30_000)
    weights, amounts = np.random.default_rng(2).lognormal(size=(2, 30_000))
    costs = cl.Costs(tp=-amounts, fp=1.5, fn=amounts - 1)
    ev, sign = (
        cl.evaluate(truth, scores, sample_weight=weights, prevalence=prevalence, costs=costs),
        1 - 2 * ("cost" in objective),
    )
    choice = ev.choose(f"{'maximize' if sign > 0 else 'minimize'} {objective}")
    assert sign * choice.confusion[objective] == approx(
        np.nanmax(sign * ev.curve(objective)[objective].to_numpy()), rel=1e-12
    )


@pytest.mark.parametrize(("rows", "target"), [(200, 0.9), (5000, 0.99), (50_000, 0.999)])
def test_sensitivity_and_specificity_get_the_order_statistic(rows, target):
    truth, scores = synthetic(rows, prevalence=0.5)
    ev = cl.evaluate(truth, scores)

    def errors_allowed(cases):
        return int(np.count_nonzero(stats.binom.cdf(np.arange(cases), cases, 1 - target) <= 0.05)) - 1

    edge = np.sort(scores[~truth])[::-1][errors_allowed((~truth).sum())]
    assert ev.choose(f"maximize recall where specificity >= {target}").confusion.tp == (scores[truth] > edge).sum()
    edge = np.sort(scores[truth])[errors_allowed(truth.sum())]
    assert ev.choose(f"maximize specificity where recall >= {target}").confusion.fp == (scores[~truth] >= edge).sum()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("mirrored", [False, True])
def test_precision_follows_the_sequences_row_by_row(seed, mirrored):
    truth, scores = synthetic(6000, seed)
    hits, target = truth[np.argsort(-scores)].cumsum(), 0.75
    p_values = stats.binom.sf(hits - 1, np.arange(1, 6001), target)
    sequences = 1
    while (fitting := int(math.log2(6000 / (first := math.ceil(math.log(0.05 / sequences, target))))) + 1) > sequences:
        sequences = fitting
    starts, level, proven = [first * 2**j for j in range(fitting)], 0, []
    for k in range(first, 6001):
        level += 0.05 / fitting * (k in starts)
        level *= p_values[k - 1] <= level
        proven += [k] * bool(level)
    if mirrored:
        matrix = cl.evaluate(~truth, -scores).choose(f"maximize specificity where npv >= {target}").confusion.flip()
    else:
        matrix = cl.evaluate(truth, scores).choose(f"maximize recall where precision >= {target}").confusion
    assert matrix.tp == hits[max(proven) - 1]


def test_a_goal_that_no_threshold_can_meet_fails():
    choice = cl.evaluate(*synthetic(2000)).choose("recall >= 0.95 and specificity >= 0.95")
    assert (choice.status, choice.threshold, choice.confusion) == ("failed", None, None)
    assert choice.to_dict()["confusion"] is None


def test_a_small_sample_with_a_negative_on_top_does_not_refute_specificity():
    assert cl.evaluate([0, 1, 0, 1], [4, 3, 2, 1]).choose("specificity >= 0.999").status == "unproven"


def test_review_capacity():
    truth, scores = synthetic(20_000)
    choice = cl.evaluate(truth, scores).choose("maximize recall where flag_rate <= 2%")
    flagged = choice.confusion.tp + choice.confusion.fp
    assert stats.binom.cdf(flagged, 20_000, 0.02) <= 0.05 < stats.binom.cdf(flagged + 5, 20_000, 0.02)


def test_clusters_make_the_threshold_more_careful():
    truth, scores = synthetic(400)
    goal, cluster = "maximize recall where specificity >= 0.9", np.repeat(np.arange(400), 10)
    once, repeated = cl.evaluate(truth, scores), cl.evaluate(truth.repeat(10), scores.repeat(10), cluster=cluster)
    assert repeated.choose(goal).confusion.recall == approx(once.choose(goal).confusion.recall, abs=0.02)
    assert "approximate-guarantee" in {finding.code for finding in repeated.choose(goal).findings}


def test_about_as_good_and_leeway():
    ev = cl.evaluate(*synthetic(3000), costs=cl.Costs(fp=1, fn=4))
    choice, curve = ev.choose("minimize cost"), ev.curve()
    low, high = choice.about_as_good
    assert low < choice.threshold < high
    assert max(ev.at(low).expected_cost, ev.at(high).expected_cost) < choice.expected.high
    for ratio in choice.leeway.cost_ratio:
        own = choice.confusion.fp + ratio * choice.confusion.fn
        assert own / (curve["fp"] + ratio * curve["fn"]).min() == approx(1.1)
    for prevalence in choice.leeway.prevalence:
        moved = ev.at_prevalence(prevalence)
        assert moved.at(choice.threshold).expected_cost / moved.curve("cost")["cost"].min() == approx(1.1)
