"""A batch under its schema: which rows count, their classes, and what each adds to every sum."""

import numpy as np

from cutline.basics.arrays import Array, reverse_order
from cutline.inputs.batch import Batch
from cutline.inputs.coding import recode
from cutline.inputs.costs import CELLS
from cutline.inputs.request import (
    CLUSTER,
    DRAWN,
    FREQUENCY,
    GUESSED,
    OPTIONAL_ROLES,
    STRATUM,
    TRUTH,
    VALUE,
    WEIGHT,
    Key,
)
from cutline.inputs.rows import Rows, Sums
from cutline.inputs.schema import Schema

_POSITIVE, _NO_CLASS = 1, 2


def absent_rows(batch: Batch, schema: Schema) -> dict[Key, Array]:
    """For each column that has missing values, their rows."""
    needed = {key: own for key, own in batch.numbers.items() if key.role not in OPTIONAL_ROLES}
    absent = {key: own.missing for key, own in needed.items() if own.missing is not None}
    for key, places in schema.places.items():
        coded = batch.labels[key]
        unknown = [value not in places for value in coded.values]
        if any(unknown) and (rows := recode(coded, np.array(unknown))).any():
            absent[key] = rows if (weightless := batch.weightless) is None else rows & ~weightless
    return absent


def unlabelled_rows(batch: Batch, schema: Schema) -> Array:
    coded = batch.labels[TRUTH]
    return recode(coded, np.array([value not in schema.places[TRUTH] for value in coded.values]))


def select_rows(batch: Batch, schema: Schema) -> tuple[Array | None, int]:
    """The rows that count, unless all do, and how many are dropped for a missing value."""
    absent = list(absent_rows(batch, schema).values())
    dropped = int(np.count_nonzero(np.logical_or.reduce(absent))) if absent else 0
    if (weightless := batch.weightless) is not None:
        absent.append(weightless)
    return ~np.logical_or.reduce(absent) if absent else None, dropped


def value_places(batch: Batch, schema: Schema, key: Key) -> Array:
    """The class of each of a column's distinct values."""
    return np.array([schema.places[key].get(value, 0) for value in batch.labels[key].values], np.int64)


def class_places(batch: Batch, schema: Schema, key: Key) -> Array:
    return recode(batch.labels[key], value_places(batch, schema, key))


def identities(batch: Batch) -> dict[Key, Array]:
    return {key: batch.numbers[key].values.astype(np.int64) for key in (CLUSTER, STRATUM) if key in batch.numbers}


def weigh(batch: Batch) -> Sums:
    """The weights may be the caller's own array."""
    sums: Sums = {}
    if FREQUENCY in batch.numbers:
        sums["cases"] = batch.numbers[FREQUENCY].values.astype(float)
    if WEIGHT in batch.numbers:
        weight = batch.numbers[WEIGHT].values.astype(float, copy=False)
        sums["weight"] = weight * sums["cases"] if sums else weight
        sums["square"] = sums["weight"] * weight
    if DRAWN in batch.numbers:
        sums["drawn"] = batch.numbers[DRAWN].values * sums.get("cases", 1.0)
    if GUESSED in batch.numbers:
        guessed = batch.numbers[GUESSED].values
        sums["guessed"], sums["guess"] = guessed * sums.get("cases", 1.0), guessed * sums["weight"]
    return sums


def binary_rows(schema: Schema, batch: Batch) -> tuple[Rows, int]:
    """The rows that count, and how many were dropped for a missing value."""

    def is_class(key: Key, place: int) -> Array:
        return recode(batch.labels[key], value_places(batch, schema, key) == place)

    positive = is_class(TRUTH, _POSITIVE)
    scores = {}
    for name, kind in schema.kinds.items():
        if kind == "scores":
            values = batch.numbers[Key("score", name)].values
            scores[name] = reverse_order(values) if name in schema.reversed else values
            continue
        key = Key("prediction", name)
        scores[name] = is_class(key, _POSITIVE)
        if _NO_CLASS in schema.places[key].values():
            scores[name] = scores[name] | (is_class(key, _NO_CLASS) & ~positive)
    sums = weigh(batch)
    if schema.cost_terms:
        sums |= _price(batch, schema, positive, sums)
    if VALUE in batch.numbers:
        sums |= _values(batch, sums)
    design = identities(batch)
    rows = Rows(positive, scores, sums, design.get(CLUSTER), schema.grouping.codes(batch), design.get(STRATUM))
    kept, dropped = select_rows(batch, schema)
    return rows if kept is None else rows.take(kept), dropped


def _values(batch: Batch, sums: Sums) -> Sums:
    each = batch.numbers[VALUE].values.astype(float)
    if WEIGHT in batch.numbers:
        each *= batch.numbers[WEIGHT].values
    total = each * sums.get("cases", 1.0)
    with np.errstate(over="ignore"):
        return {"value": total, "value2": total * each, "value3": total * each * each}


def _price(batch: Batch, schema: Schema, positive: Array, sums: Sums) -> Sums:
    columns = [batch.numbers.get(Key("cost", cell)) for cell in CELLS]
    tp, fp, fn, tn = (
        constant if column is None else column.values.astype(float) * factor + constant
        for column, (constant, factor) in zip(columns, schema.cost_terms, strict=True)
    )
    cases = sums.get("cases", 1.0)
    priced = {}
    for decision, cost in (("flagged", np.where(positive, tp, fp)), ("passed", np.where(positive, fn, tn))):
        for kind, part in (("loss", np.maximum(cost, 0.0)), ("gain", np.maximum(-cost, 0.0))):
            if part.any():
                priced[f"{decision}_{kind}"] = part * sums.get("weight", cases)
                priced[f"{decision}_{kind}2"] = part * part * sums.get("square", cases)
    return priced
