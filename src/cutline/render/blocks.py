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


@dataclass(frozen=True)
class More:
    """What a short page leaves out. A terminal prints only the `note`, and HTML lets the reader open the rest."""

    note: str
    blocks: Sequence[Text | Table]


Block = Text | Table | More
Page = list[Block]
