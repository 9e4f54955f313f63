"""How many cases to label."""

from collections.abc import Sequence

import polars as pl

from cutline.analysis.plan import Need, Pair, SamplePlan
from cutline.inference.scenario import Scenario
from cutline.results.base import Result
from cutline.summaries.plan import PlanSummary


class Plan(Result):
    """What `cutline.plan` returns. With several conditions, the attributes are those of the most demanding.

    >>> import cutline as cl
    >>> cl.plan("sensitivity >= 0.95", prevalence=0.02).minimum_rows
    2950
    """

    conditions: tuple[Need, ...]
    power: float
    # The cases needed if none is misjudged; those from which the stated power holds; and of what kind they are.
    minimum: int | None
    needed: int | None
    of: str
    # The same in rows of all kinds, given a prevalence.
    minimum_rows: int | None
    needed_rows: int | None
    _plan: SamplePlan

    def __init__(self, plan: SamplePlan) -> None:
        self._set(_plan=plan, conditions=plan.needs, power=plan.power, **plan.most_demanding.sizes())

    @property
    def overview(self) -> PlanSummary:
        return PlanSummary(self._plan)

    def table(self) -> pl.DataFrame:
        """For each condition, the cases that prove it with a given number of errors among them.

        For an AUC or a difference, the cases that prove it with a given `power`.

        >>> import cutline as cl
        >>> cl.plan("recall >= 0.95").table().select("errors", "cases").rows()[:2]
        [(0, 59), (1, 93)]
        """
        return self._plan.table()


def plan(
    requirement: str,
    *,
    expected: float | str | Sequence[float | str] | None = None,
    power: float = 0.8,
    prevalence: float | None = None,
    confidence_level: float = 0.95,
    disagreement: float | None = None,
    baseline_auc: float | None = None,
    correlation: float | None = None,
) -> Plan:
    """How many cases to label to prove a requirement on the AUC, or on proportions at a threshold fixed beforehand.

    `expected` is the value that you believe to be true, one for each condition. Then `needed` is the size from
    which the chance of proving it stays at `power` or above. It counts independent rows: clustered ones need more.

    With one of these, the requirement and `expected` are a new model minus a baseline, as in `Comparison.check`.

    Args:
        disagreement: For a proportion: the share of its cases that the two models decide differently.
        baseline_auc, correlation: For the AUC: the baseline's, and how the two models' scores correlate within a
            class (0.5 unless given).

    >>> import cutline as cl
    >>> plan = cl.plan("specificity >= 0.999", expected=0.9995)
    >>> plan.minimum, plan.needed, plan.of
    (2995, 21883, 'negatives')
    """
    scenario, pair = Scenario.of(prevalence, None, confidence_level), Pair.of(disagreement, baseline_auc, correlation)
    return Plan(SamplePlan.of(requirement, expected, power, scenario, pair))
