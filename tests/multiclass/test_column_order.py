"""Unnamed columns beside classes whose numbers and whose letters sort differently."""

import numpy as np
import pytest

import cutline as cl

NAMES = [f"LABEL_{number}" for number in range(12)]


def test_columns_in_the_order_of_the_numbers_ask_for_labels():
    with pytest.raises(cl.InputError, match="labels"):
        cl.multiclass(NAMES, np.eye(12))
    assert cl.multiclass(NAMES, np.eye(12), labels=NAMES).accuracy == 1


def test_columns_in_the_order_of_scikit_learn_need_none():
    assert cl.multiclass(sorted(NAMES), np.eye(12)).accuracy == 1


def test_minus_one_is_refused_where_the_columns_fit_the_classes_from_0():
    truth, table = [0, 1, -1, 1, 0, -1], np.eye(3)[[0, 1, 2, 1, 0, 0]]
    with pytest.raises(cl.InputError, match="-1, which may be a class or a missing label"):
        cl.multiclass(truth, table)
    assert cl.multiclass(truth, table, missing=[-1], drop_missing=True, labels=[0, 1, 2]).accuracy == 1


def test_minus_one_as_a_class_is_said_unless_the_columns_are_named():
    truth, table = [-1, 0, 1], np.eye(3)
    named = dict(zip(truth, table.T, strict=True))
    results = cl.multiclass(truth, table), cl.multiclass(truth, table, labels=truth), cl.multiclass(truth, named)
    assert [result.accuracy for result in results] == [1, 1, 1]
    assert ["column-order" in [found.code for found in result.findings] for result in results] == [True, False, False]
