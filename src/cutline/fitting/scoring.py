"""Scores for held-out rows, or for every row from a model of the other folds."""

import os
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.basics.typed import number
from cutline.basics.wording import counted, printable, quoted
from cutline.engines.dataset import read_classes
from cutline.files import Wanted, open_files
from cutline.fitting.features import Features
from cutline.fitting.logistic import PENALTY_IF_SEPARATED, Fitted, fit_logistic, require_sklearn
from cutline.fitting.result import FOLD, SCORE, FittedScores, Recipe
from cutline.fitting.row_filter import parse_condition
from cutline.inference.scenario import Scenario
from cutline.inputs.binary import Classes
from cutline.inputs.profile import Locate, position
from cutline.inputs.request import Request
from cutline.inputs.rows import Rows

_FOLDS = 10


def fit(
    data: object,
    *,
    truth: str,
    pos_label: Hashable = None,
    test: str | None = None,
    folds: int | None = None,
    cluster: str | None = None,
    ignore: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    penalty: float | None = None,
    one_vs_rest: bool = False,
    drop_missing: bool = False,
    missing: Hashable | Sequence[Hashable] = None,
    sheet: str | None = None,
    encoding: str | None = None,
    random_state: int = 0,
) -> FittedScores:
    """Score a table of features with a logistic regression. No row is scored by a model that saw it.

    Args:
        data: A path, a list of paths, a data frame or a dictionary of columns. All but the named ones are features.
        test: The rows to hold out and score, such as "year >= 2024". Without it, every row is scored in `folds` (10).
        cluster: A column that names rows which must share a fold.
        ignore: Columns to copy without using them.
        categorical: Columns of numbers that are codes.
        penalty: The strength of a ridge penalty on standardised features. Without it, the maximum-likelihood fit.
        truth, pos_label, one_vs_rest, drop_missing, missing, sheet, encoding: As in `evaluate`.

    >>> from cutline.fitting import fit
    >>> data = {"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5, "year": [2023] * 16 + [2024] * 4}
    >>> fit(data, truth="y", test="year >= 2024").table()["score"].round(2).to_list()
    [0.64, 0.64, 0.45, 0.28]
    """
    if test is not None and folds is not None:
        raise InputError(
            f"Give either {option('test')}, to hold some rows out, or {option('folds')}, to score them all."
        )
    if not isinstance(folds, int | np.integer | None):
        raise InputError(f"{option('folds')} is a whole number, but is {quoted(folds)}.")
    strength = 0 if penalty is None else number(penalty, option("penalty"))
    if strength and not 1e-12 <= strength <= 1e12:
        raise InputError(f"{option('penalty')} is 0, or from 1e-12 to 1e12, but is {quoted(penalty)}.")
    labels = Request(
        truth=_names("truth", [truth])[0],
        pos_label=pos_label,
        cluster=None if cluster is None else _names("cluster", [cluster])[0],
        one_vs_rest=one_vs_rest,
        drop_missing=drop_missing,
        missing=missing,
    )
    recipe = Recipe(
        labels=labels,
        test=None if test is None else parse_condition(test),
        folds=_FOLDS if folds is None else int(folds),
        ignore=_names("ignore", ignore),
        categorical=_names("categorical", categorical),
        penalty=strength,
        seed=Scenario.of(random_state=random_state).random_state,
    )
    require_sklearn()
    return _fitted(data, recipe, sheet, encoding)


def _names(name: str, given: str | Sequence[str]) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(own, str) for own in names):
        raise InputError(f"{option(name)} names columns of the data, as text, but holds {quoted(names)}.")
    return names


def _read(
    data: Any, wanted: Wanted, sheet: str | None, encoding: str | None
) -> tuple[pl.DataFrame, Locate, tuple[Path, ...]]:
    sources = list(data) if isinstance(data, list | tuple) else [data]
    if sources and all(isinstance(source, str | os.PathLike) for source in sources):
        files = open_files(sources, wanted, sheet=sheet, encoding=encoding)
        announce("Reading")
        return files.read(), files.locate, files.paths
    if sheet is not None or encoding is not None:
        raise InputError("sheet= and encoding= are for files, so data must be a path.")
    try:
        frame = data.collect() if isinstance(data, pl.LazyFrame) else pl.DataFrame(data)
    except (TypeError, ValueError, ImportError, pl.exceptions.PolarsError) as error:
        raise InputError(f"data must be a path or a table that Polars can read: {printable(error, 200)}") from None
    places = wanted.positions(frame.columns, "the data")
    return pl.DataFrame({name: frame.to_series(place) for name, place in places.items()}), position, ()


def _fitted(data: object, recipe: Recipe, sheet: str | None, encoding: str | None) -> FittedScores:
    clauses = recipe.test.clauses if recipe.test else []
    wanted = Wanted(
        tuple(dict.fromkeys([*recipe.copied, *recipe.categorical, *(c.column for c in clauses if not c.of_numbers)])),
        tuple(dict.fromkeys(clause.column for clause in clauses if clause.of_numbers)),
        rest=True,
    )
    not_features = [*recipe.copied, *(clause.column for clause in clauses)]
    _check_names(recipe, not_features)
    frame, locate_read, paths = _read(data, wanted, sheet, encoding)
    rows, kept, metadata = read_classes(recipe.labels, frame, locate_read)
    frame = frame[kept]

    def locate(row: int) -> str:
        return locate_read(int(kept[row]))

    if not (columns := [name for name in frame.columns if name not in not_features]):
        raise InputError(f"No column is left as a feature: each is the truth, ignored, or named in {option('test')}.")
    features = Features.of(frame[columns], recipe.categorical, locate)
    order = _in_any_order(features, rows, frame[recipe.copied])
    features, rows = features.take(order), rows.take(order)
    fold = np.where(recipe.test.holds(frame, locate)[order], 0, -1) if recipe.test else _folds(rows, recipe)
    scores, models, findings = _score(features, rows, fold, recipe, metadata.classes)
    back = order.argsort()
    table = frame[recipe.copied].with_columns(pl.Series(SCORE, scores[back])).filter(fold[back] >= 0)
    table = table if recipe.test else table.with_columns(pl.Series(FOLD, fold[back] + 1))
    findings = [*metadata.findings, *findings, *features.findings()]
    return FittedScores(table, recipe, metadata, features, models, findings, paths)


def _check_names(recipe: Recipe, not_features: list[str]) -> None:
    added = (SCORE,) if recipe.test else (SCORE, FOLD)
    if clash := next((name for name in recipe.copied if name.strip().casefold() in added), None):
        own = clash.strip().casefold()
        raise InputError(f"The {own}s are written as '{own}', so column {quoted(clash)} cannot be copied. Rename it.")
    barred = {name.strip().casefold() for name in not_features}
    if both := next((name for name in recipe.categorical if name.strip().casefold() in barred), None):
        raise InputError(
            f"{option('categorical')} is for features, but {quoted(both)} is the truth, ignored, "
            f"or named in {option('test')}."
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
        raise InputError(
            f"{option('folds')} lies from 2 to the number of {of}, {len(share):,}, but is {recipe.folds:,}."
        )
    dealt = np.lexsort([np.random.default_rng(recipe.seed).random(len(share)), share])
    return (dealt.argsort() % recipe.folds)[unit]


def _score(
    features: Features, rows: Rows, fold: Array, recipe: Recipe, classes: Classes
) -> tuple[Array, list[Fitted], list[Finding]]:
    """A `fold` of -1 is only trained on."""
    if fold.min() == fold.max():
        which = "no" if fold[0] else "every"
        raise InputError(f"{option('test')} holds for {which} row, but must leave some on each side.")
    scores, models, unseen = np.full(len(rows), np.nan), [], 0
    count = int(fold.max()) + 1
    for held in range(count):
        announce(f"Fitting model {held + 1} of {count}")
        training = fold != held
        if (seen := rows.positive[training]).all() or not seen.any():
            lacking = classes.names[bool(seen.all())]
            raise InputError(f"A model needs both classes to learn from, but its training rows hold no {lacking} row.")
        models.append(fit_logistic(features.inputs(training), rows.positive, training, recipe.penalty))
        scores[~training] = models[-1].scores
        unseen += features.unseen(training)
    findings = []
    if separated := sum(model.separated for model in models):
        where = f" in {separated} of {count} folds" if count > 1 else ""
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
        message = f"Some clusters have rows on both sides of {option('test')}, so the scores may be too good."
        findings.append(Finding("clusters-split", message))
    return scores, models, findings
