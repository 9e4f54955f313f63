"""The same table gives the same result as arrays, as a frame, as one file or several, and on any engine."""

import duckdb
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.engines import sizes
from tests.engines.synthetic import assert_same
from tests.rules.tables import CLASSES, QUESTIONS, SPAM, designs, tables

WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda frame, path: frame.write_csv(path, separator="\t"),
    "parquet": pl.DataFrame.write_parquet,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": pl.DataFrame.write_excel,
}
FRAMES = {
    "pandas": lambda frame: pd.DataFrame(frame.to_dict(as_series=False)),
    "categories": lambda frame: frame.to_pandas().astype({"label": "category", "animal": "category"}),
    "arrow": pl.DataFrame.to_arrow,
    "stream": lambda frame: frame.to_arrow().to_reader(max_chunksize=7),
}
COLUMNS = [pl.Series.to_list, pl.Series.to_numpy, pl.Series.to_pandas, pl.Series.to_arrow]
formats = st.builds(lambda suffix, files: [suffix] * files, st.sampled_from(list(WRITERS)), st.integers(1, 3))


def saved(frame, folder, formats):
    """In as many files as there are `formats`."""
    size = -(-len(frame) // len(formats))
    paths = [folder / f"{number}.{suffix}" for number, suffix in enumerate(formats)]
    for number, path in enumerate(paths):
        WRITERS[formats[number]](frame.slice(number * size, size), path)
    return paths


@pytest.mark.parametrize("question", QUESTIONS)
@settings(max_examples=1)
@given(frame=tables([60, 12]), design=designs, container=st.sampled_from(list(FRAMES)), formats=formats)
def test_frames_and_files(question, tmp_path_factory, frame, design, container, formats):
    ask = QUESTIONS[question]
    expected = ask(data=frame, **design).to_dict()
    for data in (FRAMES[container](frame), saved(frame, tmp_path_factory.mktemp("rows"), formats)):
        assert_same(ask(data=data, **design).to_dict(), expected)


@pytest.mark.parametrize("question", ["check", "cheapest", "calibration", "check slices", "check classes"])
@settings(max_examples=1)
@given(frame=tables([60]), design=st.sampled_from([{"sample_weight": "weight"}, {"frequency": "times"}, {}]))
def test_engines(question, tmp_path_factory, frame, design):
    ask = QUESTIONS[question]
    expected = ask(data=frame, **design).to_dict()
    paths = saved(frame, tmp_path_factory.mktemp("rows"), ["parquet"] * 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizes, "CELLS_IN_MEMORY", 0)
        for data in (frame.lazy(), duckdb.connect().from_arrow(frame.to_arrow()), paths):
            assert_same(ask(data=data, **design).to_dict(), expected)


@settings(max_examples=2)
@given(frame=tables([12, 60]), design=designs, column=st.sampled_from(COLUMNS))
def test_arrays(frame, design, column):
    own = {name: column(frame[name]) for name in frame.columns}
    rows = {option: own[name] for option, name in design.items()}
    found = {
        "evaluate": cl.evaluate(own["label"], own["a"], **SPAM, **rows),
        "confusion": cl.confusion(own["label"], own["says_a"], **SPAM, **rows),
        "compare": cl.compare(own["label"], {name: own[name] for name in "abc"}, **SPAM, **rows),
        "slices": cl.slices(own["label"], own["a"], by={"site": own["site"]}, threshold=0.5, **SPAM, **rows),
        "multiclass": cl.multiclass(own["animal"], own["sees_a"], **rows),
        "probabilities": cl.multiclass(own["animal"], {name: own[f"a_{name}"] for name in CLASSES}, **rows),
    }
    for question, result in found.items():
        assert_same(result.to_dict(), QUESTIONS[question](data=frame, **design).to_dict(), path=question)


@settings(max_examples=4)
@given(frame=tables())
def test_typed_counts(frame):
    def count(**values):
        return len(frame.filter(**values))

    cells = {"tp": ("spam", "spam"), "fp": ("ham", "spam"), "fn": ("spam", "ham"), "tn": ("ham", "ham")}
    two = cl.Confusion(**{cell: count(label=truth, says_a=said) for cell, (truth, said) in cells.items()})
    many = cl.Multiclass([[count(animal=truth, sees_a=seen) for seen in CLASSES] for truth in CLASSES], CLASSES)
    assert_same(two.to_dict()["metrics"], QUESTIONS["confusion"](data=frame).to_dict()["metrics"])
    assert_same(many.to_dict(), QUESTIONS["multiclass"](data=frame, labels=CLASSES).to_dict())


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=1)
@given(frame=tables([60]))
def test_the_command(suffix, cutline, tmp_path_factory, frame):
    paths = saved(frame, tmp_path_factory.mktemp("rows"), [suffix] * 2)
    spam = "--truth label --positive spam"
    commands = {
        "slices of labels": f"evaluate {spam} --pred says_a --by site",
        "evaluate": f"evaluate {spam} --score a",
        "probabilities": "evaluate --truth animal --proba a_*",
    }
    for question, line in commands.items():
        command, *options = line.split()
        found = cutline(command, *paths, *options, "--weight", "weight", "--json").json
        expected = QUESTIONS[question](data=frame, sample_weight="weight").to_dict()
        for facts in (found, expected):
            # Their messages spell options as the caller would.
            facts["findings"] = [finding["code"] for finding in facts["findings"]]
        assert_same(found, expected, path=question)
