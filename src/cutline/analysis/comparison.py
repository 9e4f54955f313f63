"""Models side by side: their ranking, the tests of their differences, and a gate against a baseline."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from cutline.analysis import findings, gate, missing
from cutline.analysis.binary import ScoredModel
from cutline.analysis.cheapest_models import CheapestModels
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.derived import Lead, Undefined
from cutline.analysis.groups import group_names, restated_together
from cutline.analysis.model import Claim, Model, Threshold
from cutline.analysis.multilabel import MultilabelModel
from cutline.analysis.pairing import Pairing, pairing_of
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import option, spelled
from cutline.basics.typed import number
from cutline.basics.wording import listed, nearest, printable, quoted
from cutline.decisions.choosing import check_metrics
from cutline.decisions.gate import Status
from cutline.decisions.goals import Condition, Goal, parse_requirement
from cutline.decisions.rule import Origin
from cutline.engines.dataset import Dataset
from cutline.inference.base import Inference
from cutline.inference.differences import Difference, Flattered, Unpaired, holm
from cutline.inference.estimate import Estimate
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.metadata import Metadata
from cutline.metrics.record import Metric
from cutline.metrics.threshold import accuracy
from cutline.policies.deciding import Decider

# With more models than this, only the leading metric is tested for every pair.
_MODELS_IN_FULL = 8
Thresholds = Threshold | Mapping[str, Threshold] | None


def one_threshold(given: Thresholds) -> Threshold:
    return given if isinstance(given, Decider) else number(given, "The threshold")


def takes_threshold(model: Model) -> bool:
    return isinstance(model, ScoredModel) or (isinstance(model, MultilabelModel) and model.scored)


class PairTest(NamedTuple):
    """`a` minus `b`. The p-value is adjusted for the number of pairs."""

    a: str
    b: str
    estimate: Estimate
    p_adjusted: float

    def reversed(self) -> "PairTest":
        seen = self.estimate
        turned = replace(seen, value=0 - seen.value, low=0 - seen.high, high=0 - seen.low)
        return PairTest(self.b, self.a, turned, self.p_adjusted)


@dataclass(frozen=True, eq=False)
class ModelComparison:
    models: Mapping[str, Model]
    # None if the models were tested on separate rows.
    pairing: Pairing | None
    choices: Mapping[str, ThresholdChoice] = field(default_factory=dict)
    # If they are also compared in groups: what those were made from, and each one's rows.
    by: str = ""
    group_rows: Mapping[Hashable, Dataset] = field(default_factory=dict)
    _tests: dict[Metric, list[PairTest]] = field(default_factory=dict, init=False)

    def __getitem__(self, name: str) -> Model:
        if name not in self.models:
            known = listed([quoted(model) for model in self.models])
            raise InputError(f"There is no model {quoted(name)} among {known}.{nearest(name, self.models)}")
        return self.models[name]

    @property
    def first(self) -> Model:
        return next(iter(self.models.values()))

    @property
    def scenario(self) -> Scenario:
        return self.first.scenario

    @property
    def goal(self) -> Goal | None:
        return next((choice.goal for choice in self.choices.values()), None)

    def changed(self, change: Callable[[Model], Model]) -> Self:
        """With any goal pursued again."""
        moved = replace(self, models={name: change(model) for name, model in self.models.items()}, choices={})
        choice = next(iter(self.choices.values()), None)
        return moved if choice is None else moved.choose(choice.goal, choice.guarantee, choice.rule.origin)

    def at(self, threshold: Thresholds) -> Self:
        if threshold is None:
            return self
        given = threshold if isinstance(threshold, Mapping) else dict.fromkeys(self.models, threshold)
        named = {str(name): value for name, value in given.items()}
        # Beside scores, predicted labels are left as they are.
        scored = {name: value for name, value in named.items() if takes_threshold(self[name])}
        moved = {name: self[name].at(value) for name, value in (scored or named).items()}
        return replace(self, models={**self.models, **moved}, choices={})

    def choose(self, goal: Goal, guarantee: bool, origin: Origin = "goal") -> Self:
        """Each is proven at a stricter level, so the guarantee holds for whichever model is then picked."""
        alpha, choices = self.scenario.alpha / len(self.models) if guarantee else None, {}
        for name, model in self.models.items():
            if isinstance(model, MultilabelModel):
                raise InputError(
                    "With many labels, choose each model's thresholds on rows of their own, and compare the models at "
                    f"those: {spelled('threshold={name: policy}', '--policy NAME=FILE')}."
                )
            if not isinstance(model, ScoredModel):
                raise InputError(
                    f"A goal picks a threshold, which needs scores, but {quoted(name)} has only decisions."
                )
            choices[name] = ThresholdChoice.of(model, goal.for_ranking(), alpha, origin)
        return replace(self, models={name: choice.model for name, choice in choices.items()}, choices=choices)

    @property
    def shown(self) -> Self:
        return self if all(model.shown is model for model in self.models.values()) else self._assumed

    @lazy
    def _assumed(self) -> Self:
        return replace(self, models={name: model.shown for name, model in self.models.items()}, choices={})

    @lazy
    def groups(self) -> dict[Hashable, Self]:
        """The same models, at the thresholds that they have on all the rows."""
        each = {
            name: restated_together({group: model.on(rows) for group, rows in self.group_rows.items()})
            for name, model in (self.models if self.group_rows else {}).items()
        }
        return {
            group: type(self)({name: own[group] for name, own in each.items()}, pairing_of(rows))
            for group, rows in self.group_rows.items()
        }

    @property
    def named_groups(self) -> dict[str, Self]:
        return {name: self.groups[group] for name, group in group_names(self.groups).items()}

    @lazy
    def unlike_populations(self) -> bool:
        return not all(np.allclose(model.mix, self.first.mix, rtol=1e-9, atol=0) for model in self.models.values())

    @lazy
    def metrics(self) -> list[Metric]:
        """Those that summaries show, which may be none."""
        each = [model.compared_metrics for model in self.models.values()]
        shared = [metric for metric in each[0] if all(metric in own for own in each)]
        wanted = dict.fromkeys(shared if self.goal is None else self.goal.metrics + shared)
        usual, picked = [metric for metric in wanted if not self._unlike(metric)], self.first.picked
        if not picked:
            return usual
        leading = [metric for metric in picked if metric.better and not self._unlike(metric) and self.goal is None]
        return list(dict.fromkeys([*(leading or usual)[:1], *picked]))

    def _unlike(self, metric: Metric) -> bool:
        return metric.moves_with_prevalence and self.unlike_populations

    @property
    def metric(self) -> Metric:
        """The one to rank by."""
        if not self.metrics:
            raise InputError(f"To compare scores with decisions, give the scores a {option('threshold')}.")
        return self.metrics[0]

    @property
    def _relied_on(self) -> list[Metric]:
        """Models that are ranked by their scores are not judged on accuracy, which is one difference among many."""
        by_scores = any(metric.kind == "ranking" for metric in self.metrics[:1])
        return [metric for metric in self.metrics if not (by_scores and metric is accuracy)]

    @property
    def tested_metrics(self) -> list[Metric]:
        return [self.metric, *self.metrics[1:]] if len(self.models) <= _MODELS_IN_FULL else [self.metric]

    @lazy
    def cheapest(self) -> CheapestModels | None:
        return CheapestModels.of(self.models)

    def outcome(self, name: str) -> Model:
        """The model, without a threshold if its goal failed."""
        return self.choices[name].outcome if self.choices else self[name]

    @property
    def better(self) -> int:
        return self.metric.better if self.goal is None else self.goal.sign

    def status_of(self, name: str) -> Status:
        return self.choices[name].status if self.choices else "met"

    @property
    def status(self) -> Status | None:
        return self.status_of(self.ranking[0]) if self.choices else None

    @lazy
    def ranking(self) -> tuple[str, ...]:
        """Those that meet the goal come first. Names break ties, so that the models' order decides nothing."""

        def standing(name: str) -> tuple[int, float, str]:
            value = self.models[name].value(self.metric)
            return (
                -gate.STATUSES.index(self.status_of(name)),
                math.inf if value != value else -self.better * value,
                name,
            )

        return tuple(sorted(self.models, key=standing))

    def obstacle(self, metric: Metric, *names: str) -> str | None:
        """Why these models have no comparable value of a metric, if they have none."""
        if self._unlike(metric):
            return (
                f"the test sets differ in {self.first.mix_option}, so state the {self.first.mix_option} to compare at"
            )
        failed = [name for name in names if self.status_of(name) == "failed"]
        return f"no threshold of {quoted(failed[0])} meets the goal" if failed and metric.kind == "threshold" else None

    def estimate(self, name: str, metric: Metric) -> Estimate:
        reason = self.obstacle(metric, name)
        return Estimate.undefined(reason, self.scenario.confidence_level) if reason else self[name].interval(metric)

    def lead(self, metric: Metric, a: str, b: str) -> Inference:
        """`a` minus `b`. Seeded draws are always made in the order of the names."""
        if a == b:
            raise InputError(f"A difference needs two models, but both are {quoted(a)}.")
        cases, of = self[a].inference(metric).size(metric)
        size = (cases, of) if of == "clusters" else (self[a].rows, "rows")
        difference = self._difference(metric, *sorted((a, b)))
        if isinstance(difference, str):
            return Undefined(difference, self.scenario, size)
        methods = " ".join(self[name].inference(metric).method(metric) for name in (a, b))
        design = next((own for own in (", clustered", ", stratified") if own in methods), "")
        return Lead("", self.scenario, size, difference, 1 if a < b else -1, design)

    def _difference(self, metric: Metric, *names: str) -> Difference | str:
        """Or the reason why there is none."""
        a, b = (self[name] for name in names)
        check_metrics([metric], self.scenario)
        if obstacle := self.obstacle(metric, *names):
            return obstacle
        for name, model in zip(names, (a, b), strict=True):
            if math.isnan(model.value(metric)):
                return f"for {quoted(name)}, {model.inference(metric).reason(metric)}"
        unpaired = Unpaired(metric, a.inference(metric), b.inference(metric))
        if not math.isfinite(unpaired.value):
            return "a value is infinite"
        chosen = tuple(self.choices[name].selection for name in names if self.choices)
        if self.pairing is not None:
            return self.pairing.difference(unpaired, a, b, chosen)
        first, second = unpaired.first, unpaired.second
        if isinstance(first, ScoreInference) and isinstance(second, ScoreInference):
            return first.separate_difference(second, metric)
        if chosen and metric.kind == "threshold":
            return Flattered(metric, first, second, chosen[0].expected_value(metric) - chosen[1].expected_value(metric))
        return unpaired

    def difference(self, metric: Metric, a: str, b: str) -> Estimate:
        estimate = self.lead(metric, a, b).interval(metric)
        if estimate.reason is not None:
            return replace(estimate, p_value=math.nan)
        left_out = [own for name in (a, b) for own in self._left_out(name, metric)]
        return replace(estimate, findings=(*self._unequal_tops([metric], (a, b)), *left_out))

    def _left_out(self, name: str, metric: Metric) -> list[Finding]:
        found = model.left_out([metric]) if isinstance(model := self[name], ScoredModel) else ()
        return [Finding(own.code, f"{printable(name)}: {own.message}", name) for own in found]

    def _unequal_tops(self, asked: Collection[Metric], names: Collection[str]) -> list[Finding]:
        return list(findings.of_top(asked, [self[name].rows for name in names], "test sets"))

    def tests(self, metric: Metric) -> list[PairTest]:
        """Of every pair, adjusted by Holm's method."""
        if metric not in self._tests:
            estimates = {pair: self.difference(metric, *pair) for pair in combinations(self.models, 2)}
            adjusted = holm([float(estimate.p_value or 0) for estimate in estimates.values()])
            self._tests[metric] = [
                PairTest(*pair, estimates[pair], p) for pair, p in zip(estimates, adjusted, strict=True)
            ]
        return self._tests[metric]

    def leads(self, metric: Metric) -> list[PairTest]:
        """The best model minus each other one, in the order of the ranking."""
        best, *others = self.ranking
        turned = [test.reversed() if test.b == best else test for test in self.tests(metric)]
        against = {test.b: test for test in turned if test.a == best}
        return [against[name] for name in others]

    def worst_case(self, name: str, beside: str) -> Self | None:
        """Those two, with the first one's missing answers counted against it, if it has any."""
        model = self[name]
        if self.pairing is None:
            worst = model.worst_case
            return None if worst is None else type(self)({name: worst, beside: self[beside]}, None)
        if model.missing is None or not model.unanswered:
            return None
        dataset = model.missing.worst_case(name, beside)
        models = {own: self[own].on(dataset) for own in (name, beside)}
        return type(self)(models, pairing_of(dataset), group_rows=dataset.groups() if self.by else {})

    def is_ahead(self, test: PairTest) -> bool:
        return test.p_adjusted <= self.scenario.alpha and self.better * test.estimate.value > 0

    @lazy
    def beaten(self) -> tuple[str, ...]:
        """The models that the best one beats beyond chance, even with its missing answers counted against it."""
        best, beaten = self.ranking[0], []
        if self.status_of(best) != "met" or any(model.label_bias for model in self.models.values()):
            return ()
        for test in self.leads(self.metric):
            ahead = self.is_ahead(test)
            if ahead and (worst := self.worst_case(best, test.b)) is not None:
                estimate = worst.difference(self.metric, best, test.b)
                ahead = self.is_ahead(PairTest(best, test.b, estimate, float(estimate.p_value or 0)))
            if ahead or self.status_of(test.b) == "failed":
                beaten.append(test.b)
        return tuple(beaten)

    @property
    def winner(self) -> str | None:
        return self.ranking[0] if len(self.beaten) == len(self.models) - 1 else None

    def findings(self, asked: Collection[Metric] | None = None) -> list[Finding]:
        """Those that all models share, once; the others under their model's name."""
        each = {}
        for name, model in self.models.items():
            own = list(self.choices[name].findings) if self.choices else []
            if asked is not None or not self.choices:
                codes = {finding.code for finding in own}
                own += [found for found in model.findings(asked or self._relied_on) if found.code not in codes]
            each[name] = list(
                dict.fromkeys([*own, *missing.unanswered_rows(0 if model.abstentions else model.unanswered)])
            )
        shared = [finding for finding in each[min(each)] if all(finding in own for own in each.values())]
        if self.unlike_populations:
            mix = self.first.mix_option
            message = (
                f"The test sets differ in {mix}, so only metrics that do not depend on the mix of the classes "
                f"are compared: give {option(mix)} for the rest."
            )
            shared.insert(0, Finding("prevalences-differ", message))
        shared += self._unequal_tops(asked or self.metrics, self.models)
        return shared + [
            Finding(finding.code, f"{printable(name)}: {finding.message}", name)
            for name, own in each.items()
            for finding in own
            if finding not in shared
        ]

    def check(self, requirement: str, baseline: str, guarantee: bool) -> gate.Gate:
        """After a goal, each gated model must also meet that."""
        gated = [name for name, model in self.models.items() if model is not self[baseline]]
        outcome = gate.check(_AgainstBaseline(self, baseline, gated), requirement, guarantee, "model")
        return replace(
            outcome,
            # The fewest cases that prove a rate say nothing of a difference.
            conditions=tuple(replace(result, minimum=None) for result in outcome.conditions),
            findings=tuple(dict.fromkeys(outcome.findings)),
            baseline=baseline,
            goals={name: self.status_of(name) for name in gated if self.choices},
        )


@dataclass(frozen=True)
class _AgainstBaseline:
    comparison: ModelComparison
    baseline: str
    gated: Sequence[str]
    # The comparison's findings count each model's own.
    unanswered = 0

    @property
    def scenario(self) -> Scenario:
        return self.comparison.scenario

    @property
    def metadata(self) -> Metadata:
        return self.comparison.first.metadata

    @property
    def clustered(self) -> bool:
        return self.comparison.first.clustered

    def parse(self, requirement: str) -> Sequence[Condition]:
        return parse_requirement(requirement, self.comparison.first.lookup, differences=True)

    def _claims(self, within: ModelComparison | None, name: str, conditions: Sequence[Condition]) -> list[Claim]:
        if within is None:
            return []
        each = {f"{name} / {group}": own for group, own in within.named_groups.items()} or {name: within}
        return [
            Claim(condition, own.lead(condition.metric, name, self.baseline), subject)
            for subject, own in each.items()
            for condition in conditions
        ]

    def claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        return [claim for name in self.gated for claim in self._claims(self.comparison, name, conditions)]

    def worst_claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        worst = {name: self.comparison.worst_case(name, self.baseline) for name in self.gated}
        return [claim for name, pair in worst.items() for claim in self._claims(pair, name, conditions)]

    def findings(self, asked: Collection[Metric]) -> list[Finding]:
        dropped = self.comparison[self.baseline].missing if self.comparison.pairing else None
        unjudged = [found for name in self.gated for found in missing.unjudged_rows(dropped, name, self.baseline)]
        return self.comparison.findings(asked) + unjudged
