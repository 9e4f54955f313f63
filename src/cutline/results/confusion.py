"""A classifier at one threshold."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.options import spelled
from cutline.basics.typed import number
from cutline.basics.wording import quoted
from cutline.counts.sample import Sample
from cutline.counts.table import FN, FP, TN, TP, CountTable, trivial_rules
from cutline.decisions.baseline import Baseline
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import judge
from cutline.decisions.goals import parse_requirement
from cutline.inference.estimate import Estimate
from cutline.inference.matrix import MatrixInference
from cutline.inference.scenario import Scenario
from cutline.inputs.binary import Classes
from cutline.inputs.costs import CELLS, Costs, as_costs
from cutline.metrics.names import lookup
from cutline.metrics.record import Metric
from cutline.metrics.threshold import expected_cost
from cutline.results import findings
from cutline.results.base import Metadata, estimates_table, whole
from cutline.results.check import Check
from cutline.results.summary import OfTwoClasses, summary, threshold_metrics


class Confusion(OfTwoClasses):
    """A confusion matrix. Every threshold metric is an attribute, and can be had by name.

    >>> import cutline as cl
    >>> cm = cl.Confusion(tp=158, fp=14, fn=22, tn=264)
    >>> round(cm.precision, 4), round(cm["f2"], 4)
    (0.9186, 0.8857)
    """

    _kinds = ("threshold",)
    _evidence: MatrixInference
    _about: Metadata
    _trivial: tuple[CountTable, CountTable] | None
    # The threshold that gave this matrix, if one did.
    threshold: float | None

    def __init__(
        self,
        *,
        tp: int,
        fp: int,
        fn: int,
        tn: int,
        prevalence: float | Estimate | None = None,
        costs: Costs | None = None,
        confidence_level: float = 0.95,
        random_state: int = 0,
    ) -> None:
        cells = [_count(given, cell) for given, cell in zip((tp, fp, fn, tn), CELLS, strict=True)]
        setting = Scenario.of(prevalence, _constant(costs), confidence_level, random_state)
        self._set(
            _evidence=MatrixInference(CountTable.of_cases(cells), setting),
            _about=Metadata(),
            _trivial=None,
            threshold=None,
        )

    @classmethod
    def _of(
        cls,
        tally: CountTable,
        setting: Scenario,
        about: Metadata,
        trivial: tuple[CountTable, CountTable] | None = None,
        threshold: float | None = None,
    ) -> Self:
        """`trivial` is needed only where costs differ by row; otherwise it follows from the tally."""
        made = cls.__new__(cls)
        made._set(_evidence=MatrixInference(tally, setting), _about=about, _trivial=trivial, threshold=threshold)
        return made

    @classmethod
    def _from_sample(cls, sample: Sample, model: str, setting: Scenario, about: Metadata) -> Self:
        tally = sample.table(model)
        return cls._of(
            tally, setting, about, trivial_rules(sample.totals(), tally.maxima) if setting.costs_vary else None
        )

    def _under(self, setting: Scenario) -> Self:
        return self._of(self._evidence.table, setting, self._about, self._trivial, self.threshold)

    def _named(self, positive: str | None, negative: str | None = None) -> Self:
        """A typed matrix, with names for its classes."""
        return (
            self
            if positive is None
            else self._of(self._evidence.table, self._setting, Metadata(Classes(positive, negative)))
        )

    def _evidence_for(self, metric: Metric) -> MatrixInference:
        if metric.kind != "threshold":
            source = spelled("cl.evaluate(y_true, y_score)", "--score")
            raise InputError(f"{metric.name} needs scores, and a confusion matrix has none. Use {source}.")
        return self._evidence

    @property
    def _setting(self) -> Scenario:
        return self._evidence.scenario

    @cached_property
    def _baseline(self) -> Baseline:
        tally = self._evidence.table
        totals = [
            {name: tally.by_class(name)[c] for name in tally.sums.keys() & {"cases", "weight", "square"}}
            for c in (0, 1)
        ]
        return Baseline(*(self._trivial or trivial_rules(totals, tally.maxima)), self._setting)

    @property
    def tp(self) -> float:
        """The cells are those of the test set, whatever the prevalence. With weights they are sums of weights."""
        return whole(self._evidence.table["weight"][TP])

    @property
    def fp(self) -> float:
        return whole(self._evidence.table["weight"][FP])

    @property
    def fn(self) -> float:
        return whole(self._evidence.table["weight"][FN])

    @property
    def tn(self) -> float:
        return whole(self._evidence.table["weight"][TN])

    @property
    def savings(self) -> float:
        """The share of the cheaper trivial classifier's cost that is saved.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=3, fn=2, tn=87, costs=cl.Costs(fp=1, fn=1)).savings
        0.5
        """
        return self._baseline.saved(float(self._evidence.value(expected_cost)))

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        of_rows = findings.of_rows(self._baseline, self._about.classes)
        return (*self._about.findings, *of_rows, *findings.of_matrix(self._evidence, self._baseline))

    def interval(self, metric: str) -> Estimate:
        """A metric with its interval.

        >>> import cutline as cl
        >>> cl.Confusion(tp=158, fp=14, fn=22, tn=264).interval("accuracy")
        0.921 (95% interval 0.893 to 0.944, clopper-pearson)
        """
        known = lookup(metric)
        return self._evidence_for(known).interval(known)

    def at_prevalence(self, prevalence: float | Estimate | None) -> Self:
        """The same classifier in a population with another share of positives.

        >>> import cutline as cl
        >>> round(cl.Confusion(tp=9, fp=2, fn=1, tn=8).at_prevalence(0.01).precision, 4)
        0.0435
        """
        return self._under(self._setting.at(prevalence))

    def with_costs(self, costs: Costs | None) -> Self:
        """The same matrix with other costs, each a number.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).with_costs(cl.Costs(fp=20, fn=1)).expected_cost
        1.1
        """
        return self._under(replace(self._setting, costs=_constant(costs)))

    def flip(self) -> Self:
        """With the other class as the positive one. A stated prevalence and the costs follow their classes.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).flip().sensitivity
        0.9
        """
        trivial = self._trivial and (self._trivial[1].flipped(), self._trivial[0].flipped())
        about = replace(self._about, classes=self._about.classes.flipped())
        return self._of(self._evidence.table.flipped(), self._setting.flipped(), about, trivial)

    def check(self, requirement: str, *, guarantee: bool = True) -> Check:
        """Whether the population meets a requirement. With `guarantee=False`, whether this sample does.

        >>> import cutline as cl
        >>> cl.Confusion(tp=158, fp=14, fn=22, tn=264).check("precision >= 0.85 and recall >= 80%").status
        'met'
        """
        conditions = parse_requirement(requirement)
        check_metrics([condition.metric for condition in conditions], self._setting)
        verdicts = [judge(c, self._evidence_for(c.metric), guarantee, len(conditions)) for c in conditions]
        return Check(self, verdicts, guarantee, findings.of_guarantee(self._clustered, guarantee))

    @property
    def _clustered(self) -> bool:
        return self._evidence.table.clusters is not None

    def _estimates(self, *names: str) -> dict[str, Estimate]:
        return {name: self.interval(name) for name in names or [m.name for m in threshold_metrics(self._setting)]}

    def table(self, *metrics: str) -> pl.DataFrame:
        """A row for each metric, or for those named, with its interval.

        >>> import cutline as cl
        >>> cl.Confusion(tp=8, fp=1, fn=2, tn=9).table("recall").select("metric", "value").rows()
        [('recall', 0.8)]
        """
        return estimates_table(self._estimates(*metrics))

    def to_dict(self) -> dict[str, Any]:
        return summary(self._about, self._baseline, self.threshold, self._evidence, self._estimates(), self.findings)


def _count(given: Any, cell: str) -> float:
    count = number(given, f"The count {cell}")
    if not 0 <= count <= 1e15 or count != int(count) or (isinstance(given, str) and "%" in given):
        rule = "up to 1e15" if count > 1e15 else "from 0 up"
        raise InputError(f"Counts are whole numbers {rule}, but {cell} is {quoted(given)}.")
    return count


def _constant(given: Any) -> Costs | None:
    costs = as_costs(given)
    if costs is not None and costs.vary_by_row:
        where = spelled("Pass them to cl.evaluate or cl.confusion", "Pass a file")
        raise InputError(f"Costs that differ by row ({costs}) need the rows, and a matrix has only counts. {where}.")
    return costs
