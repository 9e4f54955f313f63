"""The slow way through separated text: row by row, however loosely it was written."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cutline.basics import limits

_ENCLOSED = re.compile(r' *"((?:[^"]|""|(?<=\\)")*)" *')


class Record(NamedTuple):
    cells: list[str]
    start: int  # its first line, from 0
    end: int


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def records(lines: list[str], separator: str, *, more_follows: bool = False) -> Iterator[Record]:
    """With `more_follows`, a last row whose quote is still open is left out."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    if separator == " ":
        lines = [(line.strip() if '"' in line else " ".join(line.split())) + "\n" for line in lines]

    strictly = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)
    start = 0
    while start < len(lines):
        first = start
        reader = strictly(lines[at] for at in range(first, len(lines)))
        with suppress(csv.Error):
            for cells in reader:
                end = first + reader.line_num
                yield Record(cells or [""], start, end)
                start = end
            return
        ran_out = first + reader.line_num == len(lines)
        # R and Spark write a quote within quotes as \".
        reader = strictly(lines[at].replace('\\"', '""') for at in range(start, len(lines)))
        try:
            cells, end = next(reader), start + reader.line_num
        except csv.Error:
            ran_out |= start + reader.line_num == len(lines)
            cells, end = _with_stray_quotes(lines[start], separator), start + 1
        if ran_out and more_follows:
            return
        yield Record(cells, start, end)
        start = end


def _with_stray_quotes(line: str, separator: str) -> list[str]:
    """A quote that does not enclose a whole cell is an ordinary character, which the csv module cannot be told."""
    cells: list[str] = []
    opened = None
    for part in line.rstrip("\r\n").split(separator):
        cells.append(part)
        if opened is not None and part.replace('""', "").rstrip().endswith('"'):
            if _ENCLOSED.fullmatch(whole := separator.join(cells[opened:])):
                cells[opened:] = [whole]
            opened = None
        if cells[-1].lstrip().startswith('"') and not _ENCLOSED.fullmatch(cells[-1]):
            opened = len(cells) - 1
    return [_unquoted(cell) for cell in cells if cell or separator != " "]


def _unquoted(cell: str) -> str:
    enclosed = _ENCLOSED.fullmatch(cell)
    return enclosed[1].replace('""', '"').replace('\\"', '"') if enclosed else cell


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str], width: int) -> bool:
    """A row that fits the table is data, since an identifier may start with # too."""
    first = cells[0].lstrip()
    if len(cells) == width:
        return False
    return first.startswith(("#", "```") if len(cells) == 1 else ("# ", "##"))
