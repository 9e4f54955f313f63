"""What can be said of a model's answers only once the classes are known, and all rows have been seen."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from operator import add, and_, or_

import numpy as np

from cutline.basics.arrays import Array
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.wording import amount
from cutline.engines.store import Batches
from cutline.inputs.batch import Batch
from cutline.inputs.classes import UNMATCHED
from cutline.inputs.encoding import class_places, select_rows
from cutline.inputs.labels import Label
from cutline.inputs.metadata import Metadata
from cutline.inputs.missing import within_unit_range
from cutline.inputs.profile import ColumnProfile
from cutline.inputs.request import FREQUENCY, TRUTH, Key, Request
from cutline.inputs.scales import Markers, beyond_limits, judge_markers
from cutline.inputs.schema import Schema
from cutline.inputs.shapes import are_shares, no_logits, positive_comes_first
from cutline.inputs.tensors import TwoColumns

# So that a finite logit never states a certainty.
_LEAST, _MOST = np.finfo(float).tiny, np.nextafter(1.0, 0.0)
_ROWS_TO_DOUBT_LOGITS = 30


def settle_scores(
    batches: Batches, schema: Schema, metadata: Metadata, found: ColumnProfile, request: Request
) -> tuple[Batches, Metadata]:
    """Of two columns, keeps the positive class's. Checks markers against the measured values."""
    findings = [_with_cells(own, batches, schema) if own.code == UNMATCHED else own for own in metadata.findings]
    for key, markers in found.markers.items():
        if key not in found.ruled_out:
            beyond = batches.fold(partial(_beyond, key, markers), add)
            findings.append(judge_markers(markers, beyond.tolist(), request.title(key), key.name))
    if found.pairs:
        titles = {key: request.title(key) for key in found.pairs}
        first = [
            k for k in titles if positive_comes_first(request.columns[k], schema.labels, request.labels, titles[k])
        ]
        batches = batches.mapped(partial(_one_column, found.pairs, first))
        metadata = replace(
            metadata, pairs={key.name: TwoColumns(int(key not in first), bool(schema.logits)) for key in titles}
        )
    return batches, replace(metadata, findings=tuple(findings)) if findings else metadata


def doubt_logits(batches: Batches, schema: Schema, metadata: Metadata, rows: int) -> Metadata:
    """Where what is said to be logits looks like probabilities."""
    for name, kind in schema.kinds.items() if schema.logits else ():
        keys = schema.keys(name)
        if kind not in ("scores", "probabilities") or not batches.fold(partial(within_unit_range, keys), and_):
            continue
        if schema.task == "multiclass" and batches.fold(partial(_are_shares, keys), or_):
            raise no_logits()
        if rows >= _ROWS_TO_DOUBT_LOGITS:
            message = (
                f"The scores are taken as logits, but in all {rows:,} rows they lie in [0, 1]. If they are "
                f"probabilities already, leave out {option('logits', True)}."
            )
            doubt = Finding("logits-look-like-probabilities", message, name or None)
            metadata = replace(metadata, findings=(*metadata.findings, doubt))
    return metadata


def _are_shares(keys: list[Key], batch: Batch) -> bool:
    return are_shares(np.column_stack([batch.numbers[key].values for key in keys]))


def _beyond(key: Key, markers: Markers, batch: Batch) -> Array:
    return beyond_limits(markers, batch.numbers[key])


def _one_column(pairs: Collection[Key], first: Collection[Key], batch: Batch) -> Batch:
    kept = batch.without({Key("complement", key.name) for key in pairs})
    for key in first:
        # A batch in which every list is missing has no columns to choose from.
        values = batch.numbers.get(Key("complement", key.name), kept.numbers[key]).values
        kept.numbers[key] = replace(kept.numbers[key], values=values)
    return kept


def _with_cells(finding: Finding, batches: Batches, schema: Schema) -> Finding:
    if schema.task != "binary":
        return finding
    alarms, misses = batches.fold(partial(_unmatched, schema, Key("prediction", finding.model or "")), add)
    cells = f"They are {amount(alarms)} of the false alarms and {amount(misses)} of the misses."
    return replace(finding, message=f"{finding.message} {cells}")


def _unmatched(schema: Schema, key: Key, batch: Batch) -> Array:
    rows, kept = class_places(batch, schema, key) == len(schema.labels), select_rows(batch, schema)[0]
    rows = rows if kept is None else rows & kept
    cases = batch.numbers[FREQUENCY].values[rows] if FREQUENCY in batch.numbers else None
    return np.bincount(class_places(batch, schema, TRUTH)[rows], cases, 2)


def apart_from_abstentions(schema: Schema) -> tuple[Schema, Schema]:
    """One schema in which abstentions are missing answers, and one of two classes in which they alone are flagged."""
    no_class, answered, flagged = len(schema.labels), dict(schema.places), dict[Key, dict[Label, int]]()
    for key, places in schema.places.items():
        if key == TRUTH:
            flagged[key] = {value: min(place, 1) for value, place in places.items()}
        else:
            answered[key] = {value: place for value, place in places.items() if place != no_class}
            flagged[key] = {value: int(place == no_class) for value, place in places.items()}
    return replace(schema, places=answered), replace(schema, task="binary", labels=(False, True), places=flagged)


def sigmoid(logits: Array) -> Array:
    with np.errstate(over="ignore"):
        return (1 / (1 + np.exp(-logits.astype(float)))).clip(_LEAST, _MOST)


def with_sigmoid(schema: Schema, batch: Batch) -> Batch:
    numbers = dict(batch.numbers)
    for key in (Key("score", name) for name, kind in schema.kinds.items() if kind == "scores"):
        numbers[key] = replace(numbers[key], values=sigmoid(numbers[key].values))
    return replace(batch, numbers=numbers)
