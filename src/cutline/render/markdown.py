"""A page as GitHub's Markdown, for a comment on a pull request."""

import re
from collections.abc import Iterable, Sequence

from cutline.basics.wording import printable
from cutline.render.blocks import Block, More, Page, Table

# GitHub refuses a comment of over 65,536 characters.
_LONGEST = 65_000
_MOST_ROWS = 300
_SHAPES = {"lead": "**{}**", "finding": "- **Note:** {}", "item": "- {}", "aside": "<sub>{}</sub>", "plain": "{}"}
# An underscore inside a word is plain text already, and so is the sign of a comparison.
_MARKUP = re.compile(r"[\\`*\[\]|&$~]|<(?![ =])|(?<! )>(?!=)|^[>#+-](?![0-9])|(?<![^\W_])_|_(?![^\W_])")
# No backslash stops a mention, a reference or a link, but an invisible word joiner does.
_LINKING = re.compile(r"(?<![^\W_])@|#(?=[0-9])|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


def escaped(text: str, longest: int = 500) -> str:
    return _LINKING.sub(r"\g<0>&#8288;", _MARKUP.sub(r"\\\g<0>", printable(text.strip(" "), longest)))


def table_lines(rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_comment(page: Page) -> str:
    """Where it would be too long to post, the longest parts give way."""
    parts = [_block(block) for block in page]
    while sum(len(part) + 2 for part in parts) > _LONGEST:
        parts.remove(max(parts, key=len))
        if (note := "<sub>Some parts are left out, as a comment cannot hold them.</sub>") not in parts:
            parts.append(note)
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, More):
        inside = "\n\n".join(map(_block, block.blocks))
        return f"<details><summary>\n\n{escaped(block.note)}\n\n</summary>\n\n{inside}\n\n</details>"
    if not isinstance(block, Table):
        return _SHAPES[block.style].format(escaped(block.text, 10_000))
    rule = [":--" if align == "<" else "--:" for align in block.align.ljust(len(block.header), ">")]
    header, *rows = ([escaped(cell) for cell in row] for row in (block.header, *block.rows[:_MOST_ROWS]))
    rest = f"\n<sub>And {len(block.rows) - len(rows):,} more rows.</sub>" if len(rows) < len(block.rows) else ""
    return (table_lines([header, rule[: len(header)], *rows]) + rest).rstrip("\n")
