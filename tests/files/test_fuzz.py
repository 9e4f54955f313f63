"""Whatever the bytes, the outcome is a table or an InputError."""

import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.basics.errors import InputError
from cutline.files import Wanted, open_files

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
TOKENS = [*'ys,;\t| "\n\r#\\\0é{}:1', "y,s\n", "y s\n", "sep=", "0.5", "\ufeff", "---", '"y"', "a,1\n"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table"


def text_of(tokens, most):
    return st.lists(st.sampled_from(tokens), max_size=most).map("".join)


@quick
@given(
    parts=st.tuples(text_of(TOKENS, 6), st.sampled_from(["", "\ny,s\n", "\ny;s\n"]), text_of(TOKENS, 20)),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    wanted=st.sampled_from([Wanted(("y",), ("s",)), Wanted(("y",)), Wanted(("y",), rest=True)]),
)
def test_header_search(path, parts, encoding, wanted):
    path.write_bytes("".join(parts).encode(encoding, "ignore"))
    try:
        frame = open_files([path], wanted).read()
    except InputError as error:
        assert path.name in str(error)
    else:
        assert len(frame) > 0
        assert set(wanted.names) <= set(frame.columns)


@quick
@given(st.lists(text_of([*"0123.,-+e%$€ ()'−", "234", "inf", "NA", "9" * 19], 6), min_size=1, max_size=4))
def test_number_parser(path, cells):
    pl.DataFrame({"s": cells}).write_parquet(path)
    try:
        numbers = open_files([path], Wanted(numbers=("s",))).read()["s"]
    except InputError as error:
        assert "must hold numbers" in str(error)
        return
    for cell, number in zip(cells, numbers, strict=True):
        assert (number is None) == (cell.strip() in ("", "NA"))
        if re.fullmatch(r"-?\d{1,9}|-?0\.\d+", cell):
            assert number == float(cell)
