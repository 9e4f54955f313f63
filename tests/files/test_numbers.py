from math import inf

import polars as pl
import pytest

from cutline.files import Wanted, open_files

pytestmark = pytest.mark.usefixtures("block_size")

WANTED = Wanted(numbers=("s",))


@pytest.fixture
def column(save):
    return lambda cells: save("id;s\n" + "".join(f"1;{cell}\n" for cell in cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.7", "0.70000000000000000", "7e-1", " .7 "], [0.7] * 4),
        (["12.5%", "0.07 %", "57.7%", "1.1e1%", "5%"], [0.125, 0.0007, 0.577, 0.11, 0.05]),
        (["12,5 %", "1,5E-3"], [0.125, 0.0015]),
        (["inf", "-inf", "Infinity", "-INF", "0.5"], [inf, -inf, inf, -inf, 0.5]),
        (["", "NA", "n/a", "#N/A", "Null", "#DIV/0!", "3"], [None] * 6 + [3]),
        (["TRUE", "false"], [1, 0]),
        (["$1,234.50", "-$5", "($2.25)", "$1,000"], [1234.5, -5, -2.25, 1000]),
        (["$1,234", "$56"], [1234, 56]),
        (["1.234,50 €", "1.234", "7,5 €"], [1234.5, 1234, 7.5]),
        (["1\u202f234,5", "12 345 678"], [1234.5, 12345678]),
        (["1'234.5", "−0.5", "3.25-", "０．５"], [1234.5, -0.5, -3.25, 0.5]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1"] * 60 + ["0.5"], [1] * 60 + [0.5]),
        (["1"] * 60 + ["0,5"], [1] * 60 + [0.5]),
        (["1,234"] * 30 + ["0,5"], [1.234] * 30 + [0.5]),
        (["1.234"] * 30 + ["1.234,5"], [1234] * 30 + [1234.5]),
        (["0,5"] * 30 + ["1.234"] * 9 + ["1.234,5"], [0.5] * 30 + [1234] * 9 + [1234.5]),
    ],
)
def test_values(cells, values, column, rows):
    assert rows(column(cells), wanted=WANTED) == [(value,) for value in values]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([-(2**63), 2**53 + 1], pl.Int64),
        ([1] * 60 + [2**64 - 1], pl.UInt64),
        ([-1] * 60 + [2**63], pl.Float64),
    ],
)
def test_whole_numbers_are_exact_up_to_64_bits(values, kind, column):
    found = open_files([column(values)], WANTED).read()["s"]
    assert (found.dtype, found.to_list()) == (kind, values)


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (["56", "1,234"], "two ways: as 1234 or as 1.234"),
        (["0,5"] * 40 + ["1.234"], "two ways"),
        (["0.5"] * 40 + ["1,234"], "two ways"),
        (["0,5"] * 40 + ["0.25"], "decimal point where others have a decimal comma"),
        (["0.5"] * 40 + ["0,25"], "decimal comma where others have a decimal point"),
        *((["1", text], "not a number") for text in ["1.2.3", "1 2", "-", "%", "10²", "<0.01", "(-1)", "1,2,3"]),
    ],
)
def test_refusals(cells, told, column, refusal):
    message = refusal(column(cells), wanted=WANTED)
    assert f"'{cells[-1]}' on line {len(cells) + 1} of scores.csv" in message
    assert told in message


def test_a_point_is_doubtful_beside_a_column_with_decimal_commas(save, refusal):
    assert "two ways" in refusal(save("n;s\n1.234;0,5\n"), wanted=Wanted(numbers=("n", "s")))


def test_each_file_has_its_own_decimal_mark(save, rows):
    assert rows(save("i;s\n1;0,5\n", "a.csv"), save("i,s\n1,0.25\n", "b.csv"), wanted=WANTED) == [
        (0.5,),
        (0.25,),
    ]


def test_a_column_wanted_both_ways_comes_as_numbers(column, rows):
    assert rows(column(["1", "0"]), wanted=Wanted(("s",), ("s",))) == [(1,), (0,)]
