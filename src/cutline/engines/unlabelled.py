"""Scores without labels, ranked like any others."""

from contextlib import closing
from typing import Any

import numpy as np

from cutline.basics.errors import InputError
from cutline.counts.sorted_scores import SortedScores
from cutline.counts.thresholds import ScoreScale
from cutline.engines.prepare import sample_of, scan
from cutline.inputs.batch import Batch
from cutline.inputs.profile import check_values
from cutline.inputs.request import Key, Request
from cutline.inputs.rows import Rows

_MODEL = "unlabelled"


def rank_unlabelled(scores: Any, data: Any, scale: ScoreScale, drop_missing: bool) -> SortedScores:
    def rows_of(batch: Batch) -> tuple[Rows, int]:
        numbers = batch.numbers[Key("score", _MODEL)]
        values = numbers.values if numbers.missing is None else numbers.values[~numbers.missing]
        return Rows(np.zeros(len(values), bool), {_MODEL: scale.held(values)}, {}), batch.rows - len(values)

    request = Request(truth=None, scores={_MODEL: scores}, drop_missing=drop_missing, labelled=False)
    with closing(scan(request, data, None)) as scanned:
        check_values(scanned.profile, request, {}, scanned.locate)
        sample, rows, _ = sample_of(scanned, request, rows_of)
        if not rows:
            raise InputError("No unlabelled rows are left: every score is missing.")
        return sample.ranking(_MODEL)
