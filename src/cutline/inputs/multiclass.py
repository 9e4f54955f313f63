"""Which class each label and each column of probabilities stands for, when there are many classes."""

from collections.abc import Collection, Sequence

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import all_quoted, counted, quoted
from cutline.inputs.classes import (
    ROWS_TO_SUSPECT_IDS,
    Truth,
    case_variants,
    letter_case_error,
    match_predictions,
    onto_labels,
    relabelled,
)
from cutline.inputs.labels import Label, Matcher, as_float, in_plain_order, is_missing, spellings, understood
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import TRUTH, Key, Request

_UNSEEN_NUMBERS = 10
# Codes such as -100, 255 and 999 lie at least this far from the classes' numbers.
_FAR = 90


def many_classes(
    truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]
) -> tuple[Truth, list[Label]]:
    from_file = found.origin.from_file
    if request.labels is not None:
        labels = checked_labels(request.labels)
        labels = list(spellings(labels, True).values()) if from_file and len(set(labels)) == len(labels) else labels
        if not predictions and _are_places(truth.counts, labels):
            named = {value: labels[int(str(label))] for value, label in truth.label_of.items()}
            truth = relabelled(named, found.labels[TRUTH], truth.missing)
        return onto_labels(truth, labels, found, request.title(TRUTH)), labels
    if from_file and (mixed := [family for family in case_variants(truth.counts) if len(family) > 1]):
        raise letter_case_error(mixed)
    _refuse_ids(truth, found, request, predictions)
    _refuse_missing_code(truth, found, request, predictions)
    unseen = _unseen_classes(truth, found, request, predictions) or _unseen_indices(truth.counts, request)
    return truth, in_plain_order({*truth.counts, *unseen})


def _are_places(classes: Collection[Label], labels: Sequence[Label]) -> bool:
    """Whether the truth counts from 0 among labels that are words, as a data set's `classes` are."""
    found = set(map(str, classes))
    words = all(isinstance(label, str) and as_float(label) is None for label in labels)
    unlisted = all(Matcher(labels).find(own) is None for own in (0, 1))
    return words and unlisted and "0" in found and found <= set(map(str, range(len(labels))))


def _unseen_indices(classes: Collection[Label], request: Request) -> set[Label]:
    """Without a class 0, the classes might as well count from 1."""
    widths = {len(table.columns) for table in request.tables.values() if not table.names_all(classes)}
    if len(widths) != 1 or 0 not in classes or any(type(label) is not int for label in classes):
        return set()
    indices: set[Label] = set(range(min(widths)))
    return indices.difference(classes) if indices.issuperset(classes) else set()


def index_findings(truth: Truth, labels: Sequence[Label], request: Request) -> list[Finding]:
    if request.labels is not None or len(labels) == len(truth.counts) or not _unseen_indices(truth.counts, request):
        return []
    absent = all_quoted(label for label in labels if label not in truth.counts)
    message = (
        f"The classes are taken as positions from 0 among the {len(labels):,} columns, though no row is of {absent}. "
        f"To confirm that, give {option('labels')}."
    )
    return [Finding("class-indices", message)]


def checked_labels(labels: Sequence[Label]) -> list[Label]:
    if not 1 <= len(labels) <= limits.CLASSES:
        raise InputError(f"There may be 1 to {limits.CLASSES:,} classes, but {option('labels')} has {len(labels):,}.")
    for label in labels:
        if (isinstance(label, Collection) and not isinstance(label, str)) or is_missing(label):
            raise InputError(f"Each class is a name or a number, but {option('labels')} has {quoted(label)}.")
    return list(labels)


def _refuse_missing_code(truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]) -> None:
    """A code for "no label", such as -100 or 255, would take a class's column, or count as mistakes."""
    numbers = sorted(number for number in map(understood, truth.counts) if isinstance(number, int))
    if len(numbers) < max(2, len(truth.counts)):
        return
    code, others = (numbers[0], numbers[1:]) if numbers[0] < 0 else (numbers[-1], numbers[:-1])
    widths = [len(table.columns) for table in request.tables.values() if not table.names_all(truth.counts)]
    # The others must look like the positions of classes, and the code must not continue or mirror them.
    if others[0] < 0 or others[-1] > max([len(numbers), *widths]) or others in ([-code], [0, -code]):
        return
    if widths:
        on_a_scale = numbers[-1] - numbers[0] < len(numbers)
        suspect = not on_a_scale and (code < 0 or code >= others[-1] + _FAR)
    else:
        predicted = {understood(value) for key in predictions for value in found.labels[key]}
        suspect = bool(predictions) and code <= -_FAR and code not in predicted
    if suspect:
        raise doubtful_code(request.title(TRUTH), code)


def doubtful_code(title: str, code: int) -> InputError:
    return InputError(
        f"{title} holds {code}, which may be a class or a missing label. If it is missing, say "
        f"{option('missing', code)} and {option('drop_missing', True)}. If it is a class, list all classes "
        f"with {option('labels')}.",
        column=title,
        value=code,
    )


def _refuse_ids(truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]) -> None:
    classes = len(truth.counts)
    offered = [len(found.labels[key]) for key in predictions]
    offered += [len(model.columns) for model in request.tables.values()]
    if classes >= ROWS_TO_SUSPECT_IDS and truth.counts.total() < 1.1 * classes and 2 * max(offered) < classes:
        raise InputError(
            f"{request.title(TRUTH)} has {classes:,} different values in {counted(truth.counts.total(), 'row')}. "
            f"Is it a column of ids or scores? If these are classes, list them with {option('labels')}."
        )


def _unseen_classes(truth: Truth, found: ColumnProfile, request: Request, predictions: list[Key]) -> set[Label]:
    """Classes that the truth lacks: those with a column of probabilities, and a few predicted whole numbers.

    A stray word is more likely a messy answer than a class, so it has to be admitted by the user.
    """
    known, numbered = Matcher(truth.counts), not any(isinstance(label, str) for label in truth.counts)
    unseen: set[Label] = set()
    for model in request.tables.values():
        if model.names_all(truth.counts):
            unseen |= {understood(name) if numbered else name for name in model.names if known.find(name) is None}
    for key in predictions if numbered and request.unmatched == "error" else ():
        matched = match_predictions(key, truth.counts, found, request, truth.missing[key])
        strays = {understood(value) for value, label in matched.items() if label is None and value in found.labels[key]}
        if len(strays) <= max(_UNSEEN_NUMBERS, len(truth.counts)):
            unseen |= {value for value in strays if isinstance(value, int)}
    return unseen
