"""The header of separated text: the first line that holds the wanted names, split by whatever splits them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cutline.files.records import Splitter, is_blank, is_comment
from cutline.files.text import not_a_table
from cutline.files.wanted import Wanted, header_index

HEADER_ROWS = 200
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas may be decimal ones
_DECLARED = re.compile(r'"?sep=([!#-~\t])"?\r?\n', re.IGNORECASE)
_RULE = re.compile(r"[\s:|+]*(?:[-=]{3}[-=\s:|+]*)")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


@dataclass(frozen=True)
class TextLayout:
    separator: str
    header: list[str]
    header_line: int
    lines_before_rows: int
    first_row: list[str]


def find_layout(head: str, wanted: Wanted, name: str) -> TextLayout:
    declared = _DECLARED.match(head)
    separators = dict.fromkeys((declared[1] if declared else "") + _SEPARATORS)
    tables: dict[str, list[_Row]] = {}
    # Almost every header is at the top, where a short look finds it.
    for depth in (12, HEADER_ROWS):
        tables = {mark: _rows(head, mark, depth) for mark in separators if mark in head or mark == ","}
        if layout := _first_layout(head, tables, wanted, commented=False):
            return layout
    # Titles and comments may mention the names too, so these readings come last.
    spaced = {" ": _rows(head, " ", HEADER_ROWS)}
    for candidates, commented in ((tables, True), (spaced, False), (spaced, True)):
        if layout := _first_layout(head, candidates, wanted, commented=commented):
            return layout
    if len(_BINARY.findall(head)) > len(head) / 50:
        raise not_a_table(name)
    if all(len(row.cells) == 1 for rows in tables.values() for row in rows):
        tables = spaced
    raise wanted.not_found(([row.cells for row in rows] for rows in tables.values()), name)


def _rows(head: str, separator: str, most: int) -> list[_Row]:
    splitter, start = Splitter(separator), 0
    rows: list[_Row] = []
    while len(rows) < most and start < len(head) and (found := splitter.split(head, start)):
        if not is_blank(found[0]):
            rows.append(_Row(found[0], start, found[1]))
        start = found[1]
    return rows


def _first_layout(head: str, tables: dict[str, list[_Row]], wanted: Wanted, *, commented: bool) -> TextLayout | None:
    layouts = (layout for mark, rows in tables.items() for layout in _layout(head, mark, rows, wanted, commented))
    return min(layouts, key=lambda layout: (layout.header_line, -len(layout.header)), default=None)


def _layout(head: str, separator: str, rows: list[_Row], wanted: Wanted, commented: bool) -> Iterator[TextLayout]:
    candidates = [_as_header(row.cells, separator, wanted, commented) for row in rows]
    index = header_index(candidates, wanted)
    if index is None:
        return
    header, top, body = candidates[index], rows[index], rows[index + 1 :]
    last = body.pop(0) if body and _RULE.fullmatch(head, body[0].start, body[0].end) else top
    body = [row for row in body if not is_comment(row.cells, len(header)) and row.cells != top.cells]
    if _has_row_names(head, separator, header, body):
        header = ["", *header]
    first_row = body[0].cells if body else header
    if separator == " " and body and all(len(row.cells) != len(header) for row in body):
        return
    if len(header) == 1:
        separator, first_row = _NO_SEPARATOR, header
    yield TextLayout(separator, header, head.count("\n", 0, top.start) + 1, head.count("\n", 0, last.end), first_row)


def _as_header(cells: list[str], separator: str, wanted: Wanted, commented: bool) -> list[str]:
    """NumPy writes its header as a comment."""
    if not cells[0].startswith("#") or cells[0].strip() in wanted.names:
        return cells
    if not commented:
        return []
    first = cells[0].lstrip("# ")
    return cells[1:] if separator == " " and not first else [first, *cells[1:]]


def _has_row_names(head: str, separator: str, header: list[str], body: list[_Row]) -> bool:
    """R's write.table starts each row with a distinct name, and has no header cell for it."""
    if not body or any(len(row.cells) != len(header) + 1 for row in body):
        return False
    if len({row.cells[0] for row in body}) < len(body) or not any(row.cells[-1].strip() for row in body):
        return False
    if separator != ",":
        return len(body) > 1 or head[body[0].start] == '"'
    # Decimal commas without quotes add a cell to every row as well.
    split_numbers = all(re.search(r"(^|,)-?\d+,\d+(,|\s)", head[row.start : row.end]) for row in body)
    return all(head[row.start] == '"' for row in body) or (
        not split_numbers and [row.cells[0] for row in body] == [str(n + 1) for n in range(len(body))]
    )
