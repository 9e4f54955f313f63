"""A page as text for a terminal."""

import textwrap
from typing import Any

from rich.cells import cell_len, set_cell_size

from cutline.basics.wording import printable
from cutline.views.blocks import Block, Page, Table, Text
from cutline.views.pages import page_of

WIDTH = 80
_GAP = "  "
_NARROWEST_NAME = 14
_STYLES = {"lead": "1", "finding": "33", "aside": "2"}


def as_text(result: Any, *, everything: bool = False, width: int = WIDTH, colour: bool = False) -> str:
    return render(page_of(result, everything), width, colour)


def render(page: Page, width: int = WIDTH, colour: bool = False) -> str:
    lines: list[str] = []
    for before, block in zip([None, *page], page, strict=False):
        if before is not None and (
            isinstance(block, Table) or isinstance(before, Table) or _new_section(before, block)
        ):
            lines.append("")
        if isinstance(block, Table):
            header, *rows = _table(block, width)
            lines += [_styled(header, "aside", colour)] * bool(header.strip()) + rows
        else:
            lines += [_styled(line, block.style, colour) for line in _paragraph(block, width)]
    return "\n".join(lines)


def _new_section(before: Block, block: Text) -> bool:
    return isinstance(before, Text) and block.style == "lead" and before.style != "lead"


def _styled(line: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{line}\x1b[0m" if colour and style in _STYLES else line


def _paragraph(block: Text, width: int) -> list[str]:
    text = printable(block.text, 10_000)
    first, rest = {"finding": ("! ", "  "), "item": ("  ", "      ")}.get(block.style, ("", ""))
    # Wide characters take two cells, which textwrap does not know.
    for room in range(width, width // 2 - 1, -2):
        lines = textwrap.wrap(text, room, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
        if all(cell_len(line) <= width for line in lines):
            break
    return lines


def _table(table: Table, width: int) -> list[str]:
    rows = [[printable(cell, 200) for cell in row] for row in (table.header, *table.rows)]
    columns = list(zip(*rows, strict=True))
    aligns = table.align.ljust(len(columns), ">")
    widths = [max(map(cell_len, column)) for column in columns]
    # Only names are ever cut: those in a column of text, and those above a column of numbers.
    least = [
        min(full, max(_NARROWEST_NAME, *(map(cell_len, column[1:]) if align == ">" else [0]), 0))
        for column, align, full in zip(columns, aligns, widths, strict=True)
    ]
    while sum(widths) + len(_GAP) * len(widths) > width and widths != least:
        widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1
    return [(_GAP + _GAP.join(map(_cell, row, widths, aligns))).rstrip() for row in rows]


def _cell(text: str, width: int, align: str) -> str:
    if cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    padding = " " * (width - cell_len(text))
    return text + padding if align == "<" else padding + text
