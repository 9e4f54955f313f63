"""What must not change any metric or interval."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from pytest import approx

import cutline as cl
from tests.reference import flattened, scored_rows, synthetic

COSTS = cl.Costs(tp=-1, fp=2, fn=5, tn=0.5)
TRUTH, SCORES = synthetic(300, decimals=2)
RANDOM = np.random.default_rng(1)
WEIGHTS, REPEATS = RANDOM.lognormal(size=300), RANDOM.integers(0, 4, 300)


def everything(truth, scores, **options):
    return cl.evaluate(truth, scores, **{"costs": COSTS} | options).to_dict()


def metrics(*arguments, **options):
    return flattened(everything(*arguments, **options)["metrics"])


@pytest.mark.parametrize(
    "columns", [{}, {"sample_weight": WEIGHTS}, {"frequency": REPEATS}, {"cluster": np.arange(300) // 4}]
)
@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_row_order(columns, prevalence):
    def results(order):
        options = {name: column[order] for name, column in columns.items()}
        options |= {"prevalence": prevalence, "costs": cl.Costs(fp=1, fn=WEIGHTS[order])}
        truth, scores = TRUTH[order], SCORES[order]
        return [
            cl.evaluate(truth, scores, **options).choose("minimize cost where precision >= 0.1").to_dict(),
            cl.confusion(truth, scores > 0.4, **options).to_dict(),
            cl.compare(truth, {"a": scores, "b": (scores * WEIGHTS[order]).clip(max=1)}, **options).to_dict(),
            cl.slices(truth, scores, by=REPEATS[order] % 2, **options).to_dict(),
        ]

    assert flattened(results(RANDOM.permutation(300))) == flattened(results(np.arange(300)))


@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        tuple,
        lambda values: values[:, None],
        lambda values: np.repeat(values, 2)[::2],
        lambda values: values.astype(object),
        pd.Series,
        pd.DataFrame,
        lambda values: pd.Series(values).convert_dtypes(),
        lambda values: pd.Series(values).astype("category"),
        pl.Series,
        pa.array,
        lambda values: pa.chunked_array([values[:100], values[100:]]),
    ],
)
def test_container(container):
    assert everything(container(TRUTH), container(SCORES)) == everything(TRUTH, SCORES)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_frame(frame):
    assert everything("y", "s", data=frame({"y": TRUTH, "s": SCORES})) == everything(TRUTH, SCORES)


@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (0.0, 1.0), (7, 3), (2**40, -5), ("ham", "spam"), ("ж", "é")])
@pytest.mark.parametrize("container", [np.array, list, pl.Series, lambda labels: pd.Series(labels, dtype="category")])
def test_label_type(rows, pair, container):
    truth, scores = synthetic(rows, prevalence=30 / rows)
    labels = container([pair[int(positive)] for positive in truth])
    assert cl.evaluate(labels, scores, pos_label=pair[1]).curve().equals(cl.evaluate(truth, scores).curve())


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_frequency_is_repeated_rows(prevalence):
    counted = everything(TRUTH, SCORES, frequency=REPEATS, prevalence=prevalence)
    repeated = everything(TRUTH.repeat(REPEATS), SCORES.repeat(REPEATS), prevalence=prevalence)
    assert flattened(counted) == approx(flattened(repeated))


def test_frequency_is_repeated_rows_for_decisions_on_many_scores():
    truth, scores = synthetic(3000)
    repeats = np.random.default_rng(0).integers(1, 9, 3000)

    def decided(truth, scores, **options):
        choice = cl.evaluate(truth, scores, **options).choose("maximize recall where precision >= 0.7")
        return flattened(
            [choice.to_dict(), cl.compare(truth, {"a": scores, "b": scores.round(1)}, **options).to_dict()]
        )

    assert decided(truth, scores, frequency=repeats) == approx(decided(truth.repeat(repeats), scores.repeat(repeats)))


@pytest.mark.parametrize("scale", [1e-60, 0.3, 1e60])
def test_weight_scale(scale):
    assert metrics(TRUTH, SCORES, sample_weight=WEIGHTS * scale) == approx(
        metrics(TRUTH, SCORES, sample_weight=WEIGHTS)
    )


def test_equal_weights_are_no_weights():
    weighted, plain = metrics(TRUTH, SCORES, sample_weight=np.full(300, 0.7)), metrics(TRUTH, SCORES)
    assert weighted.pop("/mann_whitney_u/value") is None
    del weighted["/mann_whitney_u/reason"]
    assert weighted == approx({name: value for name, value in plain.items() if "whitney" not in name})


def test_label_flip():
    flipped = cl.evaluate(TRUTH, SCORES, prevalence=0.1, costs=COSTS).at(0.405).flip()
    other = cl.evaluate(TRUTH, SCORES, pos_label=False, lower_is_positive=True, prevalence=0.9, costs=COSTS.flipped())
    assert flattened(flipped.to_dict()["metrics"]) == approx(flattened(other.at(0.405).to_dict()["metrics"]))
    for name in ("roc_auc", "mann_whitney_u"):
        assert other.interval(name).to_dict() == approx(cl.evaluate(TRUTH, SCORES).interval(name).to_dict())
    for name in ("accuracy", "mcc", "kappa", "youden_j", "expected_cost"):
        assert flipped.interval(name).to_dict() == approx(flipped.flip().interval(name).to_dict())


def test_a_cluster_for_each_row_changes_little():
    def ends(**options):
        return {name: end for name, end in metrics(TRUTH, SCORES, **options).items() if name.endswith(("low", "high"))}

    assert ends(cluster=np.arange(300)) == approx(ends(), rel=0.05, abs=0.005)


@settings(max_examples=40)
@given(scored_rows(12))
def test_every_value_is_inside_its_interval_or_has_a_reason(rows):
    for options in ({}, {"prevalence": 0.01}, {"sample_weight": 1 + np.arange(len(rows[0])), "cluster": rows[1]}):
        facts = json.loads(json.dumps(everything(*rows, **options), allow_nan=False))
        for estimate in facts["metrics"].values():
            assert estimate.get("reason") or float(estimate["low"]) <= float(estimate["value"]) <= float(
                estimate["high"]
            )
