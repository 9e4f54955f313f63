"""The cells of separated text, one row at a time, however loosely it was written."""

import re


class Splitter:
    """Splits text into cells. A quote that does not enclose a whole cell is an ordinary character."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        mark = re.escape(separator)
        pad, end = ("", r" *+\r?\n| ++") if separator == " " else (" *+", rf"{mark}|\r?\n")
        self._cell = re.compile(
            rf' *+"(?P<doubled>(?:[^"]++|"")*+)"{pad}(?:{end})'
            rf'| *+"(?P<escaped>(?:[^"\\]++|\\.)*+)"{pad}(?:{end})'  # as R and Spark write quotes
            rf"|{' *+' if separator == ' ' else ''}(?P<bare>[^{mark}\r\n]*+)(?:{end}|\r)"
        )
        self._opening = re.compile(rf'(?:^|{mark}) *+"')
        self._unclosed = re.compile(r' *+"(?:[^"]++|"")*+\Z')

    def split(self, text: str, start: int, *, more_follows: bool = False) -> tuple[list[str], int] | None:
        """The row at `start` and where the next begins, or None if it goes on past the end of `text`."""
        end = text.index("\n", start)
        line = text[start:end].rstrip("\r")
        if '"' not in line or not self._opening.search(line):
            return line.split() or [""] if self._separator == " " else line.split(self._separator), end + 1
        cells = []
        while found := self._cell.match(text, start):
            if found["doubled"] is not None:
                cells.append(found["doubled"].replace('""', '"'))
            elif found["escaped"] is not None:
                cells.append(found["escaped"].replace('\\"', '"'))
            elif more_follows and self._unclosed.match(text, start):
                return None
            else:
                cells.append(found["bare"])
            start = found.end()
            if text[start - 1] == "\n":
                break
        return cells, start


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def is_comment(cells: list[str], width: int) -> bool:
    """A row that fits the table is data, since an identifier may start with # too."""
    first = cells[0].lstrip()
    if len(cells) == width:
        return False
    return first.startswith(("#", "```") if len(cells) == 1 else ("# ", "##"))
