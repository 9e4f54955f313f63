"""The same calls on every engine, held to the results in memory and to scikit-learn."""

import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn import metrics

import cutline as cl
from cutline.basics import limits
from tests.engines.synthetic import assert_same, awkward, table

SPAM = {"pos_label": "spam"}
ROWS = table()


def twice(engine, frame, call, *columns, **options):
    return [call(*columns, data=data, **options) for data in engine.both(frame)]


def test_an_evaluation_is_that_in_memory(engine):
    found, expected = twice(engine, ROWS, cl.evaluate, "label", "score", **SPAM)
    ranking = found.analysis.scored.ranking
    assert not ranking.fits_in_memory
    assert len(ranking.edges) >= 1
    assert_same(found.to_dict(), expected.to_dict())
    assert found.roc_auc == expected.roc_auc
    assert_frame_equal(found.curve("precision"), expected.curve("precision"))
    assert_frame_equal(found.hull(), expected.hull())
    assert_same(found.calibration().to_dict(), expected.calibration().to_dict())
    requirement = "roc_auc >= 0.8 and fpr <= 20%"
    assert_same(*(ev.check(requirement, threshold=0.5).to_dict() for ev in (found, expected)))


@pytest.mark.parametrize("lower", [False, True])
def test_awkward_scores(engine, lower):
    frame = awkward()
    options = {"drop_missing": True, "lower_is_positive": lower, **SPAM}
    found, expected = twice(engine, frame, cl.evaluate, "label", "score", **options)
    kept = frame.drop_nulls().drop_nans("score")
    truth, scores = kept["label"] == "spam", kept["score"].clip(-9, 9) * (-1 if lower else 1)
    assert found.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-14)
    assert found.average_precision == pytest.approx(metrics.average_precision_score(truth, scores), abs=1e-14)
    assert_frame_equal(found.curve(), expected.curve())
    assert_same(found.at(1e-90).to_dict(), expected.at(1e-90).to_dict())
    assert found.at(0).to_dict()["dropped"] == len(frame) - len(kept)


def test_partitioning_and_order_change_no_bit(engine):
    forms = engine.data(ROWS, (0, 1)), engine.data(ROWS.sort("score", descending=True))
    one, other = (cl.evaluate("label", "score", data=data, **SPAM) for data in forms)
    assert (one.roc_auc, one.average_precision) == (other.roc_auc, other.average_precision)
    assert one.interval("average_precision") == other.interval("average_precision")


def test_the_chosen_threshold_is_exact(engine):
    found, expected = twice(engine, ROWS, cl.evaluate, "label", "score", **SPAM)
    goals = ["maximize recall where precision >= 0.7", "maximize f1", "maximize recall where fpr <= 1%"]
    for goal in goals[: 1 if engine.spark else None]:
        assert_same(found.choose(goal).to_dict(), expected.choose(goal).to_dict())


def test_weights_frequencies_and_costs(engine):
    costs = cl.Costs(fp=2, fn="amount", tp="0.1+0.2*amount")
    options = {"sample_weight": "weight", "frequency": "times", "costs": costs, "prevalence": 0.1, **SPAM}
    frame = ROWS.with_columns(pl.col("score").round(3))[: 1500 if engine.spark else None]
    found, expected = twice(engine, frame, cl.evaluate, "label", "score", **options)
    oracle = metrics.roc_auc_score(
        frame["label"] == "spam", frame["score"], sample_weight=frame["weight"] * frame["times"]
    )
    assert found.roc_auc == pytest.approx(oracle, abs=1e-13)
    assert_same(found.at(0.4).to_dict(), expected.at(0.4).to_dict())
    assert found.choose("minimize expected_cost").threshold == expected.choose("minimize expected_cost").threshold
    assert_same(*(cm.to_dict() for cm in twice(engine, ROWS, cl.confusion, "label", "said", **options)))


def test_a_comparison_of_scores(engine):
    found, expected = twice(engine, ROWS, cl.compare, "label", ["score", "other"], **SPAM)
    for metric, options in (("roc_auc", {}), ("f1", {"threshold": 0.5})):
        own, theirs = (cmp.difference(metric, "score", "other", **options) for cmp in (found, expected))
        assert own.value == pytest.approx(theirs.value, abs=1e-14)
        assert (own.low, own.high) == pytest.approx((theirs.low, theirs.high), abs=(theirs.high - theirs.low) / 100)


def test_a_comparison_of_labels(engine):
    assert_same(*(cmp.to_dict() for cmp in twice(engine, ROWS, cl.compare, "label", ["said", "guessed"], **SPAM)))


def test_whole_numbers_are_labels_even_if_the_first_rows_hide_it(engine):
    truth = np.arange(12_000) >= 11_000
    frame = pl.DataFrame({"y": truth * 1, "a": np.roll(truth, 10) * 1, "b": np.arange(12_000)})
    if engine.name in ("parquet", "csv"):
        frame = frame.with_columns(pl.col("a") == 1)
    found, expected = twice(engine, frame, cl.compare, "y", ["a", "b"])
    assert [type(found[name]) for name in "ab"] == [type(expected[name]) for name in "ab"]


@pytest.mark.parametrize("model", ["score", "said"])
def test_slices(engine, model):
    found, expected = twice(engine, ROWS, cl.slices, "label", model, by="region", frequency="times", **SPAM)
    named = ("recall", "precision", *["roc_auc"] * (model == "score"))
    assert_frame_equal(found.table(*named), expected.table(*named))
    if not engine.spark:
        assert_same(found.to_dict(), expected.to_dict())


def test_prevalence_from_unlabelled_scores(engine):
    labelled = cl.evaluate(ROWS["label"], ROWS["score"], **SPAM)
    found, expected = twice(engine, awkward(), labelled.estimate_prevalence, "score", drop_missing=True)
    assert found == expected


def test_a_long_curve_is_thinned_to_real_thresholds(engine, monkeypatch):
    monkeypatch.setattr(limits, "CURVE_POINTS_BEYOND_MEMORY", 500)
    found, expected = twice(engine, ROWS, cl.evaluate, "label", "score", **SPAM)
    with pytest.warns(UserWarning, match="thinned"):
        curve = found.curve().drop("thinned")
    assert 20 < len(curve) <= 500
    assert_frame_equal(curve, expected.curve().filter(pl.col("threshold").is_in(curve["threshold"].implode())))


def changed(column, row, value):
    return ROWS.with_columns(ROWS[column].cast(pl.Series([value]).dtype).scatter([row, row + 700], value))


BAD = {
    "no positive class": (ROWS, {"pos_label": None}),
    "a third class": (changed("label", 3100, "eggs"), {}),
    "missing scores": (changed("score", 2500, float("nan")), {}),
    "text among scores": (changed("score", 3250, "high"), {}),
    "a negative weight": (changed("weight", 3210, -1.5), {"sample_weight": "weight"}),
    "an unknown column": (ROWS, {"sample_weight": "wieght"}),
    "no rows": (ROWS.clear(), {}),
    "no weight": (ROWS.with_columns(weight=0.0), {"sample_weight": "weight"}),
}


@pytest.mark.parametrize("fault", BAD)
def test_errors_are_those_in_memory(engine, fault, spill):
    frame, options = BAD[fault]
    messages = []
    for data in engine.both(frame):
        with pytest.raises(cl.InputError) as raised:
            cl.evaluate("label", "score", data=data, **SPAM | options)
        messages.append(str(raised.value))
        assert not list(spill.glob("cutline-*"))
    assert messages[0] == messages[1]


def test_what_cannot_be_done_is_refused_by_name(engine):
    data = engine.data(ROWS)
    with pytest.raises(cl.InputError, match="cluster= is not available"):
        cl.evaluate("label", "score", data=data, cluster="region", **SPAM)
    with pytest.raises(cl.InputError, match="sample_weight is given by its values"):
        cl.evaluate("label", "score", data=data, sample_weight=np.ones(len(ROWS)), **SPAM)


def test_column_names_are_taken_literally(engine):
    frame = ROWS.select(**{'a."b" c': "label", "^p.*$": "score"})
    found = cl.evaluate('a."b" c', "^p.*$", data=engine.data(frame), **SPAM)
    assert found.roc_auc == cl.evaluate(ROWS["label"], ROWS["score"], **SPAM).roc_auc


def test_many_classes(engine):
    frame = ROWS.with_columns(pl.col("animal", "seen") + (pl.int_range(len(ROWS)) // 400).cast(pl.String))
    found, expected = twice(engine, frame, cl.multiclass, "animal", "seen", sample_weight="weight")
    oracle = metrics.cohen_kappa_score(frame["animal"], frame["seen"], sample_weight=frame["weight"])
    assert len(found.labels) == 30
    assert found.kappa == pytest.approx(oracle, abs=1e-13)
    assert_same(found.to_dict(), expected.to_dict())


def _columns_of_scores():
    random = np.random.default_rng(5)
    truth, labels = random.integers(3, size=700), random.random((700, 3)) < 0.3
    odds = np.exp(np.eye(3)[truth] + labels + random.normal(size=(700, 3)))
    columns = {f"p_{place}": own for place, own in enumerate((odds / odds.sum(axis=1, keepdims=True)).T)}
    columns |= {f"y_{place}": own for place, own in enumerate(labels.T)}
    return pl.DataFrame(columns | {"truth": truth, "weight": random.uniform(1, 2, 700)})


def _assert_alike(found, expected, *names):
    """Limits rest on influences that are pooled beyond memory, which keeps three digits."""
    for name in names:
        ours, theirs = found.interval(name), expected.interval(name)
        assert ours.value == pytest.approx(theirs.value, abs=1e-12)
        assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=2e-4)


def test_probabilities_of_many_classes(engine):
    frame, options = _columns_of_scores(), {"sample_weight": "weight", "costs": 1 - np.eye(3) + np.tri(3, k=-1)}
    found, expected = twice(engine, frame, cl.multiclass, "truth", "p_*", **options)
    oracle = metrics.log_loss(frame["truth"], frame.select("^p_.*$").to_numpy(), sample_weight=frame["weight"])
    assert found.log_loss == pytest.approx(oracle, abs=1e-12)
    _assert_alike(found, expected, "macro_roc_auc", "log_loss", "top_2_accuracy", "top_label_ece")
    if engine.name == "parquet":
        restated = [own.at_priors([0.6, 0.3, 0.1]).cheapest() for own in (found, expected)]
        _assert_alike(*restated, "expected_cost", "weighted_roc_auc")
        goal = "maximize accuracy where review_rate <= 0.3"
        assert found.choose(goal).threshold == expected.choose(goal).threshold


def test_many_labels(engine):
    found, expected = twice(engine, _columns_of_scores(), cl.multilabel, "y_*", "p_*", threshold=0.4)
    _assert_alike(found, expected, "macro_f1", "samples_recall", "macro_average_precision")


def test_a_report_is_that_in_memory(engine, tmp_path):
    results = twice(engine, ROWS[:1500], cl.evaluate, "label", "score", **SPAM)
    pages = [result.report(tmp_path / "report.html").read_text() for result in results]
    prose = [re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL) for page in pages]
    assert f"{results[1].roc_auc:.3f}" in prose[0]
    assert prose[0] == prose[1]
