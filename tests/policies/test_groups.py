"""A threshold for each group, and a policy wherever a threshold goes."""

import json
import pickle

import numpy as np
import polars as pl
import pytest

import cutline as cl

GOAL = "maximize recall where fpr <= 10%"
FRAUD = {"pos_label": "fraud"}


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(3)
    group, fraud = random.choice(["BR", "DE", "US"], 1800), random.random(1800) < 0.3
    score = (random.normal(size=1800) + 2.5 * fraud + (group == "BR")).round(2)
    columns = {"user": random.integers(0, 400, 1800), "age": random.uniform(18, 80, 1800).round(1)}
    return pl.DataFrame({"y": np.where(fraud, "fraud", "ok"), "s": score, "g": group, **columns})


def cells(rows, actions):
    flagged, fraud = np.asarray(actions) == "flag", (rows["y"] == "fraud").to_numpy()
    return [(flagged & fraud).sum(), (flagged & ~fraud).sum(), (~flagged & fraud).sum(), (~flagged & ~fraud).sum()]


def cells_of(matrix):
    return [matrix.tp, matrix.fp, matrix.fn, matrix.tn]


def test_the_groups_share_alpha(rows):
    choice = cl.slices("y", "s", by="g", data=rows, **FRAUD).choose(GOAL)
    for (group,), own in rows.group_by("g"):
        alone = cl.evaluate("y", "s", data=own, confidence_level=1 - 0.05 / 3, **FRAUD).choose(GOAL)
        assert choice.threshold[group] == choice[group].threshold == alone.threshold
    assert (choice.status, [own.subject for own in choice.conditions]) == ("met", ["BR", "DE", "US"])
    assert choice.threshold["BR"] > choice.threshold["DE"] + 0.5
    assert cells_of(choice.confusion) == cells(rows, choice.policy.decide(rows["s"], by=rows["g"]))
    assert choice.table()["threshold"].to_list() == [own["threshold"] for own in choice.to_dict()["groups"].values()]
    assert pickle.loads(pickle.dumps(choice)).threshold == choice.threshold


def test_one_group_holds_them_all_back(rows):
    few = pl.concat([rows, rows.filter(pl.col("y") == "ok").head(5).with_columns(g=pl.lit("XX"))])
    choice = cl.slices("y", "s", by="g", data=few, **FRAUD).choose(GOAL)
    assert choice.table()["status"].to_list() == ["met", "met", "met", "unproven"]
    assert (bool(choice), choice.policy.status) == (False, "unproven")
    assert {"small-groups", "undefined-objective"} <= {finding.code for finding in choice.findings}
    with pytest.raises(cl.InputError, match="In the group 'XX'"):
        choice.slices.choose("maximize youden_j")

    reversed_in_us = rows.with_columns(s=pl.when(pl.col("g") == "US").then(-pl.col("s")).otherwise("s"))
    failed = cl.slices("y", "s", by="g", data=reversed_in_us, **FRAUD).choose("recall >= 0.7 and fpr <= 0.3")
    assert (failed.status, failed.threshold, failed.policy, failed["DE"].status) == ("failed", None, None, "met")
    assert "in 'US'" in str(failed)


@pytest.mark.parametrize("share", [0.5, 1])
def test_a_groups_missing_scores_count_against_it(rows, share):
    gone = (pl.col("g") == "US") & (pl.col("user") < 400 * share)
    gappy = rows.with_columns(s=pl.when(~gone).then("s"))
    groups = cl.slices("y", "s", by="g", data=gappy, drop_missing=True, **FRAUD)
    choice = groups.choose(GOAL)
    assert (choice.status, choice["DE"].status) == ("unproven", "met")
    assert [own.subject for own in choice.conditions if own.status != "met"] == ["US"]
    at_policy = groups.with_threshold(choice.policy)
    assert at_policy.check("fpr <= 0.15").status == at_policy.overall.check("fpr <= 0.15").status == "unproven"


def test_a_band_for_each_group(rows, tmp_path):
    groups = cl.slices("y", "s", by="g", data=rows, **FRAUD)
    choice = groups.choose("minimize review_rate where recall >= 0.95 and specificity >= 0.95", review=True)
    actions = cl.Policy.load(choice.policy.save(tmp_path / "policy.json")).decide(rows["s"], by=rows["g"])
    assert all(choice.review_from[group] < choice.threshold[group] for group in choice)
    assert choice.confusion.review_rate == pytest.approx((actions == "review").mean())
    assert choice["BR"].zones["rows"][1] == ((actions == "review") & (rows["g"] == "BR").to_numpy()).sum()
    for result in (choice, groups.with_threshold(choice.policy)):
        page = result.report(tmp_path / "report.html").read_text("utf-8").partition("<script")[0]
        assert "nan" not in f"{result} {page}".split()
        json.dumps(result.to_dict(), allow_nan=False)


def test_the_pooled_decisions_keep_their_clusters(rows):
    policy = cl.Policy({"BR": 2.0, "DE": 1.0}, default=1.5)
    pooled = cl.slices("y", "s", by="g", data=rows, cluster="user", threshold=policy, **FRAUD).overall
    said = np.where(policy.decide(rows["s"], by=rows["g"]) == "flag", "fraud", "ok")
    plain = cl.confusion("y", said, data=rows, cluster="user", **FRAUD)
    assert pooled.interval("precision") == plain.interval("precision")


def test_ranges_stay_those_of_the_policy(rows, everywhere, tmp_path):
    chosen = cl.slices("y", "s", by=["g", "age"], data=rows, **FRAUD).choose("maximize accuracy")
    policy = cl.Policy.load(chosen.policy.save(tmp_path / "policy.json"))
    assert cells(rows, everywhere(policy, rows, "s", ["g", "age"])) == cells_of(chosen.confusion)
    young = rows.filter(pl.col("age") < 45)
    later = cl.slices("y", "s", by=["g", "age"], data=young, threshold=policy)
    assert cells_of(later.overall) == cells(young, policy.decide(young["s"], by=young.select("g", "age")))
    with pytest.raises(cl.InputError, match="the policy's ranges"):
        cl.slices("y", "s", by=["g", "age"], data=young, **FRAUD).with_threshold(policy)


def test_a_policy_goes_wherever_a_threshold_goes(rows):
    low = rows.with_columns(-pl.col("s"), other=pl.col("s"))
    choice = cl.evaluate("y", "s", data=low, lower_is_positive=True, **FRAUD).choose(GOAL)
    policy, ev = choice.policy, choice.evaluation
    assert cells_of(ev.at(policy)) == cells_of(choice.confusion)
    assert ev.check("fpr <= 10%", threshold=policy).status == "met"
    assert cl.evaluate("y", "s", data=low, threshold=policy).fpr == choice.confusion.fpr
    assert cl.slices("y", "s", by="g", data=low, threshold=policy).overall.fpr == choice.confusion.fpr
    both = cl.compare("y", ["s", "other"], data=low, threshold={"s": policy, "other": -policy.threshold})
    assert both["s"].fpr == both["other"].fpr == choice.confusion.fpr
    with pytest.raises(cl.InputError, match="flags low scores"):
        cl.evaluate("y", "s", data=low, **FRAUD).at(policy)
    with pytest.raises(cl.InputError, match="looks for 'fraud'"):
        cl.evaluate("y", "s", data=low, pos_label="ok", threshold=policy)
    with pytest.raises(cl.InputError, match="slices"):
        ev.at(cl.Policy({"BR": 0.5}))


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("recorded", ["float32", "float64", None])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_an_evaluation_compares_in_the_policys_type(kind, recorded, lower):
    scores = np.array([0.1, np.float32(0.1), 0.7, np.float32(0.7), 0.9, 0], kind)
    ev = cl.evaluate([1] * 5 + [0], scores, lower_is_positive=lower)
    for threshold in (0.1, 0.7):
        policy = cl.Policy(threshold, score_type=recorded, lower_is_positive=lower)
        assert ev.at(policy).tp == (policy.decide(scores[:5]) == "flag").sum()


def test_the_command(rows, cutline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows.write_csv("rows.csv")
    data = ("rows.csv", "--truth", "y", "--score", "s")
    choose = ("choose", *data, "--positive", "fraud", "--by", "g", "--save", "policy.json", "--goal")
    assert (cutline(*choose, "fpr <= 0.001 and recall >= 0.999").code, list(tmp_path.glob("*.json"))) == (1, [])
    assert (cutline(*choose, "fpr <= 0.001").code, cl.Policy.load("policy.json").status) == (3, "unproven")
    chosen = cutline(*choose, GOAL, "--json").json
    for engine in ("memory", "stream"):
        again = cutline("evaluate", *data, "--by", "g", "--policy", "policy.json", "--engine", engine, "--json").json
        assert again["confusion"] == chosen["confusion"]
    apply = ("apply", "policy.json", "rows.csv", "--score", "s", "--by", "g", "--output")
    assert cutline(*apply, "out.csv").code == 0
    assert cells(rows, pl.read_csv("out.csv")["action"]) == list(chosen["confusion"].values())
    assert cutline("report", *data, "--positive", "fraud", "--by", "g", "--goal", GOAL, "--output", "r.html").code == 0
    assert str(chosen["groups"]["BR"]["threshold"]) in (tmp_path / "r.html").read_text("utf-8")

    (tmp_path / "link.csv").symlink_to("policy.json")
    for arguments, message in [
        ((*apply, "link.csv"), "also an input"),
        ((*apply, "out.csv", "--table", "out.csv"), "its own file"),
        (("evaluate", *data, "--policy", "policy.json"), "needs --by"),
        (("evaluate", *data, "--policy", "policy.json", "--threshold", "1"), "either --policy or --threshold"),
        (("apply", "rows.csv", "policy.json", "--score", "s", "--output", "o.csv"), "'rows.csv' cannot be used"),
    ]:
        refused = cutline(*arguments)
        assert (refused.code, message in refused.err) == (2, True), refused.err
