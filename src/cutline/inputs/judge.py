"""A judge's cheap answers: labels where they are words or the classes' own numbers, and otherwise scores."""

from dataclasses import dataclass

import numpy as np

from cutline.basics import limits
from cutline.basics.arrays import Array
from cutline.basics.finding import Finding
from cutline.basics.options import spelled
from cutline.basics.wording import all_quoted
from cutline.inputs.answers import AnswerMatcher
from cutline.inputs.batch import Batch
from cutline.inputs.coding import as_categorical, recode
from cutline.inputs.encoding import class_places, select_rows
from cutline.inputs.labels import (
    Label,
    as_float,
    folded,
    in_plain_order,
    is_missing,
    looks_missing,
    understood,
)
from cutline.inputs.numbers import Numbers
from cutline.inputs.request import GUESSED, JUDGE, TRUTH, Key, Request
from cutline.inputs.schema import Schema
from cutline.inputs.vectors import Categorical

# Answers that name no class, such as "unsure", each tell rows apart. Beyond so many they count as one.
_MOST_STRAYS = 20
_OF_DESIGN = ("weight", "frequency", "cluster", "stratum", "labelling")


def judge_values(batch: Batch) -> set[Label] | None:
    """Its different answers, or None for numbers that cannot be classes."""
    if JUDGE in batch.labels:
        return set(batch.labels[JUDGE].values)
    numbers = batch.numbers[JUDGE]
    if numbers.starts_with_fractions():
        return None
    values = np.unique(numbers.present())
    return set(values.tolist()) if len(values) <= limits.CLASSES else None


def all_values(first: set[Label] | None, second: set[Label] | None) -> set[Label] | None:
    return None if first is None or second is None else first | second


@dataclass(frozen=True)
class Judge:
    # Each answer's place among the classes, or a later one if it names none. None for a judge that gives scores.
    places: dict[Label, int] | None
    # The place of every other answer, and of none.
    other: int = 0
    # The answers that name no class.
    strays: tuple[Label, ...] = ()

    @classmethod
    def of(cls, values: set[Label] | None, schema: Schema, request: Request) -> "Judge":
        if values is None:
            return cls(None)
        named = {label: place for place, label in enumerate(schema.labels) if label is not None}
        classes = {understood(label): place for label, place in (schema.places[TRUTH] | named).items()}
        matcher, places = AnswerMatcher(classes, request.label_map), {}
        answers = [value for value in values if not is_missing(value)]
        for value in answers:
            if (label := matcher.find(value)) is not None:
                places[value] = classes[label]
        strays = [value for value in answers if value not in places and not looks_missing(value)]
        # Scores may have an "unsure" among them.
        if 2 * sum(as_float(value) is not None for value in strays) > len(strays):
            return cls(None)
        other = len(schema.labels) + 1
        kinds = in_plain_order({folded(value) for value in strays})
        if len(kinds) <= _MOST_STRAYS:
            places |= {value: other + 1 + kinds.index(folded(value)) for value in strays}
        return cls(places, other, tuple(in_plain_order(set(strays))))

    def findings(self) -> list[Finding]:
        if not self.strays:
            return []
        message = (
            f"Some of the judge's answers name no class: {all_quoted(self.strays)}. They still tell rows apart, but "
            f"are left out of its agreement. If they mean a class, say which with {spelled('label_map=', '--map')}."
        )
        return [Finding("unmatched-judge", message)]

    def answers(self, batch: Batch) -> Array:
        """Places, or scores with NaN for none."""
        if self.places is None:
            if JUDGE in batch.labels:
                coded = batch.labels[JUDGE]
                return recode(coded, np.array(list(map(as_float, coded.values)), float))
            numbers = batch.numbers[JUDGE]
            return numbers.values if numbers.missing is None else np.where(numbers.missing, np.nan, numbers.values)
        coded = batch.labels[JUDGE] if JUDGE in batch.labels else _as_labels(batch)
        places = recode(coded, np.array([self.places.get(value, self.other) for value in coded.values], np.intp))
        missing = batch.numbers[JUDGE].missing if JUDGE in batch.numbers else None
        return places if missing is None else np.where(missing, self.other, places)


def _as_labels(batch: Batch) -> Categorical:
    return as_categorical(batch.numbers[JUDGE].values, "The judge", limits.CLASSES + 1)


def as_judged(schema: Schema, judge: Judge, name: str, batch: Batch) -> Batch:
    """The labelled rows, with the judge's score. For its labels, all rows are positive and score 1 where it agrees."""
    answers, truth = judge.answers(batch), class_places(batch, schema, TRUTH)
    kept = select_rows(batch, schema)[0]
    kept = np.ones(batch.rows, bool) if kept is None else kept
    if GUESSED in batch.numbers:
        kept &= ~batch.numbers[GUESSED].values
    if judge.places is None:
        kept, scores, positive = kept & ~np.isnan(answers), answers, truth == 1
    else:
        kept &= answers < len(schema.labels)
        scores, positive = (answers == truth).view(np.uint8), np.ones(batch.rows, bool)
    design = {key: own for key, own in batch.numbers.items() if key.role in _OF_DESIGN and key != GUESSED}
    labels = {TRUTH: Categorical(positive.view(np.uint8), [False, True])}
    return Batch(batch.rows, labels, design | {Key("score", name): Numbers(scores)}).take(kept)
