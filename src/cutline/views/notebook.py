"""A page as HTML for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Any

from cutline.basics.wording import printable
from cutline.views.blocks import Block, Table
from cutline.views.pages import page_of

_STYLES = {
    "lead": "font-weight:600",
    "plain": "",
    "item": "margin-left:1em",
    "finding": "border-left:3px solid #e69f00;padding-left:.6em",
    "aside": "opacity:.7",
}


def as_html(result: Any) -> str:
    # The two classes keep Jupyter from reading the text between dollar signs as mathematics.
    blocks = "".join(map(_block, page_of(result, False)))
    return f'<div class="cutline tex2jax_ignore mathjax_ignore" style="max-width:52em">{blocks}</div>'


def _text(text: str) -> str:
    return escape(printable(text, 10_000))


def _block(block: Block) -> str:
    if not isinstance(block, Table):
        return f'<p style="margin:.4em 0;{_STYLES[block.style]}">{_text(block.text)}</p>'
    aligns = ["left" if align == "<" else "right" for align in block.align.ljust(len(block.header), ">")]

    def row(cells: Sequence[str], tag: str) -> str:
        pairs = zip(cells, aligns, strict=True)
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:{a}"><bdi>{_text(c)}</bdi></{tag}>' for c, a in pairs) + "</tr>"
        )

    body = "".join(row(cells, "td") for cells in block.rows)
    style = "margin:.6em 0;font-variant-numeric:tabular-nums"
    return f'<table style="{style}"><thead>{row(block.header, "th")}</thead><tbody>{body}</tbody></table>'
