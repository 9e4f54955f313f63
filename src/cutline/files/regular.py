"""A fast proof that a block of separated text is well formed.

Polars does not count a row's cells when it parses only some columns, and a stray quote makes it
lose rows. So only blocks that pass here go to Polars. Each kind of character becomes a bitmap,
which lets NumPy handle 64 bytes of text per operation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bitmap = NDArray[np.uint64]
_PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r")


class RegularRows(NamedTuple):
    size: int  # in bytes; what follows is a row that the next block completes
    starts: NDArray[np.int64]  # each row's line, from 0
    line_count: int


def regular_rows(block: bytes, separator: str, width: int) -> RegularRows | None:
    """The block's rows, if each has exactly `width` cells and all quotes are where CSV puts them."""
    if separator == " " and (block.startswith(b" ") or any(gap in block for gap in _PADDING)):
        return None
    separators, line_ends = _bitmap(block, separator), _bitmap(block, "\n")
    row_ends = line_ends
    if b'"' in block:
        quotes = _bitmap(block, '"')
        inside = _between_pairs(quotes)
        borders = separators | line_ends | quotes
        if b"\r" in block:
            borders |= _bitmap(block, "\r")
        opens_within_a_cell = quotes & inside & ~_next_bytes(borders, first=1)
        closes_within_a_cell = _next_bytes(quotes & ~inside, first=0) & ~borders
        if opens_within_a_cell.any() or closes_within_a_cell.any():
            return None
        separators, row_ends = separators & ~inside, line_ends & ~inside
    ends = np.flatnonzero(np.unpackbits(row_ends.view(np.uint8), bitorder="little").view(bool))
    rows = np.arange(len(ends))
    if not len(ends) or np.any(_count_before(separators, ends) != (rows + 1) * (width - 1)):
        return None
    if np.array_equal(row_ends, line_ends):
        return RegularRows(len(block), rows, len(rows))
    lines_done = _count_before(line_ends, ends) + 1
    return RegularRows(int(ends[-1]) + 1, np.append(0, lines_done[:-1]), int(lines_done[-1]))


def _bitmap(block: bytes, character: str) -> Bitmap:
    packed = np.packbits(np.frombuffer(block, np.uint8) == ord(character), bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view("<u8")


def _between_pairs(quotes: Bitmap) -> Bitmap:
    """A running exclusive-or: set from each opening quote up to, but without, its closing one."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    open_after_word = np.bitwise_xor.accumulate(inside >> 63)
    inside[1:] ^= -open_after_word[:-1]
    return inside


def _next_bytes(marked: Bitmap, *, first: int) -> Bitmap:
    shifted = marked << 1
    shifted[1:] |= marked[:-1] >> 63
    shifted[:1] |= np.uint64(first)
    return shifted.astype(np.uint64, copy=False)


def _count_before(marked: Bitmap, places: NDArray[np.int64]) -> NDArray[np.int64]:
    words = places >> 6
    through_word = np.cumsum(np.bitwise_count(marked), dtype=np.int64)[words]
    return through_word - np.bitwise_count(marked[words] >> (places & 63).view(np.uint64))
