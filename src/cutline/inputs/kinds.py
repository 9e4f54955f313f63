"""Whether each model holds scores or predicted labels, and whether the task has two classes or many."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real

from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.wording import quoted
from cutline.inputs.labels import (
    Label,
    Matcher,
    as_float,
    folded,
    is_default_pair,
    looks_missing,
    understood,
)
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import TRUTH, Key, ModelKind, Request, Task

_FRACTION = re.compile(r"\s*[+-]?[0-9]*[.,]0*[1-9][0-9]*(?:[eE][+-]?[0-9]+)?\s*%?\s*")


def decide_kinds(found: ColumnProfile, request: Request) -> dict[str, ModelKind]:
    kinds: dict[str, ModelKind] = {}
    for name in request.models:
        if name in request.tables:
            kinds[name] = "probabilities"
        elif request.undecided:
            kinds[name] = "labels" if _holds_labels(name, found, request) else "scores"
        else:
            kinds[name] = "labels" if Key("prediction", name) in request.columns else "scores"
    return kinds


def _holds_labels(name: str, found: ColumnProfile, request: Request) -> bool:
    """Text and booleans are labels. So are numbers that the truth has all of, if whole or of many classes."""
    as_scores, as_labels = Key("score", name), Key("prediction", name)
    classes = _classes(found, request)
    renamed = request.label_map if isinstance(request.label_map, Mapping) else ()
    known = Matcher([*classes, *(key for key in renamed if folded(key) not in classes)])
    if as_scores in found.ruled_out and (as_labels in found.ruled_out or _are_scores(found.labels[as_labels], known)):
        _, row, word = found.words[as_scores]
        title = request.title(as_scores)
        raise InputError(
            f"{title} must hold numbers if it holds scores, but {quoted(word)} at {found.origin.locate(row)} "
            "is not one. Correct it, or leave the cell empty if the value is missing.",
            column=title,
            row=row,
            value=word,
        )
    if as_labels in found.ruled_out:
        return False
    answers = {understood(value) for value in found.present(as_labels, request) if not looks_missing(value)}
    if as_scores in found.ruled_out or any(isinstance(answer, bool) for answer in answers):
        return True
    if any(known.find(answer) is None for answer in answers):
        return False
    if request.task is None and _has_many_classes(classes, request):
        return True
    if any(number is None or not number.is_integer() for number in map(as_float, answers)):
        return False
    if as_scores not in found.floats:
        return True
    # Floats such as 0.0 and 1.0 give the same decisions as scores, unless the lesser number is the positive class.
    positive = 1 if request.pos_label is None else folded(request.pos_label)
    numbers = [label for label in classes if isinstance(label, Real)]
    return name not in request.reversed and isinstance(positive, Real) and any(positive < other for other in numbers)


def _are_scores(counts: Counter[Label], known: Matcher) -> bool:
    """Whether most rows hold fractions that name no class."""
    strays = [value for value in counts if _FRACTION.fullmatch(str(value)) and known.find(value) is None]
    return 2 * sum(counts[value] for value in strays) > counts.total()


def decide_task(kinds: dict[str, ModelKind], found: ColumnProfile, request: Request) -> Task:
    task = request.task
    if task is None:
        many = "scores" not in kinds.values() and kinds and _has_many_classes(_classes(found, request), request)
        task = "multiclass" if many else "binary"
    if request.reversed and task == "multiclass":
        raise InputError(f"{option('lower_is_positive')} is for two classes. With many, higher is always likelier.")
    return task


def check_options(kinds: dict[str, ModelKind], request: Request) -> None:
    if request.logits is not None and set(kinds.values()) == {"labels"}:
        raise InputError(f"{option('logits')} is for scores, or a table with a column for each class, not for labels.")
    if request.unmatched == "abstain" and set(kinds.values()) != {"labels"}:
        raise InputError(f"{option('unmatched', 'abstain')} is for predicted labels, and not every model gives those.")


def reversed_scores(kinds: dict[str, ModelKind], request: Request) -> frozenset[str]:
    """Of all models those with scores, or else just the ones that are named."""
    scored = frozenset(name for name in request.reversed if kinds[name] == "scores")
    if scored != request.reversed and not (scored and not isinstance(request.lower_is_positive, Iterable)):
        raise InputError(
            f"{option('lower_is_positive')} is for scores, and these are predicted labels. "
            "If they are scores, pass predicted=False."
        )
    return scored


def _classes(found: ColumnProfile, request: Request) -> set[Label]:
    return {folded(label) for label in (*found.present(TRUTH, request), *(request.labels or ()))}


def _has_many_classes(classes: set[Label], request: Request) -> bool:
    return not is_default_pair(classes) if request.named_pair_is_multiclass else len(classes) > 2
