"""Scores without labels, ranked like any others."""

from typing import Any

import numpy as np

from cutline.basics.errors import InputError
from cutline.counts.ranking import MemoryRanking, Ranking
from cutline.counts.thresholds import Scale
from cutline.inputs.request import Key, Request
from cutline.inputs.rows import Rows
from cutline.inputs.sources import load_source, open_source
from cutline.inputs.survey import check_values, survey


def rank_unlabelled(scores: Any, data: Any, scale: Scale, drop_missing: bool) -> Ranking:
    request = Request(truth=None, scores={"unlabelled": scores}, drop_missing=drop_missing, labelled=False)
    loaded = load_source(request, open_source(request, data, None))
    check_values(survey(loaded.batch, request), request, {}, loaded.locate)
    numbers = loaded.batch.numbers[Key("score", "unlabelled")]
    values = numbers.values if numbers.missing is None else numbers.values[~numbers.missing]
    if not len(values):
        raise InputError("No unlabelled rows are left: every score is missing.")
    values = scale.held(values)
    return MemoryRanking.of(Rows(np.zeros(len(values), bool), {"": values}, {}), "")
