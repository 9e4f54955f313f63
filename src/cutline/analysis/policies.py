"""From a choice to the policy that records it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import RuleChoice
from cutline.analysis.class_review import ReviewChoice
from cutline.basics.arrays import ratio
from cutline.basics.finding import Finding
from cutline.counts.table import CountTable
from cutline.decisions.gate import ConditionResult, Status
from cutline.decisions.goals import Goal
from cutline.inputs.costs import as_costs
from cutline.metrics.threshold import flag_rate
from cutline.policies.evidence import Evidence, Provenance, ScoreDistribution
from cutline.policies.spec import SCORE_TYPES, PolicySpec

_BINS = 10


def chosen(choice: RuleChoice) -> PolicySpec:
    model = choice.model
    return PolicySpec(
        rule=model.rule,
        pair=model.metadata.pairs.get(model.name),
        score_type=score_type(model),
        provenance=provenance(model, choice.goal, choice.status, choice.guarantee, choice.findings),
        evidence=evidence(model, choice.conditions),
        inputs=model.metadata.paths,
    )


def of_review(review: ReviewChoice) -> PolicySpec:
    """Its choice flags the rows that pass, and reviews all the others."""
    spec, model = chosen(review.choice), review.model
    assert spec.provenance is not None and spec.evidence is not None
    conditions = tuple(result.to_dict() for result in review.conditions)
    reviewed = max(1 - spec.evidence.flag_rate, 0.0)
    return replace(
        spec,
        kind="multiclass",
        labels=model.labels,
        logits=bool(model.logits),
        provenance=replace(
            spec.provenance, goal=str(review.goal), positive_label=None, negative_label=None, findings=review.findings
        ),
        evidence=replace(spec.evidence, flag_rate=0.0, review_rate=reviewed, positives=None, conditions=conditions),
    )


def score_type(model: ScoredModel) -> str | None:
    name = model.scored.scale.dtype.name
    return name if name in SCORE_TYPES else None


def provenance(
    model: ScoredModel, goal: Goal, status: Status, guarantee: bool, findings: Iterable[Finding]
) -> Provenance:
    assert status != "failed"
    scenario = model.scenario
    return Provenance(
        goal=str(goal),
        status=status,
        guarantee=guarantee,
        confidence_level=scenario.confidence_level,
        positive_label=model.classes.positive,
        negative_label=model.classes.negative,
        prevalence=scenario.prevalence,
        # By way of their text, which leaves out any array of the rows' own costs.
        costs=scenario.costs and as_costs(scenario.costs.to_dict()),
        findings=tuple(findings),
    )


def evidence(model: ScoredModel, conditions: Iterable[ConditionResult]) -> Evidence:
    """Of a model at its rule."""
    assert model.rule is not None and model.decided is not None
    scored = model.scored
    acted_on, flagged = (_share_flagged(model, scored.table(scored.scale.cut(cut)))[0] for cut in model.rule.cuts)
    sizes = model.decided.table.kish_sizes / model.decided.matrix.effect(flag_rate).factors
    return Evidence(
        rows=int(model.rows),
        positives=int(model.class_rows[0]),
        effective_rows=round(float(1 / ratio(model.mix**2, sizes, 0).sum()), 3),
        flag_rate=flagged,
        review_rate=max(acted_on - flagged, 0.0),
        scores=_distribution(model),
        conditions=tuple(result.to_dict() for result in conditions),
    )


def _share_flagged(model: ScoredModel, table: CountTable) -> list[float]:
    flagged = table["weight"][:2].reshape(2, -1)
    return (model.mix @ ratio(flagged, model.class_weights[:, None], 0)).clip(0, 1).tolist()


def _distribution(model: ScoredModel) -> ScoreDistribution:
    """Its edges are the grid's thresholds that lie nearest to the deciles."""
    grid = model.scored.blocks
    # The first point flags nothing and the last everything, so neither is an edge.
    inner = np.array(_share_flagged(model, grid.table)[1:-1])
    deciles = np.arange(1, _BINS) / _BINS
    nearest = np.unique(abs(inner - deciles[:, None]).argmin(axis=1))[::-1].tolist() if len(inner) else []
    edges = tuple(model.scored.scale.typed(grid.scores[point]) for point in nearest)
    return ScoreDistribution(edges, tuple(abs(np.diff([1.0, *inner[nearest], 0.0])).round(12).tolist()))
