"""JSON Lines: one object per line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.reader import Piece, Reader, Request
from cutline.files.sources import Source
from cutline.files.text import LF, text_blocks
from cutline.files.wanted import Wanted, folded

_SAMPLE_LINES = 100
_SAFE_DEPTH = 100  # Polars recurses, and would overflow its stack on deep nesting
_START = re.compile(rb'(?:\s*(?:#|//|```).*\n)*+\s*(?:\[\s*)?\{\s*["}]')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Numbers keep their digits, for the same parser that reads them in other files.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def is_json(head: bytes) -> bool:
    return _START.match(head) is not None


class JsonLinesReader(Reader):
    header_is_complete = False

    def __init__(self, source: Source, wanted: Wanted) -> None:
        self.source = source
        records = (record for line, block in self._blocks() for _, record in self._records(block, line))
        keys: dict[str, None] = {}
        # Writers leave out null values, so a key may first appear anywhere.
        while sample := list(islice(records, _SAMPLE_LINES)):
            known = set(map(folded, keys))
            for record in sample:
                keys |= {key: None for key in record if key not in keys and folded(key) not in known}
                known.update(map(folded, record))
            if not (wanted.rest or wanted.absent_from(list(keys))):
                break
        self.header = [_text(key) for key in keys]

    def pieces(self, request: Request) -> Iterator[Piece]:
        keys = {place: self.header[place] for place in request.places}
        for line, block in self._blocks():
            yield _parse_regular(block, line, keys) or self._parse_by_line(block, line, keys)

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        line = 1
        for block in text_blocks(self.source):
            yield line, block
            line += block.count(b"\n")

    def _records(self, block: bytes, first_line: int) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, padded in enumerate(block.decode().split("\n"), first_line):
            text = padded.strip()
            if not text or text.startswith(("#", "//", "```")):
                continue
            try:
                record = _DECODER.decode(text.removesuffix(","))
            except json.JSONDecodeError as error:
                fault = f"is not valid JSON at character {error.pos + 1}"
            except RecursionError:
                fault = "is nested too deeply"
            else:
                if isinstance(record, dict):
                    yield line, record
                    continue
                fault = "is not an object"
            raise InputError(
                f"JSON Lines has one whole object on each line, but {self.where(line)} {fault}: "
                f"{quoted(text)}. Write each row as one object, with no array around the rows."
            )

    def _parse_by_line(self, block: bytes, first_line: int, keys: dict[int, str]) -> Piece:
        lines = []
        values: dict[int, list[str | None]] = {place: [] for place in keys}
        for line, record in self._records(block, first_line):
            lines.append(line)
            for place, key in keys.items():
                value = record[key] if key in record else _under_other_spelling(record, key)
                if isinstance(value, dict | list):
                    raise InputError(
                        f"A column holds one value per row, but {quoted(key)} on {self.where(line)} is "
                        "a list or an object. Save the part that you mean under a key of its own."
                    )
                values[place].append(None if value in (None, "") else _text(value))
        cells = {place: pl.Series(column, dtype=pl.String) for place, column in values.items()}
        return Piece(cells, np.array(lines, np.int64))


def _text(value: str | bool) -> str:
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else json.dumps(value)


def _under_other_spelling(record: dict[str, Any], key: str) -> Any:
    return next((value for name, value in record.items() if folded(name) == folded(key)), None)


def _parse_regular(block: bytes, first_line: int, keys: dict[int, str]) -> Piece | None:
    """The block through Polars, if each of its lines has a plain value under every key."""
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == LF)
    openings = np.flatnonzero((codes | 0x20) == ord("{"))  # [ differs from { in that one bit
    if block[:1] != b"{" or np.diff(np.searchsorted(openings, ends), prepend=0).max() > _SAFE_DEPTH:
        return None
    with suppress(pl.exceptions.ComputeError):
        frame = pl.read_ndjson(block, schema=dict.fromkeys(keys.values(), pl.String))
        unusual = (column.has_nulls() or column.str.contains(r"^(?:$|[\[{])").any() for column in frame)
        if len(frame) == len(ends) and not any(unusual):
            cells = {place: frame.get_column(key) for place, key in keys.items()}
            return Piece(cells, range(first_line, first_line + len(frame)))
    return None
