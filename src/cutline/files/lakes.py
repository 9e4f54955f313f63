"""Folders in which a log says which files are live: Delta tables, and the formats that are refused."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import printable
from cutline.files.failures import is_panic, reason

DELTA = "a Delta table"
_MARKS = {
    "_delta_log": DELTA,
    "_spark_metadata": "the output of a Spark stream (it has _spark_metadata)",
    ".hoodie": "a Hudi table",
    "metadata/[v0-9][0-9]*.metadata.json*": "an Iceberg table",
}
_EXPORT = "Load it with Spark or its own library and pass the frame, or export its rows to plain Parquet."


class LiveFile(NamedTuple):
    # Values for the columns that the file lacks: its partition, and None for those added to the table later.
    constants: dict[str, str | None]
    kept_rows: pl.Series | None = None


def live_files(folder: Path) -> dict[Path, LiveFile] | None:
    """None unless this very folder is the root of such a table."""
    kind = next((kind for mark, kind in _MARKS.items() if any(folder.glob(mark))), None)
    if kind is None:
        return None
    table = f"{printable(folder, 240)} is {kind}"
    if kind != DELTA:
        raise InputError(f"{table}, whose folder may hold deleted or unfinished rows. {_EXPORT}")
    try:
        return _delta_files(folder, table)
    except ImportError:
        raise InputError(f"{table}. To read its live rows, run: pip install 'cutline[delta]'") from None
    except BaseException as error:
        # The library raises plain Exception too.
        if isinstance(error, InputError) or not (isinstance(error, Exception) or is_panic(error)):
            raise
        raise InputError(f"{table} whose log cannot be read ({reason(error)}). {_EXPORT}") from error


def _delta_files(root: Path, table: str) -> dict[Path, LiveFile]:
    from urllib.request import url2pathname

    from deltalake import DeltaTable

    delta = DeltaTable(root)
    if delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
        raise InputError(f"{table} with column mapping, which is not read. {_EXPORT}")
    absent = dict.fromkeys(field.name for field in delta.schema().fields)
    live = {}
    for added in pl.DataFrame(delta.get_add_actions()).select("^(path|partition)$").iter_rows(named=True):
        file = root / unquote(added["path"])
        if ".." in file.parts or not file.is_relative_to(root) or not file.is_file():
            raise InputError(f"{table}, but its file {printable(added['path'], 240)} is not in the folder. {_EXPORT}")
        partition = {name: str(value) for name, value in added.get("partition", {}).items() if value is not None}
        live[file] = LiveFile(absent | partition)
    if "deletionVectors" in (delta.protocol().reader_features or ()):
        for uri, kept in zip(*pl.DataFrame(delta.deletion_vectors()), strict=True):
            file = Path(url2pathname(urlsplit(uri).path))
            if file not in live:
                raise InputError(f"{table} with deletion vectors that match none of its files. {_EXPORT}")
            live[file] = live[file]._replace(kept_rows=kept)
    return live
