"""The rules that hold for every result, with many classes."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.counts.contingency import ContingencyTable, joined
from cutline.inputs.request import TRUTH

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(3, size=150)
TABLE = RANDOM.dirichlet([1, 1, 1], 150).round(1) / 2 + np.eye(3)[np.where(RANDOM.random(150) < 0.6, Y, 0)] / 2
TABLE = (TABLE + 0.01) / (TABLE + 0.01).sum(axis=1, keepdims=True)
P, W, CLUSTER = TABLE.argmax(axis=1), RANDOM.uniform(0.2, 3, 150), np.arange(150) // 3
PETS = np.array(["cat", "dog", "fox"])


def numbers(mc):
    return np.concatenate([table.select(pl.col(pl.Float64)).to_numpy().ravel() for table in (mc.summary(), mc.table())])


def codes(result):
    return [finding.code for finding in result.findings]


def test_columns_follow_the_labels_unsorted():
    mc = cl.multiclass(["spam", "ham"], [[0.8, 0.2], [0.3, 0.7]], labels=["spam", "ham"])
    assert mc.log_loss == pytest.approx(0.2899, abs=5e-5)


def test_default_columns_follow_scikit_learns_order():
    assert cl.multiclass(["c10", "c2"], [[0.9, 0.1], [0.2, 0.8]]).accuracy == 1


def test_named_columns_are_matched_by_name():
    frame = pl.DataFrame({"p_fox": TABLE[:, 2], "p_cat": TABLE[:, 0], "p_dog": TABLE[:, 1], "p_true": PETS[Y]})
    expected = cl.multiclass(Y, TABLE).log_loss
    assert cl.multiclass("p_true", "p_*", data=frame).log_loss == expected
    assert cl.multiclass("p_true", "p_*", data=frame.lazy()).log_loss == expected
    assert cl.multiclass(PETS[Y], pd.DataFrame(TABLE[:, ::-1], columns=PETS[::-1])).log_loss == expected
    with pytest.raises(cl.InputError, match="columns are for 'fox' and 'cat'"):
        cl.multiclass("p_true", "p_*", data=frame.drop("p_dog"))


def test_unused_classes_keep_their_place_on_a_scale_and_are_left_out_of_averages():
    mc = cl.multiclass([1, 2, 5, 5], [1, 5, 2, 5], labels=[1, 2, 3, 4, 5])
    assert mc.weighted_kappa("quadratic") == pytest.approx(5 / 17)
    assert mc.macro_f1 == pytest.approx((1 + 0 + 0.5) / 3)
    with pytest.raises(cl.InputError, match="from low to high with labels="):
        cl.multiclass(PETS[Y], PETS[P]).weighted_kappa("linear")


def test_an_undefined_class_counts_as_zero_and_is_named():
    mc = cl.multiclass(["a", "b", "c"], ["a", "b", "b"])
    assert mc.macro_precision == pytest.approx(0.5)
    assert np.isnan(mc["c"].precision)
    assert "'c'" in mc.findings[codes(mc).index("undefined-in-average")].message


def test_messy_answers():
    y, p = ["cat", "dog", "fox", "fox", "dog"], [" CAT", "puppy", "no idea", "fox", ""]
    with pytest.raises(cl.InputError, match=r"'puppy' \(1 row\)"):
        cl.multiclass(y, p, drop_missing=True)
    mc = cl.multiclass(y, p, label_map={"puppy": "dog"}, unmatched="wrong")
    assert (mc.accuracy, mc.unmatched.tolist(), mc["fox"].fn, mc.micro_precision) == (0.6, [0, 1, 1], 1, 1)
    assert "unmatched-predictions" in codes(mc)


def test_missing_values_are_refused_or_dropped_for_all_models():
    y, a, b = [0, 1, None, 2, 2], [0, 1, 1, None, 2], [0, 1, 1, 2, 1]
    with pytest.raises(cl.InputError, match="1 missing value, the first at row 3"):
        cl.multiclass(y, b)
    both = cl.compare(y, {"a": a, "b": b}, drop_missing=True)
    assert (both["b"].dropped, both["b"].matrix.sum()) == (2, 3)
    assert cl.multiclass([0, 1, 1], [[1, 0], [np.nan, 1], [0, 1]], drop_missing=True).dropped == 1


@pytest.mark.parametrize("said", [P, TABLE], ids=["labels", "probabilities"])
class TestInvariance:
    def test_row_order_changes_no_bit(self, said):
        def result(order):
            options = {"sample_weight": W[order], "cluster": CLUSTER[order], "priors": [0.6, 0.3, 0.1]}
            models = {"a": said[order], "b": np.roll(said, 1, axis=0)[order]}
            return json.dumps(cl.compare(Y[order], models, costs=1 - np.eye(3), **options).to_dict(), allow_nan=False)

        assert result(np.arange(150)) == result(RANDOM.permutation(150))

    def test_frequencies_equal_repeated_rows(self, said):
        times = np.arange(150) % 4
        repeated = cl.multiclass(Y.repeat(times), said.repeat(times, axis=0))
        np.testing.assert_allclose(numbers(cl.multiclass(Y, said, frequency=times)), numbers(repeated), rtol=1e-10)

    @pytest.mark.parametrize("factor", [3.7e-80, 1e90])
    def test_the_scale_of_weights_does_not_matter(self, said, factor):
        scaled, plain = (numbers(cl.multiclass(Y, said, sample_weight=w)) for w in (W * factor, W))
        np.testing.assert_allclose(scaled, plain, rtol=1e-9)

    def test_copies_within_clusters_add_no_certainty(self, said):
        once = cl.multiclass(Y, said).summary()
        copied = cl.multiclass(Y.repeat(9), said.repeat(9, axis=0), cluster=np.arange(150).repeat(9)).summary()
        np.testing.assert_allclose(copied["value"], once["value"])
        widths = (copied["high"] - copied["low"]) / (once["high"] - once["low"])
        assert 0.85 < widths.min() < widths.max() < 1.5

    def test_a_result_owns_its_data_and_pickles(self, said):
        y, own = Y.copy(), said.copy()
        mc = cl.multiclass(y, own)
        y[:], own[:] = 0, 0
        assert mc.to_dict() == cl.multiclass(Y, said).to_dict() == pickle.loads(pickle.dumps(mc)).to_dict()

    def test_groups_equal_their_own_rows(self, said):
        site = np.arange(150) % 2
        by_site = cl.slices(Y, said, by=site)
        assert by_site[1].to_dict() == cl.multiclass(Y[1::2], said[1::2]).to_dict()
        assert by_site.table("accuracy")["accuracy"][0] == pytest.approx((Y == P)[::2].mean())
        assert by_site.check("accuracy >= 0.3").status == "met"


@pytest.mark.parametrize(
    "container", [list, np.array, pl.Series, pd.Series, pd.Categorical, lambda x: np.array(x, object)]
)
def test_containers(container):
    y, p = (container(PETS[np.tile(column, 40)].tolist()) for column in (Y, P))
    assert (cl.multiclass(y, p).matrix == 40 * pd.crosstab(Y, P).to_numpy()).all()


def test_objects_that_are_shared_copied_rare_or_missing():
    y = PETS.astype(object)[np.tile(Y, 60)]
    y[1::1000], y[5], y[7] = "".join(["c", "at"]), "owl", None
    mc = cl.multiclass(y[::-1], pd.Series(y[::-1], dtype=object), drop_missing=True)
    assert mc.matrix.diagonal().tolist() == [y.tolist().count(label) for label in ("cat", "dog", "fox", "owl")]
    assert (mc.accuracy, mc.dropped) == (1, 1)


@pytest.mark.parametrize("odd", [None, float("nan"), pd.NA])
def test_separate_strings_with_a_missing_one(odd):
    y = PETS[np.tile(Y, 60)].astype(object)
    y[7] = odd
    assert cl.multiclass(y, y, drop_missing=True).dropped == 1


def test_a_typed_matrix_equals_its_rows():
    table = pd.crosstab(PETS[Y], PETS[P])
    assert cl.Multiclass(table.iloc[:, ::-1]).to_dict() == cl.multiclass(PETS[Y], PETS[P]).to_dict()


def test_a_class_in_json_is_its_confusion():
    mc = cl.multiclass(Y, P)
    alone = cl.confusion(Y == 1, P == 1).to_dict()
    assert mc.to_dict()["classes"]["1"]["confusion"] == alone["confusion"]
    for name, estimate in mc.to_dict()["classes"]["1"]["metrics"].items():
        assert estimate == pytest.approx(alone["metrics"][name])


def test_batches_add_up():
    rows = ContingencyTable({TRUTH: Y}, {"weight": W}, W)
    together = joined(rows.take(slice(40)).pooled(), rows.take(slice(40, None)).pooled())
    assert together["weight"] == pytest.approx(np.bincount(Y, W))
    assert together.heaviest.tolist() == [W[label == Y].max() for label in range(3)]


def test_scores_that_are_no_probabilities_still_rank():
    mc = cl.multiclass(Y, 4 * TABLE, logits=False)
    assert mc.macro_roc_auc == cl.multiclass(Y, TABLE).macro_roc_auc
    assert "outside [0, 1]" in mc.interval("log_loss").reason
    assert "add up to 1" in cl.multiclass(Y, TABLE / 2).interval("log_loss").reason


def test_a_requirement_on_recall_holds_in_every_class():
    check = cl.Multiclass([[990, 10, 0], [0, 1000, 0], [15, 0, 5]], labels=PETS).check(
        "recall >= 0.9 and accuracy >= 0.9"
    )
    statuses = [(verdict.subject, verdict.status) for verdict in check.conditions]
    assert statuses == [("cat", "met"), ("dog", "met"), ("fox", "failed"), (None, "met")]


def test_a_thousand_classes_fit_one_screen():
    y = np.arange(20_000) % 1000
    page = repr(cl.multiclass(y, np.where(np.arange(20_000) < 3000, (y + 1) % 1000, y))).splitlines()
    assert len(page) < 45
    assert max(map(len, page)) <= 80
    assert page[0].startswith("Of 1,000 cases, 850 get the right class")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.multiclass(np.arange(10**6), np.zeros(10**6, int)), "column of ids"),
        (lambda: cl.multiclass(np.arange(150), P), "column of ids"),
        (lambda: cl.multiclass(Y, np.arange(150)), "column of ids"),
        (lambda: cl.multiclass(Y, TABLE[:, :2]), "3 classes"),
        (lambda: cl.multiclass(Y, P, priors=[0.5, 0.4, 0.4]), "add up to 1.3"),
        (lambda: cl.multiclass(Y, P, priors={0: 0.5, 1: 0.5}), "lack 2"),
        (lambda: cl.multiclass(Y, P, costs=[[0, 1], [1, 0]]), "each of the 3 classes"),
        (lambda: cl.multiclass(Y, P, costs=cl.Costs(fp=1)), "for two classes"),
        (lambda: cl.multiclass(Y, P, prevalence=0.1), "priors="),
        (lambda: cl.multiclass(Y, P).top_k(2), "needs probabilities"),
        (lambda: cl.multiclass(Y, P).interval("f1"), "macro_f1"),
        (lambda: cl.multiclass(PETS[Y], PETS[P])["cats"], "Did you mean 'cat'"),
        (lambda: cl.Multiclass([[1, -2], [3, 4]]), "actual 0 and predicted 1 is -2"),
        (lambda: cl.Multiclass([[1, 2], [3, 4]], labels=["a", "a"]), "twice"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(cl.InputError, match=message):
        call()


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 2, "?"])), min_size=1, max_size=4), st.booleans())
def test_tiny_samples_give_strict_json_and_a_page(rows, with_priors):
    y, p = zip(*rows, strict=True)
    priors = [0.5, 0.3, 0.2] if with_priors else None
    mc = cl.multiclass(y, p, labels=range(3), unmatched="wrong", priors=priors)
    for estimate in json.loads(json.dumps(mc.to_dict(), allow_nan=False))["metrics"].values():
        assert (
            estimate["reason"]
            if estimate["value"] is None
            else estimate["low"] <= estimate["value"] <= estimate["high"]
        )
    assert "in 3 classes" in repr(mc)


def test_a_declared_class_without_rows_is_named_where_it_widens_a_bound():
    truth = ["a", "b"] * 50
    mc = cl.multiclass(truth, truth, labels=["a", "b", "c"])
    assert mc.interval("balanced_accuracy").low < 2 / 3
    assert "'c'" in mc.findings[codes(mc).index("class-without-rows")].message
    assert codes(mc.check("macro_f1 >= 0.8")) == ["class-without-rows"]
    assert codes(mc.check("accuracy >= 0.8 and weighted_f1 >= 0.8")) == codes(cl.multiclass(truth, truth)) == []
