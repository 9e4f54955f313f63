"""The status, the truth value, the badge, the headline and the findings all tell the same."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest

import cutline as cl

SPAM = {"pos_label": "spam"}


def codes(result):
    return [finding.code for finding in result.findings]


def prose(result):
    return " ".join(str(result).split())


def test_every_models_findings_reach_a_gate(spam, reported):
    says = {name: np.where(spam[name] >= 0.5, "spam", "ham").astype(object) for name in ("old", "new")}
    says["old"][:3], says["new"][::5] = "eh?", "I cannot say"
    gate = cl.compare(spam["label"], says, unmatched="wrong", **SPAM).check("recall >= -0.5", baseline="old")
    unmatched = [finding for finding in gate.findings if finding.code == "unmatched-predictions"]
    assert [(finding.model, finding.message[:4]) for finding in unmatched] == [("old", "old:"), ("new", "new:")]
    for text in (prose(gate), reported(gate).text, str(gate.to_dict()["findings"])):
        assert "4,000 predictions that name no class" in text


@pytest.mark.parametrize("order", [("noise", "new"), ("new", "noise")])
def test_a_goal_without_an_objective_ranks_by_the_other_error(spam, order):
    columns = {"noise": np.random.default_rng(0).random(len(spam)), "new": spam["new"]}
    found = cl.compare(spam["label"], {name: columns[name] for name in order}, goal="recall >= 0.9", **SPAM)
    assert (found.ranking, found.winner, found.metric) == (["new", "noise"], "new", "specificity")


def test_only_a_goal_that_is_met_is_true(spam):
    evaluation = cl.evaluate("label", "new", data=spam, **SPAM)
    goals = ("recall >= 0.5", "specificity >= 0.99999", "recall >= 0.99 and specificity >= 0.99")
    assert [(own.status, bool(own)) for own in map(evaluation.choose, goals)] == [
        ("met", True),
        ("unproven", False),
        ("failed", False),
    ]
    assert [bool(cl.compare("label", ["old", "new"], data=spam, goal=goal, **SPAM)) for goal in goals] == [1, 0, 0]


@pytest.mark.parametrize("scale", [lambda risk: 100 * risk, lambda risk: risk - 0.5])
def test_net_benefit_asks_for_probabilities(spam, scale):
    evaluation = cl.evaluate(spam["label"], scale(spam["new"]), **SPAM)
    for asked in (evaluation.net_benefit, evaluation.plot.net_benefit):
        with pytest.raises(cl.InputError, match="needs probabilities"):
            asked()


def test_columns_that_may_be_logits_are_not_ranked_until_the_user_says():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 2000)
    logits = 4 * np.eye(3)[y] + random.normal(size=(2000, 3)) + 4 * random.normal(size=(2000, 1))
    unsure = cl.multiclass(y, logits)
    assert unsure.accuracy == np.mean(logits.argmax(axis=1) == y)
    assert "logits=" in unsure.interval("macro_roc_auc").reason
    assert unsure.check("roc_auc >= 0.6").status == "unproven"
    assert unsure.table("roc_auc")["roc_auc"].is_nan().all()
    with pytest.raises(cl.InputError, match="logits="):
        unsure.evaluation(0)
    assert (
        cl.multiclass(y, logits, logits=False).macro_roc_auc
        < 0.8
        < 0.99
        < cl.multiclass(y, logits, logits=True).roc_auc
    )


def test_one_reversed_model_gets_advice_for_itself_alone(spam, cutline, tmp_path):
    spam.with_columns(marker=-spam["new"]).write_csv(path := tmp_path / "spam.csv")
    rows = (path, "--truth", "label", "--positive", "spam", "--score", "old", "--score", "marker")
    assert "add --lower-is-positive-for marker" in cutline("compare", *rows).prose
    assert "reversed" not in cutline("compare", *rows, "--lower-is-positive-for", "marker").prose


def test_the_headline_of_a_failed_gate_is_the_failure(spam, cutline, tmp_path, read_report):
    spam.write_csv(path := tmp_path / "spam.csv")
    models = ("--score", "old", "--score", "new", "--baseline", "old", "--require", "roc_auc >= 0.05")
    rows = (path, "--truth", "label", "--positive", "spam", "--cost", "fp=20,fn=1")
    run = cutline("report", *rows, *models, "--output", tmp_path / "report.html")
    page = read_report(tmp_path / "report.html")
    assert (run.code, *page[:3]) == (1, "failed", "Requirement failed", "'new' failed the requirement against 'old'.")
    assert "Use 'new'" not in page.text + run.out


def test_a_saving_that_is_not_shown_is_not_recommended(real_data, reported):
    credit = {"data": real_data / "credit_scores.csv", "pos_label": "bad"}
    for costs, pays in ((cl.Costs(fp=100, fn="0.2*amount"), False), (cl.Costs(fp=1, fn=2), True)):
        evaluation = cl.evaluate("outcome", "logistic", costs=costs, **credit)
        choice = evaluation.choose("minimize expected_cost")
        assert (choice.expected.high < choice.to_dict()["baseline"]["expected_cost"]) == pays
        assert ("no-better-than-baseline" in codes(choice)) == ("not shown to pay" in prose(choice)) == (not pays)
        for page in (reported(choice), reported(evaluation)):
            assert (page.tone, "Recommended" in page.badge) == (("met", True) if pays else ("unproven", False))


def test_flagging_nothing_catches_exactly_nothing(reported):
    random = np.random.default_rng(0)
    page = reported(cl.evaluate(random.random(300) < 0.2, random.random(300), costs=cl.Costs(fp=100, fn=1)))
    assert page.headline.startswith("Flag nothing")
    assert "exactly 0% of positives caught" in page.text


@pytest.mark.parametrize("goal", ["recall >= 0.7 and specificity >= 0.7", "specificity >= 0.7 and recall >= 0.7"])
def test_an_unproven_goal_names_every_condition_led_by_the_one_in_the_way(goal, reported):
    y = np.repeat([1, 0], [40, 40])
    choice = cl.evaluate(y, np.concatenate([np.arange(40) < 30, np.arange(40) < 14]) * 0.5).choose(goal)
    assert choice.status == "unproven"
    assert prose(choice).startswith("Unproven: specificity >= 0.7 does not hold on these rows")
    for text in (prose(choice), reported(choice).text):
        assert "Also unproven: recall >= 0.7" in text
        assert "you need" not in text.lower()


def test_cannot_tell_is_never_green(reported):
    random = np.random.default_rng(0)
    y = random.random(200) < 0.5
    tie = cl.compare(y, {name: 1 / (1 + np.exp(1 - 2 * y - random.normal(size=200))) for name in "abc"})
    for result in (tie, tie.choose("maximize f1"), tie.choose("maximize recall where specificity >= 0.5")):
        page = reported(result)
        assert result.winner is None
        assert page.tone != "met"
        assert page.headline.startswith("Cannot tell") and all(f"'{name}'" in page.headline for name in "abc")


def test_calibration_has_three_answers(spam, reported):
    risk, is_spam = spam["new"].to_numpy(), spam["label"] == "spam"
    cases = {
        "Calibrated.": (is_spam, risk),
        "Not calibrated.": (is_spam, risk**3),
        "Cannot tell.": (is_spam[:40], risk[:40]),
    }
    verdicts = []
    for answer, rows in cases.items():
        calibration = cl.evaluate(*rows).calibration()
        verdicts.append(calibration.to_dict()["verdict"])
        assert str(calibration).startswith(answer)
        assert f"read as probabilities? {answer}" in reported(calibration).text
    assert verdicts == ["calibrated", "miscalibrated", "unproven"]


def test_a_finding_shows_only_where_it_bears_on_the_question(spam):
    evaluation = cl.evaluate(spam["label"], spam["new"] ** 3, prevalence=0.01, threshold=0.5, **SPAM)
    assert {"accuracy-misleads", "miscalibrated"} == set(codes(evaluation))
    asked = ("roc_auc >= 0.9", "recall >= 0.1", "accuracy >= 0.9", "brier <= 0.5")
    assert [codes(evaluation.check(text)) for text in asked] == [[], [], ["accuracy-misleads"], ["miscalibrated"]]
    few = cl.Confusion(tp=4, fp=30, fn=1, tn=900)
    assert (codes(few.check("specificity >= 0.9")), codes(few.check("recall >= 0.5"))) == ([], ["few-positives"])


def test_results_cannot_be_changed_through_what_they_hand_out(spam):
    comparison = cl.compare("label", ["old", "new"], data=spam.head(2000), **SPAM)
    groups = cl.slices("label", "new", by="channel", data=spam.head(2000), **SPAM)
    many = cl.Multiclass([[8, 2], [1, 9]])
    calibration = comparison["new"].calibration()
    results = (comparison, groups, many, calibration)
    before = copy.deepcopy([result.to_dict() for result in results])
    lists = (comparison.ranking, comparison.never_best, groups.keys(), many.labels, comparison.to_dict()["ranking"])
    for handed in (*lists, many.priors, calibration.decomposition, *(result.to_dict() for result in results)):
        handed.clear()
    for frame in (comparison.cost_curve(), comparison.differences(), groups.gaps(), calibration.curve()):
        frame.drop_in_place(frame.columns[0])
    with pytest.raises(ValueError, match="read-only"):
        many.matrix[0, 0] = 0
    assert [result.to_dict() for result in results] == before


def shell(line, **environment):
    command = line.replace("cutline", f"{sys.executable} -m cutline", 1)
    return subprocess.run(command, shell=True, capture_output=True, env=os.environ | environment, check=False)


@pytest.mark.parametrize("stderr", ["2>&-", "2>/dev/full"])
def test_exit_codes_need_no_standard_error(stderr):
    gate = "cutline check --counts tp=158,fp=14,fn=22,tn=264 --require"
    assert [shell(f"{gate} '{text}' {stderr}").returncode for text in ("recall >= 0.5", "nonsense")] == [0, 2]


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp932"])
def test_any_console_gets_readable_text(encoding):
    printed = shell("cutline evaluate --counts tp=0,fp=0,fn=3,tn=40 --all", PYTHONIOENCODING=encoding).stdout
    assert b"precision" in printed and b"\\" not in printed and printed.isascii()
    script = "import cutline as cl; print(cl.multiclass(['caf\\xe9', '\\u05d0' * 90], ['caf\\xe9'] * 2))"
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding}
    )
    assert (run.returncode, run.stderr) == (0, b"")


def test_a_comparison_warns_of_accuracy_only_if_it_goes_by_that(spam):
    scores, options = {name: spam[name] for name in ("old", "new")}, {"prevalence": 0.01, **SPAM}
    by_auc = cl.compare(spam["label"], scores, **options)
    assert "accuracy-misleads" not in codes(by_auc)
    assert "accuracy-misleads" in codes(by_auc.check("accuracy >= 0", baseline="old", threshold=0.5))
    said = {name: np.where(own.to_numpy() >= 0.5, "spam", "ham") for name, own in scores.items()}
    assert "accuracy-misleads" in codes(cl.compare(spam["label"], said, **options))
