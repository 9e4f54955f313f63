"""A page as HTML, for a notebook or the report."""

import re
from collections.abc import Sequence
from html import escape

from cutline.basics.wording import printable
from cutline.render.blocks import Block, More, Page, Table

_STYLES = {
    "lead": "font-weight:600",
    "plain": "",
    "item": "margin-left:1em",
    "finding": "border-left:3px solid #e69f00;padding-left:.6em",
    "aside": "opacity:.75",
}
# Greys that are partly transparent suit light and dark themes alike.
_CELL = "padding:.25em .7em;border-bottom:1px solid #8883"
_LONGEST_UNWRAPPED = 28
_LETTER = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_HAS_RIGHT_TO_LEFT = re.compile(f"[{_LETTER}]")
# A label in quotes, or else a run of such words with whatever joins them.
_RIGHT_TO_LEFT = re.compile(
    f"((?<=(?<!\\w)')(?=[^']{{0,200}}[{_LETTER}])[^']{{1,200}}(?='(?!\\w))"
    f"|[{_LETTER}]++(?:[-/_.:+&0-9 \u200c\u200d]{{1,8}}+[{_LETTER}]++)*+(?:[-_][0-9]+)?)"
)


def for_notebook(page: Page) -> str:
    # The two classes keep Jupyter from reading the text between dollar signs as mathematics.
    return f'<div class="cutline tex2jax_ignore mathjax_ignore" style="max-width:52em">{html_blocks(page)}</div>'


def html_blocks(page: Sequence[Block]) -> str:
    return "".join(map(_block, page))


def html_text(text: object) -> str:
    """Right-to-left words are isolated, or they would pull the numbers beside them out of order."""
    pieces = map(escape, _RIGHT_TO_LEFT.split(printable(text, 10_000)))
    return "".join(f"<bdi>{piece}</bdi>" if place % 2 else piece for place, piece in enumerate(pieces))


def html_label(label: object) -> str:
    """For a name that stands alone, which is isolated as a whole."""
    shown = escape(printable(label, 10_000))
    return f"<bdi>{shown}</bdi>" if _HAS_RIGHT_TO_LEFT.search(shown) else shown


def _html_cell(cell: str) -> str:
    """Without a Latin letter, it can hold none of cutline's own words."""
    return html_text(cell) if re.search("[a-z]", cell) else html_label(cell)


def _block(block: Block) -> str:
    if isinstance(block, More):
        return f"<details><summary>{html_text(block.note)}</summary>{html_blocks(block.blocks)}</details>"
    if not isinstance(block, Table):
        return f'<p style="margin:.5em 0;{_STYLES[block.style]}">{html_text(block.text)}</p>'
    aligns = ["left" if align == "<" else "right" for align in block.align.ljust(len(block.header), ">")]

    def cell(text: str, align: str, tag: str) -> str:
        wrapping = "min-width:14em" if len(text) > _LONGEST_UNWRAPPED else "white-space:nowrap"
        return f'<{tag} style="text-align:{align};{wrapping};{_CELL}">{_html_cell(text)}</{tag}>'

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(cell(text, align, tag) for text, align in zip(cells, aligns, strict=True))}</tr>"

    body = "".join(row(cells, "td") for cells in block.rows)
    style = "margin:0;border-collapse:collapse;font-variant-numeric:tabular-nums"
    table = f'<table style="{style}"><thead>{row(block.header, "th")}</thead><tbody>{body}</tbody></table>'
    return f'<div class="cutline-table" style="margin:1em 0;overflow-x:auto">{table}</div>'
