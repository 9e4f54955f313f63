"""Validated rows: the class of each, its scores, and what it adds to every sum."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.inputs.batch import Batch
from cutline.inputs.binary import LabelEncoding
from cutline.inputs.coding import recode
from cutline.inputs.costs import CELLS, RowCost
from cutline.inputs.request import CLUSTER, FREQUENCY, STRATUM, TRUTH, WEIGHT, Key, Request

# Quantities that add up over rows. With f the frequency, w the weight and c a row's cost:
#   cases   f        weight  f*w      square  f*w*w
#   flagged_loss, passed_loss   f*w*c where c > 0, if the row is flagged or is not; *_gain likewise for -c
#   *_loss2, *_gain2            f*(w*c)**2
# What is left out is implied: cases by 1, weight and square by cases, costs by 0.
Sums: TypeAlias = dict[str, Any]


@dataclass
class Rows:
    """Higher scores always mean positive here, and predicted labels are boolean scores.

    The arrays may be the caller's own, so whoever keeps them takes a copy.
    """

    positive: Array
    scores: dict[str, Array]
    sums: Sums
    cluster: Array | None = None
    group: Array | None = None
    stratum: Array | None = None

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, which: Array | slice) -> "Rows":
        """By mask or index a copy, by slice a view."""
        return Rows(
            self.positive[which],
            {name: scores[which] for name, scores in self.scores.items()},
            {name: terms[which] for name, terms in self.sums.items()},
            None if self.cluster is None else self.cluster[which],
            None if self.group is None else self.group[which],
            None if self.stratum is None else self.stratum[which],
        )

    def copy(self) -> "Rows":
        """With its own classes, scores and clusters; the sums are never the caller's."""
        scores = {name: scores.copy() for name, scores in self.scores.items()}
        return Rows(self.positive.copy(), scores, self.sums, self.cluster, self.group, self.stratum)


def where(mask: Array, values: Array) -> Array:
    """`values[mask]`, perhaps as a read-only view. Polars filters several times faster than NumPy."""
    if len(values) < 20_000 or values.dtype.kind == "b" or values.dtype.char in "eg":
        return values.compress(mask)
    return pl.Series(values).filter(pl.Series(mask)).to_numpy()


def reverse_order(scores: Any) -> Any:
    """Its own inverse. Unlike negation, `~` cannot overflow an integer."""
    return -scores if scores.dtype.kind == "f" else ~scores


def complete_rows(batch: Batch, tables: dict[Key, Any]) -> Array | None:
    """Which rows have all their numbers, and labels that `tables` know. None if all do."""
    absent = [numbers.missing for numbers in batch.numbers.values() if numbers.missing is not None]
    for key, table in tables.items():
        coded = batch.labels[key]
        unknown = np.array([value not in table for value in coded.values])
        if unknown.any() and (rows := recode(coded, unknown)).any():
            absent.append(rows if (weightless := batch.weightless()) is None else rows & ~weightless)
    return ~np.logical_or.reduce(absent) if absent else None


def weigh(batch: Batch) -> Sums:
    sums: Sums = {}
    if FREQUENCY in batch.numbers:
        sums["cases"] = batch.numbers[FREQUENCY].values.astype(float)
    if WEIGHT in batch.numbers:
        weight = batch.numbers[WEIGHT].values.astype(float)
        sums["weight"] = weight * sums["cases"] if sums else weight
        sums["square"] = sums["weight"] * weight
    return sums


def binary_rows(batch: Batch, request: Request, encoding: LabelEncoding) -> tuple[Rows, int]:
    """The rows that count, and how many were dropped for a missing value."""
    positive = _marked(batch, encoding, TRUTH, True)
    scores = {}
    for name in request.scores:
        values = batch.numbers[Key("score", name)].values
        scores[name] = reverse_order(values) if name in request.reversed_scores else values
    for name in request.predictions:
        key = Key("prediction", name)
        scores[name] = _marked(batch, encoding, key, True)
        if None in encoding.is_positive[key].values():
            scores[name] = scores[name] | (_marked(batch, encoding, key, None) & ~positive)
    sums = weigh(batch)
    sums |= _price(batch, request, positive, sums)
    cluster = batch.numbers[CLUSTER].values.astype(np.intp) if CLUSTER in batch.numbers else None
    stratum = batch.numbers[STRATUM].values.astype(np.intp) if STRATUM in batch.numbers else None
    rows = Rows(positive, scores, sums, cluster, encoding.grouping.codes(batch), stratum)

    if (complete := complete_rows(batch, encoding.is_positive)) is not None:
        rows = rows.take(complete)
    dropped = batch.rows - len(rows)
    mass = rows.sums.get("weight", rows.sums.get("cases"))
    return (rows if mass is None or mass.all() else rows.take(mass > 0)), dropped


def _marked(batch: Batch, encoding: LabelEncoding, key: Key, mark: bool | None) -> Array:
    coded, table = batch.labels[key], encoding.is_positive[key]
    return recode(coded, np.array([table.get(value, False) is mark for value in coded.values], bool))


def _price(batch: Batch, request: Request, positive: Array, sums: Sums) -> Sums:
    if request.costs is None or not request.costs.vary_by_row:
        return {}
    tp, fp, fn, tn = (
        batch.numbers[Key("cost", cell)].values.astype(float) * cost.factor if isinstance(cost, RowCost) else cost
        for cell, cost in zip(CELLS, request.costs.cells, strict=True)
    )
    cases = sums.get("cases", 1.0)
    priced = {}
    for decision, cost in (("flagged", np.where(positive, tp, fp)), ("passed", np.where(positive, fn, tn))):
        for kind, part in (("loss", np.maximum(cost, 0.0)), ("gain", np.maximum(-cost, 0.0))):
            if part.any():
                priced[f"{decision}_{kind}"] = part * sums.get("weight", cases)
                priced[f"{decision}_{kind}2"] = part * part * sums.get("square", cases)
    return priced
