"""The report in a real browser: what it shows after each move is what the library gives."""

import math
import shlex
import shutil

import numpy as np
import polars as pl
import pytest
from scipy import special

import cutline as cl
from cutline.metrics.record import of_kind

COSTS = cl.Costs(fp=2, fn=9)
CELLS = ("tp", "fp", "fn", "tn")
READ = """(kind) => Object.fromEntries([...document.querySelectorAll(`[data-${kind}]`)].map(
  (element) => [element.dataset[kind], [element.dataset.value, element.textContent]]))"""


def read(page, kind):
    """The numbers in full, after checking that the text beside each is its rounding."""
    numbers = {}
    for name, (value, text) in page.evaluate(READ, kind).items():
        numbers[name] = float(value)
        if math.isfinite(numbers[name]):
            digits, scale = text.rstrip("%").replace(",", ""), 100 if "%" in text else 1000 if kind == "thousand" else 1
            assert abs(float(digits) - scale * numbers[name]) <= 0.501 * 10 ** -len(digits.partition(".")[2])
        else:
            assert text in ("–", "∞")
    return numbers


def evaluated(data, score="risk", **options):
    return cl.evaluate("truth", score, data=data, pos_label="ill", **options)


def threshold_in(page):
    return float(page.input_value("#threshold-field"))


def command_in(page):
    return shlex.split(page.text_content("#command"))[1:]


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    path = path / download.value.suggested_filename if path.is_dir() else path
    download.value.save_as(path)
    return cl.Policy.load(path)


def assert_shows(page, matrix):
    metrics = read(page, "metric")
    assert len(metrics) >= 8
    assert metrics == pytest.approx({name: matrix[name] for name in metrics}, rel=1e-9, nan_ok=True)
    assert read(page, "count") == pytest.approx({cell: getattr(matrix, cell) for cell in CELLS})
    caught = matrix.prevalence * matrix.sensitivity
    assert math.isnan(caught) or read(page, "thousand")["tp"] == pytest.approx(caught)


def assert_intervals(page, matrix):
    for name, (ends, _) in page.evaluate(READ, "interval").items():
        estimate = matrix.interval(name)
        assert list(map(float, ends.split(","))) == pytest.approx([estimate.low, estimate.high], rel=1e-4)


@pytest.mark.parametrize(("score", "lower"), [("risk", False), ("marker", True)])
def test_the_cheapest_threshold_is_the_librarys(opened, rows, score, lower):
    page = opened(evaluated(rows, score, costs=COSTS, lower_is_positive=lower))
    for control, text in (("#cost-fn", "10"), ("#cost-tp", "-1"), ("#prevalence", "7.5")):
        page.fill(control, text)
    moved = evaluated(rows, score, costs=cl.Costs(fp=2, fn=10, tp=-1), prevalence=0.075, lower_is_positive=lower)
    cheapest, before = moved.choose("minimize cost"), threshold_in(page)
    assert float(page.inner_text("#cheapest")) == cheapest.threshold != before
    costs = {"marked": moved.at(before).expected_cost, "cheapest": cheapest.confusion.expected_cost}
    assert read(page, "cost") == pytest.approx(costs | {"nothing": 0.075 * 10, "everything": 0.925 * 2 - 0.075})
    page.click("#to-cheapest")
    assert_shows(page, cheapest.confusion)
    page.click("#reset")
    assert threshold_in(page) == before
    assert "#" not in page.url


def test_the_cheapest_keeps_the_goal_and_a_broken_condition_is_marked(opened, rows):
    goal = "minimize cost where fpr <= 5%"
    choice = evaluated(rows, costs=COSTS).choose(goal)
    page = opened(choice)
    assert (page.inner_text("[data-standing]"), page.inner_text("#cautions")) == ("met", "")
    assert float(page.inner_text("#cheapest")) == choice.threshold
    page.fill("#threshold-field", "0.1")
    assert page.inner_text("[data-standing]") == "broken"
    page.fill("#cost-fn", "50")
    page.click("#to-cheapest")
    dearer = evaluated(rows, costs=cl.Costs(fp=2, fn=50))
    check = dearer.check("fpr <= 5%", threshold=threshold_in(page))
    assert read(page, "bound") == pytest.approx({"0": check.conditions[0].bound})
    assert check.status == "met"
    assert read(page, "cost")["marked"] == pytest.approx(dearer.choose(goal).confusion.expected_cost, rel=0.02)
    assert page.inner_text("[data-standing]") == "holds, not proven"


def test_the_cautions_follow_the_controls(opened, rows):
    page, said = opened(evaluated(rows, costs=COSTS, threshold=0.5)), set()
    for fp, fn, prevalence in ((2, 9, 25), (2, 9, 3), (2, 9, 1), (2, 0, 25), (-1, -1, 25)):
        for control, value in (("#cost-fp", fp), ("#cost-fn", fn), ("#prevalence", prevalence)):
            page.fill(control, str(value))
        findings = evaluated(rows, costs=cl.Costs(fp=fp, fn=fn), prevalence=prevalence / 100).at(0.5).findings
        own = [own for own in findings if own.code in ("no-better-than-baseline", "one-decision-dominates")]
        endings = [finding.message.split(") ")[-1] for finding in own]
        shown = page.locator("#cautions p").all_inner_texts()
        assert len(shown) == len(endings)
        assert all(map(str.endswith, shown, endings))
        said.add(len(shown))
    assert said == {0, 1, 2}


def test_an_estimated_prevalence_widens_the_intervals_until_another_is_stated(opened, rows):
    ev = evaluated(rows, costs=COSTS, threshold=0.3)
    estimated = ev.at_prevalence(ev.estimate_prevalence(rows["risk"].head(500)))
    page = opened(estimated)
    assert_intervals(page, estimated.at(0.3))
    page.fill("#prevalence", "5")
    assert_intervals(page, ev.at_prevalence(0.05).at(0.3))


def test_one_group_keeps_its_own_mix(opened, rows):
    north = cl.slices(
        "truth", "risk", by="ward", data=rows, pos_label="ill", costs=COSTS, prevalence=0.1, threshold=0.3
    )["north"]
    assert_intervals(opened(north), north.at(0.3))


@pytest.mark.parametrize("design", [{"cluster": "family"}, {"strata": "ward", "sample_weight": "weight"}])
def test_under_a_design_the_intervals_start_exact_and_then_say_that_they_are_not(opened, rows, design):
    ev = evaluated(pl.concat([rows] * 3), costs=COSTS, threshold=0.3, **design)
    page = opened(ev)
    assert_intervals(page, ev.at(0.3))
    page.fill("#prevalence", "5")
    assert "approximate" in page.inner_text("#cautions")


def test_a_round_threshold_can_be_typed(opened, rows):
    ev = evaluated(rows, costs=COSTS)
    page = opened(ev)
    for text in ("0.5", "0,25", "7%"):
        page.fill("#threshold-field", text)
        assert_shows(page, ev.at({"0.5": 0.5, "0,25": 0.25, "7%": 0.07}[text]))
        assert not page.inner_text("#complaint")
    assert "picked by hand" in page.inner_text("#cautions")
    page.fill("#threshold-field", "0.50000001")
    assert "nearest stop. In use: threshold 0.5;" in page.inner_text("#complaint")


def test_a_scenario_is_in_the_address_and_the_command(opened, cutline, file, tmp_path, monkeypatch):
    monkeypatch.chdir(file.parent)
    options = ["--truth", "truth", "--positive", "ill", "--score", "risk", "--cost=fp=2,fn=3+0.5*amount"]
    cutline("report", file, *options, "--goal", "minimize cost where fpr <= 20%", "--output", tmp_path / "report.html")
    page = opened(None)
    page.fill("#prevalence", "4")
    assert {"--goal", "0.04"} < set(command_in(page))
    for control, text in (("#cost-fn", "2"), ("#cost-tp", "-1"), ("#threshold-field", "0.4")):
        page.fill(control, text)
    shown, command = read(page, "metric"), command_in(page)
    assert page.url.endswith("#threshold=0.4&prevalence=0.04&tp=-1&fn=2")
    page.reload()
    assert (read(page, "metric"), command_in(page)) == (shown, command)
    assert page.is_visible("#elsewhere")
    again = cutline(*command, "--json").json["metrics"]
    assert shown == pytest.approx({name: again[name]["value"] for name in shown})
    page.goto(page.url.partition("#")[0] + "#prevalence=7&fp=<b>&model=none")
    page.wait_for_function("document.querySelectorAll('[aria-invalid=true]').length === 2")


@pytest.mark.parametrize(
    "more",
    [
        ["--score", "older", "--cost", "fp=1,fn=3"],
        ["--review", "--goal", "minimize review_rate where tpr >= 0.9 and fpr <= 0.1"],
    ],
    ids=["models", "band"],
)
def test_the_command_gives_the_rule_that_was_picked(opened, cutline, file, tmp_path, monkeypatch, more):
    monkeypatch.chdir(tmp_path)
    rows = shutil.copy(file, tmp_path)
    cutline(
        "report", rows, "--truth", "truth", "--positive", "ill", "--score", "risk", *more, "--output", "report.html"
    )
    page = opened(None)
    page.fill("#threshold-field", "0.8")
    saved(page, tmp_path)
    assert ("Save the policy”, and put policy_0.8_" in page.inner_text("#command-note")) == ("--review" in more)
    before = (tmp_path / "report.html").read_bytes()
    facts = cutline(*command_in(page), "--json").json
    assert (tmp_path / "report.html").read_bytes() == before != (tmp_path / "report-scenario.html").read_bytes()
    assert (facts["models"]["risk"] if "models" in facts else facts)["confusion"].items() <= read(page, "count").items()


def test_no_model_is_held_at_a_threshold_for_other_costs(opened, cutline, rows, file, tmp_path):
    options = ["--truth", "truth", "--positive", "ill", "--score", "risk", "--score", "older", "--cost", "fp=5,fn=2"]
    cutline("report", file, *options, "--output", tmp_path / "report.html")
    page = opened(None)
    assert "status" not in page.inner_text("#comparison")
    page.select_option("#model", label="older")
    page.fill("#cost-fn", "100")
    assert "--threshold" not in command_in(page)
    page.fill("#threshold-field", "0.1")
    cheapest = evaluated(rows, costs=cl.Costs(fp=5, fn=100)).choose("minimize cost").threshold
    named = dict(entry.split("=") for entry in command_in(page)[-1].split(","))
    assert named["older"] == "0.1"
    assert ((rows["risk"] >= float(named["risk"])) == (rows["risk"] >= cheapest)).all()


def test_the_arguments_of_a_comparison_name_the_model(opened, rows):
    page = opened(cl.compare("truth", ["older", "risk"], data=rows, pos_label="ill", threshold=0.5))
    page.select_option("#model", label="older")
    assert "'older'" in page.inner_text("#command-note")
    page.fill("#cost-fn", "7")
    page.fill("#threshold-field", "0.3")
    assert 'threshold={"risk": 0.5, "older": 0.3}' in page.text_content("#command")


@pytest.mark.parametrize("cells", [(225, 15, 77, 1683), (1, 10, 3, 1986), (19, 17, 75, 1889)])
def test_the_verdict_and_the_controls_round_alike(opened, cells):
    page = opened(cl.Confusion(**dict(zip(CELLS, cells, strict=True))))
    assert page.locator("[data-thousand]").all_inner_texts() == page.locator(".whole dt").all_inner_texts()


def test_the_groups_with_the_lowest_objective_come_first(opened, rows):
    groups = cl.slices("truth", "risk", by="part", data=rows.with_columns(part=pl.col("family") % 23), pos_label="ill")
    page = opened(groups.choose("maximize recall where fpr <= 0.2", guarantee=False), width=360)
    recalls = [float(text) for text in page.locator("#thresholds td:nth-child(4)").all_text_contents()]
    assert len(recalls) == 23
    assert recalls == sorted(recalls)
    assert page.locator("#thresholds .wider").count()


def test_the_saved_policy_is_one_that_apply_reads(opened, cutline, rows, file, tmp_path):
    choice, path = evaluated(rows).choose("maximize recall where fpr <= 10%"), tmp_path / "policy.json"
    page = opened(choice)
    assert saved(page, path).to_dict() == choice.policy.to_dict()
    page.fill("#threshold-field", "0.3")
    assert saved(page, path).status is None
    assert cutline("apply", path, file, "--score", "risk", "--output", tmp_path / "actions.csv").code == 0
    assert ((pl.read_csv(tmp_path / "actions.csv")["action"] == "flag") == (rows["risk"] >= 0.3)).all()
    page.fill("#threshold", page.get_attribute("#threshold", "max"))
    assert saved(page, path).threshold == math.inf


def test_a_band_has_two_handles(opened, rows, tmp_path):
    def library(review):
        return evaluated(rows, costs=cl.Costs(fp=4, fn=9, review=review))

    page = opened(library(1).choose("minimize cost", review=True))
    page.fill("#cost-review", "0.5")
    page.click("#to-cheapest")
    cheapest = library(0.5).choose("minimize cost", review=True)
    assert read(page, "cost")["marked"] == pytest.approx(cheapest.confusion.expected_cost)
    page.fill("#threshold-field", "0.7")
    page.fill("#review-field", "0.2")
    reviewed = rows.filter(pl.col("risk").is_between(0.2, 0.7))["truth"]
    assert [read(page, "count")[cell] for cell in ("rp", "rn")] == [(reviewed == own).sum() for own in ("ill", "well")]
    assert saved(page, tmp_path / "band.json").decide([0.1, 0.2, 0.7]).tolist() == ["pass", "review", "flag"]
    page.fill("#review-field", "0.8")
    assert (threshold_in(page), read(page, "metric")["review_rate"]) == (0.8, 0)


@pytest.mark.parametrize("review", [False, True])
def test_thresholds_by_group_follow_the_scenario_and_are_saved(opened, rows, tmp_path, review):
    groups = cl.slices("truth", "risk", by="ward", data=rows, pos_label="ill", costs=cl.Costs(fp=4, fn=9, review=1))
    choice = groups.choose("minimize cost", review=review)
    page = opened(choice)
    page.fill("#prevalence", "5")
    assert_intervals(page, choice.confusion.at_prevalence(0.05))
    assert saved(page, tmp_path / "policy.json").threshold == choice.threshold


def test_the_reader_can_switch_models(opened, rows):
    page = opened(cl.compare("truth", ["older", "risk"], data=rows, pos_label="ill", costs=COSTS))
    page.fill("#prevalence", "10")
    page.select_option("#model", label="older")
    page.reload()
    threshold = evaluated(rows, "older", costs=COSTS).choose("minimize cost").threshold
    assert_shows(page, evaluated(rows, "older", costs=COSTS, prevalence=0.1).at(threshold))


def test_a_matrix_has_controls_but_no_threshold(opened):
    matrix = cl.Confusion(tp=158, fp=14, fn=22, tn=264)
    page = opened(matrix)
    assert not page.locator("#threshold").count()
    page.fill("#prevalence", "2")
    page.fill("#cost-fp", "20")
    assert_shows(page, matrix.at_prevalence(0.02).with_costs(cl.Costs(fp=20, fn=1)))


@pytest.mark.parametrize(("label", "scores"), [(1, [0.2, 0.7, 0.9]), (0, [3, 5, 8]), (1, [math.inf] * 3)])
def test_one_class(opened, label, scores):
    ev = cl.evaluate([label] * 3, scores)
    page = opened(ev)
    assert not page.locator("#prevalence").count()
    assert_shows(page, ev.at(threshold_in(page)).with_costs(cl.Costs(fp=1, fn=1)))
    assert "most metrics are undefined" in page.inner_text("#verdict")


def test_the_keyboard_reaches_and_moves_every_control(opened, rows):
    page = opened(evaluated(rows, costs=cl.Costs(fp=1, fn=1), threshold=0.2))
    keys = {"threshold": "ArrowUp", "prevalence-slider": "ArrowUp", "to-cheapest": "Enter", "reset": "Space"}
    reached, states = [], [page.inner_text("#in-use")]
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.tagName") == "A":
            page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
        page.keyboard.press(keys.get(reached[-1], "0" if len(reached) == 1 else "3"))
        states.append(page.inner_text("#in-use"))
        assert states[-1] != states[-2]
    rule, prices = ["threshold-field", "threshold", "to-cheapest"], ["cost-fp", "cost-fn", "cost-tp", "cost-tn"]
    assert reached == [*rule, "prevalence", "prevalence-slider", *prices, "reset"]
    assert states[-1] == states[0]


def test_markers_follow_in_the_explorer_only(opened, rows):
    page = opened(cl.compare("truth", ["risk", "older"], data=rows, pos_label="ill"))

    def drawn(section, marks):
        return page.eval_on_selector_all(
            f"{section} svg[data-chart]",
            "(charts, marks) => charts.map((chart) => [...chart.querySelectorAll(marks)].map((m) => m.outerHTML))",
            marks,
        )

    markers, rings, fixed = drawn("#explorer", ".dot, .rule"), drawn("#explorer", ".ring"), drawn("#comparison", "*")
    page.fill("#threshold", "60")
    assert [old != new for old, new in zip(markers, drawn("#explorer", ".dot, .rule"), strict=True)] == [True] * 6
    page.fill("#cost-fn", "8")
    assert sum(old != new for old, new in zip(rings, drawn("#explorer", ".ring"), strict=True)) == 3
    page.evaluate("dispatchEvent(new Event('resize'))")
    assert drawn("#comparison", "*") == fixed
    first, second = page.locator("#comparison svg[data-chart]").first.locator(".line").all()[:2]
    assert first.get_attribute("d") != second.get_attribute("d")


def test_the_axis_of_the_cost_closes_in_on_the_cheap_thresholds(opened, rows):
    page = opened(evaluated(rows, costs=cl.Costs(fp=50, fn=20), prevalence=0.01))
    ticks = page.locator("#bench svg[data-chart]").first.locator("text[text-anchor=middle]").all_text_contents()
    assert min(map(float, ticks)) > 0.5


def test_an_entry_that_cannot_be_used_is_named_and_changes_nothing(opened):
    page = opened(cl.Confusion(tp=158, fp=14, fn=22, tn=264))
    page.fill("#prevalence", "")
    page.locator("#prevalence").press_sequentially("100%")
    assert "above 0 and below 100. In use: prevalence 10%" in page.inner_text("#complaint")
    page.fill("#prevalence", "2 %")
    page.fill("#cost-fp", "0,5")
    assert (page.inner_text("#complaint"), page.inner_text("#in-use")) == (
        "",
        "In use: prevalence 2%; costs fp=0.5, fn=1.",
    )
    for text in ("5k", "1/100", "1,000", "", "1e999", "0x10"):
        page.fill("#cost-fp", text)
        assert page.inner_text("#complaint").endswith("0.5 or 5000. In use: prevalence 2%; costs fp=0.5, fn=1.")


def test_every_metric_of_counts_follows_the_controls(opened):
    counts = {"tp": 158, "fp": 14, "fn": 22, "tn": 264}
    names = [metric.name for metric in of_kind("threshold") if not metric.valued]
    page = opened(cl.Confusion(**counts, costs=COSTS).check(" and ".join(f"{name} >= 0" for name in names)))
    page.fill("#prevalence", "2")
    assert set(read(page, "metric")) == set(names)
    assert_intervals(page, cl.Confusion(**counts, costs=COSTS, prevalence=0.02))


def test_the_pages_quantiles_are_scipys(opened):
    page, random = opened(cl.Confusion(tp=1, fp=1, fn=1, tn=1)), np.random.default_rng(0)
    a, b = 10 ** random.uniform(-1, [[6], [12]], (2, 300))
    levels = random.choice([5e-4, 0.025, 0.3, 0.975, 0.9995], len(a))
    quantiles = "(all) => all.map(([a, b, level]) => [gammaincinv(a, level), betaincinv(a, b, level)])"
    gamma, beta = np.array(page.evaluate(quantiles, np.column_stack([a, b, levels]).tolist())).T
    assert (abs(gamma - special.gammaincinv(a, levels)) < 2e-3 * np.sqrt(a)).all()
    assert (abs(beta - special.betaincinv(a, b, levels)) < 2e-3 * np.sqrt(a * b / (a + b + 1)) / (a + b)).all()
