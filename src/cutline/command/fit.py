"""`cutline fit`: scores a table of features, writes the scores, and says what was done."""

import io
import json
import shlex
from argparse import Namespace
from pathlib import Path

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.saving import check_output, save
from cutline.basics.typed import number
from cutline.basics.wording import counted, listed, printable, quoted
from cutline.fitting.logistic import require_sklearn
from cutline.fitting.row_filter import parse_condition
from cutline.fitting.scoring import SCORE, Recipe, Scores, score_file
from cutline.inference.scenario import Scenario
from cutline.inputs.request import Request
from cutline.results.base import SCHEMA, json_label
from cutline.views.blocks import Page, Text
from cutline.views.pages.common import finding_blocks
from cutline.views.tables import as_csv
from cutline.views.terminal import render

_FOLDS = 10


def run(options: Namespace) -> tuple[str, int]:
    recipe = _recipe(options)
    require_sklearn()
    if Path(options.output).suffix.lower() not in (".csv", ".tsv", ".parquet", "") or options.output == "-":
        raise InputError(
            f"Scores are written as .csv, .tsv or .parquet, but the file is {quoted(options.output, 200)}."
        )
    inputs = [Path("/dev/stdin" if name == "-" else name) for name in options.files]
    check_output(options.output, inputs)
    scores = score_file(options.files, options.sheet, recipe)
    save(options.output, _as_file(scores.table, options.output), [*inputs, *scores.paths])
    if options.json:
        return _as_json(scores, options), 0
    return f"{render(_page(scores, recipe, options))}\n\nNext:\n  {_next_command(options)}", 0


def _recipe(options: Namespace) -> Recipe:
    if options.test is not None and options.folds is not None:
        raise InputError("Give either --test, to hold some rows out, or --folds, to score them all.")
    penalty = 0 if options.penalty is None else number(options.penalty, "--penalty")
    if penalty and not 1e-12 <= penalty <= 1e12:
        raise InputError(f"--penalty is 0, or from 1e-12 to 1e12, but is {quoted(options.penalty)}.")
    labels = Request(
        truth=options.truth,
        pos_label=options.positive,
        cluster=options.cluster,
        one_vs_rest=options.one_vs_rest,
        drop_missing=options.drop_missing,
        missing=options.missing,
    )
    return Recipe(
        labels=labels,
        test=None if options.test is None else parse_condition(options.test),
        folds=_FOLDS if options.folds is None else options.folds,
        ignore=options.ignore,
        categorical=options.categorical,
        penalty=penalty,
        seed=Scenario.of(random_state=options.seed).random_state,
    )


def _as_file(table: pl.DataFrame, path: str) -> bytes:
    suffix = Path(path).suffix.lower()
    if suffix != ".parquet":
        return as_csv(table, "\t" if suffix == ".tsv" else ",")
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def _page(scores: Scores, recipe: Recipe, options: Namespace) -> Page:
    if recipe.test:
        how = f"held out by {quoted(options.test)}, from a model of the other {scores.training_rows[0]:,}"
    else:
        how = f"each from a model of the other {recipe.folds - 1} of {recipe.folds} folds"
    numbers, categories = scores.features.numbers, [quoted(name) for name in scores.features.categories]
    features = counted(len(numbers) + len(categories), "feature")
    features += f", with categories in {listed(categories, 5)}" * bool(categories)
    kind = "penalised " if recipe.penalty else "" if scores.separated else "maximum-likelihood "
    facts = f"A {kind}logistic regression on {features}."
    facts += f" Its training deviance is {scores.deviances[0]:,.2f}." * bool(recipe.test)
    facts += f" Dropped for missing values: {counted(scores.dropped, 'row')}." * bool(scores.dropped)
    lead = f"Wrote scores for {counted(len(scores.table), 'row')} to {printable(options.output, 200)}, {how}."
    return [Text(lead, "lead"), Text(facts), *finding_blocks(scores.findings)]


def _next_command(options: Namespace) -> str:
    names = {"truth": options.truth, "score": SCORE, "positive": options.positive, "cluster": options.cluster}
    given = pl.DataFrame({flag: [name] for flag, name in names.items() if name is not None})
    # A name that a spreadsheet would run as a formula is written with a mark, and has to be asked for with it.
    if Path(options.output).suffix.lower() != ".parquet":
        given = pl.read_csv(as_csv(given), infer_schema=False)
    words = [word for flag, name in given.row(0, named=True).items() for word in (f"--{flag}", name)]
    words += ["--one-vs-rest"] * options.one_vs_rest
    return printable(shlex.join(["cutline", "evaluate", options.output, *words]), 1000)


def _as_json(scores: Scores, options: Namespace) -> str:
    models = zip(scores.training_rows, scores.deviances, strict=True)
    facts = {
        "schema": SCHEMA,
        "output": options.output,
        "rows": len(scores.table),
        "dropped": scores.dropped,
        "positive_label": json_label(scores.classes.positive),
        "numeric_features": list(scores.features.numbers),
        "categorical_features": list(scores.features.categories),
        "separated": scores.separated,
        "models": [{"training_rows": rows, "deviance": deviance} for rows, deviance in models],
        "findings": [finding.to_dict() for finding in scores.findings],
    }
    return json.dumps(facts, indent=2, allow_nan=False)
