"""The scores of a baseline model, with what was done to get them."""

import io
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.saving import save
from cutline.basics.wording import counted, listed, printable, quoted
from cutline.fitting.features import Features
from cutline.fitting.logistic import Fitted
from cutline.fitting.row_filter import RowFilter
from cutline.inputs.metadata import Metadata
from cutline.inputs.request import Request
from cutline.render.blocks import Text
from cutline.render.tables import as_csv
from cutline.render.terminal import as_text

SCORE, FOLD = "score", "fold"
_SCHEMA = 1


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`labels` names the truth and the clusters. Without a `test`, there are `folds`."""

    labels: Request
    test: RowFilter | None
    folds: int
    ignore: Sequence[str]
    categorical: Sequence[str]
    penalty: float
    seed: int

    @property
    def copied(self) -> list[str]:
        named = [self.labels.truth, *self.ignore, self.labels.cluster]
        return list(dict.fromkeys(name for name in named if name is not None))


class FittedScores:
    """What `fit` returns. `findings` says what to beware of, and `paths` which files were read.

    >>> import cutline as cl
    >>> from cutline.fitting import fit
    >>> scores = fit({"y": [0, 0, 1, 0, 1, 1] * 5, "x": [1, 2, 2, 3, 3, 4] * 5}, truth="y", penalty=1)
    >>> cl.evaluate("y", "score", data=scores.table()).roc_auc > 0.5
    True
    """

    def __init__(
        self,
        table: pl.DataFrame,
        recipe: Recipe,
        metadata: Metadata,
        features: Features,
        models: Sequence[Fitted],
        findings: Sequence[Finding],
        paths: tuple[Path, ...],
    ) -> None:
        self._table, self._recipe, self._metadata, self._models = table, recipe, metadata, models
        self._numbers, self._categories = list(features.numbers), list(features.categories)
        self._separated = any(model.separated for model in models)
        self.findings, self.paths = tuple(findings), paths

    def __repr__(self) -> str:
        return self.to_text()

    def table(self) -> pl.DataFrame:
        """The scored rows in their order: the truth, the ignored columns, the cluster, `score` and any `fold`, from 1.

        >>> from cutline.fitting import fit
        >>> fit({"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5}, truth="y").table().columns
        ['y', 'score', 'fold']
        """
        return self._table.clone()

    def to_text(self, saved_to: str | None = None) -> str:
        """What was scored, and then by what model.

        >>> from cutline.fitting import fit
        >>> fit({"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5}, truth="y", folds=5).to_text().splitlines()[0]
        'Scores for 20 rows, each from a model of the other 4 of 5 folds.'
        """
        recipe, first = self._recipe, self._models[0]
        rows = counted(len(self._table), "row")
        what = f"Scores for {rows}" if saved_to is None else f"Wrote scores for {rows} to {printable(saved_to, 200)}"
        facts = [self._model_sentence()]
        if recipe.test:
            how = f"held out by {quoted(recipe.test.text)}, from a model of the other {first.training_rows:,}"
            facts.append(f"Its training deviance is {first.deviance:,.2f}.")
        else:
            how = f"each from a model of the other {recipe.folds - 1} of {recipe.folds} folds"
        if self._metadata.dropped:
            facts.append(f"Dropped for missing values: {counted(self._metadata.dropped, 'row')}.")
        cautions = [Text(finding.message, "finding") for finding in self.findings]
        return as_text([Text(f"{what}, {how}.", "lead"), Text(" ".join(facts)), *cautions])

    def _model_sentence(self) -> str:
        features = counted(len(self._numbers) + len(self._categories), "feature")
        if self._categories:
            features += f", with categories in {listed([quoted(name) for name in self._categories], 5)}"
        if self._recipe.penalty:
            return f"A penalised logistic regression on {features}."
        return f"A {'' if self._separated else 'maximum-likelihood '}logistic regression on {features}."

    def to_dict(self) -> dict[str, object]:
        """As strict JSON holds it.

        >>> from cutline.fitting import fit
        >>> fit({"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5}, truth="y").to_dict()["numeric_features"]
        ['x']
        """
        positive = self._metadata.classes.positive
        return {
            "schema": _SCHEMA,
            "rows": len(self._table),
            "dropped": self._metadata.dropped,
            "positive_label": positive if isinstance(positive, str | int | None) else str(positive),
            "numeric_features": list(self._numbers),
            "categorical_features": list(self._categories),
            "separated": self._separated,
            "models": [{"training_rows": one.training_rows, "deviance": one.deviance} for one in self._models],
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write `table` as .csv, .tsv or .parquet, never over a file that was read.

        >>> import tempfile
        >>> from cutline.fitting import fit
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fit({"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5}, truth="y").save(f"{folder}/scores.csv").name
        'scores.csv'
        """
        suffix = self.check_name(path)
        if suffix != ".parquet":
            return save(path, as_csv(self._table, "\t" if suffix == ".tsv" else ","), self.paths)
        buffer = io.BytesIO()
        self._table.write_parquet(buffer)
        return save(path, buffer.getvalue(), self.paths)

    def next_command(self, path: str | os.PathLike[str]) -> str:
        """The command that evaluates the scores, once they are saved there.

        >>> from cutline.fitting import fit
        >>> fit({"y": [0, 1, 1, 0] * 5, "x": [1, 1, 2, 3] * 5}, truth="y").next_command("scores.csv")
        'cutline evaluate scores.csv --truth y --score score'
        """
        labels = self._recipe.labels
        names = {"truth": labels.truth, "score": SCORE, "positive": labels.pos_label, "cluster": labels.cluster}
        given = pl.DataFrame({flag: [str(name)] for flag, name in names.items() if name is not None})
        # A name that a spreadsheet would run as a formula is written with a mark, and has to be asked for with it.
        if self.check_name(path) != ".parquet":
            given = pl.read_csv(as_csv(given, ","), infer_schema=False)
        words = [word for flag, name in given.row(0, named=True).items() for word in (f"--{flag}", name)]
        if labels.one_vs_rest:
            words.append("--one-vs-rest")
        return printable(shlex.join(["cutline", "evaluate", os.fspath(path), *words]), 1000)

    @staticmethod
    def check_name(path: str | os.PathLike[str]) -> str:
        """Its suffix, if scores can be saved under that name.

        >>> import cutline as cl
        >>> cl.FittedScores.check_name("scores.CSV")
        '.csv'
        """
        suffix = Path(path).suffix.lower()
        if suffix not in (".csv", ".tsv", ".parquet", "") or path == "-":
            raise InputError(f"Scores are written as .csv, .tsv or .parquet, but the file is {quoted(str(path), 200)}.")
        return suffix
