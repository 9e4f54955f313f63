"""Many labels: which column holds which, and batches in one form, however they were given."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.wording import all_quoted, counted, quoted
from cutline.inputs.batch import Batch
from cutline.inputs.classes import case_variants, check_listed_once, letter_case_error
from cutline.inputs.coding import recode
from cutline.inputs.label_names import places_among
from cutline.inputs.label_tables import LabelTable, labels_in
from cutline.inputs.labels import (
    Label,
    Matcher,
    as_float,
    folded,
    in_plain_order,
    is_default_pair,
    is_missing,
    missing_labels,
    spellings,
)
from cutline.inputs.multiclass import checked_labels
from cutline.inputs.numbers import Numbers
from cutline.inputs.profile import ColumnProfile, check_values
from cutline.inputs.request import TRUTH, Key, Request
from cutline.inputs.vectors import Categorical

_NOT_FOR_LABELS = ("lower_is_positive", "one_vs_rest", "label_map", "partly_labelled", "judge", "value")
# Stands for the truth among the models' names.
_TRUE = None


def indicator(place: int) -> Key:
    """The column that says which rows have a label."""
    return Key("truth", f"label {place}")


class MultilabelRequest(Request):
    def __post_init__(self) -> None:
        unused = [name for name in _NOT_FOR_LABELS if (given := getattr(self, name)) is not None and given is not False]
        unused += ["unmatched"] * (self.unmatched != "error")
        if unused:
            raise InputError(f"{option(unused[0])} is not available with many labels. Evaluate one label at a time.")
        if self.costs is not None and self.costs.vary_by_row:
            raise InputError("With many labels, each cost is one number. For costs by row, evaluate each label alone.")
        super().__post_init__()
        self.truth = self._table(self.truth, _TRUE)
        self.models = {name: self._table(model, name) for name, model in self.models.items()}

    def _tables(self) -> dict[str, Any]:
        return {}

    def _check_task(self) -> None:
        if self.labels is not None:
            check_listed_once(checked_labels(self.labels))

    def _table(self, given: object, model: str | None) -> LabelTable:
        table = LabelTable.of(given, _title(model), self.data is not None)
        return table if self.labels is None else table.narrowed(self.labels, _title(model))

    @property
    def label_tables(self) -> dict[str | None, Any]:
        return dict([(_TRUE, self.truth), *self.models.items()])

    @property
    def undecided(self) -> bool:
        return False

    @property
    def patterns(self) -> list[str]:
        return [table.pattern for table in self.label_tables.values() if table.pattern is not None]

    def matched(self, names: Sequence[Hashable]) -> Self:
        """The longest pattern picks first, so that 'y_*' leaves 'y_pred_*' alone."""
        free, tables = list(names), self.label_tables
        for model in sorted(tables, key=lambda model: -len(tables[model].pattern or "")):
            if tables[model].pattern is not None:
                tables[model] = tables[model].matched(free, _title(model))
                free = [name for name in free if name not in tables[model].columns]
        return replace(self, truth=tables[_TRUE], models={name: tables[name] for name in self.models})

    def keys(self, model: str | None) -> list[Key]:
        table, name = self.label_tables[model], _title(model)
        if table.listed:
            return [Key("labels", name)]
        names = [f"{name} column {place}" for place in range(1, len(table.columns) + 1)]
        return [Key("truth" if model is _TRUE else "score", own) for own in names]

    @lazy
    def columns(self) -> dict[Key, object]:
        tables = self.label_tables.items()
        own = {
            key: column for model, table in tables for key, column in zip(self.keys(model), table.columns, strict=True)
        }
        return own | self.row_columns

    def title(self, key: Key) -> str:
        return super().title(key) if isinstance(self.columns[key], str) or key in self.row_columns else key.name


def _title(model: str | None) -> str:
    if model is _TRUE:
        return spelled("y_true", "--truth")
    return f"The model {model!r}" if model else spelled("y_score", "The model")


@dataclass(frozen=True)
class LabelEncoding:
    """Puts a batch in one form: booleans under each `indicator`, and a column of numbers for each model and label.

    Its truth is then whether a row has any label, or None if some label is unknown.
    """

    labels: tuple[Label, ...]
    # For the truth and each model: its column for each label, or its one column of lists.
    sources: dict[str | None, list[Key]]
    # What the values of the truth's columns, and those of lists, stand for. A value that is not here is missing.
    positive: dict[Label, bool]
    members: dict[Key, dict[Label, list[int]]]
    findings: tuple[Finding, ...]

    def keys(self, model: str) -> list[Key]:
        return [Key("score", f"{model} label {place}") for place in range(len(self.labels))]

    def __call__(self, batch: Batch) -> Batch:
        encoded = batch.without({key for keys in self.sources.values() for key in keys})
        for model, keys in self.sources.items():
            if keys[0] in self.members:
                columns = self._from_lists(batch.labels[keys[0]], self.members[keys[0]])
            else:
                columns = [
                    self._from_truth(batch.labels[key]) if model is _TRUE else batch.numbers[key] for key in keys
                ]
            if model is not _TRUE:
                encoded.numbers |= zip(self.keys(model), columns, strict=True)
                continue
            codes = np.zeros(batch.rows, np.uint8)
            for place, column in enumerate(columns):
                encoded.numbers[indicator(place)] = Numbers(column.values.view(bool))
                codes |= column.values if column.missing is None else np.where(column.missing, 2, column.values)
            encoded.labels[TRUTH] = Categorical(np.minimum(codes, 2), [False, True, None])
        return encoded

    def _from_truth(self, coded: Categorical) -> Numbers:
        positive = recode(coded, np.array([self.positive.get(value, False) for value in coded.values]))
        return Numbers(positive.view(np.uint8), _unknown(coded, self.positive))

    def _from_lists(self, coded: Categorical, members: dict[Label, list[int]]) -> list[Numbers]:
        distinct = np.zeros((len(self.labels), len(coded.values)), np.uint8)
        for code, value in enumerate(coded.values):
            distinct[members.get(value, []), code] = 1
        missing = _unknown(coded, members)
        return [Numbers(own.take(coded.codes), missing) for own in distinct]


def _unknown(coded: Categorical, known: dict[Label, Any]) -> Array | None:
    unknown = np.array([value not in known for value in coded.values])
    return rows if unknown.any() and (rows := recode(coded, unknown)).any() else None


def resolve_labels(found: ColumnProfile, request: MultilabelRequest) -> LabelEncoding:
    tables, named = request.label_tables, request.missing or ()
    values = {key: [*found.values(key), *found.uncounted.get(key, ())] for key in found.labels}
    missing = {key: missing_labels(own, named) for key, own in values.items() if key.role == "truth"}
    lists = {key: _lists(own, request, key) for key, own in values.items() if key.role == "labels"}
    missing |= {key: set(values[key]) - own.keys() for key, own in lists.items()}
    check_values(found, request, missing)
    labels = _labels(request, lists, found)
    sources = {
        model: request.keys(model) if table.listed else _in_order(request, model, labels)
        for model, table in tables.items()
    }
    matcher, place_of = Matcher(labels), {label: place for place, label in enumerate(labels)}
    members, findings = {}, list[Finding]()
    for key, own in lists.items():
        places = {label: place_of.get(matcher.find(label)) for label in set().union(*own.values())}
        members[key] = {value: [p for p in map(places.get, each) if p is not None] for value, each in own.items()}
        findings += _left_out([label for label, place in places.items() if place is None], labels, request, key)
    present = {key: set(values[key]) - missing[key] for key in missing.keys() - lists.keys()}
    return LabelEncoding(tuple(labels), sources, _positives(present, request), members, tuple(findings))


def _lists(values: Sequence[Label], request: Request, key: Key) -> dict[Label, list[Label]]:
    """Among texts such as `a;b`, an empty cell has no labels. Among lists, which can be empty, it is missing."""
    can_be_empty = any(isinstance(value, tuple) or str(value).strip() == "[]" for value in values)
    codes = missing_labels(values, request.missing or ())
    lists = {
        value: labels_in(value) for value in values if value not in codes or (is_missing(value) and not can_be_empty)
    }
    for label in set().union(*lists.values()):
        if 0 < abs(as_float(label) or 0) < 1 or (isinstance(label, float) and not label.is_integer()):
            raise InputError(
                f"{request.title(key)} is one column, so it must list each row's labels, but it holds {label}. "
                "Scores need a column for each label: a matrix, a frame, or a pattern such as 'p_*' or 'scores[*]'."
            )
    # Lists of one length in which 0 or 1 comes twice are no sets of labels.
    if len({len(own) for own in lists.values()}) == 1 and all(
        set(map(folded, own)) <= {0, 1} for own in lists.values()
    ):
        twice = next((own for own in lists.values() if len(set(own)) < len(own)), None)
        if twice is not None:
            name = column if isinstance(column := request.columns[key], str) else "labels"
            raise InputError(
                f"{request.title(key)} holds lists such as {quoted(twice)}, which mark labels and do not name them. "
                f"Give a column for each label, as with the pattern {quoted(f'{name}[*]')}."
            )
    return lists


def _labels(
    request: MultilabelRequest, lists: dict[Key, dict[Label, list[Label]]], found: ColumnProfile
) -> list[Label]:
    """As the user lists them; or else as the truth's columns are named, or as those of a model are."""
    tables = request.label_tables
    if request.labels is not None:
        return request.labels
    listed = set().union(*(each for own in lists.values() for each in own.values()))
    for model, table in tables.items():
        if table.names and (model is _TRUE or table.by_name or not lists or _names_some(table, listed)):
            return list(table.names)
    width = next((len(table.columns) for table in tables.values() if not table.listed), None)
    spelt = set(spellings(listed, found.origin.from_file).values())
    if width is not None and all(isinstance(label, int) and 0 <= label < width for label in spelt):
        return list(range(width))
    if not 1 <= len(spelt) <= limits.CLASSES:
        raise InputError(f"There may be 1 to {limits.CLASSES:,} labels, but the lists name {len(spelt):,}.")
    if mixed := [family for family in case_variants(dict.fromkeys(spelt, 1)) if len(family) > 1]:  # type: ignore[arg-type]
        raise letter_case_error(mixed)
    return in_plain_order(spelt)


def _names_some(table: LabelTable, listed: set[Label]) -> bool:
    return any(Matcher(table.names).find(label) is not None for label in listed)


def _in_order(request: MultilabelRequest, model: str | None, labels: Sequence[Label]) -> list[Key]:
    table, keys, title = request.label_tables[model], request.keys(model), _title(model)
    places = places_among(labels, table.names, title) if table.names else None
    if len(keys) != len(labels) or (places is None and table.by_name):
        have = f"columns for {all_quoted(table.names)}" if table.names else counted(len(keys), "column")
        raise InputError(
            f"{title} has {have}, but the {len(labels):,} labels are {all_quoted(labels)}. "
            f"Give a column for each, or list the labels with {option('labels')}."
        )
    return keys if places is None else [keys[place] for place in places]


def _left_out(others: list[Label], labels: Sequence[Label], request: Request, key: Key) -> Iterator[Finding]:
    start = f"{request.title(key)} also lists {all_quoted(in_plain_order(others))}"
    if others and request.labels is None:
        raise InputError(
            f"{start}, but the columns are for {all_quoted(labels)}. Give a column for each label, or name those to "
            f"evaluate with {option('labels')}."
        )
    if others:
        yield Finding("labels-left-out", f"{start}, which {option('labels')} leaves out.")


def _positives(present: dict[Key, set[Label]], request: Request) -> dict[Label, bool]:
    """Whether each value in the truth's columns says that a row has the label."""
    positive, seen = 1 if request.pos_label is None else folded(request.pos_label), set[Label]()
    for key in (key for key in request.columns if key in present):
        seen |= set(map(folded, present[key]))
        if len(seen - {positive}) > 1 or (request.pos_label is None and not is_default_pair(seen)):
            raise InputError(
                f"The truth for a label is 0 or 1, but with {request.title(key)} the values are "
                f"{all_quoted(in_plain_order(seen))}. Name the one that means yes with {option('pos_label')}, and any "
                f"that means unknown with {option('missing')}.",
                column=request.title(key),
            )
    if request.pos_label is not None and positive not in seen:
        raise InputError(f"No column of the truth holds {quoted(request.pos_label)}.")
    return {value: folded(value) == positive for own in present.values() for value in own}


def holds_decisions(keys: Sequence[Key], batch: Batch) -> bool:
    """Whether a model's columns hold only 0 and 1."""
    columns = (batch.numbers[key].present() for key in keys)
    return all(((own == 0) | (own == 1)).all() for own in columns)
