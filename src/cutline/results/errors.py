"""A model's worst mistakes."""

import os
from pathlib import Path
from typing import Unpack

import polars as pl

from cutline.analysis.mistakes import Mistakes
from cutline.analysis.model import Threshold
from cutline.basics import limits
from cutline.basics.lazy import lazy
from cutline.basics.threads import check_not_forked
from cutline.basics.typed import whole_number
from cutline.inputs.sources import rereadable
from cutline.render.rows import save_rows
from cutline.results.base import Result
from cutline.results.following import following
from cutline.results.options import Options, refuse, request_of
from cutline.summaries.mistakes import MistakesSummary

# They speak of a population, and a list of rows has none.
_OF_ESTIMATES = ("sample_weight", "frequency", "cluster", "strata", "partly_labelled", "judge", "prevalence", "value")


class _Listing(Options, total=False):
    threshold: Threshold | None
    top: int
    lower_is_positive: bool


class Errors(Result):
    """What `errors` lists, with how many mistakes there are in all. It takes the same arguments.

    >>> import cutline as cl
    >>> cl.Errors([1, 0, 1, 0], [0.2, 0.9, 0.4, 0.1], top=1).to_dict()["misses"]
    2
    """

    _mistakes: Mistakes

    def __init__(
        self,
        y_true: object,
        y_score: object,
        *,
        threshold: Threshold | None = None,
        top: int = 20,
        lower_is_positive: bool = False,
        **options: Unpack[Options],
    ) -> None:
        check_not_forked()
        refuse(options, _OF_ESTIMATES, "errors, which lists single rows")
        refuse(options, ("join",), "errors, which gives the rows of one table")
        most = whole_number(top, "The top", 1, limits.ROWS_TO_LABEL)
        options["data"] = rereadable(options.get("data"))
        options, roles = following(threshold, options, {"predicted": False, "lower_is_positive": lower_is_positive})
        request, scenario = request_of(y_true, options, "binary", models={"": y_score}, **roles)
        self._set(_mistakes=Mistakes.of(request, most, threshold, scenario))

    @lazy
    def overview(self) -> MistakesSummary:
        return MistakesSummary(self._mistakes)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._mistakes.model.metadata.paths

    def table(self) -> pl.DataFrame:
        """What `errors` returns.

        >>> import cutline as cl
        >>> cl.Errors([1, 0], [0.2, 0.9]).table().columns
        ['row', 'mistake', 'truth', 'score']
        """
        return self._mistakes.rows.clone()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as .csv, .tsv, .jsonl or .parquet, never over a file that was read.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.Errors([1, 0], [0.2, 0.9]).save(f"{folder}/worst.csv")
        """
        save_rows(self._mistakes.rows, os.fspath(path), self.paths)


def errors(y_true: object, y_score: object, **options: Unpack[_Listing]) -> pl.DataFrame:
    """The worst mistakes in data of any size: `row`, the position from 0, `mistake`, and the rows' own columns.

    With `costs` the dearest come first. Then come the probabilities that lie furthest from the truth, or other scores
    that lie furthest from the threshold. It reads the rows as `evaluate` does.

    Args:
        threshold: Or a `Policy`. Without it, 0.5 is assumed if all scores lie in [0, 1].
        top: How many to list; 20 by default.

    >>> import cutline as cl
    >>> cl.errors([1, 0, 1, 0], [0.2, 0.9, 0.4, 0.1], threshold=0.5, top=2).rows()
    [(1, 'false alarm', 0, 0.9), (0, 'miss', 1, 0.2)]
    """
    return Errors(y_true, y_score, **options).table()
