"""Which class an answer names, once it is renamed and its decoration is taken off."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.wording import quoted
from cutline.inputs.labels import Label, Matcher, as_labels, is_missing

LabelMap = Mapping[Any, Label] | Callable[[Any], Label]

_PAIRS = frozenset(["**", "__", "``", '""', "''", "“”", "‘’", "„“", "«»", "「」", "()", "[]"])
_LONGEST = 200


def undecorated(answer: str) -> str:
    """Without a full stop, and the quotes, brackets or emphasis around it. A question mark or a minus means more."""
    text = answer.strip()
    while len(text) <= _LONGEST:
        bare = text if text.endswith("..") else text.rstrip(".!。！").rstrip()
        bare = bare[1:-1].strip() if len(bare) > 2 and bare[0] + bare[-1] in _PAIRS else bare
        if bare == text:
            break
        text = bare
    return text


class AnswerMatcher:
    def __init__(self, classes: Iterable[Label], label_map: LabelMap | None) -> None:
        self._classes, self._map = Matcher(classes), label_map or {}
        self._renamed = Matcher(self._map if isinstance(self._map, Mapping) else ())

    def listed(self, answer: Label) -> bool:
        """Whether a dictionary renames it."""
        return self._renamed.find(answer) is not None

    def renamed(self, answer: Label) -> Label:
        if isinstance(self._map, Mapping):
            source = self._renamed.find(answer)
            return answer if source is None else self._map[source]
        try:
            label = None if is_missing(answer) else self._map(answer)
        except Exception as error:
            raise InputError(
                f"label_map raised {type(error).__name__} on the answer {quoted(answer)}. For an answer that names "
                "no class, let it return None.",
                value=answer,
            ) from error
        return as_labels([label])[0]

    def plainly(self, answer: Label) -> Label:
        label = None if answer is None else self.renamed(answer)
        return None if label is None else self._classes.find(label)

    def find(self, answer: Label) -> Label:
        """The class, or None."""
        if (label := self.plainly(answer)) is not None:
            return label
        if not isinstance(self._map, Mapping):
            text = self.renamed(answer)
            return self._classes.find(undecorated(text)) if isinstance(text, str) else None
        return self.plainly(undecorated(answer)) if isinstance(answer, str) and not self.listed(answer) else None
