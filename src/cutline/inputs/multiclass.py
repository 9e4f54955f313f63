"""Which class each label and each column of probabilities stands for, when there are many classes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cutline.basics import limits
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import counted, listed, quoted
from cutline.inputs.classes import (
    ROWS_TO_SUSPECT_IDS,
    Truth,
    case_variants,
    judge_unmatched,
    match_predictions,
    onto_labels,
    read_truth,
)
from cutline.inputs.groups import Grouping, read_groups
from cutline.inputs.labels import (
    Matcher,
    folded,
    in_order,
    is_default_pair,
    is_missing,
    missing_labels,
    spellings,
    understood,
)
from cutline.inputs.probabilities import Probabilities
from cutline.inputs.profile import ColumnProfile, Locate
from cutline.inputs.request import TRUTH, Key, Request

_UNSEEN_NUMBERS = 10


@dataclass(frozen=True)
class ClassEncoding:
    """`places` gives each value's place among `labels`, one past them for no class. A value it lacks is missing."""

    labels: list[Any]
    # Whether the labels are in the order of a scale, which weighted kappas need.
    ordered: bool
    places: dict[Key, dict[Any, int]]
    # For each model of probabilities, its column for each label.
    columns: dict[str, list[Key]]
    grouping: Grouping
    findings: tuple[Finding, ...]


def has_many_classes(found: ColumnProfile, request: Request, named_pair_too: bool) -> bool:
    """With `named_pair_too`, so has any truth whose positive class does not go without saying."""
    values = found.values(TRUTH)
    present = set(values) - missing_labels(values, request.missing or ())
    classes = {folded(label) for label in (*present, *(request.labels or ()))}
    return not is_default_pair(classes) if named_pair_too else len(classes) > 2


def resolve_classes(
    found: ColumnProfile, request: Request, models: Mapping[str, Probabilities], from_file: bool, locate: Locate
) -> ClassEncoding:
    title = request.titles()[TRUTH]
    truth = read_truth(found, request, from_file, locate)
    if request.labels is not None:
        labels = checked_labels(request.labels)
        labels = list(spellings(labels, True).values()) if from_file and len(set(labels)) == len(labels) else labels
        truth = onto_labels(truth, labels, found, title)
    else:
        if from_file:
            _refuse_letter_case(truth)
        _refuse_ids(truth, found, request, models)
        labels = _sorted({*truth.counts, *_unseen_classes(truth, found, request, models)})
    place = {label: index for index, label in enumerate(labels)}
    places = {TRUTH: {value: place[label] for value, label in truth.label_of.items()}}
    findings: list[Finding] = []
    for key in (Key("prediction", name) for name in request.predictions):
        matched = match_predictions(key, labels, found, request, truth.missing[key])
        findings += judge_unmatched(key, matched, labels, found, request)
        places[key] = {value: place.get(label, len(labels)) for value, label in matched.items()}
    columns = {name: model.columns_for(labels) for name, model in models.items()}
    ordered = request.labels is not None or not any(isinstance(label, str) for label in labels)
    return ClassEncoding(labels, ordered, places, columns, read_groups(found, request, from_file), tuple(findings))


def checked_labels(labels: Sequence[Any]) -> list[Any]:
    if not 1 <= len(labels) <= limits.CLASSES:
        raise InputError(f"There may be 1 to {limits.CLASSES:,} classes, but {option('labels')} has {len(labels):,}.")
    for label in labels:
        if (isinstance(label, Collection) and not isinstance(label, str)) or is_missing(label):
            raise InputError(f"Each class is a name or a number, but {option('labels')} has {quoted(label)}.")
    return list(labels)


def _sorted(labels: Collection[Any]) -> list[Any]:
    """Text in the order of scikit-learn's `classes`, which the columns of `predict_proba` follow."""
    return sorted(labels) if all(isinstance(label, str) for label in labels) else in_order(labels)


def _refuse_letter_case(truth: Truth) -> None:
    if mixed := [family for family in case_variants(truth.counts) if len(family) > 1]:
        spelt = "; ".join(listed([quoted(label) for label in family]) for family in mixed[:4])
        raise InputError(
            f"Some labels differ only in letter case ({spelt}). List the classes with {option('labels')}: "
            "both spellings to keep them apart, or one to merge them."
        )


def _refuse_ids(truth: Truth, found: ColumnProfile, request: Request, models: Mapping[str, Probabilities]) -> None:
    classes = len(truth.counts)
    offered = [len(found.labels[Key("prediction", name)]) for name in request.predictions]
    offered += [len(model.columns) for model in models.values()]
    if classes >= ROWS_TO_SUSPECT_IDS and truth.counts.total() < 1.1 * classes and 2 * max(offered) < classes:
        raise InputError(
            f"{request.titles()[TRUTH]} has {classes:,} different values in {counted(truth.counts.total(), 'row')}. "
            f"Is it a column of ids or scores? If these are classes, list them with {option('labels')}."
        )


def _unseen_classes(
    truth: Truth, found: ColumnProfile, request: Request, models: Mapping[str, Probabilities]
) -> set[Any]:
    """Classes that the truth lacks: those with a column of probabilities, and a few predicted whole numbers.

    A stray word is more likely a messy answer than a class, so it has to be admitted by the user.
    """
    known, numbered = Matcher(truth.counts), not any(isinstance(label, str) for label in truth.counts)
    unseen: set[Any] = set()
    for model in models.values():
        if model.names_all(truth.counts):
            unseen |= {understood(name) if numbered else name for name in model.names if known.find(name) is None}
    for key in (Key("prediction", name) for name in request.predictions if numbered and request.unmatched == "error"):
        matched = match_predictions(key, truth.counts, found, request, truth.missing[key])
        strays = {understood(value) for value, label in matched.items() if label is None}
        if len(strays) <= max(_UNSEEN_NUMBERS, len(truth.counts)):
            unseen |= {value for value in strays if isinstance(value, int)}
    return unseen
