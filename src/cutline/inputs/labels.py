"""What one label means: whether it is missing, and which class it names."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np

from cutline.basics.lazy import lazy
from cutline.basics.typed import NUMBER
from cutline.basics.wording import counted, listed, quoted
from cutline.inputs.tensors import is_tensor

Label: TypeAlias = Hashable

_MISSING_WORDS = frozenset({"na", "n/a", "#n/a", "nan", "null"})
_BOOLEANS = {"true": True, "false": False}
# No leading zeros: 007 is a code, and stays text.
_WHOLE = re.compile(r"([+-]?(?:0|[1-9][0-9]{0,30}))(?:[.,]0*)?(?:[eE][+-]?0+)?")
# A column that holds nothing but such codes may be read as numbers, which must still find their classes.
_PADDED = re.compile(r"0[0-9]{1,18}")
_AS_NUMBER = -1
_NUMERIC = re.compile(NUMBER)
POINTED_WHOLE = r"^(-?[0-9]+)\.0+$"


def as_labels(given: Any) -> list[Label]:
    """One label or several, as plain Python values."""
    given = given.tolist() if is_tensor(given) else given
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return [label.item() if isinstance(label, np.generic) else label for label in (given if many else [given])]


def is_missing(value: Label) -> bool:
    if isinstance(value, str):
        return not value.strip()
    # NaN differs from itself, and pandas' NA will not say.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def looks_missing(value: Label) -> bool:
    return isinstance(value, str) and value.strip().casefold() in _MISSING_WORDS


def tidy(value: Label) -> Label:
    """Trimmed text with composed accents; a whole float as an integer."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    return int(value) if isinstance(value, float) and value.is_integer() else value


def plain_name(name: str) -> str:
    """As it looks: without invisible characters, and with one ordinary space between its words."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", "".join(letter for letter in name if not _is_invisible(letter)))
    # Exports of fixed width pad with NUL.
    return " ".join(name.rstrip("\0").split())


def plain_id(name: str) -> str:
    """The plain name, and 7 for 7.0, which is how ids are saved from a column that has gaps."""
    return re.sub(POINTED_WHOLE, r"\1", plain_name(name))


def _is_invisible(letter: str) -> bool:
    """Format characters, such as soft hyphens and direction marks, and the selectors of an emoji's style."""
    return unicodedata.category(letter) == "Cf" or letter in "\u034f\ufe0e\ufe0f"


def bytes_as_text(raw: Collection[bytes]) -> dict[Label, Label]:
    """Text if all are text. Otherwise they are ids, and those of 16 bytes are UUIDs."""
    with suppress(UnicodeDecodeError):
        if all(value.decode().isprintable() for value in raw):
            return {value: value.decode() for value in raw}
    return {value: str(UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}" for value in raw}


def understood(value: Label) -> Label:
    """The boolean or whole number that a label spells, or else the tidy label."""
    value = tidy(value)
    if not isinstance(value, str):
        return value
    whole = _WHOLE.fullmatch(value)
    return int(whole.group(1)) if whole else _BOOLEANS.get(value.casefold(), value)


def as_float(value: Label) -> float | None:
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def folded(value: Label) -> Label:
    value = understood(value)
    return value.casefold() if isinstance(value, str) else value


def missing_labels(values: Collection[Label], named: Collection[Label]) -> set[Label]:
    """The values of one column that stand for "no label"; `named` are those that the user listed."""
    words = {tidy(name) for name in named} | {understood(name) for name in named}
    missing = {value for value in values if is_missing(value) or (words and tidy(value) in words)}
    if not (suspects := set(filter(looks_missing, values))):
        return missing
    others = [understood(value) for value in values if value not in missing and value not in suspects]
    numeric = all(not isinstance(value, str) or _NUMERIC.fullmatch(value) for value in others)
    return missing | suspects if others and numeric else missing


def spellings(values: Collection[Label], from_file: bool) -> dict[Label, Label]:
    """Each value's label. In a file 1 and 1.0, or TRUE and true, are one label, and text is trimmed."""
    if from_file:
        plain = {value: understood(value) for value in values}
        if not any(isinstance(label, str) for label in plain.values()):
            return plain
    return {value: tidy(value) if from_file or not isinstance(value, str) else value for value in values}


def is_default_pair(labels: Set[Label]) -> bool:
    """Booleans, 0/1 and -1/1, where the positive class goes without saying."""
    return labels <= {0, 1} or labels <= {-1, 1}


class Matcher:
    """Finds the class that a typed or predicted label names: exactly, trimmed, or in another letter case."""

    def __init__(self, classes: Iterable[Label]) -> None:
        self._exact = {label: label for label in classes}

    @lazy
    def _loose(self) -> dict[tuple[int, Label], list[Label]]:
        table: dict[tuple[int, Label], list[Label]] = {}
        for label in self._exact:
            for key in self._keys(label):
                table.setdefault(key, []).append(label)
            if isinstance(label, str) and _PADDED.fullmatch(label):
                table.setdefault((_AS_NUMBER, int(label)), []).append(label)
        return table

    @staticmethod
    def _keys(label: Label) -> Iterable[tuple[int, Label]]:
        return enumerate([str(tidy(label)), folded(label)])

    def find(self, label: Label) -> Label:
        """The class, or None if there is none or more than one."""
        if label in self._exact:
            return self._exact[label]
        for key in (*self._keys(label), (_AS_NUMBER, label)):
            if len(found := self._loose.get(key, [])) == 1:
                return found[0]
        return None


def in_order(labels: Iterable[Label]) -> list[Label]:
    """Numbers by value, then text with its digits read as numbers, then None. Dates and the like keep their order."""
    labels = list(labels)
    present: list[Any] = [label for label in labels if label is not None]
    if len(set(map(type, present))) == 1 and not isinstance(present[0], str | tuple):
        with suppress(TypeError):
            return sorted(present) + [None] * (len(labels) - len(present))
    return sorted(labels, key=_order_key)


def in_plain_order(labels: Collection[Label]) -> list[Label]:
    """With text in the order of scikit-learn's `classes`, which the columns of `predict_proba` follow."""
    return sorted(labels, key=str) if all(isinstance(label, str) for label in labels) else in_order(labels)


def _order_key(label: Label) -> tuple[object, ...]:
    if isinstance(label, tuple):
        return tuple(map(_order_key, label))
    if isinstance(label, Real):
        return 0, label
    pieces = re.split(r"([0-9]{1,30})", str(label))
    return 2 if label is None else 1, [int(p) if i % 2 else p for i, p in enumerate(pieces)], str(label)


def with_counts(counts: Mapping[Label, int]) -> str:
    """Such as "'ok' (9,788 rows) and 'fraud' (212 rows)", commonest first."""
    ranked: Sequence[Label] = sorted(counts, key=lambda label: (-counts[label], str(label)))
    return listed([f"{quoted(label, 40)} ({counted(counts[label], 'row')})" for label in ranked])
