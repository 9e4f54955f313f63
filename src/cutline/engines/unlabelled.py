"""Scores without labels, ranked like any others."""

from contextlib import closing

import numpy as np

from cutline.basics.errors import InputError
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.thresholds import ScoreScale
from cutline.engines.dataset import sample_of
from cutline.engines.scan import scan
from cutline.inputs.batch import Batch
from cutline.inputs.profile import check_values
from cutline.inputs.request import Key, Request
from cutline.inputs.rows import Rows
from cutline.inputs.schema import Schema

_MODEL = "unlabelled"


def rank_unlabelled(scores: object, data: object, scale: ScoreScale, drop_missing: bool) -> SortedScores:
    def rows_of(batch: Batch) -> tuple[Rows, int]:
        values = batch.numbers[Key("score", _MODEL)].present()
        return Rows(np.zeros(len(values), bool), {_MODEL: scale.held(values)}, {}), batch.rows - len(values)

    models = {_MODEL: scores}
    request = Request(truth=None, models=models, predicted=False, drop_missing=drop_missing, data=data, labelled=False)
    _, found, batches = scan(request)
    with closing(batches):
        check_values(found, request, {})
        sample, rows, _ = sample_of(batches, Schema("binary", {_MODEL: "scores"}), rows_of)
        if not rows:
            raise InputError("No unlabelled rows are left: every score is missing.")
        return sample.ranking(_MODEL)
