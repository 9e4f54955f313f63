"""The small languages of option values: cells, costs, labels and thresholds."""

import csv
import re
from collections.abc import Iterable, Sequence

from cutline.basics.errors import InputError
from cutline.basics.typed import number
from cutline.basics.wording import listed, quoted

_CELLS = ("tp", "fp", "fn", "tn")
_LONGEST = 100_000


def split(text: str, what: str) -> list[str]:
    """At commas, except inside double quotes."""
    try:
        if len(text) <= _LONGEST:
            return [piece.strip() for piece in next(csv.reader([text], skipinitialspace=True), [])]
    except csv.Error:
        pass
    raise InputError(f"{what} takes one line of at most {_LONGEST:,} characters, but got {quoted(text)}.")


def assignments(texts: Sequence[str], what: str, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for piece in (piece for text in texts for piece in split(text, what) if piece):
        name, equals, value = (part.strip() for part in piece.rpartition("="))
        if not (name and equals and value):
            hint = " Write numbers without commas." if piece[:1].isdigit() else ""
            raise InputError(f"{what} reads like {example}, but has {quoted(piece)}.{hint}")
        if name in found:
            raise InputError(f"{what} gives {quoted(name)} twice.")
        found[name] = value
    return found


def cells(texts: Sequence[str], what: str, example: str, names: Sequence[str] = _CELLS) -> dict[str, str]:
    given = assignments(texts, what, example)
    found = {name.lower(): value for name, value in given.items()}
    if not found or len(found) < len(given) or not found.keys() <= set(names):
        raise InputError(
            f"{what} names each of {listed(names)} once, as in {example}, but got {quoted(','.join(texts))}."
        )
    return found


def parse_costs(texts: Sequence[str]) -> dict[str, str]:
    return cells(texts, "--cost", "fp=5,fn=amount", (*_CELLS, "review"))


def parse_plots(texts: Sequence[str]) -> list[tuple[str, str]]:
    if broken := [text for text in texts if not text.partition("=")[2]]:
        raise InputError(f"--plot takes a chart and a file, as in roc=roc.svg, but got {quoted(broken[0], 200)}.")
    return [text.partition("=")[::2] for text in texts]


def parse_counts(text: str) -> tuple[str, dict[str, str]]:
    """The name before a colon, if there is one, and the four cells as typed."""
    name, _, rest = text.rpartition(":")
    counts = cells([rest], "--counts", "tp=158,fp=14,fn=22,tn=264")
    if absent := [cell for cell in _CELLS if cell not in counts]:
        raise InputError(f"--counts needs all four cells, but {quoted(text)} lacks {listed(absent)}.")
    _refuse_grouped(counts.values())
    return name.strip(), counts


def _refuse_grouped(counts: Iterable[str]) -> None:
    if grouped := next((value for value in counts if re.fullmatch(r"[0-9]{1,3}\.[0-9]{3}|.*%", value)), None):
        raise InputError(f"Counts are whole numbers without separators, but one is {quoted(grouped)}.")


def parse_matrix(text: str, what: str) -> tuple[str, list[list[float]]]:
    """The name before a colon, if there is one, and rows that semicolons or line ends part."""
    name, _, rest = text.rpartition(":")
    rows = [split(row, what) for row in re.split("[;\n]", rest) if row.strip()]
    if len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        raise InputError(
            f"{what} is square, with a row for each true class, as in '50,2,3; 4,40,1; 0,5,45', but is {quoted(text)}."
        )
    if what == "--matrix":
        _refuse_grouped(cell for row in rows for cell in row)
    return name.strip(), [[number(cell, f"Each cell of {what}") for cell in row] for row in rows]


def parse_priors(text: str | None) -> dict[str, str] | list[str] | None:
    if text is None:
        return None
    return assignments([text], "--priors", "cat=70%,dog=20%,fox=10%") if "=" in text else split(text, "--priors")


def parse_thresholds(texts: Sequence[str], several_models: bool) -> float | dict[str, float] | None:
    if several_models and any("=" in text for text in texts):
        given = assignments(texts, "--threshold", "old=0.5,new=0.42")
        return {name: number(value, f"The threshold of {quoted(name)}") for name, value in given.items()}
    if len(texts) > 1:
        hint = " Name each model's, as in a=0.5,b=0.4." if several_models else ""
        raise InputError(f"--threshold is given more than once.{hint}")
    return number(texts[0], "The threshold") if texts else None


def parse_policies(texts: Sequence[str], models: Sequence[str]) -> dict[str, str]:
    """Each model's file, or under "" the one for all."""
    named = {model: text[len(model) + 1 :] for text in texts for model in models if text.startswith(f"{model}=")}
    if len(texts) > 1 and len(named) < len(texts):
        hint = " Name each model's, as in --policy a=a.json --policy b=b.json." if models else ""
        raise InputError(f"--policy is given more than once.{hint}")
    return named or {"": texts[0]}


def parse_renames(texts: Sequence[str]) -> dict[str, str] | None:
    """One for each option, as a label may hold commas."""
    if broken := [text for text in texts if not text.rpartition("=")[2].strip() or "=" not in text]:
        raise InputError(f"--map reads like 'Spam.=spam', but got {quoted(broken[0])}.")
    renames = {text.rpartition("=")[0]: text.rpartition("=")[2] for text in texts}
    if len(renames) < len(set(texts)):
        raise InputError("--map gives one label two new names. Keep one.")
    if joined := next((text for text in texts if re.search("=[^=]*,[^=]*=", text)), None):
        raise InputError(f"--map takes one FROM=TO, but got {quoted(joined)}. Repeat the option for each.")
    return renames or None
