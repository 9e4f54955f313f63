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
_NARROWEST_NAME = 14
_STYLES = {"lead": "bold", "finding": "yellow", "aside": "dim"}
_MARKS = {"finding": "! ", "item": "  "}


def as_text(page: Page, width: int = WIDTH, colour: bool = False) -> str:
    out = io.StringIO()
    console = Console(
        file=out, width=width, height=25, color_system="standard" if colour else None, force_jupyter=False
    )
    for before, block in zip([None, *page], page, strict=False):
        if before is not None and _stands_apart(before, block):
            console.line()
        shown = Text(block.note, "aside") if isinstance(block, More) else block
        console.print(_table(shown) if isinstance(shown, Table) else _paragraph(shown), crop=False)
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip("\n").split("\n"))


def _stands_apart(before: Block, block: Block) -> bool:
    return isinstance(before, Table) or isinstance(block, Table) or (_is_lead(block) and not _is_lead(before))


def _is_lead(block: Block) -> bool:
    return isinstance(block, Text) and block.style == "lead"


def _plain(text: str, longest: int) -> str:
    """Users' text that the console cannot encode is escaped, before its width is measured."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return printable(text, longest).encode(encoding, "backslashreplace").decode(encoding)


def _paragraph(block: Text) -> RenderableType:
    text = rich_text.Text(_plain(block.text, 10_000), _STYLES.get(block.style, ""), overflow="fold")
    if block.style not in _MARKS:
        return text
    hanging = rich_table.Table.grid()
    hanging.add_row(rich_text.Text(_MARKS[block.style], text.style), text)
    return hanging


def _table(table: Table) -> RenderableType:
    header, *rows = ([_plain(cell, 200) for cell in row] for row in (table.header, *table.rows))
    drawn = rich_table.Table(box=None, padding=(0, 0, 0, 2), header_style="dim", show_header=any(header))
    for place, align in enumerate(table.align.ljust(len(header), ">")):
        # Only names are ever broken: those in a column of text, and those above a column of numbers.
        widest = max((cell_len(row[place]) for row in rows), default=0)
        title = min(cell_len(header[place]), _NARROWEST_NAME)
        drawn.add_column(
            rich_text.Text(header[place]),
            justify="left" if align == "<" else "right",
            min_width=max(title, min(widest, _NARROWEST_NAME) if align == "<" else widest),
            no_wrap=align == ">" and cell_len(header[place]) <= max(widest, _NARROWEST_NAME),
            overflow="fold",
        )
    for row in rows:
        drawn.add_row(*map(rich_text.Text, row))
    return drawn
