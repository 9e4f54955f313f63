"""Values against plain counts, and alarms on synthetic weeks whose truth is known."""

import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

import cutline as cl
from cutline.decisions.sequential import sliding_level, trailing, windows_for
from validity import monitoring

START, WEEKS, CHANGE = date(2025, 1, 6), 20, 12
BY_HAND = cl.Policy(1.0)
# At that threshold the recall is 0.841, and so is the specificity.
PROMISE = "recall >= 0.8 and specificity >= 0.8"


def week(number):
    return START + timedelta(weeks=number)


def log(shift=0.0, each=1400, weeks=WEEKS, until=None, prevalence=0.2, seed=0):
    """From week 12 on, the positives' scores are `shift` higher."""
    random, day = np.random.default_rng(seed), np.arange(7 * weeks).repeat(each // 7)
    truth, changed = random.random(len(day)) < prevalence, (day >= 7 * CHANGE) & (day < 7 * (until or weeks))
    return pl.DataFrame(
        {
            "y": truth,
            "s": random.normal(size=len(day)) + truth * (2 + shift * changed),
            "day": np.datetime64(START) + day,
            "g": random.choice(["a", "b"], len(day)),
            "luck": random.random(len(day)),
        }
    )


def watched(rows, policy=BY_HAND, require=PROMISE, truth="y", **options):
    return cl.monitor(policy, truth, "s", time="day", every="week", data=rows, require=require, **options)


def labelled(rows, where):
    return rows.with_columns(y=pl.when(where).then("y"))


def alarms(watch):
    return [(alarm.metric, alarm.group, alarm.since, alarm.period) for alarm in watch.alarms]


def codes(watch):
    return [finding.code for finding in watch.findings]


def chosen(goal="maximize specificity where recall >= 0.8", rows=None, **options):
    return cl.evaluate("y", "s", data=log(seed=1) if rows is None else rows, **options).choose(goal).policy


FLAGGED = pl.col("s") >= 1


def test_each_period_has_its_plain_counts_and_exact_interval():
    rows = log(weeks=3)
    table = watched(rows, require="recall >= 0.5 and roc_auc >= 0.5").table()
    for found, own in zip(table.iter_rows(named=True), rows.iter_slices(1400), strict=True):
        caught, positives = len(own.filter(FLAGGED, "y")), own["y"].sum()
        exact = stats.binomtest(caught, positives).proportion_ci()
        assert (found["period"], found["rows"]) == (own["day"][0], 1400)
        assert [found["recall"], found["recall_low"], found["recall_high"]] == pytest.approx(
            [caught / positives, *exact]
        )
        assert found["flag_rate"] == pytest.approx(len(own.filter(FLAGGED)) / 1400)
        assert found["roc_auc"] == pytest.approx(roc_auc_score(own["y"], own["s"]))


@given(st.lists(st.integers(0, 99), min_size=1, max_size=40), st.sampled_from([1, 3, 9, 27]))
def test_trailing_sums(terms, window):
    assert trailing(np.array(terms), window).tolist() == [sum(terms[: end + 1][-window:]) for end in range(len(terms))]


@pytest.mark.parametrize("horizon", [1, 12, 52])
def test_the_level_keeps_normal_windows_within_alpha_and_wastes_little(horizon):
    steps, windows = np.random.default_rng(0).normal(size=(horizon + 27, 20_000)), windows_for(horizon)
    limit = stats.norm.isf(sliding_level(0.05, horizon, windows))
    crossed = np.any([trailing(steps, own)[27:] > limit * own**0.5 for own in windows], axis=(0, 1))
    assert 0.035 < crossed.mean() < 0.054


def test_a_quick_part_of_the_simulation():
    found = monitoring.twenty_errors(40, np.random.default_rng(0))
    assert found["false alarm"] < 0.1 < found["three deviations: false alarm"]
    assert found["delay for a rise by half"] <= 4


def test_a_promise_that_holds_is_ok_and_a_broken_one_says_since_when():
    assert (watched(log()).status, bool(watched(log()))) == ("ok", True)
    watch = watched(log(-0.4))
    [alarm] = watch.alarms
    assert (watch.status, bool(watch), alarm.metric, alarm.since) == ("alarm", False, "recall", week(CHANGE))
    assert alarm.period <= week(CHANGE + 2) and alarm.value < alarm.bound < 0.8
    assert f"recall >= 0.8 is broken since {week(CHANGE)}" in alarm.message
    assert pickle.loads(pickle.dumps(watch)).to_dict() == watch.to_dict()


def test_running_every_day_raises_the_same_alarm_once_its_period_is_finished():
    rows = log(-0.4)
    [final] = watched(rows).alarms
    for days in range(4, 10):
        so_far = watched(rows.filter(pl.col("day") < final.period + timedelta(days)))
        assert [alarm.period for alarm in so_far.alarms] == [final.period] * (days >= 7)


def test_an_old_alarm_leaves_the_status_after_the_horizon():
    rows = log(-0.8, weeks=30, until=14)
    assert "it has averaged 0.8" in watched(rows).alarms[0].message
    assert watched(rows).status == "alarm"
    past = watched(rows, horizon=8)
    assert (past.status, len(past.alarms), codes(past)) == ("ok", 1, ["past-alarms"])


def test_empty_periods_stay_in_the_table():
    watch = watched(log(-0.8).filter(~pl.col("day").is_between(week(10), week(12), "left")))
    assert watch.table().select("rows", "recall", "psi").rows()[10:12] == [(0, None, None)] * 2
    assert (codes(watch)[-1], watch.alarms[0].since) == ("empty-periods", week(12))


def test_the_policy_gives_the_conditions_and_the_class_but_not_the_prevalence():
    def named(rows):
        return rows.with_columns(y=pl.when("y").then(pl.lit("fraud")).otherwise(pl.lit("fine")))

    policy = chosen("maximize recall where precision >= 0.6", named(log(seed=1)), pos_label="fraud", prevalence=0.2)
    assert watched(named(log()), policy, None).status == "ok"
    assert alarms(watched(named(log(prevalence=0.05)), policy, None)) == [("precision", None, START, START)]


def test_one_group_can_break_alone():
    rows = pl.concat([log(-0.6).filter(g="a"), log(0.6).filter(g="b")])
    assert not watched(rows).alarms
    watch = watched(rows, by="g")
    assert [own[:3] for own in alarms(watch)] == [("recall", "a", week(CHANGE))]
    assert watch.table(by_group=True).filter(group="b")["rows"].sum() == len(rows.filter(g="b"))


def test_a_policy_by_group_and_a_band_act_as_they_decide():
    rows, policy = log(weeks=1), cl.Policy({"a": -1.0}, review_from=0.0, default=-2.0, lower_is_positive=True)
    rows = rows.with_columns(s=-pl.col("s"))
    acted = rows.with_columns(action=policy.decide(rows["s"], rows["g"]))
    found = watched(rows, policy, by="g").table().row(0, named=True)
    assert found["review_rate"] == pytest.approx((acted["action"] == "review").mean())
    assert found["recall"] == pytest.approx((acted.filter("y")["action"] != "pass").mean())
    assert found["specificity"] == pytest.approx((acted.filter(~pl.col("y"))["action"] != "flag").mean())


def test_weights_and_costs_and_order():
    rows = log(weeks=1).with_columns(w=1 + 9 * pl.col("luck"))
    options = {"require": "expected_cost <= 9", "sample_weight": "w", "costs": cl.Costs(fp=2, fn="w")}
    lost = rows.select(pl.when("y", ~FLAGGED).then("w").when(~pl.col("y"), FLAGGED).then(2).otherwise(0)).to_series()
    watch = watched(rows, **options)
    assert watch.table()["expected_cost"][0] == pytest.approx(np.average(lost, weights=rows["w"]))
    assert watched(rows.reverse(), **options).to_dict() == watch.to_dict()


def test_copies_of_a_row_are_no_evidence_once_they_are_a_cluster():
    rows = pl.concat([log(each=70).with_row_index()] * 30)
    assert watched(rows, require="recall >= 0.84").alarms
    assert not watched(rows, require="recall >= 0.84", cluster="index").alarms
    assert watched(log(-0.8).with_row_index(), cluster="index").status == "alarm"


def test_a_metric_of_scores_raises_an_alarm():
    assert [own[:3] for own in alarms(watched(log(-0.6), require="auc >= 0.9"))] == [("auc", None, week(CHANGE))]


def test_without_labels_it_watches_the_scores_and_says_what_it_cannot_see():
    steady = watched(log(), chosen(), None, None)
    assert (steady.status, codes(steady)) == ("unproven", ["no-labels"])
    assert watched(labelled(log(), False), chosen(), None).status == "unproven"
    assert watched(log(), require=None, truth=None).status == "ok"
    moved = log().with_columns(pl.col("s") + 0.7 * (pl.col("day") >= week(CHANGE)))
    for policy in (chosen(), BY_HAND):
        found = {(metric, since) for metric, _, since, _ in alarms(watched(moved, policy, None, None))}
        assert found == {("flag_rate", week(CHANGE)), ("psi", week(CHANGE))}


def test_the_psi_is_the_textbook_one_and_a_tiny_shift_of_many_rows_is_no_alarm():
    policy, rows = chosen(), log(each=140_000, weeks=2).with_columns(pl.col("s") + 0.1)
    scores = policy.evidence.scores
    shares = np.bincount(np.digitize(rows["s"][:140_000], scores.edges)) / 140_000
    watch = watched(rows, policy, None, None)
    psi, low = watch.table().select("psi", "psi_low").row(0)
    assert psi == pytest.approx((shares - scores.shares) @ np.log(shares / scores.shares), abs=5e-4)
    assert low > 0.002 and not watch.alarms
    assert [alarm.metric for alarm in watched(rows, policy, "psi <= 0.001").alarms] == ["psi"]


def test_a_shift_is_no_alarm_where_labels_show_that_the_promise_holds():
    watch = watched(log(prevalence=0.5), chosen(), None)
    assert (watch.status, set(codes(watch))) == ("ok", {"scores-moved"})
    assert watched(log(prevalence=0.5), chosen(), None, label_delay="30d").status == "alarm"


def test_a_shift_dates_from_its_start_though_labels_answered_for_its_first_weeks():
    moved = log().with_columns(pl.col("s") + 0.7 * (pl.col("day") >= week(CHANGE)))
    watch = watched(moved, chosen(), None, label_delay="3w")
    assert {(metric, since) for metric, _, since, _ in alarms(watch)} == {
        (m, week(CHANGE)) for m in ("flag_rate", "psi")
    }
    assert min(alarm.period for alarm in watch.alarms) == week(WEEKS - 3)
    assert "scores-moved" not in codes(watch)


def test_the_report_lists_every_alarm_and_a_week_is_not_taken_for_its_first_day(tmp_path):
    watch = watched(log(-1), by="g")
    page = watch.report(tmp_path / "watch.html").read_text().partition("What is wrong?")[2]
    assert len(watch.alarms) == page.count("is broken") == 3
    assert str(watched(log(weeks=1))).startswith("OK. Nothing up to the week of 2025-01-06 shows")


def test_an_alarm_names_the_periods_that_raised_it():
    # 10 misses in 40 refute a recall of 0.9 only once there are several such periods.
    scores, time = np.tile([0.0] * 10 + [2.0] * 30, 3), np.repeat([4, 5, 6], 40)
    (alarm,) = cl.monitor(BY_HAND, [1] * 120, scores, time=time, require="recall >= 0.9").alarms
    assert f"In the {alarm.period - 3} periods from 4, recall was 0.750" in alarm.message


def test_late_labels_are_not_looked_at():
    rows = log().with_columns(y=pl.col("y") & (pl.col("day") < week(WEEKS) - timedelta(45)))
    assert watched(rows).status == "alarm"
    watch = watched(rows, label_delay="45d")
    assert (watch.status, watch.table()["recall"].count()) == ("ok", WEEKS - 7)
    assert watched(rows, label_delay=timedelta(200)).status == "unproven"


def test_labels_on_flagged_rows_judge_only_precision():
    watch = watched(labelled(log(), FLAGGED), require=f"{PROMISE} and precision >= 0.5")
    assert [own["status"] for own in watch.to_dict()["conditions"]] == ["unproven", "unproven", "ok"]
    assert watched(labelled(log(), FLAGGED), require="precision >= 0.7").status == "alarm"


@pytest.mark.parametrize(
    "chance", [0.2, pl.when(FLAGGED).then(1).otherwise(0.1), 1 / (1 + (2 - 2 * pl.col("s")).exp())]
)
def test_a_sample_of_labels_stands_for_all_rows(chance):
    steady, broken = (watched(labelled(log(shift, 7000), pl.col("luck") < chance)) for shift in (0, -0.8))
    assert (steady.status, [alarm.metric for alarm in broken.alarms]) == ("ok", ["recall"])
    assert steady.table()["specificity"].mean() == pytest.approx(stats.norm.cdf(1), abs=0.01)


@pytest.mark.parametrize(
    ("where", "status", "code"),
    [
        (pl.col("y"), "unproven", "only-positives-labelled"),
        (pl.col("y") | FLAGGED, "unproven", "only-positives-labelled"),
        (pl.col("y") | (pl.col("day") < week(15)), "ok", "only-positives-labelled"),
        (pl.col("y") | (pl.col("day") < week(15)) | (pl.col("luck") < 0.3), "ok", "labels-late"),
    ],
)
def test_quick_positives_raise_no_alarm(where, status, code):
    watch = watched(labelled(log(), where))
    assert watch.status == status and code in codes(watch)


def test_no_row_is_dropped_in_silence():
    rows = log(weeks=2).with_columns(
        s=pl.when(pl.col("luck") > 0.1).then("s"), day=pl.when(pl.col("luck") < 0.9).then("day")
    )
    with pytest.raises(cl.InputError, match="missing values"):
        watched(rows)
    facts = watched(rows, drop_missing=True).to_dict()
    assert (facts["rows"], facts["rows"] + facts["dropped"]) == (len(rows.drop_nulls()), len(rows))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": 0.5}, "takes a policy"),
        ({"policy": cl.Policy({"a": 1})}, "it needs by= with 1 column"),
        ({"policy": cl.Policy({"a": 1}), "by": "g"}, "no threshold for the group 'b'"),
        ({"policy": cl.Policy(1, review_from=0), "require": "f1 >= 0.5"}, "has no f1"),
        ({"prevalence": 0.1}, "hide precision lost to drift"),
        ({"horizon": 0}, "number of periods"),
        ({"require": "expected_cost <= 1"}, "needs a cost"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cl.InputError, match=message):
        watched(log(weeks=1), **options)


def test_the_chart_draws_the_table():
    watch = watched(log(-0.4))
    assert watch.plot.table("timeline", "sensitivity").equals(watch.table().select("period", "^recall.*$"))
    assert watch.plot.timeline().to_dict()["title"]["text"] == "recall over time"


@pytest.mark.parametrize("every", ["week", None])
def test_a_mistyped_date_cannot_make_an_alarm_old(every):
    rows = log(-1.5)
    rows[5, "day"] = week(2000)
    with pytest.raises(cl.InputError, match=r"but for 1 row in .*Is that date a mistake"):
        cl.monitor(BY_HAND, "y", "s", time="day", every=every, data=rows, require=PROMISE)


def test_a_cost_without_a_limit_is_said_to_be_unwatched():
    policy = chosen("minimize expected_cost", costs=cl.Costs(fp=1, fn=5))
    assert "cost-not-watched" in codes(watched(log(weeks=3), policy, None))
    assert "cost-not-watched" not in codes(watched(log(weeks=3), policy, "expected_cost <= 2"))
