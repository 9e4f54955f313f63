"""Charts: the tables behind them against plain counting, and the files that they become."""

import math
import subprocess
import sys
from xml.etree import ElementTree

import altair as alt
import numpy as np
import polars as pl
import pytest
import vl_convert
from scipy.spatial import ConvexHull
from scipy.stats import beta, norm
from sklearn.metrics import confusion_matrix, roc_curve

import cutline as cl
from cutline.summaries.charts.catalogue import CHARTS

OF_ANY_MODEL = [name for name in CHARTS if name not in ("review", "timeline")]
METHODS = [name for name in OF_ANY_MODEL if name not in ("roc_log", "confusion_rates")]
COLUMNS = ("--truth", "truth", "--positive", "ill", "--score", "risk")
OPTIONS = {"pos_label": "ill", "costs": cl.Costs(fp=1, fn=4)}


@pytest.fixture(scope="module")
def ev(rows):
    return cl.evaluate("truth", "risk", data=rows, **OPTIONS)


def words(chart):
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    return [text for element in svg.iter("{http://www.w3.org/2000/svg}text") for text in element.itertext()]


@pytest.mark.parametrize("name", METHODS)
def test_each_chart_is_valid_and_draws(ev, name):
    chart = getattr(ev.plot, name)()
    assert isinstance(chart, alt.TopLevelMixin)
    assert chart.title.text in words(chart)


def test_charts_can_be_restyled_and_joined(ev):
    both = (ev.plot.roc(log=True).properties(title="Ours") | ev.plot.scores()).configure_axis(grid=False)
    assert {"Ours", "0.1%", "chance", "ill", "well"} <= set(words(both))


@pytest.mark.parametrize("lower", [False, True])
def test_a_thinned_curve_has_real_thresholds_the_hull_and_the_mark(lower):
    random = np.random.default_rng(1)
    truth = random.random(300_000) < 0.02
    scores, sign = 2 * truth + random.normal(size=len(truth)), -1 if lower else 1
    table = cl.evaluate(truth, sign * scores, lower_is_positive=lower).plot.table("roc", threshold=sign * 1.25)
    assert len(table) < 1000
    assert table.filter("marked")["threshold"].to_list() == [sign * 1.25]
    for cell, own in (("tp", np.sort(scores[truth])), ("fp", np.sort(scores[~truth]))):
        assert table[cell].to_list() == (len(own) - own.searchsorted(sign * table["threshold"].to_numpy())).tolist()
    fpr, tpr, _ = roc_curve(truth, scores)
    whole, kept = (ConvexHull([*zip(x, y, strict=True), (1, 0)]) for x, y in ((fpr, tpr), table["fpr", "tpr"]))
    assert kept.volume == pytest.approx(whole.volume, abs=1e-12)
    tp, fn, low = table.filter("marked").select("tp", "fn", "tpr_low").row(0)
    assert low == pytest.approx(beta.ppf(0.025, tp, fn + 1))


def test_the_band_holds_the_true_curve():
    truth = np.arange(4000) < 1000
    chart = cl.evaluate(truth, 1.5 * truth + np.random.default_rng(2).normal(size=4000)).plot.roc()
    band = pl.DataFrame(chart.layer[0].data["values"]).filter(pl.col("fpr").is_between(0.01, 0.9))
    true = norm.cdf(1.5 + norm.ppf(band["fpr"]))
    assert (band["low"].to_numpy() < true).all() and (true < band["high"].to_numpy()).all()
    assert (band["high"] - band["low"]).median() < 0.1


@pytest.mark.parametrize(("score", "lower"), [("risk", False), ("marker", True), ("marker", False), ("amount", True)])
def test_the_histogram(rows, score, lower):
    ev = cl.evaluate("truth", score, data=rows, pos_label="ill", sample_weight="weight", lower_is_positive=lower)
    table = ev.plot.table("scores")
    for name, label in (("positives", "ill"), ("negatives", "well")):
        own = rows.filter(truth=label)
        counts, _ = np.histogram(own[score], [-np.inf, *table["score_to"][:-1], np.inf], weights=own["weight"])
        np.testing.assert_allclose(table[name], counts / own["weight"].sum(), atol=1e-12)


def test_prevalence_follows_bayes():
    table = cl.Confusion(tp=90, fp=5, fn=10, tn=95).plot.table("prevalence")
    share = table["prevalence"].to_numpy()
    np.testing.assert_allclose(table["precision"], 0.9 * share / (0.9 * share + 0.05 * (1 - share)))
    assert table.filter("marked")["prevalence"].to_list() == [0.5]


def test_the_cost_curve_is_the_least_over_all_thresholds(ev, rows):
    fpr, tpr, _ = roc_curve(rows["truth"] == "ill", rows["risk"])
    for share, cost in ev.plot.table("cost_curve").select("probability_cost", "normalized_cost").rows():
        assert cost == pytest.approx(((1 - tpr) * share + fpr * (1 - share)).min())


def test_a_choice_marks_its_threshold_unless_it_failed(ev):
    choice = ev.choose("maximize f1")
    assert choice.plot.table("gain").filter("marked")["threshold"].to_list() == [choice.threshold]
    assert not ev.choose("fpr <= 1% and tpr >= 99%").plot.table("roc")["marked"].any()


def test_models_and_groups_overlay(rows):
    models = cl.compare("truth", ["risk", "older"], data=rows, **OPTIONS)
    marked = models.plot.table("precision_recall", threshold={"risk": 0.3, "older": 0.6}).filter("marked")
    assert marked.select("model", "threshold").rows() == [("risk", 0.3), ("older", 0.6)]
    groups = cl.slices("truth", "risk", by="family", data=rows, **OPTIONS)
    assert f"Shown: 7 of {rows['family'].n_unique()} groups." in " ".join(groups.plot.roc().title.subtitle)
    assert len(groups.plot.table("intervals", "recall")) == 30


def test_the_matrix_of_many_classes():
    random = np.random.default_rng(4)
    truth, guess = random.integers(0, 60, (2, 5000))
    whole, table = confusion_matrix(truth, guess), cl.multiclass(truth, guess).plot.table("confusion_rates")
    assert table["actual"].n_unique() == 50
    for actual, predicted, count, rate in table.filter(pl.col("predicted") != "(any other)").rows():
        assert count == whole[int(actual), int(predicted)]
        assert rate == pytest.approx(count / whole[int(actual)].sum())


def test_each_kind_of_result_has_the_charts_that_its_rows_allow_and_refuses_the_rest_in_words(rows):
    few = rows.head(200)
    matrices, of_probabilities = "confusion confusion_rates", "net_benefit calibration"
    of_both_classes = "roc roc_log precision_recall prevalence cost_curve lift gain"
    no_costs, one_model = {"needs a cost": "cost"}, {"shows one model": f"{matrices} scores"}
    no_probabilities = {"needs probabilities": of_probabilities}
    # Each result, with the charts that it refuses for each reason. All others have data.
    cases = [
        (cl.evaluate([1, 1], [0.2, 0.7]), no_costs | {"both classes": f"{of_both_classes} net_benefit"}),
        (
            cl.evaluate([0, 1, 0, 1], [-math.inf, 1e308, -1e308, math.inf], threshold=math.inf),
            no_costs | no_probabilities,
        ),
        (
            cl.evaluate([0, 1, 1], [2**63 - 1, 2**63 - 2, 5]),
            no_costs | no_probabilities | {"needs a threshold": f"{matrices} prevalence"},
        ),
        (cl.evaluate([0, 1], [True, True]), no_costs),
        (
            cl.evaluate([0, 1, 1], [0.1, 0.4, 0.8], prevalence=1e-6, costs=cl.Costs(fp=-1)).calibration(),
            {"has no threshold": f"{matrices} prevalence"},
        ),
        (cl.Confusion(tp=0, fp=0, fn=3, tn=9), {"needs scores": f"thresholds cost scores {of_probabilities}"}),
        (
            cl.compare({"a": cl.Confusion(tp=5, fp=1, fn=3, tn=9), "b": cl.Confusion(tp=2, fp=0, fn=0, tn=0)}),
            one_model | {"needs scores": f"thresholds cost {of_probabilities}"},
        ),
        (cl.compare("truth", ["risk", "marker"], data=few, lower_is_positive=["marker"], **OPTIONS), one_model),
        (cl.slices([1, 1, 0, 1], [0.9, 0.2, 0.4, 0.6], by=["a", "a", None, None]), no_costs),
        (
            cl.multiclass([0, 1, 2], [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.5, 0.3, 0.2]]),
            no_costs | {"one class against the rest": "scores prevalence"},
        ),
        (
            cl.compare(few["ward"], {"a": few["ward"], "b": few["ward"].reverse()}),
            one_model | {"only the chart intervals": f"{of_both_classes} thresholds cost {of_probabilities}"},
        ),
    ]
    for place, (result, refusals) in enumerate(cases):
        reasons = {name: reason for reason, names in refusals.items() for name in names.split()}
        assert reasons.keys() <= set(CHARTS)
        for name in OF_ANY_MODEL:
            if name in reasons:
                with pytest.raises(cl.InputError, match=reasons[name]):
                    result.plot.table(name)
            else:
                assert len(result.plot.table(name)), (place, name)


def test_names_are_text(rows, hostile_names):
    script, dotted, hebrew = hostile_names
    truth = rows["truth"].replace({"ill": dotted, "well": hebrew})
    models = cl.compare(
        truth, {script: rows["risk"], dotted: rows["older"], "chance": rows["amount"]}, pos_label=dotted
    )
    assert {script, dotted, f"Share of {hebrew} flagged (false positive rate)"} <= {
        word.partition(": AUC")[0] for word in words(models.plot.roc())
    }
    assert {script, dotted} <= set(words(models.plot.intervals("auc")))
    assert {dotted, hebrew} <= set(words(models[script].plot.scores()))
    assert set(hostile_names) <= set(words(cl.Multiclass(np.eye(3, dtype=int), hostile_names).plot.confusion()))
    assert "f0.5" in words(models[script].plot.thresholds("f0.5", "mcc"))


def test_the_command_writes_each_format(cutline, file, tmp_path):
    starts = {"roc-log": ("a.svg", b"<svg"), "confusion": ("b=1.PNG", b"\x89PNG"), "lift": ("c.pdf", b"%PDF")}
    plots = [f"--plot={chart}={tmp_path / name}" for chart, (name, _) in starts.items()]
    outcome = cutline("evaluate", file, *COLUMNS, *plots, "--json")
    assert (outcome.code, outcome.json["rows"]) == (0, 1500)
    assert all((tmp_path / name).read_bytes().startswith(start) for name, start in starts.values())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--plot", "roc"], "as in roc=roc.svg"),
        (["--plot", "rock=a.svg"], "Did you mean 'roc'?"),
        (["--plot", "roc=a.gif"], ".svg, .png or .pdf"),
        (["--plot", "roc=absent/a.svg"], "does not exist"),
        (["--plot", "roc=a.svg", "--plot", "lift=./a.svg"], "named twice"),
        (["--output", "page.txt"], "written as .html"),
    ],
)
def test_outputs_are_refused_before_the_input_is_read(cutline, tmp_path, monkeypatch, options, complaint):
    monkeypatch.chdir(tmp_path)
    output = [] if "--output" in options else ["--output", "page.html"]
    outcome = cutline("report", "absent.csv", *COLUMNS, *output, *options)
    assert outcome.code == 2
    assert complaint in outcome.err


def test_a_chart_that_does_not_apply_leaves_no_file(cutline, tmp_path):
    plots = [f"--plot={name}={tmp_path / name}.svg" for name in ("confusion", "scores")]
    outcome = cutline("evaluate", "--counts", "tp=8,fp=3,fn=9,tn=40", *plots)
    assert (outcome.code, list(tmp_path.iterdir())) == (2, [])
    assert "needs scores" in outcome.err


def test_altair_is_imported_only_to_draw(tmp_path):
    program = (
        "import sys, cutline as cl; ev = cl.evaluate([0, 1], [0.2, 0.7]); ev.plot.table('roc'); "
        "ev.report(sys.argv[1]); print('altair' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "r.html"], text=True).strip() == "False"


def test_a_refusal_points_to_a_call_that_works():
    random = np.random.default_rng(0)
    truth, table = random.integers(3, size=60), random.dirichlet([1, 1, 1], 60)
    comparison = cl.compare(truth, {"a": table, "b": table[::-1]})
    with pytest.raises(cl.InputError, match=r"comparison\[name\]\.evaluation\(label\)\.plot\.scores\(\)"):
        comparison.plot.scores()
    evaluation = comparison["a"].evaluation(0)
    with pytest.raises(cl.InputError, match=r"evaluation\.plot\.prevalence\(threshold="):
        evaluation.calibration().plot.prevalence()
    assert len(evaluation.plot.table("scores"))
    assert len(evaluation.plot.table("prevalence", threshold=0.4))
