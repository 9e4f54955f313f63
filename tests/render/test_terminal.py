"""Printed pages stay within the terminal, and long names can still be told apart."""

import numpy as np
import pytest
from rich.cells import cell_len

import cutline as cl
from cutline.render.blocks import Table
from cutline.render.terminal import as_text


@pytest.mark.parametrize("stem", ["long_name_" * 7, "long name " * 7, "猫" * 30, "Iris-versicolor"])
def test_no_page_is_wider_than_80_columns(stem):
    random = np.random.default_rng(0)
    names = np.array([f"{stem[:68]}{place:02}" for place in range(15)])
    classes = random.integers(15, size=1200)
    truth, groups = names[classes % 2], names[classes % 3]
    scores = {name: (classes % 2 + 2 * random.random(1200)) / 3 for name in names[:2].tolist()}
    options = {"pos_label": names[1], "costs": cl.Costs(fp=1, fn=5), "threshold": 0.5}
    results = [
        cl.evaluate(truth, scores[names[0]], **options),
        cl.compare(truth, scores, **options),
        cl.slices(truth, scores[names[0]], by=groups, **options),
        cl.multiclass(names[classes], names[np.where(random.random(1200) < 0.7, classes, 0)]),
        cl.Multiclass(np.full((3, 3), 1_000_000), names[:3].tolist()),
    ]
    for result in results:
        for everything in (False, True):
            assert max(map(cell_len, result.to_text(everything=everything).splitlines())) <= 80


def test_a_name_that_does_not_fit_stands_whole_under_each_table_with_one_key():
    old, new = "x" * 30 + "old", "x" * 30 + "new"
    first = Table(["", "value"], [[old, "0.123"], ["short", "0.456"], [new, "0.789"]])
    assert as_text([first, Table(["", "value"], [[new, "1.000"]])], 40).splitlines() == [
        "         value",
        "  (1)    0.123",
        "  short  0.456",
        "  (2)    0.789",
        f"  (1) {old}",
        f"  (2) {new}",
        "",
        "       value",
        "  (2)  1.000",
        f"  (2) {new}",
    ]


def test_numbers_are_whole_in_a_terminal_too_narrow_for_them():
    row = ["recall", *(f"0.12{place} to 0.45{place}" for place in range(4))]
    assert as_text([Table([""] * 5, [row])], 40) == "  " + "  ".join(row)
