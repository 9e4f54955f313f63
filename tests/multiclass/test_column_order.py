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
