"""Numbers and users' text, as they are written into sentences and tables."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import takewhile

# Control characters, and the marks that reorder the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object, longest: int = 60) -> str:
    """Users' text on one line, unable to steer a terminal."""
    whole = str(text)
    # Long names often differ only at their end.
    end = longest // 3
    cut = whole if len(whole) <= longest else f"{whole[: longest - 3 - end]}...{whole[-end:]}"
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], cut)


def quoted(value: object, longest: int = 60) -> str:
    return f"'{printable(value, longest)}'" if isinstance(value, str) else printable(value, longest)


def listed(items: Sequence[str], most: int = 8, joiner: str = "and") -> str:
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def all_quoted(values: Iterable[object], most: int = 8, joiner: str = "and") -> str:
    return listed([quoted(value) for value in values], most, joiner)


def nearest(name: str, known: Iterable[str], most: int = 3) -> str:
    """A "Did you mean" sentence with a leading space, or nothing if no name is close."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold()[:100], by_folded, n=most, cutoff=0.6)
    return f" Did you mean {all_quoted(map(by_folded.get, close), joiner='or')}?" if close else ""


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"


def amount(value: float) -> str:
    """A count, which weights can make fractional."""
    if value == round(value) or value >= 1000:
        return f"{value:,.0f}" if value < 1e15 else f"{value:.3g}"
    return f"{value:.1f}" if value >= 10 else f"{value:.3g}"


def figure(value: float) -> str:
    """Three decimals, and more where three would round a value to 0 or to 1."""
    if math.isnan(value):
        return "undefined"
    size = abs(value)
    if math.isinf(value) or size >= 1e12 or 1e-14 < size < 1e-6:
        return f"{value:.2g}"
    if size >= 10:
        return f"{value:,.{0 if size >= 1000 else 1 if size >= 100 else 2}f}"
    gap = min(size, abs(1 - size)) if size < 1 else 0
    decimals = max(3, 1 - math.floor(math.log10(gap))) if gap > 1e-14 else 3
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def percent(share: float) -> str:
    if math.isnan(share):
        return "undefined"
    gap = min(abs(share), abs(1 - share)) * 100
    decimals = min(8, max(0, 1 - math.floor(math.log10(gap)))) if gap > 1e-12 else 0
    text = f"{share * 100:.{decimals}f}"
    return f"{text.rstrip('0').rstrip('.') if decimals else text}%"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def cell(value: float | None) -> str:
    """In a table. cutline's own text is ASCII, so that any console can print it."""
    return "-" if value is None or math.isnan(value) else figure(value)


def span(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{figure(low)} to {figure(high)}"


def distinct_names(labels: Iterable[object]) -> list[str]:
    """As text. Should two read alike, such as 1 and "1", the later one gets a mark."""
    names: dict[str, None] = {}
    for name in map(str, labels):
        while name in names:
            name += "*"
        names[name] = None
    return list(names)


def told_apart(labels: Iterable[object]) -> list[str]:
    """Each `printable`. Long names that would be cut to the same text keep the part where they differ."""
    names, alike = list(map(str, labels)), dict[str, list[str]]()
    for name in sorted(set(names)):
        alike.setdefault(printable(name), []).append(name)

    def shown(name: str) -> str:
        # In order, the names that begin most like it stand next to it.
        same = alike[printable(name)]
        place = bisect_left(same, name)
        neighbours = [other for other in same[max(place - 1, 0) : place + 2] if other != name]
        shared = max((sum(takewhile(bool, map(str.__eq__, name, other))) for other in neighbours), default=0)
        return printable(f"{name[:20]}...{name[shared - 14 : shared + 20]}..." if shared else name)

    return distinct_names(map(shown, names))


def pattern_name(pattern: str) -> str:
    """What a model that is given as such as 'new_*' is called."""
    return pattern.removesuffix("[*]").replace("*", "").strip("_-.: ") or pattern
