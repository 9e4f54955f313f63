"""The classes in the truth, and which of them each prediction names."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option, spelled
from cutline.basics.wording import counted, listed, quoted
from cutline.inputs.labels import Matcher, folded, in_order, missing_labels, spellings, with_counts
from cutline.inputs.profile import ColumnProfile, Locate, check_values
from cutline.inputs.request import TRUTH, Key, Request

ROWS_TO_SUSPECT_IDS = 50


@dataclass(frozen=True)
class Truth:
    """`label_of` maps each value in the column, unless it is missing, to its class."""

    label_of: dict[Any, Any]
    counts: Counter[Any]
    # The values that count as missing, in the truth and in each column of predictions.
    missing: dict[Key, set[Any]]


def read_truth(found: ColumnProfile, request: Request, from_file: bool, locate: Locate) -> Truth:
    """Also the one place where missing values and bad numbers are refused."""
    named = request.missing or ()
    missing = {TRUTH: missing_labels(found.values(TRUTH), named)}
    for name in request.predictions:
        key = Key("prediction", name)
        missing[key] = set() if request.unmatched == "wrong" else missing_labels(found.values(key), named)
    check_values(found, request, missing, locate)
    present = {value: rows for value, rows in found.labels[TRUTH].items() if value not in missing[TRUTH]}
    if not present:
        raise InputError(
            f"No rows are left: each of the {counted(found.rows, 'row')} has a missing value or no weight."
        )
    return relabelled(spellings(present, from_file), present, missing)


def relabelled(label_of: dict[Any, Any], rows: dict[Any, int], missing: dict[Key, set[Any]]) -> Truth:
    counts: Counter[Any] = Counter()
    for value, label in label_of.items():
        counts[label] += rows[value]
    return Truth(label_of, counts, missing)


def check_listed_once(labels: Sequence[Any]) -> None:
    if len(set(labels)) < len(labels):
        twice = next(label for label, times in Counter(labels).items() if times > 1)
        raise InputError(f"Each class may be listed once, but {option('labels')} has {quoted(twice)} twice.")


def onto_labels(truth: Truth, labels: Sequence[Any], found: ColumnProfile, title: str) -> Truth:
    """The truth in terms of the classes that the user listed."""
    check_listed_once(labels)
    matcher = Matcher(labels)
    if others := {label: rows for label, rows in truth.counts.items() if matcher.find(label) is None}:
        raise InputError(f"{title} has classes that {option('labels')} does not list: {with_counts(others)}.")
    label_of = {value: matcher.find(label) for value, label in truth.label_of.items()}
    return relabelled(label_of, found.labels[TRUTH], truth.missing)


def case_variants(counts: Counter[Any]) -> list[list[Any]]:
    """Labels that differ only in letter case, each family with its commonest first."""
    families: dict[Any, list[Any]] = {}
    for label in sorted(in_order(counts), key=lambda label: -counts[label]):
        families.setdefault(folded(label), []).append(label)
    return list(families.values())


def match_predictions(
    key: Key, classes: Collection[Any], found: ColumnProfile, request: Request, missing: Collection[Any]
) -> dict[Any, Any]:
    """Each predicted value's class, or None where it names none. Missing values are left out."""
    matcher = Matcher(classes)
    renames = request.label_map or {}
    renamer = Matcher(renames)
    matched = {}
    for value in found.labels[key]:
        if value not in missing:
            source = None if value is None else renamer.find(value)
            label = value if source is None else renames[source]
            matched[value] = None if label is None else matcher.find(label)
    return matched


def judge_unmatched(
    key: Key, matched: dict[Any, Any], classes: Sequence[Any], found: ColumnProfile, request: Request
) -> list[Finding]:
    strays = {value: found.labels[key][value] for value, label in matched.items() if label is None}
    if not strays:
        return []
    title, rows = request.titles()[key], counted(sum(strays.values()), "prediction")
    renames = request.label_map or {}
    renamer = Matcher(renames)
    if targets := [renames[old] for old in map(renamer.find, strays) if old is not None]:
        known = listed([quoted(label) for label in classes])
        raise InputError(
            f"{option('label_map')} renames a prediction to {quoted(targets[0])}, but the classes are {known}."
        )
    if request.unmatched == "wrong":
        shown = with_counts({"" if value is None else value: count for value, count in strays.items()})
        return [
            Finding("unmatched-predictions", f"{title} has {rows} that name no class, counted as mistakes: {shown}.")
        ]
    if any(isinstance(value, float) and not value.is_integer() for value in map(_as_float, strays)):
        fix = f"If these are scores, use {spelled('cl.evaluate', '--score')}."
    else:
        fix = (
            f"Rename them with {spelled('label_map=', '--map FROM=TO')}, admit them with {option('labels')}, "
            f"or count them as mistakes with {option('unmatched', 'wrong')}."
        )
        if len(strays) >= ROWS_TO_SUSPECT_IDS and len(matched) > 0.9 * sum(found.labels[key].values()):
            fix = f"Nearly every row has its own value: is it a column of ids? {fix}"
    known = listed([quoted(label) for label in classes])
    raise InputError(f"{title} has {rows} outside the classes {known}: {with_counts(strays)}. {fix}")


def _as_float(value: Any) -> Any:
    try:
        return float(value)
    except (TypeError, ValueError):
        return value
