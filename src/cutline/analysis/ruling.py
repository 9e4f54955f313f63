"""A policy's rule on an evaluation's scores, and the decisions of groups that each have a rule of their own."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.basics.errors import InputError
from cutline.basics.options import option, spelled
from cutline.basics.wording import quoted
from cutline.counts.model_scores import ModelScores
from cutline.counts.table import CountTable, added, count_rows
from cutline.decisions.rule import DecisionRule
from cutline.inputs.binary import Classes
from cutline.inputs.labels import Matcher
from cutline.policies.spec import FLOAT_TYPES, PolicySpec


def rule_on(spec: PolicySpec, scored: ModelScores, classes: Classes) -> DecisionRule:
    """The rule that does to these scores what the policy does."""
    if spec.kind != "binary":
        many = "scores of many labels" if spec.by_label else "probabilities of many classes"
        raise InputError(f"This policy is for the {many}, and these are the scores of two classes.")
    if spec.groups or spec.rule is None:
        how = spelled("cl.slices(..., by=, threshold=policy)", "--by")
        raise InputError(f"This policy has a threshold for each group, so it needs {how}.")
    if spec.lower_is_positive != scored.scale.lower_is_positive:
        side, fix = ("low", "Add") if spec.lower_is_positive else ("high", "Leave out")
        raise InputError(
            f"This policy flags {side} scores, unlike this evaluation. {fix} {option('lower_is_positive', True)}."
        )
    sought = spec.provenance.positive_label if spec.provenance else None
    if sought is not None and classes.negative is not None and Matcher([classes.negative]).find(sought) is not None:
        raise InputError(f"This policy looks for {quoted(sought)}, and this evaluation for {quoted(classes.positive)}.")
    review_from, threshold = (_in_own_type(cut, spec, scored) for cut in spec.rule.cuts)
    ranking, lower = scored.ranking, spec.lower_is_positive
    ends = sorted(float(scored.scale.typed(end)) for end in (ranking.lowest, ranking.highest))
    doubt = spec.other_scale(ends[0], ends[1], float(sum(ranking.total("cases"))))
    return DecisionRule(threshold, lower, "given", False, review_from if spec.reviews else None, doubt)


def _in_own_type(threshold: float, spec: PolicySpec, scored: ModelScores) -> float:
    """As it is, unless some score would then fall on the other side than in the policy's type."""
    scale = scored.scale
    if spec.score_type not in FLOAT_TYPES or scale.dtype == spec.score_type or math.isinf(threshold):
        return threshold
    boundary = spec.widened(threshold)
    exact = scale.cut(boundary)
    if scale.dtype.kind == "f" and float(exact[0]) < (-boundary if scale.lower_is_positive else boundary):
        exact = np.nextafter(exact, np.inf)
    if not len(exact) or scored.table(exact).flagged_cases == scored.table(scale.cut(threshold)).flagged_cases:
        return threshold
    return scale.typed(exact[0])


def pooled_table(scored: ModelScores, thresholds: Sequence[float], tables: Sequence[CountTable]) -> CountTable:
    """Of all rows, from each group's threshold and its table there."""
    if (rows := scored.rows) is None or rows.group is None:
        return added(tables)
    # Clusters and strata reach across the groups.
    cuts = [scored.scale.cut(threshold) for threshold in thresholds]
    least = np.array([cut[0] if len(cut) else 0 for cut in cuts], scored.scale.dtype)
    place = np.unique(rows.group, return_inverse=True)[1]
    return count_rows(rows, (rows.scores[scored.model] >= least[place]) & np.array(list(map(len, cuts)), bool)[place])


def pooled_rule(first: DecisionRule) -> DecisionRule:
    review_from = None if first.review_from is None else math.nan
    return replace(first, threshold=math.nan, review_from=review_from, origin="groups", trivial=False)
