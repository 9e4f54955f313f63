"""Which named column belongs to which label. Policies use this too, so it needs no frame library."""

import os
import re
from collections.abc import Sequence

from cutline.basics.errors import InputError
from cutline.basics.wording import all_quoted
from cutline.inputs.labels import Label, Matcher


def places_among(labels: Sequence[Label], names: Sequence[Label], title: str) -> list[int] | None:
    """Each label's place among the `names`, as 'y_cat' finds 'p_cat'. None if the names say nothing of the labels."""
    partly: list[Label] = []
    for wanted, offered in ((w, o) for w in (labels, _stems(labels)) for o in (names, _stems(names))):
        place_of, matcher = {name: place for place, name in enumerate(offered)}, Matcher(offered)
        found = list(map(matcher.find, wanted))
        if None not in found and len(set(found)) == len(found):
            return [place_of[name] for name in found]
        if any(isinstance(name, str) and not name.isdigit() for name in found):
            partly = partly or [label for label, name in zip(labels, found, strict=True) if name is None]
    if partly:
        raise InputError(f"{title} has no column for {all_quoted(partly)}. Its columns are {all_quoted(names)}.")
    return None


def _stems(names: Sequence[Label]) -> Sequence[Label]:
    """Without the words that all of them start or end with."""
    texts = [name for name in names if isinstance(name, str)]
    if len(texts) < max(len(names), 2):
        return names
    start, end = (
        len(re.sub(r"[^\W_]*$", "", os.path.commonprefix([text[::step] for text in texts])))  # noqa: RUF071
        for step in (1, -1)
    )
    return [text[start : len(text) - end] for text in texts]
