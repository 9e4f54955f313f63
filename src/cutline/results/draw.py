"""Which rows to label."""

import os
import shlex
from pathlib import Path
from typing import TypedDict, Unpack

import polars as pl

from cutline.analysis import frames
from cutline.analysis.draw import STRATUM, WEIGHT, LabelDraw
from cutline.basics.errors import InputError
from cutline.basics.lazy import lazy
from cutline.basics.threads import check_not_forked
from cutline.basics.typed import number
from cutline.basics.wording import printable, quoted
from cutline.decisions.goals import parse_goal
from cutline.inference.scenario import Scenario
from cutline.inputs.request import Request
from cutline.inputs.sources import rereadable
from cutline.policies.deciding import Decider
from cutline.render.rows import save_rows
from cutline.results.base import Result
from cutline.summaries.draw import DrawSummary


class _Drawing(TypedDict, total=False):
    data: object
    threshold: float | Decider | None
    goal: str | None
    judge: object
    lower_is_positive: bool
    prevalence: float | str | None
    drop_missing: bool
    sheet: str | None
    encoding: str | None
    confidence_level: float
    random_state: int


class Draw(Result):
    """What `sample` draws, with how wide the intervals should come out. It takes the same arguments.

    >>> import cutline as cl
    >>> draw = cl.Draw([score / 1000 for score in range(1000)], size=100, threshold=0.9)
    >>> len(draw.rows), draw.table().columns
    (100, ['metric', 'width', 'width_at_random'])
    """

    _draw: LabelDraw

    def __init__(
        self,
        y_score: object,
        size: int,
        *,
        data: object = None,
        threshold: float | Decider | None = None,
        goal: str | None = None,
        judge: object = None,
        lower_is_positive: bool = False,
        prevalence: float | str | None = None,
        drop_missing: bool = False,
        sheet: str | None = None,
        encoding: str | None = None,
        confidence_level: float = 0.95,
        random_state: int = 0,
    ) -> None:
        check_not_forked()
        if goal is not None and threshold is not None:
            raise InputError("A goal picks the threshold, so give either a goal or a threshold.")
        if isinstance(threshold, Decider):
            if (spec := threshold.spec).groups or spec.reviews or spec.rule is None:
                raise InputError("A draw is steered by one threshold, and this policy has more. Give one, or none.")
            threshold, lower_is_positive = spec.rule.threshold, lower_is_positive or spec.lower_is_positive
        cut = None if threshold is None else number(threshold, "The threshold")
        if not float(rows := number(size, "The size")).is_integer():
            raise InputError(f"The size is a whole number of rows, but is {quoted(size)}.")
        request = Request(
            truth=None,
            labelled=False,
            models={"": y_score},
            predicted=False,
            lower_is_positive=lower_is_positive,
            judge=judge,
            drop_missing=drop_missing,
            data=rereadable(data),
            sheet=sheet,
            encoding=encoding,
        )
        scenario = Scenario.of(prevalence, None, confidence_level, random_state)
        self._set(_draw=LabelDraw.of(request, int(rows), cut, None if goal is None else parse_goal(goal), scenario))

    @property
    def rows(self) -> pl.DataFrame:
        """What `sample` returns."""
        return self._draw.rows.clone()

    @lazy
    def overview(self) -> DrawSummary:
        return DrawSummary(self._draw)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self._draw.paths

    def table(self) -> pl.DataFrame:
        """How wide each interval should be, and how wide with as many rows at random.

        >>> import cutline as cl
        >>> cl.Draw(range(1000), size=100).table()["metric"].to_list()
        ['sensitivity', 'precision', 'specificity']
        """
        rows = [(name, *both) for name, both in self.overview.widths.items()]
        return frames.of_rows(rows, {"metric": str, "width": float, "width_at_random": float})

    def save(self, path: str | os.PathLike[str], truth: str = "label") -> str:
        """Write the rows as .csv, .tsv, .jsonl or .parquet, with an empty column `truth` unless they have one.

        Gives the command that evaluates the file once it is filled in. A sheet that holds labels is never replaced.

        >>> import tempfile
        >>> import cutline as cl
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.Draw(range(1000), size=100).save(f"{folder}/todo.csv").split()[3:]
        ['--truth', 'label', '--score', 'score', '--weight', 'sampling_weight', '--strata', 'stratum']
        """
        draw, goal = self._draw, self._draw.allocation.goal
        rows = draw.rows
        if truth.strip().casefold() in (draw.score.casefold(), STRATUM, WEIGHT):
            raise InputError(f"The labels need a column of their own, and {quoted(truth)} is taken.")
        if not any(name.strip().casefold() == truth.strip().casefold() for name in rows.columns):
            rows = rows.with_columns(pl.lit(None, pl.String).alias(truth))
        _check_unfilled(path, rows, truth)
        save_rows(rows, os.fspath(path), self.paths)
        words = ["cutline", "evaluate" if goal is None else "choose", os.fspath(path)]
        words += ["--truth", truth, "--score", draw.score]
        words += ["--weight", WEIGHT, "--strata", STRATUM]
        words += [] if draw.threshold is None else ["--threshold", str(draw.threshold)]
        words += [] if goal is None else ["--goal", str(goal)]
        words += ["--lower-is-positive"] if draw.lower_is_positive else []
        words += [] if (level := draw.scenario.confidence_level) == 0.95 else ["--confidence", str(level)]
        return printable(shlex.join(words), 4000)


def _check_unfilled(path: str | os.PathLike[str], rows: pl.DataFrame, truth: str) -> None:
    """A command that is run again must not lose a day's labelling."""
    from cutline.files import Wanted, open_files
    from cutline.files.wanted import folded
    from cutline.files.whole import WholeTable

    if not os.path.isfile(os.path.expanduser(path)):
        return
    try:
        old = open_files([path], Wanted((WEIGHT,)))
        columns = pl.concat(WholeTable(old.sources, old.wanted, None).stored(), how="vertical_relaxed")
    except InputError:
        return
    given = {folded(own.name) for own in rows if folded(own.name) != folded(truth) or not own.has_nulls()}
    for column in columns:
        if folded(column.name) not in given and (column.cast(pl.String, strict=False).str.strip_chars() != "").any():
            filled = f"{quoted(os.fspath(path), 200)} is a sheet whose column {quoted(column.name)} is filled in"
            raise InputError(f"The output {filled}, which would be lost. Name another file.")


def sample(y_score: object, size: int, **options: Unpack[_Drawing]) -> pl.DataFrame:
    """Pick the rows that are most worth labelling, from scored data of any size.

    Gives them shuffled, with their columns and three more: `row`, the position from 0, `stratum` and `sampling_weight`.
    Evaluate them with `sample_weight="sampling_weight", strata="stratum"`.

    Args:
        y_score: Scores on any scale. With `data`, the name of their column.
        size: How many rows to label. Of fewer rows than that, all are given.
        threshold, goal: What the labels are for. Without either, the whole curve.
        judge: A cheap, imperfect label or score for every row.
        prevalence: Your guess at the share of positives. It only steers the draw.

    >>> import cutline as cl
    >>> todo = cl.sample([score / 1000 for score in range(1000)], size=100, threshold=0.9)
    >>> todo.columns, round(todo["sampling_weight"].sum())
    (['score', 'row', 'stratum', 'sampling_weight'], 1000)
    """
    return Draw(y_score, size, **options).rows
