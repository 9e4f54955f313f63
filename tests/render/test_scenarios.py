"""Over random thresholds, prevalences and costs, the page shows what the library gives. In each browser."""

import math
import shutil

import numpy as np
import polars as pl
import pytest

import cutline as cl
from tests.render.firefox import firefox_tab

# Types each entry as a reader would, and reads the page. A slider's entry is a share of its length.
TRY = """(scenarios) => scenarios.map((entries) => {
  for (const [id, entry] of Object.entries(entries)) {
    const control = document.getElementById(id);
    control.value = control.type === "range" ? Math.round(entry * control.max) : entry;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const read = (kind) => Object.fromEntries([...document.querySelectorAll(`[data-${kind}]`)].map(
    (element) => [element.dataset[kind], element.dataset.value]));
  const rule = ["threshold-field", "review-field"].flatMap((id) => document.getElementById(id)?.value ?? []);
  return { rule, values: read("metric"), intervals: read("interval") };
})"""
PLAIN, BY_ROW = {"fp": 2, "fn": 9}, {"fp": 5, "fn": "0.5*amount", "tp": "-0.1*amount"}
BAND = cl.Policy(0.6, review_from=0.2)
PLACE = pl.int_range(pl.len())
INFINITE = pl.when(PLACE < 9).then(math.inf).when(PLACE < 15).then(-math.inf).otherwise(pl.col("risk").log())
SETTINGS = {
    "plain": ("risk", PLAIN, {}),
    "few rows": ("risk", PLAIN, {"rows": 40}),
    "many cases": ("risk", PLAIN, {"frequency": "copies"}),
    "stated prevalence": ("risk", PLAIN, {"prevalence": 0.03}),
    "weights": ("risk", PLAIN, {"sample_weight": "weight"}),
    "costs by row": ("risk", BY_ROW, {"sample_weight": "weight"}),
    "band": ("risk", PLAIN | {"review": 1}, {"threshold": BAND}),
    "band with costs by row": ("risk", BY_ROW | {"review": 1}, {"threshold": BAND, "sample_weight": "weight"}),
    "lower integers": ("marker", PLAIN, {"lower_is_positive": True}),
    "infinite": (INFINITE, PLAIN, {}),
    "huge integers": (2**62 - pl.col("marker"), PLAIN, {}),
    "float32": (pl.col("risk").cast(pl.Float32), PLAIN, {}),
}
# The effect of the design is measured at the starting scenario, and at some thresholds only.
DESIGNS = {"clusters": ("risk", PLAIN, {"cluster": "family"}), "strata": ("risk", PLAIN, {"strata": "zone"})}


@pytest.fixture(scope="module")
def firefox(unavailable, tmp_path_factory):
    if (program := shutil.which("firefox-esr")) is None:
        unavailable("there is no firefox-esr on the PATH")
    with firefox_tab(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def drawn(random, costs, count):
    """The first keep the prevalence, and flag nothing or everything."""
    for number in range(count):
        place = (1, 0)[number] if number < 2 else random.random()
        entries = {"threshold": place} | ({"review": place * random.random()} if "review" in costs else {})
        if number >= count // 2:
            entries["prevalence"] = f"{10 ** random.uniform(-1, 1.95):.3g}"
        prices = {cell: random.lognormal(1, 1.5) for cell in ("fp", "fn", *costs.keys() & {"review"})}
        prices |= {cell: random.choice([0, 0, random.normal()]) for cell in ("tp", "tn")}
        yield entries | {f"cost-{cell}": f"{price:.3g}" for cell, price in prices.items()}


def stated(entries, costs):
    prices = {name.removeprefix("cost-"): text for name, text in entries.items() if name.startswith("cost-")}
    prices = {cell: f"{text}*amount" if isinstance(costs.get(cell), str) else text for cell, text in prices.items()}
    return {"costs": cl.Costs(**prices)} | (
        {"prevalence": f"{entries['prevalence']}%"} if "prevalence" in entries else {}
    )


def misses(tab, rows, tmp_path, score, costs, options, count=8):
    """How far each end of an interval lies from the library's, as a share of its width."""
    options, random = dict(options), np.random.default_rng(18)
    data = rows.head(options.pop("rows", len(rows))).with_columns(
        score=score, copies=pl.col("family") * 1000 + 1, zone=(pl.col("risk") * 4).floor().cast(int)
    )

    def library(**changed):
        return cl.evaluate("truth", "score", data=data, pos_label="ill", **options | changed)

    tab.goto(library(costs=cl.Costs(**costs)).report(tmp_path / "report.html").as_uri())
    scenarios = list(drawn(random, costs, count))
    for entries, shown in zip(scenarios, tab.evaluate(TRY, scenarios), strict=True):
        upper, *lower = (int(text) if text.lstrip("-").isdigit() else float(text) for text in shown["rule"])
        expected = library(**stated(entries, costs)).at(cl.Policy(upper, review_from=lower[0]) if lower else upper)
        assert len(shown["values"]) >= 7
        for name, value in shown["values"].items():
            estimate, ends = expected.interval(name), np.array(shown["intervals"][name].split(","), float)
            assert float(value) == pytest.approx(estimate.value, rel=1e-9, abs=1e-12, nan_ok=True), (name, entries)
            if not math.isnan(estimate.value):
                width = estimate.high - estimate.low + 1e-9
                yield float(np.abs(ends - [estimate.low, estimate.high]).max() / width), name, shown["rule"], entries


@pytest.mark.parametrize("setting", SETTINGS)
def test_values_and_intervals_are_the_librarys(tab, rows, tmp_path, setting):
    assert not [miss for miss in misses(tab, rows, tmp_path, *SETTINGS[setting]) if not miss[0] < 0.01]


@pytest.mark.parametrize("setting", ["plain", "costs by row", "band"])
def test_and_so_they_are_in_firefox(firefox, rows, tmp_path, setting):
    assert not [miss for miss in misses(firefox, rows, tmp_path, *SETTINGS[setting]) if not miss[0] < 0.01]


@pytest.mark.parametrize("setting", DESIGNS.values(), ids=DESIGNS)
def test_under_a_design_most_intervals_are_close(tab, rows, tmp_path, setting):
    gaps = np.array([miss[0] for miss in misses(tab, rows, tmp_path, *setting, count=30)])
    assert np.mean(gaps < 0.05) > 0.8
