"""What a metric is for."""

import polars as pl

from cutline.analysis import frames
from cutline.metrics import disparity, multiclass, names
from cutline.metrics.record import METRICS, Metric
from cutline.render.summary import Summary
from cutline.results.base import Result
from cutline.summaries.explain import CatalogueSummary, MetricSummary, facts_of

_EXAMPLES = {"ratio": "ratio(pass_rate)", "range": "range(sensitivity)", "top": "precision@top=100"}


class Explanation(Result):
    _metric: Metric | None

    def __init__(self, metric: Metric | None) -> None:
        self._set(_metric=metric)

    @property
    def overview(self) -> Summary:
        return CatalogueSummary() if self._metric is None else MetricSummary(self._metric)

    def table(self) -> pl.DataFrame:
        return frames.of_rows([facts_of(own) for own in ([self._metric] if self._metric else METRICS.values())])


def explain(metric: str | None = None) -> Explanation:
    """What a metric answers, what it is blind to and which need it fits. Without one, all are listed.

    >>> import cutline as cl
    >>> cl.explain("recall").to_dict()["answers"]
    'Of the positives, how many are caught?'
    """
    if metric is None:
        return Explanation(None)
    return Explanation(METRICS.get(metric) or disparity.find(_EXAMPLES.get(metric, metric), _lookup) or _lookup(metric))


def _lookup(name: str) -> Metric:
    return names.find(_EXAMPLES.get(name, name)) or multiclass.find(name) or names.lookup(name)
