"""What a page is made of. Every string is plain text, whatever it is then rendered as."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str
    # The answer; a plain sentence; a finding; an entry of a list; small print.
    style: Literal["lead", "plain", "finding", "item", "aside"] = "plain"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # "<" or ">" for each column. Those left out are aligned right.
    align: str = "<"


Block = Text | Table
Page = list[Block]
