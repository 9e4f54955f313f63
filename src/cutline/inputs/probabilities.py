"""A model that is given by a column of probabilities for each class."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import all_quoted, counted, quoted
from cutline.inputs.frames import columns_of, is_frame
from cutline.inputs.labels import Label, Matcher, understood


@dataclass(frozen=True)
class Probabilities:
    # By the names that they have among a request's scores.
    columns: dict[str, object]
    # What each column is called, if anything. That may be its class.
    names: Sequence[Label] = ()
    # Whether the names must be the classes. Otherwise their order may stand in.
    by_name: bool = False
    # Such as 'p_*', until it is matched with the data's columns.
    pattern: str | None = None
    # The column of lists that it was taken from.
    lists: str | None = None

    @classmethod
    def of(cls, given: Any, model: str) -> "Probabilities":
        """From an array, a frame, a dictionary of columns by class, a list of column names, or a pattern."""
        if isinstance(given, Probabilities):
            return given
        if isinstance(given, str):
            return cls({}, pattern=given)
        names: Sequence[Label] = ()
        if isinstance(given, Mapping) or is_frame(given):
            named = columns_of(given)
            names, columns = list(named), list(named.values())
        elif isinstance(given, list | tuple) and isinstance(given[0], str):
            names = columns = list(given)
        else:
            columns = list(_as_table(given).T)
        if not 2 <= len(columns) <= limits.CLASSES:
            raise InputError(
                f"Probabilities need a column for each of 2 to {limits.CLASSES:,} classes, but have {len(columns):,}."
            )
        keyed = {f"{model} column {place}".lstrip(): column for place, column in enumerate(columns, 1)}
        return cls(keyed, names, isinstance(given, Mapping))

    def matched(self, names: Iterable[Label], model: str) -> "Probabilities":
        if self.pattern is not None and self.pattern.endswith("[*]"):
            return replace(self.of(list(by_pattern(self.pattern, names).values()), model), lists=self.pattern[:-3])
        return self if self.pattern is None else self.of(by_pattern(self.pattern, names), model)

    def names_all(self, labels: Collection[Label]) -> bool:
        return None not in map(Matcher(self.names).find, labels)

    def columns_for(self, labels: Sequence[Label], listed_by_user: bool) -> list[str]:
        keys, found = list(self.columns), list(map(Matcher(self.names).find, labels))
        if None not in found and len(set(found)) == len(keys) == len(labels):
            key_of = dict(zip(self.names, keys, strict=True))
            return [key_of[name] for name in found]
        # Names that are partly classes show that the order was not meant to decide.
        named = self.by_name or any(isinstance(name, str) for name in found)
        if named or len(keys) != len(labels):
            have = f"are for {all_quoted(self.names)}" if named else f"are {len(keys):,}"
            raise InputError(
                f"Each class needs one column of probabilities, but the columns {have}, and the "
                f"{len(labels):,} classes are {all_quoted(labels)}. "
                f"Give a column for each, or list the classes with {option('labels')}."
            )
        numbers = [number for number in map(understood, labels) if isinstance(number, int)]
        if not listed_by_user and len(numbers) == len(labels) and numbers != sorted(numbers):
            raise InputError(
                "The columns of probabilities may follow the classes as text, in which '10' comes before '2', "
                f"or by their numbers. List the classes in the columns' order with {option('labels')}."
            )
        return keys


def _as_table(given: Any) -> Array:
    try:
        table = given if isinstance(given, np.ma.MaskedArray) else np.asarray(given)
    except ValueError:
        raise InputError("Each row needs a probability for each class, but the rows differ in length.") from None
    if table.ndim != 2:
        raise InputError(f"Probabilities have a row for each case and a column for each class, not {table.shape}.")
    return table


def softmax(logits: Array) -> Array:
    """Along the first axis. Classes that tie for an infinite logit share the probability."""
    logits = logits.astype(float)
    top = logits.max(axis=0)
    odds = np.exp(np.subtract(logits, top, out=np.zeros_like(logits), where=logits != top))
    return odds / odds.sum(axis=0)


def holds_probabilities(given: Any, with_data: bool) -> bool:
    """Whether a model is several columns, or a pattern for them, and not one."""
    if isinstance(given, str):
        return with_data and "*" in given
    if isinstance(given, list | tuple):
        first = given[0] if given else None
        return with_data if isinstance(first, str) else isinstance(first, list | tuple | np.ndarray) and len(first) > 1
    shape: Sequence[int] = getattr(given, "shape", ())
    return isinstance(given, Mapping | Probabilities) or (len(shape) == 2 and shape[1] > 1)


def by_pattern(pattern: str, names: Iterable[Label], each: str = "class") -> dict[str, Label]:
    """The columns among `names` that match such as 'p_*', by the text under the star."""
    before, star, after = pattern.strip().partition("*")
    if not star or "*" in after:
        raise InputError(f"A pattern has one star, which stands for the {each}, as in 'p_*', but is {quoted(pattern)}.")
    shape = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE | re.DOTALL)
    found = {name: match[1].strip() for name in names if (match := shape.fullmatch(str(name).strip()))}
    if len(set(found.values())) < max(len(found), 2):
        which = f": {all_quoted(found)}" if found else ""
        raise InputError(
            f"Each {each} needs one column{' of probabilities' * (each == 'class')}, but {quoted(pattern)} matches "
            f"{counted(len(found), 'column')}{which}."
        )
    return {label: name for name, label in found.items()}
