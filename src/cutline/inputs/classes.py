"""The classes in the truth, and which of them each prediction names."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted, counted, quoted
from cutline.inputs.answers import AnswerMatcher
from cutline.inputs.labels import Label, Matcher, as_float, folded, in_order, missing_labels, spellings, with_counts
from cutline.inputs.profile import ColumnProfile, check_values
from cutline.inputs.request import TRUTH, Key, Request

ROWS_TO_SUSPECT_IDS = 50
UNMATCHED = "unmatched-predictions"


@dataclass(frozen=True)
class Truth:
    """`label_of` maps each value in the column, unless it is missing, to its class."""

    label_of: dict[Label, Label]
    counts: Counter[Label]
    # The values that count as missing, in the truth and in each column of predictions.
    missing: dict[Key, set[Label]]


def read_truth(found: ColumnProfile, request: Request, predictions: Sequence[Key]) -> Truth:
    """Also the one place where missing values and bad numbers are refused."""
    named = request.missing or ()
    missing = {TRUTH: missing_labels(found.values(TRUTH), named)}
    for key in predictions:
        missing[key] = set() if request.unmatched != "error" else missing_labels(found.values(key), named)
    check_values(found, request, missing)
    present = {value: rows for value, rows in found.labels.get(TRUTH, {}).items() if value not in missing[TRUTH]}
    if not present:
        lack = "lacks a label, or has no weight" if request.keeps_unlabelled else "has a missing value or no weight"
        raise InputError(f"No rows are left: each of the {counted(found.rows, 'row')} {lack}.")
    return relabelled(spellings(present, found.origin.from_file), present, missing)


def relabelled(label_of: dict[Label, Label], rows: dict[Label, int], missing: dict[Key, set[Label]]) -> Truth:
    counts: Counter[Label] = Counter()
    for value, label in label_of.items():
        counts[label] += rows[value]
    return Truth(label_of, counts, missing)


def check_listed_once(labels: Sequence[Label]) -> None:
    if len(set(labels)) < len(labels):
        twice = next(label for label, times in Counter(labels).items() if times > 1)
        raise InputError(f"Each class may be listed once, but {option('labels')} has {quoted(twice)} twice.")


def onto_labels(truth: Truth, labels: Sequence[Label], found: ColumnProfile, title: str) -> Truth:
    """The truth in terms of the classes that the user listed."""
    check_listed_once(labels)
    matcher = Matcher(labels)
    if others := {label: rows for label, rows in truth.counts.items() if matcher.find(label) is None}:
        numbered = all(as_float(own) is not None for own in others) and all(as_float(own) is None for own in labels)
        hint = " If these are places among the labels, pass their names, such as np.take(labels, y)." * numbered
        raise InputError(f"{title} has classes that {option('labels')} does not list: {with_counts(others)}.{hint}")
    label_of = {value: matcher.find(label) for value, label in truth.label_of.items()}
    return relabelled(label_of, found.labels[TRUTH], truth.missing)


def case_variants(counts: Counter[Label]) -> list[list[Label]]:
    """Labels that differ only in letter case, each family with its commonest first."""
    families: dict[Label, list[Label]] = {}
    for label in sorted(in_order(counts), key=lambda label: -counts[label]):
        families.setdefault(folded(label), []).append(label)
    return list(families.values())


def match_predictions(
    key: Key, classes: Collection[Label], found: ColumnProfile, request: Request, missing: Collection[Label]
) -> dict[Label, Label]:
    """Each predicted value's class, or None where it names none. Missing values are left out."""
    matcher = AnswerMatcher(classes, request.label_map)
    values = (*found.labels[key], *found.uncounted.get(key, ()))
    return {value: matcher.find(value) for value in values if value not in missing}


def decorated_answers(
    key: Key, matched: dict[Label, Label], classes: Sequence[Label], found: ColumnProfile, request: Request
) -> list[Finding]:
    matcher = AnswerMatcher(classes, request.label_map)
    named = [value for value in found.labels[key] if matched.get(value) is not None]
    if not (decorated := {value: found.labels[key][value] for value in named if matcher.plainly(value) is None}):
        return []
    rows = counted(sum(decorated.values()), "prediction")
    message = f"{request.title(key)} has {rows} read without punctuation or emphasis: {with_counts(decorated)}."
    return [Finding("decorated-answers", message, key.name or None)]


def judge_unmatched(
    key: Key, matched: dict[Label, Label], classes: Sequence[Label], found: ColumnProfile, request: Request
) -> list[Finding]:
    strays = {value: rows for value, rows in found.labels[key].items() if matched.get(value, True) is None}
    if not strays:
        return []
    title, known = request.title(key), all_quoted(classes)
    rows = counted(sum(strays.values()), "prediction")
    matcher = AnswerMatcher(classes, request.label_map)
    if targets := [matcher.renamed(value) for value in strays if matcher.listed(value)]:
        raise InputError(
            f"{option('label_map')} renames a prediction to {quoted(targets[0])}, but the classes are {known}."
        )
    shown = with_counts({"" if value is None else value: count for value, count in strays.items()})
    if request.unmatched == "wrong":
        message = f"{title} has {rows} that name no class, counted as mistakes: {shown}."
        return [Finding(UNMATCHED, message, key.name or None)]
    if request.unmatched == "abstain":
        message = (
            f"{title} has {rows} that name no class, taken as abstentions: {shown}. Their share is the review_rate, "
            f"and the other metrics are for the rows that {'all models' if key.name else 'the model'} answered. A "
            "requirement counts them as mistakes, unless it also bounds review_rate."
        )
        return [Finding("abstentions", message, key.name or None)]
    numbers = {value: as_float(value) for value in strays}
    words = [value for value, number in numbers.items() if number is None and isinstance(value, str)]
    if any(number is not None and not number.is_integer() for number in numbers.values()):
        fix = f"If these are scores, use {spelled('cl.evaluate', '--score')}."
        if words:
            fix = f"If these are scores, they must all be numbers, and {quoted(words[0])} is not one."
    else:
        fix = (
            f"Rename them with {spelled('label_map=', '--map FROM=TO')}, admit them with {option('labels')}, "
            f"or count them as mistakes with {option('unmatched', 'wrong')}, or as abstentions with "
            f"{option('unmatched', 'abstain')}."
        )
        if len(strays) >= ROWS_TO_SUSPECT_IDS and len(matched) > 0.9 * sum(found.labels[key].values()):
            fix = f"Nearly every row has its own value: is it a column of ids? {fix}"
    raise InputError(f"{title} has {rows} outside the classes {known}: {with_counts(strays)}. {fix}", column=title)


def spelt_alike(families: Sequence[Sequence[Label]]) -> str:
    return "; ".join(all_quoted(family) for family in families[:4])


def letter_case_error(families: Sequence[Sequence[Label]]) -> InputError:
    return InputError(
        f"Some labels differ only in letter case ({spelt_alike(families)}). List the classes with {option('labels')}: "
        "both spellings to keep them apart, or one to merge them."
    )
