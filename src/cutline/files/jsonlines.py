"""JSON Lines: one object per line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.reader import ColumnRequest, Piece, Reader
from cutline.files.sources import Source
from cutline.files.text import LF, text_blocks
from cutline.files.wanted import Wanted, folded

_SAMPLE_LINES = 100
_SAMPLE_BYTES = 2**17
_SAFE_DEPTH = 100  # Polars recurses, and would overflow its stack on deep nesting
JSON_START = re.compile(rb'(?:\s*(?:#|//|```).*\n)*+\s*(?:\[\s*)?\{\s*["}]')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Numbers keep their digits, for the same parser that reads them in other files.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


class JsonLinesReader(Reader):
    header_is_complete = False
    keeps_objects = True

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

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        keys = {place: self.header[place] for place in request.places}
        for line, block in self._blocks():
            if (piece := self._parse_regular(block, line, keys)) is None:
                yield self._parse_by_line(block, line, keys)
                continue
            for place in keys.keys() & request.numbers:
                piece.cells[place] = _with_points(piece.cells[place], keys[place], block)
            yield piece

    def verbatim(self) -> Iterator[Piece]:
        places = {folded(key): place for place, key in enumerate(self.header)}
        place_of = cache(lambda key: places[folded(_text(key))])
        for first, block in self._blocks():
            texts, records = block.decode().split("\n"), dict(self._records(block, first))
            objects = [texts[line - first].strip().removesuffix(",").rstrip() for line in records]
            values: list[list[str | None]] = [[None] * len(records) for _ in self.header]
            for row, record in enumerate(records.values()):
                for key, value in record.items():
                    # Numbers inside a list or an object must not come out in quotes.
                    own = json.loads(objects[row], strict=False)[key] if isinstance(value, dict | list) else value
                    values[place_of(key)][row] = None if own is None else _text(own)
            cells = {place: pl.Series(column, dtype=pl.String) for place, column in enumerate(values)}
            yield Piece(cells, np.array(list(records), np.int64), pl.Series(objects, dtype=pl.String))

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        line = 1
        for block in text_blocks(self.source):
            yield line, block
            line += block.count(b"\n")

    def _records(self, block: bytes, first_line: int) -> Iterator[tuple[int, dict[str, object]]]:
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

    def _parse_regular(self, block: bytes, first_line: int, keys: dict[int, str]) -> Piece | None:
        """The block through Polars, if each of its lines is an object with plain values under the keys."""
        codes = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(codes == LF)
        starts = np.append(0, ends[:-1] + 1)
        openings = np.flatnonzero((codes | 0x20) == ord("{"))  # [ differs from { in that one bit
        depth_at_most = np.diff(np.searchsorted(openings, ends), prepend=0).max()
        if np.any(codes[starts] != ord("{")) or depth_at_most > _SAFE_DEPTH:
            return None
        try:
            frame = pl.read_ndjson(block, schema=dict.fromkeys(keys.values(), pl.String))
        except pl.exceptions.ComputeError:
            return None
        if len(frame) != len(ends) or any(column.str.contains(r"^(?:$|[\[{])").any() for column in frame):
            return None
        cells = {place: frame.get_column(key) for place, key in keys.items()}
        for place, column in cells.items():
            # A value that seems absent may stand under another spelling of its key.
            gaps = b"".join(block[starts[row] : ends[row] + 1] for row in column.is_null().arg_true())
            with suppress(InputError):
                if not self._parse_by_line(gaps, first_line, {place: keys[place]}).cells[place].count():
                    continue
            return None
        return Piece(cells, range(first_line, first_line + len(frame)))

    def _parse_by_line(self, block: bytes, first_line: int, keys: dict[int, str]) -> Piece:
        lines = []
        values: dict[int, list[str | None]] = {place: [] for place in keys}
        for line, record in self._records(block, first_line):
            lines.append(line)
            for place, key in keys.items():
                spelt = key if key in record else next((name for name in record if folded(name) == folded(key)), key)
                value = record.get(spelt)
                if isinstance(value, dict | list):
                    raise InputError(
                        f"A column holds one value per row, but {quoted(key)} on {self.where(line)} is "
                        "a list or an object. Save the part that you mean under a key of its own."
                    )
                values[place].append(None if value in (None, "") else _text(value))
        cells = {place: pl.Series(column, dtype=pl.String) for place, column in values.items()}
        return Piece(cells, np.array(lines, np.int64))


def _with_points(cells: pl.Series, key: str, block: bytes) -> pl.Series:
    """Polars gives 1.0 as '1', but whole numbers may be labels where floats are scores. The first lines tell which."""
    spelt = "|".join(re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (True, False))
    head = block[: block.find(b"\n", _SAMPLE_BYTES)]
    has_floats = re.search(rf"(?:{spelt})\s*:\s*-?[0-9]+[.eE]".encode(), head)
    if not has_floats or cells.str.contains(".", literal=True).any():
        return cells
    return cells.str.replace("^-?[0-9]+$", "${0}.0")


def _text(value: object) -> str:
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else json.dumps(value)
