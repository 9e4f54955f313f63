"""A Spark DataFrame, or files that Spark's executors read, as a store of batches."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import monotonically_increasing_id

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.wording import printable, quoted
from cutline.engines.spark import BATCH_BITS, CHECKSUMS, LocatedError, SparkRow, SparkStore
from cutline.engines.store import New, Note, Noting, Store, pickled
from cutline.inputs.arrow import as_frame
from cutline.inputs.frames import check_column
from cutline.inputs.sources import batches_of

if TYPE_CHECKING:
    from cutline.files import FileTable

Make = Callable[[int, pl.DataFrame], tuple[New, Note]]

_BATCHES_PER_SHARE = 4


def keep_frame(
    frame: DataFrame, names: Sequence[str], rows: int, make: Make[New, Note], noting: Noting[Note]
) -> Store[New]:
    if frame.isStreaming:
        raise InputError("A streaming DataFrame never ends, so it cannot be evaluated. Use foreachBatch.")
    for name in names:
        check_column(name, frame.columns)

    def stage(batches: Iterator[pa.RecordBatch]) -> Iterator[SparkRow]:
        from pyspark import TaskContext

        context = TaskContext.get()
        assert context is not None
        frames = (as_frame(batch.rename_columns(list(names))) for batch in batches)
        return _made(context.partitionId(), batches_of(frames, rows), make)

    return SparkStore(_picked(frame, names), stage, noting)


def _picked(frame: DataFrame, names: Sequence[str]) -> DataFrame:
    """Picked and named by position, as Spark gives dots a meaning and ignores letter case."""
    present = list(frame.columns)
    return frame.toDF(*(f"c{place}" for place in range(len(present)))).select(*(f"c{present.index(n)}" for n in names))


def first_values(frame: DataFrame, name: str, rows: int) -> pl.Series | None:
    """None unless they are nested."""
    own = _picked(frame, [name])
    if not own.dtypes[0][1].startswith(("array", "struct", "map", "vector")):
        return None
    return pl.Series(own.dropna().limit(rows).toArrow().column(0))


def rows_at(frame: DataFrame, sizes: Mapping[int, int], positions: Array) -> pl.DataFrame:
    """For ascending `positions` among the batches that `keep_frame` made, which have these `sizes` by key."""
    partitions, starts = np.array(list(sizes)) >> BATCH_BITS, np.cumsum([0, *sizes.values()])
    partition = partitions[starts.searchsorted(positions, "right") - 1]
    # Spark's own ids have the partition above their lowest 33 bits.
    ids = (partition << 33) + positions - starts[partitions.searchsorted(partition)]
    numbered = _picked(frame, frame.columns).withColumn("id", monotonically_increasing_id())
    wanted = frame.sparkSession.createDataFrame(pa.table({"id": ids}))
    rows = numbered.join(wanted.hint("broadcast"), "id").orderBy("id").drop("id")
    return as_frame(rows.toArrow().rename_columns(list(frame.columns)))


def keep_files(
    session: SparkSession, files: "FileTable", rows: int, make: Make[New, Note], noting: Noting[Note]
) -> Store[New]:
    """The executors run cutline's own readers, so values and errors are those of any other engine."""
    shares = [pickled(share) for share in files.shares(_BATCHES_PER_SHARE * rows)]

    def stage(batches: Iterator[pa.RecordBatch]) -> Iterator[SparkRow]:
        for batch in batches:
            for number in batch["id"].to_pylist():
                yield from _made(number, batches_of(pickle.loads(shares[number]).batches(), rows), make)

    return SparkStore(session.range(0, len(shares), 1, len(shares)), stage, noting)


def _made(partition: int, frames: Iterable[pl.DataFrame], make: Make[New, Note]) -> Iterator[SparkRow]:
    key = partition << BATCH_BITS
    try:
        for frame in frames:
            item, note = make(key, frame)
            # The hash of a category is that of its code, which differs between processes.
            hashes = frame.cast({pl.Categorical: pl.String}).hash_rows().to_numpy()
            yield SparkRow(key, item, int(hashes.sum()) % CHECKSUMS, note)
            key += 1
    except InputError as error:
        raise LocatedError(error, key) from None


def read_urls(session: SparkSession, urls: Sequence[str]) -> DataFrame:
    """Files that only Spark can reach, such as those on HDFS or S3."""
    try:
        frame = session.read.parquet(*urls)
        frame.schema  # noqa: B018  Spark Connect looks at the files only now.
    except Exception as error:
        raise InputError(
            f"The Spark engine reads only Parquet from a URL, and could not read {quoted(urls[0], 200)} as that "
            f"({_reason(error)}). For other formats, pass data= a Spark DataFrame."
        ) from None
    return frame


def start_session(master: str | None) -> SparkSession:
    """The Spark that `master` or the environment names, or else a local one."""
    builder = SparkSession.builder
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if not submitted:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master is not None and master.startswith("sc://"):
        builder = builder.remote(master)
    elif master is not None or "SPARK_REMOTE" not in os.environ:
        builder = builder.appName("cutline").config("spark.ui.showConsoleProgress", "false")
        builder = builder if master is None else builder.master(master)
        if not submitted and (master.startswith("local") if master else not _configured()):
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            builder = builder.config("spark.ui.enabled", "false").config("spark.log.level", "ERROR")
    # PySpark warns about the version of pandas, which is never used here.
    warnings.filterwarnings("ignore", ".*pandas", FutureWarning)
    try:
        return builder.getOrCreate()
    except Exception as error:
        raise InputError(
            f"Spark did not start ({_reason(error)}). It needs Java 17 or later, and a --master that exists."
        ) from None


def _configured() -> bool:
    """Whether the environment may name a master of its own."""
    return any(os.environ.get(name) for name in ("SPARK_CONF_DIR", "SPARK_HOME", "PYSPARK_SUBMIT_ARGS"))


def _reason(error: Exception) -> str:
    """Errors come from PySpark, Py4J or gRPC, with no class in common."""
    return printable(str(getattr(error, "java_exception", error)).partition("\n")[0], 200)
