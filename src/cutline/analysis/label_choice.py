"""A threshold for each of many labels, all proven together."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cutline.analysis import findings, missing, policies
from cutline.analysis.joint_choice import JointChoice
from cutline.analysis.multilabel import MultilabelModel
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.decisions.goals import goal_of
from cutline.decisions.optimism import less_optimism
from cutline.inference.estimate import Estimate
from cutline.inference.label_counts import CountAverage
from cutline.metrics import multilabel, names
from cutline.metrics.multilabel import LabelMetric
from cutline.metrics.record import Metric
from cutline.policies.spec import PolicySpec

# What is best for each label is best for their macro average.
_MACRO_OBJECTIVE = re.compile(r"^(\s*m(?:ax|in)imi[sz]e\s+)macro[_-]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class LabelChoices(JointChoice):
    each = "label"

    # At the chosen rules or, where the goal failed, at those that come closest.
    model: MultilabelModel

    @classmethod
    def of(cls, model: MultilabelModel, text: object, guarantee: bool) -> Self:
        goal = goal_of(_MACRO_OBJECTIVE.sub(r"\1", text) if isinstance(text, str) else text, _of_one_label)
        if not model.scored:
            raise InputError("A goal picks each label's threshold, which needs scores, and these are only decisions.")
        named = cls.choose_each(dict(zip(model.label_names, model.each, strict=True)), goal, guarantee, False)
        return cls(named, goal, guarantee, (), model.ruled_by([own.rule for own in named.values()]))

    @property
    def objective(self) -> Metric | None:
        return self.goal.objective and multilabel.averaged(self.goal.objective, "macro")

    def expected(self, metric: Metric) -> Estimate:
        assert isinstance(metric, LabelMetric)
        seen = self.model.interval(metric)
        if metric.kind != "threshold" or seen.reason is not None:
            return seen
        if self.status == "failed":
            return Estimate.undefined("for some label no threshold meets the goal", seen.confidence_level)
        if metric.average == "samples":
            reason = "the choice flatters it by an unknown amount; measure it on other rows"
            return Estimate.undefined(reason, seen.confidence_level)
        cells = np.stack([own.expected_tables[0]["weight"] for own in self.named.values()], axis=-1)
        return less_optimism(metric, seen, CountAverage(metric, cells, self.model.scenario).value())

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        model, proving = self.model, self.guarantee and bool(self.goal.conditions)
        found = [*findings.of_guarantee(model.clustered, proving), *self.cautions(), *model.findings(self.goal.metrics)]
        return (*found, *missing.unanswered_rows(model.unanswered))

    @property
    def spec(self) -> PolicySpec:
        own = {
            label: PolicySpec(rule=choice.rule, evidence=policies.evidence(choice.model, choice.conditions))
            for label, choice in zip(self.model.labels, self.named.values(), strict=True)
        }
        first = next(iter(self.named.values())).model
        provenance = policies.provenance(first, self.goal, self.status, self.guarantee, self.findings)
        return PolicySpec.for_labels(
            own,
            score_type=policies.score_type(first),
            provenance=replace(provenance, positive_label=None, negative_label=None),
            inputs=self.model.metadata.paths,
        )


def _of_one_label(name: str) -> Metric:
    if (average := multilabel.find(name)) is not None:
        raise InputError(
            f"Each label gets its own threshold, so a goal names a metric of one label, such as {average.of.name}, "
            f"and not {name}. To gate an average, use check."
        )
    return names.lookup(name)
