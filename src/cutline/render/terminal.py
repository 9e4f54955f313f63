"""A page as text for a terminal."""

import sys
from collections.abc import Iterator
from itertools import zip_longest

from rich import text as rich_text
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style

from cutline.basics.wording import printable
from cutline.render.blocks import Block, More, Page, Table, Text

WIDTH = 80
_GAP = 2
# The title of a column of numbers is kept on one line up to this width.
_WHOLE_TITLE = 14
# A column of text shrinks no further than the first. If that is not enough, it at least holds a metric's name.
_NARROWEST_TEXT, _LONGEST_METRIC = 8, 20
_STYLES = {"lead": Style(bold=True), "finding": Style(color="yellow"), "aside": Style(dim=True)}
_MARKS = {"finding": "! ", "item": "  "}
# Rich measures, wraps and styles. Its own tables would take as long as the evaluation of 100,000 rows.
_CONSOLE = Console(force_jupyter=False)
# A line, and the name of its style.
_Line = tuple[str, str]


def as_text(page: Page, width: int = WIDTH, colour: bool = False) -> str:
    lines: list[_Line] = []
    keys: dict[str, str] = {}
    for before, block in zip([None, *page], page, strict=False):
        if before is not None and _stands_apart(before, block):
            lines.append(("", ""))
        shown = Text(block.note, "aside") if isinstance(block, More) else block
        if isinstance(shown, Table):
            lines += _table(shown, width, keys)
        else:
            paragraph = _hanging(_MARKS.get(shown.style, ""), _plain(shown.text, 10_000), width)
            lines += [(line, shown.style) for line in paragraph]
    styles = _STYLES if colour else {}
    return "\n".join(styles.get(style, Style.null()).render(line.rstrip()) for line, style in lines).rstrip("\n")


def _stands_apart(before: Block, block: Block) -> bool:
    led, leads = (isinstance(own, Text) and own.style == "lead" for own in (before, block))
    return isinstance(before, Table) or isinstance(block, Table) or (leads and not led)


def _plain(text: str, longest: int) -> str:
    """Users' text that the console cannot encode is escaped, before its width is measured."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return printable(text, longest).encode(encoding, "backslashreplace").decode(encoding)


def _wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in rich_text.Text(text).wrap(_CONSOLE, width, overflow="fold")]


def _hanging(mark: str, text: str, width: int) -> list[str]:
    first, *rest = _wrapped(text, width - len(mark))
    return [mark + first, *(" " * len(mark) + line for line in rest)]


def _table(table: Table, room: int, keys: dict[str, str]) -> Iterator[_Line]:
    """A name too long for its column stands under the table. Its key, such as (1), holds for the whole page."""
    lines = [[_plain(cell, 200) for cell in line] for line in (table.header, *table.rows)]
    aligns = table.align.ljust(len(table.header), ">")
    widths, footnotes = _widths(lines, aligns, room), {}
    for line in lines:
        for place, cell in enumerate(line):
            # A last column of text is prose, which may take many lines.
            if aligns[place:] != "<" and not _fits_two_lines(cell, widths[place]):
                line[place] = footnotes[cell] = keys.setdefault(cell, f"({len(keys) + 1})")
    # Where the numbers alone are too wide, the terminal wraps them, and none is cut.
    widths = _widths(lines, aligns, room)
    header, *rows = (list(map(_wrapped, line, widths)) for line in lines)
    if any(lines[0]):
        height = max(map(len, header))
        for pieces in zip(*([""] * (height - len(title)) + title for title in header), strict=True):
            yield _aligned(pieces, aligns, widths), "aside"
    for row in rows:
        yield from ((_aligned(pieces, aligns, widths), "") for pieces in zip_longest(*row, fillvalue=""))
    for name, key in footnotes.items():
        yield from ((line, "") for line in _hanging(f"  {key} ", name, room))


def _aligned(pieces: tuple[str, ...], aligns: str, widths: list[int]) -> str:
    line = ""
    for piece, align, width in zip(pieces, aligns, widths, strict=True):
        padding = " " * (width - cell_len(piece))
        line += " " * _GAP + (piece + padding if align == "<" else padding + piece)
    return line


def _widths(lines: list[list[str]], aligns: str, room: int) -> list[int]:
    """The widest texts give way until the table fits. Numbers never do."""
    needs = []
    for align, column in zip(aligns, zip(*lines, strict=True), strict=True):
        title, *cells = map(cell_len, column)
        least = 0 if align == "<" else max([min(title, _WHOLE_TITLE), *cells])
        needs.append((least, max([title, *cells])))
    for limit in range(room, _NARROWEST_TEXT - 1, -1):
        widths = [max(least, min(most, limit)) for least, most in needs]
        if sum(widths) + _GAP * len(widths) <= room:
            return widths
    return [max(least, min(most, _LONGEST_METRIC)) for least, most in needs]


def _fits_two_lines(cell: str, width: int) -> bool:
    if cell_len(cell) <= width:
        return True
    return max(map(cell_len, cell.split(" "))) <= width and len(_wrapped(cell, width)) <= 2
