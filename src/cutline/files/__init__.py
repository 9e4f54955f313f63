"""From files as people save them to the named columns, as one Polars frame or in batches."""

from cutline.files.table import FileTable, open_files
from cutline.files.wanted import Wanted

__all__ = ["FileTable", "Wanted", "open_files"]
