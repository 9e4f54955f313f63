"""Which reader a file needs. Its first bytes tell, whatever its name."""

from contextlib import closing

from cutline.basics.errors import InputError
from cutline.files.delimited import DelimitedReader
from cutline.files.jsonlines import JsonLinesReader, is_json
from cutline.files.parquet import ParquetReader
from cutline.files.reader import Reader
from cutline.files.sources import Source
from cutline.files.text import text_blocks
from cutline.files.wanted import Wanted

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_COMPRESSION = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")


def open_reader(source: Source, wanted: Wanted, sheet: str | None) -> Reader | None:
    """None for an empty file."""
    with source.path.open("rb") as file:
        start = file.read(8)
    # The names of the folders may stand in for columns.
    required = wanted.without(source.partition)
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        return ParquetReader(source)
    if start.startswith(_WORKBOOK_STARTS):
        from cutline.files.workbook import WorkbookReader

        return WorkbookReader(source, required, sheet)
    if start.startswith(_OTHER_COMPRESSION):
        raise InputError(f"{source.name} is compressed, and only gzip is read. Unpack it first.")
    head = b""
    with closing(text_blocks(source)) as blocks:
        for block in blocks:
            head += block
            if head.count(b"\n") > 2 and not head.isspace():
                break
    if not head.strip():
        return None
    return JsonLinesReader(source, required) if is_json(head) else DelimitedReader(source, head, required)
