"""Rows of which only some have a truth. In each stratum, the labelled ones are weighted to stand for all.

A stratum without any label stays whole, under a guessed class, and every bound allows for the other classes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.basics.arrays import Array, ratio, sums_by
from cutline.basics.finding import Finding
from cutline.basics.wording import all_quoted, counted, listed
from cutline.counts.contingency import ContingencyTable, count_cells, joined
from cutline.counts.strata import Stratifier, stratify
from cutline.engines import sizes
from cutline.engines.store import Batches, MemoryBatches, StoredBatches
from cutline.engines.traits import Trait, cases_of, traits_of
from cutline.inputs.batch import Batch
from cutline.inputs.encoding import class_places, unlabelled_rows
from cutline.inputs.judge import Judge
from cutline.inputs.labels import Label
from cutline.inputs.metadata import Labelling, Metadata
from cutline.inputs.numbers import Numbers
from cutline.inputs.profile import ColumnProfile, Locate
from cutline.inputs.request import DRAWN, GUESSED, STRATUM, TRUTH, WEIGHT, Key
from cutline.inputs.schema import Schema
from cutline.inputs.vectors import Categorical

UNLABELLED_RANGE = "unlabelled-range"
_MOST_IN_WORDS = 3


@dataclass(frozen=True)
class Strata:
    traits: Sequence[Trait]
    # Each combination of the traits' codes that occurs, in ascending order, and its stratum.
    cells: Array
    of_cell: Array
    # The cases in each stratum.
    rows: Array
    labelled: Array

    @classmethod
    def of(cls, batches: Batches, schema: Schema, traits: Sequence[Trait]) -> "Strata":
        counts = batches.fold(partial(_count, traits, schema), joined)
        *codes, has_label = counts.keys.values()
        cells, cell = np.unique(np.stack(codes, axis=1), axis=0, return_inverse=True)
        rows, labelled = (sums_by(cell.ravel(), len(cells), counts["cases"] * share) for share in (1, has_label))
        features = [Stratifier(own.kind, codes, own.customary) for own, codes in zip(traits, cells.T, strict=True)]
        of_cell = stratify(features, rows, labelled)
        return cls(traits, cells, of_cell, np.bincount(of_cell, rows), np.bincount(of_cell, labelled))

    def of_rows(self, batch: Batch) -> Array:
        """Follows the cells one trait at a time, as all their combinations are too many to number."""
        row, cell = np.zeros(batch.rows, np.intp), np.zeros(len(self.cells), np.intp)
        for trait, codes in zip(self.traits, self.cells.T, strict=True):
            span = int(codes.max()) + 1
            known, cell = np.unique(cell * span + codes, return_inverse=True)
            row = known.searchsorted(row * span + trait.codes(batch)).clip(max=len(known) - 1)
        return self.of_cell[row]

    @property
    def incomplete(self) -> Array:
        """The strata whose rows lack some other value. They stay as they are, to be dropped and counted."""
        return np.bincount(self.of_cell, self.cells[:, 0]) > 0

    @property
    def unknown(self) -> Array:
        return (self.labelled == 0) & ~self.incomplete


def _count(traits: Sequence[Trait], schema: Schema, batch: Batch) -> ContingencyTable:
    columns = [*(trait.codes(batch) for trait in traits), ~unlabelled_rows(batch, schema)]
    cases = cases_of(batch)
    keys = {Key("group", str(place)): codes for place, codes in enumerate(columns)}
    rows = ContingencyTable(keys, {} if cases is None else {"cases": cases})
    return count_cells(rows, [int(codes.max(initial=0)) + 1 for codes in columns])


def with_unlabelled(
    batches: Batches, schema: Schema, metadata: Metadata, judge: Judge | None, locate: Locate
) -> tuple[Batches, Schema, Metadata]:
    """Only the rows that are still needed, with their weights and strata."""
    strata = Strata.of(batches, schema, traits_of(batches, schema, judge, metadata.stratified))
    complete, unknown = ~strata.incomplete, strata.unknown
    labelling = Labelling(*(int(own.sum()) for own in (strata.rows[complete], strata.labelled[complete])))
    findings = metadata.findings
    if unknown.any():
        findings += (_which_to_label(strata, partial(_first_row, strata, batches, locate)),)
    few = strata.labelled.sum() + strata.rows[unknown].sum() <= sizes.ROWS_GATHERED
    weighted = batches.mapped(partial(_weighted, strata, schema, few or isinstance(batches, MemoryBatches)))
    if isinstance(weighted, StoredBatches):
        weighted = replace(weighted, few=few)
    own: dict[Label, int] = {place: place for place in range(len(schema.labels))}
    places = schema.places | {TRUTH: own}
    return weighted, replace(schema, places=places), replace(metadata, labelling=labelling, findings=findings)


def one_class_labelled(found: ColumnProfile, schema: Schema) -> list[Finding]:
    places = schema.places[TRUTH]
    if len(seen := {places[value]: value for value in found.labels[TRUTH] if value in places}) > 1:
        return []
    message = f"Every label is {all_quoted(seen.values())}, and so the unlabelled rows are taken to be mostly that too."
    return [Finding("one-class-labelled", f"{message} If an empty cell means the other class, fill that in.")]


def _weighted(strata: Strata, schema: Schema, with_strata: bool, batch: Batch) -> Batch:
    kept = ~unlabelled_rows(batch, schema)
    if (whole := strata.unknown | strata.incomplete).any():
        kept |= whole[strata.of_rows(batch)]
    batch = batch.take(kept)
    stratum, unlabelled = strata.of_rows(batch), unlabelled_rows(batch, schema)
    guessed = strata.unknown[stratum]
    lacking = len(schema.labels)
    places = np.where(unlabelled, np.where(guessed, 0, lacking), class_places(batch, schema, TRUTH))
    batch.labels[TRUTH] = Categorical(places, [*range(lacking), None])

    stands_for = ratio(strata.rows, strata.labelled, 1)[stratum]
    weights = batch.numbers.get(WEIGHT, Numbers(np.ones(batch.rows)))
    batch.numbers[WEIGHT] = replace(weights, values=weights.values * stands_for)
    if with_strata:
        batch.numbers[STRATUM] = replace(batch.numbers.get(STRATUM, Numbers(stratum)), values=stratum)
        batch.numbers[DRAWN] = Numbers(1 / stands_for)
    if strata.unknown.any():
        batch.numbers[GUESSED] = Numbers(guessed)
    return replace(batch)


def _first_row(strata: Strata, batches: Batches, locate: Locate, stratum: int) -> str:
    assert isinstance(batches, MemoryBatches)
    return locate(int((strata.of_rows(batches.batch) == stratum).argmax()))


def _which_to_label(strata: Strata, first_row: Callable[[int], str]) -> Finding:
    def kind(stratum: int) -> str:
        cells = strata.cells[strata.of_cell == stratum]
        rows = counted(strata.rows[stratum], "row")
        if len(strata.traits) > 1 and strata.traits[1].kind == "given":
            own = strata.cells[:, 1] == cells[0, 1]
            if (strata.of_cell[own] == stratum).all():
                return f"the {rows} in the same stratum as {first_row(stratum)}"
        # The fewest traits that single the stratum out.
        inside = [np.isin(codes, own) for codes, own in zip(strata.cells.T, cells.T, strict=True)]
        for place, trait in enumerate(strata.traits):
            if trait.kind == "range":
                inside[place] = (strata.cells[:, place] >= cells[:, place].min()) & (
                    strata.cells[:, place] <= cells[:, place].max()
                )
        needed = list(range(len(inside)))
        for place in sorted(needed, key=lambda place: bool(strata.traits[place].labels or place > 1)):
            others = [inside[other] for other in needed if other != place]
            if others and (strata.of_cell[np.logical_and.reduce(others)] == stratum).all():
                needed.remove(place)
        traits = [strata.traits[place].described(np.unique(cells[:, place])) for place in needed]
        return f"the {rows} with {listed([trait for trait in traits if trait])}"

    largest = np.argsort(-strata.rows * strata.unknown, kind="stable")[: strata.unknown.sum()]
    kinds = [kind(stratum) for stratum in largest[:_MOST_IN_WORDS]]
    if len(largest) > _MOST_IN_WORDS:
        kinds.append(counted(strata.rows[largest[_MOST_IN_WORDS:]].sum(), "more row"))
    message = (
        f"There is no label among {'; nor among '.join(kinds)}. Where a metric depends on them, its interval spans "
        "all that they could be, and its value is only the middle of that. Label some of these rows, drawn at random."
    )
    return Finding(UNLABELLED_RANGE, message)
