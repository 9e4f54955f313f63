import re

import numpy as np
import polars as pl
import pytest
from pytest import approx

import cutline as cl

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.beta(1, 3, 2000)
TRUTH = RANDOM.random(2000) < SCORES
EV = cl.evaluate(TRUTH, SCORES)
MATRIX = cl.Confusion(tp=2301, fp=1, fn=22, tn=2300)


@pytest.fixture
def written(tmp_path):
    def write(result, suffix=".md"):
        cl.Outputs(table=(file := tmp_path / f"table{suffix}")).write(result)
        return file.read_text() if suffix == ".md" else pl.read_csv(file)

    return write


def layers(chart):
    return [(layer.mark["type"], pl.DataFrame(layer.data["values"])) for layer in chart.layer]


def legend(chart):
    return list(dict.fromkeys(rows["series"][0] for _, rows in layers(chart) if "series" in rows))


def test_counts_and_digits(written):
    text = written(MATRIX)
    assert "| specificity | 2,300/2,301 | 0.9996 (0.9976 to >0.9999) |" in text
    assert "| sensitivity | 2,301/2,323 | 0.991 (0.986 to 0.994) |" in text
    assert "| f1 |  | " in text and not re.search(r"\.\d{5}", text)
    row = written(MATRIX, ".csv").filter(metric="sensitivity").row(0, named=True)
    assert (row["value"], row["numerator"], row["denominator"]) == (0.9905295, 2301, 2323)


def test_no_counts_beside_a_value_that_is_not_their_ratio(written):
    text = written(MATRIX.at_prevalence(0.01))
    assert "| precision |  | " in text and "| sensitivity | 2,301/2,323 |" in text
    assert "n/N" not in written(cl.evaluate(TRUTH, SCORES, sample_weight=1 + SCORES))


def test_counts_of_groups_models_classes_choices_and_gates(written):
    truth, scores = [1, 1, 1, 0, 1, 0], [0.9, 0.8, 0.2, 0.1, 0.7, 0.6]
    groups = cl.slices(truth, scores, by=list("aaaabb"), threshold=0.5)
    models = cl.compare(truth, {"a": scores, "b": [0.9] * 6})
    for result, name, expected in [
        (groups, "sensitivity_", [(2, 3), (1, 1)]),
        (models, "precision_", [(3, 4), (4, 6)]),
        (cl.Multiclass([[5, 1], [2, 8]]), "recall_", [(5, 6), (8, 10)]),
        (groups.check("recall >= 0.1"), "", [(2, 3), (1, 1)]),
    ]:
        assert written(result, ".csv").select(f"{name}numerator", f"{name}denominator").rows() == expected
    assert "| 6/6 |" not in (text := written(cl.evaluate(truth, scores).choose("maximize accuracy")))
    assert "| 5/6 | 0.833 |" in text


def test_the_roc_names_each_area_and_has_a_hull_if_asked():
    area = EV.interval("auc")
    assert legend(EV.plot.roc()) == [f"AUC {area.value:.3f} ({area.span})", "chance"]
    assert "convex hull" in legend(EV.plot.roc(hull=True))
    both = cl.compare(TRUTH, {"a": SCORES, "b": -SCORES}).plot.roc()
    assert legend(both)[1].startswith(f"b: AUC {1 - area.value:.3f}")


def test_calibration_has_its_slope_and_a_histogram():
    chart, counts = EV.plot.calibration(), np.histogram(SCORES, 40, (0, 1))[0]
    assert legend(chart)[0].startswith(f"slope {EV.calibration().slope:.3f}")
    heights = dict(layers(chart))["rect"]["height"].to_numpy()
    assert (heights / heights.max()) ** 2 == approx(counts / counts.max())


def test_the_decision_curve_takes_a_range(cutline, tmp_path):
    model = layers(EV.plot.net_benefit((0.05, 0.4)))[0][1]
    assert (model["risk"].min(), model["risk"].max()) == (0.05, 0.4)
    flagged = SCORES >= 0.4
    assert model["net_benefit"][-1] == approx((flagged & TRUTH).mean() - (flagged & ~TRUTH).mean() * 0.4 / 0.6)
    pl.DataFrame({"y": TRUTH, "s": SCORES}).write_csv(file := tmp_path / "rows.csv")
    read = ("evaluate", file, "--truth", "y", "--score", "s", "--plot")
    assert cutline(*read, f"net_benefit:5%,40%={tmp_path}/a.svg").code == 0
    assert ">40%<" in (drawn := (tmp_path / "a.svg").read_text()) and ">100%<" not in drawn
    assert "two ends from 0 to 1" in cutline(*read, f"net_benefit:5,40={tmp_path}/a.svg").err
    assert "only hull" in cutline(*read, f"roc:hul={tmp_path}/a.svg").err


def test_a_forest_plot_has_the_sizes():
    chart = cl.slices(TRUTH, SCORES, by=np.arange(2000) < 1500).plot.intervals("auc")
    sizes = layers(chart.vconcat[0])[-1][1]
    assert sorted(sizes.select("name", "text").rows()) == [("False", "n = 500"), ("True", "n = 1,500")]
