"""A classifier that gives each row any number of labels."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Self

import numpy as np
import polars as pl

from cutline.analysis import findings, frames, label_findings
from cutline.analysis.binary import BinaryModel, DecidedModel, ScoredModel
from cutline.analysis.model import Claim, Model, Threshold
from cutline.basics.arrays import Array
from cutline.basics.errors import InputError
from cutline.basics.finding import Finding
from cutline.basics.lazy import lazy
from cutline.basics.options import spelled
from cutline.basics.threads import in_parallel
from cutline.basics.wording import all_quoted, distinct_names, nearest, quoted
from cutline.counts.columns import ColumnRows, ColumnSample
from cutline.counts.sample import Sample
from cutline.decisions.choosing import check_metrics
from cutline.decisions.goals import Condition
from cutline.decisions.rule import DecisionRule, Origin
from cutline.engines.dataset import Dataset, MultilabelDataset
from cutline.inference.label_averages import LabelAverages
from cutline.inference.label_counts import LabelCounts
from cutline.inference.label_scores import LabelScores
from cutline.inference.scenario import Scenario
from cutline.inference.scores import ScoreInference
from cutline.inputs.label_names import places_among
from cutline.inputs.labels import Label, Matcher, as_labels
from cutline.inputs.request import CLUSTER
from cutline.metrics import multilabel, names
from cutline.metrics.multilabel import LabelMetric
from cutline.metrics.record import Metric
from cutline.policies.deciding import Decider

_OF_DECISIONS = [f"{how}_{of}" for of in ("precision", "sensitivity", "f1") for how in multilabel.AVERAGES]
_OF_SCORES = [f"{how}_{of}" for of in ("roc_auc", "average_precision") for how in ("macro", "weighted")]
# In the typical label of a group that can be judged.
_FEWEST_POSITIVES = 5


@dataclass(frozen=True, eq=False)
class LabelModels:
    """Each label as a model of two classes. They are counted once, for the model at every threshold."""

    dataset: MultilabelDataset
    name: str
    scenario: Scenario

    @property
    def scored(self) -> bool:
        return self.dataset.schema.kinds[self.name] != "indicators"

    @lazy
    def names(self) -> list[str]:
        return distinct_names(self.dataset.schema.labels)

    def _model(self, pick: Callable[[ColumnSample], Sample]) -> BinaryModel:
        kind = ScoredModel if self.scored else DecidedModel
        return kind.of(self.dataset.of_two_classes(pick), self.name, self.scenario)

    @lazy
    def each(self) -> list[BinaryModel]:
        first, *others = [methodcaller("column", place) for place in range(len(self.names))]
        # Beyond memory, the first one sorts them all.
        return [self._model(first), *in_parallel(self._model, others, len(others) * len(self.dataset.sample.cells))]

    @lazy
    def _pooled(self) -> BinaryModel:
        return self._model(methodcaller("of_two_classes", ColumnRows.stacked))

    def _scores(self, as_probabilities: bool, model: BinaryModel | None = None) -> ScoreInference:
        """Of one label, or else of all as one."""
        model = model or self._pooled
        assert isinstance(model, ScoredModel)
        return (model.as_probabilities if as_probabilities else model).scores

    def _averages(self, sample: ColumnSample, as_probabilities: bool) -> LabelScores:
        scores = partial(self._scores, as_probabilities)
        return LabelScores(sample, self.name, dict(zip(self.names, map(scores, self.each), strict=True)), scores)

    @lazy
    def rankings(self) -> LabelScores:
        return self._averages(self.dataset.sample, False)

    @lazy
    def probabilities(self) -> LabelScores:
        return self._averages(self.dataset.chances, True)


@dataclass(frozen=True, kw_only=True, eq=False)
class MultilabelModel(Model):
    """Its `rule` is the one that all labels share, or stands for their own `rules`."""

    mix_option = "priors"
    lookup = staticmethod(multilabel.lookup)

    columns: LabelModels
    rules: tuple[DecisionRule, ...] = ()
    # False for decisions, also where the rules made them from scores.
    scored: bool

    @classmethod
    def of(cls, dataset: MultilabelDataset, name: str, scenario: Scenario) -> Self:
        columns, metadata, gaps = LabelModels(dataset, name, scenario), dataset.metadata, dataset.missing
        return cls(
            name=name, scenario=scenario, metadata=metadata, missing=gaps, columns=columns, scored=columns.scored
        )

    def on(self, dataset: Dataset) -> Self:
        assert isinstance(dataset, MultilabelDataset)
        return replace(self.of(dataset, self.name, self.scenario), rule=self.rule, rules=self.rules, scored=self.scored)

    def under(self, scenario: Scenario) -> Self:
        return replace(super().under(scenario), columns=replace(self.columns, scenario=scenario))

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.columns.dataset.schema.labels

    @property
    def label_names(self) -> list[str]:
        return self.columns.names

    def place(self, label: object) -> int:
        if (found := Matcher(self.labels).find(label)) is None:
            hint = nearest(str(label), self.label_names)
            raise InputError(f"There is no label {quoted(label)} among {all_quoted(self.labels)}.{hint}")
        return self.labels.index(found)

    def label(self, place: int) -> BinaryModel:
        return self.each[place]

    @lazy
    def each(self) -> list[BinaryModel]:
        each = []
        for place, own in enumerate(self.columns.each):
            if self.rules and isinstance(own, ScoredModel):
                own = own.ruled_by(self.rules[place]) if self.scored else own.decided_by(self.rules[place])
            each.append(replace(own, source=self.derivation("label", place)))
        return each

    def at(self, threshold: Threshold | Mapping[Label, float] | Sequence[float], origin: Origin = "given") -> Self:
        if not self.scored:
            raise InputError("A threshold is for scores, and these labels are already decided: they are all 0 or 1.")
        each = zip(self.columns.each, self._for_each_label(threshold), strict=True)
        return self.ruled_by([rule for own, given in each if (rule := own.at(given, origin).rule)])

    def _for_each_label(self, given: Threshold | Mapping[Label, float] | Sequence[float]) -> Sequence[Threshold]:
        own: Sequence[Threshold]
        if isinstance(given, Decider) and given.spec.kind == "multilabel":
            labels, own = given.spec.labels, list(map(Decider, given.spec.by_label))
        elif isinstance(given, Mapping):
            labels, own = tuple(as_labels(given)), list(given.values())
        elif isinstance(given, Decider | str) or not np.iterable(given) or not getattr(given, "ndim", 1):
            if isinstance(given, Decider) and given.spec.reviews:
                raise InputError("A review band is for one label. Apply it to that label's evaluation.")
            return [given] * len(self.labels)  # type: ignore[list-item]
        else:
            labels, own = self.labels, list(given)
        places = places_among(self.labels, labels, "The thresholds' table")
        if places is None or len(own) != len(labels):
            have = all_quoted(labels) if len(own) == len(labels) else f"{len(own):,} labels"
            raise InputError(f"The thresholds are for {have}, but the labels are {all_quoted(self.labels)}.")
        return [own[place] for place in places]

    def ruled_by(self, rules: Sequence[DecisionRule]) -> Self:
        shared = len({rule.threshold for rule in rules}) == 1
        rule = replace(rules[0], trivial=False) if shared else DecisionRule(math.nan, False, "labels")
        return replace(self, rule=replace(rule, doubt=max(own.doubt for own in rules)), rules=tuple(rules))

    @property
    def shown(self) -> Self:
        return self if self.decides else self._assumed or self

    @lazy
    def _assumed(self) -> Self | None:
        rules = [rule for own in self.columns.each if (rule := own.shown.rule)]
        return self.ruled_by(rules) if len(rules) == len(self.labels) else None

    @property
    def decides(self) -> bool:
        return bool(self.rules) or not self.scored

    @lazy
    def counts(self) -> LabelCounts:
        cuts = [np.ones(1, bool)] * len(self.labels)
        for place, own in enumerate(self.columns.each):
            if isinstance(own, ScoredModel):
                cuts[place] = own.scored.scale.cut(self.rules[place].threshold)
        tables = [own.decided.table for own in self.each if own.decided]
        return LabelCounts(self.columns.dataset.sample, self.columns.name, self.scenario, tables, cuts)

    def inference(self, metric: Metric) -> LabelAverages:
        assert isinstance(metric, LabelMetric)
        check_metrics([metric.of], self.scenario)
        if metric.kind != "threshold":
            if not self.scored:
                raise InputError(f"{metric.name} needs scores, and these are only decisions.")
            return self.columns.rankings if metric.kind == "ranking" else self.columns.probabilities
        if not self.decides:
            how = spelled(
                "Use .at(0.5), pass threshold=, or let .choose(...)", "Add --threshold, or let `cutline choose`"
            )
            raise InputError(f"{metric.name} needs a threshold. {how} find one for each label.")
        return self.counts

    def restated(self, mix: object) -> Self:
        raise InputError("Each of many labels has its own prevalence. Restate one label's evaluation, or give weights.")

    def within(self, class_weights: Array) -> Self:
        return self

    @property
    def states_own_mix(self) -> bool:
        return False

    @property
    def has_guesses(self) -> bool:
        return False

    def required(self, name: str) -> Metric:
        return multilabel.find(name) or names.find(name) or multilabel.lookup(name)

    def claims(self, conditions: Sequence[Condition]) -> list[Claim]:
        """A metric without an average must hold for every label."""
        claims = []
        for condition in conditions:
            metric = condition.metric
            if isinstance(metric, LabelMetric):
                claims.append(Claim(condition, self.inference(metric)))
            else:
                each = zip(self.label_names, self.each, strict=True)
                claims += [Claim(condition, own.inference(metric), name) for name, own in each]
        return claims

    def cautions(self, asked: Collection[Metric]) -> Iterator[Finding]:
        yield from label_findings.of_labels(dict(zip(self.label_names, self.each, strict=True)), asked)
        if self.clustered:
            yield from findings.of_clusters([self.inference(main := self.compared_metrics[0]).effect(main)])

    def table(self, metrics: Mapping[str, Metric]) -> pl.DataFrame:
        """A row for each label."""
        check_metrics(list(metrics.values()), self.scenario)
        columns: dict[str, object] = {"label": self.label_names, "positives": self.positives.astype(np.int64)}
        if self.decides:
            columns["flagged"] = self.counts.sums("cases")[:2].sum(axis=0).astype(np.int64)
        if self.rules:
            columns["threshold"] = [float(rule.threshold) for rule in self.rules]
        for name, metric in metrics.items():
            columns |= frames.with_ends(name, [own.interval(metric) for own in self.each])
        return frames.of_columns(columns)

    @lazy
    def positives(self) -> Array:
        return np.array([own.class_rows[0] for own in self.columns.each])

    @property
    def class_rows(self) -> Array:
        """A row has no one class, so all rows are of a kind."""
        return self.columns.dataset.sample.cells["cases"].sum(keepdims=True)

    @property
    def class_weights(self) -> Array:
        return self.columns.dataset.sample.cells["weight"].sum(keepdims=True)

    @property
    def mix(self) -> Array:
        return np.ones(1)

    @property
    def clustered(self) -> bool:
        return CLUSTER in self.columns.dataset.sample.cells.keys

    @property
    def too_small(self) -> bool:
        return self.rows < findings.FEW or float(np.median(self.positives)) < _FEWEST_POSITIVES

    def available(self, *names: str) -> list[Metric]:
        """Those that it has the decisions, the scores or the costs for."""
        priced = [own for own in map(self.lookup, names) if not own.priced or self.scenario.costs is not None]
        return [own for own in priced if (self.decides if own.kind == "threshold" else self.scored)]

    @property
    def metrics(self) -> list[Metric]:
        others = ("macro_specificity", "hamming_loss", "subset_accuracy", "macro_expected_cost")
        return self.available(*_OF_DECISIONS, *others, *_OF_SCORES, "micro_roc_auc", "micro_average_precision")

    @property
    def compared_metrics(self) -> list[Metric]:
        of_decisions = ("macro_f1", "micro_f1", "hamming_loss", "subset_accuracy")
        return self.available("macro_expected_cost", "macro_average_precision", "macro_roc_auc", *of_decisions)

    @property
    def watched_metrics(self) -> list[Metric]:
        return self.available("macro_roc_auc", "macro_sensitivity", "macro_specificity")

    @property
    def group_metrics(self) -> list[Metric]:
        return self.watched_metrics + self.available("macro_f1", "macro_expected_cost")
