"""The requested columns of some rows, loaded but not yet judged."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError, NotANumberError, TooManyValuesError
from cutline.basics.lazy import lazy
from cutline.basics.wording import counted
from cutline.inputs.coding import as_categorical
from cutline.inputs.identities import as_identities
from cutline.inputs.label_tables import as_label_lists
from cutline.inputs.labels import Label, Matcher
from cutline.inputs.nested import columns_named
from cutline.inputs.numbers import Numbers, as_numbers, holds_text, without_codes
from cutline.inputs.request import FREQUENCY, IDENTITY_ROLES, TRUTH, WEIGHT, Key, Request
from cutline.inputs.scales import Markers, ordered_levels, with_markers
from cutline.inputs.shapes import both_columns, matrix_of, one_hot_classes
from cutline.inputs.times import as_times
from cutline.inputs.vectors import Categorical, Vector, as_vector, check_alignment, widened

MOST_DISTINCT = {
    "truth": limits.CLASSES,
    "prediction": limits.DISTINCT_PREDICTIONS,
    "labels": limits.LABEL_LISTS,
    "judge": limits.DISTINCT_PREDICTIONS,
    "group": limits.GROUPS,
    "time": limits.HOURS,
}


@dataclass
class Batch:
    rows: int
    labels: dict[Key, Categorical]
    numbers: dict[Key, Numbers]
    # For each model that cannot be read as scores, the first row that is no number, and what it holds.
    words: dict[Key, tuple[int, object]] = field(default_factory=dict)
    markers: dict[Key, Markers] = field(default_factory=dict)

    @lazy
    def weightless(self) -> Array | None:
        """The rows whose weight or frequency is 0, if there are any. Their labels name no class."""
        zeros = []
        for key in (WEIGHT, FREQUENCY):
            own = self.numbers.get(key)
            if own is not None and not own.values.all():
                zeros.append(own.values == 0 if own.missing is None else (own.values == 0) & ~own.missing)
        return np.logical_or.reduce(zeros) if zeros else None

    def without(self, keys: Collection[Key]) -> "Batch":
        labels = {key: own for key, own in self.labels.items() if key not in keys}
        return Batch(self.rows, labels, {key: own for key, own in self.numbers.items() if key not in keys})

    def take(self, mask: Array) -> "Batch":
        labels = {key: Categorical(own.codes[mask], own.values) for key, own in self.labels.items()}
        return Batch(int(np.count_nonzero(mask)), labels, {key: own.take(mask) for key, own in self.numbers.items()})


def load(request: Request, frame: object = None) -> Batch:
    """`frame` holds the columns that the request gives by name."""
    titles = {key: request.title(key) for key in request.columns}
    given = request.columns
    if frame is not None:
        widths = {table.lists: len(table.columns) for table in request.tables.values() if table.lists}
        named = columns_named(frame, [own for own in given.values() if isinstance(own, str)], widths)
        given = {key: named[own] if isinstance(own, str) else own for key, own in given.items()}
    check_alignment([(titles[key], column) for key, column in given.items()])
    first = next(iter(given))
    batch = Batch(0, {}, {})
    for key, column in given.items():
        if key.role == "prediction" and request.undecided:
            continue  # It is loaded with its scores, as a stream can be read only once.
        title, is_model = titles[key], key.role == "score" and not request.tables and request.task != "multilabel"
        is_pair, levels = False, ordered_levels(column) if is_model else None
        if key == TRUTH and (matrix := matrix_of(column, title)) is not None:
            column = one_hot_classes(matrix, column, request.labels, title)
        elif is_model and request.settles_scores and (matrix := matrix_of(column, title)) is not None:
            (complement, column), is_pair = both_columns(matrix, request.logits, title), True
            batch.numbers[Key("complement", key.name)] = Numbers(complement)
        read = as_label_lists if key.role == "labels" else as_vector
        vector = as_times(column, title, request.calendar) if key.role == "time" else read(column, title)
        if key == first:
            batch.rows = len(vector)
        elif len(vector) != batch.rows:
            raise InputError(
                f"Every column needs a value for each row, but {titles[first]} has {counted(batch.rows, 'row')} "
                f"and {title} has {len(vector):,}.",
                column=title,
            )
        if key.role == "group":
            _load_groups(batch, key, vector, title, request)
        elif key.role == "judge" and not holds_text(vector):
            batch.numbers[key] = as_numbers(vector, title)
        elif key.role in MOST_DISTINCT:
            batch.labels[key] = as_categorical(vector, title, MOST_DISTINCT[key.role])
        elif key.role in IDENTITY_ROLES:
            batch.numbers[key] = as_identities(vector)
        elif levels and not (request.undecided and _name_classes(levels[0], batch)):
            batch.numbers[key] = levels[1]
        elif key.role == "score" and request.undecided and not is_pair:
            _load_either(batch, key, vector, title, request)
        elif is_model:
            _load_scores(batch, key, vector, title, request)
        else:
            batch.numbers[key] = as_numbers(vector, title)
    return batch


def _name_classes(levels: list[Label], batch: Batch) -> bool:
    matcher = Matcher(batch.labels[TRUTH].values)
    return any(matcher.find(level) is not None for level in levels)


def _load_scores(batch: Batch, key: Key, vector: Vector, title: str, request: Request) -> None:
    if not request.settles_scores:
        batch.numbers[key] = as_numbers(vector, title)
        return
    batch.numbers[key], markers = with_markers(vector, title)
    if markers:
        batch.markers[key] = markers


def _load_either(batch: Batch, key: Key, vector: Vector, title: str, request: Request) -> None:
    """As scores and as predicted labels, as far as the values allow each."""
    as_labels = Key("prediction", key.name)
    if text := holds_text(vector):
        with suppress(TooManyValuesError):
            vector = batch.labels[as_labels] = as_categorical(vector, title, limits.DISTINCT_PREDICTIONS)
    try:
        _load_scores(batch, key, vector, title, request)
    except NotANumberError as error:
        if as_labels not in batch.labels:
            raise
        batch.words[key] = error.row, error.value
    many_classes = request.task is None and len(batch.labels[TRUTH].values) > 2
    if not text and (many_classes or not batch.numbers[key].starts_with_fractions()):
        with suppress(TooManyValuesError):
            batch.labels[as_labels] = as_categorical(vector, title, limits.CLASSES)


def _load_groups(batch: Batch, key: Key, vector: Vector, title: str, request: Request) -> None:
    """As labels or, if there are too many, as numbers that may yet go into ranges."""
    vector = widened(vector)
    try:
        batch.labels[key] = as_categorical(vector, title, limits.GROUPS)
    except TooManyValuesError as too_many:
        try:
            batch.numbers[key] = as_numbers(without_codes(vector, request.missing or ()), title)
        except InputError:
            raise too_many from None
