"""JSON whose objects do not each stand on a line: an array of them, or indented ones in a row."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.files.paths import route_to
from cutline.files.sources import Source
from cutline.files.text import utf8_chunks

_NOTES = rb"(?:\s*(?:#|//|```).*\n)*+"
_START = re.compile(_NOTES + rb'\s*(?:\[\s*\{\s*["}]|\{[ \t]*[\r\n]\s*"|\[\s*\]\s*\Z)')
_FILLER = re.compile(rb"(?:#|//|```).*|[\s,\x1a]+")
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


def is_array(start: bytes) -> bool:
    return _START.match(start) is not None


def object_lines(source: Source) -> Iterator[bytes]:
    """Blocks with one object on each line, from a file of any size."""
    rest, done, brackets = b"", 0, b""
    for chunk in utf8_chunks(source):
        text = rest + chunk
        starts, ends = _objects_in(text)
        gaps = (text[end:start] for end, start in zip([0, *ends], starts, strict=False))
        brackets = _checked(brackets + _FILLER.sub(b"", b"\n".join(gaps)), source)
        if ends:
            flat = text.translate(_ON_ONE_LINE)
            yield b"\n".join(flat[start:end] for start, end in zip(starts, ends, strict=True)) + b"\n"
        rest, done = text[ends[-1] if ends else 0 :], done + len(ends)
        if len(rest) > limits.LINE_BYTES:
            raise InputError(
                f"A row may have {limits.LINE_BYTES:,} bytes at most, but object {done + 1} of {source.name} is longer."
            )
    if b"{" in rest or _checked(brackets + _FILLER.sub(b"", rest), source):
        raise InputError(
            f"{source.name} is cut short, or a quote is left open, after its object {done}. Save it again."
        )


def rows_within(text: bytes, names: Sequence[str]) -> bytes | None:
    """Of a file that is one object: its columns, as pandas saves them, or its one array of rows with these names."""
    document: dict[str, Any] = json.loads(text, strict=False)
    values = list(document.values())
    if values and all(route_to(name, document) for name in names):
        if all(isinstance(own, dict) and own.keys() == values[0].keys() and "".join(own).isdigit() for own in values):
            values = [[own[row] for row in values[0]] for own in values]
        if not all(isinstance(own, list) and len(own) == len(values[0]) for own in values):
            return None
        tables = [[dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]]
    else:
        tables = [own for own in values if isinstance(own, list) and all(isinstance(row, dict) for row in own)]
        tables = [rows for rows in tables if all(any(route_to(name, row) for row in rows) for name in names)]
    return "".join(f"{json.dumps(row)}\n" for row in tables[0]).encode() if len(tables) == 1 and tables[0] else None


def _objects_in(text: bytes) -> tuple[list[int], list[int]]:
    """Where each whole object that lies in no other starts, and where it ends."""
    codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    places = np.flatnonzero((codes == ord('"')) | (codes == ord("{")) | (codes == ord("}")))
    quotes = codes[places] == ord('"')
    braces = places[~quotes & ~np.logical_xor.accumulate(quotes)]
    opens = codes[braces] == ord("{")
    depth = np.cumsum(np.where(opens, 1, -1))
    ends = braces[~opens & (depth == 0)] + 1
    return braces[opens & (depth == 1)][: len(ends)].tolist(), ends.tolist()


def _checked(between: bytes, source: Source) -> bytes:
    """Of what stands between the objects, the bracket that is still open. Arrays may follow one another."""
    left = between.replace(b"[]", b"")
    if left not in (b"", b"["):
        stray = quoted(left.removeprefix(b"[").decode(errors="replace"))
        raise InputError(f"A JSON array has one object for each row, but {source.name} has {stray} among them.")
    return left
