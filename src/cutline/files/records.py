"""Where the rows and cells of separated text begin and end.

Polars does not count a row's cells when it parses only some columns, and a stray quote makes it
lose rows. So a block goes to Polars only when `regular_rows` vouches for it, and `Splitter` takes the others.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.files.text import CR, LF

_QUOTE = ord('"')


class RegularRows(NamedTuple):
    size: int  # in bytes; what follows is a row that the next block completes
    starts: NDArray[np.int64]  # each row's line, from 0
    line_count: int


def regular_rows(block: bytes, separator: str, width: int) -> RegularRows | None:
    """The block's rows, if each has exactly `width` cells and all quotes are where CSV puts them."""
    if separator == " " and (
        block[:1] == b" " or any(gap in block for gap in (b"  ", b"\n ", b" \n", b" \r"))
    ):
        return None
    codes = np.frombuffer(block, np.uint8)
    is_mark = codes == LF
    line_count = int(np.count_nonzero(is_mark))
    is_mark |= codes == ord(separator)
    if b'"' not in block:
        marks = np.flatnonzero(is_mark)
        if len(marks) != line_count * width or np.any(codes[marks[width - 1 :: width]] != LF):
            return None
        return RegularRows(len(block), np.arange(line_count), line_count)

    is_mark |= codes == _QUOTE
    marks = np.flatnonzero(is_mark)
    kinds = codes[marks]
    is_quote = kinds == _QUOTE
    quotes = marks[np.flatnonzero(is_quote)]
    after_closing = quotes[1::2] + 1
    # Before the first byte, index -1 finds the block's last LF.
    if not (is_mark[quotes[::2] - 1].all() and (is_mark[after_closing] | (codes[after_closing] == CR)).all()):
        return None
    outside = np.flatnonzero(~(np.logical_xor.accumulate(is_quote) | is_quote))
    ends = np.flatnonzero(kinds[outside] == LF)
    if not len(ends) or not np.array_equal(ends, np.arange(width - 1, len(ends) * width, width)):
        return None
    if len(ends) == line_count:
        return RegularRows(len(block), np.arange(line_count), line_count)
    lines_done = np.cumsum(kinds == LF)[outside[ends]]
    size = int(marks[outside[ends[-1]]]) + 1
    return RegularRows(size, np.append(0, lines_done[:-1]), int(lines_done[-1]))


class Splitter:
    """Splits text into cells. A quote that does not enclose a whole cell is an ordinary character."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        mark = re.escape(separator)
        pad, end = ("", r" *+\r?\n| ++") if separator == " " else (" *+", rf"{mark}|\r?\n")
        self._cell = re.compile(
            rf' *+"(?P<doubled>(?:[^"]++|"")*+)"{pad}(?:{end})'
            rf'| *+"(?P<escaped>(?:[^"\\]++|\\.)*+)"{pad}(?:{end})'  # as R and Spark write quotes
            rf"|{' *+' if separator == ' ' else ''}(?P<bare>[^{mark}\r\n]*+)(?:{end}|\r)"
        )
        self._unclosed = re.compile(r' *+"(?:[^"]++|"")*+\Z')

    def split(self, text: str, start: int, *, more_follows: bool = False) -> tuple[list[str], int] | None:
        """The row at `start` and where the next begins, or None if it goes on past the end of `text`."""
        end = text.index("\n", start)
        line = text[start:end].rstrip("\r")
        if '"' not in line:
            return line.split() or [""] if self._separator == " " else line.split(self._separator), end + 1
        cells = []
        while found := self._cell.match(text, start):
            if found["doubled"] is not None:
                cells.append(found["doubled"].replace('""', '"'))
            elif found["escaped"] is not None:
                cells.append(found["escaped"].replace('\\"', '"'))
            elif more_follows and self._unclosed.match(text, start):
                return None
            else:
                cells.append(found["bare"])
            start = found.end()
            if text[start - 1] == "\n":
                break
        return cells, start


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str], width: int) -> bool:
    """A row that fits the table is data, since an identifier may start with # too."""
    first = cells[0].lstrip()
    return first.startswith("#") and len(cells) != width and (len(cells) == 1 or first[1:2] in " #")
