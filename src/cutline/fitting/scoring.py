"""Scores for held-out rows, or for every row from a model of the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.basics.wording import counted, quoted
from cutline.engines.dataset import read_classes
from cutline.files import Wanted, open_files
from cutline.fitting.features import Features
from cutline.fitting.logistic import PENALTY_IF_SEPARATED, fit_logistic
from cutline.fitting.row_filter import RowFilter
from cutline.inputs.binary import Classes
from cutline.inputs.request import Request
from cutline.inputs.rows import Rows

SCORE = "score"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`labels` names the truth and the clusters. Without a `test`, there are `folds`."""

    labels: Request
    test: RowFilter | None
    folds: int
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    penalty: float = 0.0
    seed: int = 0

    @property
    def copied(self) -> list[str]:
        named = [self.labels.truth, *self.ignore, self.labels.cluster]
        return list(dict.fromkeys(name for name in named if name is not None))


@dataclass(frozen=True)
class Scores:
    table: pl.DataFrame
    classes: Classes
    features: Features
    # Of each model.
    training_rows: list[int]
    deviances: list[float]
    separated: bool
    dropped: int
    findings: tuple[Finding, ...]
    paths: tuple[Path, ...]


def score_file(sources: Sequence[str], sheet: str | None, recipe: Recipe) -> Scores:
    clauses = recipe.test.clauses if recipe.test else []
    wanted = Wanted(
        tuple(dict.fromkeys([*recipe.copied, *recipe.categorical, *(c.column for c in clauses if not c.of_numbers)])),
        tuple(dict.fromkeys(clause.column for clause in clauses if clause.of_numbers)),
        rest=True,
    )
    not_features = [*recipe.copied, *(clause.column for clause in clauses)]
    _check_names(recipe, not_features)
    files = open_files(sources, wanted, sheet=sheet)
    announce("Reading")
    frame = files.read()
    rows, kept, metadata = read_classes(recipe.labels, frame, files.locate)
    frame = frame[kept]

    def locate(row: int) -> str:
        return files.locate(int(kept[row]))

    if not (columns := [name for name in frame.columns if name not in not_features]):
        raise InputError("No column is left as a feature: each is the truth, ignored, or named in --test.")
    features = Features.of(frame[columns], recipe.categorical, locate)
    order = _in_any_order(features, rows, frame[recipe.copied])
    features, rows = features.take(order), rows.take(order)
    fold = np.where(recipe.test.holds(frame, locate)[order], 0, -1) if recipe.test else _folds(rows, recipe)
    scores, facts, findings = _score(features, rows, fold, recipe, metadata.classes)
    back = order.argsort()
    table = frame[recipe.copied].with_columns(pl.Series(SCORE, scores[back])).filter(fold[back] >= 0)
    findings = [*metadata.findings, *findings, *features.findings()]
    return Scores(
        table,
        metadata.classes,
        features,
        dropped=metadata.dropped,
        findings=tuple(findings),
        paths=files.paths,
        **facts,
    )


def _check_names(recipe: Recipe, not_features: list[str]) -> None:
    if clash := next((name for name in recipe.copied if name.strip().casefold() == SCORE), None):
        raise InputError(f"The scores are written as '{SCORE}', so column {quoted(clash)} cannot be copied. Rename it.")
    barred = {name.strip().casefold() for name in not_features}
    if both := next((name for name in recipe.categorical if name.strip().casefold() in barred), None):
        raise InputError(
            f"--categorical is for features, but {quoted(both)} is the truth, ignored, or named in --test."
        )


def _in_any_order(features: Features, rows: Rows, copied: pl.DataFrame) -> Array:
    """An order that depends on the rows alone, so that a shuffled file gets the same folds and the same digits."""
    keys = [rows.positive, *features.numbers.values(), *features.categories.values(), *copied]
    keyed = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
    return keyed.select(pl.arg_sort_by(keyed.columns)).to_series().to_numpy()


def _folds(rows: Rows, recipe: Recipe) -> Array:
    """Dealt like cards, in order of class, so that each fold has its share of both. A cluster stays together."""
    unit = np.arange(len(rows)) if rows.cluster is None else np.unique(rows.cluster, return_inverse=True)[1]
    share = np.bincount(unit, rows.positive) / np.bincount(unit)
    if not 2 <= recipe.folds <= len(share):
        of = "rows" if rows.cluster is None else "clusters"
        raise InputError(f"--folds lies from 2 to the number of {of}, {len(share):,}, but is {recipe.folds:,}.")
    dealt = np.lexsort([np.random.default_rng(recipe.seed).random(len(share)), share])
    return (dealt.argsort() % recipe.folds)[unit]


def _score(
    features: Features, rows: Rows, fold: Array, recipe: Recipe, classes: Classes
) -> tuple[Array, dict[str, Any], list[Finding]]:
    """A `fold` of -1 is only trained on."""
    if fold.min() == fold.max():
        raise InputError(f"--test holds for {'no' if fold[0] else 'every'} row, but must leave some on each side.")
    scores, sizes, deviances, separated, unseen = np.full(len(rows), np.nan), [], [], 0, 0
    for number in range(models := int(fold.max()) + 1):
        announce(f"Fitting model {number + 1} of {models}")
        training = fold != number
        if (seen := rows.positive[training]).all() or not seen.any():
            lacking = classes.names[bool(seen.all())]
            raise InputError(f"A model needs both classes to learn from, but its training rows hold no {lacking} row.")
        fitted = fit_logistic(features.inputs(training), rows.positive, training, recipe.penalty)
        scores[~training] = fitted.scores[~training]
        sizes.append(len(seen))
        deviances.append(fitted.deviance)
        separated, unseen = separated + fitted.separated, unseen + int(features.unseen(training).sum())
    findings = []
    if separated:
        where = f" in {separated} of {models} folds" * (models > 1)
        message = (
            f"The features separate the classes{where}, wholly or in part, so no maximum-likelihood fit exists. "
            f"A ridge penalty was used there instead ({option('penalty', f'{PENALTY_IF_SEPARATED:g}')}). "
            "Check that no feature gives the answer away."
        )
        findings.append(Finding("separation", message))
    if unseen:
        message = (
            f"A category that the model never saw was scored as its column's commonest, in {counted(unseen, 'row')}."
        )
        findings.append(Finding("unseen-categories", message))
    if recipe.test and rows.cluster is not None and np.isin(rows.cluster[fold == 0], rows.cluster[fold != 0]).any():
        message = "Some clusters have rows on both sides of --test, so the scores may be too good."
        findings.append(Finding("clusters-split", message))
    return scores, {"training_rows": sizes, "deviances": deviances, "separated": bool(separated)}, findings
