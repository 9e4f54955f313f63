"""What the report says, what it holds, and how the command writes it."""

import re

import numpy as np
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe

import cutline as cl
from cutline.render.html import html_text
from tests.monitoring.test_monitor import log, watched

ROWS = {"pos_label": "ill"}
COSTS = cl.Costs(fp=1, fn=4)
COLUMNS = ("--truth", "truth", "--positive", "ill", "--score", "risk")


def evaluated(rows, score="risk", **options):
    return cl.evaluate("truth", score, data=rows, **ROWS, **options)


def sections(page):
    return page.eval_on_selector_all("main section", "(all) => all.map((section) => section.id)")


def test_the_verdict_holds_to_counts_made_by_hand(opened, rows):
    page = opened(evaluated(rows, costs=COSTS))
    threshold = float(re.fullmatch(r"Flag a case as ill when its score is (.+) or more\.", page.inner_text("h1"))[1])
    ill, scores = rows["truth"].to_numpy() == "ill", rows["risk"].to_numpy()

    def cost(cut):
        return np.mean(4 * (ill & (scores < cut)) + (~ill & (scores >= cut)))

    assert cost(threshold) == min(map(cost, scores))
    outcomes, costs, sure = (card.locator("dt").all_inner_texts() for card in page.locator(".card").all())
    flagged = scores >= threshold
    assert outcomes == [f"{1000 * np.mean(a & b):.0f}" for a in (ill, ~ill) for b in (flagged, ~flagged)]
    assert costs == [f"{cost(cut):.3f}" for cut in (threshold, 2, -1)]
    expected = evaluated(rows, costs=COSTS).choose("minimize cost").interval("cost")
    assert sure[-1] == expected.span


VERDICTS = {
    "assumed": (lambda rows: evaluated(rows), "Starting point", "Flagging scores of 0.5 or more catches"),
    "balanced": (lambda rows: evaluated(rows, "marker", lower_is_positive=True), "Starting point", " or less catches"),
    "given": (lambda rows: evaluated(rows, costs=COSTS, threshold=0.9), "Threshold as given", "of 0.9 or more"),
    "met": (lambda rows: evaluated(rows).choose("maximize mcc where fpr <= 10%"), "Goal met", "Flag a case as ill"),
    "unproven": (lambda rows: evaluated(rows).choose("fpr <= 0.01%"), "Goal unproven", "The safest threshold is"),
    "failed": (lambda rows: evaluated(rows).choose("fpr <= 1% and tpr >= 99%"), "Goal failed", "No threshold meets"),
    "idle": (lambda rows: evaluated(rows, "marker", costs=cl.Costs(fp=99, fn=1)), "do not help", "Flag nothing"),
    "useless": (lambda rows: evaluated(rows, "amount", costs=cl.Costs(fp=1, fn=3)), "not proven to pay", "Flag a"),
    "gate": (lambda rows: evaluated(rows).check("recall >= 0.99", threshold=0.5), "Requirement failed", "has failed"),
    "empty": (lambda rows: cl.Confusion(tp=0, fp=0, fn=0, tn=0), "Decisions as given", "has no cases"),
    "constant": (lambda rows: cl.evaluate([0, 1, 1], [7.0] * 3), "Starting point", "catches"),
    "calibration": (lambda rows: evaluated(rows).calibration(), "", "be read as probabilities"),
}


@pytest.mark.parametrize(("make", "badge", "headline"), VERDICTS.values(), ids=VERDICTS)
def test_the_verdict_says_where_its_threshold_comes_from(opened, rows, make, badge, headline):
    page = opened(make(rows))
    assert badge in page.inner_text(".badge")
    assert headline in page.inner_text("h1")
    assert not re.search(r"\b(nan|None|NaN|null)\b", page.inner_text("body"))


def test_groups_are_judged_at_the_recommended_threshold(opened, rows):
    page = opened(cl.slices("truth", "risk", by="ward", data=rows, costs=COSTS, **ROWS))
    assert sections(page) == ["groups", "explorer", "calibration"]
    threshold = float(page.input_value("#threshold-field"))
    recalls = rows.filter(truth="ill").group_by("ward").agg((pl.col("risk") >= threshold).mean()).sort("ward")
    shown = page.locator("#groups .panel").nth(1).locator(".number b").all_inner_texts()
    assert shown == [f"{recall:.3f}" for recall in recalls["risk"]]


def test_a_comparison_explores_its_leader(opened, rows):
    models = cl.compare("truth", ["older", "risk"], data=rows, costs=COSTS, **ROWS)
    page = opened(models.check("roc_auc >= 0", baseline="older"))
    assert sections(page) == ["requirement", "comparison", "explorer", "calibration"]
    threshold = models["risk"].choose("minimize cost").threshold
    assert page.inner_text("h1") == "'risk' met the requirement against 'older'."
    assert float(page.input_value("#threshold-field")) == threshold


def test_many_classes(opened, hostile_names):
    counts = [[80, 20, 0], [10, 60, 30], [0, 5, 45]]
    page = opened(cl.Multiclass(counts, labels=hostile_names, costs=[[0, 1, 1], [1, 0, 1], [9, 9, 0]]), width=360)
    assert sections(page) == ["classes", "together"]
    assert page.inner_text("h1") == "This classifier gives 74% of cases the right class."
    assert page.locator(".heat td[style]").all_inner_texts() == [str(count) for row in counts for count in row]
    assert page.locator(".heat th[scope=row]").all_inner_texts() == hostile_names
    assert page.locator(".card dt").nth(2).inner_text() == f"{(20 + 10 + 30 + 45) / 250:.3f}"


def test_groups_and_models_of_many_classes(opened, rows):
    guesses = {"right": rows["ward"], "shifted": rows["ward"].shift(1, fill_value="east")}
    assert sections(opened(cl.compare(rows["ward"], guesses))) == ["comparison", "classes", "together"]
    assert sections(opened(cl.slices(rows["ward"], guesses["shifted"], by=rows["truth"])))[0] == "groups"


def test_names_are_text_and_nothing_overflows_a_phone(opened, rows, hostile_names):
    script, dotted, hebrew = hostile_names
    data = rows.select(
        pl.col("truth").replace({"ill": script, "well": hebrew}),
        pl.col("ward").replace(dict(zip(["north", "south", "east"], hostile_names, strict=True))).alias(hebrew),
        pl.col("risk").alias(script),
        pl.col("older").alias(dotted),
    )
    groups = cl.slices("truth", script, by=hebrew, data=data, pos_label=script)
    models = cl.compare("truth", [script, dotted], data=data, pos_label=script)
    for result, names in ((groups, hostile_names), (models, [script, dotted])):
        page = opened(result, 360, title=f"</title>{script}")
        assert page.title() == f"</title>{script}"
        assert script in page.inner_text("h1")
        assert {name.partition("\n")[0] for name in page.locator(".row .name").all_inner_texts()} == set(names)
        assert hebrew in page.locator("bdi").all_inner_texts()
        assert page.locator("script").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_right_to_left_label_is_isolated_as_a_whole():
    assert html_text("worse in 'תל-אביב 2 (b)' than in תל-אביב, 5%") == (
        "worse in &#x27;<bdi>תל-אביב 2 (b)</bdi>&#x27; than in <bdi>תל-אביב</bdi>, 5%"
    )


def test_sixty_groups_with_long_names_are_told_apart_and_the_worst_gap_comes_first(opened, rows):
    names = [f"{'north ' * 10}{number:02} {'south ' * 10}" for number in range(60)]
    data = pl.concat([rows] * 8).with_row_index().with_columns(site=pl.Series(names).gather(np.arange(12_000) // 200))
    data = data.with_columns(risk=pl.when(pl.col("index") // 200 == 41).then(1 - pl.col("risk")).otherwise("risk"))
    groups = cl.slices("truth", "risk", by="site", data=data, threshold=0.3, **ROWS)
    page = opened(groups)
    shown = page.locator("#groups .details tbody td:first-child").all_text_contents()
    assert sorted(re.search(r"\d\d", name)[0] for name in shown) == [f"{number:02}" for number in range(60)]
    assert "41" in shown[0]
    gap = groups.gaps().filter(metric="specificity").sort("gap").row(0, named=True)
    cells = page.locator("#groups .details tbody tr").first.locator("td").all_inner_texts()
    assert cells[-3:] == [f"{gap['gap']:.3f}", f"{gap['low']:.3f} to {gap['high']:.3f}", "worse"]


def test_twelve_classes_fit_or_keep_their_headings(opened):
    labels = [f"a rather long class name {number}" for number in range(12)]
    page = opened(cl.Multiclass(np.eye(12, dtype=int) * 1000 + 15, labels=labels), width=700)
    assert page.evaluate("(box => box.scrollWidth - box.clientWidth)(document.querySelector('.scrolls'))") == 0
    page.set_viewport_size({"width": 360, "height": 700})
    before = page.locator(".heat th[scope=row]").first.bounding_box()
    assert page.evaluate("(box => (box.scrollLeft = 99) && box.scrollLeft)(document.querySelector('.scrolls'))") == 99
    assert page.locator(".heat th[scope=row]").first.bounding_box() == before


def test_an_unproven_condition_names_the_next_step(opened, rows):
    choice = evaluated(rows).choose("fpr <= 0.01%")
    assert f"about {choice.conditions[0].needed:,} negatives would prove it" in opened(choice).inner_text("#goal")


def test_few_labels_lead_with_what_they_are_worth(opened, rows):
    some = rows.with_columns(truth=pl.when(pl.int_range(pl.len()) % 3 == 0).then("truth"), judge="truth")
    page = opened(evaluated(some, partly_labelled=True, judge="judge"))
    assert " ".join(page.locator(".card").first.inner_text().split()[5:9]) == "500 labelled, of 1,500"
    assert "The judge agrees with the labels on 100%" in page.inner_text(".reasons")
    alerts = rows.with_columns(truth=pl.when(pl.col("risk") > 0.5).then("truth"))
    page = opened(evaluated(alerts, partly_labelled=True))
    assert (page.inner_text(".badge"), sections(page)) == ("Some kind of row has no label", ["metrics"])


def test_what_calibration_lacks_is_explained(opened, rows):
    assert "No: " in opened(evaluated(rows.with_columns(pl.col("risk") * 100))).inner_text("#calibration")
    rounded = evaluated(rows.with_columns(pl.col("risk").round(1)))
    assert "log loss is infinite" in opened(rounded).inner_text("#calibration")


def many_labels(rows):
    return np.column_stack([rows["truth"] == "ill"] * 2), rows.select("risk", "older").to_numpy()


def test_the_weakest_label_comes_first(opened, rows):
    page = opened(cl.multilabel(*many_labels(rows), labels=["strong", "weak"]))
    assert page.locator("#labels .name").all_inner_texts() == ["weak", "strong"] * 3


KINDS = {
    "goal": lambda rows: evaluated(rows, costs=COSTS).choose("minimize cost where fpr <= 10%"),
    "band": lambda rows: evaluated(rows).choose("minimize review_rate where tpr >= 0.9 and fpr <= 0.1", review=True),
    "models": lambda rows: cl.compare("truth", ["older", "risk"], data=rows, **ROWS),
    "groups": lambda rows: cl.slices("truth", "risk", by="ward", data=rows, **ROWS).choose("fpr <= 0.1%"),
    "labels": lambda rows: cl.multilabel(*many_labels(rows)).choose("maximize recall where precision >= 0.6"),
    "segments": lambda rows: cl.segments("truth", "risk", features=["marker"], data=rows, threshold=0.5, **ROWS),
    "monitor": lambda rows: watched(log(-0.8)),
    "classes": lambda rows: cl.Multiclass(np.eye(12, dtype=int) * np.arange(12) ** 3 + 5),
}


@pytest.mark.parametrize(
    ("kind", "width", "scheme"),
    [("goal", 1280, "light"), ("classes", 1280, "light"), *((own, 360, "dark") for own in KINDS)],
)
def test_axe_finds_nothing_serious(opened, rows, kind, width, scheme):
    page = opened(KINDS[kind](rows), width, scheme)
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    assert not [(own["id"], own["nodes"][0]["html"]) for own in found if own["impact"] in ("serious", "critical")]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_it_prints(opened, rows):
    assert 2 <= opened(evaluated(rows)).pdf(format="A4").count(b"/Type /Page\n") <= 3


def test_the_command_writes_aggregates_and_no_folder(cutline, file, tmp_path):
    page = tmp_path / "report.html"
    more = [f"--output={page}", "--table", tmp_path / "t.md", "--prevalence-from", file, "--title", "Screening"]
    outcome = cutline("report", file, *COLUMNS, "--goal", "fpr <= 0.01%", *more)
    assert (outcome.code, outcome.err) == (0, "")
    assert "The goal is not proven" in outcome.out
    text = page.read_text()
    assert all(word in text for word in ("<title>Screening<", "rows.csv", "--output=report.html", "t.md"))
    assert not any(word in text for word in (file.parent.name, tmp_path.name, "patient-", "north", "http"))


def test_a_report_that_is_also_a_gate_exits_with_its_status(cutline, tmp_path):
    options = ["--counts", "tp=8,fp=3,fn=9,tn=40", "--require", "recall >= 0.99", "--output", tmp_path / "r.html"]
    outcome = cutline("report", *options, "--json")
    assert (outcome.code, outcome.json["status"]) == (1, "failed")
    assert "Requirement failed" in (tmp_path / "r.html").read_text()


def test_the_same_rows_in_any_order_and_on_any_engine_give_the_same_verdict(cutline, rows, file, tmp_path):
    def written(result):
        return result.report(tmp_path / "report.html").read_text()

    assert written(evaluated(rows, costs=COSTS)) == written(evaluated(rows.reverse(), costs=COSTS))
    pages = []
    for engine in ("memory", "stream"):
        cutline("report", file, *COLUMNS, "--engine", engine, "--output", tmp_path / "report.html")
        pages.append((tmp_path / "report.html").read_text().partition("<footer")[0])
    assert pages[0] == pages[1]


def test_a_report_never_replaces_an_input(rows, tmp_path):
    source = tmp_path / "rows.csv"
    rows.write_csv(source)
    (tmp_path / "link.html").symlink_to(source)
    for name, complaint in (("link.html", "also an input"), ("rows.csv", "written as .html")):
        with pytest.raises(cl.InputError, match=complaint):
            evaluated(source).report(tmp_path / name)
    assert pl.read_csv(source).shape == rows.shape
    with pytest.raises(cl.InputError, match="no classifier"):
        cl.plan("recall >= 0.9").report(tmp_path / "plan.html")


def test_the_page_does_not_grow_with_the_rows(tmp_path):
    random = np.random.default_rng(0)
    truth = random.random(400_000) < 0.1
    assert cl.evaluate(truth, truth + random.normal(size=len(truth))).report(tmp_path / "r.html").stat().st_size < 6e5
