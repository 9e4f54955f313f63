"""Jobs that need a Spark of their own: `python jobs.py JOB SETTINGS`, beside a file rows.parquet."""

import json
import os
import signal
import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession

import cutline as cl
from cutline.engines import ranges, sizes


def answers(frame):
    sizes.BATCH_CELLS, sizes.RANGE_CELLS = 1024, 4096
    found = cl.evaluate("label", "score", data=frame, pos_label="spam")
    return {
        "roc_auc": found.roc_auc,
        "average_precision": found.average_precision,
        "tp": found.at(0.5).tp,
    }


def lose_an_executor(settings):
    """While it sorts a range, an executor is ended. Its cached batches and its shuffle files go with it."""
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    status = session.sparkContext._jsc.sc().statusTracker()
    deadline = time.monotonic() + 300
    while len(status.getExecutorInfos()) < 3 and time.monotonic() < deadline:  # The driver is listed too.
        time.sleep(0.1)
    folder, driver = Path.cwd(), os.getpid()

    def own_executor():
        """The nearest Java process above this worker, which must in turn descend from this job."""
        line = [os.getpid()]
        while line[-1] != driver:
            line.append(int(Path(f"/proc/{line[-1]}/stat").read_text().rpartition(")")[2].split()[1]))
        return next(pid for pid in line if b"ExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_bytes())

    def noting(batches):
        (folder / f"{own_executor()}.executor").touch()
        yield from batches

    def merge(layout, key, pieces):
        if key == 0 and not (folder / "ended").exists():
            (folder / "ended").write_text(str(own_executor()))
            os.kill(own_executor(), signal.SIGKILL)
            os._exit(1)
        return ranges.BlockLayout.merge(layout, key, pieces)

    # The executors import the real class, and get this function by value.
    ranges.BlockLayout.merge = property(lambda layout: lambda key, pieces: merge(layout, key, pieces))
    frame = session.read.parquet("rows.parquet").select("label", "score").repartition(4)
    found = answers(frame.mapInArrow(noting, frame.schema))
    executors = session.sparkContext._jsc.sc().statusStore().executorList(False)
    found |= {
        "executors": [path.stem for path in folder.glob("*.executor")],
        "ended": (folder / "ended").read_text(),
        "failed_tasks": sum(executors.apply(index).failedTasks() for index in range(executors.size())),
    }
    session.stop()
    return found


def connect(settings):
    plugin = {"spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin"}
    server = SparkSession.builder.master("local[2]").config(map=settings | plugin).getOrCreate()
    from pyspark.sql.connect.session import SparkSession as Client

    client = Client(f"sc://127.0.0.1:{settings['spark.connect.grpc.binding.port']}")
    frame = client.read.parquet(str(Path("rows.parquet").absolute()))
    found = answers(frame) | {"module": type(frame).__module__}
    by_region = cl.slices("label", "said", by="region", data=frame, pos_label="spam")
    assert by_region.table("recall")["rows"].sum() == frame.count()
    client.stop()
    server.stop()
    return found


if __name__ == "__main__":
    job, settings = sys.argv[1:]
    run = {"lose_an_executor": lose_an_executor, "connect": connect}[job]
    Path("answer.json").write_text(json.dumps(run(json.loads(settings))))
