"""The columns that the caller asks for, and how they are matched to a file's names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from cutline.basics.errors import InputError
from cutline.basics.options import pattern_hint, spelled
from cutline.basics.wording import all_quoted, listed, nearest, quoted

Rows = Sequence[Sequence[str]]


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


@dataclass(frozen=True)
class Wanted:
    """The columns to read.

    `either` is for columns that may hold scores or labels. Each comes as booleans or as numbers if all its
    filled cells are such, and otherwise as labels. If the first 1,000 rows are numbers with fractions
    among them, it comes as numbers, and a later word is an error.

    `pattern` adds every column that matches it, as numbers. `rest` adds all other named columns,
    as numbers where every filled cell is one, and puts the columns in the file's order.

    A name may be a path into nested values. Those among `outputs` may hold more than plain values: lists come as
    lists, ordered levels as they are, and numbers with a marker such as <0.01 among them as plain text.
    """

    labels: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    pattern: str | None = None
    rest: bool = False
    either: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    more_patterns: tuple[str, ...] = ()
    # What `rest` leaves out.
    unread: tuple[str, ...] = ()

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.more_patterns if self.pattern is None else (self.pattern, *self.more_patterns)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys((*self.labels, *self.numbers, *self.either)))

    def without(self, names: Iterable[str]) -> "Wanted":
        gone = set(map(folded, names))
        return replace(
            self,
            labels=tuple(name for name in self.labels if folded(name) not in gone),
            numbers=tuple(name for name in self.numbers if folded(name) not in gone),
            either=tuple(name for name in self.either if folded(name) not in gone),
        )

    def by_pattern(self, header: Sequence[str]) -> list[str]:
        """The names that match the pattern, trimmed. The truth 'p_true' is no match for 'p_*'."""
        if not self.patterns:
            return []
        shape = re.compile("|".join(".+".join(map(re.escape, re.split(r"\*+", folded(own)))) for own in self.patterns))
        named = set(map(folded, self.names))
        return [name.strip() for name in header if shape.fullmatch(key := folded(name)) and key not in named]

    def absent_from(self, header: Sequence[str]) -> list[str]:
        present = set(map(folded, header)) - {""}
        absent = [name for name in self.names if folded(name) not in present]
        alone = (replace(self, pattern=own, more_patterns=()) for own in self.patterns)
        return absent + [own.patterns[0] for own in alone if not own.by_pattern(header)]

    def positions(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Each column's name in the result, and its place in the header."""
        if self.absent_from(header):
            raise self.not_found([[header]], where)
        position = _position_finder(header, where)
        found = {name: position(name) for name in (*self.names, *self.by_pattern(header))}
        if not self.rest:
            return found
        unread = set(map(folded, self.unread))
        taken = {*found.values(), *(place for place, name in enumerate(header) if folded(name) in unread)}
        for place, name in enumerate(map(str.strip, header)):
            if name and place not in taken and found.setdefault(name, place) != place:
                raise _repeated(name, [found[name], place], where)
        return dict(sorted(found.items(), key=lambda item: item[1]))

    def not_found(self, tables: Iterable[Rows], where: str) -> InputError:
        """The error for missing columns, told against the row that looks most like a header."""

        def likeness(row: Sequence[str]) -> tuple[int, int]:
            return -len(self.absent_from(row)), sum(cell.strip()[:1].isalpha() for cell in row)

        candidates = (
            row
            for rows in tables
            for index, row in enumerate(rows)
            if self.absent_from(row) and not _inside_a_table(rows, index, self)
        )
        header = max(candidates, key=likeness, default=())
        names = [name.strip() for name in header if name.strip()]
        absent = self.absent_from(header)
        lack = f"There is no column {all_quoted(absent, joiner='or')} in {where}."
        if not any(letter.isalpha() for name in names for letter in name):
            return InputError(f"{lack} It seems to have no header: add a first row that names the columns.")
        hint = (pattern_hint(absent[0]) or nearest(absent[0], names)) if absent else ""
        if absent and absent[0].endswith("[*]") and absent[0][:-3] in names:
            hint = (
                f" {quoted(absent[0][:-3])} holds no lists. Name a column for each class with a pattern, such as "
                f"'p_*', or for one column use {spelled('cl.evaluate', '--score')}."
            )
        return InputError(f"{lack}{hint} Its columns are {all_quoted(names, 20)}.")


def _position_finder(header: Sequence[str], where: str) -> Callable[[str], int]:
    """Finds the one place of a name that is in the header, by the strictest comparison that has it."""
    forms: list[Callable[[str], str]] = [str, str.strip, folded]
    index = defaultdict(list)
    for form, (place, name) in product(forms, enumerate(header)):
        index[form, form(name)].append(place)

    def position(name: str) -> int:
        places = next(places for form in forms if (places := index[form, form(name)]))
        if len(places) > 1:
            raise _repeated(name, places, where)
        return places[0]

    return position


def _repeated(name: str, places: list[int], where: str) -> InputError:
    times = "twice" if len(places) == 2 else f"{len(places)} times"
    return InputError(
        f"Column {quoted(name)} is there {times} in {where}, as columns "
        f"{listed([str(place + 1) for place in places])}. Rename or remove all but one."
    )


def header_index(rows: Rows, wanted: Wanted) -> int | None:
    """The first row that holds the wanted names, unless they are only values in some table's body."""
    for index, row in enumerate(rows):
        if any(map(str.strip, row)) and not wanted.absent_from(row):
            return None if _inside_a_table(rows, index, wanted) else index
    return None


def _inside_a_table(rows: Rows, index: int, wanted: Wanted) -> bool:
    """Classes given where columns were meant, such as 'spam' and 'ham', occur in other rows too."""
    row, names = rows[index], set(map(folded, wanted.names))
    places = [place for place, cell in enumerate(row) if folded(cell) in names]
    if len(row) == 1 or not any(len(above) == len(row) and all(above) for above in rows[:index]):
        return False
    return any(other[p] == row[p] for p in places for other in rows if len(other) == len(row) and other != row)
