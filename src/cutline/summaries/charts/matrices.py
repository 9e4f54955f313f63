"""The chart of a confusion matrix."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from cutline.analysis.class_tables import with_unmatched
from cutline.analysis.multiclass import MulticlassModel
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.wording import told_apart
from cutline.counts.band import BandTable
from cutline.metrics.multilabel import hamming_loss
from cutline.render.figures import Matrix
from cutline.summaries.charts.subject import Subject

NO_CLASS = "(no class)"


def of_two_classes(subject: Subject, rates: bool) -> Matrix:
    shown = subject.fit_for("confusion", classes=False, marked=True)
    decided = shown[0].model.decided
    assert decided is not None
    tp, fp, fn, tn = decided.cells
    return _matrix(subject.names, [[tp, fn], [fp, tn]], rates, decided.table.weighted, list(subject.notes(shown, "At")))


def of_a_band(band: BandTable, names: Sequence[str], rates: bool) -> Matrix:
    cells = np.array([zone.known("weight")[:2] for zone in (band.upper, band.reviewed, band.passed)]).T
    return _matrix(names, cells, rates, band.upper.weighted, [], ("flag", "review", "pass"))


def of_many_classes(model: MulticlassModel, rates: bool, most: int) -> Matrix:
    """Of too many classes, those with the most mistakes. All other predictions share a last column."""
    whole, classes = with_unmatched(model), len(model.labels)
    mistakes = whole.sum(axis=1) + whole[:, :-1].sum(axis=0) - 2 * whole.diagonal()
    kept = np.sort((-mistakes).argsort(kind="stable")[:most])
    names, rest = [model.labels[place] for place in kept], np.delete(whole[kept], kept, axis=1).sum(axis=1)
    cells = whole[np.ix_(kept, kept)]
    if rest.any():
        names.append(NO_CLASS if len(kept) == classes else "(any other)")
        cells = np.column_stack([cells, rest])
    notes = [f"Shown: the {most} of {classes:,} classes with the most mistakes."] if most < classes else []
    return _matrix(names, cells, rates, model.cells.weighted, notes)


def of_many_labels(model: MultilabelModel, rates: bool) -> Matrix:
    cells = model.inference(hamming_loss).sample.cells
    tp, fp, fn, tn = model.counts.sums("weight").sum(axis=1)
    notes = ["Each row counts once for each label."]
    return _matrix(["has the label", "lacks it"], [[tp, fn], [fp, tn]], rates, cells.weighted, notes, ("flag", "pass"))


def _matrix(
    labels: Sequence[object],
    cells: Iterable[Iterable[float]],
    rates: bool,
    weighted: bool,
    notes: list[str],
    actions: Sequence[str] = (),
) -> Matrix:
    names = told_apart(labels)
    rows = [
        (actual, predicted, float(count))
        for actual, row in zip(names, cells, strict=False)
        for predicted, count in zip(actions or names, row, strict=True)
    ]
    table = pl.DataFrame(rows, schema=["actual", "predicted", "count"], orient="row")
    table = table.with_columns(rate=pl.col("count") / pl.col("count").sum().over("actual"))
    if weighted:
        notes.append("Sums of weights.")
    notes.append("Shares of each actual class." if rates else "Shaded by the share of each actual class.")
    return Matrix("Confusion matrix", table, rates, notes)
