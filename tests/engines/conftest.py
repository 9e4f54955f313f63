import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pytest

from cutline.engines import sizes
from cutline.inputs.sources import Files

LOCAL = ("lazy", "duckdb", "parquet", "csv")
SPARK_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
}


@pytest.fixture(scope="session")
def spark_environment(unavailable):
    if not shutil.which("java") and not os.environ.get("JAVA_HOME"):
        unavailable("Spark needs Java, which is not installed")
    return {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}


@pytest.fixture(scope="package")
def spark(spark_environment, tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        for name, value in spark_environment.items():
            patch.setenv(name, value)
        settings = SPARK_SETTINGS | {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def spill(tmp_path, monkeypatch):
    """The folder for temporary files, with sizes so small that a few thousand rows are beyond memory."""
    folder = tmp_path / "spill"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(sizes, "CELLS_IN_MEMORY", 0)
    monkeypatch.setattr(sizes, "BATCH_CELLS", 1024)
    monkeypatch.setattr(sizes, "RANGE_CELLS", 512)
    return folder


@dataclass
class Engine:
    name: str
    folder: Path
    spark: Any = None

    def __post_init__(self):
        self._numbers = count()

    def data(self, frame, cuts=(0, 0.01, 0.01, 0.8, 0.9, 1)):
        """The frame as this engine takes it. The default partitions are skewed, and one is empty."""
        parts = [frame[round(low * len(frame)) : round(high * len(frame))] for low, high in pairwise(cuts)]
        if self.name == "lazy":
            return pl.concat([part.lazy() for part in parts])
        if self.name == "duckdb":
            return duckdb.connect().from_arrow(frame.to_arrow())
        folder = self.folder / f"data{next(self._numbers)}"
        folder.mkdir()
        for number, part in enumerate(parts):
            if self.name == "csv":
                part.write_csv(folder / f"{number}.csv")
            else:
                part.write_parquet(folder / f"{number}.parquet")
        if self.name != "spark":
            return str(folder)
        schema = self.spark.read.parquet(str(folder / "0.parquet")).schema
        first, *others = (self.spark.read.schema(schema).parquet(str(path)) for path in sorted(folder.iterdir()))
        for other in others:
            first = first.union(other)
        return first

    def both(self, frame):
        """The data for this engine, and the same for the one in memory."""
        data = self.data(frame)
        return data, Files([data], "memory") if isinstance(data, str) else frame


@pytest.fixture(params=[*LOCAL, "spark"])
def engine(request, tmp_path, monkeypatch):
    session = request.getfixturevalue("spark") if request.param == "spark" else None
    request.getfixturevalue("spill")
    if session is not None:
        # Every range is a task in every job.
        monkeypatch.setattr(sizes, "RANGE_CELLS", 4096)
    return Engine(request.param, tmp_path, session)
