"""A model's worst mistakes, as whole rows."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis.binary import DecidedModel, ScoredModel
from cutline.analysis.model import Threshold
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.options import option
from cutline.basics.progress import announce
from cutline.counts.model_scores import flagged_rows
from cutline.engines.dataset import BinaryDataset, resolve_scan
from cutline.engines.fetching import check_free, fetch
from cutline.engines.scan import scan
from cutline.files.wanted import folded
from cutline.inference.scenario import Scenario
from cutline.inputs.batch import Batch
from cutline.inputs.costs import Costs
from cutline.inputs.encoding import binary_rows, select_rows
from cutline.inputs.request import Request
from cutline.inputs.schema import Schema

ROW, KIND, COST = "row", "mistake", "mistake_cost"
MISS, FALSE_ALARM = "miss", "false alarm"


@dataclass(frozen=True, eq=False)
class Mistakes:
    # Worst first.
    rows: pl.DataFrame
    model: DecidedModel
    probabilities: bool
    # The columns that make them mistakes, or dear ones.
    judged: frozenset[str]

    @classmethod
    def of(cls, request: Request, top: int, threshold: Threshold | None, scenario: Scenario) -> Self:
        scanned = scan(request)
        with closing(scanned.batches):
            batches, schema, metadata = resolve_scan(scanned)
            model = ScoredModel.of(BinaryDataset.of(batches, schema, metadata), "", scenario)
            model = model.shown if threshold is None else model.at(threshold)
            if model.rule is None or model.decided is None:
                raise InputError(f"These scores are no probabilities, so a mistake needs {option('threshold')}.")
            cuts = [model.scored.scale.cut(threshold) for threshold in model.rule.cuts]
            probabilities = model.scored.within_unit_range
            each = batches.each(partial(_worst_of, schema, scenario.costs, cuts, probabilities, top))
            starts = np.cumsum([0, *batches.sizes.values()]).tolist()
            placed = [own.with_columns(pl.col(ROW) + start) for own, start in zip(each, starts, strict=False)]
            worst = _worst(pl.concat(placed), top)
            announce("Fetching the rows")
            rows = fetch(scanned, worst[ROW].to_numpy())
        kind = pl.when("missed").then(pl.lit(MISS)).otherwise(pl.lit(FALSE_ALARM))
        added = worst.select(ROW, kind.alias(KIND), *[COST] * (scenario.costs is not None))
        check_free(rows, added.columns, "A list of errors")
        named = {folded(column) for column in request.columns.values() if isinstance(column, str)}
        judged = frozenset([*added.columns, *(name for name in rows.columns if folded(name) in named)])
        return cls(added.hstack(rows), model.decided, probabilities, judged)


def _worst(mistakes: pl.DataFrame, top: int) -> pl.DataFrame:
    order, descending = [COST, "distance", "score", ROW], [True, True, True, False]
    return mistakes.lazy().sort(order, descending=descending).head(top).collect()


def _worst_of(
    schema: Schema, costs: Costs | None, cuts: list[Array], probabilities: bool, top: int, _: int, batch: Batch
) -> pl.DataFrame:
    """`cuts` say from where rows are no longer passed, and from where they are flagged."""
    rows, kept = binary_rows(schema, batch)[0], select_rows(batch, schema)[0]
    held_back, flagged = (flagged_rows(rows, "", cut) for cut in cuts)
    wrong = np.flatnonzero(np.where(rows.positive, ~held_back, flagged))
    rows = rows.take(wrong)
    missed, scores = rows.positive, rows.scores[""].astype(float)
    if costs is None:
        cost = np.zeros(len(rows))
    elif costs.vary_by_row:
        cost = rows.cost_if(~missed)
    else:
        cost = np.where(missed, *np.array(costs.cells, float)[[2, 1]])
    below, above = (1.0, 0.0) if probabilities else (float(cut[0]) if len(cut) else np.inf for cut in cuts)
    with np.errstate(invalid="ignore", over="ignore"):
        distance = np.nan_to_num(np.where(missed, below - scores, scores - above), posinf=np.inf)
    columns = {"missed": missed, COST: cost, "distance": distance, "score": np.where(missed, -scores, scores)}
    return _worst(pl.DataFrame({ROW: wrong if kept is None else np.flatnonzero(kept)[wrong], **columns}), top)
