"""The report in a real browser: what it shows after each move is what the library gives."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline.metrics.record import of_kind
from cutline.summaries.report.formulas import script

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


def intervals(page):
    shown = page.evaluate(READ, "interval")
    return {name: [float(end) for end in value.split(",")] if value else text for name, (value, text) in shown.items()}


def threshold_in(page, selector="#threshold-shown", nothing=math.inf):
    text = page.inner_text(selector)
    return nothing if text == "flag nothing" else int(text) if text.lstrip("-").isdigit() else float(text)


def assert_shows(page, matrix):
    metrics = read(page, "metric")
    assert len(metrics) >= 8
    assert metrics == pytest.approx({name: matrix[name] for name in metrics}, rel=1e-9, nan_ok=True)
    assert read(page, "count") == pytest.approx({cell: getattr(matrix, cell) for cell in CELLS})
    caught = matrix.prevalence * matrix.sensitivity
    assert math.isnan(caught) or read(page, "thousand")["tp"] == pytest.approx(caught)


def assert_intervals(page, matrix, withheld=()):
    for name, ends in intervals(page).items():
        estimate = matrix.interval(name)
        assert ends == ("withheld" if name in withheld else pytest.approx([estimate.low, estimate.high], nan_ok=True))
    assert bool(page.inner_text("#withheld")) == bool(withheld)


def infinite(column):
    place = pl.int_range(pl.len())
    return pl.when(place < 9).then(math.inf).when(place < 15).then(-math.inf).otherwise(pl.col(column).log())


SETTINGS = {
    "plain": ("risk", {}),
    "stated prevalence": ("risk", {"prevalence": 0.03}),
    "weights": ("risk", {"sample_weight": "weight"}),
    "lower integers": ("marker", {"lower_is_positive": True}),
    "infinite": (infinite("risk"), {}),
    "huge integers": (2**62 - pl.col("marker"), {}),
    "float32": (pl.col("risk").cast(pl.Float32), {}),
}


@pytest.mark.parametrize(("score", "options"), SETTINGS.values(), ids=SETTINGS)
def test_each_control_gives_the_librarys_numbers(opened, rows, score, options):
    costs, data = cl.Costs(fp=2, fn=9), rows.with_columns(score=score)

    def library(**changed):
        return cl.evaluate("truth", "score", data=data, pos_label="ill", **{"costs": costs} | options | changed)

    ev, nothing = library(), -math.inf if options.get("lower_is_positive") else math.inf
    page = opened(ev)
    assert threshold_in(page) == ev.choose("minimize cost").threshold
    least, most = (int(page.get_attribute("#threshold", end)) for end in ("min", "max"))
    seen = []
    for place in (least, most, least + 1, most // 2):
        page.fill("#threshold", str(place))
        seen.append(threshold := threshold_in(page, nothing=nothing))
        assert_shows(page, ev.at(threshold))
        assert_intervals(page, ev.at(threshold))
    assert seen[0] < seen[2] < seen[3] < seen[1]

    costs = replace(costs, fn=30, tp=-1)
    page.fill("#cost-fn", "30")
    page.fill("#cost-tp", "-1")
    assert_shows(page, library().at(threshold))
    assert_intervals(page, ev.at(threshold), ["expected_cost"])

    page.fill("#prevalence", "7.5")
    moved = library(prevalence=0.075)
    assert_shows(page, moved.at(threshold))
    assert_intervals(page, ev.at(threshold), ["precision", "npv", "flag_rate", "accuracy", "f1", "expected_cost"])
    cheapest = moved.choose("minimize cost")
    assert threshold_in(page, "#cheapest") == cheapest.threshold
    assert read(page, "cost") == pytest.approx(
        {
            "marked": moved.at(threshold).expected_cost,
            "cheapest": cheapest.confusion.expected_cost,
            "nothing": 0.075 * 30,
            "everything": 0.925 * 2 - 0.075,
        }
    )
    page.dispatch_event("#reset", "click")
    assert_shows(page, ev.choose("minimize cost").confusion)
    assert_intervals(page, ev.choose("minimize cost").confusion)


def test_costs_from_a_column_are_scaled_by_their_factor(opened, rows):
    def library(factor, **more):
        costs = cl.Costs(fp=5, fn=f"{factor}*amount", tp="-0.1*amount")
        return cl.evaluate("truth", "risk", data=rows, pos_label="ill", costs=costs, sample_weight="weight", **more)

    page = opened(library(0.5, threshold=0.3))
    assert_intervals(page, library(0.5).at(0.3))
    assert read(page, "cost")["cheapest"] == pytest.approx(library(0.5).choose("minimize cost").confusion.expected_cost)
    assert "× amount" in page.inner_text("#controls")
    page.fill("#cost-fn", "2")
    page.fill("#prevalence", "10")
    assert_shows(page, library(2, prevalence=0.1).at(0.3))


def test_clusters_widen_the_intervals(opened, rows):
    ev = cl.evaluate("truth", "risk", data=pl.concat([rows] * 3), pos_label="ill", cluster="family", threshold=0.3)
    page = opened(ev)
    assert_intervals(page, ev.at(0.3).with_costs(cl.Costs(fp=1, fn=1)))
    assert "approximate" in page.inner_text("#methods")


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
    ev = cl.evaluate("truth", "risk", data=rows, pos_label="ill", costs=cl.Costs(fp=1, fn=1), threshold=0.2)
    page, keys = opened(ev), {"to-cheapest": "Enter", "reset": "Space"}
    reached, states = [], [read(page, "metric")]
    for _ in range(9):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
        page.keyboard.press(keys.get(reached[-1], "ArrowUp"))
        states.append(read(page, "metric"))
        assert states[-1] != states[-2]
    prices = ["cost-fp", "cost-fn", "cost-tp", "cost-tn"]
    assert reached == ["threshold", "to-cheapest", "prevalence", "prevalence-slider", *prices, "reset"]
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
    before = page.inner_text("#cheapest")
    page.fill("#cost-fn", "8")
    assert sum(old != new for old, new in zip(rings, drawn("#explorer", ".ring"), strict=True)) == 3
    assert page.inner_text("#cheapest-before") == f"was {before}"
    page.evaluate("dispatchEvent(new Event('resize'))")
    assert drawn("#comparison", "*") == fixed
    first, second = page.locator("#comparison svg[data-chart]").first.locator(".line").all()[:2]
    assert first.get_attribute("d") != second.get_attribute("d")


def test_an_entry_that_cannot_be_used_is_named_and_changes_nothing(opened):
    page = opened(cl.Confusion(tp=158, fp=14, fn=22, tn=264))
    start = read(page, "metric")
    for control, text, complaint in (("#prevalence", "100", "between 0 and 100"), ("#cost-fp", "", "a number")):
        page.fill(control, text)
        assert complaint in page.inner_text("#complaint")
        assert read(page, "metric") == start
        page.dispatch_event("#reset", "click")
        assert not page.inner_text("#complaint")


def test_every_formula_runs_in_the_browser(tab):
    names = [metric.name for metric in of_kind("threshold")]
    matrix = cl.Confusion(tp=158, fp=14, fn=22, tn=264, prevalence=0.02, costs=cl.Costs(fp=20, fn=3, tp=-1, tn=0.5))
    values = tab.evaluate(
        f"""([counts, prices]) => {{ {script(names)}
          const population = formulas.atPrevalence(formulas.priced(counts, prices), 0.02);
          return Object.values(formulas.metrics).map((formula) => formula(population)); }}""",
        [matrix.to_dict()["confusion"], matrix.to_dict()["costs"]],
    )
    np.testing.assert_allclose(values, [matrix[name] for name in names], rtol=1e-12)
