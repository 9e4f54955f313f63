"""One model in each of several groups, and each group's gap to the rest."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter, methodcaller
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import findings, frames
from cutline.analysis.binary import ScoredModel
from cutline.analysis.choice import ThresholdChoice
from cutline.analysis.derived import Undefined
from cutline.analysis.model import Claim, Model, Threshold
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.wording import distinct_names, figure, listed, nearest, quoted
from cutline.decisions.gate import refuting_bound
from cutline.decisions.goals import Condition, parse_requirement
from cutline.decisions.rule import DecisionRule, Origin
from cutline.engines.dataset import Dataset
from cutline.inference.base import Inference
from cutline.inference.disparity import DisparityInference
from cutline.inference.distributions import HIGH, LOW
from cutline.inference.gaps import GroupGaps
from cutline.inference.scenario import Scenario
from cutline.inputs.groups import RangeGroups
from cutline.inputs.metadata import Metadata
from cutline.metrics import disparity
from cutline.metrics.disparity import Disparity
from cutline.metrics.ranking import mann_whitney_u
from cutline.metrics.record import Metric
from cutline.policies.deciding import Decider
from cutline.policies.matching import GroupColumn, text_of

Named = Mapping[str, Metric]


@dataclass(frozen=True, eq=False)
class Groups:
    members: Mapping[Hashable, Model]
    # All rows are ranked together only if someone asks.
    pool: Callable[[], Model]
    # What the groups were made from, such as the column's name.
    by: str
    # If the shared threshold was picked on all rows.
    choice: ThresholdChoice | None = None
    # The same, as a policy matches them.
    columns: tuple[GroupColumn, ...] = ()
    # Whether each group has a rule of its own.
    own_rules: bool = False
    _gaps: dict[Metric, GroupGaps] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, dataset: Dataset, model_on: Callable[[Dataset], Model], by: str) -> Self:
        members = {group: model_on(rows) for group, rows in dataset.groups().items()}
        return cls(restated_together(members), partial(model_on, dataset), by, columns=_columns(dataset))

    @lazy
    def ranked(self) -> Model:
        """All rows together, without the groups' own rules."""
        return self.pool()

    @lazy
    def overall(self) -> Model:
        """Where the groups have their own rules, their decisions together."""
        if not self.own_rules:
            return self.ranked
        whole, decided = (
            self.ranked,
            [model.decided for model in self.members.values() if isinstance(model, ScoredModel)],
        )
        assert isinstance(whole, ScoredModel)
        together = whole.decided_together([own for own in decided if own])
        return replace(together, source=(whole, partial(_worst_overall, self))) if whole.missing else together

    def pooled(self, metric: Metric) -> float:
        return (self.overall if metric.kind == "threshold" else self.ranked).value(metric)

    @lazy
    def worst_case(self) -> Self | None:
        """With the missing answers counted against the model, if there are any."""
        whole = self.ranked
        if whole.missing is None or not whole.unanswered:
            return None
        worst = self.of(whole.missing.worst_case(whole.name), whole.on, self.by)
        if not self.own_rules:
            return worst
        # Where no row has a score, every rule is wrong on them all.
        return worst.ruled_by({group: self.members.get(group, self.first).rule for group in worst.members})

    @lazy
    def names(self) -> dict[str, Hashable]:
        return group_names(self.members)

    def __getitem__(self, group: Hashable) -> Model:
        return self.members[self.key(group)]

    def key(self, group: Hashable) -> Hashable:
        """From a group, or from its name."""
        if group in self.members:
            return group
        if str(group) not in self.names:
            known = listed([quoted(name) for name in self.names])
            raise InputError(f"There is no group {quoted(group)} among {known}.{nearest(str(group), self.names)}")
        return self.names[str(group)]

    @property
    def first(self) -> Model:
        return next(iter(self.members.values()))

    @property
    def scenario(self) -> Scenario:
        return self.first.scenario

    @property
    def metadata(self) -> Metadata:
        return self.first.metadata

    @property
    def clustered(self) -> bool:
        return self.first.clustered

    @property
    def unanswered(self) -> int:
        return self.ranked.unanswered

    def changed(self, change: Callable[[Model], Model]) -> Self:
        """`change` is pickled with the result."""
        members = {group: change(model) for group, model in self.members.items()}
        pool = partial(_changed_overall, self, change)
        return replace(self, members=restated_together(members), pool=pool, choice=None)

    def at(self, threshold: Threshold | None, origin: Origin = "given") -> Self:
        if threshold is None:
            return self
        if not isinstance(threshold, Decider) or not threshold.spec.groups:
            return replace(self.changed(methodcaller("at", threshold, origin)), own_rules=False)
        spec = threshold.spec
        spec.check_groups(len(self.columns))
        if [column.edges for column in spec.by] != [column.edges for column in self.columns]:
            raise InputError(
                "The groups are not cut into the policy's ranges. Pass the policy to slices, as threshold=."
            )
        return self.ruled_by(
            {group: own.at(Decider(spec.for_group(group))).rule for group, own in self.members.items()}
        )

    def ruled_by(self, rules: Mapping[Hashable, DecisionRule | None]) -> Self:
        members = {group: replace(model, rule=rules[group]) for group, model in self.members.items()}
        pool = partial(_changed_overall, self, partial(replace, rule=None))
        return replace(self, members=members, pool=pool, choice=None, own_rules=True)

    @property
    def shown(self) -> Self:
        """A threshold is assumed only if every group's scores allow it."""
        return self._assumed or self

    @lazy
    def _assumed(self) -> Self | None:
        if any(model.shown is model for model in self.members.values()):
            return None
        return self.at(self.first.shown.threshold, "assumed")

    @property
    def metrics(self) -> list[Metric]:
        """The ranking's come first. A count of pairs only tells how large a group is."""
        own = [metric for metric in self.first.metrics if metric is not mann_whitney_u]
        return sorted(own, key=lambda metric: metric.kind == "threshold") if self.first.rule else own

    def _across(self, metric: Metric) -> GroupGaps:
        if metric not in self._gaps:
            self._gaps[metric] = GroupGaps(metric, [model.inference(metric) for model in self.members.values()])
        return self._gaps[metric]

    def table(self, metrics: Named) -> pl.DataFrame:
        rows = [model.class_rows for model in self.members.values()]
        columns = {"rows": np.sum(rows, axis=1).astype(np.int64)}
        if self.first.mix_option == "prevalence":
            columns["positives"] = np.array(rows, np.int64)[:, 0]
        for name, metric in metrics.items():
            across = self._across(metric)
            if self.scenario.methods:
                each = [model.interval(metric) for model in self.members.values()]
                low, high = np.array([(own.low, own.high) for own in each]).T
            else:
                low, high = (across.limits(self.scenario.alpha / 2, side) for side in (LOW, HIGH))
            columns |= {name: across.values, f"{name}_low": low, f"{name}_high": high}
        return frames.of_columns({"group": list(self.names), **columns})

    def gaps(self, metrics: Named) -> pl.DataFrame:
        alpha, pieces = self.scenario.alpha, []
        examined = max(1, sum(int(np.isfinite(self._across(metric).values).sum()) for metric in metrics.values()))
        small = np.array([model.too_small for model in self.members.values()])
        for name, metric in metrics.items():
            across = self._across(metric)
            behind = metric.better * across.gap_limits(alpha / (2 * examined), metric.better or HIGH) < 0
            with np.errstate(invalid="ignore"):
                columns = {"value": across.values, "rest": across.rest(), "gap": across.values - across.rest()}
            columns |= {"low": across.gap_limits(alpha / 2, LOW), "high": across.gap_limits(alpha / 2, HIGH)}
            # Only the bounds of counts are safe far out in their tails for a small group.
            worse = behind & ((metric.kind == "threshold") | ~small)
            pieces.append(frames.of_columns({"group": list(self.names), "metric": name, **columns, "worse": worse}))
        return pl.concat(pieces)

    @lazy
    def watched(self) -> list[Metric]:
        """What the groups are judged on: the metrics that were asked for, if any."""
        first = self.first
        undecided = first.shown is not first or (isinstance(first, ScoredModel) and first.rule is None)
        return [own for own in first.picked if not (undecided and own.kind == "threshold")] or first.watched_metrics

    @lazy
    def watched_gaps(self) -> pl.DataFrame:
        """The gaps that verdicts rest on."""
        return self.gaps({metric.name: metric for metric in self.watched})

    @lazy
    def standings(self) -> pl.DataFrame:
        """Those, with how far each group is `ahead`, and is `at_least`. Null where neither way is better."""
        signs = {metric.name: metric.better or None for metric in self.watched}
        sign = pl.col("metric").replace_strict(signs, return_dtype=pl.Int8)
        least = pl.when(sign > 0).then("low").otherwise("high")
        return self.watched_gaps.with_columns(ahead=sign * pl.col("gap"), at_least=sign * least)

    @lazy
    def worse(self) -> pl.DataFrame:
        """The watched gaps that are beyond chance, worst first."""
        return self.standings.filter("worse").sort("ahead", "group", "metric")

    @lazy
    def unjudged(self) -> list[str]:
        """The groups that are too small to be judged, and not shown to be worse all the same."""
        worse = set(self.worse["group"])
        return [name for name, group in self.names.items() if self.members[group].too_small and name not in worse]

    @lazy
    def worst_first(self) -> list[str]:
        """Those shown to be worse, then those that can be judged, each by its worst gap."""
        behind = self.standings.group_by("group").agg(
            pl.col("ahead").filter("worse").min().alias("proven"), pl.col("ahead").fill_nan(None).min()
        )
        order = ["proven", pl.col("group").is_in(self.unjudged), "ahead", "group"]
        return behind.sort(order, nulls_last=True)["group"].to_list()

    def spread(self, metrics: Named) -> pl.DataFrame:
        rows = []
        for name, metric in metrics.items():
            values, pooled = pl.Series(self._across(metric).values).drop_nans(), self.pooled(metric)
            rows.append((name, pooled, values.mean(), values.std(), values.min(), values.max(), len(values)))
        schema = {"metric": str} | dict.fromkeys(("pooled", "mean", "sd", "min", "max"), float) | {"groups": int}
        return frames.of_rows(rows, schema)

    def findings(self, asked: Collection[Metric] | None = None) -> list[Finding]:
        sizes = [model.rows for model in self.members.values()]
        found = list(findings.of_top(dict.fromkeys(asked or self.first.picked), sizes, "groups"))
        for group, metric, value, rest in self.worse.select("group", "metric", "value", "rest").rows():
            if asked is None or self.first.lookup(metric) in asked:
                message = f"In {quoted(group)}, {metric} is {figure(value)} against {figure(rest)} in the rest."
                found.append(Finding("worse-group", message))
        if self.unjudged:
            names = listed([quoted(name) for name in self.unjudged], 5)
            found.append(Finding("small-groups", f"Too small to judge, for want of rows or of one class: {names}."))
        return [*found, *(self.overall.findings(asked) if self.choice is None else self.choice.findings)]

    def parse(self, requirement: str) -> Sequence[Condition]:
        first = self.first
        return parse_requirement(requirement, lambda name: disparity.find(name, first.lookup) or first.required(name))

    def claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        across = [Claim(own, self._apart(own, own.metric)) for own in conditions if isinstance(own.metric, Disparity)]
        return across + [
            claim._replace(subject=name if claim.subject is None else f"{name} / {claim.subject}")
            for name, group in self.names.items()
            for claim in self.members[group].claims([own for own in conditions if own.metric is own.metric.measured])
        ]

    def _apart(self, condition: Condition, metric: Disparity) -> Inference:
        """A group without a value could lie anywhere, so the others can only show that the groups are far apart."""
        each = {name: self.members[group].inference(metric.of) for name, group in self.names.items()}
        known = {name: own for name, own in each.items() if not np.isnan(own.value(metric.of))}
        apart = DisparityInference(metric, known, self.scenario) if len(known) > 1 else None
        refutable, alpha = condition.sign == metric.better, self.scenario.alpha
        if apart and (len(known) == len(each) or (refutable and refuting_bound(condition, apart, alpha) is not None)):
            return apart
        lacking = (f"in {quoted(name)}, {own.reason(metric.of)}" for name, own in each.items() if name not in known)
        rows = sum(model.rows for model in self.members.values())
        return Undefined(next(lacking, "there is only one group"), self.scenario, (rows, "rows"))

    def extremes(self, metric: Metric) -> dict[str, tuple[str, float]]:
        """The "lowest" and the "highest" group, each with its value. Nothing, unless two groups have one."""
        each = zip(self.names, self._across(metric).values.tolist(), strict=True)
        known = sorted((own for own in each if own[1] == own[1]), key=itemgetter(1))
        return {"lowest": known[0], "highest": known[-1]} if known[1:] else {}

    def worst_claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        return [] if self.worst_case is None else self.worst_case.claims(conditions)


def group_names(groups: Collection[Hashable]) -> dict[str, Hashable]:
    """Each group by its name in text and JSON."""
    levels = [group if isinstance(group, tuple) else (group,) for group in groups]
    texts = [" / ".join("(missing)" if level is None else str(level) for level in own) for own in levels]
    return dict(zip(distinct_names(texts), groups, strict=True))


def restated_together(members: Mapping[Hashable, Model]) -> dict[Hashable, Model]:
    """A stated mix of classes reweights them once, over all rows, so each group keeps a mix of its own."""
    if not next(iter(members.values())).states_own_mix:
        return dict(members)
    class_weights = np.sum([model.class_weights for model in members.values()], axis=0)
    return {group: model.within(class_weights) for group, model in members.items()}


def _changed_overall(groups: Groups, change: Callable[[Model], Model]) -> Model:
    return change(groups.ranked)


def _worst_overall(groups: Groups, whole: Model) -> Model:
    assert groups.worst_case is not None
    return groups.worst_case.overall


def _columns(dataset: Dataset) -> tuple[GroupColumn, ...]:
    columns = []
    for key, own in dataset.schema.grouping.columns.items():
        if isinstance(own, RangeGroups):
            edges, codes = tuple(own.edges), own.missing
        else:
            edges, codes = (), [value for value, place in own.places.items() if own.levels[place] is None]
        columns.append(GroupColumn(tuple(own.levels), key.name, edges, tuple(sorted(set(map(text_of, codes)) - {""}))))
    return tuple(columns)
