"""A page as text for a terminal."""

import io
import sys

from rich import table as rich_table
from rich import text as rich_text
from rich.cells import cell_len
from rich.console import Console, RenderableType

from cutline.basics.wording import printable
from cutline.render.blocks import Block, More, Page, Table, Text

WIDTH = 80
_GAP = 2
# The title of a column of numbers is kept on one line up to this width.
_WHOLE_TITLE = 14
# A column of text shrinks no further than the first. If that is not enough, it at least holds a metric's name.
_NARROWEST_TEXT, _LONGEST_METRIC = 8, 20
_STYLES = {"lead": "bold", "finding": "yellow", "aside": "dim"}
_MARKS = {"finding": "! ", "item": "  "}


def as_text(page: Page, width: int = WIDTH, colour: bool = False) -> str:
    out = io.StringIO()
    console = Console(
        file=out, width=width, height=25, color_system="standard" if colour else None, force_jupyter=False
    )
    keys: dict[str, str] = {}
    for before, block in zip([None, *page], page, strict=False):
        if before is not None and _stands_apart(before, block):
            console.line()
        shown = Text(block.note, "aside") if isinstance(block, More) else block
        if isinstance(shown, Table):
            _print_table(shown, console, keys)
        else:
            console.print(_paragraph(shown), crop=False)
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip("\n").split("\n"))


def _stands_apart(before: Block, block: Block) -> bool:
    led, leads = (isinstance(own, Text) and own.style == "lead" for own in (before, block))
    return isinstance(before, Table) or isinstance(block, Table) or (leads and not led)


def _plain(text: str, longest: int) -> str:
    """Users' text that the console cannot encode is escaped, before its width is measured."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return printable(text, longest).encode(encoding, "backslashreplace").decode(encoding)


def _paragraph(block: Text) -> RenderableType:
    text = rich_text.Text(_plain(block.text, 10_000), _STYLES.get(block.style, ""), overflow="fold")
    return _hanging(_MARKS[block.style], text) if block.style in _MARKS else text


def _hanging(mark: str, text: rich_text.Text) -> RenderableType:
    grid = rich_table.Table.grid()
    grid.add_row(rich_text.Text(mark, text.style), text)
    return grid


def _print_table(table: Table, console: Console, keys: dict[str, str]) -> None:
    """A name too long for its column stands under the table. Its key, such as (1), holds for the whole page."""
    lines = [[_plain(cell, 200) for cell in line] for line in (table.header, *table.rows)]
    aligns = table.align.ljust(len(table.header), ">")
    widths, footnotes = _widths(lines, aligns, console.width), {}
    for line in lines:
        for place, cell in enumerate(line):
            # A last column of text is prose, which may take many lines.
            if aligns[place:] != "<" and not _fits_two_lines(cell, widths[place], console):
                line[place] = footnotes[cell] = keys.setdefault(cell, f"({len(keys) + 1})")
    header, *rows = ([rich_text.Text(cell) for cell in line] for line in lines)
    drawn = rich_table.Table(box=None, padding=(0, 0, 0, _GAP), header_style="dim", show_header=any(header))
    for title, align, width in zip(header, aligns, _widths(lines, aligns, console.width), strict=True):
        drawn.add_column(title, justify="left" if align == "<" else "right", width=width, overflow="fold")
    for row in rows:
        drawn.add_row(*row)
    # Where the numbers alone are too wide, the terminal wraps them, and none is cut.
    drawn.width = sum(_GAP + (column.width or 0) for column in drawn.columns)
    console.print(drawn, crop=False, width=drawn.width)
    for name, key in footnotes.items():
        console.print(_hanging(f"  {key} ", rich_text.Text(name, overflow="fold")))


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


def _fits_two_lines(cell: str, width: int, console: Console) -> bool:
    if cell_len(cell) <= width:
        return True
    return max(map(cell_len, cell.split(" "))) <= width and len(rich_text.Text(cell).wrap(console, width)) <= 2
