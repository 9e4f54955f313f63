"""A classifier at one threshold."""

from dataclasses import replace
from typing import Self

import polars as pl

from cutline.analysis.binary import DecidedModel
from cutline.analysis.zones import zones
from cutline.basics.errors import InputError
from cutline.basics.options import spelled
from cutline.basics.typed import check_cases, number
from cutline.basics.wording import quoted
from cutline.counts.table import FN, FP, TN, TP, CountTable
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inputs.binary import Classes
from cutline.inputs.costs import CELLS, Costs, as_costs
from cutline.inputs.metadata import Metadata
from cutline.results.base import estimates_table
from cutline.results.classifier import BinaryClassifier


class Confusion(BinaryClassifier[DecidedModel]):
    """A confusion matrix. Every threshold metric is an attribute, and can be had by name.

    `pos_label` and `neg_label` name the classes in what it prints.

    >>> import cutline as cl
    >>> cm = cl.Confusion(tp=158, fp=14, fn=22, tn=264)
    >>> round(cm.precision, 4), round(cm["f2"], 4)
    (0.9186, 0.8857)
    """

    # The commonest, for editors to complete.
    accuracy: float
    sensitivity: float
    recall: float
    specificity: float
    precision: float
    f1: float
    expected_cost: float
    review_rate: float

    def __init__(
        self,
        *,
        tp: int | str,
        fp: int | str,
        fn: int | str,
        tn: int | str,
        prevalence: float | Estimate | None = None,
        costs: Costs | None = None,
        confidence_level: float = 0.95,
        random_state: int = 0,
        pos_label: str | None = None,
        neg_label: str | None = None,
    ) -> None:
        counts = [_count(given, cell) for given, cell in zip((tp, fp, fn, tn), CELLS, strict=True)]
        check_cases(sum(counts), "The counts")
        table = CountTable.of_cases(counts)
        scenario = Scenario.of(prevalence, _constant(costs), confidence_level, random_state)
        metadata = Metadata() if pos_label is None else Metadata(Classes(pos_label, neg_label))
        self._set(analysis=DecidedModel(table=table, scenario=scenario, metadata=metadata))

    @property
    def tp(self) -> float:
        """The cells are those of the test set, whatever the prevalence. With weights they are sums of weights."""
        return self.analysis.cells[TP]

    @property
    def fp(self) -> float:
        return self.analysis.cells[FP]

    @property
    def fn(self) -> float:
        return self.analysis.cells[FN]

    @property
    def tn(self) -> float:
        return self.analysis.cells[TN]

    @property
    def review_from(self) -> float | None:
        """At a review band, whose reviewed rows are in none of the four cells."""
        return self.analysis.rule.review_from if self.analysis.rule else None

    @property
    def zones(self) -> pl.DataFrame | None:
        """At a review band: a row for each action, with its `share`, its `positives` and its `likelihood_ratio`."""
        return None if self.analysis.band is None else zones(self.analysis.band)

    @property
    def savings(self) -> float:
        """The share of the cheaper trivial classifier's cost that is saved.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=3, fn=2, tn=87, costs=cl.Costs(fp=1, fn=1)).savings
        0.5
        """
        return self.analysis.savings

    def with_costs(self, costs: Costs | None) -> Self:
        """The same matrix with other costs, each a number.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).with_costs(cl.Costs(fp=20, fn=1)).expected_cost
        1.1
        """
        return self.of(self.analysis.under(replace(self.analysis.scenario, costs=_constant(costs))))

    def flip(self) -> Self:
        """With the other class as the positive one. A stated prevalence and the costs follow their classes.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).flip().sensitivity
        0.9
        """
        return self.of(self.analysis.flipped())

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each metric, or for those named, with its interval.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).table("recall").select("metric", "value").rows()
        [('recall', 0.8)]
        """
        return estimates_table(self._estimates(metrics))


def _count(given: object, cell: str) -> float:
    count = number(given, f"The count {cell}")
    if count < 0 or count % 1 != 0 or (isinstance(given, str) and "%" in given):
        raise InputError(f"Counts are whole numbers from 0 up, but {cell} is {quoted(given)}.")
    return count


def _constant(given: object) -> Costs | None:
    costs = as_costs(given)
    if costs is not None and costs.vary_by_row:
        where = spelled("Pass them to cl.evaluate or cl.confusion", "Pass a file")
        raise InputError(f"Costs that differ by row ({costs}) need the rows, and a matrix has only counts. {where}.")
    return costs
