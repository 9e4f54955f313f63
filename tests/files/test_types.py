"""What type a column gets: from its cells, and across files that store it differently."""

import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.files import Wanted, open_files

EITHER = Wanted(either=("m",))
LABEL = Wanted(labels=("m",))
NOON = datetime(2024, 3, 1, 12)


def csv(cells):
    return "id;m\n" + "".join(f"1;{cell}\n" for cell in cells)


def stored(values, kind=None):
    out = io.BytesIO()
    pl.DataFrame({"id": 1, "m": pl.Series(values, dtype=kind)}).write_parquet(out)
    return out.getvalue()


@pytest.fixture
def files(save):
    return lambda *contents: [save(content, f"part{place}") for place, content in enumerate(contents)]


@pytest.mark.parametrize("cut", [0, 1, -1])
@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "0", "NA"], pl.Int64, [1, 0, None]),
        (["1.0", "0.0"], pl.Float64, [1, 0]),
        (["1", "0,5", "25%", "1.234,5 €"], pl.Float64, [1, 0.5, 0.25, 1234.5]),
        (["TRUE", "", " false"], pl.Boolean, [True, None, False]),
        (["TRUE", "2"], pl.Int64, [1, 2]),
        (["1", "NA", "spam"], pl.String, ["1", "NA", "spam"]),
        (["250.1", "1,234", "V70"], pl.String, ["250.1", "1,234", "V70"]),
        (["1"] * 1001 + ["unsure"], pl.String, ["1"] * 1001 + ["unsure"]),
        (["true"] * 1001 + ["2"], pl.Int64, [1] * 1001 + [2]),
    ],
    ids=range(9),
)
def test_scores_or_labels_in_one_file_or_two(cells, kind, values, cut, files, rows):
    names = files(csv(cells[:cut]), csv(cells[cut:]))
    assert open_files(names, EITHER).read().dtypes == [kind]
    assert rows(*names, wanted=EITHER) == [(value,) for value in values]


def test_a_late_word_among_scores_is_an_error(files, refusal):
    assert "'oops' on line 1002 of part0 is not a number" in refusal(
        *files(csv([0.5] * 1000 + ["oops"])), wanted=EITHER
    )


def test_a_doubtful_number_does_not_make_a_label(files, refusal):
    assert "two ways" in refusal(*files(csv(["5", "1,234"])), wanted=EITHER)


def test_stored_types_decide_too(files):
    assert open_files(files(stored([True]), csv(["FALSE"])), EITHER).read()["m"].dtype == pl.Boolean
    assert open_files(files(stored([0.5]), csv(["ham"])), EITHER).read()["m"].to_list() == ["0.5", "ham"]
    assert open_files(files(stored([0.5], pl.Float32)), EITHER).read()["m"].dtype == pl.Float32


def test_shares_agree_on_the_type(files):
    shares = open_files(files(csv([1]), csv(["ham"])), EITHER).shares(10)
    assert [share.read().item() for share in shares] == ["1", "ham"]


def test_the_header_is_known_before_reading(save):
    assert open_files([save(",y, p_a ,p_b\n1,a,x,x\n")], Wanted(("y",))).columns == ["y", "p_a", "p_b"]


@pytest.mark.parametrize("short", [pl.Float16, pl.Float32])
@pytest.mark.parametrize("other", [stored([0.7]), csv([0.7]), stored([Decimal("0.7")])], ids=range(3))
def test_short_floats_beside_long_ones(short, other, files, rows, block_size):
    found = rows(*files(stored([0.7, None], short), other), wanted=Wanted(numbers=("m",)))
    assert found == [(0.7,), (None,), (0.7,)]


def in_zone(zone, unit="us"):
    return stored(pl.Series([NOON.replace(tzinfo=UTC)]).dt.convert_time_zone(zone).dt.cast_time_unit(unit))


@pytest.mark.parametrize(
    ("contents", "value"),
    [
        ([stored([NOON], pl.Datetime(unit)) for unit in ("ms", "ns", "us")], NOON),
        ([in_zone("Asia/Tokyo"), in_zone("UTC", "ns"), csv(["2024-03-01T13:00:00+01:00"])], NOON.replace(tzinfo=UTC)),
        ([stored([NOON]), csv(["2024-03-01 12:00:00"])], NOON),
        ([stored([date(2024, 3, 1)]), stored([datetime(2024, 3, 1)])], datetime(2024, 3, 1)),
        ([stored([timedelta(1)], pl.Duration(unit)) for unit in ("ms", "ns")], timedelta(1)),
        ([stored([7]), stored([7.0]), csv(["7.00"]), stored([Decimal("7.0")]), stored(["7"], pl.Categorical)], "7"),
        ([stored([10**17]), stored([1e17])], str(10**17)),
        ([stored([0.1], pl.Float32), stored([0.1])], 0.1),
        ([stored([True]), stored([1], pl.Int8)], 1),
    ],
    ids=range(9),
)
def test_equal_labels_stay_equal(contents, value, files, rows):
    assert rows(*files(*contents), wanted=LABEL) == [(value,)] * len(contents)


def test_large_ids_stay_apart_beside_floats(files, rows):
    found = rows(*files(stored([2**53, 2**53 + 1]), stored([float("nan")]), stored([None])), wanted=LABEL)
    assert found == [(str(2**53),), (str(2**53 + 1),), (None,), (None,)]


@pytest.mark.parametrize("other", [in_zone("UTC"), stored([5]), csv(["soon"])], ids=range(3))
def test_times_that_cannot_be_compared(other, files, refusal):
    assert "it is Datetime(time_unit='us', time_zone=None) in part0 and " in refusal(
        *files(stored([NOON]), other), wanted=LABEL
    )


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.sampled_from(["0", "1", "2.0", "0.5", "TRUE", "false", "NA", "", "ham"]), min_size=2), st.data())
def test_parting_a_file_changes_nothing(tmp_path_factory, cells, data):
    folder, cut = tmp_path_factory.mktemp("parts"), data.draw(st.integers(0, len(cells)))
    for name, some in {"all": cells, "a": cells[:cut], "b": cells[cut:]}.items():
        (folder / name).write_text(csv(some))
    whole, parted = (open_files([folder / name for name in names], EITHER).read() for names in (["all"], "ab"))
    assert (whole.dtypes, whole.rows()) == (parted.dtypes, parted.rows())
