"""The threshold that a report is about, where the user named none."""

import math
from dataclasses import replace

from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.comparison import ModelComparison
from cutline.analysis.groups import Groups
from cutline.analysis.model import Model
from cutline.decisions.goals import Goal
from cutline.metrics.threshold import expected_cost, youden_j

CHEAPEST = Goal((), expected_cost, -1, expected_cost.name)
_BALANCED = Goal((), youden_j, 1, youden_j.name)


def _left_to_costs(model: Model) -> bool:
    return isinstance(model, ScoredModel) and model.rule is None and not math.isnan(model.baseline.cost)


def for_model(model: Model) -> Model | ThresholdChoice:
    if not isinstance(model, ScoredModel) or model.rule is not None:
        return model
    if _left_to_costs(model):
        return ThresholdChoice.of(model, CHEAPEST, model.scenario.alpha, "cheapest")
    if model.shown.rule is not None:
        return model.shown
    if model.class_rows.all():
        return ThresholdChoice.of(model, _BALANCED, model.scenario.alpha, "balanced")
    return model.at(model.scored.scale.typed(model.scored.ranking.lowest), "lowest")


def for_comparison(comparison: ModelComparison) -> ModelComparison:
    if all(map(_left_to_costs, comparison.models.values())):
        return comparison.choose(CHEAPEST, True, "cheapest")
    return comparison


def for_groups(groups: Groups) -> Groups:
    found = for_model(groups.overall)
    if found is groups.overall or found.rule is None:
        return groups
    moved = groups.at(found.rule.threshold, found.rule.origin)
    return replace(moved, choice=found) if isinstance(found, ThresholdChoice) else moved
