"""Which classifier a report is about, at which threshold, and why that one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from cutline.inference.estimate import Estimate
from cutline.results.calibration import Calibration
from cutline.results.choice import Choice
from cutline.results.comparison import Comparison
from cutline.results.confusion import Confusion
from cutline.results.evaluation import Evaluation
from cutline.results.multiclass_sets import ClassComparison, ClassSlices
from cutline.results.slices import Slices
from cutline.views.charts.subject import evaluation_of

CHEAPEST = "minimize expected_cost"
Basis = Literal["goal", "given", "cheapest", "assumed", "balanced", "lowest", "decided"]


@dataclass(frozen=True)
class Focus:
    model: Evaluation | Confusion
    basis: Basis
    # If the threshold was picked on these rows.
    choice: Choice | None = None
    comparison: Comparison | None = None
    slices: Slices | None = None

    @cached_property
    def matrix(self) -> Confusion:
        matrix = self.model._shown if isinstance(self.model, Evaluation) else self.model
        assert matrix is not None
        return matrix

    @property
    def failed(self) -> bool:
        return self.choice is not None and self.choice.status == "failed"

    def expect(self, metric: str) -> Estimate:
        """On new data."""
        return (self.matrix if self.choice is None or self.failed else self.choice).interval(metric)


def focus_of(result: Any) -> Focus:
    if isinstance(result, Comparison):
        cheapest = not result.choices and all(_left_to_costs(result[name]) for name in result)
        result = result.choose(CHEAPEST) if cheapest else result
        leader = focus_of(result.choices.get(result.ranking[0]) or result[result.ranking[0]])
        return Focus(leader.model, "cheapest" if cheapest else leader.basis, leader.choice, comparison=result)
    if isinstance(result, Slices):
        overall = focus_of(result.overall)
        return Focus(overall.model, overall.basis, overall.choice, slices=result._at(overall.model.threshold))
    if isinstance(result, Choice):
        return _chosen(result, "goal")
    if isinstance(result, Confusion):
        return Focus(result, "decided")
    return _of_scores(evaluation_of(result) if isinstance(result, Calibration) else result)


def as_reported(result: Any) -> Any:
    """The result at the threshold that its report is about."""
    if not isinstance(result, Evaluation | Slices | Comparison) or isinstance(result, ClassSlices | ClassComparison):
        return result
    focus = focus_of(result)
    return next(own for own in (focus.comparison, focus.slices, focus.choice, focus.model) if own is not None)


def _left_to_costs(model: Evaluation | Confusion) -> bool:
    return isinstance(model, Evaluation) and model._given_threshold is None and not math.isnan(model._baseline.cost)


def _chosen(choice: Choice, basis: Basis) -> Focus:
    return Focus(choice._at_threshold, basis, choice)


def _of_scores(evaluation: Evaluation) -> Focus:
    ranking = evaluation._scores.ranking
    if evaluation._given_threshold is not None:
        return Focus(evaluation, "given")
    if _left_to_costs(evaluation):
        return _chosen(evaluation.choose(CHEAPEST), "cheapest")
    if evaluation.threshold is not None:
        return Focus(evaluation, "assumed")
    if all(ranking.total("cases")):
        return _chosen(evaluation.choose("maximize youden_j"), "balanced")
    return Focus(evaluation._at_default(evaluation._scores.scored.scale.typed(ranking.lowest)), "lowest")
