"""The header of separated text: the first line that holds the wanted names, split by whatever splits them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.files.records import Record, is_blank, is_comment, lines_of, records
from cutline.files.text import not_a_table
from cutline.files.wanted import Wanted, header_index

HEADER_ROWS = 200
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas may be decimal ones
_DECLARED = re.compile(r'"?sep=([!#-~\t])"?\r?\n', re.IGNORECASE)
_RULE = re.compile(r"[\s:|+]*(?:[-=]{3}[-=\s:|+]*)")
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class TextLayout:
    separator: str
    header: list[str]
    header_line: int
    lines_before_rows: int
    first_row: list[str]


def find_layout(head: str, wanted: Wanted, name: str) -> TextLayout:
    lines = lines_of(head)
    declared = _DECLARED.match(head)
    separators = dict.fromkeys((declared[1] if declared else "") + _SEPARATORS)
    tables: dict[str, list[Record]] = {}
    # Almost every header is at the top, where a short look finds it.
    for depth in (12, HEADER_ROWS):
        tables = {mark: _rows(lines, mark, depth) for mark in separators if mark in head or mark == ","}
        if layout := _first_layout(lines, tables, wanted, commented=False):
            return layout
    # Titles and comments may mention the names too, so these readings come last.
    spaced = {" ": _rows(lines, " ", HEADER_ROWS)}
    for candidates, commented in ((tables, True), (spaced, False), (spaced, True)):
        if layout := _first_layout(lines, candidates, wanted, commented=commented):
            return layout
    if len(_BINARY.findall(head)) > len(head) / 50:
        raise not_a_table(name)
    if all(len(row.cells) == 1 for rows in tables.values() for row in rows):
        tables = spaced
    error = wanted.not_found(([row.cells for row in rows] for rows in tables.values()), name)
    if not lines[0].isascii() and not "".join(wanted.names).isascii():
        raise InputError(f"{error} If those look garbled, name the file's encoding with {option('encoding')}.")
    raise error


def _rows(lines: list[str], separator: str, most: int) -> list[Record]:
    return list(islice((row for row in records(lines, separator) if not is_blank(row.cells)), most))


def _first_layout(
    lines: list[str], tables: dict[str, list[Record]], wanted: Wanted, *, commented: bool
) -> TextLayout | None:
    layouts = (layout for mark, rows in tables.items() for layout in _layout(lines, mark, rows, wanted, commented))
    return min(layouts, key=lambda layout: (layout.header_line, -len(layout.header)), default=None)


def _layout(
    lines: list[str], separator: str, rows: list[Record], wanted: Wanted, commented: bool
) -> Iterator[TextLayout]:
    candidates = [_as_header(row.cells, separator, wanted, commented) for row in rows]
    index = header_index(candidates, wanted)
    if index is None:
        return
    header, top, body = candidates[index], rows[index], rows[index + 1 :]
    last = body.pop(0) if body and _RULE.fullmatch(lines[body[0].start]) else top
    body = [row for row in body if not is_comment(row.cells, len(header)) and row.cells != top.cells]
    if _has_row_names(lines, separator, header, body):
        header = ["", *header]
    first_row = body[0].cells if body else header
    if separator == " " and body and all(len(row.cells) != len(header) for row in body):
        return
    if len(header) == 1:
        separator, first_row = _NO_SEPARATOR, header
    yield TextLayout(separator, header, top.start + 1, last.end, first_row)


def _as_header(cells: list[str], separator: str, wanted: Wanted, commented: bool) -> list[str]:
    """NumPy writes its header as a comment."""
    if not cells[0].startswith("#") or cells[0].strip() in wanted.names:
        return cells
    if not commented:
        return []
    first = cells[0].lstrip("# ")
    return cells[1:] if separator == " " and not first else [first, *cells[1:]]


def _has_row_names(lines: list[str], separator: str, header: list[str], body: list[Record]) -> bool:
    """R's write.table starts each row with a distinct name, and has no header cell for it."""
    if not body or any(len(row.cells) != len(header) + 1 for row in body):
        return False
    if len({row.cells[0] for row in body}) < len(body) or not any(row.cells[-1].strip() for row in body):
        return False
    if separator != ",":
        return len(body) > 1 or lines[body[0].start].startswith('"')
    # Decimal commas without quotes add a cell to every row as well.
    split_numbers = all(re.search(r"(^|,)-?\d+,\d+(,|\s)", "".join(lines[row.start : row.end])) for row in body)
    return all(lines[row.start].startswith('"') for row in body) or (
        not split_numbers and [row.cells[0] for row in body] == [str(n + 1) for n in range(len(body))]
    )
