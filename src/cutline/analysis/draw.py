"""The rows to label, drawn from scored ones."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.limits import ROWS_TO_LABEL
from cutline.basics.progress import announce
from cutline.basics.wording import quoted
from cutline.decisions.allocation import Allocation, ScoreBands
from cutline.decisions.goals import Goal
from cutline.engines.drawing import SCORE, Drawn, Pool
from cutline.engines.fetching import check_free, fetch
from cutline.engines.scan import DRAWN_COLUMNS, Scan, scan
from cutline.inference.scenario import Scenario
from cutline.inputs.nested import columns_named
from cutline.inputs.numbers import as_numbers
from cutline.inputs.profile import check_values
from cutline.inputs.request import Request
from cutline.inputs.vectors import as_vector

ROW, STRATUM, WEIGHT = DRAWN_COLUMNS
# Each of a judge's answers needs two labels on either side of the threshold.
_FEWEST = 20


@dataclass(frozen=True, eq=False)
class LabelDraw:
    rows: pl.DataFrame
    allocation: Allocation
    scenario: Scenario
    threshold: float | None
    # The score's column in `rows`.
    score: str
    lower_is_positive: bool
    dropped: int
    paths: tuple[Path, ...]

    @classmethod
    def of(cls, request: Request, size: int, threshold: float | None, goal: Goal | None, scenario: Scenario) -> Self:
        if not _FEWEST <= size <= ROWS_TO_LABEL:
            raise InputError(f"A sample has from {_FEWEST} to {ROWS_TO_LABEL:,} rows, but {size:,} were asked for.")
        scanned = scan(request)
        with closing(scanned.batches):
            check_values(scanned.profile, request, {})
            pool = Pool(scanned, threshold, scenario.random())
            bands = ScoreBands(pool.rows.astype(float), pool.stated, pool.flagged)
            allocation = Allocation(bands, min(size, int(pool.rows.sum())), goal, scenario.prevalence)
            drawn = pool.draw(allocation.strata, allocation.labels)
            announce("Fetching the rows")
            rows, score = _with_scores(fetch(scanned, drawn.positions), drawn, scanned)
        check_free(rows, DRAWN_COLUMNS, "A sample")
        weights = (allocation.rows / allocation.labels)[drawn.strata]
        added = {ROW: drawn.positions, STRATUM: drawn.strata.astype(np.int64) + 1, WEIGHT: weights}
        paths, lower = scanned.profile.origin.paths, bool(request.reversed)
        return cls(
            rows.with_columns(**added), allocation, scenario.at(None), threshold, score, lower, pool.dropped, paths
        )


def _with_scores(rows: pl.DataFrame, drawn: Drawn, scanned: Scan) -> tuple[pl.DataFrame, str]:
    """With the scores as they were read, and the name of their column."""
    given, changed = scanned.request.columns[SCORE], len(rows) != len(drawn.scores)
    name = given if isinstance(given, str) else "score"
    if scanned.profile.origin.from_file:
        spelt = (own for own in (name, *rows.columns) if own in rows and own.strip().casefold() == name.casefold())
        name = next(spelt, name)
    elif isinstance(given, str) and not changed:
        again = as_numbers(as_vector(columns_named(rows, [name], {})[name], name), name).values
        changed = not np.allclose(again, drawn.scores, rtol=1e-3, atol=0)
    elif scanned.request.data is not None and name in rows.columns:
        raise InputError(f"A sample adds the column {quoted(name)}, but the data already has it. Pass that name.")
    if changed:
        raise InputError("The data gave other rows when it was read again. Sort the query, or save its rows first.")
    return rows.with_columns(pl.Series(name, drawn.scores)), name
