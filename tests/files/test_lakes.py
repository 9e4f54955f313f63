"""Tables whose log says which rows are live."""

import json
import shutil
import struct
import sys
import uuid
import zlib
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable

from cutline.files import Wanted, open_files

WANTED = Wanted(labels=("site",), numbers=("s",))
SITES = ["a b/%20é", "north"]
LIVE = [(site, score) for site in SITES for score in (0.1, 0.2)]


def write(rows, mode="append", **options):
    frame = pl.DataFrame(rows, schema=["site", "s", "added"][: len(rows[0])], orient="row")
    frame.write_delta("the lake/t", mode=mode, delta_write_options=options)


def commit(*actions):
    log = Path("the lake/t/_delta_log")
    (log / f"{len(list(log.glob('*.json'))):020}.json").write_text("\n".join(map(json.dumps, actions)))


def first_action(kind):
    lines = Path(f"the lake/t/_delta_log/{0:020}.json").read_text().splitlines()
    return next(action[kind] for action in map(json.loads, lines) if kind in action)


@pytest.fixture
def rewritten(save):
    """Overwritten, appended to and compacted, so most of its files are dead."""
    write([("north", 9.0), ("gone", 9.0)], partition_by=["site"])
    write(LIVE[::2], "overwrite")
    write(LIVE[1::2])
    table = DeltaTable("the lake/t")
    table.optimize.compact()
    table.create_checkpoint()


@pytest.mark.parametrize("typed", ["the lake/t", "the lake", "*/t/*", "the lake/**/*.parquet", "the lake/t/site=*"])
def test_only_live_rows_are_read(typed, rewritten, rows):
    assert sorted(rows(typed, wanted=WANTED)) == LIVE


def test_one_partition(rewritten, rows, monkeypatch):
    assert sorted(rows("the lake/t/site=north", wanted=WANTED)) == LIVE[2:]
    monkeypatch.chdir("the lake/t/site=north")
    assert sorted(rows(".", wanted=WANTED)) == LIVE[2:]


def test_a_dead_file_that_the_shell_named(rewritten, refusal):
    assert "no live file of the Delta table" in refusal(*Path().glob("*/t/*/*.parquet"), wanted=WANTED)


def test_a_live_file_that_is_missing(rewritten, refusal):
    shutil.rmtree("the lake/t/site=north")
    assert "is not in the folder" in refusal("the lake", wanted=WANTED)


def test_without_the_extra(rewritten, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "Delta table. To read its live rows, run: pip install 'cutline[delta]'" in refusal("the lake")


def test_a_column_that_was_added_later(save, rows):
    write([("a", 0.1)], partition_by=["site"])
    write([(None, 0.2, 7), ("b", 0.3, 8)], schema_mode="merge")
    assert set(rows("the lake", wanted=Wanted(("site", "added")))) == {("a", None), (None, 7), ("b", 8)}


def test_deletion_vectors(save, rows, block_size):
    write([("a", float(n)) for n in range(7)])
    deleted = [1, 2, 4]
    # One Roaring bitmap, with one container that lists the rows.
    bitmap = struct.pack("<IQIIIHHI3H", 1681511377, 1, 0, 12346, 1, 0, len(deleted) - 1, 16, *deleted)
    stored = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    save(stored, f"the lake/t/deletion_vector_{uuid.UUID(int=0)}.bin")
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap), "cardinality": 3}
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    added = first_action("add")
    commit(
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}},
        {"add": added | {"deletionVector": vector}},
    )
    assert [row[1] for row in rows("the lake", wanted=WANTED)] == [0, 3, 5, 6]
    files = open_files(["the lake"], WANTED)
    assert [s for share in files.shares(3) for batch in share.batches() for s in batch["s"]] == [0, 3, 5, 6]
    assert files.locate(1).startswith("row 4 of")


def test_column_mapping_is_refused(save, refusal):
    write(LIVE)
    described = first_action("metaData")
    schema = json.loads(described["schemaString"])
    for number, field in enumerate(schema["fields"], 1):
        field["metadata"] = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": field["name"]}
    mapped = {"schemaString": json.dumps(schema), "configuration": {"delta.columnMapping.mode": "name"}}
    commit({"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": described | mapped})
    assert "Delta table with column mapping" in refusal("the lake", wanted=WANTED)


@pytest.mark.parametrize("typed", ["out", "out/t", "out/t/data", "out/t/data/*.csv", "out/t/data/part-0.csv"])
@pytest.mark.parametrize(
    ("mark", "told"),
    [
        ("_spark_metadata/0", "_spark_metadata"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-9c.gz.metadata.json", "Iceberg"),
        ("_delta_log/junk", "Delta table whose log cannot be read"),
    ],
)
def test_other_logs_are_refused_by_name(mark, told, typed, save, refusal):
    save("site,s\na,1\n", "out/t/data/part-0.csv")
    save("{}", f"out/t/{mark}")
    assert told in refusal(typed, wanted=WANTED)
