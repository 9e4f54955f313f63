"""JSON with one object for each row: on lines of their own, or in an array."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.jsonarrays import object_lines, rows_within
from cutline.files.paths import Route, Step, follow, not_plain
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

    def __init__(self, source: Source, wanted: Wanted, is_array: bool) -> None:
        self.source, self._is_array = source, is_array
        self._within: bytes | None = None
        first = list(islice(self._blocks(), 2))
        if len(first) == 1 and first[0][1].strip().count(b"\n") == 0 and list(self._records(first[0][1], 1)):
            self._within = rows_within(first[0][1].strip().removesuffix(b","), wanted.names)
            self._is_array |= self._within is not None
        records = (record for line, block in self._blocks() for _, record in self._records(block, line))
        keys: dict[str, None] = {}
        # The first records, and later ones that hold a wanted path.
        examples: list[dict[str, object]] = []
        self.header = []
        # Writers leave out null values, so a key may first appear anywhere.
        while sample := list(islice(records, _SAMPLE_LINES)):
            known, absent = set(map(folded, keys)), wanted.absent_from(self.header)
            for record in sample:
                keys |= {key: None for key in record if key not in keys and folded(key) not in known}
                known.update(map(folded, record))
            if absent or not examples:
                self._find_paths(list(map(_text, keys)), wanted, partial(_steps_inside, examples + sample))
                examples += sample if not examples or wanted.absent_from(self.header) != absent else []
            if not (wanted.rest or wanted.absent_from(self.header)):
                break
        self._find_paths(list(map(_text, keys)), wanted, partial(_steps_inside, examples))
        self._types = {place: _type_at(examples, self.route(place)) for place in range(len(self.header))}

    def stored_type(self, place: int) -> pl.DataType:
        return self._types.get(place, pl.String())

    def estimated_rows(self) -> int:
        if self._within is not None:
            return self._within.count(b"\n")
        if not self._is_array:
            return super().estimated_rows()
        _, block = next(self._blocks())
        return self.source.estimated_lines([b"{"]) * block.count(b"\n") // block.count(b"{")

    def where(self, line: int) -> str:
        return f"object {line} of {self.source.name}" if self._is_array else super().where(line)

    def pieces(self, request: ColumnRequest) -> Iterator[Piece]:
        routes = {place: self.route(place) for place in request.places}
        for line, block in self._blocks():
            if (piece := self._parse_regular(block, line, routes)) is None:
                yield self._parse_by_line(block, line, routes)
                continue
            for place in routes.keys() & request.numbers:
                key = (routes[place].column, *routes[place].steps)[-1]
                if isinstance(key, str) and piece.cells[place].dtype == pl.String:
                    piece.cells[place] = _with_points(piece.cells[place], key, block)
            yield piece

    def verbatim(self) -> Iterator[Piece]:
        places = {folded(key): place for place, key in enumerate(self.stored_header)}
        place_of = cache(lambda key: places[folded(_text(key))])
        for first, block in self._blocks():
            texts, records = block.decode().split("\n"), dict(self._records(block, first))
            objects = [texts[line - first].strip().removesuffix(",").rstrip() for line in records]
            values: list[list[str | None]] = [[None] * len(records) for _ in self.stored_header]
            for row, record in enumerate(records.values()):
                for key, value in record.items():
                    # Numbers inside a list or an object must not come out in quotes.
                    own = json.loads(objects[row], strict=False)[key] if isinstance(value, dict | list) else value
                    values[place_of(key)][row] = None if own is None else _text(own)
            cells = {place: pl.Series(column, dtype=pl.String) for place, column in enumerate(values)}
            yield Piece(cells, np.array(list(records), np.int64), pl.Series(objects, dtype=pl.String))

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        line = 1
        if self._within is not None:
            yield line, self._within
            return
        for block in (object_lines if self._is_array else text_blocks)(self.source):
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
            rule = "A JSON array has one whole object for each row"
            rule = rule if self._is_array else "JSON Lines has one whole object on each line"
            raise InputError(f"{rule}, but {self.where(line)} {fault}: {quoted(text)}. Write each row as one object.")

    def _parse_regular(self, block: bytes, first_line: int, routes: dict[int, Route]) -> Piece | None:
        """The block through Polars, if each of its lines is an object with plain values where the routes end."""
        codes = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(codes == LF)
        starts = np.append(0, ends[:-1] + 1)
        openings = np.flatnonzero((codes | 0x20) == ord("{"))  # [ differs from { in that one bit
        depth_at_most = np.diff(np.searchsorted(openings, ends), prepend=0).max()
        if np.any(codes[starts] != ord("{")) or depth_at_most > _SAFE_DEPTH:
            return None
        ways = [((route.column, *route.steps), self.stored_type(place)) for place, route in routes.items()]
        try:
            frame = pl.read_ndjson(block, schema=_holding(ways).to_schema())
            cells = {place: follow(frame[route.column], route.steps) for place, route in routes.items()}
        except (pl.exceptions.PolarsError, ValueError):
            return None
        texts = (column.explode() if column.dtype == pl.List else column for column in cells.values())
        if len(frame) != len(ends) or any(column.str.contains(r"^(?:$|[\[{])").any() for column in texts):
            return None
        for place, column in cells.items():
            # A value that seems absent may stand under another spelling of its key.
            absent = (column.is_null() & (place >= 0)).arg_true()
            gaps = b"".join(block[starts[row] : ends[row] + 1] for row in absent)
            with suppress(InputError):
                if not self._parse_by_line(gaps, first_line, {place: routes[place]}).cells[place].count():
                    continue
            return None
        return Piece(cells, range(first_line, first_line + len(frame)))

    def _parse_by_line(self, block: bytes, first_line: int, routes: dict[int, Route]) -> Piece:
        lines = []
        values: dict[int, list[object]] = {place: [] for place in routes}
        lists = {place for place in routes if self.stored_type(place) == pl.List}
        for line, record in self._records(block, first_line):
            lines.append(line)
            for place, route in routes.items():
                value = _value_at(record, route)
                if place not in lists or value in (None, ""):
                    values[place].append(self._cell(value, place, line))
                elif isinstance(value, list):
                    values[place].append([self._cell(own, place, line) for own in value])
                else:
                    name = quoted(self.header[place])
                    raise InputError(f"Column {name} holds lists, but {self.where(line)} has {quoted(value)} there.")
        cells = {place: pl.Series(column, dtype=self.stored_type(place)) for place, column in values.items()}
        return Piece(cells, np.array(lines, np.int64))

    def _cell(self, value: object, place: int, line: int) -> str | None:
        if isinstance(value, dict | list) and place >= 0:
            raise not_plain(self.header[place], f"on {self.where(line)}", next(iter(_steps_of(value)), None))
        return None if value in (None, "") else _text(value)


def _value_at(record: object, route: Route) -> object:
    value = record
    for step in (route.column, *route.steps):
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and -len(value) <= step < len(value) else None
        elif isinstance(value, dict):
            value = value.get(step if step in value else next((k for k in value if folded(k) == folded(step)), step))
        else:
            return None
    return value


def _steps_of(value: object) -> Iterable[Step]:
    return range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()


def _steps_inside(records: Iterable[object], route: Route) -> list[Step]:
    return list({step: None for record in records for step in _steps_of(_value_at(record, route))})


def _type_at(records: Iterable[object], route: Route) -> pl.DataType:
    first = next((value for record in records if (value := _value_at(record, route)) is not None), None)
    return pl.List(pl.String) if isinstance(first, list) else pl.String()


def _holding(ways: list[tuple[tuple[Step, ...], pl.DataType]]) -> Any:
    """The type that has just these values, each at the end of its steps. A ValueError if there is none."""
    inner: dict[str | None, list[tuple[tuple[Step, ...], pl.DataType]]] = {}
    for steps, kind in ways:
        if steps:
            inner.setdefault(steps[0] if isinstance(steps[0], str) else None, []).append((steps[1:], kind))
    ends = [kind for steps, kind in ways if not steps]
    if (ends and inner) or (None in inner and len(inner) > 1):
        raise ValueError
    if None in inner:
        return pl.List(_holding(inner[None]))
    return ends[0] if ends else pl.Struct({str(key): _holding(own) for key, own in inner.items()})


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
