"""Intervals and gates for many classes: absent classes, huge counts, any order, any design, and little memory."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import cutline as cl
from cutline.inputs.population import Population
from cutline.metrics.margins import Margins, MatrixCells
from cutline.metrics.multiclass import lookup

NAMES = ("balanced_accuracy", "macro_f1", "macro_precision", "weighted_f1", "macro_specificity", "kappa", "mcc")


def drawn(seed, classes, rows, skills=(0.7,)):
    random = np.random.default_rng(seed)
    y = random.choice(classes, rows, p=random.dirichlet([3] * classes))
    return y, *(np.where(random.random(rows) < skill, y, random.integers(classes, size=rows)) for skill in skills)


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("macro_f1", lambda *columns, **weights: sk.f1_score(*columns, average="macro", **weights)),
        ("weighted_precision", lambda *columns, **weights: sk.precision_score(*columns, average="weighted", **weights)),
        ("linear_kappa", lambda *columns, **weights: sk.cohen_kappa_score(*columns, weights="linear", **weights)),
        ("kappa", sk.cohen_kappa_score),
        ("mcc", sk.matthews_corrcoef),
    ],
)
@pytest.mark.parametrize("step", [1.0, -0.5])
def test_a_changed_cell_gives_the_value_of_the_changed_matrix(name, oracle, step):
    truth, predicted = np.divmod(np.arange(16), 4)
    weight = np.random.default_rng(0).integers(1, 9, 16).astype(float)
    matrix = Margins.of(MatrixCells(truth, predicted, weight), Population(tuple(range(4)), True))
    changed = lookup(name).formula(matrix.changed(MatrixCells(truth, predicted, np.full(16, step))))
    assert changed == pytest.approx([oracle(truth, predicted, sample_weight=weight + step * one) for one in np.eye(16)])


@pytest.mark.parametrize("name", ["balanced_accuracy", "macro_f1", "macro_precision", "macro_roc_auc"])
def test_a_declared_class_that_is_absent_spans_0_to_1(name):
    y, p = drawn(0, 5, 5000, [0.95])
    five, ten = (cl.multiclass(y, np.eye(classes)[p], labels=range(classes)) for classes in (5, 10))
    value, low, high = ends(five.interval(name))
    assert ends(ten.interval(name)) == pytest.approx((value, low / 2, high / 2 + 0.5), abs=5e-4)
    assert [own.check(f"{name} >= 0.8").status for own in (five, ten)] == ["met", "unproven"]
    assert [own.check(f"{name} >= 0.45").status for own in (five, ten)] == ["met", "met"]


def test_an_absent_class_keeps_a_group_and_a_comparison_from_proving_too_much():
    y, a, b = drawn(1, 3, 6000, [0.95, 0.8])
    groups = cl.slices(y, a, by=(y < 2) & (np.arange(6000) % 2 == 0))
    assert [one.status for one in groups.check("balanced_accuracy >= 0.9").conditions] == ["met", "unproven"]
    gates = [cl.compare(y, {"a": a, "b": b}, labels=range(classes)) for classes in (3, 4)]
    assert [gate.check("macro_f1 >= 0", baseline="b").status for gate in gates] == ["met", "unproven"]


@pytest.mark.parametrize("huge", [10**11, 10**14])
def test_small_counts_beside_a_huge_one(huge):
    mc = cl.Multiclass([[huge, 1, 0], [1, 3, 0], [0, 0, 1]])
    # Beside the first class, 2 errors stand against the 5 + 5 that chance would make.
    assert (mc.mcc, mc.kappa, mc[0].specificity) == pytest.approx((0.8, 0.8, 0.8), abs=1e-9)
    smaller = cl.Multiclass([[10**6, 1, 0], [1, 3, 0], [0, 0, 1]])
    for name in NAMES:
        assert ends(mc.interval(name)) == pytest.approx(ends(smaller.interval(name)), abs=1e-4)


@given(st.lists(st.sampled_from([0, 0, 1, 2, 10**11, 10**14]), min_size=9, max_size=9).filter(any))
def test_values_lie_within_their_intervals_and_ranges(counts):
    for name, value, low, high in cl.Multiclass(np.reshape(counts, (3, 3))).summary()[:, :4].rows():
        if value is not None and not np.isnan(value):
            assert lookup(name).range[0] <= low <= value <= high <= 1


@given(st.integers(0, 999), st.sampled_from([3, 7, 25]), st.sampled_from(["", "sample_weight", "cluster"]))
def test_the_order_of_classes_and_models_changes_no_interval(seed, classes, option):
    y, a, b = drawn(seed, classes, 120, [0.7, 0.6])
    y[:classes] = range(classes)
    random = np.random.default_rng(seed)
    options = {option: random.integers(1, 40, 120)} if option else {}
    renamed = random.permutation(classes)
    first = cl.compare(y, {"a": a, "b": b}, labels=range(classes), **options)
    second = cl.compare(renamed[y], {"b": renamed[b], "a": renamed[a]}, labels=range(classes), **options)
    for name in NAMES:
        assert ends(second["a"].interval(name)) == pytest.approx(ends(first["a"].interval(name)), abs=1e-7)
        value, low, high = ends(first.difference(name, "a", "b"))
        assert ends(second.difference(name, "b", "a")) == pytest.approx((-value, -high, -low), abs=1e-7)


def test_an_audit_allows_for_a_heavy_miss_and_a_sample_by_class_does_not():
    # 200 of a rare class are found, beside 20 false alarms; none of the 400 other rows is a miss.
    y, p = np.repeat([2, 0, 0, 1], [200, 20, 200, 200]), np.repeat([2, 2, 0, 1], [200, 20, 200, 200])
    audit, by_class = (cl.multiclass(y, p, sample_weight=np.where(drawn_by == 2, 1, 100)) for drawn_by in (p, y))
    assert audit.interval("balanced_accuracy").low < 0.85
    assert audit[2].interval("recall").low < 0.5
    assert audit.interval("macro_precision").low > 0.94
    assert by_class[2].interval("recall").low > 0.97


def test_one_more_cluster_changes_an_interval_a_little():
    y, p = drawn(2, 3, 800)
    widths = []
    for clusters in range(20, 40):
        rows = np.arange(20 * clusters)
        widths.append(np.ptp(ends(cl.multiclass(y[rows], p[rows], cluster=rows // 20).interval("macro_f1"))))
    assert np.abs(np.diff(np.log(widths))).max() < 0.15


def test_the_data_needed_is_counted_in_clusters():
    y, p = drawn(2, 3, 400)
    mc = cl.multiclass(y, p, cluster=np.arange(400) // 20)
    [condition] = mc.check(f"macro_f1 >= {mc.macro_f1 - 0.02}").conditions
    assert (condition.cases, condition.of) == (20, "clusters")
    assert 20 < condition.needed < 400


def test_many_classes_in_many_groups_need_little_memory():
    y, p = drawn(3, 500, 16_000)
    tracemalloc.start()
    page = repr(cl.slices(y, p, by=np.arange(16_000) % 80))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "80" in page
    assert peak < 100e6
