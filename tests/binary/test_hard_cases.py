"""Small inputs of the kinds that have broken other tools, with answers worked out by hand."""

import math
import pickle
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import cutline as cl
from tests.reference import counts_of

INF = math.inf


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("truth", "scores", "auc"),
    [
        ([0, 1, 0, 1], [1e-12, 3e-12, 2e-12, 4e-12], 1),
        ([0, 1, 0, 1], [0.001, 0.003, 0.002, 0.004], 1),
        ([1, 0, 1, 0], [INF, INF, 0.5, -INF], 5 / 8),
        ([0, 1], [2**62, 2**62 + 1], 1),
        ([0, 1], np.array([2**64 - 2, 2**64 - 1], np.uint64), 1),
        ([0, 1], [0.5, math.nextafter(0.5, 1)], 1),
        ([0, 1], [0.0, -0.0], 0.5),
        ([-1, 1, 1], [1, 2.5, 3], 1),
    ],
)
def test_auc(truth, scores, auc):
    assert cl.evaluate(truth, scores).roc_auc == auc
    assert cl.evaluate(truth, scores, lower_is_positive=True).roc_auc == 1 - auc


def test_ties_in_any_row_order():
    rows = list(zip([1, 0, 1, 0, 1, 0], [0.8, 0.8, 0.5, 0.5, 0.5, 0.2], strict=True))
    for order in list(permutations(rows))[::17]:
        ev = cl.evaluate(*zip(*order, strict=True))
        assert (ev.roc_auc, ev.average_precision) == approx((11 / 18, 17 / 30))


def test_constant_scores():
    ev = cl.evaluate([1] + [0] * 9, [0.3] * 10)
    assert (ev.roc_auc, ev.average_precision, ev.interval("mann_whitney_u").p_value) == approx((0.5, 0.1, 1))


def test_files_are_pooled_not_averaged(tmp_path):
    (tmp_path / "a.csv").write_text("y,s\n0,.1\n1,.2\n")
    (tmp_path / "b.csv").write_text("y,s\n0,.7\n1,.8\n")
    assert cl.evaluate("y", "s", data=tmp_path / "*.csv").roc_auc == 0.75


def test_digits_in_a_file(tmp_path):
    (tmp_path / "a.csv").write_text("y,s\n1,0.7\n0,0.70000000000000000\n")
    assert cl.evaluate("y", "s", data=tmp_path / "a.csv").roc_auc == 0.5


def test_no_overflow_in_products():
    matrix = cl.Confusion(**dict(zip(("tp", "fp", "fn", "tn"), np.int32([90000, 30000, 30000, 90000]), strict=True)))
    assert (matrix.mcc, matrix.kappa) == (0.5, 0.5)


def test_no_overflow_in_pairs():
    ev = cl.evaluate(np.repeat([0, 0, 1, 1], 25_000), np.repeat(np.int32([1, 3, 2, 4]), 25_000))
    interval = ev.interval("roc_auc", method="delong")
    assert ev.roc_auc == 0.75
    assert ((interval.high - 0.75) / 1.959963984540054) ** 2 == approx(1 / 399992)


def test_zero_weights():
    ev = cl.evaluate([0, 1, 0, 1], [0.9, 0.8, 0.4, 0.3], sample_weight=[0, 1, 1, 1])
    assert (ev.roc_auc, ev.average_precision) == approx((0.5, 5 / 6))


def test_a_row_without_weight_names_no_class():
    ev = cl.evaluate([1, 0, 2], [0.3, 0.2, 0.9], frequency=[1, 1, 0])
    assert (ev.roc_auc, ev.dropped) == (1, 0)
    counted = cl.multiclass([1, 2, 3, 5, 5], [1, 5, 3, 2, 5], frequency=[1, 1, 0, 1, 1])
    assert counted.to_dict() == cl.multiclass([1, 2, 5, 5], [1, 5, 2, 5]).to_dict()


@pytest.mark.parametrize("container", [pd.array, pd.Index, lambda values: pd.DataFrame({"s": values})])
def test_nullable_integers_stay_exact(container):
    scores = container(pd.array([2**53 + 1, 2**53, None], dtype="Int64"))
    assert cl.evaluate([1, 0, 0], scores, drop_missing=True).roc_auc == 1


@pytest.mark.parametrize("container", [list, lambda values: pd.Series(values, dtype="float32").astype("category")])
def test_float32_stays_float32(container):
    assert cl.evaluate([1, 0, 1], container([*np.float32([0.7, 0.1]), None]), drop_missing=True).at(0.7).tp == 1


def test_worse_than_chance_is_reported_not_flipped():
    ev = cl.evaluate([1, 1, 1, 0, 0, 0], [1, 2, 5, 3, 4, 6])
    assert ev.roc_auc == approx(2 / 9)
    assert "scores-reversed" in codes(ev)


def test_text_labels_need_the_positive_class():
    truth, scores = ["fraud", "ok", "fraud", "ok", "ok"], [0.9, 0.2, 0.6, 0.7, 0.1]
    assert cl.evaluate(truth, scores, pos_label="fraud").roc_auc == approx(5 / 6)
    with pytest.raises(cl.InputError, match=r"'ok' \(3 rows\) and 'fraud' \(2 rows\).*pos_label='fraud'"):
        cl.evaluate(truth, scores)


def test_labels_as_scores():
    ev = cl.evaluate([1, 1, 0, 0], [1, 0, 0, 0])
    assert ev.roc_auc == 0.75
    assert "scores-look-like-decisions" in codes(ev)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category", "int8[pyarrow]", object])
def test_mixed_types(dtype):
    assert counts_of(cl.confusion(pd.Series([1, 0, 1]).astype(dtype), [1.0, 0.0, 0.0])) == (1, 0, 1, 1)


@pytest.mark.parametrize("rows", [4, 30_000])
def test_a_reused_buffer(rows):
    truth, scores = np.resize([True, False], rows), np.resize([0.9, 0.1, 0.4, 0.6], rows)
    weights, ids = np.ones(rows), np.arange(rows)

    def results():
        options = {"sample_weight": weights, "cluster": ids, "costs": cl.Costs(fn=weights, fp=1)}
        return [
            cl.evaluate(truth, scores),
            cl.evaluate(truth, scores, **options),
            cl.compare(truth, {"a": scores, "b": truth}),
            cl.slices(truth, scores, by=ids % 2),
        ]

    expected, untouched = [result.to_dict() for result in results()], results()
    truth[:], scores[:], weights[:], ids[:] = False, 0, 7, 0
    assert [result.to_dict() for result in untouched] == expected


def test_a_reused_buffer_whose_classes_lie_together():
    truth, scores = np.arange(30_000) >= 10_000, np.linspace(0, 1, 30_000)
    ev = cl.evaluate(truth, scores)
    scores[:] = 0.5
    assert ev.roc_auc == 1


def test_a_score_on_the_threshold_is_flagged():
    assert cl.evaluate([1, 1, 0, 0], [0.9, 0.5, 0.3, 0.1]).at(0.5).f1 == 1
    assert cl.evaluate([1, 0], np.float32([0.7, 0.1])).at(0.7).tp == 1
    assert cl.evaluate([1, 0], np.float32([0.7, 0.9]), lower_is_positive=True).at(0.7).f1 == 1


def test_integers_compare_exactly():
    ev = cl.evaluate([0, 1], [2**62, 2**62 + 1])
    assert [counts_of(ev.at(t)) for t in (2**62 + 1, 1e30, -INF)] == [(1, 0, 0, 1), (0, 0, 1, 1), (1, 1, 0, 0)]
    assert counts_of(cl.evaluate([1, 0], np.int8([-128, 127]), lower_is_positive=True).at(-127.5)) == (1, 0, 0, 1)


def test_one_class():
    ev = cl.evaluate([1, 1, 1], [0.9, 0.8, 0.6])
    assert counts_of(ev.at(0.5)) == (3, 0, 0, 0)
    assert (ev.brier, ev.log_loss) == approx((0.07, 0.2798), abs=5e-5)
    for name in ("roc_auc", "mcc", "kappa"):
        assert ev.to_dict()["metrics"][name] == {"value": None, "reason": "there are no negatives"}


def test_no_true_positive():
    matrix = cl.confusion([1, 0, 0], [0, 0, 0])
    assert matrix.f1 == 0
    assert math.isnan(matrix.precision)
    assert matrix.interval("precision").reason == "nothing was flagged"


def test_another_prevalence_leaves_the_counts():
    matrix = cl.Confusion(tp=9, fp=2, fn=1, tn=8).at_prevalence("1%")
    assert (matrix.precision, matrix.npv) == approx((1 / 23, 792 / 793))
    assert counts_of(matrix) == (9, 2, 1, 8)


def test_the_calibration_of_denormal_scores_ends():
    assert np.isnan(cl.evaluate([0, 1, 1, 0], np.array([1, 4, 3, 2]) * 1e-310).calibration().intercept)


def test_a_probability_of_one():
    ev = cl.evaluate([1, 0], [0.92, 1])
    assert ev.ece == approx(0.46)
    assert ev.to_dict()["metrics"]["log_loss"]["value"] == "Infinity"


def test_perfect_samples_have_intervals_of_real_width():
    assert cl.Confusion(tp=8, fp=0, fn=0, tn=8).interval("recall").low == approx(0.6306, abs=5e-5)
    ev = cl.evaluate([1] * 8 + [0] * 8, range(16, 0, -1))
    assert all(ev.interval(name).low < 0.9 for name in ("roc_auc", "average_precision", "ks"))


def test_repeated_subjects():
    patient = np.repeat(range(4), 25)
    truth = np.resize([0, 1], 100)
    matrix = cl.confusion(truth, np.where(patient < 2, truth, 1 - truth), cluster=patient)
    interval, of_four = matrix.interval("accuracy"), cl.Confusion(tp=1, fp=1, fn=1, tn=1).interval("accuracy")
    assert (interval.value, interval.low, interval.high) == approx((0.5, of_four.low, of_four.high))
    assert "few-clusters" in codes(matrix)


@pytest.mark.parametrize(
    ("truth", "scores", "options", "message"),
    [
        ([0, 1], np.ones((2, 2)), {}, r"shape \(2, 2\).*proba\[:, 1\]"),
        ([0, 1], [[0.2, 0.7], [0.6, 0.4]], {}, r"proba\[:, 1\]"),
        ([0, 1, 1], [0.1, math.nan, None], {}, r"y_score has 2 missing values, the first at row 2"),
        ([0, None, 1], [1, 2, 3], {}, r"y_true has 1 missing value"),
        (["0", "NA", "1"], [1, 2, 3], {}, r"y_true has 1 missing value"),
        ([0, 1], np.ma.array([1, 2], mask=[0, 1]), {}, "missing value"),
        (pd.Series([0, 1]), pd.Series([1, 2], index=[1, 0]), {}, "indexes differ"),
        ([0, 1], [1], {}, "2 rows and y_score has 1"),
        ([], [], {}, "no rows"),
        ([1, 2], [1, 2], {}, "Say which one"),
        (["a", "b", "c", "c"], [1, 2, 3, 4], {"pos_label": "a"}, r"'c' \(2 rows\).*one_vs_rest"),
        (["a", "b"], [1, 2], {"pos_label": "c"}, "'c' does not occur"),
        (["a", "b", "NA"], [1, 2, 3], {"pos_label": "a", "one_vs_rest": True}, "may be a class or a missing label"),
        ([0, 1], ["low", "high"], {}, "row 1 holds 'low'"),
        ([0, 1], [1j, 2j], {}, "real numbers|must hold numbers"),
        ([0, 1], [2**70 + 1, 1], {}, "without rounding"),
        ([0, 1], [1, 2], {"sample_weight": [1, -1]}, "Weights are"),
        ([0, 1], [1, 2], {"sample_weight": [0, 0]}, "No rows are left"),
        ([0, 1], [1, 2], {"frequency": [1, 1.5]}, "whole numbers.*1.5"),
        ([0, 1], [1, 2], {"costs": cl.Costs(fn=[1, INF])}, "finite"),
        ([0, 1], [1, 2], {"costs": cl.Costs(fn="amount")}, "also pass data="),
        ([0, 1], [Decimal("0.10000000000000000001"), Decimal("0.1")], {}, "too close"),
        ([0, 1], [-999, 2], {"missing": -999, "drop_missing": True}, "only for labels"),
        ([0, 1], [1, 2], {"prevalence": 2}, "write 0.02"),
        ([0, 1], [1, 2], {"confidence_level": 95}, "write 0.95"),
        ("y", "scor", {"data": pl.DataFrame({"y": [0], "score": [1]})}, "Did you mean 'score'"),
        (np.arange(10_000), np.ones(10_000), {}, "column of ids"),
    ],
)
def test_bad_input_names_its_cause(truth, scores, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(truth, scores, **options)


def test_dropped_rows_are_counted():
    ev = cl.evaluate(["a", "b", None, "?", "c"], [2, 1, 5, 6, None], pos_label="a", drop_missing=True, missing="?")
    assert (ev.roc_auc, ev.dropped, ev.to_dict()["rows"]) == (1, 3, 2)


def test_one_class_against_the_rest():
    ev = cl.evaluate(["a", "b", "NA"], [3, 1, 4], pos_label="a", one_vs_rest=True, missing=[])
    assert ev.roc_auc == 0.5


def test_an_absent_positive_class_is_a_finding_that_names_both():
    (finding, *_) = cl.evaluate(["ok", "ok"], [0.1, 0.2], pos_label="fraud").findings
    assert finding.code == "positive-class-absent"
    assert "'fraud'" in finding.message and "'ok'" in finding.message


class TestPredictedText:
    truth = ("spam", "spam", "ham", "ham")

    def test_trimmed_and_folded(self):
        assert counts_of(cl.confusion(self.truth, [" Spam", "HAM", "ham ", "spam"], pos_label="spam")) == (1, 1, 1, 1)

    def test_anything_else_is_refused(self):
        with pytest.raises(cl.InputError, match=r"'junk' \(2 rows\).*label_map="):
            cl.confusion(self.truth, ["junk", "junk", "ham", "ham"], pos_label="spam")

    @pytest.mark.parametrize(
        ("options", "counts"),
        [
            ({"label_map": {"junk": "spam"}}, (2, 1, 0, 1)),
            ({"unmatched": "wrong"}, (1, 1, 1, 1)),
            ({"labels": ["spam", "ham", "junk"]}, (1, 0, 1, 2)),
        ],
    )
    def test_three_ways_out(self, options, counts):
        matrix = cl.confusion(self.truth, ["junk", "spam", "junk", "ham"], pos_label="spam", **options)
        assert counts_of(matrix) == counts

    def test_empty_answers_can_be_mistakes(self):
        matrix = cl.confusion(self.truth, ["", "spam", None, "ham"], pos_label="spam", unmatched="wrong")
        assert counts_of(matrix) == (1, 1, 1, 1)

    def test_the_other_class_may_come_from_the_predictions(self):
        assert counts_of(cl.confusion(["spam", "spam"], ["spam", "ham"], pos_label="spam")) == (1, 0, 1, 0)
        assert counts_of(cl.confusion([0, 0], [1, 0])) == (0, 1, 0, 1)


def test_results_are_immutable_and_pickle():
    truth, scores = [1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]
    ev = cl.evaluate(truth, scores)
    results = [
        ev,
        ev.at(0.5),
        ev.choose("maximize f2 where precision >= 0.5"),
        ev.check("auc >= 0.6"),
        ev.calibration(),
    ]
    results += [cl.compare(truth, {"a": scores, "b": scores}), cl.slices(truth, scores, by=[1, 1, 2, 2])]
    for result in results:
        assert result.to_dict() == pickle.loads(pickle.dumps(result)).to_dict()
        with pytest.raises(AttributeError):
            result.roc_auc = 1


def test_global_random_state_is_untouched():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    cl.evaluate([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2]).choose("maximize f1").to_dict()
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
