"""Text to numbers: decimal commas, thousands separators, percentages and currency signs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Flag, auto

import polars as pl

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "<na>"]
_MISSING += ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]  # as in the workbook that a CSV came from
_WORDS = {"true": "1", "false": "0", "∞": "inf", "+∞": "inf", "-∞": "-inf"}
_LOOK_ALIKES = dict(zip("−–－０１２３４５６７８９．，％", "---0123456789.,%", strict=True))
_CURRENCY = r"(?:(?:us|r|c|a)?\p{Sc}|usd|eur|gbp|chf)"
_OTHER = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_END = r"(?:e[+-]?[0-9]+)?%?$"
# 1,234 and 1.234, unlike 0,234 and 1,23, are numbers with either decimal mark.
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# These currencies are not written with a decimal comma.
_DOLLAR_THOUSANDS = r"^[\s(+-]*[$£¥₹]\s*-?[1-9][0-9]{0,2},[0-9]{3}\)?\s*$"


def _grouped(separator: str) -> str:
    return rf"^[+-]?[1-9][0-9]{{0,2}}(?:[{separator}][0-9]{{2,3}})*[{separator}][0-9]{{3}}"


def _with_thousands(mark: str) -> str:
    return rf"{_grouped(_OTHER[mark])}(?:[{mark}][0-9]*)?%?$"


def _with_fraction(mark: str) -> str:
    return rf"^[+-]?(?:[0-9]+[{mark}][0-9]*|[{mark}][0-9]+){_END}"


class Content(Flag):
    """What occurs among the filled cells of a column."""

    BOOLEANS = auto()
    WHOLE = auto()
    FRACTIONS = auto()
    WORDS = auto()
    TEXT = auto()  # that has yet to be read, and may be any of the above
    NUMBERS = WHOLE | FRACTIONS


def stored_content(types: Iterable[pl.DataType]) -> Content:
    found = Content(0)
    for kind in types:
        if kind == pl.Boolean:
            found |= Content.BOOLEANS
        elif kind.is_numeric():
            found |= Content.WHOLE
        elif kind == pl.List:
            found |= Content.FRACTIONS
        elif kind.is_temporal():
            found |= Content.WORDS
        elif kind != pl.Null:
            found |= Content.TEXT
    return found


def content_of(cells: pl.Series) -> Content:
    """A number counts as one with either decimal mark. Whether it can be read two ways shows when it is parsed."""
    text = cells.cast(pl.String).drop_nulls()
    plain = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    odd = text.filter(plain.is_null()).unique()
    found = Content(0)
    if len(odd):
        is_boolean = odd.str.strip_chars().str.to_lowercase().is_in(["true", "false"])
        bare = _undressed(odd.filter(~is_boolean))
        bare = bare.filter(~bare.is_in(_MISSING))
        grouped = bare.str.contains(f"{_with_thousands('.')}|{_with_thousands(',')}")
        digits = bare.str.replace_all("[.,]", "").zip_with(grouped, bare.str.replace(",", ".", literal=True))
        dressed = _without_percent(digits).cast(pl.Float64, strict=False)
        if dressed.has_nulls():
            return Content.WORDS
        plain = pl.concat([plain, dressed])
        if is_boolean.any():
            found = Content.BOOLEANS
    numbers = plain.drop_nulls().drop_nans()
    if not len(numbers):
        return found
    return found | (Content.WHOLE if (numbers == numbers.floor()).all() else Content.FRACTIONS)


class BadNumberError(Exception):
    """A cell that cannot be read. The reader's caller knows where it is."""

    def __init__(self, row: int, complaint: str) -> None:
        self.row, self.complaint = row, complaint


@dataclass
class NumberColumn:
    """One column of one file, read piece by piece under one decision about its decimal mark."""

    mark: str | None = None
    has_thousands: bool = False
    plain_type: pl.DataType | None = None  # set while Polars' own parser would read the same values

    def observe(self, cells: pl.Series) -> None:
        """Take note of what these cells show about the decimal mark."""
        if self.mark and self.has_thousands:
            return
        bare = _undressed(cells)
        clear = bare.filter(~bare.str.contains(_TWO_WAYS))
        votes = {}
        for mark in [self.mark] if self.mark else _OTHER:
            thousands = int(clear.str.contains(_with_thousands(mark)).sum())
            if mark == ".":
                thousands += int(cells.str.contains(_DOLLAR_THOUSANDS).sum())
            votes[mark] = (thousands + int(clear.str.contains(_with_fraction(mark)).sum()), thousands)
        mark = max(votes, key=votes.__getitem__)
        if votes[mark][0]:
            self.mark, self.has_thousands = mark, bool(votes[mark][1])

    def parse(self, cells: pl.Series, survey: Callable[[], bool]) -> pl.Series:
        """`survey` shows the whole file to `observe`, and says whether any column has decimal commas."""
        if self.mark is None:
            if (whole := cells.cast(pl.Int64, strict=False)).null_count() == cells.null_count():
                self.plain_type = whole.dtype
                return whole
            floats = cells.cast(pl.Float64, strict=False)
            if floats.null_count() == cells.null_count() and cells.str.starts_with("0.").any():
                self.mark, self.plain_type = ".", floats.dtype
                return floats
            self.observe(cells.head(200))
        text = cells.str.replace(",", ".", literal=True) if self.mark == "," else cells
        odd = text.cast(pl.Float64, strict=False).is_null() & cells.is_not_null()
        if self.mark != ".":
            odd |= cells.str.contains(".", literal=True).fill_null(False)
        rows = odd.arg_true()
        if len(rows):
            try:
                text = text.clone().scatter(rows, self._respelled(cells.gather(rows), survey))
            except BadNumberError as error:
                raise BadNumberError(rows[error.row], error.complaint) from None
        numbers = _narrowest(text)
        self.plain_type = numbers.dtype if self.mark and not len(rows) else None
        return numbers

    def _respelled(self, cells: pl.Series, survey: Callable[[], bool]) -> pl.Series:
        """The same numbers as Polars reads them, with null for the missing ones."""
        if self.mark is None:
            self.observe(cells)
        bare = _undressed(cells)
        if self._doubtful(bare).any():
            commas_elsewhere = survey()
            if self.mark is None and not commas_elsewhere and not bare.str.contains(",").any():
                self.mark = "."
            if (doubtful := self._doubtful(bare)).any():
                row = doubtful.arg_true()[0]
                whole, fraction = bare[row].replace(",", ".").split(".")
                raise BadNumberError(
                    row,
                    f"could be read two ways: as {whole}{fraction} or as {whole}.{fraction}. "
                    "Save the column with decimal points and without thousands separators.",
                )
        mark = self.mark or "."
        ungrouped = bare.str.replace_all(_OTHER[mark], "", literal=True)
        text = ungrouped.zip_with(bare.str.contains(_with_thousands(mark)), bare)
        other_mark = text.str.contains(_OTHER[mark], literal=True)
        text = _without_percent(text.str.replace(mark, ".", literal=True))
        missing = bare.is_in(_MISSING)
        if (bad := (text.cast(pl.Float64, strict=False).is_null() | other_mark) & ~missing).any():
            row = bad.arg_true()[0]
            raise BadNumberError(row, _complaint(bare.slice(row, 1), mark))
        return text.set(missing, None)

    def _doubtful(self, bare: pl.Series) -> pl.Series:
        """Reading 1.234 as a thousand and more takes a cell that clearly has a thousands separator."""
        two_ways = bare.str.contains(_TWO_WAYS) & (not self.has_thousands)
        return two_ways & ~bare.str.contains(self.mark, literal=True) if self.mark else two_ways


def _complaint(bare: pl.Series, mark: str) -> str:
    other = _OTHER[mark]
    if bare.str.contains(f"{_with_fraction(other)}|{_with_thousands(other)}").any():
        return (
            f"has a decimal {_MARK_NAMES[other]} where others have a decimal {_MARK_NAMES[mark]}. "
            "Use one of the two throughout."
        )
    return "is not a number. Correct it, or leave the cell empty if the value is missing."


def _undressed(cells: pl.Series) -> pl.Series:
    """In lower case, without padding, currency signs, or spaces and apostrophes between thousands."""
    cell = pl.first().str.strip_chars().str.to_lowercase().str.replace_many(_LOOK_ALIKES).replace(_WORDS)
    cell = cell.str.replace(r"^\((.*[0-9].*)\)$|^([0-9][0-9.,]*)-$", "-${1}${2}")  # accountants' negatives
    cell = cell.str.replace(rf"^([+-]?)\s*{_CURRENCY}\s*([+-]?[0-9.,])", "${1}${2}")
    cell = cell.str.replace(rf"([0-9])\s*(?:{_CURRENCY}|(%))$", "${1}${2}")
    bare = cells.to_frame("cell").select(cell).to_series()
    spaced = bare.str.contains(_grouped(r"\s'’") + r"(?:[.,][0-9]*)?%?$").fill_null(False)
    return bare.str.replace_all(r"[\s'’]", "").zip_with(spaced, bare) if spaced.any() else bare


def _without_percent(text: pl.Series) -> pl.Series:
    """Moving the exponent gives the very float of the fraction, which dividing by 100 does not."""
    is_percent = text.str.ends_with("%")
    if not is_percent.any():
        return text
    digits = text.str.extract(r"^([+-]?[0-9.]+)(?:e[+-]?[0-9]{1,4})?%$")
    exponent = text.str.extract(r"e([+-]?[0-9]{1,4})%$").cast(pl.Int32).fill_null(0) - 2
    return (digits + "e" + exponent.cast(pl.String)).zip_with(is_percent, text)


def _narrowest(text: pl.Series) -> pl.Series:
    for kind in (pl.Int64, pl.UInt64):
        # A glance rules most columns out.
        if all(part.cast(kind, strict=False).null_count() == part.null_count() for part in (text.head(50), text)):
            return text.cast(kind)
    return text.cast(pl.Float64)
