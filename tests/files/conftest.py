import pytest

from cutline.basics.errors import InputError
from cutline.files import Wanted, open_files, parquet, table, text

LABEL_AND_SCORE = Wanted(labels=("étiquette",), numbers=("得分",))


@pytest.fixture(params=["whole", "in small blocks"])
def block_size(request, monkeypatch):
    """The second run puts the borders of blocks and batches every few rows."""
    if request.param != "whole":
        monkeypatch.setattr(text, "FIRST_BLOCK_BYTES", 90)
        monkeypatch.setattr(text, "BLOCK_BYTES", 24)
        monkeypatch.setattr(parquet, "PIECE_ROWS", 2)
        monkeypatch.setattr(table, "BATCH_ROWS", 2)


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="scores.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def rows():
    """The rows of `read`, after checking that `batches` gives the same."""

    def rows(*sources, wanted=LABEL_AND_SCORE, sheet=None):
        files = open_files(sources, wanted, sheet=sheet)
        whole = files.read().rows()
        assert [row for batch in files.batches() for row in batch.rows()] == whole
        return whole

    return rows


@pytest.fixture
def refusal():
    def refusal(*sources, wanted=LABEL_AND_SCORE, sheet=None):
        with pytest.raises(InputError) as caught:
            open_files(sources, wanted, sheet=sheet).read()
        return str(caught.value)

    return refusal
